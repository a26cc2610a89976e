"""Values as a three-dimensional wireframe, with hidden lines removed."""

import numpy as np

from gridq.engine.analysis.views.base import ColorScale, ScalarField
from gridq.engine.core.arrays import Array, Floats
from gridq.engine.core.numbers import format_compact
from gridq.engine.worlds.base import Layout
from gridq.tui.rendering import braille
from gridq.tui.rendering.cell_buffer import CellBuffer, Span
from gridq.tui.rendering.color_scale import map_colors
from gridq.tui.rendering.layouts.grid_symbols import CellFeatures, match_state
from gridq.tui.rendering.layouts.viewport import describe_slice, get_slice_states
from gridq.tui.rendering.palette import BOLD, Color
from gridq.tui.rendering.scene import Rendering, Scene

_VALUE_HEIGHT_FRACTION = 0.5
"""The part of the height that the values span. The base plane has the rest."""
_AXIS_WIDTH = 6
_MAX_MARKER_COUNT = 60
_MESH_SCALE = ColorScale(-0.45, 1.7)
"""Skips both ends of the ramp, which are too faint for dots on a dark or a light background."""


def render_surface(scene: Scene) -> Rendering:
    """Return the field of `scene` as a surface."""
    buffer, field = scene.create_buffer(), scene.frame.field
    if field and scene.width >= 8 and scene.height >= 4:
        _draw_surface(buffer, scene, field)
    return Rendering(buffer, scene.view_state, location=describe_slice(scene))


