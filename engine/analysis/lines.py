"""The lines of a chart: their smoothing, and the range of values worth showing.

Both depend only on rounded counts and on earlier points, so what has been drawn holds still while a run goes on.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gridq.engine.core.arrays import Floats
from gridq.engine.core.numbers import round_up, round_up_to_step

_WINDOW_FRACTION = 1 / 20
_TRANSIENT_FRACTION = 1 / 5
"""The first part of a line, which may leave the chart."""
_MIN_CLIPPING_GAIN = 2
"""Clipping must magnify the rest at least this much."""


class Line(NamedTuple):
    x: Floats
    y: Floats
    letter: str = ""
    """Written at the line's end, so that lines differ by more than color."""
    margin: Floats | None = None
    """Half the height of a band around the line."""
    label: str = ""
    """For the legend."""
    window: int = 1
    """The number of episodes that each of `y` averages."""
    samples: Floats | None = None
    """The values before smoothing, to draw behind the line."""


def choose_window(episode_count: float) -> int:
    """Return the number of episodes to average in a curve of `episode_count`."""
    return int(round_up_to_step(max(round_up(episode_count) * _WINDOW_FRACTION, 1)))


def smooth_line(line: Line, episodes: Floats, window: int) -> Line:
    """Return `line` as a trailing mean of `window` episodes. Each of its points ends at that one of `episodes`."""
    if window == 1 or not len(episodes):
        return line
    edges = np.concat([[0], episodes])
    # At most the later half is averaged, or the first, longest episodes would mask the early progress.
    widths = np.maximum(np.minimum(window, episodes / 2), np.diff(edges))

    def compute_means(values: Floats) -> Floats:
        totals = np.concat([[0], np.cumsum(values * np.diff(edges))])
        return np.asarray((totals[1:] - np.interp(episodes - widths, edges, totals)) / widths)

    margin = None if line.margin is None else compute_means(line.margin)
    return line._replace(y=compute_means(line.y), margin=margin, window=window)


def get_full_range(lines: Sequence[Line], levels: Sequence[float] = ()) -> tuple[float, float]:
    """Return the extremes of `lines`, their samples and `levels`, of which one must be finite."""
    values = np.concat([levels, *(line.y if line.samples is None else line.samples for line in lines)])
    values = values[np.isfinite(values)]
    return float(values.min()), float(values.max())


def get_clipped_range(lines: Sequence[Line], levels: Sequence[float] = ()) -> tuple[float, float]:
    """Return the range of `levels` and the later part of `lines`, if the full range would flatten them."""
    full_low, full_high = get_full_range(lines, levels)
    tails = [
        Line(line.x, line.y[line.x >= _TRANSIENT_FRACTION * round_up(line.x[-1])]) for line in lines if len(line.x)
    ]
    low, high = get_full_range(tails, levels)
    padding = max(high - low, abs(low), abs(high)) / 3
    low, high = max(low - padding, full_low), min(high + padding, full_high)
    return (low, high) if 0 < _MIN_CLIPPING_GAIN * (high - low) <= full_high - full_low else (full_low, full_high)
