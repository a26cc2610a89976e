"""What diagrams of graphs and of MDPs share: positioning the states, and drawing them."""

import numpy as np
from rich.cells import cell_len

from gridq.engine.analysis.embedding import Edges, embed_graph
from gridq.engine.core.arrays import Floats
from gridq.engine.core.numbers import format_compact
from gridq.engine.worlds.base import World
from gridq.tui.rendering.cell_buffer import CellBuffer, Span
from gridq.tui.rendering.color_scale import map_field_colors
from gridq.tui.rendering.palette import BOLD, REVERSE, Color
from gridq.tui.rendering.scene import Rendering, Scene

MAX_NAME_LENGTH = 10


def position_vertices(world: World, edges: Edges, width: int, height: int) -> Floats:
    """Return the column and row, within `width` by `height`, of each state of `world`, joined by `edges`."""
    margin = min(max(cell_len(world.format_state(vertex)) for vertex in range(world.size)), MAX_NAME_LENGTH) // 2 + 4
    used_height = min(height - 4, width // 3)
    scale, offset = [width - 2 * margin - 1, used_height], [margin, (height - used_height - 1) // 2]
    return np.asarray(np.rint(embed_graph(world.size, edges) * scale + offset))


def draw_vertices(buffer: CellBuffer, scene: Scene, positions: Floats, marks: dict[int, int]) -> None:
    """Draw each state of `scene` at its one of `positions` in `buffer`, in its color among `marks` if it has one."""
    world = scene.frame.problem.world
    frame, view_state, mdp, field = scene.frame, scene.view_state, scene.frame.problem.mdp, scene.frame.field
    colors = map_field_colors(field, np.arange(world.size)) if field else np.full(world.size, Color.FLOOR)
    colors = np.where(colors == Color.FLOOR, Color.BAR, colors)  # The floor is too like the background.
    for vertex, (x, y) in enumerate(positions.astype(int).tolist()):
        has_agent, is_selected = vertex == frame.agent_state, vertex == view_state.selected_state
        opening, closing = (
            "[]" if is_selected else "!!" if vertex == view_state.flagged_state else "@ " if has_agent else "  "
        )
        text = opening + world.format_state(vertex)[:MAX_NAME_LENGTH] + closing
        background = Color.AGENT if has_agent else Color.GOAL if mdp.goal_mask[vertex] else int(colors[vertex])
        background = marks.get(vertex, background)
        span = Span(text, Color.HIGH_CONTRAST, BOLD | REVERSE * is_selected, background)
        buffer.write(y, max(x - cell_len(text) // 2, 0), span)
        value = field.values[vertex] if field else np.nan
        caption = "goal" if mdp.goal_mask[vertex] else format_compact(value) if np.isfinite(value) else ""
        if frame.stranded_mask is not None and frame.stranded_mask[vertex]:
            caption = "dead end"
        elif not (mdp.has_actions[vertex] or mdp.goal_mask.any()):
            caption = "terminal"
        caption = f"start {caption}".strip() if vertex in mdp.start_states else caption
        buffer.write(get_caption_row(y, scene.height), max(x - len(caption) // 2, 0), Span(caption, Color.DIM))


def get_caption_row(y: int, height: int) -> int:
    """Return the row for the value of a state in row `y` of `height`: on the side away from the center."""
    return y + (1 if y >= height // 2 - 1 else -1)


def get_arrow(dx: float, dy: float) -> str:
    """Return the arrow nearest to the direction of `dx` rightward and `dy` downward."""
    return "→↘↓↙←↖↑↗"[round(np.arctan2(dy, dx) / (np.pi / 4)) % 8]


def create_rendering(buffer: CellBuffer, scene: Scene, positions: Floats) -> Rendering:
    """Return `buffer` as the rendering of `scene`, in which a click selects the nearest of `positions`."""

    def find_nearest_vertex(x: int, y: int) -> int:
        return int(np.argmin(np.hypot(positions[:, 0] - x, 2 * (positions[:, 1] - y))))

    return Rendering(buffer, scene.view_state, find_nearest_vertex, uses_color_scale=True)
