"""From rows with a character for each cell to a labyrinth, by a dialect and the map's own legend."""

import re

import numpy as np

from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.formats import dialects
from gridq.engine.formats.base import Source
from gridq.engine.formats.grid_text import GridText
from gridq.engine.formats.rows import Row, get_common_width
from gridq.engine.worlds.grid.labyrinth import Labyrinth


def convert_cell(cell: str) -> str:
    """Return the digit that `cell` spells, as 1.0 and 1.000e+00 spell 1, or else `cell` itself."""
    match = re.fullmatch(r"(?:\+|-(?=0))?(\d)(?:[.,]0*)?(?:[eE][+-]?0+)?", cell)
    return match[1] if match else cell


def pack_cells(grid: GridText) -> list[Row]:
    """Return the separated rows of `grid` with one character for each cell."""
    grid.get_width()
    symbols = {cell: convert_cell(cell) for cell in grid.distinct_cells}
    if any(len(symbol) > 1 for symbol in symbols.values()):
        line_number, cell = next(
            (row.line_number, cell) for row in grid.table for cell in row.cells if len(symbols[cell]) > 1
        )
        cause = f"{quote_value(cell)} is neither a symbol of a maze nor a number of a payoff grid"
        raise InputError(cause, line=line_number)
    return [Row(row.line_number, "".join([symbols[cell] for cell in row.cells])) for row in grid.table]


def build_labyrinth(rows: list[Row], source: Source, default_dialect: str | None = None) -> Labyrinth:
    """Return the labyrinth with the packed `rows` of `source`.

    Its dialect is that of `source`, or else `default_dialect`, or else detected.
    """
    front_matter = source.front_matter
    legend = front_matter.legend or {}
    code_points = np.frombuffer("".join([str(row.cells) for row in rows]).encode("utf-32-le", "replace"), np.uint32)
    code_counts = np.bincount(code_points)
    symbols = {int(code): dialects.normalize_symbol(chr(code), legend) for code in np.flatnonzero(code_counts)}
    counts = dict.fromkeys(symbols.values(), 0)
    for code, symbol in symbols.items():
        counts[symbol] += int(code_counts[code])
    dialect_name = source.dialect if source.dialect in dialects.load_dialects() else default_dialect
    dialect = dialects.load_dialects()[dialect_name] if dialect_name else dialects.detect_dialect(counts, legend)
    substitutes = dialect.find_substitutes(counts, legend)
    tiles = {symbol: tile for symbol, tile in dialect.tiles.items() if symbol in counts} | substitutes | legend
    if unknown := {chr(code) for code, symbol in symbols.items() if symbol not in tiles}:
        line_number, column, symbol = next(
            (row.line_number, column, symbol)
            for row in rows
            for column, symbol in enumerate(row.cells, 1)
            if symbol in unknown
        )
        cause = f"unknown symbol {symbol!r} in column {column}; {dialects.suggest_symbol(symbol)}"
        raise InputError(cause, line=line_number)
    width = get_common_width(rows)
    for symbol, tile in legend.items():
        if tile.jump is not None and symbol in counts and (counts.get(tile.jump) != 1 or tiles[tile.jump].wall):
            with front_matter.attach_line_number(symbol):
                raise InputError(f"{symbol} jumps to {quote_value(tile.jump)}, which must mark exactly one free cell")
    tile_indices = np.zeros(len(code_counts), np.min_scalar_type(len(tiles)))
    tile_indices[list(symbols)] = [list(tiles).index(symbol) for symbol in symbols.values()]
    notes = (f"{symbol} is read as {'a wall' if tile.wall else 'floor'}." for symbol, tile in substitutes.items())
    return Labyrinth(
        cells=tile_indices[code_points].reshape(-1, width),
        tiles=tiles,
        has_legend=front_matter.legend is not None,
        dialect=dialect.name,
        source_notes=tuple(notes),
    )
