"""The Sweep tab: settings crossed over many seeds."""

from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.geometry import Region
from textual.widgets import Label, ProgressBar

from gridq.engine.analysis.metrics.registry import METRICS
from gridq.engine.catalog import ALGORITHMS
from gridq.engine.core.errors import InputError
from gridq.engine.experiments.sweep import Sweep
from gridq.engine.experiments.sweep_summary import MEASURE_TITLES
from gridq.engine.experiments.variations import list_varied_algorithms, parse_variations, replace_algorithms
from gridq.engine.io.csv_export import format_csv, get_sweep_rows
from gridq.engine.io.overwrite import OutputKind
from gridq.engine.settings.parsers import COUNT
from gridq.engine.training.switching import find_unsuitable_reason, refresh_learner
from gridq.tui.controllers.messages import OpenProblem
from gridq.tui.controllers.services import Services
from gridq.tui.controllers.sweep import SweepController, SweepUpdated
from gridq.tui.controllers.workspace import Workspace
from gridq.tui.rendering.cell_buffer import CellBuffer, Span, Spans
from gridq.tui.rendering.palette import BOLD, Color
from gridq.tui.rendering.sweep import draw_bands, draw_heat_map
from gridq.tui.screens.algorithm_picker import AlgorithmPicker
from gridq.tui.screens.dialogs import Menu
from gridq.tui.tabs import exports, plot_exports
from gridq.tui.tabs.base import Placement, Tab
from gridq.tui.widgets.canvas import Canvas
from gridq.tui.widgets.inputs import TextField
from gridq.tui.widgets.run_list import RunListPane

_LEARNER_QUERY = "epsilon=0,0.1,0.5 alpha=0.1,0.3,1 episodes=100"
_PLANNER_QUERY = "gamma=0.5,0.9,0.99 in_place=no,yes"
_INSTRUCTIONS = (
    "[$dim-text]Press [b $accent]space[/] to run these on the Grid tab's world, or [b $accent]s[/] to change them.[/]"
)


