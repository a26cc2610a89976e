"""Text laid out as a grid, separated into its cells and what surrounds them: titles, a size line and labels."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from gridq.engine.core.arrays import Floats
from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.formats import rows
from gridq.engine.formats.front_matter import FrontMatter
from gridq.engine.formats.python_list import parse_list_literal
from gridq.engine.formats.rows import Line, Row, is_number
from gridq.engine.formats.size_line import find_size_lines
from gridq.engine.formats.table_labels import find_labeled_header, is_counting
from gridq.engine.formats.titles import get_title, split_comments
from gridq.engine.worlds.base import World
from gridq.engine.worlds.grid.base import MAX_CELL_COUNT
from gridq.engine.worlds.grid.labyrinth import Labyrinth


@dataclass(frozen=True, kw_only=True)
class GridText:
    lines: list[Line]
    """Those that hold cells, and any blank ones among them."""
    separator: str | None
    is_packed: bool = False
    """Whether each character is a cell."""
    is_literal: bool = False
    outer_shape: tuple[int, ...] | None = None
    """The lengths of all axes but the last, for a list literal of more than two."""
    column_names: Sequence[str] = ()
    has_row_names: bool = False
    title: str = ""
    comments: Sequence[str] = ()
    """Every line that holds no cells."""
    notes: Sequence[str] = ()

    @cached_property
    def _labeled_rows(self) -> list[Row]:
        return rows.split_rows(rows.drop_blanks(self.lines), self.separator)

    @cached_property
    def table(self) -> list[Row]:
        """The separated cells, without the rows' names."""
        if self.has_row_names:
            return [Row(row.line_number, row.cells[1:]) for row in self._labeled_rows]
        return self._labeled_rows

    @property
    def row_names(self) -> list[str]:
        return [*row.cells[:1] for row in self._labeled_rows] if self.has_row_names else []

    @cached_property
    def distinct_cells(self) -> set[str]:
        return set().union(*(row.cells for row in self.table))

    @cached_property
    def numbers(self) -> Floats | None:
        """The cells, if they are a rectangle of finite numbers."""
        with suppress(InputError):
            return None if self.is_packed else self.parse_numbers(self.get_width())
        return None

    @property
    def has_counting_row(self) -> bool:
        """Whether the first row is 0, 1, 2 and so on, as pandas writes the header of unnamed columns."""
        if self.is_packed or self.is_literal or self.column_names or len(self.table) < 2:
            return False
        return len(self.table[0].cells) > 2 and is_counting(self.table[0].cells)

    def get_width(self) -> int:
        """Return the number of cells in each row. Raises InputError if the rows differ, or a cell is empty."""
        width = rows.get_common_width(self.table)
        is_last_column_empty = (self.has_row_names or is_counting(self.column_names)) and width < len(self.column_names)
        if "" in self.distinct_cells or is_last_column_empty or not width:
            line_number = next((row for row in self.table if "" in row.cells), self.table[0]).line_number
            raise InputError("this row has an empty cell; fill it, with 0 for floor", line=line_number)
        return width

    def parse_numbers(self, width: int) -> Floats:
        """Return the cells as numbers in rows of `width`."""
        cells = [*row.cells for row in self.table]
        return rows.parse_numbers(cells, [row.line_number for row in self.table]).reshape(-1, width)

    def drop_header(self) -> Self:
        """Return the grid below the first row, which names its columns."""
        header, *lines = rows.drop_blanks(self.lines)
        if not lines:
            raise InputError("no row follows this header", line=header.number)
        names, notes = self.table[0].cells, (*self.notes, _describe_header(header))
        return replace(self, lines=lines, column_names=names, comments=(*self.comments, header.text), notes=notes)

    def annotate_world[W: World](self, world: W, front_matter: FrontMatter) -> W:
        """Return `world` with this text's title and notes, and keep the comments in `front_matter` for saving."""
        front_matter.body_comments += self.comments
        return replace(world, title=self.title, source_notes=(*self.notes, *world.source_notes))


