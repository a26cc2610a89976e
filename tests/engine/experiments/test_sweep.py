from concurrent.futures import ProcessPoolExecutor
from threading import Event

import numpy as np
import pytest
from dask.distributed import Client
from scipy import stats

from gridq import engine
from gridq.engine.experiments.variations import parse_variations

VARY = {"alpha": [0.1, "1/n^0.5"], "noise": [0, 0.2]}


def run_sweep(executor=None):
    return engine.sweep("four-rooms", VARY, 3, executor, episodes=40, seed=7)


def test_each_row_is_the_run_that_it_names():
    rows = run_sweep().rows
    assert [(row["alpha"], row["noise"], row["seed"]) for row in rows] == [
        (alpha, noise, seed) for alpha in VARY["alpha"] for noise in VARY["noise"] for seed in (7, 8, 9)
    ]
    for row in rows:
        run = engine.train("four-rooms", episodes=40, **{name: row[name] for name in ("alpha", "noise", "seed")})
        assert (run.updates, run.table.start_value, run.progress().error) == (
            row["updates_done"],
            row["start_value"],
            row["error"],
        )
        if not row["noise"]:
            expected = (1, run.table.path.moves) if run.table.path.end == "goal" else (0, None)
            assert (row["arrived"], row["path_moves"], row["best_moves"]) == (*expected, 20)


def test_rows_get_one_budget_by_default():
    sweep = engine.sweep("labyrinth", {"alpha": [0.1, 0.5, 1]}, 3)
    assert {row["updates_done"] for row in sweep.rows} == {sweep.common_step_count}
    assert sweep.means("learned").tolist() == [1, 1, 1]
    assert sweep.means("policy_value").tolist() == [-52, -52, -52]
    assert sweep.means("mean_return").argmax() == sweep.means("error").argmin() == 2


def test_rows_can_stop_when_learned():
    sweep = engine.sweep("labyrinth", {"alpha": [0.1, 1]}, 1, until_learned=True)
    assert sweep.means("updates_done").tolist() == [engine.train("labyrinth", alpha=each).updates for each in (0.1, 1)]


def test_rows_with_and_without_noise_begin_alike():
    sweep = engine.sweep("four-rooms", {"noise": [0, 0.2]}, 2)
    assert [problem.settings.random_starts for problem in sweep.problems] == [True, True]
    assert np.subtract(*sweep.means("mean_return")) > 0


def test_paths_are_expectations_under_the_exploit_noise():
    assert engine.sweep("frozen-lake", {}, 4).means("arrived") == pytest.approx(0.82, abs=0.02)
    moves = engine.sweep("open-10x10", {"exploit_noise": [0, 0.3, 0.7]}, 2).means("path_moves")
    assert moves == pytest.approx([18, 25.5, 60], rel=0.1)


def test_a_stopped_sweep_resumes():
    planned, cancelled = engine.Sweep.from_source("cliff", {"alpha": [0.5, 1]}, 300, {"episodes": 50}), Event()
    for _ in planned.execute_runs(cancelled=cancelled):
        cancelled.set()
    kept = planned.results
    assert max(planned.execute_runs()) == 600 > len(kept)
    assert {id(result) for result in kept} < {id(result) for result in planned.results}
    assert planned.rows == engine.sweep("cliff", {"alpha": [0.5, 1]}, 300, episodes=50).rows


def test_processes_give_the_same_rows():
    with ProcessPoolExecutor(1) as pool:
        assert run_sweep(pool).rows == run_sweep().rows


def test_a_dask_cluster_gives_the_same_rows():
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
        assert run_sweep(client).rows == run_sweep().rows


def test_cancelling_keeps_the_finished_runs():
    planned, cancelled = engine.Sweep.from_source("labyrinth", {"alpha": [0.5, 1]}, 5000, {"episodes": 100}), Event()
    for finished_count in planned.execute_runs(cancelled=cancelled):
        cancelled.set()
        reported = finished_count
    assert reported <= len(planned.rows) < planned.run_count


def test_bands_are_confidence_intervals():
    band = engine.sweep("four-rooms", {}, 8, episodes=5).compute_band(0, "steps")
    first_lengths = [engine.train("four-rooms", episodes=1, seed=seed).updates for seed in range(8)]
    interval = stats.ttest_1samp(first_lengths, 0).confidence_interval()
    assert (band.mean[0] - band.margin[0], band.mean[0] + band.margin[0]) == pytest.approx(tuple(interval))


def test_vary_syntax_variants():
    assert parse_variations(["Gamma = 0.5, 1  start=0,0;1,2", "max-steps=off,9"]) == {
        "gamma": [0.5, 1],
        "start": ["0,0", "1,2"],
        "max_steps": [0, 9],
    }


@pytest.mark.parametrize(
    ("vary", "cause"),
    [({"alpah": [1]}, "did you mean alpha"), ({"reward": ["gain"]}, "does not apply"), ({"seed": [1]}, "seeds")],
)
def test_invalid_sweeps(vary, cause):
    with pytest.raises(engine.InputError, match=cause):
        engine.sweep("labyrinth", vary)


def test_setting_may_apply_to_a_subset_of_runs():
    assert np.isfinite(
        engine.sweep("open-10x10", {"algo": ["q", "td"]}, 2, epsilon=0.5, episodes=3).column("error")
    ).all()
