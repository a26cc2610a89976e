"""A graph as a Matrix Market file, whose entry (i, j) is the weight of the edge from i to j, counting from 1."""

import io
import re

import numpy as np
lazy import scipy.io
lazy import scipy.sparse

from gridq.engine.core.errors import InputError
from gridq.engine.formats import rows
from gridq.engine.formats.base import Evidence, Format, Source, Strength
from gridq.engine.formats.graphs.edges import infer_direction, list_data_lines
from gridq.engine.formats.rows import MAX_PREAMBLE_LINE_COUNT, Line
from gridq.engine.worlds.graph import MAX_EDGE_COUNT, Graph, validate_edge_count
from gridq.engine.worlds.process_builder import make_numbered_names

_BANNER = r"(?i)\s*%%?MatrixMarket\s+matrix\s+(coordinate|array)\s+(\w+)\s+([\w-]+)\s*"


def find_evidence(source: Source) -> Evidence | None:
    """Look for the banner."""
    return Evidence(Strength.SIGNATURE, "its banner") if _find_banner(source) else None


def parse_world(source: Source) -> Graph:
    """Return the graph in `source`. In the dense `array` layout, 0 is no edge."""
    banner = _find_banner(source)
    if not (match := banner and re.fullmatch(_BANNER, banner.text)) or not banner:
        raise InputError("the first line must be like %%MatrixMarket matrix coordinate real general")
    layout, field, symmetry = map(str.lower, match.groups())
    if field not in ("real", "double", "integer", "pattern"):
        raise InputError(f"the entries must be real, integer or pattern, got {field}", line=banner.number)
    lines = [line for line in list_data_lines(source) if line.number > banner.number and line.text[0] != "%"]
    size = _parse_size(lines, layout)
    field_count = 1 if layout == "array" else 2 if field == "pattern" else 3
    _validate_entries(lines[1:], field_count)
    header = f"%%MatrixMarket matrix {layout} {'pattern' if field == 'pattern' else 'real'} {symmetry}"
    try:
        data = "\n".join([header, *(line.text for line in lines), ""]).encode()
        matrix = scipy.sparse.coo_array(scipy.io.mmread(io.BytesIO(data), spmatrix=False))
    except (ValueError, OverflowError) as error:
        number, cause = re.fullmatch(r"(?s)(?:Line (\d+): )?(.*)", str(error)).groups()  # type: ignore[union-attr]
        line = lines[min(max(int(number) - 2, 0), len(lines) - 1)] if number else lines[0]
        raise InputError(f"the matrix cannot be read: {cause.lower().rstrip('.')}", line=line.number) from None
    validate_edge_count(matrix.nnz)
    if not matrix.nnz:
        raise InputError("the matrix has no entries", line=lines[0].number)
    edges, names = np.stack(matrix.coords, axis=1).astype(np.int32), make_numbered_names(size + 1)[1:]
    return infer_direction(Graph(vertices=names, edges=edges, weights=matrix.data, dialect="matrix market"))


def _find_banner(source: Source) -> Line | None:
    return next((line for line in source.head[:MAX_PREAMBLE_LINE_COUNT] if "%matrixmarket" in line.text.lower()), None)


def _parse_size(lines: list[Line], layout: str) -> int:
    """Return the number of vertices. SciPy allocates for the declared counts, so they are checked first."""
    counts = lines[0].text.split() if lines else []
    if len(counts) != (2 if layout == "array" else 3) or not all(re.fullmatch("[0-9]{1,18}", each) for each in counts):
        raise InputError("the size line is missing or invalid", line=lines[0].number if lines else None)
    row_count, column_count, *entry_counts = map(int, counts)
    if row_count != column_count or not row_count:
        cause = f"a graph's matrix must be square and not empty, got {row_count:,} by {column_count:,}"
        raise InputError(cause, line=lines[0].number)
    if row_count > MAX_EDGE_COUNT:
        raise InputError(f"the graph is over the limit of {MAX_EDGE_COUNT:,} vertices")
    validate_edge_count(entry_counts[0] if entry_counts else row_count**2)
    return row_count


def _validate_entries(lines: list[Line], field_count: int) -> None:
    """SciPy ignores whatever follows a number, so it would read 1,5 as 1."""
    for line in lines:
        if len(line.text.split()) != field_count or not re.fullmatch(r"[-+.eE0-9 \t]+", line.text):
            raise InputError(f"an entry must be {field_count} numbers like -1234.5", line=line.number)
    rows.parse_numbers([*line.text.split() for line in lines], [line.number for line in lines])


FORMAT = Format("matrix-market", "a Matrix Market file", Graph.kind, find_evidence, parse_world)
