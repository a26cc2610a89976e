"""The last n steps, whose rewards an n-step learner sums."""

from typing import Any

from gridq.engine.core.jit import jitable_methods, to_signed, to_unsigned
from gridq.engine.learners.context import Transition
from gridq.engine.learners.step_list import StepList

WINDOW_FIELDS = ("reward", "alpha")


@jitable_methods
class StepWindow(StepList):
    def push_transition(self, transition: Transition, alpha: float) -> None:
        """Drop the steps already learned from, and store `transition` with the step size `alpha` for its entry."""
        learned_count, length = to_signed(self.counts[1]), self.count_pending_steps()
        for time in range(length if learned_count else 0):
            self.steps[to_unsigned(time)] = self.steps[to_unsigned(time + learned_count)]
        step = self.steps[to_unsigned(length)]
        step["state"], step["action"] = transition.state, transition.action if self.has_actions else 0
        step["reward"], step["alpha"] = transition.reward, alpha
        self.counts[0], self.counts[1] = length + 1, 0

    def is_oldest_due(self, transition: Transition, n_steps: int) -> bool:
        """Return whether the oldest step has `n_steps` rewards after it, or all that it will have by `transition`."""
        return self.count_pending_steps() >= (1 if transition.terminated or transition.truncated else n_steps)

    def sum_rewards(self, gamma: float) -> tuple[float, float]:
        """Return the sum of the pending rewards discounted by `gamma`, and the discount of what follows them."""
        reward_sum, discount = 0.0, 1.0
        for time in range(to_signed(self.counts[1]), self.get_length()):
            reward_sum += discount * self.steps[to_unsigned(time)]["reward"]
            discount *= gamma
        return reward_sum, discount

    def pop_oldest(self) -> Any:
        """Return the oldest pending step, which then counts as learned from."""
        self.counts[1] += 1
        return self.steps[to_unsigned(self.counts[1] - 1)]
