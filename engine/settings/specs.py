"""The declaration of a setting, from which its flag, front matter key, input field and documentation derive."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum, auto
from types import SimpleNamespace
from typing import Any

from gridq.engine.core.schedule import Schedule
from gridq.engine.settings.parsers import Parser, format_value
from gridq.engine.settings.policies import FixedPolicy

type Overrides = Mapping[str, Any]
"""Settings that were set explicitly, by name."""


class SettingGroup(StrEnum):
    LEARNING = auto()
    BUDGET = auto()
    WORLD = auto()
    """Changes the decision process."""
    PATH = auto()
    """Affects only how a result is followed and reported."""
    FORMAT = auto()
    """Affects only how the file is read."""


@dataclass(frozen=True)
class Setting:
    name: str
    group: SettingGroup
    parser: Parser
    default: Any
    help: str
    default_description: str = ""
    """The default in words, where it depends on the world or the learner."""
    requires_restart: bool = False
    """Whether a change needs a new run."""

    @property
    def default_text(self) -> str:
        return self.default_description or format_value(self.default)


class Settings(SimpleNamespace):
    """The effective value of every declared setting, as attributes. Those common to all runs are annotated."""

    algo: str
    alpha: Schedule
    gamma: float
    epsilon: Schedule
    policy: FixedPolicy
    seed: int
    initial_q: float
    random_starts: bool
    max_steps: int
    episodes: int | None
    steps: int | None


def format_flag(name: str) -> str:
    """Return the command-line flag of the setting called `name`."""
    return "--" + name.replace("_", "-")


def format_flags(values: Overrides) -> list[str]:
    """Return the command-line arguments that set each of `values`."""
    arguments = []
    for name, value in values.items():
        if isinstance(value, bool):
            arguments.append(format_flag(name if value else f"no_{name}"))
        else:
            arguments += [format_flag(name), format_value(value)]
    return arguments
