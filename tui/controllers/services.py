"""What the app shares among its tabs."""

import gc
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import cache
from typing import NamedTuple

from gridq.engine.core.jit import compile_observer
from gridq.tui.terminal.rate_limiter import RateLimiter


class ThreadGroup:
    """Starts background threads, and knows at exit whether any is still running.

    They are daemons, because compiling and solving cannot be interrupted.
    """

    def __init__(self) -> None:
        self._threads: set[threading.Thread] = set()
        self.pending_writes: set[Future[None]] = set()

    def start_thread(self, target: Callable[[], object]) -> threading.Thread:
        """Run `target` on a new thread, and return that. It reports compilation as the calling thread does."""
        observer = compile_observer.get()

        def run_target() -> None:
            compile_observer.set(observer)
            try:
                target()
            finally:
                self._threads.discard(thread)

        thread = threading.Thread(target=run_target, daemon=True)
        self._threads.add(thread)
        thread.start()
        return thread

    def submit_call[T](self, function: Callable[[], T]) -> Future[T]:
        """Call `function` on a new thread, and return its future result."""
        future: Future[T] = Future()

        def set_result() -> None:
            try:
                future.set_result(function())
            except Exception as error:
                future.set_exception(error)

        self.start_thread(set_result)
        return future

    def wait_for_writes(self) -> None:
        """Block until every file that the user asked for is written. Raises the error of one that fails meanwhile."""
        for write in wait(list(self.pending_writes)).done:
            write.result()

    @property
    def is_running(self) -> bool:
        return bool(self._threads)


class Services(NamedTuple):
    threads: ThreadGroup
    rate_limiter: RateLimiter


@cache
def freeze_heap(phase: str) -> None:
    """Keep garbage collections, which stall the screen, short: exempt what the start-up `phase` has allocated.

    It takes effect once for each phase, since frozen cycles are never freed.
    """
    gc.freeze()
    gc.set_threshold(10_000, 3)
