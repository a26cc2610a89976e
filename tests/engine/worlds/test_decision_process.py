import json

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog
from support import ROBOT_ROWS, have_same_state

from gridq import engine
from gridq.engine.analysis.convergence import has_converged, judge_progress
from gridq.engine.analysis.diagnosis import diagnose_run
from gridq.engine.analysis.exploitation import Exploitation
from gridq.engine.experiments.sweep_summary import SweepSummary, get_default_metric, list_measures
from gridq.engine.gym import GridqEnv
from gridq.engine.io import csv_export, json_export
from gridq.tui.rendering.messages import describe_exploitation, describe_verdict
from gridq.tui.rendering.sweep import draw_run_list


def make_arrays(seed, is_episodic):
    """Return P, and R shaped like it. In an episodic process the last state is terminal, and always in reach."""
    rng = np.random.default_rng(seed)
    shape = (rng.integers(2, 4), *[rng.integers(4, 9)] * 2)
    P = rng.random(shape) * (rng.random(shape) < 0.4)
    P[..., -1] += 0.2
    P /= P.sum(axis=2, keepdims=True)
    P[:, -1] *= not is_episodic
    return P, rng.normal(1, 3, shape)


def solve_linear_program(P, R, gamma):
    """Minimize the sum of V subject to V >= r + gamma P V for each action."""
    state_count = P.shape[1]
    constraints = (gamma * P - np.eye(state_count)).reshape(-1, state_count)
    return linprog(np.ones(state_count), constraints, -(P * R).sum(axis=2).ravel(), bounds=(None, None)).x


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("is_episodic", "gamma"), [(False, 0.9), (True, 1)])
def test_every_input_form_matches_a_linear_program(seed, is_episodic, gamma):
    P, R = make_arrays(seed, is_episodic)
    rows = [(s, a, t, P[a, s, t], R[a, s, t]) for a, s, t in np.argwhere(P)[::-1]]
    expected = solve_linear_program(P, R, gamma)
    for world in (
        engine.from_arrays(P, R),
        engine.from_arrays(P.tolist(), (P * R).sum(axis=2).T),
        engine.from_arrays(list(map(sparse.csr_matrix, P)), list(map(sparse.csr_array, R))),
        engine.from_transitions(iter(rows)),
        engine.from_transitions(np.array(rows)),
    ):
        assert engine.solve(world).values == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("seed", "is_episodic", "gamma"), [(0, False, 0.9), (1, True, 1), (2, False, 0.999)])
def test_the_defaults_learn_a_near_optimal_policy(seed, is_episodic, gamma):
    P, R = make_arrays(seed, is_episodic)
    run = engine.train(engine.from_arrays(P, R, gamma=gamma))
    actions, states = np.nan_to_num(run.table.q).argmax(axis=1), np.arange(P.shape[1])
    values = np.linalg.solve(np.eye(len(states)) - gamma * P[actions, states], (P * R).sum(axis=2)[actions, states])
    assert has_converged(run.progress())
    expected = solve_linear_program(P, R, gamma)
    assert values[0] == pytest.approx(expected[0], rel=0.01)
    assert run.table.values == pytest.approx(expected, rel=0.03, abs=0.003 * np.abs(expected).max())


def test_the_verdict_states_the_largest_error():
    P, R = make_arrays(0, is_episodic=False)
    progress = engine.train(engine.from_arrays(P, R, gamma=0.9)).progress()
    error = np.abs(progress.table.values - solve_linear_program(P, R, 0.9)).max()
    text = describe_verdict(progress, judge_progress(progress))
    assert float(text.split(" is ")[-1].split(",")[0]) == pytest.approx(error, rel=0.01)


def test_a_greedy_episode_is_described_by_its_reward():
    table = engine.solve(engine.from_transitions([("a", "go", "b", 1, 2), ("b", "go", "end", 1, 3)]))
    expected = "Step 0. This episode terminates after 2 steps, with a total reward of 5."
    assert describe_exploitation(Exploitation(table), table.problem) == [expected]


def test_a_sweep_reports_no_path():
    sweep = engine.sweep(engine.from_transitions(ROBOT_ROWS), {"alpha": [0.1, 0.5]}, seeds=2, steps=300)
    header, *rows = csv_export.get_sweep_rows(sweep)
    assert [name for name in header if "path" in name or "best" in name or name == "arrived"] == []
    assert {len(row) for row in rows} == {len(header)}
    assert "arrived" not in list_measures(sweep)
    buffer = draw_run_list(SweepSummary.from_sweep(sweep, "error", get_default_metric(sweep), 0), 78, 6, 0)
    assert "".join(buffer.characters[0]).split() == ["alpha", "seed", "learned", "value", "return", "error"]


def test_rewards_by_state():
    assert engine.solve(engine.from_arrays([np.eye(2)[::-1]], [3, 0], gamma=0.5)).values == pytest.approx([4, 2])


