"""A tic-tac-toe player that follows a table."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gridq.engine.analysis.table import Table
from gridq.engine.games.referee import Referee
from gridq.engine.training.problem import Problem
from gridq.engine.worlds.tictactoe import WIN_GAME, TicTacToe, is_finished, set_mark


@dataclass(frozen=True, eq=False)
class Agent:
    """Plays O by its table alone, with no rules and no search. A board is nine of `.XO` by rows, with O to move."""

    table: Table

    @cached_property
    def referee(self) -> Referee:
        return Referee(WIN_GAME, self.table.greedy_mask)

    @cached_property
    def deterministic_referee(self) -> Referee:
        """The referee of `move` without an `rng`, which plays only the first of tied moves."""
        mdp, mask = self.table.mdp, np.zeros_like(self.table.greedy_mask)
        greedy_pairs = np.flatnonzero(self.table.greedy_mask)
        mask[greedy_pairs[np.unique(mdp.pair_states[greedy_pairs], return_index=True)[1]]] = True
        return Referee(WIN_GAME, mask)

    @property
    def is_exact(self) -> bool:
        """Whether its table was solved rather than learned."""
        return self.table.value_function.learned_mask is None

    def q(self, board: str) -> list[float | None]:
        """Return the action value of each cell of `board`; None for an occupied cell."""
        values: list[float | None] = [None] * 9
        for pair in self._get_pairs(board):
            values[self.table.mdp.actions[pair]] = float(self.table.action_values[pair])
        return values

    def get_greedy_moves(self, board: str) -> list[int]:
        """Return the cells of `board` that tie for the largest value."""
        return [int(self.table.mdp.actions[pair]) for pair in self._get_pairs(board) if self.table.greedy_mask[pair]]

    def move(self, board: str, rng: np.random.Generator | None = None) -> int:
        """Return the first greedy move on `board` or, given `rng`, a random one of them."""
        moves = self.get_greedy_moves(board)
        return moves[0] if rng is None else int(rng.choice(moves))

    def list_next_boards(self, board: str, cell: int) -> list[str]:
        """Return the board after each outcome of playing `cell` on `board`, in the order of the outcomes."""
        after_move = set_mark(board, cell, "O")
        if self.table.mdp.discount_sign < 0 or is_finished(after_move):
            return [after_move]
        return [set_mark(after_move, reply, "X") for reply in range(9) if after_move[reply] == "."]

    def _get_pairs(self, board: str) -> range:
        return self.table.mdp.get_pairs(self.table.problem.world.parse_state(board))


def create_minimax_agent() -> Agent:
    """Return the exact solution of self-play, which prefers quick wins."""
    return create_exact_agent(opponent="self")


def create_exact_agent(**settings: Any) -> Agent:
    """Return the agent that training under `settings` converges to."""
    problem = Problem(TicTacToe(), settings)
    return Agent(Table(problem, problem.solve_exactly()))
