"""Each method that the solver can choose, against independent answers. Lowered thresholds select it on small inputs."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog
from support import make_room, run_value_iteration

from gridq import engine
from gridq.engine.core.arrays import compute_offsets
from gridq.engine.core.mdp import Mdp
from gridq.engine.solvers import bellman, gauss_seidel, krylov, linear, relative_iteration
from gridq.engine.solvers.exact import UnboundedValueError, evaluate_policy, solve_optimal
from gridq.engine.solvers.reachability import Reachability


@pytest.fixture
def low_thresholds(monkeypatch):
    """Every process counts as large, and as one whose LU factors would be dense."""
    for module in (bellman, relative_iteration):
        monkeypatch.setattr(module, "MIN_COMPILED_OUTCOME_COUNT", 0)
    for module in (gauss_seidel, linear):
        monkeypatch.setattr(module, "has_sparse_factors", lambda size, bandwidth: False)


pytestmark = pytest.mark.usefixtures("low_thresholds")


def build_mdp(states):
    """Each of `states` is a list of actions, each a list of (probability, next state or None, reward)."""
    pairs = [pair for state in states for pair in state]
    probabilities, next_states, rewards = zip(*(outcome for pair in pairs for outcome in pair), strict=True)
    return Mdp(
        action_offsets=compute_offsets([*map(len, states)]),
        actions=np.zeros(len(pairs), np.int32),
        transition_offsets=compute_offsets([*map(len, pairs)]),
        probabilities=np.array(probabilities, np.float64),
        next_states=np.array([state or 0 for state in next_states], np.uint32),
        rewards=np.array(rewards, np.float64),
        terminations=np.array([state is None for state in next_states], np.uint8),
        executed_actions=np.zeros(len(rewards), np.int32),
        stop_values=np.full(len(states), -np.inf),
        goal_mask=np.zeros(len(states), np.bool_),
        start_states=np.zeros(1, np.uint32),
        start_probabilities=np.ones(1),
    )


def make_random_states(seed, size=41, end_probability=0.0):
    """The counts of actions and of outcomes vary, and every reward is a cost."""
    rng = np.random.default_rng(seed)

    def make_pair():
        probabilities = rng.dirichlet(np.ones(rng.integers(2, 6))) * (1 - end_probability)
        outcomes = [(probability, rng.integers(size), -rng.random()) for probability in probabilities]
        return outcomes + [(end_probability, None, 0)] * bool(end_probability)

    return [[make_pair() for _ in range(rng.integers(1, 4))] for _ in range(size)]


def get_transition_matrix(mdp):
    entries = mdp.probabilities * mdp.is_nonterminal, (mdp.outcome_pairs, mdp.next_states)
    return sparse.coo_array(entries, (mdp.pair_count, mdp.state_count)).toarray()


def solve_linear_program(mdp, gamma):
    """The program identifies the optimal policy, and a dense solve gives its values to full precision."""
    matrix = np.eye(mdp.state_count)[mdp.pair_states] - gamma * get_transition_matrix(mdp)
    slacks = linprog(np.ones(mdp.state_count), -matrix, -mdp.expected_rewards, bounds=(None, None)).slack
    policy = [min(mdp.get_pairs(state), key=slacks.__getitem__) for state in range(mdp.state_count)]
    return np.linalg.solve(matrix[policy], mdp.expected_rewards[policy])


def solve(mdp, gamma):
    return solve_optimal(Reachability(mdp), gamma)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("gamma", [0, 0.5, 0.99, 0.9999])
def test_relative_iteration_matches_a_linear_program(seed, gamma):
    mdp = build_mdp(make_random_states(seed))
    assert relative_iteration.solve_continuing(mdp, gamma) == pytest.approx(solve_linear_program(mdp, gamma), 1e-11)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("gamma", [0.5, 0.999, 1])
def test_rare_terminations_match_a_linear_program_without_factorizing(monkeypatch, seed, gamma):
    monkeypatch.delattr(linear.LinearSystem, "_factors")
    mdp = build_mdp(make_random_states(seed, end_probability=0.001))
    assert solve(mdp, gamma) == pytest.approx(solve_linear_program(mdp, gamma), 1e-11)


@pytest.mark.parametrize("end_probability", [0, 0.001])
def test_a_stochastic_policy_matches_a_dense_solve(end_probability):
    mdp = build_mdp(make_random_states(0, end_probability=end_probability))
    policy = np.eye(mdp.state_count)[mdp.pair_states].T * mdp.uniform_probabilities
    matrix = np.eye(mdp.state_count) - 0.999 * policy @ get_transition_matrix(mdp)
    expected = np.linalg.solve(matrix, policy @ mdp.expected_rewards)
    assert evaluate_policy(mdp, 0.999, mdp.uniform_probabilities) == pytest.approx(expected, 1e-11)


@pytest.mark.parametrize(("end_probability", "gamma"), [(0, 0.5), (0, 0.9999), (0.001, 0.9999), (0.001, 1)])
def test_actions_into_equivalent_states_stay_tied(end_probability, gamma):
    """Each state has a twin in a mirrored copy, and each action a twin that leads into the other copy."""

    def mirror_pair(pair):
        return [(p, None if state is None else 81 - state, reward) for p, state, reward in pair]

    states = [[*state, *map(mirror_pair, state)] for state in make_random_states(1, 41, end_probability)]
    mdp = build_mdp(states + states[::-1])
    is_greedy = bellman.find_greedy_pairs(mdp, bellman.compute_action_values(mdp, gamma, solve(mdp, gamma)))
    assert np.bincount(mdp.pair_states[is_greedy]).tolist() == [2] * 82


def test_transitions_that_follow_the_order_of_the_states():
    """Sweeps in place diverge on this ring."""
    states = [[[(0.95, (state - 1) % 200, np.sin(state)), (0.05, state * 7 % 200, 3)]] for state in range(200)]
    mdp = build_mdp(states)
    assert relative_iteration.solve_continuing(mdp, 0.999) == pytest.approx(solve_linear_program(mdp, 0.999), 1e-11)


def test_separate_recurrent_classes_fall_back_to_policy_iteration():
    mdp = build_mdp([[[(0.5, 0, 1), (0.5, 1, 1)]], [[(1, 0, 1)]], [[(1, 2, 2)]]])
    assert relative_iteration.solve_continuing(mdp, 0.99999) is None
    assert solve(mdp, 0.99999) == pytest.approx([1e5, 1e5, 2e5], 1e-10)


def test_probabilities_that_do_not_sum_to_one_are_taken_as_they_are():
    mdp = build_mdp(make_random_states(0))
    mdp = replace(mdp, probabilities=mdp.probabilities * (1 - 1e-7))
    assert solve(mdp, 0.999) == pytest.approx(solve_linear_program(mdp, 0.999), 1e-11)


def test_a_loop_of_zero_reward_has_a_value_of_exactly_zero():
    states = make_random_states(0)
    states[0].append([(1, 41, -1)])
    values = solve(build_mdp([*states, [[(0.5, 41, 0), (0.5, 42, 0)], [(1, 0, 0)]], [[(1, 41, 0)]]]), 0.999)
    assert values[[0, 41, 42]].tolist() == [-1, 0, 0]


def test_an_action_that_risks_a_dead_end_has_no_value():
    states = make_random_states(0, end_probability=0.01)
    expected = solve_linear_program(build_mdp(states), 0.99)
    states[0].append([(0.99, 1, 100), (0.01, 41, 0)])
    mdp = build_mdp([*states, []])
    values = solve(mdp, 0.99)
    assert values == pytest.approx([*expected, -np.inf], 1e-11)
    assert np.flatnonzero(np.isinf(bellman.compute_action_values(mdp, 0.99, values))) == [mdp.get_pairs(0)[-1]]


@pytest.mark.parametrize("probability", [1, 0.5])
def test_a_loop_of_zero_reward_does_not_hide_a_positive_cycle(probability):
    """A state's value ties with its own loop, so a greedy policy need not contain the cycle."""
    states = [
        [
            [(1, state, 0)],
            [(probability, (state + 1) % 3, state == 0), (1 - probability, state, 0)],
            [(1, None, 0)],
        ]
        for state in range(3)
    ]
    with pytest.raises(UnboundedValueError):
        solve(build_mdp(states), 1)


