"""The `gridq-tui` command."""

import math
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress

from gridq.engine.catalog import SETTINGS
from gridq.engine.core.archives import is_saved_run
from gridq.engine.core.errors import InputError
from gridq.engine.core.filesystem import expand_path
from gridq.engine.formats.ambiguity import AmbiguousFile
from gridq.engine.settings.parsers import COUNT, Parser, make_choice_parser
from gridq.engine.worlds.tictactoe import TicTacToe, parse_board
from gridq.tui.cli.arguments import ArgumentParser, get_overrides, make_argument_type, run_command
from gridq.tui.terminal.rate_limiter import LOCAL_KILOBITS, SSH_KILOBITS
lazy from gridq.engine.api.figures import plan_figure
lazy from gridq.engine.experiments.lesson import load_lesson
lazy from gridq.engine.training.problem import load_valid_problem
lazy from gridq.tui.app import GridqApp
lazy from gridq.tui.cli.opening import prepare_timeline
lazy from gridq.tui.cli.resuming import resume_with_overrides
lazy from gridq.tui.launch_options import DEFAULT_MAP, LaunchOptions
lazy from gridq.tui.terminal.driver import HANGUP_STATUS, DiffingDriver

_EXAMPLES = """examples:
  gridq-tui                                pick a map
  gridq-tui labyrinth --noise 0.3          watch an agent learn
  gridq-tui labyrinth --present            for a projector
  gridq-tui maze.txt --speed max --paused
  gridq-tui tictactoe                      play against it
  gridq-tui --lesson cliff                 `gridq maps` lists maps and lessons
  gridq-tui --figure sb-2.2                `gridq figure` lists figures
  gridq-tui --resume monday.run"""


def _parse_rate(text: str) -> float:
    rate = math.inf if text.lower() == "max" else float(text)
    if not rate >= 1:
        raise ValueError(text)
    return rate


def _parse_speed(text: str) -> float | None:
    return None if text.lower() == "auto" else _parse_rate(text)


def create_parser() -> ArgumentParser:
    rate_type = make_argument_type(Parser("a number of at least 1, or max", _parse_rate, "N|max"))
    theme_type = make_argument_type(make_choice_parser("dark", "light"))
    description = "Watch tabular reinforcement learning, beside the exact answer."
    usage = "%(prog)s [MAP] [options] [settings]"
    parser = ArgumentParser(prog="gridq-tui", usage=usage, description=description, epilog=_EXAMPLES)
    parser.add_version()
    parser.add_argument("map", nargs="?", metavar="MAP", help="a map file, a bundled map, gymnasium:ID or tictactoe")
    speed_type = make_argument_type(Parser("auto, a number of at least 1, or max", _parse_speed, "auto|N|max"))
    speed_help = "steps a second (default: auto, which starts slowly and learns in about half a minute)"
    parser.add_argument("--speed", type=speed_type, metavar="auto|N|max", help=speed_help)
    parser.add_argument("--present", action="store_true", help="fill the terminal with the world, for a room")
    parser.add_argument("--paused", action="store_true", help="open paused")
    parser.add_argument("--pause-at", type=make_argument_type(COUNT), metavar="N", help="open paused after N steps")
    parser.add_argument("--table", metavar="FILE", help="open paused on your own Q-table or policy (.npy, CSV)")
    parser.add_argument("--lesson", metavar="NAME", help="a bundled lesson's name or number, or a lesson file")
    parser.add_argument("--figure", metavar="NAME", help="a bundled figure or a figure file; settings apply to it")
    parser.add_argument("--resume", metavar="FILE", help="continue a saved run")
    parser.add_argument("--board", metavar="BOARD", help="a tic-tac-toe position to open on: nine of .XO by rows")
    parser.add_argument("--theme", type=theme_type, default="dark", metavar="dark|light", help="default: dark")
    bandwidth_help = f"kilobits a second for animation (default: {LOCAL_KILOBITS}; over SSH {SSH_KILOBITS})"
    parser.add_argument("--bandwidth", type=rate_type, metavar="KBIT|max", help=bandwidth_help)
    parser.add_settings(SETTINGS)
    return parser


def load_options(arguments: Namespace) -> LaunchOptions:
    """Return the options for `arguments`, with their files loaded, so that errors precede the app's first frame."""
    if arguments.map and is_saved_run(arguments.map):
        arguments.map, arguments.resume = None, arguments.map
    if arguments.map and arguments.resume:
        raise InputError("give either a MAP or --resume FILE")
    overrides, figure = get_overrides(arguments), None
    if arguments.figure is not None:
        if arguments.map or arguments.resume or arguments.lesson or arguments.board:
            raise InputError("--figure cannot be combined with a MAP, --resume, --lesson or --board")
        overrides, figure = {}, plan_figure(arguments.figure, None, {}, overrides).plan
    source = arguments.map or (TicTacToe.kind if arguments.board else DEFAULT_MAP if overrides else None)
    timeline = resume_with_overrides(arguments.resume, overrides) if arguments.resume else None
    problem, ambiguous_map = timeline.run.problem if timeline else None, None
    try:
        problem = problem or (load_valid_problem(source, overrides) if source else None)
    except AmbiguousFile:
        if arguments.board or not expand_path(arguments.map).is_file():
            raise  # A pipe cannot be read again.
        ambiguous_map = arguments.map, overrides
    if problem and arguments.board and not isinstance(problem.world, TicTacToe):
        raise InputError("--board applies only to tictactoe")
    if arguments.table is not None or arguments.pause_at is not None:
        timeline = prepare_timeline(problem, timeline, arguments.table, arguments.pause_at)
        problem, arguments.paused = timeline.run.problem, True
    return LaunchOptions(
        problem,
        timeline,
        load_lesson(arguments.lesson) if arguments.lesson else None,
        arguments.board and parse_board(arguments.board),
        arguments.speed,
        arguments.present,
        arguments.paused,
        arguments.theme,
        arguments.bandwidth or (SSH_KILOBITS if "SSH_CONNECTION" in os.environ else LOCAL_KILOBITS),
        figure,
        ambiguous_map,
    )


def _run_app(argv: Sequence[str] | None) -> int:
    arguments = create_parser().parse_args(argv)
    os.environ.setdefault("TEXTUAL_FPS", "240")  # The worker paces frames; this only shortens the wait for each.
    options = load_options(arguments)
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty() and sys.stderr.isatty()):
        cause = "the app needs a terminal for its input and both outputs (over SSH, use ssh -t)"
        raise InputError(f"{cause}; without one, use gridq train {arguments.map or 'MAP'}")
    app = GridqApp(options, None if sys.platform == "win32" else DiffingDriver, "NO_COLOR" in os.environ)
    sys.setswitchinterval(0.001)  # A key's effect crosses four threads, and may wait this long at each.
    try:
        app.run()
    finally:
        has_recovery_copy = app.finish_writes()
    if sys.platform != "win32" and not sys.stdin.isatty():  # A hang-up: there is nobody to report to.
        os._exit(HANGUP_STATUS)
    if has_recovery_copy:
        print("gridq-tui: your work is kept; start gridq-tui again and press ctrl+o", file=sys.stderr)
    status = app.return_code or 0
    if app.threads.is_running:  # Still compiling or solving. The terminal is restored, so do not wait for that.
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(status)
    return status


def main(argv: Sequence[str] | None = None) -> int:
    """Run `gridq-tui` on `argv`, by default the process's arguments, and return its exit status."""
    return run_command("gridq-tui", _run_app, argv)
