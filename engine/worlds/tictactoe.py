"""Tic-tac-toe as a decision process. The agent is always O, whether it moves first or second.

A board is nine of `.XO` by rows; its code is the same as a number in base three. A state is a board on which O is
to move, and one more state stands for every finished game.
"""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gridq.engine.core.arrays import Array, Bools, Floats, Ints, compute_offsets
from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.core.mdp import Mdp, Termination
from gridq.engine.core.traits import LearnerTraits, TargetPolicy
from gridq.engine.settings.parsers import REWARD, make_choice_parser
from gridq.engine.settings.specs import Overrides, Setting, SettingGroup, Settings
from gridq.engine.worlds.base import Layout, World
from gridq.engine.worlds.tasks import Side, Task, WinGame

OPPONENT = Setting(
    "opponent", SettingGroup.WORLD, make_choice_parser("random", "self"), "random",
    "The opponent in training.", requires_restart=True,
)  # fmt: skip
LOSS_REWARD = Setting("loss_reward", SettingGroup.WORLD, REWARD, -10.0, "Reward for a lost game.")

MARKS = ".XO"
EMPTY_BOARD = "." * 9
LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))
_POWERS_OF_THREE = 3 ** np.arange(9)
_X, _O = 1, 2


def find_winning_line(board: str) -> tuple[int, int, int] | None:
    """Return three cells of `board` in a line with the same mark, or None."""
    return next((line for line in LINES if board[line[0]] == board[line[1]] == board[line[2]] != "."), None)


def is_finished(board: str) -> bool:
    """Return whether `board` is won or full."""
    return "." not in board or find_winning_line(board) is not None


def set_mark(board: str, cell: int, mark: str) -> str:
    """Return `board` with `mark` in `cell`."""
    return board[:cell] + mark + board[cell + 1 :]


def parse_board(text: str) -> str:
    """Return the legal, unfinished board typed as `text`: `.XO` or `012`, with any separators."""
    board = re.sub(r"[\s,;/|\[\]()]", "", text).upper().translate(str.maketrans("-_", ".."))
    if set(board) <= set("012"):
        board = board.translate(str.maketrans("012", MARKS))
    if len(board) != 9 or set(board) - set(MARKS):
        raise InputError(f"a board must be nine of . X O by rows, such as X...O...X, got {quote_value(text)}")
    if abs(board.count("X") - board.count("O")) > 1:
        raise InputError(f"board {board} is not legal: the counts of X and O may differ by at most one")
    if is_finished(board):
        raise InputError(f"board {board} is a finished game: there is no move to make")
    return board


@dataclass(frozen=True, eq=False, kw_only=True)
class TicTacToe(World):
    kind = "tictactoe"
    description = "tic-tac-toe"
    layout = Layout.BOARD
    parameters = (OPPONENT, LOSS_REWARD)
    state_noun = "board"
    state_noun_plural = "boards"
    is_built_in = True

    name: str = "tictactoe"
    title: str = "Tic-tac-toe"

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(_enumerate_boards().state_codes) + 1,)

    @property
    def action_names(self) -> tuple[str, ...]:
        return tuple("012345678")

    def decode_state(self, state: int) -> str:
        boards = _enumerate_boards()
        if state >= len(boards.state_codes):
            return "over"
        return "".join(MARKS[digit] for digit in boards.digits[boards.state_codes[state]])

    def parse_state(self, text: str) -> int:
        board = parse_board(text)
        if board.count("O") > board.count("X"):
            raise InputError(f"on board {board} it is X's turn, and the agent plays O")
        return int(_enumerate_boards().states[int(board.translate(str.maketrans(MARKS, "012"))[::-1], 3)])

    def get_task(self, settings: Settings, learner: type[LearnerTraits]) -> Task:
        return WIN_GAME

    def get_defaults(self, overrides: Overrides, learner: type[LearnerTraits]) -> dict[str, Any]:
        return {"gamma": 0.95, "epsilon": 1, "alpha": 1 if overrides.get("opponent") == "self" else "1/n^0.8"}

    def is_stochastic(self, settings: Settings) -> bool:
        return bool(settings.opponent != "self")

    def get_inapplicable_reason(self, name: str, settings: Settings, learner: type[LearnerTraits]) -> str | None:
        if name == "loss_reward" and settings.opponent == "self":
            return "loss_reward does not apply to self-play, where one side's loss is the other's win"
        if name == "algo" and learner.target_policy is not TargetPolicy.GREEDY and not learner.is_planner:
            return "tic-tac-toe requires a learner of the greedy policy, such as Q-learning"
        return None

    def build_mdp(self, settings: Settings) -> Mdp:
        if settings.opponent == "self":
            return build_self_play_mdp()
        return build_random_opponent_mdp(settings.loss_reward)


