"""What each subcommand does. Each takes its parsed `arguments` and returns the exit status."""

import sys
from argparse import Namespace
from contextlib import suppress

from gridq.engine.analysis.convergence import Verdict, judge_progress
from gridq.engine.analysis.table import Table
from gridq.engine.api.run import Run
from gridq.engine.core.clock import read_clock
from gridq.engine.core.errors import InputError
from gridq.engine.core.filesystem import write_text
from gridq.engine.experiments.budget import train_in_chunks
from gridq.engine.formats.loader import load_bundled_worlds
from gridq.engine.io.overwrite import OutputKind, validate_output
from gridq.engine.settings.policies import POLICY_PARSER
from gridq.engine.training.problem import load_valid_problem
from gridq.engine.training.timeline import Timeline
from gridq.engine.worlds.tasks import WinGame
from gridq.engine.worlds.tictactoe import TicTacToe
from gridq.tui.cli.arguments import ExitStatus, get_overrides
from gridq.tui.cli.outputs import validate_output_paths, validate_outputs
from gridq.tui.cli.plots import parse_plot_request, parse_sweep_request, write_plot
from gridq.tui.cli.progress import catch_interrupts, show_progress_bar
lazy from gridq.engine.analysis.diagnosis import diagnose_run, diagnose_solution
lazy from gridq.engine.experiments.lesson import list_bundled_lessons
lazy from gridq.engine.experiments.sweep import Sweep
lazy from gridq.engine.experiments.variations import parse_variations
lazy from gridq.engine.formats.writer import format_map, save_map
lazy from gridq.engine.io import csv_export, json_export
lazy from gridq.engine.io.plots.runs import describe_run, describe_table
lazy from gridq.engine.io.plots.sweeps import describe_sweep
lazy from gridq.engine.io.runs import save
lazy from gridq.engine.training.policy import solve_policy
lazy from gridq.engine.worlds.grid.maze_generator import random_maze
lazy from gridq.tui.cli import summaries
lazy from gridq.tui.cli.resuming import resume_with_overrides
lazy from gridq.tui.rendering import messages


def run_train(arguments: Namespace) -> int:
    """Train on the map, or continue the saved run, that `arguments` name."""
    if (arguments.map is None) == (arguments.resume is None):
        raise InputError("give either a MAP or --resume FILE; see gridq train --help")
    return _train_and_report(arguments, arguments.map)


def run_tictactoe(arguments: Namespace) -> int:
    """Train a tic-tac-toe agent as `arguments` specify."""
    if arguments.board is not None:
        world = TicTacToe()
        arguments.board = world.decode_state(world.parse_state(arguments.board))
    return _train_and_report(arguments, TicTacToe.kind, requires_game=True)


def _train_and_report(arguments: Namespace, source: str, requires_game: bool = False) -> int:
    timeline = resume_with_overrides(arguments.resume, get_overrides(arguments)) if arguments.resume else None
    problem = timeline.run.problem if timeline else load_valid_problem(source, get_overrides(arguments))
    is_game = isinstance(problem.task, WinGame)
    if requires_game and not is_game:
        raise InputError("this run is not of tic-tac-toe; use gridq train --resume", arguments.resume)
    validate_outputs(arguments, problem.world)
    plot_request = parse_plot_request(arguments, problem)
    run = timeline.run if timeline else Run(problem.validate_reachability())
    if arguments.save or arguments.export or (plot_request and plot_request.curves):
        timeline = timeline or Timeline(run)
    activity, unit = ("planning", "backups") if problem.learner_class.is_planner else ("learning", "updates")
    with catch_interrupts() as interrupted:
        with show_progress_bar(activity) as update_bar:
            for report in train_in_chunks(run, timeline):
                update_bar(report.fraction_done, f"{report.step_count:,} {unit}")
                if interrupted.is_set():
                    break
        if timeline:
            if arguments.save:
                save(arguments.save, timeline, arguments.force)
            for name, path in arguments.export:
                write_text(path, csv_export.format_csv(csv_export.get_run_rows(timeline, name)))
    if interrupted.is_set():
        saved = f"; saved as {arguments.save}" if arguments.save else ""
        return _report_interruption(f" after {run.updates:,} {unit}{saved}")
    if plot_request:
        write_plot(arguments, describe_run(run.progress(), plot_request, timeline))
    (_report_game if is_game else _report_training)(arguments, run)
    return ExitStatus.SUCCESS


def _report_interruption(details: str) -> int:
    with suppress(OSError):  # The terminal may have hung up.
        print(f"gridq: interrupted{details}", file=sys.stderr)
    return ExitStatus.INTERRUPTED


