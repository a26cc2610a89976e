"""Users' learners in the app: loading their files, reloading them when saved, and noticing a stuck one."""

import math
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Event

from textual.message import Message

from gridq.engine.catalog import LOADED_FILES
from gridq.engine.core.errors import InputError
from gridq.engine.custom.execution import Supervision, get_execution, supervise_learners
from gridq.tui.controllers.messages import PostMessage
from gridq.tui.controllers.services import ThreadGroup
lazy from gridq.engine.custom.loader import load_learner

_POLL_SECONDS = 0.25
MIN_STUCK_SECONDS = 2


@dataclass
class LoadLearners(Message):
    """Asks the app to run files that the user has picked or typed."""

    paths: Sequence[str]
    on_loaded: Callable[[], object]


@dataclass
class LearnerReloaded(Message):
    name: str
    error: InputError | None = None


class StuckTimeChanged(Message):
    pass


class LearnerMonitor:
    def __init__(self, threads: ThreadGroup, post_message: PostMessage) -> None:
        """Work on threads from `threads`, and report by `post_message`."""
        self._threads, self._post_message = threads, post_message
        self.stuck_seconds = 0
        """How long a learner's step has taken so far, if that is too long; otherwise 0."""
        self._sources: dict[str, bytes] = {}
        """What was last read from each file, which may have failed to load."""
        self._closed: Event | None = None
        self._exit_stack = ExitStack()

    @property
    def is_watching(self) -> bool:
        return self._closed is not None

    def start_watching(self) -> None:
        """Detach learners from the terminal, and begin to poll. Call this before any of their code runs."""
        if self._closed is None:
            self._closed = Event()
            self._exit_stack.enter_context(supervise_learners(Supervision(is_detached=True)))
            self._threads.start_thread(partial(self._poll_until, self._closed))

    def close(self) -> None:
        """Stop polling, and stop any learner that is running, so that pending saves can finish."""
        if self._closed:
            self._closed.set()
            self.stop_learner("stopped by quitting", only_if_stuck=True)
        self._exit_stack.close()

    def load_files(self, paths: Sequence[str], on_done: Callable[[InputError | None], object]) -> None:
        """Load `paths` in the background, and then call `on_done` there with the error, if any."""

        def load_all() -> None:
            try:
                for path in paths:
                    load_learner(path)
            except InputError as error:
                on_done(error)
            else:
                on_done(None)

        self.start_watching()
        self._threads.start_thread(load_all)

    def stop_learner(self, reason: str, only_if_stuck: bool = False) -> None:
        """Stop the learner that is running, giving `reason`; if `only_if_stuck`, only one in a long step."""
        if (execution := get_execution()) and (not only_if_stuck or execution.step_seconds > _POLL_SECONDS):
            execution.request_stop(reason)

    def _poll_until(self, closed: Event) -> None:
        previous_sources: dict[str, bytes] = {}
        while not closed.wait(_POLL_SECONDS):
            execution = get_execution()
            seconds = execution.step_seconds if execution else 0
            seconds = math.floor(seconds) if seconds >= MIN_STUCK_SECONDS else 0
            if seconds != self.stuck_seconds:
                self.stuck_seconds = seconds
                self._post_message(StuckTimeChanged())
            for path, reference in LOADED_FILES.copy().items():
                loaded_source = reference.learner_class.definition.source  # type: ignore[attr-defined]
                with suppress(OSError):  # An editor may replace the file by deleting it first.
                    source = Path(path).read_bytes()
                    is_settled, previous_sources[path] = previous_sources.get(path) == source, source
                    if is_settled and source != self._sources.setdefault(path, loaded_source):
                        self._sources[path] = source
                        self._reload_file(str(reference))

    def _reload_file(self, name: str) -> None:
        self.stop_learner("stopped by a new version of the file", only_if_stuck=True)
        self.load_files([name], lambda error: self._post_message(LearnerReloaded(name, error)))
