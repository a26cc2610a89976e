"""A figure's TOML as a tree of sections, with each value parsed and its line known."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from gridq.engine.analysis.views.registry import VIEWS
from gridq.engine.catalog import SETTINGS, is_learner_file, parse_setting
from gridq.engine.core.errors import InputError, quote_value, sanitize_text, suggest_name
from gridq.engine.experiments.figures.quantities import METRIC_NAMES
from gridq.engine.experiments.variations import normalize_variations
from gridq.engine.formats.front_matter import normalize_key, parse_toml
from gridq.engine.settings.parsers import BOOLEAN, TABLE_VALUE, format_value, make_choice_parser, make_integer_parser

MAP, STATE = "map", "state"
MAX_POINT_COUNT, DEFAULT_SEED_COUNT = 10_000, 10
SEED_COUNT = make_integer_parser(10**7, minimum=1)
_POINT_COUNT = make_integer_parser(MAX_POINT_COUNT, minimum=2)
_HEADER = re.compile(r"\s*\[\[\s*(?:panel\s*\.\s*)?(panel|series)\s*\]\]")


class Entry(NamedTuple):
    value: Any
    line: int | None = None
    is_varied: bool = False
    """Whether `value` is a list of values."""


@dataclass(frozen=True)
class Section:
    """The figure itself, a [[panel]] or a [[panel.series]]."""

    entries: Mapping[str, Entry]
    """What passes on to the sections within."""
    texts: Mapping[str, str]
    panels: Sequence[Section]
    series: Sequence[Section]
    line: int | None

    @property
    def largest_seed_count(self) -> int:
        """The most seeds that any series within this section has."""
        return self._find_largest_seed_count(DEFAULT_SEED_COUNT, self.series)

    def _find_largest_seed_count(self, inherited_count: int, inherited_series: Sequence[Section]) -> int:
        count = self.entries["seeds"].value if "seeds" in self.entries else inherited_count
        panels = [each._find_largest_seed_count(count, self.series) for each in self.panels if not each.is_picture]
        series = (each._find_largest_seed_count(count, ()) for each in self.series or inherited_series)
        return max(panels or series, default=count)

    @property
    def is_picture(self) -> bool:
        return "view" in self.entries


@contextmanager
def attach_line(line: int | None) -> Iterator[None]:
    """Add `line` to any InputError that has none. One about another file, such as a map, keeps its own location."""
    try:
        yield
    except InputError as error:
        if error.line and not error.file:
            raise
        raise InputError(str(error), line=line) from None


def _parse_text(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} must be text in quotes, got {quote_value(format_value(value))}")
    return " ".join(sanitize_text(value).split())


def _parse_range(value: object, name: str) -> tuple[float, float]:
    if isinstance(value, list) and len(value) == 2:
        low, high = (TABLE_VALUE.parse_value(limit, name) for limit in value)
        if low < high:
            return low, high
    raise InputError(f"{name} must be two ascending numbers, such as [0, 100], got {quote_value(value)}")


def _parse_metric(value: object, name: str) -> str:
    if (metric := _parse_text(value, name).lower()) not in METRIC_NAMES:
        hint = suggest_name(metric, METRIC_NAMES) or f"; choose from {', '.join(METRIC_NAMES)}"
        raise InputError(f"unknown metric {quote_value(value)}{hint}")
    return metric


def _parse_x(value: object, name: str) -> str:
    x, names = normalize_key(_parse_text(value, name)), [STATE, MAP, *SETTINGS]
    if x not in names:
        cause = f"x must be steps, episodes, state or a varied setting, got {quote_value(value)}"
        raise InputError(cause + suggest_name(x, names))
    return x


_ENTRY_PARSERS: frozendict[str, Callable[[Any, str], Any]] = frozendict(
    map=_parse_text,
    seeds=SEED_COUNT.parse_value,
    metric=_parse_metric,
    x=_parse_x,
    points=_POINT_COUNT.parse_value,
    summary=make_choice_parser("last", "mean").parse_value,
    focus=lambda value, name: format_value(value),
    action=lambda value, name: format_value(value),
    x_range=_parse_range,
    y_range=_parse_range,
    log_x=BOOLEAN.parse_value,
    log_y=BOOLEAN.parse_value,
    references=BOOLEAN.parse_value,
    view=make_choice_parser(*VIEWS).parse_value,
    exact=BOOLEAN.parse_value,
    path=BOOLEAN.parse_value,
)
_PANEL_KEYS = ("metric", "view", "exact", "path", "x_range", "y_range", "log_x", "log_y", "references")
_OWN_KEYS = frozendict(
    figure=("title", "source", "caption", "x_label", "y_label", "panel", "series"),
    panel=("title", "x_label", "y_label", "series"),
    series=("label",),
)


def parse_document(text: str) -> Section:
    """Return the figure in the TOML `text`."""
    return _DocumentParser(text).parse_section(parse_toml(text), "figure", None)


class _DocumentParser:
    """tomllib reports no positions, so keys are looked up in the text, under the header of their table."""

    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")
        self._headers = [
            (number, match[1], "." in match[0])
            for number, line in enumerate(self._lines, 1)
            if (match := _HEADER.match(line))
        ]

    def parse_section(self, table: dict[str, Any], kind: str, header_line: int | None) -> Section:
        entries: dict[str, Entry] = {}
        texts: dict[str, str] = {}
        children: dict[str, list[Section]] = {"panel": [], "series": []}
        for key, value in table.items():
            name, line = normalize_key(key), self._find_key(key, header_line)
            with attach_line(line):
                _validate_key(name, key, kind)
                if name in children:
                    children[name] = self._parse_children(value, name, header_line)
                elif name in _OWN_KEYS[kind]:
                    texts[name] = _parse_text(value, name)
                elif name == "vary":
                    for varied_name, entry in self._parse_variations(value, line):
                        _add_entry(entries, varied_name, entry)
                else:
                    _add_entry(entries, name, Entry(_parse_entry(name, value), line))
        return Section(entries, texts, children["panel"], children["series"], header_line)

    def _parse_children(self, tables: object, kind: str, parent_line: int | None) -> list[Section]:
        if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
            raise InputError(f"{kind} must be a list of tables, as [[{'panel.' * bool(parent_line)}{kind}]] makes")
        lines = (
            number
            for number, header_kind, is_nested in self._headers
            if header_kind == kind and number > (parent_line or 0) and is_nested == bool(parent_line)
        )
        return [self.parse_section(table, kind, next(lines, parent_line)) for table in tables]

    def _parse_variations(self, table: object, line: int | None) -> Iterator[tuple[str, Entry]]:
        if not isinstance(table, dict):
            raise InputError(f"vary must be a table, as in vary.alpha = [0.1, 0.5], got {quote_value(table)}")
        for key, values in table.items():
            key_line, values = self._find_key(key, line and line - 1), values if isinstance(values, list) else [values]
            with attach_line(key_line):
                if not values:
                    raise InputError(f"vary.{key} has no values")
                if key == MAP:
                    name, parsed = MAP, [_parse_text(value, MAP) for value in values]
                else:
                    [(name, parsed)] = normalize_variations({key: values}).items()
            yield name, Entry(parsed, key_line, is_varied=True)

    def _find_key(self, key: str, header_line: int | None) -> int | None:
        """Return the first line after `header_line` that sets `key`."""
        pattern = re.compile(rf"""(^|[\[.{{,])\s*["']?{re.escape(key)}["']?\s*[=.\]]""")
        numbers = range((header_line or 0) + 1, len(self._lines) + 1)
        return next((number for number in numbers if pattern.search(self._lines[number - 1])), header_line or None)


def _validate_key(name: str, key: str, kind: str) -> None:
    valid_names = [*_OWN_KEYS[kind], "vary", *_ENTRY_PARSERS, *SETTINGS]
    if kind == "series" and name in _PANEL_KEYS:
        raise InputError(f"{name} belongs to a panel; move it above the first series")
    if name not in valid_names:
        owner = next((owner for owner, names in _OWN_KEYS.items() if name in names), None)
        if owner:
            raise InputError(f"{name} belongs to a {owner}, and this is in a {kind}")
        raise InputError(f"unknown key {quote_value(key)}{suggest_name(name, valid_names)}")


def _parse_entry(name: str, value: object) -> Any:
    try:
        return _ENTRY_PARSERS[name](value, name) if name in _ENTRY_PARSERS else parse_setting(name, value)
    except InputError as error:
        if isinstance(value, list) and name in (MAP, *SETTINGS):
            raise InputError(f"{name} takes one value; for several, write vary.{name} = [...]") from None
        raise error from None


def _add_entry(entries: dict[str, Entry], name: str, entry: Entry) -> None:
    if name in entries:
        raise InputError(f"{name} is set twice in one table", line=entry.line)
    for value in entry.value if entry.is_varied else [entry.value]:
        if name == "algo" and is_learner_file(value):
            raise InputError(f"a figure cannot run code; give --algo {value} instead", line=entry.line)
    entries[name] = entry
