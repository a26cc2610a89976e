"""The axes, cells and numbers that every heat map has."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from gridq.engine.core.arrays import Array, Floats
from gridq.engine.io.plots.legend import get_size_inches
from gridq.engine.io.plots.style import FONT_SIZE, SMALL_FONT_SIZE
from gridq.engine.io.plots.ticks import set_named_ticks, set_number_ticks
from gridq.engine.io.plots.views.context import choose_text_colors, format_value_label
from gridq.engine.io.plots.views.sheets import Sheet, arrange_sheets

MIN_FONT_SIZE, _ROOMY_FONT_SIZE = 6.5, 9
_MARGIN_WIDTH, _MARGIN_HEIGHT = 1.9, 1.5
"""The inches that the labels, the color bar, the heading and the legend take."""
_DIGIT_WIDTH = 0.62
_MIN_OUTLINED_CELL_SIZE = 12


class SheetAxes(NamedTuple):
    axes: list[Axes]
    cell_size: float
    """An estimate of a cell's side, in points."""


def create_sheet_axes(subfigure: SubFigure, sheets: Sequence[Sheet]) -> SheetAxes:
    """Add labeled axes to `subfigure` for each of `sheets`, with a cell at each pair of integers."""
    (row_count, column_count), (width, height) = arrange_sheets(sheets), get_size_inches(subfigure)
    grid, shape = subfigure.add_gridspec(row_count, column_count), sheets[0].states.shape
    width = (width - _MARGIN_WIDTH) / column_count - 0.25 * (column_count > 1)
    height = (height - _MARGIN_HEIGHT) / row_count - 0.35 * bool(sheets[0].title)
    cell_inches, all_axes = min(width / shape[1], height / shape[0]), []
    for index, sheet in enumerate(sheets):
        axes = subfigure.add_subplot(grid[divmod(index, column_count)], aspect="equal")
        axes.set(xlim=(-0.5, shape[1] - 0.5), ylim=(-0.5, shape[0] - 0.5)[:: 1 if sheet.is_upward else -1])
        axes.set_title(sheet.title, size=SMALL_FONT_SIZE if len(sheets) > 2 else FONT_SIZE)
        axes.spines[:].set_visible(False)
        for axis, names, length in (
            (axes.xaxis, sheet.column_names, shape[1]),
            (axes.yaxis, sheet.row_names, shape[0]),
        ):
            if names:
                set_named_ticks(axis, list(enumerate(names)), length * cell_inches)
            else:
                set_number_ticks(axis, True, max(int(length * cell_inches * (2.6 if length <= 100 else 1.3)), 1))
        is_bottom, is_left = index // column_count == row_count - 1, index % column_count == 0
        axes.set(xlabel=sheet.x_label * is_bottom, ylabel=sheet.y_label * is_left)
        axes.tick_params(length=0, labelbottom=is_bottom, labelleft=is_left and bool(sheet.y_label))
        all_axes.append(axes)
    return SheetAxes(all_axes, 72 * cell_inches)


def measure_sheets(sheets: Sequence[Sheet], width: float) -> float:
    """Return the height in inches of a panel of `sheets` that is `width` inches wide."""
    (row_count, column_count), (sheet_height, sheet_width) = arrange_sheets(sheets), sheets[0].states.shape
    cell_inches = (width - _MARGIN_WIDTH) / (column_count * sheet_width)
    return row_count * max(sheet_height * cell_inches + 0.4 * bool(sheets[0].title), 1.2) + _MARGIN_HEIGHT + 0.2


def draw_cells(axes: Axes, colors: Array, cell_size: float, pixel_size: float = 1) -> None:
    """Fill `axes`, whose cells are `cell_size` points, with the RGBA `colors`, each `pixel_size` cells wide."""
    height, width = (length * pixel_size for length in colors.shape[:2])
    limits = {"xlim": axes.get_xlim(), "ylim": axes.get_ylim()}
    extent = (-0.5, width - 0.5, height - 0.5, -0.5)
    axes.imshow(colors, extent=extent, interpolation="none", aspect=axes.get_aspect())
    if cell_size >= _MIN_OUTLINED_CELL_SIZE:
        style: dict[str, Any] = {
            "color": "white",
            "linewidth": min(cell_size / 45, 1.5) * (2 if pixel_size < 1 else 1),
            "zorder": 1.5,
        }
        axes.hlines(np.arange(round(height) - 1) + 0.5, -0.5, width - 0.5, **style)
        axes.vlines(np.arange(round(width) - 1) + 0.5, -0.5, height - 0.5, **style)
    axes.set(**limits)


def format_cell_labels(values: Floats, width: float) -> tuple[Array, float]:
    """Return a text for each of `values`, and the font size at which they fit `width` points; 0 if none does."""
    if width < 2 * MIN_FONT_SIZE:
        return np.empty(0), 0
    texts = [format_value_label(value) if np.isfinite(value) else "" for value in values.flat]
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    if _fit_font_size(texts, width) < _ROOMY_FONT_SIZE and 0.1 <= largest < 1000:  # Fewer digits, in larger type.
        decimal_count = 2 if largest <= 2 else 1 if largest <= 20 else 0
        texts = [
            text and format_value_label(round(value, decimal_count))
            for text, value in zip(texts, values.flat, strict=True)
        ]
    font_size = _fit_font_size(texts, width)
    return np.array(texts, str).reshape(values.shape), font_size * (font_size >= MIN_FONT_SIZE)


def _fit_font_size(texts: Sequence[str], width: float) -> float:
    length = max((len(text) - 0.5 * text.count(".") for text in texts), default=0)
    return min(width / (_DIGIT_WIDTH * max(length, 2)), FONT_SIZE + 2)


def write_labels(
    axes: Axes, texts: Array, backgrounds: Array, font_size: float, offset: Sequence[float] = (0, 0), **options: Any
) -> None:
    """Write `texts` in the cells of `axes`, at `font_size` and `offset`, legibly on the RGBA `backgrounds`."""
    colors = choose_text_colors(backgrounds)
    for row, column in np.argwhere(texts != ""):
        style = {"color": colors[row, column], "size": font_size, "ha": "center", "va": "center_baseline"}
        axes.text(
            column + offset[0], row + offset[1], texts[row, column], in_layout=False, zorder=5, **style, **options
        )
