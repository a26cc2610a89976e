"""Several runs in one buffer, on shared scales."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from gridq.engine.analysis.frame import Frame
from gridq.engine.analysis.views.base import Presentation, merge_scales
from gridq.engine.core.numbers import format_compact
from gridq.engine.core.traits import TargetPolicy
from gridq.engine.worlds.base import Layout
from gridq.tui.rendering.cell_buffer import CellBuffer, Span, Spans, measure_width
from gridq.tui.rendering.frames import format_legend, render_frame
from gridq.tui.rendering.layouts.viewport import list_zoom_levels
from gridq.tui.rendering.messages import format_path_status
from gridq.tui.rendering.palette import BOLD, SERIES, SERIES_LETTERS, Color
from gridq.tui.rendering.scene import Rendering, Scene, ViewState
lazy from gridq.tui.rendering.views.histogram import render_histogram


class PlacedRendering(NamedTuple):
    left: int
    top: int
    rendering: Rendering


class PanelGrid(NamedTuple):
    buffer: CellBuffer
    panels: list[PlacedRendering]

    def find_state(self, x: int, y: int) -> int | None:
        """Return the state drawn at column `x` and row `y`, in whichever panel."""
        for left, top, rendering in self.panels:
            if 0 <= x - left < rendering.buffer.width and 0 <= y - top < rendering.buffer.height:
                return rendering.find_state(x - left, y - top)
        return None


def render_panels(
    frames: Sequence[Frame], labels: Sequence[str], view_states: Sequence[ViewState], width: int, height: int
) -> PanelGrid:
    """Return `frames`, each with one of `labels` and `view_states`, in `width` by `height` cells.

    The last row holds the view's name and the shared legend.
    """
    buffer, panels, first = CellBuffer(width, height), [], frames[0]
    shares_scale = len({(frame.view.name, type(frame.problem.world)) for frame in frames}) == 1
    if shares_scale and (fields := [frame.field for frame in frames if frame.field]):
        scale = merge_scales([field.scale for field in fields])
        frames = [replace(frame, field=frame.field and replace(frame.field, scale=scale)) for frame in frames]
    scenes: list[Scene] = []
    column_count = _choose_column_count(frames, width, height - 1)
    counts_backups = len({frame.problem.learner_class.is_planner for frame in frames if frame.progress}) > 1
    row_count = -(-len(frames) // column_count)
    # Equal sizes give equal values equal lengths.
    panel_width, panel_height = width // column_count, (height - 1) // row_count
    for index, (frame, label, view_state) in enumerate(zip(frames, labels, view_states, strict=True)):
        left, top = index % column_count * panel_width, index // column_count * panel_height
        baseline = frames[index == 0].table if len(frames) > 1 else None
        scene = Scene(frame, view_state, panel_width - 2, panel_height - 2, baseline)
        scenes.append(scene)
        rendering = render_histogram(scene, frames) if frame.rollout_statistics else render_frame(scene)
        letter = [Span(f"{SERIES_LETTERS[index]} ", SERIES[index], BOLD)] * (len(frames) > 1)
        title = [*letter, Span(label, Color.TEXT, BOLD), Span(f"  {rendering.location}".rstrip(), Color.DIM)]
        footer = _format_footer(frame, panel_width - 6, counts_backups)
        buffer.paste_buffer(top, left, rendering.buffer.add_border(title, footer))
        panels.append(PlacedRendering(left + 1, top + 1, rendering))
    is_board = first.problem.world.layout is Layout.BOARD and first.view.presentation is Presentation.FIELD
    titles = " and ".join(dict.fromkeys(frame.view.get_title(frame.problem) for frame in frames))
    x = buffer.write(height - 1, 1, Span("Board" if is_board else titles, Color.TEXT, BOLD))
    keys = dict.fromkeys(key for scene in scenes for key in scene.overlay.keys)
    legend = (
        format_legend(frames[0], buffer, list(keys)) if shares_scale and panels[0].rendering.uses_color_scale else []
    )
    if first.view.presentation is Presentation.TABLE:
        legend = [Span("* differs from the other run   · untried", Color.DIM)]
    buffer.write(height - 1, max(width - measure_width(legend) - 1, x + 2), *legend)
    return PanelGrid(buffer, panels)


def _choose_column_count(frames: Sequence[Frame], width: int, height: int) -> int:
    world, is_field = frames[0].problem.world, frames[0].view.presentation is Presentation.FIELD

    def compute_size(column_count: int) -> float:
        inner_width, inner_height = width // column_count - 2, height // -(-len(frames) // column_count) - 2
        if is_field and world.layout is Layout.GRID and len(world.shape) == 2:
            level = list_zoom_levels(world.shape, inner_width, inner_height)[0]
            return max(level.cell_width * level.cell_height, 0.5) / level.stride + min(inner_width, 30) / 100
        if is_field and world.is_built_in and world.layout is not Layout.BOARD:  # These pictures are wide.
            return min(inner_width / 4, inner_height)
        return min(inner_width / 3, inner_height, 1e3 if inner_width >= 24 else inner_width / 6)

    return max(range(len(frames), 0, -1), key=compute_size)


def _format_footer(frame: Frame, width: int, counts_backups: bool) -> Spans:
    """Return as much of the run's status as fits. Backups are what a planner and a learner can both count."""
    if frame.progress is None:
        return [Span("exact", Color.DIM)] if frame.reference else []
    state, algorithm = frame.progress.state, frame.problem.learner_class
    unit, count = algorithm.episode_noun, state.episode_count
    if counts_backups or not count:
        unit, count = ("backup", state.backup_count) if counts_backups else (algorithm.step_noun, state.step_count)
    if outcomes := frame.progress.game_outcomes:
        side = list(outcomes.task.sides)[-1]
        rates = outcomes.get_rates(side)
        result = [Span(f"{side}: wins {rates.win:.1%}, loses {rates.loss:.2%}")]
    elif algorithm.is_planner and (algorithm.target_policy is TargetPolicy.GIVEN or not frame.path):
        result = [Span("residual ", Color.DIM), Span(format_compact(frame.progress.residual))]
    else:
        result = format_path_status(frame.progress)
    if frame.solver_status:
        result = [*result, Span(f"  {frame.solver_status}", Color.ACCENT)]
    candidates = [Span(f"{unit} {format_compact(count)}  ", Color.DIM), *result], result, result[:2]
    if algorithm.is_planner or counts_backups:  # Here the count is the point of the comparison.
        candidates = candidates[0], candidates[0][:3], [Span(f"{unit} {format_compact(count)}", Color.DIM)]
    return next((spans for spans in candidates if measure_width(spans) <= width), [])
