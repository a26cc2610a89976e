"""The characters that stand for a grid's actions and special cells."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gridq.engine.analysis.frame import Frame
from gridq.engine.analysis.views.base import find_decided_states
from gridq.engine.core.arrays import Array, Bools, Ints
from gridq.engine.training.problem import Problem
from gridq.engine.worlds.base import World
from gridq.engine.worlds.grid.base import Grid
from gridq.engine.worlds.grid.moves import MOVE_OFFSETS
from gridq.tui.rendering.palette import Color
from gridq.tui.rendering.scene import Scene

CHANGING_WALL_SYMBOL = "╎"


class CellFeatures(NamedTuple):
    """Arrays in the shape of the visible states."""

    letters: Array
    """Of starts, goals, holes and legend entries; a space elsewhere."""
    colors: Array
    """Of starts, goals and hazards; 0 elsewhere."""
    wall_mask: Bools
    path_mask: Bools
    changing_mask: Bools
    """The cells that are walls only in some stages."""

    @classmethod
    def from_frame(cls, frame: Frame, states: Ints) -> CellFeatures:
        """Return the features of `states` in `frame`, whose world is a grid."""
        if (last := _last_features.get(frame.problem)) is None or not np.array_equal(last[0], states):
            last = _last_features[frame.problem] = states, cls._from_problem(frame.problem, states)
        features = last[1]
        if frame.path is None:
            return features
        return features._replace(path_mask=np.isin(states, frame.path.states[:-1], kind="table"))

    @classmethod
    def _from_problem(cls, problem: Problem, states: Ints) -> CellFeatures:
        world, mdp = problem.world, problem.mdp
        assert isinstance(world, Grid)
        letters, is_hazard, marks_start = world.get_markers(states, problem.settings)
        colors, is_goal = is_hazard * np.uint8(Color.HOLE), mdp.goal_mask[states]
        if marks_start:
            is_start = np.isin(states, mdp.start_states)
            letters[is_start], colors[is_start] = "S", Color.START
        letters[is_goal], colors[is_goal] = "G", Color.GOAL
        changing_mask = np.isin(states, world.list_changing_states(problem.settings))
        features = cls(letters, colors, world.wall_mask[states], np.zeros(states.shape, np.bool_), changing_mask)
        for array in features:
            array.flags.writeable = False
        return features


_last_features: WeakKeyDictionary[Problem, tuple[Ints, CellFeatures]] = WeakKeyDictionary()
"""On a large grid, finding them would take half of each frame."""


def get_arrows(world: World, axes: tuple[int, int], is_solid: bool = False) -> list[str]:
    """Return a character for each action of the grid `world`, whose `axes` are on screen.

    An action that leaves the plane is + or -. Arrows on the path are drawn with `is_solid`.
    """
    down, right, up, left, *others = list("▼►▲◄◢◥◤◣●" if is_solid else "↓→↑←↘↗↖↙○")
    dimension_count = len(world.shape)
    if dimension_count == 1:
        return [right, left]
    arrows = ["+"] * dimension_count + ["-"] * dimension_count
    arrows[axes[0]], arrows[axes[1]] = down, right
    arrows[axes[0] + dimension_count], arrows[axes[1] + dimension_count] = up, left
    if dimension_count > 2:
        return arrows
    arrows_by_name = dict(zip(MOVE_OFFSETS, arrows + others, strict=True))
    return [arrows_by_name[name] for name in world.action_names]


def choose_symbols(scene: Scene, states: Ints, features: CellFeatures) -> tuple[Array, Bools]:
    """Return the one character for each of `states` in `scene`, given their `features`, and if it is emphasized."""
    frame, (letters, _, wall_mask, path_mask, _) = scene.frame, features
    has_letter, field = letters != " ", frame.field
    symbols = np.where(wall_mask, " ", "·" if field is None else np.where(np.isnan(field.values[states]), "·", " "))
    if field is None or (table := field.table) is None:
        return np.where(has_letter, letters, symbols), has_letter
    pairs = table.policy[states]
    has_arrow = (pairs >= 0) & ~np.isnan(field.values[states]) & find_decided_states(table, frame.progress)[states]
    for is_solid in (False, True):
        mask = has_arrow & (path_mask == is_solid)
        arrows = np.array(get_arrows(frame.problem.world, scene.view_state.axes, is_solid))
        symbols[mask] = arrows[table.mdp.actions[pairs[mask]]]
    is_peak = ~np.isnan(field.values[states]) & table.value_function.peak_mask[states]
    symbols[is_peak] = "◆"
    if frame.stranded_mask is not None:
        symbols[frame.stranded_mask[states]] = "×"
    return np.where(has_letter, letters, symbols), (path_mask & has_arrow) | is_peak | has_letter


def match_state(states: Ints, state: int | None) -> Bools:
    """Return which of `states` equal `state`. Comparing an array with None would box every element."""
    mask: Bools = states == (-1 if state is None else state)
    return mask