def test_a_positive_cycle_with_no_exit_is_unbounded():
    choice, loop = [[(1, None, -3)], [(1, 1, 0)]], [[(1, 1, 1)]]
    with pytest.raises(UnboundedValueError):
        solve(build_mdp([choice, loop]), 1)
    assert solve(build_mdp([[[(1, None, 2)]], loop, choice]), 1).tolist() == [2, np.inf, np.inf]


@pytest.mark.parametrize("seed", range(40))
def test_values_are_unbounded_where_a_longer_horizon_keeps_paying(seed):
    """The start can only end, and few other actions can. Each has one outcome, so no infinities mix."""
    rng = np.random.default_rng(seed)
    next_states, rewards = rng.integers(0, 12, (12, 2)), rng.integers(-4, 3, (12, 2)) + 0.3
    next_states[0], next_states[6:] = 0, next_states[6:] // 2 + 6
    states = [
        [[(1, state or None, reward)] for state, reward in zip(*rows, strict=True)]
        for rows in zip(next_states, rewards, strict=True)
    ]
    totals = np.zeros(12)
    for _ in range(5000):
        totals = np.maximum((rewards + np.where(next_states, totals[next_states], 0)).max(axis=1), 0)
    assert (solve(build_mdp(states), 1) == np.inf).tolist() == (totals > 50).tolist()


