"""The Grid tab's panes: where each goes, and what it shows."""

from collections.abc import Callable, Sequence
from pathlib import Path

from textual.geometry import Region
from textual.widget import Widget

from gridq.engine.analysis.custom_learner import get_printed_lines
from gridq.engine.catalog import get_setting_names
from gridq.engine.settings.specs import SettingGroup
from gridq.engine.worlds.base import Layout
from gridq.tui.controllers.session import SessionController, SessionFrame
from gridq.tui.controllers.suggestions import list_suggestions
from gridq.tui.rendering.cell_buffer import CellBuffer, Span, Spans, measure_width, wrap_spans
from gridq.tui.rendering.narration import format_narration
from gridq.tui.rendering.palette import BOLD, Color
from gridq.tui.tabs import grid_text, run_tab
from gridq.tui.tabs.base import Placement
from gridq.tui.tabs.grid_layout import SIDE_PANE_NAMES, choose_backup_line_count, compute_grid_layout
from gridq.tui.widgets.bars import PaneSelector
from gridq.tui.widgets.canvas import Canvas
from gridq.tui.widgets.panes import PaneText, TablePane, TextPane, WorldPane
from gridq.tui.widgets.settings_form import SettingsForm
lazy from gridq.engine.custom.memory import PrintedLine
lazy from gridq.tui.rendering.custom_learner import draw_output
lazy from gridq.tui.rendering.layouts import sites

_LEADING_SETTINGS = ("step_reward", "goal_reward", "hole_reward", "seed")
"""These come first in their groups."""
_FORM_GROUPS = (SettingGroup.LEARNING, SettingGroup.WORLD, SettingGroup.PATH, SettingGroup.BUDGET)
_INFO_LINE_COUNT, _MIN_BOXED_HEIGHT = 2, 26
_OUTPUT_LINE_COUNTS = (3, 6)
"""The height of the pane of printed text, on a short and on a tall screen."""
_MIN_TALL_HEIGHT = 32


