"""A failure of a user's code, located in the user's file."""

import linecache
import traceback
from collections.abc import Iterable
from types import FrameType
from typing import Any, Self

from gridq.engine.core.errors import InputError, suggest_name
from gridq.engine.learners.context import Context, Transition

INTERRUPTED_CAUSE = "interrupted"


def _describe_missing_attribute(argument: Transition | Context, name: str) -> str:
    """Return the error for reading `name` of `argument`, with the attributes that could have been meant."""
    is_transition = isinstance(argument, Transition)
    names = Transition._fields if is_transition else ("alpha", "gamma", "epsilon", "random()", "get_alpha(n)")
    hint = suggest_name(name, names) or f"; it has {', '.join(names)}"
    if is_transition and name == "done":
        hint = "; use terminated or truncated"
    return f"AttributeError: {type(argument).__name__.lower()} has no {name!r}{hint}"


class LearnerStopped(BaseException):
    """Raised inside a learner to stop it. It is no `Exception`, so that the learner is unlikely to catch it."""

    def __init__(self, reason: str = "stopped", frame: FrameType | None = None) -> None:
        """Record the `reason`, and the stack of `frame` in case the exception cannot be delivered."""
        super().__init__(reason)
        self.stack = list(traceback.walk_stack(frame))[::-1] if frame else []


class LearnerError(InputError):
    """Its `__cause__` is the original exception."""

    source_line = ""
    step_number: int | None = None
    """Counted from 1."""
    transition: Transition | None = None
    """The argument of `update`, if that failed."""
    state: int | None = None
    """The argument of `select_action`, if that failed."""
    situation = ""
    """The step and its transition, in the world's own names."""

    @classmethod
    def from_exception(cls, error: BaseException, path: str, label: str) -> Self:
        """Return `error` at its innermost line in the file `path`, which the message calls `label`."""
        frames: Iterable[tuple[FrameType, int]] = traceback.walk_tb(error.__traceback__)
        cause = f"{type(error).__name__}: {error}".removesuffix(": ")
        if isinstance(error, AttributeError) and error.name and isinstance(error.obj, Transition | Context):
            cause = _describe_missing_attribute(error.obj, error.name)
        if isinstance(error, LearnerStopped):
            frames, cause = error.stack or frames, str(error)
        lines: list[int | None] = [line for frame, line in frames if frame.f_code.co_filename == path]
        if isinstance(error, SyntaxError) and error.filename == path:
            lines, cause = [error.lineno], f"{type(error).__name__}: {error.msg}"
        located = cls(cause, label, lines[-1] if lines else None)
        located.source_line = linecache.getline(path, located.line or 0).strip()
        located.__cause__ = error
        return located

    def __str__(self) -> str:
        return super().__str__() + f"; {self.situation}" * bool(self.situation)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.args, vars(self)
