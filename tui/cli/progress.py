"""Long work at a command line: a progress bar, and stopping cleanly on a signal."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Timer

lazy from rich import progress
lazy from rich.console import Console

from gridq.tui.cli.custom_learners import interrupt_stuck_learner, is_terminal_in_use

_BAR_DELAY_SECONDS = 0.5
"""Work that takes less than this shows no bar."""


@contextmanager
def show_progress_bar(title: str) -> Iterator[Callable[[float | None, str], None]]:
    """Show a bar called `title` on stderr. Yields a function of the fraction done, if known, and a description."""
    if not sys.stderr.isatty() or is_terminal_in_use():
        yield lambda fraction, description: None
        return
    columns = (
        progress.TextColumn(title),
        progress.BarColumn(),
        progress.TextColumn("{task.description}"),
        progress.TimeElapsedColumn(),
    )
    bar = progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task, timer = bar.add_task("", total=None), Timer(_BAR_DELAY_SECONDS, bar.start)
    timer.start()
    try:
        yield lambda fraction, description: bar.update(
            task, total=None if fraction is None else 1, completed=fraction or 0, description=description
        )
    finally:
        timer.cancel()
        timer.join()
        if bar.live.is_started:
            with suppress(OSError):  # The terminal may have hung up, and the work must still be saved.
                bar.stop()


@contextmanager
def catch_interrupts() -> Iterator[Event]:
    """Yield an event that SIGINT, SIGTERM and SIGHUP set instead of ending the process, so that work can be kept."""
    interrupted = Event()
    numbers = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # nohup ignores it.
        numbers.append(signal.SIGHUP)

    def handle_signal(*_: object) -> None:
        interrupted.set()
        interrupt_stuck_learner()

    previous_handlers = {number: signal.signal(number, handle_signal) for number in numbers}
    try:
        yield interrupted
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)