def test_self_play_negates_the_next_value():
    """The first player takes 1 and leaves the opponent a coin toss for 4, or takes nothing and ends the game."""
    states = [[[(1, 1, 1)], [(1, None, 0)]], [[(0.5, None, 4), (0.5, 2, 0)]], [[(1, None, 1)]]]
    mdp = replace(build_mdp(states), discount_sign=-1.0)
    assert bellman.compute_action_values(mdp, 1, solve(mdp, 1)).tolist() == [-0.5, 0, 1.5, 1]


@pytest.mark.parametrize("gamma", [0.9, 1])
def test_sweeps_in_a_moving_window_match_plain_value_iteration(gamma):
    table = engine.solve(make_room(2, 150), noise=0.3, gamma=gamma)
    assert table.state_values == pytest.approx(run_value_iteration(table.mdp, gamma, 500), 1e-11)


@pytest.mark.parametrize("uses_incomplete_factors", [False, True])
def test_the_iterative_linear_solver_resolves_tiny_values(monkeypatch, uses_incomplete_factors):
    """The probability of reaching state 0 against a drift falls by a factor of 9 in each state."""
    size, refine_solution = 60, krylov.KrylovSolver.refine_solution
    states = [[[(0.1, state - 1 if state else None, 0), (0.9, state + 1, 0)]] for state in range(size)]
    chain = build_mdp([*states, []])
    monkeypatch.delattr(linear.LinearSystem, "_factors")
    if uses_incomplete_factors:
        monkeypatch.setattr(
            krylov.KrylovSolver,
            "refine_solution",
            lambda solver, *arguments: solver.preconditioner and refine_solution(solver, *arguments),
        )
    system, first = linear.LinearSystem.from_chain(chain, 1, chain.has_actions), np.eye(size)[0]
    ratios = 9.0 ** -np.arange(1, size + 2)
    expected = (ratios[:-1] - ratios[-1]) / (1 - ratios[-1])
    assert system.solve_values(0.1 * first) == pytest.approx(expected, rel=1e-11, abs=0)
    visits = np.linalg.solve(np.eye(size) - get_transition_matrix(chain)[:, :size].T, first)
    assert system.solve_visits(first) == pytest.approx(visits, 1e-11)
