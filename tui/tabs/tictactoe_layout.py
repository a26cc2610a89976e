"""Where the panes of the Tic-tac-toe tab go. The board keeps its size, whatever appears beside it."""

from collections.abc import Mapping, Sequence

from textual.geometry import Region
from textual.widget import Widget

from gridq.tui.tabs.base import Placement


def split_columns(area: Region) -> tuple[Region, Region]:
    """Return the parts of `area` for the board and for the other panes."""
    side_width = max(min(area.width * 9 // 20, 64), 39 if area.width >= 78 else area.width // 2)
    return area.split_vertical(area.width - side_width)


def stack_panes(
    column: Region, panes: Sequence[Widget], min_heights: Mapping[Widget, int], flexible_panes: Sequence[Widget]
) -> Placement:
    """Return the regions of `panes`, from the top of `column` down.

    Those in `min_heights` are shown, in its order of priority, if they fit. The first of `flexible_panes` that is
    shown takes the remaining rows.
    """
    heights, free_row_count = dict.fromkeys(panes, 0), column.height
    for pane, height in min_heights.items():
        if height <= free_row_count:
            heights[pane], free_row_count = height, free_row_count - height
    heights[next((pane for pane in flexible_panes if heights[pane]), panes[-1])] += free_row_count
    placement, y = {}, column.y
    for pane, height in heights.items():
        placement[pane], y = Region(column.x, y, column.width, height) if height else None, y + height
    return placement
