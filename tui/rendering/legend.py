"""A chart's legend. It names the lines and levels, and states any smoothing and clipping."""

from collections.abc import Sequence
from enum import IntEnum, auto
from itertools import cycle
from typing import NamedTuple

from gridq.engine.analysis.lines import Line, get_full_range
from gridq.engine.analysis.metrics.base import ReferenceLevel
from gridq.engine.core.numbers import format_compact
from gridq.tui.rendering.axis import Axis
from gridq.tui.rendering.cell_buffer import Span, Spans, measure_width
from gridq.tui.rendering.palette import BOLD, SERIES, Color

_GAP = Span("  ")


class _Detail(IntEnum):
    FULL = auto()
    SHORT_NOTES = auto()
    SHORT_LABELS = auto()
    NO_LEVELS = auto()
    """Their values remain on the y axis."""
    NO_LABELS = auto()


class Legend(NamedTuple):
    lines: Sequence[Line]
    levels: Sequence[ReferenceLevel]
    y_axis: Axis
    marks: Sequence[str] = ()
    """The entries of any other reference lines."""

    def format_rows(self, width: int, max_row_count: int) -> list[Spans]:
        """Return the most detailed legend that fits in `max_row_count` rows of `width` cells."""
        for detail in _Detail:
            rows = _wrap_entries(self._list_entries(detail), width)
            # A row of the plot is worth more than the long form of a note.
            row_limit = 1 if detail is _Detail.FULL else max_row_count
            if len(rows) <= row_limit and all(measure_width(row) <= width for row in rows):
                break
        return rows[:max_row_count]

    def _list_entries(self, detail: _Detail) -> list[Spans]:
        labels = [" ".join(line.label.split()) for line in self.lines]
        if detail >= _Detail.SHORT_LABELS:
            labels = _abbreviate_labels(labels)
        entries: list[Spans] = [
            [Span(f"{line.letter} ", color, BOLD), Span(label, color)]
            for line, label, color in zip(self.lines, labels, cycle(SERIES), strict=False)
            if label and detail < _Detail.NO_LABELS
        ]
        entries += self._describe_smoothing(detail is _Detail.FULL)
        if detail < _Detail.NO_LEVELS:
            entries += ([Span(f"┄ {level.label}")] for level in self.levels if level.label)
            entries += ([Span(mark)] for mark in self.marks)
        return entries + self._describe_range(detail is _Detail.FULL)

    def _describe_smoothing(self, is_verbose: bool) -> list[Spans]:
        if (window := max(line.window for line in self.lines)) == 1:
            return []
        text = f"mean of {'last ' * is_verbose}{format_compact(window)}"
        if len(self.lines) > 1:
            return [[Span(text, Color.DIM)]]
        has_samples = is_verbose and self.lines[0].samples is not None
        return [[Span("━ " * is_verbose + text, SERIES[0])], *[[Span("· unsmoothed", Color.DIM)]] * has_samples]

    def _describe_range(self, is_verbose: bool) -> list[Spans]:
        low, high = get_full_range(self.lines)
        prefix = "off scale, to " * is_verbose
        notes = {
            f"▲ {prefix}{format_compact(high)}": self.y_axis.find_overflow(high) > 0,
            f"▼ {prefix}{format_compact(low)}": self.y_axis.find_overflow(low) < 0,
            "log scale" if is_verbose else "log": self.y_axis.is_logarithmic,
        }
        return [[Span(text, Color.DIM)] for text, applies in notes.items() if applies]


def _wrap_entries(entries: Sequence[Spans], width: int) -> list[Spans]:
    rows: list[Spans] = []
    for entry in entries:
        if rows and measure_width(joined := [*rows[-1], _GAP, *entry]) <= width:
            rows[-1] = joined
        else:
            rows.append(entry)
    return rows


def _abbreviate_labels(labels: list[str]) -> list[str]:
    """Return `labels` with the words that they all share kept only in the first: "alpha 0.1", "0.5"."""
    words = [label.split() for label in labels]
    if len(set(map(len, words))) > 1:
        return labels
    indices = [index for index, column in enumerate(zip(*words, strict=True)) if len(set(column)) > 1]
    return [" ".join(words[0]), *(" ".join(each[index] for index in indices) for each in words[1:])]
