import numpy as np
import pytest

from gridq.engine.worlds.tictactoe import LINES
from gridq.tui.rendering.layouts.board import MARK_COLORS, BoardGeometry, BoardOverlay, draw_board
from gridq.tui.rendering.palette import REVERSE, Color


@pytest.mark.parametrize("line", LINES)
def test_the_winning_line_crosses_the_lattice_between_its_cells(line):
    board = "".join("X" if cell in line else "." for cell in range(9))
    buffer, geometry = draw_board(39, 20, board, BoardOverlay()), BoardGeometry.from_size(39, 20)
    center_offset = np.array([geometry.cell_height - 1, geometry.cell_width - 1]) / 2
    for cells in (line[:2], line[1:]):
        y, x = (np.mean([geometry.get_origin(cell) for cell in cells], axis=0) + center_offset).astype(int)
        assert buffer.characters[y, x] in "▀▄█"
        assert buffer.foreground[y, x] == Color.TEXT


def test_only_the_winning_marks_keep_their_color():
    assert (draw_board(39, 20, "XX.OO....", BoardOverlay()).foreground == MARK_COLORS["O"]).any()
    colors = draw_board(39, 20, "XXXOO....", BoardOverlay()).foreground
    assert set(MARK_COLORS.values()) & set(colors.flat) == {MARK_COLORS["X"]}


def test_a_small_board_reverses_the_winning_marks():
    buffer = draw_board(29, 5, "XXXOO....", BoardOverlay())
    assert "".join(buffer.characters[buffer.attributes & REVERSE > 0]).split() == ["X"] * 3
