"""The pane with the tic-tac-toe board and the score."""

from dataclasses import dataclass

from textual.message import Message

from gridq.tui.controllers.game import GameController
from gridq.tui.rendering.cell_buffer import CellBuffer, Span
from gridq.tui.rendering.layouts.board import MARK_COLORS, BoardGeometry, draw_board
from gridq.tui.rendering.palette import BOLD, Color
from gridq.tui.widgets.canvas import Canvas


class BoardPane(Canvas):
    @dataclass
    class CellPressed(Message):
        cell: int

    def __init__(self, play: GameController) -> None:
        """Show the game in `play`."""
        super().__init__(self._draw_board, "board")
        self._play = play

    def _draw_board(self, width: int, height: int) -> CellBuffer:
        score = self._play.score
        title = [
            Span(f"you {score['X']}", MARK_COLORS["X"], BOLD),
            Span(f"  draws {score['draw']}  ", Color.DIM),
            Span(f"agent {score['O']}", MARK_COLORS["O"], BOLD),
        ]
        board = draw_board(width - 2, height - 2, self._play.game.board, self._play.get_overlay())
        if self._play.is_learning:
            return board.add_border(title, [Span("● learning from your games", Color.SUCCESS, BOLD)])
        return board.add_border(title, [Span("○ not learning from your games", Color.DIM)])

    def handle_press(self, x: int, y: int) -> None:
        if (
            cell := BoardGeometry.from_size(self.size.width - 2, self.size.height - 2).find_cell(x - 1, y - 1)
        ) is not None:
            self.post_message(self.CellPressed(cell))
