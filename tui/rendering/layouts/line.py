"""A row of states between two terminal ones, with a bar over each."""

import numpy as np

from gridq.engine.core.arrays import Floats, Ints
from gridq.engine.core.numbers import format_compact
from gridq.tui.rendering.axis import Axis, draw_y_axis
from gridq.tui.rendering.cell_buffer import CellBuffer, Span
from gridq.tui.rendering.layouts import marks
from gridq.tui.rendering.layouts.bars import draw_bars, draw_levels, get_state_heights
from gridq.tui.rendering.layouts.state_list import render_state_list
from gridq.tui.rendering.layouts.viewport import scroll_into_view
from gridq.tui.rendering.numbers import format_to_width
from gridq.tui.rendering.palette import BOLD, Color
from gridq.tui.rendering.scene import Rendering, Scene

_MAX_SPACING, _MAX_CHART_HEIGHT, _MAX_AXIS_WIDTH = 12, 20, 6


def render_line(scene: Scene) -> Rendering:
    """Return the states of `scene`; if they do not all fit, those around its center state."""
    world, mdp, buffer = scene.frame.problem.world, scene.frame.problem.mdp, scene.create_buffer()
    if scene.width < 20 or scene.height < 6:
        return render_state_list(scene)
    name_width = len(world.format_state(mdp.state_count - 2))
    spacing = int(np.clip(scene.width // mdp.state_count, name_width + 1, _MAX_SPACING))
    count = min(scene.width // spacing, mdp.state_count)
    offset = scroll_into_view(scene.view_state.scroll_offset[1], count - 1, mdp.state_count - 1, scene.center_state - 1)
    states, cell_width = np.arange(offset, offset + count), spacing - 1 - (spacing >= 6) - 2 * (spacing >= 9)
    # The first state has no bar, so the axis goes over it.
    columns = (scene.width - count * spacing + spacing - cell_width + 1) // 2 + spacing * np.arange(count)
    heights, exact, axis = get_state_heights(scene)
    has_gap = scene.height >= 10  # A row for numbers, between the bars and the states.
    chart_height = min(scene.height - 3 - has_gap, _MAX_CHART_HEIGHT)
    top = (scene.height - chart_height - 3 - has_gap) // 2
    chart = _draw_chart(scene, states[1:], columns[1:], cell_width, heights, exact, axis, chart_height)
    buffer.paste_buffer(top + 1, 0, chart)
    if np.isfinite(exact).any():
        buffer.write(top, int(columns[1]), Span("⠒⠒", Color.TEXT), Span(" exact", Color.DIM))
    y, colors = top + 1 + chart_height + has_gap, marks.get_field_colors(scene)
    buffer.write(y, int(columns[0]), Span("─" * int(columns[-1] - columns[0]), Color.BORDER))
    for state, x in zip(states.tolist(), columns.tolist(), strict=True):
        if mdp.has_actions[state]:
            span = Span(world.format_state(state), Color.HIGH_CONTRAST, 0, int(colors[state]))
            if has_gap and spacing >= 4 and np.isfinite(heights[state]):
                text = format_to_width(heights[state], spacing - 1, 2 * bool(heights[state] % 1))
                buffer.write(y - 1, x + (cell_width - len(text)) // 2, Span(text, Color.DIM))
        else:
            span = Span(_format_end(scene, state, cell_width), Color.HIGH_CONTRAST, BOLD, Color.BORDER)
        buffer.write(y, x, marks.format_cell(scene, state, span, cell_width))
    marks.write_caption(buffer, y + 1, scene)
    return scene.create_rendering(
        buffer, lambda x, y: int(states[np.abs(columns + (cell_width - 1) / 2 - x).argmin()]), (0, offset)
    )


def _format_end(scene: Scene, state: int, width: int) -> str:
    """Return the reward for entering the terminal `state`."""
    mdp = scene.frame.problem.mdp
    reward = float(mdp.rewards[mdp.next_states == state].max(initial=-np.inf))
    text = "+" * (reward > 0) + format_compact(reward)
    return text if len(text) <= width else text[0] if text[0] in "+-" else ""


def _draw_chart(
    scene: Scene, states: Ints, columns: Ints, bar_width: int, heights: Floats, exact: Floats, axis: Axis, height: int
) -> CellBuffer:
    column_heights, column_colors = np.full(scene.width, np.nan), np.zeros(scene.width, np.uint8)
    bar_columns = columns[:, None] + np.arange(bar_width)
    column_heights[bar_columns] = heights[states, None]
    column_colors[bar_columns] = marks.get_field_colors(scene)[states, None]
    chart = draw_bars(column_heights, column_colors, axis, height)
    column_heights[bar_columns] = exact[states, None]
    draw_levels(chart, column_heights, axis)
    axis_width = min(int(columns[0]), _MAX_AXIS_WIDTH)
    return chart.paste_buffer(0, int(columns[0]) - axis_width, draw_y_axis(axis, axis_width, height))
