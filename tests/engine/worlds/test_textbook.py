"""The textbook's worlds against exact values from an independent implementation."""

import json
from dataclasses import fields

import numpy as np
import pytest

from gridq import engine
from gridq.engine.analysis.convergence import has_converged
from gridq.engine.core.mdp import Mdp
from gridq.engine.gym import GridqEnv
from gridq.engine.training.problem import Problem
from gridq.tui.cli.main import main

CAR_STATES = ([0, 10, 20, 0, 20], [0, 10, 0, 20, 20])


def solve_as_json(capsys, *arguments):
    assert main(["solve", *arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_the_recycling_robot():
    table = engine.solve("recycling-robot")
    assert table.values == pytest.approx([42.3729, 38.1356], abs=1e-4)
    assert table.actions == [("search",), ("recharge",)]


def test_the_student():
    assert engine.solve("student", "random").values == pytest.approx([-2.3077, -1.3077, 2.6923, 7.3846, 0], abs=1e-4)
    table = engine.solve("student")
    assert dict(zip(table.edges, table.action_values, strict=True))["C3", "pub"] == pytest.approx(9.4)


def test_car_rental():
    table = engine.solve("car-rental")
    assert table.values[CAR_STATES] == pytest.approx([421.4141, 574.9483, 554.9477, 567.7685, 636.9896], abs=1e-4)
    assert [table.actions[21 * first + second] for first, second in ((20, 0), (0, 20), (10, 10))] == [
        ("5",),
        ("-4",),
        ("0",),
    ]
    values = engine.solve("car-rental", free_moves=1, parking_cost=4).values
    assert values[CAR_STATES] == pytest.approx([429.9463, 580.9640, 559.9800, 563.8642, 603.5367], abs=1e-4)


@pytest.mark.parametrize("policy", [0, 0.1, 1, "move-none"])
def test_the_factored_and_the_general_solver_agree(policy):
    factored, general = (Problem(engine.load("car-rental"), {"max_cars": 4, "gamma": 0.95}) for _ in range(2))
    general._model.mdp = Mdp(**{field.name: getattr(factored.mdp, field.name) for field in fields(Mdp)})
    expected = general.solve_exactly(policy).action_values
    assert factored.solve_exactly(policy).action_values == pytest.approx(expected, rel=1e-10)


def test_the_gambler_and_its_ties(capsys):
    document = solve_as_json(capsys, "gambler")
    values, stakes = np.array(document["values"]), document["optimal_actions"]
    expected = [0.002066, 0.16, 0.4, 0.403098, 0.64, 0.964333, 0]
    assert values[[1, 25, 50, 51, 75, 99, 100]] == pytest.approx(expected, abs=1e-6)
    assert (stakes[0], stakes[51], stakes[64]) == ([], ["1", "49"], ["11", "14", "36"])
    assert sum(len(each) > 1 for each in stakes) == 72
    assert main(["solve", "gambler"]) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert "72 of 99 states have several optimal stakes" in text
    assert "64 0.504303 11, 14, 36" in text


@pytest.mark.parametrize(("heads_probability", "expected"), [(0.25, 0.25), (0.55, 0.999956), (0, 0), (1, 1)])
def test_the_gambler_at_other_odds(heads_probability, expected):
    assert engine.solve("gambler", heads_probability=heads_probability).start_value == pytest.approx(expected, abs=1e-6)


def test_optimal_actions_are_arranged_as_the_values_are(capsys):
    assert solve_as_json(capsys, "cliff")["optimal_actions"][0][0] == ["down", "right"]
    assert solve_as_json(capsys, "student")["optimal_actions"]["C2"] == ["study"]
    assert np.shape(solve_as_json(capsys, "car-rental", "--max-cars", "3")["values"]) == (4, 4)


@pytest.mark.parametrize(
    ("policy", "settings", "expected"),
    [
        ("stick-on-20", {}, -0.350111),
        ("stick-on-20", {"naturals": False}, -0.353554),
        ("stick-on-20", {"start": "Soft 13 vs 2"}, -0.277204),
        ("optimal", {}, -0.043113),
        ("optimal", {"naturals": False}, -0.046556),
    ],
)
def test_blackjack_values(policy, settings, expected):
    assert engine.solve("blackjack", policy, **settings).start_value == pytest.approx(expected, abs=1e-6)


def test_blackjack_thresholds():
    sticks = np.array(engine.solve("blackjack").actions[:200]).reshape(2, 10, 10) == "stick"
    assert (12 + sticks.argmax(axis=1)).tolist() == [
        [17, 13, 13, 12, 12, 12, 17, 17, 17, 17],
        [19, 18, 18, 18, 18, 18, 18, 18, 19, 19],
    ]


@pytest.mark.parametrize(
    ("name", "expected", "initial_error"),
    [("random-walk-5", np.arange(1, 6) / 6, 0.2357), ("random-walk-19", np.arange(-9, 10) / 10, 0.5477)],
)
def test_the_random_walks(name, expected, initial_error):
    assert engine.solve(name).values[1:-1] == pytest.approx(expected, abs=1e-9)
    assert engine.train(name, steps=0).progress().error == pytest.approx(initial_error, abs=1e-4)


def test_q_learning_prefers_left_at_first_and_then_right():
    runs = [engine.train("maximization-bias", alpha=0.1, episodes=20, seed=seed) for seed in range(40)]
    assert np.mean([run.table.actions[2] == ("left",) for run in runs]) > 0.8
    assert engine.solve("maximization-bias").values.tolist() == [0, -0.1, 0, 0]
    assert engine.train("maximization-bias").table.actions[2] == ("right",)


def test_each_seed_of_a_sweep_has_its_own_bandit():
    rows = engine.sweep("bandit", {"epsilon": [0.1]}, seeds=3, steps=500).rows
    expected = [engine.train("bandit", steps=500, seed=seed).table.policy_value for seed in range(3)]
    assert [row["policy_value"] for row in rows] == expected
    assert len(set(expected)) == 3


def test_the_bandit_has_standard_normal_means_and_noise():
    means = Problem(engine.load("bandit"), {"arm_count": 1000, "arm_mean": 4}).mdp.rewards
    assert (means.mean(), means.std()) == pytest.approx((4, 1), abs=0.1)
    env = GridqEnv("bandit", reward_deviation=2)
    env.reset(seed=0)
    rewards = np.array([env.step(3)[1] for _ in range(2000)])
    assert (rewards.mean(), rewards.std()) == pytest.approx((env.problem.mdp.rewards[3], 2), abs=0.15)


@pytest.mark.parametrize(
    ("name", "settings", "shape"),
    [
        ("bandit", {"arm_count": 3}, (1, 3)),
        ("gambler", {"goal_capital": 10}, (11, 5)),
        ("random-walk-19", {"walk_length": 30}, (32, 1)),
        ("maximization-bias", {"b_action_count": 2}, (4, 4)),
    ],
)
def test_a_size_setting_survives_saving_and_cannot_change_live(name, settings, shape):
    engine.save("saved.run", engine.train(name, steps=100, **settings))
    timeline = engine.resume("saved.run")
    timeline.advance_to(300)
    np.testing.assert_array_equal(timeline.run.table.q, engine.train(name, steps=300, **settings).table.q)
    assert timeline.run.table.q.shape == shape
    problem = timeline.run.problem
    assert problem.with_changes(**dict.fromkeys(settings, 4)).world.base_world is problem.world.base_world
    with pytest.raises(engine.InputError, match="cannot change during a run"):
        timeline.change(**dict.fromkeys(settings, 4))


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("gambler", {"start": 100}, "the start state 100 is terminal"),
        ("blackjack", {"start": "13"}, "blackjack has no state"),
        ("car-rental", {"start": "21,0"}, r"in \[0, 20\]"),
        ("bandit", {"arm_count": 0}, r"an integer in \[1, 1000\]"),
        ("bandit", {"naturals": False}, "naturals does not apply to a bandit"),
    ],
)
def test_invalid_settings(name, settings, message):
    with pytest.raises(engine.InputError, match=message):
        engine.solve(name, **settings)


@pytest.mark.parametrize("algo", ["q", "sarsa", "td", "mc"])
@pytest.mark.parametrize("name", ["bandit", "recycling-robot", "student", "random-walk-19", "maximization-bias"])
def test_the_defaults_converge_on_the_small_worlds(name, algo):
    assert has_converged(engine.train(name, algo=algo).progress())


@pytest.mark.parametrize("name", ["gambler", "blackjack", "car-rental"])
def test_the_defaults_converge_on_the_large_worlds(name):
    assert has_converged(engine.train(name).progress())
