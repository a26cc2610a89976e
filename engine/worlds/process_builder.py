"""Validating a user's transitions, and making a `DecisionProcess` of them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gridq.engine.core.arrays import Bools, Floats, Ints
from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.settings.parsers import MAX_MAGNITUDE
from gridq.engine.worlds.decision_process import DecisionProcess
from gridq.engine.worlds.transitions import TransitionTable, find_group_starts

MAX_TRANSITION_COUNT, MAX_STATE_COUNT, MAX_TABLE_SIZE = 4_000_000, 2_000_000, 50_000_000
SUM_TOLERANCE = 1e-5
"""Accepts probabilities rounded to six decimals, or held in single precision."""
COST_NOTE = "Costs are read as negative rewards, so each value is minus the expected cost."


class Transitions(NamedTuple):
    """Columns with an element for each transition, in any order."""

    states: Ints
    actions: Ints
    next_states: Ints
    probabilities: Floats
    rewards: Floats
    terminated: Bools | bool = False
    line_numbers: Sequence[int] = ()
    """Empty unless each transition has its own line in a file."""


def validate_size(state_count: int, action_count: int, transition_count: int) -> None:
    """Raise InputError if an MDP with these counts is over a limit."""
    for count, limit, noun in (
        (transition_count, MAX_TRANSITION_COUNT, "transitions"),
        (max(state_count, action_count), MAX_STATE_COUNT, "states or actions"),
        (state_count * action_count, MAX_TABLE_SIZE, "combinations of a state and an action"),
    ):
        if count > limit:
            raise InputError(f"the MDP has {count:,} {noun}, over the limit of {limit:,}")


def make_numbered_names(count: int) -> tuple[str, ...]:
    """Return the names of `count` states or actions that are numbered from 0."""
    return tuple(map(str, range(count)))


def build_process(
    state_names: Sequence[str],
    action_names: Sequence[str],
    transitions: Transitions,
    world_class: type[DecisionProcess] = DecisionProcess,
    **fields: Any,
) -> DecisionProcess:
    """Return the `world_class` with `transitions`, which index `state_names` and `action_names`, and other `fields`."""
    states, actions, next_states, probabilities, rewards, terminated, line_numbers = transitions
    if not len(states):
        raise InputError("the MDP has no transitions")
    validate_size(len(state_names), len(action_names), len(states))

    def make_error(index: int, subject: str, requirement: str) -> InputError:
        pair = f"action {quote_value(action_names[actions[index]])} in state {quote_value(state_names[states[index]])}"
        return InputError(f"{subject} of {pair} {requirement}", line=line_numbers[index] if line_numbers else None)

    keys = states.astype(np.int64) * len(action_names) + actions
    # By pair, the most probable outcome first. A single key takes a fraction of `lexsort`'s time.
    order = np.argsort(keys - np.nan_to_num(probabilities).clip(0, 1) / 2, stable=True)
    pair_starts = find_group_starts(keys[order])
    sums = np.empty(len(order))
    sums[order] = np.repeat(np.add.reduceat(probabilities[order], pair_starts), np.diff(pair_starts, append=len(order)))
    for index in np.flatnonzero(~(probabilities >= 0))[:1]:
        actual = f"got {probabilities[index]:.10g} (their sum is {sums[index]:.10g})"
        raise make_error(index, "the probabilities", f"must not be negative or NaN, {actual}")
    for index in np.flatnonzero(np.abs(sums - 1) > SUM_TOLERANCE)[:1]:
        hint = "; write more decimals, or fractions such as 1/3" * bool(abs(sums[index] - 1) < 0.011)
        raise make_error(index, "the probabilities", f"must sum to 1, got {sums[index]:.10g}{hint}")
    for index in np.flatnonzero(~(np.abs(rewards) <= MAX_MAGNITUDE))[:1]:
        raise make_error(index, "the reward", f"must be finite and at most 1e15 in magnitude, got {rewards[index]:g}")

    order = order[probabilities[order] > 0]
    columns = (states, actions, probabilities / sums, next_states, rewards, np.broadcast_to(terminated, len(states)))
    table = TransitionTable.from_columns(column[order] for column in columns)
    return world_class(state_names=tuple(state_names), action_labels=tuple(action_names), transitions=table, **fields)
