"""A bandit's arms side by side, each with its distribution of rewards, as in figure 2.1 of Sutton and Barto.

To show another quantity for each arm, add a marker to `_list_markers` or a row of numbers to `_list_rows`.
"""

from typing import NamedTuple

import numpy as np

from gridq.engine.core.arrays import Floats, Ints
from gridq.engine.core.numbers import format_compact
from gridq.tui.rendering import braille
from gridq.tui.rendering.axis import Axis, draw_y_axis
from gridq.tui.rendering.cell_buffer import CellBuffer, Span, Spans
from gridq.tui.rendering.color_scale import map_colors
from gridq.tui.rendering.layouts.bars import create_bar_axis, draw_bars
from gridq.tui.rendering.layouts.marks import choose_fitting
from gridq.tui.rendering.layouts.state_list import render_state_list
from gridq.tui.rendering.layouts.viewport import scroll_into_view
from gridq.tui.rendering.numbers import format_to_width
from gridq.tui.rendering.palette import BOLD, REVERSE, SERIES, Color
from gridq.tui.rendering.scene import Rendering, Scene

_MIN_SPACING, _MAX_SPACING, _MIN_CHART_HEIGHT, _MAX_CHART_HEIGHT = 3, 10, 5, 24
_DEVIATION_COUNT = 2.2
"""How far from its mean a distribution is drawn."""
_BEST_COLOR, _OTHER_COLOR = SERIES[2], SERIES[0]


class ArmMarker(NamedTuple):
    """A symbol on the reward axis."""

    label: str
    symbol: str
    color: int
    values: Floats
    """For each arm; NaN for no symbol."""


class ArmRow(NamedTuple):
    """A number under each arm."""

    label: str
    values: Floats


def _list_markers(scene: Scene) -> list[ArmMarker]:
    """Later markers cover earlier ones."""
    frame, progress, markers = scene.frame, scene.frame.progress, []
    if progress and frame.problem.learner_class.estimates_action_values:
        markers.append(ArmMarker("estimate", "●", Color.ACCENT, progress.table.action_values))
    if frame.selection and (bounds := frame.selection.upper_bounds) is not None:
        markers.insert(0, ArmMarker("upper bound", "┬", SERIES[3], bounds))
    if progress and (last := progress.last) and scene.view_state.shows_update:
        rewards = np.where(frame.problem.mdp.actions == last.action, last.reward, np.nan)
        markers.insert(0, ArmMarker("last reward", "✱", Color.WRITTEN, rewards))
    return markers


def _list_rows(scene: Scene) -> list[ArmRow]:
    """Later rows are left out of a low pane."""
    problem, progress, rows = scene.frame.problem, scene.frame.progress, []
    if progress and progress.agent_state is not None:
        rows.append(ArmRow("n", progress.action_visit_counts.astype(float)))
    if progress and problem.learner_class.estimates_action_values:
        rows.append(ArmRow("Q", progress.table.action_values))
    if selection := scene.frame.selection:
        if selection.preferences is not None:
            rows.insert(0, ArmRow("H", selection.preferences))
        if selection.upper_bounds is None:
            rows.insert(0, ArmRow("π%", np.rint(100 * selection.probabilities)))
        else:
            rows.insert(0, ArmRow("UB", selection.upper_bounds))
    return [*rows, ArmRow("q*", problem.mdp.expected_rewards)]


