"""Default step sizes that several learners share."""

from gridq.engine.core.numbers import round_to_one_digit
from gridq.engine.core.schedule import Schedule

SAMPLE_AVERAGE = Schedule(1.0, power=1.0, by_visit=True)
"""1/n, under which an entry is the mean of its targets."""


def make_harmonic_schedule(count: float, by_visit: bool = True, initial_divisor: float = 2) -> Schedule:
    """Return a step size that decays on the scale of `count` visits, or episodes if not `by_visit`.

    It starts at 1 / `initial_divisor`. A constant never converges under noise, and an earlier decay would stop
    values from propagating.
    """
    scale = round_to_one_digit(count)
    return Schedule(scale, offset=round_to_one_digit(initial_divisor) * scale, power=1.0, by_visit=by_visit)
