"""Lines at eight dots to a cell, in braille characters. A point is a column: x, y, and any further coordinates."""

import numpy as np

from gridq.engine.core.arrays import Array, Floats
from gridq.tui.rendering.cell_buffer import CellBuffer

_DOT_BITS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]], np.uint32)
_BLANK_PATTERN = 0x2800


def interpolate_lines(starts: Floats, stops: Floats) -> Floats:
    """Return points one dot apart on the straight line from each of `starts` to the same one of `stops`."""
    counts = np.ceil(np.abs(stops[:2] - starts[:2]).max(axis=0, initial=0)).astype(int) + 1
    line_indices = np.repeat(np.arange(len(counts)), counts)
    offsets = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    fractions = offsets / np.maximum(counts - 1, 1)[line_indices]
    points: Floats = starts[:, line_indices] + fractions * (stops - starts)[:, line_indices]
    return points


def plot_points(buffer: CellBuffer, points: Floats, color: int | Array, overwrite: bool = False) -> None:
    """Set the dots at `points` of `buffer` in `color`. They join the dots already in a cell, unless `overwrite`."""
    x, y = np.rint(points[:2]).astype(int)
    is_inside = (x >= 0) & (x < 2 * buffer.width) & (y >= 0) & (y < 4 * buffer.height)
    x, y = x[is_inside], y[is_inside]
    cells, code_points = (y >> 2, x >> 1), buffer.characters.view(np.uint32)
    is_braille = code_points[cells] >> 8 == _BLANK_PATTERN >> 8
    code_points[cells] = np.where(is_braille & (not overwrite), code_points[cells], _BLANK_PATTERN)
    np.bitwise_or.at(code_points, cells, _DOT_BITS[y & 3, x & 1])
    buffer.foreground[cells] = color if isinstance(color, int) else color[is_inside]
