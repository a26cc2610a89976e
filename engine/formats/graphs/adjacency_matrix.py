"""A graph as a square table: the entry in row i and column j is the weight of the edge from i to j."""

from contextlib import suppress

import numpy as np

from gridq.engine.core.arrays import Bools, Floats
from gridq.engine.core.errors import InputError
from gridq.engine.formats import rows
from gridq.engine.formats.base import Evidence, Format, Source, Strength
from gridq.engine.formats.graphs.edges import infer_direction
from gridq.engine.formats.square_matrix import SquareMatrix, split_matrix
from gridq.engine.formats.table_labels import fold_label
from gridq.engine.worlds.graph import Graph, validate_edge_count

_ABSENT_CELLS = frozenset({"", "-", "inf", "+inf", "infinity", "np.inf", "math.inf", "float(inf)", "∞", "nan", "none"})
_MAX_EDGE_LIST_WIDTH, _MAX_LINE_LENGTH = 3, 100_000


def find_evidence(source: Source) -> Evidence | None:
    """Look for a square with the same names on both sides, or with no edge on its diagonal and one at each vertex."""
    length = max(map(len, source.texts[:50] + source.texts[-50:]))
    if len(source.texts) > 50 + 3 * length or length > _MAX_LINE_LENGTH:
        return None  # It cannot be square, so a long edge list need not be split as a grid.
    with suppress(InputError):
        grid = source.grid
        shared_names = {*map(fold_label, grid.row_names)} & {*map(fold_label, grid.column_names)}
        if not all(map(rows.is_number, shared_names)):
            # Rewards, or else the diagonal holds data, as that of a Markov chain or of a game's payoffs does.
            has_data = grid.numbers is not None and not np.isin(grid.numbers.diagonal(), (-1, 0, 1)).all()
            is_certain = source.kind or not (has_data or {"-1", "0"} <= grid.distinct_cells)
            return Evidence(Strength.SIGNATURE if is_certain else Strength.MATCH, "the same names on both sides")
        if not grid.is_packed and not grid.outer_shape:
            return _find_matrix_evidence(split_matrix(source), source)
    return None


def parse_world(source: Source) -> Graph:
    """Return the graph in `source`. It is directed unless the matrix is symmetric."""
    matrix = split_matrix(source)
    weights = _parse_weights(matrix)
    is_edge, marker = _find_edges(weights)
    notes = [f"{marker} is read as no edge."]
    if (weights[is_edge] == 0).any():
        if not any("inf" in cell.lower() or cell == "∞" for cell in matrix.grid.distinct_cells):
            other = "-1" if marker == "-1" else "empty entries"
            cause = f"both 0 and {other} are off the diagonal, so 0 could be a weight or no edge"
            line_number = matrix.table[np.argwhere(is_edge & (weights == 0))[0, 0]].line_number
            raise InputError(f"{cause}; write inf for every missing edge", line=line_number)
        notes.append("0 off the diagonal is an edge of weight 0.")
    validate_edge_count(int(is_edge.sum()))
    if not is_edge.any():
        raise InputError("the matrix has no edges")
    graph = Graph(
        vertices=tuple(matrix.names),
        edges=np.argwhere(is_edge).astype(np.int32),
        weights=weights[is_edge],
        title=matrix.title,
        dialect="adjacency matrix",
        source_notes=tuple(notes),
    )
    return infer_direction(graph)


def _find_matrix_evidence(matrix: SquareMatrix, source: Source) -> Evidence | None:
    size, is_named = len(matrix.names), not any(map(rows.is_number, matrix.names))
    if source.kind and (size > _MAX_EDGE_LIST_WIDTH or matrix.grid.has_row_names):
        return Evidence(Strength.MATCH, "a square")
    diagonal = {row.cells[index].lower() for index, row in enumerate(matrix.table)} - _ABSENT_CELLS
    if not set(rows.parse_numbers([*diagonal], [0]).tolist()) <= {0, -1}:
        return None
    weights = _parse_weights(matrix)
    is_edge, marker = _find_edges(weights)
    has_negative_payoffs = np.isfinite(weights).all() and (weights[is_edge] < 0).any()
    if has_negative_payoffs or not (is_edge | is_edge.T).any(axis=0).all():
        return None
    if marker == "-1" and (weights[is_edge] == 0).any():
        return None  # A reward matrix, or payoffs.
    if np.array_equal(weights, weights.T):
        return Evidence(Strength.MATCH, "a symmetric square with no edge on its diagonal")
    # Many small mazes of 0 and 1 have a free diagonal, so that alone is no evidence.
    is_maze = marker == "0" and (weights[is_edge] == 1).all() and not (is_named or source.kind)
    if is_maze or size < 3 or np.count_nonzero(weights[is_edge]) < size - 1:
        return None
    return Evidence(Strength.MATCH, "a square with no edge on its diagonal")


def _parse_weights(matrix: SquareMatrix) -> Floats:
    """Return the entries, with infinity for each of `_ABSENT_CELLS`."""
    cells = [*row.cells for row in matrix.table]
    absent_cells = {cell for cell in set(cells) if cell.lower() in _ABSENT_CELLS}
    numbers = ["0" if cell in absent_cells else cell for cell in cells]
    weights = rows.parse_numbers(numbers, [row.line_number for row in matrix.table])
    weights[np.fromiter(map(absent_cells.__contains__, cells), np.bool_)] = np.inf
    return weights.reshape(len(matrix.table), -1)


def _find_edges(weights: Floats) -> tuple[Bools, str]:
    """Return which entries of `weights` are edges, and what marks the others."""
    is_off_diagonal = ~np.eye(len(weights), dtype=np.bool_)
    others = weights[is_off_diagonal]
    if np.isinf(others).any():
        return is_off_diagonal & np.isfinite(weights), "An empty or infinite entry"
    marker = -1 if set(others[others < 0].tolist()) == {-1} else 0
    return is_off_diagonal & (weights != marker), str(marker)


FORMAT = Format("adjacency-matrix", "an adjacency matrix", Graph.kind, find_evidence, parse_world)
