"""Relative value iteration, for a discounted process that never ends and soon forgets its start.

Plain sweeps converge at the rate gamma, but only a constant offset converges that slowly. For any V, the optimal values
lie between TV + c min(TV - V) and TV + c max(TV - V), where T is the Bellman backup and c is gamma / (1 - gamma)
(MacQueen's bounds). So the iteration keeps only the differences between states, and the bounds supply the offset.
They meet at the rate at which the process mixes, whatever gamma is.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from gridq.engine.core.arrays import Floats, Ints
from gridq.engine.core.factored_mdp import FactoredMdp
from gridq.engine.core.jit import kernel, to_unsigned
from gridq.engine.core.mdp import Dynamics, Mdp
from gridq.engine.solvers.bellman import MIN_COMPILED_OUTCOME_COUNT, TIE_TOLERANCE, select_first_pairs
from gridq.engine.solvers.policy_sweeps import PolicySweeper

_TARGET_ERROR, _MAX_ERROR = TIE_TOLERANCE / 100, TIE_TOLERANCE / 4
"""Relative to each state's value and reward. The second applies where rounding prevents the first."""
_ROUNDING_ERROR = 2e-15
_SUM_TOLERANCE = 1e-14
_PROBE_SWEEP_COUNT, _FACTORED_SWEEP_COUNT = 256, 12
_MAX_SWEEP_COUNT, _MAX_SMALL_SWEEP_COUNT = 8000, 700
"""About the cost of policy iteration: on a large process, and on one that is small or has no choice of action."""
_MAX_SMALL_STATE_COUNT = 3000
_BACKUP_COST = 4
"""In sweeps that evaluate one policy."""


class _Operator(ABC):
    """The Bellman equation of a process."""

    @abstractmethod
    def back_up_values(self, values: Floats, total_change: float) -> Floats:
        """Return one backup of `values`. `total_change` sums the spans of all their changes so far."""

    @abstractmethod
    def get_rewards(self) -> Floats:
        """Return each state's expected reward in the last backup, or a lower bound on its magnitude."""

    @abstractmethod
    def compute_correction(self, residuals: Floats, reduction: float) -> tuple[Floats, int]:
        """Return what to add to the values, and the number of sweeps that finding it took.

        The `residuals` of the last backup are centered on 0 with a span of 1. `reduction` would end the iteration.
        """


def solve_continuing(mdp: Mdp, gamma: float) -> Floats | None:
    """Return the optimal values of `mdp` at discount `gamma`, or None if this method does not suit them."""
    if isinstance(mdp, FactoredMdp):
        return solve_factored(mdp, gamma)
    if gamma == 1 or not _is_large_and_continuing(mdp):
        return None
    rewards = np.empty(mdp.pair_count)
    if _compute_expected_rewards(mdp.dynamics, rewards) > _SUM_TOLERANCE:
        return None
    is_small = mdp.state_count <= _MAX_SMALL_STATE_COUNT or mdp.pair_count <= mdp.state_count
    max_sweep_count = _MAX_SMALL_SWEEP_COUNT if is_small else _MAX_SWEEP_COUNT
    values = _iterate_values(_SparseOperator(mdp, gamma, rewards), mdp.state_count, gamma, max_sweep_count)
    return None if values is None else np.where(mdp.has_actions, values, mdp.stop_values)


def solve_factored(mdp: FactoredMdp, gamma: float, pair_probabilities: Floats | None = None) -> Floats | None:
    """Return `solve_continuing(mdp, gamma)` or, given `pair_probabilities`, the same for that policy's values."""
    if gamma == 1:
        return None
    return _iterate_values(_FactoredOperator(mdp, gamma, pair_probabilities), mdp.state_count, gamma, _MAX_SWEEP_COUNT)


def _is_large_and_continuing(mdp: Mdp) -> bool:
    return bool(
        len(mdp.next_states) >= MIN_COMPILED_OUTCOME_COUNT
        and mdp.discount_sign > 0
        and not (mdp.is_deterministic or mdp.can_terminate or (mdp.has_actions & (mdp.stop_values == 0)).any())
        and (mdp.has_actions.all() or mdp.has_actions[mdp.next_states].all())
    )


