"""Dyna-Q+, which keeps exploring in case the world has changed (Sutton and Barto, section 8.3)."""

import math

from gridq.engine.core.mdp import Mdp
from gridq.engine.learners.context import Context
from gridq.engine.learners.dyna_q import DynaQ
from gridq.engine.learners.exploration import select_uniform
from gridq.engine.settings import parsers
from gridq.engine.settings.specs import Setting, SettingGroup, Settings

KAPPA = Setting(
    "kappa", SettingGroup.LEARNING, parsers.MAGNITUDE, 1e-4, "Weight of the planning bonus √(steps since last tried)."
)


class DynaQPlus(DynaQ):
    """Dyna-Q whose simulated rewards gain κ √τ, where τ counts the steps since the action was really taken.

    It also simulates the untried actions of visited states, as staying there with no reward.
    """

    name = "dyna-q-plus"
    title = "Dyna-Q+"
    summary = "Dyna-Q with a bonus for long-untried actions"
    section = "8.3"
    has_biased_values = True
    parameters = (*DynaQ.parameters, KAPPA)

    def __init__(self, mdp: Mdp, settings: Settings) -> None:
        super().__init__(mdp, settings)
        self.kappa = settings.kappa

    def select_planned_action(self, context: Context, state: int) -> int:
        return select_uniform(self.q, state, context.random())

    def compute_bonus(self, state: int, action: int) -> float:
        return float(
            self.kappa * math.sqrt(abs(self.model.get_clock() - self.model.get_record(state, action)["tried_time"]))
        )
