"""A labyrinth as a table of numbers: 0 for floor, 1 for a wall, and perhaps 2 for the start and 3 for the goal."""

from gridq.engine.formats.base import Evidence, Format, Source, Strength
from gridq.engine.formats.grid_text import GridText
from gridq.engine.formats.grids.symbols import build_labyrinth, convert_cell, pack_cells
from gridq.engine.worlds.grid.labyrinth import Labyrinth

_MAX_SPELLING_COUNT = 50


def is_binary(grid: GridText) -> bool:
    """Return whether every cell of `grid` is 0 or 1."""
    return _has_only_digits(grid, "01")


def has_binary_body(grid: GridText) -> bool:
    """Return whether `grid` has a counting first row above cells that are all 0 or 1."""
    return grid.has_counting_row and all(
        convert_cell(cell) in "01" for row in grid.table[1:] for cell in set(row.cells)
    )


def find_evidence(source: Source) -> Evidence | None:
    """Look for a flat table that has only these digits."""
    grid = source.grid
    if grid.is_packed or grid.outer_shape or source.front_matter.legend or source.dialect:
        return None
    if is_binary(grid):
        return Evidence(Strength.MATCH, "only 0 and 1")
    if has_binary_body(grid):
        return Evidence(Strength.MATCH, "only 0 and 1, under a header of column numbers", grid.table[0].line_number)
    numbers = grid.numbers if _has_only_digits(grid, "0123") else None
    if (
        numbers is not None
        and (numbers == 2).sum() == (numbers == 3).sum() == 1
        and numbers[:, 0].tolist() != [0, 1, 2, 3]
    ):
        return Evidence(Strength.MATCH, "only 0 to 3, with a single 2 and 3")
    return None


def parse_world(source: Source) -> Labyrinth:
    """Return the labyrinth in `source`."""
    grid = source.grid.drop_header() if has_binary_body(source.grid) else source.grid
    return grid.annotate_world(build_labyrinth(pack_cells(grid), source), source.front_matter)


def _has_only_digits(grid: GridText, digits: str) -> bool:
    cells = grid.distinct_cells
    return len(cells) < _MAX_SPELLING_COUNT and set(map(convert_cell, cells)) <= set(digits)


FORMAT = Format("numeric-maze", "a maze of digits", Labyrinth.kind, find_evidence, parse_world)
