"""Moves on a flat grid beyond the plain four: diagonals, staying, and wind."""

import re

import numpy as np

from gridq.engine.core.arrays import Bools, Ints
from gridq.engine.settings.parsers import Parser

MOVE_OFFSETS = frozendict(
    {"down": (1, 0), "right": (0, 1), "up": (-1, 0), "left": (0, -1)}
    | {"down-right": (1, 1), "up-right": (-1, 1), "up-left": (-1, -1), "down-left": (1, -1), "stay": (0, 0)}
)
"""Rows and columns. Each set of moves is a prefix, so an action keeps its index when the set changes."""
ORTHOGONAL = "orthogonal"
MOVE_COUNTS = frozendict({ORTHOGONAL: 4, "king": 8, "king-stay": 9})
WIND_DEVIATIONS = (0, 1, -1)
"""What stochastic wind adds to a column's strength, with equal probabilities."""
NO_WIND = "0"


def _normalize_wind(text: str) -> str:
    parts = re.split(r"\s*,\s*|\s+", text.replace("\N{MINUS SIGN}", "-").strip("()[] "))
    strengths = [0] if text.lower() in ("off", "none", "no") else list(map(int, parts))
    if max(map(abs, strengths)) > 99:
        raise ValueError(text)
    return " ".join(map(str, strengths)) if any(strengths) else NO_WIND


WIND_STRENGTHS = Parser(
    "an integer in [-99, 99], or one for each column, such as '0 1 2 0'", _normalize_wind, "STRENGTHS"
)


def resize_wind(wind: str, column_count: int) -> str:
    """Return the value `wind` of the setting, cropped or padded with calm to `column_count`. Uniform wind stays."""
    strengths = wind.split()
    return wind if len(strengths) == 1 else _normalize_wind(" ".join([*strengths, *"0" * column_count][:column_count]))


def find_destinations(wall_mask: Bools, states: Ints, offset: tuple[int, int], strengths: Ints) -> tuple[Ints, Bools]:
    """Return where a move and then the wind take each of `states`, and whether the move meets a wall or an edge.

    Without walls that is the sum of both, clipped to the grid. Nothing passes through a wall.

    Args:
        wall_mask: In rows and columns.
        states: Where the move begins.
        offset: The move's rows and columns.
        strengths: For each of `states`, the rows by which the wind pushes upward.
    """
    row_count, column_count = wall_mask.shape
    rows, columns = np.divmod(states.astype(np.int32), column_count)
    new_rows, new_columns = (rows + offset[0]).clip(0, row_count - 1), (columns + offset[1]).clip(0, column_count - 1)
    hits_wall = wall_mask[new_rows, new_columns] | (wall_mask[new_rows, columns] & wall_mask[rows, new_columns])
    new_rows, new_columns = np.where(hits_wall, rows, new_rows), np.where(hits_wall, columns, new_columns)
    is_blocked = (new_rows != rows + offset[0]) | (new_columns != columns + offset[1])

    directions = -np.sign(strengths)
    # A move against the wind cancels one row of it, even where it is blocked.
    distances = np.abs(strengths) - ((new_rows == rows) & (directions * offset[0] < 0))
    for distance in range(min(distances.max(initial=0), row_count)):
        pushed_rows = (new_rows + directions * (distances > distance)).clip(0, row_count - 1)
        new_rows = np.where(wall_mask[pushed_rows, new_columns], new_rows, pushed_rows)
    return new_rows * column_count + new_columns, is_blocked
