"""A clock that stands still while kernels are compiled or loaded, for the times that results report."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_lock = threading.Lock()
_pause_count, _paused_seconds, _pause_time = 0, 0.0, 0.0


def read_clock() -> float:
    """Return seconds from an arbitrary origin."""
    with _lock:
        return (_pause_time if _pause_count else time.perf_counter()) - _paused_seconds


def pause_clock() -> None:
    """Stop the clock until a matching `resume_clock`. Pauses may nest, and overlap between threads."""
    global _pause_count, _pause_time
    with _lock:
        _pause_time = _pause_time if _pause_count else time.perf_counter()
        _pause_count += 1


def resume_clock() -> None:
    global _pause_count, _paused_seconds
    with _lock:
        _pause_count -= 1
        _paused_seconds += 0 if _pause_count else time.perf_counter() - _pause_time


@contextmanager
def exclude_from_clock() -> Iterator[None]:
    pause_clock()
    try:
        yield
    finally:
        resume_clock()
