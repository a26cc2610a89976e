"""What a figure will run, panel by panel. Nothing here has been trained yet."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal, NamedTuple

from gridq.engine.analysis.panels import ChartPanel
from gridq.engine.core.arrays import Floats
from gridq.engine.training.problem import Problem


class Shape(Enum):
    """What the x of a series is."""

    CURVE = auto()
    """The steps or episodes of one problem's runs."""
    STUDY = auto()
    """A setting, with a problem for each value."""
    PROFILE = auto()
    """The states of one problem, at the end of its runs."""


class Measurement(NamedTuple):
    """What to record of each run of a problem."""

    metric: str
    seeds: range
    state: str | None = None
    action: str | None = None
    axis: Literal["steps", "episodes"] | None = None
    """What `points` count; None for a measure of the finished run."""
    points: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class SeriesPlan:
    label: str
    shape: Shape
    x_name: str
    x: Floats
    problems: Sequence[Problem]
    measurements: Sequence[Measurement]
    """One for each of `problems`."""
    x_texts: Sequence[str] = ()
    """A name for each of `x`, if its values are not numbers."""
    is_mean: bool = False
    """Whether a study's y is the mean over the points of a measurement, rather than the last."""
    group: str = ""

    @property
    def seeds(self) -> range:
        return self.measurements[0].seeds


@dataclass(frozen=True, eq=False)
class ChartPlan:
    template: ChartPanel
    """The titles and axes, with no data."""
    series: Sequence[SeriesPlan]
    shows_references: bool


@dataclass(frozen=True, eq=False)
class ViewPlan:
    title: str
    problem: Problem
    view: str
    is_exact: bool
    shows_path: bool
    state: int | None


type PanelPlan = ChartPlan | ViewPlan
