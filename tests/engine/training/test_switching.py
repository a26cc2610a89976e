from itertools import pairwise

import pytest

from gridq import engine
from gridq.engine.catalog import ALGORITHMS, group_algorithms
from gridq.engine.experiments.variations import replace_algorithms
from gridq.engine.training.problem import load_problem
from gridq.engine.training.switching import find_unsuitable_reason, switch_algorithm


def test_a_switch_drops_what_no_longer_applies_and_reports_what_does():
    problem = load_problem(
        "cliff", {"algo": "n-step-sarsa", "n_steps": 8, "temperature": 2, "alpha": 0.5, "noise": 0.1}
    )
    switch = switch_algorithm(problem, "td")
    assert set(switch.problem.overrides) == {"algo", "alpha", "noise"}
    assert (set(switch.dropped_settings), set(switch.kept_settings)) == ({"n_steps", "temperature"}, {"alpha"})


def test_every_switch_leaves_valid_settings():
    overrides = {"policy": "optimal", "ucb_c": 1, "lambda": 0.5, "episodes": 5, "iterations": 2, "first_visit": True}
    for old, new in pairwise(ALGORITHMS):
        problem = load_problem("bandit", overrides | {"algo": old})
        assert switch_algorithm(problem, new).problem.validate_settings().settings.algo == new


def test_an_unsuitable_algorithm_is_refused_with_the_reason():
    problem = load_problem("cliff", {})
    assert "single decisions" in find_unsuitable_reason(problem, "gradient-bandit")
    with pytest.raises(engine.InputError, match="single decisions"):
        switch_algorithm(problem, "gradient-bandit")


def test_a_query_keeps_its_single_values_that_still_apply():
    query = "algo=q,sarsa alpha=0.1,1 n_steps=3 planning_steps=9 episodes=5"
    assert replace_algorithms(load_problem("cliff", {}), query, ["q", "dyna-q"]) == (
        "algo=q,dyna-q planning_steps=9 episodes=5"
    )


def test_each_algorithm_is_listed_once():
    assert sorted(each.name for group in group_algorithms().values() for each in group) == sorted(ALGORITHMS)
