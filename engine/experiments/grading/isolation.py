"""Checking each file in its own process, with limits on time and memory. This contains accidents; it is no sandbox."""

import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, NamedTuple

from gridq.engine.custom.execution import get_execution
from gridq.engine.experiments.grading.learners import check_learner
from gridq.engine.experiments.grading.mistakes import Mistake
from gridq.engine.experiments.grading.results import LearnerResult

if sys.platform != "win32":
    import resource

_GRACE_SECONDS = 1.0
"""For a process that has timed out to report the line where it was."""


class Limits(NamedTuple):
    seconds: float
    megabytes: int
    """Beyond what the process has when it starts. Only Linux enforces it."""

    @property
    def timeout_message(self) -> str:
        return f"It did not finish within {self.seconds:g} s."


def _read_clock(pid: int) -> float:
    """Return a time that stands still while process `pid` waits for a core, so that a busy machine fails no file."""
    try:
        return time.monotonic() - int(Path(f"/proc/{pid}/schedstat").read_text().split()[1]) / 1e9
    except OSError:
        return time.monotonic()


class _Job:
    def __init__(self, context: Any, file: str, against: str, limits: Limits) -> None:
        self.file, self._limits = file, limits
        self.connection, child_connection = context.Pipe(duplex=False)
        self.process = context.Process(target=_run_check, args=(child_connection, file, against, limits))
        self.process.start()
        child_connection.close()
        self._deadline = _read_clock(self.process.pid) + limits.seconds + _GRACE_SECONDS

    @property
    def remaining_seconds(self) -> float:
        return max(self._deadline - _read_clock(self.process.pid), 0)

    def poll_result(self) -> LearnerResult | None:
        """Return the result, or None if the check is still running within its time."""
        is_late, is_alive = not self.remaining_seconds, self.process.is_alive()  # It may finish during this call.
        if self.connection.poll():
            with suppress(EOFError, OSError):
                return self.connection.recv()  # type: ignore[no-any-return]
            self.process.join(_GRACE_SECONDS)
        elif is_alive:
            return LearnerResult(self.file, Mistake.TIMEOUT, self._limits.timeout_message) if is_late else None
        status = self.process.exitcode or 0
        cause = f"was ended by a signal ({signal.strsignal(-status)})" if status < 0 else f"exited with status {status}"
        return LearnerResult(self.file, Mistake.ERROR, f"Its process {cause}.")

    def stop_process(self) -> None:
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):  # The group includes whatever the file started.
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()
        self.process.join()
        self.connection.close()


def check_files(files: Sequence[str], against: str, limits: Limits) -> Iterator[tuple[int, LearnerResult]]:
    """Check each of `files` `against` an algorithm within `limits`, and yield its index and result when it finishes."""
    context: Any = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
    context.set_forkserver_preload(["__main__", __name__, "numpy.random"])  # So that each file costs only a fork.
    pending, jobs = list(enumerate(files))[::-1], dict[int, _Job]()
    try:
        while pending or jobs:
            while pending and len(jobs) < (os.process_cpu_count() or 1):
                index, file = pending.pop()
                jobs[index] = _Job(context, file, against, limits)
            handles = [*(job.connection, job.process.sentinel) for job in jobs.values()]
            wait(handles, min(job.remaining_seconds for job in jobs.values()))
            for index, job in list(jobs.items()):
                if result := job.poll_result():
                    jobs.pop(index).stop_process()
                    yield index, result
    finally:
        for job in jobs.values():
            job.stop_process()


def _run_check(connection: Any, file: str, against: str, limits: Limits) -> None:
    null_descriptor = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(null_descriptor, descriptor)
    sys.breakpointhook = lambda *arguments, **options: None
    if sys.platform != "win32":
        os.setsid()
        _apply_limits(limits)
    connection.send(check_learner(file, against))


def _apply_limits(limits: Limits) -> None:
    deadline = _read_clock(os.getpid()) + limits.seconds

    def stop_learner(*_: object) -> None:
        if (execution := get_execution()) and _read_clock(os.getpid()) >= deadline:
            execution.request_stop(limits.timeout_message)

    signal.signal(signal.SIGALRM, stop_learner)
    signal.setitimer(signal.ITIMER_REAL, limits.seconds, 0.05)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(OSError, ValueError):  # No /proc, or a lower limit is already in force.
        size = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize() + (limits.megabytes << 20)
        resource.setrlimit(resource.RLIMIT_DATA, (size, size))
    with suppress(ValueError):  # Ends a busy process even if its parent has been killed.
        cpu_seconds = int(limits.seconds + 2) * (os.cpu_count() or 1) + 1
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds))
