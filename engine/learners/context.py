"""What the training loop passes to a learner at each step."""

from typing import Any, NamedTuple

from gridq.engine.core.arrays import Ints
from gridq.engine.core.jit import jitable_methods, to_signed, to_unsigned
from gridq.engine.core.rng import draw_uniform_pair
from gridq.engine.core.schedule import Schedule, apply_visit_decay

NO_ACTION = -1
_FIRST_DRAW = 1 << 61
"""Where in the random stream a learner's own numbers begin."""


class Transition(NamedTuple):
    """One step of experience. Actions are indices into the legal actions of their state."""

    state: int
    action: int
    reward: float
    next_state: int
    next_action: int
    """The action that will be taken next if the learner sets `needs_next_action`; otherwise `NO_ACTION`."""
    terminated: bool
    """The episode ended, and `next_state` has no value."""
    truncated: bool
    """The episode was cut off by the step limit or at a dead end, so an update should still bootstrap."""


@jitable_methods
class Context(NamedTuple):
    """The hyperparameters and the random number of one step."""

    gamma: float
    """Negative in a two-player game, where the next state's value is the opponent's."""
    alpha: float
    """The step size for this visit to the state and action; for a learner of V, to the state."""
    epsilon: float
    """The probability of a random action; under softmax exploration, the temperature."""
    action_uniform: float
    """A random number in [0, 1) for selecting the action."""
    alpha_schedule: Schedule
    counters: Any
    action_visit_counts: Ints
    """For each pair."""

    def random(self) -> float:
        """Return a random number in [0, 1). Like everything in a run, it is the same after a rewind."""
        counters = self.counters
        counters["draw_count"] += 1
        return draw_uniform_pair(to_unsigned(counters["rng_key"]), _FIRST_DRAW + to_signed(counters["draw_count"]))[0]

    def get_alpha(self, update_count: int) -> float:
        """Return the step size for update number `update_count` of an entry, counted from 1."""
        return apply_visit_decay(self.alpha_schedule, update_count)

    def log_update(self, index: int, old_value: float, new_value: float, bootstrap_value: float, alpha: float) -> None:
        """Record the terms of an update, so that the app can write it out.

        Args:
            index: The pair that was updated; for a learner of V, the state.
            old_value: Its value before the update.
            new_value: Its value after.
            bootstrap_value: The estimate of future reward in the target.
            alpha: The step size used.
        """
        counters = self.counters
        counters["updated_index"], counters["old_value"], counters["new_value"] = index, old_value, new_value
        counters["bootstrap_value"], counters["alpha"] = bootstrap_value, alpha
        counters["backup_count"] += 1

    def log_terms(self, first: float, second: float) -> None:
        """Record the terms that the learner's formula calls `first` and `second`."""
        self.counters["first_term"], self.counters["second_term"] = first, second

    def count_backups(self, count: int) -> None:
        """Record `count` writes to the table besides those passed to `log_update`."""
        self.counters["backup_count"] += count
