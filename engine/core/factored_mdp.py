"""A decision process whose next state has two independent components, as in car rental."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gridq.engine.core.arrays import Floats, Ints, compute_offsets
from gridq.engine.core.mdp import Mdp


class Factor(NamedTuple):
    """The dynamics of one component. The matrices have a column for each of its next values."""

    rows: Ints
    """For each pair, its row in the matrices."""
    probabilities: Floats
    rewards: Floats


class _Outcomes(NamedTuple):
    transition_offsets: Ints
    probabilities: Floats
    next_states: Ints
    rewards: Floats
    terminations: Ints
    executed_actions: Ints


class FactoredMdp(Mdp):
    """No outcome terminates. The solver needs only the factors, so the arrays by outcome are built on demand."""

    _first: Factor
    _second: Factor
    _pair_rewards: Floats

    def __init__(self, first: Factor, second: Factor, pair_rewards: Floats, **fields: Any) -> None:
        """Build the process.

        Args:
            first: The more significant component of a state's index.
            second: The less significant one.
            pair_rewards: Added to the rewards of both factors.
            fields: Those of `Mdp` that are by state, by pair or by start.
        """
        vars(self).update(fields, _first=first, _second=second, _pair_rewards=pair_rewards, can_terminate=False)

    def __getattr__(self, name: str) -> Any:
        if name not in _Outcomes._fields:
            raise AttributeError(name)
        return getattr(self._outcomes, name)

    @cached_property
    def _outcomes(self) -> _Outcomes:
        first, second = self._first, self._second
        probabilities = first.probabilities[first.rows, :, None] * second.probabilities[second.rows, None, :]
        first_rewards = first.rewards[first.rows] + self._pair_rewards[:, None]
        rewards = first_rewards[:, :, None] + second.rewards[second.rows, None, :]
        is_possible = probabilities > 0
        outcome_counts = is_possible.sum(axis=(1, 2))
        states = np.arange(self.state_count, dtype=np.uint32).reshape(is_possible.shape[1:])
        return _Outcomes(
            transition_offsets=compute_offsets(outcome_counts),
            probabilities=probabilities[is_possible],
            next_states=np.broadcast_to(states, is_possible.shape)[is_possible],
            rewards=rewards[is_possible],
            terminations=np.zeros(outcome_counts.sum(), np.uint8),
            executed_actions=np.repeat(self.actions, outcome_counts),
        )

    @cached_property
    def expected_rewards(self) -> Floats:
        means = (np.vecdot(each.probabilities, each.rewards)[each.rows] for each in (self._first, self._second))
        return sum(means, self._pair_rewards)

    @cached_property
    def _joint_rows(self) -> Ints:
        rows: Ints = self._first.rows * len(self._second.probabilities) + self._second.rows
        return rows

    def compute_next_values(self, state_values: Floats, pairs: Ints | slice = slice(None)) -> Floats:
        """Return, for each of `pairs`, the expectation of the finite `state_values` at the next state."""
        first, second = self._first.probabilities, self._second.probabilities
        means = first.dot(state_values.reshape(first.shape[1], -1)).dot(second.T)
        next_values: Floats = means.take(self._joint_rows[pairs])
        return next_values
