"""Where a new wall would make an agent find another way."""

import numpy as np

from gridq.engine.analysis.table import Table

_MAX_CANDIDATE_COUNT = 40


def find_avoidable_state(table: Table) -> int | None:
    """Return a state on the path of `table`, near its middle, without which the goal can still be reached."""
    mdp, reachability, states = table.mdp, table.problem.reachability, table.path.states[1:-1]
    candidates = states[:: len(states) // _MAX_CANDIDATE_COUNT + 1]
    for state in candidates[np.argsort(np.abs(np.arange(len(candidates)) - len(candidates) // 2))].tolist():
        allowed_pairs = mdp.pair_states != state
        is_reached = reachability.find_reachable_states(mdp.start_states, allowed_pairs)
        is_taken = (is_reached[mdp.pair_states] & allowed_pairs)[mdp.outcome_pairs]
        if state not in mdp.start_states and mdp.goal_mask[mdp.next_states[is_taken]].any():
            return int(state)
    return None
