"""Horizontal bars on one axis."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from gridq.engine.core.numbers import format_compact
from gridq.tui.rendering.axis import Axis, draw_x_axis
from gridq.tui.rendering.cell_buffer import CellBuffer, Span
from gridq.tui.rendering.palette import BOLD, Color

_VALUE_WIDTH = 7
_BAR_CHARACTERS = np.array(list(" ▌▐█"))
"""Indexed by left + 2 * right."""


class Bar(NamedTuple):
    label: str
    value: float
    color: int


def draw_bar_chart(width: int, height: int, title: str, bars: Sequence[Bar]) -> CellBuffer:
    """Return as many of `bars` as fit under `title`, in `width` by `height` cells."""
    buffer, values = CellBuffer(width, height), [0, *(bar.value for bar in bars)]
    label_stop = 1 + min(max(cell_len(bar.label) for bar in bars), width // 3)
    left = label_stop + _VALUE_WIDTH + 1
    plot_width, bars = width - left - 2, bars[: max(height - 2, 0)]
    if plot_width < 4 or not bars:
        return buffer
    axis = Axis.from_range(min(values), max(values)) if any(values) else Axis(0, 10)
    stride = 2 if height >= 2 * len(bars) + 3 else 1
    axis_height = 1 + (height >= stride * len(bars) + 3)
    used_height = stride * len(bars) + 1 + axis_height
    top = (height - used_height) // 2
    buffer.write(top, 1, Span(title, Color.DIM))
    half_cells = np.arange(2 * plot_width)
    for index, (label, value, color) in enumerate(bars, 1):
        y = top + stride * index
        buffer.write(y, 1, Span(label, color), stop=label_stop)
        buffer.write(y, label_stop, Span(format_compact(value).rjust(_VALUE_WIDTH), color, BOLD))
        start, stop = np.sort(np.rint(axis.get_positions(np.array([0, value]), len(half_cells))))
        is_filled = (half_cells >= start) & (half_cells <= stop) & (value != 0)
        cells = y, slice(left, left + plot_width)
        buffer.characters[cells] = _BAR_CHARACTERS[is_filled[::2] + 2 * is_filled[1::2]]
        buffer.foreground[cells] = color
    return buffer.paste_buffer(top + used_height - axis_height, left, draw_x_axis(axis, plot_width, axis_height, 0))
