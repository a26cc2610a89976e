"""A maze whose walls are drawn as lines between posts, as in `+--+--+` or `o---o---o`."""

import re
from itertools import pairwise

import numpy as np

from gridq.engine.core.arrays import Array
from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.formats import rows
from gridq.engine.formats.base import Evidence, Format, Source, Strength
from gridq.engine.formats.grids.thin_walls import convert_blocks, create_blocks
from gridq.engine.formats.rows import MAX_PREAMBLE_LINE_COUNT, Line
from gridq.engine.worlds.grid.labyrinth import Labyrinth

_POSTS = "+oO"
_MARKERS = {"": ".", ".": ".", "S": "S", "A": "S", "G": "G", "E": "G", "F": "G", "B": "G", "H": "H"}


def find_evidence(source: Source) -> Evidence | None:
    """Look for a line of posts, and another two lines below it, with a `|` between or after them."""
    lines = rows.drop_blanks(source.head[: 4 * MAX_PREAMBLE_LINE_COUNT])
    if source.front_matter.legend or (top := _find_top(lines)) is None:
        return None
    has_second = any(line.text.lstrip()[:1] in _POSTS for line in lines[top + 2 : top + 4])
    has_bars = any("|" in line.text for line in lines[top:])
    return Evidence(Strength.SIGNATURE, "walls drawn as lines") if has_second and has_bars else None


def parse_world(source: Source) -> Labyrinth:
    """Return the maze in `source`. Gaps in its border stand for a start or a goal that is not marked."""
    rows.validate_line_count(source.texts)
    lines = rows.drop_blanks(source.lines)
    if (top := _find_top(lines)) is None:
        raise InputError("a maze drawn with lines must begin with one such as +--+--+")
    preamble, lines = lines[:top], lines[top:]
    posts = [index for index, symbol in enumerate(lines[0].text) if symbol in _POSTS]
    if len(lines) % 2 == 0 or len(lines) == 1:
        raise InputError("the maze must end with a line of posts; is the file truncated?", line=lines[-1].number)
    blocks = create_blocks(len(lines) // 2, len(posts) - 1)
    for index, line in enumerate(lines):
        if line.text[: posts[0]].strip() or line.text[posts[-1] + 1 :].strip():
            raise InputError("this line extends beyond the posts of the first line", line=line.number)
        blocks[index] = (_parse_cell_line if index % 2 else _parse_wall_line)(line, posts)
    return convert_blocks(blocks, source, preamble, "line maze", *_close_border(blocks))


def _find_top(lines: list[Line]) -> int | None:
    for index, (_, text) in enumerate(lines[:MAX_PREAMBLE_LINE_COUNT]):
        if "-" in text and re.fullmatch(r"([+oO])(?:[- ]++\1)++[- ]*", text.strip()):
            return index
    return None


def _parse_wall_line(line: Line, posts: list[int]) -> list[str]:
    text, symbols = line.text.ljust(posts[-1] + 1), ["#"]
    for left, right in pairwise(posts):
        side = set(text[left + 1 : right])
        if side not in ({"-"}, {" "}) or not {text[left], text[right]} <= set(_POSTS + "- |"):
            cause = f"expected a wall or a gap between two posts from column {left + 1}"
            raise InputError(f"{cause}, got {quote_value(text[left : right + 1])}", line=line.number)
        symbols += ["#" if "-" in side else ".", "#"]
    return symbols


def _parse_cell_line(line: Line, posts: list[int]) -> list[str]:
    text, symbols = line.text.ljust(posts[-1] + 1), []
    for left, right in pairwise([*posts, posts[-1] + 1]):
        content = text[left + 1 : right].strip().upper()
        if text[left] not in "| " or content not in _MARKERS:
            cause = f"expected | or a space in column {left + 1}, then a cell that is empty, S, G or H"
            raise InputError(f"{cause}, got {quote_value(text[left:right])}", line=line.number)
        symbols += ["#" if text[left] == "|" else ".", _MARKERS[content]]
    return symbols[:-1]


def _close_border(blocks: Array) -> list[str]:
    """Close the gaps in the border of `blocks`, mark the cells inside them if that is unambiguous, and return notes."""
    is_gap = blocks == "."
    is_gap[1:-1, 1:-1] = False
    blocks[is_gap] = "#"
    cells = [tuple(cell) for cell in np.argwhere(is_gap).clip(1, np.subtract(blocks.shape, 2)).tolist()]
    cells = [cell for cell in dict.fromkeys(cells) if blocks[cell] == "."]
    missing = {symbol: role for symbol, role in (("S", "start"), ("G", "goal")) if symbol not in blocks}
    if len(cells) != len(missing):
        return []
    for cell, symbol in zip(cells, missing, strict=True):
        blocks[cell] = symbol
    return [f"No {role} is marked: using the cell at a gap in the border." for role in missing.values()]


FORMAT = Format("line-maze", "a maze drawn with lines", Labyrinth.kind, find_evidence, parse_world)
