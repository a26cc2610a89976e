"""The exact values of a decision process: V(s) = max over a of E[r + gamma V(s')].

Gauss-Seidel sweeps, ordered backward from the terminations, solve most worlds in a few passes. Where they are
slow, policy iteration takes over and solves each policy's linear system. A process that never ends has no such
order, and tries relative value iteration first.

At gamma 1 the equation has many solutions. The right one is the best over the policies that terminate with
probability 1 (or, unless the goal is required, that loop with zero reward). A state that can reach a cycle of
positive reward has value plus infinity; any other with no such policy, minus infinity.
"""

import numpy as np

from gridq.engine.core.arrays import Bools, Floats, Ints, concatenate_ranges
from gridq.engine.core.errors import NoAnswer
from gridq.engine.core.factored_mdp import FactoredMdp
from gridq.engine.core.mdp import Mdp
from gridq.engine.solvers.bellman import TIE_TOLERANCE, compute_action_values, find_greedy_pairs, select_first_pairs
from gridq.engine.solvers.gauss_seidel import GaussSeidelSolver
from gridq.engine.solvers.linear import LinearSystem, find_positive_cycle
from gridq.engine.solvers.reachability import Reachability, SearchTree
from gridq.engine.solvers.relative_iteration import solve_continuing, solve_factored

_MAX_ITERATION_COUNT = 200


class UnboundedValueError(NoAnswer):
    """A start state can reach `cycle`, whose reward is positive."""

    cycle: list[int]


def solve_optimal(reachability: Reachability, gamma: float) -> Floats:
    """Return the optimal state values, at discount `gamma`, of the process that `reachability` searches."""
    mdp = reachability.mdp
    if (continuing_values := solve_continuing(mdp, gamma)) is not None:
        return continuing_values
    if mdp.terminations.all():  # Each episode is one step, as in a bandit.
        return np.maximum(mdp.reduce_by_state(np.maximum, mdp.expected_rewards, -np.inf), mdp.stop_values)
    stop_values = find_stop_values(reachability, gamma)
    values = _solve_with_stops(reachability, gamma, stop_values)
    if gamma == 1 and _may_hide_positive_cycle(mdp, values):
        # Once the states that cannot terminate may stop, the search for cycles covers them too.
        relaxed_values = _solve_with_stops(reachability, gamma, np.where(values == -np.inf, 0.0, stop_values))
        values[relaxed_values == np.inf] = np.inf
    return values


def _may_hide_positive_cycle(mdp: Mdp, values: Floats) -> bool:
    """Return whether the starts have finite `values`, while a state of value minus infinity has a step that pays."""
    is_trapped = mdp.has_actions & (values == -np.inf)
    if mdp.requires_goal or not is_trapped.any() or is_trapped[mdp.start_states].any():
        return False
    return bool(((mdp.rewards > 0) & mdp.is_nonterminal & is_trapped[mdp.pair_states][mdp.outcome_pairs]).any())


def _solve_with_stops(reachability: Reachability, gamma: float, stop_values: Floats) -> Floats:
    """Return the best values over the policies that terminate or stop; plus infinity where they have no bound."""
    mdp, allowed_pairs = reachability.mdp, reachability.all_pairs
    is_unbounded = np.zeros(mdp.state_count, np.bool_)
    while True:
        allowed_pairs, tree = _find_proper_pairs(reachability, gamma, allowed_pairs, stop_values)
        values, cycle = _iterate_values(reachability, gamma, allowed_pairs, stop_values, tree)
        if not cycle:
            values[is_unbounded] = np.inf
            return values
        is_unbounded[cycle] = True
        is_unbounded = reachability.search_backward(reachability.all_pairs, is_unbounded, ()).reached_mask
        if is_unbounded[mdp.start_states].any():
            error = UnboundedValueError("a cycle has a positive reward")
            error.cycle = cycle
            raise error
        allowed_pairs &= ~is_unbounded[mdp.pair_states]
        stop_values = np.where(is_unbounded, -np.inf, stop_values)


