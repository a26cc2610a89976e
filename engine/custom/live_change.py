"""What becomes of a user's attributes when the settings, the world or the file change during a run.

A new object is constructed under the new conditions. The old one keeps what it has learned, and takes from the new
one whatever `__init__` derives from those conditions.
"""

from collections.abc import Collection
from typing import Any

import numpy as np

from gridq.engine.custom.memory import Contents
from gridq.engine.custom.tables import LoggedTable
from gridq.engine.learners.storage import MdpChange

_SCALAR_TYPES = (bool, int, float, str, np.generic)


def describe_initial_values(attributes: dict[str, Any]) -> dict[str, Any]:
    """Return the value of each scalar among `attributes`, and the shape of each array."""
    return {
        name: value.shape if isinstance(value, np.ndarray) else value
        for name, value in attributes.items()
        if isinstance(value, (*_SCALAR_TYPES, np.ndarray))
    }


def merge_contents(old: Contents, new: Contents, setting_names: Collection[str], change: MdpChange | None) -> Contents:
    """Return `old` under the conditions of `new`. `setting_names` are attributes, and `change` is that of the world."""
    attributes = old.attributes
    for name, value in new.attributes.items():
        current, initial = attributes.get(name), old.initial_values.get(name)
        is_derived = name in setting_names or isinstance(value, np.ndarray)
        is_derived |= isinstance(current, _SCALAR_TYPES) and bool(current == initial)
        if name not in attributes or (is_derived and initial != new.initial_values.get(name)):
            attributes[name] = value
        elif change:
            attributes[name] = _inherit_tables(current, value, change)
    terminal_rows = {} if change else old.terminal_rows
    return Contents(attributes, new.initial_values, new.variables | old.variables, terminal_rows, old.random_states)


def _inherit_tables(old: Any, new: Any, change: MdpChange) -> Any:
    """Return `old`, with each table of its own, alone or in a container, replaced by its counterpart in `new`."""
    if old is new or type(old) is not type(new):
        return old
    if hasattr(type(new), "inherit_entries"):
        return new.inherit_entries(old, change)
    items = new.values() if isinstance(new, dict) else new if type(new) in (list, tuple) else ()
    if not any(isinstance(each, LoggedTable) for each in items) or len(old) != len(new):
        return old
    if isinstance(old, dict):
        return old | {key: _inherit_tables(each, new.get(key), change) for key, each in old.items()}
    return type(old)(_inherit_tables(*pair, change) for pair in zip(old, new, strict=True))
