"""The steps of the current episode, for learners that update only when it ends."""

from gridq.engine.core.arrays import Ints
from gridq.engine.core.jit import jitable_methods, to_signed, to_unsigned
from gridq.engine.learners.context import Transition
from gridq.engine.learners.step_list import StepList

MAX_BUFFER_LENGTH = 1 << 22
"""A longer episode is learned in parts, each as if it were truncated."""
EPISODE_FIELDS = ("reward", "return", "ratio")
"""The ratio is one step's importance ratio, and 1 on-policy."""


@jitable_methods
class EpisodeBuffer(StepList):
    def append_transition(self, transition: Transition, ratio: float) -> bool:
        """Store `transition` with its `ratio`, and return whether the episode is complete or at its longest."""
        if self.counts[1]:
            self.clear_steps()
        step = self.steps[to_unsigned(self.counts[0])]
        step["state"], step["action"] = transition.state, transition.action if self.has_actions else 0
        step["reward"], step["return"], step["ratio"] = transition.reward, 0.0, ratio
        self.counts[0] += 1
        return transition.terminated or transition.truncated or self.get_length() >= MAX_BUFFER_LENGTH

    def compute_returns(self, gamma: float, final_value: float) -> None:
        """End the episode: run the return back from `final_value` along its steps, discounted by `gamma`."""
        episode_return = final_value
        for time in range(self.get_length() - 1, -1, -1):
            step = self.steps[to_unsigned(time)]
            episode_return = step["return"] = step["reward"] + gamma * episode_return
        self.counts[1] = self.counts[0]

    def find_first_visits(self, offsets: Ints, first_times: Ints) -> None:
        """Set `first_times` of each entry in the episode. An entry is a state, or a pair under the `offsets`."""
        for time in range(self.get_length() - 1, -1, -1):
            step = self.steps[time]
            state = to_signed(step["state"])
            first_times[to_signed(offsets[state]) + to_signed(step["action"]) if self.has_actions else state] = time
