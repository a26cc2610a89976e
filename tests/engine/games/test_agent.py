from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from support import find_winner, list_successors, run_minimax

from gridq import engine
from gridq.engine.games.agent import create_minimax_agent
from gridq.engine.games.game import Game
from gridq.engine.worlds.tictactoe import EMPTY_BOARD, TicTacToe


def search_rates(agent, side):
    """Rates against random play by plain recursion, as a check on the referee."""

    @cache
    def compute_rates(board, mark):
        if find_winner(board) or "." not in board:
            return np.array([find_winner(board) == result for result in ("O", None, "X")], float)
        if mark == "X":
            return np.mean([compute_rates(next_board, "O") for next_board in list_successors(board, "X")], axis=0)
        return np.mean(
            [compute_rates(f"{board[:cell]}O{board[cell + 1 :]}", "X") for cell in agent.get_greedy_moves(board)],
            axis=0,
        )

    return compute_rates(EMPTY_BOARD, "O" if side == "first" else "X")


@pytest.mark.parametrize("games", [0, 3000, None])
@pytest.mark.parametrize("side", ("first", "second"))
def test_referee_matches_exhaustive_search(games, side):
    agent = engine.tictactoe(games)
    rates, moves = search_rates(agent, side), agent.referee.find_losing_game(side)
    assert agent.referee.get_rates(side) == pytest.approx(tuple(rates))
    assert agent.referee.unbeatable(side) == (games is None) == (moves is None) == (rates[2] == 0)
    game = Game(first_player="O" if side == "first" else "X")
    for cell in moves or []:
        assert game.current_player == "X" or cell in agent.get_greedy_moves(game.board)
        game = game.apply_move(cell)
    assert game.result == ("X" if moves else None)


def test_the_referee_finds_one_bad_move_among_ties():
    table = create_minimax_agent().table
    assert all(map(engine.Agent(table).referee.unbeatable, ("first", "second")))
    q, pairs = table.action_values.copy(), table.mdp.get_pairs(TicTacToe().parse_state("X........"))
    q[pairs[0]] = q[pairs[3]]  # An edge beside the corner now ties with the centre.
    referee = engine.Agent(engine.Table(table.problem, replace(table.value_function, action_values=q))).referee
    assert referee.unbeatable("first")
    assert referee.find_losing_game("second")[:2] == [0, 1]


def test_self_play_solves_to_minimax():
    table, world = create_minimax_agent().table, TicTacToe()
    assert all(
        np.sign(table.state_values[state]) == run_minimax(world.decode_state(state), "O")
        for state in range(world.size - 1)
    )


@pytest.mark.parametrize("seed", range(8))
def test_the_default_agent(seed):
    agent = engine.tictactoe(seed=seed)
    first, second = (search_rates(agent, side) for side in ("first", "second"))
    assert first[2] == second[2] == 0
    assert first[0] >= 0.99
    assert second[0] >= 0.91


def test_self_play_becomes_unbeatable():
    agent = engine.tictactoe(opponent="self")
    assert [search_rates(agent, side)[2] for side in ("first", "second")] == [0, 0]


def test_loss_reward_determines_whether_the_optimum_can_lose():
    small_penalty, large_penalty = (
        engine.Agent(engine.solve("tictactoe", loss_reward=cost)).referee for cost in (-1, -10)
    )
    assert small_penalty.unbeatable("first")
    assert small_penalty.get_rates("second")[::2] == pytest.approx((0.929, 0.0042), abs=2e-4)
    assert [large_penalty.get_rates(side).win for side in ("first", "second")] == pytest.approx(
        [0.99479, 0.91640], abs=1e-5
    )


def test_position_query():
    agent = engine.tictactoe()
    assert agent.move("XX. OO. ...") == 5
    assert agent.move("110 020 000") == 2
    assert [value is None for value in agent.q("XX..O....")] == [mark != "." for mark in "XX..O...."]


@pytest.mark.parametrize("seed", range(3))
def test_the_default_agent_blocks_on_every_board_that_is_not_lost(seed):
    agent = engine.tictactoe(seed=seed)
    world = agent.table.problem.world
    for board in map(world.decode_state, range(world.size - 1)):
        if run_minimax(board, "O") >= 0:
            for move in agent.get_greedy_moves(board):
                after_move = board[:move] + "O" + board[move + 1 :]
                assert find_winner(after_move) or "X" not in map(find_winner, list_successors(after_move, "X")), board
