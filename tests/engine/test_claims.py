"""What the lecture and the thesis say of learning, as rates over many seeds."""

import numpy as np
import pytest

from gridq import engine

LECTURE = {"gamma": 0.99, "epsilon": 1}


def measure_runs(world, measure, seeds=100, **settings):
    return engine.sweep(world, {}, seeds, **settings).column(measure)


@pytest.mark.parametrize(
    ("settings", "low", "high"),
    [
        ({"alpha": 0.01, "episodes": 100}, 0, 0.05),
        ({"alpha": 0.5, "episodes": 100}, 1, 1),
        ({"alpha": 0.01, "episodes": 1000}, 1, 1),
        ({"alpha": 0.01, "episodes": 100, "step_reward": 0}, 1, 1),
        ({"alpha": 0.5, "episodes": 1000, "noise": 0.7}, 0, 0.08),
        ({"alpha": 0.01, "episodes": 1000, "noise": 0.7}, 0.78, 0.98),
    ],
)
def test_greedy_path_reaches_the_goal_after_training(settings, low, high):
    assert low <= measure_runs("open-10x10", "arrived", exploit_noise=0, **LECTURE, **settings).mean() <= high


def test_td_can_be_climbed_where_monte_carlo_loops():
    assert measure_runs("random-walk", "arrived", episodes=100).mean() == 1
    assert measure_runs("random-walk", "arrived", algo="mc", gamma=1, episodes=200).mean() < 0.1


@pytest.mark.parametrize(("algo", "alpha", "error"), [("mc", 0.01, 0.039), ("td", 0.01, 0.186), ("mc", 0.1, 0.126)])
def test_errors_at_one_gamma(algo, alpha, error):
    assert measure_runs("random-walk", "error", algo=algo, alpha=alpha, episodes=100).mean() == pytest.approx(
        error, rel=0.1
    )


@pytest.mark.parametrize(("alpha", "noise", "expected"), [(0.01, 0, 12), (0.5, 0, 99.98), (0.5, 0.3, 86)])
def test_the_endless_goal_as_learned(alpha, noise, expected):
    runs = (
        engine.train("open-10x10", endless=True, steps=500_000, alpha=alpha, noise=noise, seed=seed, **LECTURE)
        for seed in range(20)
    )
    assert np.mean([run.progress().max_value for run in runs]) == pytest.approx(expected, rel=0.06)


def test_sarsa_avoids_the_cliff_and_has_higher_return():
    sweep = engine.sweep("cliff", {"algo": ["q", "sarsa"]}, 50, alpha=0.5, episodes=500)
    q_moves, sarsa_moves = sweep.column("path_moves")
    assert (q_moves == 13).all()
    assert (sarsa_moves[sweep.column("arrived")[1] == 1] > 13).all()
    assert np.subtract(*sweep.means("mean_return")) < -10


def test_higher_epsilon_lowers_the_error():
    low_epsilon, high_epsilon = engine.sweep("inner-peak", {"epsilon": [0.2, 0.8]}, 50).means("error")
    assert low_epsilon > 0.5 > 0.01 > high_epsilon


def test_decay_helps_only_under_noise():
    deterministic, noisy = engine.sweep(
        "inner-peak", {"noise": [0, 0.3], "alpha": [1, "1/n^0.7"]}, 20, steps=20_000
    ).means("error")
    assert deterministic[0] < deterministic[1]
    assert noisy[1] < noisy[0] / 3


def test_noisy_rollouts_deviate_and_reach_the_goal():
    table = engine.solve("open-10x10", exploit_noise=0.3)
    rollouts = table.exploit()
    assert rollouts.arrival_rate == 1
    assert rollouts.summarize_lengths()["min"] >= 18 < rollouts.summarize_lengths()["p95"]
    noisy = engine.solve("open-10x10", noise=0.3)
    assert noisy.exploit().summarize_lengths()["mean"] == pytest.approx(2 - noisy.start_value, rel=0.03)
