"""A graph as a Python or JSON dictionary: `{"A": {"B": 2}}`, `{"A": [("B", 2)]}` or, unweighted, `{"A": ["B"]}`."""

import re
import warnings
lazy import ast

from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.formats import rows
from gridq.engine.formats.base import Evidence, Format, Source, Strength
from gridq.engine.formats.graphs.edges import infer_direction, validate_neighbors
from gridq.engine.formats.rows import MAX_PREAMBLE_LINE_COUNT, Line
from gridq.engine.formats.titles import get_title
from gridq.engine.worlds.graph import Graph

_OPENING = r"""\s*(?:\w+\s*=\s*)?\{\s*(?:$|#|["'\d][^,}]*:)"""
_MAX_LENGTH = 5_000_000
"""Python's parser needs about 100 bytes of memory for each character."""


def find_evidence(source: Source) -> Evidence | None:
    """Look for a line that opens a dictionary."""
    return Evidence(Strength.SIGNATURE, "a dictionary") if _find_opening(source) else None


def parse_world(source: Source) -> Graph:
    """Return the graph in `source`. It is directed unless each edge has its reverse."""
    if not (opening := _find_opening(source)):
        raise InputError("the dictionary must begin with {")
    text = "{" + "\n".join(source.texts[opening.number - source.first_line_number :]).partition("{")[2]
    graph = _parse_literal(text, opening.number)
    edges = []
    for tail, neighbors in graph.items():
        if not isinstance(neighbors, dict | list | tuple):
            cause = f"the neighbors of {quote_value(tail)} must be a list or a dictionary, got {quote_value(neighbors)}"
            raise InputError(cause, line=opening.number)
        for neighbor in neighbors.items() if isinstance(neighbors, dict) else neighbors:
            is_pair = isinstance(neighbors, dict) or (isinstance(neighbor, list | tuple) and len(neighbor) == 2)
            head, weight = neighbor if is_pair else (neighbor, 1)
            if not isinstance(tail, str | int) or not isinstance(head, str | int):
                cause = f"a vertex must be a string or an integer, got an edge {quote_value((tail, head))}"
                raise InputError(cause, line=opening.number)
            edges.append((str(tail), str(head), str(weight)))
    if not edges:
        raise InputError("the dictionary has no edges", line=opening.number)
    tails, heads, weights = zip(*edges, strict=True)
    title = get_title([line.text for line in source.sample if line.number < opening.number])
    numbers, vertices = rows.parse_numbers(list(weights), [opening.number]), list(map(str, graph))
    validate_neighbors(vertices, heads, opening.number)
    return infer_direction(Graph.from_edges(tails, heads, numbers, vertices, title=title, dialect="adjacency dict"))


def _find_opening(source: Source) -> Line | None:
    return next((line for line in source.sample[:MAX_PREAMBLE_LINE_COUNT] if re.match(_OPENING, line.text)), None)


def _parse_literal(text: str, line_number: int) -> dict[object, object]:
    if len(text) > _MAX_LENGTH:
        raise InputError(f"a dictionary is over the limit of {_MAX_LENGTH:,} characters; write an edge list instead")
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(text.rstrip("; \t\n"))
    except SyntaxError as error:
        raise InputError(
            f"this is not a valid dictionary ({error.msg})", line=line_number + (error.lineno or 1) - 1
        ) from None
    except ValueError, TypeError, RecursionError, MemoryError:
        value = None
    if not isinstance(value, dict):
        raise InputError("this is not a dictionary of plain names and numbers", line=line_number)
    return value


FORMAT = Format("adjacency-dict", "a dictionary of neighbors", Graph.kind, find_evidence, parse_world)
