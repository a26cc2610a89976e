"""Draws a small graph or MDP as a diagram. The data coordinates are roughly inches."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch, Polygon

from gridq.engine.analysis.embedding import embed_graph
from gridq.engine.core.arrays import Floats
from gridq.engine.io.plots.legend import LegendEntries, add_legend, get_size_inches
from gridq.engine.io.plots.style import DIM_COLOR, PATH_COLOR, SERIES_COLORS, TEXT_COLOR
from gridq.engine.io.plots.text import measure_text, shorten_text
from gridq.engine.io.plots.views.charts import draw_state_list
from gridq.engine.io.plots.views.context import (
    ViewContext,
    add_colorbar,
    choose_text_colors,
    format_value_label,
    map_colors,
)
from gridq.engine.io.plots.views.diagram_graph import Arrow, build_diagram
from gridq.engine.io.plots.views.grid_marks import get_path_states

_MAX_NAME_WIDTH = 14
_ARROW_COLOR, _MARKED_COLOR = "#909090", SERIES_COLORS[0]
_LABEL_FRACTIONS = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8)


def draw_diagram(subfigure: SubFigure, context: ViewContext) -> None:
    """Draw the world of `context` on `subfigure` as a diagram or, if it is too large, as a list of states."""
    if (diagram := build_diagram(context)) is None:
        draw_state_list(subfigure, context)
        return
    state_count, size = context.mdp.state_count, np.array(get_size_inches(subfigure)) - [1.4, 0.8]
    labels = [*(_format_state_label(context, state) for state in range(state_count)), *diagram.action_labels]
    font_size = float(np.clip(6.5 * np.sqrt(size.prod() / len(labels)), 7, 13))
    font_sizes = [font_size * (1 if node < state_count else 0.82) for node in range(len(labels))]
    radii = np.array([_measure_box(*each) for each in zip(labels, font_sizes, strict=True)]) + font_size / 160
    margin = radii.max(axis=0) + 0.1 + [0, 0.45 * any(arrow.tail == arrow.head for arrow in diagram.arrows)]
    centers = margin + embed_graph(len(labels), tuple(arrow[:2] for arrow in diagram.arrows)) * (size - 2 * margin)
    axes = subfigure.add_subplot(aspect="equal", xlim=(0, size[0]), ylim=(size[1], 0))
    axes.set_axis_off()
    _draw_arrows(axes, diagram.arrows, centers, radii, 0.82 * font_size)
    colors = map_colors(context.colors, context.values)
    for node, (center, radius) in enumerate(zip(centers, radii, strict=True)):
        is_state = node < state_count
        rounding = radius.min() * (0.9 if is_state else 0.1)
        style: dict[str, Any] = {
            "facecolor": colors[node] if is_state else "white",
            "edgecolor": DIM_COLOR,
            "zorder": 3,
        }
        axes.add_patch(
            FancyBboxPatch(
                center - radius, 2 * radius[0], 2 * radius[1], f"round,pad=0,rounding_size={rounding}", **style
            )
        )
        color = str(choose_text_colors(colors[node])) if is_state else TEXT_COLOR
        axes.text(
            center[0],
            center[1],
            labels[node],
            size=font_sizes[node],
            color=color,
            ha="center",
            va="center",
            in_layout=False,
        )
    add_colorbar(subfigure, [axes], context.scale, context.values, context.quantity)
    add_legend(subfigure, _list_entries(context, diagram.arrows, bool(diagram.action_labels)))


def _format_state_label(context: ViewContext, state: int) -> str:
    mdp, value = context.mdp, context.values[state]
    is_start = mdp.start_states.tolist() == [state]
    role = "start" if is_start else "goal" if mdp.goal_mask[state] else "" if mdp.has_actions[state] else "terminal"
    name = shorten_text(context.world.format_state(state), _MAX_NAME_WIDTH)
    details = format_value_label(value) if np.isfinite(value) else "", f"({role})" * (role not in ("", name))
    return f"{name}\n{' '.join(filter(None, details))}".rstrip()


def _measure_box(text: str, font_size: float) -> Floats:
    """Return half the width and height of `text` at `font_size`, in inches."""
    return np.multiply([0.6 * measure_text(text), 1.2 * (text.count("\n") + 1)], font_size / 144)


def _trace_arrow(arrow: Arrow, is_curved: bool, centers: Floats, radii: Floats) -> Floats:
    """Return points along `arrow`, from the edge of one node to that of the other, around any node between them."""
    start, end, times = centers[arrow.tail], centers[arrow.head], np.linspace(0, 1, 201)[:, None]
    if arrow.tail == arrow.head:
        angles = 2 * np.pi * times
        candidates = [
            start + np.hstack([0.25 * np.sin(angles), (np.cos(angles) - 1) * (radii[arrow.tail, 1] / 2 + 0.2)])
        ]
    else:
        normal = (end - start)[::-1] * [-1, 1] / max(float(np.hypot(*(end - start))), 1e-9)
        bends = (0.22, 0.45) if is_curved else (0, 0.3, -0.3, 0.6, -0.6)
        candidates = [start + times * (end - start) + 4 * times * (1 - times) * bend * normal for bend in bends]
    inside = [(np.abs(points[:, None] - centers) <= radii).all(axis=2) for points in candidates]
    index = int(np.argmin([np.delete(mask, arrow[:2], axis=1).sum() for mask in inside]))
    points = candidates[index][~inside[index][:, list(arrow[:2])].any(axis=1)]
    return points if len(points) > 1 else np.array([start, end + 1e-6])


def _draw_arrows(axes: Axes, arrows: list[Arrow], centers: Floats, radii: Floats, font_size: float) -> None:
    edges = {arrow[:2] for arrow in arrows}
    traces = [_trace_arrow(arrow, (arrow.head, arrow.tail) in edges, centers, radii) for arrow in arrows]
    for index, (arrow, points) in enumerate(zip(arrows, traces, strict=True)):
        color = PATH_COLOR if arrow.is_on_path else _MARKED_COLOR if arrow.is_marked else _ARROW_COLOR
        width = 4.2 if arrow.is_on_path else 2.4 if arrow.is_marked else 1.1
        length, shaft = (0.09 + 0.025 * width) * arrow.has_head, points
        if arrow.has_head:
            shaft = points[
                : max(np.count_nonzero(np.maximum.accumulate(np.hypot(*(points - points[-1]).T)[::-1]) > length), 1)
            ]
            direction = points[-1] - shaft[-1]
            side = direction[::-1] * [-0.4, 0.4]
            axes.add_patch(Polygon([points[-1], shaft[-1] + side, shaft[-1] - side], color=color, linewidth=0))
        axes.plot(*shaft.T, color=color, linewidth=width, zorder=1 + width / 10, clip_on=False, in_layout=False)
        if not arrow.label:
            continue
        radius, others = (
            _measure_box(arrow.label, font_size),
            np.concat([np.empty((0, 2)), *traces[:index], *traces[index + 1 :]]),
        )
        positions = shaft[(np.array(_LABEL_FRACTIONS) * len(shaft)).astype(int)]
        overlaps = np.maximum(radii + radius - np.abs(positions[:, None] - centers), 0).prod(axis=2).sum(axis=1)
        crossings = (np.abs(positions[:, None] - others) < radius + 0.03).all(axis=2).any(axis=1)
        position = positions[np.argmin(overlaps + 0.002 * crossings)]
        centers, radii = np.vstack([centers, position]), np.vstack([radii, radius])
        background = {"facecolor": "white", "linewidth": 0, "pad": 1, "alpha": 0.9}
        axes.text(
            position[0],
            position[1],
            arrow.label,
            size=font_size,
            ha="center",
            va="center",
            bbox=background,
            in_layout=False,
        )


def _list_entries(context: ViewContext, arrows: list[Arrow], has_action_nodes: bool) -> LegendEntries:
    entries: LegendEntries = {}
    if (path := get_path_states(context)) and any(arrow.is_on_path for arrow in arrows):
        entries[path[1]] = Line2D([], [], color=PATH_COLOR, linewidth=4.2)
    if any(arrow.is_marked and not arrow.is_on_path for arrow in arrows):
        entries[context.marked_label] = Line2D([], [], color=_MARKED_COLOR, linewidth=2.4)
    label = "outcome, with probability p and reward r" if has_action_nodes else "edge, with its weight"
    entries[label] = Line2D([], [], color=_ARROW_COLOR, linewidth=1.1)
    if has_action_nodes:
        entries["action"] = Line2D(
            [], [], linestyle="none", marker="s", markersize=11, color=DIM_COLOR, fillstyle="none"
        )
    return entries
