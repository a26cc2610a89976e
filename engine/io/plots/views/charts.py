"""Views that are charts: values along a line, the gambler's stakes, a bandit's arms, outcomes and path lengths."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from gridq.engine.analysis.panels import ChartPanel, ReferenceLine, Series
from gridq.engine.analysis.views.outcomes import compute_expected_target, list_outcomes
from gridq.engine.core.arrays import replace_nonfinite
from gridq.engine.core.numbers import format_number
from gridq.engine.io.plots.chart import draw_chart
from gridq.engine.io.plots.legend import LegendEntries, add_legend, get_size_inches
from gridq.engine.io.plots.style import DIM_COLOR, FONT_SIZE, PATH_COLOR, SERIES_COLORS, SMALL_FONT_SIZE, TEXT_COLOR
from gridq.engine.io.plots.text import shorten_text, wrap_text
from gridq.engine.io.plots.ticks import set_named_ticks, set_number_ticks
from gridq.engine.io.plots.views.context import ViewContext, format_value_label
from gridq.engine.worlds.base import Layout

_MAX_BAR_COUNT, _MAX_OUTCOME_COUNT, _MAX_DENSITY_COUNT, _MAX_BIN_COUNT = 25, 14, 60, 80


def _get_source_label(context: ViewContext) -> str:
    progress = context.panel.progress
    if progress and context.field.table is not context.panel.table:
        return context.quantity
    return "exact" if progress is None else "planned" if progress.planner else "learned"


def draw_line(subfigure: SubFigure, context: ViewContext) -> None:
    """Draw the field of `context` against the states in their order, on `subfigure`."""
    world, states = context.world, np.flatnonzero(context.mdp.has_actions)
    x, reference = states.astype(float), context.reference
    is_ordered = world.layout in (Layout.LINE, Layout.STAKES)
    is_named = world.layout is Layout.LINE
    chart = ChartPanel(
        "",
        world.state_noun + ("" if is_ordered else ", by index"),
        context.quantity,
        [Series(_get_source_label(context), x, context.values[states])],
        [ReferenceLine("exact", replace_nonfinite(reference.state_values[states]), x)] if reference else [],
        x_ticks=[(state, world.format_state(state)) for state in states.tolist()] if is_named else (),
    )
    draw_chart(subfigure, chart)


def draw_state_list(subfigure: SubFigure, context: ViewContext) -> None:
    """Draw a bar and the greedy actions for each state of `context` on `subfigure`; for many states, a line."""
    world, mdp, states = context.world, context.mdp, np.flatnonzero(context.mdp.has_actions)
    if not 0 < len(states) <= _MAX_BAR_COUNT:
        draw_line(subfigure, context)
        return
    axes, rows, height = subfigure.add_subplot(), np.arange(len(states)), get_size_inches(subfigure)[1] - 1.2
    bars = axes.barh(rows, context.values[states], color=SERIES_COLORS[0])
    entries: LegendEntries = {_get_source_label(context): bars[0]}
    if reference := context.reference:
        (entries["exact"],) = axes.plot(reference.state_values[states], rows, "|", color=TEXT_COLOR, ms=14, mew=2.5)
    axes.set(xlabel=context.quantity, ylabel=world.state_noun, ylim=(len(rows) - 0.4, -0.6))
    set_named_ticks(axes.yaxis, list(enumerate(map(world.format_state, states.tolist()))), height)
    set_number_ticks(axes.xaxis)
    axes.grid(axis="x")
    if context.marked_mask.any():
        names = (
            ", ".join(
                world.format_action(mdp.actions[pair]) for pair in mdp.get_pairs(state) if context.marked_mask[pair]
            )
            for state in states.tolist()
        )
        right = axes.secondary_yaxis("right", ylabel=context.marked_label)
        set_named_ticks(right.yaxis, list(enumerate(names)), height)
    add_legend(subfigure, entries)


def draw_stakes(subfigure: SubFigure, context: ViewContext) -> None:
    """Draw every greedy stake of `context` against the capital, on `subfigure`."""
    mdp, axes = context.mdp, subfigure.add_subplot()
    capitals, stakes = mdp.pair_states[context.marked_mask], mdp.actions[context.marked_mask] + 1
    firsts = np.unique(capitals, return_index=True)[1]
    has_ties, size = len(firsts) < len(capitals), float(np.clip(450 / mdp.state_count, 1, 7))
    bars = axes.vlines(capitals[firsts], 0, stakes[firsts], color=SERIES_COLORS[0], linewidth=0.7 * size)
    entries: LegendEntries = {"smallest " * has_ties + context.marked_label: bars}
    if has_ties:
        ties = np.delete([capitals, stakes], firsts, axis=1)
        (entries["tied with it"],) = axes.plot(*ties, "o", color=PATH_COLOR, markersize=0.8 * size)
    axes.set(xlabel=context.world.state_noun, ylabel=context.world.action_noun, xlim=(0, mdp.state_count - 1))
    axes.set_ylim(0, max(axes.get_ylim()[1], 1))
    _finish_axes(axes, is_integer_y=True)
    add_legend(subfigure, entries)


def draw_arms(subfigure: SubFigure, context: ViewContext) -> None:
    """Draw each arm of `context` on `subfigure`: its rewards and their estimate, or the field's value for it."""
    mdp, axes, arms = context.mdp, subfigure.add_subplot(), np.arange(1, context.mdp.pair_count + 1)
    entries: LegendEntries = {}
    axes.set(xlabel=context.world.action_noun, xlim=(0.4, len(arms) + 0.6))
    if (pair_values := context.field.pair_values) is not None:
        axes.bar(arms, replace_nonfinite(pair_values), color=SERIES_COLORS[0])
        axes.set_ylabel(context.quantity)
    else:
        means, size = mdp.expected_rewards, float(np.clip(120 / len(arms), 2, 10))
        if mdp.reward_deviations is not None and mdp.reward_deviations.any() and len(arms) <= _MAX_DENSITY_COUNT:
            scores = np.linspace(-3, 3, 61)
            widths = 0.4 * np.exp(-(scores**2) / 2)
            for arm, mean, deviation in zip(arms, means, mdp.reward_deviations, strict=True):
                density = axes.fill_betweenx(mean + deviation * scores, arm - widths, arm + widths, color="#D5DEE6")
                entries["distribution of rewards"] = density
        entries["true mean"] = axes.hlines(means, arms - 0.4, arms + 0.4, color=TEXT_COLOR, linewidth=2)
        values = (context.field.table or context.panel.table).action_values
        if context.panel.progress and context.field.table is context.panel.table:
            style: dict[str, Any] = {"color": SERIES_COLORS[0], "markersize": size}
            (entries["estimate, Q"],) = axes.plot(arms, values, "o", **style)
        if (mask := context.marked_mask).any():
            style = {"color": PATH_COLOR, "markersize": max(2 * size, 10), "fillstyle": "none", "markeredgewidth": 2}
            (entries[context.marked_label],) = axes.plot(arms[mask], values[mask], "o", **style)
        axes.set_ylabel("reward")
    _finish_axes(axes, x_tick_count=12)
    add_legend(subfigure, entries)


