"""A small graph as a diagram, with its weights, the agent and the route. A large one is listed instead."""

from itertools import pairwise

import numpy as np

from gridq.engine.core.arrays import Floats
from gridq.engine.core.numbers import format_compact
from gridq.engine.worlds.graph import Graph
from gridq.tui.rendering import braille
from gridq.tui.rendering.cell_buffer import CellBuffer, Span
from gridq.tui.rendering.layouts.diagram import create_rendering, draw_vertices, get_arrow, position_vertices
from gridq.tui.rendering.layouts.process import render_process
from gridq.tui.rendering.layouts.state_list import render_state_list
from gridq.tui.rendering.palette import BOLD, Color
from gridq.tui.rendering.scene import Rendering, Scene


def fits_as_diagram(graph: Graph, width: int, height: int) -> bool:
    """Return whether `graph` is legible as a diagram in `width` by `height` cells."""
    return len(graph.vertices) <= min(24, width * height // 45) and len(graph.edges) <= min(48, width * height // 25)


def render_graph(scene: Scene) -> Rendering:
    """Return the graph or the MDP of `scene`."""
    graph, buffer = scene.frame.problem.world, scene.create_buffer()
    if not isinstance(graph, Graph):
        return render_process(scene)
    if not fits_as_diagram(graph, scene.width, scene.height):
        return render_state_list(scene)
    positions = position_vertices(graph, tuple(map(tuple, graph.edges.tolist())), scene.width, scene.height)
    _draw_edges(buffer, scene, graph, positions)
    draw_vertices(buffer, scene, positions, scene.state_marks)
    return create_rendering(buffer, scene, positions)


def _draw_edges(buffer: CellBuffer, scene: Scene, graph: Graph, positions: Floats) -> None:
    path, is_directed = scene.frame.path, graph.is_directed(scene.frame.problem.settings)
    route = set(pairwise(path.states.tolist())) if path and path.reaches_goal else set()
    weights: dict[tuple[int, int], float] = {}
    for (tail, head), weight in zip(graph.edges.tolist(), graph.weights.tolist(), strict=True):
        if not is_directed and (tail, head) not in route and ((head, tail) in route or head < tail):
            tail, head = head, tail
        weights[tail, head] = min(weight, weights.get((tail, head), np.inf))
    edges = sorted((edge for edge in weights if edge[0] != edge[1]), key=lambda edge: edge in route)
    dots = positions * [2, 4] + [0.5, 1.5]
    for tail, head in edges:
        line = braille.interpolate_lines(dots[tail, :, None], dots[head, :, None])
        if (tail, head) in route:
            for shift in ((0, 0), (1, 0), (0, 1)):
                braille.plot_points(buffer, line + np.array(shift)[:, None] - 0.5, Color.ACCENT)
        else:
            braille.plot_points(buffer, line, Color.DIM)
    for tail, head in edges:
        is_on_route, (dx, dy) = (tail, head) in route, dots[head] - dots[tail]
        arrow = get_arrow(dx, dy) if is_directed or is_on_route else ""
        text, fraction = f" {format_compact(weights[tail, head])}{arrow} ", 0.35 if (head, tail) in weights else 0.5
        x, y = np.rint(positions[tail] + (positions[head] - positions[tail]) * fraction).astype(int)
        buffer.write(
            y, max(x - len(text) // 2, 0), Span(text, Color.ACCENT if is_on_route else Color.TEXT, BOLD * is_on_route)
        )
