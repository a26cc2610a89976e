"""The contents of a plot's panels as plain data, which both the terminal and matplotlib can draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
lazy from scipy import special

from gridq.engine.analysis.frame import Frame
from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.analysis.views.base import ColorScale
from gridq.engine.analysis.views.registry import DEFAULT_VIEW, VIEWS
from gridq.engine.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Series:
    label: str
    x: Floats
    y: Floats
    stderr: Floats | None = None
    """The standard error of each `y`."""
    seed_count: int | None = None
    """The number of runs that `y` averages. It selects the t quantile of the 95% band; None selects the normal one."""
    group: str = ""
    """Series of one group share a color, and differ in their dash pattern."""
    samples: Floats | None = None
    """The values before smoothing, to draw faintly behind `y`."""

    @cached_property
    def margin(self) -> Floats | None:
        """Half the width of the 95% confidence interval of each `y`, or None if there is none."""
        if self.stderr is None or self.seed_count == 1 or not (np.asarray(self.stderr) > 0).any():
            return None
        quantile = special.stdtrit(self.seed_count - 1, 0.975) if self.seed_count else special.ndtri(0.975)
        return np.asarray(self.stderr) * float(quantile)


@dataclass(frozen=True, eq=False)
class ReferenceLine:
    """An exact answer: a horizontal level, or with `x` a curve."""

    label: str
    y: float | Floats
    x: Floats | None = None


@dataclass(frozen=True, eq=False)
class ChartPanel:
    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    references: Sequence[ReferenceLine] = ()
    is_log_x: bool = False
    is_log_y: bool = False
    x_limits: tuple[float, float] | None = None
    y_limits: tuple[float, float] | None = None
    x_ticks: Sequence[tuple[float, str]] = ()
    """The position and label of each tick, if they are not to be chosen automatically."""
    x_events: Sequence[tuple[float, str]] = ()
    """The position and label of each vertical line, such as a change of the walls."""
    is_categorical: bool = False
    """Whether `x` has no order, so that the points are not joined."""


@dataclass(frozen=True, eq=False)
class ViewPanel:
    table: Table
    view: str = DEFAULT_VIEW.name
    """A key of `VIEWS`."""
    progress: Progress | None = None
    """The run that learned `table`, or None if it is exact."""
    title: str = ""
    """Replaces the view's own title."""
    shows_policy: bool = True
    shows_path: bool = True
    scale: ColorScale | None = None
    """Replaces the range of this panel's own values, so that several panels can share one."""
    state: int | None = None
    """The board, the state of `outcomes`, the page of `table`, or the slice of a grid with over two axes."""
    action: int | None = None
    """The action of `outcomes`; by default the greedy one."""
    axes: tuple[int, int] = (0, 1)
    """The vertical and the horizontal axis of a grid."""

    @cached_property
    def frame(self) -> Frame:
        return Frame.from_table(self.table, VIEWS[self.view], self.progress)


type PlotPanel = ChartPanel | ViewPanel


class Plot(NamedTuple):
    """The arguments of `draw_panels`."""

    panels: Sequence[PlotPanel]
    title: str = ""
    caption: str = ""
    column_count: int | None = None
