"""The MDP that shows maximization bias (Sutton and Barto, example 6.7). The book gives no count of B's actions."""

from dataclasses import dataclass, replace

import numpy as np

from gridq.engine.core.mdp import Mdp
from gridq.engine.core.numbers import format_count
from gridq.engine.settings.parsers import REWARD, make_integer_parser
from gridq.engine.settings.specs import Setting, SettingGroup, Settings
from gridq.engine.worlds.base import Layout
from gridq.engine.worlds.textbook.bandit import REWARD_DEVIATION
from gridq.engine.worlds.textbook.base import BOOK, NamedStateWorld, remove_failures

B_ACTION_COUNT = Setting(
    "b_action_count", SettingGroup.WORLD, make_integer_parser(1000, minimum=1), 10,
    "Number of actions in state B.", requires_restart=True,
)  # fmt: skip
B_REWARD = Setting("b_reward", SettingGroup.WORLD, REWARD, -0.1, "Mean reward of each action in state B.")
_B_END, _B, _A, _A_END = range(4)
_LEFT, _RIGHT, _FIRST_B_ACTION = range(3)


@dataclass(frozen=True, eq=False, kw_only=True)
class MaximizationBias(NamedStateWorld):
    kind = "maximization-bias"
    description = "the maximization bias example"
    layout = Layout.GRAPH
    parameters = (B_ACTION_COUNT, B_REWARD, REWARD_DEVIATION)
    state_names = ("end B", "B", "A", "end A")

    title: str = "Maximization bias"
    source: str = f"{BOOK}, example 6.7"
    b_action_count: int = B_ACTION_COUNT.default

    @property
    def size_text(self) -> str:
        return f"2 states, {format_count(self.b_action_count, 'action')} in B"

    @property
    def action_names(self) -> tuple[str, ...]:
        return "left", "right", *(f"b{index + 1}" for index in range(self.b_action_count))

    def build_mdp(self, settings: Settings) -> Mdp:
        b_actions = range(_FIRST_B_ACTION, len(self.action_names))
        rows = (
            *((_B, action, 1, _B_END, settings.b_reward, True) for action in b_actions),
            (_A, _LEFT, 1, _B, 0, False),
            (_A, _RIGHT, 1, _A_END, 0, True),
        )
        mdp = remove_failures(self.build_from_rows(rows, np.eye(self.size)[_A]))
        return replace(mdp, reward_deviations=settings.reward_deviation * (mdp.next_states == _B_END))
