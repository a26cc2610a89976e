import numpy as np
import pytest
from support import make_maze

from gridq import engine


def test_one_risky_move_by_hand():
    """Going right arrives with 0.85, falls with 0.05, and otherwise repeats."""
    probability, moves, reward = engine.solve(make_maze("HSG"), noise=0.2).arrival
    assert (probability, moves, reward) == pytest.approx((0.85 / 0.9, 1 / 0.9, 2 - 1 / 0.9))


def test_a_move_limit_by_hand():
    probability, moves, _ = engine.solve(make_maze("HSG"), noise=0.2, path_steps=2).arrival
    assert (probability, moves) == pytest.approx((0.85 * 1.1, (0.85 + 2 * 0.085) / 0.935))


@pytest.mark.parametrize(
    ("world", "settings"),
    [("frozen-lake", {}), ("cliff", {"exploit_noise": 0.2}), ("four-by-three", {}), ("large-maze", {"noise": 0.3})],
)
def test_agrees_with_sampled_episodes(world, settings):
    table = engine.solve(world, **settings)
    rollouts = table.exploit(4000)
    assert table.arrival.probability == pytest.approx(rollouts.arrival_rate, abs=0.02)
    assert table.arrival.moves == pytest.approx(rollouts.lengths.mean(), rel=0.04)


def test_without_noise_it_is_the_path():
    assert engine.solve("labyrinth").arrival == (1, 54, -52)
    probability, *means = engine.start("labyrinth").table.arrival
    assert (probability, np.isnan(means).all()) == (0, True)


def test_a_loop_too_long_for_floating_point_does_not_arrive():
    assert engine.start(make_maze("G", *"." * 40, "S"), noise=0.01).table.arrival.probability < 1e-6


def test_a_policy_that_all_but_never_arrives_has_sane_means():
    probability, moves, reward = engine.train(
        engine.random_maze(61, 61, 0), gamma=0.9, noise=0.2, steps=10**6
    ).table.arrival
    assert 0 <= probability < 0.01
    assert not moves <= 0
    assert not reward >= 0
