"""In-place value iteration, over states sorted in the order in which values propagate."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from gridq.engine.core.arrays import Bools, Floats, Ints
from gridq.engine.core.jit import jitable, kernel, prefetch_element, to_signed, to_unsigned
from gridq.engine.core.mdp import Dynamics, Mdp, Termination
from gridq.engine.solvers.bellman import TIE_TOLERANCE
from gridq.engine.solvers.linear import has_sparse_factors

_MAX_SWEEP_COUNT, _MAX_CHAIN_SWEEP_COUNT = 400, 120
"""They cost about as much as a step of policy iteration."""
_EVALUATION_SWEEP_COUNT = 7
_PROBE_SWEEP_COUNT, _MAX_PROBE_RATIO = 16, 0.3
_MAX_QUICK_RUN_COUNT = 6
_WINDOW_BANDWIDTH_COUNT = 32
_NO_ACTION = 2**32 - 1


class BellmanEquations(NamedTuple):
    """One row for each state, in sweep order: V = max(stop value, reward + sum of weight * V[column]).

    Each action's self-transition is solved in closed form and folded into its other terms.
    """

    stop_values: Floats
    action_offsets: Ints
    rewards: Floats
    term_offsets: Ints
    weights: Floats
    columns: Ints
    route_actions: Ints
    """For each row, an action that leads to an earlier row or to a termination."""


class _PolicyEquations(NamedTuple):
    """The greedy actions of a range of rows, copied together so that they stay in the processor's cache."""

    actions: Ints
    rewards: Floats
    term_stops: Ints
    weights: Floats
    columns: Ints


class _SweepPlan(NamedTuple):
    tolerance: float
    bandwidth: int
    window_size: int
    """The number of rows to sweep, from the first that has not converged."""
    evaluation_count: int
    """The sweeps of only the greedy actions, after each sweep that maximizes."""
    max_sweep_count: int
    """A sweep of some of the rows counts in proportion."""
    is_first: bool
    """Whether to estimate each row's value from its route, just before the window reaches it."""


