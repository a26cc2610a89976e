"""A rectangle of terminal cells. It is made of arrays, so two are cheap to compare and only changes are sent."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
from rich.cells import cell_len, chop_cells, get_character_cell_size
from rich.segment import Segment

from gridq.engine.core.arrays import Array, Bools
from gridq.engine.core.errors import sanitize_text
from gridq.tui.rendering.palette import BOLD, COLOR_COUNT, SEQUENTIAL, Color, Palette

HALF_BLOCKS = np.array(list(" ▀▄█"))
"""Indexed by top + 2 * bottom."""
_MONOCHROME_FILLS = np.full(COLOR_COUNT, " ")
_MONOCHROME_FILLS[Color.WALL] = "█"
_MONOCHROME_FILLS[SEQUENTIAL] = np.repeat(list(" .:░"), 4)


class Span(NamedTuple):
    text: str
    foreground: int = Color.TEXT
    attributes: int = 0
    background: int | None = None


type Spans = Sequence[Span]


def measure_width(spans: Iterable[Span]) -> int:
    """Return the number of cells that `spans` occupy."""
    return sum(cell_len(span.text) for span in spans)


def wrap_text(text: str, width: int) -> list[str]:
    """Return `text` as lines of at most `width` cells, broken between words where possible."""
    lines = [""]
    for word in [*chop_cells(word, max(width, 2)) for word in text.split()]:
        if lines[-1] and cell_len(lines[-1]) + 1 + cell_len(word) > width:
            lines.append(word)
        else:
            lines[-1] = f"{lines[-1]} {word}".lstrip()
    return lines


def wrap_spans(text: str, width: int, foreground: int = Color.TEXT, attributes: int = 0) -> list[Spans]:
    """Return `text` wrapped to `width`, as lines in the color `foreground` with `attributes`."""
    return [[Span(line, foreground, attributes)] for line in wrap_text(text, width)]


class CellBuffer:
    def __init__(self, width: int, height: int, background: int = Color.BACKGROUND) -> None:
        """Allocate `width` by `height` blank cells of the color `background`."""
        shape = max(height, 0), max(width, 0)
        self.characters: Array = np.full(shape, " ")
        """The cell after a wide character holds the empty string."""
        self.foreground: Array = np.full(shape, Color.TEXT, np.uint8)
        self.background: Array = np.full(shape, background, np.uint8)
        self.attributes: Array = np.zeros(shape, np.uint8)

    @property
    def width(self) -> int:
        return int(self.characters.shape[1])

    @property
    def height(self) -> int:
        return int(self.characters.shape[0])

    @property
    def layers(self) -> tuple[Array, ...]:
        return self.characters, self.foreground, self.background, self.attributes

    def write(self, y: int, x: int, *spans: Span, stop: int | None = None) -> int:
        """Write `spans` on row `y` from column `x`, with an ellipsis at column `stop`. Return the next column."""
        stop = self.width if stop is None else min(stop, self.width)
        if not 0 <= y < self.height or x < 0:
            return x
        for text, foreground, attributes, background in spans:
            cells = _split_cells(text)
            if len(cells) > stop - x:
                cells = cells[: max(stop - x, 0)]
                if cells and not cells[-1]:
                    cells[-2] = " "
                cells[-1:] = "…" * bool(cells)
            region = y, slice(x, x + len(cells))
            self.characters[region], self.foreground[region], self.attributes[region] = cells, foreground, attributes
            if background is not None:
                self.background[region] = background
            x += len(cells)
        return x

    def write_centered(self, y: int, *spans: Span) -> None:
        """Write `spans` in the middle of row `y`."""
        self.write(y, max((self.width - measure_width(spans)) // 2, 0), *spans)

    def write_lines(self, y: int, lines: Sequence[Spans]) -> int:
        """Write `lines` from row `y`, with a margin of one column. Return the next row."""
        for offset, line in enumerate(lines):
            self.write(y + offset, 1, *line)
        return y + len(lines)

    def write_paragraph(self, y: int, text: str, foreground: int = Color.TEXT) -> int:
        """Write `text`, wrapped and in the color `foreground`, from row `y`. Return the next row."""
        return self.write_lines(y, wrap_spans(text, self.width - 2, foreground))

    def paste_buffer(self, y: int, x: int, other: CellBuffer) -> Self:
        """Copy as much of `other` as fits to row `y` and column `x`."""
        for layer, source in zip(self.layers, other.layers, strict=True):
            target = layer[y : y + other.height, x : x + other.width]
            target[:] = source[: target.shape[0], : target.shape[1]]
        return self

    def select_rows(self, row_mask: Bools) -> CellBuffer:
        """Return a buffer of the rows in `row_mask`."""
        selection = CellBuffer(self.width, int(row_mask.sum()))
        for layer, source in zip(selection.layers, self.layers, strict=True):
            layer[:] = source[row_mask]
        return selection

    def add_border(self, title: Spans | str, footer: Spans = (), is_highlighted: bool = False) -> CellBuffer:
        """Return a larger buffer with a border that bears `title` and `footer`, and is heavy if `is_highlighted`."""
        outer = CellBuffer(self.width + 2, self.height + 2)
        outer.foreground[:] = Color.ACCENT if is_highlighted else Color.BORDER
        horizontal, vertical, corners = ("━", "┃", "┏┓┗┛") if is_highlighted else ("─", "│", "╭╮╰╯")
        outer.characters[[0, -1]], outer.characters[:, [0, -1]] = horizontal, vertical
        outer.characters[[0, 0, -1, -1], [0, -1, 0, -1]] = list(corners)
        if title:
            spans = [Span(title, Color.TEXT, BOLD)] if isinstance(title, str) else title
            outer.write(0, 1, Span(" "), *spans, Span(" "), stop=outer.width - 1)
        if footer:
            x = max(outer.width - measure_width(footer) - 4, 1)
            outer.write(outer.height - 1, x, Span(" "), *footer, Span(" "), stop=outer.width - 1)
        return outer.paste_buffer(1, 1, self)

    def find_changes(self, other: CellBuffer) -> Bools:
        """Return which cells look different in `other`, a buffer of the same size."""
        changed: Bools = (self.characters != other.characters) | (self.background != other.background)
        changed |= (self.attributes != other.attributes) | (
            self._shows_foreground & (self.foreground != other.foreground)
        )
        return changed

    @property
    def _shows_foreground(self) -> Bools:
        mask: Bools = (self.characters != " ") | (self.attributes != 0)
        return mask

    def compute_style_keys(self) -> Array:
        """Return each cell's style as one integer. A blank's foreground is ignored, which lengthens runs."""
        foreground = np.where(self._shows_foreground, self.foreground, Color.TEXT).astype(np.int32)
        return np.asarray(foreground << 16 | self.background.astype(np.int32) << 8 | self.attributes)

    def get_segments(self, y: int, palette: Palette, style_keys: Array) -> list[Segment]:
        """Return row `y` as Rich segments in `palette`, given the result `style_keys` of `compute_style_keys`."""
        if not self.width:
            return []
        keys = style_keys[y]
        text = (
            (self._get_monochrome_row(y) if palette.is_monochrome else self.characters[y]).tobytes().decode("utf-32-le")
        )
        boundaries = [0, *(np.flatnonzero(keys[1:] != keys[:-1]) + 1).tolist(), len(text)]
        return [
            Segment(text[start:stop].replace("\0", ""), palette.get_style(key >> 16, key >> 8 & 255, key & 255))
            for start, stop, key in zip(boundaries, boundaries[1:], keys[boundaries[:-1]].tolist(), strict=False)
        ]

    def _get_monochrome_row(self, y: int) -> Array:
        """Without color, characters stand in for the backgrounds of walls, values and the path."""
        foreground, background, is_half_block = self.foreground[y], self.background[y], self.characters[y] == "▀"
        row = np.where(self.characters[y] == " ", _MONOCHROME_FILLS[background], self.characters[y])
        walls = HALF_BLOCKS[(foreground == Color.WALL) + 2 * (background == Color.WALL)]
        row = np.where(is_half_block & (background != Color.BACKGROUND), walls, row)
        return np.where((background == Color.PATH) | (is_half_block & (foreground == Color.PATH)), "•", row)


def _split_cells(text: str) -> list[str]:
    if text.isascii() and text.isprintable():
        return list(text)
    text = unicodedata.normalize("NFC", sanitize_text(text))
    return [cell for character in text for cell in (character, "")[: get_character_cell_size(character)]]
