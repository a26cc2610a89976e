"""Immutable in-memory copies of whatever a user's learner keeps. They never leave the process.

pickle is used as a fast deep copy: a snapshot is taken for every frame, and most are never restored.
"""

import io
import operator
import pickle
from collections.abc import Callable, Mapping
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, Self

from gridq.engine.custom.tables import Row

type Bindings = Mapping[str, object]
"""The objects that the engine provides, by name. A snapshot refers to them, and is restored with those of its run."""


class Snapshot(NamedTuple):
    data: bytes
    shared_objects: list[object]
    """Code and open files, which are not copied."""

    @classmethod
    def from_value(cls, value: object, bindings: Bindings) -> Self:
        """Return a snapshot of `value`, which may refer to the objects in `bindings`."""
        pickler = _Pickler(buffer := io.BytesIO(), bindings)
        pickler.dump(value)
        return cls(buffer.getvalue(), pickler.shared_objects)

    def restore_value(self, bindings: Bindings) -> Any:
        """Return a new copy of the value, which refers to the objects in `bindings`."""
        return _Unpickler(self, bindings).load()


def rebuild_function(code: CodeType, namespace: dict[str, Any], defaults: Any, captured: list[Any]) -> FunctionType:
    """Return a function of `code` in `namespace`, with `defaults` and the `captured` values of its closure."""
    return FunctionType(code, namespace, None, defaults, tuple(map(CellType, captured)))


def _resolve_reference(key: str | int) -> object:
    """A placeholder, which `_Unpickler` replaces with a lookup of `key`."""
    raise NotImplementedError


def _rebind_closure(function: FunctionType, captured: list[Any]) -> FunctionType:
    return rebuild_function(function.__code__, function.__globals__, function.__defaults__, captured)


class _Shared(NamedTuple):
    value: object


class _Pickler(pickle.Pickler):
    def __init__(self, buffer: io.BytesIO, bindings: Bindings) -> None:
        super().__init__(buffer)
        self._names = {id(value): name for name, value in bindings.items()}
        self.shared_objects: list[object] = []

    def reducer_override(self, value: Any) -> Any:
        if id(value) in self._names:
            return _resolve_reference, (self._names[id(value)],)
        if isinstance(value, Row) and value.table is not None:
            return operator.getitem, (value.table, value.state)
        if isinstance(value, FunctionType) and value.__closure__:
            captured = [cell.cell_contents for cell in value.__closure__]
            if any(id(each) in self._names for each in captured):  # As in `lambda: self.q[0].copy()`.
                return _rebind_closure, (_Shared(value), captured)
        is_code = isinstance(value, FunctionType | ModuleType | type) and value is not _resolve_reference
        if is_code or isinstance(value, io.IOBase | _Shared):
            self.shared_objects.append(value.value if isinstance(value, _Shared) else value)
            return _resolve_reference, (len(self.shared_objects) - 1,)
        return NotImplemented


class _Unpickler(pickle.Unpickler):
    def __init__(self, snapshot: Snapshot, bindings: Bindings) -> None:
        super().__init__(io.BytesIO(snapshot.data))
        references: dict[str | int, object] = {**dict(enumerate(snapshot.shared_objects)), **bindings}  # type: ignore[dict-item]
        self._get_reference: Callable[[str | int], object] = references.__getitem__

    def find_class(self, module: str, name: str) -> Any:
        is_placeholder = (module, name) == (__name__, _resolve_reference.__name__)
        return self._get_reference if is_placeholder else super().find_class(module, name)