def evaluate_policy(mdp: Mdp, gamma: float, pair_probabilities: Floats) -> Floats:
    """Return the state values on `mdp`, at discount `gamma`, of the policy given by `pair_probabilities`."""
    if isinstance(mdp, FactoredMdp) and (values := solve_factored(mdp, gamma, pair_probabilities)) is not None:
        return values
    return solve_optimal(Reachability(mdp.apply_policy(pair_probabilities)), gamma)


def solve_epsilon_soft(mdp: Mdp, gamma: float, epsilon: float, optimal_action_values: Floats) -> Floats:
    """Return the state values of the best `epsilon`-greedy policy on `mdp` at discount `gamma`.

    Policy iteration starts from the policy that is greedy in `optimal_action_values`.
    """
    policy = select_first_pairs(mdp, find_greedy_pairs(mdp, optimal_action_values))
    for _ in range(_MAX_ITERATION_COUNT):
        values = evaluate_policy(mdp, gamma, mdp.get_epsilon_greedy_probabilities(policy, epsilon))
        is_greedy = find_greedy_pairs(mdp, compute_action_values(mdp, gamma, values))
        if is_greedy[policy[mdp.has_actions]].all():
            break
        policy = np.where(is_greedy[policy], policy, select_first_pairs(mdp, is_greedy))
    return values


def find_stop_values(reachability: Reachability, gamma: float) -> Floats:
    """Return the stop values of the process of `reachability`; at `gamma` 1, with 0 where it can loop for free."""
    mdp = reachability.mdp
    if gamma < 1 or mdp.requires_goal or mdp.charges_every_step or not (mdp.expected_rewards == 0).any():
        return mdp.stop_values
    is_free = mdp.sum_by_pair(mdp.probabilities * ((mdp.rewards != 0) | ~mdp.is_nonterminal)) == 0
    stop_values = mdp.stop_values.copy()
    stop_values[mdp.pair_states[reachability.prune_pairs(is_free, np.zeros(mdp.state_count, np.bool_))]] = 0
    return stop_values


def find_proper_policy(reachability: Reachability, gamma: float, stop_values: Floats) -> Ints:
    """Return a policy for the process of `reachability` that has finite values at `gamma`, given `stop_values`.

    It has -1 where no action keeps the value finite.
    """
    allowed_pairs, tree = _find_proper_pairs(reachability, gamma, reachability.all_pairs, stop_values)
    return np.where(tree.policy >= 0, tree.policy, select_first_pairs(reachability.mdp, allowed_pairs))


def _find_proper_pairs(
    reachability: Reachability, gamma: float, allowed_pairs: Bools, stop_values: Floats
) -> tuple[Bools, SearchTree]:
    """Return the pairs that never lead to a state of infinite value, and the routes to termination by them."""
    mdp, can_stop = reachability.mdp, stop_values == 0
    if stop_values is mdp.stop_values and allowed_pairs.all() and not reachability.has_dead_ends:
        tree = reachability.termination_tree
    else:
        allowed_pairs = reachability.prune_pairs(allowed_pairs, can_stop)
        tree = reachability.search_backward(allowed_pairs, can_stop)
    while gamma == 1 and (improper_pairs := allowed_pairs & ~tree.reached_mask[mdp.pair_states]).any():
        allowed_pairs = reachability.prune_pairs(allowed_pairs & ~improper_pairs, can_stop)
        tree = reachability.search_backward(allowed_pairs, can_stop)
    return allowed_pairs, tree


def _find_best_rewards(mdp: Mdp, allowed_pairs: Bools, states: Ints) -> Floats:
    """Return the largest expected reward among the `allowed_pairs` of each of `states`."""
    pairs, pair_offsets = concatenate_ranges(mdp.action_offsets, states)
    outcomes, outcome_offsets = concatenate_ranges(mdp.transition_offsets, pairs)
    rewards = np.add.reduceat(mdp.probabilities.take(outcomes) * mdp.rewards.take(outcomes), outcome_offsets[:-1])
    return np.maximum.reduceat(np.where(allowed_pairs[pairs], rewards, -np.inf), pair_offsets[:-1])


