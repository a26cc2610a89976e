"""What controllers post to their tab, usually from another thread, and what tabs post to the app."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from textual.message import Message

from gridq.engine.training.problem import Problem

if TYPE_CHECKING:  # Declaring a field would load a lazy import.
    from gridq.engine.api.run import Run
    from gridq.engine.training.timeline import Timeline

type PostMessage = Callable[[Message], object]
"""Safe to call from any thread."""


@dataclass
class FrameReady(Message, bubble=False):
    frame: Any


class CompilationChanged(Message, bubble=False):
    """The worker has started or finished compiling."""


@dataclass
class TaskFailed(Message, bubble=False):
    error: Exception


@dataclass
class NotifyUser(Message, bubble=False):
    text: str


@dataclass
class CopyText(Message, bubble=False):
    text: str


@dataclass
class OpenProblem(Message):
    """Asks the app to show a problem in its own tab."""

    problem: Problem
    name: str
    timeline: Timeline[Run] | None = None
    """A run to continue; by default a new one."""
    seek_step: int | None = None
    opens_editor: bool = False
    has_unsaved_edits: bool = False
