"""A payoff grid under a first row that could be payoffs too: pandas' column numbers, or the grid's size."""

from gridq.engine.formats.base import Evidence, Format, Source, Strength
from gridq.engine.formats.grids.numeric_maze import has_binary_body
from gridq.engine.formats.grids.payoff_table import build_payoff_grid
from gridq.engine.formats.size_line import is_size_of, parse_sizes
from gridq.engine.formats.table_labels import is_counting
from gridq.engine.worlds.grid.payoff import PayoffGrid


def find_evidence(source: Source) -> Evidence | None:
    """Look for a first row that counts from 0 or gives the size of the rest."""
    grid = source.grid
    if grid.is_packed or grid.is_literal or source.front_matter.shape or len(grid.table) < 2:
        return None
    first, second = (row.cells for row in grid.table[:2])
    if grid.has_counting_row and not is_counting(second, len(first)) and not has_binary_body(grid):
        observation = "looks like column numbers"
    elif len(grid.table) > 2 and is_size_of(parse_sizes(" ".join(first[:3])), len(grid.table) - 1, len(second)):
        observation = "gives the size of the rest"
    else:
        return None
    evidence = Evidence(Strength.MATCH, f"the first row {observation}", grid.table[0].line_number)
    return None if grid.numbers is None else evidence


def parse_world(source: Source) -> PayoffGrid:
    """Return the payoff grid below the first row of `source`, or below its labels if it has unambiguous ones."""
    return build_payoff_grid(source.grid if source.grid.column_names else source.grid.drop_header(), source)


FORMAT = Format("header", "a payoff grid under a header", PayoffGrid.kind, find_evidence, parse_world)
