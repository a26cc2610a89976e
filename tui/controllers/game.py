"""A game of tic-tac-toe between the user and an agent, with the score."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from gridq.engine.core.errors import InputError
from gridq.engine.games.agent import Agent
from gridq.engine.games.game import Game
from gridq.engine.games.teaching import MoveUpdate
from gridq.engine.worlds.tictactoe import EMPTY_BOARD
from gridq.tui.rendering.agent_decision import Decision
from gridq.tui.rendering.layouts.board import BoardOverlay

_RESULT_MESSAGES = {"X": "You win!", "O": "The agent wins.", "draw": "A draw."}


class GameController:
    def __init__(self, board: str | None, learn_from_game: Callable[[Game], None]) -> None:
        """Begin at `board` with the agent's values shown or, if it is None, with an empty board.

        While `is_learning`, each game that the user finishes is passed to `learn_from_game`.
        """
        self.game = Game.from_board(board) if board else Game()
        self.agent: Agent | None = None
        self.score: Counter[str] = Counter()
        self.message, self.first_player, self.cursor, self.shows_values = "", "X", 4, bool(board)
        self.hint_cells: Sequence[int] = ()
        self.script: list[int] | None = None
        """The remaining moves of a game that is being demonstrated, not played."""
        self.is_learning = self.is_game_learned = False
        self._learn_from_game = learn_from_game
        self.updates: Sequence[MoveUpdate] = ()
        """Those that this game caused, in the order in which they were made."""
        self.update_index = 0
        self._scored_result: str | None = None
        self._rng = np.random.default_rng()

    @property
    def is_playable(self) -> bool:
        return not self.game.result and self.script is None

    @property
    def selected_update(self) -> MoveUpdate | None:
        return self.updates[self.update_index] if self.updates else None

    def start_game(self, game: Game | None = None, message: str = "", script: list[int] | None = None) -> None:
        """Show `game`, by default a new one, with `message`. A `script` of moves is played back one by one."""
        self.game = game or Game(first_player=self.first_player)
        self.message, self.script, self.hint_cells, self._scored_result = message, script, (), None
        self.updates, self.update_index, self.is_game_learned = (), 0, False
        self.play_agent_turn()

    def play_agent_turn(self) -> None:
        """Let the agent move if it is ready and to move, and score and learn from a finished game."""
        if self.script is not None:
            return
        if self.agent and self.game.current_player == "O" and not self.game.result:
            # Without random ties, the same trick meets the same replies until an update changes one.
            self.game = self.game.apply_move(self.agent.move(self.game.board, None if self.is_learning else self._rng))
        if self.game.result and self.is_learning and not self.is_game_learned:
            self.is_game_learned = True
            self._learn_from_game(self.game)
        if self.game.result and not self._scored_result and self.game.initial_board == EMPTY_BOARD:
            self._scored_result = self.game.result
            self.score[self._scored_result] += 1

    def toggle_learning(self) -> None:
        """Switch `is_learning`. The agent learns at once from a game that the user has just finished."""
        self.is_learning = not self.is_learning
        is_introduced = self.is_learning and not self.game.result
        self.message = "It learns when each game ends. Win, then try the same moves again." if is_introduced else ""
        self.play_agent_turn()

    def play_script_move(self) -> None:
        if self.script:
            self.game = self.game.apply_move(self.script.pop(0))

    def play_cell(self, cell: int | None) -> None:
        """Mark `cell`, by default the cursor's; or start a new game if this one is over."""
        if not self.is_playable:
            self.start_game()
        elif cell == 9:
            self.message = "The cells are numbered 0 to 8."
        elif self.game.current_player == "X":
            self.cursor = self.cursor if cell is None else cell
            try:
                self.game, self.message, self.hint_cells = self.game.apply_move(self.cursor), "", ()
            except InputError as error:
                self.message = error.cause
            self.play_agent_turn()

    def move_cursor(self, row_offset: int, column_offset: int) -> None:
        """Move the cursor by `row_offset` and `column_offset`, wrapping at the edges; or select an update."""
        if self.updates:
            self.update_index = (self.update_index + row_offset + column_offset) % len(self.updates)
            return
        row, column = divmod(self.cursor, 3)
        self.cursor = (row + row_offset) % 3 * 3 + (column + column_offset) % 3

    def switch_first_player(self) -> None:
        self.first_player = "O" if self.first_player == "X" else "X"
        self.start_game(message="The agent starts." if self.first_player == "O" else "You start.")

    def undo_move(self) -> None:
        if self._scored_result:
            self.score[self._scored_result] -= 1
        self.start_game(self.game.undo_move())

    def demonstrate_loss(self, agent: Agent, sides: Sequence[str], message: str = "") -> None:
        """Play back a game that `agent` loses as the first of `sides` for which there is one, with `message`."""
        referee = agent.deterministic_referee if self.is_learning else agent.referee
        for side in sides:
            if moves := referee.find_losing_game(side):
                agent_starts = side == "first"
                user_moves = ", ".join(map(str, moves[agent_starts::2]))
                advice = f"{'Let it start' if agent_starts else 'Move first'}, and play {user_moves}"
                message = message or f"{advice}: these answers are among its best."
                self.start_game(Game(first_player="O" if agent_starts else "X"), message, moves)
                return
        self.message = message or "There is no way: the referee has searched every game, and it loses none."

    def get_overlay(self) -> BoardOverlay:
        """Return what to draw on the board. It has no action values, which would read as advice to the user."""
        moves, cursor = self.game.moves, self.cursor if self.is_playable else None
        last_move = moves[-1] if moves and not self.game.result else None
        return BoardOverlay(hint_cells=self.hint_cells, cursor=cursor, last_move=last_move)

    def get_decision(self) -> Decision | None:
        """Return the move of the selected update, or else the agent's last move if it has made one."""
        game = self.game
        if update := self.selected_update:
            board = game.truncate_moves(update.move_index).normalized_board
            return Decision(Agent(update.progress.table), board, game.moves[update.move_index], is_updated=True)
        if self.agent and (before := game.rewind_to_agent_move()):
            return Decision(self.agent, before.board, game.moves[len(before.moves)])
        return None

    def get_prompt(self) -> str:
        """Return the text beside the board."""
        if self.message:
            return self.message
        if self.game.result:
            return f"{_RESULT_MESSAGES[self.game.result]} {self._get_suggestion()}"
        if self.game.current_player == "X":
            return "Your move, as X: click a cell, type its number, or use the arrow keys."
        return "The agent is getting ready…"

    def _get_suggestion(self) -> str:
        if self.game.result != "X" or self.script is not None:
            return "Enter for a new game."
        if self.is_game_learned:
            return "Press Enter, and try the same moves again."
        return "Press l to let it learn from you, or Enter for a new game."
