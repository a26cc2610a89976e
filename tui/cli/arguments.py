"""Command lines: flags generated from the settings, and errors of one line."""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import IntEnum
from typing import Any, NoReturn
lazy from importlib.metadata import version

from gridq.engine.catalog import ALGORITHMS, SETTINGS, get_declaring_worlds, list_own_settings
from gridq.engine.core.errors import InputError, sanitize_text, suggest_name
from gridq.engine.settings.parsers import BOOLEAN, Parser
from gridq.engine.settings.specs import Setting, SettingGroup, format_flag
from gridq.tui.cli.lazy_imports import enable_lazy_imports
lazy from gridq.engine.custom.errors import INTERRUPTED_CAUSE
lazy from gridq.tui.cli import custom_learners

_OWN_GROUP = "own"
_DECLARED_PREFIX = "declared:"
_GROUP_TITLES = {
    SettingGroup.LEARNING: "the algorithm",
    _OWN_GROUP: "for some algorithms (gridq algorithms says which)",
    SettingGroup.BUDGET: "how long to train",
    SettingGroup.WORLD: "the world",
    SettingGroup.PATH: "following the result",
    SettingGroup.FORMAT: "reading the file",
}


class ExitStatus(IntEnum):
    SUCCESS = 0
    CHECK_FAILED = 1
    INVALID_INPUT = 2
    INTERRUPTED = 130


class ArgumentParser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        args = sys.argv[1:] if args is None else args
        if "--algo" in self._option_string_actions and mentions_python_file(args):
            self._add_declared_settings(custom_learners.load_named_files(args))
        parsed, extra = super().parse_known_args(args, namespace)
        if unknown := next((argument.partition("=")[0] for argument in extra if argument.startswith("--")), None):
            # Without the dashes, which would make any two short flags similar.
            names = [flag[2:] for flag in self._option_string_actions if flag.startswith("--")]
            hint = suggest_name(unknown[2:], names, prefix="--") or f"; see {self.prog} --help"
            raise InputError(f"unknown setting {unknown}{hint}")
        return parsed, extra

    def _add_declared_settings(self, settings: Iterable[Setting]) -> None:
        group = self.add_argument_group("declared by your learner")
        for setting in settings:
            if (flag := format_flag(setting.name)) not in self._option_string_actions:
                options: dict[str, Any] = {"metavar": setting.parser.metavar}
                options = {"action": argparse.BooleanOptionalAction} if setting.parser is BOOLEAN else options
                help_text = f"Default: {setting.default_text}."
                group.add_argument(flag, dest=_DECLARED_PREFIX + setting.name, help=help_text, **options)

    def add_version(self) -> None:
        self.add_argument("--version", action=_VersionAction, nargs=0, help="show the version and exit")

    def add_settings(
        self, names: Iterable[str], hidden_names: Iterable[str] = (), default_texts: Mapping[str, str] = frozendict()
    ) -> None:
        """Add a flag for each of the settings `names`.

        Help omits `hidden_names`, and shows `default_texts` in place of those settings' own defaults.
        """
        groups = {key: self.add_argument_group(title) for key, title in _GROUP_TITLES.items()}
        own_names, hidden = {*list_own_settings(each) for each in ALGORITHMS.values()}, set(hidden_names)
        for name in names:
            setting = SETTINGS[name]
            help_text = f"{setting.help} Default: {default_texts.get(name) or setting.default_text}."
            options: dict[str, Any] = {"help": argparse.SUPPRESS if name in hidden else help_text}
            if setting.parser is BOOLEAN:
                options["action"] = argparse.BooleanOptionalAction
            else:
                options["metavar"] = setting.parser.metavar
            key = _OWN_GROUP if name in own_names else setting.group
            if (worlds := get_declaring_worlds(name)) and all(world.is_built_in for world in worlds):
                key = "for " + " and ".join(world.kind for world in worlds)
                groups[key] = groups.get(key) or self.add_argument_group(key)
            groups[key].add_argument(format_flag(name), **options)


class _VersionAction(argparse.Action):
    """Unlike argparse's own, it looks the version up only when asked, which saves start-up time."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> NoReturn:
        print(f"gridq {version('gridq')}")
        parser.exit()


def make_argument_type(parser: Parser) -> Callable[[str], Any]:
    """Return `parser` as an argparse type, for a flag that is not a setting."""

    def convert_text(text: str) -> Any:
        try:
            return parser.convert(text)
        except ValueError, OverflowError:
            raise argparse.ArgumentTypeError(f"must be {parser.description}, got {text!r}") from None

    return convert_text


def get_overrides(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the settings that were given among `arguments`."""
    return {
        name.removeprefix(_DECLARED_PREFIX): value
        for name, value in vars(arguments).items()
        if (name in SETTINGS or name.startswith(_DECLARED_PREFIX)) and value is not None
    }


def mentions_python_file(argv: Sequence[str]) -> bool:
    """Return whether `argv` may give a user's learner as the algorithm. Otherwise nothing for those is imported."""
    return any(word.startswith(("--algo", "--vary")) for word in argv) and any(".py" in word.lower() for word in argv)


def run_command(program: str, command: Callable[[Sequence[str] | None], int], argv: Sequence[str] | None) -> int:
    """Return the exit status of `command` on `argv`. Invalid input prints one line, prefixed with `program`."""
    atexit.register(gc.freeze)  # Shutdown would otherwise traverse every object of every import.
    if argv is None:  # Otherwise the process belongs to the caller.
        enable_lazy_imports()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        status = command(argv)
        sys.stdout.flush()
    except InputError as error:
        print(f"{program}: {error}", file=sys.stderr)
        if source_line := getattr(error, "source_line", ""):
            print(f"    {sanitize_text(source_line)}", file=sys.stderr)
        return ExitStatus.INTERRUPTED if error.cause == INTERRUPTED_CAUSE else ExitStatus.INVALID_INPUT
    except KeyboardInterrupt:
        return ExitStatus.INTERRUPTED
    except BrokenPipeError:  # The reader, such as head, has closed the pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return ExitStatus.SUCCESS
    return status
