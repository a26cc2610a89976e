"""The pane that plots the learning curves, and seeks to the point that is clicked."""

from collections.abc import Callable, Sequence

from gridq.engine.experiments.budget import Budget
from gridq.tui.controllers.playback import PlaybackController
from gridq.tui.controllers.viewer import ViewController
from gridq.tui.rendering.cell_buffer import CellBuffer, Span
from gridq.tui.rendering.chart import GUTTER_WIDTH
from gridq.tui.rendering.palette import Color
from gridq.tui.widgets.canvas import Canvas


class CurvePane(Canvas):
    def __init__(self, viewer: ViewController, playback: PlaybackController) -> None:
        """Show the curves of `viewer`. A click makes `playback` seek to that point."""
        super().__init__(self._draw_curves, "curve")
        self._viewer, self._playback = viewer, playback
        self.get_labels: Callable[[], Sequence[str]] = list
        """Returns a label for each frame of `viewer`, for the legend."""

    def _draw_curves(self, width: int, height: int) -> CellBuffer:
        if (plot := self._viewer.curve_plot) is None:
            return CellBuffer(width - 2, height - 2).add_border("Learning curve")
        labels = [label for label, frame in zip(self.get_labels(), self._viewer.frames, strict=False) if frame.curve]
        chart = plot.draw_chart(width - 2, height - 2, labels)
        return chart.add_border(plot.curves[0].title, [Span(plot.x_title, Color.DIM)])

    def handle_press(self, x: int, y: int) -> None:
        if (plot := self._viewer.curve_plot) and not plot.is_first_episode and y and x >= GUTTER_WIDTH:
            count = plot.get_count_at(x - 1, self.size.width - 2)
            self._playback.seek_to(Budget(episodes=count) if plot.by_episode else Budget(updates=count))
