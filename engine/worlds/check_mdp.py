"""The process on which `gridq check` runs a learner."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from gridq.engine.core.arrays import Floats
from gridq.engine.core.mdp import Mdp
from gridq.engine.core.traits import LearnerTraits
from gridq.engine.settings.specs import Overrides, Settings
from gridq.engine.worlds.base import Layout
from gridq.engine.worlds.textbook.base import NamedStateWorld

_A, _B, _C, _D, _WIN, _LOSS = range(6)
_NEXT_STATES = ((_B, _C, _A), (_A, _D, _WIN), (_LOSS, _B, _D), (_C, _D, _A))
_SKEWED_POLICY = ((0.7, 0.3, 0), (0.1, 0.3, 0.6), (0.5, 0.3, 0.2), (0.8, 0, 0.2))


@dataclass(frozen=True, eq=False, kw_only=True)
class CheckMdp(NamedStateWorld):
    """Deterministic, with distinct rewards, cycles, self-loops, and terminal states whose entries are not 0."""

    kind = "check-mdp"
    description = "the MDP of gridq check"
    layout = Layout.GRAPH
    state_names = ("A", "B", "C", "D", "win", "loss")
    action_names = ("x", "y", "z")
    policy_names = ("skewed",)
    size_text = "4 states, 3 actions"
    rewards: ClassVar[tuple[tuple[float, ...], ...]] = ((-1, 0.5, -2), (1, -1.5, 4), (-5, -0.5, 1.5), (-3, -0.25, -2.5))
    """For each state and action."""

    title: str = "The MDP of gridq check"
    group: str = ""

    def get_defaults(self, overrides: Overrides, learner: type[LearnerTraits]) -> dict[str, Any]:
        return {"gamma": 0.85, "epsilon": 0.4, "initial_q": 2, "max_steps": 7, "random_starts": True}

    def build_mdp(self, settings: Settings) -> Mdp:
        rows = (
            (state, action, 1, next_state, reward, next_state >= _WIN)
            for state, next_states in enumerate(_NEXT_STATES)
            for action, (next_state, reward) in enumerate(zip(next_states, self.rewards[state], strict=True))
        )
        return replace(self.build_from_rows(rows, np.eye(self.size)[_A]), initializes_terminal_values=True)

    def build_policy(self, name: str, mdp: Mdp) -> Floats:
        return np.array(_SKEWED_POLICY, np.float64).ravel()


@dataclass(frozen=True, eq=False, kw_only=True)
class SecondCheckMdp(CheckMdp):
    """Its rewards expose a learner that skips those of 0, or clips large ones."""

    kind = "check-mdp-2"
    rewards = ((0, 0.5, -2), (-1, 0, 12), (-15, -0.5, 0), (-3, -0.25, -2.5))
