"""Grids pasted as Python or numpy list literals."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from gridq.engine.core.errors import InputError
from gridq.engine.formats.rows import Line
from gridq.engine.worlds.grid.base import MAX_DIMENSION_COUNT

_LIST_PREFIX = re.compile(r"\s*(?:[\w.]+\s*(?::[^=\n]+)?=\s*)?(?:[\w.]+\(\s*)?(?=\[)")
_TRAILING_COMMENT = re.compile(r"""(?<=[\],\[])\s*#[^'"]*$""")
_COMMENT = re.compile(r"""(?:[^#'"]|'[^']*'|"[^"]*")*+(#.*)""")


class ListLiteral(NamedTuple):
    lines: list[Line]
    """One for each innermost list, without brackets or quotes."""
    outer_shape: tuple[int, ...] | None
    """The lengths of all axes but the last, if there are more than two axes."""
    comments: list[str]


def parse_list_literal(lines: Sequence[Line]) -> ListLiteral | None:
    """Return the list that `lines` contain, or None if they are not a list."""
    if not any("[" in line.text for line in lines[:3]):
        return None
    text = "\n".join(_TRAILING_COMMENT.sub("", line.text) for line in lines)
    if not (prefix := _LIST_PREFIX.match(text)):
        return None
    text, start = text[: text.rfind("]") + 1], prefix.end()
    if text.count("[", start) != text.count("]", start):
        raise InputError("the list's brackets do not match", line=lines[-1].number)
    is_string_list = text.count("[", start) == 1 and re.search(r"""\[\s*["'][^"']{2}""", text)
    row_pattern = re.compile(r"""["']([^"'\n]{2,})["']\s*[,\]]""" if is_string_list else r"\[([^\[\]]*)\]")
    rows, line_index, offset = [], 0, 0
    for match in row_pattern.finditer(text, start):
        line_index, offset = line_index + text.count("\n", offset, match.start()), match.start()
        cells = re.sub(r"""(["']) \1""", ".", match[1].replace("\n", " ")).replace("'", "").replace('"', "")
        rows.append(Line(lines[line_index].number, cells.replace("True", "1").replace("False", "0")))
    brackets = re.sub(r"\[[^\[\]]*\]|[^\[\]]+", lambda part: "x" * part[0].startswith("["), text[start:])
    comments = [comment[1] for line in lines if "#" in line.text and (comment := _COMMENT.match(line.text))]
    return ListLiteral(rows, _infer_outer_shape(brackets), comments)


def _infer_outer_shape(brackets: str) -> tuple[int, ...] | None:
    """`brackets` is the literal with an x in place of each innermost list."""
    lengths: list[int] = []
    while brackets.startswith("["):
        sizes = [size for size, _ in groupby(map(len, re.findall(r"\[(x*)\]", brackets)))]
        if len(sizes) != 1 or len(lengths) > MAX_DIMENSION_COUNT:
            raise InputError("the nested lists are ragged; make them all the same length")
        lengths.insert(0, sizes[0])
        brackets = re.sub(r"\[x*\]", "x", brackets)
    return tuple(lengths) if len(lengths) > 1 else None
