"""The gambler's problem (Sutton and Barto, example 4.3). A stake of 0 would tie everywhere, and is not an action."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gridq.engine.core.mdp import Mdp
from gridq.engine.core.traits import LearnerTraits, TargetPolicy
from gridq.engine.settings import common
from gridq.engine.settings.parsers import PROBABILITY, make_integer_parser
from gridq.engine.settings.specs import Overrides, Setting, SettingGroup, Settings
from gridq.engine.worlds.base import Layout
from gridq.engine.worlds.textbook.base import BOOK, TextbookWorld, get_exploring_defaults
from gridq.engine.worlds.transitions import TRANSITION_DTYPE

HEADS_PROBABILITY = Setting("heads_probability", SettingGroup.WORLD, PROBABILITY, 0.4, "Probability of winning a bet.")
GOAL_CAPITAL = Setting(
    "goal_capital", SettingGroup.WORLD, make_integer_parser(1024, minimum=2), 100,
    "The capital that ends the game with reward 1.", requires_restart=True,
)  # fmt: skip


@dataclass(frozen=True, eq=False, kw_only=True)
class Gambler(TextbookWorld):
    kind = "gambler"
    description = "the gambler's problem"
    layout = Layout.STAKES
    parameters = (common.START, HEADS_PROBABILITY, GOAL_CAPITAL)
    state_noun = "capital"
    tie_note = "The book plots the smallest nonzero stake, and any of them is as good."
    action_noun = "stake"

    title: str = "Gambler's problem"
    source: str = f"{BOOK}, example 4.3"
    goal_capital: int = GOAL_CAPITAL.default

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.goal_capital + 1,)

    @property
    def size_text(self) -> str:
        return f"capital 0 to {self.goal_capital}"

    @property
    def action_names(self) -> tuple[str, ...]:
        return tuple(str(stake) for stake in range(1, self.goal_capital // 2 + 1))

    def describe_action(self, action: int) -> str:
        return f"stake {self.format_action(action)}"

    def get_defaults(self, overrides: Overrides, learner: type[LearnerTraits]) -> dict[str, Any]:
        defaults = get_exploring_defaults(learner)
        if learner.estimates_action_values and overrides.get("heads_probability", HEADS_PROBABILITY.default) <= 0.5:
            # The maximum over many noisy stakes overestimates, and small stakes then pass the excess back and forth.
            # Small early steps approach the values from below instead, and greedy steps correct what looks best.
            is_off_policy = learner.target_policy is TargetPolicy.GREEDY
            defaults |= {"alpha": "2/(50+n)", "epsilon": 0.2} if is_off_policy else {"alpha": "2/(10+n)"}
        return defaults

    def build_mdp(self, settings: Settings) -> Mdp:
        goal, heads = self.goal_capital, settings.heads_probability
        capitals, stakes = np.arange(goal)[:, None], np.arange(1, goal // 2 + 1)
        states, actions = np.nonzero(stakes <= np.minimum(capitals, goal - capitals))
        rows = np.empty((2, len(states)), TRANSITION_DTYPE)
        results = states + np.outer([1, -1], actions + 1)
        columns = states, actions, [[heads], [1 - heads]], results, results == goal, results % goal == 0
        for field, column in zip(TRANSITION_DTYPE.names or (), columns, strict=True):
            rows[field] = column
        return self.build_from_rows(rows.ravel("F"), self.get_start_probabilities(settings, goal // 2))
