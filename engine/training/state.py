"""Everything that a run has learned and counted."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from gridq.engine.core.arrays import Array, Floats, Ints
from gridq.engine.core.rng import derive_key
from gridq.engine.learners.base import Learner
from gridq.engine.learners.storage import MdpChange
from gridq.engine.planners.base import Planner
from gridq.engine.training.problem import Problem

NO_LIMIT = 2**62
"""A count of steps or episodes that no run reaches."""
NO_INDEX = -1
RECENT_STATE_COUNT = 32
CURVE_BINS = 256

COUNTERS_DTYPE = np.dtype(
    [
        ("rng_key", "u8"),  # With `step_count`, the whole state of the random generator.
        ("step_count", "i8"),
        ("episode_count", "i8"),
        ("goal_count", "i8"),
        ("failure_count", "i8"),
        ("backup_count", "i8"),  # Writes to the table.
        ("draw_count", "i8"),  # Random numbers that the learner has drawn.
        ("reward_sum", "f8"),
        ("schedule_start_episode", "i8"),  # The schedules' k counts from the last live change.
        ("episodes_per_bin", "i8"),
        ("episode_length", "i8"),
        ("state", "i8"),  # NO_INDEX between episodes.
        ("next_pair", "i8"),  # Already selected by a learner that needs its next action, or NO_INDEX.
        ("next_is_exploratory", "i8"),
        # The last step, for writing its update out.
        ("outcome", "i8"),
        ("is_exploratory", "i8"),
        ("updated_index", "i8"),  # The pair or state that was written, or NO_INDEX.
        ("old_value", "f8"),
        ("new_value", "f8"),
        ("bootstrap_value", "f8"),
        ("alpha", "f8"),
        ("first_term", "f8"),  # Further terms, whose meaning the learner's formula gives.
        ("second_term", "f8"),
        ("reward_noise", "f8"),
        ("last_manual_step", "i8"),  # The step count before the latest manual step, or NO_INDEX.
    ]
)


class Statistics(NamedTuple):
    """The arrays that the training loop maintains for every learner."""

    counters: Array
    """One record of `COUNTERS_DTYPE`."""
    action_visit_counts: Ints
    state_visit_counts: Ints
    recent_states: Ints
    """A ring buffer, indexed by the step count."""
    episode_totals: Floats
    """Steps, reward, goals and failures up to the end of each bin of episodes. Being cumulative, bins merge by
    dropping every other row."""

    def copy(self) -> Self:
        return type(self)(*map(np.copy, self))


@dataclass(frozen=True)
class TrainingState:
    learner: Learner
    statistics: Statistics

    @classmethod
    def allocate_initial(cls, problem: Problem) -> Self:
        """Return the state of a run on `problem` before its first step."""
        mdp, counters = problem.mdp, np.zeros(1, COUNTERS_DTYPE)
        counters["rng_key"], counters["episodes_per_bin"] = derive_key(problem.settings.seed), 1
        counters["state"] = counters["next_pair"] = counters["outcome"] = counters["updated_index"] = NO_INDEX
        counters["last_manual_step"] = NO_INDEX
        statistics = Statistics(
            counters,
            action_visit_counts=np.zeros(mdp.pair_count, np.int64),
            state_visit_counts=np.zeros(mdp.state_count, np.int64),
            recent_states=np.zeros(RECENT_STATE_COUNT, np.uint32),
            episode_totals=np.zeros((CURVE_BINS + 1, 4)),
        )
        return cls(problem.create_algorithm(), statistics)

    @property
    def counters(self) -> Any:
        return self.statistics.counters[0]

    @property
    def step_count(self) -> int:
        return int(self.counters["step_count"])

    @property
    def episode_count(self) -> int:
        return int(self.counters["episode_count"])

    @property
    def backup_count(self) -> int:
        return int(self.counters["backup_count"])

    @property
    def work_counts(self) -> dict[str, int]:
        """The counts that results report. A planner has no transitions or episodes, and a learner no iterations."""
        steps, episodes, is_planner = self.step_count, self.episode_count, self.learner.is_planner
        counts = (0, 0, self.backup_count, episodes) if is_planner else (steps, episodes, self.backup_count, 0)
        return dict(zip(("updates", "episodes", "backups", "iterations"), counts, strict=True))

    @property
    def has_given_table(self) -> bool:
        """Whether the run began from a user's table, whose entries count as visited though no step was taken."""
        return not self.learner.is_planner and int(self.statistics.action_visit_counts.sum()) > self.step_count

    @property
    def schedule_episode(self) -> int:
        """The k of the schedules in the current episode."""
        return self.episode_count - int(self.counters["schedule_start_episode"]) + 1

    @property
    def is_between_episodes(self) -> bool:
        if isinstance(self.learner, Planner):
            return self.learner.is_between_iterations or not self.learner.v.position[0]
        return bool(self.counters["state"] == NO_INDEX)

    def iterate_arrays(self) -> Iterator[Array]:
        """Yield every array that a copy duplicates."""
        yield from self.statistics
        for storage in self.learner.get_storage().values():
            yield from storage.get_arrays().values()

    def count_bytes(self) -> int:
        return sum(array.nbytes for array in self.statistics) + self.learner.count_bytes()

    def copy(self) -> Self:
        storage = {key: storage.copy() for key, storage in self.learner.get_storage().items()}
        return type(self)(self.learner.replace_storage(storage), self.statistics.copy())

    def remap_to_problem(self, old_problem: Problem, new_problem: Problem) -> Self:
        """Return this state after a live change from `old_problem` to `new_problem`.

        What was learned about pairs that still exist is kept.
        """
        mdp, storage = new_problem.mdp, self.learner.get_storage()
        learner = new_problem.create_algorithm()
        if mdp is old_problem.mdp:
            if old_problem.discount != new_problem.discount:  # The last update would be written with the new gamma.
                self.counters["outcome"] = self.counters["updated_index"] = NO_INDEX
            return type(self)(learner.replace_storage(storage), self.statistics)
        change = MdpChange.from_mdps(old_problem.mdp, mdp, int(self.counters["state"]))
        storage = {key: new.inherit_entries(storage[key], change) for key, new in learner.get_storage().items()}
        visit_counts = np.zeros(mdp.pair_count, np.int64)
        visit_counts[change.new_pairs] = self.statistics.action_visit_counts[change.old_pairs]
        statistics = self.statistics.copy()._replace(action_visit_counts=visit_counts)
        counters = statistics.counters
        counters["next_pair"] = counters["outcome"] = counters["updated_index"] = NO_INDEX
        counters["reward_noise"] = 0
        if not change.episode_continues:
            counters["state"] = NO_INDEX
        return type(self)(learner.replace_storage(storage), statistics)
