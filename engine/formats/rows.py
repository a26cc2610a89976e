"""From a file's lines to rows of cells, whatever their separator; and from cells to numbers."""

import re
from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple
lazy import csv

import numpy as np

from gridq.engine.core.arrays import Floats
from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.settings.parsers import MAX_MAGNITUDE
from gridq.engine.worlds.grid.base import MAX_CELL_COUNT

NUMBER_RANGE_MESSAGE = "numbers must be finite, and at most 1e15 in magnitude"
MAX_PREAMBLE_LINE_COUNT = 12
"""How many titles, counts and headers may precede the data."""
LINE_ALLOWANCE = 100
"""Lines or tokens that a file may have beyond the cell limit."""
_COMMENT = re.compile(r"\s*(#|%|//)(\s|$|[#%/])")
_DECIMAL_COMMA = re.compile(r"[-+−]?\d+,\d+(?:[eE][-+]?\d+)?")
_THOUSANDS_COMMA = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")


class Line(NamedTuple):
    number: int
    text: str


class Row(NamedTuple):
    line_number: int
    cells: Sequence[str]


def number_lines(texts: Sequence[str], first_line_number: int) -> list[Line]:
    """Return `texts` numbered from `first_line_number`."""
    return list(map(partial(tuple.__new__, Line), enumerate(texts, first_line_number)))  # Twice as fast as `_make`.


def validate_cell_count(cell_count: int) -> None:
    """Raise InputError if `cell_count` is over the limit."""
    if cell_count > MAX_CELL_COUNT:
        raise InputError(f"the map is over the limit of {MAX_CELL_COUNT:,} cells")


