"""True online TD(λ), which equals the online λ-return algorithm (Sutton and Barto, section 12.5)."""

from gridq.engine.core.mdp import Mdp
from gridq.engine.learners.base import PredictionLearner
from gridq.engine.learners.context import Context, Transition
from gridq.engine.learners.entries import Entries, Scope
from gridq.engine.learners.multi_step import LAMBDA, TraceLearner, make_trace_formula
from gridq.engine.settings.common import POLICY
from gridq.engine.settings.specs import Settings


class TrueOnlineTemporalDifferenceLambda(TraceLearner, PredictionLearner):
    """z ← γλ z;  z(S) ← (1 − α) z(S) + 1;  V ← V + α (δ + Δ) z;  V(S) ← V(S) − α Δ

    The drift Δ is how much V(S) has changed since the previous step bootstrapped from it.
    """

    name = "true-online-td-lambda"
    title = "True online TD(λ)"
    summary = "TD(λ) made exact by a dutch trace"
    section = "12.5"
    formula = make_trace_formula("r + γ V′")._replace(
        labels={"first": "z", "second": "α(z−1)Δ"}, correction=" + {second}", symbolic_step="α·z·δ + α(z−1)Δ"
    )
    parameters = (POLICY, LAMBDA)
    saved_attributes = {"v": "v", "trace": "trace", "last_next_value": "last_next_value"}

    def __init__(self, mdp: Mdp, settings: Settings) -> None:
        super().__init__(mdp, settings)
        self.last_next_value = Entries.allocate_zeros(mdp, Scope.RUN)

    def update(self, context: Context, transition: Transition) -> None:
        state, alpha = transition.state, context.alpha
        old_value = self.v[state]
        next_value = 0.0 if transition.terminated else self.v[transition.next_state]
        target = transition.reward + context.gamma * next_value
        drift, self.last_next_value.values[0] = old_value - float(self.last_next_value.values[0]), next_value
        eligibility = (1 - alpha) * self.trace.decay_entries(context.gamma * self.lambda_, state, 0) + 1
        self.spread_error(context, target - old_value + drift)
        correction = alpha * (eligibility - 1) * drift
        new_value = self.v[state] = (1 - alpha * eligibility) * old_value + alpha * eligibility * target + correction
        self.trace.append_entry(state, 0, eligibility, alpha)
        context.log_update(state, old_value, new_value, next_value, alpha)
        context.log_terms(eligibility, correction)
