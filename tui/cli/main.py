"""The `gridq` command: its subcommands and their flags."""

import sys
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from gridq.engine.catalog import SETTINGS, applies_to_world, get_setting_names
from gridq.engine.io.export_names import CURVE_EXPORTS, TABLE_EXPORTS
from gridq.engine.learners.registry import LEARNERS
from gridq.engine.settings.parsers import COUNT, FRACTION, make_choice_parser, make_integer_parser
from gridq.engine.settings.specs import SettingGroup
from gridq.engine.worlds.registry import WORLDS
from gridq.engine.worlds.tictactoe import TicTacToe
from gridq.tui.cli.arguments import ArgumentParser, ExitStatus, make_argument_type, mentions_python_file, run_command
from gridq.tui.cli.check_arguments import CHECK_EXAMPLES, CHECK_USAGE, add_check_arguments
from gridq.tui.cli.plots import add_plot_arguments
lazy from gridq.tui.cli import algorithms, check, commands, custom_learners, figures

_EXAMPLES = {
    "": """\
  gridq train labyrinth                     learn a bundled map until the path is the best
  gridq solve maze.txt --noise 0.3          the exact answer
  gridq sweep cliff --vary algo=q,sarsa     many runs
  gridq figure sb-2.2                       a figure of the textbook; with no name, the list
  gridq algorithms                          the values of --algo, by family
  gridq starter q -o my_agent.py            write your own, for --algo my_agent.py
  gridq-tui labyrinth                       watch it learn""",
    "train": """\
  gridq train labyrinth
  gridq train open-10x10 --alpha 0.01 --gamma 0.99 --epsilon 1 --episodes 100
  gridq train labyrinth --plot qmax.png
  gridq train inner-peak --show q --decimals 2
  gridq train four-by-three --algo value-iteration --iterations 3 --show values
  gridq train maze.txt --noise 0.3 --steps 100000 --save monday.run
  gridq train --resume monday.run --steps 200000 --export q table.csv""",
    "solve": """\
  gridq solve labyrinth --noise 0.3
  gridq solve open-10x10 --gamma 0.9 --plot qmax.pdf --view surface
  gridq solve two-corners --policy random --show values
  gridq solve transitions.csv --gamma 0.9 --policy policy.csv
  gridq solve roads.edges --directed --start A --goal D --json""",
    "sweep": """\
  gridq sweep labyrinth --vary alpha=0.1,0.5,1 --vary epsilon=0,0.1 --episodes 100 --seeds 50
  gridq sweep cliff --vary algo=q,sarsa --alpha 0.5 --episodes 500 --csv cliff.csv --plot cliff.svg""",
    "figure": """\
  gridq figure
  gridq figure sb-7.2 --plot n-step.png
  gridq figure sb-2.2 --vary epsilon=0,0.05,0.2 --steps 5000 --seeds 500
  gridq figure homework.toml --csv homework.csv""",
    "tictactoe": """\
  gridq tictactoe
  gridq tictactoe --loss-reward -1
  gridq tictactoe --board X...O...X""",
    "maze": """\
  gridq maze 21 41 --seed 7 --loops 0.1 --output maze.txt""",
    "check": CHECK_EXAMPLES,
    "maps": "  gridq maps",
    "algorithms": "  gridq algorithms",
    "starter": """\
  gridq starter q --output my_agent.py
  gridq-tui cliff --algo my_agent.py        it reloads whenever you save""",
}
_USAGES = {
    "check": CHECK_USAGE,
    "train": "MAP [options] [settings]\n       %(prog)s --resume FILE [options] [settings]",
    "solve": "MAP [options] [settings]",
    "sweep": "MAP --vary NAME=A,B [options] [settings]",
    "figure": "[NAME|FILE] [options] [settings]",
    "tictactoe": "[options] [settings]",
}
_MAP_HELP = "a map file, the name of a bundled map, or gymnasium:ID"
# Tic-tac-toe's own settings belong to its own subcommand.
_MAP_SETTINGS = [
    name
    for name in SETTINGS
    if any(applies_to_world(name, world) for world in WORLDS.values() if world is not TicTacToe)
]
_GAME_SETTINGS = [*(setting.name for setting in TicTacToe.parameters), "seed", "alpha", "gamma", "epsilon", "steps"]
_GAME_SETTINGS += ["algo", "in_place", "iterations"]
_COUNT_TYPE = make_argument_type(COUNT)


