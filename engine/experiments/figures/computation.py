"""Runs a figure's plan, and gives its panels as far as they have been computed."""

import os
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from gridq.engine.analysis.panels import ChartPanel, PlotPanel, ReferenceLine, Series, ViewPanel
from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.core.arrays import Floats
from gridq.engine.core.clock import read_clock
from gridq.engine.experiments.averaging import AverageCurve, CurveSpec, average_curves, sample_curves
from gridq.engine.experiments.budget import get_budget_names
from gridq.engine.experiments.figures.loader import FigurePlan
from gridq.engine.experiments.figures.plan import ChartPlan, Measurement, SeriesPlan, Shape, ViewPlan
from gridq.engine.experiments.figures.quantities import STATE_VALUES, finish_run, get_metric, measure_finished_run
from gridq.engine.experiments.figures.references import list_references
from gridq.engine.training.batch import BatchCancelled
from gridq.engine.training.problem import Problem
from gridq.engine.training.run import TrainingRun

type Task = tuple[Problem, Measurement]


class Point(NamedTuple):
    """A position in a figure. A picture has only a `panel`."""

    panel: int = 0
    series: int = 0
    x: int = 0
    seed: int = 0
    """Like the others, an index."""


class FigureComputation:
    def __init__(self, plan: FigurePlan) -> None:
        """Prepare to compute `plan`."""
        self.plan, self.seconds = plan, 0.0
        self._charts = [panel for panel in plan.panels if isinstance(panel, ChartPlan)]
        self._views = [panel for panel in plan.panels if isinstance(panel, ViewPlan)]
        all_series = (*chart.series for chart in self._charts)
        tasks = (*zip(series.problems, series.measurements, strict=True) for series in all_series)
        self._tasks: list[Task] = list(dict.fromkeys(tasks))
        self._curves: dict[Task, AverageCurve] = {}
        self._pictures: dict[ViewPlan, ViewPanel] = {}
        self._references: dict[ChartPlan, list[ReferenceLine]] = {}
        self.run_count = len(self._views) + sum(len(measurement.seeds) for _, measurement in self._tasks)
        """A picture counts as one run."""

    @property
    def finished_count(self) -> int:
        return len(self._pictures) + sum(curve.seed_count for curve in list(self._curves.values()))

    @property
    def caption(self) -> str:
        """The plan's caption, after a warning if some runs are missing."""
        warning = f"Only {self.finished_count:,} of {self.run_count:,} runs have finished."
        return f"{warning} {self.plan.caption}".rstrip() if self.finished_count < self.run_count else self.plan.caption

    def compile_loops(self) -> None:
        """Compile or load the loop of each algorithm, which a display can announce."""
        tasks: list[tuple[Problem, Measurement | None]] = [
            *self._tasks,
            *((view.problem, None) for view in self._views if not view.is_exact),
        ]
        kinds = {(task[0].learner_class, task[0].exploration, bool(task[1] and task[1].axis)): task for task in tasks}
        for problem, measurement in kinds.values():
            if measurement and measurement.axis:
                sample_curves(_create_spec(problem, measurement._replace(axis="steps", points=(1,), seeds=range(1))))
            else:
                TrainingRun(problem).advance_to(0)

    def execute_runs(self, cancelled: Event | None = None) -> Generator[None]:
        """Compute the figure, yielding whenever more is known. Setting `cancelled` stops it, and keeps that."""
        cancelled, start_time = cancelled or Event(), read_clock()
        try:
            with suppress(BatchCancelled):
                self._references = {chart: list_references(chart) for chart in self._charts if chart.shows_references}
                finished_runs: dict[Problem, Progress] = {}
                for view in self._views:
                    self._pictures[view] = _compute_picture(view, finished_runs, cancelled)
                    yield
                curve_tasks = [task for task in self._tasks if task[1].axis]
                for curves in average_curves([_create_spec(*task) for task in curve_tasks], cancelled):
                    self._curves.update(zip(curve_tasks, curves, strict=True))
                    yield
                yield from self._measure_finished_runs(cancelled)
        finally:
            self.seconds = read_clock() - start_time

    def _measure_finished_runs(self, cancelled: Event) -> Iterator[None]:
        tasks, core_count = [task for task in self._tasks if not task[1].axis], os.process_cpu_count() or 1

        def measure_seed(job: tuple[Task, int]) -> tuple[Task, AverageCurve]:
            (problem, measurement), seed = job
            if cancelled.is_set():
                raise BatchCancelled
            values = measure_finished_run(problem.with_changes(seed=seed), measurement, cancelled)
            return job[0], AverageCurve.from_values(values[None])

        round_count = max((len(task[1].seeds) for task in tasks), default=0)
        jobs = ((task, *task[1].seeds[index : index + 1]) for index in range(round_count) for task in tasks)
        with ThreadPoolExecutor(core_count) as pool:
            try:
                for task, curve in pool.map(measure_seed, (job for job in jobs if job[1:]), buffersize=2 * core_count):
                    self._curves[task] = self._curves[task].merge_curves(curve) if task in self._curves else curve
                    yield
            except BaseException:
                cancelled.set()
                raise

    def get_panels(self) -> list[PlotPanel | None]:
        """Return each panel with the runs finished so far; None for a picture that is not ready."""
        return [
            self._build_chart(panel) if isinstance(panel, ChartPlan) else self._pictures.get(panel)
            for panel in self.plan.panels
        ]

    @property
    def panels(self) -> list[PlotPanel]:
        """The charts, and the pictures that are ready."""
        return list(filter(None, self.get_panels()))

    def _build_chart(self, chart: ChartPlan) -> ChartPanel:
        series = list(map(self._build_series, chart.series))
        panel = replace(chart.template, series=series, references=self._references.get(chart, ()))
        return replace(panel, y_limits=_widen_limits(panel)) if self.plan.changes else panel

    def _build_series(self, plan: SeriesPlan) -> Series:
        curves = [self._curves.get(task) for task in zip(plan.problems, plan.measurements, strict=True)]
        size = 1 if plan.shape is Shape.STUDY else len(plan.x)
        y, stderr = np.concat([_read_curve(curve, size, plan.is_mean) for curve in curves], axis=1)
        seed_count = min((curve.seed_count for curve in curves if curve and curve.seed_count), default=0)
        return Series(plan.label, plan.x, y, stderr, seed_count, plan.group)

    def locate_run(self, point: Point) -> tuple[Problem, int]:
        """Return the problem of one run at `point`, with a budget that stops there, and that step count."""
        panel, metric, cancelled = self.plan.panels[point.panel], STATE_VALUES, Event()
        if isinstance(panel, ViewPlan):
            problem = panel.problem
        else:
            series = panel.series[point.series]
            index = point.x * (series.shape is Shape.STUDY)
            measurement = series.measurements[index]
            problem, metric = series.problems[index].with_changes(seed=series.seeds[point.seed]), measurement.metric
            if measurement.axis:
                count = measurement.points[point.x if series.shape is Shape.CURVE else -1]
                problem = _replace_budget(problem, measurement.axis == "episodes", count)
        step_count = finish_run(problem, metric, cancelled)[0].updates
        return _replace_budget(problem, False, step_count), step_count


