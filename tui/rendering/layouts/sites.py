"""Car rental's map of signed moves beside its map of values, as in figure 4.2 of Sutton and Barto."""

from typing import NamedTuple

import numpy as np

from gridq.engine.core.arrays import Array, Floats, Ints
from gridq.engine.solvers.bellman import select_first_pairs
from gridq.tui.rendering.cell_buffer import CellBuffer, Span
from gridq.tui.rendering.layouts import marks
from gridq.tui.rendering.layouts.state_list import render_state_list
from gridq.tui.rendering.layouts.viewport import scroll_into_view
from gridq.tui.rendering.numbers import format_to_width
from gridq.tui.rendering.palette import BOLD, SIGNED, Color
from gridq.tui.rendering.scene import Rendering, Scene

TEXT_ROW_COUNT = 4
"""A title, the axis, its key and the caption."""
_LABEL_WIDTH, _GAP, _TICK_SPACING, _MIN_WIDTH = 3, 2, 5, 10
_KEYS = (
    "↑ cars at the first site   → cars at the second   + moves cars from the first to the second",
    "↑ cars at the first site  → at the second  + moves first to second",
    "↑ first site → second; + moves to second",
    "↑ first site → second",
)


class _Map(NamedTuple):
    """Which counts of cars each part of a picture stands for. The first site's count grows upward."""

    rows: Ints
    """For each half of a row of characters."""
    columns: Ints
    side: int

    @property
    def states(self) -> Ints:
        return self.rows[:, None] * self.side + self.columns

    @property
    def has_whole_cells(self) -> bool:
        """Whether each state has characters of its own, with room for a signed digit."""
        return bool((self.rows[::2] == self.rows[1::2]).all()) and len(self.columns) >= 2 * len(set(self.columns))

    def locate_state(self, state: int) -> tuple[int, int]:
        """Return the row of halves and the last column that are nearest to `state`."""
        first, second = divmod(state, self.side)
        last_column = len(self.columns) - 1 - int(np.abs(self.columns - second)[::-1].argmin())
        return int(np.abs(self.rows - first).argmin()), last_column

    def contains_state(self, state: int) -> bool:
        first, second = divmod(state, self.side)
        return bool(self.rows[-1] <= first <= self.rows[0] and self.columns[0] <= second <= self.columns[-1])


