"""Building an `Mdp` from a list of transitions: the simplest way for a world to define its dynamics."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from gridq.engine.core.arrays import Array, Bools, Floats, Ints, compute_offsets
from gridq.engine.core.mdp import Mdp, Termination

type TransitionRow = tuple[int, int, float, int, float, bool]
TRANSITION_DTYPE = np.dtype(
    [
        ("state", "<u4"),
        ("action", "<i4"),
        ("probability", "<f8"),
        ("next_state", "<u4"),
        ("reward", "<f8"),
        ("terminated", "?"),
    ]
)
_SAVED_COLUMNS = ("states", "actions", "probabilities", "next_states", "rewards", "terminated")


class TransitionTable(NamedTuple):
    """The fields of `TRANSITION_DTYPE` as columns, sorted by state and action. An `Mdp` shares them without copying."""

    states: Ints
    actions: Ints
    probabilities: Floats
    next_states: Ints
    rewards: Floats
    terminated: Bools
    pair_starts: Ints
    """The index of the first transition of each state-action pair."""

    @classmethod
    def from_columns(cls, columns: Iterable[Array]) -> Self:
        """Return the table with `columns`, one for each field of `TRANSITION_DTYPE`."""
        arrays = [np.ascontiguousarray(column, TRANSITION_DTYPE[index]) for index, column in enumerate(columns)]
        return cls._make([*arrays, find_group_starts(*arrays[:2])])

    @classmethod
    def from_rows(cls, rows: Array) -> Self:
        """Return the columns of `rows`, of `TRANSITION_DTYPE`."""
        return cls.from_columns(rows[field].copy() for field in TRANSITION_DTYPE.names or ())

    def drop_states(self, state_mask: Bools) -> Self:
        """Return the transitions from the states outside `state_mask`."""
        if not state_mask.any() or (is_kept := ~state_mask.take(self.states)).all():
            return self
        return self.from_columns(column[is_kept] for column in self[:-1])


def encode_transitions(rows: Array | TransitionTable) -> dict[str, Any]:
    """Return the columns of `rows`, a table or of `TRANSITION_DTYPE`, by their keys in a saved run."""
    table = rows if isinstance(rows, TransitionTable) else TransitionTable.from_rows(rows)
    return dict(zip(_SAVED_COLUMNS, table[:-1], strict=True))


def decode_transitions(record: Mapping[str, Any]) -> Array:
    """Return the rows that `encode_transitions` put in `record`."""
    return np.asarray(np.rec.fromarrays([record[key] for key in _SAVED_COLUMNS], TRANSITION_DTYPE))


def find_group_starts(*columns: Ints) -> Ints:
    """Return the index of each row of the sorted, nonempty `columns` that differs from the previous row."""
    is_start = np.zeros(len(columns[0]), np.bool_)
    is_start[:1] = True
    for column in columns:
        is_start[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(is_start)


def build_mdp_from_transitions(rows: Iterable[TransitionRow] | Array, start_probabilities: Floats) -> Mdp:
    """Return the process with the given transitions. A state with none is terminal.

    Args:
        rows: Tuples with the fields of `TRANSITION_DTYPE`, sorted by state and action, the intended outcome first.
        start_probabilities: One for each state.
    """
    rows = rows if isinstance(rows, np.ndarray) else np.fromiter(rows, TRANSITION_DTYPE)
    return build_mdp_from_table(TransitionTable.from_rows(rows), start_probabilities)


def build_mdp_from_table(table: TransitionTable, start_probabilities: Floats) -> Mdp:
    """Return the process with the transitions in `table`, and `start_probabilities` for each state."""
    state_count = len(start_probabilities)
    if table.terminated.any():
        # A state that is entered only by terminating transitions is terminal, whatever rows are listed for it.
        is_terminal = np.zeros(state_count, np.bool_)
        is_terminal[table.next_states[table.terminated]] = True
        is_terminal[table.next_states[~table.terminated]] = False
        table = table.drop_states(is_terminal & (start_probabilities <= 0))
    first_rows = table.pair_starts
    action_counts = np.bincount(table.states.take(first_rows), minlength=state_count)
    # Rows do not say which terminations are successes, so those with the highest reward count as the goal.
    terminations, final_rows = np.zeros(len(table.states), np.uint8), np.flatnonzero(table.terminated)
    is_goal = table.rewards[final_rows] == table.rewards[final_rows].max(initial=-np.inf)
    terminations[final_rows] = np.where(is_goal, Termination.GOAL, Termination.FAILURE)
    start_states = np.flatnonzero(start_probabilities > 0).astype(np.uint32)
    return Mdp(
        action_offsets=compute_offsets(action_counts),
        actions=table.actions.take(first_rows),
        transition_offsets=np.append(first_rows, len(table.states)).astype(np.uint32),
        probabilities=table.probabilities,
        next_states=table.next_states,
        rewards=table.rewards,
        terminations=terminations,
        executed_actions=table.actions,
        stop_values=np.where(action_counts == 0, 0.0, -np.inf),
        goal_mask=np.zeros(state_count, np.bool_),
        start_states=start_states,
        start_probabilities=start_probabilities[start_states],
    )
