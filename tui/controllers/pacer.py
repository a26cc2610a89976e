"""The automatic speed: slow at first, then fast enough to learn in about half a minute, then a walk along the result.

A run is deterministic, so a copy trained ahead at full speed tells exactly how many steps there are to cover.
"""

import math
import time
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import partial

from gridq.engine.analysis.convergence import has_converged, should_stop
from gridq.engine.analysis.exploitation import Exploitation
from gridq.engine.api.run import Run
from gridq.engine.core.traits import TargetPolicy
from gridq.engine.experiments.budget import UNLIMITED, Budget, get_step_limit, train_in_chunks
from gridq.engine.training.state import NO_LIMIT
from gridq.tui.controllers.cursor import RunCursor
from gridq.tui.controllers.worker import TrainingWorker

SLOW_SPEED = 4.0
_FIRST_SECONDS, _LATER_SECONDS = (10.0, 24.0), (3.0, 17.0)
"""How long to stay slow, and then to accelerate: in a new run, and after a change or a seek."""
_STEADY_SPEED, _WALK_SECONDS = 20.0, 8.0
_MAX_PACED_SPEED = 5e6
_MAX_TICK_SECONDS = 0.3
_GUESSED_STEPS_PER_PAIR = 30


def compute_paced_steps(seconds: float, step_count: int, slow_seconds: float, ramp_seconds: float) -> float:
    """Return how many of `step_count` steps are due after `seconds`.

    The speed is `SLOW_SPEED` for `slow_seconds`, then grows quadratically, so as to finish after `ramp_seconds` more.
    """
    extra_steps = max(step_count - SLOW_SPEED * (slow_seconds + ramp_seconds), 0)
    return SLOW_SPEED * seconds + extra_steps * (max(seconds - slow_seconds, 0) / ramp_seconds) ** 3


@dataclass
class _Plan:
    key: object
    start_step: int
    lookahead: Run
    expected_step: int = 0
    """The step at which the run was last seen. If it is elsewhere, the user has moved it."""
    seconds: float = 0.0
    final_step: int | None = None
    is_learned: bool = False
    is_cancelled: bool = False
    is_finished: bool = False

    def train_ahead(self, worker: TrainingWorker, compilation: Future[None] | None) -> None:
        """Train the copy to its end, after any `compilation`, but only while `worker` plays: a paused tab is idle."""
        wait([compilation] if compilation else [])
        run = self.lookahead
        can_stop = run.updates and not run.problem.next_change_step and Budget.from_problem(run.problem) == UNLIMITED
        is_done = can_stop and should_stop(run.progress())
        for _ in () if is_done else train_in_chunks(run):
            while not (worker.is_playing or self.is_cancelled):
                time.sleep(_MAX_TICK_SECONDS)
            if self.is_cancelled:
                return
        self.is_learned = has_converged(self.lookahead.progress())
        self.final_step = self.lookahead.updates

    def watch_run(self, cursor: RunCursor) -> None:
        """Judge the snapshots of `cursor` instead. A copy of a user's learner would fail before the original."""
        run, step_limit = cursor.snapshot.run, get_step_limit(self.lookahead.problem)
        if Budget.from_problem(run.problem) != UNLIMITED:
            return
        if run.updates and should_stop(run.progress()):
            self.is_learned, self.final_step = has_converged(run.progress()), run.updates
        while self.final_step is None and not self.is_cancelled:
            time.sleep(_MAX_TICK_SECONDS)
            if run is not (run := cursor.snapshot.run) and not run.problem.next_change_step:
                self.is_learned = should_stop(progress := run.progress()) and has_converged(progress)
                if self.is_learned or self.start_step < step_limit <= run.updates:
                    self.final_step = run.updates


def _get_plan_key(cursor: RunCursor) -> object:
    """Return what changes whenever the run's future does."""
    run = cursor.run
    return (
        cursor.timeline,
        cursor.timeline.branch_number,
        len(run.segments),
        len(run.manual_steps),
        Budget.from_problem(run.problem),
    )


