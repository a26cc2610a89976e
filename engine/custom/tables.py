"""The tables that a user's learner sees as `self.q` and `self.v`. They index like arrays, and log every write."""

import operator
from collections.abc import Callable, Iterator
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from gridq.engine.core.arrays import Floats
from gridq.engine.core.mdp import Mdp
from gridq.engine.learners.context import NO_ACTION
from gridq.engine.learners.storage import MdpChange
from gridq.engine.learners.tables import ActionValues, StateValues


class Write(NamedTuple):
    state: int
    action: int | None
    """An index into the legal actions of `state`; None for a write to V."""
    old_value: float
    new_value: float


def _make_in_place_method(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def apply_in_place(self: Any, operand: Any) -> Any:
        self[...] = operation(np.asarray(self), operand)
        return self

    return apply_in_place


class Row(np.ndarray):
    """A live view of one state's action values. It is read-only to numpy, so that no write can bypass the log."""

    table: ActionTable | None = None
    """None in a copy or a slice, which is an ordinary array."""
    state: int

    def __setitem__(self, key: Any, value: Any) -> None:
        if self.table is None:
            super().__setitem__(key, value)
        else:
            self.table[self.state, key] = value

    def __iter__(self) -> Iterator[Any]:
        values: list[Any] = self.tolist()
        return iter(values)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array

    def __repr__(self) -> str:
        return repr(np.asarray(self))

    def fill(self, value: Any) -> None:
        self[...] = value

    __iadd__, __isub__ = _make_in_place_method(operator.add), _make_in_place_method(operator.sub)
    __imul__, __itruediv__ = _make_in_place_method(operator.mul), _make_in_place_method(operator.truediv)


class LoggedTable[T: (ActionValues, StateValues)](NDArrayOperatorsMixin):
    """Arithmetic on a whole table works on a dense copy, and `table += x` logs the entries that change."""

    shape: tuple[int, ...]
    dtype = np.dtype(np.float64)

    def __init__(self, storage: T, mdp: Mdp, writes: list[Write] | None) -> None:
        """Wrap `storage`, a table for `mdp`, appending each write to `writes` unless that is None."""
        self.storage: T = storage
        self.mdp, self.writes = mdp, writes
        self.terminal_rows: dict[int, Floats] = {}
        """The rows of states with no actions. They are created on first access."""
        self._values: Any = memoryview(storage.values)

    def __getattr__(self, name: str) -> Any:
        """Provide the methods of `storage`, which the built-in learners use, and then those of an array."""
        if name.startswith("_") or name == "storage":
            raise AttributeError(name)
        if hasattr(self.storage, name):
            return getattr(self.storage, name)
        if hasattr(np.ndarray, name):
            return getattr(np.asarray(self), name)
        raise AttributeError(f"a table has no attribute {name!r}; index it like an array")

    def __getitem__(self, key: Any) -> Any:
        entries = np.asarray(self)
        entries.flags.writeable = False  # A write to a view of this copy would be lost.
        return entries[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        old_values = np.asarray(self)
        new_values = old_values.copy()
        new_values[key] = value
        changed_mask = (new_values != old_values) & self._get_writable_mask(new_values)
        indices = [axis.tolist() for axis in np.nonzero(changed_mask)]
        keys = zip(*indices, strict=True) if len(indices) > 1 else indices[0]
        for entry, new_value in zip(keys, new_values[changed_mask].tolist(), strict=True):
            self[entry] = new_value

    def _get_writable_mask(self, new_values: Floats) -> Any:
        return True

    def __len__(self) -> int:
        return self.mdp.state_count

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, key: Any) -> bool:
        """As in a dictionary that has every key, so that `if state not in self.q` initializes nothing."""
        return True

    def __repr__(self) -> str:
        return repr(np.asarray(self))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        arrays = [np.asarray(each) if isinstance(each, LoggedTable) else each for each in inputs]
        if method == "at" and inputs[0] is self:
            ufunc.at(*arrays)
            self[...] = arrays[0]
            return None
        if options.get("out", (None,))[0] is not self:
            return getattr(ufunc, method)(*arrays, **options)
        self[...] = getattr(ufunc, method)(*arrays, **options | {"out": (np.asarray(self),)})
        return self

    def fill(self, value: float) -> None:
        """Write `value` to every entry."""
        self[...] = value

    def copy(self) -> Self:
        """Return an independent table, whose writes are not logged."""
        table = type(self)(self.storage.copy(), self.mdp, None)
        table.terminal_rows = {state: row.copy() for state, row in self.terminal_rows.items()}
        return table

    def __deepcopy__(self, memo: Any) -> Self:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.storage, self.mdp, None), {"terminal_rows": self.terminal_rows}

    def inherit_entries(self, previous: Self, change: MdpChange) -> Self:
        """See `Storage.inherit_entries` for `previous` and `change`."""
        self.storage.inherit_entries(previous.storage, change)
        return self

    def _validate_state(self, state: Any) -> int:
        if not 0 <= state < self.mdp.state_count:
            raise IndexError(f"state must be in [0, {self.mdp.state_count - 1}], got {state}")
        return int(state)


