"""The unit of a sweep's work: some seeds of one combination, run on a thread or on a cluster's worker."""

from collections.abc import Sequence
from contextlib import suppress
from threading import Event, Lock
from typing import NamedTuple

import numpy as np

from gridq.engine.analysis.metrics.base import Selection
from gridq.engine.analysis.metrics.residual import BellmanResidual
from gridq.engine.analysis.metrics.values import RmsError
from gridq.engine.analysis.progress import Progress
from gridq.engine.core.arrays import Array, Floats
from gridq.engine.experiments.batch_measures import compute_batch_measures
from gridq.engine.experiments.budget import UNLIMITED, Budget, limit_steps, train_in_chunks
from gridq.engine.experiments.measures import compute_measures
from gridq.engine.training.batch import BatchCancelled, Points, SeedBatch
from gridq.engine.training.problem import Problem
from gridq.engine.training.run import TrainingRun
from gridq.engine.training.state import CURVE_BINS
from gridq.engine.training.timeline import Timeline

_MAX_CURVE_POINT_COUNT = 64
_MAX_BATCH_STEP_COUNT, _MAX_BATCH_PAIR_COUNT, _MAX_BATCH_SIZE = 2_500_000, 200_000, 500
_MAX_KEPT_PROBLEM_COUNT = 4
_kept_problems: dict[tuple[str, int], Problem] = {}
_lock = Lock()


class RunResult(NamedTuple):
    combination_index: int
    seed: int
    measures: dict[str, float]
    curve: Floats
    """Three rows: episodes, steps and returns; for a planner, backups, residuals and errors."""

    @property
    def step_count(self) -> int:
        """The run's steps or, for a planner, backups."""
        return int(self.measures["updates_done"] or self.measures["backups_done"])


def choose_batch_size(problem: Problem) -> int:
    """Return how many seeds of `problem` take about a twentieth of a second, and little memory."""
    budget, size = Budget.from_problem(problem), problem.world.size
    step_count = min(budget.updates, budget.episodes * size) if budget != UNLIMITED else 500 * size
    limit = min(_MAX_BATCH_STEP_COUNT // max(step_count, 1), _MAX_BATCH_PAIR_COUNT // (4 * size))
    return int(np.clip(limit, 1, _MAX_BATCH_SIZE))


def run_remote_batch(sweep_id: str, problem: Problem, combination_index: int, seeds: Sequence[int]) -> list[RunResult]:
    """As `run_batch`, where each `problem` arrives as a new copy. The sweep `sweep_id` builds and solves it once."""
    with _lock:
        if (kept := _kept_problems.pop((sweep_id, combination_index), None)) is None:
            earlier = [each for (other_id, _), each in _kept_problems.items() if other_id == sweep_id]
            kept = Problem(earlier[-1].world, problem.overrides, earlier[-1]) if earlier else problem
        _kept_problems[sweep_id, combination_index] = kept
        if len(_kept_problems) > _MAX_KEPT_PROBLEM_COUNT:
            del _kept_problems[next(iter(_kept_problems))]
    return run_batch(kept, combination_index, seeds, None)


def run_batch(
    problem: Problem, combination_index: int, seeds: Sequence[int], cancelled: Event | None
) -> list[RunResult]:
    """Return the results of `problem`, the combination at `combination_index`, for `seeds`; fewer if `cancelled`."""
    results: list[RunResult] = []
    budget = Budget.from_problem(problem.validate_reachability())
    with suppress(BatchCancelled):
        if budget != UNLIMITED and not problem.change_steps and (batch := SeedBatch(problem, cancelled)).is_compiled:
            arena, words = batch.train_seeds(seeds, Points(*np.array([limit_steps(problem, budget)]).T))
            statistics = arena.view_state(words).statistics
            curves = _downsample_curves(statistics.counters[:, 0], statistics.episode_totals)
            rows = zip(seeds, compute_batch_measures(problem, list(seeds), arena, words), curves, strict=True)
            return [RunResult(combination_index, *row) for row in rows]
        for seed in seeds:
            results.append(RunResult(combination_index, seed, *_run_seed(problem, seed, cancelled)))
    return results


def _run_seed(problem: Problem, seed: int, cancelled: Event | None) -> tuple[dict[str, float], Floats]:
    run = TrainingRun(problem.with_changes(seed=seed))
    timeline = Timeline(run, max_checkpoint_count=_MAX_CURVE_POINT_COUNT) if problem.learner_class.is_planner else None
    for _ in train_in_chunks(run, timeline):
        if cancelled and cancelled.is_set():
            raise BatchCancelled
    progress = Progress(run.problem if problem.world.depends_on_seed else problem.at_step(run.updates), run.state)
    if timeline:
        return compute_measures(progress), _measure_planner_curve(timeline)
    statistics = run.state.statistics
    return compute_measures(progress), _downsample_curves(statistics.counters, statistics.episode_totals[None])[0]


def _measure_planner_curve(timeline: Timeline[TrainingRun]) -> Floats:
    selection = Selection(timeline.run.problem.path_origin)
    residuals, errors = (metric.compute_series(timeline, selection) for metric in (BellmanResidual(), RmsError()))
    return np.array([residuals.updates, residuals.values, errors.values])


def _downsample_curves(counters: Array, episode_totals: Floats) -> list[Floats]:
    """Return a `RunResult.curve` for each run's record in `counters`, and its `episode_totals`."""
    bin_counts = counters["episode_count"] // counters["episodes_per_bin"]
    strides = np.maximum(-(-bin_counts // _MAX_CURVE_POINT_COUNT), 1)
    bins = np.minimum(strides[:, None] * np.arange(_MAX_CURVE_POINT_COUNT + 1), CURVE_BINS)
    runs, curves = np.arange(len(counters))[:, None], np.empty((len(counters), 3, _MAX_CURVE_POINT_COUNT))
    curves[:, 0] = bins[:, 1:] * counters["episodes_per_bin"][:, None]
    for column in range(2):
        curves[:, column + 1] = np.diff(episode_totals[runs, bins, column]) / curves[:, 0, :1]
    return [curve[:, :count] for curve, count in zip(curves, (bin_counts // strides).tolist(), strict=True)]
