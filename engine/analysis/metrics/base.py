"""The interface of a metric."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from gridq.engine.analysis.progress import Progress
from gridq.engine.core.arrays import Floats
from gridq.engine.core.numbers import format_compact
from gridq.engine.planners.base import Planner
from gridq.engine.training.problem import Problem
from gridq.engine.training.timeline import Checkpoint, Timeline
from gridq.engine.worlds.tasks import WinGame


class MetricSeries(NamedTuple):
    episodes: Floats
    updates: Floats
    values: Floats
    partial_value: float | None = None
    """Until the first episode ends, its value so far, if the metric is per episode."""
    backups: Floats | None = None
    """For a metric of the table."""


class ReferenceLevel(NamedTuple):
    """A value that a curve should approach."""

    value: float
    name: str = ""
    """Empty for a level that needs no entry in the legend."""

    @property
    def label(self) -> str:
        return self.name and f"{self.name} {format_compact(self.value)}"


class Selection(NamedTuple):
    """The table entry that the user picked."""

    state: int
    action: int | None = None


class Metric(ABC):
    name: ClassVar[str]
    """The value of `curve` in a lesson."""
    title: ClassVar[str]
    is_per_episode: ClassVar[bool] = False
    """Whether it has no value until an episode ends."""
    prefers_log_axis: ClassVar[bool] = False
    is_plotted_by_step: ClassVar[bool] = False
    """Whether a plot by episode would say nothing."""
    needs_agent: ClassVar[bool] = True
    """Whether it measures experience, which a planner does not have."""

    def applies_to(self, problem: Problem) -> bool:
        """Return whether the metric is meaningful for `problem`."""
        return not isinstance(problem.task, WinGame)

    @abstractmethod
    def compute_series(self, timeline: Timeline[Any], selection: Selection) -> MetricSeries:
        """Return the metric over `timeline` up to its current step. Only some metrics use `selection`."""

    def get_title(self, progress: Progress, selection: Selection) -> str:
        """Return the chart's title for the snapshot `progress` and the `selection`."""
        return self.title

    def get_levels(self, progress: Progress, selection: Selection) -> list[ReferenceLevel]:
        """Return the levels to draw for the snapshot `progress` and the `selection`."""
        return []


class TableMetric(Metric):
    """A function of the table, evaluated at each checkpoint."""

    needs_agent = False

    @abstractmethod
    def measure_progress(self, progress: Progress) -> float | None:
        """Return the metric for the snapshot `progress`."""

    def compute_series(self, timeline: Timeline[Any], selection: Selection) -> MetricSeries:
        return measure_checkpoints(timeline, self.name, self.measure_progress)


class Curve(NamedTuple):
    """Everything needed to plot one metric of one run."""

    metric: Metric
    title: str
    series: MetricSeries
    levels: Sequence[ReferenceLevel]
    furthest: tuple[int, int]
    """The updates and episodes that the run reached before any rewind."""
    is_planned: bool = False
    has_even_iterations: bool = False
    """Whether a planner's iterations are one sweep each, and so can serve as the x axis."""
    wall_changes: Sequence[tuple[float, float]] = ()
    """The updates and episodes at each scheduled change of the walls so far."""

    @classmethod
    def from_metric(cls, metric: Metric, timeline: Timeline[Any], progress: Progress, selection: Selection) -> Curve:
        """Compute `metric` for `selection` over `timeline`, whose current snapshot is `progress`."""
        title, levels = metric.get_title(progress, selection), metric.get_levels(progress, selection)
        series, planner = metric.compute_series(timeline, selection), progress.planner
        is_even = planner is not None and planner.get_improved_policy() is None
        changes = _list_wall_changes(progress)
        return cls(metric, title, series, levels, timeline.furthest, planner is not None, is_even, changes)


def _list_wall_changes(progress: Progress) -> list[tuple[float, float]]:
    steps = [step for step in progress.problem.change_steps if step <= progress.state.step_count]
    if progress.planner or not steps:
        return []
    episodes = np.interp(steps, [0, *progress.curve.updates], [0, *progress.curve.episodes])
    return list(zip(steps, episodes.tolist(), strict=True))


def measure_checkpoints(
    timeline: Timeline[Any], name: str, measure: Callable[[Progress], float | None], variant: object = None
) -> MetricSeries:
    """Return `measure` at each checkpoint of `timeline` and at its current step.

    Each checkpoint caches one result under `name`, which is recomputed if `variant` differs.
    """
    run = timeline.run
    problem, segment_index = run.problem, len(run.segments) - 1
    checkpoints = [
        *(each for each in timeline.checkpoints if each.updates < run.updates),
        Checkpoint(segment_index, run.state),
    ]
    for checkpoint in reversed(checkpoints):
        if name not in checkpoint.metric_cache or checkpoint.metric_cache[name][0] != variant:
            if checkpoint.segment_index != segment_index:
                problem, segment_index = timeline.get_problem(checkpoint.segment_index), checkpoint.segment_index
            checkpoint.metric_cache[name] = (
                variant,
                measure(Progress(problem.at_step(checkpoint.updates), checkpoint.state)),
            )
    rows = [
        (_count_episodes(each), each.updates, each.metric_cache[name][1], each.state.backup_count)
        for each in checkpoints
    ]
    episodes, updates, values, backups = np.array(rows, float).T
    return MetricSeries(episodes, updates, values, backups=backups)


def _count_episodes(checkpoint: Checkpoint) -> float:
    """A sweep in progress counts as a fraction of an iteration."""
    planner: object = checkpoint.state.learner
    if not isinstance(planner, Planner) or planner.get_improved_policy() or not len(planner.states):
        return checkpoint.episodes
    return checkpoint.episodes + float(planner.v.position[0] / len(planner.states)) % 1
