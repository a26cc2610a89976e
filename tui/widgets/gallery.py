"""The pane that shows several runs side by side."""

from dataclasses import replace

from gridq.tui.controllers.comparison import ComparisonController
from gridq.tui.controllers.viewer import ViewController
from gridq.tui.rendering.cell_buffer import CellBuffer
from gridq.tui.rendering.panels import PanelGrid, render_panels
from gridq.tui.widgets.canvas import Canvas


class GalleryPane(Canvas):
    def __init__(self, comparison: ComparisonController, viewer: ViewController) -> None:
        """Show the panels of `comparison`, with the frames of `viewer`."""
        super().__init__(self._draw_panels, "gallery")
        self._comparison, self._viewer = comparison, viewer
        self._grid: PanelGrid | None = None

    def _draw_panels(self, width: int, height: int) -> CellBuffer:
        viewer, labels = self._viewer, [panel.label for panel in self._comparison.panels]
        self._grid = render_panels(viewer.frames, labels, self._comparison.get_view_states(), width, height)
        first = self._grid.panels[0].rendering.view_state
        viewer.state = replace(viewer.state, scroll_offset=first.scroll_offset, zoom=first.zoom)
        return self._grid.buffer

    def handle_press(self, x: int, y: int) -> None:
        state = self._grid.find_state(x, y) if self._grid else None
        if state is not None and state < self._viewer.problem.mdp.state_count:
            self._viewer.select_state(state)

    def handle_scroll(self, row_offset: int, column_offset: int) -> None:
        self._viewer.move_selection(row_offset, column_offset)
