"""The k-armed testbed (Sutton and Barto, section 2.3). Each pull is an episode of one step."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from gridq.engine.core.arrays import Floats
from gridq.engine.core.mdp import Mdp
from gridq.engine.core.numbers import format_count
from gridq.engine.core.traits import LearnerTraits
from gridq.engine.settings.parsers import MAX_MAGNITUDE, REWARD, make_float_parser, make_integer_parser
from gridq.engine.settings.specs import Overrides, Setting, SettingGroup, Settings
from gridq.engine.worlds.base import Layout
from gridq.engine.worlds.tasks import MaximizeReturn, Task
from gridq.engine.worlds.textbook.base import BOOK, NamedStateWorld

ARM_COUNT = Setting(
    "arm_count", SettingGroup.WORLD, make_integer_parser(1000, minimum=1), 10, "Number of arms.", requires_restart=True
)
ARM_MEAN = Setting(
    "arm_mean", SettingGroup.WORLD, REWARD, 0.0, "The seed draws each arm's mean reward from N(arm_mean, 1)."
)
REWARD_DEVIATION = Setting(
    "reward_deviation", SettingGroup.WORLD, make_float_parser(0, MAX_MAGNITUDE, "SD"), 1.0,
    "Standard deviation of a Gaussian reward.",
)  # fmt: skip
_MEANS_STREAM = 1
"""Keeps the means independent of the run's own random numbers, which the same seed determines."""


@lru_cache(maxsize=4096)
def _draw_deviates(seed: int, count: int) -> Floats:
    """Cached, because each curve of a figure uses the same seeds."""
    return np.random.default_rng([_MEANS_STREAM, seed]).standard_normal(count)


@dataclass(frozen=True, eq=False, kw_only=True)
class Bandit(NamedStateWorld):
    kind = "bandit"
    description = "a bandit"
    layout = Layout.ARMS
    parameters = (ARM_COUNT, ARM_MEAN, REWARD_DEVIATION)
    action_noun = "arm"
    depends_on_seed = True
    state_names = ("bandit",)

    title: str = "Multi-armed bandit"
    source: str = f"{BOOK}, section 2.3"
    arm_count: int = ARM_COUNT.default

    @property
    def size_text(self) -> str:
        return format_count(self.arm_count, "arm")

    @cached_property
    def action_names(self) -> tuple[str, ...]:
        return tuple(str(arm + 1) for arm in range(self.arm_count))

    def describe_action(self, action: int) -> str:
        return f"arm {self.format_action(action)}"

    def get_task(self, settings: Settings, learner: type[LearnerTraits]) -> Task:
        return MaximizeReturn(default_metric="returns")

    def get_defaults(self, overrides: Overrides, learner: type[LearnerTraits]) -> dict[str, Any]:
        return {"alpha": "1/n"}  # Sample averages.

    def draw_rewards(self, settings: Settings, seed: int) -> Floats:
        means: Floats = settings.arm_mean + _draw_deviates(seed, self.arm_count)
        return means

    @cached_property
    def _template(self) -> Mdp:
        """The process without its rewards, which all the seeds of a sweep share."""
        return self.build_from_rows(((0, arm, 1, 0, 0, True) for arm in range(self.arm_count)), np.ones(1))

    def build_mdp(self, settings: Settings) -> Mdp:
        deviations = np.full(self.arm_count, settings.reward_deviation)
        return replace(self._template, rewards=self.draw_rewards(settings, settings.seed), reward_deviations=deviations)
