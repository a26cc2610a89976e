"""Each view's field against values worked by hand, on the corridor S.G with gamma 1/2."""

import numpy as np
import pytest
from support import make_maze

from gridq import engine
from gridq.engine.analysis.views.outcomes import compute_expected_target, list_outcomes
from gridq.engine.analysis.views.registry import VIEWS

SETTINGS = {"gamma": 0.5, "blocked": "forbid", "epsilon": 0.5}
# Q(S, right) = -1 + 1/2; Q(middle, right) = 1; Q(middle, left) = -1 - 1/4.
# A random walk has V(S) = -1 + V(middle) / 2 and V(middle) = (1 + -1 + V(S) / 2) / 2.
# With epsilon 1/2 it goes right 3 times in 4: V(middle) = 3/4 + (-1 + V(S) / 2) / 4.
EXPECTED_VALUES = {
    "value": [-0.5, 1],
    "policy": [-0.5, 1],
    "surface": [-0.5, 1],
    "exact": [-0.5, 1],
    "error": [0, 0],
    "average": [-0.5, 0.75 * 1 + 0.25 * -1.25],
    "random": [-8 / 7, -2 / 7],
    "current": [-0.8, 0.4],
}


@pytest.fixture
def progress():
    return engine.train(make_maze("S.G"), steps=1000, **SETTINGS).progress()


@pytest.mark.parametrize("name", EXPECTED_VALUES)
def test_state_values(progress, name):
    values = VIEWS[name].compute_field(progress.table, progress).values
    assert values == pytest.approx([*EXPECTED_VALUES[name], np.nan], nan_ok=True)


def test_action_values_and_advantages(progress):
    q, advantages = (VIEWS[name].compute_field(progress.table, progress).pair_values for name in ("q", "advantage"))
    assert q.tolist() == [-0.5, 1, -1.25]
    assert advantages.tolist() == [0, 1 - 0.4375, -1.25 - 0.4375]


def test_visits_add_up_to_the_step_count(progress):
    assert np.nansum(VIEWS["visits"].compute_field(progress.table, progress).values) == 1000


def test_payoffs_and_topology():
    table = engine.solve(engine.payoff_grid([3, 1, 0, 1, 2]), gamma=0.1)
    payoffs, topology = (VIEWS[name].compute_field(table, None).values.tolist() for name in ("payoff", "topology"))
    assert (payoffs, topology) == ([3, 1, 0, 1, 2], [3, 3, 3, 2, 2])


def test_the_outcomes_of_an_action_average_to_its_value():
    table = engine.solve("four-by-three")
    outcomes = list_outcomes(table, 0)
    assert [outcome.probability for outcome in outcomes] == pytest.approx([0.8, 0.1, 0.1])
    assert compute_expected_target(outcomes) == pytest.approx(table.action_values[0])
