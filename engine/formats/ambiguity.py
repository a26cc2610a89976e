"""The error for a file that has several readings."""

from collections.abc import Sequence
from typing import NamedTuple

from gridq.engine.core.errors import InputError


class Reading(NamedTuple):
    """One way to read a file, selected by giving the setting `name` this `value`."""

    description: str
    observation: str
    name: str
    value: str

    @property
    def flag(self) -> str:
        return f"--{self.name} {self.value}"


class AmbiguousFile(InputError):
    """The user has to choose among `readings`, or confirm the only one."""

    readings: Sequence[Reading] = ()

    @classmethod
    def from_readings(cls, readings: Sequence[Reading], line: int | None = None) -> AmbiguousFile:
        """Return the error whose message names each of `readings` and its flag, and any `line` in doubt."""
        candidates = _join_alternatives([f"{reading.description} ({reading.observation})" for reading in readings])
        flags = _join_alternatives([reading.flag for reading in readings])
        error = cls(f"this could be {candidates}; {'if it is, ' * (len(readings) == 1)}specify {flags}", line=line)
        error.readings = readings
        return error


def _join_alternatives(phrases: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))
