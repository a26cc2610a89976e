"""Tracks how much output the connection has yet to carry. Animation waits until that is through."""

import time
from collections.abc import Callable

LOCAL_KILOBITS, SSH_KILOBITS = 440, 180
"""Default rates, per second. SSH hides a slow link behind megabytes of buffer, so its rate has to be assumed."""


class RateLimiter:
    def __init__(self, kilobits_per_second: float) -> None:
        self._bytes_per_second = kilobits_per_second * 125
        self._drain_time = 0.0
        self.is_output_blocked: Callable[[], bool] = lambda: False
        """Whether the terminal itself has stopped accepting output."""

    def consume_bytes(self, byte_count: int) -> None:
        """Record that `byte_count` bytes were sent."""
        self._drain_time = max(self._drain_time, time.monotonic()) + byte_count / self._bytes_per_second

    def is_busy(self) -> bool:
        return time.monotonic() < self._drain_time or self.is_output_blocked()