class ActionTable(LoggedTable[ActionValues]):
    """Q, as `q[state, action]` or `q[state][action]`. A state with no actions has a row as long as the longest."""

    def __init__(self, storage: ActionValues, mdp: Mdp, writes: list[Write] | None) -> None:
        super().__init__(storage, mdp, writes)
        self.shape = mdp.state_count, int(mdp.action_counts.max(initial=1))
        self._offsets: Any = memoryview(storage.action_offsets)
        self._maxima: Any = memoryview(storage.maxima)
        self._rows: dict[int, Row] = {}

    def __getitem__(self, key: Any) -> Any:
        try:
            if type(key) is not tuple:
                return self._rows[key]
            state, action = key
            first = self._offsets[state]
            if state >= 0 <= action < self._offsets[state + 1] - first:
                return self._values[first + operator.index(action)]
        except LookupError, TypeError, ValueError:
            pass
        if (parts := self._split_key(key)) is None:
            return super().__getitem__(key)
        row = self._get_row(parts[0])
        return row if _is_whole_row(parts[1]) else row[parts[1]]

    def __setitem__(self, key: Any, value: Any) -> None:
        try:
            state, action = key if type(key) is tuple else ()
            first, end = self._offsets[state], self._offsets[state + 1]
            is_entry = state >= 0 <= (action := operator.index(action)) < end - first
        except LookupError, TypeError, ValueError:
            is_entry = False
        if not is_entry:
            self._write_entries(key, value)
            return
        values = self._values
        old_value, values[first + action] = values[first + action], _convert_value(value)
        self._maxima[state] = max(values[first:end])
        if self.writes is not None:
            self.writes.append(Write(int(state), action, old_value, values[first + action]))

    def _write_entries(self, key: Any, value: Any) -> None:
        if (parts := self._split_key(key)) is None:
            super().__setitem__(key, value)
            return
        state, selector = parts
        row = self._get_row(state)
        if value is row:  # `q[state] += x` has written through the row already.
            return
        new_values = np.array(row)
        new_values[selector] = value if np.ndim(value) else _convert_value(value)
        for action in np.atleast_1d(np.arange(len(row))[selector]).tolist():
            if state not in self.terminal_rows:
                self[state, action] = new_values[action]
                continue
            if self.writes is not None:
                self.writes.append(Write(state, action, float(row[action]), float(new_values[action])))
            self.terminal_rows[state][action] = new_values[action]

    def _split_key(self, key: Any) -> tuple[int, Any] | None:
        """Return the one state of `key` and its selector of actions, or None if it selects several states."""
        state, selector = key if type(key) is tuple and len(key) == 2 else (key, ...)
        if not isinstance(state, Integral):
            if isinstance(state, slice | list | np.ndarray) or state is ...:
                return None
            raise TypeError(f"a state is an integer, got {state!r}")
        state = self._validate_state(state)
        count = self._offsets[state + 1] - self._offsets[state]
        if isinstance(selector, Integral) and count and not 0 <= int(selector) < count:
            hint = "; next_action needs `needs_next_action = True`" * (int(selector) == NO_ACTION)
            raise IndexError(f"action must be in [0, {count - 1}] in state {state}, got {selector}{hint}")
        if selector is None or isinstance(selector, float | str):
            raise TypeError(f"an action is an integer, got {selector!r}")
        return state, selector

    def _get_row(self, state: int) -> Row:
        if state not in self._rows:
            values = self.storage.values[self._offsets[state] : self._offsets[state + 1]]
            if not len(values):
                values = self.terminal_rows.setdefault(state, np.full(self.shape[1], self._maxima[state]))
            row = self._rows[state] = values.view(Row)
            row.table, row.state, row.flags.writeable = self, state, False
        return self._rows[state]

    def _get_writable_mask(self, new_values: Floats) -> Any:
        """A write of `new_values` to several states can zero a terminal row, but gives it no other value."""
        return self._get_entry_mask() | ((new_values == 0) & ~self.mdp.has_actions[:, None])

    def _get_entry_mask(self) -> Any:
        return np.arange(self.shape[1]) < self.mdp.action_counts[:, None]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        """Return a dense copy, in which an illegal action has the value 0."""
        dense = np.zeros(self.shape)
        dense[self._get_entry_mask()] = self.storage.values
        dense[~self.mdp.has_actions] = self.storage.maxima[~self.mdp.has_actions, None]
        for state, row in self.terminal_rows.items():
            dense[state] = row
        return dense

    def max(self, state: int | None = None, **options: Any) -> Any:
        """Return the largest value of `state`. With no state, it is numpy's `max` with `options`."""
        if state is None:
            return np.asarray(self).max(**options)
        return max(self[state]) if state in self.terminal_rows else self.storage.max(self._validate_state(state))


class StateTable(LoggedTable[StateValues]):
    """V, as `v[state]`."""

    def __init__(self, storage: StateValues, mdp: Mdp, writes: list[Write] | None) -> None:
        super().__init__(storage, mdp, writes)
        self.shape = (mdp.state_count,)
        self._update_counts: Any = memoryview(storage.update_counts)

    def __getitem__(self, key: Any) -> Any:
        if type(key) is int or isinstance(key, Integral):
            return self._values[self._validate_state(key)]
        return super().__getitem__(key)

    def __setitem__(self, key: Any, value: Any) -> None:
        if not (type(key) is int or isinstance(key, Integral)):
            super().__setitem__(key, value)
            return
        state, values = self._validate_state(key), self._values
        old_value, values[state] = values[state], _convert_value(value)
        self._update_counts[state] += 1
        if self.writes is not None:
            self.writes.append(Write(state, None, old_value, values[state]))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return self.storage.values.copy()


def _is_whole_row(selector: Any) -> bool:
    return selector is ... or (isinstance(selector, slice) and selector == slice(None))


def _convert_value(value: Any) -> float:
    try:
        return float(value)
    except TypeError, ValueError:
        description = f"an array of shape {value.shape}" if isinstance(value, np.ndarray) else repr(value)
        raise TypeError(f"an entry of a table is one number, got {description}") from None