def _report_game(arguments: Namespace, run: Run) -> None:
    if arguments.json:
        print(json_export.format_json(json_export.build_game_document(run.progress(), run.seconds, arguments.board)))
    else:
        summaries.print_game(run.progress(), run.seconds, arguments.board)


def _report_training(arguments: Namespace, run: Run) -> None:
    progress = run.progress()
    verdict, diagnosis = (judge_progress(progress), diagnose_run(progress)) if run.can_move else (Verdict.EXACT, None)
    if not arguments.json:
        summaries.print_training(progress, run.seconds, verdict, diagnosis)
        summaries.print_tables(progress.table, arguments.show, arguments.decimals)
        return
    document = json_export.build_training_document(progress, run.seconds, verdict.is_learned, diagnosis)
    print(json_export.format_json(document))
    if not verdict.is_learned:
        warning = (
            f"{messages.describe_verdict(progress, verdict)} {messages.describe_diagnosis(diagnosis, as_flags=True)}"
        )
        print(f"gridq: {warning}".rstrip(), file=sys.stderr)


def run_solve(arguments: Namespace) -> int:
    """Compute the exact values of the map that `arguments` name."""
    problem = load_valid_problem(arguments.map, get_overrides(arguments))
    policy = str(POLICY_PARSER.parse_value(arguments.solved_policy, "policy"))
    if isinstance(problem.task, WinGame):
        raise InputError("use gridq tictactoe, whose referee is exact")
    validate_outputs(arguments, problem.world)
    plot_request = parse_plot_request(arguments, problem, is_exact=True)
    with show_progress_bar("solving"):
        start_time = read_clock()
        table = Table(problem, solve_policy(problem, policy))
        seconds = read_clock() - start_time
    for name, path in arguments.export:
        write_text(path, csv_export.format_csv(csv_export.get_table_rows(table, name)))
    if plot_request:
        write_plot(arguments, describe_table(table, plot_request, policy))
    diagnosis = diagnose_solution(table) if policy == "optimal" else None
    if arguments.json:
        print(json_export.format_json(json_export.build_solution_document(table, policy, seconds, diagnosis)))
    else:
        summaries.print_solution(table, policy, seconds, diagnosis)
        summaries.print_tables(table, arguments.show, arguments.decimals)
    return ExitStatus.SUCCESS


def run_sweep(arguments: Namespace) -> int:
    """Run the sweep that `arguments` specify."""
    sweep = Sweep.from_source(
        arguments.map, parse_variations(arguments.vary), arguments.seeds, get_overrides(arguments)
    )
    sweep.until_learned = arguments.until_learned
    outputs = (arguments.csv, OutputKind.CSV), (arguments.plot, OutputKind.PLOT)
    validate_output_paths(arguments, [(path, kind) for path, kind in outputs if path is not None])
    plot_request = parse_sweep_request(arguments, sweep)
    start_time = read_clock()
    with catch_interrupts() as interrupted, show_progress_bar("sweeping") as update_bar:
        for finished_count in sweep.execute_runs(cancelled=interrupted):
            update_bar(finished_count / sweep.run_count, f"{finished_count:,} of {sweep.run_count:,} runs")
    seconds = read_clock() - start_time
    if arguments.csv:
        write_text(arguments.csv, csv_export.format_csv(csv_export.get_sweep_rows(sweep)))
    if plot_request and sweep.results:
        write_plot(arguments, describe_sweep(sweep, plot_request))
    if arguments.json:
        print(json_export.format_json(json_export.build_sweep_document(sweep, seconds)))
    else:
        summaries.print_sweep(sweep, seconds)
    if len(sweep.results) < sweep.run_count:
        return _report_interruption(f"; kept {len(sweep.results):,} of {sweep.run_count:,} runs")
    return ExitStatus.SUCCESS


def run_maze(arguments: Namespace) -> int:
    """Write the random maze that `arguments` specify."""
    if arguments.output:
        validate_output(arguments.output, OutputKind.MAP, arguments.force, "--force")
    world = random_maze(arguments.rows, arguments.cols, arguments.seed, arguments.loops)
    if arguments.output:
        save_map(arguments.output, world)
    else:
        sys.stdout.write(format_map(world))
    return ExitStatus.SUCCESS


def run_maps(arguments: Namespace) -> int:
    """List the bundled maps and lessons. It takes no `arguments`."""
    summaries.print_catalog(list(load_bundled_worlds().values()), list(list_bundled_lessons()))
    return ExitStatus.SUCCESS


COMMANDS = frozendict(
    train=run_train, solve=run_solve, sweep=run_sweep, tictactoe=run_tictactoe, maze=run_maze, maps=run_maps
)
