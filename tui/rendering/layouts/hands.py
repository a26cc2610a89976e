"""Blackjack's two tables, without and with a usable ace: the player's sum against the dealer's card."""

import numpy as np

from gridq.engine.core.arrays import Ints
from gridq.engine.worlds.textbook.blackjack import CARD_NAMES, HIT, NATURAL, PLAYER_SUMS, STICK, TABLE_SHAPE
from gridq.tui.rendering.cell_buffer import CellBuffer, Span
from gridq.tui.rendering.layouts import marks
from gridq.tui.rendering.layouts.state_list import render_state_list
from gridq.tui.rendering.layouts.viewport import scroll_into_view
from gridq.tui.rendering.numbers import format_to_width
from gridq.tui.rendering.palette import BOLD, SIGNED, UNDERLINE, Color
from gridq.tui.rendering.scene import Rendering, Scene

STATE_TABLE = np.hstack(list(np.arange(NATURAL).reshape(TABLE_SHAPE)[:, ::-1]))
"""The states as they are arranged on screen."""
_TITLES = ("no usable ace", "usable ace")
_LETTERS, _POLICY_COLORS = " hS=", (Color.BAR, SIGNED[4], SIGNED[8], Color.WALL)
"""Indexed by whether the policy hits, plus twice whether it sticks."""
_CARD_COUNT, _MAX_CELL_WIDTH, _NUMBER_WIDTH = len(CARD_NAMES), 7, 4


