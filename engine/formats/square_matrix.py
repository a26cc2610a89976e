"""A table with a row and a column for each vertex or state."""

from collections.abc import Sequence
from typing import NamedTuple

from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.formats.base import Source
from gridq.engine.formats.grid_text import GridText
from gridq.engine.formats.rows import Row, get_common_width
from gridq.engine.formats.table_labels import fold_label
from gridq.engine.worlds.labels import normalize_label
from gridq.engine.worlds.process_builder import make_numbered_names


class SquareMatrix(NamedTuple):
    grid: GridText
    names: Sequence[str]
    table: list[Row]
    """Cells may be empty."""

    @property
    def title(self) -> str:
        is_header = len(self.grid.comments) == 1 and self.grid.column_names
        return "" if is_header else self.grid.title


def split_matrix(source: Source) -> SquareMatrix:
    """Return the matrix in `source`, numbered from 0 unless it has labels. Raises InputError if it is not square."""
    grid = source.grid
    if grid.has_counting_row and len(grid.table) == len(grid.table[0].cells) + 1:
        grid = grid.drop_header()
    table, names = grid.table, grid.column_names
    if grid.has_row_names:
        for row, row_name, name in zip(table, grid.row_names, names, strict=False):
            if fold_label(row_name) != fold_label(name):
                cause = f"this row is labeled {quote_value(row_name)}, but its column {quote_value(name)}"
                raise InputError(f"{cause}; give both the same order", line=row.line_number)
        table = [Row(row.line_number, [*row.cells, *[""] * (len(names) - len(row.cells))]) for row in table]
        if not grid.separator:  # Only a separator can mark an empty cell.
            table = grid.table
    elif grid.separator and ("" in grid.distinct_cells or any(len(row.cells) != len(table) for row in table)):
        table = _split_sparse_rows(source, grid.separator) or table
    if (width := get_common_width(table)) != len(table):
        raise InputError(f"the matrix must be square, got {len(table):,} rows of {width:,}", line=table[-1].line_number)
    if len(set(map(normalize_label, names))) != width:
        names = make_numbered_names(width)
    return SquareMatrix(grid, names, table)


def _split_sparse_rows(source: Source, separator: str) -> list[Row] | None:
    """Return the rows with their empty cells, if that makes a square. `GridText` drops those at the sides."""
    skipped = set(source.grid.comments)
    table = [
        Row(line.number, [cell.strip(' "') for cell in line.text.split(separator)])
        for line in source.lines
        if separator in line.text and line.text not in skipped
    ]
    return table if all(len(row.cells) == len(table) for row in table) else None
