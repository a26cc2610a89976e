"""Iterative policy evaluation (Sutton and Barto, section 4.1)."""

from gridq.engine.core.arrays import Floats
from gridq.engine.core.mdp import Mdp
from gridq.engine.core.traits import TargetPolicy
from gridq.engine.planners.base import Planner
from gridq.engine.settings.common import POLICY


class PolicyEvaluation(Planner):
    """V(s) ← Σ π(a | s) Σ p(s′, r | s, a) [r + γ V(s′)]"""

    name = "policy-evaluation"
    title = "Policy evaluation"
    summary = "sweeps the model for a given policy's values"
    section = "4.1"
    target_policy = TargetPolicy.GIVEN
    parameters = (POLICY, *Planner.parameters)

    def assign_policy(self, mdp: Mdp, pair_probabilities: Floats) -> None:
        self.pair_probabilities = pair_probabilities

    def back_up(self, state: int, values: Floats) -> None:
        self.v[state] = self.equations.compute_policy_value(state, self.pair_probabilities, values)

    def get_averaged_policy(self) -> Floats:
        return self.pair_probabilities
