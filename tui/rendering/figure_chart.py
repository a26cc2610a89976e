"""One chart of a figure, with a cursor on a point."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gridq.engine.analysis.lines import Line, get_full_range
from gridq.engine.analysis.metrics.base import ReferenceLevel
from gridq.engine.analysis.panels import ChartPanel, ReferenceLine, Series
from gridq.engine.core.arrays import Floats
from gridq.engine.core.numbers import round_up, round_up_to_step
from gridq.engine.experiments.figures.references import PartialReference
from gridq.tui.rendering.axis import Axis
from gridq.tui.rendering.cell_buffer import CellBuffer, Span
from gridq.tui.rendering.chart import ChartData, render_chart
from gridq.tui.rendering.palette import BOLD, SERIES_LETTERS, Color, get_series_color

type PointLocator = Callable[[int, int], tuple[int, int] | None]
"""Maps a column and a row to the indices of the nearest series and point."""
MAX_UNCROWDED_SERIES_COUNT = 4
_Y_STEP_COUNT = 25


class ChartRendering(NamedTuple):
    buffer: CellBuffer
    find_point: PointLocator = lambda x, y: None


def draw_figure_chart(chart: ChartPanel, width: int, height: int, cursor: tuple[int, int] | None) -> ChartRendering:
    """Return `chart` in `width` by `height` cells. `cursor` has the indices of a series and a point to mark."""
    x_axis = _choose_x_axis(chart)
    lines = [_create_line(series, letter, x_axis) for series, letter in zip(chart.series, SERIES_LETTERS, strict=False)]
    if len(lines) > MAX_UNCROWDED_SERIES_COUNT:  # All the bands together would hide the lines.
        lines = [
            line if cursor and cursor[0] == index else line._replace(margin=None) for index, line in enumerate(lines)
        ]
    if not any(len(line.x) for line in lines):
        buffer = CellBuffer(width, height)
        message = "no finite value" if all(series.seed_count for series in chart.series) else "waiting for runs"
        buffer.write_centered((height - 1) // 2, Span(message, Color.DIM))
        return ChartRendering(buffer)
    levels = [_NamedLevel(float(line.y), _format_label(line)) for line in chart.references if line.x is None]
    curves = [
        _create_line(Series(_format_label(line), line.x, np.asarray(line.y)), "", x_axis)
        for line in chart.references
        if line.x is not None
    ]
    if chart.y_limits:
        y_axis = Axis(*chart.y_limits, chart.is_log_y)
    else:
        y_axis = _fit_y_axis(*get_full_range([*lines, *curves], [each.value for each in levels]), chart.is_log_y)
    data = ChartData(lines, levels, curves, chart.x_events, chart.x_ticks, joins_points=not chart.is_categorical)
    buffer, area = render_chart(width, height, data, x_axis, y_axis)
    if area is None:
        return ChartRendering(buffer)
    if cursor:
        series = chart.series[cursor[0]]
        x, y = series.x[cursor[1]], series.y[cursor[1]]
        if not np.isnan(y) and not x_axis.find_overflow(x):
            column, row = map(round, area.get_cells(np.array([x]), np.array([y]))[:, 0].tolist())
            buffer.write(row, column, Span("◆", get_series_color(cursor[0]), BOLD, Color.BAR))

    def find_point(column: int, row: int) -> tuple[int, int] | None:
        candidates = []
        for index, series in enumerate(chart.series):
            if len(indices := np.flatnonzero(np.isfinite(series.y) & (x_axis.find_overflow(series.x) == 0))):
                columns, rows = area.get_cells(series.x[indices], series.y[indices])
                distances = np.hypot(columns - column, 2 * (rows - row))  # A cell is about twice as tall as wide.
                candidates.append((distances.min(), index, int(indices[distances.argmin()])))
        return min(candidates)[1:] if candidates else None

    return ChartRendering(buffer, find_point)


class _NamedLevel(ReferenceLevel):
    """Its name already states its value."""

    @property
    def label(self) -> str:
        return self.name


def _format_label(line: ReferenceLine) -> str:
    if not isinstance(line, PartialReference):
        return line.label
    return f"{','.join(SERIES_LETTERS[index] for index in line.series_indices)} {line.name}"


def _fit_y_axis(low: float, high: float, prefers_log: bool) -> Axis:
    """A live run's axis leaves room to grow, which a figure's does not need."""
    axis = Axis.from_range(low, high, prefers_log)
    if axis.is_logarithmic or high - low < (axis.high - axis.low) / 3:
        return axis
    step = round_up_to_step((high - low) / _Y_STEP_COUNT)
    return Axis(math.floor(low / step + 1e-9) * step, math.ceil(high / step - 1e-9) * step)


def _choose_x_axis(chart: ChartPanel) -> Axis:
    x: Floats = np.concat([series.x for series in chart.series])
    is_logarithmic = chart.is_log_x and bool((x > 0).any())
    low, high = chart.x_limits or (float(x[x > 0].min() if is_logarithmic else x.min()), float(x.max()))
    if chart.is_categorical or low == high:
        return Axis(low - 0.5, high + 0.5)
    is_near_zero = not (is_logarithmic or chart.x_limits or chart.x_ticks) and 0 < low <= high / 10
    if is_near_zero:
        return Axis(0, round_up(high) if round_up(high) <= 1.05 * high else high)
    return Axis(low, high, is_logarithmic)


def _create_line(series: Series, letter: str, x_axis: Axis) -> Line:
    mask = (
        np.isfinite(series.y) & (x_axis.find_overflow(series.x) == 0) & ((series.x > 0) | (not x_axis.is_logarithmic))
    )
    margin = None if series.margin is None else np.nan_to_num(series.margin[mask], posinf=0)
    return Line(series.x[mask], series.y[mask], letter, margin, series.label)
