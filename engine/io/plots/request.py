"""What the user asks to see in a plot. It is checked before any training, and without matplotlib."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from gridq.engine.analysis.metrics.registry import list_metrics
from gridq.engine.analysis.views.registry import DEFAULT_VIEW, VIEWS, list_views
from gridq.engine.analysis.views.values import PolicyView, SurfaceView
from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.training.manual import parse_state
from gridq.engine.training.problem import Problem
from gridq.engine.worlds.base import Layout

type Names = str | Iterable[str] | None
"""One name, several separated by commas, or a collection of either."""


def parse_names(names: Names, parameter: str, choices: Sequence[str]) -> list[str]:
    """Return `names`, the value of `parameter`, as a list. Raises InputError unless each is among `choices`."""
    texts = (
        [] if names is None else list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    )
    parsed = [name.strip().lower() for text in texts for name in str(text).split(",")]
    for name in parsed:
        if name not in choices:
            raise InputError(f"{parameter} must be one of {', '.join(choices)} here, got {quote_value(name)}")
    return list(dict.fromkeys(parsed))


def list_plot_views(problem: Problem, is_exact: bool = False) -> list[str]:
    """Return the names of the views that can be plotted for `problem`; if `is_exact`, for a table with no run."""
    names = list_views(problem) + [SurfaceView.name] * (problem.world.layout is Layout.HANDS)
    return [name for name in names if not (is_exact and VIEWS[name].needs_agent)]


class PlotRequest(NamedTuple):
    """A panel for each view, then one for each curve."""

    views: Sequence[str] = ()
    curves: Sequence[str] = ()
    state: int | None = None

    @classmethod
    def parse_options(
        cls, problem: Problem, view: Names, curve: Names, state: int | str | None, is_exact: bool = False
    ) -> Self:
        """Return the request for `view`, `curve` and `state` on `problem`; if `is_exact`, for a table with no run."""
        views = parse_names(view, "view", list_plot_views(problem, is_exact))
        curves = parse_names(curve, "curve", list_metrics(problem))
        if not views and not curves:
            has_no_arrows = problem.world.layout is not Layout.GRID and PolicyView.name in list_views(problem)
            views = [DEFAULT_VIEW.name] + [PolicyView.name] * has_no_arrows
        return cls(views, curves, None if state is None else parse_state(problem, state, "state"))