def render_arms(scene: Scene) -> Rendering:
    """Return the arms of `scene`; if they do not all fit, those around the selected one or the last pulled."""
    if scene.width < 16 or scene.height < _MIN_CHART_HEIGHT + 1:
        return render_state_list(scene)
    buffer, arm_count, field = scene.create_buffer(), scene.frame.problem.mdp.pair_count, scene.frame.field
    bar_values = field.pair_values if field else None
    axis_width = 3 if scene.width < 45 else 5
    spacing = int(np.clip((scene.width - axis_width + 1) // arm_count, _MIN_SPACING, _MAX_SPACING))
    count = min((scene.width - axis_width + 1) // spacing, arm_count)
    offset = scroll_into_view(scene.view_state.scroll_offset[1], count, arm_count, _get_center_arm(scene))
    arms, left = np.arange(offset, offset + count), (scene.width + axis_width - count * spacing + 1) // 2
    max_line_count = max(scene.height - _MIN_CHART_HEIGHT - 4, scene.height >= 8)
    rows: list[tuple[str, list[str]]] = []
    for row in _list_rows(scene):
        rows += _format_row(row, arms, spacing) if len(rows) < max_line_count else []
    height = min(scene.height - 2 - len(rows), _MAX_CHART_HEIGHT)
    top = (scene.height - height - 2 - len(rows)) // 2
    key: Spans
    if field and bar_values is not None:
        axis, key = create_bar_axis(bar_values), [Span(f"{scene.frame.view.title}, by arm", Color.DIM)]
        heights = np.where(np.arange(count * spacing) % spacing < spacing - 1, bar_values[arms].repeat(spacing), np.nan)
        chart = draw_bars(heights, map_colors(field.scale, heights), axis, height)
    else:
        chart, axis, key = _draw_distributions(scene, arms, spacing, height)
    buffer.write_centered(top, *key)
    buffer.paste_buffer(top + 1, left, chart).paste_buffer(
        top + 1, left - axis_width, draw_y_axis(axis, axis_width, height)
    )
    y = top + 1 + height
    for index, arm in enumerate(arms.tolist()):
        buffer.write(y, left + index * spacing, _format_arm(scene, arm, spacing - 1))
        for row_y, (_, texts) in enumerate(rows, y + 1):
            buffer.write(row_y, left + index * spacing, Span(texts[index].center(spacing - 1), Color.DIM))
    for row_y, label in enumerate(["arm" * (axis_width > 3), *(label for label, _ in rows)], y):
        buffer.write(row_y, left - axis_width, Span(label.rjust(axis_width - 1), Color.DIM))
    rendering = scene.create_rendering(buffer, lambda x, y: 0, (0, offset))
    return rendering._replace(
        find_action=lambda x, y: int(arms[min(max((x - left) // spacing, 0), count - 1)]),
        uses_color_scale=False,
        location=f"{offset + 1} to {offset + count}" * (count < arm_count),
    )


def _format_row(row: ArmRow, arms: Ints, spacing: int) -> list[tuple[str, list[str]]]:
    """Return the lines of `row`, each a label and a text for each arm: two if a value needs all `spacing` cells."""
    texts = [_format_value(value, spacing) for value in row.values[arms].tolist()]
    if all(len(text) < spacing for text in texts):
        return [(row.label, texts)]
    first, second = ([text * (index % 2 == parity) for index, text in enumerate(texts)] for parity in (0, 1))
    return [(row.label, first), ("", second)]


def _format_value(value: float, spacing: int) -> str:
    decimal_count = 2 * bool(value % 1)
    return format_to_width(value, min(spacing - 1, 6), decimal_count) or format_to_width(value, spacing, decimal_count)


def _get_center_arm(scene: Scene) -> int:
    if scene.view_state.selected_action is not None:
        return scene.view_state.selected_action
    table, last = scene.frame.table, scene.frame.progress and scene.frame.progress.last
    return last.action if last and scene.view_state.shows_update else int(table.policy[0]) if table else 0


def _format_arm(scene: Scene, arm: int, width: int) -> Span:
    progress, name = scene.frame.progress, scene.frame.problem.world.format_action(arm)
    is_pulled = bool(progress and progress.last and progress.last.action == arm and not scene.view_state.is_static)
    is_selected = arm == scene.view_state.selected_action
    text = f"@{name}" if is_pulled and len(name) < width else name[-width:]
    text = f"[{text.center(width - 2)}]" if is_selected and len(text) + 2 <= width else text.center(width)
    background = scene.pair_marks.get(arm, Color.AGENT if is_pulled else Color.BAR)
    return Span(text, Color.HIGH_CONTRAST, BOLD | REVERSE * is_selected, background)


def _draw_distributions(scene: Scene, arms: Ints, spacing: int, height: int) -> tuple[CellBuffer, Axis, Spans]:
    """Return the picture, its axis and its key."""
    mdp, chart, markers = scene.frame.problem.mdp, CellBuffer(len(arms) * spacing, height), _list_markers(scene)
    means, width = mdp.expected_rewards, spacing - 1
    deviations = np.zeros(len(means)) if mdp.reward_deviations is None else mdp.reward_deviations
    reach = _DEVIATION_COUNT * deviations
    initial_value = scene.frame.problem.settings.initial_q
    low, high = min((means - reach).min(), initial_value), max((means + reach).max(), initial_value)
    axis = Axis(low, high) if high - low > 1e-3 * abs(high) and height >= 8 else Axis.from_range(low, high)
    rewards, dot_columns = np.linspace(axis.high, axis.low, 4 * height), np.arange(2 * width)
    for index, arm in enumerate(arms.tolist()):
        distances = np.abs(rewards - means[arm]) / max(deviations[arm], 1e-9)
        half_widths = np.where(distances <= _DEVIATION_COUNT, (width * np.exp(-(distances**2) / 2)).clip(0.5), 0)
        dot_ys, dot_xs = np.nonzero(np.abs(dot_columns - width + 0.5) <= half_widths[:, None])
        color = _BEST_COLOR if means[arm] == means.max() else _OTHER_COLOR
        braille.plot_points(chart, np.array([2.0 * index * spacing + dot_xs, dot_ys]), color)
        row, dot_row = divmod(int(np.abs(rewards - means[arm]).argmin()), 4)
        chart.write(row, index * spacing, Span("▔━━▁"[dot_row] * width, Color.TEXT))
        for marker in markers:
            if np.isfinite(value := marker.values[arm]):
                y, x = axis.get_row(value, height), index * spacing + (width - 1) // 2
                is_taken = any(chart.characters[y, x] == other.symbol for other in markers)
                chart.write(y, x + is_taken, Span(marker.symbol, marker.color, BOLD))
    keys = [[Span("━"), Span(" mean  ", Color.DIM)]]
    keys += ([Span(each.symbol, each.color), Span(f" {each.label}  ", Color.DIM)] for each in reversed(markers))
    field = scene.frame.field
    has_estimates = scene.frame.view.shows_estimates and scene.frame.problem.learner_class.estimates_action_values
    if field and np.isfinite(value := field.values[0]) and not has_estimates:
        row = chart.characters[axis.get_row(value, height)]
        row[row == " "] = "┄"
        keys.insert(1, [Span("┄"), Span(f" V {format_compact(value)}  ", Color.DIM)])
    keys.append([Span("⣿", _BEST_COLOR), Span(" best arm", Color.DIM)])
    candidates = ([*key for key in keys[:count]] for count in range(len(keys), 0, -1))
    return chart, axis, choose_fitting(candidates, scene.width + 2)
