"""A table that a user's own training loop produced: Q or a policy, as an array, a mapping or a file."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from gridq.engine.core.arrays import Floats
from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.core.filesystem import expand_path, read_text, translate_os_errors
from gridq.engine.formats import rows
from gridq.engine.formats.npy import read_npy
from gridq.engine.settings.policies import PolicyText
from gridq.engine.worlds.base import World


def read_table(source: Any, world: World) -> Any:
    """Return `source` as an array of numbers if it is one, and otherwise as a value of the `policy` setting.

    `source` is a path, an array, or a mapping from the states of `world`, or from its pairs.
    """
    if isinstance(source, str | os.PathLike):
        path = expand_path(source)
        if path.suffix.lower() == ".npy":
            with translate_os_errors(source, "read"):
                return read_npy(path).astype(np.float64)
        text = read_text(source)
        return PolicyText(os.fspath(source), text) if (array := _parse_numbers(text, world)) is None else array
    if isinstance(source, Mapping):
        return source if (array := _convert_mapping(source, world)) is None else array
    if not isinstance(source, list | tuple) and not hasattr(source, "__array__"):
        raise InputError(f"table must be an array, a mapping or a file, got {type(source).__name__}")
    try:
        return np.array(source, np.float64)
    except ValueError, TypeError:  # Actions by name.
        return source


def _parse_numbers(text: str, world: World) -> Floats | None:
    """Read what numpy's `savetxt` and pandas's `to_csv` write. Return None for any other policy file."""
    lines = rows.drop_comments(rows.number_lines(text.split("\n"), 1))
    if not lines or text.lstrip().startswith(("{", "[")):
        return None
    table = [row.cells for row in rows.split_rows(lines, rows.detect_separator(lines))]
    headers = [list(map(str, range(len(world.action_names)))), [name.lower() for name in world.action_names], ["0"]]
    has_header = len(table) == world.size + 1 and [cell.lower() for cell in table[0] if cell] in headers
    try:
        array = np.array(table[has_header:], np.float64)
    except ValueError:
        return None
    if array.shape[1] > 1 and len(array) > 1 and np.array_equal(array[:, 0], np.arange(len(array))):
        array = array[:, 1:]  # An index.
        return array if array.shape in ((world.size, len(world.action_names)), (world.size, 1)) else None
    is_policy_rows = array.shape[1] <= len(world.shape) + 2 and len(array) != world.size and array.shape != world.shape
    return None if is_policy_rows and 1 < array.shape[1] != len(world.action_names) else array


def _convert_mapping(source: Mapping[Any, Any], world: World) -> Floats | None:
    """Read `Q[state] = row` and `Q[state, action] = value`, with 0 for a missing key. Return None for a policy."""
    array = np.zeros((world.size, len(world.action_names)))
    for key, value in source.items():
        is_row = isinstance(value, list | tuple | np.ndarray)
        is_entry = isinstance(key, tuple) and len(key) == 2 and isinstance(value, float | np.floating | int)
        if not (is_row or is_entry) or (is_entry and not any(isinstance(each, float) for each in source.values())):
            return None
        state, action = (key, ...) if is_row else key
        try:
            action = world.action_names.index(action) if isinstance(action, str) else action
            index = state if isinstance(state, int | np.integer) else world.parse_state(_format_state(state))
            array[range(world.size).index(int(index)), action] = value
        except ValueError, IndexError, TypeError:
            shape = f"{world.size:,} states and {array.shape[1]} actions"
            raise InputError(f"the entry for {quote_value(key)} does not fit a table of {shape}") from None
    return array


def _format_state(state: object) -> str:
    return ",".join(map(str, state)) if isinstance(state, tuple) else str(state)
