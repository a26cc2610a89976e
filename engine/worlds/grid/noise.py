"""Which move is executed when a move is selected."""

import numpy as np

from gridq.engine.core.arrays import Floats, Ints
from gridq.engine.core.errors import InputError


def get_slip_distribution(dimension_count: int, move_count: int, noise: float, slip: str) -> tuple[Ints, Floats]:
    """Return a row for each action with the moves that it may become, itself first, and each column's probability.

    Args:
        dimension_count: The number of the grid's axes.
        move_count: Two for each axis, or more on a flat grid with diagonals.
        noise: The probability that the move is redrawn.
        slip: "uniform" to redraw from all moves, "sideways" from the perpendicular ones.
    """
    if noise == 0:
        shifts, probabilities = [0], [1.0]
    elif slip == "uniform":
        shifts = list(range(move_count))
        probabilities = [1 - noise + noise / move_count] + [noise / move_count] * (move_count - 1)
    elif move_count > 2 * dimension_count:
        # The orthogonal moves and the diagonal ones each form a cycle of quarter turns. Staying cannot turn.
        moves = np.arange(move_count, dtype=np.int8)[:, None]
        turns = np.where(moves < 8, moves // 4 * 4 + (moves + np.array([0, 1, 3], np.int8)) % 4, moves)
        return turns, np.array([1 - noise, noise / 2, noise / 2])
    elif dimension_count > 1:
        shifts = [shift for shift in range(move_count) if shift != dimension_count]
        probabilities = [1 - noise] + [noise / (move_count - 2)] * (move_count - 2)
    else:
        raise InputError("a grid of one dimension has no sideways moves; use --slip uniform")
    return ((np.arange(move_count)[:, None] + shifts) % move_count).astype(np.int8), np.array(probabilities)
