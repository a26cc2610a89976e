"""A sweep that can plot itself."""

from typing import TYPE_CHECKING

from gridq.engine.core.filesystem import FilePath
from gridq.engine.experiments import sweep
lazy from gridq.engine.io.plots.page import draw_plot
lazy from gridq.engine.io.plots.request import Names
lazy from gridq.engine.io.plots.sweeps import SweepRequest, describe_sweep

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Sweep(sweep.Sweep):
    def plot(
        self, file: FilePath | None = None, *, curve: Names = None, measure: Names = None, force: bool = False
    ) -> Figure:
        """Return a matplotlib figure of this sweep, by default its learning curves and a parameter study.

        Args:
            file: Where to save it too, as PNG, SVG or PDF by the suffix.
            curve: "steps" or "returns"; for planners, "residual" or "error". Each is a chart with confidence bands.
            measure: One or more keys of `rows`. Each is a chart of its mean against a varied setting.
            force: Lets `file` replace one that is not a plot by gridq.
        """
        return draw_plot(describe_sweep(self, SweepRequest.parse_options(self, curve, measure)), file, force)
