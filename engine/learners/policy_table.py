"""A fixed policy, for a learner to follow or to evaluate."""

from typing import NamedTuple, Self

import numpy as np

from gridq.engine.core.arrays import Floats, Ints, accumulate_by_group
from gridq.engine.core.jit import jitable_methods, to_signed, to_unsigned
from gridq.engine.core.mdp import Mdp
from gridq.engine.core.sampling import search_cdf


@jitable_methods
class PolicyTable(NamedTuple):
    probabilities: Floats
    """For each pair."""
    cdf: Floats
    """Their cumulative sums within each state; empty if the policy is uniform."""
    action_offsets: Ints

    @classmethod
    def from_probabilities(cls, mdp: Mdp, pair_probabilities: Floats) -> Self:
        """Return the policy that gives `pair_probabilities` to the pairs of `mdp`."""
        is_uniform = np.array_equal(pair_probabilities, mdp.uniform_probabilities)
        cdf = np.empty(0) if is_uniform else accumulate_by_group(pair_probabilities, mdp.action_offsets)
        return cls(np.array(pair_probabilities, np.float64), cdf, mdp.action_offsets)

    def get_probability(self, state: int, action: int) -> float:
        """Return the probability of `action` in `state`."""
        return float(self.probabilities[to_unsigned(self.action_offsets[state]) + to_unsigned(action)])

    def sample_action(self, state: int, uniform: float) -> int:
        """Return the action of `state` that the random number `uniform` selects."""
        first = to_unsigned(self.action_offsets[to_unsigned(state)])
        count = to_unsigned(self.action_offsets[to_unsigned(state + 1)]) - first
        return to_signed(search_cdf(self.cdf, first, count, uniform)) if len(self.cdf) else to_signed(uniform * count)
