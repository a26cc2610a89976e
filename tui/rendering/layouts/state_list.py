"""A row for each state, with its learned and exact value and action. Any world can be drawn this way."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gridq.engine.analysis.frame import Frame
from gridq.engine.analysis.table import Table
from gridq.engine.core.numbers import MISSING_VALUE
from gridq.engine.core.traits import TargetPolicy
from gridq.engine.worlds.base import Layout, World
from gridq.tui.rendering.cell_buffer import Span
from gridq.tui.rendering.layouts.grid_symbols import get_arrows
from gridq.tui.rendering.layouts.grid_ties import join_arrows
from gridq.tui.rendering.layouts.viewport import scroll_into_view
from gridq.tui.rendering.numbers import format_to_width
from gridq.tui.rendering.palette import BOLD, Color
from gridq.tui.rendering.scene import Rendering, Scene

_MAX_TIE_LENGTH = 3
_MAX_TIED_NAME_COUNT = 100
"""More than any row can show."""

_MIN_VALUE_WIDTH = 6


class StateRows:
    """The page of states in `scene` that contains its center state, under a header row."""

    def __init__(self, scene: Scene) -> None:
        mdp, row_count = scene.frame.problem.mdp, max(scene.height - 1, 0)
        is_grid = scene.frame.problem.world.layout is Layout.GRID
        states = np.flatnonzero(mdp.has_actions) if is_grid else np.arange(mdp.state_count)
        center_row = int(np.searchsorted(states, scene.center_state))
        self._offset = scroll_into_view(scene.view_state.scroll_offset[0], row_count, len(states), center_row)
        self._scene, self.buffer = scene, scene.create_buffer()
        self.states: list[int] = states[self._offset : self._offset + row_count].tolist()

    def write_labels(self, width: int, has_parentheses: bool = True) -> None:
        """Write each state's name in the first `width` columns; with its parentheses if `has_parentheses`."""
        world, center_state = self._scene.frame.problem.world, self._scene.center_state
        for y, state in enumerate(self.states, 1):
            label = world.format_state(state) if has_parentheses else world.format_state(state).strip("()")
            if state == center_state:
                self.buffer.background[y] = Color.BAR
                self.buffer.write(y, 0, Span("▸", Color.ACCENT), Span(label, Color.TEXT, BOLD), stop=width)
            else:
                self.buffer.write(y, 1, Span(label, Color.DIM), stop=width)

    def get_rendering(self) -> Rendering:
        view_state = replace(self._scene.view_state, scroll_offset=(self._offset, 0))
        return Rendering(
            self.buffer, view_state, lambda x, y: self.states[y - 1] if 0 < y <= len(self.states) else None
        )


