"""Numbers that compiled code can read from a run at any step."""

from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from gridq.engine.core.arrays import Floats, Ints
from gridq.engine.core.jit import jitable, to_signed, to_unsigned
from gridq.engine.learners.base import Learner
from gridq.engine.training.state import Statistics

NO_DIVISOR = -1


class Quantity(IntEnum):
    STEPS = 0
    EPISODES = 1
    REWARD = 2
    BACKUPS = 3
    GOALS = 4
    FAILURES = 5
    VISITS = 6
    """The visits to the probe's pairs, summed."""
    WEIGHTED_VISITS = 7
    WEIGHTED_ERROR = 8
    """Over the probe's states, the sum of weight × (V − reference)."""
    WEIGHTED_SQUARED_ERROR = 9


class Probe(NamedTuple):
    quantity: int
    divisor: int
    """Unless it is `NO_DIVISOR`, a sample is the growth of `quantity` since the last one, over the growth of this."""
    indices: Ints
    """Pairs or states."""
    weights: Floats
    """For each index, with a row for each seed or one for all."""
    references: Floats
    """For each index."""

    @classmethod
    def from_quantities(
        cls,
        quantity: Quantity,
        divisor: int = NO_DIVISOR,
        indices: Ints | None = None,
        weights: Floats | None = None,
        references: Floats | None = None,
    ) -> Self:
        """Return a probe of `quantity` and `divisor` over `indices`. `weights` default to 1, and `references` to 0."""
        indices = np.array([] if indices is None else indices, np.int64)
        weights = np.array(np.ones(len(indices)) if weights is None else weights, np.float64, order="C", ndmin=2)
        references = np.zeros(len(indices)) if references is None else np.array(references, np.float64)
        return cls(int(quantity), int(divisor), indices, weights, references)


@jitable
def _read_count(quantity: int, probe: Probe, row: int, statistics: Statistics) -> float:
    """Return a `quantity` that needs only the `statistics`, with weights from that `row` of `probe`."""
    counters = statistics.counters[0]
    if quantity == Quantity.STEPS:
        return float(counters["step_count"])
    if quantity == Quantity.EPISODES:
        return float(counters["episode_count"])
    if quantity == Quantity.REWARD:
        return float(counters["reward_sum"])
    if quantity == Quantity.BACKUPS:
        return float(counters["backup_count"])
    if quantity == Quantity.GOALS:
        return float(counters["goal_count"])
    if quantity == Quantity.FAILURES:
        return float(counters["failure_count"])
    total = 0.0
    for index in range(len(probe.indices)):
        weight = 1.0 if quantity == Quantity.VISITS else probe.weights[row, index]
        total += weight * statistics.action_visit_counts[to_unsigned(probe.indices[index])]
    return float(total)


@jitable
def read_probe(probe: Probe, seed_index: int, statistics: Statistics, learner: Learner, totals: Floats) -> float:
    """Return the sample of `probe` from the `statistics` and the `learner` of seed number `seed_index`.

    `totals` holds the two quantities of a rate as of the previous sample, and is updated.
    """
    row = min(seed_index, len(probe.weights) - 1)
    if probe.quantity >= Quantity.WEIGHTED_ERROR:
        return _read_table(probe, learner)
    total = _read_count(probe.quantity, probe, row, statistics)
    if probe.divisor == NO_DIVISOR:
        return total
    divisor_total = _read_count(probe.divisor, probe, row, statistics)
    growth, divisor_growth = total - float(totals[0]), divisor_total - float(totals[1])
    totals[0], totals[1] = total, divisor_total
    return growth / divisor_growth if divisor_growth > 0 else np.nan


@jitable
def _read_table(probe: Probe, learner: Learner) -> float:
    total = 0.0
    for index in range(len(probe.indices)):
        state = to_signed(probe.indices[index])
        value = learner.q.max(state) if learner.estimates_action_values else learner.v[state]
        error = value - probe.references[index]
        total += probe.weights[0, index] * (error if probe.quantity == Quantity.WEIGHTED_ERROR else error * error)
    return float(total)
