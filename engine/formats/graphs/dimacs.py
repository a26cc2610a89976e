"""A graph in a DIMACS format: `p sp N M` with arcs `a u v w`, or `p edge N M` with undirected edges `e u v`."""

import re

from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.formats.base import Evidence, Format, Source, Strength
from gridq.engine.formats.graphs.edges import build_graph, list_data_lines, validate_declared_count
from gridq.engine.formats.rows import Line, Row
from gridq.engine.formats.titles import get_title
from gridq.engine.worlds.graph import Graph, validate_edge_count

_PROBLEM_LINE = r"(?i)\s*p\s+(sp|edges?|col)\s+(\d{1,18})\s+(\d{1,18})\s*"


def find_evidence(source: Source) -> Evidence | None:
    """Look for the problem line."""
    return Evidence(Strength.SIGNATURE, "its problem line") if _find_problem_line(source) else None


def parse_world(source: Source) -> Graph:
    """Return the graph in `source`, after checking it against the counts of its problem line."""
    if not (found := _find_problem_line(source)):
        raise InputError("a DIMACS file must have a line such as p sp 4 5 or p edge 4 5")
    problem_line, problem = found
    is_directed, vertex_count, edge_count = problem[1].lower() == "sp", int(problem[2]), int(problem[3])
    validate_edge_count(edge_count)
    edge_type, table, titles = "a" if is_directed else "e", [], []
    for line in list_data_lines(source):
        line_type, *cells = line.text.split() or ["c"]
        if line_type.lower() == edge_type:
            table.append(Row(line.number, cells))
        elif line_type.lower() != "c" and line.number < problem_line.number:
            titles.append(line.text)
        elif line_type.lower() != "c" and line.number != problem_line.number:
            raise InputError(f"a line of this DIMACS file must start with c or {edge_type}", line=line.number)
    # Some coloring benchmarks list each edge in both directions, and count it once.
    pairs = set() if is_directed or len(table) != 2 * edge_count else {frozenset(row.cells[:2]) for row in table}
    validate_declared_count(edge_count, len(pairs or table), problem_line.number)
    width = 3 if is_directed or (table and len(table[0].cells) > 2) else 2
    settings = frozendict(directed=True) if is_directed else frozendict()
    graph = build_graph(
        table, [*range(width)], width, title=get_title(titles), dialect="dimacs", default_settings=settings
    )
    for name in graph.vertices:
        if not (name.isdecimal() and len(name) < 19 and int(name) <= vertex_count):
            cause = f"{vertex_count:,} vertices are declared, so {quote_value(name)} is not one of them"
            raise InputError(cause, line=next(row.line_number for row in table if name in row.cells[:2]))
    return graph


def _find_problem_line(source: Source) -> tuple[Line, re.Match[str]] | None:
    lines = (line for line in source.head if line.text.lstrip()[:1] in ("p", "P"))
    return next(((line, match) for line in lines if (match := re.fullmatch(_PROBLEM_LINE, line.text))), None)


FORMAT = Format("dimacs", "a DIMACS graph", Graph.kind, find_evidence, parse_world)
