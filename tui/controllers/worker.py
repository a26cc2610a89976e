"""A thread that paces runs and posts immutable frames. A tab's runs are touched only from its worker."""

import math
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Protocol

from gridq.engine.analysis.exploitation import Exploitation
from gridq.engine.core.errors import InputError
from gridq.engine.core.jit import compile_observer
from gridq.engine.training.state import NO_LIMIT
from gridq.tui.controllers.cursor import RunCursor
from gridq.tui.controllers.messages import CompilationChanged, FrameReady, PostMessage, TaskFailed
from gridq.tui.controllers.services import Services
lazy from gridq.engine.custom.errors import LearnerError

_CHUNK_SECONDS = 0.006
_CUSTOM_CHUNK_SECONDS = 0.04
"""A call of a user's learner changes threads twice, which can itself take milliseconds."""
_MIN_CHUNK_STEPS, _MAX_CHUNK_STEPS = 1, 1 << 21
_FRAME_SECONDS, _MAX_FRAME_SECONDS = 0.05, 0.5
_JOIN_TIMEOUT_SECONDS = 0.2
_MIN_FAST_SPEED = 500
"""From this speed on no single step can be seen, so frames are fewer."""


class SpeedRegulator(Protocol):
    def regulate_speed(self, elapsed_seconds: float) -> int:
        """Set the worker's speed, `elapsed_seconds` after the last call, and return the step at which to stop."""

    def record_advance(self) -> None:
        """Called after the steps that `regulate_speed` allowed."""

    def cancel_plan(self) -> None:
        """Stop any work in the background."""


