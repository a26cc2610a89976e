"""A chart's axes: round limits, round ticks, and labels that do not collide."""

import math
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple, Self

import numpy as np

from gridq.engine.core.arrays import Floats
from gridq.engine.core.numbers import format_compact, list_round_numbers, round_up_to_step
from gridq.tui.rendering.cell_buffer import CellBuffer, Span
from gridq.tui.rendering.palette import Color

_MAX_INTERVAL_COUNT = 8
_MIN_COLUMN_SPACING, _MIN_ROW_SPACING = 6, 2
_MIN_LOGARITHMIC_RATIO = 20


class Axis(NamedTuple):
    low: float
    high: float
    is_logarithmic: bool = False

    @classmethod
    def from_range(cls, low: float, high: float, prefers_log: bool = False) -> Self:
        """Return an axis that covers `low` to `high`. Its limits are round, so it rarely changes as data grows."""
        if prefers_log and low > 0 and high >= _MIN_LOGARITHMIC_RATIO * low:
            return cls(max(list_round_numbers(low / 10, low)), round_up_to_step(high), is_logarithmic=True)
        magnitude = max(abs(low), abs(high))
        if high - low <= 1e-9 * magnitude or magnitude < 1e-200:
            low, high = (low - magnitude / 2, high + magnitude / 2) if magnitude >= 1e-200 else (0, 1)
        # A step below `magnitude` / 100 would need more digits than a label has.
        step = round_up_to_step(max((high - low) / 6, magnitude / 100))
        return cls(math.floor(low / step + 1e-9) * step, math.ceil(high / step - 1e-9) * step)

    def get_positions(self, values: Floats | float, length: int) -> Floats:
        """Return `values` mapped to [0, `length` - 1], and clipped to it."""
        scale = np.log if self.is_logarithmic else np.asarray
        low, high = scale(self.low), scale(self.high)
        return np.asarray((scale(np.clip(values, self.low, self.high)) - low) / (high - low) * (length - 1))

    def find_overflow(self, values: Floats | float) -> Floats:
        """Return 1 for each of `values` above the axis, -1 for each below it, and otherwise 0."""
        tolerance = 1e-6 * (self.high - self.low)
        return np.asarray(1.0 * (values > self.high + tolerance) - (values < self.low - tolerance))

    def get_column(self, value: float, width: int) -> int:
        """Return which of `width` columns has the braille dot of `value`."""
        return round(float(self.get_positions(value, 2 * width))) // 2

    def get_row(self, value: float, height: int) -> int:
        """Return which of `height` rows, counted from the top, has the braille dot of `value`."""
        return round(4 * height - 1 - float(self.get_positions(value, 4 * height))) // 4

    def list_ticks(self, length: int, min_spacing: int, min_step: float = 0) -> list[float]:
        """Return round values at least `min_spacing` of `length` cells apart, and `min_step` in value."""
        for ticks in self._iterate_tick_sets(min_step):
            if len(ticks) < 2:
                break
            spacing = np.diff(self.get_positions(np.array(ticks), length)).min()
            if len(ticks) <= _MAX_INTERVAL_COUNT + 1 and spacing >= min_spacing - 1e-9:
                return ticks
        return [self.low, self.high]

    def _iterate_tick_sets(self, min_step: float) -> Iterator[list[float]]:
        """Yield ever sparser sets of ticks."""
        if self.is_logarithmic:
            yield from (list_round_numbers(self.low, self.high, mantissas) for mantissas in ((1, 2, 5), (1, 3)))
            powers = list_round_numbers(self.low, self.high, mantissas=(1,))
            yield from (powers[::stride] for stride in count(1))
        span, magnitude = self.high - self.low, max(abs(self.low), abs(self.high))
        for step in list_round_numbers(max(span / _MAX_INTERVAL_COUNT, magnitude / 100, min_step), span):
            first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
            yield [index * step for index in range(first, last + 1)]


def draw_x_axis(
    axis: Axis, width: int, height: int, min_step: float = 1, named_ticks: Sequence[tuple[float, str]] = ()
) -> CellBuffer:
    """Return the labels of `axis` in `width` columns; under a rule if `height` is 2.

    They are those of `named_ticks`, or else round numbers at least `min_step` apart.
    """
    buffer, free_column = CellBuffer(width, height), 0
    buffer.characters[:-1], buffer.foreground[:-1] = "─", Color.BORDER
    ticks = named_ticks or [(x, format_compact(x)) for x in axis.list_ticks(width, _MIN_COLUMN_SPACING, min_step)]
    for tick, label in ticks:
        column = axis.get_column(tick, width)
        start = min(max(column - len(label) // 2, 0), width - len(label))
        if start >= free_column:
            buffer.characters[:-1, column] = "┬"
            free_column = buffer.write(height - 1, start, Span(label, Color.DIM)) + 1
    return buffer


def draw_y_axis(axis: Axis, width: int, height: int, levels: Sequence[float] = (), unit: str = "") -> CellBuffer:
    """Return `axis` in `width` by `height` cells, with `unit` after each label. `levels` displace ticks."""
    buffer = CellBuffer(width, height)
    buffer.characters[:, -1], buffer.foreground[:, -1] = "│", Color.BORDER
    ticks = [(tick, Color.DIM) for tick in axis.list_ticks(height, _MIN_ROW_SPACING)]
    for value, color in [*ticks, *((level, Color.TEXT) for level in levels)]:
        label = format_compact(value) + unit
        if len(label) >= width:
            label = label.replace("0.", ".", 1) if abs(value) < 1 else label
        if len(label) < width:
            buffer.write(axis.get_row(value, height), 0, Span(label.rjust(width - 1), color), Span("┤", Color.BORDER))
    return buffer


def separate_rows(rows: Sequence[int], height: int) -> list[int]:
    """Return the ascending `rows` moved apart, in the same order. Those that `height` cannot hold are negative."""
    indices = np.arange(len(rows))
    offsets = np.maximum.accumulate(np.array(rows) - indices).clip(max=height - len(rows))
    return list(map(int, offsets + indices))
