"""State and action values over one decision process, learned or exact, and the policy that they imply."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from gridq.engine.core.arrays import Bools, Floats, Ints
from gridq.engine.core.errors import NoAnswer
from gridq.engine.core.mdp import Mdp, Termination
from gridq.engine.solvers.bellman import compute_action_values, find_greedy_pairs, select_first_pairs
from gridq.engine.solvers.reachability import Reachability
lazy from gridq.engine.solvers.exact import evaluate_policy, solve_optimal


class EpisodeMeans(NamedTuple):
    """The expected length and undiscounted return of an episode; NaN if it need not terminate."""

    steps: float = np.nan
    returns: float = np.nan


@dataclass(frozen=True, eq=False)
class ValueFunction:
    has_given_policy: ClassVar[bool] = False
    """Whether the policy determines the values, rather than being greedy in them."""

    reachability: Reachability
    state_values: Floats
    """Minus infinity where a state has no value."""
    action_values: Floats
    """For each pair."""
    learned_mask: Bools | None = None
    """The pairs about which a learner has learned something. None for exact values."""

    @classmethod
    def from_state_values(
        cls, reachability: Reachability, gamma: float, state_values: Floats, learned_mask: Bools | None = None
    ) -> Self:
        """Return `state_values` and `learned_mask`, with action values from one backup at discount `gamma`.

        `reachability` supplies the process.
        """
        return cls(
            reachability, state_values, compute_action_values(reachability.mdp, gamma, state_values), learned_mask
        )

    @property
    def mdp(self) -> Mdp:
        return self.reachability.mdp

    @cached_property
    def greedy_mask(self) -> Bools:
        """The pairs that tie for the largest value in their state."""
        return find_greedy_pairs(self.mdp, self.action_values)

    @cached_property
    def preference_mask(self) -> Bools:
        """The states that have a single action, or an action that is not greedy."""
        mask: Bools = self.mdp.reduce_by_state(np.logical_or, ~self.greedy_mask, False) | (self.mdp.action_counts == 1)
        return mask

    @cached_property
    def policy(self) -> Ints:
        """A greedy pair for each state, or -1.

        A learner has no map, so its ties go to the first action. Those of the solver, and those on a route that is
        required to reach the goal, go to an action that leads there.
        """
        mdp = self.mdp
        policy = select_first_pairs(mdp, self.greedy_mask)
        has_ties = np.count_nonzero(self.greedy_mask) > np.count_nonzero(mdp.has_actions)
        if not (has_ties and (mdp.can_terminate or mdp.goal_mask.any())):
            return policy
        if self.learned_mask is not None and not mdp.requires_goal:
            return select_first_pairs(mdp, find_greedy_pairs(mdp, self.action_values, tolerance=0))
        # Untried actions are excluded, or the search would find a route that the learner never did.
        candidates = self.greedy_mask if self.learned_mask is None else self.greedy_mask & self.learned_mask
        terminations = Termination.GOAL, Termination.FAILURE
        tree = self.reachability.search_backward(candidates, mdp.goal_mask & mdp.has_actions, terminations)
        return np.where(tree.policy >= 0, tree.policy, policy)

    @property
    def is_stochastic(self) -> bool:
        """Whether the policy that is evaluated takes other actions than those of `policy`."""
        return False

    def get_probabilities(self, epsilon: float = 0) -> Floats:
        """Return the probability of each pair under the policy, randomized with `epsilon`."""
        return self.mdp.get_epsilon_greedy_probabilities(self.policy, epsilon)

    def build_chain(self, epsilon: float = 0) -> Mdp:
        """Return the Markov reward process of `policy`, randomized with `epsilon`.

        Where the 0 of an illegal action counts in the maximum and wins, a purely greedy policy stops.
        """
        return self.mdp.apply_policy(self.get_probabilities(epsilon), self._find_stops(epsilon))

    def evaluate_policy(self, gamma: float, epsilon: float = 0) -> Floats:
        """Return the exact state values, at discount `gamma`, of `build_chain(epsilon)`."""
        if self._find_stops(epsilon).any():
            return solve_optimal(Reachability(self.build_chain(epsilon)), gamma)
        return evaluate_policy(self.mdp, gamma, self.get_probabilities(epsilon))

    def _find_stops(self, epsilon: float) -> Bools:
        is_greedy = epsilon == 0 and not self.has_given_policy
        return (self.mdp.reduce_by_state(np.maximum, self.action_values, 0) < self.mdp.stop_values) & is_greedy

    @cached_property
    def peak_mask(self) -> Bools:
        """The states where a path stops because every move has a negative value."""
        mdp = self.mdp
        if not mdp.stops_at_local_maximum:
            return np.zeros(mdp.state_count, np.bool_)
        move_values = np.where(mdp.intended_next_states == mdp.pair_states, -np.inf, self.action_values)
        return mdp.reduce_by_state(np.maximum, move_values, -np.inf) < 0

    @cached_property
    def expected_episode(self) -> EpisodeMeans:
        """The means of an episode under `policy`."""
        if not (self.mdp.stop_values == 0).any() and not self.mdp.can_terminate:
            return EpisodeMeans()
        chain = self.mdp.apply_policy(self.get_probabilities())
        unit_cost_chain = replace(chain, rewards=np.full(len(chain.rewards), -1.0))
        try:
            length = -chain.average_over_starts(solve_optimal(Reachability(unit_cost_chain), 1))
            if np.isfinite(length):
                return EpisodeMeans(length, chain.average_over_starts(solve_optimal(Reachability(chain), 1)))
        except NoAnswer:
            pass
        return EpisodeMeans()