class TrainingWorker:
    def __init__(self, services: Services, capture_frame: Callable[[], object], post_message: PostMessage) -> None:
        """Prepare a worker that uses `services`.

        It calls `capture_frame` on its own thread and sends the result by `post_message`. It captures no other
        frame until that one is acknowledged.
        """
        self.services, self.post_message, self._capture_frame = services, post_message, capture_frame
        self.cursors: list[RunCursor] = []
        self.speed: float = 20
        """Steps per second."""
        self.regulator: SpeedRegulator | None = None
        self.is_paused, self.is_visible = False, True
        self.exploitation: Exploitation | None = None
        """If set, it receives the steps, and nothing learns."""
        self.compiling_title = ""
        """What is being compiled for this worker, if anything."""
        self._tasks: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._pending_writes: set[Future[None]] = set()
        self._awaited_futures: set[Future[Any]] = set()
        self._is_dirty = self._is_urgent = self._is_frame_pending = self._is_closed = False
        self._step_credit, self._chunk_steps = 0.0, 16
        self._timed_cursors: list[RunCursor] = []
        """Those whose speed `_chunk_steps` reflects."""
        self._next_frame_time = self._last_task_time = 0.0
        self._thread: threading.Thread | None = None
        self._thread_lock = threading.Lock()

    def start(self) -> None:
        """Start the thread, unless it is running."""
        with self._thread_lock:
            self._thread = self._thread or self.services.threads.start_thread(self._run_loop)

    def close(self) -> None:
        """Stop the thread. This waits only briefly, since it may be compiling."""
        self._is_closed = True
        if self.regulator:
            self.regulator.cancel_plan()
        self._wake_thread()
        if thread := self._thread:
            thread.join(_JOIN_TIMEOUT_SECONDS)

    def submit_task(self, task: Callable[[], object]) -> None:
        """Run `task` on the thread between steps, and capture a frame straight after."""

        def run_task() -> None:
            self._is_dirty = self._is_urgent = True
            self._last_task_time = time.monotonic()
            task()

        self._tasks.put(run_task)

    def submit_write(self, task: Callable[[], object]) -> None:
        """Submit a `task` that writes a file. It runs even if the worker is closed first."""
        write: Future[None] = Future()
        for writes in (self._pending_writes, self.services.threads.pending_writes):
            writes.add(write)
            write.add_done_callback(writes.discard)

        def run_write() -> None:
            try:
                task()
            except Exception as error:
                write.set_exception(error)
                raise
            write.set_result(None)

        self.submit_task(run_write)
        self.start()  # The tab may not have been painted yet, or may just have been closed.

    def request_frame(self) -> None:
        self.submit_task(lambda: None)

    def request_frame_after(self, future: Future[Any]) -> None:
        """Capture a frame once `future` is done, and report its error. Until then the worker is not idle."""

        def finish_waiting() -> None:
            self._awaited_futures.discard(future)
            future.result()

        if future not in self._awaited_futures:
            self._awaited_futures.add(future)
            future.add_done_callback(lambda _: self.submit_task(finish_waiting))

    def submit_background_call(self, function: Callable[[], None]) -> Future[None]:
        """Call `function` on a new thread, and apply `request_frame_after` to the result."""
        future = self.services.threads.submit_call(function)
        self.request_frame_after(future)
        return future

    def acknowledge_frame(self) -> None:
        self._is_frame_pending = False
        self._wake_thread()

    @property
    def is_seeking(self) -> bool:
        return any(cursor.target for cursor in self.cursors)

    @property
    def is_finished(self) -> bool:
        return all(cursor.is_finished for cursor in self.cursors)

    @property
    def is_idle(self) -> bool:
        """Whether the screen shows the result of every task."""
        is_outdated = self._awaited_futures or self._is_dirty or self._is_frame_pending or self.is_seeking
        return bool(self.cursors) and self._tasks.empty() and not is_outdated

    @property
    def is_playing(self) -> bool:
        return self.is_visible and bool(self.cursors) and not self.is_paused

    def _wake_thread(self) -> None:
        self._tasks.put(lambda: None)

    def _should_continue(self) -> bool:
        with self._thread_lock:
            if self._is_closed and not self._pending_writes:
                self._thread = None
            return self._thread is not None

    def _report_compilation(self, title: str) -> None:
        self.compiling_title = title
        self.post_message(CompilationChanged())

    def _run_loop(self) -> None:
        compile_observer.set(self._report_compilation)
        previous_time = time.monotonic()
        while self._should_continue():
            try:
                self._run_tasks()
                now = time.monotonic()
                self._advance_runs(now - previous_time)
                previous_time = now
                self._post_frame_if_due()
            except Exception as error:
                self.is_paused, self._is_dirty = True, self._is_dirty and isinstance(error, InputError)
                if isinstance(error, LearnerError):  # A seek would only meet it again.
                    for cursor in self.cursors:
                        cursor.target = None
                self.post_message(TaskFailed(error))

    def _run_tasks(self) -> None:
        """Wait for a task until the next step or frame is due, then run all that are queued."""
        timeout = math.inf
        if self.is_seeking or (self.is_playing and self.speed == math.inf and not self.exploitation):
            timeout = 0
        elif self.is_playing:
            timeout = max((1 - self._step_credit) / self.speed, _CHUNK_SECONDS)
        if self._is_dirty and self.is_visible and not self._is_frame_pending:
            timeout = min(timeout, _CHUNK_SECONDS)
        with suppress(queue.Empty):
            self._tasks.get(timeout=None if timeout == math.inf else timeout)()
            while True:
                self._tasks.get_nowait()()

    def _advance_runs(self, elapsed_seconds: float) -> None:
        if self.cursors is not self._timed_cursors:
            self._timed_cursors = self.cursors
            if any(cursor.run.problem.learner_class.is_interpreted for cursor in self.cursors):
                self._chunk_steps = _MIN_CHUNK_STEPS  # One step of a user's code can take any time.
        if seeking := [cursor for cursor in self.cursors if cursor.target]:
            self._advance_cursors(seeking, self._chunk_steps)
        elif not self.is_playing:
            self._step_credit = 0
        else:
            self._play_steps(elapsed_seconds)

    def _play_steps(self, elapsed_seconds: float) -> None:
        regulator = self.regulator
        final_step = regulator.regulate_speed(elapsed_seconds) if regulator else NO_LIMIT
        self._step_credit += min(elapsed_seconds * self.speed, max(0.25 * self.speed, 1), self._chunk_steps)
        step_count = min(int(self._step_credit), final_step - self.cursors[0].run.updates)
        self._step_credit %= 1
        if step_count and (exploitation := self.exploitation):
            self._is_dirty = True
            exploitation.advance_moves(step_count)
        elif step_count:
            self._advance_cursors([cursor for cursor in self.cursors if not cursor.is_finished], step_count)
            if regulator:
                regulator.record_advance()

    def _advance_cursors(self, cursors: list[RunCursor], step_count: int) -> None:
        self._is_dirty, start_time = True, time.monotonic()
        for cursor in cursors:
            cursor.advance_steps(step_count)
        if step_count >= self._chunk_steps:  # Adapt the chunk to the time that it takes.
            is_custom = any(cursor.run.problem.learner_class.is_custom for cursor in cursors)
            chunk_seconds = _CUSTOM_CHUNK_SECONDS if is_custom else _CHUNK_SECONDS
            ideal_steps = step_count * chunk_seconds / (time.monotonic() - start_time + 1e-6)
            self._chunk_steps = int(min(max(ideal_steps, _MIN_CHUNK_STEPS), 2 * step_count, _MAX_CHUNK_STEPS))
        if not cursors:
            self.is_paused = True

    def _post_frame_if_due(self) -> None:
        start_time = time.monotonic()
        if not (self._is_dirty and self.is_visible and self.cursors) or self._is_frame_pending:
            return
        if self.is_seeking and start_time < self._last_task_time + 2 * _FRAME_SECONDS:
            return  # A short seek should not show its intermediate steps.
        if not self._is_urgent and (start_time < self._next_frame_time or self.services.rate_limiter.is_busy()):
            return
        frame = self._capture_frame()
        self._is_frame_pending, self._is_dirty, self._is_urgent = True, False, False
        self._next_frame_time = start_time + self._choose_frame_interval(time.monotonic() - start_time)
        self.post_message(FrameReady(frame))

    def _choose_frame_interval(self, capture_seconds: float) -> float:
        """Capturing takes a bounded fraction of the time, however large the world."""
        interval = 0.8 * _FRAME_SECONDS
        if self.speed >= _MIN_FAST_SPEED or self.is_seeking:
            # Drawing holds the GIL, which stops an interpreted learner.
            is_interpreted = any(cursor.run.problem.learner_class.is_interpreted for cursor in self.cursors)
            interval = min(max((4 if is_interpreted else 2) * _FRAME_SECONDS, 12 * capture_seconds), _MAX_FRAME_SECONDS)
        return max(interval, 2 * capture_seconds)
