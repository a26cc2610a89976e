"""Metrics of the training episodes themselves."""

from typing import Any, ClassVar

from gridq.engine.analysis.metrics.base import Metric, MetricSeries, ReferenceLevel, Selection
from gridq.engine.analysis.progress import Progress
from gridq.engine.training.timeline import Timeline


class EpisodeMetric(Metric):
    """The column of the `LearningCurve` that has this metric's name."""

    is_per_episode = True
    counter_name: ClassVar[str]
    """The counter that totals the metric over the run."""

    def compute_series(self, timeline: Timeline[Any], selection: Selection) -> MetricSeries:
        state = timeline.run.state
        curve = Progress(timeline.run.problem, state).curve
        partial_value = None if state.episode_count else float(state.counters[self.counter_name])
        return MetricSeries(curve.episodes, curve.updates.copy(), getattr(curve, self.name), partial_value)

    def get_levels(self, progress: Progress, selection: Selection) -> list[ReferenceLevel]:
        if progress.optimal is None or progress.problem.settings.random_starts:
            return []
        # An episode's totals are undiscounted, so below gamma 1 another policy may have better ones.
        name = "best" if progress.problem.settings.gamma == 1 else "optimal"
        return [ReferenceLevel(getattr(progress.optimal.compute_expected_episode(), self.name), name)]


class StepsPerEpisode(EpisodeMetric):
    name = "steps"
    title = "Steps per episode"
    counter_name = "step_count"
    prefers_log_axis = True


class ReturnPerEpisode(EpisodeMetric):
    name = "returns"
    title = "Return per episode"
    counter_name = "reward_sum"
