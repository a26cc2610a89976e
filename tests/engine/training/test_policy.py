import json
from pathlib import Path

import numpy as np
import pytest
from support import ROBOT_ROWS, make_maze

from gridq import engine
from gridq.engine.io.csv_export import format_csv, get_table_rows
from gridq.tui.cli.main import main

ROBOT = engine.from_transitions(ROBOT_ROWS, gamma=0.5)
# Waiting when high is worth 1 / (1 - 0.5) = 2. When low, V = (1 + 0.5 V) / 4 + (0 + 0.5 * 2) * 3 / 4.
MIXED_VALUES = [2, 8 / 7]


@pytest.mark.parametrize("seed", range(3))
def test_random_policies_match_a_linear_solve(seed):
    rng = np.random.default_rng(seed)
    P, R = rng.dirichlet(np.ones(6), (3, 6)), rng.normal(size=(6, 3))
    actions, mixed = rng.integers(0, 3, 6), rng.dirichlet(np.ones(3), 6)
    for policy, weights in (
        (actions, np.eye(3)[actions]),
        (dict(enumerate(actions)), np.eye(3)[actions]),
        (mixed, mixed),
    ):
        expected = np.linalg.solve(np.eye(6) - 0.9 * np.einsum("sa,ast->st", weights, P), (weights * R).sum(axis=1))
        table = engine.solve(engine.from_arrays(P, R), policy, gamma=0.9)
        assert table.values == pytest.approx(expected)
        assert table.q == pytest.approx(R + 0.9 * (P @ expected).T)


@pytest.mark.parametrize(
    "text",
    [
        "high,wait,1\nlow,wait,1/4\nlow,recharge,3/4",
        "My policy\nAction;Probability;State\nwait;1;high\n\nwait;0,25;low\nrecharge;0,75;low",
        json.dumps({"high": "wait", "low": {"wait": 0.25, "recharge": 0.75}}),
        "[[0, 1, 0], [0, 0.25, 0.75]]",
        "id,state,value,action,prob,note\n1,high,2,wait,1\n2,low,1.1,wait,0.25,a\n3,low,1.1,recharge,0.75",
        "state,search,wait,recharge\nhigh,0,1,\nlow,0,1/4,3/4",
    ],
)
def test_each_form_of_file(text):
    Path("policy.txt").write_text(text)
    assert engine.solve(ROBOT, "policy.txt").values == pytest.approx(MIXED_VALUES)


@pytest.mark.parametrize(
    "name", ["four-by-three", "cube", "islands", "gambler", "blackjack", "recycling-robot", "signs"]
)
def test_an_exported_q_table_gives_its_greedy_policy(name):
    signs = [("-1", "+1", "=0", 1, 2), ("-1", "-1", "-1", 1, -1), ("=0", "-1", "end", 1, 3), ("=0", "+1", "-1", 1, -9)]
    world = engine.from_transitions(signs) if name == "signs" else engine.load(name)
    optimal = engine.solve(world)
    Path("q.csv").write_text(format_csv(get_table_rows(optimal, "q")))
    assert engine.solve(world, "q.csv").values == pytest.approx(optimal.values, nan_ok=True)
    Path("values.csv").write_text(format_csv(get_table_rows(optimal, "values")))
    with pytest.raises(engine.InputError, match="no action column"):
        engine.solve(world, "values.csv")


def test_a_value_column_and_a_terminal_row_are_ignored():
    world = engine.from_transitions([("a", "x", "end", 1, 2), ("a", "y", "end", 1, 1)])
    Path("policy.csv").write_text("State,Value,Best action\na,7,y\nend,0,\n")
    assert engine.solve(world, "policy.csv").start_value == 1


def test_the_expectations_are_those_of_a_stochastic_policy():
    """From S, right reaches the goal and left stays. With 3/4 for right, the number of moves is geometric."""
    table = engine.solve(make_maze("SG"), {(0, 0): {"right": 0.75, "left": 0.25}}, step_reward=-1, goal_reward=-1)
    assert table.path.moves == 1
    assert table.policy_value == pytest.approx(-4 / 3)
    assert tuple(table.arrival) == pytest.approx((1, 4 / 3, -4 / 3))
    assert tuple(table.compute_expected_episode()) == pytest.approx((4 / 3, -4 / 3))
    assert table.exploit().lengths.mean() == pytest.approx(4 / 3, abs=0.07)


def test_the_path_follows_the_given_policy_not_its_improvement():
    maze, moves = make_maze("SG", ".."), {(0, 0): "down", (1, 0): "right", (1, 1): "up"}
    Path("cells.csv").write_text("".join(f"{row},{column},{action}\n" for (row, column), action in moves.items()))
    Path("list.txt").write_text("0\n0\n1\n2\n")
    for policy in (moves, [[0, 0], [1, 2]], "cells.csv", "list.txt"):
        table = engine.solve(maze, policy, step_reward=-1, goal_reward=-1)
        assert (table.start_value, table.path.moves) == (-3, 3)
    roads = engine.graph([("A", "B", 1), ("B", "C", 1), ("A", "C", 3)])
    assert engine.solve(roads, {"A": "C", "B": "C"}).route == ["A", "C"]


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ({"high": "wait"}, "no legal action for state 'low'"),
        ([2, 2], "no legal action for state 'high'"),
        ({"high": "recharge"}, "in state 'high' must be one of search, wait"),
        ([[0.5, 0.4, 0], [1, 0, 0]], "state 'high' must be non-negative and sum to 1, got a sum of 0.9"),
        ([[1.5, -0.5, 0], [1, 0, 0]], "non-negative"),
        ([0, 0, 0], r"shape \(2,\), of actions, or \(2, 3\)"),
        ("missing.csv", "optimal, random or an existing file"),
    ],
)
def test_invalid_policies_are_refused(policy, message):
    with pytest.raises(engine.InputError, match=message):
        engine.solve(ROBOT, policy)


def test_a_policy_that_never_terminates_has_no_value_at_gamma_1():
    with pytest.raises(engine.NoAnswer, match="no finite value"):
        engine.solve(make_maze("S.G"), [[3, 3, 3]], step_reward=-1)


def test_the_command_lists_tied_actions_and_evaluates_a_file(capsys):
    Path("mdp.csv").write_text("state,action,next_state,reward\na,x,end,2\na,y,end,1\na,z,end,2")
    Path("Policy.csv").write_text("a,y")
    assert main(["solve", "mdp.csv"]) == main(["solve", "mdp.csv", "--policy", "Policy.csv"]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines.index("a 2 x, z") < lines.index("a 1 y")
    assert main(["solve", "mdp.csv", "--policy", "Policy.csv", "--export", "q", "Policy.csv", "--force"]) == 2


@pytest.mark.parametrize(
    ("rows", "message"),
    [("high,1,0,\nlow,0.6,0.3,0", "a sum of 0.9"), ("high,100,0,\nlow,60,40,0", "a probability in")],
)
def test_mistyped_probabilities_are_not_taken_for_action_values(rows, message):
    Path("policy.csv").write_text(f"state,search,wait,recharge\n{rows}")
    with pytest.raises(engine.InputError, match=message):
        engine.solve(ROBOT, "policy.csv")