def _find_rewarded_policy(reachability: Reachability, allowed_pairs: Bools) -> Ints:
    """Return a policy of `allowed_pairs` that leads to one with a positive reward, and takes it; -1 where none can."""
    policy = select_first_pairs(reachability.mdp, allowed_pairs & (reachability.mdp.expected_rewards > 0))
    return np.where(policy >= 0, policy, reachability.search_backward(allowed_pairs, policy >= 0, ()).policy)


def _iterate_values(
    reachability: Reachability, gamma: float, allowed_pairs: Bools, stop_values: Floats, tree: SearchTree
) -> tuple[Floats, list[int]]:
    """Return the values and an empty list, or else a cycle of positive reward."""
    mdp = reachability.mdp
    values = np.where(tree.reached_mask, 0.0, stop_values)
    nonterminating = np.flatnonzero(mdp.reduce_by_state(np.logical_or, allowed_pairs, False) & ~tree.reached_mask)
    if len(nonterminating):
        best_rewards = _find_best_rewards(mdp, allowed_pairs, nonterminating)
        values[nonterminating] = np.minimum(best_rewards, 0) / (1 - gamma)
    order = np.concat([tree.order, nonterminating.astype(np.uint32)])
    solver = GaussSeidelSolver(mdp, gamma * mdp.discount_sign, order, tree.policy, allowed_pairs, stop_values)
    # At gamma 1 the fixed point is independent of the initial values only if every step has a cost.
    is_unique = gamma < 1 or mdp.discount_sign < 0 or mdp.charges_every_step
    is_lower_bound, previous_values = mdp.is_deterministic, np.full(len(order), np.inf)
    for _ in range(_MAX_ITERATION_COUNT):
        converged = is_stationary = solver.run_sweeps(values)
        # Rounding can keep the sweeps moving for ever, when neither they nor policy iteration improve anything.
        converged = converged or np.allclose(values[order], previous_values, TIE_TOLERANCE, 0)
        if gamma < 1 or is_lower_bound:  # Otherwise the values may be about to restart from where they began.
            previous_values = values[order]
        if converged and is_unique:
            return values, []
        action_values = np.where(allowed_pairs, compute_action_values(mdp, gamma, values), -np.inf)
        maxima = mdp.reduce_by_state(np.maximum, action_values, 0)
        policy = select_first_pairs(mdp, allowed_pairs & (action_values == maxima[mdp.pair_states]))
        if gamma == 1:
            tolerance = 1e-13 * np.abs(mdp.expected_rewards).max(initial=0)
            is_greedy = find_greedy_pairs(mdp, action_values)
            is_greedy |= action_values + tolerance >= action_values[policy[mdp.pair_states]]
            stop_mask = (stop_values == 0) & (values <= tolerance)
            greedy_tree = reachability.search_backward(allowed_pairs & is_greedy, stop_mask)
            is_improper = tree.reached_mask & ~greedy_tree.reached_mask
            if is_improper.any() and is_lower_bound:
                cycle = find_positive_cycle(mdp, policy, is_improper)
                if not (cycle or is_stationary):  # A loop of zero reward can tie with the cycle, and hide it.
                    policy = _find_rewarded_policy(reachability, allowed_pairs & is_greedy)
                    cycle = find_positive_cycle(mdp, policy, is_improper & (policy >= 0))
                if cycle:
                    return values, cycle
            if converged and (is_lower_bound or not is_improper.any()):
                return values, []
            policy = np.where(is_improper, tree.policy, greedy_tree.policy)
        else:
            policy[(stop_values == 0) & (values <= 0)] = -1
        rewards = np.where(policy[order] >= 0, mdp.expected_rewards[policy[order]], 0)
        system = LinearSystem(mdp, gamma * mdp.discount_sign, policy, order)
        policy_values = system.solve_values(rewards, values[order])
        # At gamma 1 a near tie, taken at each step of a very long episode, can make the policy worse.
        values[order] = np.maximum(policy_values, values[order]) if gamma == 1 and is_lower_bound else policy_values
        is_lower_bound = True
    raise NoAnswer("the exact values do not converge within floating-point precision; lower gamma or the noise")
