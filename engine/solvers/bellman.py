"""One Bellman backup, and the greedy actions of a table."""

import numpy as np

from gridq.engine.core.arrays import Bools, Floats, Ints
from gridq.engine.core.factored_mdp import FactoredMdp
from gridq.engine.core.jit import kernel, to_unsigned
from gridq.engine.core.mdp import Dynamics, Mdp, Termination

TIE_TOLERANCE = 1e-10
"""Values this close, relative to their magnitude, count as equal."""
MIN_COMPILED_OUTCOME_COUNT = 5000
"""On a smaller process, a specialized kernel would never repay the time to compile it."""


def compute_action_values(mdp: Mdp, gamma: float, state_values: Floats) -> Floats:
    """Return E[r + `gamma` V(s')] for each pair of `mdp`, where V is `state_values`."""
    if isinstance(mdp, FactoredMdp) and np.isfinite(state_values).all():
        return mdp.expected_rewards + gamma * mdp.compute_next_values(state_values)
    if len(mdp.next_states) >= MIN_COMPILED_OUTCOME_COUNT and not mdp.is_deterministic:
        result = np.empty(mdp.pair_count)
        with np.errstate(invalid="ignore"):
            _compute_action_values(mdp.dynamics, float(gamma), mdp.discount_sign * state_values, result)
        return result
    next_values = state_values[mdp.next_states]
    next_values[~mdp.is_nonterminal] = 0
    with np.errstate(invalid="ignore"):
        weighted = mdp.probabilities * mdp.discount_sign * next_values
        if not mdp.is_deterministic:
            weighted[mdp.probabilities == 0] = 0
        expected = mdp.sum_by_pair(weighted)
        action_values: Floats = mdp.expected_rewards + np.where(np.isfinite(expected), gamma * expected, expected)
    action_values[np.isnan(action_values)] = -np.inf
    return action_values


def find_greedy_pairs(mdp: Mdp, action_values: Floats, tolerance: float = TIE_TOLERANCE) -> Bools:
    """Return which pairs of `mdp` tie, within the relative `tolerance`, for their state's largest `action_values`."""
    maxima = mdp.reduce_by_state(np.maximum, action_values, 0)[mdp.pair_states]
    with np.errstate(invalid="ignore"):
        tolerances = tolerance * (np.abs(maxima) + np.abs(mdp.expected_rewards))
        is_greedy: Bools = np.isfinite(maxima) & (maxima - action_values <= tolerances)
    is_greedy |= action_values == maxima
    return is_greedy


def select_first_pairs(mdp: Mdp, pair_mask: Bools) -> Ints:
    """Return the policy that takes, in each state of `mdp`, its first pair in `pair_mask`; -1 where there is none."""
    pairs = np.flatnonzero(pair_mask)[::-1]
    policy = np.full(mdp.state_count, -1, np.int32)
    policy[mdp.pair_states[pairs]] = pairs
    return policy


@kernel
def _compute_action_values(dynamics: Dynamics, gamma: float, next_values: Floats, action_values: Floats) -> None:
    _, transition_offsets, probabilities, next_states, rewards, terminations = dynamics
    one, outcome = to_unsigned(1), to_unsigned(0)
    for pair in range(to_unsigned(len(action_values))):
        reward, expected, stop = 0.0, 0.0, to_unsigned(transition_offsets[pair + one])
        while outcome < stop:
            reward += probabilities[outcome] * rewards[outcome]
            if terminations[outcome] == Termination.NONE and probabilities[outcome] > 0:
                expected += probabilities[outcome] * next_values[next_states[outcome]]
            outcome += one
        value = reward + (gamma * expected if abs(expected) < np.inf else expected)
        action_values[pair] = value if value > -np.inf else -np.inf  # NaN is no value either.
