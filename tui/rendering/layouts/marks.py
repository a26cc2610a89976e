"""What the pictures of the textbook's worlds share: the policy to show, a state's cell, and the caption."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from gridq.engine.analysis.table import Table
from gridq.engine.analysis.views.base import find_decided_states
from gridq.engine.core.arrays import Array, Bools
from gridq.engine.core.numbers import format_compact
from gridq.engine.settings.policies import RANDOM_POLICY
from gridq.engine.training.policy import GivenPolicyValues
from gridq.tui.rendering.cell_buffer import CellBuffer, Span, Spans, measure_width
from gridq.tui.rendering.color_scale import map_colors
from gridq.tui.rendering.palette import BOLD, REVERSE, Color
from gridq.tui.rendering.scene import Scene


class ShownPolicy(NamedTuple):
    pair_mask: Bools
    """Every tied action of each state; none where the choice is still arbitrary."""
    adjective: str


def get_shown_policy(scene: Scene) -> ShownPolicy:
    """Return the policy to draw in `scene`: the one that is being evaluated, or else the greedy one."""
    frame, problem, mdp = scene.frame, scene.frame.problem, scene.frame.problem.mdp
    if (table := frame.field.table if frame.field else None) is None:
        return ShownPolicy(np.zeros(mdp.pair_count, np.bool_), "greedy")
    if (optimal := get_optimal_table(scene)) and optimal.value_function is table.value_function:
        return ShownPolicy(table.greedy_mask, "optimal")
    if frame.progress and problem.settings.policy == problem.limit_policy != RANDOM_POLICY:
        return ShownPolicy(problem.policy_probabilities > 0, "evaluated")
    if frame.progress and (planner := frame.progress.planner) and planner.get_improved_policy():
        return ShownPolicy(table.greedy_mask & table.value_function.preference_mask[mdp.pair_states], "current")
    if isinstance(table.value_function, GivenPolicyValues):
        return ShownPolicy(table.greedy_mask, "most probable")
    return ShownPolicy(table.greedy_mask & find_decided_states(table, frame.progress)[mdp.pair_states], "greedy")


def get_optimal_table(scene: Scene) -> Table | None:
    """Return the optimal values if the frame of `scene` already has them, since drawing must not wait for a solver."""
    if scene.frame.progress:
        return scene.frame.progress.optimal
    reference = scene.frame.reference
    return reference if reference and reference.is_optimal else None


def get_field_colors(scene: Scene) -> Array:
    """Return the color of each state of `scene`."""
    field, state_count = scene.frame.field, scene.frame.problem.mdp.state_count
    colors = map_colors(field.scale, field.values) if field else np.full(state_count, Color.FLOOR)
    return np.where(colors == Color.FLOOR, Color.BAR, colors)  # The floor is too like the background.


def get_highlights(scene: Scene) -> dict[int, int]:
    """Return the colors that replace those of the agent's state and of the last update's states in `scene`."""
    marks, agent_state = scene.state_marks, scene.frame.agent_state
    return marks if agent_state is None or agent_state in marks else {agent_state: Color.AGENT, **marks}


def format_cell(scene: Scene, state: int, span: Span, width: int) -> Span:
    """Return `span`, which stands for `state` of `scene`, in `width` cells and with that state's marks."""
    text, view_state = span.text, scene.view_state
    if state == scene.frame.agent_state:
        text = f"@{text}" if cell_len(text) < width else "@"
    brackets = "!!" if state == view_state.flagged_state else "[]" if state == view_state.selected_state else ""
    if brackets and cell_len(text) + 2 <= width:
        text = brackets[0] + text.center(width - 2) + brackets[1]
    highlight = get_highlights(scene).get(state)
    if not (brackets or highlight):
        return span._replace(text=text.center(width))
    return Span(text.center(width), Color.HIGH_CONTRAST, BOLD | REVERSE * bool(brackets), highlight or span.background)


def format_actions(scene: Scene, pair_mask: Bools, state: int) -> str:
    """Return the names of the actions of `state` of `scene` that are in `pair_mask`."""
    world, mdp = scene.frame.problem.world, scene.frame.problem.mdp
    return ", ".join(world.format_action(mdp.actions[pair]) for pair in mdp.get_pairs(state) if pair_mask[pair])


def write_caption(buffer: CellBuffer, y: int, scene: Scene, prefix: str = "") -> None:
    """On row `y` of `buffer`, describe the center state of `scene` after `prefix`, with all its optimal actions."""
    if scene.view_state.is_static:
        return
    state, field, optimal = scene.center_state, scene.frame.field, get_optimal_table(scene)
    problem = scene.frame.problem
    name = [Span(prefix + problem.world.format_state(state), Color.TEXT, BOLD)]
    value = [Span(f"  {format_compact(field.values[state])}")] if field and np.isfinite(field.values[state]) else []
    policies = {}
    if problem.mdp.action_counts[state] > 1:
        shown = get_shown_policy(scene)
        policies = {shown.adjective: shown.pair_mask} | ({"optimal": optimal.greedy_mask} if optimal else {})
    actions = [
        [Span(f"  {adjective} ", Color.DIM), Span(text, Color.SUCCESS if adjective == "optimal" else Color.TEXT)]
        for adjective, mask in policies.items()
        if (text := format_actions(scene, mask, state))
    ]
    last_action = [*each for each in actions[-1:]]
    candidates = [*name, *value, *(*each for each in actions)], [*name, *value, *last_action], [*name, *last_action]
    buffer.write_centered(y, *choose_fitting(candidates, buffer.width))


def choose_fitting(candidates: Iterable[Spans], width: int) -> Spans:
    """Return the first of `candidates` that fits in `width` cells, or else the last."""
    *others, last = candidates
    return next((spans for spans in others if measure_width(spans) <= width), last)
