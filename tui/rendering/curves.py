"""The learning curves of one to four runs, on one chart."""

import math
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from gridq.engine.analysis.curve_axis import get_x_events, get_x_title, get_x_values, is_plotted_by_episode
from gridq.engine.analysis.lines import Line, choose_window, smooth_line
from gridq.engine.analysis.metrics.base import Curve, ReferenceLevel
from gridq.tui.rendering.bar_chart import Bar, draw_bar_chart
from gridq.tui.rendering.cell_buffer import CellBuffer
from gridq.tui.rendering.chart import draw_chart, get_x_fraction, get_x_limit
from gridq.tui.rendering.palette import SERIES, SERIES_LETTERS, Color


class CurvePlot(NamedTuple):
    curves: Sequence[Curve]
    by_episode: bool
    """Whether x counts episodes rather than updates."""

    @classmethod
    def from_curves(cls, curves: Sequence[Curve], prefers_episodes: bool) -> CurvePlot:
        """Plot `curves` by episode if `prefers_episodes`, unless a run has hardly any."""
        return cls(curves, is_plotted_by_episode(curves, prefers_episodes))

    @property
    def is_first_episode(self) -> bool:
        """Whether no run has ever ended an episode, so that bars of the episode in progress replace the curves."""
        return all(curve.series.partial_value is not None and not curve.furthest[1] for curve in self.curves)

    @property
    def x_title(self) -> str:
        return "so far" if self.is_first_episode else get_x_title(self.curves, self.by_episode)

    @property
    def x_limit(self) -> float:
        return get_x_limit(self._create_lines(), max(curve.furthest[self.by_episode] for curve in self.curves))

    def get_count_at(self, x: int, width: int) -> int:
        """Return the episode or update at column `x` of a chart `width` cells wide."""
        return round(get_x_fraction(x, width) * self.x_limit)

    def draw_chart(self, width: int, height: int, labels: Sequence[str] = ()) -> CellBuffer:
        """Return the chart in `width` by `height` cells. Its legend has `labels`."""
        metric, lines = self.curves[0].metric, self._create_lines(labels)
        if self.is_first_episode:
            return draw_bar_chart(width, height, "Episode 1 is in progress", self._create_bars(lines))
        return draw_chart(
            width,
            height,
            self._smooth_lines(lines) if metric.is_per_episode else lines,
            self._merge_levels(),
            x_events=get_x_events(self.curves, self.by_episode),
            min_x_limit=self.x_limit,
            prefers_log_axis=metric.prefers_log_axis,
            clips_outliers=metric.is_per_episode and not metric.prefers_log_axis,
            placeholder="episode 1 is in progress" if metric.is_per_episode else "nothing to plot yet",
        )

    def _create_lines(self, labels: Sequence[str] = ()) -> list[Line]:
        names = zip_longest(SERIES_LETTERS if len(self.curves) > 1 else [""], labels, fillvalue="")
        return [
            Line(get_x_values(self.curves, series, self.by_episode), series.values, letter, label=label)
            for series, (letter, label) in zip((curve.series for curve in self.curves), names, strict=False)
        ]

    def _smooth_lines(self, lines: Sequence[Line]) -> list[Line]:
        window = choose_window(max(curve.furthest[1] for curve in self.curves))
        if len(lines) == 1 and window > 1:  # The samples of several runs could not be told apart.
            lines = [lines[0]._replace(samples=lines[0].y)]
        return [
            smooth_line(line, curve.series.episodes, window) for line, curve in zip(lines, self.curves, strict=True)
        ]

    def _create_bars(self, lines: Sequence[Line]) -> list[Bar]:
        bars = [
            Bar(f"{line.letter} {line.label}".strip() or "agent", curve.series.partial_value or 0, color)
            for line, curve, color in zip(lines, self.curves, SERIES, strict=False)
        ]
        return bars + [Bar(level.name, level.value, Color.DIM) for level in self._merge_levels()]

    def _merge_levels(self) -> list[ReferenceLevel]:
        """A level that only some of the runs have is labelled with their letters."""
        groups: dict[str, tuple[ReferenceLevel, list[str]]] = {}
        for letter, curve in zip(SERIES_LETTERS, self.curves, strict=False):
            for level in curve.levels:
                groups.setdefault(level.label, (level, []))[1].append(letter)
        return [
            level if len(letters) == len(self.curves) else level._replace(name=f"{','.join(letters)} {level.name}")
            for level, letters in groups.values()
            if math.isfinite(level.value)
        ]
