"""The table in rows: each state's action values or, where those do not fit, the actions of one state."""

from typing import NamedTuple

import numpy as np

from gridq.engine.analysis.frame import Frame
from gridq.engine.analysis.mechanisms.double import TABLE_SYMBOLS, DoubleTables
from gridq.engine.analysis.table import Table
from gridq.engine.core.arrays import Bools, Floats
from gridq.engine.core.numbers import format_compact
from gridq.tui.rendering.cell_buffer import CellBuffer, Span
from gridq.tui.rendering.layouts.state_list import (
    StateRows,
    compare_actions,
    differs_visibly,
    get_action_symbols,
    render_state_list,
)
from gridq.tui.rendering.numbers import format_to_width
from gridq.tui.rendering.palette import BOLD, UNDERLINE, Color
from gridq.tui.rendering.scene import Rendering, Scene


def render_table(scene: Scene) -> Rendering:
    """Return the table of `scene`, scrolled to its center state."""
    problem, table = scene.frame.problem, scene.frame.table
    if table is None:
        buffer = scene.create_buffer()
        buffer.write_centered(scene.height // 2, Span("starting the engine…", Color.DIM))
        return Rendering(buffer, scene.view_state)
    if not problem.learner_class.estimates_action_values:
        return render_state_list(scene)
    symbols = get_action_symbols(problem.world)
    longest_label = len(problem.world.format_state(problem.mdp.state_count - 1))
    if not symbols or longest_label - 1 + 5 * len(symbols) > scene.width:
        return Rendering(_draw_action_list(scene, table), scene.view_state)
    return _render_action_columns(scene, table, symbols, longest_label + 1)


def _render_action_columns(scene: Scene, table: Table, symbols: list[str], label_width: int) -> Rendering:
    frame, mdp, rows, baseline = scene.frame, table.mdp, StateRows(scene), scene.baseline
    buffer, progress, action_count = rows.buffer, frame.progress, len(symbols)
    is_wide = scene.width - label_width - 6 * action_count >= 12
    label_width = label_width if is_wide else max(label_width - 2, 5)
    comparison_width = 12 if is_wide else 9 if scene.width - label_width - 4 * action_count >= 9 else 0
    value_width = min((scene.width - label_width - comparison_width) // action_count, 10)
    headers = frame.problem.world.action_names if value_width > 5 and action_count == 4 else symbols
    comparison_x = buffer.write(0, label_width, *(Span(header.rjust(value_width), Color.DIM) for header in headers))
    # After the headers, whose padding would overwrite the end of a long noun.
    buffer.write(0, 1, Span(frame.problem.world.state_noun, Color.DIM))
    buffer.write(0, comparison_x, Span("  takes best" if is_wide else " now best" * bool(comparison_width), Color.DIM))
    rows.write_labels(label_width, has_parentheses=is_wide)
    comparable = baseline if baseline and np.array_equal(baseline.mdp.action_offsets, mdp.action_offsets) else None
    marks = scene.pair_marks
    for y, state in enumerate(rows.states, 1):
        for pair in mdp.get_pairs(state):
            action, value = int(mdp.actions[pair]), float(table.action_values[pair])
            differs = comparable is not None and differs_visibly(value, comparable.action_values[pair])
            text = "*" * differs + format_to_width(value, value_width - 1 - differs, 2 * bool(value % 1))
            attributes = (BOLD | UNDERLINE) * bool(
                table.greedy_mask[pair] and table.value_function.preference_mask[state]
            )
            if pair in marks:
                span = Span(text, Color.HIGH_CONTRAST, attributes, marks[pair])
            elif progress and not progress.action_visit_counts[pair]:
                span = Span("·", Color.DIM)
            else:
                span = Span(text, Color.ACCENT if differs else Color.TEXT, attributes)
            buffer.write(y, label_width + (action + 1) * value_width - len(span.text), span)
        if comparison_width:
            for span, x in zip(
                compare_actions(frame, table, state, symbols), (4, 9) if is_wide else (2, 6), strict=True
            ):
                buffer.write(y, comparison_x + x, span)
    return rows.get_rendering()


def _draw_action_list(scene: Scene, table: Table) -> CellBuffer:
    """Return a row for each action of the center state. If some do not fit, marked and optimal ones are kept."""
    frame, buffer, world, state = scene.frame, scene.create_buffer(), table.problem.world, scene.center_state
    all_pairs, marks = table.mdp.get_pairs(state), scene.pair_marks
    pairs = np.arange(all_pairs.start, all_pairs.stop)
    if len(pairs) >= scene.height:
        pairs = pairs[np.argsort(-table.action_values[pairs], kind="stable")]
        is_required = np.isin(pairs, [*pairs[:1], *filter(None, marks)])
        is_required |= frame.reference.greedy_mask[pairs] if frame.reference else False
        pairs = pairs[np.sort(np.argsort(~is_required, kind="stable")[: max(scene.height - 2, 0)])]
        buffer.write(scene.height - 1, 1, Span(f"and {len(all_pairs) - len(pairs):,} more", Color.DIM))
    columns = _list_columns(frame, table)
    value_width = min((scene.width - 8) // (len(columns) + 1), 10)
    label_width = min(scene.width - len(columns) * value_width - 7, 24)
    name, stop = world.format_state(state), label_width + value_width - len(columns[0].header) - 2
    buffer.write(0, 1, Span(f"from {name}" if len(name) + 6 <= stop else name, Color.TEXT, BOLD), stop=stop)
    for index, column in enumerate(columns, 1):
        buffer.write(0, label_width + index * value_width - len(column.header) - 1, Span(column.header, Color.DIM))
    buffer.write(0, label_width + len(columns) * value_width, Span("tries".rjust(7), Color.DIM))
    if not len(pairs):
        buffer.write(1, 1, Span("no move leads on from here", Color.DIM))
    for y, pair in enumerate(pairs.tolist(), 1):
        buffer.write(y, 1, Span(world.describe_action(table.mdp.actions[pair])), stop=label_width)
        x = label_width
        for column in columns:
            value = np.nan if column.values is None else float(column.values[pair])
            is_greedy = bool(column.greedy_mask is not None and column.greedy_mask[pair] and np.isfinite(value))
            text = format_to_width(value, value_width - 2) + ("◂" if is_greedy else " ")
            span = Span(text.rjust(value_width), Color.SUCCESS if is_greedy else Color.TEXT, BOLD * is_greedy)
            if pair in marks and (column.is_read if marks[pair] == Color.READ else column.is_written):
                span = span._replace(foreground=Color.HIGH_CONTRAST, background=marks[pair])
            x = buffer.write(y, x, span)
        if frame.progress:
            buffer.write(y, x, Span(format_compact(int(frame.progress.action_visit_counts[pair])).rjust(7), Color.DIM))
    return buffer


class _Column(NamedTuple):
    header: str
    values: Floats | None
    greedy_mask: Bools | None = None
    is_written: bool = False
    is_read: bool = False


def _list_columns(frame: Frame, table: Table) -> list[_Column]:
    """Return the tables that the learner of `frame` writes, which are usually just `table`, and the exact one."""
    reference, mdp = frame.reference, table.mdp
    exact = _Column("exact", reference.action_values, reference.greedy_mask) if reference else _Column("exact", None)
    if isinstance(double := frame.mechanism, DoubleTables):
        columns = []
        for index, (symbol, values) in enumerate(zip(TABLE_SYMBOLS, double.tables, strict=True)):
            is_greedy = values == mdp.reduce_by_state(np.maximum, values, 0)[mdp.pair_states]
            is_written = index == double.written_index
            columns.append(_Column(symbol, values, is_greedy, is_written, not is_written))
        return [*columns, exact]
    if (
        frame.progress
        and not frame.progress.planner
        and (preferences := frame.progress.state.learner.get_preferences())
    ):
        return [_Column("H", preferences.values, table.greedy_mask, True), _Column("Q", table.action_values), exact]
    return [_Column("Q", table.action_values, table.greedy_mask, True, True), exact]
