"""The planners' results, against the textbook's values and independent algorithms."""

import numpy as np
import pytest
from scipy.optimize import linprog
from support import make_maze

from gridq import engine
from gridq.engine.analysis.convergence import has_converged
from gridq.engine.analysis.diagnosis import diagnose_run
from gridq.engine.formats.loader import parse_map

OPTIMIZERS = ("value-iteration", "policy-iteration")


def create_random_arrays(seed, state_count=8, action_count=3):
    """Return P and R. Rewards are small integers, so that actions tie."""
    rng = np.random.default_rng(seed)
    shape = action_count, state_count, state_count
    weights = rng.integers(0, 3, shape) * (rng.random(shape) < 0.3) + np.eye(state_count)[rng.integers(0, 8, shape[:2])]
    return weights / weights.sum(axis=2, keepdims=True), rng.integers(-2, 3, (state_count, action_count)) * 1.0


def solve_linear_program(transitions, rewards, gamma):
    """Minimize the sum of V subject to V >= R + gamma P V for every action."""
    state_count = len(rewards)
    constraints = np.concat(gamma * transitions - np.eye(state_count))
    return linprog(np.ones(state_count), constraints, -rewards.T.ravel(), bounds=(None, None)).x


@pytest.mark.parametrize(
    ("iterations", "top_row"),
    [
        (0, [0, 0, 0, 0]),
        (2, [0, -1.75, -2, -2]),
        (3, [0, -2.4375, -2.9375, -3]),
        (10, [0, -6.138, -8.352, -8.967]),
        (None, [0, -14, -20, -22]),
    ],
)
def test_policy_evaluation_matches_figure_4_1(iterations, top_row):
    run = engine.train("two-corners", algo="policy-evaluation", iterations=iterations)
    assert run.table.values[0] == pytest.approx(top_row, abs=5e-4)
    assert has_converged(run.progress()) == (iterations is None)


def test_an_in_place_sweep_reads_what_it_has_written():
    run = engine.train("two-corners", algo="policy-evaluation", iterations=1, in_place=True)
    assert run.table.values[0].tolist() == [0, -1, -1.25, -1.3125]


def test_policy_iteration_on_car_rental():
    progress = engine.train("car-rental", algo="policy-iteration", policy="move-none").progress()
    assert progress.planner.policy.change_counts[: progress.state.episode_count].tolist() == [318, 272, 79, 8, 0]
    values = progress.table.values[[0, 10, 20, 0, 20], [0, 10, 0, 20, 20]]
    assert values == pytest.approx([421.4141, 574.9483, 554.9477, 567.7685, 636.9896], abs=1e-4)


@pytest.mark.parametrize("algo", OPTIMIZERS)
def test_the_gambler_keeps_every_tied_stake(algo):
    table = engine.train("gambler", algo=algo, in_place=True).table
    assert table.values[[1, 25, 50, 51, 99]] == pytest.approx([0.002066, 0.16, 0.4, 0.403098, 0.964333], abs=1e-6)
    assert (np.bincount(table.mdp.pair_states[table.greedy_mask]) > 1).sum() == 72


@pytest.mark.parametrize("seed", range(8))
def test_random_processes_match_a_linear_program(seed):
    (transitions, rewards), gamma = create_random_arrays(seed), (0, 0.5, 0.9, 0.99)[seed % 4]
    world, expected = engine.from_arrays(transitions, rewards), solve_linear_program(transitions, rewards, gamma)
    for algo in OPTIMIZERS:
        run = engine.train(world, algo=algo, gamma=gamma, in_place=seed > 3)
        assert run.table.values == pytest.approx(expected, abs=1e-6)
        assert has_converged(run.progress())


@pytest.mark.parametrize("seed", range(3))
def test_each_iteration_matches_dense_algebra(seed):
    transitions, rewards = create_random_arrays(seed)
    rewards += np.random.default_rng(seed).random(rewards.shape)  # No ties, so that the improved policy is unique.
    world, states = engine.from_arrays(transitions, rewards), np.arange(8)
    maximized = averaged = np.zeros(8)
    chain, chain_rewards = transitions.mean(axis=0), rewards.mean(axis=1)
    for iterations in (1, 2, 3):
        maximized = (rewards.T + 0.9 * transitions @ maximized).max(axis=0)
        averaged = (rewards.T + 0.9 * transitions @ averaged).mean(axis=0)
        evaluated = np.linalg.solve(np.eye(8) - 0.9 * chain, chain_rewards)
        actions = (rewards.T + 0.9 * transitions @ evaluated).argmax(axis=0)
        chain, chain_rewards = transitions[actions, states], rewards[states, actions]
        expected = {"value-iteration": maximized, "policy-evaluation": averaged, "policy-iteration": evaluated}
        for algo, values in expected.items():
            table = engine.train(world, algo=algo, gamma=0.9, iterations=iterations).table
            assert table.values == pytest.approx(values, abs=1e-9)
        assert table.mdp.actions[table.policy].tolist() == actions.tolist()


