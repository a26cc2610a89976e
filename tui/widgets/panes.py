"""The bordered panes that show a run: its world, its table, and text about it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size
from textual.message import Message

from gridq.engine.analysis.views.values import TableView
from gridq.tui.controllers.viewer import ViewController
from gridq.tui.rendering.cell_buffer import CellBuffer, Span, Spans, measure_width
from gridq.tui.rendering.frames import format_legend, render_frame
from gridq.tui.rendering.palette import BOLD, Color
from gridq.tui.rendering.scene import Rendering, Scene
from gridq.tui.rendering.views.table import render_table
from gridq.tui.widgets.canvas import Canvas

_MIN_NAME_WIDTH = 12


class WorldPane(Canvas):
    @dataclass
    class CellPressed(Message):
        state: int
        is_drag: bool
        action: int | None = None

    def __init__(self, viewer: ViewController, get_map_name: Callable[[], tuple[str, str]]) -> None:
        """Show the first frame of `viewer`. `get_map_name` returns a name, and a suffix that must stay in sight."""
        super().__init__(self._draw_world, "world")
        self._viewer, self.is_highlighted = viewer, False
        self._get_map_name = get_map_name
        self._rendering: Rendering | None = None

    def _draw_world(self, width: int, height: int) -> CellBuffer:
        frame = self._viewer.frames[0]
        scene = Scene(frame, self._viewer.state, width - 2, height - 2)
        rendering = self._rendering = render_frame(scene)
        self._viewer.state = rendering.view_state
        (name, suffix), view_title = self._get_map_name(), frame.view.get_title(frame.problem)
        location = f"  {rendering.location}".rstrip()
        name_width = max(width - 6 - cell_len(suffix + view_title + location), _MIN_NAME_WIDTH)
        name = name if cell_len(name) <= name_width else set_cell_size(name, name_width - 1) + "…"
        title = (
            Span(name, Color.TEXT, BOLD),
            Span(suffix, Color.ACCENT),
            Span(f"  {view_title}"),
            Span(location, Color.DIM),
        )
        legend = format_legend(frame, rendering.buffer, scene.overlay.keys) if rendering.uses_color_scale else []
        return rendering.buffer.add_border(title, legend, self.is_highlighted)

    def handle_press(self, x: int, y: int) -> None:
        self._post_cell(x, y, is_drag=False)

    def handle_drag(self, x: int, y: int) -> None:
        self._post_cell(x, y, is_drag=True)

    def handle_scroll(self, row_offset: int, column_offset: int) -> None:
        self._viewer.move_selection(row_offset, column_offset)

    def _post_cell(self, x: int, y: int, is_drag: bool) -> None:
        if self._rendering and (state := self._rendering.find_state(x - 1, y - 1)) is not None:
            self.post_message(self.CellPressed(state, is_drag, self._rendering.find_action(x - 1, y - 1)))


class TablePane(Canvas):
    def __init__(self, viewer: ViewController) -> None:
        """Show the table of the first frame of `viewer`. It scrolls independently of the world."""
        super().__init__(self._draw_table, "table")
        self._viewer = viewer
        self._rendering: Rendering | None = None

    def _draw_table(self, width: int, height: int) -> CellBuffer:
        scroll_offset = self._rendering.view_state.scroll_offset if self._rendering else (0, 0)
        frame, view_state = self._viewer.frames[0], replace(self._viewer.state, scroll_offset=scroll_offset)
        self._rendering = render_table(Scene(frame, view_state, width - 2, height - 2))
        subject = "the sweep" if frame.problem.learner_class.is_planner else "the agent"
        footer = f"following {subject}" if view_state.selected_state is None else f"f follows {subject}"
        return self._rendering.buffer.add_border(TableView().get_title(frame.problem), [Span(footer, Color.DIM)])

    def handle_press(self, x: int, y: int) -> None:
        if self._rendering and (state := self._rendering.find_state(x - 1, y - 1)) is not None:
            self._viewer.select_state(state)

    def handle_scroll(self, row_offset: int, column_offset: int) -> None:
        self._viewer.scroll_rows(row_offset)


class PaneText(NamedTuple):
    title: Spans
    lines: Sequence[Spans]
    footer: Spans = ()


class TextPane(Canvas):
    def __init__(self, get_text: Callable[[int], PaneText], id: str) -> None:
        """Show what `get_text` returns for the width of a line. `id` is Textual's."""
        super().__init__(self._draw_text, id)
        self._get_text, self.is_compact = get_text, False
        """A compact pane saves a line by having a rule above it, and no other border."""

    def measure_height(self, width: int) -> int:
        """Return the height that the text needs in a pane `width` cells wide."""
        return len(self._get_lines(width).lines) + 2 - self.is_compact

    def _get_lines(self, width: int) -> PaneText:
        return self._get_text(width - (2 if self.is_compact else 4))

    def _draw_text(self, width: int, height: int) -> CellBuffer:
        text = self._get_lines(width)
        if not self.is_compact:
            buffer = CellBuffer(width - 2, height - 2)
            buffer.write_lines(0, text.lines)
            return buffer.add_border(text.title, text.footer)
        buffer = CellBuffer(width, height)
        buffer.write(0, 0, Span("─" * width, Color.BORDER))
        title_end = buffer.write(0, 0, Span(" "), *text.title, Span(" "))
        if text.footer and (x := width - measure_width(text.footer) - 2) > title_end:
            buffer.write(0, x, Span(" "), *text.footer, Span(" "))
        buffer.write_lines(1, text.lines)
        return buffer
