"""The legend under a panel, where it cannot hide any data."""

from matplotlib.artist import Artist
from matplotlib.figure import SubFigure

from gridq.engine.io.plots.style import SMALL_FONT_SIZE
from gridq.engine.io.plots.text import CHARACTER_WIDTH, measure_text, shorten_text

type LegendEntries = dict[str, Artist]

_TITLE_AND_CAPTION_HEIGHT = 0.7
_HANDLE_WIDTH = 8
"""The width of a handle and its padding, in characters."""


def get_size_inches(subfigure: SubFigure) -> tuple[float, float]:
    """Return the width and height of `subfigure`, less its share of the figure's title and caption."""
    width, height = subfigure.bbox.width / subfigure.dpi, subfigure.bbox.height / subfigure.dpi
    return float(width), float(height - _TITLE_AND_CAPTION_HEIGHT * subfigure.bbox_relative.height)


def add_legend(subfigure: SubFigure, entries: LegendEntries) -> None:
    """Put the handles of `entries`, by their labels, under `subfigure`, in as few rows as fit."""
    if not entries:
        return
    line_width = int(get_size_inches(subfigure)[0] * 72 / (SMALL_FONT_SIZE * CHARACTER_WIDTH))
    labels = [shorten_text(label, line_width - _HANDLE_WIDTH) for label in entries]
    widths = [measure_text(label) + _HANDLE_WIDTH for label in labels]

    def measure_columns(column_count: int) -> int:
        row_count, long_count = divmod(len(widths), column_count)
        starts = [index * row_count + min(index, long_count) for index in range(column_count + 1)]
        return sum(max(widths[starts[index] : starts[index + 1]]) for index in range(column_count))

    counts = (-(-len(labels) // row_count) for row_count in range(1, len(labels) + 1))
    column_count = next((count for count in counts if measure_columns(count) <= line_width), 1)
    subfigure.legend(list(entries.values()), labels, loc="outside lower center", ncols=column_count, handlelength=2.2)
