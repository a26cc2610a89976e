"""The current page of a lesson: which runs it shows, and the checking of its question or task."""

import math
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any

from gridq.engine.analysis.frame import Frame, FrameRequest
from gridq.engine.core.errors import InputError
from gridq.engine.experiments.comparison import Panel
from gridq.engine.experiments.exercises.questions import Answer, Question, QuestionKind
from gridq.engine.experiments.lesson import FigureReference, Lesson, LessonStep
from gridq.tui.controllers.attempts import Attempt, QuestionAttempt, TaskAttempt, create_attempt
from gridq.tui.controllers.comparison import ComparisonController
from gridq.tui.controllers.course_progress import CourseProgress, Outcome
from gridq.tui.controllers.playback import SPEEDS
from gridq.tui.controllers.viewer import ViewController
from gridq.tui.controllers.worker import TrainingWorker

_REVEAL_SECONDS = 1.5


class LessonController:
    lesson: Lesson
    shown_step: LessonStep
    """The step, its preview while it asks, or its variant under the student's settings."""

    def __init__(
        self,
        worker: TrainingWorker,
        viewer: ViewController,
        comparison: ComparisonController,
        on_change: Callable[[], object],
    ) -> None:
        """Show runs through `comparison` and `viewer`, on `worker`. `on_change` is called when they are replaced."""
        self._worker, self._viewer, self._comparison, self._on_change = worker, viewer, comparison, on_change
        self.progress, self.page_index = CourseProgress(), 0
        self.attempts: dict[int, Attempt] = {}
        """By the index of each step that has a question or a task."""
        self._future: Future[Any] = Future()
        """The answer and the step count of the page's question, or the checks of its task."""
        self._speed_before_reveal: float | None = None

    @property
    def step(self) -> LessonStep:
        """The page after the last step keeps its runs, and says what to notice."""
        return self.lesson.steps[min(self.page_index, len(self.lesson.steps) - 1)]

    @property
    def attempt(self) -> Attempt | None:
        return self.attempts.get(self.page_index)

    @property
    def open_question(self) -> QuestionAttempt | None:
        """The attempt at the page's question, while its answer must stay hidden."""
        attempt = self.attempt
        return attempt if isinstance(attempt, QuestionAttempt) and not attempt.outcome else None

    @property
    def task_attempt(self) -> TaskAttempt | None:
        return self.attempt if isinstance(self.attempt, TaskAttempt) else None

    @property
    def hides_values(self) -> bool:
        return bool(self.open_question) and self.step.preview is None

    @property
    def figure(self) -> FigureReference | None:
        return None if self.open_question else self.step.figure

    def mask_frame(self, frame: Frame) -> Frame:
        """Return `frame` without what would answer the open question."""
        if self.hides_values:
            return Frame.from_problem(frame.problem)
        if (attempt := self.open_question) and attempt.question.kind is QuestionKind.ACTION:
            return replace(frame, field=frame.field and replace(frame.field, table=None), path=None)  # No arrows.
        return frame

    def open_lesson(self, lesson: Lesson, resumes: bool = False) -> None:
        """Show `lesson` with its questions unanswered; if it `resumes`, at the page where it was left unfinished."""
        self.lesson = lesson
        self.attempts = {index: each for index, step in enumerate(lesson.steps) if (each := create_attempt(step))}
        record = self.progress.records.get(lesson.name) if resumes and lesson.is_bundled else None
        self.page_index = record.page_index if record and record.page_index < len(lesson.steps) else 0
        self._start_page()

    def show_page(self, page_index: int) -> None:
        previous_step, was_asking, self.page_index = self.step, self.open_question, page_index
        if self.step is previous_step and not was_asking and not self.open_question:
            self._on_change()
            if attempt := self.task_attempt:
                self._check_task(attempt)
        else:
            self._start_page()
        self.record_page()

    def record_page(self) -> None:
        if self.lesson.is_bundled:
            self.progress.record_page(self.lesson.name, self.page_index, self.page_index == len(self.lesson.steps))

    def _start_page(self) -> None:
        step = self.step
        if attempt := self.task_attempt:
            self._start_runs(attempt.step)
            self._check_task(attempt)
        elif question_attempt := self.open_question:
            self._start_runs(step.preview or LessonStep("", _list_map_panels(step)))
            self._start_computation(partial(_compute_answer, step, question_attempt.question))
        else:
            self._start_runs(step)

    def _start_runs(self, step: LessonStep) -> None:
        self.shown_step, request = step, FrameRequest(metric=step.metric)
        if self._speed_before_reveal:
            self._worker.speed, self._speed_before_reveal = self._speed_before_reveal, None
        if step.shares_episodes:
            self._comparison.start_shared_panels(step.panels, request, step.walk)
        else:
            self._comparison.start_panels(step.panels, request)
        self._on_change()

    def _start_computation(self, compute_result: Callable[[], object]) -> None:
        """Set `_future` from a thread. The worker starts that, so that it cannot delay the app's first frame."""
        worker = self._worker
        future = self._future = Future[Any]()

        def set_result() -> None:
            try:
                future.set_result(compute_result() if future is self._future else None)
            except Exception as error:
                future.set_exception(error)

        def start_thread() -> None:
            worker.request_frame_after(future)
            worker.services.threads.start_thread(set_result)

        worker.submit_task(start_thread)

    def apply_result(self) -> bool:
        """Grade the page's question or task if its computation has finished. Return whether anything changed."""
        if not self._future.done():
            return False
        result = None if self._future.exception() else self._future.result()
        if (question_attempt := self.open_question) and question_attempt.is_submitted:
            self._reveal_answer(question_attempt, *(result or (None, 0)))
            return True
        if (attempt := self.task_attempt) and result and not attempt.checks:
            attempt.checks = result
            if attempt.is_satisfied and not attempt.outcome:
                attempt.outcome = Outcome.CORRECT
                self._record_outcome(attempt.outcome)
            return True
        return False

    def _record_outcome(self, outcome: Outcome | None) -> None:
        if self.lesson.is_bundled and outcome:
            self.progress.record_outcome(self.lesson.name, self.page_index, outcome)

    # Questions

    def submit_response(self, skips: bool = False) -> None:
        """Submit what has been entered, or nothing if it `skips`. Raises InputError if the entry is incomplete."""
        if not (attempt := self.open_question) or attempt.is_submitted:
            return
        if not skips:
            is_cell = attempt.question.kind is QuestionKind.CELL
            attempt.response = self._viewer.state.selected_state if is_cell else attempt.parse_response()
            if attempt.response is None:
                raise InputError("Pick a cell first, with the arrows or the mouse, or press x to skip.")
        attempt.is_submitted = True
        self.apply_result()

    def _reveal_answer(self, attempt: QuestionAttempt, answer: Answer | None, step_count: int) -> None:
        step, cursors = self.step, self._worker.cursors
        attempt.grade_response(answer)
        self._record_outcome(attempt.outcome)
        first_step = cursors[0].snapshot.run.updates if cursors and _continues_preview(step) else 0
        self._start_runs(step)
        if answer and attempt.question.kind is QuestionKind.CELL:
            self._viewer.select_state(int(answer.values[0]))
        if step_count > first_step:
            self._play_runs(first_step, step_count)

    def _play_runs(self, first_step: int, step_count: int) -> None:
        worker, self._speed_before_reveal = self._worker, self._worker.speed
        ideal_speed = (step_count - first_step) / _REVEAL_SECONDS
        worker.speed = min(SPEEDS[1:-1], key=lambda speed: abs(math.log(speed / ideal_speed)))

        def start_playing() -> None:
            for cursor in worker.cursors:
                cursor.target = None
                cursor.timeline.go_to(min(first_step, cursor.budget.updates))
            worker.is_paused = False

        worker.submit_task(start_playing)

    # Tasks

    def change_settings(self, changes: Mapping[str, Any]) -> None:
        """Rerun and check the page's task with `changes`. Raises InputError if they are invalid."""
        if attempt := self.task_attempt:
            attempt.apply_changes(changes)
            view = self._viewer.request.view
            self._start_page()
            self._viewer.update_request(view=view)

    def show_solution(self) -> None:
        if attempt := self.task_attempt:
            attempt.step, attempt.outcome = self.step, Outcome.SKIPPED
            self._record_outcome(attempt.outcome)
            self.change_settings(attempt.task.solution)

    def _check_task(self, attempt: TaskAttempt) -> None:
        self._start_computation(partial(attempt.task.check_results, attempt.step.create_results()))


def _list_map_panels(step: LessonStep) -> list[Panel]:
    """Return the panels that show the maps of `step` during its question. Being exact, they take no steps."""
    panels, world = step.panels, step.panels[0].problem.world.base_world
    if all(panel.problem.world.base_world is world for panel in panels):
        # The labels could reveal the answer.
        panels = [replace(panels[0], label=world.title or world.size_text, selected_action=None)]
    return [replace(panel, shows_exact=True) for panel in panels]


def _compute_answer(step: LessonStep, question: Question) -> tuple[Answer, int]:
    """Return the answer to `question`, and the number of steps in the longest run of `step`."""
    results = step.create_results()
    return question.compute_answer(results), max(snapshot.state.step_count for snapshot in results.snapshots)


def _continues_preview(step: LessonStep) -> bool:
    """Return whether `step` has one run, and its preview is an earlier point of that run."""
    if step.preview is None or len(step.panels) > 1:
        return False
    before, after = step.preview.panels[0].problem, step.panels[0].problem
    return before.world.base_world is after.world.base_world and before.trajectory_settings == after.trajectory_settings