def validate_line_count(texts: list[str]) -> None:
    """Raise InputError if the lines `texts` evidently hold too many cells, before time is spent on each."""
    if len(texts) > MAX_CELL_COUNT // 8:
        width = max(len(split_tokens(texts[len(texts) // 2])), 1)
        validate_cell_count((len(texts) - texts.count("")) * width - LINE_ALLOWANCE)


def split_tokens(text: str, max_length: int | None = 10_000) -> list[str]:
    """Return the tokens in the first `max_length` characters of `text`, split at spaces, separators and quotes."""
    return re.findall(r"""[^\s,;"]+""", text[:max_length])


def is_blank(text: str) -> bool:
    """Return whether `text` has only spaces and separators."""
    return not text.strip(" \t,;\N{NO-BREAK SPACE}\x1a")


def drop_blanks(lines: list[Line]) -> list[Line]:
    """Return `lines` without those that are blank."""
    return [line for line in lines if not is_blank(line.text)]


def drop_comments(lines: list[Line]) -> list[Line]:
    """Return `lines` without those that are blank or comments."""
    return [
        line for line in lines if not is_blank(line.text) and not (line.text[0] in "#%/ " and _COMMENT.match(line.text))
    ]


def is_number(text: str) -> bool:
    """Return whether `text` is a number, with a decimal point or comma."""
    try:
        float(text.replace("−", "-").replace(",", "."))
    except ValueError:
        return False
    return True


def detect_separator(lines: list[Line], reserved: Collection[str] = ()) -> str | None:
    """Return the separator of a sample of `lines` that is not in `reserved`; None for spaces or no separator."""
    sample = [line.text.strip()[:2000] for line in lines[:5] + lines[-5:]]
    fill_patterns = {tuple(map(bool, line.text.split("\t"))) for line in lines[:1000] if "\t" in line.text}
    if len(fill_patterns) > 1 and len(set(map(len, fill_patterns))) == 1:
        return "\t"  # Equally many tabs around empty cells: a spreadsheet's export, not alignment.
    for separator in ";\t,":
        if separator not in reserved and 2 * sum(separator in text for text in sample) > len(sample) - (
            separator != "\t"
        ):
            # Tabs that only align columns, or follow commas, count as spaces.
            alignment = r",\t|\t\t|\t.*\w +[-\w]|\w +[-\d].*\t"
            is_alignment = separator == "\t" and any(re.search(alignment, text) for text in sample)
            if not is_alignment or any(re.search("[A-Za-z] [A-Za-z]{2}", text) for text in sample):
                return separator
    return None


def split_rows(lines: Sequence[Line], separator: str | None) -> list[Row]:
    """Return `lines` split at `separator` into stripped cells, without empty columns at the sides."""
    if any('"' in line.text for line in lines):
        try:
            table = [
                next(
                    csv.reader(
                        [line.text.strip(" " if separator else None)], delimiter=separator or " ", skipinitialspace=True
                    )
                )
                for line in lines
            ]
        except csv.Error as error:
            raise InputError(f"a quoted cell cannot be read: {error}") from None
    else:
        table = [line.text.split(separator) for line in lines]
    if separator:
        table = [list(map(str.strip, cells)) for cells in table]
        for cells in table:
            while cells and not cells[-1]:
                cells.pop()
        if all(cells and not cells[0] for cells in table):
            margin = min((next(index for index, cell in enumerate(cells) if cell) for cells in table), default=0)
            table = [cells[margin:] for cells in table]
    return list(map(partial(tuple.__new__, Row), zip([line.number for line in lines], table, strict=True)))


def parse_numbers(cells: list[str], line_numbers: Sequence[int]) -> Floats:
    """Return `cells` as finite numbers. They are spread evenly over the lines in `line_numbers`."""

    def make_error(cell: str, cause: str) -> InputError:
        return InputError(cause, line=line_numbers[cells.index(cell) * len(line_numbers) // len(cells)])

    joined = "\0".join(cells)
    if "," in joined:
        comma_cells = [cell for cell in cells if _DECIMAL_COMMA.fullmatch(cell)]
        if comma_cells and (all(map(_THOUSANDS_COMMA.fullmatch, comma_cells)) or "." in joined):
            cause = f"the comma in {quote_value(comma_cells[0])} could mark decimals or thousands"
            raise make_error(comma_cells[0], f"{cause}; write numbers like 1234.5")
        cells = [cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell for cell in cells]
    if "−" in joined:
        cells = [cell.replace("−", "-") for cell in cells]
    try:
        values = np.array(cells, np.float64)
    except ValueError:
        invalid = next(cell for cell in cells if "," in cell or not is_number(cell))
        raise make_error(invalid, f"{quote_value(invalid)} is not a number; write numbers like -1234.5") from None
    if (out_of_range := np.flatnonzero(~(np.abs(values) <= MAX_MAGNITUDE))).size:
        invalid = cells[out_of_range[0]]
        raise make_error(invalid, f"{quote_value(invalid)} is out of range; {NUMBER_RANGE_MESSAGE}")
    return values


def parse_fractions(cells: list[str], line_numbers: Sequence[int]) -> Floats:
    """Return `parse_numbers(cells, line_numbers)`, also accepting fractions such as 1/3, and percentages."""
    if "/" not in (joined := "".join(cells)) and "%" not in joined:
        return parse_numbers(cells, line_numbers)
    parts = {cell: _split_fraction(cell) for cell in set(cells)}
    numerators, denominators = (parse_numbers([parts[cell][side] for cell in cells], line_numbers) for side in (0, 1))
    for index in np.flatnonzero(denominators == 0)[:1].tolist():
        line_number = line_numbers[index * len(line_numbers) // len(cells)]
        raise InputError(f"{quote_value(cells[index])} divides by zero", line=line_number)
    return numerators / denominators


def _split_fraction(cell: str) -> tuple[str, str]:
    numerator, _, denominator = re.sub("%$", "/100", cell).partition("/")
    return (numerator.strip(), denominator.strip()) if is_number(numerator) and is_number(denominator) else (cell, "1")


def get_common_width(rows: Sequence[Row]) -> int:
    """Return the number of cells in each of `rows`. Raises InputError if they differ, or are too many."""
    widths = [len(row.cells) for row in rows]
    if len(set(widths)) > 1:
        expected = max(dict.fromkeys(widths), key=widths.count)
        row = next(row for row in rows if len(row.cells) != expected)
        cause = f"this row has {len(row.cells)} cells where others have {expected}; make every row the same length"
        raise InputError(cause, line=row.line_number)
    validate_cell_count(widths[0] * len(rows))
    return widths[0]
