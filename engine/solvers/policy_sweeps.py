"""Fast, approximate evaluation of a policy, up to a constant: the inner loop of relative value iteration."""

from math import log
from typing import Any, NamedTuple

import numpy as np

from gridq.engine.core.arrays import Array, Floats, Ints
from gridq.engine.core.jit import kernel, to_unsigned
from gridq.engine.core.mdp import Dynamics, Mdp

_LANE_COUNT = 4
_MIN_REDUCTION = 1e-6
"""The smallest span that single precision resolves, relative to the largest element of a solution."""
_MEAN_FRACTION = 0.35
_MAX_BATCH_SWEEP_COUNT = 32


class _PolicyMatrix(NamedTuple):
    """Discounted transitions, in blocks of `_LANE_COUNT` rows, interleaved and padded to one length.

    Single precision is enough for a correction, since the next backup measures its error in double precision.
    """

    block_stops: Ints
    weights: Array
    columns: Ints


class PolicySweeper:
    """Solves x = b + gamma P x + a constant, where P holds the transitions of a policy."""

    def __init__(self, mdp: Mdp, gamma: float) -> None:
        self._dynamics, self._gamma = mdp.dynamics, gamma
        self._pairs = np.zeros(mdp.state_count + -mdp.state_count % _LANE_COUNT, np.uint32)
        self._matrix = self._allocate_matrix(2 * len(mdp.next_states) * len(self._pairs) // mdp.pair_count)
        self._rates = {True: 0.5, False: 0.9}
        """The estimated reduction of the span by one sweep, by whether it is in place."""

    def _allocate_matrix(self, capacity: int) -> _PolicyMatrix:
        block_stops = np.empty(len(self._pairs) // _LANE_COUNT, np.uint32)
        return _PolicyMatrix(block_stops, np.empty(capacity, np.float32), np.empty(capacity, np.uint32))

    def set_policy(self, pairs: Ints) -> None:
        """Take the transitions of `pairs`, one for each state."""
        self._pairs[: len(pairs)] = pairs
        while not _pack_policy(self._dynamics, self._gamma, self._pairs, self._matrix):
            self._matrix = self._allocate_matrix(2 * len(self._matrix.weights))

    def solve_system(self, residuals: Floats, target_span: float, max_sweep_count: int) -> tuple[Floats, int]:
        """Return x for b = `residuals`, which have a mean of 0 and a span of 1, and the number of sweeps taken.

        They end when one changes x by at most `target_span`, or after about `max_sweep_count`.
        """
        size, span, sweep_count, target_span = len(residuals), 1.0, 0, max(target_span, _MIN_REDUCTION)
        solution = constants = np.zeros(len(self._pairs), np.float32)
        constants[:size] = residuals
        while span > target_span and sweep_count < max_sweep_count:
            is_in_place = self._rates[True] <= self._rates[False]
            rate = self._rates[is_in_place]
            count = int(min(log(target_span / span) / log(rate) + 1, _MAX_BATCH_SWEEP_COUNT))
            with np.errstate(all="ignore"):
                previous, current = self._run_sweeps(constants, solution.copy(), count, is_in_place)
                new_span = float(np.ptp(current[:size] - previous[:size]))
            sweep_count += count
            if is_in_place and not new_span < 2 * span:
                self._rates[True] = 1
                continue
            target_span = max(target_span, _MIN_REDUCTION * float(np.abs(current).max()))
            # The earlier estimate counts as a few sweeps, since a short batch says little.
            self._rates[is_in_place] = min(max((new_span / span * rate**4) ** (1 / (count + 4)), 0.01), 0.999)
            solution, span = current, new_span
        return solution[:size].astype(np.float64), sweep_count

    def _run_sweeps(self, constants: Array, values: Array, count: int, is_in_place: bool) -> tuple[Array, Array]:
        """Return `values` before and after the last of `count` sweeps.

        Sweeps in place converge nearly twice as fast, but they distort a constant offset, so each subtracts part of
        the mean. That diverges if transitions mostly follow the order of the states.
        """
        if not is_in_place:
            previous = np.empty_like(values)
            for _ in range(count):
                _sweep_policy(*self._matrix, constants, np.float32(0), values, previous)
                previous, values = values, previous
            return previous, values
        total = float(values.sum())
        for index in range(count):
            previous = values.copy() if index == count - 1 else values
            offset = np.float32(_MEAN_FRACTION * total / len(values))
            total = _sweep_policy(*self._matrix, constants, offset, values, values)
        return previous, values


@kernel
def _pack_policy(dynamics: Dynamics, gamma: float, policy: Ints, matrix: _PolicyMatrix) -> bool:
    """Fill `matrix` with the transitions of `policy`, and return whether they fit."""
    offsets, one, lane_count = dynamics.transition_offsets, to_unsigned(1), to_unsigned(_LANE_COUNT)
    start = to_unsigned(0)
    for block in range(to_unsigned(len(matrix.block_stops))):
        stop = start
        for lane in range(lane_count):
            pair = policy[block * lane_count + lane]
            stop = max(stop, start + lane_count * to_unsigned(offsets[pair + one] - offsets[pair]))
        if stop > to_unsigned(len(matrix.weights)):
            return False
        for lane in range(lane_count):
            pair, entry = policy[block * lane_count + lane], start + lane
            for outcome in range(to_unsigned(offsets[pair]), to_unsigned(offsets[pair + one])):
                matrix.weights[entry] = gamma * dynamics.probabilities[outcome]
                matrix.columns[entry] = dynamics.next_states[outcome]
                entry += lane_count
            while entry < stop:
                matrix.weights[entry], matrix.columns[entry] = 0, 0
                entry += lane_count
        matrix.block_stops[block] = start = stop
    return True


@kernel
def _sweep_policy(
    block_stops: Ints, weights: Array, columns: Ints, constants: Array, offset: Any, values: Array, new_values: Array
) -> float:
    """Set `new_values` to `constants` - `offset` + the matrix times `values`, and return their sum."""
    one, two, three, four = to_unsigned(1), to_unsigned(2), to_unsigned(3), to_unsigned(4)
    row, entry, total = to_unsigned(0), to_unsigned(0), np.float64(0)
    for stop in block_stops:
        sum_0, sum_1 = constants[row] - offset, constants[row + one] - offset
        sum_2, sum_3 = constants[row + two] - offset, constants[row + three] - offset
        while entry < stop:
            sum_0 += weights[entry] * values[columns[entry]]
            sum_1 += weights[entry + one] * values[columns[entry + one]]
            sum_2 += weights[entry + two] * values[columns[entry + two]]
            sum_3 += weights[entry + three] * values[columns[entry + three]]
            entry += four
        new_values[row], new_values[row + one] = sum_0, sum_1
        new_values[row + two], new_values[row + three] = sum_2, sum_3
        total += (sum_0 + sum_1) + (sum_2 + sum_3)
        row += four
    return total
