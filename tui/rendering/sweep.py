"""A sweep's results: curves with confidence bands, a heat map, and a row for each run."""

import numpy as np

from gridq.engine.analysis.lines import Line, choose_window, smooth_line
from gridq.engine.analysis.metrics.registry import METRICS
from gridq.engine.analysis.views.base import ColorScale
from gridq.engine.core.numbers import format_compact
from gridq.engine.experiments.sweep import compute_nan_mean
from gridq.engine.experiments.sweep_summary import SweepSummary
from gridq.engine.experiments.variations import get_varying_names
from gridq.engine.settings.parsers import format_value
from gridq.tui.rendering.cell_buffer import CellBuffer, Span
from gridq.tui.rendering.chart import draw_chart
from gridq.tui.rendering.color_scale import format_color_bar, map_colors
from gridq.tui.rendering.messages import format_share
from gridq.tui.rendering.numbers import format_to_width
from gridq.tui.rendering.palette import BOLD, SERIES_LETTERS, Color

_ROW_MEASURES = {"path_moves": "moves", "policy_value": "value", "mean_return": "return", "error": "error"}
_PLANNER_ROW_MEASURES = {"backups_done": "backups", "policy_value": "value", "error": "error"}


def draw_bands(summary: SweepSummary, width: int, height: int) -> CellBuffer:
    """Return the curves of `summary` under their legend, in `width` by `height` cells."""
    bands = summary.bands
    window = choose_window(max((band.episodes.max(initial=0) for band in bands.values()), default=0))
    is_per_episode = METRICS[summary.metric].is_per_episode
    window = window if is_per_episode else 1
    lines = [
        smooth_line(Line(band.episodes, band.mean, letter, band.margin, label), band.episodes, window)
        for letter, (label, band) in zip(SERIES_LETTERS, bands.items(), strict=False)
    ]
    is_log = METRICS[summary.metric].prefers_log_axis
    return draw_chart(
        width,
        height,
        lines,
        prefers_log_axis=is_log,
        clips_outliers=is_per_episode and not is_log,
        placeholder="no episode has ended" if is_per_episode else "nothing to plot yet",
    )


def draw_heat_map(
    summary: SweepSummary, width: int, height: int, combination_index: int
) -> tuple[CellBuffer, list[Span]]:
    """Return a heat map of `summary` in `width` by `height` cells, with `combination_index` marked, and its legend.

    It shows the first two varied settings, averaged over any others.
    """
    buffer, vary = CellBuffer(width, height), summary.sweep.vary
    names = get_varying_names(vary)[:2]
    axes = [list(vary).index(name) for name in names]
    means = compute_nan_mean(summary.means, tuple(axis for axis in range(len(vary)) if axis not in axes))
    means = means.reshape((*means.shape, 1, 1)[:2])
    if not len(finite_means := means[np.isfinite(means)]):
        return buffer, []
    scale = ColorScale(float(finite_means.min()), float(finite_means.max()))
    row_name, column_name = [*names, "", ""][:2]
    row_labels, column_labels = (list(map(format_value, vary.get(name, [None]))) for name in (row_name, column_name))
    gutter = min(max(map(len, [*row_labels, row_name])), 12) + 2
    cell_width = int(np.clip((width - gutter - 1) // len(column_labels), 1, 14))
    cell_height = int(np.clip((height - 2) // len(row_labels), 1, 3))
    buffer.write(1, 1, Span(row_name, Color.TEXT, BOLD), stop=gutter)
    title_x = gutter + max(cell_width * len(column_labels) - len(column_name), 0) // 2
    buffer.write(0, title_x, Span(column_name, Color.TEXT, BOLD))
    buffer.write(1, gutter, *(Span(label[: cell_width - 1].center(cell_width), Color.DIM) for label in column_labels))
    selected_cell = (*(np.unravel_index(combination_index, summary.means.shape)[axis] for axis in axes), 0, 0)[:2]
    for (row, column), color in np.ndenumerate(map_colors(scale, means)):
        top, left, is_selected = 2 + row * cell_height, gutter + column * cell_width, (row, column) == selected_cell
        y, text = top + cell_height // 2, format_to_width(float(means[row, column]), min(cell_width - 2, 6))
        buffer.write(y, 1, Span(row_labels[row].rjust(gutter - 2), Color.DIM), stop=gutter - 1)
        buffer.background[top : top + cell_height, left : left + cell_width] = color
        text = f"[{text}]" if is_selected else text
        buffer.write(y, left, Span(text.center(cell_width), Color.HIGH_CONTRAST, BOLD * is_selected))
    return buffer, format_color_bar(scale, width)


def draw_run_list(summary: SweepSummary, width: int, height: int, selected_row: int) -> CellBuffer:
    """Return the page of the runs of `summary` that has `selected_row`, in `width` by `height` cells."""
    buffer, sweep = CellBuffer(width, height), summary.sweep
    names = get_varying_names(sweep.vary)
    headings = {"arrived": "arrived"} | (_PLANNER_ROW_MEASURES if sweep.planner_count else _ROW_MEASURES)
    measures = [name for name in headings if name in sweep.measure_names]
    headers = [*names, "seed", "learned", *(headings[name] for name in measures)]
    column_width = max(min((width - 2) // len(headers), 14), 1)
    buffer.write(0, 1, *(Span(header[: column_width - 1].rjust(column_width), Color.DIM) for header in headers))
    first_row = get_page_start(selected_row, height)
    for y, result in enumerate(summary.results[first_row : first_row + max(height - 1, 0)], 1):
        settings = sweep.problems[result.combination_index].settings
        values = [*(getattr(settings, name) for name in names), result.seed, bool(result.measures["learned"])]
        texts = list(map(format_value, values))
        texts += ((format_share if name == "arrived" else format_compact)(result.measures[name]) for name in measures)
        if first_row + y - 1 == selected_row:
            buffer.background[y] = Color.BAR
            buffer.write(y, 0, Span("▸", Color.ACCENT))
        buffer.write(y, 1, *(Span(text[: column_width - 1].rjust(column_width)) for text in texts))
    return buffer


def get_page_start(row: int, height: int) -> int:
    """Return the first row of the page that has `row`, in a list of `height` lines including its header."""
    return row - row % max(height - 1, 1)
