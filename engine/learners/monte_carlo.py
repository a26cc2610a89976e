"""Monte Carlo prediction, every-visit or first-visit (Sutton and Barto, section 5.1)."""

from gridq.engine.core.jit import to_unsigned
from gridq.engine.learners.base import PredictionLearner
from gridq.engine.learners.context import Context, Transition
from gridq.engine.learners.formula import UpdateFormula
from gridq.engine.learners.multi_step import FIRST_VISIT, EpisodicLearner
from gridq.engine.settings.common import POLICY

RETURN_FORMULA = UpdateFormula("G, the return", "{bootstrap_value}", {"bootstrap_value": "return"})


class MonteCarlo(EpisodicLearner, PredictionLearner):
    """When the episode ends, for each step t: V(Sₜ) ← V(Sₜ) + α [Gₜ − V(Sₜ)]"""

    name = "mc"
    title = "Monte Carlo"
    summary = "evaluates a policy by averaging whole returns"
    section = "5.1"
    formula = RETURN_FORMULA
    parameters = (POLICY, FIRST_VISIT)
    saved_attributes = {"v": "v", "episode": "episode"}

    def update(self, context: Context, transition: Transition) -> None:
        if not self.episode.append_transition(transition, 1.0):
            return
        self.episode.compute_returns(context.gamma, 0.0 if transition.terminated else self.v[transition.next_state])
        if self.first_visit:
            self.episode.find_first_visits(self.q.action_offsets, self.first_visit_times)
        for time in range(self.episode.get_length()):
            step = self.episode.steps[to_unsigned(time)]
            state, episode_return = to_unsigned(step["state"]), step["return"]
            if not self.first_visit or self.first_visit_times[state] == time:
                old_value, alpha = self.v[state], context.get_alpha(self.v.update_counts[state] + 1)
                new_value = self.v[state] = (1 - alpha) * old_value + alpha * episode_return
                context.log_update(state, old_value, new_value, episode_return, alpha)
