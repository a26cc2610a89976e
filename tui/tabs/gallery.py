"""What the Compare and Lessons tabs share: several runs above one chart."""

from dataclasses import replace
from functools import partial

from textual.binding import Binding
from textual.geometry import Region
from textual.widget import Widget

from gridq.engine.analysis.frame import Frame
from gridq.tui.controllers.comparison import ComparisonController, PanelFrames
from gridq.tui.controllers.driving import DriveController
from gridq.tui.controllers.services import Services
from gridq.tui.rendering.cell_buffer import CellBuffer, Spans
from gridq.tui.rendering.palette import SERIES_LETTERS
from gridq.tui.rendering.sharing_text import format_sharing_notes
from gridq.tui.screens.dialogs import Menu
from gridq.tui.tabs.run_tab import INSPECTION_BINDINGS, SEEK_BINDINGS, SLICE_BINDINGS, SOURCE_BINDING, RunTab
from gridq.tui.widgets.canvas import Canvas
from gridq.tui.widgets.gallery import GalleryPane
lazy from gridq.tui.tabs import exports, plot_exports

GALLERY_BINDINGS = [
    Binding("r", "replay_runs", "replay", tooltip="Watch the runs from their beginning"),
    Binding("tab", "swap_panes", "chart", tooltip="Show the chart or the runs, when both do not fit"),
]
SECONDARY_BINDINGS = [
    Binding("o", "open_run", "open", tooltip="Open one of the runs in its own tab, to go on with it"),
    SOURCE_BINDING,
    *SLICE_BINDINGS,
    *SEEK_BINDINGS,
    *INSPECTION_BINDINGS,
    Binding("O", "ask_export", "export", tooltip="Export the runs or the chart as a plot, or the screen"),
]
DRIVING_BINDINGS = [
    Binding("enter", "take_choice", "go"),
    Binding("h", "toggle_driving", "by hand", tooltip="Walk an episode with the arrows, while all the runs learn"),
    *(Binding(str(digit), f"move_by_digit({digit})", show=False) for digit in range(1, 10)),
]
_MIN_SHARED_HEIGHT, _MIN_CHART_HEIGHT = 27, 9


class GalleryTab(RunTab):
    def __init__(self, services: Services) -> None:
        """Run the panels on a worker from `services`."""
        super().__init__(services)
        self.comparison = ComparisonController(self.worker, self.viewer)
        self.gallery_pane = GalleryPane(self.comparison, self.viewer)
        self.curve_pane.get_labels = lambda: [panel.label for panel in self.comparison.panels]
        self.prefers_chart, self._shows_both = False, True
        self.notes_pane = Canvas(self._draw_notes, "notes")
        self.driver: DriveController | None = None

    def capture_frame(self) -> PanelFrames:
        return self.comparison.capture_frames(has_curve=self.curve_pane.display)

    def show_frame(self, frame: PanelFrames) -> None:
        if frame.panels is self.comparison.panels:
            changes_keys = self.viewer.frames[0].progress is None  # They are named after the kind of algorithm.
            if self.driver and not self.worker.is_paused:
                self.driver, changes_keys = None, True
            self.viewer.frames = list(map(_show_next_state, frame.frames)) if self.driver else frame.frames
            if changes_keys:
                self.refresh_bindings()
            self.redraw_panes()

    def _format_notes(self, width: int) -> list[Spans]:
        problems = [frame.problem for frame in self.viewer.frames]
        progress, lines = self.viewer.frames[0].progress, list[Spans]()
        if self.comparison.shares_episodes and len(problems) > 1:
            step_count = progress.state.step_count if progress else 0
            lines = format_sharing_notes(problems, step_count, width, is_manual=self.driver is not None)
        if self.driver:
            lines[:1] = [self.driver.format_instructions("You drive, all learn.")]
        if compilation := self.format_compilation():
            lines[:1] = [compilation]
        return lines

    def _draw_notes(self, width: int, height: int) -> CellBuffer:
        buffer = CellBuffer(width, height)
        buffer.write_lines(0, self._format_notes(width - 2))
        return buffer

    def divide_region(self, region: Region) -> dict[Widget, Region | None]:
        """Return the placement of the notes, the runs and the chart in `region`."""
        notes, rest = region.split_horizontal(len(self._format_notes(region.width - 2)))
        return {self.notes_pane: notes if notes.height else None} | self._lay_out_runs(rest)

    def _lay_out_runs(self, region: Region) -> dict[Widget, Region | None]:
        """Return the placement of the runs and the chart in `region`; only one of them if it is too small."""
        shows_both = region.height >= _MIN_SHARED_HEIGHT and not all(
            panel.shows_exact for panel in self.comparison.panels
        )
        if shows_both != self._shows_both:
            self._shows_both = shows_both
            self.refresh_bindings()
        if shows_both:
            gallery, chart = region.split_horizontal(region.height - max(region.height // 3, _MIN_CHART_HEIGHT))
            return {self.gallery_pane: gallery, self.curve_pane: chart}
        return {
            self.gallery_pane: None if self.prefers_chart else region,
            self.curve_pane: region if self.prefers_chart else None,
        }

    def reveal_curve(self) -> None:
        self.action_swap_panes()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("take_choice", "move_by_digit"):
            return bool(self.driver)
        if action == "toggle_driving":
            return self.can_drive
        return None if action == "swap_panes" and self._shows_both else super().check_action(action, parameters)

    @property
    def can_drive(self) -> bool:
        return self.comparison.shares_episodes

    def start_driving(self, rewinds: bool) -> None:
        """Give the arrows to the user, at step 0 if it `rewinds`."""
        self.driver, self.prefers_chart = DriveController(self.comparison, self.viewer), False
        self.comparison.pause_runs(rewinds)
        self.viewer.select_state(None)

    def action_toggle_driving(self) -> None:
        if not self.driver:
            self.start_driving(rewinds=False)
            return
        self.driver = None
        self.playback.toggle_pause()
        self.handle_view_change()

    def action_move(self, row_offset: int, column_offset: int) -> None:
        if self.driver:
            self.driver.move_agent(row_offset, column_offset)
            self.redraw_panes()
        else:
            super().action_move(row_offset, column_offset)

    def action_move_by_digit(self, digit: int) -> None:
        if self.driver and self.driver.uses_keypad:
            self.driver.move_by_digit(digit)

    def action_cycle_action(self) -> None:
        if self.driver:
            self.driver.cycle_choice(1)
            self.redraw_panes()
        else:
            super().action_cycle_action()

    def action_take_choice(self) -> None:
        if self.driver:
            self.driver.take_choice()

    def action_swap_panes(self) -> None:
        self.prefers_chart = not self.prefers_chart
        self.arrange_panes()

    def action_replay_runs(self) -> None:
        self.playback.replay_runs()

    def action_ask_export(self) -> None:
        labels = [panel.label for panel in self.comparison.panels]
        plots = plot_exports.list_run_plots(self, self.worker, self.viewer, labels)
        self.app.push_screen(Menu("Export", plots | exports.list_screen_exports(self)))

    def action_open_run(self) -> None:
        choices = {
            f"{SERIES_LETTERS[index]}  {panel.label}": partial(self.comparison.open_panel, index)
            for index, panel in enumerate(self.comparison.panels)
        }
        if len(choices) == 1:
            self.comparison.open_panel(0)
        else:
            self.app.push_screen(Menu("Open which run?", choices))


def _show_next_state(frame: Frame) -> Frame:
    """When an episode has ended, the driver needs to see where the next one begins."""
    state = frame.progress.current_state if frame.progress else None
    return frame if state is None else replace(frame, agent_state=state)