def _iterate_values(operator: _Operator, state_count: int, gamma: float, max_sweep_count: int) -> Floats | None:
    """Return the fixed point of `operator`; None if the bounds meet too slowly, or cannot resolve its small values."""
    horizon, values = gamma / (1 - gamma), np.zeros(state_count)
    sweep_count, probe_sweep_count, probe_span, total_change = 0, 0, np.inf, 0.0
    while True:
        backups = operator.back_up_values(values, total_change)
        residuals = backups - values
        low, high = residuals.min(), residuals.max()
        drift, span = (low + high) / 2, high - low
        estimates, error = backups + horizon * drift, horizon * span / 2
        scale = (np.abs(estimates) + np.abs(operator.get_rewards())).min()
        if error <= _TARGET_ERROR * scale:
            return estimates
        rounding_span = _ROUNDING_ERROR * (np.abs(backups).max() + abs(drift))
        if not span > rounding_span:
            return estimates if error <= _MAX_ERROR * scale else None
        probe_span = probe_span if sweep_count else span
        target_span = max(2 * _TARGET_ERROR * scale / horizon, rounding_span)
        # At the rate since the last probe, would the span reach its target in time?
        if sweep_count >= probe_sweep_count + _PROBE_SWEEP_COUNT:
            rate = np.log(probe_span / span) / (sweep_count - probe_sweep_count)
            if not rate * max(max_sweep_count - sweep_count, 0) > np.log(span / target_span):
                return estimates if error <= _MAX_ERROR * scale else None
            probe_sweep_count, probe_span = sweep_count, span
        correction, count = operator.compute_correction(
            (residuals - residuals.sum() / state_count) * (1 / span), target_span / span
        )
        values += span * correction
        total_change += span * (correction.max() - correction.min())
        values -= values.sum() / state_count  # Rounding errors then stay those of the differences.
        sweep_count += count + _BACKUP_COST


class _FactoredOperator(_Operator):
    def __init__(self, mdp: FactoredMdp, gamma: float, pair_probabilities: Floats | None) -> None:
        self._mdp, self._gamma, self._pair_probabilities = mdp, gamma, pair_probabilities
        self._first_pairs = mdp.action_offsets[:-1].astype(np.intp)
        self._rewards = np.minimum.reduceat(np.abs(mdp.expected_rewards), self._first_pairs)

    def back_up_values(self, values: Floats, total_change: float) -> Floats:
        action_values = self._mdp.expected_rewards + self._mdp.compute_next_values(self._gamma * values)
        if self._pair_probabilities is not None:
            return np.add.reduceat(action_values * self._pair_probabilities, self._first_pairs)
        maxima: Floats = np.maximum.reduceat(action_values, self._first_pairs)
        self._policy = select_first_pairs(self._mdp, action_values == maxima.repeat(self._mdp.action_counts))
        return maxima

    def compute_correction(self, residuals: Floats, reduction: float) -> tuple[Floats, int]:
        if self._pair_probabilities is not None:
            return residuals, 0
        correction, policy = residuals, self._policy.astype(np.intp)
        for _ in range(_FACTORED_SWEEP_COUNT):
            correction = residuals + self._gamma * self._mdp.compute_next_values(correction, policy)
        return correction, _FACTORED_SWEEP_COUNT

    def get_rewards(self) -> Floats:
        return self._rewards


class _GreedyPolicy(NamedTuple):
    pairs: Ints
    rewards: Floats
    expirations: Floats
    """For each state, the total change of the values up to which no other pair can overtake the greedy one."""


