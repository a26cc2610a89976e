"""Sends the terminal only the cells that differ from what it shows.

Textual repaints a widget's line from its left edge, and restates every style in full, which is too much for a slow
link. So its output is replayed here on a copy of the screen, and only the difference is sent.
"""

import re
import sys
from functools import lru_cache
from typing import NamedTuple

from rich.cells import get_character_cell_size


class SgrState(NamedTuple):
    """The parameters of the "select graphic rendition" sequences in effect."""

    attributes: str = ""
    foreground: str = "39"
    background: str = "49"


type Cell = tuple[str, SgrState]
"""The cell after a wide character holds the empty string."""

_TOKEN = re.compile(
    r"\x1b\[(?P<row>\d+);(?P<column>\d+)H|\x1b\[(?P<sgr>[\d;]*)m|(?P<text>[^\x1b\r\n]+)|(?P<newline>\r?\n)"
    r"|\x1b\][^\a\x1b]*(?:\a|\x1b\\)|\x1b\[[0-?]*[ -/]*[@-~]|.",
    re.DOTALL,
)
_SGR_PARAMETER = re.compile(r"[34]8;5;\d+|[34]8;2;\d+;\d+;\d+|\d+")
_SCREEN_CLEARING_SUFFIXES = ("J", "?1049h", "?1049l")
_DEFAULT_STYLE = SgrState()
_UNKNOWN_CELL: Cell = ("\0", _DEFAULT_STYLE)


class _Encoder:
    """Collects cells as the shortest output that draws them."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self._style, self._row, self._column = _DEFAULT_STYLE, 0, 0

    def emit_cell(self, row: int, column: int, cell: Cell) -> None:
        character, style = cell
        if row != self._row or column < self._column:
            self.parts.append(f"\x1b[{row};{column}H")
        elif column > self._column:
            self.parts.append(f"\x1b[{column - self._column}C")
        # A plain blank does not show its foreground, so a change of that alone is skipped.
        if style != self._style and not (character == " " and not style.attributes and style[::2] == self._style[::2]):
            self.parts.append(_encode_style_change(self._style, style))
            self._style = style
        self.parts.append(character)
        self._row, self._column = row, column + get_character_cell_size(character[0])

    def get_output(self) -> str:
        return "".join(self.parts) + "\x1b[m" * (self._style != _DEFAULT_STYLE)


class ScreenDiffer:
    def __init__(self) -> None:
        self._rows: dict[int, list[Cell]] = {}
        self._row = self._column = 1
        self._width = self._height = sys.maxsize

    def set_size(self, width: int, height: int) -> None:
        """Drop cells beyond `width` and `height`, which a terminal would draw over others. 0 means unknown."""
        self._width, self._height = width or sys.maxsize, height or sys.maxsize

    def diff_output(self, output: str) -> str:
        """Return a shorter text with the same effect on the screen as `output`."""
        encoder, style = _Encoder(), _DEFAULT_STYLE
        for token in _TOKEN.finditer(output):
            match token.lastgroup:
                case "column":
                    self._row, self._column = int(token["row"]), int(token["column"])
                case "sgr":
                    style = _apply_sgr(style, token["sgr"])
                case "newline":
                    self._row, self._column = self._row + 1, 1
                case "text":
                    self._write_cells(_split_cells(token[0], style), encoder)
                case _:
                    encoder.parts.append(token[0])
                    if token[0].endswith(_SCREEN_CLEARING_SUFFIXES):
                        self._rows = {}
        return encoder.get_output()

    def _write_cells(self, cells: list[Cell], encoder: _Encoder) -> None:
        start, stop = self._column, self._column + len(cells)
        self._column = stop
        row = self._rows.setdefault(self._row, [])
        row += [_UNKNOWN_CELL] * (stop + 1 - len(row))
        if row[start:stop] == cells:
            return
        for column, cell in enumerate(cells, start):
            if cell != row[column] and cell[0] and column <= self._width and self._row <= self._height:
                encoder.emit_cell(self._row, column, cell)
        # Overwriting half of a wide character erases the other half.
        if not row[start][0]:
            row[start - 1] = _UNKNOWN_CELL
        if not row[stop][0]:
            row[stop] = _UNKNOWN_CELL
        row[start:stop] = cells


@lru_cache(maxsize=4096)
def _split_cells(text: str, style: SgrState) -> list[Cell]:
    blank = (" ", style if style.attributes else SgrState(background=style.background))
    cells: list[Cell] = []
    for character in text:
        if width := get_character_cell_size(character):
            cells += [blank if character == " " else (character, style), ("", style)][:width]
        elif cells:  # A combining character joins the one before.
            index = -1 if cells[-1][0] else -2
            cells[index] = cells[index][0] + character, style
    return cells


@lru_cache(maxsize=4096)
def _apply_sgr(style: SgrState, parameters: str) -> SgrState:
    attributes, foreground, background = style
    for parameter in _SGR_PARAMETER.findall(parameters or "0"):
        code = int(parameter.partition(";")[0])
        if code == 0:
            attributes, foreground, background = _DEFAULT_STYLE
        elif code // 10 in (3, 9):
            foreground = parameter
        elif code // 10 in (4, 10):
            background = parameter
        else:
            attributes += f";{parameter}"
    return SgrState(attributes, foreground, background)


@lru_cache(maxsize=4096)
def _encode_style_change(old: SgrState, new: SgrState) -> str:
    parameters = []
    if old.attributes != new.attributes:
        parameters, old = [f"0{new.attributes}"], _DEFAULT_STYLE
    parameters += [after for before, after in zip(old[1:], new[1:], strict=True) if before != after]
    return f"\x1b[{';'.join(parameters)}m"
