"""A sweep's compiled batches against ordinary runs, and the solver of small chains against the general ones."""

import numpy as np
import pytest

from gridq import engine
from gridq.engine.analysis import table as table_module
from gridq.engine.experiments.measures import compute_measures

CASES = [
    ("frozen-lake-8x8", {"steps": 20_000}),
    ("frozen-lake", {"steps": 3000, "gamma": 1}),
    ("cliff", {"episodes": 30, "noise": 0.1}),
    ("cliff", {"episodes": 400, "algo": "sarsa", "alpha": 0.5}),
    ("four-by-three", {"steps": 300}),
    ("four-by-three", {"steps": 30_000, "end_chance": 0.01}),
    ("labyrinth", {"episodes": 120, "step_reward": -0.04}),
    ("labyrinth", {"episodes": 30, "gamma": 0.9}),
    ("blackjack", {"episodes": 2000}),
    ("bandit", {"steps": 50}),
    ("islands", {"steps": 40}),
    ("random-walk-19", {"episodes": 5, "algo": "n-step-td"}),
]


@pytest.mark.parametrize(("source", "settings"), CASES)
def test_a_seed_has_the_same_measures_in_a_batch_alone_and_by_the_general_solvers(source, settings, monkeypatch):
    results = engine.sweep(source, {}, 8, **settings).results
    runs = [engine.train(source, seed=result.seed, **settings) for result in results]
    np.testing.assert_equal([each.measures for each in results], [compute_measures(run.progress()) for run in runs])
    monkeypatch.setattr(table_module, "has_plain_chains", lambda problem: False)
    for result, run in zip(results, runs, strict=True):
        assert result.measures == pytest.approx(compute_measures(run.progress()), rel=1e-7, abs=1e-9, nan_ok=True)


def test_a_curve_holds_the_means_of_consecutive_episodes():
    (result,) = engine.sweep("cliff", {}, 1, episodes=200).results
    curve = engine.train("cliff", episodes=200).progress().curve
    assert result.curve[0].tolist() == list(range(4, 201, 4))
    assert result.curve[1:] == pytest.approx(np.reshape([curve.steps, curve.returns], (2, 50, 4)).mean(axis=2))
