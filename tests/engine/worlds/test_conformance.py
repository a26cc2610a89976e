"""What must hold of every registered kind of world."""

import pickle

import numpy as np
import pytest
from support import load_example

from gridq import engine
from gridq.engine.analysis.metrics.registry import METRICS
from gridq.engine.catalog import SETTINGS
from gridq.engine.settings.parsers import format_value
from gridq.engine.training.problem import Problem
from gridq.engine.worlds.registry import WORLDS


@pytest.fixture(params=WORLDS)
def problem(request):
    problem = Problem(*load_example(request.param))
    assert problem.world.kind == request.param
    return problem


def test_the_process_is_well_formed(problem):
    mdp, world = problem.mdp, problem.world
    assert mdp.state_count == np.prod(world.shape) == len(mdp.goal_mask)
    assert mdp.sum_by_pair(mdp.probabilities) == pytest.approx(1)
    assert mdp.start_probabilities.sum() == pytest.approx(1)
    assert mdp.next_states.max() < mdp.state_count
    assert max(mdp.actions.max(), mdp.executed_actions.max()) < len(world.action_names)
    # Other dtypes would compile every kernel again.
    assert [array.dtype for array in mdp.dynamics] == ["u4", "u4", "f8", "u4", "f8", "u1"]


def test_state_names_parse_back(problem):
    world = problem.world
    for state in np.flatnonzero(problem.mdp.has_actions)[:200].tolist():
        assert world.parse_state(format_value(world.decode_state(state))) == state


def test_only_its_declared_settings_change_the_process(problem):
    foreign = {
        name: "0.5"
        for name in ("noise", "step_reward", "loss_reward")
        if SETTINGS[name] not in problem.world.parameters
    }
    assert all(map(problem.get_inapplicable_reason, foreign))
    assert problem.with_changes(**foreign).mdp is problem.mdp


def test_the_exact_values_satisfy_the_bellman_equation(problem):
    mdp, values = problem.mdp, problem.solve_exactly().state_values
    discount = problem.settings.gamma * mdp.discount_sign
    for state in np.flatnonzero(mdp.has_actions & np.isfinite(values))[:200]:
        action_values = [
            sum(
                mdp.probabilities[i]
                * (mdp.rewards[i] + (0 if mdp.terminations[i] else discount * values[mdp.next_states[i]]))
                for i in mdp.get_outcomes(pair)
            )
            for pair in mdp.get_pairs(state)
        ]
        assert values[state] == pytest.approx(max(action_values), abs=1e-7)


def test_the_default_metric_applies(problem):
    assert METRICS[problem.task.default_metric].applies_to(problem)


def test_world_round_trips_through_saving_and_pickling(problem):
    engine.save("saved.run", engine.Run(problem))
    for restored in (engine.resume("saved.run").run.problem, pickle.loads(pickle.dumps(problem))):
        assert all(map(np.array_equal, restored.mdp.dynamics, problem.mdp.dynamics, strict=True))
        assert (restored.settings, restored.world.title) == (problem.settings, problem.world.title)