class AutoPacer:
    """Runs on the worker."""

    def __init__(self, worker: TrainingWorker) -> None:
        """Set the speed of `worker` while this is its `regulator`."""
        self._worker = worker
        self._plan: _Plan | None = None
        self._started_walk = False

    @property
    def is_pacing(self) -> bool:
        return self._worker.regulator is self and not (self._plan and self._plan.is_finished)

    @property
    def is_at_end(self) -> bool:
        """Whether the run is at the step where its plan ended."""
        plan, cursor = self._plan, self._worker.cursors[0]
        return bool(plan and plan.key == _get_plan_key(cursor) and plan.final_step == cursor.run.updates)

    @property
    def is_walking(self) -> bool:
        """Whether the worker is exploiting because the run has just been learned."""
        return self._started_walk and self._worker.exploitation is not None

    def stop_walk(self) -> None:
        if self.is_walking:
            self._worker.exploitation = None
        self._started_walk = False

    def cancel_plan(self) -> None:
        if self._plan:
            self._plan.is_cancelled, self._plan = True, None

    def regulate_speed(self, elapsed_seconds: float) -> int:
        """Set the speed, `elapsed_seconds` after the last call, and return the step at which to stop."""
        worker, cursor = self._worker, self._worker.cursors[0]
        if exploitation := worker.exploitation:
            worker.speed = max(exploitation.path.moves / _WALK_SECONDS, SLOW_SPEED)
            return NO_LIMIT
        self._started_walk, plan, step = False, self._get_plan(cursor), cursor.run.updates
        if plan.is_finished:
            worker.speed = _STEADY_SPEED
            return NO_LIMIT
        if plan.final_step is not None and step >= plan.final_step:
            self._finish_plan(plan, cursor)
            return step
        if not cursor.is_compiling:  # The slow beginning is for reading updates, which are not on screen yet.
            plan.seconds += min(elapsed_seconds, _MAX_TICK_SECONDS)
        durations = _FIRST_SECONDS if plan.start_step < SLOW_SPEED * _FIRST_SECONDS[0] else _LATER_SECONDS
        # While the copy is still training, its progress so far is a lower bound.
        final_step = plan.final_step or max(plan.lookahead.updates, step + cursor.run.problem.mdp.pair_count)
        if cursor.run.problem.learner_class.is_custom and not plan.final_step:  # Its end is unknown, so guess.
            final_step = max(final_step, _GUESSED_STEPS_PER_PAIR * cursor.run.problem.mdp.pair_count)
        due_steps = compute_paced_steps(plan.seconds + _MAX_TICK_SECONDS, final_step - plan.start_step, *durations)
        speed = (plan.start_step + due_steps - step) / _MAX_TICK_SECONDS
        worker.speed = SLOW_SPEED if plan.seconds < durations[0] else max(speed, SLOW_SPEED)
        if worker.speed > _MAX_PACED_SPEED:
            worker.speed = math.inf
        return NO_LIMIT if plan.final_step is None else plan.final_step

    def record_advance(self) -> None:
        if self._plan:
            self._plan.expected_step = self._worker.cursors[0].run.updates

    def _get_plan(self, cursor: RunCursor) -> _Plan:
        plan, run = self._plan, cursor.run
        key = _get_plan_key(cursor)
        if plan and plan.key == key:
            is_past_end = plan.is_finished and run.updates >= (plan.final_step or 0)
            if run.updates == plan.expected_step or is_past_end:
                return plan
        self.cancel_plan()
        plan = self._plan = _Plan(key, run.updates, cursor.timeline.copy().run, run.updates)
        is_custom = run.problem.learner_class.is_custom
        train_ahead = partial(plan.train_ahead, self._worker, cursor.compilation)
        find_end = partial(plan.watch_run, cursor) if is_custom else train_ahead
        future = self._worker.services.threads.submit_call(find_end)
        future.add_done_callback(lambda _: self._worker.submit_task(future.result))  # It reports any error.
        return plan

    def _finish_plan(self, plan: _Plan, cursor: RunCursor) -> None:
        plan.is_finished, plan.final_step, table = True, cursor.run.updates, cursor.run.table
        problem = table.problem
        has_walk = problem.task.path_measure and (
            problem.learner_class.estimates_action_values or table.path.reaches_goal
        )
        if problem.learner_class.is_planner and problem.learner_class.target_policy is TargetPolicy.GIVEN:
            has_walk = False  # The greedy path is not the policy that was evaluated.
        if plan.is_learned and has_walk and cursor.run.can_move:
            self._worker.exploitation, self._started_walk = Exploitation(table), True
        elif plan.start_step < cursor.run.updates:  # Otherwise the user has resumed a finished run, to go on.
            self._worker.is_paused = True
        self._worker.request_frame()
