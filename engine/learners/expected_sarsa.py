"""Expected SARSA (Sutton and Barto, section 6.6)."""

from gridq.engine.core.schedule import Schedule
from gridq.engine.core.traits import TargetPolicy, WorldTraits
from gridq.engine.learners.base import Learner
from gridq.engine.learners.context import Context, Transition
from gridq.engine.learners.formula import NextValue, UpdateFormula
from gridq.engine.settings.specs import Settings


class ExpectedSarsa(Learner):
    """Q(S, A) ← Q(S, A) + α [R + γ Σ π(a | S′) Q(S′, a) − Q(S, A)]"""

    name = "expected-sarsa"
    title = "Expected SARSA"
    summary = "bootstraps from the mean over its next actions"
    section = "6.6"
    formula = UpdateFormula(
        "r + γ Σ π Q′", labels={"bootstrap_value": "mean next value"}, next_value=NextValue.POLICY_MEAN
    )
    target_policy = TargetPolicy.EPSILON_GREEDY

    def update(self, context: Context, transition: Transition) -> None:
        state, action, alpha = transition.state, transition.action, context.alpha
        old_value, next_value = self.q[state, action], 0.0
        if not transition.terminated:
            next_value = self.exploration.compute_expected_value(self.q, context, transition.next_state)
        target = transition.reward + context.gamma * next_value
        new_value = self.q[state, action] = (1 - alpha) * old_value + alpha * target
        context.log_update(self.q.get_pair(state, action), old_value, new_value, next_value, alpha)

    @classmethod
    def get_default_alpha(cls, world: WorldTraits, settings: Settings) -> Schedule:
        # Its own choices add no noise to its targets.
        return super().get_default_alpha(world, settings) if world.is_stochastic else Schedule(1.0)
