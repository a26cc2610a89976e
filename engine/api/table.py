"""A table that can plot itself."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gridq.engine.analysis import table
from gridq.engine.analysis.progress import Progress
from gridq.engine.core.filesystem import FilePath
lazy from gridq.engine.io.plots.page import draw_plot
lazy from gridq.engine.io.plots.request import Names, PlotRequest
lazy from gridq.engine.io.plots.runs import describe_run, describe_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Table(table.Table):
    source: Progress | str = "optimal"
    """The run that learned these values, or the name of the policy whose exact values they are."""

    def plot(
        self, file: FilePath | None = None, *, view: Names = None, state: int | str | None = None, force: bool = False
    ) -> Figure:
        """Return a matplotlib figure of this table, by default a heat map of its values with its policy and path.

        Args:
            file: Where to save it too, as PNG, SVG or PDF by the suffix.
            view: One or more views, each in a panel.
            state: Selects the board, the slice, the page of `table`, or the state of `outcomes`.
            force: Lets `file` replace one that is not a plot by gridq.
        """
        source = self.source
        request = PlotRequest.parse_options(self.problem, view, None, state, is_exact=isinstance(source, str))
        plot = describe_table(self, request, source) if isinstance(source, str) else describe_run(source, request)
        return draw_plot(plot, file, force)
