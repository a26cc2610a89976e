"""TD(0) prediction (Sutton and Barto, section 6.1)."""

from gridq.engine.learners.base import PredictionLearner
from gridq.engine.learners.context import Context, Transition
from gridq.engine.learners.formula import UpdateFormula


class TemporalDifference(PredictionLearner):
    """V(S) ← V(S) + α [R + γ V(S′) − V(S)]"""

    name = "td"
    title = "TD(0)"
    summary = "evaluates a policy, one step at a time"
    section = "6.1"
    formula = UpdateFormula("r + γ V′")

    def update(self, context: Context, transition: Transition) -> None:
        state, alpha = transition.state, context.alpha
        old_value = self.v[state]
        next_value = 0.0 if transition.terminated else self.v[transition.next_state]
        target = transition.reward + context.gamma * next_value
        new_value = self.v[state] = (1 - alpha) * old_value + alpha * target
        context.log_update(state, old_value, new_value, next_value, alpha)
