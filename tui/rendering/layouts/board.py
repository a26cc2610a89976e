"""A tic-tac-toe board, as large as fits."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from gridq.engine.analysis.table import Table
from gridq.engine.analysis.views.outcomes import Outcome
from gridq.engine.games.agent import Agent
from gridq.engine.worlds.tictactoe import find_winning_line
from gridq.tui.rendering.cell_buffer import CellBuffer, Span
from gridq.tui.rendering.layouts.board_marks import paint_pixels, rasterize_line, rasterize_mark
from gridq.tui.rendering.numbers import format_to_width
from gridq.tui.rendering.palette import BOLD, REVERSE, SERIES, UNDERLINE, Color
from gridq.tui.rendering.scene import Rendering, Scene

MARK_COLORS = frozendict(X=SERIES[0], O=SERIES[1])
_MIN_LARGE_MARK_HEIGHT = 4


class BoardGeometry(NamedTuple):
    cell_width: int
    cell_height: int
    left: int
    top: int

    @classmethod
    def from_size(cls, width: int, height: int) -> BoardGeometry:
        """Return the largest board centered in `width` by `height` characters."""
        cell_height = int(np.clip(min((height - 2) // 3, (width - 2) // 6), 1, 14))
        cell_width = min(max(2 * cell_height + 2, 9), max((width - 2) // 3, 1))
        if cell_height >= _MIN_LARGE_MARK_HEIGHT:
            cell_width -= cell_width % 2  # A mark is an even number of pixels high, and as wide.
        return cls(
            cell_width, cell_height, max(width - 3 * cell_width - 2, 0) // 2, max(height - 3 * cell_height - 2, 0) // 2
        )

    def get_origin(self, cell: int) -> tuple[int, int]:
        """Return the top row and the left column of `cell`."""
        return self.top + cell // 3 * (self.cell_height + 1), self.left + cell % 3 * (self.cell_width + 1)

    def find_cell(self, x: int, y: int) -> int | None:
        """Return the cell at column `x` and row `y`."""
        row, column = (y - self.top) // (self.cell_height + 1), (x - self.left) // (self.cell_width + 1)
        return 3 * row + column if 0 <= row < 3 and 0 <= column < 3 else None


class BoardOverlay(NamedTuple):
    """What is drawn on a board besides its marks."""

    action_values: Sequence[float | None] = ()
    selected_cells: Collection[int] = ()
    """Those whose values are emphasized."""
    hint_cells: Collection[int] = ()
    cursor: int | None = None
    last_move: int | None = None

    @classmethod
    def from_agent(cls, agent: Agent, board: str) -> BoardOverlay:
        """Return the action values of `agent` on `board`, with the greedy ones selected."""
        return cls(agent.q(board), agent.get_greedy_moves(board))


def render_board(scene: Scene) -> Rendering:
    """Return the board selected in `scene`, with the table's action values."""
    problem, table, selected = scene.frame.problem, scene.frame.table, scene.view_state.selected_state
    board = problem.world.decode_state(problem.path_origin if selected is None else selected)
    if len(board) != 9:  # The state that stands for every finished game has no board.
        return Rendering(scene.create_buffer(), scene.view_state)
    overlay = BoardOverlay.from_agent(Agent(table), board) if table else BoardOverlay()
    return Rendering(draw_board(scene.width, scene.height, board, overlay), scene.view_state)


def draw_board(width: int, height: int, board: str, overlay: BoardOverlay) -> CellBuffer:
    """Return `board` with `overlay`, in `width` by `height` cells."""
    buffer, geometry = CellBuffer(width, height), BoardGeometry.from_size(width, height)
    cell_width, cell_height, left, top = geometry
    lattice = CellBuffer(3 * cell_width + 2, 3 * cell_height + 2)
    rows, columns = slice(cell_height, None, cell_height + 1), slice(cell_width, None, cell_width + 1)
    lattice.characters[rows], lattice.characters[:, columns], lattice.characters[rows, columns] = "━", "┃", "╋"
    lattice.foreground[:] = Color.BORDER
    buffer.paste_buffer(top, left, lattice)
    winning_cells = find_winning_line(board) or ()
    for cell, mark in enumerate(board):
        square = _draw_square(cell_width, cell_height, cell, mark, cell in winning_cells, overlay)
        buffer.paste_buffer(*geometry.get_origin(cell), square)
    if cell_height >= _MIN_LARGE_MARK_HEIGHT:
        _draw_large_marks(buffer, geometry, board, winning_cells)
    return buffer


