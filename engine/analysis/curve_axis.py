"""What the x axis counts when several curves share a chart."""

from collections.abc import Sequence

from gridq.engine.analysis.metrics.base import Curve, MetricSeries
from gridq.engine.core.arrays import Floats


def is_plotted_by_episode(curves: Sequence[Curve], prefers_episodes: bool = True) -> bool:
    """Return whether to plot `curves` by episode: if `prefers_episodes`, unless a run has hardly any."""
    if _has_planner(curves):
        return prefers_episodes and all(curve.has_even_iterations for curve in curves)
    has_episodes = all(
        curve.metric.is_per_episode or not len(curve.series.episodes) or curve.series.episodes[-1] >= 3
        for curve in curves
    )
    return prefers_episodes and has_episodes and not any(curve.metric.is_plotted_by_step for curve in curves)


def get_x_title(curves: Sequence[Curve], by_episode: bool) -> str:
    """Return the unit of x for `curves`, plotted `by_episode` or not."""
    if _has_planner(curves):
        return "iterations" if by_episode else "backups"
    return "episodes" if by_episode else "updates"


def get_x_values(curves: Sequence[Curve], series: MetricSeries, by_episode: bool) -> Floats:
    """Return x for `series`, which is that of one of `curves`, plotted `by_episode` or not."""
    if by_episode:
        return series.episodes
    return series.backups if _has_planner(curves) and series.backups is not None else series.updates


def get_x_events(curves: Sequence[Curve], by_episode: bool) -> list[tuple[float, str]]:
    """Return the x and the label of each change of the walls in `curves`, plotted `by_episode` or not."""
    if _has_planner(curves):  # Then x counts backups.
        return []
    positions = {change[by_episode] for curve in curves for change in curve.wall_changes}
    return [(position, "walls change") for position in sorted(positions)]


def _has_planner(curves: Sequence[Curve]) -> bool:
    return any(curve.is_planned for curve in curves)
