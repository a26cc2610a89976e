"""What all tabs share: placing panes, reporting to the user, and the lifetime of a worker."""

from abc import abstractmethod
from collections.abc import Mapping
from functools import partial
from typing import ClassVar

from textual.binding import Binding
from textual.geometry import Region
from textual.message import Message
from textual.widget import Widget

from gridq.engine.catalog import AlgorithmReference, parse_setting
from gridq.engine.core.errors import InputError
from gridq.tui.controllers.learner_monitor import LoadLearners
from gridq.tui.controllers.messages import CopyText, NotifyUser, TaskFailed
from gridq.tui.controllers.recovery_store import RecoveryEntry
from gridq.tui.controllers.run_history import RunReplaced, RunRestored
from gridq.tui.controllers.worker import TrainingWorker
from gridq.tui.rendering.cell_buffer import Spans
from gridq.tui.screens.dialogs import Callback
from gridq.tui.tabs.pane_arrangement import hide_panes, maximize_pane
from gridq.tui.widgets.canvas import Canvas
lazy from gridq.engine.custom.loader import list_learner_files

type Placement = Mapping[Widget, Region | None]
"""The region of each pane, or None to hide it."""

_PANE_TITLES = frozendict(
    {
        name: f"the {name}"
        for name in (
            "world",
            "table",
            "curve",
            "settings",
            "update",
            "board",
            "agent",
            "chart",
            "text",
            "values",
            "output",
        )
    }
    | {
        "info": "the update",
        "gallery": "the runs",
        "runs": "the runs",
        "bands": "the curves",
        "figure": "the figure",
        "heat-map": "the heat map",
    }
)
"""By the id of each pane that can be hidden or maximized."""

# Its first key is free in the editor, in a game and in a text field, which all have a use for the usual ones.
RESTORE_BINDING = Binding(
    "ctrl+r,ctrl+z",
    "restore_run",
    show=False,
    tooltip="Undo a reset, a restart or a branch; again for the run before that",
)