def draw_outcomes(subfigure: SubFigure, context: ViewContext) -> None:
    """Draw the probability and the target of each outcome of the action of `context`, on `subfigure`."""
    table, world, state, axes = context.panel.table, context.world, context.state, subfigure.add_subplot()
    if not context.mdp.has_actions[state]:
        axes.set_axis_off()
        axes.text(0.5, 0.5, f"no action is taken in {shorten_text(world.format_state(state), 30)}", ha="center")
        return
    pair = context.mdp.find_pair(state, context.panel.action)
    pair = int(table.policy[state]) if pair is None else pair
    outcomes, (width, height) = list_outcomes(table, pair), get_size_inches(subfigure)
    shown = sorted(outcomes, key=lambda outcome: -outcome.probability)[:_MAX_OUTCOME_COUNT]
    bars = axes.barh(range(len(shown)), [each.probability for each in shown], 0.7, color=SERIES_COLORS[0])
    axes.bar_label(
        bars, [f"r + γV′ = {format_value_label(each.target)}" for each in shown], padding=6, size=SMALL_FONT_SIZE
    )
    set_named_ticks(
        axes.yaxis, [(row, world.format_state(each.next_state)) for row, each in enumerate(shown)], height - 1.5
    )
    note = f", {len(shown)} of {len(outcomes):,}" * (len(shown) < len(outcomes))
    axes.set(xlabel="probability", ylabel=f"next {world.state_noun}{note}", ylim=(max(len(shown), 3) - 0.4, -0.6))
    axes.set_xlim(0, shown[0].probability * (1 + 2.6 / width))
    set_number_ticks(axes.xaxis)
    axes.set_xticks([tick for tick in axes.get_xticks() if 0 <= tick <= min(axes.get_xlim()[1], 1.001)])
    names = (
        shorten_text(name, 24) for name in (world.format_action(context.mdp.actions[pair]), world.format_state(state))
    )
    title = "{} from {}: ".format(*names) + f"mean target {format_number(compute_expected_target(outcomes))}"
    axes.set_title(wrap_text(f"{title}, Q {format_number(table.action_values[pair])}", width - 2, FONT_SIZE))


def draw_path_lengths(subfigure: SubFigure, context: ViewContext) -> None:
    """Draw a histogram of the lengths of the rollouts of `context`, on `subfigure`."""
    statistics, axes = context.panel.frame.rollout_statistics, subfigure.add_subplot()
    assert statistics
    entries: LegendEntries = {}
    if len(lengths := statistics.lengths):
        bin_size = int(np.ptp(lengths)) // _MAX_BIN_COUNT + 1
        edges = np.arange(lengths.min(), lengths.max() + bin_size + 1, bin_size) - 0.5
        shares = 100 * np.histogram(lengths, edges)[0] / statistics.count
        entries["episodes that arrive"] = axes.stairs(shares, edges, fill=True, color=SERIES_COLORS[0])
        entries[f"mean {format_number(lengths.mean())}"] = axes.axvline(lengths.mean(), color=TEXT_COLOR, dashes=(4, 2))
        axes.set_xlim(0, 1.05 * edges[-1] + 1)
    noise = format_number(context.panel.table.problem.settings.exploit_noise)
    axes.set_title(f"{len(lengths):,} of {statistics.count:,} arrive, at exploit_noise {noise}", color=DIM_COLOR)
    axes.set(xlabel="moves to the goal", ylabel="% of episodes")
    _finish_axes(axes)
    add_legend(subfigure, entries)


def _finish_axes(axes: Axes, is_integer_y: bool = False, x_tick_count: int = 8) -> None:
    set_number_ticks(axes.xaxis, True, x_tick_count)
    set_number_ticks(axes.yaxis, is_integer_y)
    axes.grid(axis="y")
