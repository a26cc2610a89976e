"""Printing the policy of a world that has no path to report: its picture, its ties, and a list of its states."""

from dataclasses import replace
from itertools import zip_longest

import numpy as np
from rich.cells import cell_len, set_cell_size
from rich.console import Console

from gridq.engine.analysis.frame import Frame
from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.analysis.views.values import PolicyView, ValueView
from gridq.engine.core.numbers import MISSING_VALUE, format_count
from gridq.engine.worlds.base import Layout
from gridq.tui.cli.console import Facts, format_columns, get_color_system, print_buffer
from gridq.tui.rendering.cell_buffer import Span
from gridq.tui.rendering.frames import format_legend, render_frame
from gridq.tui.rendering.palette import Color
from gridq.tui.rendering.scene import Scene, ViewState
lazy from gridq.tui.rendering.layouts.process_arrangement import arrange_process

_MAX_PICTURE_WIDTH, _MAX_LISTED_STATE_COUNT, _MAX_LISTED_TIE_COUNT = 100, 200, 6
_MAX_ROW_COUNT, _COLUMN_GAP = 24, 4
"""A longer list continues in further columns."""
_PICTURE_HEIGHTS = {Layout.GRAPH: 15, Layout.ARMS: 16, Layout.LINE: 12, Layout.STAKES: 19, Layout.HANDS: 15}


def print_picture(console: Console, table: Table, progress: Progress | None) -> None:
    """Print the picture of `table` to `console`, if its world has one that fits. `progress` is None if it is exact."""
    world, width = table.problem.world, min(console.width, _MAX_PICTURE_WIDTH)
    height = world.shape[0] + 4 if world.layout is Layout.SITES else _PICTURE_HEIGHTS.get(world.layout)
    if height is None or (world.layout is Layout.GRAPH and not arrange_process(world, table.mdp, width, height)):
        return
    # Without color, shading would hide the letters of a policy.
    view = PolicyView() if world.layout is Layout.HANDS and not get_color_system(console) else ValueView()
    frame = replace(Frame.from_table(table, view, progress), agent_state=None)
    rendering = render_frame(Scene(frame, ViewState(is_static=True), width, height))
    if world.layout is Layout.HANDS and rendering.uses_color_scale:  # The other pictures have numbers.
        rendering.buffer.write_centered(height - 2, Span("value ", Color.DIM), *format_legend(frame, rendering.buffer))
    print_buffer(console, rendering.buffer)


def get_tie_facts(table: Table) -> Facts:
    """Return a fact about the states in which the optimal `table` has several greedy actions, if there are any."""
    world, mdp = table.problem.world, table.mdp
    is_greedy = table.greedy_mask & np.isfinite(table.action_values)
    tie_counts = mdp.reduce_by_state(np.add, is_greedy.astype(np.int32), 0)
    if not (state_count := np.count_nonzero(tie_counts > 1)):
        return []
    state = int(tie_counts.argmax())
    actions = [world.format_action(mdp.actions[pair]) for pair in mdp.get_pairs(state) if is_greedy[pair]]
    example = ", ".join(actions[:_MAX_LISTED_TIE_COUNT] + ["…"] * (len(actions) > _MAX_LISTED_TIE_COUNT))
    subject = f"{state_count:,} of {format_count(int(mdp.has_actions.sum()), 'state')}"
    text = f"{subject} {'has' if state_count == 1 else 'have'} several optimal {world.action_noun}s"
    return [
        ("Ties", f"{text}, equal to ten digits; at {world.format_state(state)}: {example}. {world.tie_note}".rstrip())
    ]


def print_policy(table: Table, adjective: str) -> None:
    """Print each state's value in `table` and all its tied actions, which `adjective` describes."""
    world, mdp = table.problem.world, table.mdp
    if table.problem.task.path_measure is not None or world.layout is Layout.ARMS:
        return
    is_learned = table.value_function.learned_mask is not None
    if mdp.state_count > (_MAX_ROW_COUNT if is_learned and world.layout is Layout.STAKES else _MAX_LISTED_STATE_COUNT):
        print("Add --show values or --show q to list every state.")
        return
    rows = [[world.state_noun, "value", f"{adjective} {world.action_noun}s" * world.has_choices]]
    for state, value in enumerate(table.values.ravel().tolist()):
        actions = [world.format_action(mdp.actions[pair]) for pair in mdp.get_pairs(state) if table.greedy_mask[pair]]
        value_text = f"{value:.6g}" if np.isfinite(value) else MISSING_VALUE
        action_text = ", ".join(actions) * world.has_choices if actions else "(terminal)"
        rows.append([world.format_state(state), value_text, action_text])
    header, *lines = format_columns(rows, has_text_column=True)
    width = max(map(cell_len, [header, *lines])) + _COLUMN_GAP
    column_count = max((Console().width + _COLUMN_GAP) // width, 1) if len(lines) > _MAX_ROW_COUNT else 1
    row_count = -(-len(lines) // column_count)
    columns = ([header, *lines[start : start + row_count]] for start in range(0, len(lines), row_count))
    print()
    for cells in zip_longest(*columns, fillvalue=""):
        print("".join(set_cell_size(cell, width) for cell in cells).rstrip())
