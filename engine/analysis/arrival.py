"""The exact probability that a policy arrives under noise, and its expected moves and return when it does."""

from typing import NamedTuple, Self

import numpy as np

from gridq.engine.core.arrays import Bools, Floats
from gridq.engine.core.errors import NoAnswer
from gridq.engine.core.mdp import Mdp, Termination
from gridq.engine.solvers.linear import LinearSystem
from gridq.engine.solvers.reachability import Reachability

_NEGLIGIBLE_PROBABILITY = 1e-12
_MAX_MOVE_COUNT = 1e11


class Arrival(NamedTuple):
    probability: float = 0
    moves: float = np.nan
    """Like `reward`, a mean over the episodes that arrive; NaN if none does."""
    reward: float = np.nan
    """Undiscounted."""

    @classmethod
    def from_totals(cls, probability: float, moves: float, reward: float, is_single: bool = False) -> Self:
        """Return the arrival with that `probability`, and `moves` and `reward` summed over the episodes that arrive.

        If the trajectory `is_single`, the counts are integers.
        """
        if probability <= 0:
            return cls()
        if is_single:
            return cls(1, round(moves), reward)
        return cls(min(float(f"{probability:.9g}"), 1), moves / probability, reward / probability)


def compute_arrival(chain: Mdp, target_mask: Bools, move_limit: int | None) -> Arrival:
    """Return how `chain`, a process with one action in each state, arrives from its starts.

    It arrives by terminating at the goal, or by entering a state in `target_mask`, which must have no action. Given a
    `move_limit`, it must do so within that many moves.
    """
    is_arrival = (chain.terminations == Termination.GOAL) | (chain.is_nonterminal & target_mask[chain.next_states])
    if move_limit is None:
        totals = _solve_totals(chain, is_arrival, target_mask)
    else:
        totals = np.zeros((3, chain.state_count))
        for _ in range(move_limit):
            previous_totals, totals = totals, _back_up_totals(chain, is_arrival, totals)
            if np.allclose(totals, previous_totals, _NEGLIGIBLE_PROBABILITY, 0):
                break
    totals[0, target_mask] = 1
    probability, moves, reward = map(chain.average_over_starts, totals)
    return Arrival.from_totals(probability, moves, reward)


def _back_up_totals(chain: Mdp, is_arrival: Bools, totals: Floats) -> Floats:
    """Extend `totals` by one move. Its rows are P(arrival), E[moves; arrival] and E[return; arrival] for each state."""
    probabilities, moves, rewards = totals[:, chain.next_states] * chain.is_nonterminal
    probabilities += is_arrival
    rows = probabilities, moves + probabilities, rewards + probabilities * chain.rewards
    states = chain.pair_states[chain.outcome_pairs]
    return np.array([np.bincount(states, chain.probabilities * row, chain.state_count) for row in rows])


def _solve_totals(chain: Mdp, is_arrival: Bools, target_mask: Bools) -> Floats:
    """Return the fixed point of `_back_up_totals`."""
    reachability = Reachability(chain)
    can_arrive = reachability.search_backward(reachability.all_pairs, target_mask, (Termination.GOAL,)).reached_mask
    state_mask = can_arrive & chain.has_actions & reachability.reachable_from_start

    states = chain.pair_states[chain.outcome_pairs]

    def compute_means(outcome_values: Floats | Bools) -> Floats:
        return np.asarray(
            np.bincount(states, chain.probabilities * outcome_values, chain.state_count)[state_mask], np.float64
        )

    def solve_at(discount: float) -> Floats:
        system, totals = LinearSystem.from_chain(chain, discount, state_mask), np.zeros((3, chain.state_count))
        if discount == 1:
            durations = system.solve_values(np.ones(np.count_nonzero(state_mask)))
            if not ((durations > 0) & (durations < _MAX_MOVE_COUNT)).all():
                raise NoAnswer("rounding errors would dominate")
        totals[0, state_mask] = system.solve_values(compute_means(is_arrival))
        probabilities = totals[0].take(chain.next_states) * chain.is_nonterminal + is_arrival
        totals[1, state_mask] = system.solve_values(compute_means(probabilities))
        totals[2, state_mask] = system.solve_values(compute_means(probabilities * chain.rewards))
        return totals

    try:
        return solve_at(1)
    except NoAnswer:  # A loop that takes so long to escape counts as never arriving.
        return solve_at(1 - 1 / _MAX_MOVE_COUNT)