class GridPanes:
    frame: SessionFrame
    """The one on screen."""

    def __init__(
        self,
        tab: run_tab.RunTab,
        runner: SessionController,
        get_brush_lines: Callable[[], Sequence[Spans]],
        get_notice: Callable[[], Spans],
    ) -> None:
        """Create the panes of `tab`, for the run of `runner`.

        Unless they are empty, the result of `get_brush_lines` replaces the update, and that of `get_notice` the
        narration.
        """
        self._tab, self._viewer, self._runner = tab, tab.viewer, runner
        self._get_brush_lines, self._get_notice = get_brush_lines, get_notice
        self.world, self._table = WorldPane(tab.viewer, self._get_map_name), TablePane(tab.viewer)
        self.info, self._status_line = TextPane(self._get_info_text, "info"), Canvas(self._draw_status, "status")
        self._narration_line, self.selector = Canvas(self._draw_narration, "narration"), PaneSelector(SIDE_PANE_NAMES)
        self._output_pane = Canvas(self._draw_output, "output")
        self.form = SettingsForm(dict.fromkeys([*_LEADING_SETTINGS, *get_setting_names(*_FORM_GROUPS)]))
        self._side_panes = dict(zip(SIDE_PANE_NAMES, (self._table, self.form, tab.curve_pane), strict=True))
        self.uses_textbook_form, self.is_side_pane_requested = True, False
        self._backup_line_count = _INFO_LINE_COUNT

    @property
    def widgets(self) -> list[Widget]:
        lines = self.info, self._status_line, self._narration_line, self.selector
        return [self.world, self._table, self._tab.curve_pane, *lines, self.form, self._output_pane]

    def compute_placement(self, area: Region) -> Placement:
        """Return where each pane goes in `area`."""
        world, side_pane, grid_shape = self._viewer.problem.world, self._choose_side_pane(), None
        if world.layout is Layout.GRID:
            grid_shape = (
                (1, *world.shape)
                if len(world.shape) == 1
                else tuple(world.shape[axis] for axis in self._viewer.state.axes)
            )
        elif world.layout is Layout.SITES:
            grid_shape = world.shape[0] + sites.TEXT_ROW_COUNT, world.shape[1]
        self.info.is_compact = area.height < _MIN_BOXED_HEIGHT or self._tab.is_presenting
        min_height = _INFO_LINE_COUNT + 2 - self.info.is_compact
        self._backup_line_count = choose_backup_line_count(area, grid_shape, min_height - _INFO_LINE_COUNT, side_pane)
        info_width = compute_grid_layout(area, grid_shape, min_height, side_pane).info.width
        info_height = max(self.info.measure_height(info_width), min_height)
        panes = self.world, self.info, self._narration_line, self._status_line
        output_line_count = _OUTPUT_LINE_COUNTS[area.height >= _MIN_TALL_HEIGHT] * bool(self._get_printed_lines())
        regions = compute_grid_layout(area, grid_shape, info_height + output_line_count, side_pane)
        placement: dict[Widget, Region | None] = dict(
            zip((*panes, *self._side_panes.values(), self.selector), regions, strict=True)
        )
        if output_line_count:
            info, output = regions.info.split_horizontal(max(regions.info.height - output_line_count, 0))
            return placement | {self.info: info, self._output_pane: output}
        self._output_pane.display = False  # Left out of the placement, it is not offered in the menu of panes.
        return placement

    def _get_printed_lines(self) -> Sequence[PrintedLine]:
        return get_printed_lines(progress.state) if (progress := self.frame.frame.progress) else ()

    def _draw_output(self, width: int, height: int) -> CellBuffer:
        progress = self.frame.frame.progress
        return draw_output(self._get_printed_lines(), progress.state.step_count if progress else 0, width, height)

    def _choose_side_pane(self) -> str | None:
        """Return the side pane to show if only one fits, or None for none. A presentation has one only on request."""
        if self._tab.is_presenting:
            return self.selector.selected_name if self.is_side_pane_requested else None
        names = [name for name, pane in self._side_panes.items() if pane not in self._tab.hidden_panes]
        if names and self.selector.selected_name not in names:
            self.selector.selected_name = names[0]
        return self.selector.selected_name if names else None

    def select_side_pane(self, name: str) -> None:
        """Show the side pane called `name`."""
        self.selector.selected_name, self.is_side_pane_requested = name, True
        self._tab.reveal_pane(self._side_panes[name])

    def _get_map_name(self) -> tuple[str, str]:
        world = self._viewer.problem.world
        return world.title or Path(world.name).name, " (edited)" * self._runner.session.has_unsaved_edits

    def _get_info_text(self, width: int) -> PaneText:
        frame = self.frame
        if brush_lines := self._get_brush_lines():
            lines = [*brush_lines, *grid_text.format_warning(frame, width)]
            return PaneText([Span("Editing", Color.ACCENT, BOLD)], lines)
        if explanation := self._runner.explanation:
            footer = Span("enter applies it, esc closes" if self._runner.has_advice else "esc closes", Color.DIM)
            title = Span("Why is it stuck?", Color.ACCENT, BOLD)
            return PaneText([title], wrap_spans(explanation.text, width), [footer])
        if frame.exploitation_text:
            names = [suggestion.name for suggestion in list_suggestions(self._runner, self._viewer)]
            result = grid_text.format_result(frame, width, names)
            return result or grid_text.format_exploitation(frame, width)
        if frame.frame.problem.learner_class.is_planner:
            return grid_text.format_last_backup(frame, width, self._backup_line_count)
        if self._tab.maximized_pane is self.info and (
            text := grid_text.format_all_writes(frame, width, self._tab.size.height)
        ):
            return text
        selected_state, is_tall = self._viewer.state.selected_state, self._tab.size.height >= _MIN_TALL_HEIGHT
        return grid_text.format_last_step(frame, width, self.uses_textbook_form, selected_state, is_tall)

    def _draw_narration(self, width: int, height: int) -> CellBuffer:
        buffer, frame = CellBuffer(width, 1), self.frame
        buffer.write(0, 1, *(self._get_notice() or format_narration(frame.frame, frame.stage, frame.change_step)))
        return buffer

    def _draw_status(self, width: int, height: int) -> CellBuffer:
        buffer = CellBuffer(width, 1, Color.BAR if self._tab.is_presenting else Color.BACKGROUND)
        x = buffer.write(0, 1, *grid_text.format_status_line(self.frame, width - 2))
        if self._tab.is_presenting:  # There is no tab bar to say this.
            state, speed = self._tab.get_status()
            parts = ([state], [speed]) if self._tab.worker.is_paused else ([speed], [state])
            candidates = [state, speed, Span("  P goes back", Color.DIM)], [state, speed], *parts
            spans = next((each for each in candidates if x + measure_width(each) + 2 < width), [])
            buffer.write(0, width - measure_width(spans) - 1, *spans)
        return buffer
