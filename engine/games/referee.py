"""Searches every game of tic-tac-toe against a table, over all its tied greedy moves."""

from gridq.engine.analysis.game_outcomes import GameOutcomes
from gridq.engine.core.mdp import Termination
from gridq.engine.worlds.tictactoe import EMPTY_BOARD, TicTacToe, find_winning_line, is_finished, set_mark


class Referee(GameOutcomes):
    def find_losing_game(self, side: str) -> list[int] | None:
        """Return the cells, in the order played, of a shortest game that the agent can lose as `side`, or None."""
        mdp, world = self.task.get_evaluation_mdp(), TicTacToe()
        side = self.parse_side(side)
        can_lose = self.state_probabilities[Termination.FAILURE] > 0
        frontier: dict[str, list[int]] = (
            {EMPTY_BOARD: []} if side == "first" else {set_mark(EMPTY_BOARD, cell, "X"): [cell] for cell in range(9)}
        )
        while frontier:
            next_frontier = {}
            for board, moves in frontier.items():
                if not can_lose[state := world.parse_state(board)]:
                    continue
                for move in (int(mdp.actions[pair]) for pair in mdp.get_pairs(state) if self.greedy_mask[pair]):
                    if is_finished(after_move := set_mark(board, move, "O")):
                        continue
                    for reply in (cell for cell in range(9) if after_move[cell] == "."):
                        if not is_finished(after_reply := set_mark(after_move, reply, "X")):
                            next_frontier[after_reply] = [*moves, move, reply]
                        elif find_winning_line(after_reply):
                            return [*moves, move, reply]
            frontier = next_frontier
        return None
