"""A training run together with its analysis."""

from typing import TYPE_CHECKING

from gridq.engine.analysis.progress import Progress
from gridq.engine.api.table import Table
from gridq.engine.core.filesystem import FilePath
from gridq.engine.training.run import TrainingRun
lazy from gridq.engine.io.plots.page import draw_plot
lazy from gridq.engine.io.plots.request import Names, PlotRequest
lazy from gridq.engine.io.plots.runs import describe_run, replay_run

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Run(TrainingRun):
    def progress(self) -> Progress:
        """Return a snapshot of this step, with its measures against the exact answer."""
        return Progress.from_run(self)

    @property
    def backups(self) -> int:
        """The number of writes to the table; for a planner, of states backed up."""
        return self.state.backup_count

    @property
    def iterations(self) -> int:
        """The number of iterations that a planner has finished; 0 for a learner."""
        return self.state.work_counts["iterations"]

    @property
    def table(self) -> Table:
        """The values learned so far."""
        progress = self.progress()
        return Table(progress.problem, progress.table.value_function, progress)

    def plot(
        self,
        file: FilePath | None = None,
        *,
        view: Names = None,
        curve: Names = None,
        state: int | str | None = None,
        force: bool = False,
    ) -> Figure:
        """Return a matplotlib figure of this run, by default a heat map of its values with its policy and path.

        Args:
            file: Where to save it too, as PNG, SVG or PDF by the suffix.
            view: One or more views, each in a panel.
            curve: One or more curves, each in a panel. A curve of the table replays the run.
            state: Selects the board, the slice, the page of `table`, or the state of `outcomes` and the curve `value`.
            force: Lets `file` replace one that is not a plot by gridq.
        """
        request = PlotRequest.parse_options(self.problem, view, curve, state)
        return draw_plot(describe_run(self.progress(), request, replay_run(self, request)), file, force)
