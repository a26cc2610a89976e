"""Keeping the app's recovery copy up to date, on a thread that depends on neither the event loop nor a worker."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from textual.message import Message

from gridq.engine.core.errors import InputError
from gridq.tui.controllers import recovery_store
from gridq.tui.controllers.messages import PostMessage
from gridq.tui.controllers.recovery_store import CopySummary, RecoveryCopy, RecoveryEntry

_MIN_INTERVAL_SECONDS = 2.0
_MAX_WRITING_FRACTION = 0.1


@dataclass
class CopyFound(Message):
    summary: CopySummary


@dataclass
class CopyFailed(Message):
    error: Exception


class RecoveryWriter:
    def __init__(self, list_entries: Callable[[], list[RecoveryEntry]], post_message: PostMessage) -> None:
        """Keep what `list_entries` returns, and report by `post_message`. Both are called from other threads."""
        self._list_entries, self._post_message = list_entries, post_message
        self._copy: RecoveryCopy | None = None
        self._written_entries: list[RecoveryEntry] = []
        self._restored_copies: list[RecoveryCopy] = []
        self._lock, self._stop_event = threading.Lock(), threading.Event()
        self._is_closed = self._has_failed = False

    def run_loop(self) -> None:
        """Announce a copy that an earlier app left, then update this app's own until `stop_loop` is called."""
        recovery_store.prune_copies()
        if new_copies := list(filter(recovery_store.mark_announced, recovery_store.list_copies())):
            self._post_message(CopyFound(new_copies[0]))
        interval = _MIN_INTERVAL_SECONDS
        while not self._stop_event.wait(interval):
            start_time = time.monotonic()
            with self._lock:
                if not self._is_closed and (error := self._update_copy()) and not self._has_failed:
                    self._has_failed = True
                    self._post_message(CopyFailed(error))
            interval = max(_MIN_INTERVAL_SECONDS, (time.monotonic() - start_time) / _MAX_WRITING_FRACTION)

    def stop_loop(self) -> None:
        self._stop_event.set()

    def supersede_copy(self, copy: RecoveryCopy) -> None:
        """Delete `copy`, whose entries are now open, once this app's own copy has them."""
        self._restored_copies.append(copy)

    def close(self, keeps_copy: bool) -> bool:
        """Write the copy a last time if `keeps_copy`, or else delete it; return whether one remains.

        Only the first call has an effect.
        """
        with self._lock:
            if not self._is_closed:
                self._is_closed = True
                self._update_copy(keeps_copy)
            return bool(self._written_entries)

    def _update_copy(self, keeps_entries: bool = True) -> Exception | None:
        """Return the error, if the copy cannot be written."""
        restored_copies = list(self._restored_copies)  # One restored after this line may be missing from `entries`.
        try:
            entries = self._list_entries() if keeps_entries else []
            if entries and entries != self._written_entries:
                self._copy = self._copy or RecoveryCopy.create_directory()
                self._copy.write_entries(entries)
        except (OSError, InputError) as error:
            return error
        self._written_entries = entries
        if self._copy and not entries:
            self._copy.delete_directory()
            self._copy = None
        for copy in restored_copies:
            copy.delete_directory()
            self._restored_copies.remove(copy)
        return None
