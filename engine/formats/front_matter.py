"""The TOML between two `+++` lines at the top of a map."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from gridq.engine.catalog import SETTINGS, parse_setting
from gridq.engine.core.errors import InputError, quote_value, sanitize_text, suggest_name
from gridq.engine.settings.parsers import REWARD, format_value
from gridq.engine.worlds.grid.base import validate_shape
from gridq.engine.worlds.grid.tiles import LEGEND_KEYS, Tile

_OPENING_FENCE = re.compile(r"\s*\+\+\+[ \t]*\n")
_CLOSING_FENCE = re.compile(r"^[ \t]*\+\+\+[ \t]*$", re.MULTILINE)
_METADATA_KEYS = ("title", "source", "group")


@dataclass
class FrontMatter:
    text: str = ""
    first_line_number: int = 1
    metadata: dict[str, str] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    legend: dict[str, Tile] | None = None
    shape: tuple[int, ...] | None = None
    body_comments: list[str] = field(default_factory=list)
    """The comment and header lines that the parsers have taken out of the body."""

    def format_with_comments(self, title: str) -> str:
        """Return `text` under `body_comments` as TOML comments, which no parser can take for cells.

        A line that is just `title` is left out, since the title is saved under its own key.
        """
        lines = (sanitize_text(line.strip().replace("\t", " ")) for line in self.body_comments)
        return "".join(f"{'# ' * (line[0] != '#')}{line}\n" for line in lines if line not in ("", title)) + self.text

    @contextmanager
    def attach_line_number(self, key: str) -> Iterator[None]:
        """Add to any InputError the number of the line that sets `key`."""
        try:
            yield
        except InputError as error:
            name = re.escape(key).replace("_", "[-_]")
            match = re.search(rf"""^[ \t]*\[?(legend\.)?["']?{name}["']?[ \t]*[=\]]""", self.text, re.M | re.I)
            line_number = self.first_line_number + self.text.count("\n", 0, match.start()) if match else None
            raise InputError(error.cause, line=error.line or line_number) from None


def parse_toml(text: str, first_line_number: int = 1) -> dict[str, Any]:
    """Return the document in `text`, which begins at `first_line_number` of its file."""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause = f"this is not valid TOML ({error.msg.lower()}); write key = value, with quotes around text"
        raise InputError(cause, line=first_line_number + error.lineno - 1) from None
    except RecursionError, ValueError:
        raise InputError("this TOML is nested too deeply, or has a number too long to read") from None


def split_front_matter(text: str) -> tuple[FrontMatter, str, int]:
    """Return the front matter of `text`, the body, and the number of the body's first line."""
    if not (opening := _OPENING_FENCE.match(text)):
        return FrontMatter(), text, 1
    line_number = opening[0].count("\n") + 1
    if not (closing := _CLOSING_FENCE.search(text, opening.end())):
        raise InputError("the front matter is never closed; end it with a line of +++", line=line_number - 1)
    front_matter = FrontMatter(text[opening.end() : closing.start()], line_number)
    for key, value in parse_toml(front_matter.text, line_number).items():
        with front_matter.attach_line_number(key):
            _parse_entry(front_matter, key, value)
    return front_matter, text[closing.end() :], line_number + front_matter.text.count("\n")


def normalize_key(key: str) -> str:
    """Return the front matter's `key` in lowercase with underscores."""
    return key.lower().replace("-", "_")


def _parse_entry(front_matter: FrontMatter, key: str, value: Any) -> None:
    name = normalize_key(key)
    if name in _METADATA_KEYS:
        front_matter.metadata[name] = sanitize_text(str(value))
    elif name in SETTINGS:
        front_matter.settings[name] = parse_setting(name, value)
    elif name == "shape":
        front_matter.shape = validate_shape(value)
    elif name == "legend" and isinstance(value, dict):
        front_matter.legend = {}
        for symbol, entry in value.items():
            with front_matter.attach_line_number(symbol):
                front_matter.legend[symbol] = _parse_tile(symbol, entry)
    elif name == "legend":
        raise InputError("legend must be a table: [legend], then lines such as C = { reward = -100 }")
    else:
        hint = suggest_name(name, [*SETTINGS, *_METADATA_KEYS, "shape", "legend"])
        raise InputError(f"unknown setting {quote_value(key)}{hint}")


def _parse_tile(symbol: str, entry: Any) -> Tile:
    if symbol.lower() in (*SETTINGS, *_METADATA_KEYS):
        raise InputError(f"{symbol} is inside the [legend] table; move it above that line")
    if len(symbol) != 1 or not symbol.isprintable():
        raise InputError(f"a legend's symbol must be one character, got {quote_value(symbol)}")
    if not isinstance(entry, dict):
        raise InputError(f"legend entry {symbol} must be a table, such as {{ reward = -1 }}")
    entry = {key.lower(): value for key, value in entry.items()}
    for key, value in entry.items():
        match key, value:
            case "reward", _:
                entry[key] = REWARD.parse_value(value, f"in legend entry {symbol}, reward")
            case ("jump", str()) | ("on", "enter" | "leave") | ("wall" | "start" | "goal" | "terminal", bool()):
                pass
            case _ if key in LEGEND_KEYS:
                expected = {"jump": "a symbol in quotes", "on": '"enter" or "leave"'}.get(key, "true or false")
                actual = quote_value(format_value(value))
                raise InputError(f"in legend entry {symbol}, {key} must be {expected}, got {actual}")
            case _:
                hint = suggest_name(key, LEGEND_KEYS)
                raise InputError(f"unknown key {quote_value(key)} in legend entry {symbol}{hint}")
    tile = Tile(**entry)
    if tile.wall and tile != Tile(wall=True):
        raise InputError(f"legend entry {symbol} is a wall, so it can have no other key")
    return tile