def _draw_surface(buffer: CellBuffer, scene: Scene, field: ScalarField) -> None:
    frame, view_state, width, height, _ = scene
    states = get_slice_states(frame.problem.world.shape, view_state.axes, scene.center_state)
    heights = ((field.values[states] - field.scale.low) / (field.scale.high - field.scale.low or 1)).clip(0, 1)
    heights[~np.isfinite(field.values[states])] = np.nan

    angle = np.radians(15 * view_state.rotation + 15)
    rows, columns = np.indices(states.shape) - (np.array(states.shape)[:, None, None] - 1) / 2
    lateral, depth = columns * np.cos(angle) - rows * np.sin(angle), columns * np.sin(angle) + rows * np.cos(angle)
    dot_width, dot_height = max(min(2 * (width - _AXIS_WIDTH) - 2, 9 * height), 1), 4 * height - 6
    x = width + _AXIS_WIDTH + lateral / (2 * np.abs(lateral).max() or 1) * dot_width
    depth = depth / (2 * np.abs(depth).max() or 1)
    base_y = 4 + dot_height * (_VALUE_HEIGHT_FRACTION + (1 - _VALUE_HEIGHT_FRACTION) * (0.5 - depth))
    rise = dot_height * _VALUE_HEIGHT_FRACTION
    stride = -(-max(states.shape) // max(dot_width // 6, 4))
    mesh_rows, mesh_columns = (np.union1d(np.arange(0, length, stride), length - 1) for length in states.shape)
    mesh = np.array([x, base_y - rise * heights, depth, heights])[:, mesh_rows[:, None], mesh_columns]
    _draw_mesh(buffer, mesh, np.array([x, base_y])[:, [0, 0, -1, -1, 0], [0, -1, -1, 0, 0]])
    corner = np.argmin(x)
    _draw_value_axis(buffer, field.scale, int(x.flat[corner]) // 2, float(base_y.flat[corner]), rise)

    is_grid = frame.problem.world.layout is Layout.GRID
    letters = CellFeatures.from_frame(frame, states).letters if is_grid else np.full(states.shape, " ")
    is_maximum = (
        np.zeros(states.shape, np.bool_) if frame.local_maximum_mask is None else frame.local_maximum_mask[states]
    )
    for mask, span in (
        (is_maximum, Span("△", Color.ACCENT, BOLD)),
        (letters == "S", Span("S", Color.TEXT, BOLD)),
        (letters == "G", Span("G", Color.TEXT, BOLD)),
        (match_state(states, frame.agent_state), Span("@", Color.HIGH_CONTRAST, BOLD, Color.AGENT)),
    ):
        for row, column in np.argwhere(mask)[:_MAX_MARKER_COUNT].tolist():
            neighborhood = heights[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2]
            level = heights[row, column] if np.isfinite(heights[row, column]) else np.nanmax(neighborhood, initial=0)
            buffer.write(int(base_y[row, column] - rise * level) // 4, int(x[row, column]) // 2, span)
    if count := int(is_maximum.sum()):
        buffer.write(
            0, 1, Span("△ ", Color.ACCENT), Span(f"{count} local {'maximum' if count == 1 else 'maxima'}", Color.DIM)
        )


def _draw_value_axis(buffer: CellBuffer, scale: ColorScale, column: int, base_y: float, rise: float) -> None:
    """Draw `scale` left of `column`, from the dot row `base_y` up by `rise` dots."""
    top, bottom = int(base_y - rise) // 4, int(base_y) // 4
    for row in range(top, bottom + 1):
        buffer.write(row, column - 1, Span("│", Color.BORDER))
    for row, value in {bottom: scale.low, top: scale.high}.items():
        label = format_compact(value)
        buffer.write(row, max(column - 1 - len(label), 0), Span(label, Color.DIM), Span("┤", Color.BORDER))


def _draw_mesh(buffer: CellBuffer, mesh: Floats, base_corners: Floats) -> None:
    """`mesh` has x, y, depth and normalized height for each of its rows and columns."""
    depth_buffer = _compute_depth_buffer(mesh, 2 * buffer.width, 4 * buffer.height)

    def find_visible(points: Floats, depths: Floats | float, tolerance: float) -> Array:
        return np.asarray(depths <= depth_buffer[_get_dot_indices(points, depth_buffer)] + tolerance)

    outline = braille.interpolate_lines(base_corners[:, :-1], base_corners[:, 1:])[:, ::2]
    braille.plot_points(buffer, outline[:, find_visible(outline, 1, 0)], Color.BORDER)
    points = np.concat([_trace_edges(mesh[:, :, :-1], mesh[:, :, 1:]), _trace_edges(mesh[:, :-1], mesh[:, 1:])], axis=1)
    points = points[:, find_visible(points, points[2], 1.2 / max(mesh.shape[1:]))]
    points = points[:, np.argsort(-points[2])]
    braille.plot_points(buffer, points, map_colors(_MESH_SCALE, points[3]), overwrite=True)


def _trace_edges(starts: Floats, stops: Floats) -> Floats:
    starts, stops = starts.reshape(4, -1), stops.reshape(4, -1)
    is_finite = np.isfinite(starts[1] + stops[1])
    return braille.interpolate_lines(starts[:, is_finite], stops[:, is_finite])


def _get_dot_indices(points: Floats, grid: Floats) -> tuple[Array, Array]:
    columns, rows = np.rint(points[:2]).astype(int)
    return rows.clip(0, grid.shape[0] - 1), columns.clip(0, grid.shape[1] - 1)


def _compute_depth_buffer(mesh: Floats, width: int, height: int) -> Floats:
    """Return the depth of the nearest face at each dot, by sampling each face bilinearly."""
    depth_buffer, halves = np.full((height, width), np.inf), (slice(-1), slice(1, None))
    corners = [mesh[:3, rows, columns].reshape(3, -1, 1, 1) for rows in halves for columns in halves]
    v = np.linspace(0, 1, int(np.clip(2 * max(width, height) / max(mesh.shape[1:]), 4, 48)))
    u = v[:, None]
    samples = (corners[0] * (1 - v) + corners[1] * v) * (1 - u) + (corners[2] * (1 - v) + corners[3] * v) * u
    samples = samples.reshape(3, -1)
    samples = samples[:, np.isfinite(samples[1])]
    np.minimum.at(depth_buffer, _get_dot_indices(samples, depth_buffer), samples[2])
    return depth_buffer
