"""Line charts, with a legend, reference levels and confidence bands."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np

from gridq.engine.analysis.lines import Line, get_clipped_range, get_full_range
from gridq.engine.analysis.metrics.base import ReferenceLevel
from gridq.engine.core.arrays import Floats
from gridq.engine.core.numbers import round_up
from gridq.tui.rendering import braille
from gridq.tui.rendering.axis import Axis, draw_x_axis, draw_y_axis, separate_rows
from gridq.tui.rendering.cell_buffer import CellBuffer, Span
from gridq.tui.rendering.legend import Legend
from gridq.tui.rendering.palette import BANDS, BOLD, SERIES, Color

__all__ = ["GUTTER_WIDTH", "ChartData", "Line", "draw_chart", "get_x_fraction", "get_x_limit", "render_chart"]

GUTTER_WIDTH = 7
"""Columns left of the plot, for the y labels."""
_MARGIN_WIDTH = 2
"""Columns right of the plot, for the lines' letters."""
_MIN_BAND_DOTS = 1.5
"""Shading every cell that a band touches would make a narrow one look a whole row tall."""
_MIN_RULE_HEIGHT = 12
"""A lower chart has no row to spare for the rule of its x axis."""


class ChartData(NamedTuple):
    lines: Sequence[Line]
    levels: Sequence[ReferenceLevel] = ()
    curves: Sequence[Line] = ()
    """Exact answers that vary with x."""
    x_events: Sequence[tuple[float, str]] = ()
    x_ticks: Sequence[tuple[float, str]] = ()
    joins_points: bool = True


