"""A run's history: checkpoints at even intervals, from which any other step is replayed exactly."""

import copy
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from gridq.engine.training.manual import ManualStep
from gridq.engine.training.problem import Problem
from gridq.engine.training.run import TrainingRun, affects_learning, amend_segments
from gridq.engine.training.state import NO_LIMIT, TrainingState
from gridq.engine.worlds.base import World

MAX_CHECKPOINT_COUNT = 256
MIN_CHECKPOINT_COUNT = 4
MAX_CHECKPOINT_BYTES = 192 << 20
_EARLY_CUSTOM_CHECKPOINT_COUNT, _MAX_EARLY_CUSTOM_SPACING = 32, 255


@dataclass
class Checkpoint:
    segment_index: int
    state: TrainingState
    metric_cache: dict[str, tuple[object, float | None]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.updates, self.episodes = self.state.step_count, self.state.episode_count

    @cached_property
    def byte_count(self) -> int:
        return self.state.count_bytes()


class Timeline[R: TrainingRun]:
    """Advances a run, and can rewind it. When the checkpoints reach their limit, every other one is dropped.

    After a rewind the later history is kept, with its live changes and manual steps, until a new one starts a branch.
    """

    def __init__(
        self, run: R, checkpoints: list[Checkpoint] | None = None, max_checkpoint_count: int = MAX_CHECKPOINT_COUNT
    ) -> None:
        """Take over `run`, with any earlier `checkpoints` of it, keeping at most `max_checkpoint_count`."""
        self.run = run
        self.branch_number = 1
        self.furthest = run.updates, run.episodes
        """The largest counts of updates and episodes that this branch has reached."""
        self._segments, self._manual_steps = run.segments, run.manual_steps
        self._current_interval = 0
        first_problem = run.problem.at_step(0) if len(run.segments) == 1 else self.get_problem(0)
        self.checkpoints = list(checkpoints or [])
        if not self.checkpoints or self.checkpoints[0].updates:  # Otherwise the run began from a given table.
            self.checkpoints.insert(0, Checkpoint(0, TrainingState.allocate_initial(first_problem)))
        fitting_count = MAX_CHECKPOINT_BYTES // self.checkpoints[0].state.count_bytes()
        self._capacity = int(np.clip(fitting_count, MIN_CHECKPOINT_COUNT, max_checkpoint_count))

    def clone_at_start(self) -> Self:
        """Return a timeline of the same run, live changes and manual steps included, at step 0."""
        clone = type(self)(type(self.run)(self.get_problem(0)))
        clone._segments, clone._manual_steps = self._segments, self._manual_steps
        return clone

    def copy(self) -> Self:
        """Return an independent timeline at the same step. Checkpoints never change, so they are shared."""
        clone = copy.copy(self)
        clone.run, clone.checkpoints = copy.copy(self.run), list(self.checkpoints)
        clone.run.state = self.run.state.copy()
        return clone

    @property
    def is_rewound(self) -> bool:
        return self.run.updates < self.furthest[0]

    @property
    def latest_world(self) -> World:
        """The world after the last live change, even if the run has been rewound to before that."""
        return self._segments[-1].world

    def count_bytes(self) -> int:
        """Return the size of the checkpoints."""
        return sum(checkpoint.byte_count for checkpoint in self.checkpoints)

    def get_problem(self, segment_index: int) -> Problem:
        """Return the problem in effect at the start of segment number `segment_index`."""
        segment = self._segments[segment_index]
        return Problem(segment.world, segment.overrides, self.run.problem, segment.start_step)

    def advance_to(self, updates: int = NO_LIMIT, episodes: int = NO_LIMIT) -> None:
        """Train until the run's total reaches `updates` or `episodes`, keeping checkpoints."""
        run = self.run
        updates, episodes = run.parse_target(updates, episodes)
        while run.can_move:
            self._replay_due_changes()
            if run.updates >= updates or run.episodes >= episodes:
                break
            expected_length = max(self.furthest[0], updates if episodes == NO_LIMIT else run.updates)
            interval = self._choose_interval(expected_length)
            checkpoint_step = (run.updates // interval + 1) * interval
            try:
                if (manual_step := self._get_next_manual_step()) == run.updates:
                    run.apply_manual_step(self._manual_steps[len(run.manual_steps)])
                else:
                    run.advance_to(min(updates, checkpoint_step, manual_step, self._get_next_change_step()), episodes)
            finally:  # A user's learner may fail part of the way.
                self.furthest = max(self.furthest, (run.updates, run.episodes))
            if run.updates == checkpoint_step > self.checkpoints[-1].updates:
                self._add_checkpoint(interval)

    def restore_checkpoint(self, updates: int = NO_LIMIT, episodes: int = NO_LIMIT) -> None:
        """Jump to the last checkpoint before `updates` or `episodes`, unless the run is already between the two."""
        index = bisect_right(
            self.checkpoints, False, lo=1, key=lambda each: each.updates > updates or each.episodes >= episodes
        )
        checkpoint, run = self.checkpoints[index - 1], self.run
        is_at_episode_end = run.episodes == episodes and run.state.is_between_episodes
        is_past_target = run.updates > updates or (run.episodes >= episodes and not is_at_episode_end)
        if is_past_target or run.updates < checkpoint.updates:
            is_current_segment = checkpoint.segment_index == len(run.segments) - 1
            problem = run.problem if is_current_segment else self.get_problem(checkpoint.segment_index)
            run.restore_state(problem.at_step(checkpoint.updates), checkpoint.state.copy())
            run.segments = self._segments[: checkpoint.segment_index + 1]
            manual_count = bisect_left(self._manual_steps, checkpoint.updates, key=lambda each: each.step)
            run.manual_steps = self._manual_steps[:manual_count]

    def go_to(self, updates: int = NO_LIMIT, episodes: int = NO_LIMIT) -> None:
        """Rewind or advance to exactly `updates` steps, or to the end of episode number `episodes`."""
        updates, episodes = self.run.parse_target(updates, episodes)
        self.restore_checkpoint(updates, episodes)
        self.advance_to(updates, episodes)

    def change(self, world: World | None = None, **settings: Any) -> None:
        """Apply `Run.change` with `world` and `settings`. After a rewind this starts a branch."""
        self.run.change(world, **settings)
        if world is None and not affects_learning(settings):
            self._segments = amend_segments(self._segments, settings)
        else:
            self._discard_later_history()

    def take_action(
        self, action: int | str, next_state: int | str | None = None, *, start_state: int | str | None = None
    ) -> None:
        """Apply `Run.take_action` with `action`, `next_state` and `start_state`. After a rewind this branches."""
        self.apply_manual_step(self.run.resolve_action(action, next_state, start_state))

    def apply_manual_step(self, manual_step: ManualStep) -> None:
        """Take `manual_step`, which must have been resolved at the run's current step. After a rewind this branches."""
        self._discard_later_history()
        self._manual_steps = self._manual_steps.with_step(manual_step)
        self.advance_to(self.run.updates + 1)

    def _discard_later_history(self) -> None:
        run = self.run
        if self.is_rewound:
            self.branch_number += 1
        self._segments, self._manual_steps, self.furthest = run.segments, run.manual_steps, (run.updates, run.episodes)
        self.checkpoints = [checkpoint for checkpoint in self.checkpoints if checkpoint.updates <= run.updates]

    def _get_next_change_step(self) -> int:
        index = len(self.run.segments)
        return self._segments[index].start_step if index < len(self._segments) else NO_LIMIT

    def _get_next_manual_step(self) -> int:
        index = len(self.run.manual_steps)
        return self._manual_steps[index].step if index < len(self._manual_steps) else NO_LIMIT

    def _replay_due_changes(self) -> None:
        run = self.run
        while self._get_next_change_step() == run.updates:
            run.switch_problem(self.get_problem(len(run.segments)))
            run.segments = self._segments[: len(run.segments) + 1]

    def _choose_interval(self, step_count: int) -> int:
        """Return the number of steps between checkpoints, a power of two, for a run of `step_count` steps."""
        spacing = step_count // self._capacity
        if self.run.problem.learner_class.is_custom:  # Copying a user's objects can cost as much as a hundred steps.
            spacing = max(spacing, min(step_count // _EARLY_CUSTOM_CHECKPOINT_COUNT, _MAX_EARLY_CUSTOM_SPACING))
        return 1 << spacing.bit_length()

    def _add_checkpoint(self, interval: int) -> None:
        state = self.run.state.copy()
        if interval != self._current_interval:
            self.checkpoints = [checkpoint for checkpoint in self.checkpoints if checkpoint.updates % interval == 0]
            self._current_interval = interval
        self.checkpoints.append(Checkpoint(len(self.run.segments) - 1, state))
        # Only pending steps, or a user's own objects, can make a checkpoint larger than the first.
        can_grow = state.learner.count_pending_steps() or state.learner.is_custom
        if can_grow and self.count_bytes() > MAX_CHECKPOINT_BYTES:
            self._capacity = max(self._capacity // 2, MIN_CHECKPOINT_COUNT)
