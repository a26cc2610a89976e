"""A grid as a heat map, with its walls, its numbers or action values, and its marks."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import SubFigure
from matplotlib.patches import Patch

from gridq.engine.core.arrays import Array, Floats, Ints, replace_nonfinite
from gridq.engine.io.plots.legend import LegendEntries, add_legend
from gridq.engine.io.plots.style import DIM_COLOR, HAZARD_COLOR, UNVISITED_COLOR, WALL_COLOR
from gridq.engine.io.plots.views.context import ViewContext, add_colorbar, map_colors
from gridq.engine.io.plots.views.grid_marks import GridMarks, get_directions, tabulate_pairs
from gridq.engine.io.plots.views.heat_map import create_sheet_axes, draw_cells, format_cell_labels, write_labels
from gridq.engine.io.plots.views.sheets import average_blocks, list_sheets
from gridq.engine.worlds.grid.base import Grid

_MIN_CELL_SIZE = 1.2
"""In points. Smaller cells are averaged, since walls between them would only darken the colors."""
_MIN_TRIANGLE_CELL_SIZE = 8
_CORNERS = ((-1, -1), (1, -1), (-1, 1), (1, 1))


def draw_grid(subfigure: SubFigure, context: ViewContext) -> None:
    """Draw the grid of `context` on `subfigure`."""
    sheets, field = list_sheets(context), context.field
    entries: LegendEntries = {}
    all_axes, cell_size = create_sheet_axes(subfigure, sheets)
    block_size = math.ceil(_MIN_CELL_SIZE / cell_size)
    labels = context.values if field.labels is None else field.labels
    has_numbers = context.panel.frame.view.shows_numbers and field.pair_values is None
    texts, font_size = format_cell_labels(labels[[sheet.states for sheet in sheets]], 0.68 * cell_size * has_numbers)
    for index, (axes, sheet) in enumerate(zip(all_axes, sheets, strict=True)):
        colors = _color_cells(context, sheet.states, block_size, entries)
        has_action_values = field.pair_values is not None and block_size == 1
        if has_action_values:
            _draw_action_values(axes, context, sheet.states, colors, cell_size)
        else:
            draw_cells(axes, colors, cell_size, block_size)
        if font_size:
            write_labels(axes, texts[index], colors, font_size)
        is_labeled = texts[index] != "" if font_size else has_action_values & ~np.isnan(context.values[sheet.states])
        entries |= GridMarks(axes, context, sheet, colors, cell_size, is_labeled, font_size).draw_marks()
    if font_size and field.labels is not None:
        entries["numbers are payoffs"] = Patch(visible=False)
    if block_size > 1:
        entries[f"mean of {block_size}x{block_size} cells"] = Patch(color=context.colors.cmap(0.6))
    shown_values = context.values if field.pair_values is None else field.pair_values
    add_colorbar(subfigure, all_axes, context.scale, shown_values, context.quantity)
    add_legend(subfigure, entries)


def _color_cells(context: ViewContext, states: Ints, block_size: int, entries: LegendEntries) -> Array:
    """Return the RGBA of each block of `states`, and add the special colors to `entries`."""
    world = context.world
    assert isinstance(world, Grid)
    values = average_blocks(context.values[states], block_size)
    colors, is_missing = map_colors(context.colors, values), np.isnan(values)
    is_wall, is_hazard, has_actions = (
        average_blocks(mask.astype(float), block_size)
        for mask in (
            world.wall_mask[states],
            context.hazard_mask[states],
            (context.mdp.has_actions & ~context.mdp.goal_mask)[states],
        )
    )
    for label, mask, color in (
        (context.missing_label, (has_actions > 0) & (is_hazard == 0), UNVISITED_COLOR),
        ("hazard", is_hazard > 0, HAZARD_COLOR),
        ("wall", is_wall == 1, WALL_COLOR),
    ):
        if (mask := mask & is_missing).any():
            colors[mask], entries[label] = to_rgba(color), Patch(facecolor=color, edgecolor=DIM_COLOR, linewidth=0.5)
    return colors


def _draw_action_values(axes: Axes, context: ViewContext, states: Ints, colors: Array, cell_size: float) -> None:
    """Give each action a triangle of its cell or, where there are more than four, a ninth."""
    assert context.field.pair_values is not None
    values = replace_nonfinite(tabulate_pairs(context, context.field.pair_values, states, np.nan))
    values[np.isnan(context.values[states])] = np.nan
    directions, corners = get_directions(context), iter(_CORNERS)
    # An action that leaves the plane takes a corner, while there is one.
    offsets = [direction or next(corners, None) for direction in directions]
    has_triangles = len(directions) <= 4 and cell_size >= _MIN_TRIANGLE_CELL_SIZE
    pixels = colors.repeat(3, axis=0).repeat(3, axis=1)
    texts, font_size = format_cell_labels(values, cell_size * 0.29)
    for action, offset in enumerate(offsets):
        if offset is None:
            continue
        is_shown = ~np.isnan(values[..., action])
        action_colors = np.where(is_shown[..., None], map_colors(context.colors, values[..., action]), colors)
        if has_triangles:
            triangles = np.argwhere(is_shown)[:, None, ::-1] + _get_triangle(np.array(offset, float))
            style: dict[str, Any] = {"edgecolors": "white", "linewidths": min(cell_size / 150, 0.5), "zorder": 1}
            axes.add_collection(PolyCollection(list(triangles), facecolors=action_colors[is_shown], **style))
        else:
            pixels[1 + offset[1] :: 3, 1 + offset[0] :: 3] = action_colors
        if font_size:
            write_labels(
                axes,
                texts[..., action],
                action_colors,
                font_size,
                np.multiply(offset, 0.31 if has_triangles else 1 / 3).tolist(),
            )
    draw_cells(axes, pixels, cell_size, 1 / 3)


def _get_triangle(direction: Floats) -> Floats:
    normal = direction[::-1]
    return np.array([[0, 0], (direction + normal) / 2, (direction - normal) / 2])