class _SparseOperator(_Operator):
    """Modified policy iteration: between backups, cheaper sweeps evaluate the greedy policy."""

    def __init__(self, mdp: Mdp, gamma: float, rewards: Floats) -> None:
        self._dynamics, self._gamma, self._rewards = mdp.dynamics, gamma, rewards
        # No outcome leads to a state without actions, so it can be a copy of any other.
        states = np.where(mdp.has_actions, np.arange(mdp.state_count), mdp.has_actions.argmax())
        self._states = states.astype(np.uint32)
        size = mdp.state_count
        self._policy = _GreedyPolicy(np.full(size, mdp.pair_count, np.uint32), np.empty(size), np.zeros(size))
        self._sweeper, self._change_count = PolicySweeper(mdp, gamma), 0

    def back_up_values(self, values: Floats, total_change: float) -> Floats:
        backups, discounted_values = np.empty(len(values)), self._gamma * values
        self._change_count = _back_up_values(
            self._dynamics, self._states, self._rewards, discounted_values, total_change, backups, self._policy
        )
        return backups

    def get_rewards(self) -> Floats:
        return self._policy.rewards

    def compute_correction(self, residuals: Floats, reduction: float) -> tuple[Floats, int]:
        if self._change_count:
            self._sweeper.set_policy(self._policy.pairs)
        # Accuracy beyond the fraction of the policy that is still changing would be lost at the next backup.
        target_span = max(reduction / 2, min(self._change_count / len(residuals), 0.3))
        return self._sweeper.solve_system(residuals, target_span, 32 if self._change_count else 128)


@kernel
def _compute_expected_rewards(dynamics: Dynamics, rewards: Floats) -> float:
    """Fill `rewards`, and return the most by which a pair's probabilities fail to sum to 1."""
    one, outcome, deviation = to_unsigned(1), to_unsigned(0), 0.0
    for pair in range(to_unsigned(len(rewards))):
        reward, total, stop = 0.0, 0.0, to_unsigned(dynamics.transition_offsets[pair + one])
        while outcome < stop:
            reward += dynamics.probabilities[outcome] * dynamics.rewards[outcome]
            total += dynamics.probabilities[outcome]
            outcome += one
        rewards[pair], difference = reward, abs(total - 1)
        deviation = difference if difference > deviation else deviation
    return deviation


@kernel
def _back_up_values(
    dynamics: Dynamics,
    states: Ints,
    rewards: Floats,
    discounted_values: Floats,
    total_change: float,
    backups: Floats,
    policy: _GreedyPolicy,
) -> int:
    """Fill `backups` and `policy` for each of `states`, and return the number of pairs that changed."""
    action_offsets, transition_offsets, probabilities, next_states, _, _ = dynamics
    one, change_count = to_unsigned(1), 0
    for index in range(to_unsigned(len(states))):
        if total_change < policy.expirations[index]:
            pair = to_unsigned(policy.pairs[index])
            value, outcome = policy.rewards[index], to_unsigned(transition_offsets[pair])
            while outcome < transition_offsets[pair + one]:
                value += probabilities[outcome] * discounted_values[next_states[outcome]]
                outcome += one
            backups[index] = value
            continue
        state = to_unsigned(states[index])
        pair, stop_pair = to_unsigned(action_offsets[state]), to_unsigned(action_offsets[state + one])
        best_pair, best_value, second_value, outcome = pair, -np.inf, -np.inf, to_unsigned(transition_offsets[pair])
        while pair < stop_pair:
            value, stop = rewards[pair], to_unsigned(transition_offsets[pair + one])
            while outcome < stop:
                value += probabilities[outcome] * discounted_values[next_states[outcome]]
                outcome += one
            best_pair += to_unsigned(value > best_value) * (pair - best_pair)  # A branch would be unpredictable.
            lower_value = value if value < best_value else best_value
            second_value = lower_value if lower_value > second_value else second_value
            best_value = value if value > best_value else best_value
            pair += one
        change_count += best_pair != policy.pairs[index]
        backups[index], policy.pairs[index], policy.rewards[index] = best_value, best_pair, rewards[best_pair]
        policy.expirations[index] = total_change + best_value - second_value
    return change_count
