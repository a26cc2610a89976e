"""Runs users' code, one call at a time in the whole process, so that it can be stopped and its output redirected.

The lock lets each run swap in its own copy of what Python keeps globally: the states of `random` and `numpy.random`,
and the variables of the user's module.
"""

import io
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import Any, NamedTuple, TextIO
lazy import ctypes

from gridq.engine.custom.errors import LearnerStopped

_POLL_SECONDS = 0.1


class Supervision(NamedTuple):
    output: TextIO | None = None
    """Replaces stdout."""
    is_detached: bool = False
    """Whether the code has no terminal: its output is captured, and it runs on a thread that can be abandoned."""


class Execution:
    """The user's code that is running now."""

    def __init__(self, label: str, path: str) -> None:
        """Describe code from the file `path`, which messages call `label`."""
        self.label, self.path, self.thread_id = label, path, threading.get_ident()
        self.step_start_time = time.monotonic()
        self.stop: LearnerStopped | None = None
        self.is_running = False

    @property
    def step_seconds(self) -> float:
        """How long the current step has taken so far."""
        return time.monotonic() - self.step_start_time

    def request_stop(self, reason: str) -> None:
        """Raise `LearnerStopped` with `reason` in the code. On its own thread, this is for a signal handler."""
        if not self.is_running:
            return
        self.stop = LearnerStopped(reason, sys._current_frames().get(self.thread_id))
        if self.thread_id == threading.get_ident():
            raise self.stop
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self.thread_id), ctypes.py_object(LearnerStopped))

    def call_function[T](self, function: Callable[[], T], is_native: bool = False) -> T:
        """Return the result of `function`.

        If supervision is detached, or it `is_native` code that no exception can enter, it runs on a thread that is
        abandoned when it ignores a stop.
        """
        if not (_supervision.is_detached or is_native):
            return self._call_stoppably(function)
        future: Future[T] = Future()

        def set_result() -> None:
            _thread_state.holds_lock, self.thread_id = True, threading.get_ident()
            try:
                future.set_result(self._call_stoppably(function))
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=set_result, daemon=True).start()
        while not wait([future], _POLL_SECONDS).done:
            if self.stop and not wait([future], 3 * _POLL_SECONDS).done:  # It is blocked outside the interpreter.
                raise self.stop
        return future.result()

    def _call_stoppably[T](self, function: Callable[[], T]) -> T:
        self.is_running = True
        try:
            return function()
        except LearnerStopped as error:
            raise self.stop or error from None
        finally:
            self.is_running = False


_lock = threading.Lock()
_thread_state = threading.local()
_supervision = Supervision()
_execution: Execution | None = None


def get_execution() -> Execution | None:
    """Return the user's code that is running, on any thread."""
    return _execution


@contextmanager
def supervise_learners(supervision: Supervision) -> Iterator[None]:
    """Apply `supervision` to users' code on every thread."""
    global _supervision
    previous, _supervision = _supervision, supervision
    try:
        yield
    finally:
        _supervision = previous


@contextmanager
def begin_execution(label: str, path: str, write_text: Callable[[str], object]) -> Iterator[Execution]:
    """Wait until no other user's code runs, and yield an execution of the file `path`, called `label`.

    Under detached supervision, `write_text` receives what it prints.
    """
    with ExitStack() as stack:
        if not getattr(_thread_state, "holds_lock", False):  # A user's file may itself train a learner.
            stack.enter_context(_lock)
            _thread_state.holds_lock = True
            stack.callback(setattr, _thread_state, "holds_lock", False)
        if _supervision.is_detached:
            output: Any = _TextSink(write_text)
            stack.enter_context(redirect_stdout(output))
            stack.enter_context(redirect_stderr(output))
            stack.enter_context(_replace_attribute(sys, "stdin", io.StringIO()))
            stack.enter_context(_replace_attribute(sys, "breakpointhook", _refuse_breakpoint))
        elif _supervision.output:
            stack.enter_context(redirect_stdout(_supervision.output))
        execution = Execution(label, path)
        stack.enter_context(_replace_attribute(sys.modules[__name__], "_execution", execution))
        yield execution


@contextmanager
def _replace_attribute(owner: object, name: str, value: object) -> Iterator[None]:
    previous = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, previous)


def _refuse_breakpoint(*arguments: Any, **options: Any) -> None:
    raise RuntimeError("breakpoint() needs the terminal; use gridq train")


class _TextSink(io.TextIOBase):
    def __init__(self, write_text: Callable[[str], object]) -> None:
        self._write_text = write_text

    def write(self, text: str) -> int:
        self._write_text(text)
        return len(text)
