"""Curves over seeds: a compiled batch must give what ordinary runs give."""

from threading import Event

import numpy as np
import pytest

from gridq import engine
from gridq.engine.experiments.averaging import CurveSpec, average_curves, sample_curves
from gridq.engine.experiments.seed_metrics import get_seed_metric


def make_spec(source, metric, axis, points, seeds=range(3, 6), **settings):
    return CurveSpec(engine.start(source, **settings).problem, get_seed_metric(metric), axis, np.array(points), seeds)


def measure_runs(source, measure, unit, points, **settings):
    runs = [[engine.train(source, seed=seed, **{unit: point}, **settings) for point in points] for seed in range(3, 6)]
    return np.array([[measure(run.progress()) for run in row] for row in runs])


def get_reward_sum(progress):
    return progress.state.counters["reward_sum"]


@pytest.mark.parametrize(
    ("source", "metric", "axis", "measure", "settings"),
    [
        ("cliff", "error", "steps", lambda progress: progress.error, {"epsilon": 0.2, "noise": 0.1}),
        ("cliff", "error", "steps", lambda progress: progress.error, {"algo": "sarsa", "gamma": 0.9}),
        ("cliff", "start_value", "episodes", lambda progress: progress.table.start_value, {}),
        ("bandit", "cumulative", "steps", get_reward_sum, {}),
        ("blocking-maze", "cumulative", "steps", get_reward_sum, {"epsilon": 0.9, "change_at": 70}),
        ("random-walk-19", "error", "episodes", lambda progress: progress.error, {"algo": "n-step-td"}),
        ("cliff", "residual", "steps", lambda progress: progress.residual, {}),
    ],
)
def test_each_seed_equals_its_own_run(source, metric, axis, measure, settings):
    points = [1, 70, 71, 1500 if axis == "steps" else 90]
    actual = sample_curves(make_spec(source, metric, axis, points, **settings))
    assert actual == pytest.approx(measure_runs(source, measure, axis, points, **settings), rel=1e-12)


def test_rates_are_taken_between_points():
    lengths = sample_curves(make_spec("cliff", "steps", "episodes", [2, 5]))
    totals = measure_runs("cliff", lambda progress: progress.state.step_count, "episodes", [2, 5])
    assert lengths == pytest.approx(np.diff(totals, prepend=0) / [2, 3])


def test_the_optimal_arm_differs_by_seed():
    def count_optimal(progress):
        return progress.action_visit_counts[progress.problem.mdp.rewards.argmax()]

    expected = measure_runs("bandit", count_optimal, "steps", [100])
    assert sample_curves(make_spec("bandit", "optimal", "steps", [100])) == pytest.approx(expected)


def test_averages_merge_to_those_of_all_seeds():
    spec = make_spec("bandit", "reward", "steps", [0, 1, 10], range(101))
    *partial, (curve,) = average_curves([spec])
    values = sample_curves(spec)[:, 1:]
    assert [each.seed_count for (each,) in partial] == list(range(13, 101, 13))
    assert np.isnan(curve.by_point.mean[0])
    assert curve.by_point.mean[1:] == pytest.approx(values.mean(axis=0))
    assert curve.by_point.stderr[1:] == pytest.approx(values.std(axis=0, ddof=1) / 101**0.5)
    assert curve.overall.stderr == pytest.approx(values.mean(axis=1).std(ddof=1) / 101**0.5)


def test_cancelling_stops_a_long_run():
    cancelled = Event()
    specs = [make_spec("cliff", "reward", "steps", [count], [0]) for count in (10, 10**15)]
    results = average_curves(specs, cancelled)
    assert [curve.seed_count for curve in next(results)] == [1, 0]
    cancelled.set()
    assert list(results) == []
