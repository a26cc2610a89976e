"""The maps that are open, each with its run."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from gridq.engine.analysis.custom_learner import get_failure
from gridq.engine.analysis.frame import FrameRequest
from gridq.engine.api.run import Run
from gridq.engine.core.errors import InputError
from gridq.engine.formats.loader import find_map
from gridq.engine.training.problem import Problem
from gridq.engine.training.timeline import Timeline
from gridq.engine.worlds.base import World
from gridq.tui.controllers.cursor import RunCursor
from gridq.tui.controllers.recovery_store import RecoveryEntry
from gridq.tui.controllers.run_history import RunHistory
from gridq.tui.rendering.scene import ViewState

type _Cursor = RunCursor  # Declaring a field would load a lazy import, but an alias is evaluated on demand.


@dataclass(eq=False)
class Session:
    """Everything about one open map that is kept while another is shown."""

    problem: Problem
    """That of the frame on screen."""
    cursor: _Cursor | None = None
    view_state: ViewState = field(default_factory=ViewState)
    request: FrameRequest = field(default_factory=FrameRequest)
    pending_settings: dict[str, Any] = field(default_factory=dict)
    """Changes that take effect at the next reset."""
    undo_stack: list[Problem] = field(default_factory=list)
    redo_stack: list[Problem] = field(default_factory=list)
    draft: Problem | None = None
    """The latest edit, until a frame shows that the run has it."""
    applied_draft: Problem | None = None
    """The last draft that the worker has applied."""
    history: RunHistory = field(default_factory=RunHistory)
    saved_path: str | None = None

    def __post_init__(self) -> None:
        self.saved_world: World | None = self.latest_world
        """None if the map was recovered with edits."""

    @property
    def latest_world(self) -> World:
        """The map with every edit, even if the run has been rewound to before some."""
        if draft := self.draft:
            return draft.world.base_world
        return self.cursor.snapshot.latest_world if self.cursor else self.problem.world.base_world

    @property
    def has_unsaved_edits(self) -> bool:
        return self.latest_world is not self.saved_world

    def list_recovery_entries(self, name: str) -> list[RecoveryEntry]:
        """Return the work that a crash would lose, under `name`. Safe to call from any thread."""
        entries, world = [], self.latest_world
        snapshot = self.cursor.snapshot if self.cursor else None
        snapshot = None if snapshot and get_failure(snapshot.run.state) else snapshot  # That cannot be saved.
        if snapshot:
            is_edited = snapshot.run.problem.world.base_world is not self.saved_world
            entries += [RecoveryEntry(name, snapshot, is_edited)] * (is_edited or snapshot.run.updates > 0)
        # A saved run ends at its current step, so a later edit needs a run of its own.
        if world is not self.saved_world and not (snapshot and snapshot.run.problem.world.base_world is world):
            entries.append(RecoveryEntry(name, _create_empty_timeline(world), has_unsaved_edits=True))
        return entries


class Workspace:
    def __init__(self, problem: Problem, timeline: Timeline[Run] | None = None) -> None:
        """Begin with a session for `problem`, which continues `timeline` if that is given."""
        self.sessions: dict[str, Session] = {}
        self.current = self.add_session(problem, problem.world.name, timeline)
        """The Grid tab's session, from which Compare and Sweep start."""

    def add_session(self, problem: Problem, name: str, timeline: Timeline[Run] | None = None) -> Session:
        """Return a new session for `problem` and any `timeline`, listed under `name` or a variant of it."""
        while name in self.sessions:
            name += "′"
        session = self.sessions[name] = Session(problem, RunCursor.from_timeline(timeline) if timeline else None)
        return session

    def find_session(self, name: str) -> Session | None:
        """Return the session called `name`, or the one that has the same map file open."""
        if name in self.sessions:
            return self.sessions[name]
        for session_name, session in self.sessions.items():
            with suppress(InputError):
                if session_name == session.problem.world.name and find_map(session_name).samefile(find_map(name)):
                    return session
        return None

    def list_recovery_entries(self) -> list[RecoveryEntry]:
        """Return the work in all sessions, that of the current one last. Safe to call from any thread."""
        sessions = sorted(self.sessions.copy().items(), key=lambda item: item[1] is self.current)
        return [*session.list_recovery_entries(name) for name, session in sessions]


@lru_cache(maxsize=4)
def _create_empty_timeline(world: World) -> Timeline[Run]:
    """Cached, so that an unchanged edit is written only once."""
    return Timeline(Run(Problem(world)))
