"""Q-learning: off-policy TD control (Sutton and Barto, section 6.5)."""

from gridq.engine.core.schedule import Schedule
from gridq.engine.core.traits import TargetPolicy, WorldTraits
from gridq.engine.learners.base import Learner
from gridq.engine.learners.context import Context, Transition
from gridq.engine.learners.formula import UpdateFormula
from gridq.engine.learners.step_sizes import make_harmonic_schedule
from gridq.engine.settings.specs import Settings


class QLearning(Learner):
    """Q(S, A) ← Q(S, A) + α [R + γ max Q(S′, ·) − Q(S, A)]"""

    name = "q"
    title = "Q-learning"
    summary = "bootstraps from the best next action"
    section = "6.5"
    formula = UpdateFormula("r + γ max Q′")
    target_policy = TargetPolicy.GREEDY

    def update(self, context: Context, transition: Transition) -> None:
        state, action, alpha = transition.state, transition.action, context.alpha
        old_value = self.q[state, action]
        next_value = 0.0 if transition.terminated else self.q.max(transition.next_state)
        target = transition.reward + context.gamma * next_value
        # The same as old_value + alpha * (target - old_value), and exact in floating point when alpha is 1.
        new_value = self.q[state, action] = (1 - alpha) * old_value + alpha * target
        context.log_update(self.q.get_pair(state, action), old_value, new_value, next_value, alpha)

    @classmethod
    def get_default_alpha(cls, world: WorldTraits, settings: Settings) -> Schedule:
        if not world.is_stochastic:
            return Schedule(1.0)  # One sample is the whole distribution.
        return make_harmonic_schedule(max(world.state_count / 2, 100), by_visit=not world.has_complete_episodes)
