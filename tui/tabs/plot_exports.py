"""The commands that export what a tab shows as a plot. Each draws from snapshots, on a thread of its own."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from typing import Any

from gridq.engine.analysis.frame import Frame
from gridq.engine.analysis.metrics.base import Selection
from gridq.engine.analysis.metrics.games import LossRate, WinRate
from gridq.engine.analysis.panels import Plot, ViewPanel
from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.core.errors import InputError
from gridq.engine.experiments.sweep_summary import SweepSummary
from gridq.engine.io.overwrite import OutputKind
from gridq.engine.training.timeline import Timeline
from gridq.tui.controllers.messages import NotifyUser, TaskFailed
from gridq.tui.controllers.services import Services
from gridq.tui.controllers.viewer import ViewController
from gridq.tui.controllers.worker import TrainingWorker
from gridq.tui.screens.dialogs import Callback, ask_output_path
from gridq.tui.tabs.base import Tab
from gridq.tui.tabs.exports import get_file_stem
lazy from gridq.engine.io.plots import page, runs, sweeps
lazy from gridq.engine.io.plots.request import PlotRequest

_FORMATS = "as PNG, SVG or PDF"


def ask_write_plot(tab: Tab, services: Services, stem: str, describe_plot: Callable[[], Plot]) -> None:
    """In `tab`, ask for a path, by default a PNG named `stem`. Write `describe_plot()` there, on `services`."""

    def write_plot(path: str) -> None:
        try:
            warning = page.describe_missing_fonts(path, page.draw_plot(describe_plot(), path, force=True))
        except Exception as error:
            tab.post_message(TaskFailed(error))
            raise
        tab.post_message(NotifyUser(f"Saved, but {warning}." if warning else f"Saved {path}."))

    def submit_write(path: str) -> None:
        pending_writes = services.threads.pending_writes
        pending_writes.add(write := services.threads.submit_call(partial(write_plot, path)))
        write.add_done_callback(pending_writes.discard)

    ask_output_path(tab.app, f"Plot {_FORMATS}", OutputKind.PLOT, f"{stem}.png", submit_write)


def list_run_plots(
    tab: Tab, worker: TrainingWorker, viewer: ViewController, labels: Sequence[str] = ()
) -> dict[str, Callback]:
    """Return the commands of `tab` that plot what `viewer` shows of the runs on `worker`, which have `labels`."""

    def ask_view() -> None:
        frames, state, timelines = list(viewer.frames), viewer.state, _get_snapshots(worker)
        options = {"state": state.selected_state, "action": state.selected_action, "axes": state.axes}
        describe_plot = partial(_describe_frames, frames, timelines, labels, options)
        ask_write_plot(
            tab, worker.services, f"{get_file_stem(viewer.problem.world)}-{frames[0].view.name}", describe_plot
        )

    def ask_curve() -> None:
        timelines, problem, curve_plot = _get_snapshots(worker), viewer.problem, viewer.curve_plot
        name, selection = viewer.request.get_metric(problem).name, viewer.request.get_selection(problem)
        by_episode = curve_plot.by_episode if curve_plot else True
        describe_plot = partial(_describe_curves, timelines, [name], selection, labels, by_episode)
        ask_write_plot(tab, worker.services, f"{get_file_stem(problem.world)}-{name}-curve", describe_plot)

    return {f"Plot this view {_FORMATS}": ask_view, f"Plot this curve {_FORMATS}": ask_curve}


def list_game_plots(tab: Tab, worker: TrainingWorker, table: Table, board: str) -> dict[str, Callback]:
    """Return the commands of `tab` that plot `table` on `board`, and the results of the run on `worker`."""
    world, timelines = table.problem.world, _get_snapshots(worker)
    request = PlotRequest.parse_options(table.problem, None, None, board)

    def describe_board() -> Plot:
        if table.value_function.learned_mask is None and not table.problem.learner_class.is_planner:
            return runs.describe_table(table, request)
        run = timelines[0].run
        return runs.caption_panels(
            [ViewPanel(table, state=request.state)], [Progress(run.problem, run.state)], runs.has_live_changes(run)
        )

    describe_results = partial(_describe_curves, timelines, [WinRate.name, LossRate.name], Selection(0), (), True)
    ask_plot, stem = partial(ask_write_plot, tab, worker.services), get_file_stem(world)
    return {
        f"Plot its values {_FORMATS}": partial(ask_plot, f"{stem}-board", describe_board),
        f"Plot its wins and losses {_FORMATS}": partial(ask_plot, f"{stem}-results", describe_results),
    }


def list_sweep_plots(tab: Tab, services: Services, summary: SweepSummary) -> dict[str, Callback]:
    """Return the commands of `tab` that plot the curves and the measure of `summary`, on a thread of `services`."""
    sweep = copy(summary.sweep)  # A running sweep replaces its results.

    def ask_plot(name: str, request: sweeps.SweepRequest) -> None:
        stem = f"{get_file_stem(sweep.problems[0].world)}-{name}"
        ask_write_plot(tab, services, stem, partial(sweeps.describe_sweep, sweep, request))

    return {
        f"Plot the curves {_FORMATS}": partial(ask_plot, "curves", sweeps.SweepRequest(curves=[summary.metric])),
        f"Plot the measure {_FORMATS}": partial(ask_plot, "study", sweeps.SweepRequest(measures=[summary.measure])),
    }


def _get_snapshots(worker: TrainingWorker) -> list[Timeline[Any]]:
    return [cursor.snapshot for cursor in worker.cursors]


def _describe_frames(
    frames: Sequence[Frame], timelines: Sequence[Timeline[Any]], labels: Sequence[str], options: dict[str, Any]
) -> Plot:
    panels = []
    for frame in frames:
        # The snapshot of a provisional frame has no exact answer.
        progress = frame.progress and Progress(frame.problem, frame.progress.state)
        if (table := progress.table if progress else frame.table) is None:
            raise InputError("there is nothing to plot yet")
        panels.append(ViewPanel(table, frame.view.name, progress, **options))
    return runs.describe_views(panels, labels, any(runs.has_live_changes(each.run) for each in timelines))


def _describe_curves(
    timelines: Sequence[Timeline[Any]],
    metric_names: Sequence[str],
    selection: Selection,
    labels: Sequence[str],
    by_episode: bool,
) -> Plot:
    if not timelines:
        raise InputError("there is nothing to plot yet")
    panels = [runs.create_curve_panel(timelines, name, selection, labels, by_episode) for name in metric_names]
    snapshots = [Progress(each.run.problem, each.run.state) for each in timelines]
    return runs.caption_panels(panels, snapshots, any(runs.has_live_changes(each.run) for each in timelines))
