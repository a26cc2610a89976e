"""Arranges panels under a title and over a caption, as one matplotlib figure, and saves it."""

import io
import math
import warnings
from collections.abc import Sequence
from itertools import batched
from typing import IO, Any

from matplotlib.figure import Figure, SubFigure

from gridq.engine.analysis.panels import ChartPanel, Plot, PlotPanel
from gridq.engine.core.filesystem import FilePath, write_atomically
from gridq.engine.io.overwrite import OutputKind, validate_output
from gridq.engine.io.plot_formats import PLOT_METADATA, get_plot_format
from gridq.engine.io.plots.chart import draw_chart
from gridq.engine.io.plots.legend import get_size_inches
from gridq.engine.io.plots.style import DIM_COLOR, apply_style
from gridq.engine.io.plots.text import assign_fonts, wrap_text
from gridq.engine.io.plots.views.context import ViewContext
from gridq.engine.io.plots.views.registry import get_view_title, measure_view, select_function

_TITLE_FONT_SIZE, _HEADING_FONT_SIZE, _CAPTION_FONT_SIZE = 18, 15, 11
_SINGLE_WIDTH, _MULTIPLE_WIDTH = 10.0, 6.6
"""The width of a panel in inches, alone and beside others."""
_CHART_HEIGHT, _MAX_PANEL_HEIGHT = 5.3, 7.6
_NOTEBOOK_DPI = 90


class PlotFigure(Figure):
    """A figure that a notebook displays although pyplot does not manage it."""

    missing_characters = ""
    """The characters of its text that no installed font has. Only an SVG can show them."""

    def write_image(self, file: IO[bytes], plot_format: str, **options: Any) -> None:
        """Write this figure to `file` in `plot_format`, marked as gridq's. `options` are those of `savefig`."""
        with apply_style(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")  # `describe_missing_fonts` reports it.
            self.savefig(file, format=plot_format, metadata=dict(PLOT_METADATA[plot_format]), **options)

    def _repr_png_(self) -> bytes:
        self.write_image(buffer := io.BytesIO(), "png", dpi=_NOTEBOOK_DPI)
        return buffer.getvalue()


def draw_panels(
    panels: Sequence[PlotPanel], title: str = "", caption: str = "", column_count: int | None = None
) -> PlotFigure:
    """Return a figure of `panels` in rows of `column_count`, between `title` and `caption`."""
    contents = [panel if isinstance(panel, ChartPanel) else ViewContext(panel) for panel in panels]
    column_count = min(column_count or _choose_column_count(contents), len(panels))
    width = _SINGLE_WIDTH if column_count == 1 else column_count * _MULTIPLE_WIDTH
    rows = batched(contents, column_count, strict=False)
    heights = [max(_measure_panel(content, width / column_count) for content in row) for row in rows]
    title = wrap_text(title, 0.82 * width, _TITLE_FONT_SIZE, 2)
    caption = wrap_text(caption, 0.97 * width, _CAPTION_FONT_SIZE, 6)
    height = sum(heights) + 0.4 * len(title.splitlines()) + 0.2 * len(caption.splitlines())
    with apply_style():
        figure = PlotFigure(figsize=(width, height), layout="constrained")
        if title:
            figure.suptitle(title, fontsize=_TITLE_FONT_SIZE, fontweight="bold")
        if caption:
            figure.supxlabel(caption, fontsize=_CAPTION_FONT_SIZE, color=DIM_COLOR)
        grid = figure.add_gridspec(len(heights), column_count, height_ratios=heights)
        for index, content in enumerate(contents):
            _draw_panel(figure.add_subfigure(grid[divmod(index, column_count)]), content)
        figure.missing_characters = assign_fonts(figure)
    return figure


def _measure_panel(content: ChartPanel | ViewContext, width: float) -> float:
    height = None if isinstance(content, ChartPanel) else measure_view(content, width)
    return min(height or _CHART_HEIGHT, _MAX_PANEL_HEIGHT)


def _choose_column_count(contents: Sequence[ChartPanel | ViewContext]) -> int:
    """Two panels are stacked if one is a wide map, whose cells would otherwise be too small."""
    heights = (measure_view(each, _SINGLE_WIDTH) for each in contents if isinstance(each, ViewContext))
    if len(contents) == 2 and any(height and height < 0.63 * _SINGLE_WIDTH for height in heights):
        return 1
    return len(contents) if len(contents) <= 3 else math.isqrt(len(contents) - 1) + 1


def _draw_panel(subfigure: SubFigure, content: ChartPanel | ViewContext) -> None:
    if isinstance(content, ChartPanel):
        draw_chart(subfigure, content)
    else:
        select_function(content)(subfigure, content)
    heading = content.title if isinstance(content, ChartPanel) else get_view_title(content)
    heading = wrap_text(heading, get_size_inches(subfigure)[0] - 1.2, _HEADING_FONT_SIZE, 2)
    if len(subfigure.axes) == 1 and not subfigure.axes[0].get_title():  # It then stays near the picture.
        subfigure.axes[0].set_title(heading or " ", size=_HEADING_FONT_SIZE, pad=10)
    else:
        subfigure.suptitle(heading, size=_HEADING_FONT_SIZE)


def draw_plot(plot: Plot, path: FilePath | None = None, force: bool = False) -> PlotFigure:
    """Return the figure of `plot`. If `path` is given, also save it there, as `save_plot` does with `force`."""
    figure = draw_panels(*plot)
    if path is not None:
        save_plot(path, figure, force)
    return figure


def save_plot(path: FilePath, figure: PlotFigure, force: bool = False) -> None:
    """Write `figure` to `path` atomically, in the format of its suffix. `force` lets it replace any other file."""
    validate_output(path, OutputKind.PLOT, force)
    with write_atomically(path) as file:
        figure.write_image(file, get_plot_format(path))


def describe_missing_fonts(path: FilePath, figure: PlotFigure) -> str | None:
    """Return a warning if `figure`, saved at `path`, has characters that it cannot show."""
    if not figure.missing_characters or get_plot_format(path) == "svg":
        return None
    return f"no installed font has {figure.missing_characters[:8]}, so {path} shows boxes; an .svg keeps the text"
