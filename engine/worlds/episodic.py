"""Whether a process needs no discount."""

import numpy as np
lazy from scipy import sparse
lazy from scipy.sparse import csgraph

from gridq.engine.worlds.transitions import TransitionTable, find_group_starts

_MAX_HORIZON, _MAX_BACKUP_COUNT = 1000, 100_000_000


def is_episodic(table: TransitionTable, state_count: int) -> bool:
    """Return whether termination is possible from every state, and every policy that avoids it has return -infinity.

    Args:
        table: The transitions.
        state_count: The number of states.
    """
    return _can_always_terminate(table, state_count) and _has_only_negative_cycles(table, state_count)


def _can_always_terminate(table: TransitionTable, state_count: int) -> bool:
    if not table.terminated.any():
        return False
    heads = np.where(table.terminated, state_count, table.next_states)
    reverse_graph = sparse.csr_array((table.probabilities, (heads, table.states)), (state_count + 1,) * 2)
    reached_states = csgraph.breadth_first_order(reverse_graph, state_count, return_predecessors=False)
    return bool(np.isin(table.states, reached_states, kind="table").all())


def _has_only_negative_cycles(table: TransitionTable, state_count: int) -> bool:
    """Value iteration without the actions that can terminate: they do if, at some horizon, every value is negative."""
    pair_starts = table.pair_starts
    state_starts = find_group_starts(table.states[pair_starts])
    states, offsets = table.states[pair_starts[state_starts]], np.append(pair_starts, len(table.states))
    matrix = sparse.csr_array((table.probabilities, table.next_states, offsets), (len(pair_starts), state_count))
    rewards = np.add.reduceat(np.where(table.terminated, -np.inf, table.probabilities * table.rewards), pair_starts)
    values = np.zeros(state_count)
    for _ in range(min(_MAX_HORIZON, _MAX_BACKUP_COUNT // len(table.states))):
        new_values = np.maximum.reduceat(rewards + matrix @ values, state_starts)
        if new_values.max() < 0:
            return True
        if (new_values >= values[states]).all():  # The backup is monotonic, so no value will ever fall again.
            break
        values[states] = new_values
    return False
