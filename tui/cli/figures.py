"""The `gridq figure` command."""

import sys
from argparse import Namespace
from contextlib import suppress

from rich.console import Console
from rich.text import Text

from gridq.engine.api.figures import Figure, plan_figure
from gridq.engine.core.errors import InputError
from gridq.engine.core.filesystem import expand_path, write_text
from gridq.engine.core.numbers import format_count
from gridq.engine.experiments.figures.loader import list_figure_titles
from gridq.engine.experiments.variations import parse_variations
from gridq.engine.io import csv_export, figure_export, json_export
from gridq.engine.io.overwrite import OutputKind, validate_output
from gridq.tui.cli.arguments import ExitStatus, get_overrides
from gridq.tui.cli.console import print_buffer
from gridq.tui.cli.progress import catch_interrupts, show_progress_bar
lazy from gridq.engine.io.plots import page
lazy from gridq.tui.rendering.figure import draw_printed_figure

_MAX_WIDTH, _MIN_WIDTH = 160, 30


def run_figure(arguments: Namespace) -> int:
    """Compute and show the figure that `arguments` name, or list the bundled ones."""
    if arguments.figure is None:
        return _list_figures(arguments)
    figure = plan_figure(arguments.figure, arguments.seeds, parse_variations(arguments.vary), get_overrides(arguments))
    _validate_outputs(arguments, figure)
    with show_progress_bar("computing") as update_bar:
        update_bar(None, "compiling")
        figure.compile_loops()
        with catch_interrupts() as interrupted:
            for _ in figure.execute_runs(interrupted):
                finished_count = figure.finished_count
                update_bar(finished_count / figure.run_count, f"{finished_count:,} of {figure.run_count:,} runs")
    if figure.finished_count:
        _write_outputs(arguments, figure)
    if figure.finished_count < figure.run_count:
        with suppress(OSError):  # The terminal may have hung up.
            print(f"gridq: interrupted; kept {figure.finished_count:,} of {figure.run_count:,} runs", file=sys.stderr)
        return ExitStatus.INTERRUPTED
    return ExitStatus.SUCCESS


def _list_figures(arguments: Namespace) -> int:
    if arguments.plot or arguments.csv or arguments.seeds is not None or arguments.vary or get_overrides(arguments):
        raise InputError("name a figure, as in gridq figure sb-2.2; gridq figure lists them")
    groups = list_figure_titles()
    if arguments.json:
        rows = [{"name": name, "title": title} for titles in groups.values() for name, title in titles.items()]
        print(json_export.format_json({"figures": rows}))
        return ExitStatus.SUCCESS
    console = Console()
    for heading, titles in groups.items():
        console.print(Text(heading, "bold"))
        width = max(map(len, titles))
        print("".join(f"  {name:{width}}  {title}\n" for name, title in titles.items()))
    print("gridq figure NAME draws one; gridq-tui --figure NAME opens it in the app.")
    return ExitStatus.SUCCESS


def _validate_outputs(arguments: Namespace, figure: Figure) -> None:
    outputs = {OutputKind.PLOT: arguments.plot, OutputKind.CSV: arguments.csv}
    files = [expand_path(path).resolve() for path in outputs.values() if path is not None]
    if len(set(files)) < len(files):
        raise InputError("two outputs name the same file; give each its own")
    for kind, path in outputs.items():
        if path is not None:
            if expand_path(path).resolve() in figure.plan.input_paths:
                raise InputError("this is the input, which writing would destroy; choose another name", path)
            validate_output(path, kind, arguments.force, "--force")


def _write_outputs(arguments: Namespace, figure: Figure) -> None:
    if arguments.csv:
        write_text(arguments.csv, csv_export.format_csv(figure_export.get_figure_rows(figure)))
    if arguments.plot and (
        warning := page.describe_missing_fonts(arguments.plot, figure.plot(arguments.plot, force=True))
    ):
        print(f"gridq: {warning}", file=sys.stderr)
    if arguments.json:
        print(json_export.format_json(figure_export.build_figure_document(figure)))
        return
    console, plan = Console(), figure.plan
    width = max(min(console.width, _MAX_WIDTH), _MIN_WIDTH)
    console.print(Text(plan.title, "bold"), width=width)
    print_buffer(console, draw_printed_figure(plan.panels, figure.get_panels(), width))
    if figure.caption:
        console.print(Text(figure.caption), width=width)
    summary = f"{plan.credit} {format_count(figure.finished_count, 'run')} in {figure.seconds:.2f} s."
    console.print(Text(summary.lstrip(), "dim"), width=width)