def _draw_square(width: int, height: int, cell: int, mark: str, is_winning: bool, overlay: BoardOverlay) -> CellBuffer:
    """Return all of a square but a large mark."""
    has_cursor, is_empty = cell == overlay.cursor, mark == "."
    square = CellBuffer(width, height, Color.BAR if has_cursor and (is_empty or height <= 2) else Color.BACKGROUND)
    if not is_empty and height < _MIN_LARGE_MARK_HEIGHT:
        square.write_centered(height // 2, Span(f" {mark} ", MARK_COLORS[mark], BOLD | REVERSE * is_winning))
    if overlay.action_values and (value := overlay.action_values[cell]) is not None:
        is_selected = cell in overlay.selected_cells
        text = format_to_width(value, width - 2 * is_selected - (width > 7), 3) if value else "0"
        span = Span(f"▸{text}◂", MARK_COLORS["O"], BOLD) if is_selected else Span(text)
        square.write_centered(height // 2, span)
    if is_empty and (height >= _MIN_LARGE_MARK_HEIGHT or not overlay.action_values):
        square.write(0, 1 if height > 1 else width // 2, Span(str(cell), Color.DIM))
    if cell in overlay.hint_cells:
        square.write_centered(height // 2, Span("hint", MARK_COLORS["X"], BOLD | UNDERLINE))
    if height > 2 and has_cursor:
        corners = [0, 0, -1, -1], [0, -1, 0, -1]
        square.characters[corners], square.foreground[corners] = list("┌┐└┘"), Color.TEXT
    elif height > 2 and cell == overlay.last_move:
        square.write(height - 1, width - 1, Span("•", Color.DIM))
    return square


def _draw_large_marks(buffer: CellBuffer, geometry: BoardGeometry, board: str, winning_cells: Sequence[int]) -> None:
    width, height = geometry.cell_width, 2 * geometry.cell_height
    pixels, centers = np.full((2 * buffer.height, buffer.width), Color.BACKGROUND, np.uint8), []
    for cell, mark in enumerate(board):
        row, x = geometry.get_origin(cell)
        centers.append(complex(x + (width - 1) / 2, 2 * row + (height - 1) / 2))
        if mark != ".":
            color = Color.BORDER if winning_cells and cell not in winning_cells else MARK_COLORS[mark]
            pixels[2 * row : 2 * row + height, x : x + width][rasterize_mark(mark, width, height)] = color
    if winning_cells:
        start, end = centers[winning_cells[0]], centers[winning_cells[-1]]
        overhang = (end - start) / 7
        line = rasterize_line(start - overhang, end + overhang, 0.75, pixels.shape)
        pixels[line & (pixels == Color.BACKGROUND)] = Color.TEXT  # Behind the marks, which stay whole.
    paint_pixels(buffer, pixels)


def draw_outcome_boards(
    buffer: CellBuffer, y: int, left: int, table: Table, pair: int, outcomes: Sequence[Outcome]
) -> int:
    """Draw a small board for each of the `outcomes` of `pair` in `table`, at row `y` and column `left` of `buffer`.

    Returns the next row.
    """
    board = table.problem.world.decode_state(table.mdp.pair_states[pair])
    boards = Agent(table).list_next_boards(board, int(table.mdp.actions[pair]))
    pitch = min(max((buffer.width - 2) // len(boards), 4), 9)
    left = min(left, max(buffer.width - pitch * len(boards), 0))
    for index, (next_board, outcome) in enumerate(zip(boards, outcomes, strict=True)):
        x = left + index * pitch
        for cell, mark in enumerate(next_board):
            span = Span("·", Color.DIM) if mark == "." else Span(mark, MARK_COLORS[mark], BOLD)
            buffer.write(y + 1 + cell // 3, x + cell % 3 * (2 if pitch > 6 else 1), span)
        buffer.write(y + 4, x, Span(f"{outcome.probability:.0%}", Color.DIM))
        buffer.write(y + 5, x, Span(format_to_width(outcome.target, pitch - 1)))
    return y + 6
