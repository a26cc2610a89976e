"""The Figures tab: a figure that redraws when its settings change, and whose runs can be opened."""

from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.geometry import Region
from textual.widgets import Label

from gridq.engine.core.filesystem import FilePath
from gridq.engine.experiments.figures.loader import FigurePlan, find_figure, list_bundled_figures, load_figure
from gridq.engine.io.csv_export import format_csv
from gridq.engine.io.figure_export import get_figure_rows
from gridq.engine.io.overwrite import OutputKind
from gridq.tui.controllers.figure import FigureController, FigureUpdated
from gridq.tui.controllers.services import Services
from gridq.tui.rendering.cell_buffer import CellBuffer, Span, Spans, measure_width, wrap_spans
from gridq.tui.rendering.figure import format_point
from gridq.tui.rendering.palette import BOLD, Color
from gridq.tui.screens.dialogs import Callback, Menu, Prompt
from gridq.tui.screens.figure_picker import FigurePicker
from gridq.tui.tabs import exports
from gridq.tui.tabs.base import Placement, Tab
from gridq.tui.widgets.canvas import Canvas
from gridq.tui.widgets.figure_pane import FigurePane
from gridq.tui.widgets.inputs import TextField
from gridq.tui.widgets.panes import PaneText, TextPane
lazy from gridq.engine.custom.loader import list_learner_files
lazy from gridq.tui.tabs.plot_exports import ask_write_plot

_CAPTION_HEIGHT_DIVISOR, _MAX_LINE_WIDTH = 5, 150


