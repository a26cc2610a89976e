"""The random walks (Sutton and Barto, examples 6.2 and 7.1): Markov reward processes, so each state has one action."""

from dataclasses import dataclass
from functools import cached_property
from string import ascii_uppercase
from typing import Any

from gridq.engine.core.mdp import Mdp
from gridq.engine.core.numbers import format_count
from gridq.engine.core.traits import LearnerTraits
from gridq.engine.settings import common
from gridq.engine.settings.parsers import PROBABILITY, REWARD, make_integer_parser
from gridq.engine.settings.specs import Overrides, Setting, SettingGroup, Settings
from gridq.engine.worlds.base import Layout
from gridq.engine.worlds.textbook.base import BOOK, NamedStateWorld, remove_failures

_PARAMETERS = (
    Setting(
        "walk_length", SettingGroup.WORLD, make_integer_parser(1000, minimum=1), 5,
        "Number of nonterminal states.", "5 or 19", requires_restart=True,
    ),
    Setting("right_probability", SettingGroup.WORLD, PROBABILITY, 0.5, "Probability of a step to the right."),
    Setting("left_reward", SettingGroup.WORLD, REWARD, 0.0, "Reward at the left end.", "0; random-walk-19 -1"),
    Setting("right_reward", SettingGroup.WORLD, REWARD, 1.0, "Reward at the right end."),
)  # fmt: skip


@dataclass(frozen=True, eq=False, kw_only=True)
class RandomWalk(NamedStateWorld):
    kind = "random-walk-5"
    description = "a random walk"
    layout = Layout.LINE
    parameters = (common.START, *_PARAMETERS)
    action_names = ("step",)

    title: str = "Random walk"
    source: str = f"{BOOK}, example 6.2"
    default_settings: Overrides = frozendict(algo="td")
    walk_length: int = 5

    @cached_property
    def state_names(self) -> tuple[str, ...]:  # type: ignore[override]
        length = self.walk_length
        names = ascii_uppercase[:length] if length <= len(ascii_uppercase) else map(str, range(1, length + 1))
        return "left end", *names, "right end"

    @property
    def size_text(self) -> str:
        return format_count(self.walk_length, "state")

    def get_defaults(self, overrides: Overrides, learner: type[LearnerTraits]) -> dict[str, Any]:
        return {"initial_q": 0.5}

    def build_mdp(self, settings: Settings) -> Mdp:
        right_end, right_probability = self.walk_length + 1, settings.right_probability
        end_rewards = {0: settings.left_reward, right_end: settings.right_reward}
        rows = (
            (state, 0, probability, next_state, end_rewards.get(next_state, 0), next_state in end_rewards)
            for state in range(1, right_end)
            for probability, next_state in ((right_probability, state + 1), (1 - right_probability, state - 1))
        )
        return remove_failures(self.build_from_rows(rows, self.get_start_probabilities(settings, right_end // 2)))


@dataclass(frozen=True, eq=False, kw_only=True)
class LongRandomWalk(RandomWalk):
    kind = "random-walk-19"

    title: str = "Long random walk"
    source: str = f"{BOOK}, example 7.1"
    walk_length: int = 19

    def get_defaults(self, overrides: Overrides, learner: type[LearnerTraits]) -> dict[str, Any]:
        return {"walk_length": 19, "left_reward": -1}
