"""The pane that shows a figure's panels."""

from textual.message import Message

from gridq.tui.controllers.figure import FigureController
from gridq.tui.rendering.cell_buffer import CellBuffer
from gridq.tui.rendering.figure import FigureRendering, render_figure
from gridq.tui.widgets.canvas import Canvas


class FigurePane(Canvas):
    class CursorMoved(Message):
        """The mouse has selected another point."""

    def __init__(self, controller: FigureController, shows_cursor: bool = True) -> None:
        """Show the figure of `controller`, and its selected point if `shows_cursor`."""
        super().__init__(self._draw_figure, "figure")
        self._controller, self.shows_cursor = controller, shows_cursor
        self._rendering = FigureRendering(CellBuffer(0, 0))

    def _draw_figure(self, width: int, height: int) -> CellBuffer:
        if (snapshot := self._controller.snapshot) is None:
            return CellBuffer(width, height)
        cursor = self._controller.cursor if self.shows_cursor else None
        self._rendering = render_figure(snapshot.figure.plan.panels, snapshot.panels, width, height, cursor)
        return self._rendering.buffer

    def handle_press(self, x: int, y: int) -> None:
        if self.shows_cursor and (point := self._rendering.find_point(x, y)):
            self._controller.select_point(point._replace(seed=self._controller.cursor.seed))
            self.post_message(self.CursorMoved())

    def handle_drag(self, x: int, y: int) -> None:
        self.handle_press(x, y)

    def handle_scroll(self, row_offset: int, column_offset: int) -> None:
        self._controller.move_panel(1 if row_offset + column_offset > 0 else -1)
        self.post_message(self.CursorMoved())
