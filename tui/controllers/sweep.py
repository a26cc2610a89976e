"""A sweep running in the background, and the row and measure selected in its results."""

import threading
import time
from dataclasses import dataclass
from functools import partial

from textual.message import Message

from gridq.engine.experiments.sweep import Sweep
from gridq.engine.experiments.sweep_batch import RunResult
from gridq.engine.experiments.sweep_summary import MEASURE_TITLES, SweepSummary, get_default_metric, list_measures
from gridq.tui.controllers.messages import PostMessage, TaskFailed
from gridq.tui.controllers.services import Services

_MIN_UPDATE_SECONDS = 0.2


@dataclass
class SweepUpdated(Message, bubble=False):
    summary: SweepSummary
    is_running: bool


class SweepController:
    def __init__(self, services: Services, post_message: PostMessage) -> None:
        """Run sweeps on a thread from `services`, and report by `post_message`."""
        self._services, self._post_message = services, post_message
        self.sweep: Sweep | None = None
        self.summary: SweepSummary | None = None
        self.is_running, self.elapsed_seconds = False, 0.0
        self.measure, self.metric = next(iter(MEASURE_TITLES)), "steps"
        self.selected_row = self.combination_index = 0
        self._cancelled = threading.Event()
        self._plan: object = None
        """What `sweep` was when it was requested, before it chose a budget."""

    @property
    def selected_result(self) -> RunResult | None:
        return self.summary.results[self.selected_row] if self.summary and self.summary.results else None

    def start_sweep(self, sweep: Sweep) -> None:
        """Run `sweep`, posting `SweepUpdated` as it goes. If the same one was stopped, that is resumed instead."""
        plan = ([(problem.world, problem.overrides) for problem in sweep.problems], sweep.vary, sweep.seeds)
        if self.sweep is None or plan != self._plan or len(self.sweep.results) == self.sweep.run_count:
            if (metric := get_default_metric(sweep)) != get_default_metric(self.sweep):
                self.metric = metric
            self.sweep, self._plan, self.summary, self.elapsed_seconds = sweep, plan, None, 0.0
            self.selected_row = self.combination_index = 0
            self.measure = self.measure if self.measure in (names := list_measures(sweep)) else names[0]
        self.is_running, self._cancelled = True, threading.Event()
        self._services.threads.start_thread(partial(self._run_sweep, self.sweep, self._cancelled))

    def cancel_sweep(self) -> None:
        self._cancelled.set()

    def cycle_measure(self) -> None:
        measures = list_measures(self.sweep)
        self.measure = measures[(measures.index(self.measure) + 1) % len(measures)]
        self._refresh_summary()

    def toggle_metric(self) -> None:
        self.metric = "returns" if self.metric == "steps" else "steps"
        self._refresh_summary()

    def move_selection(self, row_offset: int) -> None:
        """Move the selection by `row_offset` rows."""
        if self.summary and (results := self.summary.results):
            self.selected_row = min(max(self.selected_row + row_offset, 0), len(results) - 1)
            if self.combination_index != results[self.selected_row].combination_index:
                self.combination_index = results[self.selected_row].combination_index
                self._refresh_summary()

    def _summarize_sweep(self, sweep: Sweep) -> SweepSummary:
        return SweepSummary.from_sweep(sweep, self.measure, self.metric, self.combination_index)

    def _refresh_summary(self) -> None:
        if self.sweep and not self.is_running:  # A running sweep's next update does it.
            self.summary = self._summarize_sweep(self.sweep)

    def _run_sweep(self, sweep: Sweep, cancelled: threading.Event) -> None:
        start_time = next_update_time = time.monotonic()
        try:
            for _ in sweep.execute_runs(cancelled=cancelled):
                if (now := time.monotonic()) >= next_update_time and not self._services.rate_limiter.is_busy():
                    self._post_message(SweepUpdated(self._summarize_sweep(sweep), is_running=True))
                    next_update_time = now + max(_MIN_UPDATE_SECONDS, 10 * (time.monotonic() - now))
        except Exception as error:
            self._post_message(TaskFailed(error))
        self.elapsed_seconds += time.monotonic() - start_time
        self._post_message(SweepUpdated(self._summarize_sweep(sweep), is_running=False))
