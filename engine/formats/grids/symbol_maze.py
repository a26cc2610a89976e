"""A labyrinth with a symbol for each cell, packed or separated."""

import re
from dataclasses import replace
lazy import textwrap

from gridq.engine.core.errors import InputError
from gridq.engine.formats import dialects
from gridq.engine.formats.base import Evidence, Format, Source, Strength
from gridq.engine.formats.grids.symbols import build_labyrinth, convert_cell, pack_cells
from gridq.engine.formats.rows import Line, Row, is_blank, is_number, validate_cell_count
from gridq.engine.worlds.grid.labyrinth import Labyrinth

_MAX_SYMBOL_COUNT = 500


def find_evidence(source: Source) -> Evidence | None:
    """Look for packed characters, or for separated cells that are symbols rather than payoffs."""
    grid = source.grid
    if grid.outer_shape:
        return Evidence(Strength.WEAK, "a list") if source.kind else None
    if grid.is_packed or source.front_matter.legend or source.dialect or _has_symbols(grid.distinct_cells):
        return Evidence(Strength.MATCH, "a symbol for each cell")
    return Evidence(Strength.WEAK, "rows of cells") if source.kind else None


def parse_world(source: Source) -> Labyrinth:
    """Return the labyrinth in `source`."""
    grid = source.grid
    if grid.outer_shape:
        raise InputError(f"a labyrinth has 2 dimensions, got {len(grid.outer_shape) + 1}")
    rows, notes = split_packed_rows(grid.lines) if grid.is_packed else (pack_cells(grid), [])
    if grid.is_packed and (row := next((row for row in rows if "\t" in row.cells), None)):
        raise InputError("a tab here could be floor, or surround an empty cell; write floor as .", line=row.line_number)
    world = build_labyrinth(rows, source)
    return grid.annotate_world(replace(world, source_notes=(*notes, *world.source_notes)), source.front_matter)


def _has_symbols(cells: set[str]) -> bool:
    if len(cells) >= _MAX_SYMBOL_COUNT:
        return False
    others = {cell.upper() for cell in cells if convert_cell(cell) not in ("0", "1", "")}
    return bool(others) and (not any(map(is_number, others)) or bool(others & {"S", "G"}))


def split_packed_rows(lines: list[Line]) -> tuple[list[Row], list[str]]:
    """Return `lines` as rows of characters, and notes. Where spaces are floor, short rows are completed."""
    texts = textwrap.dedent("\n".join(line.text.rstrip() for line in lines)).split("\n")
    rows = [Row(line.number, text) for line, text in zip(lines, texts, strict=True) if not is_blank(text)]
    if not rows:
        raise InputError("the map has no cells")
    symbols = set().union(*(row.cells for row in rows))
    width = max(len(row.cells) for row in rows)
    blanks = [
        line for line in lines if rows[0].line_number < line.number < rows[-1].line_number and is_blank(line.text)
    ]
    has_floor_rows = {line.text for line in blanks} == {" " * max(len(line.text.rstrip()) for line in lines)}
    symbols |= {" "} if has_floor_rows else set()
    if " " not in symbols or symbols & set("0Ff-") or ("." in symbols and "P" not in symbols):  # Spaces are padding.
        stripped = [Row(row.line_number, str(row.cells).strip()) for row in rows]
        return stripped if len({len(row.cells) for row in stripped}) == 1 else rows, []
    has_border = width > 3 and _is_wall(rows[0].cells[0]) and _is_wall(rows[-1].cells[0])
    if has_border and not any(str(row.cells)[1::2].strip() for row in rows):
        cells = [Row(row.line_number, str(row.cells).ljust(width)[::2]) for row in rows]
        return cells, ["Every second column is empty, and is read as a separator, not as floor."]
    if len(rows[0].cells) == len(rows[-1].cells) < width and len(set(rows[0].cells)) == 1:
        return rows, []  # A row extends past the border, so the map is ragged, not trimmed.
    is_double_spaced = len(blanks) >= len(rows) - 1 and not has_floor_rows
    if blanks and not is_double_spaced and not all(_is_wall(row.cells[0]) for row in rows):
        if any(len(line.text) < width for line in blanks):
            cause = "this empty line could be a row of floor, or nothing; remove it, or write floor as ."
            raise InputError(cause, line=blanks[0].number)
        rows = sorted([*rows, *(Row(line.number, "") for line in blanks)])
    validate_cell_count(width * len(rows))
    trailing_counts = {line.number: len(line.text) - len(line.text.rstrip()) for line in lines}
    short_numbers = [row.line_number for row in rows if len(row.cells) + trailing_counts[row.line_number] < width]
    return _complete_rows(rows, short_numbers, width)


def _complete_rows(rows: list[Row], short_numbers: list[int], width: int) -> tuple[list[Row], list[str]]:
    """An editor trims trailing floor. But what lies beyond the border of an enclosed maze is not floor."""
    gap_counts = [len(re.findall(" +", str(row.cells))) for row in (rows[0], rows[-1])]
    is_enclosed = (
        gap_counts in ([0, 0], [1, 1])
        and all(row.cells and _is_wall(row.cells[0]) and _is_wall(row.cells[-1]) for row in rows)
        and all(_is_wall(symbol) for symbol in {*rows[0].cells, *rows[-1].cells} - {" "})
    )
    fillers = dict.fromkeys(short_numbers, rows[0].cells[0]) if is_enclosed else {}
    completed = [Row(number, str(cells).ljust(width, fillers.get(number, " "))) for number, cells in rows]
    if not short_numbers:
        return completed, []
    subject = f"Line {short_numbers[0]} is a short row" + f", the first of {len(short_numbers):,}" * bool(
        short_numbers[1:]
    )
    return completed, [f"{subject}: the missing cells are read as {'walls' if is_enclosed else 'floor'}."]


def _is_wall(symbol: str) -> bool:
    return dialects.normalize_symbol(symbol) in "#%X*"


FORMAT = Format("symbol-maze", "a maze", Labyrinth.kind, find_evidence, parse_world)
