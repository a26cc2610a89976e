"""One game of tic-tac-toe between a person, X, and the agent, O."""

from dataclasses import dataclass, replace
from typing import Self

from gridq.engine.core.errors import InputError
from gridq.engine.worlds.tictactoe import EMPTY_BOARD, find_winning_line, is_finished, set_mark


@dataclass(frozen=True)
class Game:
    initial_board: str = EMPTY_BOARD
    first_player: str = "X"
    moves: tuple[int, ...] = ()

    @classmethod
    def from_board(cls, board: str) -> Self:
        """Return a game that begins at `board`. With equally many marks, the agent is to move."""
        return cls(board, "X" if board.count("O") > board.count("X") else "O")

    def _get_player(self, move_index: int) -> str:
        return "XO"[("XO".index(self.first_player) + move_index) % 2]

    @property
    def current_player(self) -> str:
        return self._get_player(len(self.moves))

    @property
    def board(self) -> str:
        board = self.initial_board
        for move_index, cell in enumerate(self.moves):
            board = set_mark(board, cell, self._get_player(move_index))
        return board

    @property
    def normalized_board(self) -> str:
        """The board with the current player's marks as O, which is how a table is queried."""
        return self.board if self.current_player == "O" else self.board.translate(str.maketrans("XO", "OX"))

    @property
    def result(self) -> str | None:
        """The winner's mark, "draw", or None while the game continues."""
        line = find_winning_line(self.board)
        return self.board[line[0]] if line else "draw" if is_finished(self.board) else None

    def apply_move(self, cell: int) -> Self:
        """Return the game after the current player marks `cell`. Raises InputError if that is illegal."""
        if self.result:
            raise InputError("This game is over.")
        if self.board[cell] != ".":
            raise InputError("That cell is taken: pick a free one.")
        return replace(self, moves=(*self.moves, cell))

    def truncate_moves(self, move_count: int) -> Self:
        """Return the game after at most `move_count` moves."""
        return replace(self, moves=self.moves[:move_count])

    def undo_move(self) -> Self:
        """Return the game before the person's last move, if there was one."""
        indices = [index for index in range(len(self.moves)) if self._get_player(index) == "X"]
        return self.truncate_moves(indices[-1]) if indices else self

    def rewind_to_agent_move(self) -> Self | None:
        """Return the game just before the agent's last move, or None if it has made none."""
        indices = [index for index in range(len(self.moves)) if self._get_player(index) == "O"]
        return self.truncate_moves(indices[-1]) if indices else None
