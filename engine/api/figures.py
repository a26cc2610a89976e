"""Figures, from Python."""

from collections.abc import Mapping
from typing import Any

from gridq.engine.analysis.panels import Plot
from gridq.engine.catalog import parse_settings
from gridq.engine.core.errors import InputError
from gridq.engine.core.filesystem import FilePath
from gridq.engine.custom.loader import resolve_learners
from gridq.engine.experiments.figures.computation import FigureComputation
from gridq.engine.experiments.figures.loader import load_figure
from gridq.engine.experiments.variations import normalize_variations
from gridq.engine.io.figure_export import get_figure_rows
lazy from gridq.engine.io.plots import page


class Figure(FigureComputation):
    @property
    def rows(self) -> list[dict[str, Any]]:
        """A row for each point, with the columns of the CSV export."""
        header, *rows = get_figure_rows(self)
        return [dict(zip(map(str, header), row, strict=True)) for row in rows]

    def describe_plot(self) -> Plot:
        """Return what `plot` draws."""
        if not (panels := self.panels):
            raise InputError("no panel has been computed, so there is nothing to plot")
        return Plot(panels, self.plan.title, f"{self.caption} {self.plan.credit}".strip())

    def plot(self, file: FilePath | None = None, *, force: bool = False) -> page.PlotFigure:
        """Return the matplotlib figure, and save it as `file` if that is given. `force` lets it replace any file."""
        return page.draw_plot(self.describe_plot(), file, force)


def plan_figure(name: FilePath, seeds: int | None, vary: Mapping[str, Any], settings: Mapping[str, Any]) -> Figure:
    """Return `figure(name, seeds, vary, **settings)` before any of its runs."""
    changes = normalize_variations(resolve_learners(vary))
    for key, value in parse_settings(resolve_learners(settings)).items():
        if key in changes:
            raise InputError(f"{key} is both varied and set; give it once")
        if value is not None:
            changes[key] = [value]
    return Figure(load_figure(name, changes, seeds))


def figure(name: FilePath, seeds: int | None = None, vary: Mapping[str, Any] = frozendict(), **settings: Any) -> Figure:
    """Compute a figure.

    Args:
        name: A TOML file, or the name of a bundled figure.
        seeds: The number of runs that each point averages; by default the file's.
        vary: Settings that replace the file's, each with several values.
        settings: Settings that replace the file's.
    """
    planned = plan_figure(name, seeds, vary, settings)
    for _ in planned.execute_runs():
        pass
    return planned
