"""The right-hand sides of the Bellman equations, in arrays that compiled code reads without a branch."""

from typing import Self

import numpy as np

from gridq.engine.core.arrays import Floats, Ints
from gridq.engine.core.jit import Struct, jitable_methods, to_unsigned
from gridq.engine.core.mdp import Mdp

STOP = -1
"""In place of a pair: taking no action, for the state's stop value."""


@jitable_methods
class Equations(Struct):
    """Each method's `values` holds V for each state, then a 0 for the end of an episode."""

    discount: float
    """Negative in a two-player game, where the next state's value is the opponent's."""
    stop_values: Floats
    action_offsets: Ints
    expected_rewards: Floats
    transition_offsets: Ints
    probabilities: Floats
    value_indices: Ints
    """For each outcome, its index into `values`. An impossible one gets the last, since 0 times infinity is NaN."""

    @classmethod
    def from_mdp(cls, mdp: Mdp, gamma: float, stop_values: Floats) -> Self:
        """Return the equations of `mdp` at discount `gamma`, in which no state is worth less than its `stop_values`."""
        indices = np.where(mdp.is_nonterminal & (mdp.probabilities > 0), mdp.next_states, mdp.state_count)
        return cls(
            float(gamma * mdp.discount_sign),
            stop_values,
            mdp.action_offsets,
            mdp.expected_rewards,
            mdp.transition_offsets,
            mdp.probabilities,
            indices.astype(np.uint32, copy=False),
        )

    def list_pairs(self, state: int) -> range:
        """Return the pairs of `state`."""
        row = to_unsigned(state)
        return range(to_unsigned(self.action_offsets[row]), to_unsigned(self.action_offsets[row + to_unsigned(1)]))

    def compute_action_value(self, pair: int, values: Floats) -> float:
        """Return Σ p (r + γ V(s′)) over the outcomes of `pair`, where V is `values`."""
        total, row = 0.0, to_unsigned(pair)
        outcome, stop = to_unsigned(self.transition_offsets[row]), self.transition_offsets[row + to_unsigned(1)]
        while outcome < stop:
            total += self.probabilities[outcome] * values[self.value_indices[outcome]]
            outcome += to_unsigned(1)
        # A dead end has no value even at gamma 0.
        return total if total == -np.inf else float(self.expected_rewards[row]) + self.discount * total

    def compute_policy_value(self, state: int, pair_probabilities: Floats, values: Floats) -> float:
        """Return the mean action value of `state` under `pair_probabilities` and `values`; 0 if the policy stops."""
        total = 0.0
        for pair in self.list_pairs(state):
            if pair_probabilities[pair] > 0:
                total += pair_probabilities[pair] * self.compute_action_value(pair, values)
        return total

    def compute_magnitude(self, pair: int, values: Floats) -> float:
        """Return the size of the terms in the action value of `pair` under `values`, which bounds its rounding."""
        total = abs(float(self.expected_rewards[pair]))
        for outcome in range(self.transition_offsets[pair], self.transition_offsets[pair + 1]):
            total += self.probabilities[outcome] * abs(values[self.value_indices[outcome]])
        return total
