"""Stepping a setting's value up or down through round numbers, called stops."""

from collections.abc import Callable, Sequence
from typing import Any

from gridq.engine.core.numbers import list_round_numbers
from gridq.engine.core.schedule import Schedule

type Nudge = Callable[[Any, int], Any]
"""Maps a value, or None for an automatic one, and a direction, 1 or -1, to the next value."""

_TENTHS = [tenths / 10 for tenths in range(1, 10)]
_MAGNITUDES = list_round_numbers(0.1, 1e6)
PROBABILITY_STOPS = (0.0, 0.01, 0.02, 0.05, *_TENTHS, 1.0)
DISCOUNT_STOPS = (0.0, *_TENTHS, 0.95, 0.99, 0.999, 1.0)
SIGNED_STOPS = (*(-magnitude for magnitude in reversed(_MAGNITUDES)), 0.0, *_MAGNITUDES)
MAGNITUDE_STOPS = (0.0, 1e-9, 1e-6, 1e-5, 1e-4, *list_round_numbers(1e-3, 1e6))
_INTEGER_STOPS = (*range(10), *map(int, list_round_numbers(10, 1e9)))
_INITIAL_COUNT = 1000
"""Replaces an automatic or absent limit. The nearest stop, 1, would end every run or episode at once."""


def find_next_stop(stops: Sequence[float], value: float, direction: int) -> float:
    """Return the nearest of the ascending `stops` beyond `value` in `direction`; `value` if there is none."""
    return next((stop for stop in stops[::direction] if direction * (stop - value) > 0), value)


def make_float_nudge(stops: Sequence[float]) -> Nudge:
    """Return a nudge through `stops`. An automatic value becomes the stop nearest to 0."""
    return lambda value, direction: min(stops, key=abs) if value is None else find_next_stop(stops, value, direction)


def make_integer_nudge(maximum: int, accepts_off: bool, minimum: int = 0) -> Nudge:
    """Return a nudge through integers from `minimum` to `maximum`. With `accepts_off`, 0 means no limit."""
    stops = [stop for stop in _INTEGER_STOPS if minimum <= stop <= maximum]

    def nudge_integer(value: int | None, direction: int) -> int:
        if value is None or (accepts_off and value == 0):
            return min(_INITIAL_COUNT, maximum)
        return int(find_next_stop(stops, value, direction))

    return nudge_integer


def nudge_schedule(schedule: Schedule | None, direction: int, stops: Sequence[float] = PROBABILITY_STOPS) -> Schedule:
    """Nudge the initial value of `schedule` in `direction` through `stops`: 100/(100+n) becomes 90/(100+n)."""
    if schedule is None:
        return Schedule(0.1)
    divisor = schedule.offset**schedule.power or 1
    initial_value = schedule.scale if divisor == 1 else float(f"{schedule.scale / divisor:.2g}")
    stop = find_next_stop([each for each in stops if each + schedule.shift <= stops[-1]], initial_value, direction)
    return schedule if stop == initial_value else schedule._replace(scale=float(f"{stop * divisor:.4g}"))
