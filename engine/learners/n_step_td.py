"""n-step TD prediction (Sutton and Barto, section 7.1)."""

from gridq.engine.learners.base import PredictionLearner
from gridq.engine.learners.context import Context, Transition
from gridq.engine.learners.formula import UpdateFormula
from gridq.engine.learners.multi_step import N_STEP_LABELS, N_STEP_TARGET, N_STEPS, NStepLearner
from gridq.engine.settings.common import POLICY


class NStepTemporalDifference(NStepLearner, PredictionLearner):
    """For the state S of n steps ago: V(S) ← V(S) + α [R₁ + γ R₂ + … + γⁿ⁻¹ Rₙ + γⁿ V(S′) − V(S)]"""

    name = "n-step-td"
    title = "n-step TD"
    summary = "evaluates a policy from n rewards at a time"
    section = "7.1"
    formula = UpdateFormula("Σ γᵏ r + γⁿ V′", N_STEP_TARGET, N_STEP_LABELS)
    parameters = (POLICY, N_STEPS)
    saved_attributes = {"v": "v", "window": "window"}

    def update(self, context: Context, transition: Transition) -> None:
        self.window.push_transition(transition, context.alpha)
        while self.window.is_oldest_due(transition, self.n_steps):
            reward_sum, discount = self.window.sum_rewards(context.gamma)
            step = self.window.pop_oldest()
            state, alpha = step["state"], step["alpha"]
            old_value = self.v[state]
            next_value = 0.0 if transition.terminated else self.v[transition.next_state]
            new_value = self.v[state] = (1 - alpha) * old_value + alpha * (reward_sum + discount * next_value)
            context.log_update(state, old_value, new_value, next_value, alpha)
            context.log_terms(reward_sum, discount)
