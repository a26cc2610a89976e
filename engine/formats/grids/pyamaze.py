"""pyamaze's CSV: a row for each cell, `"(row, column)",E,W,N,S`, counting from 1. A side that is 1 is open."""

import re

import numpy as np

from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.formats import rows
from gridq.engine.formats.base import Evidence, Format, Source, Strength
from gridq.engine.formats.grids.symbols import convert_cell
from gridq.engine.formats.grids.thin_walls import convert_blocks, create_blocks
from gridq.engine.formats.rows import MAX_PREAMBLE_LINE_COUNT, Line, split_tokens
from gridq.engine.worlds.grid.labyrinth import Labyrinth

_OFFSETS = {"E": (0, 1), "W": (0, -1), "N": (-1, 0), "S": (1, 0)}
_CELL = r"\(\s*([1-9]\d{0,6})\s*,\s*([1-9]\d{0,6})\s*\)"


def find_evidence(source: Source) -> Evidence | None:
    """Look for the header."""
    return None if _find_header(source.sample) is None else Evidence(Strength.SIGNATURE, "its header")


def parse_world(source: Source) -> Labyrinth:
    """Return the maze in `source`."""
    rows.validate_cell_count(len(source.texts))
    lines = rows.drop_comments(source.lines)
    if (header_index := _find_header(lines)) is None or header_index == len(lines) - 1:
        raise InputError("a pyamaze file must have the header cell,E,W,N,S and then a row for each cell")
    sides = [name for name in split_tokens(lines[header_index].text.upper()) if name in _OFFSETS]
    preamble, lines = lines[:header_index], lines[header_index + 1 :]
    table = np.array(list(map(_parse_row, lines)))
    cells, (row_count, column_count) = table[:, :2], table[:, :2].max(axis=0).tolist()
    blocks = create_blocks(row_count, column_count)
    if not len(cells) == len(np.unique(cells, axis=0)) == row_count * column_count:
        cause = f"a {row_count}x{column_count} maze needs one row for each cell, got {len(cells):,} rows"
        raise InputError(f"{cause}; is the file truncated?", line=lines[-1].number)
    walls = [tuple((2 * cells - 1 + _OFFSETS[side]).T) for side in sides]
    for indices, is_open in zip(walls, table[:, 2:].T == 1, strict=True):
        blocks[indices] = np.where(is_open, ".", blocks[indices])
    for side, indices, is_open in zip(sides, walls, table[:, 2:].T == 1, strict=True):
        for index in np.flatnonzero(~is_open & (blocks[indices] == "."))[:1]:
            raise InputError(f"side {side} is closed here, but open in the adjacent cell", line=lines[index].number)
    blocks[[0, -1]] = blocks[:, [0, -1]] = "#"
    return convert_blocks(blocks, source, preamble, "pyamaze")


def _find_header(lines: list[Line]) -> int | None:
    headings = (sorted(split_tokens(line.text.upper())) for line in lines[:MAX_PREAMBLE_LINE_COUNT])
    return next((index for index, names in enumerate(headings) if names == ["CELL", "E", "N", "S", "W"]), None)


def _parse_row(line: Line) -> list[int]:
    cell = re.search(_CELL, line.text)
    flags = list(map(convert_cell, split_tokens(line.text.replace(cell[0], "")))) if cell else []
    if not cell or len(flags) != 4 or not set(flags) <= {"0", "1"}:
        cause = f"a row must be a cell such as (1, 1) and four sides of 0 or 1, got {quote_value(line.text)}"
        raise InputError(cause, line=line.number)
    return list(map(int, [*cell.groups(), *flags]))


FORMAT = Format("pyamaze", "a pyamaze file", Labyrinth.kind, find_evidence, parse_world)