def render_state_list(scene: Scene) -> Rendering:
    """Return the states of `scene`, one to a row."""
    frame, world, rows = scene.frame, scene.frame.problem.world, StateRows(scene)
    buffer, symbols, baseline = rows.buffer, get_action_symbols(world), scene.baseline
    action_width = 6 if symbols else min(scene.width // 5, 16)
    label_width = len(world.format_state(frame.problem.mdp.state_count - 1)) + 1 if symbols else action_width + 2
    action_width *= world.has_choices
    label_width += 4 * (not world.has_choices)
    if not symbols:  # Clipped names can all look alike.
        name_width = max((len(world.format_state(state)) for state in rows.states), default=0) + 1
        label_width = max(label_width, min(name_width, scene.width - 2 * _MIN_VALUE_WIDTH - action_width - 1))
    value_width = min((scene.width - label_width - 2 * action_width - 1) // 2, 11)
    shows_best = value_width >= _MIN_VALUE_WIDTH
    if not shows_best:  # The names and the values matter more than the last column.
        value_width = (scene.width - label_width - action_width - 1) // 2
    buffer.write(0, 1, Span(world.state_noun, Color.DIM))
    action_x = buffer.write(0, label_width, Span("V".rjust(value_width) + "exact".rjust(value_width), Color.DIM)) + 1
    action_header, exact_header = "takes" if world.has_fixed_actions else "next", "best"
    if frame.problem.learner_class.target_policy is TargetPolicy.GIVEN:
        # These actions are greedy by the evaluated policy's values: it need not take them, nor need they be optimal.
        action_header, exact_header = "by V", "by exact" if action_width >= len("by exact") else "exact"
    header = action_header.ljust(action_width) + exact_header * shows_best
    buffer.write(0, action_x, Span(header * world.has_choices, Color.DIM))
    rows.write_labels(label_width)
    if (table := frame.table) is None:
        return rows.get_rendering()
    comparable = baseline if baseline and baseline.mdp.state_count == table.mdp.state_count else None
    marks = scene.state_marks
    for y, state in enumerate(rows.states, 1):
        value, exact_value = (float(each.state_values[state]) if each else np.nan for each in (table, frame.reference))
        differs = comparable is not None and differs_visibly(value, comparable.state_values[state])
        text, exact_text = (format_to_width(each, value_width - 2, 3) for each in (value, exact_value))
        value_span = Span(("*" * differs + text).rjust(value_width), Color.ACCENT if differs else Color.TEXT)
        if not frame.problem.learner_class.estimates_action_values and state in marks:
            value_span = value_span._replace(foreground=Color.HIGH_CONTRAST, background=marks[state])
        buffer.write(y, label_width, value_span, Span(exact_text.rjust(value_width), Color.DIM))
        if not world.has_choices:
            continue
        learned, exact = compare_actions(frame, table, state, symbols)
        buffer.write(y, action_x + bool(symbols), learned, stop=action_x + action_width)
        if shows_best:
            buffer.write(y, action_x + action_width + bool(symbols), exact)
    return rows.get_rendering()


def get_action_symbols(world: World) -> list[str]:
    """Return a short symbol for each action of `world` if it is a grid; otherwise nothing."""
    if world.layout is not Layout.GRID:
        return []
    if len(world.shape) < 3:
        return get_arrows(world, (0, 1))
    return [name.replace("axis", "") for name in world.action_names]


def differs_visibly(value: float, other: float) -> bool:
    """Return whether `value` is far enough from `other` to be marked."""
    return not np.isclose(value, other, rtol=0.02, atol=0.02)


def compare_actions(frame: Frame, table: Table, state: int, symbols: Sequence[str]) -> tuple[Span, Span]:
    """Return the greedy action in `state` of `table` and of the learner's limit in `frame`, as `symbols` or by name.

    The limit shows all its tied actions, unless they are symbols of more than two dimensions.
    """
    reference, pair = frame.limit or frame.reference, table.policy[state]
    learned, exact = _format_greedy_action(table, state, symbols), _format_greedy_action(reference, state, symbols)
    ties = _list_tied_arrows(reference, state, symbols) if exact not in ("◆", MISSING_VALUE) else []
    exact = join_arrows(ties, _MAX_TIE_LENGTH) if ties else exact
    if reference and not symbols and exact not in ("◆", MISSING_VALUE):
        exact = _format_tied_actions(reference, state)
    is_arbitrary = not table.value_function.preference_mask[state] and learned != "◆"
    if frame.progress and table.mdp.has_actions[state] and (is_arbitrary or not frame.progress.visit_counts[state]):
        return Span("·", Color.DIM), Span(exact, Color.DIM)
    if reference is None or learned == MISSING_VALUE:
        return Span(learned), Span(exact, Color.DIM)
    if (
        reference.greedy_mask[pair]
        and table.value_function.peak_mask[state] == reference.value_function.peak_mask[state]
    ):
        return Span(learned, Color.SUCCESS), Span(exact if ties or not symbols else learned, Color.SUCCESS)
    if frame.path and state not in frame.path.states:  # A wrong action matters only where the path takes it.
        return Span(learned), Span(exact, Color.DIM)
    exact = join_arrows(ties, _MAX_TIE_LENGTH - 1) if ties else f"{exact} "
    return Span(learned, Color.ERROR, BOLD), Span(f"{exact:<2}✗", Color.ERROR, BOLD)


def _format_tied_actions(table: Table, state: int) -> str:
    pairs = table.mdp.get_pairs(state)
    actions = table.mdp.actions[pairs.start : pairs.stop][table.greedy_mask[pairs.start : pairs.stop]]
    return ",".join(map(table.problem.world.format_action, actions[:_MAX_TIED_NAME_COUNT].tolist()))


def _list_tied_arrows(table: Table | None, state: int, symbols: Sequence[str]) -> list[str]:
    if table is None or not symbols or len(table.problem.world.shape) > 2:
        return []
    return [symbols[table.mdp.actions[pair]] for pair in table.mdp.get_pairs(state) if table.greedy_mask[pair]]


def _format_greedy_action(table: Table | None, state: int, symbols: Sequence[str]) -> str:
    if table is None or table.policy[state] < 0 or not np.isfinite(table.action_values[table.policy[state]]):
        return MISSING_VALUE
    if table.value_function.peak_mask[state]:
        return "◆"
    action = int(table.mdp.actions[table.policy[state]])
    return symbols[action] if symbols else table.problem.world.format_action(action)
