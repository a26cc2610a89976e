"""n-step SARSA (Sutton and Barto, section 7.2)."""

from gridq.engine.core.traits import TargetPolicy
from gridq.engine.learners.context import Context, Transition
from gridq.engine.learners.exploration import EXPLORATION_PARAMETERS
from gridq.engine.learners.formula import UpdateFormula
from gridq.engine.learners.multi_step import N_STEP_LABELS, N_STEP_TARGET, N_STEPS, NStepLearner


class NStepSarsa(NStepLearner):
    """For the S, A of n steps ago: Q(S, A) ← Q(S, A) + α [R₁ + γ R₂ + … + γⁿ⁻¹ Rₙ + γⁿ Q(S′, A′) − Q(S, A)]"""

    name = "n-step-sarsa"
    title = "n-step SARSA"
    summary = "SARSA with n rewards before it bootstraps"
    section = "7.2"
    formula = UpdateFormula("Σ γᵏ r + γⁿ Q′ of next action", N_STEP_TARGET, N_STEP_LABELS)
    target_policy = TargetPolicy.EPSILON_GREEDY
    needs_next_action = True
    parameters = (*EXPLORATION_PARAMETERS, N_STEPS)
    saved_attributes = {"q": "q", "window": "window"}

    def update(self, context: Context, transition: Transition) -> None:
        self.window.push_transition(transition, context.alpha)
        while self.window.is_oldest_due(transition, self.n_steps):
            reward_sum, discount = self.window.sum_rewards(context.gamma)
            step = self.window.pop_oldest()
            state, action, alpha = step["state"], step["action"], step["alpha"]
            old_value = self.q[state, action]
            next_value = 0.0 if transition.terminated else self.q[transition.next_state, transition.next_action]
            new_value = self.q[state, action] = (1 - alpha) * old_value + alpha * (reward_sum + discount * next_value)
            context.log_update(self.q.get_pair(state, action), old_value, new_value, next_value, alpha)
            context.log_terms(reward_sum, discount)
