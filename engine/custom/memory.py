"""Everything that a run of a user's learner holds besides its tables."""

import copy
from collections import deque
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from gridq.engine.core.arrays import Array
from gridq.engine.core.errors import InputError
from gridq.engine.core.mdp import Mdp
from gridq.engine.custom.definition import Definition
from gridq.engine.custom.errors import LearnerError
from gridq.engine.custom.global_state import RandomStates
from gridq.engine.custom.snapshot import Bindings, Snapshot
from gridq.engine.custom.tables import Write
from gridq.engine.learners.storage import MdpChange
lazy from gridq.engine.custom import codec

MAX_PRINTED_LINE_COUNT = 200
_MAX_LINE_LENGTH = 500


class PrintedLine(NamedTuple):
    step_number: int
    """0 before the first step."""
    text: str


class Contents(NamedTuple):
    """The mutable Python objects of a run."""

    attributes: dict[str, Any]
    initial_values: dict[str, Any]
    """What `__init__` gave each scalar attribute, and the shape that it gave each array."""
    variables: dict[str, Any]
    """The globals of the user's module."""
    terminal_rows: dict[int, Array]
    random_states: RandomStates


class Memory:
    """A `Storage`. It holds its contents live while its run advances, and as a snapshot in a copy."""

    def __init__(self, definition: Definition, bindings: Bindings) -> None:
        """Create the memory of a learner of `definition` with `bindings`, before its `__init__` has run."""
        self.definition, self.bindings = definition, bindings
        self.contents: Contents | None = None
        self.snapshot: Snapshot | None = None
        self.change: MdpChange | None = None
        """A live change that the contents have yet to be carried over."""
        self.is_from_other_source = False
        """Whether the contents were saved by another version of the file, and have yet to be carried over."""
        self.was_source_edited = False
        """Whether they have been."""
        self.writes: list[Write] = []
        """Those of the last step."""
        self.has_logged_update = False
        """Whether the last step called `context.log_update` itself."""
        self.pending_step_count = 0
        self.printed_lines: deque[PrintedLine] = deque(maxlen=MAX_PRINTED_LINE_COUNT)
        self._is_line_open = False
        self.failure: LearnerError | None = None
        """Once set, the run cannot go on, though an earlier checkpoint can."""

    @property
    def is_initialized(self) -> bool:
        return bool(self.contents or self.snapshot)

    def append_text(self, step_number: int, text: str) -> None:
        """Record that step number `step_number` printed `text`."""
        if self._is_line_open and text:
            step_number, beginning = self.printed_lines.pop()
            text = beginning + text
        self._is_line_open = not text.endswith("\n") if text else self._is_line_open
        self.printed_lines.extend(PrintedLine(step_number, line[:_MAX_LINE_LENGTH]) for line in text.splitlines())

    def take_snapshot(self) -> Snapshot | None:
        """Return a snapshot of the contents, or None if `__init__` has not run."""
        if self.snapshot is None and (contents := self.contents):
            try:
                self.snapshot = Snapshot.from_value(contents, self.bindings)
            except Exception as error:
                if not self.failure:  # Code that was stopped may still be changing its objects.
                    raise self._describe_uncopyable(contents, error) from error
        return self.snapshot

    def _describe_uncopyable(self, contents: Contents, error: Exception) -> LearnerError:
        culprit = "an attribute"
        attributes = {f"self.{name}": value for name, value in contents.attributes.items()}
        for name, value in (attributes | contents.variables).items():
            try:
                Snapshot.from_value(value, self.bindings)
            except Exception:
                culprit = name
        self.failure = LearnerError(f"{culprit} cannot be copied for rewind: {error}", self.definition.label)
        return self.failure

    def count_bytes(self) -> int:
        return len(snapshot.data) if (snapshot := self.take_snapshot()) else 0

    def copy(self) -> Self:
        self.take_snapshot()
        memory = copy.copy(self)
        memory.contents, memory.writes, memory.printed_lines = None, list(self.writes), self.printed_lines.copy()
        return memory

    def get_arrays(self) -> dict[str, Array]:
        if self.failure:
            raise InputError("a run cannot be saved at the step where its learner failed; rewind it first")
        snapshot = self.take_snapshot()
        record = {
            "class": self.definition.user_class.__name__,
            "source_digest": self.definition.source_digest,
            "contents": snapshot and tuple(snapshot.restore_value(self.bindings)),
            "writes": self.writes,
            "has_logged_update": self.has_logged_update,
            "pending_step_count": self.pending_step_count,
        }
        return {"json": np.frombuffer(codec.encode_value(record, self.definition, self.bindings), np.uint8)}

    def load_arrays(self, arrays: Mapping[str, Array], mdp: Mdp) -> Self:
        """See `Storage.load_arrays` for `arrays` and `mdp`."""
        record = codec.decode_value(arrays["json"].tobytes(), self.definition, self.bindings)
        if record["class"] != (name := self.definition.user_class.__name__):
            raise InputError(f"this run was trained by the class {record['class']}, not by {name}")
        memory = self.copy()
        if record["contents"]:
            contents = Contents._make([*record["contents"][:-1], RandomStates(*record["contents"][-1])])
            memory.snapshot = Snapshot.from_value(contents, self.bindings)
        memory.is_from_other_source = record["source_digest"] != self.definition.source_digest
        memory.writes = [Write(*each) for each in record["writes"]]
        if any(not 0 <= each.state < mdp.state_count for each in memory.writes):
            raise ValueError("the state of a write is out of range")
        memory.has_logged_update = bool(record["has_logged_update"])
        memory.pending_step_count = int(record["pending_step_count"])
        return memory

    def inherit_entries(self, previous: Self, change: MdpChange) -> Self:
        """See `Storage.inherit_entries` for `previous` and `change`."""
        memory = previous.copy()
        memory.change, memory.writes = change, []
        return memory
