"""Values as heights over a sheet of states."""

import math
from typing import Any

import numpy as np
from matplotlib.figure import SubFigure
from matplotlib.ticker import MaxNLocator

from gridq.engine.core.arrays import Floats
from gridq.engine.io.plots.legend import LegendEntries, add_legend
from gridq.engine.io.plots.style import PATH_COLOR, SMALL_FONT_SIZE
from gridq.engine.io.plots.ticks import set_number_ticks
from gridq.engine.io.plots.views.context import ViewContext, map_colors
from gridq.engine.io.plots.views.grid_marks import get_path_states
from gridq.engine.io.plots.views.sheets import Sheet, arrange_sheets, average_blocks, list_sheets, locate_states

_MAX_SIDE_LENGTH = 50
_MAX_GAP_FRACTION = 0.05
"""With more walls than that, too little of a continuous surface would be left, so each cell becomes a column."""
_ELEVATION, _AZIMUTHS = 34, (-60, -120, 120, 60)


def draw_surface(subfigure: SubFigure, context: ViewContext) -> None:
    """Draw the field of `context` in three dimensions, on `subfigure`."""
    sheets = list_sheets(context)
    entries: LegendEntries = {}
    shown_values = context.values[[sheet.states for sheet in sheets]]
    finite_values = shown_values[np.isfinite(shown_values)]
    low, high = (float(finite_values.min()), float(finite_values.max())) if len(finite_values) else (0.0, 0.0)
    low, high = (low, high) if high - low > 1e-9 * abs(high) else (low - 0.5, high + 0.5)
    row_count, column_count = arrange_sheets(sheets)
    for index, (sheet, values) in enumerate(zip(sheets, shown_values, strict=True)):
        axes: Any = subfigure.add_subplot(row_count, column_count, index + 1, projection="3d", computed_zorder=False)
        _draw_heights(axes, context, values, low - (high - low) / 50)
        if path := get_path_states(context):
            x, y = locate_states(sheet, path[0], context.mdp.state_count).T
            (entries[path[1]],) = axes.plot(x, y, context.values[path[0]], color=PATH_COLOR, linewidth=2.5, zorder=9)
        axes.set_zlim(low, high)
        axes.view_init(_ELEVATION, _choose_azimuth(shown_values[0] if sheet.is_upward else shown_values[0, ::-1]))
        _label_axes(axes, sheet, context.quantity, len(sheets))
    add_legend(subfigure, entries)


def _draw_heights(axes: Any, context: ViewContext, values: Floats, floor: float) -> None:
    block_size = math.ceil(max(values.shape) / _MAX_SIDE_LENGTH)
    heights = average_blocks(values, block_size)
    y, x = np.indices(heights.shape) * block_size + (block_size - 1) / 2
    if not (is_finite := np.isfinite(heights)).any():
        return
    if min(heights.shape) > 1 and (~is_finite).mean() <= _MAX_GAP_FRACTION:
        style = {"cmap": context.colors.cmap, "norm": context.colors.norm, "edgecolor": "#00000040", "linewidth": 0.3}
        axes.plot_surface(x, y, heights, rstride=1, cstride=1, **style)
        return
    x, y, heights = x[is_finite] - block_size / 2, y[is_finite] - block_size / 2, heights[is_finite]
    colors = map_colors(context.colors, heights)
    faces = (colors[:, None] * np.array([[shade] * 3 + [1] for shade in (1, 1, 0.8, 0.8, 0.65, 0.65)])).reshape(-1, 4)
    axes.bar3d(x, y, floor, block_size, block_size, heights - floor, color=faces, shade=False, linewidth=0)


def _choose_azimuth(values: Floats) -> int:
    """Look from the lowest corner of `values`, whose row 0 is in front, so that the high parts hide the least."""
    y, x = np.indices(values.shape)
    weights = np.nan_to_num(values - values[np.isfinite(values)].sum() / max(np.isfinite(values).sum(), 1))
    slope = np.array([(weights * x).sum() / values.shape[1], (weights * y).sum() / values.shape[0]])
    return min(_AZIMUTHS, key=lambda angle: slope @ [math.cos(math.radians(angle)), math.sin(math.radians(angle))])


def _label_axes(axes: Any, sheet: Sheet, z_label: str, sheet_count: int) -> None:
    (height, width), font_size = sheet.states.shape, SMALL_FONT_SIZE - 3 * (sheet_count > 2)
    axes.set(xlim=(-0.5, width - 0.5), ylim=(-0.5, height - 0.5)[:: 1 if sheet.is_upward else -1])
    axes.set_title(sheet.title, size=font_size + 1, y=1)
    longest = max(height, width)
    axes.set_box_aspect(
        (max(width / longest, 0.4), max(height / longest, 0.4), 0.6), zoom=0.9 if sheet_count == 1 else 0.85
    )
    for axis, label, names in (
        (axes.xaxis, sheet.x_label, sheet.column_names),
        (axes.yaxis, sheet.y_label, sheet.row_names),
    ):
        axis.set_label_text(label, size=font_size)
        axis.labelpad = 6
        if names:
            axis.set_ticks(range(0, len(names), 3), names[::3])
        else:
            axis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axes.zaxis.set_rotate_label(False)  # Otherwise a short label stays horizontal, and covers the tick labels.
    axes.set_zlabel(z_label, size=font_size, labelpad=10, rotation=90)
    set_number_ticks(axes.zaxis, max_count=5)
    axes.tick_params(labelsize=font_size - 1, pad=1)
    axes.tick_params("z", pad=4)
