"""The panels, title and caption of a plot of a table, or of one or several runs."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gridq.engine.analysis.curve_axis import get_x_events, get_x_title, get_x_values, is_plotted_by_episode
from gridq.engine.analysis.lines import Line, choose_window, get_clipped_range, get_full_range, smooth_line
from gridq.engine.analysis.metrics.base import Curve, Selection
from gridq.engine.analysis.metrics.registry import METRICS
from gridq.engine.analysis.panels import ChartPanel, Plot, PlotPanel, ReferenceLine, Series, ViewPanel
from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.analysis.views.base import merge_scales
from gridq.engine.core.numbers import format_number
from gridq.engine.io.plots import captions
from gridq.engine.io.plots.request import PlotRequest
from gridq.engine.training.run import TrainingRun
from gridq.engine.training.timeline import Timeline
lazy from gridq.engine.io.plots.views.context import ViewContext
lazy from gridq.engine.io.plots.views.registry import get_view_title

_MAX_UNSMOOTHED_COUNT = 100


def describe_table(table: Table, request: PlotRequest, policy_name: str = "optimal") -> Plot:
    """Return the plot that `request` asks for of `table`, the exact values of the policy called `policy_name`."""
    problem, panels = table.problem, [ViewPanel(table, view, state=request.state) for view in request.views]
    caption = captions.join_caption(
        captions.format_settings([problem], is_exact=True),
        captions.describe_stage(problem),
        f"policy {policy_name}" * (policy_name != "optimal"),
    )
    return Plot(panels, captions.format_title([problem], "exact values"), caption)


def describe_run(progress: Progress, request: PlotRequest, timeline: Timeline[Any] | None = None) -> Plot:
    """Return the plot that `request` asks for of the run at `progress`. Curves need its `timeline`."""
    panels: list[PlotPanel] = [ViewPanel(progress.table, view, progress, state=request.state) for view in request.views]
    if timeline:
        selection = Selection(progress.problem.path_origin if request.state is None else request.state)
        panels += [create_curve_panel([timeline], name, selection) for name in request.curves]
    return caption_panels(panels, [progress], is_changed=bool(timeline and has_live_changes(timeline.run)))


def describe_views(panels: Sequence[ViewPanel], labels: Sequence[str] = (), is_changed: bool = False) -> Plot:
    """Return a plot of `panels`, whose runs have `labels` and may be `is_changed` live. Equal views share scales."""
    scales = [ViewContext(panel).scale for panel in panels]
    if len(panels) > 1:
        panels = [
            replace(
                panel,
                title=f"{label}: {get_view_title(ViewContext(panel))}",
                scale=merge_scales(
                    [scale for other, scale in zip(panels, scales, strict=True) if other.view == panel.view]
                ),
            )
            for panel, label in zip(panels, labels, strict=True)
        ]
    if snapshots := [panel.progress for panel in panels if panel.progress]:
        return caption_panels(panels, snapshots, is_changed)
    problems = [panel.table.problem for panel in panels]
    return Plot(panels, captions.format_title(problems, "exact values"), captions.format_settings(problems, True))


def replay_run(run: TrainingRun, request: PlotRequest) -> Timeline[Any]:
    """Return a timeline of `run`, with the checkpoints that the curves of `request` need. `run` is unaffected."""
    timeline = Timeline(run)
    if not all(METRICS[name].is_per_episode for name in request.curves):
        timeline = timeline.clone_at_start()
        timeline.advance_to(run.updates)
    return timeline


def has_live_changes(run: TrainingRun) -> bool:
    """Return whether the settings alone would not repeat `run`."""
    return bool(len(run.manual_steps) or any(segment.start_step for segment in run.segments))


def caption_panels(panels: Sequence[PlotPanel], snapshots: Sequence[Progress], is_changed: bool = False) -> Plot:
    """Return `panels` with the title and caption of the runs at `snapshots`, which may be `is_changed` live."""
    problems, works = [each.problem for each in snapshots], dict.fromkeys(map(captions.describe_work, snapshots))
    caption = captions.join_caption(
        captions.format_settings(problems),
        " / ".join(works),
        captions.describe_stage(problems[0]) * (len({problem.stage for problem in problems}) == 1),
        "with live changes or manual steps" * is_changed,
    )
    return Plot(panels, captions.format_title(problems), caption)


def create_curve_panel(
    timelines: Sequence[Timeline[Any]],
    metric_name: str,
    selection: Selection,
    labels: Sequence[str] = (),
    prefers_episodes: bool = True,
) -> ChartPanel:
    """Return a chart of the metric `metric_name` for `selection`, with a series for each of `timelines`.

    They have `labels`, or else their algorithms' titles. x counts episodes if it can, and `prefers_episodes`.
    """
    metric, problems = METRICS[metric_name], [timeline.run.problem for timeline in timelines]
    curves = [
        Curve.from_metric(metric, each, Progress(each.run.problem, each.run.state), selection) for each in timelines
    ]
    labels = labels or [problem.learner_class.title for problem in problems]
    by_episode = is_plotted_by_episode(curves, prefers_episodes)
    episode_count = max(timeline.run.episodes for timeline in timelines)
    window = choose_window(episode_count) if metric.is_per_episode and episode_count > _MAX_UNSMOOTHED_COUNT else 1
    series = []
    for curve, label in zip(curves, labels, strict=True):
        line = Line(get_x_values(curves, curve.series, by_episode), curve.series.values)
        samples = line.y if window > 1 and len(curves) == 1 else None
        series.append(Series(label, line.x, smooth_line(line, curve.series.episodes, window).y, samples=samples))
    x_title = get_x_title(curves, by_episode)
    smoothing_note = f"Moving mean of up to {window:,} episodes" * (window > 1)
    panel = ChartPanel(
        "No episode has ended" if metric.is_per_episode and not episode_count else smoothing_note,
        x_title,
        curves[0].title,
        series,
        _merge_levels(curves, labels),
        is_log_y=metric.prefers_log_axis,
        x_events=get_x_events(curves, by_episode),
    )
    return clip_transient(panel) if metric.is_per_episode else panel


def _merge_levels(curves: Sequence[Curve], labels: Sequence[str]) -> list[ReferenceLine]:
    """A level that only some of the runs have names them."""
    groups: dict[str, tuple[float, list[str]]] = {}
    for curve, label in zip(curves, labels, strict=True):
        for level in curve.levels:
            if math.isfinite(level.value):
                name = f"{level.name} {format_number(level.value)}" * bool(level.name)
                groups.setdefault(name, (level.value, []))[1].append(label)
    return [
        ReferenceLine(name + f" ({'; '.join(owners)})" * bool(name and len(owners) < len(curves)), value)
        for name, (value, owners) in groups.items()
    ]


def clip_transient(panel: ChartPanel) -> ChartPanel:
    """Return `panel` with limits that leave out its first episodes, if those would flatten the rest."""
    lines = [Line(each.x, each.y) for each in panel.series if np.isfinite(each.y).any()]
    if panel.is_log_y or not lines:
        return panel
    levels = [float(reference.y) for reference in panel.references]
    low, high = get_clipped_range(lines, levels)
    if low == high:
        return panel
    note = "" if (low, high) == get_full_range(lines, levels) else "early values are off the scale"
    title = "; ".join(filter(None, [panel.title, note]))
    return replace(
        panel, title=title[:1].upper() + title[1:], y_limits=(low - (high - low) / 15, high + (high - low) / 15)
    )
