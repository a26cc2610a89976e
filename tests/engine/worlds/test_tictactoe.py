import pytest
from support import find_winner, list_successors

from gridq import engine
from gridq.engine.worlds.tictactoe import EMPTY_BOARD, TicTacToe, parse_board


def enumerate_boards(first):
    """Every board of every game, by the rules alone."""
    boards, frontier, mark = {}, {EMPTY_BOARD}, first
    while frontier:
        boards |= dict.fromkeys(frontier, mark)
        frontier = {
            next_board for board in frontier if not find_winner(board) for next_board in list_successors(board, mark)
        }
        mark = "X" if mark == "O" else "O"
    return boards


def test_state_counts_match_published_values():
    boards = enumerate_boards("O")
    final = [find_winner(board) for board in boards if find_winner(board) or "." not in board]
    assert (len(boards), len(final)) == (5478, 958)
    assert (final.count("O"), final.count("X"), final.count(None)) == (626, 316, 16)
    world, mdp = TicTacToe(), engine.start("tictactoe").problem.mdp
    for first, pairs in (("O", 8631), ("X", 7536)):
        own = [
            board
            for board, mark in enumerate_boards(first).items()
            if mark == "O" and not find_winner(board) and "." in board
        ]
        assert (
            sum(board.count(".") for board in own)
            == sum(mdp.action_counts[world.parse_state(board)] for board in own)
            == pairs
        )
    assert mdp.pair_count == 8631 + 7536


@pytest.mark.parametrize(
    ("board", "cause"), [("XO", "nine"), ("XXXX.....", "not legal"), ("XXXOO....", "finished"), ("ABCDEFGHI", "nine")]
)
def test_invalid_boards(board, cause):
    with pytest.raises(engine.InputError, match=cause):
        parse_board(board)
