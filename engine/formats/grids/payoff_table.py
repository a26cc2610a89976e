"""A payoff grid: a table of numbers, or a nested list of them."""

import re
from math import prod

import numpy as np

from gridq.engine.core.arrays import Array
from gridq.engine.core.errors import InputError
from gridq.engine.formats.base import Evidence, Format, Source, Strength
from gridq.engine.formats.grid_text import GridText
from gridq.engine.formats.grids.numeric_maze import is_binary
from gridq.engine.formats.table_labels import is_counting
from gridq.engine.worlds.grid.base import validate_shape
from gridq.engine.worlds.grid.payoff import PayoffGrid

_FIELD_NAME = (
    r"(next.?)?(state|action|reward|return|episode|step|prob|probability|value|node|vertex|edge|weight|cost|from|to|"
    r"source|target|row|col|column|id|index|time|epsilon|alpha|gamma|lat|lon)s?"
)


def find_evidence(source: Source) -> Evidence | None:
    """Look for a rectangle of numbers. Any other separated cells are nearer to this format than to another."""
    grid = source.grid
    if grid.is_packed:
        return None
    if is_binary(grid) and not (source.kind or grid.outer_shape):
        return Evidence(Strength.WEAK, "only 0 and 1")
    if _has_field_names(grid) and not source.kind and "reward" not in source.front_matter.settings:
        return Evidence(Strength.WEAK, "a table of numbers, but its header names the fields of records")
    return Evidence(Strength.WEAK if grid.numbers is None else Strength.MATCH, "every cell is a number")


def parse_world(source: Source) -> PayoffGrid:
    """Return the payoff grid in `source`."""
    return build_payoff_grid(source.grid, source)


def build_payoff_grid(grid: GridText, source: Source) -> PayoffGrid:
    """Return the payoffs in `grid`, in the shape of its literal or of the front matter of `source`."""
    shape = source.front_matter.shape
    if (numbers := grid.numbers) is None:
        numbers = grid.parse_numbers(1 if shape and len(shape) == 1 else grid.get_width())
    if shape := validate_shape([*grid.outer_shape, numbers.shape[1]]) if grid.outer_shape else shape:
        with source.front_matter.attach_line_number("shape"):
            numbers = _reshape_numbers(numbers, shape)
    notes = () if source.kind or grid.is_literal else _describe_counters(grid)
    notes += () if source.kind else _describe_walls(numbers)
    return grid.annotate_world(PayoffGrid(payoffs=numbers, source_notes=notes), source.front_matter)


def _has_field_names(grid: GridText) -> bool:
    """Without a separator, a capitalized line is more probably a title that has one word for each column."""
    names = [name.lower() if grid.separator else name for name in grid.column_names]
    is_title = any(name != name.lower() for name in names)
    return not is_title and any(re.fullmatch(_FIELD_NAME, name) for name in names)


def _describe_walls(numbers: Array) -> tuple[str, ...]:
    """A maze may mark its start and goal by other numbers than the documented ones."""
    if numbers.ndim != 2 or not 0 < (other_count := np.count_nonzero(~np.isin(numbers, (0, 1)))) <= 2:
        return ()
    note = "Nearly every cell is 0 or 1, and is read as a payoff. In a maze, write S and G for the other cells."
    return (note,) * int(other_count < np.count_nonzero(numbers == 1) and 0 in numbers)


def _describe_counters(grid: GridText) -> tuple[str, ...]:
    first_column = [row.cells[0] for row in grid.table]
    is_row_counting = len(grid.table) > 1 and len(grid.table[0].cells) > 1 and is_counting(grid.table[0].cells)
    lines = ["row"] * is_row_counting + ["column"] * (len(first_column) > 2 and is_counting(first_column))
    return tuple(f"The first {line} counts from 0, and is read as payoffs, not as labels." for line in lines)


def _reshape_numbers(numbers: Array, shape: tuple[int, ...]) -> Array:
    row_count, width = numbers.shape
    if prod(shape) != numbers.size or (len(shape) > 1 and width not in (shape[-1], numbers.size, 1)):
        expected = f"{prod(shape):,} numbers in rows of {shape[-1]}"
        raise InputError(f"shape {list(shape)} needs {expected}, got {row_count} rows of {width}")
    return numbers.reshape(shape)


FORMAT = Format("payoff-table", "a payoff grid", PayoffGrid.kind, find_evidence, parse_world)
