"""The large marks of a tic-tac-toe board and the line through a win, as pixels. A character holds two, stacked."""

import numpy as np

from gridq.engine.core.arrays import Array, Bools
from gridq.tui.rendering.cell_buffer import HALF_BLOCKS, CellBuffer
from gridq.tui.rendering.palette import Color


def rasterize_mark(mark: str, width: int, height: int) -> Bools:
    """Return the pixels of `mark`, X or O, centered in `width` by `height` pixels."""
    y, x = np.indices((height, width))
    y, x = np.abs(y - (height - 1) / 2), np.abs(x - (width - 1) / 2)
    radius, stroke_width = round(0.4 * height - 0.2), max(height / 7.5, 1.7)
    if mark == "O":
        mask: Bools = np.abs(np.hypot(x, y) - radius + stroke_width / 2) <= stroke_width / 2 + 0.05
    else:
        mask = (np.abs(x - y) <= 0.7 * stroke_width) & (np.maximum(x, y) < radius)
    return mask


def rasterize_line(start: complex, end: complex, half_width: float, shape: tuple[int, ...]) -> Bools:
    """Return the pixels, in an array of `shape`, within `half_width` of the segment from `start` to `end` (x + yi)."""
    y, x = np.indices(shape)
    offsets = (x + 1j * y - start) / (end - start)  # The segment becomes [0, 1] on the real axis.
    mask: Bools = np.abs(offsets - offsets.real.clip(0, 1)) * abs(end - start) <= half_width
    return mask


def paint_pixels(buffer: CellBuffer, pixels: Array) -> None:
    """Draw `pixels`, two rows of colors for each row of `buffer`, over it. `Color.BACKGROUND` is transparent."""
    top, bottom = pixels[::2], pixels[1::2]
    has_top, has_bottom = top != Color.BACKGROUND, bottom != Color.BACKGROUND
    has_two_colors, is_painted = has_top & has_bottom & (top != bottom), has_top | has_bottom
    buffer.characters[is_painted] = HALF_BLOCKS[(has_top & ~has_two_colors) + 2 * has_bottom][is_painted]
    buffer.foreground[is_painted] = np.where(has_bottom, bottom, top)[is_painted]
    buffer.background[has_two_colors], buffer.attributes[is_painted] = top[has_two_colors], 0
