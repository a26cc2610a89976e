"""SARSA: on-policy TD control (Sutton and Barto, section 6.4)."""

from gridq.engine.core.traits import TargetPolicy
from gridq.engine.learners.base import Learner
from gridq.engine.learners.context import Context, Transition
from gridq.engine.learners.formula import UpdateFormula


class Sarsa(Learner):
    """Q(S, A) ← Q(S, A) + α [R + γ Q(S′, A′) − Q(S, A)]"""

    name = "sarsa"
    title = "SARSA"
    summary = "bootstraps from the action that it takes next"
    section = "6.4"
    formula = UpdateFormula("r + γ Q′ of next action")
    target_policy = TargetPolicy.EPSILON_GREEDY
    needs_next_action = True

    def update(self, context: Context, transition: Transition) -> None:
        state, action, alpha = transition.state, transition.action, context.alpha
        old_value = self.q[state, action]
        next_value = 0.0 if transition.terminated else self.q[transition.next_state, transition.next_action]
        target = transition.reward + context.gamma * next_value
        new_value = self.q[state, action] = (1 - alpha) * old_value + alpha * target
        context.log_update(self.q.get_pair(state, action), old_value, new_value, next_value, alpha)