@pytest.mark.parametrize(
    ("rows", "gamma"),
    [
        ([("a", "stay", "a", 1, -1)], 0.9),
        ([("a", "stay", "a", 1, -1), ("a", "go", "end", 1, 0)], 1),
        ([("a", "stay", "a", 1, 1), ("a", "go", "end", 1, 0)], 0.9),
        ([("a", "go", "b", 1, 1), ("b", "go", "a", 1, -2), ("b", "quit", "end", 1, 0)], 1),
        ([("a", "go", "b", 1, 3), ("b", "go", "a", 1, -2), ("b", "quit", "end", 1, 0)], 0.9),
        ([("a", "go", "b", 1, 1), ("b", "stay", "b", 1, 0)], 1),
        ([("a", "go", "b", 0.5, 1), ("a", "go", "end", 0.5, 1), ("b", "stay", "b", 1, -1)], 0.9),
    ],
)
def test_gamma_defaults_to_1_only_where_the_return_needs_no_discount(rows, gamma):
    world = engine.from_transitions(rows)
    assert f"No gamma is set: using {gamma}," in engine.solve(world).problem.notes[-1]
    assert "gamma" not in " ".join(engine.solve(world, gamma=0.9).problem.notes)


def test_starts_and_terminals_take_lists_of_names():
    rows = [((0, index), "right", (0, index + 1), 1, 1) for index in range(4)]
    table = engine.solve(engine.from_transitions(rows, start=["(0, 0)", "(0, 2)"]), terminals="(0, 3)")
    assert (table.values.tolist(), table.start_value) == ([3, 2, 1, 0, 0], 2)


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        ([("a", "go", "b", 0.5, 0), ("a", "go", "a", 0.4, 0)], {}, "action 'go' in state 'a' must sum to 1, got 0.9"),
        ([("a", "go", "b", 1.5, 0), ("a", "go", "a", -0.5, 0)], {}, r"'go' in state 'a' .* -0.5 \(their sum is 1\)"),
        ([("a", "go", "b", np.nan, 0)], {}, "NaN"),
        ([("a", "go", "b", 1, np.inf)], {}, "reward of action 'go' in state 'a' must be finite"),
        ([("a", "go", "b", 1)], {}, "row 0 must be"),
        ([("a", "go", "b", "x", 1)], {}, "probabilities must hold only numbers"),
        ([], {}, "no transitions"),
        (ROBOT_ROWS, {"start": "hihg"}, "did you mean high"),
        (ROBOT_ROWS, {"start": "low", "terminals": "low"}, "start state low is terminal"),
        (ROBOT_ROWS, {"noise": 0.1}, "does not apply to an MDP"),
        ([(index, index, 0, 1, 1) for index in range(8000)], {}, "over the limit of 50,000,000"),
    ],
)
def test_invalid_transitions_are_refused(rows, settings, message):
    with pytest.raises(engine.InputError, match=message):
        engine.from_transitions(rows, **settings)


def test_arrays_of_the_wrong_shape_are_refused():
    with pytest.raises(engine.InputError, match=r"P must have shape \(actions, states, states\), got \(3, 3, 2\)"):
        engine.from_arrays(np.ones((3, 3, 2)), np.ones((3, 2)))
    with pytest.raises(engine.InputError, match=r"R must have shape \(3, 2\) or \(2, 3, 3\), got \(2, 3\)"):
        engine.from_arrays(np.ones((2, 3, 3)) / 3, np.ones((2, 3)))


def test_exports_name_states_and_only_legal_actions():
    table = engine.solve(engine.from_transitions(ROBOT_ROWS), gamma=0)
    document = json.loads(json_export.format_json(json_export.build_solution_document(table, "optimal", 0, None)))
    assert document["values"] == pytest.approx({"high": 3, "low": 1})
    assert document["q"]["high"] == pytest.approx({"search": 3, "wait": 1})
    assert "path" not in document
    assert list(csv_export.get_table_rows(table, "q"))[::5] == [("state", "action", "q"), ("low", "recharge", 0)]


def test_the_exported_curve_has_no_arrivals():
    timeline = engine.Timeline(engine.start(engine.from_transitions(ROBOT_ROWS)))
    timeline.advance_to(250)
    header, *rows = csv_export.get_run_rows(timeline, "curve")
    assert header == ["episodes", "updates", "steps", "return"]
    assert [row[:3] for row in rows] == [(1, 100, 100), (2, 200, 100)]


def test_a_resumed_run_continues_bit_for_bit():
    world = engine.from_transitions(ROBOT_ROWS, start="low")
    engine.save("robot.run", engine.train(world, steps=500))
    timeline = engine.resume("robot.run")
    timeline.advance_to(900)
    assert have_same_state(timeline.run, engine.train(world, steps=900))
    timeline.go_to(200)
    assert have_same_state(timeline.run, engine.train(world, steps=200))


def test_the_environment_masks_illegal_actions():
    env = GridqEnv(engine.from_transitions(ROBOT_ROWS), start="low")
    assert env.reset(seed=0)[1]["action_mask"].tolist() == [1, 1, 1]
    state, reward, _, _, info = env.step(2)
    assert (state, reward, info["action_mask"].tolist()) == (0, 0, [1, 1, 0])


def test_diagnosis_names_the_wrong_action_and_its_advice_works():
    world = engine.from_transitions([("a", "small", "end", 1, 1), ("a", "large", "end", 1, 5)])
    diagnosis = diagnose_run(engine.train(world, epsilon=0, initial_q=-1, steps=100).progress())
    assert diagnosis.symptom == "In state a its greedy action is small; the best is large."
    assert "large was never tried" in diagnosis.evidence
    settings = {"initial_q": -1, "steps": 100} | dict(diagnosis.suggested_settings)
    assert engine.train(world, **settings).table.start_value == 5
