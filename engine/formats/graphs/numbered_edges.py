"""The bulk of a long edge list whose vertices are numbers, read with no Python object for each line."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gridq.engine.core.arrays import Floats
from gridq.engine.settings.parsers import MAX_MAGNITUDE
from gridq.engine.worlds.graph import Graph, validate_edge_count

_MAX_NUMBER_RATIO = 16
"""Of the largest vertex number to the count of rows, so that an array can be indexed by that number."""
_LEADING_ZERO = re.compile(rb"0(?<![\d.]0)\d")


def parse_number_rows(
    texts: Sequence[str], separator: str | None, width: int, vertex_columns: list[int]
) -> Floats | None:
    """Return the lines `texts` as rows of `width` numbers between `separator`s; None if they hold anything else.

    A vertex's name is its spelling, so those in `vertex_columns` must be digits with no leading zero.
    """
    data = "\n".join(texts).encode(errors="replace")
    if not data.strip() or data.translate(None, b"0123456789.,; \t\n") or _LEADING_ZERO.search(data):
        return None
    dtype = np.dtype([(str(column), int if column in vertex_columns else float) for column in range(width)])
    try:
        records = np.loadtxt(texts, dtype, delimiter=separator, ndmin=1)
    except ValueError:
        return None
    numbers = np.column_stack([records[str(column)] for column in range(width)]).astype(np.float64, copy=False)
    is_valid = numbers.max() <= MAX_MAGNITUDE and numbers[:, vertex_columns].max() <= _MAX_NUMBER_RATIO * len(numbers)
    return numbers if is_valid else None


def append_edges(graph: Graph, numbers: Floats) -> Graph:
    """Return `graph` with an edge for each row of `numbers`: the tail, the head and any weight."""
    validate_edge_count(len(graph.edges) + len(numbers))
    labels = numbers[:, :2].astype(np.intp).ravel()
    indices = np.full(labels.max() + 1, -1, np.int32)
    for index, name in enumerate(graph.vertices):
        if re.fullmatch("0|[1-9][0-9]{0,17}", name) and int(name) < len(indices):
            indices[int(name)] = index
    positions, first_positions = np.arange(len(labels)), np.full(len(indices), len(labels))
    np.minimum.at(first_positions, labels, positions)
    new_labels = labels[np.sort(first_positions[(first_positions < len(labels)) & (indices < 0)])]
    indices[new_labels] = len(graph.vertices) + np.arange(len(new_labels))
    return replace(
        graph,
        vertices=(*graph.vertices, *map(str, new_labels.tolist())),
        edges=np.concat([graph.edges, indices[labels].reshape(-1, 2)]),
        weights=np.append(graph.weights, numbers[:, 2] if numbers.shape[1] > 2 else np.ones(len(numbers))),
    )
