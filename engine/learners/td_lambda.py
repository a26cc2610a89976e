"""TD(λ) prediction (Sutton and Barto, section 12.2)."""

from typing import Any

from gridq.engine.learners.base import PredictionLearner
from gridq.engine.learners.context import Context, Transition
from gridq.engine.learners.multi_step import LAMBDA, TRACE, TraceLearner, make_trace_formula
from gridq.engine.settings.common import POLICY
from gridq.engine.settings.specs import Overrides


class TemporalDifferenceLambda(TraceLearner, PredictionLearner):
    """z ← γλ z;  z(S) ← z(S) + 1;  δ = R + γ V(S′) − V(S);  V ← V + α δ z"""

    name = "td-lambda"
    title = "TD(λ)"
    summary = "evaluates a policy, crediting a fading trace"
    section = "12.2"
    formula = make_trace_formula("r + γ V′")
    parameters = (POLICY, LAMBDA, TRACE)
    saved_attributes = {"v": "v", "trace": "trace"}

    def update(self, context: Context, transition: Transition) -> None:
        state, alpha = transition.state, context.alpha
        old_value = self.v[state]
        next_value = 0.0 if transition.terminated else self.v[transition.next_state]
        target = transition.reward + context.gamma * next_value
        eligibility = self.increase_eligibility(self.trace.decay_entries(context.gamma * self.lambda_, state, 0))
        self.spread_error(context, target - old_value)
        new_value = self.v[state] = (1 - alpha * eligibility) * old_value + alpha * eligibility * target
        self.trace.append_entry(state, 0, eligibility, alpha)
        context.log_update(state, old_value, new_value, next_value, alpha)
        context.log_terms(eligibility, 0)

    @classmethod
    def get_defaults(cls, overrides: Overrides, world_defaults: Overrides) -> dict[str, Any]:
        return super().get_defaults(overrides, world_defaults) | {"trace": "accumulating"}
