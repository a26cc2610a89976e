"""Heat maps of what is not a grid: the sites, blackjack's hands, a tic-tac-toe board, and the Q-table."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import SubFigure
from matplotlib.patches import Patch, Rectangle

from gridq.engine.analysis.views.base import Colormap, ColorScale
from gridq.engine.core.arrays import Bools, Floats, Ints, replace_nonfinite
from gridq.engine.io.plots.legend import LegendEntries, add_legend, get_size_inches
from gridq.engine.io.plots.style import DIM_COLOR, PATH_COLOR, UNVISITED_COLOR
from gridq.engine.io.plots.ticks import set_named_ticks
from gridq.engine.io.plots.views.context import ViewContext, add_colorbar, create_colors, map_colors
from gridq.engine.io.plots.views.heat_map import (
    MIN_FONT_SIZE,
    create_sheet_axes,
    draw_cells,
    format_cell_labels,
    write_labels,
)
from gridq.engine.io.plots.views.sheets import Sheet, list_sheets
from gridq.engine.solvers.bellman import select_first_pairs

_PAGE_ROW_COUNT, _MAX_COLUMN_COUNT = 25, 60
_HAND_COLORS = ("#F5C767", "#0072B2")


def draw_state_values(subfigure: SubFigure, context: ViewContext) -> None:
    """Draw the field of `context` over the sheets of its world, on `subfigure`."""
    _draw_sheets(subfigure, context, context.values, context.scale, context.quantity)


def draw_transfers(subfigure: SubFigure, context: ViewContext) -> None:
    """Draw the cars that the policy of `context` moves in each state, on `subfigure`."""
    amounts = np.array([*map(float, context.world.action_names), np.nan])[_find_marked_actions(context)]
    limit = float(context.world.action_names[-1])
    scale = ColorScale(-limit, limit, Colormap.DIVERGING, categories=tuple(np.arange(-limit, limit + 1).tolist()))
    _draw_sheets(subfigure, context, amounts, scale, "cars moved to the second site")


def _find_marked_actions(context: ViewContext) -> Ints:
    """Return the first marked action of each state, or -1."""
    pairs = select_first_pairs(context.mdp, context.marked_mask)
    has_mark = context.mdp.reduce_by_state(np.logical_or, context.marked_mask, False)
    return np.where(has_mark, context.mdp.actions[pairs], -1)


def _draw_sheets(subfigure: SubFigure, context: ViewContext, values: Floats, scale: ColorScale, label: str) -> None:
    sheets = list_sheets(context)
    all_axes, cell_size = create_sheet_axes(subfigure, sheets)
    values = values[[sheet.states for sheet in sheets]]
    colors, (texts, font_size) = map_colors(create_colors(scale), values), format_cell_labels(values, 0.87 * cell_size)
    for index, axes in enumerate(all_axes):
        draw_cells(axes, colors[index], cell_size)
        if font_size:
            write_labels(axes, texts[index], colors[index], font_size)
    add_colorbar(subfigure, all_axes, scale, values, label)
    add_legend(subfigure, _list_missing_entry(context, np.isnan(values)))


def _list_missing_entry(context: ViewContext, is_missing: Bools) -> LegendEntries:
    handle = Patch(facecolor=UNVISITED_COLOR, edgecolor=DIM_COLOR, linewidth=0.5)
    return {context.missing_label: handle} if is_missing.any() else {}


def draw_hand_policy(subfigure: SubFigure, context: ViewContext) -> None:
    """Draw where the policy of `context` hits and where it sticks, on `subfigure`."""
    sheets, names = list_sheets(context), context.world.action_names
    all_axes, cell_size = create_sheet_axes(subfigure, sheets)
    actions = _find_marked_actions(context)[[sheet.states for sheet in sheets]]
    colors = to_rgba_array([*_HAND_COLORS, UNVISITED_COLOR])[actions]
    letters = np.array([*(name[0].upper() for name in names), ""])[actions]
    for index, axes in enumerate(all_axes):
        draw_cells(axes, colors[index], cell_size)
        write_labels(axes, letters[index], colors[index], max(0.45 * cell_size, MIN_FONT_SIZE))
    entries: LegendEntries = {name: Patch(color=color) for name, color in zip(names, _HAND_COLORS, strict=True)}
    add_legend(subfigure, entries | _list_missing_entry(context, actions < 0))


def draw_board(subfigure: SubFigure, context: ViewContext) -> None:
    """Draw the board of `context`, with the value of playing O in each free cell, on `subfigure`."""
    mdp, pairs, values = context.mdp, context.mdp.get_pairs(context.state), np.full((3, 3), np.nan)
    values.flat[mdp.actions[pairs]] = replace_nonfinite(context.panel.table.action_values[pairs])
    (axes,), cell_size = create_sheet_axes(subfigure, [Sheet(np.empty((3, 3), np.int64), "column", "row")])
    scale = context.panel.scale or _get_range(values)
    colors, (texts, font_size) = map_colors(create_colors(scale), values), format_cell_labels(values, 0.8 * cell_size)
    marks = np.array([mark.strip(".") for mark in context.world.decode_state(context.state)]).reshape(3, 3)
    draw_cells(axes, colors, cell_size)
    write_labels(axes, texts, colors, 1.3 * font_size)
    write_labels(axes, marks, colors, 0.6 * cell_size)
    cells = [divmod(int(mdp.actions[pair]), 3) for pair in pairs if context.marked_mask[pair]]
    add_colorbar(subfigure, [axes], scale, values, "Q of playing O there")
    add_legend(subfigure, _outline_cells(axes, cells, context.marked_label))


def draw_table(subfigure: SubFigure, context: ViewContext) -> None:
    """Draw the page of the table of `context` that has its state, on `subfigure`."""
    mdp, world, table = context.mdp, context.world, context.panel.table
    all_states = np.flatnonzero(mdp.has_actions)
    first = 0 if context.panel.state is None else int(np.searchsorted(all_states[:-1], context.state))
    states = all_states[first - first % _PAGE_ROW_COUNT :][:_PAGE_ROW_COUNT]
    pairs = np.flatnonzero(np.isin(mdp.pair_states, states))
    if table.problem.learner_class.estimates_action_values:
        actions = np.unique(mdp.actions[pairs])[:_MAX_COLUMN_COUNT]
        pairs = pairs[np.isin(mdp.actions[pairs], actions)]
        cells = np.searchsorted(states, mdp.pair_states[pairs]), np.searchsorted(actions, mdp.actions[pairs])
        values, names = np.full((len(states), len(actions)), np.nan), list(map(world.format_action, actions))
        values[cells], label = replace_nonfinite(table.action_values[pairs]), "Q"
        marked_cells = np.transpose(cells)[context.marked_mask[pairs]]
    else:
        values, names, label, marked_cells = (
            replace_nonfinite(table.state_values[states, None]),
            [""],
            "V",
            np.empty(0, np.int64),
        )
    axes, (width, height), scale = subfigure.add_subplot(), get_size_inches(subfigure), _get_range(values)
    if not values.size:
        axes.set_axis_off()
        return
    axes.set(xlim=(-0.5, len(names) - 0.5), ylim=(len(states) - 0.5, -0.5), xlabel=world.action_noun * (label == "Q"))
    page_note = f", {len(states)} of {len(all_states):,}" * (len(states) < len(all_states))
    axes.set_ylabel(world.state_noun + page_note)
    set_named_ticks(axes.xaxis, list(enumerate(names)), width - 3)
    set_named_ticks(axes.yaxis, list(enumerate(map(world.format_state, states))), height - 1.5)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    colors, row_height = map_colors(create_colors(scale), values), 72 * (height - 1.5) / len(states)
    draw_cells(axes, colors, row_height)
    texts, font_size = format_cell_labels(values, 62 * (width - 3) / len(names))
    if font_size:
        write_labels(axes, texts, colors, min(font_size, 0.65 * row_height))
    add_colorbar(subfigure, [axes], scale, values, label)
    add_legend(subfigure, _outline_cells(axes, marked_cells.tolist(), context.marked_label))


def _get_range(values: Floats) -> ColorScale:
    values = values[np.isfinite(values)]
    return ColorScale(float(values.min()), float(values.max())) if len(values) else ColorScale(0, 0)


def _outline_cells(axes: Axes, cells: Sequence[Sequence[int]], label: str) -> LegendEntries:
    entries: LegendEntries = {}
    for row, column in cells:
        outline = Rectangle(
            (column - 0.48, row - 0.48), 0.96, 0.96, fill=False, color=PATH_COLOR, linewidth=2.5, zorder=3
        )
        entries[label] = axes.add_patch(outline)
    return entries
