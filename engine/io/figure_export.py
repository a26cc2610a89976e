"""A figure's panels as JSON and as CSV."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gridq.engine.analysis.panels import ChartPanel, Series, ViewPanel
from gridq.engine.core.arrays import Floats, replace_nonfinite
from gridq.engine.experiments.figures.computation import FigureComputation
from gridq.engine.io.json_export import Document, encode_actions, encode_array, encode_table
from gridq.engine.settings.parsers import serialize_value

FIGURE_COLUMNS = ("panel", "kind", "label", "x", "y", "stderr", "seeds")


def build_figure_document(figure: FigureComputation) -> Document:
    """Return what has been computed of `figure`."""
    plan = figure.plan
    return {
        "name": plan.name,
        "title": plan.title,
        "source": plan.source,
        "caption": figure.caption,
        "changes": {name: list(map(serialize_value, values)) for name, values in plan.changes.items()},
        "seeds": plan.seed_count or None,
        "runs": figure.finished_count,
        "seconds": figure.seconds,
        "panels": [
            _encode_chart(panel) if isinstance(panel, ChartPanel) else _encode_picture(panel) for panel in figure.panels
        ],
    }


def _encode_numbers(values: Floats) -> list[Any]:
    return list(encode_array(replace_nonfinite(values)))


def _encode_x(x: Floats) -> list[Any]:
    return list((x.astype(np.int64) if (x % 1 == 0).all() and (np.abs(x) < 2**53).all() else x).tolist())


def _get_stderr(series: Series) -> Floats:
    return np.where(np.isfinite(series.y), 0 if series.stderr is None else series.stderr, np.nan)


def _list_references(chart: ChartPanel) -> Iterator[tuple[str, Floats, Floats]]:
    """A level becomes a line between the extremes of the series' x."""
    all_x = np.concat([series.x for series in chart.series])
    for line in chart.references:
        x = np.unique([all_x.min(), all_x.max()]) if line.x is None else line.x
        yield line.label, x, np.broadcast_to(line.y, x.shape)


def _encode_chart(chart: ChartPanel) -> Document:
    return {
        "type": "chart",
        "title": chart.title,
        "x_label": chart.x_label,
        "y_label": chart.y_label,
        "x_names": [name for _, name in chart.x_ticks] or None,
        "series": [
            {
                "label": series.label,
                "x": _encode_x(series.x),
                "y": _encode_numbers(series.y),
                "stderr": _encode_numbers(_get_stderr(series)),
                "seeds": series.seed_count,
            }
            for series in chart.series
        ],
        "references": [
            {"label": label, "x": _encode_x(x), "y": _encode_numbers(y)} for label, x, y in _list_references(chart)
        ],
    }


def _encode_picture(picture: ViewPanel) -> Document:
    document = {"type": "picture", "title": picture.title, "view": picture.view, "exact": picture.progress is None}
    return encode_table(picture.table) | document | {"greedy_actions": encode_actions(picture.table)}


def get_figure_rows(figure: FigureComputation) -> Iterator[Sequence[object]]:
    """Yield `FIGURE_COLUMNS`, then a row for each point of the charts of `figure`, and each state of its pictures."""
    yield FIGURE_COLUMNS
    for number, panel in enumerate(figure.get_panels(), 1):
        if isinstance(panel, ChartPanel):
            yield from ((number, *row) for row in _get_chart_rows(panel))
        elif panel and (field := panel.frame.field):
            world, seed_count = panel.table.problem.world, 1 if panel.progress else None
            values = field.values if field.labels is None else field.labels
            for state in np.flatnonzero(panel.table.mdp.has_actions).tolist():
                yield number, "picture", panel.title, world.format_state(state), float(values[state]), None, seed_count


def _get_chart_rows(chart: ChartPanel) -> Iterator[Sequence[object]]:
    names = dict(chart.x_ticks)
    for series in chart.series:
        for x, y, stderr in zip(_encode_x(series.x), series.y.tolist(), _get_stderr(series).tolist(), strict=True):
            yield "series", series.label, names.get(x, x), y, stderr, series.seed_count
    for label, line_x, line_y in _list_references(chart):
        for x, y in zip(_encode_x(line_x), line_y.tolist(), strict=True):
            yield "reference", label, names.get(x, x), y, None, None