class PlotArea(NamedTuple):
    """The area within the axes. It maps data to braille dots."""

    buffer: CellBuffer
    x_axis: Axis
    y_axis: Axis
    top: int
    """Its first row in the chart."""

    def get_cells(self, x: Floats, y: Floats) -> Floats:
        """Return the column and the row, in the chart, of each point of `x` and `y`."""
        return np.asarray(np.rint(self.transform_points(x, y)) // [[2], [4]] + [[GUTTER_WIDTH], [self.top]])

    def transform_y(self, values: Floats | float) -> Floats:
        dot_count = 4 * self.buffer.height
        return dot_count - 1 - self.y_axis.get_positions(values, dot_count)

    def transform_points(self, x: Floats, y: Floats) -> Floats:
        return np.array([self.x_axis.get_positions(x, 2 * self.buffer.width), self.transform_y(y)])

    def draw_band(self, line: Line, color: int) -> None:
        if line.margin is not None and len(line.x):
            x, line_x = (np.arange(self.buffer.width) + 0.5) / self.buffer.width, self.x_axis.get_positions(line.x, 2)
            top, bottom = (np.interp(x, line_x, line.y + sign * line.margin, np.nan, np.nan) for sign in (1, -1))
            dot_rows = 4 * np.arange(self.buffer.height)[:, None]
            overlaps = np.minimum(self.transform_y(bottom), dot_rows + 4) - np.maximum(self.transform_y(top), dot_rows)
            self.buffer.background[overlaps >= _MIN_BAND_DOTS] = color

    def draw_samples(self, line: Line) -> None:
        if line.samples is not None:
            is_visible = np.isfinite(line.samples) & (self.y_axis.find_overflow(line.samples) == 0)
            points = self.transform_points(line.x[is_visible], line.samples[is_visible])
            braille.plot_points(self.buffer, points, Color.BORDER)

    def draw_level(self, value: float) -> None:
        if self.y_axis.find_overflow(value):
            return
        x = np.arange(0.0, 2 * self.buffer.width, 2)
        points = np.array([x, np.full(len(x), self.transform_y(value))])
        braille.plot_points(self.buffer, points, Color.TEXT, overwrite=True)

    def draw_reference(self, curve: Line) -> None:
        points = self._trace_line(curve)
        braille.plot_points(self.buffer, points[:, np.rint(points[0]) % 2 == 0], Color.TEXT, overwrite=True)

    def draw_markers(self, line: Line, color: int) -> None:
        columns, rows = (np.rint(self.transform_points(line.x, line.y)) // [[2], [4]]).astype(int)
        self.buffer.characters[rows, columns], self.buffer.foreground[rows, columns] = "●", color

    def draw_lines(self, lines: Sequence[Line]) -> None:
        """A cell has one color, so lines that overlap take its column in turn."""
        traces = [self._trace_line(line) for line in lines]
        for points, color in zip(traces, cycle(SERIES), strict=False):
            braille.plot_points(self.buffer, points, color, overwrite=True)
        for index, (points, color) in enumerate(zip(traces[:-1], cycle(SERIES), strict=False)):
            has_priority = np.rint(points[0]) // 2 % len(traces) == index
            braille.plot_points(self.buffer, points[:, has_priority], color, overwrite=True)

    def _trace_line(self, line: Line) -> Floats:
        """A segment that is wholly off the y axis is left out."""
        points = _average_by_column(*self.transform_points(line.x, line.y))
        if points.shape[1] < 2:
            return points
        overflow = np.interp(points[0], self.transform_points(line.x, line.y)[0], self.y_axis.find_overflow(line.y))
        is_visible = np.abs(overflow[:-1] + overflow[1:]) < 1.5
        return braille.interpolate_lines(points[:, :-1][:, is_visible], points[:, 1:][:, is_visible])

    def mark_overflow(self, line: Line, color: int) -> None:
        """Put an arrowhead on the edge wherever `line` is beyond it."""
        overflow = self.y_axis.find_overflow(line.y)
        for sign, row, symbol in ((1, 0, "▲"), (-1, -1, "▼")):
            columns = np.rint(self.x_axis.get_positions(line.x[overflow == sign], 2 * self.buffer.width)) // 2
            cells = row, columns.astype(int)
            self.buffer.characters[cells], self.buffer.foreground[cells] = symbol, color


def get_x_limit(lines: Sequence[Line], minimum: float = 0) -> float:
    """Return a round number that is at least `minimum` and the end of all `lines`."""
    return round_up(max([minimum, 10, *(line.x[-1] for line in lines if len(line.x))]))


def get_x_fraction(column: int, width: int) -> float:
    """Return how far along the x axis `column` is, from 0 to 1, in a chart `width` cells wide."""
    return min(max(column - GUTTER_WIDTH, 0) / max(width - GUTTER_WIDTH - _MARGIN_WIDTH - 1, 1), 1)


def draw_chart(
    width: int,
    height: int,
    lines: Sequence[Line],
    levels: Sequence[ReferenceLevel] = (),
    *,
    x_events: Sequence[tuple[float, str]] = (),
    min_x_limit: float = 0,
    prefers_log_axis: bool = False,
    clips_outliers: bool = False,
    placeholder: str = "",
) -> CellBuffer:
    """Return a chart.

    Args:
        width: Its width in cells.
        height: Its height in cells.
        lines: The series.
        levels: Horizontal reference lines.
        x_events: The position and label of each vertical line.
        min_x_limit: The x axis runs from 0 to at least this.
        prefers_log_axis: Whether y is logarithmic when the values are positive and far apart.
        clips_outliers: Whether values that would flatten the rest are left off the y axis. The legend says so.
        placeholder: The text to show while there is no data.
    """
    x_axis = Axis(0, get_x_limit(lines, min_x_limit))
    lines, levels = list(map(_drop_missing_points, lines)), [level for level in levels if np.isfinite(level.value)]
    if any(len(line.x) for line in lines):
        y_range = (get_clipped_range if clips_outliers else get_full_range)(lines, [level.value for level in levels])
        y_axis = Axis.from_range(*y_range, prefers_log_axis)
        return render_chart(width, height, ChartData(lines, levels, x_events=x_events), x_axis, y_axis)[0]
    buffer = CellBuffer(width, height)
    if _has_room(width, height):
        if min_x_limit:
            _draw_x_axis(buffer, x_axis, ())
        buffer.write_centered((height - 1) // 2, Span(placeholder, Color.DIM))
    return buffer


def render_chart(
    width: int, height: int, data: ChartData, x_axis: Axis, y_axis: Axis
) -> tuple[CellBuffer, PlotArea | None]:
    """Return `data`, which must have a point, on `x_axis` and `y_axis` in `width` by `height` cells; and its area."""
    buffer = CellBuffer(width, height)
    if not _has_room(width, height):
        return buffer, None
    bottom = _draw_x_axis(buffer, x_axis, data.x_ticks, is_whole=all((line.x % 1 == 0).all() for line in data.lines))
    marks = [*(f"┄ {curve.label}" for curve in data.curves), *{f"┊ {label}" for _, label in data.x_events}]
    legend = Legend(data.lines, data.levels, y_axis, marks)
    top = buffer.write_lines(0, legend.format_rows(width - 1, max((height - 3) // 2, min(height - 2, 1))))
    plot = PlotArea(CellBuffer(width - GUTTER_WIDTH - _MARGIN_WIDTH, bottom - top), x_axis, y_axis, top)
    _draw_data(plot, data)
    level_values = [level.value for level in data.levels if not y_axis.find_overflow(level.value)]
    buffer.paste_buffer(top, 0, draw_y_axis(y_axis, GUTTER_WIDTH, plot.buffer.height, level_values))
    buffer.paste_buffer(top, GUTTER_WIDTH, _add_end_markers(plot, data.lines))
    if height - bottom > 1:
        buffer.write(bottom, GUTTER_WIDTH - 1, Span("└", Color.BORDER))
    return buffer, plot


def _has_room(width: int, height: int) -> bool:
    return width - GUTTER_WIDTH - _MARGIN_WIDTH >= 4 and height >= 2


def _draw_x_axis(buffer: CellBuffer, axis: Axis, ticks: Sequence[tuple[float, str]], is_whole: bool = True) -> int:
    """Draw `axis` at the bottom of `buffer`, and return its first row."""
    width, height = buffer.width - GUTTER_WIDTH - _MARGIN_WIDTH, 1 + (buffer.height >= _MIN_RULE_HEIGHT)
    min_step = 1 if is_whole or axis.high - axis.low >= 10 else 0
    buffer.paste_buffer(buffer.height - height, GUTTER_WIDTH, draw_x_axis(axis, width, height, min_step, ticks))
    return buffer.height - height


def _draw_data(plot: PlotArea, data: ChartData) -> None:
    for line, color in zip(data.lines, cycle(BANDS), strict=False):
        plot.draw_band(line, color)
        plot.draw_samples(line)
    for x, _ in data.x_events:
        column = plot.x_axis.get_column(x, plot.buffer.width)
        plot.buffer.characters[:, column], plot.buffer.foreground[:, column] = "┊", Color.DIM
    for level in data.levels:
        plot.draw_level(level.value)
    for curve in data.curves:
        plot.draw_reference(curve)
    if data.joins_points:
        plot.draw_lines(data.lines)
    for line, color in zip(data.lines, cycle(SERIES), strict=False):
        if not data.joins_points:
            plot.draw_markers(line, color)
        plot.mark_overflow(line, color)


def _add_end_markers(plot: PlotArea, lines: Sequence[Line]) -> CellBuffer:
    """Return the plot and its right margin, with each line's letter after its end."""
    width, height = plot.buffer.width, plot.buffer.height
    buffer = CellBuffer(width + _MARGIN_WIDTH, height).paste_buffer(0, 0, plot.buffer)
    letters_by_column: defaultdict[int, list[tuple[int, Span]]] = defaultdict(list)
    ends = [(line, color) for line, color in zip(lines, cycle(SERIES), strict=False) if len(line.x)]
    for line, color in sorted(ends, key=lambda end: -end[0].y[-1]):
        # A line that has left the y axis for good is named where it left.
        end = min(int(np.flatnonzero(plot.y_axis.find_overflow(line.y) == 0).max(initial=-2)) + 1, len(line.x) - 1)
        row, column = plot.y_axis.get_row(line.y[end], height), plot.x_axis.get_column(line.x[end], width)
        if len(line.x) == 1:  # One braille dot is easy to miss.
            buffer.write(row, column, Span("●", color))
        letters_by_column[column + 1].append((row, Span(line.letter, color, BOLD)))
    for column, letters in letters_by_column.items():
        rows, spans = zip(*letters, strict=True)
        for row, span in zip(separate_rows(rows, height), spans, strict=True):
            buffer.write(row, column, span)
    return buffer


def _drop_missing_points(line: Line) -> Line:
    is_finite = np.isfinite(line.y)
    margin, samples = (None if values is None else values[is_finite] for values in (line.margin, line.samples))
    return line._replace(x=line.x[is_finite], y=line.y[is_finite], margin=margin, samples=samples)


def _average_by_column(x: Floats, y: Floats) -> Floats:
    """Return one point for each column of dots, so that a dense curve stays a line."""
    columns, indices = np.unique(np.rint(x), return_inverse=True)
    return np.array([columns, np.bincount(indices, y) / np.bincount(indices)]) if len(x) else np.empty((2, 0))