def create_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="gridq",
        description="Tabular reinforcement learning, beside the exact answer.",
        epilog=f"examples:\n{_EXAMPLES['']}",
    )
    parser.add_version()
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND")

    def add_command(name: str, summary: str, has_json: bool = True) -> ArgumentParser:
        description, epilog = f"{summary.capitalize()}.", f"examples:\n{_EXAMPLES[name]}"
        command = subparsers.add_parser(name, help=summary, description=description, epilog=epilog)
        if name in _USAGES:  # The generated one would repeat some eighty flags.
            command.usage = f"%(prog)s {_USAGES[name]}"
        if has_json:
            command.add_argument("--json", action="store_true", help="print one JSON object instead of a summary")
        return command

    _add_train_arguments(add_command("train", "learn a map"))
    _add_solve_arguments(add_command("solve", "compute a map's exact values"))
    _add_sweep_arguments(add_command("sweep", "train many runs, over settings and seeds"))
    _add_figure_arguments(add_command("figure", "compute a figure of the textbook, or one of your own"))
    check_parser = add_command("check", "find the first mistake in your learner, table or policy")
    add_check_arguments(check_parser, _MAP_SETTINGS)
    _add_force_argument(check_parser)
    _add_tictactoe_arguments(add_command("tictactoe", "train a tic-tac-toe agent, and have it refereed"))
    _add_maze_arguments(add_command("maze", "write a random maze", has_json=False))
    add_command("maps", "list the bundled maps and lessons", has_json=False)
    add_command("algorithms", "list the algorithms by family", has_json=False)
    _add_starter_arguments(
        add_command("starter", "write a file in which to fill in a learner's update", has_json=False)
    )
    return parser


def _add_force_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="let an output replace a file that holds something else")


def _add_output_arguments(parser: ArgumentParser, export_names: Sequence[str]) -> None:
    repeatable: dict[str, Any] = {"action": "append", "default": []}
    parser.add_argument(
        "--show", choices=tuple(TABLE_EXPORTS), type=str.lower, help="also print the whole table", **repeatable
    )
    decimals_type = make_argument_type(make_integer_parser(17))
    parser.add_argument("--decimals", type=decimals_type, default=2, metavar="N", help="for --show (default: 2)")
    parser.add_argument(
        "--export", nargs=2, metavar=("WHAT", "FILE"), help=f"write CSV: {', '.join(export_names)}", **repeatable
    )
    _add_force_argument(parser)
    parser.set_defaults(export_names=export_names)


def _add_save_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--save", metavar="FILE", help="save the run, also if interrupted")
    parser.add_argument("--resume", metavar="FILE", help="continue a saved run")


def _add_train_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("map", nargs="?", metavar="MAP", help=_MAP_HELP)
    _add_output_arguments(parser, [*TABLE_EXPORTS, *CURVE_EXPORTS])
    _add_save_arguments(parser)
    add_plot_arguments(parser, "view", "curve")
    parser.add_settings(_MAP_SETTINGS)
    parser.set_defaults(board=None)


def _add_solve_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("map", metavar="MAP", help=_MAP_HELP)
    policy_help = (
        "whose values: optimal (the default), random, a name that the world offers, "
        "or a file with rows of state,action[,probability]"
    )
    parser.add_argument("--policy", dest="solved_policy", default="optimal", metavar="POLICY", help=policy_help)
    _add_output_arguments(parser, list(TABLE_EXPORTS))
    add_plot_arguments(parser, "view")
    hidden_names = set(get_setting_names(SettingGroup.LEARNING, SettingGroup.BUDGET)) - {"gamma"}
    parser.add_settings((name for name in _MAP_SETTINGS if name != "policy"), hidden_names)
    parser.set_defaults(save=None, resume=None)


