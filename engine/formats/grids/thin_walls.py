"""Turning a maze whose walls lie between its cells into one whose walls are cells."""

from dataclasses import replace

import numpy as np

from gridq.engine.core.arrays import Array
from gridq.engine.formats.base import Source
from gridq.engine.formats.grids.symbols import build_labyrinth
from gridq.engine.formats.rows import Line, Row
from gridq.engine.formats.titles import get_title
from gridq.engine.worlds.grid.base import validate_shape
from gridq.engine.worlds.grid.labyrinth import Labyrinth

_NOTE = "Walls between cells become cells, so two moves cross one cell of the file, and its first cell is (1,1)."


def create_blocks(row_count: int, column_count: int) -> Array:
    """Return the symbols of a maze of `row_count` by `column_count` cells with every wall. Cells have odd indices."""
    blocks = np.full(validate_shape([2 * row_count + 1, 2 * column_count + 1]), "#")
    blocks[1::2, 1::2] = "."
    return blocks


def convert_blocks(blocks: Array, source: Source, preamble: list[Line], dialect: str, *notes: str) -> Labyrinth:
    """Return the labyrinth of `blocks`, from the lines of `source` after `preamble`, with `dialect` and `notes`."""
    table = [Row(0, text) for text in blocks.view(f"U{blocks.shape[1]}").ravel().tolist()]
    comments = [line.text for line in preamble]
    source.front_matter.body_comments += comments
    world = build_labyrinth(table, source)
    return replace(world, title=get_title(comments), dialect=dialect, source_notes=(_NOTE, *notes))
