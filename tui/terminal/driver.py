"""Textual's Unix driver, adapted to slow and broken connections."""

import os
import select
import signal
import threading
import time
from contextlib import suppress
from typing import Any

from textual import events
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

from gridq.tui.terminal.input_sequencer import InputSequencer
from gridq.tui.terminal.rate_limiter import RateLimiter
from gridq.tui.terminal.screen_differ import ScreenDiffer

HANGUP_STATUS = 128 + signal.SIGHUP
_HANGUP_POLL_SECONDS = 0.25


class DiffingDriver(LinuxDriver):
    def __init__(self, app: Any, **options: Any) -> None:
        """`app` must have a `rate_limiter` and `finish_writes`. `options` are Textual's."""
        super().__init__(app, **options)
        self._differ, self._input_sequencer = ScreenDiffer(), InputSequencer(app)
        self._rate_limiter: RateLimiter = app.rate_limiter
        self._rate_limiter.is_output_blocked = lambda: not select.select([], [self.fileno], [], 0)[1]
        self._loop.add_signal_handler(signal.SIGINT, app.exit, None, 128 + signal.SIGINT)
        # These handlers outlive the loop, so that a repeated signal cannot interrupt the last writes.
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, self._request_exit)
        threading.Thread(target=self._exit_on_hangup, args=[app], daemon=True).start()

    def write(self, data: str) -> None:
        with suppress(OSError):  # The terminal may have hung up.
            self._differ.set_size(*os.get_terminal_size(self.fileno))
        if data := self._differ.diff_output(data):
            self._rate_limiter.consume_bytes(len(data.encode(errors="replace")))
            super().write(data)

    def send_message(self, message: Message) -> None:
        if isinstance(message, events.InputEvent | events.Paste):
            self._loop.call_soon_threadsafe(self._input_sequencer.enqueue_event, message)
        else:
            super().send_message(message)

    def _request_exit(self, signal_number: int, _: object) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._app.exit, None, 128 + signal_number)

    def _exit_on_hangup(self, app: Any) -> None:
        """With the terminal gone there is nothing to restore, and Textual's own shutdown may block on its output."""
        while os.isatty(self.fileno):
            time.sleep(_HANGUP_POLL_SECONDS)
        self.exit_event.set()  # Textual would spin on the closed input.
        try:
            app.finish_writes()
        finally:
            os._exit(HANGUP_STATUS)