class Tab(Widget, can_focus=True):
    HELP_TEXT: ClassVar[str]
    HAS_TEXT_AT_TOP: ClassVar[bool] = False
    """If so, toasts appear at the bottom."""

    class StatusChanged(Message):
        """The subtitle or the status may have changed."""

    def __init__(self) -> None:
        super().__init__()
        self.worker: TrainingWorker | None = None
        self._placement: Placement = {}
        self._last_toast_text = ""
        self.hidden_panes: set[Widget] = set()
        self.maximized_pane: Widget | None = None
        self.is_presenting = False
        """Whether the tab has the whole terminal, without the two bars."""

    @abstractmethod
    def compute_placement(self, area: Region) -> Placement:
        """Return where each pane goes in `area`."""

    def watch_has_focus(self, _has_focus: bool) -> None:
        """Skip Textual's restyling of every descendant: no style rule depends on a tab's focus."""

    def get_subtitle(self) -> str:
        return ""

    def get_help_text(self) -> str:
        return self.HELP_TEXT

    def get_status(self) -> Spans:
        return ()

    def get_commands(self) -> Mapping[str, Callback]:
        """Return what the command palette offers beyond the key bindings."""
        return {}

    def list_recovery_entries(self) -> list[RecoveryEntry]:
        """Return the work, outside the workspace, that a crash would lose. Called from another thread."""
        return []

    def set_active(self, is_active: bool) -> None:
        """Called when the user switches to this tab, or away from it if not `is_active`."""
        if self.worker:
            self.worker.is_visible = is_active
            self.worker.request_frame()

    def handle_reload(self) -> None:
        """Called when the file of a user's learner has a new version."""

    def defer_until_loaded(self, query: str, retry: Callback) -> bool:
        """If the typed `query` names a learner's file that is not loaded, load it, call `retry`, and return True."""
        paths = list_learner_files(query) if ".py" in query.lower() else []
        if paths := [path for path in paths if not isinstance(parse_setting("algo", path), AlgorithmReference)]:
            self.post_message(LoadLearners(paths, retry))
        return bool(paths)

    def arrange_panes(self) -> None:
        # Before the first layout a tab has no size, but it always fills the screen between the two bars.
        area = Region(0, 0, self.app.size.width, self.app.size.height - 2 * (not self.is_presenting))
        placement = self.compute_placement(area)
        if self.maximized_pane:
            placement = maximize_pane(placement, self.maximized_pane)
        elif self.hidden_panes:
            placement = hide_panes(placement, self.hidden_panes)
        if placement == self._placement:
            return
        self._placement = placement
        for pane, region in placement.items():
            pane.display = region is not None
            if region is not None:
                pane.styles.offset, pane.styles.width, pane.styles.height = region.offset, region.width, region.height
        if self.worker:  # A pane that has appeared may need data that the last frame lacks.
            self.worker.request_frame()

    def list_pane_commands(self) -> dict[str, Callback]:
        """Return the commands that maximize, hide and show the panes."""
        panes = {_PANE_TITLES[pane.id]: pane for pane in self._placement if pane.id in _PANE_TITLES}
        commands: dict[str, Callback] = {}
        if self.maximized_pane or self.hidden_panes:
            commands["Show all panes"] = partial(self._set_arrangement, set(), None)
        for title, pane in panes.items():
            if pane is not self.maximized_pane:
                commands[f"Maximize {title}"] = partial(self._set_arrangement, self.hidden_panes - {pane}, pane)
        for title, pane in panes.items():
            verb = "Show" if pane in self.hidden_panes else "Hide"
            commands[f"{verb} {title}"] = partial(self._set_arrangement, self.hidden_panes ^ {pane}, None)
        return commands

    def reveal_pane(self, pane: Widget) -> None:
        """Undo whatever choice of the user's keeps `pane` off the screen."""
        self._set_arrangement(self.hidden_panes - {pane}, pane if self.maximized_pane is pane else None)

    def _set_arrangement(self, hidden_panes: set[Widget], maximized_pane: Widget | None) -> None:
        self.hidden_panes, self.maximized_pane = hidden_panes, maximized_pane
        self.redraw_panes()
        if any(pane.has_focus_within and not pane.display for pane in self._placement):
            self.focus()

    def redraw_panes(self) -> None:
        if self.is_mounted:
            self.arrange_panes()
            for pane in self.children:
                if isinstance(pane, Canvas):
                    pane.redraw_content()
            self.post_status()

    def post_status(self) -> None:
        self.app.post_message(self.StatusChanged())

    def call_after_paint(self, callback: Callback) -> None:
        """Defer the slow `callback` until the first frame is out. One refresh lays panes out, the next paints them."""
        self.call_after_refresh(self.call_after_refresh, callback)

    def notify_user(self, text: object, is_error: bool = False) -> None:
        """Show `text` in a toast, styled as an error if `is_error`, for long enough to read."""
        severity, timeout = "error" if is_error else "information", 4 + len(str(text)) / 25
        if str(text) == self._last_toast_text:
            self.app.clear_notifications()
        self._last_toast_text = str(text)
        for screen in self.app.screen_stack:  # The tab may not be mounted yet.
            screen.query("ToastRack").set_class(self.HAS_TEXT_AT_TOP, "-bottom")
        self.app.notify(str(text), severity=severity, markup=False, timeout=timeout)  # type: ignore[arg-type]

    def on_mount(self) -> None:
        self.arrange_panes()
        if self.worker:
            self.call_after_paint(self.worker.start)

    def on_unmount(self) -> None:
        if self.worker:
            self.worker.close()

    def on_resize(self) -> None:
        self.arrange_panes()

    def on_task_failed(self, message: TaskFailed) -> None:
        if not isinstance(message.error, InputError):
            raise message.error
        self.notify_user(message.error, is_error=True)

    def on_compilation_changed(self) -> None:
        self.redraw_panes()

    def on_notify_user(self, message: NotifyUser) -> None:
        self.notify_user(message.text)

    def on_run_replaced(self, message: RunReplaced) -> None:
        self.app.clear_notifications()
        self.notify_user(f"New {'branch' if message.is_branch else 'run'}. ctrl+r brings the old one back.")

    def on_run_restored(self, message: RunRestored) -> None:
        self.app.clear_notifications()
        algorithm = message.problem.learner_class
        position = f"{algorithm.step_noun} {message.step_count:,}"
        self.notify_user(f"Back to {algorithm.title} at {position}. ctrl+r goes to the next kept run.")

    def on_copy_text(self, message: CopyText) -> None:
        self.app.copy_to_clipboard(message.text)
        self.notify_user("Copied." if "\n" in message.text else f"Copied: {message.text}")
