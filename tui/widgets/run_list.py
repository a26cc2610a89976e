"""The pane that lists the runs of a sweep."""

from dataclasses import dataclass

from textual.message import Message

from gridq.tui.controllers.sweep import SweepController
from gridq.tui.rendering.cell_buffer import CellBuffer, Span
from gridq.tui.rendering.palette import Color
from gridq.tui.rendering.sweep import draw_run_list, get_page_start
from gridq.tui.widgets.canvas import Canvas


class RunListPane(Canvas):
    @dataclass
    class Moved(Message):
        row_offset: int

    class Activated(Message):
        """The selected row was clicked."""

    def __init__(self, sweeper: SweepController) -> None:
        """Show the results in `sweeper`."""
        super().__init__(self._draw_runs, "runs")
        self._sweeper = sweeper

    def _draw_runs(self, width: int, height: int) -> CellBuffer:
        summary, size = self._sweeper.summary, (width - 2, height - 2)
        buffer = draw_run_list(summary, *size, self._sweeper.selected_row) if summary else CellBuffer(*size)
        return buffer.add_border("Runs", [Span("enter opens one live", Color.DIM)])

    def handle_press(self, x: int, y: int) -> None:
        if y >= 2:
            selected_row = self._sweeper.selected_row
            row_offset = get_page_start(selected_row, self.size.height - 2) + y - 2 - selected_row
            self.post_message(self.Moved(row_offset) if row_offset else self.Activated())

    def handle_scroll(self, row_offset: int, column_offset: int) -> None:
        self.post_message(self.Moved(row_offset))
