"""Draws any frame, by dispatching on its view's presentation and its world's layout."""

from collections.abc import Callable, Sequence

import numpy as np

from gridq.engine.analysis.frame import Frame
from gridq.engine.analysis.views.base import Presentation
from gridq.engine.worlds.base import Layout
from gridq.tui.rendering.cell_buffer import CellBuffer, Span, Spans, measure_width
from gridq.tui.rendering.color_scale import format_color_bar
from gridq.tui.rendering.layouts.grid import render_grid
from gridq.tui.rendering.layouts.state_list import render_state_list
from gridq.tui.rendering.palette import FADED, Color
from gridq.tui.rendering.scene import Renderer, Rendering, Scene
from gridq.tui.rendering.views.table import render_table
lazy from gridq.tui.rendering.layouts.arms import render_arms
lazy from gridq.tui.rendering.layouts.board import render_board
lazy from gridq.tui.rendering.layouts.graph import render_graph
lazy from gridq.tui.rendering.layouts.hands import render_hands
lazy from gridq.tui.rendering.layouts.line import render_line
lazy from gridq.tui.rendering.layouts.sites import render_sites
lazy from gridq.tui.rendering.layouts.stakes import render_stakes
lazy from gridq.tui.rendering.views.histogram import render_histogram
lazy from gridq.tui.rendering.views.outcomes import render_outcomes
lazy from gridq.tui.rendering.views.surface import render_surface

# The lambdas keep each renderer's import lazy until it is used.
_LAYOUT_RENDERERS: dict[Layout, Callable[[], Renderer]] = {
    Layout.GRID: lambda: render_grid,
    Layout.GRAPH: lambda: render_graph,
    Layout.BOARD: lambda: render_board,
    Layout.LIST: lambda: render_state_list,
    Layout.ARMS: lambda: render_arms,
    Layout.LINE: lambda: render_line,
    Layout.STAKES: lambda: render_stakes,
    Layout.SITES: lambda: render_sites,
    Layout.HANDS: lambda: render_hands,
}
_VIEW_RENDERERS: dict[Presentation, Callable[[], Renderer]] = {
    Presentation.SURFACE: lambda: render_surface,
    Presentation.TABLE: lambda: render_table,
    Presentation.OUTCOMES: lambda: render_outcomes,
    Presentation.HISTOGRAM: lambda: render_histogram,
}
_SYMBOL_MEANINGS = {"×": "no way out", "◆": "peak", "△": "local maximum"}


def render_frame(scene: Scene) -> Rendering:
    """Return the frame of `scene`, drawn in its view."""
    presentation = scene.frame.view.presentation
    if presentation is Presentation.FIELD:
        return _LAYOUT_RENDERERS[scene.frame.problem.world.layout]()(scene)
    return _VIEW_RENDERERS[presentation]()(scene)


def format_legend(frame: Frame, buffer: CellBuffer, overlay_keys: Sequence[Spans] = ()) -> list[Span]:
    """Return the color bar of `frame`, and as many `overlay_keys` and meanings of symbols as fit under `buffer`."""
    if frame.field is None:
        return []
    if frame.field.note:
        return [Span(frame.field.note, Color.ERROR)]
    spans = format_color_bar(frame.field.scale, buffer.width)
    if frame.view.presentation is not Presentation.FIELD:
        return spans
    keys = [*overlay_keys] + [
        [Span(f"{symbol} {meaning}  ", Color.DIM)]
        for symbol, meaning in _SYMBOL_MEANINGS.items()
        if (buffer.characters == symbol).any()
    ]
    if np.isin(buffer.background, FADED).any():
        keys.append(
            [*(Span(" ", background=color) for color in (FADED[0], FADED[-1])), Span(" optimistic guess  ", Color.DIM)]
        )
    for key in keys:
        spans = [*key, *spans] if measure_width([*key, *spans]) <= buffer.width - 3 else spans
    return spans
