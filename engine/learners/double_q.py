"""Double Q-learning, which has no maximization bias (Sutton and Barto, section 6.7)."""

from gridq.engine.core.mdp import Mdp
from gridq.engine.learners.base import Learner
from gridq.engine.learners.context import Context, Transition
from gridq.engine.learners.entries import Entries, Scope
from gridq.engine.learners.formula import UpdateFormula
from gridq.engine.settings.specs import Settings


class DoubleQLearning(Learner):
    """By a coin flip, Q₁(S, A) ← Q₁(S, A) + α [R + γ Q₂(S′, argmax Q₁(S′, ·)) − Q₁(S, A)], or the reverse.

    It acts on `self.q`, the mean of the two tables.
    """

    name = "double-q"
    title = "Double Q-learning"
    summary = "one table picks the action, the other values it"
    section = "6.7"
    formula = UpdateFormula("r + γ Qⱼ′ of Qᵢ's best action", labels={"bootstrap_value": "other table"}, symbol="Qᵢ")
    underestimates_values = True
    saved_attributes = {name: name for name in ("q", "q1", "q2", "q1_counts", "q2_counts")}

    def __init__(self, mdp: Mdp, settings: Settings) -> None:
        super().__init__(mdp, settings)
        self.q1, self.q2 = self.q.copy(), self.q.copy()
        self.q1_counts, self.q2_counts = (Entries.allocate_zeros(mdp, Scope.PAIR) for _ in range(2))

    def update(self, context: Context, transition: Transition) -> None:
        state, action, next_state = transition.state, transition.action, transition.next_state
        is_first = context.random() < 0.5
        own, other, counts = (self.q1, self.q2, self.q1_counts) if is_first else (self.q2, self.q1, self.q2_counts)
        pair, old_value, next_value = own.get_pair(state, action), own[state, action], 0.0
        if not transition.terminated:
            next_value = other.evaluate_greedy_action(own, next_state, context.random())
        alpha, target = context.get_alpha(counts.increment_count(pair)), transition.reward + context.gamma * next_value
        new_value = own[state, action] = (1 - alpha) * old_value + alpha * target
        self.q[state, action] = (new_value + other[state, action]) / 2
        context.log_update(pair, old_value, new_value, next_value, alpha)
        context.log_terms(1 if is_first else 2, 0)
