"""A graph with a line for each edge: from, to and perhaps a weight. A title, counts or a header may come first."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.formats import rows
from gridq.engine.formats.base import Evidence, Format, Source, Strength
from gridq.engine.formats.dialects import find_matching_dialects
from gridq.engine.formats.graphs.edges import WEIGHT_NAME, build_graph, list_data_lines, validate_declared_count
from gridq.engine.formats.graphs.numbered_edges import append_edges, parse_number_rows
from gridq.engine.formats.rows import MAX_PREAMBLE_LINE_COUNT, Line, Row, is_number
from gridq.engine.formats.titles import validate_title
from gridq.engine.worlds.graph import MAX_EDGE_COUNT, Graph

_COLUMN_NAMES = (
    r"from|source|src|start|origin|tail|u|node_?1|vertex_?1",
    r"to|target|dst|dest|destination|end|head|v|node_?2|vertex_?2",
    WEIGHT_NAME,
)
_HEAD_LINE_COUNT = 1000
_INDEX_NAME = r"(?i)|id|index|unnamed: 0"
_DIRECTED_LINE = r"(?i)\W*directed( graph\b.*| weighted)?\W*"
_MAZE_SYMBOLS = frozenset("SGHF")


def find_evidence(source: Source) -> Evidence | None:
    """Look for a header, for named vertices, or for two or three columns that begin with two of integers."""
    table = rows.split_rows(source.sample, rows.detect_separator(source.sample))
    if any(map(_parse_header, table[:3])) or _has_named_vertices(table):
        return Evidence(Strength.SIGNATURE, "its names")
    widths = [len(row.cells) for row in table if all(cell.isdecimal() for cell in row.cells[:2])]
    if source.kind:
        return Evidence(Strength.MATCH if set(widths[2:] or widths) in ({2}, {3}) else Strength.WEAK, "rows of edges")
    if not set(widths[2:]) <= {2, 3} or source.grid.is_literal:
        return None
    if (numbers := source.grid.numbers) is None:
        has_counts = len(widths) > 2 and len(set(widths[2:])) == 1 and widths[0] < widths[-1]
        return Evidence(Strength.WEAK, "rows of edges under their counts") if has_counts else None
    ends = numbers[:, :2]
    if numbers.shape[1] not in (2, 3) or np.isin(numbers, (0, 1)).all() or not ((ends >= 0) & (ends % 1 == 0)).all():
        return None
    if numbers.shape[1] == 3:
        return Evidence(Strength.MATCH, "two columns of integers, then weights")
    is_simple = len(np.unique(ends, axis=0)) == len(ends) > 2 and (ends[1:, 0] != ends[1:, 1]).all()
    is_connected = len(np.unique(ends)) <= len(ends) + 1
    return Evidence(Strength.MATCH, "distinct pairs of recurring integers") if is_simple and is_connected else None


def parse_world(source: Source) -> Graph:
    """Return the graph in `source`, after checking it against any counts."""
    if 2 * _HEAD_LINE_COUNT < len(source.texts) <= MAX_EDGE_COUNT + _HEAD_LINE_COUNT:
        head = rows.drop_comments(rows.number_lines(source.texts[:_HEAD_LINE_COUNT], source.first_line_number))
        with suppress(InputError):  # It is reported below, in the context of the whole file.
            if len(head) > _HEAD_LINE_COUNT // 2:
                return _parse_lines(source, head, source.texts[_HEAD_LINE_COUNT:])
    return _parse_lines(source, list_data_lines(source))


def _parse_lines(source: Source, lines: list[Line], number_texts: Sequence[str] = ()) -> Graph:
    """Return the graph in the data `lines` of `source`, and then in `number_texts`, which must hold only numbers."""
    separator = rows.detect_separator(lines)
    table = rows.split_rows(lines, separator)
    if table and {"->", "--", "<->", "→"} & set(table[-1].cells):
        cause = "write edges without arrows, as A B 1; --directed makes them one-way"
        raise InputError(cause, line=table[-1].line_number)
    width = 3 if any(len(row.cells) > 2 and is_number(row.cells[2]) for row in table[-3:]) else 2
    columns, titles = list(range(width)), []
    notes: list[str] = []
    count_rows: list[Row] = []
    for _ in range(min(MAX_PREAMBLE_LINE_COUNT, len(table) - 1)):
        cells = table[0].cells
        if header_columns := _parse_header(table[0]):
            del table[0]
            columns, width = _drop_text_weights(header_columns, cells, table[0]), len(cells)
            notes += _describe_columns(cells, columns)
            break
        if len(cells) < width and all(cell.isdecimal() and len(cell) < 19 for cell in cells):
            count_rows.append(table.pop(0))
        elif not count_rows and _is_title(cells, width, table[1:10_000]):
            titles.append(table.pop(0))
            validate_title(Line(titles[-1].line_number, " ".join(cells)))
        else:
            break
    is_plain = number_texts and width == len(columns) and not titles
    numbers = parse_number_rows(number_texts, separator, width, columns[:2]) if is_plain else None
    # Only the whole table shows whether a title is one, or whether the first row holds the counts.
    if number_texts and (numbers is None or table[0].cells[1:] == [str(len(table) + len(numbers) - 1)]):
        raise InputError("the edges must be read line by line")
    notes += [_describe_skipped_row(row, "a title") for row in titles if _resembles_edge(row.cells, width)]
    if width == 2 and not (count_rows or number_texts) and _has_count_pair(table):
        count_rows.append(table.pop(0))
        notes.append(_describe_skipped_row(count_rows[0], "the counts of vertices and edges"))
    title = " ".join(titles[0].cells) if titles else ""
    graph = build_graph(table, columns, width, title=title, dialect="edge list")
    graph = graph if numbers is None else append_edges(graph, numbers[:, columns])
    if _declares_direction(source, table, columns):
        graph = replace(graph, default_settings=frozendict(directed=True))
        notes.append("The file says that its edges are directed, so directed is on by default.")
    return replace(graph, source_notes=(*notes, *_check_counts(count_rows, graph)))


def _has_named_vertices(table: list[Row]) -> bool:
    """Return whether most rows of `table` are edges between names that a maze would not have as cells."""
    edges = [row.cells for row in table if len(row.cells) == 3 and is_number(row.cells[2])]
    if not edges:  # Without weights, only names that recur tell edges from prose.
        edges = [row.cells for row in table if len(row.cells) == 2 and all(map(str.isalnum, row.cells))]
        if len(edges) < max(len(table) - 2, 2) or len({*edge for edge in edges}) == 2 * len(edges):
            return False
        symbols = set("".join(cell.upper() for row in table[-len(edges) :] for cell in row.cells))
        if find_matching_dialects(dict.fromkeys(symbols, 2), {}):  # A maze whose floor is spaces.
            return False
    names = {*edge[:2] for edge in edges}
    alphabetic_names = {name.upper() for name in names if re.search(r"[^\W\d_]", name) and not is_number(name)}
    return (
        2 * len(edges) >= len(table) > 0
        and 2 * len(alphabetic_names) > len(names)
        and not alphabetic_names <= _MAZE_SYMBOLS
        and not names & set(".#0_")
        and not set(table[-1].cells) & set(".#_")
        and (len(edges) > 1 or edges[0] is table[-1].cells or len(table[-1].cells) == 2)  # Or it is a title.
    )


def _parse_header(row: Row) -> list[int] | None:
    """If `row` is a header, return the column indices of the tail, the head and any weight."""
    tail, head, weight = (
        next((index for index, cell in enumerate(row.cells[:20]) if re.fullmatch(pattern, cell, re.IGNORECASE)), None)
        for pattern in _COLUMN_NAMES
    )
    if tail is None or head is None or any(map(is_number, row.cells)):
        return None
    if weight is not None:
        return [tail, head, weight]
    others = [index for index, cell in enumerate(row.cells) if not re.fullmatch(_INDEX_NAME, cell)]
    others = [index for index in others if index not in (tail, head)]
    return [tail, head, *others] if not others or others == [max(tail, head) + 1] else None


def _drop_text_weights(columns: list[int], headings: Sequence[str], first_edge: Row) -> list[int]:
    """A column of words is no weight, unless its heading says so."""
    is_text = all(
        cell.isalpha() and not is_number(cell) for index in columns[2:] for cell in first_edge.cells[index:][:1]
    )
    return columns[:2] if is_text and not re.fullmatch(WEIGHT_NAME, headings[columns[-1]]) else columns


def _describe_columns(headings: Sequence[str], columns: list[int]) -> Iterator[str]:
    for index, heading in enumerate(headings):
        if index not in columns and not re.fullmatch(f"{_INDEX_NAME}|type", heading):
            yield f"The column {quote_value(heading)} is ignored."
        elif index in columns[2:] and not re.fullmatch(WEIGHT_NAME, heading):
            yield f"The column {quote_value(heading)} is read as the weight."


def _declares_direction(source: Source, edges: list[Row], columns: list[int]) -> bool:
    """Return whether a line above `edges` says "directed", as SNAP's do, or a column of theirs, as Gephi's does."""
    if any(re.fullmatch(_DIRECTED_LINE, line.text) for line in source.head if line.number < edges[0].line_number):
        return True
    others = [index for index in range(len(edges[0].cells)) if index not in columns]
    flags = [any(row.cells[index].lower() == "directed" for index in others) for row in edges] if others else [False]
    if len(set(flags)) > 1:
        cause = "only some edges are Directed; mark all so, and list each other edge in both directions"
        raise InputError(cause, line=edges[flags.index(False)].line_number)
    return flags[0]


def _resembles_edge(cells: Sequence[str], width: int) -> bool:
    """Return whether the title with `cells` could be an edge of `width`, perhaps with spaces in its names."""
    return 1 < len(cells) <= width + 1 or (len(cells) > width == 3 and is_number(cells[-1]))


def _is_title(cells: Sequence[str], width: int, edges: list[Row]) -> bool:
    """Return whether `cells` can be neither one of the `edges` of `width` below, nor such an edge with a typo."""
    names = {*row.cells[:2] for row in edges if len(row.cells) >= width}
    if len(cells) > width + 1:  # An edge may be followed by a remark.
        return not (
            names & set(cells[:2]) and all(map(is_number, cells[2:width])) and (width == 3 or cells[2][:1] in "#%/")
        )
    if names & set(cells[:2] if len(cells) <= width else cells[:-1]):
        return False
    has_words = any(len(cell) > 2 and cell.isalpha() for cell in cells)
    if has_words and (_parse_header(edges[0]) or all(map(str.isdecimal, names))):
        return True
    if len(cells) == width == 3:
        return not re.fullmatch(r"[-+−]?\.?\d[\w.]*", cells[2]) and not is_number(cells[2])
    has_short_names = all(len(name) == 1 or name.isdecimal() for name in names)
    return len(cells) != 2 or (has_words if has_short_names else width == 3)


def _describe_skipped_row(row: Row, role: str) -> str:
    return f"Line {row.line_number}, {quote_value(' '.join(row.cells))}, is read as {role}, not as an edge."


def _has_count_pair(table: list[Row]) -> bool:
    """Return whether the first row of an unweighted `table` has the counts of the rest. It might be an edge too."""
    if len(table) < 3 or list(table[0].cells[1:]) != [str(len(table) - 1)]:
        return False
    (vertex_count, edge_count), names = table[0].cells, {*row.cells for row in table[1:]}
    if vertex_count != str(len(names)):
        return False
    if vertex_count != edge_count and {vertex_count, edge_count} <= names:
        cause = "this line could be an edge, or the counts of vertices and edges"
        raise InputError(f"{cause}; put each count on its own line, or move the edge down", line=table[0].line_number)
    return True


def _check_counts(count_rows: list[Row], graph: Graph) -> list[str]:
    """Raise InputError unless `graph` fits the counts of vertices and edges in `count_rows`. Return any notes."""
    counts = [int(cell) for row in count_rows for cell in row.cells]
    vertex_count, edge_count = len(graph.vertices), len(graph.edges)
    if not counts or counts in ([vertex_count], [edge_count], [edge_count, vertex_count]):
        return []
    if len(counts) > 1:
        validate_declared_count(counts[1], edge_count, count_rows[:2][-1].line_number)
    if counts[0] < vertex_count:
        cause = f"{counts[0]:,} vertices are declared but the edges name {vertex_count:,}"
        raise InputError(cause, line=count_rows[0].line_number)
    return [f"The file declares {counts[0]:,} vertices, and its edges name {vertex_count:,}."] * (
        counts[0] > vertex_count
    )


FORMAT = Format("edge-list", "an edge list", Graph.kind, find_evidence, parse_world)
