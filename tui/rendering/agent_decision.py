"""The agent's action values at one move of a game. They have their own small board, so they cannot read as advice."""

from typing import NamedTuple

from gridq.engine.games.agent import Agent
from gridq.tui.rendering.cell_buffer import CellBuffer, Span
from gridq.tui.rendering.layouts.board import MARK_COLORS, BoardOverlay, draw_board
from gridq.tui.rendering.palette import BOLD, Color


class Decision(NamedTuple):
    agent: Agent
    board: str
    """Before the move, with the mover's marks as O."""
    cell: int
    is_updated: bool = False
    """Whether `agent` has just learned from this move."""


def draw_decision(decision: Decision | None, width: int, height: int) -> CellBuffer:
    """Return the pane for `decision`, which is None before the agent's first move, in `width` by `height` cells."""
    buffer, title, footer = CellBuffer(width - 2, height - 2), "O's Q-values at its last move", []
    if decision is None:
        buffer.write_centered((buffer.height - 1) // 2, Span("It has not moved yet.", Color.DIM))
    else:
        agent, board, cell, is_updated = decision
        board_height = 11 if buffer.height >= 11 else 5  # An odd cell height centers the values.
        values = draw_board(buffer.width, board_height, board, BoardOverlay(agent.q(board), [cell]))
        buffer.paste_buffer(max(buffer.height - board_height, 0) // 2, 0, values)
        title = "O's Q-values after this update" if is_updated else title
        # An update, or training since the move, can make another cell the greedy one.
        change = "" if cell in agent.get_greedy_moves(board) else f"; now prefers {agent.move(board)}"
        footer = [Span(f"played cell {cell}"), Span(change, Color.ACCENT, BOLD)]
    return buffer.add_border([Span(title, MARK_COLORS["O"], BOLD)], footer)
