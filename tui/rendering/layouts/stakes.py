"""The gambler's values and stakes against capital, as in figure 4.3 of Sutton and Barto."""

from itertools import product

import numpy as np

from gridq.engine.core.arrays import Bools
from gridq.engine.solvers.bellman import select_first_pairs
from gridq.tui.rendering import braille
from gridq.tui.rendering.axis import Axis, draw_x_axis, draw_y_axis
from gridq.tui.rendering.cell_buffer import CellBuffer, Span
from gridq.tui.rendering.layouts import marks
from gridq.tui.rendering.layouts.bars import draw_bars, draw_levels, get_state_heights
from gridq.tui.rendering.layouts.state_list import render_state_list
from gridq.tui.rendering.palette import BOLD, Color
from gridq.tui.rendering.scene import Rendering, Scene

_AXIS_WIDTH, _MIN_HEIGHT_FOR_BOTH = 5, 11
_OPTIMAL_KEYS = [
    ("smallest optimal, as in the book", "tied with it"),
    ("smallest (the book's)", "tied"),
    ("the book's", "tied"),
]


def render_stakes(scene: Scene) -> Rendering:
    """Return the field of `scene` over its stakes. If only one fits, the view selects which."""
    if scene.width < 20 or scene.height < 6:
        return render_state_list(scene)
    buffer, width = scene.create_buffer(), scene.width - _AXIS_WIDTH - 1
    capitals = Axis(0, scene.frame.problem.mdp.state_count - 1)
    axis_height = 1 + (scene.height >= _MIN_HEIGHT_FOR_BOTH)
    height = scene.height - axis_height - 1
    value_height = height // 2 if scene.height >= _MIN_HEIGHT_FOR_BOTH else height
    value_height *= scene.frame.view.shows_numbers
    if value_height:
        buffer.paste_buffer(0, 0, _draw_values(scene, capitals, width, value_height))
    if value_height < height:
        buffer.paste_buffer(value_height, 0, _draw_stakes(scene, capitals, width, height - value_height))
    buffer.paste_buffer(height, _AXIS_WIDTH, draw_x_axis(capitals, width, axis_height))
    for state in () if scene.view_state.is_static else (*marks.get_highlights(scene), scene.center_state):
        span = marks.format_cell(scene, state, Span("▴"), 1)
        buffer.write(height, _AXIS_WIDTH + capitals.get_column(state, width), span)
    marks.write_caption(buffer, scene.height - 1, scene, f"{scene.frame.problem.world.state_noun} ")

    def find_state(x: int, y: int) -> int:
        return round(float(np.clip((x - _AXIS_WIDTH) / (width - 1), 0, 1)) * capitals.high)

    return scene.create_rendering(buffer, find_state)._replace(uses_color_scale=value_height > 0)


def _draw_values(scene: Scene, capitals: Axis, width: int, height: int) -> CellBuffer:
    heights, exact, axis = get_state_heights(scene)
    states = np.rint(np.linspace(0, capitals.high, width)).astype(int).clip(1, int(capitals.high) - 1)
    colors = marks.get_field_colors(scene)[states]
    for state, color in scene.state_marks.items():
        colors[capitals.get_column(state, width)] = color
    chart = draw_bars(heights[states], colors, axis, height)
    draw_levels(chart, exact[states], axis)
    if np.isfinite(exact).any() and (chart.characters[0, :10] == " ").all():
        chart.write(0, 1, Span("⠒⠒"), Span(" exact", Color.DIM))
    return _add_axis(chart, axis)


def _draw_stakes(scene: Scene, capitals: Axis, width: int, height: int) -> CellBuffer:
    """Return a heading, over a dot for each stake of the policy and for each other optimal one."""
    mdp, shown, optimal = scene.frame.problem.mdp, marks.get_shown_policy(scene), marks.get_optimal_table(scene)
    chart, axis = CellBuffer(width, height - 1), Axis(0, int(mdp.actions.max()) + 1)
    smallest = np.isin(np.arange(mdp.pair_count), select_first_pairs(mdp, shown.pair_mask))
    others = optimal.greedy_mask if optimal else shown.pair_mask

    def plot_stakes(pair_mask: Bools, color: Color) -> None:
        x = capitals.get_positions(mdp.pair_states[pair_mask].astype(np.float64), 2 * width)
        y = 4 * chart.height - 1 - axis.get_positions(mdp.actions[pair_mask].astype(np.float64) + 1, 4 * chart.height)
        points = np.array([x, y])
        if width >= 2 * mdp.state_count:  # There is room for squares of four dots.
            points = np.hstack([points + np.array(offset)[:, None] for offset in product((0, 1), (0, -1))])
        braille.plot_points(chart, points, color, overwrite=True)

    if not scene.view_state.is_static:
        chart.background[:, capitals.get_column(scene.center_state, width)] = Color.BAR
    plot_stakes(others, Color.DIM)
    plot_stakes(smallest, Color.ACCENT)
    other_name = "optimal" if optimal else "tied"
    keys = [(shown.adjective, f"every {other_name} stake"), (shown.adjective, other_name)]
    keys = _OPTIMAL_KEYS if shown.adjective == "optimal" else keys
    has_others = bool((others & ~smallest).any())
    headings = (
        [
            Span("stake  ", Color.TEXT, BOLD),
            Span(f"• {first}", Color.ACCENT),
            Span(f"  • {second}" * has_others, Color.DIM),
        ]
        for first, second in keys
    )
    buffer = CellBuffer(width + _AXIS_WIDTH, height).paste_buffer(1, 0, _add_axis(chart, axis))
    buffer.write(0, 1, *marks.choose_fitting(headings, buffer.width - 1))
    return buffer


def _add_axis(chart: CellBuffer, axis: Axis) -> CellBuffer:
    buffer = CellBuffer(_AXIS_WIDTH + chart.width, chart.height).paste_buffer(0, _AXIS_WIDTH, chart)
    return buffer.paste_buffer(0, 0, draw_y_axis(axis, _AXIS_WIDTH, chart.height))
