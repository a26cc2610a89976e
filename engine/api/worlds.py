"""Worlds from Python objects."""

from collections.abc import Iterable, Sequence

import numpy as np
lazy from numpy.typing import ArrayLike

from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.formats.loader import parse_map
from gridq.engine.formats.npy import convert_array
from gridq.engine.settings.parsers import MAX_MAGNITUDE, REWARD
from gridq.engine.worlds.base import World
from gridq.engine.worlds.graph import Graph
from gridq.engine.worlds.grid.labyrinth import Labyrinth
from gridq.engine.worlds.grid.payoff import PayoffGrid


def labyrinth(cells: str | ArrayLike) -> World:
    """Return a labyrinth from `cells`: a map's text, its rows, or a table of 0 for floor and 1 for walls."""
    if isinstance(cells, list | tuple | np.ndarray) and _has_text_rows(cells):
        cells = "\n".join("".join(row) for row in cells)
    return parse_map(cells, kind=Labyrinth.kind) if isinstance(cells, str) else convert_array(cells, Labyrinth.kind)


def _has_text_rows(rows: Iterable[object]) -> bool:
    return all(isinstance(row, Iterable) and all(isinstance(cell, str) for cell in row) for row in rows)


def payoff_grid(payoffs: ArrayLike) -> World:
    """Return a payoff grid from `payoffs`, an array of one to eight dimensions."""
    return convert_array(payoffs, PayoffGrid.kind)


def graph(edges: Iterable[Sequence[object]]) -> World:
    """Return a graph from `edges`, each (from, to, weight), or (from, to) for a weight of 1."""
    if not isinstance(edges, Iterable) or not (rows := list(edges)):
        raise InputError(f"edges must be one or more of (from, to, weight), got {quote_value(edges)}")
    for index, edge in enumerate(rows):
        if not isinstance(edge, tuple | list | np.ndarray) or len(edge) not in (2, 3):
            raise InputError(f"edge {index} must be (from, to) or (from, to, weight), got {quote_value(edge)}")
    weights = np.array([_parse_weight(edge, index) for index, edge in enumerate(rows)], np.float64)
    return Graph.from_edges([str(edge[0]) for edge in rows], [str(edge[1]) for edge in rows], weights)


def _parse_weight(edge: Sequence[object], index: int) -> float:
    weight = edge[2] if len(edge) == 3 else 1
    if isinstance(weight, int | float) and abs(weight) <= MAX_MAGNITUDE:  # Spares a round trip through text.
        return weight
    return float(REWARD.parse_value(weight, f"the weight of edge {index}"))
