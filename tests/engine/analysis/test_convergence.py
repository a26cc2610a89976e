"""Each verdict is held to an independent evaluation of the exported table."""

from itertools import product

import numpy as np
import pytest
from support import make_maze, make_room

from gridq import engine
from gridq.engine.analysis.convergence import Verdict, has_converged, judge_progress

MOVES = ((1, 0), (0, 1), (-1, 0), (0, -1))
LAKE_SETTINGS = {"noise": 0.6667, "slip": "sideways", "step_reward": 0, "hole_reward": 0}
SPARSE_LAKE = ("SFFFFF", "FFHFFF", "FFFFHF", "FHFFFF", "FFFHFF", "FFFFFG")


def build_maze_model(walls, noise):
    """Return P[action, state, next] and R[action, state] for a maze whose last cell is the goal."""
    transitions, rewards = np.zeros((4, walls.size, walls.size)), np.zeros((4, walls.size))
    for (row, column), action, move in product(np.argwhere(~walls)[:-1], range(4), range(4)):
        cell = row + MOVES[move][0], column + MOVES[move][1]
        is_free = 0 <= cell[0] < walls.shape[0] and 0 <= cell[1] < walls.shape[1] and not walls[cell]
        state, next_state = (
            np.ravel_multi_index(each, walls.shape) for each in ((row, column), cell if is_free else (row, column))
        )
        probability = noise / 4 + (1 - noise) * (move == action)
        transitions[action, state, next_state] += probability
        rewards[action, state] += probability * (1 if next_state == walls.size - 1 else -1)
    return transitions, rewards


def evaluate_actions(model, actions, gamma, epsilon):
    transitions, rewards = model
    weights = epsilon / 4 + (1 - epsilon) * np.eye(4)[actions].T
    matrix = np.eye(len(actions)) - min(gamma, 1 - 1e-12) * np.einsum("as,ast->st", weights, transitions)
    return np.linalg.solve(matrix, (weights * rewards).sum(axis=0))


def find_best_value(model, gamma, epsilon):
    transitions, rewards = model
    values = np.zeros(rewards.shape[1])
    for _ in range(1500):
        q = rewards + gamma * transitions @ values
        values = (1 - epsilon) * q.max(axis=0) + epsilon * q.mean(axis=0)
    return values[0]


@pytest.mark.parametrize("seed", range(24))
def test_each_verdict_holds_for_the_exported_table(seed):
    rng = np.random.default_rng(seed)
    world, algo = engine.random_maze(7, 9, seed, loops=0.1), ("q", "sarsa")[seed % 2]
    noise, gamma, epsilon = rng.choice([0, 0.1, 0.4]), rng.choice([0.9, 0.99, 1]), 0.1 * (algo == "sarsa")
    model = build_maze_model(world.wall_mask.reshape(world.shape), noise)
    best_value = find_best_value(model, gamma, epsilon)
    for step_count in (300, 3000, 10_000, None):
        progress = engine.train(world, algo=algo, noise=noise, gamma=gamma, seed=seed, steps=step_count).progress()
        actions = np.nan_to_num(progress.table.q).argmax(axis=2).ravel()
        if abs(greedy_value := evaluate_actions(model, actions, gamma, 0)[0]) < 1e6:
            assert progress.table.policy_value == pytest.approx(greedy_value, rel=1e-4)
        else:
            assert not progress.table.policy_value > -1e5
        if has_converged(progress):
            assert evaluate_actions(model, actions, gamma, epsilon)[0] >= best_value - 0.010001 * abs(best_value)
    assert has_converged(progress)


@pytest.mark.parametrize(
    ("world", "settings", "optimum"),
    [
        ("labyrinth", {"noise": 0.1}, -58.06),
        (make_maze("....", ".###", "....", ".#..", ".#..", "..GS"), {"noise": 0.2}, 0.7541),
        ("frozen-lake-8x8", {"gamma": 0.8}, 0.0002237),
        (make_maze(*SPARSE_LAKE), LAKE_SETTINGS | {"gamma": 0.7}, 0.0003497),
    ],
)
def test_the_defaults_get_within_one_percent(world, settings, optimum):
    progress = engine.train(world, **settings).progress()
    assert judge_progress(progress) is Verdict.NEAR_OPTIMAL
    assert progress.table.policy_value == pytest.approx(optimum, rel=0.0101)


def test_a_table_of_zeros_is_not_learned():
    assert not has_converged(engine.start("frozen-lake-8x8", gamma=0.8).progress())
    assert not has_converged(engine.start(make_room(1, 30), gamma=0.1, step_reward=0).progress())


@pytest.mark.parametrize("seed", range(60))
def test_a_converged_payoff_grid_is_learned_at_once(seed):
    run = engine.train(engine.payoff_grid(np.random.default_rng(seed).integers(0, 10, (10, 10))))
    assert judge_progress(run.progress()) is Verdict.EXACT
    assert run.updates < 200_000


def test_a_best_policy_with_a_tiny_error_is_learned():
    assert judge_progress(engine.train("inner-peak").progress()) is Verdict.OPTIMAL


@pytest.mark.parametrize("settings", [{"step_reward": 0}, {"gamma": 0.5}, {"step_reward": 0, "noise": 0.1}])
def test_tied_values_hold_no_route(settings):
    run = engine.train("labyrinth", **settings)
    assert (judge_progress(run.progress()), run.table.path.end) == (Verdict.NO_ROUTE, "loop")
    assert run.updates < 5_000_000


def test_the_policy_stops_where_an_illegal_move_counts_as_zero():
    table = engine.train("corner-peak", epsilon=1, steps=100_000).table
    assert table.policy_value == pytest.approx(engine.solve("corner-peak").start_value)


@pytest.mark.parametrize(("world", "algo"), [("labyrinth", "mc"), ("frozen-lake-8x8", "td"), ("random-walk", "td")])
def test_the_defaults_of_prediction_converge(world, algo):
    exact = engine.solve(world, "random").values
    assert np.nanmax(np.abs(engine.train(world, algo=algo).table.values - exact)) <= 0.03 * np.ptp(
        exact[exact == exact]
    )


@pytest.mark.parametrize("seed", range(3))
def test_training_continues_until_maximization_bias_is_small(seed):
    table = engine.train("maximization-bias", seed=seed).table
    assert table.state_values[table.problem.world.parse_state("B")] == pytest.approx(-0.1, abs=0.03)


@pytest.mark.parametrize("algo", ["q", "double-q"])
@pytest.mark.parametrize("initial_q", [0, 5])
def test_values_that_are_all_zero_can_be_learned(algo, initial_q):
    world = engine.from_transitions([("s", "wait", "s", 1, 0), ("s", "go", "end", 1, -1)])
    run = engine.train(world, algo=algo, initial_q=initial_q, steps=200_000)
    assert has_converged(run.progress())
