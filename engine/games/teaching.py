"""Learning from a game of tic-tac-toe that a person has played against the agent."""

from typing import Any, NamedTuple

from gridq.engine.analysis.progress import Progress
from gridq.engine.games.game import Game
from gridq.engine.training.timeline import Timeline


class MoveUpdate(NamedTuple):
    move_index: int
    progress: Progress
    """The run straight after the update, which is its `last`."""


def learn_from_game(timeline: Timeline[Any], game: Game) -> list[MoveUpdate]:
    """Take a manual step on `timeline` for each move of the finished `game` that its table has a value for.

    The last move is first, so that the result propagates through all of them at once. Q-learning is off-policy, so
    any order is valid.
    """
    problem, updates = timeline.run.problem, []
    world, is_self_play = problem.world, problem.settings.opponent == "self"
    for index in reversed(range(len(game.moves))):
        before = game.truncate_moves(index)
        if is_self_play or before.current_player == "O":
            after = game.truncate_moves(index + (1 if is_self_play else 2))
            next_state = world.size - 1 if after.result else after.normalized_board
            timeline.take_action(game.moves[index], next_state, start_state=before.normalized_board)
            updates.append(MoveUpdate(index, Progress.from_run(timeline.run)))
    return updates