def _add_sweep_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("map", metavar="MAP", help=_MAP_HELP)
    vary_help = "a setting and its values (cells as 0,0;2,3); repeat to cross them"
    parser.add_argument("--vary", action="append", default=[], metavar="NAME=A,B", help=vary_help)
    parser.add_argument(
        "--seeds", type=_COUNT_TYPE, default=10, metavar="N", help="runs of each combination (default: 10)"
    )
    until_learned_help = "with no budget, stop each run when it has learned (default: one budget for all)"
    parser.add_argument("--until-learned", action="store_true", help=until_learned_help)
    parser.add_argument("--csv", metavar="FILE", help="write a row for each run")
    _add_force_argument(parser)
    add_plot_arguments(parser, "curve", "measure")
    parser.add_settings(SETTINGS)


def _add_figure_arguments(parser: ArgumentParser) -> None:
    figure_help = "a bundled figure or a TOML file (default: list the bundled ones)"
    parser.add_argument("figure", nargs="?", metavar="NAME|FILE", help=figure_help)
    parser.add_argument("--seeds", metavar="N", help="runs that each point averages (default: the figure's)")
    vary_help = "a setting and its values, in place of the figure's; repeat to cross them"
    parser.add_argument("--vary", action="append", default=[], metavar="NAME=A,B", help=vary_help)
    parser.add_argument("--plot", metavar="FILE", help="write a .png, .svg or .pdf")
    parser.add_argument("--csv", metavar="FILE", help="write a row for each point")
    _add_force_argument(parser)
    parser.add_settings(SETTINGS)


def _add_tictactoe_arguments(parser: ArgumentParser) -> None:
    _add_save_arguments(parser)
    _add_force_argument(parser)
    parser.add_argument(
        "--games", dest="episodes", metavar="N", help="games to train (default: until it cannot be beaten)"
    )
    parser.add_argument("--board", metavar="BOARD", help="nine of .XO by rows, O to move: show the agent's move")
    add_plot_arguments(parser, "view", "curve")
    parser.add_settings(
        _GAME_SETTINGS, default_texts={"alpha": "1/n^0.8; self-play 1", "gamma": "0.95", "epsilon": "1"}
    )
    parser.set_defaults(map=None, show=[], export=[])


def _add_maze_arguments(parser: ArgumentParser) -> None:
    for name, default in (("rows", 15), ("cols", 21)):
        parser.add_argument(
            name, type=_COUNT_TYPE, nargs="?", default=default, metavar=name.upper(), help=f"default: {default}"
        )
    parser.add_argument("--seed", type=_COUNT_TYPE, default=0, metavar="N", help="default: 0")
    loops_help = "fraction of inner walls to remove (0.1 if no number follows)"
    parser.add_argument(
        "--loops", type=make_argument_type(FRACTION), nargs="?", const=0.1, default=0.0, metavar="P", help=loops_help
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="default: print it")
    _add_force_argument(parser)


def _add_starter_arguments(parser: ArgumentParser) -> None:
    learner_type = make_argument_type(make_choice_parser(*LEARNERS))
    parser.add_argument("learner", type=learner_type, metavar="ALGO", help="a built-in learner, such as q or sarsa")
    parser.add_argument("-o", "--output", metavar="FILE.py", help="default: print it")
    _add_force_argument(parser)


def _supervise_and_dispatch(argv: Sequence[str] | None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    with custom_learners.supervise_command(argv) if mentions_python_file(argv) else nullcontext():
        return _dispatch_command(argv)


def _dispatch_command(argv: Sequence[str]) -> int:
    parser = create_parser()
    arguments = parser.parse_args(argv)
    if arguments.command is None:
        parser.print_help()
        return ExitStatus.SUCCESS
    if arguments.command == "starter":
        custom_learners.run_starter(arguments)
        return ExitStatus.SUCCESS
    if arguments.command == "algorithms":  # It needs none of what the other commands import.
        algorithms.print_algorithms()
        return ExitStatus.SUCCESS
    if arguments.command == "check":
        return check.run_check(arguments)
    if arguments.command == "figure":
        return figures.run_figure(arguments)
    return commands.COMMANDS[arguments.command](arguments)


def main(argv: Sequence[str] | None = None) -> int:
    """Run `gridq` on `argv`, by default the process's arguments, and return its exit status."""
    return run_command("gridq", _supervise_and_dispatch, argv)
