"""The flags of `gridq check`."""

from collections.abc import Iterable

from gridq.engine.catalog import get_setting_names
from gridq.engine.settings.parsers import make_float_parser, make_integer_parser
from gridq.engine.settings.specs import SettingGroup
from gridq.tui.cli.arguments import ArgumentParser, make_argument_type

CHECK_USAGE = "FILE.py... --against ALGO [options]\n       %(prog)s TABLE... --against MAP [options] [settings]"
CHECK_EXAMPLES = """\
  gridq check my_agent.py --against q
  gridq check submissions/*.py --against sarsa-lambda --csv grades.csv
  gridq check q.npy --against gymnasium:Taxi-v4 --gamma 0.99

It runs the code in the files with your permissions, and is no sandbox.
The exit status is 0 if all pass, 1 if not, and 2 for invalid input."""


def add_check_arguments(parser: ArgumentParser, map_setting_names: Iterable[str]) -> None:
    """Add the flags to `parser`, with those of `map_setting_names` that affect the exact answer."""
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="learners (.py), or tables of Q or a policy (.npy, CSV)"
    )
    parser.add_argument("--against", required=True, metavar="NAME", help="an algorithm; for tables, a map")
    parser.add_argument("--csv", metavar="FILE", help="write a row for each file")
    seconds_type = make_argument_type(make_float_parser(0.01, 86_400, "SECONDS"))
    parser.add_argument(
        "--timeout", type=seconds_type, default=10, metavar="SECONDS", help="for a learner (default: 10)"
    )
    memory_type = make_argument_type(make_integer_parser(1 << 20, minimum=16))
    parser.add_argument("--memory", type=memory_type, default=1024, metavar="MB", help="for a learner (default: 1024)")
    names = {"gamma", *get_setting_names(SettingGroup.WORLD, SettingGroup.FORMAT), "seed"}
    names &= set(map_setting_names)
    parser.add_settings(sorted(names), names - {"gamma", "noise", "start"})
