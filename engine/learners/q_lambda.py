"""Watkins's Q(λ) (Sutton and Barto, section 12.10)."""

from gridq.engine.core.schedule import Schedule
from gridq.engine.core.traits import WorldTraits
from gridq.engine.learners.context import Context, Transition
from gridq.engine.learners.exploration import EXPLORATION_PARAMETERS
from gridq.engine.learners.multi_step import LAMBDA, TRACE, TraceLearner, make_trace_formula
from gridq.engine.learners.q_learning import QLearning
from gridq.engine.settings.specs import Settings


class QLambda(TraceLearner):
    """z ← γλ z, or 0 if A is not greedy;  z(S, A) ← 1;  δ = R + γ max Q(S′, ·) − Q(S, A);  Q ← Q + α δ z"""

    name = "q-lambda"
    title = "Watkins's Q(λ)"
    summary = "Q-learning with a trace that exploring cuts"
    section = "12.10"
    formula = make_trace_formula("r + γ max Q′")
    logs_cut_count = True
    parameters = (*EXPLORATION_PARAMETERS, LAMBDA, TRACE)

    def update(self, context: Context, transition: Transition) -> None:
        state, action, alpha = transition.state, transition.action, context.alpha
        old_value = self.q[state, action]
        next_value = 0.0 if transition.terminated else self.q.max(transition.next_state)
        target = transition.reward + context.gamma * next_value
        cut_count = 0 if old_value == self.q.max(state) else self.trace.get_length()
        decay = 0.0 if cut_count else context.gamma * self.lambda_
        eligibility = self.increase_eligibility(self.trace.decay_entries(decay, state, action))
        self.spread_error(context, target - old_value)
        new_value = self.q[state, action] = (1 - alpha * eligibility) * old_value + alpha * eligibility * target
        self.trace.append_entry(state, action, eligibility, alpha)
        context.log_update(self.q.get_pair(state, action), old_value, new_value, next_value, alpha)
        context.log_terms(eligibility, cut_count)

    @classmethod
    def get_default_alpha(cls, world: WorldTraits, settings: Settings) -> Schedule:
        return QLearning.get_default_alpha(world, settings)
