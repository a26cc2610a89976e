"""The `--plot` flag of train, solve and sweep, and the flags that choose what it shows."""

import sys
from argparse import Namespace
from typing import Any

from gridq.engine.core.errors import InputError
from gridq.tui.cli.arguments import ArgumentParser
lazy from gridq.engine.analysis.panels import Plot
lazy from gridq.engine.experiments.sweep import Sweep
lazy from gridq.engine.io.plots import page
lazy from gridq.engine.io.plots.request import PlotRequest
lazy from gridq.engine.io.plots.sweeps import SweepRequest
lazy from gridq.engine.training.problem import Problem

_CHOICE_HELP = frozendict(
    view="views to plot: value (the default), policy, q, surface, topology, table, error and more",
    curve="curves to plot: steps, returns, error and more",
    measure="measures to plot against a varied setting: mean_return, policy_value, error and more",
)


def add_plot_arguments(parser: ArgumentParser, *choice_names: str) -> None:
    """Add `--plot` to `parser`, and a flag for each of `choice_names`: view, curve or measure."""
    group = parser.add_argument_group("plotting")
    group.add_argument("--plot", metavar="FILE", help="write a .png, .svg or .pdf")
    for name in choice_names:
        group.add_argument(f"--{name}", action="append", metavar="A,B", help=_CHOICE_HELP[name])
    if "view" in choice_names:
        group.add_argument("--state", help="the state to plot: for a slice, a board, outcomes or the curve value")


def _get_choices(arguments: Namespace, *names: str) -> list[Any]:
    choices = [getattr(arguments, name, None) for name in names]
    for name, choice in zip(names, choices, strict=True):
        if choice is not None and arguments.plot is None:
            raise InputError(f"--{name} chooses what to plot; add --plot FILE")
    return choices


def parse_plot_request(arguments: Namespace, problem: Problem, is_exact: bool = False) -> PlotRequest | None:
    """Return what `arguments` ask to plot for `problem`, if anything; if `is_exact`, of a table with no run."""
    view, curve, state = _get_choices(arguments, "view", "curve", "state")
    state = getattr(arguments, "board", None) if state is None else state
    return None if arguments.plot is None else PlotRequest.parse_options(problem, view, curve, state, is_exact)


def parse_sweep_request(arguments: Namespace, sweep: Sweep) -> SweepRequest | None:
    """Return what `arguments` ask to plot of `sweep`, if anything."""
    curve, measure = _get_choices(arguments, "curve", "measure")
    return None if arguments.plot is None else SweepRequest.parse_options(sweep, curve, measure)


def write_plot(arguments: Namespace, plot: Plot) -> None:
    """Write `plot` to the file that `arguments` name."""
    figure = page.draw_plot(plot, arguments.plot, arguments.force)
    if warning := page.describe_missing_fonts(arguments.plot, figure):
        print(f"gridq: {warning}", file=sys.stderr)
