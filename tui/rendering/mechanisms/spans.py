"""Pieces of the lines that describe a mechanism."""

import math
from collections.abc import Iterable

from gridq.engine.core.numbers import format_compact
from gridq.engine.training.problem import Problem
from gridq.tui.rendering.cell_buffer import Span, Spans, measure_width
from gridq.tui.rendering.layouts.state_list import get_action_symbols
from gridq.tui.rendering.numbers import format_term
from gridq.tui.rendering.palette import Color

ELLIPSIS = Span("…", Color.DIM)


def format_value(value: float) -> str:
    """Return `value` to three significant digits."""
    return format_compact(value) if math.isfinite(value) else format_term(value)


def format_action(problem: Problem, pair: int) -> str:
    """Return the action of `pair` in `problem`: an arrow on a grid, and otherwise its name."""
    symbols, action = get_action_symbols(problem.world), problem.mdp.actions[pair]
    return symbols[action] if symbols else problem.world.format_action(action)


def format_pair(problem: Problem, pair: int) -> str:
    """Return the state and the action of `pair` in `problem`."""
    world, action = problem.world, format_action(problem, pair)
    if problem.mdp.state_count == 1:
        return world.describe_action(problem.mdp.actions[pair])
    state = world.format_state(problem.mdp.pair_states[pair])
    return state + action if state.endswith(")") and not action[0].isalnum() else f"{state} {action}"


def format_chip(text: str, background: int | None) -> Span:
    """Return `text` on the `background` that marks it on the picture, if there is one."""
    return Span(text, Color.TEXT if background is None else Color.HIGH_CONTRAST, 0, background)


def append_items(prefix: Spans, items: Iterable[Spans], width: int, gap: str = "  ") -> Spans:
    """Return `prefix` and then `items`, each after a `gap`. An ellipsis replaces those that do not fit in `width`."""
    line, elided = list(prefix), list(prefix)
    for item in items:
        if measure_width(line) + 2 <= width:
            elided = [*line, Span(" "), ELLIPSIS]
        line += [Span(gap), *item]
        if measure_width(line) > width:
            return elided
    return line