class _Boards(NamedTuple):
    """Tables indexed by the code of each of the 3^9 boards."""

    digits: Ints
    x_wins: Bools
    o_wins: Bools
    states: Ints
    state_codes: Ints
    """The inverse of `states`, for all but the finished state."""
    free_cells: Bools
    """A row for each of those states."""


@cache
def _enumerate_boards() -> _Boards:
    digits = np.indices((3,) * 9, np.int8).reshape(9, -1)[::-1]
    x_wins, o_wins = ((digits == mark)[np.array(LINES)].all(axis=1).any(axis=0) for mark in (_X, _O))
    x_excess = (digits == _X).sum(axis=0) - (digits == _O).sum(axis=0)
    codes = np.flatnonzero(((x_excess == 0) | (x_excess == 1)) & ~x_wins & ~o_wins & (digits == 0).any(axis=0))
    states = np.full(3**9, len(codes), np.uint32)
    states[codes] = np.arange(len(codes))
    return _Boards(np.ascontiguousarray(digits.T), x_wins, o_wins, states, codes, digits.T[codes] == 0)


def build_random_opponent_mdp(loss_reward: float = -1.0) -> Mdp:
    """Return the game against uniformly random replies, in which a loss has `loss_reward`.

    The opponent moves first in half the games.
    """
    boards = _enumerate_boards()
    codes, wins, fills = _apply_agent_moves()
    replies = (boards.digits[codes] == 0) & ~wins[:, None]
    replies[wins | fills, 0] = True  # A move that ends the game has one outcome, and no reply.
    pairs, cells = np.nonzero(replies)
    next_codes = codes[pairs] + ~(wins | fills)[pairs] * _X * _POWERS_OF_THREE[cells]
    next_states = boards.states[next_codes]
    results = [wins[pairs], boards.x_wins[next_codes], next_states == len(boards.state_codes)]
    terminations = np.select(results, [Termination.GOAL, Termination.FAILURE, Termination.NEUTRAL])
    rewards = np.select(results[:2], [1.0, loss_reward], 0.0)
    starts = boards.states[[0, *(_X * _POWERS_OF_THREE)]], np.array([1 / 2] + [1 / 18] * 9)
    return _assemble_mdp(replies.sum(axis=1), next_states, rewards, terminations, starts, discount_sign=1.0)


def build_self_play_mdp() -> Mdp:
    """Return the game in which the marks are swapped after each move, and one table plays both sides."""
    boards = _enumerate_boards()
    codes, wins, fills = _apply_agent_moves()
    next_states = boards.states[((3 - boards.digits[codes]) % 3) @ _POWERS_OF_THREE]
    terminations = np.select([wins, fills], [Termination.GOAL, Termination.NEUTRAL])
    starts = boards.states[:1], np.ones(1)
    return _assemble_mdp(np.ones(len(codes), int), next_states, wins * 1.0, terminations, starts, discount_sign=-1.0)


def _apply_agent_moves() -> tuple[Ints, Bools, Bools]:
    """Return, for each pair, the code after O's move, whether that wins, and whether it fills the board."""
    boards = _enumerate_boards()
    states, cells = np.nonzero(boards.free_cells)
    codes = boards.state_codes[states] + _O * _POWERS_OF_THREE[cells]
    return codes, boards.o_wins[codes], boards.free_cells.sum(axis=1)[states] == 1


def _assemble_mdp(
    outcome_counts: Ints,
    next_states: Ints,
    rewards: Array,
    terminations: Array,
    starts: tuple[Ints, Floats],
    discount_sign: float,
) -> Mdp:
    free_cells = _enumerate_boards().free_cells
    actions = np.nonzero(free_cells)[1].astype(np.int32)
    return Mdp(
        action_offsets=compute_offsets(np.append(free_cells.sum(axis=1), 0)),
        actions=actions,
        transition_offsets=compute_offsets(outcome_counts),
        probabilities=np.repeat(1 / outcome_counts, outcome_counts),
        next_states=next_states,
        rewards=rewards,
        terminations=terminations.astype(np.uint8),
        executed_actions=np.repeat(actions, outcome_counts),
        stop_values=np.append(np.full(len(free_cells), -np.inf), 0.0),
        goal_mask=np.zeros(len(free_cells) + 1, np.bool_),
        start_states=starts[0],
        start_probabilities=starts[1],
        discount_sign=discount_sign,
    )


# The targets are just below the most that a player who never loses can win: 99.479% and 91.640%.
WIN_GAME = WinGame(
    get_evaluation_mdp=cache(build_random_opponent_mdp),
    sides=frozendict(first=Side(slice(1), 0.99), second=Side(slice(1, None), 0.91)),
    max_turn_count=5,
)