class FiguresTab(Tab):
    HELP_TEXT = (
        "A figure averages many runs, and draws the exact answer as a dotted line. Its settings are in the top line: "
        "edit or add one, such as alpha=0.3 or epsilon=0,0.2, and press enter to redraw. Bands are 95% confidence "
        "intervals. Move the cursor to a point, and enter opens one of its runs live. A figure is a TOML file, so "
        "you can write your own."
    )
    BINDINGS = [
        Binding("l", "ask_figure", "figures", tooltip="Choose a figure"),
        Binding("s", "edit_query", "settings", tooltip="Change the figure's settings"),
        Binding("right", "move_x(1)", "point", key_display="←→", tooltip="Next or previous point; with shift, by one"),
        Binding("left", "move_x(-1)", show=False),
        Binding("shift+right", "move_x(1, True)", show=False),
        Binding("shift+left", "move_x(-1, True)", show=False),
        Binding("down", "move_series(1)", "curve", key_display="↑↓", tooltip="Next or previous curve"),
        Binding("up", "move_series(-1)", show=False),
        Binding("enter", "open_run", "open run", tooltip="Open a run at the chosen point, live"),
        Binding("v,pagedown", "switch_panel(1)", "panel", key_display="v", tooltip="Next panel; V for the previous"),
        Binding("V,pageup", "switch_panel(-1)", show=False),
        Binding("o", "ask_export", "export", tooltip="Export the figure as a plot or as CSV"),
        Binding("n", "switch_seed(1)", "seed", tooltip="The seed that enter opens; N for the previous"),
        Binding("N", "switch_seed(-1)", show=False),
        Binding("c", "toggle_caption", "caption", tooltip="Show the whole caption, or part of it"),
        Binding("space", "toggle_running", "stop/run", tooltip="Stop computing, or compute again"),
        Binding("r", "reset_figure", "reset", tooltip="Read the figure's file again, without your changes"),
        Binding("escape", "leave_query", show=False),
    ]

    def __init__(self, services: Services, plan: FigurePlan | None) -> None:
        """Compute `plan` on threads from `services`. With None, offer the list."""
        super().__init__()
        self.figures, self._services, self._first_plan = FigureController(services, self.post_message), services, plan
        self._query_field, self._seeds_field = (
            TextField(select_on_focus=False),
            TextField(is_numeric=True, classes="short"),
        )
        self._query_bar = Container(
            Label("Settings"), self._query_field, Label("seeds"), self._seeds_field, classes="query-bar"
        )
        self._figure_pane, self._point_line = FigurePane(self.figures), Canvas(self._draw_point_line, "point")
        self._caption_pane, self._expands_caption = TextPane(self._get_caption, "text"), False
        self._caption_pane.is_compact = True

    @property
    def _plan(self) -> FigurePlan | None:
        return self.figures.snapshot.figure.plan if self.figures.snapshot else None

    def compose(self) -> ComposeResult:
        yield from (self._query_bar, self._figure_pane, self._point_line, self._caption_pane)

    def on_mount(self) -> None:
        if plan := self._first_plan:
            self.call_after_paint(partial(self.figures.start_figure, lambda: plan))
        else:
            self.action_ask_figure()

    def on_unmount(self) -> None:
        self.figures.cancel_figure()

    def compute_placement(self, area: Region) -> Placement:
        query_bar, rest = area.split_horizontal(0 if self.is_presenting else 1)
        full_height = self._caption_pane.measure_height(area.width)
        limit = rest.height - 2 if self._expands_caption else max(area.height // _CAPTION_HEIGHT_DIVISOR, 2)
        rest, caption = rest.split_horizontal(max(rest.height - min(full_height, limit), 0))
        figure, point_line = rest.split_horizontal(max(rest.height - 1, 0))
        panes = self._query_bar, self._figure_pane, self._point_line, self._caption_pane
        return {
            pane: region or None for pane, region in zip(panes, (query_bar, figure, point_line, caption), strict=True)
        }

    def get_subtitle(self) -> str:
        return self._plan.path.stem if self._plan else ""

    def get_status(self) -> Spans:
        if (snapshot := self.figures.snapshot) is None:
            return []
        share = snapshot.finished_share
        if not snapshot.is_running:
            return [Span(f"{snapshot.figure.seconds:.2f} s" if share == 1 else f"stopped at {share:.0%}", Color.DIM)]
        return [Span(snapshot.format_progress(), Color.SUCCESS, BOLD)]

    def _get_caption(self, width: int) -> PaneText:
        if (plan := self._plan) is None:
            return PaneText((), ())
        lines = wrap_spans(f"{plan.caption} {plan.credit}", min(width, _MAX_LINE_WIDTH))
        is_cut = len(lines) >= self._caption_pane.size.height > 0
        return PaneText([Span(plan.title, Color.TEXT, BOLD)], lines, [Span("c shows all", Color.DIM)] * is_cut)

    def _draw_point_line(self, width: int, height: int) -> CellBuffer:
        buffer, snapshot, cursor = CellBuffer(width, height), self.figures.snapshot, self.figures.cursor
        if snapshot is None:
            buffer.write(0, 1, Span("" if self._first_plan else "l lists the figures.", Color.DIM))
            return buffer
        plan, panel = snapshot.figure.plan.panels[cursor.panel], snapshot.panels[cursor.panel]
        x = buffer.write(0, 1, *format_point(plan, panel, cursor))
        series = self.figures.selected_series
        hint = [Span(f"enter opens seed {series.seeds[cursor.seed]}" if series else "enter opens it", Color.DIM)]
        if (hint_x := width - measure_width(hint) - 1) > x + 1:
            buffer.write(0, hint_x, *hint)
        return buffer

    def on_figure_updated(self, message: FigureUpdated) -> None:
        if self.figures.apply_update(message) and (plan := self._plan):
            self._query_field.value, self._seeds_field.value = plan.format_query(), str(plan.seed_count or "")
            self._query_field.cursor_position = 0
            self.focus()
        self.redraw_panes()

    def on_figure_pane_cursor_moved(self) -> None:
        self.redraw_panes()

    # Choosing and changing

    def open_figure(self, name: FilePath) -> None:
        """Compute the bundled figure or the file called `name`."""
        self.figures.start_figure(partial(load_figure, name))

    def action_ask_figure(self) -> None:
        def open_choice(name: str) -> None:
            if name:  # By its path, since a file in the working directory could have its name.
                self.open_figure(list_bundled_figures()[name])
            else:
                self.app.push_screen(Prompt("Figure", "The path of a TOML file.", find_figure, self.open_figure))

        self.app.push_screen(FigurePicker(self._plan.name if self._plan else "", open_choice))

    def action_edit_query(self) -> None:
        field = self._query_field
        field.value = f"{field.value.rstrip()} ".lstrip()  # So that typed text is a further setting.
        field.cursor_position = len(field.value)
        field.focus()

    def action_leave_query(self) -> None:
        self.focus()

    def on_input_submitted(self) -> None:
        if plan := self._plan:
            query, seeds = self._query_field.value, self._seeds_field.value.strip()
            self.figures.start_figure(lambda: load_figure(plan.path, plan.parse_query(query), seeds or None))

    def handle_reload(self) -> None:
        if (plan := self._plan) and list_learner_files(query := plan.format_query()):
            self.figures.start_figure(lambda: load_figure(plan.path, plan.parse_query(query), plan.seed_count))

    def action_reset_figure(self) -> None:
        if self._plan:
            self.open_figure(self._plan.path)

    def action_toggle_running(self) -> None:
        if self.figures.snapshot and self.figures.snapshot.is_running:
            self.figures.cancel_figure()
        else:
            self.on_input_submitted()

    # The cursor

    def action_move_x(self, offset: int, is_fine: bool = False) -> None:
        self.figures.move_x(offset, is_fine)
        self.redraw_panes()

    def action_move_series(self, offset: int) -> None:
        self.figures.move_series(offset)
        self.redraw_panes()

    def action_switch_panel(self, offset: int) -> None:
        self.figures.move_panel(offset)
        self.redraw_panes()

    def action_switch_seed(self, offset: int) -> None:
        self.figures.move_seed(offset)
        self.redraw_panes()

    def action_open_run(self) -> None:
        self.figures.open_run(self.app.post_message)

    def action_toggle_caption(self) -> None:
        self._expands_caption = not self._expands_caption
        self.redraw_panes()

    # Exports

    def get_commands(self) -> dict[str, Callback]:
        if not (self.figures.snapshot and self.figures.snapshot.finished_count):
            return {}
        figure = self.figures.snapshot.figure
        stem = figure.plan.path.stem

        def ask_csv() -> None:
            text = format_csv(get_figure_rows(figure))
            exports.ask_write_text(self, "Export the figure", OutputKind.CSV, f"{stem}.csv", text)

        return {
            "Plot the figure as PNG, SVG or PDF": partial(
                ask_write_plot, self, self._services, stem, figure.describe_plot
            ),
            "Export the figure as CSV": ask_csv,
        }

    def action_ask_export(self) -> None:
        if commands := self.get_commands():
            self.app.push_screen(Menu("Export", commands))
        else:
            self.notify_user("No run of a figure has finished yet.")
