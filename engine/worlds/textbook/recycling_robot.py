"""The recycling robot (Sutton and Barto, example 3.3). The book names its parameters and gives them no values."""

from dataclasses import dataclass
from typing import Any

from gridq.engine.core.mdp import Mdp
from gridq.engine.core.traits import LearnerTraits
from gridq.engine.settings import common
from gridq.engine.settings.parsers import PROBABILITY, REWARD
from gridq.engine.settings.specs import Overrides, Setting, SettingGroup, Settings
from gridq.engine.worlds.base import Layout
from gridq.engine.worlds.textbook.base import BOOK, NamedStateWorld, get_exploring_defaults

_PARAMETERS = (
    Setting("high_probability", SettingGroup.WORLD, PROBABILITY, 0.8, "A search keeps a high battery high (α)."),
    Setting("low_probability", SettingGroup.WORLD, PROBABILITY, 0.4, "A search does not empty a low battery (β)."),
    Setting("search_reward", SettingGroup.WORLD, REWARD, 5.0, "Reward for searching."),
    Setting("wait_reward", SettingGroup.WORLD, REWARD, 1.0, "Reward for waiting."),
    Setting("rescue_reward", SettingGroup.WORLD, REWARD, -3.0, "Reward for emptying the battery."),
)
_HIGH, _LOW = range(2)
_SEARCH, _WAIT, _RECHARGE = range(3)


@dataclass(frozen=True, eq=False, kw_only=True)
class RecyclingRobot(NamedStateWorld):
    kind = "recycling-robot"
    description = "the recycling robot"
    layout = Layout.GRAPH
    parameters = (common.START, *_PARAMETERS)
    state_names = ("high", "low")
    action_names = ("search", "wait", "recharge")
    size_text = "2 states, 3 actions"

    title: str = "Recycling robot"
    source: str = f"{BOOK}, example 3.3"

    def get_defaults(self, overrides: Overrides, learner: type[LearnerTraits]) -> dict[str, Any]:
        return get_exploring_defaults(learner) | {"gamma": 0.9, "max_steps": 100}

    def build_mdp(self, settings: Settings) -> Mdp:
        rows = (
            (_HIGH, _SEARCH, settings.high_probability, _HIGH, settings.search_reward, False),
            (_HIGH, _SEARCH, 1 - settings.high_probability, _LOW, settings.search_reward, False),
            (_HIGH, _WAIT, 1, _HIGH, settings.wait_reward, False),
            (_LOW, _SEARCH, settings.low_probability, _LOW, settings.search_reward, False),
            (_LOW, _SEARCH, 1 - settings.low_probability, _HIGH, settings.rescue_reward, False),
            (_LOW, _WAIT, 1, _LOW, settings.wait_reward, False),
            (_LOW, _RECHARGE, 1, _HIGH, 0, False),
        )
        return self.build_from_rows(rows, self.get_start_probabilities(settings, _HIGH))
