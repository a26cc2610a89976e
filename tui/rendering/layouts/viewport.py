"""Which cells of a grid are on screen, and how large."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from gridq.engine.core.arrays import Ints
from gridq.engine.worlds.base import World
from gridq.engine.worlds.grid.base import Grid
from gridq.tui.rendering.scene import Scene

type Size = tuple[int, int]

# Cell sizes, as columns and rows of characters.
_CELL_SIZES = (
    *((1, 1), (2, 1), (3, 1), (4, 1), (5, 1), (3, 2), (4, 2), (5, 2), (6, 2)),
    *((6, 3), (7, 3), (8, 3), (9, 4), (11, 5), (13, 6)),
)
_ZOOM_SIZES = ((2, 1), (5, 2), (7, 3), (11, 5), (13, 6))
# These include the line above and to the left of each box.
_ACTION_VALUE_SIZES = ((8, 4), (10, 4), (12, 4), (14, 4), (14, 6), (16, 6), (18, 8))
_SHORT_BOX_SIZES = ((8, 3), (10, 3), (12, 3), (14, 3))
"""Boxes with no line between rows, for a grid that would otherwise be cropped."""
_KING_BOX_SIZES = ((13, 4), (16, 4), (19, 4), (19, 6), (22, 8))
"""Boxes with three numbers to a line."""
_DIAGNOSIS_ROW_COUNT = 3


class ZoomLevel(NamedTuple):
    cell_width: int
    cell_height: int
    """0 for an overview, in which each half character stands for a square of cells."""
    stride: int = 1
    """The side of that square."""
    has_thin_rows: bool = False
    """Whether every second row, which in a maze is mostly wall, has one line instead of two."""

    def get_screen_size(self, row_count: int, column_count: int) -> tuple[int, int]:
        """Return the width and height in characters of `row_count` by `column_count` cells."""
        if self.cell_height:
            return column_count * self.cell_width, row_count * self.cell_height - self.has_thin_rows * (row_count // 2)
        return -(-column_count // self.stride), -(-row_count // (2 * self.stride))

    def count_cells(self, width: int, height: int) -> tuple[int, int]:
        """Return the rows and columns of cells in `width` by `height` characters."""
        if self.has_thin_rows:
            return 2 * (height // 3) + (height % 3 == 2), width // self.cell_width
        if self.cell_height:
            return height // self.cell_height, width // self.cell_width
        return 2 * height * self.stride, width * self.stride


class Viewport(NamedTuple):
    states: Ints
    """The visible states, in rows and columns."""
    level: ZoomLevel
    zoom: int
    scroll_offset: tuple[int, int]
    is_cropped: bool
    margin: tuple[int, int]
    """The rows above and the columns left of the cells."""

    @classmethod
    def from_scene(cls, scene: Scene) -> Viewport:
        """Return the viewport of `scene` that contains its center state."""
        frame, view_state, width, height, _ = scene
        plane = get_slice_states(frame.problem.world.shape, view_state.axes, scene.center_state)
        # A diagnosis takes a few rows, and scrolling to its cell is then better than shrinking the whole grid.
        is_displaced = view_state.flagged_state is not None and height < len(plane) <= height + _DIAGNOSIS_ROW_COUNT
        nominal_height = height + _DIAGNOSIS_ROW_COUNT * is_displaced
        if frame.view.shows_action_values:  # Leave room for the last line of the boxes.
            width, height = width - 1, height - 1
            levels = _list_box_levels(frame.problem.world, plane.shape, width, height)
        else:
            levels = list_zoom_levels(plane.shape, width, nominal_height)
            if _is_block_maze(frame.problem.world, plane) and (
                thin_level := _fit_thin_rows(plane.shape, width, height)
            ):
                levels[0] = thin_level if levels[0].cell_height == 1 else levels[0]
        zoom = min(view_state.zoom, len(levels) - 1)
        height += frame.view.shows_action_values and levels[zoom].cell_height == 3
        counts = [max(min(pair), 1) for pair in zip(levels[zoom].count_cells(width, height), plane.shape, strict=True)]
        center = np.unravel_index(np.argmax(plane == scene.center_state), plane.shape)
        top, left = map(scroll_into_view, view_state.scroll_offset, counts, plane.shape, map(int, center), strict=True)
        states = plane[top : top + counts[0], left : left + counts[1]]
        used_width, used_height = levels[zoom].get_screen_size(*states.shape)
        margin = max(height - used_height, 0) // 2, max(width - used_width, 0) // 2
        return cls(states, levels[zoom], zoom, (top, left), states.shape != plane.shape, margin)

    @property
    def screen_size(self) -> tuple[int, int]:
        return self.level.get_screen_size(*self.states.shape)

    def find_state(self, x: int, y: int) -> int | None:
        """Return the state at column `x` and row `y` of the buffer."""
        row, column = self.level.count_cells(x - self.margin[1], y - self.margin[0])
        is_inside = 0 <= row < self.states.shape[0] and 0 <= column < self.states.shape[1]
        return int(self.states[row, column]) if is_inside else None


def scroll_into_view(offset: int, visible_count: int, total_count: int, index: int) -> int:
    """Return the `offset` of a window of `visible_count` in `total_count` items, moved if need be to show `index`.

    Jumping only when the index leaves the window sends far fewer bytes than following it.
    """
    offset = offset if offset <= index < offset + visible_count else index - visible_count // 2
    return max(min(offset, total_count - visible_count), 0)


def get_slice_states(shape: tuple[int, ...], axes: tuple[int, int], state: int) -> Ints:
    """Return the states of the plane along `axes` that contains `state`, in a grid of `shape`."""
    if len(shape) == 1:
        return np.arange(shape[0])[None]
    cell, strides = np.unravel_index(state, shape), [prod(shape[axis + 1 :]) for axis in range(len(shape))]
    origin = state - sum(int(cell[axis]) * strides[axis] for axis in axes)
    return origin + np.add.outer(*(np.arange(shape[axis], dtype=np.int32) * strides[axis] for axis in axes))


def describe_slice(scene: Scene) -> str:
    """Return which plane of a grid of more than two dimensions `scene` shows; "" for a flat grid."""
    cell = np.unravel_index(scene.center_state, scene.frame.problem.world.shape)
    arrows = dict(zip(scene.view_state.axes, "↓→", strict=True))
    return (
        f"slice ({','.join(arrows.get(axis, str(index)) for axis, index in enumerate(cell))})" if len(cell) > 2 else ""
    )


def _is_block_maze(world: World, states: Ints) -> bool:
    return isinstance(world, Grid) and 1 < len(states) < 100 and bool(world.wall_mask[states[1::2]].mean() > 0.5)


def _fit_thin_rows(shape: tuple[int, ...], width: int, height: int) -> ZoomLevel | None:
    level = ZoomLevel(min(width // shape[1], 5), 2, has_thin_rows=True)
    return level if level.cell_width >= 3 and level.get_screen_size(*shape)[1] <= height else None


def has_diagonal_moves(world: World) -> bool:
    """Return whether the grid `world` has more than two actions for each axis."""
    return len(world.action_names) > 2 * len(world.shape)


def _list_box_levels(world: World, shape: tuple[int, ...], width: int, height: int) -> list[ZoomLevel]:
    """Return the levels with room for a number for each action of `world` in a cell, from the largest that fits."""
    if has_diagonal_moves(world):
        fitting_count = len(_list_fitting_sizes(_KING_BOX_SIZES, shape, width, height))
        return [ZoomLevel(size[0], size[1]) for size in _KING_BOX_SIZES[max(fitting_count - 1, 0) :]]
    fitting = _list_fitting_sizes(_ACTION_VALUE_SIZES, shape, width, height)
    if not fitting and (short_sizes := _list_fitting_sizes(_SHORT_BOX_SIZES, shape, width, height + 1)):
        return [ZoomLevel(size[0], size[1]) for size in (short_sizes[-1], *_ACTION_VALUE_SIZES[1:])]
    return [
        ZoomLevel(size[0], size[1])
        for size in _ACTION_VALUE_SIZES[_ACTION_VALUE_SIZES.index(fitting[-1]) if fitting else 1 :]
    ]


def _list_fitting_sizes(sizes: Sequence[Size], shape: tuple[int, ...], width: int, height: int) -> list[Size]:
    return [size for size in sizes if shape[1] * size[0] <= width and shape[0] * size[1] <= height]


def list_zoom_levels(shape: tuple[int, ...], width: int, height: int) -> list[ZoomLevel]:
    """Return the largest level at which `shape` fits in `width` by `height`, then the larger ones."""
    if fitting := _list_fitting_sizes(_CELL_SIZES, shape, width, height):
        # A cell wide enough for a number is better than a taller one that is not.
        best = max(fitting, key=lambda size: (size[0] >= 4, size[0] * size[1]))
        return [ZoomLevel(size[0], size[1]) for size in (best, *(size for size in _ZOOM_SIZES if size[0] > best[0]))]
    stride = max(-(-shape[1] // max(width, 1)), -(-shape[0] // max(2 * height, 1)))
    overviews = [ZoomLevel(1, 0, stride >> shift) for shift in range(stride.bit_length())]
    return overviews + [ZoomLevel(size[0], size[1]) for size in _ZOOM_SIZES]
