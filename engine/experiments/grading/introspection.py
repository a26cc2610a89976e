"""What a user's learner keeps outside `self.q` and `self.v`: tables of its own, and hard-coded settings."""

import dis
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from gridq.engine.core.arrays import Floats
from gridq.engine.custom.definition import Definition
from gridq.engine.custom.inspection import get_own_attributes, iterate_code, list_called_functions
from gridq.engine.custom.tables import ActionTable
from gridq.engine.learners.tables import ActionValues


def read_own_tables(instance: Any) -> dict[str, Floats]:
    """Return a dense copy of each attribute of `instance` that is shaped like Q, or is a pair of such tables."""
    tables, shape = {}, instance.q.shape
    for name, value in vars(instance).items():
        is_pair = isinstance(value, list | tuple | np.ndarray) and np.iterable(value) and len(value) == 2
        members = {f"{name}[{index}]": each for index, each in enumerate(value)} if is_pair else {name: value}
        for label, member in members.items():
            with suppress(ValueError, TypeError, IndexError, OverflowError):
                if name not in ("q", "v"):
                    tables[label] = _convert_table(member, instance, shape)
    return tables


def _convert_table(value: Any, instance: Any, shape: tuple[int, int]) -> Floats:
    """In a world of one state, a single row will do. A state's value fills its row."""
    if isinstance(value, ActionValues):
        value = ActionTable(value, instance.mdp, None)
    table = np.zeros(shape)
    is_bandit = shape[0] == 1
    if isinstance(value, Mapping):
        for key, item in value.items():
            if isinstance(item, Mapping):
                table[key, list(item)] = list(item.values())
            else:
                table[(0, key) if is_bandit and np.ndim(key) == np.ndim(item) == 0 else key] = item
    elif isinstance(value, list | np.ndarray | ActionTable) and np.shape(value) in (shape, shape[is_bandit:]):
        table[...] = value
    elif isinstance(value, list | np.ndarray) and np.shape(value) == shape[:1]:
        table[...] = np.asarray(value)[:, None]
    else:
        raise TypeError("not a table")
    return table


def read_named_numbers(instance: Any) -> dict[str, float]:
    """Return the attributes of `instance` that are numbers, by name."""
    attributes = get_own_attributes(type(instance)) | vars(instance)
    return {name: float(value) for name, value in attributes.items() if type(value) in (int, float) and value < 1e6}


def list_numbers(definition: Definition, instance: Any) -> list[float]:
    """Return the numbers in the attributes of `instance`, and in the code of its `definition`."""

    def iterate_values() -> Iterator[object]:
        attributes = get_own_attributes(definition.user_class)
        yield from (*vars(instance).values(), *attributes.values())
        for function in list_called_functions(definition.user_class, attributes):
            yield from (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
            for code in iterate_code(function.__code__):
                yield from (function.__globals__.get(name) for name in code.co_names)
                yield from (each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_SMALL_INT")
                yield from code.co_consts

    values = (*(each.values() if type(each) is dict else [each]) for each in iterate_values())
    return sorted({float(each) for each in values if isinstance(each, int | float) and abs(each) < 1e6})