def split_grid(lines: list[Line], front_matter: FrontMatter, kind: str | None) -> GridText:
    """Return the grid in `lines`, under `front_matter`, of a world of `kind` if that is known."""
    legend = front_matter.legend or {}
    if grid := None if legend else _split_labeled_grid(rows.drop_blanks(lines)):
        return grid
    titles, lines = split_comments(lines, legend)
    comments = [line.text for line in titles]
    title, literal = get_title(comments), parse_list_literal(rows.drop_blanks(lines))
    if literal and not (lines := rows.drop_blanks(literal.lines)):
        raise InputError("the list is empty")
    may_be_maze, is_flat = kind in (None, Labyrinth.kind), len(front_matter.shape or ()) == 1
    size_lines = [] if literal or is_flat else find_size_lines(rows.drop_blanks(lines), legend, may_be_maze)
    if size_lines:
        lines = [line for line in lines if line.number > size_lines[-1].number]
    nonblank, outer_shape = rows.drop_blanks(lines), literal.outer_shape if literal else None
    separator = rows.detect_separator(nonblank, legend)
    sample = [line.text for line in nonblank[:: len(nonblank) // 20 + 1]]
    may_be_packed = may_be_maze and separator is None and not outer_shape
    is_packed = may_be_packed and _is_packed(sample, legend, is_maze=kind is not None)
    rows.validate_cell_count(len(nonblank) * _estimate_width(sample[-1].strip(), separator, is_packed))
    grid = GridText(
        lines=lines,
        separator=separator,
        is_packed=is_packed,
        is_literal=literal is not None,
        outer_shape=outer_shape,
        title=title,
        comments=comments + (literal.comments if literal else [line.text for line in size_lines]),
    )
    if titles and not literal and (names := _parse_header(titles[-1], nonblank[0], grid)):
        return replace(grid, column_names=() if is_packed else names, notes=[_describe_header(titles[-1])])
    if grid.has_counting_row and not legend and not all(map(is_number, [*row.cells for row in grid.table[1:20]])):
        return grid.drop_header()
    return grid


def _split_labeled_grid(lines: list[Line]) -> GridText | None:
    """Return the grid in `lines` if both its columns and its rows have names."""
    separator = rows.detect_separator(lines)
    if not (header := find_labeled_header(lines, separator)):
        return None
    index, names = header
    rows.validate_cell_count(len(names) * (len(lines) - index - 1))
    comments = [line.text for line in lines[: index + 1]]
    return GridText(
        lines=lines[index + 1 :],
        separator=separator,
        column_names=names,
        has_row_names=True,
        title=get_title(comments[:-1]),
        comments=comments,
        notes=[f"Line {lines[index].number} and the first column are read as labels."],
    )


def _parse_header(title: Line, first_row: Line, grid: GridText) -> Sequence[str]:
    """Return the cells of `title` if it is not a comment and has as many as `first_row`."""
    if not rows.drop_comments([title]):
        return ()
    if grid.is_packed:
        return title.text.strip() if len(title.text.strip()) == len(first_row.text.strip()) else ()
    header, row = rows.split_rows([title, first_row], grid.separator)
    is_as_wide = len(header.cells) in (len(row.cells), first_row.text.count(grid.separator or "\n") + 1)
    return header.cells if is_as_wide and (len(header.cells) > 1 or len(row.cells) == 1) else ()


def _describe_header(line: Line) -> str:
    return f"Line {line.number}, {quote_value(line.text.strip())}, is read as a heading, not as cells."


def _is_packed(sample: list[str], legend: Collection[str], is_maze: bool) -> bool:
    """Return whether each character of the lines in `sample` is a cell. `legend` has the map's own symbols."""
    tokens = [token for text in sample for token in text[:5000].split()]
    if all(len(text.split(maxsplit=1)) == 1 for text in sample):
        digits = "".join(tokens)  # Either a column of numbers, or a maze of 0 and 1 with perhaps a typo.
        if not all(map(is_number, tokens)) or legend or (is_maze and digits.isdecimal()):
            return True
        binary_count = digits.count("0") + digits.count("1")
        has_endpoints = binary_count + 2 == len(digits) and {"2", "3"} <= set(digits)
        if has_endpoints and set(map(len, tokens)) == {max(len(tokens[0]), 3)}:
            return True
        return binary_count == len(digits) or (
            digits.isalnum()
            and any(len(token) > 3 or token[0] == "0" != token for token in tokens)
            and 5 * binary_count >= 4 * len(digits)
        )
    if 2 * sum(map(is_number, tokens)) > len(tokens):
        return False
    floor_symbols = {*".0Ff-", *(symbol for symbol in "Oo_" if not legend)}
    return any(len(token) > 1 and not is_number(token) for token in tokens) or not set(tokens) & floor_symbols


def _estimate_width(text: str, separator: str | None, is_packed: bool) -> int:
    """A lower bound that is cheap, so that an oversized file is rejected before it is split."""
    if is_packed:
        return len(text)
    return text.count(separator) if separator else len(text.split(None, MAX_CELL_COUNT))
