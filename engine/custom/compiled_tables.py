"""`self.q` and `self.v` for a user's learner that numba compiles. Indices are checked, and writes logged."""

from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
from numba import typeof, types
from numba.experimental import jitclass
from numba.extending import overload, register_jitable

from gridq.engine.core.arrays import Array, Bools, Floats, Ints
from gridq.engine.custom.tables import Write
from gridq.engine.learners.tables import ActionValues, StateValues

_LOG_CAPACITY = 256
_NO_ACTION = -1


class WriteLog(NamedTuple):
    rows: Array
    """The first writes of the step: state, action, old value and new value."""
    write_count: Ints

    @classmethod
    def allocate_log(cls) -> Self:
        return cls(np.zeros((_LOG_CAPACITY, 4)), np.zeros(1, np.int64))

    def list_writes(self) -> list[Write]:
        return [
            Write(int(state), None if action == _NO_ACTION else int(action), old_value, new_value)
            for state, action, old_value, new_value in self.rows[: self.write_count[0]].tolist()
        ]


class CompiledActionTable(NamedTuple):
    """A row is a plain view, so writes through it are found afterward, by comparison with `logged_values`."""

    storage: ActionValues
    log: WriteLog
    shape: tuple[int, int]
    logged_values: Floats
    exposed_mask: Bools
    exposed_states: Ints
    """The number of states whose rows the step has read, and then those states."""

    @classmethod
    def from_storage(cls, storage: ActionValues, log: WriteLog, shape: tuple[int, int]) -> Self:
        """Return a table of `shape` over `storage`, which appends to `log`."""
        return cls(storage, log, shape, storage.values.copy(), np.zeros(shape[0], bool), np.zeros(shape[0] + 1, int))


class CompiledStateTable(NamedTuple):
    storage: StateValues
    log: WriteLog
    shape: tuple[int]


@register_jitable  # type: ignore[untyped-decorator]
def _append_write(log: WriteLog, state: int, action: int, old_value: float, new_value: float) -> None:
    index = log.write_count[0]
    if index < _LOG_CAPACITY:
        log.rows[index, 0], log.rows[index, 1] = state, action
        log.rows[index, 2], log.rows[index, 3] = old_value, new_value
    log.write_count[0] += 1


@register_jitable  # type: ignore[untyped-decorator]
def _validate_index(index: int, count: int) -> None:
    if not 0 <= index < count:
        raise IndexError("a state or an action is out of range")


@register_jitable  # type: ignore[untyped-decorator]
def commit_rows(q: CompiledActionTable) -> None:
    """Log what was written through the rows of `q`, and update their maxima."""
    values, offsets = q.storage.values, q.storage.action_offsets
    for index in range(q.exposed_states[0]):
        state = q.exposed_states[index + 1]
        for pair in range(offsets[state], offsets[state + 1]):
            if values[pair] != q.logged_values[pair]:
                _append_write(q.log, state, pair - offsets[state], q.logged_values[pair], values[pair])
                q.logged_values[pair] = values[pair]
                q.storage.refresh_maximum(state)
        q.exposed_mask[state] = False
    q.exposed_states[0] = 0


def _get_row(q: Any, key: Any) -> Any:
    _validate_index(key, q.shape[0])
    first, end = q.storage.action_offsets[key], q.storage.action_offsets[key + 1]
    if first == end:
        return np.full(q.shape[1], q.storage.maxima[key])
    if not q.exposed_mask[key]:
        q.exposed_states[0] += 1
        q.exposed_mask[key], q.exposed_states[q.exposed_states[0]] = True, key
    return q.storage.values[first:end]


def _get_entry(q: Any, key: Any) -> Any:
    state, action = key
    _validate_index(state, q.shape[0])
    if q.storage.count_actions(state):
        _validate_index(action, q.storage.count_actions(state))
    return q.storage[state, action]


def _set_entry(q: Any, key: Any, value: Any) -> None:
    state, action = key
    old_value = _get_item(q, key)
    if q.storage.count_actions(state):
        q.storage[state, action] = q.logged_values[q.storage.get_pair(state, action)] = float(value)
        _append_write(q.log, state, action, old_value, value)


def _get_value(q: Any, key: Any) -> Any:
    _validate_index(key, len(q.storage.values))
    return q.storage.values[key]


def _set_value(q: Any, key: Any, value: Any) -> None:
    _append_write(q.log, key, _NO_ACTION, _get_item(q, key), value)
    q.storage.values[key] = value
    q.storage.update_counts[key] += 1


def _find_implementation(table_type: Any, key_type: Any, implementations: dict[tuple[type, bool], Any]) -> Any:
    return implementations.get((getattr(table_type, "instance_class", object), isinstance(key_type, types.BaseTuple)))


def _get_item(q: Any, key: Any) -> Any:
    """Exists only in compiled code, where the types of `q` and `key` select its implementation."""


def _set_item(q: Any, key: Any, value: Any) -> None:
    """Likewise, to write `value` at `key` of `q`."""


@overload(_get_item)  # type: ignore[untyped-decorator]
def _overload_getitem(q: Any, key: Any) -> Any:
    getters: dict[tuple[type, bool], Any] = {
        (CompiledActionTable, False): _get_row,
        (CompiledActionTable, True): _get_entry,
    }
    return _find_implementation(q, key, {**getters, (CompiledStateTable, False): _get_value})


@overload(_set_item)  # type: ignore[untyped-decorator]
def _overload_setitem(q: Any, key: Any, value: Any) -> Any:
    setters = {(CompiledActionTable, True): _set_entry, (CompiledStateTable, False): _set_value}
    return _find_implementation(q, key, setters)


class _IndexedTable:
    """What the user's code indexes. In a tuple, a literal index and `len` would refer to its fields."""

    def __init__(self, fields: Any) -> None:
        self.fields = fields

    def __getitem__(self, key: Any) -> Any:
        return _get_item(self.fields, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        _set_item(self.fields, key, value)

    def __len__(self) -> Any:
        return self.fields.shape[0]


@cache
def _get_table_class(fields_type: Any) -> Any:
    return jitclass(_IndexedTable, [("fields", fields_type)])


def wrap_table(fields: CompiledActionTable | CompiledStateTable) -> Any:
    """Return an object that compiled code can index, for the table in `fields`."""
    return _get_table_class(typeof(fields))(fields)
