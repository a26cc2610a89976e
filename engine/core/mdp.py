"""The finite Markov decision process that every world builds, in flat arrays.

Each state has a contiguous range of state-action *pairs*, one for each legal action. Each pair has a contiguous
range of *outcomes*, with the intended one first. Walls and terminal states have no pairs.
"""

from dataclasses import dataclass, fields
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gridq.engine.core.arrays import (
    Array,
    Bools,
    Floats,
    Ints,
    accumulate_by_group,
    compute_offsets,
    concatenate_ranges,
    expand_offsets,
)
from gridq.engine.core.sampling import MAX_SCANNED_COUNT

CACHED_OUTCOME_COUNT = 200_000
"""Beyond about this size a process leaves the CPU's cache, and each step is slower."""


class Termination(IntEnum):
    """Whether and how an outcome ends the episode."""

    NONE = 0
    GOAL = 1
    FAILURE = 2
    """A hole or a lost game."""
    NEUTRAL = 3
    """A random stop or a draw."""


class Dynamics(NamedTuple):
    """The arrays of an `Mdp` that kernels read."""

    action_offsets: Ints
    transition_offsets: Ints
    probabilities: Floats
    next_states: Ints
    rewards: Floats
    terminations: Ints


@dataclass(frozen=True, eq=False)
class Mdp:
    action_offsets: Ints
    """For each state, the index of its first pair; then the pair count."""
    actions: Ints
    """For each pair, its index in the world's `action_names`."""
    transition_offsets: Ints
    """For each pair, the index of its first outcome; then the outcome count. The next five arrays are by outcome."""
    probabilities: Floats
    next_states: Ints
    rewards: Floats
    terminations: Ints
    executed_actions: Ints
    """Differs from the pair's action after a slip."""
    stop_values: Floats
    """For each state, its value without acting: 0 if it is terminal, or if an illegal action's 0 counts in the
    maximum; otherwise minus infinity."""
    goal_mask: Bools
    start_states: Ints
    start_probabilities: Floats
    discount_sign: float = 1.0
    """-1 in a two-player game, where the next state's value is the opponent's."""
    requires_goal: bool = False
    """Whether only policies that reach the goal count, which rules out a cycle of zero cost."""
    stops_at_local_maximum: bool = False
    """Whether a path stops where every action value is negative."""
    reward_deviations: Floats | None = None
    """For each outcome, the standard deviation of the Gaussian noise on its reward. None if there is no noise."""
    initializes_terminal_values: bool = False
    """Whether a learner's entries for terminal states start at `initial_q` too, which exposes bootstrapping there."""

    @property
    def state_count(self) -> int:
        return len(self.stop_values)

    @property
    def pair_count(self) -> int:
        return len(self.actions)

    @property
    def is_deterministic(self) -> bool:
        return len(self.next_states) == self.pair_count

    @property
    def has_single_trajectory(self) -> bool:
        """Whether every episode of a deterministic policy is the same."""
        return self.is_deterministic and len(self.start_states) == 1

    @cached_property
    def dynamics(self) -> Dynamics:
        return Dynamics._make(getattr(self, name) for name in Dynamics._fields)

    @cached_property
    def pair_states(self) -> Ints:
        """The state of each pair."""
        return expand_offsets(self.action_offsets)

    @cached_property
    def outcome_pairs(self) -> Ints:
        """The pair of each outcome."""
        return expand_offsets(self.transition_offsets)

    @cached_property
    def action_counts(self) -> Ints:
        return np.diff(self.action_offsets)

    @cached_property
    def has_actions(self) -> Bools:
        return self.action_counts > 0

    @property
    def is_nonterminal(self) -> Bools:
        """For each outcome, whether the episode continues."""
        mask: Bools = self.terminations == np.uint8(Termination.NONE)
        return mask

    @property
    def intended_next_states(self) -> Ints:
        """For each pair, the next state without a slip."""
        return self.next_states[self.transition_offsets[:-1]]

    @cached_property
    def expected_rewards(self) -> Floats:
        """The mean reward of each pair."""
        return self.sum_by_pair(self.probabilities * self.rewards)

    @property
    def uniform_probabilities(self) -> Floats:
        """Each pair's probability under the uniform random policy."""
        probabilities: Floats = 1 / self.action_counts[self.pair_states]
        return probabilities

    @cached_property
    def can_terminate(self) -> bool:
        return bool(self.terminations.any())

    @cached_property
    def charges_every_step(self) -> bool:
        """Whether every reward that does not end an episode is negative."""
        return bool(not ((self.rewards >= 0) & self.is_nonterminal).any())

    @cached_property
    def shared_outcome_count(self) -> int:
        """The outcome count of each pair if all pairs have the same probabilities, as on a grid; otherwise 0."""
        counts = np.diff(self.transition_offsets)
        if not self.pair_count or (counts != counts[0]).any():
            return 0
        rows = self.probabilities.reshape(self.pair_count, -1)
        return int(counts[0]) if (rows == rows[0]).all() else 0

    @cached_property
    def outcome_cdf(self) -> Floats:
        """The cumulative probability of each outcome within its pair; empty if no pair needs a binary search."""
        if np.diff(self.transition_offsets).max(initial=0) <= MAX_SCANNED_COUNT:
            return np.empty(0)
        return accumulate_by_group(self.probabilities, self.transition_offsets)

    def get_pairs(self, state: int) -> range:
        """Return the pair indices of `state`."""
        return range(self.action_offsets[state], self.action_offsets[state + 1])

    def get_outcomes(self, pair: int) -> range:
        """Return the outcome indices of `pair`."""
        return range(self.transition_offsets[pair], self.transition_offsets[pair + 1])

    def find_pair(self, state: int, action: int | None) -> int | None:
        """Return the pair of `state` and the world's `action`, or None if the action is illegal there."""
        pairs = self.get_pairs(state)
        matches = np.flatnonzero(self.actions[pairs.start : pairs.stop] == action)
        return pairs.start + int(matches[0]) if len(matches) else None

    def sum_by_pair(self, outcome_values: Floats) -> Floats:
        """Return the sum of `outcome_values` over each pair's outcomes."""
        if self.is_deterministic:
            return outcome_values
        return np.add.reduceat(outcome_values, self.transition_offsets[:-1])

    def reduce_by_state(self, operation: np.ufunc, pair_values: Array, default: float) -> Array:
        """Return `pair_values` reduced by `operation` over each state's pairs; `default` for a state with none."""
        result = np.full(self.state_count, default, pair_values.dtype)
        if self.pair_count:
            result[self.has_actions] = operation.reduceat(pair_values, self.action_offsets[:-1][self.has_actions])
        return result

    def average_over_starts(self, state_values: Floats) -> float:
        """Return the mean of `state_values` under the start distribution."""
        return float(state_values[self.start_states] @ self.start_probabilities)

    def get_epsilon_greedy_probabilities(self, policy: Ints, epsilon: float) -> Floats:
        """Return each pair's probability when `policy`, a pair for each state, is randomized with `epsilon`."""
        probabilities: Floats = epsilon / self.action_counts[self.pair_states]
        probabilities[policy[self.has_actions]] += 1 - epsilon
        return probabilities

    def apply_policy(self, pair_probabilities: Floats, stop_mask: Bools | None = None) -> Mdp:
        """Return the Markov reward process, with one action in each state, that `pair_probabilities` induces.

        The states in `stop_mask` get no action, and the value 0.
        """
        stop_mask = np.zeros(self.state_count, np.bool_) if stop_mask is None else stop_mask
        has_actions = self.has_actions & ~stop_mask
        pairs = np.flatnonzero((pair_probabilities > 0) & has_actions[self.pair_states])
        outcomes, outcome_offsets = concatenate_ranges(self.transition_offsets, pairs)
        outcome_counts = np.diff(outcome_offsets)
        probabilities = self.probabilities.take(outcomes) * np.repeat(pair_probabilities[pairs], outcome_counts)
        states = np.repeat(self.pair_states[pairs], outcome_counts)
        if not (is_possible := probabilities > 0).all():
            outcomes, probabilities, states = outcomes[is_possible], probabilities[is_possible], states[is_possible]
        changes: dict[str, Any] = {
            "action_offsets": compute_offsets(has_actions),
            "actions": np.zeros(has_actions.sum(), np.int32),
            "transition_offsets": compute_offsets(np.bincount(states, minlength=self.state_count)[has_actions]),
            "probabilities": probabilities,
            "next_states": self.next_states.take(outcomes),
            "rewards": self.rewards.take(outcomes),
            "reward_deviations": None if self.reward_deviations is None else self.reward_deviations.take(outcomes),
            "terminations": self.terminations.take(outcomes),
            "executed_actions": self.executed_actions.take(outcomes),
            "stop_values": np.where(has_actions, -np.inf, np.where(stop_mask, 0.0, self.stop_values)),
        }
        return Mdp(**{field.name: getattr(self, field.name) for field in fields(Mdp)} | changes)