@pytest.mark.parametrize("noise", [0, 0.2])
def test_policy_iteration_recovers_from_an_improper_policy(noise):
    settings = {"noise": noise, "slip": "sideways"} if noise else {}
    world, policy = make_maze("S...", "...G"), np.full((2, 4), 3)  # Always left.
    first = engine.train(world, algo="policy-iteration", policy=policy, iterations=1, **settings)
    assert np.isnan(first.table.values[0, 0])
    run = engine.train(world, algo="policy-iteration", policy=policy, **settings)
    assert run.table.values == pytest.approx(engine.solve(world, **settings).values)


def test_policy_iteration_finishes_a_long_evaluation_exactly():
    run = engine.train(make_maze("S" + "." * 59 + "G"), algo="policy-iteration", goal_reward=-1, iterations=1)
    assert run.updates == 501 * 60
    assert run.table.start_value == pytest.approx(-2 * 60 * 61)  # Half of the random moves are along the corridor.


def test_ties_do_not_make_policy_iteration_cycle_or_loop():
    run = engine.train("frozen-lake", algo="policy-iteration", gamma=1)
    assert run.episodes < 10
    assert run.table.policy_value == pytest.approx(14 / 17)


def test_policy_iteration_prefers_a_free_loop_to_a_costly_end():
    world = engine.from_transitions([("a", "stay", "a", 1, 0), ("a", "leave", "end", 1, -1)])
    assert engine.train(world, algo="policy-iteration", gamma=1).table.start_value == 0


@pytest.mark.parametrize("gamma", [0, 0.9, 1])
@pytest.mark.parametrize("algo", OPTIMIZERS)
def test_a_route_avoids_dead_ends_and_free_cycles(algo, gamma):
    world, settings = parse_map("A B 0\nB A 0\nB X 0\nB G 5", kind="graph"), {"directed": True, "goal": "G"}
    run = engine.train(world, algo=algo, gamma=gamma, **settings)
    assert run.table.values == pytest.approx(engine.solve(world, gamma=gamma, **settings).values, nan_ok=True)
    assert gamma < 1 or (run.table.route, run.table.start_value) == (list("ABG"), -5)


def test_a_budget_of_iterations_starts_a_route_from_zeros():
    world = parse_map("A B 1\nB G 5", kind="graph")
    assert engine.train(world, algo="value-iteration", iterations=2).table.values.tolist() == [-2, -2, 0]


def test_a_distant_discounted_reward_reaches_the_start():
    run = engine.train(make_maze("S" + "." * 99 + "G"), algo="value-iteration", gamma=0.5, step_reward=0)
    assert run.table.start_value == 0.5**99


@pytest.mark.parametrize("algo", OPTIMIZERS)
@pytest.mark.parametrize("opponent", ["random", "self"])
def test_tictactoe_becomes_unbeatable(algo, opponent):
    referee = engine.tictactoe(algo=algo, opponent=opponent).referee
    assert (referee.unbeatable("first"), referee.unbeatable("second")) == (True, True)


@pytest.mark.parametrize("algo", [*OPTIMIZERS, "policy-evaluation"])
def test_unbounded_values_stop_without_converging(algo):
    run = engine.train("recycling-robot", algo=algo, gamma=1)
    assert 0 < run.updates <= 2000
    assert run.table.start_value > 100
    assert not has_converged(run.progress())


def test_a_sealed_room_does_not_prevent_convergence():
    run = engine.train(make_maze("S.G#.."), algo="value-iteration")
    assert has_converged(run.progress())
    assert run.table.values[0, -1] == -run.episodes == -3


def test_the_advised_budget_is_the_smallest_that_converges():
    diagnosis = diagnose_run(engine.train("cliff", algo="value-iteration", iterations=3).progress())
    assert (diagnosis.suggested_settings, diagnosis.is_verified) == ({"iterations": 14}, True)
    runs = (engine.train("cliff", algo="value-iteration", iterations=count) for count in (13, 14))
    assert [has_converged(run.progress()) for run in runs] == [False, True]


def test_another_fixed_point_is_diagnosed():
    """With k moves left it can wait, take the 1 last, and never pay the 2."""
    rows = [("a", "wait", "a", 1, 0), ("a", "take", "b", 1, 1), ("b", "pay", "end", 1, -2)]
    progress = engine.train(engine.from_transitions(rows), algo="value-iteration", gamma=1).progress()
    diagnosis = diagnose_run(progress)
    assert (progress.table.start_value, has_converged(progress)) == (1, False)
    assert (diagnosis.cause, diagnosis.suggested_settings) == ("other fixed point", {"algo": "policy-iteration"})
