"""The reward matrix of Q-learning tutorials: a row for each state, a column for each next state, -1 for no action."""

from contextlib import suppress

import numpy as np

from gridq.engine.core.arrays import Floats
from gridq.engine.core.errors import InputError
from gridq.engine.formats import rows
from gridq.engine.formats.base import Evidence, Format, Source, Strength
from gridq.engine.formats.square_matrix import SquareMatrix, split_matrix
from gridq.engine.worlds.decision_process import DecisionProcess, RewardMatrix
from gridq.engine.worlds.process_builder import Transitions, build_process

_NO_ACTION = -1


def find_evidence(source: Source) -> Evidence | None:
    """Look for a square in which every row has both -1 and an action, and some actions pay 0."""
    if source.kind:
        return Evidence(Strength.WEAK, "a table")
    if source.grid.is_packed or not any(
        cell.startswith(("-1", "−1")) for row in source.grid.table[:2] for cell in row.cells
    ):
        return None
    with suppress(InputError):
        numbers = source.grid.numbers
        if numbers is not None and numbers.min() == _NO_ACTION and _has_marks(_parse_rewards(split_matrix(source))):
            return Evidence(Strength.MATCH, "a square with -1 for no action")
    return None


def parse_world(source: Source) -> DecisionProcess:
    """Return the MDP in `source`, whose states may have labels."""
    matrix = split_matrix(source)
    rewards = _parse_rewards(matrix)
    states, next_states = np.nonzero(rewards != _NO_ACTION)
    transitions = Transitions(states, next_states, next_states, np.ones(len(states)), rewards[states, next_states])
    return build_process(matrix.names, matrix.names, transitions, RewardMatrix, title=matrix.title)


def _parse_rewards(matrix: SquareMatrix) -> Floats:
    cells = [*row.cells for row in matrix.table]
    return rows.parse_numbers(cells, [row.line_number for row in matrix.table]).reshape(len(matrix.table), -1)


def _has_marks(rewards: Floats) -> bool:
    """The rewards are for entering one state, or else each action has its reverse."""
    is_action = rewards != _NO_ACTION
    return bool(
        len(rewards) > 2
        and (is_action.any(axis=1) & ~is_action.all(axis=1)).all()
        and rewards[is_action].min() == 0
        and ((rewards > 0).any(axis=0).sum() == 1 or (is_action == is_action.T).all())
        and is_action.diagonal().sum() <= len(rewards) / 2
    )


FORMAT = Format("reward-matrix", "a reward matrix", RewardMatrix.kind, find_evidence, parse_world)