class SweepTab(Tab):
    HELP_TEXT = (
        "The Grid tab's world and settings, trained many times. Type settings with their values, such as "
        "alpha=0.1,0.5 epsilon=0,0.1 episodes=100; they are crossed, and each combination is run with every seed. "
        "With no episodes or steps, all runs get the same number of steps, chosen from a pilot run. "
        "Bands are 95% confidence intervals."
    )
    BINDINGS = [
        Binding("space", "toggle_sweep", "run/stop", tooltip="Run the sweep, stop it, or resume it"),
        Binding("s", "edit_query", "choose", tooltip="Type what to vary"),
        Binding("A", "pick_algorithms", "algorithms", tooltip="Choose the algorithms to sweep"),
        Binding("v", "cycle_measure", "measure", tooltip="Next measure for the heat map"),
        Binding("c", "toggle_metric", "curve", tooltip="Steps or return; for planners, residual or error"),
        Binding("enter", "open_run", "open run", tooltip="Open the chosen row as a live run"),
        Binding("o", "ask_export", "export", tooltip="Export a row for each run as CSV, or a plot"),
        Binding("down", "move(1)", "row", key_display="↑↓", tooltip="Choose a row"),
        Binding("up", "move(-1)", show=False),
        Binding(
            "right,pagedown", "skip_combination(1)", "setting", key_display="←→", tooltip="Next or previous combination"
        ),
        Binding("left,pageup", "skip_combination(-1)", show=False),
        Binding("escape", "leave_query", show=False),
    ]

    def __init__(self, services: Services, workspace: Workspace) -> None:
        """Sweep variants of the current session of `workspace`, on a thread from `services`."""
        super().__init__()
        self._services = services
        self._workspace, self.sweeper = workspace, SweepController(services, self.post_message)
        is_planner = workspace.current.problem.learner_class.is_planner
        self._query_field = TextField(_PLANNER_QUERY if is_planner else _LEARNER_QUERY)
        self._seeds_field = TextField("1" if is_planner else "20", is_numeric=True, classes="short")
        self._query_bar = Container(
            Label("Vary"), self._query_field, Label("seeds"), self._seeds_field, classes="query-bar"
        )
        self._progress_bar = ProgressBar(total=1, show_percentage=False, show_eta=False)
        self._progress_bar.display, self._progress_label = False, Label(_INSTRUCTIONS)
        self._progress_line = Container(self._progress_bar, self._progress_label, classes="progress-line")
        self._bands_pane, self._heat_map_pane = (
            Canvas(self._draw_bands, "bands"),
            Canvas(self._draw_heat_map, "heat-map"),
        )
        self._run_list = RunListPane(self.sweeper)

    def compose(self) -> ComposeResult:
        yield from (self._query_bar, self._progress_line, self._bands_pane, self._heat_map_pane, self._run_list)

    def compute_placement(self, area: Region) -> Placement:
        header, rest = area.split_horizontal(2)
        charts, run_list = rest.split_horizontal(max(rest.height * 3 // 5, 3))
        regions = *header.split_horizontal(1), *charts.split_vertical(area.width * 11 // 20), run_list
        panes = self._query_bar, self._progress_line, self._bands_pane, self._heat_map_pane, self._run_list
        return dict(zip(panes, regions, strict=True))

    def get_subtitle(self) -> str:
        world = (self.sweeper.sweep.problems[0] if self.sweeper.sweep else self._workspace.current.problem).world
        return world.title or world.name

    def get_status(self) -> Spans:
        return [Span("sweeping", Color.SUCCESS, BOLD)] if self.sweeper.is_running else []

    def _show_progress(self) -> None:
        sweep, summary = self.sweeper.sweep, self.sweeper.summary
        assert sweep
        finished_count = len(summary.results) if summary else 0
        if self.sweeper.is_running:
            suffix = ""
        elif finished_count < sweep.run_count:
            suffix = ", stopped; space resumes"
        else:
            suffix = f" in {self.sweeper.elapsed_seconds:.2f} s"
        if sweep.common_step_count:
            suffix += f"; {sweep.common_step_count:,} steps each"
        self._progress_bar.display = True
        self._progress_bar.update(total=sweep.run_count, progress=finished_count)
        self._progress_label.update(f"{finished_count:,} of {sweep.run_count:,} runs{suffix}")
        self.redraw_panes()

    def _draw_bands(self, width: int, height: int) -> CellBuffer:
        summary, size = self.sweeper.summary, (width - 2, height - 2)
        buffer = draw_bands(summary, *size) if summary else CellBuffer(*size)
        title = METRICS[summary.metric if summary else self.sweeper.metric].title
        x_title = "backups" if summary and summary.sweep.has_only_planners else "episodes; 95% bands"
        return buffer.add_border(title, [Span(x_title, Color.DIM)])

    def _draw_heat_map(self, width: int, height: int) -> CellBuffer:
        if (summary := self.sweeper.summary) is None:
            return CellBuffer(width - 2, height - 2).add_border(MEASURE_TITLES[self.sweeper.measure])
        buffer, legend = draw_heat_map(summary, width - 2, height - 2, self.sweeper.combination_index)
        return buffer.add_border(MEASURE_TITLES[summary.measure], legend)

    def on_unmount(self) -> None:
        self.sweeper.cancel_sweep()

    def on_sweep_updated(self, message: SweepUpdated) -> None:
        self.sweeper.summary, self.sweeper.is_running = message.summary, message.is_running
        self._show_progress()

    def on_input_submitted(self) -> None:
        if self.sweeper.is_running:
            self.notify_user("A sweep is running: esc, then space, stops it.")
        else:
            self.action_toggle_sweep()

    def on_run_list_pane_moved(self, message: RunListPane.Moved) -> None:
        self.action_move(message.row_offset)

    def on_run_list_pane_activated(self) -> None:
        self.action_open_run()

    def action_toggle_sweep(self) -> None:
        if self.sweeper.is_running:
            self.sweeper.cancel_sweep()
            return
        if self.defer_until_loaded(self._query_field.value, self.action_toggle_sweep):
            return
        try:
            base = refresh_learner(self._workspace.current.problem).without_budget()
            seed_count = COUNT.parse_value(self._seeds_field.value, "seeds")
            sweep = Sweep.from_problem(base, parse_variations([self._query_field.value]), seed_count)
        except InputError as error:
            self.notify_user(error.cause, is_error=True)
            return
        self.sweeper.start_sweep(sweep)
        self.focus()
        self._show_progress()

    def action_edit_query(self) -> None:
        self._query_field.focus()

    def action_pick_algorithms(self) -> None:
        base, query = self._workspace.current.problem, self._query_field.value

        def sweep_algorithms(names: list[str]) -> None:
            self._query_field.value = replace_algorithms(base, query, names)
            self.on_input_submitted()

        marked_names, get_reason = list_varied_algorithms(base, query), partial(find_unsuitable_reason, base)
        self.app.push_screen(AlgorithmPicker(marked_names, get_reason, sweep_algorithms, len(ALGORITHMS)))

    def action_leave_query(self) -> None:
        self.focus()

    def action_cycle_measure(self) -> None:
        self.sweeper.cycle_measure()
        self.redraw_panes()

    def action_toggle_metric(self) -> None:
        self.sweeper.toggle_metric()
        self.redraw_panes()

    def action_move(self, row_offset: int) -> None:
        self.sweeper.move_selection(row_offset)
        self.redraw_panes()

    def action_skip_combination(self, offset: int) -> None:
        self.action_move(offset * len(self.sweeper.sweep.seeds) if self.sweeper.sweep else 0)

    def action_open_run(self) -> None:
        sweep, result = self.sweeper.sweep, self.sweeper.selected_result
        if sweep is None or result is None:
            self.action_toggle_sweep()
            return
        name = f"{sweep.get_label(result.combination_index)} seed {result.seed}"
        self.app.post_message(OpenProblem(sweep.get_problem(result), name, seek_step=result.step_count))

    def action_ask_export(self) -> None:
        if not (summary := self.sweeper.summary) or not summary.results:
            self.notify_user("Run a sweep first.")
            return

        def ask_csv() -> None:
            default_path = f"{exports.get_file_stem(summary.sweep.problems[0].world)}-sweep.csv"
            text = format_csv(get_sweep_rows(summary.sweep))
            exports.ask_write_text(self, "Export the sweep", OutputKind.CSV, default_path, text)

        plots = plot_exports.list_sweep_plots(self, self._services, summary)
        self.app.push_screen(Menu("Export", {"Export a row for each run as CSV": ask_csv, **plots}))
