"""The nodes and arrows of the diagram of a graph or an MDP."""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gridq.engine.core.numbers import format_compact
from gridq.engine.io.plots.text import shorten_text
from gridq.engine.io.plots.views.context import ViewContext, format_value_label
from gridq.engine.io.plots.views.grid_marks import get_path_states
from gridq.engine.worlds.graph import Graph

MAX_NODE_COUNT, _MAX_ARROW_COUNT, _MAX_OUTCOME_COUNT = 30, 64, 2000
_MAX_PARALLEL_COUNT = 3
"""More actions than that with the same outcomes share a node."""
_MAX_NAME_WIDTH = 14


class Arrow(NamedTuple):
    tail: int
    head: int
    label: str = ""
    is_marked: bool = False
    has_head: bool = True
    is_on_path: bool = False


class Diagram(NamedTuple):
    action_labels: list[str]
    """Of the nodes that follow the states' own."""
    arrows: list[Arrow]


def build_diagram(context: ViewContext) -> Diagram | None:
    """Return the diagram of the world of `context`, or None if it would be too large to read."""
    mdp = context.mdp
    if mdp.state_count > MAX_NODE_COUNT or not 0 < len(mdp.next_states) <= _MAX_OUTCOME_COUNT:
        return None
    diagram = (
        _connect_vertices(context, context.world) if isinstance(context.world, Graph) else _connect_actions(context)
    )
    is_legible = (
        mdp.state_count + len(diagram.action_labels) <= MAX_NODE_COUNT and len(diagram.arrows) <= _MAX_ARROW_COUNT
    )
    return diagram if is_legible else None


def _connect_vertices(context: ViewContext, graph: Graph) -> Diagram:
    """An undirected edge gets a head only where it is greedy."""
    mdp, mask, is_directed = context.mdp, context.marked_mask, graph.is_directed(context.panel.table.problem.settings)
    marked = set(zip(mdp.pair_states[mask].tolist(), mdp.intended_next_states[mask].tolist(), strict=True))
    route = set(pairwise(path[0].tolist())) if (path := get_path_states(context)) else set()
    weights: dict[tuple[int, int], float] = {}
    for (tail, head), weight in zip(graph.edges.tolist(), graph.weights.tolist(), strict=True):
        directions = [(tail, head)] if is_directed else [(tail, head), (head, tail)]
        for edge in [each for each in directions if each in marked or each in route] or [min(directions)]:
            weights[edge] = min(weight, weights.get(edge, np.inf))
    arrows = [
        Arrow(*edge, format_value_label(weight), edge in marked, is_directed or edge in marked | route, edge in route)
        for edge, weight in weights.items()
    ]
    return Diagram([], arrows)


def _connect_actions(context: ViewContext) -> Diagram:
    """Each action is a node between its state and its outcomes."""
    mdp, world, table = context.mdp, context.world, context.field.table
    groups: dict[tuple[int, tuple[tuple[int, str], ...]], list[int]] = defaultdict(list)
    for pair, state in enumerate(mdp.pair_states.tolist()):
        groups[state, _list_outcome_labels(context, pair)].append(pair)
    diagram = Diagram([], [])
    shows_values = context.panel.frame.view.shows_estimates or table is not context.panel.table
    for (state, outcomes), group in groups.items():
        for pairs in [group] if len(group) > _MAX_PARALLEL_COUNT else [[pair] for pair in group]:
            node, is_marked = mdp.state_count + len(diagram.action_labels), bool(context.marked_mask[pairs].any())
            label = f"{len(pairs)} actions" if len(pairs) > 1 else world.format_action(mdp.actions[pairs[0]])
            label = shorten_text(label, _MAX_NAME_WIDTH)
            details = [outcomes[0][1]] * (len(outcomes) == 1)  # A single outcome needs no label of its own.
            if table and world.has_choices and shows_values:
                details.append(f"{'max ' * (len(pairs) > 1)}Q {format_value_label(table.action_values[pairs].max())}")
            diagram.action_labels.append(f"{label}\n{', '.join(filter(None, details))}".rstrip())
            diagram.arrows.append(Arrow(state, node, is_marked=is_marked, has_head=False))
            diagram.arrows.extend(Arrow(node, head, text * (len(outcomes) > 1), is_marked) for head, text in outcomes)
    return diagram


def _list_outcome_labels(context: ViewContext, pair: int) -> tuple[tuple[int, str], ...]:
    """Outcomes with one next state are merged, and their reward is the mean."""
    mdp, outcomes, labels = context.mdp, context.mdp.get_outcomes(pair), []
    next_states, probabilities = mdp.next_states[outcomes], mdp.probabilities[outcomes]
    for next_state in np.unique(next_states[probabilities > 0]).tolist():
        mask = next_states == next_state
        probability, rewards = probabilities[mask].sum(), mdp.rewards[outcomes][mask]
        reward = float(np.average(rewards, weights=probabilities[mask]))
        is_random = np.ptp(rewards) > 0 or (
            mdp.reward_deviations is not None and mdp.reward_deviations[outcomes][mask].any()
        )
        parts = [f"p {format_compact(probability)}"] * bool(probability < 1 - 1e-9)
        parts += [f"{'mean ' * bool(is_random)}r {format_value_label(reward)}"] * bool(reward or is_random)
        labels.append((next_state, ", ".join(parts)))
    return tuple(labels)
