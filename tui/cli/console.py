"""Printing cell buffers, labeled facts and columns to stdout."""

from collections.abc import Sequence

import numpy as np
from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.table import Table
from rich.text import Text

from gridq.tui.rendering.cell_buffer import CellBuffer
from gridq.tui.rendering.palette import Color, get_palette

type Facts = list[tuple[str, str]]


def get_color_system(console: Console) -> str | None:
    """Return the color depth of `console`, or None if it has no color."""
    return None if console.no_color else console.color_system


def print_buffer(console: Console, buffer: CellBuffer) -> None:
    """Print `buffer` to `console`, without blank rows at its top and bottom."""
    palette, style_keys = get_palette("dark", get_color_system(console), is_opaque=False), buffer.compute_style_keys()
    used_rows = np.flatnonzero(((buffer.characters != " ") | (buffer.background != Color.BACKGROUND)).any(axis=1))
    rows = range(used_rows[0], used_rows[-1] + 1) if len(used_rows) else ()
    console.print(Segments([*(*buffer.get_segments(y, palette, style_keys), Segment.line()) for y in rows]))


def print_facts(console: Console, facts: Facts) -> None:
    """Print `facts` to `console`, each a bold label and a wrapped text."""
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for label, text in facts:
        table.add_row(Text(label), Text(text))
    console.print(table)


def print_columns(rows: Sequence[Sequence[str]]) -> None:
    """Print `rows` right-aligned."""
    print("\n".join(format_columns(rows)))


def format_columns(rows: Sequence[Sequence[str]], has_text_column: bool = False) -> list[str]:
    """Return a line for each of `rows`, right-aligned, except the last column if `has_text_column`.

    Unlike a Rich table, this never wraps, and is fast for a million rows.
    """
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    if has_text_column:
        widths[-1] = 0
    return [
        "  ".join(" " * (width - cell_len(text)) + text for text, width in zip(row, widths, strict=True))
        for row in rows
    ]
