"""The widget behind every pane: it shows a cell buffer, and repaints only the lines that changed."""

from collections.abc import Callable

import numpy as np
from textual import events
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from gridq.tui.rendering.cell_buffer import CellBuffer
from gridq.tui.rendering.palette import Palette, get_palette

WHEEL_STEP = 3


class Canvas(Widget):
    ALLOW_SELECT = False

    def __init__(self, draw_buffer: Callable[[int, int], CellBuffer], id: str) -> None:
        """`draw_buffer` takes the width and the height, and `id` is Textual's."""
        super().__init__(id=id)
        self._draw_buffer = draw_buffer
        self.buffer = CellBuffer(0, 0)
        self._style_keys = self.buffer.compute_style_keys()
        self._palette: Palette | None = None
        self._strips: dict[int, Strip] = {}

    def redraw_content(self) -> None:
        if not self.display or not self.size:
            return
        if rows := self._update_buffer():
            self.refresh(*(Region(0, y, self.buffer.width, 1) for y in rows))

    def handle_press(self, x: int, y: int) -> None:
        """Respond to a mouse button at column `x` and row `y`."""

    def handle_drag(self, x: int, y: int) -> None:
        """Respond to the mouse moving to column `x` and row `y` with a button held."""

    def handle_scroll(self, row_offset: int, column_offset: int) -> None:
        """Respond to the wheel, which asks to move by `row_offset` and `column_offset`."""

    def _update_buffer(self) -> list[int]:
        """Draw the content, and return the rows that have changed."""
        app, (width, height), old_palette, old_buffer = self.app, self.size, self._palette, self.buffer
        color_system = None if app.no_color else app.console.color_system
        self._palette = get_palette("dark" if app.current_theme.dark else "light", color_system)
        self.buffer = self._draw_buffer(width, height) if width >= 4 else CellBuffer(width, height)
        self._style_keys = self.buffer.compute_style_keys()
        if old_palette is not self._palette or old_buffer.characters.shape != self.buffer.characters.shape:
            self._strips.clear()
            return list(range(height))
        rows: list[int] = np.flatnonzero(self.buffer.find_changes(old_buffer).any(axis=1)).tolist()
        for y in rows:
            self._strips.pop(y, None)
        return rows

    def render_lines(self, crop: Region) -> list[Strip]:
        """A canvas has no CSS decoration and resolves its own colors, so Textual's styling of each line is skipped."""
        if (self.buffer.width, self.buffer.height) != self.size:  # This precedes the resize event, so no blank shows.
            self._update_buffer()
        return [self.render_line(y).crop(*crop.column_span) for y in crop.line_range]

    def render_line(self, y: int) -> Strip:
        if y >= self.buffer.height or self._palette is None:
            return Strip.blank(self.size.width, self.rich_style)
        if y not in self._strips:
            self._strips[y] = Strip(self.buffer.get_segments(y, self._palette, self._style_keys), self.buffer.width)
        return self._strips[y]

    def on_show(self) -> None:
        self.redraw_content()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self.handle_press(event.x, event.y)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if event.button:
            self.handle_drag(event.x, event.y)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.handle_scroll(*((0, WHEEL_STEP) if event.shift else (WHEEL_STEP, 0)))

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.handle_scroll(*((0, -WHEEL_STEP) if event.shift else (-WHEEL_STEP, 0)))
