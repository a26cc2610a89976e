"""A grid as bordered boxes, with each action's value on its own side and in its own color."""

from functools import cache

import numpy as np

from gridq.engine.core.arrays import Array
from gridq.tui.rendering.cell_buffer import CellBuffer, Span
from gridq.tui.rendering.color_scale import map_field_colors
from gridq.tui.rendering.layouts.grid_symbols import CHANGING_WALL_SYMBOL, CellFeatures, choose_symbols, get_arrows
from gridq.tui.rendering.layouts.viewport import Viewport, has_diagonal_moves
from gridq.tui.rendering.numbers import format_to_width
from gridq.tui.rendering.palette import BOLD, REVERSE, UNDERLINE, Color
from gridq.tui.rendering.scene import Scene

_KING_ARROWS = ("↖↑↗", "←○→", "↙↓↘")


def draw_boxes(scene: Scene, viewport: Viewport, features: CellFeatures) -> CellBuffer:
    """Return the cells of `scene` in `viewport`, which have `features`."""
    (width, height), states = viewport.level[:2], viewport.states
    has_row_lines = height > 3  # Without them, an underline closes each box.
    buffer = _draw_lattice(len(states), states.shape[1], width, height, has_row_lines)
    symbols, is_emphasized = choose_symbols(scene, states, features)
    marks = scene.state_marks if scene.frame.backup else {}  # A learner's marks are on its actions.
    pair_marks = scene.pair_marks
    for cell, state in np.ndenumerate(states):
        color = Color.WALL if features.wall_mask[cell] else int(features.colors[cell]) or Color.FLOOR
        box = CellBuffer(width - 1, height - has_row_lines, color)
        _draw_action_values(box, scene, int(state), pair_marks)
        symbol = Span(
            str(symbols[cell]),
            Color.HIGH_CONTRAST,
            BOLD * bool(is_emphasized[cell]),
            marks.get(int(state)) or int(features.colors[cell]) or None,
        )
        if state == scene.frame.agent_state:
            symbol = Span("@", Color.HIGH_CONTRAST, BOLD, Color.AGENT)
        # The value of staying has the middle, so the symbol moves to its left.
        has_stay = "stay" in scene.frame.problem.world.action_names
        box.write(box.height // 2, box.width // 3 if has_stay else box.width // 2, symbol)
        if features.changing_mask[cell]:
            edges = box.characters[:, :: box.width - 1]
            box.foreground[:, :: box.width - 1][edges == " "] = Color.HIGH_CONTRAST
            edges[edges == " "] = CHANGING_WALL_SYMBOL
        if state in (scene.view_state.selected_state, scene.view_state.flagged_state):
            corners = [0, 0, -1, -1], [0, -1, 0, -1]
            is_blank = box.characters[corners] == " "  # A diagonal's value may reach the corner.
            box.characters[corners] = np.where(is_blank, list("┏┓┗┛"), box.characters[corners])
            box.attributes[corners] = BOLD | REVERSE
            box.foreground[corners] = Color.HIGH_CONTRAST
        if not has_row_lines:
            box.attributes[-1] |= UNDERLINE
        buffer.paste_buffer(cell[0] * height + has_row_lines, cell[1] * width + 1, box)
    return buffer


def _draw_lattice(row_count: int, column_count: int, width: int, height: int, has_row_lines: bool) -> CellBuffer:
    buffer = CellBuffer(column_count * width + 1, row_count * height + has_row_lines)
    characters, buffer.foreground[:] = buffer.characters, Color.DIM
    characters[:, ::width] = "│"
    if has_row_lines:
        characters[::height], characters[::height, ::width] = "─", "┼"
        characters[0, ::width], characters[-1, ::width], characters[::height, 0], characters[::height, -1] = "┬┴├┤"
        characters[[0, 0, -1, -1], [0, -1, 0, -1]] = list("┌┐└┘")
    return buffer


@cache
def _divide_box(width: int, height: int, has_diagonals: bool) -> Array:
    """Return the arrow that each character belongs to: in thirds if the grid `has_diagonals`, else in triangles."""
    rows, columns = np.indices((height, width))
    if has_diagonals:
        arrows: Array = np.array(list(map(list, _KING_ARROWS)))[(6 * rows + 3) // (2 * height), 3 * columns // width]
        return arrows
    y, x = (rows - height // 2) / (height / 2), (columns - width // 2) / (width / 2)
    return np.where(np.abs(y) >= np.abs(x), np.where(y < 0, "↑", "↓"), np.where(x < 0, "←", "→"))


def _draw_action_values(box: CellBuffer, scene: Scene, state: int, marks: dict[int, int]) -> None:
    frame, field, mdp = scene.frame, scene.frame.field, scene.frame.problem.mdp
    if field is None or field.pair_values is None or field.table is None:
        return
    arrows, has_diagonals = (
        get_arrows(frame.problem.world, scene.view_state.axes),
        has_diagonal_moves(frame.problem.world),
    )
    regions = _divide_box(box.width, box.height, has_diagonals)
    pairs = mdp.get_pairs(state)
    values = field.pair_values[pairs.start : pairs.stop]
    is_tried = frame.progress.action_visit_counts[pairs.start : pairs.stop] > 0 if frame.progress else True
    colors = map_field_colors(field, np.full(len(pairs), state), np.where(is_tried, values, np.nan))
    for pair, value, color in zip(pairs, values.tolist(), colors.tolist(), strict=True):
        if (arrow := arrows[mdp.actions[pair]]) in "+-":
            continue
        box.background[regions == arrow] = marks.get(pair, color)
        y, x, text = (_position_in_thirds if has_diagonals else _position_on_side)(box, arrow, value)
        is_best = field.table.greedy_mask[pair] and field.table.value_function.preference_mask[state]
        foreground = Color.DIM if marks.get(pair, color) == Color.FLOOR else Color.HIGH_CONTRAST
        box.write(y, x, Span(text, foreground, BOLD * bool(is_best)))


def _position_on_side(box: CellBuffer, arrow: str, value: float) -> tuple[int, int, str]:
    """Return the row, the column and the text of `value`, on the side of `box` that `arrow` points to."""
    text = format_to_width(value, min(box.width // 2 + 2 * (arrow in "↑↓"), 6), 2 * bool(value % 1))
    y = {"↑": 0, "↓": box.height - 1}.get(arrow, box.height // 2)
    return y, {"←": 0, "→": box.width - len(text)}.get(arrow, (box.width - len(text) + 1) // 2), text


def _position_in_thirds(box: CellBuffer, arrow: str, value: float) -> tuple[int, int, str]:
    """The same in one of nine regions. Each begins with a blank, so that numbers do not touch."""
    row, column = divmod("".join(_KING_ARROWS).index(arrow), 3)
    text = format_to_width(value, box.width // 3 - 1, 2 * bool(value % 1))
    return row * (box.height - 1) // 2, (column + 1) * (box.width // 3) - len(text), text
