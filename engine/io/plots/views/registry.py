"""Selects the drawing function for a view of a world."""

from collections.abc import Callable

from matplotlib.figure import SubFigure

from gridq.engine.analysis.views.base import Presentation
from gridq.engine.io.plots.views import charts, diagram, grid, surface, tables
from gridq.engine.io.plots.views.context import ViewContext
from gridq.engine.io.plots.views.heat_map import measure_sheets
from gridq.engine.io.plots.views.sheets import arrange_sheets, list_sheets
from gridq.engine.worlds.base import Layout

type DrawView = Callable[[SubFigure, ViewContext], None]

_BY_PRESENTATION: dict[Presentation, DrawView] = {
    Presentation.SURFACE: surface.draw_surface,
    Presentation.TABLE: tables.draw_table,
    Presentation.OUTCOMES: charts.draw_outcomes,
    Presentation.HISTOGRAM: charts.draw_path_lengths,
}
_BY_LAYOUT: dict[Layout, DrawView] = {
    Layout.GRID: grid.draw_grid,
    Layout.GRAPH: diagram.draw_diagram,
    Layout.BOARD: tables.draw_board,
    Layout.LIST: diagram.draw_diagram,
    Layout.ARMS: charts.draw_arms,
    Layout.LINE: charts.draw_line,
    Layout.STAKES: charts.draw_line,
    Layout.SITES: tables.draw_state_values,
    Layout.HANDS: tables.draw_state_values,
}
_POLICIES: dict[Layout, DrawView] = {
    Layout.STAKES: charts.draw_stakes,
    Layout.SITES: tables.draw_transfers,
    Layout.HANDS: tables.draw_hand_policy,
}
"""For the layouts that have no arrows, so that the policy is a picture of its own."""
_SHEET_FUNCTIONS = (grid.draw_grid, tables.draw_state_values, tables.draw_transfers, tables.draw_hand_policy)
_ASPECT_RATIOS: dict[DrawView, float] = {diagram.draw_diagram: 0.65, tables.draw_table: 0.76, tables.draw_board: 0.65}


def select_function(context: ViewContext) -> DrawView:
    """Return the function that draws the view of `context`."""
    view, layout = context.panel.frame.view, context.world.layout
    policy_function = None if view.shows_numbers else _POLICIES.get(layout)
    return _BY_PRESENTATION.get(view.presentation) or policy_function or _BY_LAYOUT[layout]


def get_view_title(context: ViewContext) -> str:
    """Return the heading of the view of `context`."""
    panel, view = context.panel, context.panel.frame.view
    if panel.title:
        return panel.title
    if context.world.layout is Layout.BOARD and view.shows_estimates:
        return "The value of each move"
    title = context.value_name if view.shows_estimates else view.get_title(panel.table.problem)
    return "Arms" if context.world.layout is Layout.ARMS and view.shows_estimates else title


def measure_view(context: ViewContext, width: float) -> float | None:
    """Return the height in inches that suits the view of `context` at `width`; None if it is a chart's."""
    function = select_function(context)
    if function in _SHEET_FUNCTIONS:
        return measure_sheets(list_sheets(context), width)
    if function is surface.draw_surface:
        row_count, column_count = arrange_sheets(list_sheets(context))
        return 0.85 * width * row_count / column_count + 0.8
    return max(_ASPECT_RATIOS[function] * width, 5.5) if function in _ASPECT_RATIOS else None
