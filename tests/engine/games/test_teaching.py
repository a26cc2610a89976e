import pytest

from gridq import engine
from gridq.engine.games.agent import Agent
from gridq.engine.games.game import Game
from gridq.engine.games.teaching import learn_from_game


@pytest.mark.parametrize(
    ("game", "opponent", "expected"),
    [
        (Game(moves=(6, 0, 7, 1, 8)), "random", [("O.....XX.", 1, -10), ("......X..", 0, 0)]),
        (
            Game(first_player="O", moves=(0, 6, 1, 7, 2)),
            "random",
            [("OO....XX.", 2, 1), ("O.....X..", 1, 0.95), (".........", 0, 0.95**2)],
        ),
        (Game("XOXXOO.X.", "O", (8, 6)), "random", [("XOXXOO.X.", 8, -10)]),
        (Game("XOXXOO.X.", "O", (6, 8)), "random", [("XOXXOO.X.", 6, 0)]),
        (Game("O.....XX.", "O", (1, 8)), "self", [("XX....OO.", 8, 1), ("O.....XX.", 1, -0.95)]),
        (Game("OO.O..XX.", "X", (8,)), "random", []),
    ],
)
def test_updates_match_those_computed_by_hand(game, opponent, expected):
    timeline = engine.Timeline(engine.start("tictactoe", opponent=opponent))
    updates = [update.progress.last for update in learn_from_game(timeline, game)]
    world = timeline.run.problem.world
    assert [(world.decode_state(each.state), each.action, each.new) for each in updates] == expected
    assert timeline.run.episodes == bool(expected)


def play_trick(agent, cells, first_player):
    """Return the game in which X plays `cells` for as long as they are free."""
    game, cells = Game(first_player=first_player), list(cells)
    while not game.result:
        if game.current_player == "O":
            game = game.apply_move(agent.move(game.board))
        elif cells and game.board[cells[0]] == ".":
            game = game.apply_move(cells.pop(0))
        else:
            break
    return game


@pytest.mark.parametrize("opponent", ["random", "self"])
@pytest.mark.parametrize("game_count", [0, 3000])
@pytest.mark.parametrize(("side", "first_player"), [("first", "O"), ("second", "X")])
def test_a_trick_stops_working_after_a_few_losses(opponent, game_count, side, first_player):
    timeline = engine.Timeline(engine.start("tictactoe", opponent=opponent))
    timeline.advance_to(episodes=game_count)
    cells = Agent(timeline.run.table).deterministic_referee.find_losing_game(side)[side == "first" :: 2]
    loss_count = 0
    while loss_count < 10 and (game := play_trick(Agent(timeline.run.table), cells, first_player)).result == "X":
        learn_from_game(timeline, game)
        loss_count += 1
    assert 1 <= loss_count <= 5
