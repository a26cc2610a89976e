"""Pausing, stepping and rewinding the runs of a worker."""

import math
import re
from collections.abc import Callable

from gridq.engine.api.run import Run
from gridq.engine.core.errors import InputError
from gridq.engine.core.numbers import format_compact, round_to_one_digit
from gridq.engine.experiments.budget import UNLIMITED, Budget
from gridq.engine.settings.parsers import COUNT
from gridq.tui.controllers.worker import TrainingWorker
from gridq.tui.rendering.cell_buffer import Span, Spans
from gridq.tui.rendering.palette import BOLD, Color

SPEEDS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 1e5, 1e6, math.inf)
_REPLAY_SECONDS = 10
_MAX_CATCH_UP_STEPS, _MAX_INTERPRETED_CATCH_UP_STEPS = 1 << 20, 1 << 8


class PlaybackController:
    def __init__(self, worker: TrainingWorker, on_move: Callable[[], object]) -> None:
        """Control `worker`, calling `on_move` whenever the user resumes, pauses or seeks."""
        self._worker, self._on_move = worker, on_move

    def format_status(self) -> Spans:
        """Return the playback state and the speed, for the tab bar."""
        worker = self._worker
        is_planning = bool(worker.cursors) and all(each.run.problem.learner_class.is_planner for each in worker.cursors)
        unit, activity = ("backup", "planning") if is_planning else ("step", "learning")
        if worker.regulator:  # An exact figure would change in every frame.
            text = (
                "auto max" if worker.speed == math.inf else f"auto {format_compact(round_to_one_digit(worker.speed))}/s"
            )
        else:
            text = "max speed" if worker.speed == math.inf else f"{format_compact(worker.speed)} {unit}s/s"
        speed = Span(f"  {text}", Color.DIM)
        if worker.compiling_title:
            return (Span("compiling", Color.ACCENT, BOLD), speed)
        if not worker.cursors:
            return Span("paused" if worker.is_paused else "starting", Color.ACCENT), speed
        if worker.is_seeking:
            return Span("running", Color.SUCCESS), Span("  space stops", Color.DIM)
        if worker.is_paused:
            return Span(
                "finished" if worker.is_finished and not worker.exploitation else "paused", Color.ACCENT, BOLD
            ), speed
        return Span("exploiting" if worker.exploitation else activity, Color.SUCCESS, BOLD), speed

    def toggle_pause(self) -> None:
        """Pause, cancel a seek, or resume. Resuming a finished run lifts its budget."""
        worker = self._worker
        is_pausing = worker.is_paused = worker.is_seeking or not worker.is_paused

        def apply_pause() -> None:
            lifts_budget = worker.is_finished and not is_pausing
            for cursor in worker.cursors:
                cursor.target, cursor.budget = None, UNLIMITED if lifts_budget else cursor.budget
            worker.is_paused = is_pausing

        self._on_move()
        worker.submit_task(apply_pause)

    def change_speed(self, direction: int) -> None:
        """Select the next of `SPEEDS` in `direction`, 1 or -1."""
        current = self._worker.speed
        self.set_speed(next((each for each in SPEEDS[::direction] if direction * each > direction * current), current))

    def set_speed(self, speed: float) -> None:
        """Play at `speed` steps a second, taking over from the automatic speed."""
        worker = self._worker
        regulator, worker.regulator, worker.speed = worker.regulator, None, speed

        def apply_speed() -> None:
            worker.speed = speed  # The regulator may have been in the middle of setting its own.
            if regulator:
                regulator.cancel_plan()

        worker.submit_task(apply_speed)

    def step_forward(self) -> None:
        if exploitation := self._worker.exploitation:
            self._worker.is_paused = True
            self._worker.submit_task(lambda: exploitation.advance_moves(1))
        else:
            self._seek_each(lambda run: Budget(updates=run.updates + 1))

    def step_back(self) -> None:
        self._seek_each(lambda run: Budget(updates=max(run.updates - 1, 0)))

    def finish_episode(self) -> None:
        self._seek_each(lambda run: Budget(episodes=run.episodes + 1))

    def rewind_episode(self) -> None:
        self._seek_each(lambda run: Budget(episodes=max(run.episodes - run.state.is_between_episodes, 0)))

    def seek_to(self, target: Budget) -> None:
        """Pause, and take every run to `target`."""
        self._seek_each(lambda run: target)

    def replay_runs(self) -> None:
        """Play every run from its beginning; if all have a budget, at a speed that takes about ten seconds."""
        worker = self._worker

        def rewind_runs() -> None:
            if all(cursor.budget != UNLIMITED for cursor in worker.cursors):
                step_count = max(1, *(cursor.timeline.furthest[0] for cursor in worker.cursors))
                worker.speed = min(SPEEDS[:-1], key=lambda speed: abs(math.log(_REPLAY_SECONDS * speed / step_count)))
            for cursor in worker.cursors:
                cursor.target = None
                cursor.timeline.go_to(0)
            worker.is_paused = False

        worker.submit_task(rewind_runs)

    def _seek_each(self, get_target: Callable[[Run], Budget]) -> None:
        worker = self._worker

        def start_seeking() -> None:
            for cursor in worker.cursors:
                if cursor.target:  # Finish a short earlier seek, so that repeated keys add up.
                    is_slow = cursor.run.problem.learner_class.is_interpreted
                    cursor.advance_steps(_MAX_INTERPRETED_CATCH_UP_STEPS if is_slow else _MAX_CATCH_UP_STEPS)
                cursor.seek_to(get_target(cursor.run))

        worker.is_paused, worker.exploitation = True, None
        self._on_move()
        worker.submit_task(start_seeking)


def parse_seek_target(text: str, step_noun: str = "step") -> Budget:
    """Return the target typed as `text`: an episode or iteration such as "50", or a step such as "step 2000".

    An error's example uses `step_noun`.
    """
    if match := re.fullmatch(r"([a-z]*)\s*([\d,_.]+(?:e\d+)?)\s*([a-z]*)", text.lower()):
        unit, count = match[1] + match[3], COUNT.parse_value(match[2].replace(",", ""), "the count")
        if any(name.startswith(unit) for name in ("episodes", "iterations")):
            return Budget(episodes=count)
        if any(name.startswith(unit) for name in ("steps", "updates", "backups")):
            return Budget(updates=count)
    raise InputError(f"type an integer, such as 50 or {step_noun} 2000")
