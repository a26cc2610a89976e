from pathlib import Path

import numpy as np
import pytest

from gridq import engine
from gridq.engine.experiments.grading.tables import UserTable, create_table_timeline
from gridq.engine.training.problem import load_valid_problem

# From 0, action 0 earns 1 + 4 gamma through state 1, and action 1 earns 2 gamma through state 2.
ROWS = [(0, 0, 1, 1, 1), (0, 1, 2, 1, 0), (1, 0, 3, 1, -1), (1, 1, 3, 1, 4), (2, 0, 3, 1, 2), (2, 1, 3, 1, 0)]
Q = np.array([[3, 1], [-1, 4], [-113, 0], [0, 0]], float)
"""Wrong only in state 2, which its greedy policy never reaches."""


@pytest.fixture(scope="module")
def world():
    return engine.from_transitions(ROWS, gamma=0.5, start=0)


@pytest.mark.parametrize(
    "table",
    [
        Q,
        Q.astype(np.float32).tolist(),
        [0, 1, 1, 0],
        np.eye(2)[[0, 1, 1, 0]],
        {0: Q[0], 1: Q[1]},
        {(0, 0): 3.0, (1, 1): 4.0},
        {0: 0, 1: 1, 2: 1},
    ],
)
def test_only_reachable_states_count(world, table):
    result = engine.check_table(table, world)
    assert (result.passed, result.policy_value, result.optimal_value, result.reachable_states) == (True, 3, 3, 2)


@pytest.mark.parametrize(
    "text",
    [
        "3,1\n-1,4\n-113,0\n0,0",
        "3.0e+00 1.0e+00\n-1 4\n-113 0\n0 0",
        ",0,1\n0,3,1\n1,-1,4\n2,-113,0\n3,0,0",
        "0.0\n1.0\n1.0\n0.0",
        "state,action\n0,0\n1,1\n2,1",
        "0,0\n1,1\n2,1",
    ],
)
def test_each_form_of_csv(world, text):
    Path("table.csv").write_text(text)
    assert engine.check_table("table.csv", world).policy_value == 3


def test_the_first_wrong_action_is_nearest_to_the_start(world):
    result = engine.check_table([1, 0, 1, 0], world)
    assert (result.mistake, result.policy_value, result.wrong_states) == ("suboptimal-policy", 0, 2)
    assert (result.state, result.action, result.optimal_actions) == ("0", "1", ("0",))


def test_optimal_actions_that_loop_fail():
    world = engine.from_transitions([(0, 0, 0, 1, 0), (0, 1, 1, 1, 1)], gamma=1, start=0)
    result = engine.check_table([[1.5, 1.0], [0, 0]], world)
    assert (result.passed, result.wrong_states, result.policy_value) == (False, 0, 0)


def test_exact_values_whose_first_tied_action_loops_pass():
    world = engine.from_transitions([(0, 0, 0, 1, 0), (0, 1, 1, 1, 1)], gamma=1, start=0)
    result = engine.check_table([[1.0, 1.0], [0, 0]], world)
    assert (result.passed, result.policy_value) == (True, pytest.approx(1))


@pytest.mark.parametrize(
    ("table", "message"), [(Q.T, "transpose it"), ([3.5, 4, 2, 0], "give Q"), (Q * np.nan, "NaN"), ({7: Q[0]}, "fit")]
)
def test_an_invalid_table_is_refused(world, table, message):
    with pytest.raises(engine.InputError, match=message):
        engine.check_table(table, world)


def test_an_opened_table_survives_saving_and_rewinding(world):
    problem = load_valid_problem(world, {})
    timeline = create_table_timeline(problem, UserTable.from_source(problem, Q), engine.Run)
    timeline.take_action(1, start_state=0)
    engine.save("table.run", timeline)
    (resumed := engine.resume("table.run")).go_to(0)
    assert resumed.run.table.q[:3].tolist() == Q[:3].tolist()


def test_nan_entries_are_counted(world):
    details = dict(engine.check_table(np.where([[1], [0], [0], [0]], np.nan, Q), world).details)
    assert details["NaN"].startswith("2 values")
    assert "Values" not in details
