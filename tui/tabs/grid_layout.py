"""Where the Grid tab's panes go, for a terminal's size and a world's shape."""

from typing import NamedTuple

from textual.geometry import Region

from gridq.tui.rendering.layouts.viewport import list_zoom_levels

SIDE_PANE_NAMES = ("table", "settings", "curve")
_MIN_CURVE_HEIGHT, _MIN_SETTINGS_HEIGHT = 9, 9
# In anything smaller the side panes share one region.
_MIN_FULL_WIDTH, _MIN_FULL_HEIGHT = 100, 30
_BACKUP_LINE_COUNTS, _MIN_TALL_HEIGHT = (8, 4, 2), 36


class GridLayout(NamedTuple):
    world: Region
    info: Region
    narration: Region
    status: Region
    table: Region | None
    settings: Region | None
    curve: Region | None
    selector: Region | None = None


def compute_grid_layout(
    area: Region, grid_shape: tuple[int, ...] | None, info_height: int, side_pane: str | None
) -> GridLayout:
    """Return the regions of the panes.

    Args:
        area: The whole tab.
        grid_shape: The rows and columns on screen, if the world is a grid.
        info_height: The height of the pane under the world.
        side_pane: The one of `SIDE_PANE_NAMES` to show if only one fits. None shows no side pane at all.
    """
    width, height = area.width, max(area.height - 2, 0)
    lines = Region(0, height, width, 1), Region(0, height + 1, width, 1)
    side_width = 52 if width >= 140 else 48 if width >= 113 else 35 if width >= 100 else min(36, width // 2)
    world_width = width - side_width
    if side_pane is None or height < _MIN_FULL_HEIGHT or width < _MIN_FULL_WIDTH:
        world, info = Region(0, 0, width, height).split_horizontal(min(max(height - info_height, 3), height))
        if side_pane is None:
            return GridLayout(world, info, *lines, None, None, None)
        world, side = world.split_vertical(world_width)
        selector, shared = side.split_horizontal(min(side.height, 1))
        table, settings, curve = (shared if name == side_pane else None for name in SIDE_PANE_NAMES)
        return GridLayout(world, info, *lines, table, settings, curve, selector)

    def measure_grid(available_height: int) -> tuple[int, int]:
        """Return a measure of the cells' size, and the height that the grid takes."""
        if grid_shape is None:
            return 0, available_height
        level = list_zoom_levels(grid_shape, world_width - 2, available_height - 2)[0]
        if not level.cell_height:
            return -level.stride, available_height
        return level.cell_width * level.cell_height, grid_shape[0] * level.cell_height + 2

    left, right = Region(0, 0, width, height).split_vertical(world_width)
    extra_height = (height - _MIN_FULL_HEIGHT) // 3
    table, settings = right.split_horizontal(height - _MIN_SETTINGS_HEIGHT - extra_height)
    # The curve goes under the world, unless that would shrink the cells of a large grid.
    full_cell_size, _ = measure_grid(height - info_height)
    reduced_cell_size, grid_height = measure_grid(height - info_height - _MIN_CURVE_HEIGHT)
    if reduced_cell_size == full_cell_size or reduced_cell_size >= 10:
        spare_height = max(height - info_height - grid_height, _MIN_CURVE_HEIGHT) if grid_shape else height
        left, curve = left.split_horizontal(height - min(spare_height, height // 3))
    else:
        table, curve = table.split_horizontal(table.height - _MIN_CURVE_HEIGHT - extra_height)
    world, info = left.split_horizontal(max(left.height - info_height, 0))
    return GridLayout(world, info, *lines, table, settings, curve)


def choose_backup_line_count(
    area: Region, grid_shape: tuple[int, ...] | None, border_height: int, side_pane: str | None
) -> int:
    """Return the most lines for a backup that leave a grid its cells, if any number does.

    The pane adds `border_height` to its lines. The other parameters are those of `compute_grid_layout`.
    """
    counts = _BACKUP_LINE_COUNTS[area.height < _MIN_TALL_HEIGHT :]

    def has_cells(line_count: int) -> bool:
        world = compute_grid_layout(area, grid_shape, line_count + border_height, side_pane).world
        return not grid_shape or bool(list_zoom_levels(grid_shape, world.width - 2, world.height - 2)[0].cell_height)

    return next(filter(has_cells, counts), counts[0])
