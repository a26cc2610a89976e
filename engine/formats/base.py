"""The interface of a format: it reports its evidence in a `Source`, and parses one if it is selected."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cached_property
from typing import NamedTuple

from gridq.engine.formats import rows
from gridq.engine.formats.front_matter import FrontMatter
from gridq.engine.formats.grid_text import GridText, split_grid
from gridq.engine.formats.rows import Line
from gridq.engine.worlds.base import World

HEAD_LINE_LENGTH = 1000
_HEAD_LINE_COUNT, _SAMPLE_LINE_COUNT, _WIDE_SAMPLE_LINE_COUNT = 1000, 200, 25


@dataclass(frozen=True)
class Source:
    """A map's body, with the views of it that formats share. Each is computed once, on demand."""

    texts: list[str]
    first_line_number: int
    front_matter: FrontMatter
    kind: str | None
    """As specified, or implied by the dialect, the suffix or the front matter."""
    dialect: str | None

    @cached_property
    def lines(self) -> list[Line]:
        return rows.number_lines(self.texts, self.first_line_number)

    @cached_property
    def head(self) -> list[Line]:
        """The first lines, truncated, so that looking for a signature takes constant time."""
        texts = [text[:HEAD_LINE_LENGTH] for text in self.texts[:_HEAD_LINE_COUNT]]
        return rows.number_lines(texts, self.first_line_number)

    @cached_property
    def sample(self) -> list[Line]:
        """The first lines of `head` that are neither blank nor comments; fewer if they are long."""
        lines = rows.drop_comments(self.head)[:_SAMPLE_LINE_COUNT]
        return lines[:_WIDE_SAMPLE_LINE_COUNT] if lines and len(lines[-1].text) > 200 else lines

    @property
    def is_sample_complete(self) -> bool:
        """Whether `sample` reaches the end of the data."""
        return len(self.texts) <= _HEAD_LINE_COUNT and len(self.sample) == len(rows.drop_comments(self.head))

    @cached_property
    def grid(self) -> GridText:
        rows.validate_line_count(self.texts)
        return split_grid(self.lines, self.front_matter, self.kind)


class Strength(IntEnum):
    WEAK = auto()
    """The text resembles the format. It is read so only if its kind is specified."""
    MATCH = auto()
    """The contents fit the format, and may fit another too."""
    SIGNATURE = auto()
    """The text has a keyword, a header or a syntax that rules out the other formats."""


class Evidence(NamedTuple):
    strength: Strength
    observation: str
    """What was seen, as a message shows it to the user."""
    line_number: int | None = None


class Format(NamedTuple):
    name: str
    """The value of `dialect` that selects it."""
    description: str
    kind: str
    find_evidence: Callable[[Source], Evidence | None]
    parse_world: Callable[[Source], World]
