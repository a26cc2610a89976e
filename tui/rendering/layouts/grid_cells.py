"""A grid as colored cells, each with an arrow and, if there is room, a number."""

from itertools import batched

import numpy as np

from gridq.engine.analysis.mechanisms.model import LearnedModel
from gridq.engine.analysis.mechanisms.steps import Steps
from gridq.engine.analysis.views.base import ScalarField
from gridq.engine.core.arrays import Array, Bools
from gridq.tui.rendering.cell_buffer import CellBuffer
from gridq.tui.rendering.color_scale import map_field_colors
from gridq.tui.rendering.layouts.grid_symbols import CHANGING_WALL_SYMBOL, CellFeatures, choose_symbols, match_state
from gridq.tui.rendering.layouts.grid_ties import group_ties, join_arrows
from gridq.tui.rendering.layouts.viewport import Viewport
from gridq.tui.rendering.numbers import format_to_width
from gridq.tui.rendering.palette import BOLD, REVERSE, Color
from gridq.tui.rendering.scene import Scene
lazy from gridq.tui.rendering.layouts.grid_model import draw_known_moves

_TRAIL_LENGTH = 6


class CellPainter:
    """Draws through views of a buffer's layers, indexed by cell row, cell column, y and x."""

    def __init__(self, scene: Scene, viewport: Viewport, features: CellFeatures) -> None:
        """Prepare to draw the cells of `scene` in `viewport`, which have `features`."""
        self._scene, self._frame, self._states, self._features = scene, scene.frame, viewport.states, features
        self._width, self._height, _, self._has_thin_rows = viewport.level
        self._buffer = CellBuffer(self._width * self._states.shape[1], self._height * len(self._states))
        self._layers = [
            layer.reshape(len(self._states), self._height, -1, self._width).transpose(0, 2, 1, 3)
            for layer in self._buffer.layers
        ]
        self._characters, self._foreground, self._background, self._attributes = self._layers
        self._symbol_x, self._symbol_y = (self._width - 1) // 2, (self._height - 1) // 2

    def draw_cells(self) -> CellBuffer:
        field, features = self._frame.field, self._features
        colors = map_field_colors(field, self._states) if field else np.uint8(Color.FLOOR)
        colors = np.where(features.wall_mask, Color.WALL, np.where(features.colors > 0, features.colors, colors))
        self._background[:], self._foreground[:] = colors[..., None, None], Color.HIGH_CONTRAST
        symbols, is_emphasized = choose_symbols(self._scene, self._states, features)
        has_numbers = self._frame.view.shows_numbers and self._width >= 4
        if self._frame.view.shows_model and isinstance(model := self._frame.mechanism, LearnedModel):
            draw_known_moves(self._characters, self._scene, model, self._states)
        elif field and has_numbers:
            symbols = self._draw_numbers(field, symbols)
        self._draw_symbols(symbols, is_emphasized)
        self._draw_ties(symbols, has_numbers)
        self._draw_path_line(symbols)
        self._draw_changing_walls()
        if self._scene.view_state.shows_update and not self._has_own_trail:
            self._draw_trail()
        self._draw_marks()
        self._draw_agent()
        self._draw_overlay()
        self._draw_selection()
        return (
            self._buffer.select_rows(np.arange(self._buffer.height) % 4 != 3) if self._has_thin_rows else self._buffer
        )

    def _draw_numbers(self, field: ScalarField, symbols: Array) -> Array:
        """Write each cell's number, and return the symbols that still have room."""
        states, width, height, features = self._states, self._width, self._height, self._features
        values = (field.values if field.labels is None else field.labels)[states]
        is_labeled = self._frame.problem.mdp.has_actions[states] | self._frame.view.labels_terminal_states
        is_labeled &= ~np.isnan(values) & ~features.wall_mask
        decimal_count = 0 if (values == np.floor(values))[is_labeled].all() else 2
        alignment = f"{'>' if height == 1 else '^'}{width}"
        texts = [
            format(format_to_width(value, min(width - 1, 7), decimal_count), alignment)
            for value in values[is_labeled].tolist()
        ]
        number_y = min(self._symbol_y + 1, height - 1)
        self._characters[is_labeled, number_y] = np.array(texts, f"U{width}").view("U1").reshape(-1, width)
        if height == 1:  # Beside the numbers, only the path's arrows are not clutter.
            self._symbol_x = 0
            symbols = np.where(is_labeled & (features.letters == " ") & ~features.path_mask, " ", symbols)
        return symbols

    def _draw_symbols(self, symbols: Array, is_emphasized: Bools) -> None:
        frame, x, y, is_drawn = self._frame, self._symbol_x, self._symbol_y, symbols != " "
        self._characters[is_drawn, y, x] = symbols[is_drawn]
        self._attributes[is_drawn, y, x] = BOLD * is_emphasized[is_drawn]
        if frame.view.shows_numbers:
            self._foreground[is_drawn & ~is_emphasized, y, x] = Color.LOW_CONTRAST
        self._foreground[symbols == "·", y, x] = Color.DIM
        if frame.local_maximum_mask is not None:
            is_maximum = frame.local_maximum_mask[self._states] & (symbols != "◆") & (self._features.letters == " ")
            is_maximum &= self._characters[:, :, y, 0] == " " if self._width > 2 else self._width == 2
            self._characters[is_maximum, y, 0], self._foreground[is_maximum, y, 0] = "△", Color.HIGH_CONTRAST

    def _draw_ties(self, symbols: Array, has_numbers: bool) -> None:
        """Replace each of `symbols` that is one of several tied actions with all of them, above any number."""
        width = self._width
        line_count = min(self._symbol_y + 1, self._height - 1) if has_numbers else self._height - self._has_thin_rows
        for mask, letter, arrows in group_ties(self._scene, self._states, self._features, symbols):
            # A blank column separates the arrows of neighboring cells, unless a letter does.
            line_width = width if letter else max(width - 1, 1)
            if (max_length := line_count * line_width - len(letter)) < 1:
                continue
            lines = list(batched(letter + join_arrows(arrows, max_length), line_width, strict=False))
            is_dim = self._frame.view.shows_numbers and not (letter or self._features.path_mask[mask].any())
            self._characters[mask, self._symbol_y] = " "
            for y, line in enumerate(lines, min(self._symbol_y, line_count - len(lines))):
                x = (width - len(line)) // 2
                self._characters[mask, y, x : x + len(line)] = line
                self._foreground[mask, y, x : x + len(line)] = Color.LOW_CONTRAST if is_dim else Color.HIGH_CONTRAST

    def _draw_changing_walls(self) -> None:
        for x in (0, -1):
            is_marked = self._features.changing_mask[..., None] & (self._characters[..., x] == " ")
            self._characters[..., x][is_marked] = CHANGING_WALL_SYMBOL
            self._foreground[..., x][is_marked] = Color.HIGH_CONTRAST

    def _draw_path_line(self, symbols: Array) -> None:
        """Once the path reaches the goal, join its arrows with a line."""
        path, x, y = self._frame.path, self._symbol_x, self._symbol_y
        if not (path and path.reaches_goal and self._width > 1):
            return
        is_arrow = np.isin(symbols, list("▼►▲◄◢◥◤◣"))
        order = np.full(self._frame.problem.mdp.state_count, -2)
        order[path.states] = np.arange(len(path.states))
        is_link = np.abs(np.diff(order[self._states], axis=1)) == 1
        for cells, columns in ((np.s_[:, :-1], np.s_[x + 1 :]), (np.s_[:, 1:], np.s_[:x])):
            segments = self._characters[cells][:, :, y, columns]
            segments[(is_link & is_arrow[cells])[..., None] & (segments == " ")] = "━"

    @property
    def _has_own_trail(self) -> bool:
        return isinstance(self._frame.mechanism, Steps) or self._frame.view.shows_model

    def _draw_trail(self) -> None:
        frame, y = self._frame, self._symbol_y
        if frame.recent_states is not None:
            is_trail = np.isin(self._states, frame.recent_states[-_TRAIL_LENGTH:]) & (
                self._characters[:, :, y, -1] == " "
            )
            self._characters[is_trail, y, -1], self._foreground[is_trail, y, -1] = "•", Color.HIGH_CONTRAST

    def _draw_marks(self) -> None:
        marks = self._scene.state_marks
        colors = np.zeros(self._frame.problem.mdp.state_count, np.uint8)
        colors[list(marks)] = list(marks.values())
        colors = colors[self._states]
        # An improvement or planning may reach every state, so it marks only the arrows, and values stay in sight.
        is_changed, x, y = np.isin(colors, (Color.CHANGED, Color.PLANNED)), self._symbol_x, self._symbol_y
        self._background[is_changed, y, max(x - 1, 0) : x + 2 if x else 1] = colors[is_changed, None]
        self._foreground[is_changed, y, x] = Color.HIGH_CONTRAST
        is_filled = (colors > 0) & ~is_changed
        self._background[is_filled] = colors[is_filled, None, None]

    def _draw_overlay(self) -> None:
        overlay, width, y = self._scene.overlay, self._width, self._symbol_y
        is_marked = np.isin(self._states, [*overlay.badges, *overlay.numbers])
        for row, column in np.argwhere(is_marked).tolist():
            state = int(self._states[row, column])
            characters, foreground, background, attributes = (layer[row, column] for layer in self._layers)
            if y and state in overlay.numbers:
                text = f"{overlay.number_symbol}={format_to_width(overlay.numbers[state], min(width - 3, 5))}"
                characters[0], foreground[0] = list(text.center(width)), Color.HIGH_CONTRAST
            elif badge := overlay.badges.get(state):
                # In a cell of one line, the number has the last column.
                x = -1 if self._symbol_x or width <= 2 else 0
                is_reserved = self._features.letters[row, column] != " " or state == self._frame.agent_state
                if x % width != self._symbol_x or not is_reserved:
                    characters[y, x], foreground[y, x], attributes[y, x] = badge[:3]
                    background[y, x] = badge.background or background[y, x]

    def _draw_agent(self) -> None:
        x, y, is_agent = self._symbol_x, self._symbol_y, match_state(self._states, self._frame.agent_state)
        is_unmarked = ~np.isin(self._background[:, :, 0, 0], (Color.READ, Color.WRITTEN))
        self._background[is_agent & is_unmarked] = Color.AGENT
        if self._height > 1 or self._width < 4:  # Otherwise the line holds the cell's number.
            self._characters[is_agent, y] = " "
        for layer, value in zip(self._layers, ("@", Color.HIGH_CONTRAST, Color.AGENT, BOLD), strict=True):
            layer[is_agent, y, x] = value

    def _draw_selection(self) -> None:
        view_state = self._scene.view_state
        for state, (opening, closing) in ((view_state.flagged_state, "!!"), (view_state.selected_state, "[]")):
            mask = match_state(self._states, state)
            if self._symbol_x:
                self._characters[mask, self._symbol_y, 0], self._characters[mask, self._symbol_y, -1] = opening, closing
            self._attributes[mask] |= np.uint8(REVERSE | BOLD)
            self._foreground[mask] = Color.HIGH_CONTRAST
