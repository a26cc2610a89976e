"""A figure being computed in the background, and the point selected in it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from threading import Event
from typing import NamedTuple

import numpy as np
from textual.message import Message

from gridq.engine.analysis.panels import PlotPanel
from gridq.engine.api.figures import Figure
from gridq.engine.api.run import Run
from gridq.engine.experiments.budget import train_to_budget
from gridq.engine.experiments.figures.computation import Point
from gridq.engine.experiments.figures.loader import FigurePlan
from gridq.engine.experiments.figures.plan import ChartPlan, SeriesPlan
from gridq.engine.training.timeline import Timeline
from gridq.engine.worlds.base import Layout
from gridq.tui.controllers.messages import OpenProblem, PostMessage, TaskFailed
from gridq.tui.controllers.services import Services

_MIN_UPDATE_SECONDS = 0.1
_MAX_STOP_COUNT = 50
"""The cursor crosses a long curve in this many moves."""


class FigureSnapshot(NamedTuple):
    figure: Figure
    panels: list[PlotPanel | None]
    finished_count: int
    is_running: bool

    @classmethod
    def from_figure(cls, figure: Figure, is_running: bool) -> FigureSnapshot:
        """Return the present state of `figure`, which may be `is_running` on."""
        return cls(figure, figure.get_panels(), figure.finished_count, is_running)

    @property
    def finished_share(self) -> float:
        return self.finished_count / self.figure.run_count

    def format_progress(self) -> str:
        """Return the status of a figure that is running."""
        return f"computing {self.finished_share:4.0%}" if self.finished_count else "starting"


@dataclass
class FigureUpdated(Message, bubble=False):
    snapshot: FigureSnapshot
    cancelled: Event
    """Identifies the request."""


class FigureController:
    def __init__(self, services: Services, post_message: PostMessage) -> None:
        """Compute figures on threads from `services`. `post_message` must pass each update to `apply_update`."""
        self._services, self._post_message = services, post_message
        self.snapshot: FigureSnapshot | None = None
        self.cursor = Point()
        self._cancelled = Event()
        """That of the latest request."""
        self._shown_cancelled = self._cancelled
        """That of the figure on screen, which runs on until a request has proved valid."""

    def start_figure(self, get_plan: Callable[[], FigurePlan]) -> None:
        """Compute the figure that `get_plan` returns, which is called on a thread. An error keeps the present one."""
        if self._cancelled is not self._shown_cancelled:
            self._cancelled.set()
        self._cancelled = Event()
        self._services.threads.start_thread(partial(self._run_figure, get_plan, self._cancelled))

    def cancel_figure(self) -> None:
        self._cancelled.set()
        self._shown_cancelled.set()

    def _run_figure(self, get_plan: Callable[[], FigurePlan], cancelled: Event) -> None:
        figure = None
        try:
            figure = Figure(get_plan())
            self._post_message(FigureUpdated(FigureSnapshot.from_figure(figure, True), cancelled))
            figure.compile_loops()
            next_update_time = 0.0
            for _ in figure.execute_runs(cancelled):
                if (now := time.monotonic()) >= next_update_time and not self._services.rate_limiter.is_busy():
                    self._post_message(FigureUpdated(FigureSnapshot.from_figure(figure, True), cancelled))
                    next_update_time = now + max(_MIN_UPDATE_SECONDS, 10 * (time.monotonic() - now))
        except Exception as error:
            self._post_message(TaskFailed(error))
        if figure:
            self._post_message(FigureUpdated(FigureSnapshot.from_figure(figure, False), cancelled))

    def apply_update(self, message: FigureUpdated) -> bool:
        """Show the snapshot in `message`, unless a later figure has replaced it. Return whether it is a new figure."""
        if message.cancelled is self._shown_cancelled:
            self.snapshot = message.snapshot
        if message.cancelled is self._shown_cancelled or message.cancelled is not self._cancelled:
            return False
        self._shown_cancelled.set()
        is_same_file = self.snapshot and self.snapshot.figure.plan.path == message.snapshot.figure.plan.path
        self.snapshot, self._shown_cancelled = message.snapshot, message.cancelled
        self.select_point(self.cursor if is_same_file else Point(x=-1))
        return True

    # The cursor

    @property
    def selected_series(self) -> SeriesPlan | None:
        panel = self.snapshot and self.snapshot.figure.plan.panels[self.cursor.panel]
        return panel.series[self.cursor.series] if isinstance(panel, ChartPlan) else None

    def select_point(self, point: Point) -> None:
        """Move the cursor to the existing point nearest to `point`. An x of -1 selects the last."""
        if self.snapshot is None:
            return
        panels = self.snapshot.figure.plan.panels
        panel = panels[index := min(point.panel, len(panels) - 1)]
        if not isinstance(panel, ChartPlan):
            self.cursor = Point(index, x=-1)
            return
        series = panel.series[series_index := min(point.series, len(panel.series) - 1)]
        x = point.x if 0 <= point.x < len(series.x) else len(series.x) - 1
        self.cursor = Point(index, series_index, x, point.seed % len(series.seeds))

    def move_panel(self, offset: int) -> None:
        """Move the cursor by `offset` panels, wrapping around."""
        if self.snapshot:
            self.select_point(self.cursor._replace(panel=(self.cursor.panel + offset) % len(self.snapshot.panels)))

    def move_series(self, offset: int) -> None:
        """Move the cursor by `offset` series, keeping its x; beyond the first or last, to the next panel."""
        if self.snapshot is None:
            return
        panels, cursor = self.snapshot.figure.plan.panels, self.cursor
        counts = [len(panel.series) if isinstance(panel, ChartPlan) else 1 for panel in panels]
        stops = [(panel, series) for panel, count in enumerate(counts) for series in range(count)]
        panel, series = stops[(stops.index(cursor[:2]) + offset) % len(stops)]
        old = self.selected_series
        self.select_point(cursor._replace(panel=panel, series=series))
        if old and (new := self.selected_series):
            self.cursor = self.cursor._replace(x=int(np.abs(new.x - old.x[cursor.x]).argmin()))

    def move_x(self, offset: int, is_fine: bool = False) -> None:
        """Move the cursor by `offset` stops along its series, or points if `is_fine`. In a picture, by panels."""
        if (series := self.selected_series) is None:
            self.move_panel(offset)
            return
        stride = 1 if is_fine else max(len(series.x) // _MAX_STOP_COUNT, 1)
        self.cursor = self.cursor._replace(x=min(max(self.cursor.x + offset * stride, 0), len(series.x) - 1))

    def move_seed(self, offset: int) -> None:
        """Select the seed `offset` after the present one."""
        self.select_point(self.cursor._replace(seed=self.cursor.seed + offset))

    def open_run(self, post_to_app: PostMessage) -> None:
        """Find the run under the cursor on a thread, and send it by `post_to_app`."""
        if self.snapshot is None:
            return
        figure, cursor, series = self.snapshot.figure, self.cursor, self.selected_series
        panel = figure.plan.panels[cursor.panel]
        label = series.label if series else getattr(panel, "title", "")

        def locate_and_post() -> None:
            try:
                problem, step_count = figure.locate_run(cursor)
                name = f"{figure.plan.path.stem}: {label} seed {problem.settings.seed}"
                if problem.world.layout is Layout.BOARD:  # A game's tab cannot seek, so it gets the trained run.
                    train_to_budget((timeline := Timeline(Run(problem))).run, timeline)
                    post_to_app(OpenProblem(problem, name, timeline))
                else:
                    post_to_app(OpenProblem(problem, name, seek_step=step_count))
            except Exception as error:
                self._post_message(TaskFailed(error))

        self._services.threads.start_thread(locate_and_post)
