"""Alpha and epsilon over time, written as the formula that they follow."""

import math
import re
from typing import NamedTuple, Self

from gridq.engine.core.jit import jitable

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_FORMULA = re.compile(
    rf"(?P<scale>{_NUMBER})(?:\*(?P<decay>{_NUMBER})\^k"
    rf"|(?P<divisor>/(?:[nk]|\((?P<offset>{_NUMBER})\+[nk]\)))(?:\^(?P<power>{_NUMBER}))?)?"
)
_FLOORS = (rf"max\((?P<floor>{_NUMBER}),(?P<rest>.+)\)", rf"max\((?P<rest>.+),(?P<floor>{_NUMBER})\)")
_SHIFTS = (rf"(?P<shift>{_NUMBER})\+(?P<rest>.*[nk].*)", rf"(?P<rest>.*[nk].*(?<!e))\+(?P<shift>{_NUMBER})")


class Schedule(NamedTuple):
    """scale * decay^k, or scale / (offset + n)^power, in the kth episode and at the nth visit.

    To that is added `shift`, and the result is at least `floor`.
    """

    scale: float
    decay: float = 1.0
    offset: float = 0.0
    power: float = 0.0
    by_visit: bool = False
    """Whether the divisor counts visits, n, rather than episodes, k."""
    shift: float = 0.0
    floor: float = 0.0

    @classmethod
    def parse_formula(cls, text: str, maximum: float = 1) -> Self:
        """Return the schedule written as `text`. Raises ValueError unless its values lie in [0, `maximum`]."""
        floor, rest = _split_constant(text.lower().replace(" ", "").replace("**", "^"), _FLOORS, "floor")
        shift, rest = _split_constant(rest, _SHIFTS, "shift")
        if not (match := _FORMULA.fullmatch(re.sub(r"^(?=[\d.]+\^k)", "1*", rest))):
            raise ValueError(text)
        divisor = match["divisor"] or ""
        decay, offset = float(match["decay"] or 1), float(match["offset"] or 0)
        power = float(match["power"] or bool(divisor))
        schedule = cls(float(match["scale"]), decay, offset, power, "n" in divisor, shift, floor)
        is_decay = 0 <= decay <= 1 and 0 <= power <= 10 and 0 <= offset <= 1e18
        if not (is_decay and min(schedule.scale, shift, floor) >= 0 and schedule.get_value(1, 1) <= maximum):
            raise ValueError(text)
        return cls(schedule.get_value(1, 1)) if schedule.is_constant else schedule

    @property
    def limit(self) -> float:
        """The value that it approaches."""
        return self.scale if self.is_constant else max(self.shift, self.floor)

    @property
    def is_constant(self) -> bool:
        return self.decay == 1 and self.power == 0

    def get_value(self, episode: int, visit_count: int) -> float:
        """Return the value in `episode` at `visit_count`, both counted from 1."""
        return apply_visit_decay(apply_episode_decay(self, episode), visit_count)

    def __str__(self) -> str:
        scale, decay, offset, power, _, shift, floor = (repr(float(part)).removesuffix(".0") for part in self)
        if self.is_constant:
            return scale
        count = "n" if self.by_visit else "k"
        divisor = (f"/({offset}+{count})" if self.offset else f"/{count}") + f"^{power}" * (self.power != 1)
        text = f"{shift}+" * (self.shift > 0) + scale + (divisor if self.power else f"*{decay}^k")
        return f"max({floor},{text})" if self.floor else text


def _split_constant(text: str, patterns: tuple[str, ...], name: str) -> tuple[float, str]:
    match = next(filter(None, (re.fullmatch(pattern, text) for pattern in patterns)), None)
    return (float(match[name]), match["rest"]) if match else (0.0, text)


@jitable
def apply_episode_decay(schedule: Schedule, episode: int) -> Schedule:
    """Return `schedule` with its decay up to `episode` folded into its scale, which is done once an episode."""
    scale = schedule.scale if schedule.decay == 1 else float(schedule.scale * schedule.decay ** float(episode))
    if not schedule.by_visit:
        if schedule.power != 0:
            scale = _divide_by_power(scale, schedule.offset + episode, schedule.power)
        scale = max(schedule.shift + scale, schedule.floor)
    return Schedule(scale, 1.0, schedule.offset, schedule.power, schedule.by_visit, schedule.shift, schedule.floor)


@jitable
def apply_visit_decay(schedule: Schedule, visit_count: int) -> float:
    """Return the value at `visit_count` of a `schedule` that `apply_episode_decay` returned."""
    if schedule.by_visit:
        value = _divide_by_power(schedule.scale, schedule.offset + visit_count, schedule.power)
        return max(schedule.shift + value, schedule.floor)
    return schedule.scale


@jitable
def _divide_by_power(value: float, base: float, power: float) -> float:
    # LLVM would evaluate `base**power` speculatively, even on the branch that does not need it.
    return value / base if power == 1 else value * math.exp(-power * math.log(base))
