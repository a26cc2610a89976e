"""What the formats of graphs share."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from gridq.engine.core.errors import InputError
from gridq.engine.formats import rows
from gridq.engine.formats.base import Source
from gridq.engine.formats.rows import MAX_PREAMBLE_LINE_COUNT, Line, Row
from gridq.engine.worlds.graph import MAX_EDGE_COUNT, Graph, validate_edge_count

WEIGHT_NAME = r"(?i)weight|cost|distance|dist|length|w"


def list_data_lines(source: Source) -> list[Line]:
    """Return the lines of `source` that are neither blank nor comments. Raises InputError if they are too many."""
    if len(source.texts) > MAX_EDGE_COUNT:
        data_line_count = sum(text[:2] not in ("", "# ", "% ", "c ", "c") for text in source.texts)
        validate_edge_count(data_line_count - MAX_PREAMBLE_LINE_COUNT)
    return rows.drop_comments(source.lines)


def build_graph(table: list[Row], columns: list[int], width: int, **fields: Any) -> Graph:
    """Return the graph with `fields` and an edge for each row of `table`.

    A row has `width` cells, and `columns` are the indices of the tail, the head and any weight.
    """
    if not table:
        raise InputError("the file has no edges; write a line of from, to and weight for each")
    for row in table:
        if len(row.cells) != width or not (row.cells[columns[0]] and row.cells[columns[1]]):
            names = "from, to and weight" if len(columns) == 3 else "from and to"
            raise InputError(f"an edge has {width} fields here ({names}), and this line does not", line=row.line_number)
    tails, heads, *rest = ([row.cells[column] for row in table] for column in columns)
    weights = rows.parse_numbers(rest[0], [row.line_number for row in table]) if rest else np.ones(len(table))
    return Graph.from_edges(tails, heads, weights, **fields)


def infer_direction(graph: Graph) -> Graph:
    """Return `graph`, whose format lists each vertex's outgoing edges, as directed unless all have a reverse."""
    tails, heads = graph.edges.T.astype(np.int64)
    keys = [first * len(graph.vertices) + second for first, second in ((tails, heads), (heads, tails))]
    orders = [np.lexsort((graph.weights, each)) for each in keys]
    forward, backward = (np.stack([key[order], graph.weights[order]]) for key, order in zip(keys, orders, strict=True))
    if np.array_equal(forward, backward):
        return replace(
            graph, edges=graph.edges[tails <= heads], weights=graph.weights[tails <= heads], is_symmetric=True
        )
    notes = (*graph.source_notes, "Some edges have no reverse of the same weight, so directed is on by default.")
    return replace(graph, default_settings=frozendict(directed=True), source_notes=notes)


def validate_neighbors(vertices: Collection[str], heads: Collection[str], line_number: int) -> None:
    """Raise InputError, at `line_number`, if the keys `vertices` are the fields of a record with the values `heads`."""
    if len(vertices) > 1 and not any(map(rows.is_number, vertices)) and all(map(rows.is_number, heads)):
        raise InputError(
            "the keys are names but all their neighbors are numbers, so this is no graph", line=line_number
        )
    if "start" in vertices and "goal" in vertices and "goal" not in heads:
        cause = "start and goal look like settings; put start = ... and goal = ... between two lines of +++"
        raise InputError(cause, line=line_number)


def validate_declared_count(declared: int, actual: int, line_number: int) -> None:
    """Raise InputError unless the `actual` number of edges is that `declared` at `line_number`."""
    if declared != actual:
        hint = "; is the file truncated?" * (actual < declared)
        raise InputError(f"{declared:,} edges are declared but {actual:,} follow{hint}", line=line_number)
