"""A learned model on a grid: from each cell, a line in the direction of every move that is known to leave it."""

import numpy as np

from gridq.engine.analysis.mechanisms.model import LearnedModel
from gridq.engine.core.arrays import Array, Bools, Ints
from gridq.tui.rendering.layouts.grid_symbols import get_arrows
from gridq.tui.rendering.scene import Scene

_JUNCTIONS = np.array(list(" ╵╷│╴┘┐┤╶└┌├─┴┬┼"))
"""Indexed by a bit for each of up, down, left and right."""
_DIAGONALS = {"↖": (0, 0, "╲"), "↗": (0, -1, "╱"), "↙": (-1, 0, "╱"), "↘": (-1, -1, "╲")}


def draw_known_moves(characters: Array, scene: Scene, model: LearnedModel, states: Ints) -> None:
    """Draw the `model` of `scene` in the `characters` of `states`, indexed by cell row, cell column, y and x."""
    mdp, (height, width) = scene.frame.problem.mdp, characters.shape[2:]
    pairs = np.flatnonzero(model.known_mask & np.isin(mdp.pair_states, states))
    pairs = pairs[model.predict_next_states(pairs) != mdp.pair_states[pairs]]
    arrows = np.array(get_arrows(scene.frame.problem.world, scene.view_state.axes))[mdp.actions[pairs]]

    def find_cells(arrow: str) -> Bools:
        return np.isin(states, mdp.pair_states[pairs[arrows == arrow]])

    up, down, left, right = map(find_cells, "↑↓←→")
    x, y = (width - 1) // 2, (height - 1) // 2
    characters[up, :y, x] = characters[down, y + 1 :, x] = "│"
    characters[left, y, :x] = characters[right, y, x + 1 :] = "─"
    characters[:, :, y, x] = _JUNCTIONS[up + 2 * down + 4 * left + 8 * right]
    for arrow, (row, column, character) in _DIAGONALS.items() if height > 1 else ():
        characters[find_cells(arrow), row, column] = character
