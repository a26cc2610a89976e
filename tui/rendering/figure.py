"""A figure's panels in rows and columns, and the sentences that go with them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gridq.engine.analysis.panels import ChartPanel, PlotPanel, ViewPanel
from gridq.engine.analysis.views.base import Presentation
from gridq.engine.analysis.views.registry import VIEWS
from gridq.engine.core.numbers import format_compact, format_count, format_number
from gridq.engine.experiments.figures.computation import Point
from gridq.engine.experiments.figures.plan import ChartPlan, PanelPlan, ViewPlan
from gridq.engine.worlds.base import Layout
from gridq.tui.rendering.cell_buffer import CellBuffer, Span, Spans
from gridq.tui.rendering.figure_chart import MAX_UNCROWDED_SERIES_COUNT, PointLocator, draw_figure_chart
from gridq.tui.rendering.frames import format_legend, render_frame
from gridq.tui.rendering.palette import BOLD, SERIES_LETTERS, Color, get_series_color
from gridq.tui.rendering.scene import Scene, ViewState


class PanelSize(NamedTuple):
    """In cells, with the border."""

    min_width: int
    min_height: int
    printed_height: int


_CHART_SIZE, _CROWDED_CHART_SIZE = PanelSize(40, 12, 20), PanelSize(60, 15, 26)
_PRESENTED_SIZE, _LIST_SIZE = PanelSize(38, 12, 16), PanelSize(38, 14, 18)
_LAYOUT_SIZES = frozendict({Layout.SITES: PanelSize(40, 16, 27), Layout.HANDS: PanelSize(60, 16, 17)})
_MAX_PRINTED_HEIGHT = 62


class PlacedPanel(NamedTuple):
    number: int
    """Its index in the figure."""
    columns: range
    rows: range
    find_point: PointLocator | None


class FigureRendering(NamedTuple):
    buffer: CellBuffer
    panels: Sequence[PlacedPanel] = ()

    def find_point(self, x: int, y: int) -> Point | None:
        """Return the point nearest to column `x` and row `y`, in the panel there."""
        for number, columns, rows, find_point in self.panels:
            if x in columns and y in rows:
                indices = find_point and find_point(x - columns.start - 1, y - rows.start - 1)
                return Point(number, *indices or ())
        return None


def _get_size(plan: PanelPlan) -> PanelSize:
    if isinstance(plan, ChartPlan):
        return _CHART_SIZE if len(plan.series) <= MAX_UNCROWDED_SERIES_COUNT else _CROWDED_CHART_SIZE
    world, view = plan.problem.world, VIEWS[plan.view]
    if view.presentation is not Presentation.FIELD:
        return _PRESENTED_SIZE
    if world.layout is not Layout.GRID:
        return _LAYOUT_SIZES.get(world.layout, _LIST_SIZE)
    row_count, column_count = (1, *world.shape)[-2:] if len(world.shape) < 3 else world.shape[:2]
    if view.shows_action_values:
        return PanelSize(8 * column_count + 3, 3 * row_count + 3, min(4 * row_count + 3, _MAX_PRINTED_HEIGHT))
    cell_width, cell_height = (6, 2) if max(row_count, column_count) <= 6 else (3, 1)
    height = cell_height * row_count + 2
    return PanelSize(max(cell_width * column_count + 2, 26), height, min(height + 1, _MAX_PRINTED_HEIGHT))


def _count_columns(plans: Sequence[PanelPlan], width: int) -> int:
    """Return the fewest columns that need no more rows than the most that fit in `width`."""
    fitting_count = max(width // max(_get_size(plan).min_width for plan in plans), 1)
    return -(-len(plans) // -(-len(plans) // fitting_count))


def draw_printed_figure(plans: Sequence[PanelPlan], panels: Sequence[PlotPanel | None], width: int) -> CellBuffer:
    """Return all `panels`, which follow `plans`, in `width` columns and as many rows as they need."""
    column_count, rows = _count_columns(plans, width), list[CellBuffer]()
    for start in range(0, len(plans), column_count):
        numbers = range(start, min(start + column_count, len(plans)))
        height = max(_get_size(plans[number]).printed_height for number in numbers)
        rows.append(_draw_grid(plans, panels, numbers, column_count, (width, height), None).buffer)
    buffer, top = CellBuffer(width, sum(row.height for row in rows)), 0
    for row in rows:
        buffer.paste_buffer(top, 0, row)
        top += row.height
    return buffer


def render_figure(
    plans: Sequence[PanelPlan], panels: Sequence[PlotPanel | None], width: int, height: int, cursor: Point | None
) -> FigureRendering:
    """Return as many of `panels`, which follow `plans`, as fit in `width` by `height`, with the one under `cursor`."""
    row_count = max(height // max(_get_size(plan).min_height for plan in plans), 1)
    page_size = row_count * _count_columns(plans, width)
    start = (cursor.panel if cursor else 0) // page_size * page_size
    numbers = range(start, min(start + page_size, len(plans)))
    column_count = _count_columns([plans[number] for number in numbers], width)
    return _draw_grid(plans, panels, numbers, column_count, (width, height), cursor)


def _draw_grid(
    plans: Sequence[PanelPlan],
    panels: Sequence[PlotPanel | None],
    numbers: range,
    column_count: int,
    size: tuple[int, int],
    cursor: Point | None,
) -> FigureRendering:
    buffer, placed_panels = CellBuffer(*size), []
    width, height = size[0] // column_count, size[1] // -(-len(numbers) // column_count)
    if width < 6 or height < 4:
        return FigureRendering(buffer)
    for offset, number in enumerate(numbers):
        plan, panel, find_point = plans[number], panels[number], None
        left, top = offset % column_count * width, offset // column_count * height
        point = cursor if cursor and cursor.panel == number else None
        if isinstance(panel, ChartPanel):
            inner, find_point = draw_figure_chart(panel, width - 2, height - 2, point and (point.series, point.x))
            title, footer = _format_chart_title(panel), _format_chart_footer(panel, width, bool(point))
        else:
            assert isinstance(plan, ViewPlan)
            inner, footer = _draw_picture(panel, width - 2, height - 2)
            title = [Span(plan.title, Color.TEXT, BOLD)]
        if cursor and len(numbers) < len(plans):
            title = [Span(f"{number + 1}/{len(plans)} ", Color.DIM), *title]
        buffer.paste_buffer(top, left, inner.add_border(title, footer, bool(point) and len(plans) > 1))
        placed_panels.append(PlacedPanel(number, range(left, left + width), range(top, top + height), find_point))
    return FigureRendering(buffer, placed_panels)


def _format_chart_title(chart: ChartPanel) -> Spans:
    return [
        Span(chart.title, Color.TEXT, BOLD),
        *[Span(f"  {chart.y_label}", Color.DIM)] * (chart.title != chart.y_label),
    ]


def _format_chart_footer(chart: ChartPanel, width: int, has_cursor: bool) -> Spans:
    has_bands = any(series.margin is not None for series in chart.series)
    has_bands &= has_cursor or len(chart.series) <= MAX_UNCROWDED_SERIES_COUNT
    text = chart.x_label + " (log)" * chart.is_log_x
    return [Span(text + "; 95% bands" * (has_bands and len(text) + 17 <= width), Color.DIM)]


def _draw_picture(picture: ViewPanel | None, width: int, height: int) -> tuple[CellBuffer, Spans]:
    if picture is None:
        buffer = CellBuffer(width, height)
        buffer.write_centered((height - 1) // 2, Span("waiting for its run", Color.DIM))
        return buffer, ()
    frame = picture.frame if picture.shows_path else replace(picture.frame, path=None)
    is_board = frame.problem.world.layout is Layout.BOARD
    state = picture.state if is_board or len(frame.problem.world.shape) > 2 else None
    rendering = render_frame(Scene(frame, ViewState(selected_state=state, is_static=True), width, height))
    return rendering.buffer, format_legend(frame, rendering.buffer) if rendering.uses_color_scale else ()


def format_point(plan: PanelPlan, panel: PlotPanel | None, cursor: Point) -> Spans:
    """Return the numbers at `cursor`, which is in `panel` as `plan` gave it."""
    if panel is None:
        return ()
    if not isinstance(panel, ChartPanel):
        value = Span(f"  start value {format_number(panel.table.start_value)}", Color.DIM)
        return Span(panel.title, Color.TEXT, BOLD), value
    series, color = panel.series[cursor.series], get_series_color(cursor.series)
    x, y, stderr = series.x[cursor.x], series.y[cursor.x], 0 if series.stderr is None else series.stderr[cursor.x]
    x_text = dict(panel.x_ticks).get(x) or (f"{x:,.0f}" if x % 1 == 0 and abs(x) < 1e15 else f"{x:g}")
    spans = [Span(f"{SERIES_LETTERS[cursor.series]} ", color, BOLD), Span(series.label, color)]
    x_names = [each.x_name for each in plan.series] if isinstance(plan, ChartPlan) else []
    spans.append(Span(f"  {x_names[cursor.series] if len(set(x_names)) > 1 else panel.x_label} {x_text}"))
    if series.seed_count:
        spans.append(Span(f"  {format_number(y)}", Color.TEXT, BOLD))
        error_text = f" ± {format_compact(float(f'{stderr:.2g}'))} s.e." if stderr > 0 and np.isfinite(y) else ""
        spans.append(Span(f"{error_text}, {format_count(series.seed_count, 'seed')}", Color.DIM))
    return spans
