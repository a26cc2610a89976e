"""Plain pictures of an agent in a world, for `GridqEnv.render`."""

import numpy as np

from gridq.engine.core.arrays import Array
from gridq.engine.training.problem import Problem
from gridq.engine.worlds.base import World
from gridq.engine.worlds.grid.base import Grid

_AGENT, _FLOOR, _WALL, _START, _GOAL = "@.#SG"
_COLORS = frozendict({_FLOOR: (238, 238, 238), _WALL: (68, 68, 68), _START: (135, 175, 215), _GOAL: (0, 158, 115)})
_AGENT_COLOR, _HAZARD_COLOR, _MARKER_COLOR = (0, 70, 160), (213, 94, 0), (240, 228, 66)
_MAX_IMAGE_SIZE, _MAX_CELL_SIZE = 512, 32


def is_flat_grid(world: World) -> bool:
    """Return whether `world` is a grid of one or two dimensions."""
    return isinstance(world, Grid) and len(world.shape) <= 2


def render_text(problem: Problem, state: int) -> str:
    """Return the map of `problem` if it is a flat grid, with @ at `state`, and then a line that names `state`."""
    lines = []
    if is_flat_grid(problem.world):
        symbols, _ = _get_cells(problem)
        symbols.flat[state] = _AGENT
        lines = list(map("".join, symbols.tolist()))
    return "\n".join([*lines, f"{problem.world.state_noun} {problem.world.format_state(state)}", ""])


def render_image(problem: Problem, state: int) -> Array:
    """Return the flat grid of `problem` as RGB bytes of shape (height, width, 3), with the agent at `state`."""
    symbols, is_hazard = _get_cells(problem)
    colors = np.where(is_hazard[..., None], _HAZARD_COLOR, _MARKER_COLOR).astype(np.uint8)
    for symbol, color in _COLORS.items():
        colors[symbols == symbol] = color
    size = min(max(_MAX_IMAGE_SIZE // max(symbols.shape), 1), _MAX_CELL_SIZE)
    image = colors.repeat(size, 0).repeat(size, 1)
    (top, left), margin = np.multiply(divmod(state, symbols.shape[1]), size), size // 5
    image[top + margin : top + size - margin, left + margin : left + size - margin] = _AGENT_COLOR
    return image


def _get_cells(problem: Problem) -> tuple[Array, Array]:
    """Return each cell's symbol, and whether it is a hazard, as rows."""
    world, mdp = problem.world, problem.mdp
    assert isinstance(world, Grid)
    markers = world.get_markers(np.arange(mdp.state_count), problem.settings)
    symbols = np.where(world.wall_mask, _WALL, np.where(markers.symbols == " ", _FLOOR, markers.symbols))
    if markers.marks_start:
        symbols[mdp.start_states] = _START
    symbols[mdp.goal_mask] = _GOAL
    return symbols.reshape(-1, world.shape[-1]), markers.is_hazard.reshape(-1, world.shape[-1])
