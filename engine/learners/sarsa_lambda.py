"""SARSA(λ) (Sutton and Barto, section 12.7)."""

from gridq.engine.core.traits import TargetPolicy
from gridq.engine.learners.context import Context, Transition
from gridq.engine.learners.exploration import EXPLORATION_PARAMETERS
from gridq.engine.learners.multi_step import LAMBDA, TRACE, TraceLearner, make_trace_formula


class SarsaLambda(TraceLearner):
    """z ← γλ z;  z(S, A) ← 1;  δ = R + γ Q(S′, A′) − Q(S, A);  Q ← Q + α δ z"""

    name = "sarsa-lambda"
    title = "SARSA(λ)"
    summary = "SARSA that credits a fading trace"
    section = "12.7"
    formula = make_trace_formula("r + γ Q′ of next action")
    target_policy = TargetPolicy.EPSILON_GREEDY
    needs_next_action = True
    parameters = (*EXPLORATION_PARAMETERS, LAMBDA, TRACE)

    def update(self, context: Context, transition: Transition) -> None:
        state, action, alpha = transition.state, transition.action, context.alpha
        old_value = self.q[state, action]
        next_value = 0.0 if transition.terminated else self.q[transition.next_state, transition.next_action]
        target = transition.reward + context.gamma * next_value
        eligibility = self.increase_eligibility(self.trace.decay_entries(context.gamma * self.lambda_, state, action))
        self.spread_error(context, target - old_value)
        new_value = self.q[state, action] = (1 - alpha * eligibility) * old_value + alpha * eligibility * target
        self.trace.append_entry(state, action, eligibility, alpha)
        context.log_update(self.q.get_pair(state, action), old_value, new_value, next_value, alpha)
        context.log_terms(eligibility, 0)
