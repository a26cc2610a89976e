"""Draws a chart: series with their confidence bands, and exact answers."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from gridq.engine.analysis.panels import ChartPanel, Series
from gridq.engine.core.arrays import replace_nonfinite
from gridq.engine.io.plots.legend import LegendEntries, add_legend, get_size_inches
from gridq.engine.io.plots.style import DIM_COLOR, FONT_SIZE, SERIES_COLORS, SERIES_DASHES, SERIES_MARKERS, TEXT_COLOR
from gridq.engine.io.plots.text import wrap_text
from gridq.engine.io.plots.ticks import set_named_ticks, set_number_ticks

_MAX_MARKER_COUNT = 25
_MAX_LEGEND_SERIES_COUNT = 24
_REFERENCE_DASHES = ((4, 2), (1, 1.5), (6, 2, 1, 2), (10, 3))
_BAND_OPACITY = 0.2


def draw_chart(subfigure: SubFigure, panel: ChartPanel) -> None:
    """Draw `panel` on `subfigure`."""
    axes, (width, height) = subfigure.add_subplot(), get_size_inches(subfigure)
    entries = _draw_series(axes, panel) | _draw_references(axes, panel)
    if panel.is_log_x:
        axes.set_xscale("log", nonpositive="mask")
    if panel.is_log_y and any((np.asarray(series.y) > 0).any() for series in panel.series):
        axes.set_yscale("log")
    axes.margins(x=0.15 if panel.is_categorical else 0.02)
    axes.set_xlim(panel.x_limits or axes.get_xlim())
    axes.set_ylim(panel.y_limits or axes.get_ylim())
    axes.set_xlabel(wrap_text(panel.x_label, width - 1, FONT_SIZE, 2))
    axes.set_ylabel(wrap_text(panel.y_label, height - 1.2, FONT_SIZE, 2))
    if panel.x_ticks:
        set_named_ticks(axes.xaxis, panel.x_ticks, width - 1.2)
    else:
        is_integer = all((np.asarray(series.x) % 1 == 0).all() for series in panel.series)
        set_number_ticks(axes.xaxis, is_integer, int(width))
    set_number_ticks(axes.yaxis)
    axes.grid(axis="y" if panel.is_categorical else "both")
    if not any(np.isfinite(series.y).any() for series in panel.series):
        axes.text(0.5, 0.6, "no data", transform=axes.transAxes, ha="center", color=DIM_COLOR)
        axes.set(xticks=[], yticks=[])
    add_legend(subfigure, entries)


def _list_styles(panel: ChartPanel) -> list[dict[str, Any]]:
    """Series differ in their markers or dashes as well as in color, except where noise would hide the dashes."""
    keys = [series.group or index for index, series in enumerate(panel.series)]
    groups, styles = list(dict.fromkeys(keys)), []
    for index, (series, key) in enumerate(zip(panel.series, keys, strict=True)):
        cycle, color_index = divmod(groups.index(key), len(SERIES_COLORS))
        has_markers, is_noisy = len(series.x) <= _MAX_MARKER_COUNT, _is_noisy(series)
        is_plain = has_markers or is_noisy or len(groups) < len(keys)
        dash_index = keys[:index].count(key) + cycle + (0 if is_plain else color_index)
        styles.append(
            {
                "color": SERIES_COLORS[color_index],
                "linestyle": "none" if panel.is_categorical else (0, SERIES_DASHES[dash_index % len(SERIES_DASHES)]),
                "linewidth": 1.2 if is_noisy and not has_markers else 2.2,
                "marker": SERIES_MARKERS[groups.index(key) % len(SERIES_MARKERS)] if has_markers else "",
                "markersize": 9 if panel.is_categorical else 5.5,
            }
        )
    return styles


def _is_noisy(series: Series) -> bool:
    values = np.asarray(series.y)[np.isfinite(series.y)]
    return len(values) > 2 and bool(np.abs(np.diff(values)).sum() > 6 * np.ptp(values))


def _draw_series(axes: Axes, panel: ChartPanel) -> LegendEntries:
    entries: LegendEntries = {}
    has_bands = False
    for index, (series, style) in enumerate(zip(panel.series, _list_styles(panel), strict=True)):
        x, y = np.asarray(series.x, float), replace_nonfinite(np.asarray(series.y, float))
        if panel.is_categorical:  # Side by side, so that equal values stay visible.
            x = x + (index - (len(panel.series) - 1) / 2) * min(0.12, 0.6 / len(panel.series))
        (line,) = axes.plot(x, y, label=series.label, **style)
        if series.samples is not None:
            samples = Line2D(
                x, replace_nonfinite(series.samples), color=style["color"], alpha=0.3, linewidth=0.8, zorder=1
            )
            entries["before smoothing"] = axes.add_line(samples)
        if series.label and index < _MAX_LEGEND_SERIES_COUNT:
            entries[series.label] = line
        if (margin := series.margin) is None:
            continue
        has_bands = True
        if panel.is_categorical or len(x) == 1:
            axes.vlines(x, y - margin, y + margin, color=style["color"], alpha=2 * _BAND_OPACITY, linewidth=7)
        else:
            axes.fill_between(x, y - margin, y + margin, color=style["color"], alpha=_BAND_OPACITY, linewidth=0)
    if (unlisted_count := len(panel.series) - _MAX_LEGEND_SERIES_COUNT) > 0:
        entries[f"and {unlisted_count} more"] = Patch(visible=False)
    if has_bands:
        entries["95% confidence"] = Patch(color=DIM_COLOR, alpha=1.5 * _BAND_OPACITY, linewidth=0)
    return entries


def _draw_references(axes: Axes, panel: ChartPanel) -> LegendEntries:
    entries: LegendEntries = {}
    labels = list(dict.fromkeys(reference.label for reference in panel.references))
    for reference in panel.references:
        dashes = _REFERENCE_DASHES[labels.index(reference.label) % len(_REFERENCE_DASHES)]
        style: dict[str, Any] = {"color": TEXT_COLOR, "linewidth": 1.4, "dashes": dashes, "label": reference.label}
        if reference.x is not None:
            entries[reference.label] = axes.plot(*np.broadcast_arrays(reference.x, reference.y), **style)[0]
        elif np.isfinite(reference.y):
            entries[reference.label] = axes.axhline(float(reference.y), **style)
            axes.autoscale(axis="y")  # A level at the edge would otherwise get no margin.
    for position, label in panel.x_events:
        entries[label] = axes.axvline(position, color=DIM_COLOR, linewidth=1.2, dashes=(1, 2))
    return {label: handle for label, handle in entries.items() if label}