def render_hands(scene: Scene) -> Rendering:
    """Return the tables of `scene`; in a low pane, the rows around its center state."""
    if scene.width < 2 * _CARD_COUNT + 4 or scene.height < 6:
        return render_state_list(scene)
    buffer, locations = scene.create_buffer(), np.full((scene.height, scene.width), -1)
    cell_width = min((scene.width - 2) // (2 * _CARD_COUNT), _MAX_CELL_WIDTH)
    gap = min(scene.width - 2 * _CARD_COUNT * cell_width, 4)
    left, row_count = (scene.width - 2 * _CARD_COUNT * cell_width - gap) // 2, min(len(PLAYER_SUMS), scene.height - 3)
    center_rows = np.argwhere(np.equal(STATE_TABLE, scene.center_state))[:, 0]
    offset = scene.view_state.scroll_offset[0]
    offset = scroll_into_view(offset, row_count, len(PLAYER_SUMS), int(center_rows[0]) if len(center_rows) else offset)
    cell_height = 2 if scene.height >= 2 * row_count + 6 and cell_width >= _NUMBER_WIDTH else 1
    spare_count = min(scene.height - cell_height * row_count - 3, 3)
    top = (scene.height - cell_height * row_count - 3 - spare_count) // 2
    axis_y, cells = top + 1 + cell_height * row_count, _format_cells(scene, cell_width, cell_height)
    for column in range(2 * _CARD_COUNT):
        x, card = left + column * cell_width + gap * (column >= _CARD_COUNT), CARD_NAMES[column % _CARD_COUNT]
        if column % _CARD_COUNT == 0:
            title = _TITLES[column // _CARD_COUNT] if cell_width > 1 else ("hard", "soft")[column // _CARD_COUNT]
            buffer.write(top, x, Span(title.center(_CARD_COUNT * cell_width), Color.TEXT, BOLD))
        buffer.write(axis_y, x, Span((card if len(card) <= cell_width else "T").center(cell_width), Color.DIM))
        for row, state in enumerate(STATE_TABLE[offset : offset + row_count, column].tolist()):
            for y, span in enumerate(cells[state], top + 1 + row * cell_height):
                buffer.write(y, x, span)
                locations[y, x : x + cell_width] = state
    for row, total in enumerate(PLAYER_SUMS[::-1][offset : offset + row_count]):
        label = Span(str(total).center(gap), Color.DIM)
        buffer.write(top + 1 + row * cell_height, left + _CARD_COUNT * cell_width, label)
    if spare_count >= 1 and not scene.view_state.is_static:
        _write_other_states(buffer, axis_y + spare_count, scene, locations)
    if spare_count >= 2:
        _write_key(buffer, axis_y + 1, scene, has_letters=not _shows_only_numbers(scene, cell_width, cell_height))
    marks.write_caption(buffer, axis_y + spare_count + 1, scene)

    def find_state(x: int, y: int) -> int | None:
        return int(locations[y, x]) if 0 <= x < scene.width and 0 <= y < scene.height and locations[y, x] >= 0 else None

    rendering = scene.create_rendering(buffer, find_state, (offset, 0))
    return rendering._replace(uses_color_scale=scene.frame.view.shows_numbers)


def _shows_only_numbers(scene: Scene, width: int, height: int) -> bool:
    return bool(scene.frame.field) and scene.frame.view.shows_numbers and width >= _NUMBER_WIDTH and height == 1


def _format_cells(scene: Scene, width: int, height: int) -> list[list[Span]]:
    """Return a span for each of the `height` lines of each state in the tables."""
    mdp, field, shows_numbers = scene.frame.problem.mdp, scene.frame.field, scene.frame.view.shows_numbers
    shown_mask = marks.get_shown_policy(scene).pair_mask
    hits, sticks = (
        mdp.reduce_by_state(np.logical_or, shown_mask & (mdp.actions == each), False) for each in (HIT, STICK)
    )
    choices = (hits + 2 * sticks)[:NATURAL]
    colors = marks.get_field_colors(scene) if shows_numbers else np.take(_POLICY_COLORS, choices)
    cells = []
    for state, choice in enumerate(choices.tolist()):
        style = (Color.HIGH_CONTRAST, BOLD) if sticks[state] else (Color.LOW_CONTRAST, 0)
        span, number = Span(_LETTERS[choice], *style, int(colors[state])), ""
        if field and shows_numbers and np.isfinite(value := field.values[state]):
            number = format_to_width(value, min(width - 1, 5), 2 * bool(value % 1))
        if _shows_only_numbers(scene, width, height):
            is_lowest = state // _CARD_COUNT % len(PLAYER_SUMS) == 0
            is_boundary = sticks[state] and (is_lowest or not sticks[state - _CARD_COUNT])
            span = span._replace(text=number.rjust(width - 1), attributes=span.attributes | UNDERLINE * is_boundary)
        span = marks.format_cell(scene, state, span, width)
        cells.append([span, span._replace(text=number.center(width), attributes=0)][:height])
    return cells


def _write_key(buffer: CellBuffer, y: int, scene: Scene, has_letters: bool) -> None:
    adjective = marks.get_shown_policy(scene).adjective
    key = "S sticks, h hits" if has_letters else "sticks above the line"
    texts = f"The sum against the dealer's card; {adjective} policy: {key}", f"{adjective} policy: {key}", key
    buffer.write_centered(y, *marks.choose_fitting(([Span(text, Color.DIM)] for text in texts), buffer.width))


def _write_other_states(buffer: CellBuffer, y: int, scene: Scene, locations: Ints) -> None:
    world, colors = scene.frame.problem.world, marks.get_field_colors(scene)
    states = range(NATURAL + (not scene.frame.problem.mdp.has_actions[NATURAL]), world.size)
    widths = [len(world.format_state(state)) + 2 for state in states]
    if (x := (buffer.width - sum(widths) - len(states) + 1) // 2) < 0:
        return
    for state, width in zip(states, widths, strict=True):
        color = int(colors[state]) if scene.frame.view.shows_numbers else Color.BAR
        span = Span(
            world.format_state(state), Color.LOW_CONTRAST if color == Color.BAR else Color.HIGH_CONTRAST, 0, color
        )
        locations[y, x : x + width] = state
        x = buffer.write(y, x, marks.format_cell(scene, state, span, width)) + 1
