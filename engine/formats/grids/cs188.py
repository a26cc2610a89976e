"""A gridworld as Berkeley's CS 188 writes it: `_` or a space for floor, `#`, `S`, and a number for each exit."""

from itertools import chain

import numpy as np

from gridq.engine.core.errors import InputError
from gridq.engine.formats import rows
from gridq.engine.formats.base import Evidence, Format, Source, Strength
from gridq.engine.formats.grids.symbols import convert_cell
from gridq.engine.worlds.grid.labyrinth import Labyrinth
from gridq.engine.worlds.grid.tiles import STANDARD_SYMBOLS, STANDARD_TILES, Tile

_ROLES = {"_": "floor", ".": "floor", "#": "wall", "S": "start", "s": "start"}
_EXIT_SYMBOLS = "ABCDEFIJKLMNOPQRTUVWXYZ" + "".join(map(chr, range(0x4E00, 0x5000)))
_NOTE = "Each number is an exit, which pays that reward on leaving and ends the episode."


def find_evidence(source: Source) -> Evidence | None:
    """Look for numbers among those symbols. Beside `.`, 0 and 1 are a maze's floor and wall."""
    if source.front_matter.legend is not None or source.dialect or source.grid.is_packed or source.grid.outer_shape:
        return None
    cells = source.grid.distinct_cells
    if "_" not in cells and ("." not in cells or "0" in cells):
        return None
    exits = cells - _ROLES.keys()
    has_payoffs = "_" in cells or not set(map(convert_cell, exits)) <= {"0", "1"}
    return Evidence(Strength.SIGNATURE, "exits") if exits and has_payoffs and all(map(rows.is_number, exits)) else None


def parse_world(source: Source) -> Labyrinth:
    """Return the gridworld in `source`. An exit with a positive reward is a goal, and any other a hole."""
    grid = source.grid
    width = grid.get_width()
    first_line_numbers = {cell: row.line_number for row in reversed(grid.table) for cell in row.cells}
    exits = [cell for cell in dict.fromkeys(chain(*(row.cells for row in grid.table))) if cell not in _ROLES]
    if len(exits) > len(_EXIT_SYMBOLS):
        raise InputError(f"the grid has {len(exits):,} distinct exits, over the limit of {len(_EXIT_SYMBOLS):,}")
    rewards = rows.parse_numbers(exits, [first_line_numbers[cell] for cell in exits]).tolist()
    tiles = {STANDARD_SYMBOLS[role]: STANDARD_TILES[role] for role in _ROLES.values()}
    indices = {cell: list(tiles).index(STANDARD_SYMBOLS[role]) for cell, role in _ROLES.items()}
    for cell, symbol, reward in zip(exits, _EXIT_SYMBOLS, rewards, strict=False):
        indices[cell] = len(tiles)
        tiles[symbol] = Tile(goal=reward > 0, terminal=reward <= 0, reward=reward, on="leave")
    cells = np.array([indices[cell] for row in grid.table for cell in row.cells], np.min_scalar_type(len(tiles)))
    world = Labyrinth(
        cells=cells.reshape(-1, width), tiles=tiles, has_legend=True, dialect="cs188", source_notes=(_NOTE,)
    )
    return grid.annotate_world(world, source.front_matter)


FORMAT = Format("cs188", "a CS 188 grid", Labyrinth.kind, find_evidence, parse_world)
