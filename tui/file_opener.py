"""Choosing maps, saved runs and recovery copies, and loading them off the event loop."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import partial
from typing import Any

from textual.app import App
from textual.message import Message

from gridq.engine.api.run import Run
from gridq.engine.catalog import LOADED_FILES
from gridq.engine.core.archives import is_saved_run
from gridq.engine.formats.ambiguity import AmbiguousFile
from gridq.engine.settings.specs import Overrides
from gridq.engine.training.problem import load_valid_problem
from gridq.tui.controllers.messages import OpenProblem, TaskFailed
from gridq.tui.controllers.recovery import RecoveryWriter
from gridq.tui.controllers.recovery_store import CopySummary, list_copies, load_copy
from gridq.tui.controllers.services import ThreadGroup
from gridq.tui.controllers.workspace import Session, Workspace
from gridq.tui.launch_options import is_game
from gridq.tui.screens.dialogs import Callback, Menu
from gridq.tui.tabs.base import Tab
lazy from gridq.engine.io.runs import load_timeline
lazy from gridq.tui.screens.picker import MapPicker
lazy from gridq.tui.screens.reading_picker import ReadingPicker

_BLOCKING_SECONDS = 0.05
"""A file that loads within this time is open before the next key of a burst is handled."""


@dataclass
class SessionChosen(Message):
    """The user has asked for a map that is already open."""

    session: Session


class GameChosen(Message):
    pass


class FileOpener:
    def __init__(
        self,
        app: App[Any],
        get_tab: Callable[[], Tab],
        workspace: Workspace,
        threads: ThreadGroup,
        recovery: RecoveryWriter,
    ) -> None:
        """Post to `app` what is loaded on `threads`, unless `workspace` has it. `get_tab` returns the current tab.

        `recovery` takes over the copies that are restored.
        """
        self._app, self._get_tab, self._workspace = app, get_tab, workspace
        self._threads, self._recovery = threads, recovery
        self._loading: Future[Callback] | None = None

    @property
    def is_loading(self) -> bool:
        return self._loading is not None

    def ask_map(self) -> None:
        problems = {name: session.problem for name, session in self._workspace.sessions.items()}
        self._app.push_screen(MapPicker(problems, self.open_file, self.ask_recovery if list_copies() else None))

    def ask_recovery(self) -> None:
        choices: dict[str, Callback] = {
            f"{number}  {summary.label}": partial(self._start_loading, "the copy", partial(self._load_copy, summary))
            for number, summary in enumerate(list_copies(), 1)
        }
        if choices:
            self._app.push_screen(Menu("Recover unsaved work", choices))
        else:
            self._get_tab().notify_user("There is nothing to recover.")

    def open_file(self, name: str, overrides: Overrides = frozendict()) -> None:
        """Open the saved run called `name`, or the map under `overrides`. An open map comes back with its run."""
        if session := self._workspace.find_session(name):
            self._loading = None
            self._app.post_message(SessionChosen(session))
        else:
            self._start_loading(name, partial(self._load_file, name, overrides))

    def _start_loading(self, name: str, load_file: Callable[[], Callback]) -> None:
        """Call `load_file` on a new thread, and its result on the event loop, unless a later request supersedes it."""
        future = self._loading = self._threads.submit_call(load_file)
        if wait([future], _BLOCKING_SECONDS).done:
            self._finish_loading(future)
        else:
            self._get_tab().notify_user(f"Opening {name}…")
            future.add_done_callback(lambda _: self._app.call_later(self._finish_loading, future, has_notice=True))

    def _finish_loading(self, future: Future[Callback], has_notice: bool = False) -> None:
        if future is not self._loading:
            return
        self._loading = None
        if has_notice:
            self._app.clear_notifications()
        try:
            future.result()()
        except Exception as error:
            self._get_tab().post_message(TaskFailed(error))

    def _load_file(self, name: str, overrides: Overrides) -> Callback:
        if is_saved_run(name):
            timeline = load_timeline(name, Run, list(LOADED_FILES.values()))
            return lambda: self._app.post_message(OpenProblem(timeline.run.problem, name, timeline))
        try:
            problem = load_valid_problem(name, overrides)
        except AmbiguousFile as error:
            readings = error.readings
            return lambda: self._app.push_screen(
                ReadingPicker(name, overrides, readings, partial(self.open_file, name))
            )
        return lambda: self._app.post_message(GameChosen() if is_game(problem) else OpenProblem(problem, name))

    def _load_copy(self, summary: CopySummary) -> Callback:
        copy, entries = load_copy(summary)

        def open_entries() -> None:
            for name, timeline, has_edits in entries:
                self._app.post_message(OpenProblem(timeline.run.problem, name, timeline, has_unsaved_edits=has_edits))
            self._app.call_later(self._recovery.supersede_copy, copy)

        return open_entries