def render_sites(scene: Scene) -> Rendering:
    """Return the moves of `scene`, and its field if the view has numbers. Zooming in writes out every move."""
    view, side = scene.frame.view, scene.frame.problem.world.shape[0]
    # The key, and then the caption, make way for a row of pixels for each count.
    text_row_count = int(np.clip(scene.height - (side + 1) // 2, TEXT_ROW_COUNT - 2, TEXT_ROW_COUNT))
    width, height = scene.width - _LABEL_WIDTH, scene.height - text_row_count
    if width < _MIN_WIDTH or height < 3:
        return render_state_list(scene)
    maps, offset = _choose_maps(scene, width, height)
    is_field_first = view.shows_numbers and not view.shows_estimates
    painters = (_draw_field, _draw_moves) if is_field_first else (_draw_moves, _draw_field)
    buffer, row_count = scene.create_buffer(), len(maps[0].rows) // 2
    top = (height - row_count) // 2
    left = _LABEL_WIDTH + (width - sum(len(each.columns) + _GAP for each in maps) + _GAP) // 2
    lefts = left, left + len(maps[0].columns) + _GAP
    for x, site_map, draw_picture in zip(lefts, maps, painters, strict=False):
        title, picture = draw_picture(scene, site_map)
        _draw_marks(picture, scene, site_map)
        buffer.paste_buffer(top + 1, x, picture)
        buffer.write(top, x, Span(title, Color.TEXT, BOLD), stop=x + max(picture.width, 14) + 1)
        _write_column_labels(buffer, top + 1 + row_count, x, site_map)
    _write_row_labels(buffer, top + 1, left - _LABEL_WIDTH, maps[0])
    key = marks.choose_fitting(([Span(text, Color.DIM)] for text in _KEYS), scene.width)
    if text_row_count == TEXT_ROW_COUNT:
        buffer.write_centered(top + row_count + 2, *key)
    if text_row_count >= TEXT_ROW_COUNT - 1:
        marks.write_caption(buffer, top + row_count + text_row_count - 1, scene)

    def find_state(x: int, y: int) -> int | None:
        for map_left, each in zip(lefts, maps, strict=False):
            if 0 <= x - map_left < len(each.columns) and 0 <= y - top - 1 < row_count:
                return int(each.states[2 * (y - top - 1), x - map_left])
        return None

    return scene.create_rendering(buffer, find_state, offset)._replace(uses_color_scale=is_field_first or len(maps) > 1)


def _choose_maps(scene: Scene, width: int, height: int) -> tuple[list[_Map], tuple[int, int]]:
    """Return the main map, with a second if there is room in `width` by `height` cells; and their scroll offset."""
    side, needs_second, offset = scene.frame.problem.world.shape[0], scene.frame.view.shows_numbers, (0, 0)
    if height >= side and width >= 2 * side:
        scale = max(min(height // side, (width - _GAP) // (4 * side)), 1)
        main = _resample_map(side, 2 * side * scale, side * scale)
    elif scene.view_state.zoom:
        main, offset = _crop_map(scene, side, width // 2, height)
    else:
        is_wide = width >= (3 * side + _GAP if needs_second else 2 * side)
        main = _resample_map(side, min(width, side * (1 + is_wide)), min(height, (side + 1) // 2))
    spare_width = min(width - len(main.columns) - _GAP, len(main.columns))
    if not needs_second or spare_width < min(_MIN_WIDTH, len(main.columns)):
        return [main], offset
    # An odd width has a column for the middle count.
    columns = _resample_counts(side, spare_width - (spare_width < side and spare_width % 2 == 0))
    return [main, main._replace(columns=columns)], offset


def _resample_counts(side: int, length: int) -> Ints:
    if length < side:
        return np.rint(np.linspace(0, side - 1, length)).astype(int)
    return np.arange(length) * side // length


def _resample_map(side: int, width: int, height: int) -> _Map:
    return _Map(_resample_counts(side, 2 * height)[::-1], _resample_counts(side, width), side)


def _crop_map(scene: Scene, side: int, column_count: int, row_count: int) -> tuple[_Map, tuple[int, int]]:
    """Return whole cells around the center state, and their scroll offset."""
    counts, (first, second) = (min(row_count, side), min(column_count, side)), divmod(scene.center_state, side)
    row, column = map(
        scroll_into_view, scene.view_state.scroll_offset, counts, (side, side), (first, second), strict=True
    )
    rows, columns = np.arange(row, row + counts[0]).repeat(2), np.arange(column, column + counts[1]).repeat(2)
    return _Map(rows[::-1], columns, side), (row, column)


def _fill_map(colors: Array) -> CellBuffer:
    picture, upper, lower = CellBuffer(colors.shape[1], len(colors) // 2), colors[::2], colors[1::2]
    picture.characters[:], picture.foreground[:], picture.background[:] = (
        np.where(upper == lower, " ", "▀"),
        upper,
        lower,
    )
    return picture


def _draw_moves(scene: Scene, site_map: _Map) -> tuple[str, CellBuffer]:
    mdp, shown = scene.frame.problem.mdp, marks.get_shown_policy(scene)
    pairs, max_move = select_first_pairs(mdp, shown.pair_mask), len(scene.frame.problem.world.action_names) // 2
    moves = np.where(pairs >= 0, mdp.actions[pairs] - max_move, np.nan)[site_map.states]
    levels = np.sign(moves) * np.ceil(np.abs(moves) * (len(SIGNED) // 2) / max(max_move, 1))
    picture = _fill_map(np.where(np.isnan(moves), Color.FLOOR, SIGNED[len(SIGNED) // 2] + np.nan_to_num(levels)))
    if site_map.has_whole_cells:
        for state in np.unique(site_map.states).tolist():
            row, x = site_map.locate_state(state)
            text = "" if np.isnan(move := moves[row, x]) else f"{move:.0f}" if move else "·"
            picture.write(row // 2, x + 1 - len(text), Span(text, Color.HIGH_CONTRAST if move else Color.LOW_CONTRAST))
    else:
        _label_regions(picture, moves)
    return f"{shown.adjective} moves", picture


def _label_regions(picture: CellBuffer, moves: Floats) -> None:
    """Write each move once, as near as it fits to the middle of its region."""
    is_free = np.ones(picture.characters.shape, np.bool_)
    for move in np.unique(moves[~np.isnan(moves)]).tolist():
        text, is_inside = f"{move:.0f}", (moves[::2] == move) & (moves[1::2] == move) & is_free
        is_inside[:, : len(text) - 1] = False
        rows, columns = np.nonzero(is_inside & np.roll(is_free, len(text) - 1, axis=1))
        if len(rows):
            index = np.hypot(2 * (rows - rows.mean()), columns - columns.mean()).argmin()
            y, x = int(rows[index]), int(columns[index]) + 1 - len(text)
            picture.write(y, x, Span(text, Color.HIGH_CONTRAST))
            is_free[y, max(x - 1, 0) : x + len(text) + 1] = False


def _draw_field(scene: Scene, site_map: _Map) -> tuple[str, CellBuffer]:
    picture, field = _fill_map(marks.get_field_colors(scene)[site_map.states]), scene.frame.field
    # Numbers at the corners and in between, as far apart as they need to be.
    row_count, column_count = 5 if picture.height >= 16 else 3, 5 if picture.width >= 30 else 2 + (picture.width >= 14)
    firsts = np.linspace(site_map.rows[0], site_map.rows[-1], row_count).astype(int)
    seconds = np.linspace(site_map.columns[0], site_map.columns[-1], column_count).astype(int)
    for state in np.add.outer(firsts * site_map.side, seconds).ravel().tolist():
        if field and np.isfinite(value := field.values[state]):
            text, (row, x) = (
                format_to_width(value, 4, int(abs(value) < 10 and value % 1 != 0)),
                site_map.locate_state(state),
            )
            x = min(max(x - len(text) // 2, 0), picture.width - len(text))
            picture.write(row // 2, x, Span(text, Color.HIGH_CONTRAST))
    view = scene.frame.view
    return "values" if view.shows_estimates else view.get_title(scene.frame.problem), picture


def _draw_marks(picture: CellBuffer, scene: Scene, site_map: _Map) -> None:
    view_state, width = scene.view_state, 1 + site_map.has_whole_cells
    highlights = marks.get_highlights(scene)
    for state in dict.fromkeys([*highlights, view_state.flagged_state, view_state.selected_state]):
        if state is not None and site_map.contains_state(state):
            row, last_column = site_map.locate_state(state)
            y, x = row // 2, last_column + 1 - width
            if highlights.get(state) == Color.CHANGED and state != view_state.selected_state:
                # An improvement may change most states, so the mark leaves their colors in sight.
                if picture.characters[y, x] == " ":
                    picture.write(y, x, Span("•", Color.HIGH_CONTRAST))
                continue
            text = "".join(picture.characters[y, x : x + width]) if site_map.has_whole_cells else ""
            if state in (view_state.flagged_state, view_state.selected_state) and not text.strip():
                text = "+"
            span = Span(text, background=int(picture.background[y, x]))
            picture.write(y, x, marks.format_cell(scene, state, span, width))


def _write_column_labels(buffer: CellBuffer, y: int, left: int, site_map: _Map) -> None:
    free_column = left
    for count in range(0, site_map.side, _TICK_SPACING if site_map.side > 11 else 1):
        x = left + site_map.locate_state(count)[1] + 1 - len(str(count))
        if site_map.columns[0] <= count <= site_map.columns[-1] and x >= free_column:
            free_column = buffer.write(y, x, Span(str(count), Color.DIM)) + 1


def _write_row_labels(buffer: CellBuffer, top: int, x: int, site_map: _Map) -> None:
    for count in range(0, site_map.side, 1 if site_map.has_whole_cells else _TICK_SPACING):
        if site_map.rows[-1] <= count <= site_map.rows[0]:
            buffer.write(top + site_map.locate_state(count * site_map.side)[0] // 2, x, Span(f"{count:2}", Color.DIM))
