"""Markov decision processes from Python objects."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

import numpy as np
from scipy import sparse

from gridq.engine.catalog import parse_settings
from gridq.engine.core.arrays import Floats
from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.training.problem import load_valid_problem
from gridq.engine.worlds.base import World
from gridq.engine.worlds.labels import LabelColumn, index_labels
from gridq.engine.worlds.process_builder import Transitions, build_process, make_numbered_names

_ROW_FORMAT = "(state, action, next state, probability, reward)"


def from_transitions(rows: Iterable[Sequence[Any]], **settings: Any) -> World:
    """Return the MDP with the given transitions. A state with none is terminal.

    Args:
        rows: Each is (state, action, next state, probability, reward). States and actions are names or numbers.
        settings: The world's own settings, such as `gamma`, `start` and `terminals`.
    """
    if isinstance(rows, str) or not isinstance(rows, Iterable):
        raise InputError(f"rows must be an iterable of {_ROW_FORMAT}, got {quote_value(rows)}")
    *labels, probabilities, rewards = _split_columns(rows)
    try:
        states, actions, next_states = map(LabelColumn.from_cells, labels)
    except TypeError as error:
        raise InputError(f"states and actions must be hashable: {error}") from None
    state_names, (state_indices, next_indices) = index_labels(states, next_states)
    action_names, (action_indices,) = index_labels(actions)
    numbers = _convert_numbers(probabilities, "probabilities"), _convert_numbers(rewards, "rewards")
    if any(column.ndim != 1 for column in numbers):
        raise InputError("each probability and reward must be a single number")
    transitions = Transitions(state_indices, action_indices, next_indices, *numbers)
    return _attach_settings(build_process(state_names, action_names, transitions), settings)


def from_arrays(
    P: Any,
    R: Any,
    state_names: Sequence[object] | None = None,
    action_names: Sequence[object] | None = None,
    **settings: Any,
) -> World:
    """Return the MDP with the given arrays.

    Args:
        P: `P[action, state, next state]`, dense or a list of sparse matrices. A row of zeros is an illegal action.
        R: `R[state, action]`, `R[state]`, or shaped like `P`.
        state_names: By default the numbers from 0.
        action_names: By default the numbers from 0.
        settings: The world's own settings, such as `gamma`, `start` and `terminals`.
    """
    probabilities = _convert_array(P, "P")
    if probabilities.ndim != 3 or probabilities.shape[1] != probabilities.shape[2] or 0 in probabilities.shape:
        raise InputError(f"P must have shape (actions, states, states), got {probabilities.shape}")
    action_count, state_count, _ = probabilities.shape
    entries = sparse.coo_array(probabilities)
    actions, states, next_states = (indices[entries.data != 0].astype(np.int64) for indices in entries.coords)
    reward_array = _convert_array(R, "R")
    if reward_array.shape == (state_count,):
        rewards = reward_array[states]
    elif reward_array.shape == (state_count, action_count):
        rewards = reward_array[states, actions]
    elif reward_array.shape == probabilities.shape:
        rewards = reward_array.reshape(-1, state_count)
        rewards = (rewards.tocsr() if sparse.issparse(rewards) else rewards)[
            actions * state_count + states, next_states
        ]
    else:
        expected = f"{(state_count, action_count)} or {probabilities.shape}"
        raise InputError(f"R must have shape {expected}, got {reward_array.shape}")
    world = build_process(
        _convert_names(state_names, state_count, "state_names"),
        _convert_names(action_names, action_count, "action_names"),
        Transitions(states, actions, next_states, entries.data[entries.data != 0], rewards),
    )
    return _attach_settings(world, settings)


def _split_columns(rows: Iterable[Sequence[Any]]) -> list[list[Any]]:
    if isinstance(rows, np.ndarray) and rows.shape[1:] == (5,):
        return rows.T.tolist()  # type: ignore[no-any-return]
    table = rows.tolist() if isinstance(rows, np.ndarray) else list(rows)
    if not (set(map(type, table)) <= {tuple, list} and set(map(len, table)) == {5}):
        for index, row in enumerate(table):
            if not isinstance(row, (tuple, list, np.ndarray)) or len(row) != 5:
                raise InputError(f"row {index} must be {_ROW_FORMAT}, got {quote_value(row)}")
    return [list(map(itemgetter(index), table)) for index in range(5)]


def _convert_numbers(values: Any, name: str) -> Floats:
    try:
        return np.asarray(values, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must hold only numbers, in a regular shape: {error}") from None


def _convert_array(values: Any, name: str) -> Any:
    """Return `values` as a dense array or, if it is a list of sparse matrices, as one sparse array."""
    if sparse.issparse(values):
        return _convert_numbers(values.toarray(), name) if values.ndim < 3 else values.astype(np.float64)
    is_list = isinstance(values, list | tuple) or (getattr(values, "dtype", None) == "O" and values.ndim == 1)
    if not is_list or not any(map(sparse.issparse, values)):
        return _convert_numbers(values, name)
    matrices = [sparse.csr_array(matrix, dtype=np.float64) for matrix in values]
    if len(shapes := {matrix.shape for matrix in matrices}) > 1:
        raise InputError(f"the matrices of {name} must have one shape, got {sorted(shapes)}")
    return sparse.vstack(matrices).tocoo().reshape(len(matrices), *matrices[0].shape)


def _convert_names(labels: Sequence[object] | None, count: int, parameter: str) -> tuple[str, ...]:
    names = make_numbered_names(count) if labels is None else tuple(map(str, labels))
    if not len(names) == len(set(names)) == count:
        raise InputError(f"{parameter} must be {count:,} distinct names, got {quote_value(labels)}")
    return names


def _attach_settings(world: World, settings: dict[str, Any]) -> World:
    parsed = {name: value for name, value in parse_settings(settings).items() if value is not None}
    if parsed:
        load_valid_problem(world, parsed)
    return replace(world, default_settings=frozendict(parsed))