class GaussSeidelSolver:
    def __init__(
        self, mdp: Mdp, discount: float, order: Ints, routes: Ints, allowed_pairs: Bools, stop_values: Floats
    ) -> None:
        """Build the equations.

        Args:
            mdp: The decision process.
            discount: Gamma, negated in a two-player game.
            order: The states to solve, in sweep order.
            routes: For each state, a pair that leads to an earlier one or to a termination, or -1. The first sweeps
                start from an estimate for this policy.
            allowed_pairs: The pairs to maximize over.
            stop_values: Replaces the process's own.
        """
        self._mdp, self._discount, self._order = mdp, discount, order
        rows = np.zeros(mdp.state_count, np.uint32)
        rows[order] = np.arange(len(order), dtype=np.uint32)
        self._equations = BellmanEquations(
            stop_values=stop_values[order],
            action_offsets=np.zeros(len(order) + 1, np.uint32),
            rewards=np.empty(mdp.pair_count),
            term_offsets=np.zeros(mdp.pair_count + 1, np.uint32),
            weights=np.empty(len(mdp.next_states)),
            columns=np.empty(len(mdp.next_states), np.uint32),
            route_actions=np.full(len(order), _NO_ACTION, np.uint32),
        )
        self._bandwidth = _build_equations(mdp.dynamics, discount, order, rows, routes, allowed_pairs, self._equations)
        self._run_count = 0

    def run_sweeps(self, values: Floats) -> bool:
        """Improve `values` in place until policy iteration would be faster, and return whether they converged."""
        size, equations = len(self._order), self._equations
        row_values, (actions, term_stops) = values[self._order], np.empty((2, size), np.uint32)
        weights, columns = np.empty_like(equations.weights), np.empty_like(equations.columns)
        policy = _PolicyEquations(actions, np.empty(size), term_stops, weights, columns)
        # The error is at most tolerance / (1 - gamma), and must not separate two actions that tie.
        tolerance = max(TIE_TOLERANCE / 100 * (1 - abs(self._discount)), 4e-15)
        evaluation_count = 1 if self._mdp.is_deterministic else _EVALUATION_SWEEP_COUNT
        plan = _SweepPlan(tolerance, self._bandwidth, size, evaluation_count, _MAX_SWEEP_COUNT, not self._run_count)
        converged = self._run_plans(partial(_run_sweeps, equations, policy, row_values), plan, row_values)
        values[self._order] = row_values
        self._run_count += 1
        return converged

    def _run_plans(self, run_plan: Callable[[_SweepPlan], bool], plan: _SweepPlan, row_values: Floats) -> bool:
        """Sweep for as long as one step of policy iteration would take, which depends on the structure."""
        size, window_size = len(row_values), _WINDOW_BANDWIDTH_COUNT * (plan.bandwidth + 1)
        if self._run_count >= _MAX_QUICK_RUN_COUNT:
            # Policy iteration is slow too, because an improvement spreads by only one move in each maximization.
            return run_plan(plan._replace(evaluation_count=1))
        if self._mdp.is_deterministic:
            return run_plan(plan._replace(max_sweep_count=2 * _PROBE_SWEEP_COUNT * (self._run_count + 1)))
        # With no choice of action, one step of policy iteration finishes.
        is_chain = self._mdp.pair_count == np.count_nonzero(self._mdp.has_actions)
        plan = plan._replace(max_sweep_count=_MAX_CHAIN_SWEEP_COUNT) if is_chain else plan
        if plan.is_first and 2 * window_size < size and self._equations.route_actions[size // 2] != _NO_ACTION:
            # Values converge outward from the terminations, and sweeping far ahead of that front achieves nothing.
            return run_plan(plan._replace(window_size=window_size)) or (
                not is_chain and run_plan(plan._replace(is_first=False))
            )
        if has_sparse_factors(size, plan.bandwidth):
            return run_plan(plan)
        # An iterative method solves each policy in few passes, so the sweeps go on only while they are fast.
        plan, previous_change = plan._replace(max_sweep_count=_PROBE_SWEEP_COUNT), np.inf
        converged = run_plan(plan)
        for _ in range(0 if converged else _MAX_SWEEP_COUNT // _PROBE_SWEEP_COUNT):
            previous_values = row_values.copy()
            converged = run_plan(plan._replace(is_first=False))
            change = np.abs(row_values - previous_values).sum()
            if converged or not change < _MAX_PROBE_RATIO * previous_change:
                break
            previous_change = change
        return converged


@kernel
def _build_equations(
    dynamics: Dynamics,
    discount: float,
    order: Ints,
    rows: Ints,
    routes: Ints,
    allowed_pairs: Bools,
    equations: BellmanEquations,
) -> int:
    """Fill `equations`, and return the largest distance between a row and one of its columns."""
    action_offsets, transition_offsets, probabilities, next_states, rewards, terminations = dynamics
    one, bandwidth, last_row = to_unsigned(1), 0, len(order) - 1
    action_count = term_count = to_unsigned(0)
    for row in range(len(order)):
        # The order jumps about in memory, and each of these indices comes from the load before.
        prefetch_element(action_offsets, order[min(row + 12, last_row)])
        prefetch_element(transition_offsets, action_offsets[order[min(row + 8, last_row)]])
        later_state = order[min(row + 4, last_row)]
        prefetch_element(allowed_pairs, action_offsets[later_state])
        prefetch_element(routes, later_state)
        first_outcome = to_signed(transition_offsets[action_offsets[later_state]])
        for offset in range(0, 24, 8):
            prefetch_element(probabilities, first_outcome + offset)
            prefetch_element(rewards, first_outcome + offset)
            prefetch_element(next_states, first_outcome + offset)
        prefetch_element(terminations, first_outcome)
        state = order[row]
        for pair in range(to_unsigned(action_offsets[state]), to_unsigned(action_offsets[state + one])):
            if not allowed_pairs[pair]:
                continue
            start, stop = to_unsigned(transition_offsets[pair]), to_unsigned(transition_offsets[pair + one])
            reward, self_weight = 0.0, 0.0
            for outcome in range(start, stop):
                reward += probabilities[outcome] * rewards[outcome]
                is_loop = (next_states[outcome] == state) & (terminations[outcome] == Termination.NONE)
                self_weight += is_loop * discount * probabilities[outcome]
            if self_weight > 1 - 1e-14:  # An undiscounted self-loop matters only if its reward is positive.
                if reward <= 0:
                    continue
                self_weight = 0.0
            for outcome in range(start, stop):
                next_state, probability = next_states[outcome], probabilities[outcome]
                # A vanishing term is kept with weight 0: loops of equal length run faster than shorter ones.
                is_term = (
                    (terminations[outcome] == Termination.NONE)
                    & (probability > 0)
                    & ((next_state != state) | (self_weight == 0))
                )
                column = row + is_term * (to_signed(rows[next_state]) - row)
                equations.weights[term_count] = is_term * discount * probability / (1 - self_weight)
                equations.columns[term_count] = column
                bandwidth = max(bandwidth, abs(column - row))
                term_count += one
            equations.rewards[action_count] = reward / (1 - self_weight)
            if to_signed(pair) == routes[state]:
                equations.route_actions[row] = action_count
            action_count += one
            equations.term_offsets[action_count] = term_count
        equations.action_offsets[row + 1] = action_count
    return bandwidth


@kernel
def _run_sweeps(equations: BellmanEquations, policy: _PolicyEquations, values: Floats, plan: _SweepPlan) -> bool:
    """Visit only rows within the bandwidth of one that changed; a full sweep confirms convergence."""
    stop_values, action_offsets, rewards, term_offsets, weights, columns, _ = equations
    tolerance, bandwidth, window_size, evaluation_count, max_sweep_count, is_first = plan
    one, size = to_unsigned(1), len(values)
    start_row, stop_row, window_stop, budget = 0, window_size, window_size, max_sweep_count * size + 1
    estimated_count = 0 if is_first else size
    while True:
        if estimated_count < size:
            # Stale estimates beyond the window would attract the greedy actions at its edge.
            _estimate_values(
                equations, values, estimated_count, min(window_stop + bandwidth, size) if budget > 0 else size
            )
            estimated_count = window_stop
        if budget <= 0:
            return False
        is_full_sweep = start_row == 0 and stop_row == size
        first_changed, last_changed, row = -1, -1, start_row
        while row < stop_row:
            index = to_unsigned(row)
            best_value = stop_values[index]
            action, stop_action = to_unsigned(action_offsets[index]), to_unsigned(action_offsets[index + one])
            best_action, has_actions = action, action < stop_action
            while action < stop_action:
                value, term, stop_term = rewards[action], to_unsigned(term_offsets[action]), term_offsets[action + one]
                while term < stop_term:
                    value += weights[term] * values[columns[term]]
                    term += one
                best_action = action if value > best_value else best_action
                best_value = value if value > best_value else best_value
                action += one
            # The test is relative: under a low gamma a distant reward is tiny, and still decides the policy.
            if has_actions and abs(best_value - values[index]) > tolerance * (
                abs(best_value) + abs(rewards[best_action])
            ):
                first_changed = row if first_changed < 0 else first_changed
                last_changed = row
                stop_row = min(max(stop_row, row + bandwidth + 1), window_stop)
            values[index] = best_value
            policy.actions[index] = best_action if best_value > stop_values[index] else _NO_ACTION
            row += 1
        budget -= stop_row - start_row + 1
        if first_changed < 0 and is_full_sweep:
            return True
        if first_changed >= 0:
            _evaluate_policy(equations, policy, values, start_row, stop_row, evaluation_count)
            budget -= (stop_row - start_row) * evaluation_count
        elif window_stop == size:
            start_row, stop_row = 0, size
            continue
        else:
            first_changed = last_changed = window_stop
        if first_changed - bandwidth <= start_row:  # The front is waiting, perhaps for values beyond the window.
            window_size = min(window_size + window_size // 32 + 1, size)
        start_row, stop_row = max(first_changed - bandwidth, 0), min(last_changed + bandwidth + 1, size)
        if window_stop < size:
            stop_row = window_stop = min(max(window_stop, first_changed + window_size), size)


@jitable
def _estimate_values(equations: BellmanEquations, values: Floats, start_row: int, stop_row: int) -> None:
    """Evaluate the routes from `start_row` to `stop_row`, treating a transition to a later row as a self-transition."""
    for row in range(to_unsigned(start_row), to_unsigned(stop_row)):
        action = equations.route_actions[row]
        if action != _NO_ACTION:
            total, self_weight = equations.rewards[action], 0.0
            for term in range(equations.term_offsets[action], equations.term_offsets[action + to_unsigned(1)]):
                if equations.columns[term] < row:
                    total += equations.weights[term] * values[equations.columns[term]]
                else:
                    self_weight += equations.weights[term]
            values[row] = total / (1 - self_weight)


@jitable
def _evaluate_policy(
    equations: BellmanEquations, policy: _PolicyEquations, values: Floats, start_row: int, stop_row: int, count: int
) -> None:
    """Sweep the rows from `start_row` to `stop_row` `count` times, by only the actions in `policy`."""
    actions, rewards, term_stops, weights, columns = policy
    one, term, rows = to_unsigned(1), to_unsigned(0), range(to_unsigned(start_row), to_unsigned(stop_row))
    for row in rows:
        action = actions[row]
        if action == _NO_ACTION:
            rewards[row] = values[row]
        else:
            rewards[row], source = equations.rewards[action], to_unsigned(equations.term_offsets[action])
            while source < equations.term_offsets[action + one]:
                weights[term], columns[term] = equations.weights[source], equations.columns[source]
                term, source = term + one, source + one
        term_stops[row] = term
    for _ in range(count):
        term = to_unsigned(0)
        for row in rows:
            value, stop_term = rewards[row], term_stops[row]
            while term < stop_term:
                value += weights[term] * values[columns[term]]
                term += one
            values[row] = value
