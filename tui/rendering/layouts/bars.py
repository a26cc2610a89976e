"""Vertical bars, at eight levels to a row."""

import numpy as np

from gridq.engine.core.arrays import Array, Floats
from gridq.tui.rendering import braille
from gridq.tui.rendering.axis import Axis
from gridq.tui.rendering.cell_buffer import CellBuffer
from gridq.tui.rendering.palette import Color
from gridq.tui.rendering.scene import Scene

_LOWER_BLOCKS, _UPPER_BLOCKS = np.array(list(" ▁▂▃▄▅▆▇█")), np.array(list(" ▔▔▀▀▀▀██"))
"""Indexed by the eighths of a cell that are filled."""


def draw_bars(heights: Floats, colors: Array, axis: Axis, row_count: int) -> CellBuffer:
    """Return a column for each of `heights`, filled in its one of `colors` from the 0 of `axis`; blank for NaN.

    The buffer has `row_count` rows.
    """
    buffer, heights = CellBuffer(len(heights), row_count), np.where(np.isfinite(heights), heights, 0)
    baseline, ends = _get_eighths(np.zeros(1), axis, row_count), _get_eighths(heights, axis, row_count)
    ends = (baseline + np.sign(heights) * np.rint(np.abs(ends - baseline)).clip(1)).astype(int)
    bottoms = 8 * np.arange(row_count)[::-1, None]
    lower, upper = _LOWER_BLOCKS[(ends - bottoms).clip(0, 8)], _UPPER_BLOCKS[(bottoms + 8 - ends).clip(0, 8)]
    buffer.characters[:], buffer.foreground[:] = np.where(bottoms >= baseline, lower, upper), colors
    return buffer


def create_bar_axis(*value_arrays: Floats) -> Axis:
    """Return an axis that covers 0 and the finite ones of `value_arrays`."""
    values = np.concat([np.zeros(1), *value_arrays])
    return Axis.from_range(float(values[np.isfinite(values)].min()), float(values[np.isfinite(values)].max()))


def get_state_heights(scene: Scene) -> tuple[Floats, Floats, Axis]:
    """Return the field of `scene`, the exact values to compare it with, and their axis. NaN is not drawn."""
    frame, missing = scene.frame, np.full(scene.frame.problem.mdp.state_count, np.nan)
    if frame.field is None:
        return missing, missing, Axis(0, 1)
    heights, exact, has_actions = frame.field.values, missing, frame.problem.mdp.has_actions
    if frame.view.shows_estimates and frame.progress:  # An unvisited state has no color, but has its initial value.
        heights = np.where(has_actions, frame.progress.table.state_values, np.nan)
        exact = np.where(has_actions, frame.reference.state_values, np.nan) if frame.reference else missing
    return heights, exact, create_bar_axis(heights, exact)


def draw_levels(chart: CellBuffer, levels: Floats, axis: Axis) -> None:
    """Mark one of `levels` of `axis` in each column of `chart`, which `draw_bars` returned. NaN has no mark."""
    columns = np.flatnonzero(np.isfinite(levels))
    dot_rows = (4 * chart.height - _get_eighths(levels[columns], axis, chart.height) / 2 - 0.5).clip(0)
    dot_rows = np.rint(dot_rows).astype(int).clip(max=4 * chart.height - 1)
    # A cell has only two colors, so a mark in the cell where its bar ends would distort that bar.
    characters = chart.characters[dot_rows // 4, columns]
    columns, dot_rows = (array[np.isin(characters, (" ", "█"))] for array in (columns, dot_rows))
    cells = dot_rows // 4, columns
    chart.background[cells] = np.where(chart.characters[cells] == "█", chart.foreground[cells], Color.BACKGROUND)
    for offset in range(2):
        braille.plot_points(chart, np.array([2.0 * columns + offset, dot_rows]), Color.HIGH_CONTRAST)


def _get_eighths(values: Floats, axis: Axis, row_count: int) -> Floats:
    """The baseline goes between two rows, since no character fills only the middle of a cell."""
    baseline = round(float(axis.get_positions(0.0, row_count + 1)))
    baseline = min(max(baseline, axis.low < 0), row_count - (axis.high > 0))
    scales = np.where(values < 0, baseline / (-axis.low or 1), (row_count - baseline) / (axis.high or 1))
    return np.asarray(8 * (baseline + scales * values))