def _widen_limits(chart: ChartPanel) -> tuple[float, float] | None:
    """A file's range suits its own settings. After a change it takes in nearby values, or yields if most are far."""
    values = np.concat([series.y[np.isfinite(series.y)] for series in chart.series])
    if chart.y_limits is None or not len(values) or chart.is_log_y:
        return None
    low, high = chart.y_limits
    nearby = values[(values >= 2 * low - high) & (values <= 2 * high - low)]
    return (min(low, nearby.min()), max(high, nearby.max())) if 2 * len(nearby) > len(values) else None


def _replace_budget(problem: Problem, counts_episodes: bool, count: int) -> Problem:
    """A default may depend on the budget, and the run must stay the same."""
    budget: dict[str, Any] = {get_budget_names(problem)[counts_episodes]: count}
    return problem.without_budget().with_changes(**budget).pin_settings(problem.trajectory_settings)


def _create_spec(problem: Problem, measurement: Measurement) -> CurveSpec:
    assert measurement.axis
    points = np.array(measurement.points, np.int64)
    return CurveSpec(problem, get_metric(measurement), measurement.axis, points, measurement.seeds)


def _read_curve(curve: AverageCurve | None, size: int, is_mean: bool) -> Floats:
    """Return two rows, the means and the standard errors, of the last `size` points of `curve`."""
    if curve is None:
        return np.full((2, size), np.nan)
    moments = curve.overall if is_mean else curve.by_point
    return np.array([moments.mean[-size:], moments.stderr[-size:]])


def _compute_picture(view: ViewPlan, finished_runs: dict[Problem, Progress], cancelled: Event) -> ViewPanel:
    if cancelled.is_set():
        raise BatchCancelled
    problem, progress = view.problem.validate_reachability(), None
    if view.is_exact:
        table = Table(problem, problem.solve_exactly(problem.limit_policy))
    else:
        if problem not in finished_runs:
            finished_runs[problem] = Progress.from_run(finish_run(problem, STATE_VALUES, cancelled)[0])
        progress = finished_runs[problem]
        table = progress.table
    panel = ViewPanel(table, view.view, progress, view.title, shows_path=view.shows_path, state=view.state)
    _ = panel.frame  # Computing it here keeps that off the thread that draws.
    return panel
