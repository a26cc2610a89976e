"""A metric along a run, by step or by episode, averaged over seeds."""

import os
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event
from typing import Literal, NamedTuple, Self

import numpy as np

from gridq.engine.analysis.progress import Progress
from gridq.engine.core.arrays import Floats, Ints
from gridq.engine.core.moments import Moments, compute_row_means
from gridq.engine.experiments.budget import Budget, limit_steps
from gridq.engine.experiments.seed_metrics import SeedMetric
from gridq.engine.training.batch import BatchCancelled, Points, SeedBatch
from gridq.engine.training.probes import Probe, read_probe
from gridq.engine.training.problem import Problem
from gridq.engine.training.run import TrainingRun
from gridq.engine.training.state import NO_LIMIT

type Axis = Literal["steps", "episodes"]
"""For a planner these count backups and iterations."""

_MAX_BATCH_SAMPLE_COUNT = 1 << 17
_MIN_ROUND_COUNT = 8
"""Every curve advances in at least this many rounds, so that a display can follow."""


class CurveSpec(NamedTuple):
    problem: Problem
    metric: SeedMetric
    axis: Axis
    points: Ints
    """Ascending counts at which to sample."""
    seeds: Sequence[int]


class AverageCurve(NamedTuple):
    seed_count: int
    """The seeds finished so far, which are the first ones."""
    by_point: Moments
    overall: Moments
    """One element: over seeds, of each seed's mean over the points."""

    @classmethod
    def from_values(cls, values: Floats) -> Self:
        """Return the average of `values`, by seed and point."""
        return cls(len(values), Moments.from_rows(values), Moments.from_rows(compute_row_means(values)[:, None]))

    def merge_curves(self, other: Self) -> Self:
        """Return the average over the seeds of this and of `other`."""
        moments = self.by_point.merge_moments(other.by_point), self.overall.merge_moments(other.overall)
        return type(self)(self.seed_count + other.seed_count, *moments)


def sample_curves(spec: CurveSpec, cancelled: Event | None = None) -> Floats:
    """Return the metric of `spec` by seed and point. Raises BatchCancelled once `cancelled` is set."""
    problem, metric, seeds = spec.problem.validate_world(), spec.metric, spec.seeds
    counts, no_limits = np.asarray(spec.points, np.int64), np.full(len(spec.points), NO_LIMIT)
    points = Points(counts, no_limits)
    if spec.axis == "episodes":
        points = Points(np.minimum(no_limits, limit_steps(problem, Budget(episodes=int(counts[-1]))).updates), counts)
    batch = SeedBatch(problem, cancelled)
    is_measured = metric.measure is not None and not batch.is_compiled
    probe = metric.create_probe(problem, seeds) if metric.create_probe and not is_measured else None
    if probe and batch.is_compiled:
        return metric.finish(batch.sample_seeds(seeds, points, probe))
    samples = np.array([_sample_run(spec, index, points, probe, cancelled) for index in range(len(seeds))], np.float64)
    return metric.finish(samples) if probe else samples


def _sample_run(
    spec: CurveSpec, index: int, points: Points, probe: Probe | None, cancelled: Event | None
) -> list[object]:
    """Sample seed number `index` with an ordinary run: the counters of `probe`, or else the metric's `measure`."""
    run, samples = TrainingRun(spec.problem.with_changes(seed=spec.seeds[index])), list[object]()
    totals = np.zeros(2)
    for budget in map(Budget, points.steps.tolist(), points.episodes.tolist(), strict=True):
        while run.can_move and not budget.is_exhausted_by(run):
            if cancelled and cancelled.is_set():
                raise BatchCancelled
            run.advance_to(min(budget.updates, run.updates + run.problem.chunk_step_count), budget.episodes)
        if probe:
            samples.append(read_probe(probe, index, run.state.statistics, run.state.learner, totals))
        elif spec.metric.measure:
            samples.append(spec.metric.measure(Progress(run.problem, run.state)))
    return samples


def average_curves(specs: Sequence[CurveSpec], cancelled: Event | None = None) -> Generator[list[AverageCurve]]:
    """Yield the average of each of `specs` over its finished seeds, as more finish on every core.

    The last result has all the seeds, unless `cancelled` is set or the generator is closed first. No result depends
    on the number of cores, and memory does not grow with the number of seeds.
    """
    stopped, core_count = cancelled or Event(), os.process_cpu_count() or 1
    curves = [AverageCurve.from_values(np.empty((0, len(spec.points)))) for spec in specs]

    def average_batch(batch: tuple[int, Sequence[int]]) -> tuple[int, AverageCurve]:
        index, seeds = batch
        return index, AverageCurve.from_values(sample_curves(specs[index]._replace(seeds=seeds), stopped))

    with ThreadPoolExecutor(core_count) as pool, suppress(BatchCancelled):
        try:
            for index, curve in pool.map(average_batch, _list_batches(specs), buffersize=2 * core_count):
                curves[index] = curves[index].merge_curves(curve)
                yield list(curves)
                if stopped.is_set():
                    break
        except BaseException:
            stopped.set()
            raise


def _list_batches(specs: Sequence[CurveSpec]) -> list[tuple[int, Sequence[int]]]:
    """Return each batch as the index of its spec and its seeds, ordered so that all curves advance together."""
    batches = []
    round_count = _MIN_ROUND_COUNT if len(specs) < 4 * _MIN_ROUND_COUNT else 2
    for index, spec in enumerate(specs):
        size = max(min(_MAX_BATCH_SAMPLE_COUNT // len(spec.points), -(-len(spec.seeds) // round_count)), 1)
        batches += [
            (start / len(spec.seeds), index, spec.seeds[start : start + size])
            for start in range(0, len(spec.seeds), size)
        ]
    return [batch[1:] for batch in sorted(batches, key=lambda batch: batch[:2])]
