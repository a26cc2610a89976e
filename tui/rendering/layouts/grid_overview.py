"""A grid too large for one character to a cell: two pixels to a character, each for a square of cells."""

import numpy as np

from gridq.engine.analysis.rollout import PathEnd
from gridq.engine.core.arrays import Array
from gridq.tui.rendering.cell_buffer import CellBuffer
from gridq.tui.rendering.color_scale import fade_colors, map_colors
from gridq.tui.rendering.layouts.grid_symbols import CellFeatures, match_state
from gridq.tui.rendering.layouts.viewport import Viewport
from gridq.tui.rendering.palette import BOLD, Color
from gridq.tui.rendering.scene import Scene


def draw_overview(scene: Scene, viewport: Viewport, features: CellFeatures) -> CellBuffer:
    """Return the cells of `scene` in `viewport`, which have `features`."""
    frame, states, stride, buffer = (
        scene.frame,
        viewport.states,
        viewport.level.stride,
        CellBuffer(*viewport.screen_size),
    )

    def sum_by_pixel(values: Array) -> Array:
        padded = np.zeros((2 * buffer.height * stride, buffer.width * stride), np.float32)
        padded[: len(values), : values.shape[1]] = values
        sums: Array = padded.reshape(2 * buffer.height, stride, -1).sum(axis=1)
        return np.asarray(sums.reshape(-1, buffer.width, stride).sum(axis=2))

    areas = sum_by_pixel(np.ones(states.shape))
    pixels = np.full(areas.shape, Color.FLOOR, np.uint8)
    if field := frame.field:
        is_finite = np.isfinite(values := field.values[states])
        colors, counts = is_finite * map_colors(field.scale, values), sum_by_pixel(is_finite)
        pixels = np.where(counts > 0, np.rint(sum_by_pixel(colors) / np.maximum(counts, 1)), pixels).astype(np.uint8)
        if field.faded_mask is not None:
            is_faded = 2 * sum_by_pixel(is_finite & field.faded_mask[states]) > counts
            pixels = np.where(is_faded, fade_colors(pixels), pixels)
    pixels[sum_by_pixel(features.wall_mask) > (0.8 if stride > 1 else 0) * areas] = Color.WALL
    pixels[2 * sum_by_pixel(features.colors == np.uint8(Color.HOLE)) > areas] = Color.HOLE
    if frame.path and frame.path.end is not PathEnd.LOOP:
        pixels[sum_by_pixel(features.path_mask) > 0] = Color.PATH
    # With no agent, the marks alone show where a planner is.
    if marks := scene.state_marks if frame.backup else scene.overlay.state_colors:
        ordered = sorted(marks, key=lambda state: marks[state] == Color.WRITTEN)
        cell_indices = np.full(frame.problem.mdp.state_count, -1)
        cell_indices[states] = np.arange(states.size).reshape(states.shape)
        indices, colors = cell_indices[ordered], np.array([marks[state] for state in ordered])
        rows, columns = np.unravel_index(indices[indices >= 0], states.shape)
        pixels[rows // stride, columns // stride] = colors[indices >= 0]
    pixels[areas == 0] = Color.BACKGROUND
    buffer.foreground[:], buffer.background[:] = pixels[::2], pixels[1::2]
    buffer.characters[:] = np.where(buffer.foreground == buffer.background, " ", "▀")
    for mask, symbol, color in (
        (features.letters == "S", "S", Color.START),
        (features.letters == "G", "G", Color.GOAL),
        (match_state(states, frame.agent_state), "@", Color.AGENT),
        (match_state(states, scene.view_state.flagged_state), "!", Color.HOLE),
        (match_state(states, scene.view_state.selected_state), "+", Color.AGENT),
    ):
        rows, columns = np.divmod(np.flatnonzero(mask), mask.shape[1])  # Ten times faster than `nonzero`.
        for layer, value in zip(buffer.layers, (symbol, Color.HIGH_CONTRAST, color, BOLD), strict=True):
            layer[rows // (2 * stride), columns // stride] = value
    return buffer
