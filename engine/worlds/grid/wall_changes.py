"""Walls that open and close at given steps. The settings hold text, which these functions read and write."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from gridq.engine.core.errors import InputError
from gridq.engine.settings.parsers import COUNT, Parser, format_value

type Cell = tuple[int, int]

NO_CHANGES = "off"
DEFAULT_INTERVAL = 1000
_MAX_CHANGE_COUNT = 100
_CELL = re.compile(r"(\d{1,9})\s*,\s*(\d{1,9})")


def parse_cell_groups(text: str) -> list[list[Cell]]:
    """Return the cells of each change in `text`, such as `3,0 3,8 / 2,2`. Raises ValueError if it is invalid."""
    if text.lower() in (NO_CHANGES, "none", "no"):
        return []
    groups = text.split("/")
    if len(groups) > _MAX_CHANGE_COUNT or not all(
        _CELL.search(group) and not _CELL.sub("", group).strip("()[], ") for group in groups
    ):
        raise ValueError(text)
    return [sorted({(int(row), int(column)) for row, column in _CELL.findall(group)}) for group in groups]


def format_cell_groups(groups: Iterable[Iterable[Cell]]) -> str:
    """Return the text that `parse_cell_groups` reads as `groups`."""
    return " / ".join(" ".join(map(format_value, group)) for group in groups) or NO_CHANGES


class _CellGroupParser(Parser):
    def parse_value(self, value: object, name: str) -> Any:
        """Also accept a list of changes, each a list of cells, which plain formatting would merge into one."""
        match value:
            case [[[_, _], *_], *_]:
                value = " / ".join(map(format_value, value))
            case []:
                value = NO_CHANGES
        return super().parse_value(value, name)


def _normalize_steps(text: str) -> str:
    steps = [COUNT.convert(part) for part in re.split(r"\s*[,/]\s*|\s+", text.strip("()[] "))]
    if len(steps) > _MAX_CHANGE_COUNT or any(later <= earlier for earlier, later in pairwise([0, *steps])):
        raise ValueError(text)
    return " ".join(map(str, steps))


CELL_GROUPS = _CellGroupParser(
    "cells such as '3,0 3,8', with / between changes, or off",
    lambda text: format_cell_groups(parse_cell_groups(text)),
    "CELLS",
    has_commas=True,
)
ASCENDING_STEPS = Parser(
    f"1 to {_MAX_CHANGE_COUNT} ascending positive integers, such as '1000 3000'", _normalize_steps, "STEPS"
)


def get_default_steps(change_walls: str) -> str:
    """Return evenly spaced steps, one for each change in `change_walls`."""
    change_count = max(len(parse_cell_groups(change_walls)), 1)
    return " ".join(str(DEFAULT_INTERVAL * number) for number in range(1, change_count + 1))


def list_changes(change_walls: str, change_at: str) -> list[tuple[int, list[Cell]]]:
    """Return each step of `change_at` with its cells of `change_walls`, which repeat if there are more steps."""
    groups, steps = parse_cell_groups(change_walls), list(map(int, change_at.split()))
    if len(steps) < len(groups):
        raise InputError(
            f"change_at needs a step for each of the {len(groups)} changes in change_walls, got {len(steps)}"
        )
    return [(step, groups[index % len(groups)]) for index, step in enumerate(steps) if groups]
