"""The exact value and arrival of a deterministic policy that visits few states, in microseconds.

The general solvers take a millisecond however small the process is, which would dominate a sweep of short runs.
Whatever is large, badly conditioned or unusual is left to them.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from gridq.engine.core.arrays import Floats, Ints
from gridq.engine.core.jit import jitable, kernel, to_signed
from gridq.engine.core.mdp import Dynamics, Mdp, Termination
from gridq.engine.solvers.elimination import factorize_matrix, solve_factorized

_MAX_STATE_COUNT, _MAX_MOVE_COUNT = 250, 1e6
_UNVISITED = -1


class Column(IntEnum):
    """Of a result. Moves and reward are those of the episodes that arrive, times the probability of arriving."""

    IS_SOLVED = 0
    VALUE = 1
    ARRIVAL_PROBABILITY = 2
    MOVES = 3
    REWARD = 4


class _Chain(NamedTuple):
    """The states that one policy can reach, in the order found. All but `indices` are by that order."""

    indices: Ints
    """For each state of the process."""
    states: Ints
    pairs: Ints
    can_terminate: Ints
    """Whether the termination in question can be reached."""
    matrix: Floats
    vectors: Floats
    """A row for each `Column`."""


def solve_small_chains(mdp: Mdp, gamma: float, scores: Floats) -> Floats:
    """Return a row of `Column`s for each row of `scores`, the policy that takes each state's first best pair.

    The value is that of the starts of `mdp` at discount `gamma`, or NaN if it is minus infinity.
    """
    size, results = min(mdp.state_count, _MAX_STATE_COUNT), np.zeros((len(scores), len(Column)))
    indices, vectors = np.full(mdp.state_count, _UNVISITED, np.int32), np.empty((len(Column), size))
    states, pairs, can_terminate = np.empty((3, size), np.int64)
    chain = _Chain(indices, states, pairs, can_terminate, np.empty((size, size)), vectors)
    starts = mdp.start_states.astype(np.int64), mdp.start_probabilities
    _solve_chains(mdp.dynamics, *starts, gamma, mdp.charges_every_step, np.ascontiguousarray(scores), chain, results)
    return results


@kernel
def _solve_chains(
    dynamics: Dynamics,
    starts: Ints,
    start_probabilities: Floats,
    gamma: float,
    charges_every_step: bool,
    scores: Floats,
    chain: _Chain,
    results: Floats,
) -> None:
    for row in range(len(scores)):
        size, is_solved = _find_states(dynamics, starts, scores[row], chain)
        for discount_index in range(2 * is_solved):
            is_arrival = discount_index == 1
            is_solved &= _solve_columns(dynamics, chain, size, 1.0 if is_arrival else gamma, is_arrival)
            if not (is_arrival or is_solved) and charges_every_step and not _can_all_terminate(chain, size):
                is_solved, chain.vectors[Column.VALUE.value, 0] = True, np.nan
        for column in range(1, len(chain.vectors) if is_solved else 0):
            for index in range(len(starts)):
                results[row, column] += start_probabilities[index] * chain.vectors[column, index]
        results[row, 0] = is_solved
        for index in range(size):
            chain.indices[chain.states[index]] = _UNVISITED


@jitable
def _find_states(dynamics: Dynamics, starts: Ints, scores: Floats, chain: _Chain) -> tuple[int, bool]:
    """Search from `starts`. Return the number of states found, and whether those are all and each has an action."""
    if len(starts) > len(chain.states):
        return 0, False
    size, index = len(starts), 0
    for start_index in range(size):
        chain.states[start_index], chain.indices[starts[start_index]] = starts[start_index], start_index
    while index < size:
        state = chain.states[index]
        best, stop = to_signed(dynamics.action_offsets[state]), to_signed(dynamics.action_offsets[state + 1])
        if best == stop:
            return size, False
        for pair in range(best + 1, stop):
            best = pair if scores[pair] > scores[best] else best
        chain.pairs[index], index = best, index + 1
        for outcome in range(dynamics.transition_offsets[best], dynamics.transition_offsets[best + 1]):
            next_state = to_signed(dynamics.next_states[outcome])
            if _is_continuing(dynamics, outcome) and chain.indices[next_state] == _UNVISITED:
                if size == len(chain.states):
                    return size, False
                chain.states[size], chain.indices[next_state], size = next_state, size, size + 1
    return size, True


@jitable
def _is_continuing(dynamics: Dynamics, outcome: int) -> bool:
    return bool(dynamics.terminations[outcome] == Termination.NONE and dynamics.probabilities[outcome] > 0)


@jitable
def _can_all_terminate(chain: _Chain, size: int) -> bool:
    count = 0
    for index in range(size):
        count += chain.can_terminate[index]
    return count == size


@jitable
def _mark_terminating_states(dynamics: Dynamics, chain: _Chain, size: int, needs_goal: bool) -> None:
    for index in range(size):
        chain.can_terminate[index] = 0
    has_changed = True
    while has_changed:
        has_changed = False
        for index in range(size - 1, -1, -1):
            pair = chain.pairs[index]
            for outcome in range(dynamics.transition_offsets[pair], dynamics.transition_offsets[pair + 1]):
                if chain.can_terminate[index] or dynamics.probabilities[outcome] == 0:
                    continue
                if dynamics.terminations[outcome] == Termination.NONE:
                    chain.can_terminate[index] = chain.can_terminate[chain.indices[dynamics.next_states[outcome]]]
                else:
                    chain.can_terminate[index] = not needs_goal or dynamics.terminations[outcome] == Termination.GOAL
                has_changed |= chain.can_terminate[index] != 0


@jitable
def _solve_columns(dynamics: Dynamics, chain: _Chain, size: int, discount: float, is_arrival: bool) -> bool:
    """Solve for the arrival if `is_arrival`, and otherwise for the value. Return whether that can be trusted."""
    matrix, vectors = chain.matrix, chain.vectors
    if discount == 1:
        _mark_terminating_states(dynamics, chain, size, is_arrival)
        if not (is_arrival or _can_all_terminate(chain, size)):
            return False
    for index in range(size):
        for column in range(size):
            matrix[index, column] = 0
        matrix[index, index], pair = 1, chain.pairs[index]
        for outcome in range(dynamics.transition_offsets[pair], dynamics.transition_offsets[pair + 1]):
            if _is_continuing(dynamics, outcome) and (discount < 1 or chain.can_terminate[index]):
                matrix[index, chain.indices[dynamics.next_states[outcome]]] -= (
                    discount * dynamics.probabilities[outcome]
                )
    factorize_matrix(matrix, size)
    # Column 0 is the expected number of moves, which bounds the rounding error.
    for column in range(len(vectors)):
        if (column == 0 and discount == 1) or (column > 0 and is_arrival == (column != Column.VALUE)):
            for index in range(size):
                vectors[column, index] = _compute_constant(dynamics, chain, index, column)
            solve_factorized(matrix, size, vectors[column])
    is_stable = True
    for index in range(size if discount == 1 else 0):
        is_stable &= 0 < vectors[0, index] < _MAX_MOVE_COUNT
    return is_stable


@jitable
def _compute_constant(dynamics: Dynamics, chain: _Chain, index: int, column: int) -> float:
    """Return what one move from the state at `index` adds to `column`."""
    arrival_probabilities, pair, total = chain.vectors[Column.ARRIVAL_PROBABILITY.value], chain.pairs[index], 0.0
    if column == 0:
        return 1.0
    if column == Column.MOVES:
        return float(arrival_probabilities[index])
    for outcome in range(dynamics.transition_offsets[pair], dynamics.transition_offsets[pair + 1]):
        weight = 1.0 if column == Column.VALUE or dynamics.terminations[outcome] == Termination.GOAL else 0.0
        if column == Column.REWARD and _is_continuing(dynamics, outcome):
            weight = arrival_probabilities[chain.indices[dynamics.next_states[outcome]]]
        reward = 1.0 if column == Column.ARRIVAL_PROBABILITY else dynamics.rewards[outcome]
        total += dynamics.probabilities[outcome] * weight * reward
    return total
