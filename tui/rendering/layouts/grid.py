"""A grid: as colored cells, as boxes of action values, or as an overview, whichever the view and its size call for."""

from dataclasses import replace

from gridq.tui.rendering.cell_buffer import CellBuffer
from gridq.tui.rendering.layouts.grid_cells import CellPainter
from gridq.tui.rendering.layouts.grid_footer import draw_change_status, draw_wind, has_wind
from gridq.tui.rendering.layouts.grid_overview import draw_overview
from gridq.tui.rendering.layouts.grid_symbols import CellFeatures
from gridq.tui.rendering.layouts.viewport import Viewport, describe_slice
from gridq.tui.rendering.palette import Color
from gridq.tui.rendering.scene import Rendering, Scene
lazy from gridq.tui.rendering.layouts.grid_boxes import draw_boxes


def render_grid(scene: Scene) -> Rendering:
    """Return the part of the grid of `scene` that fits."""
    problem, buffer = scene.frame.problem, scene.create_buffer()
    shows_wind = has_wind(problem) and scene.height > 1
    # The status must not take the row that lets the whole grid fit.
    shows_changes = bool(problem.change_steps) and scene.height - shows_wind not in (1, problem.world.shape[0])
    footer_height = shows_wind + shows_changes
    viewport = Viewport.from_scene(scene._replace(height=scene.height - footer_height))
    features = CellFeatures.from_frame(scene.frame, viewport.states)
    if scene.frame.view.shows_action_values:
        cells = draw_boxes(scene, viewport, features)
    elif viewport.level.cell_height:
        cells = CellPainter(scene, viewport, features).draw_cells()
        if not viewport.is_cropped and scene.frame.problem.world.state_payoffs is None:
            _draw_outer_wall(buffer, viewport)
    else:
        cells = draw_overview(scene, viewport, features)
    location = describe_slice(scene)
    if viewport.is_cropped:
        (top, left), (row_count, column_count) = viewport.scroll_offset, viewport.states.shape
        location = f"{location} [{top}:{top + row_count}, {left}:{left + column_count}]".strip()
    view_state = replace(scene.view_state, scroll_offset=viewport.scroll_offset, zoom=viewport.zoom)
    buffer.paste_buffer(*viewport.margin, cells)
    footer_y = min(viewport.margin[0] + cells.height + 1, buffer.height - footer_height)
    if footer_height:
        buffer.paste_buffer(footer_y, 0, CellBuffer(buffer.width, footer_height))
    if shows_wind:
        draw_wind(buffer, footer_y, problem, viewport)
    if shows_changes:
        draw_change_status(buffer, footer_y + shows_wind, problem)
    return Rendering(buffer, view_state, viewport.find_state, uses_color_scale=True, location=location)


def _draw_outer_wall(buffer: CellBuffer, viewport: Viewport) -> None:
    """Enclose the cells as far as the margins allow, since the floor's color alone hardly shows where they end."""
    (top, left), (width, height) = viewport.margin, viewport.screen_size
    columns = slice(left - bool(left), left + width + bool(left))
    buffer.background[top : top + height, columns] = Color.WALL
    for y, character in ((top - 1, "▄"), (top + height, "▀")):
        if 0 <= y < buffer.height:
            buffer.characters[y, columns], buffer.foreground[y, columns] = character, Color.WALL
