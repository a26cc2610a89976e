"""The best undiscounted return over a fixed number of moves without noise."""

import numpy as np

from gridq.engine.core.mdp import Mdp

_MAX_BACKUP_COUNT = 50_000_000


def compute_best_return(mdp: Mdp, start: int, move_count: int) -> float | None:
    """Return the largest return on `mdp` from `start` in `move_count` intended moves, or fewer if paths may stop.

    Returns None if that would take too long.
    """
    outcomes = mdp.transition_offsets[:-1]
    rewards, next_states, is_nonterminal = (
        mdp.rewards[outcomes],
        mdp.next_states[outcomes],
        mdp.is_nonterminal[outcomes],
    )
    values = np.zeros(mdp.state_count)
    for move in range(move_count):
        if move * mdp.pair_count > _MAX_BACKUP_COUNT:
            return None
        new_values = mdp.reduce_by_state(np.maximum, rewards + np.where(is_nonterminal, values[next_states], 0), 0)
        new_values = np.maximum(new_values, 0) if mdp.stops_at_local_maximum else new_values
        if np.array_equal(new_values, values):
            break
        values = new_values
    return float(values[start])
