"""The value types of settings. A value from TOML or Python is formatted as text first, so one parser serves all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, is_dataclass
from functools import partial
from typing import Any

from gridq.engine.core.errors import InputError, quote_value, suggest_name
from gridq.engine.core.schedule import Schedule
from gridq.engine.settings import nudging
from gridq.engine.settings.nudging import Nudge

MAX_MAGNITUDE = 1e15
"""Beside a larger reward, a step's cost would vanish in floating point."""


@dataclass(frozen=True)
class Parser:
    description: str
    """Completes the sentence "The value must be ..."."""
    convert: Callable[[str], Any]
    """Raises ValueError for invalid text."""
    metavar: str
    choices: tuple[str, ...] = ()
    nudge: Nudge | None = None
    """None if the values are not numbers."""
    has_commas: bool = False
    """Whether its values contain commas, so that `;` separates those of a varied setting."""

    def parse_value(self, value: object, name: str) -> Any:
        """Return `value` converted and validated. Raises InputError, in which it is called `name`."""
        text = format_value(value).strip()
        try:
            return self.convert(text)
        except ValueError, OverflowError:
            hint = suggest_name(text, self.choices)
            raise InputError(f"{name} must be {self.description}, got {quote_value(text)}{hint}") from None


def format_value(value: object) -> str:
    """Return a setting's `value` as a user would type it."""
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case float():
            return repr(float(value)).removesuffix(".0")
        case list() | tuple() if not isinstance(value, Schedule):
            return ",".join(map(format_value, value))
    return str(value)


def serialize_value(value: object) -> object:
    """Return a setting's `value` as JSON or TOML holds it."""
    if isinstance(value, Schedule):
        return value.scale if value.is_constant else str(value)
    return str(value) if is_dataclass(value) else value


def _parse_float(text: str, minimum: float, maximum: float) -> float:
    number = float(text.replace("\N{MINUS SIGN}", "-"))
    if not minimum <= number <= maximum:
        raise ValueError(text)
    return number


def make_float_parser(
    minimum: float, maximum: float, metavar: str, noun: str = "number", stops: Sequence[float] = nudging.SIGNED_STOPS
) -> Parser:
    """Return a parser of floats in [`minimum`, `maximum`], called `noun` in messages and `metavar` in help.

    A nudge goes through those of `stops` that are in the interval.
    """
    nudge = nudging.make_float_nudge([stop for stop in stops if minimum <= stop <= maximum])
    interval = f"[{minimum:g}, {maximum:g}]".replace("e+", "e")
    return Parser(f"a {noun} in {interval}", lambda text: _parse_float(text, minimum, maximum), metavar, nudge=nudge)


def make_integer_parser(maximum: int, accepts_off: bool = False, minimum: int = 0) -> Parser:
    """Return a parser of integers in [`minimum`, `maximum`]. With `accepts_off`, the word "off" means 0."""

    def parse_integer(text: str) -> int:
        if accepts_off and text.lower() in ("off", "none", "no"):
            return 0
        number = int(text) if text.isdecimal() else _parse_float(text, 0, maximum)
        if number != int(number) or not minimum <= number <= maximum:
            raise ValueError(text)
        return int(number)

    is_count = minimum == 0 and maximum >= MAX_MAGNITUDE
    description = "a non-negative integer" if is_count else f"an integer in [{minimum}, {maximum}]"
    nudge = nudging.make_integer_nudge(maximum, accepts_off, minimum)
    return Parser(description + ", or off" * accepts_off, parse_integer, "N", nudge=nudge)


def make_choice_parser(*choices: str) -> Parser:
    """Return a parser that accepts any of the lowercase `choices`, in either case."""
    description = f"{', '.join(choices[:-1])} or {choices[-1]}"
    return Parser(description, lambda text: choices[choices.index(text.lower())], "|".join(choices), choices)


def _parse_boolean(text: str) -> bool:
    return ("no", "false", "off", "0", "yes", "true", "on", "1").index(text.lower()) >= 4


FRACTION = make_float_parser(0, 1, "P", stops=nudging.DISCOUNT_STOPS)
PROBABILITY = make_float_parser(0, 1, "P", "probability", nudging.PROBABILITY_STOPS)
REWARD = make_float_parser(-MAX_MAGNITUDE, MAX_MAGNITUDE, "R")
TABLE_VALUE = make_float_parser(-1e300, 1e300, "Q")
SCHEDULE = Parser(
    "a number in [0, 1], or a schedule such as 0.5*0.99^k, 1/n^0.8, 50/(100+k) or max(0.01,0.99^k)",
    Schedule.parse_formula,
    "RATE",
    nudge=nudging.nudge_schedule,
)
UNBOUNDED_SCHEDULE = Parser(
    "a non-negative number, or a schedule such as max(0.1,10*0.99^k)",
    partial(Schedule.parse_formula, maximum=MAX_MAGNITUDE),
    "T",
    nudge=partial(nudging.nudge_schedule, stops=nudging.MAGNITUDE_STOPS),
)
MAGNITUDE = make_float_parser(0, MAX_MAGNITUDE, "X", stops=nudging.MAGNITUDE_STOPS)
COUNT = make_integer_parser(10**18)
STEP_LIMIT = make_integer_parser(10**18, accepts_off=True)
BOOLEAN = Parser("yes or no", _parse_boolean, "", ("no", "yes"))
STATE = Parser("row,col or a name", str, "STATE")
STATES = Parser("names separated by commas", str, "STATES")
NAME = Parser("a name", str.lower, "NAME")
