"""The size of a grid, written above it: `4`, `4 5`, `4,5` or `4x5`, or a line for each of the two numbers."""

import re
from collections.abc import Collection

from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.formats.rows import Line, is_number, split_tokens


def parse_sizes(text: str) -> list[int]:
    """Return the one or two sizes in the line `text`, or none if it is not a size line."""
    match = re.fullmatch(r'(\d{1,7})(?:[\s",;xX×]+(\d{1,7}))?', text.strip(' \t",;'))
    return [int(size) for size in match.groups() if size] if match else []


def is_size_of(sizes: list[int], height: int, width: int) -> bool:
    """Return whether `sizes` describe a grid of `height` by `width` cells, in either order."""
    return sizes in ([height, width], [width, height]) or sizes == [height] == [width]


def find_size_lines(lines: list[Line], legend: Collection[str], may_be_packed: bool) -> list[Line]:
    """Return the leading `lines` that give the size of the rest and cannot be rows.

    `legend` has the map's own symbols. Unless the rows `may_be_packed`, a run of digits is one number.
    """
    if len(lines) < 2 or not parse_sizes(lines[0].text):
        return []
    text, tokens = lines[0].text.strip(), split_tokens(lines[-1].text, None)
    length = max(len(line.text.strip()) for line in lines[1:])
    is_numeric = all(map(is_number, tokens))
    is_above_symbols = not is_numeric and not set(text) <= {*"01 \t,;", *legend}
    if len(tokens) > 1:
        may_be_row = len(split_tokens(text)) == len(tokens)
    else:  # Packed symbols, or a column of numbers.
        is_column = is_numeric and (not may_be_packed or length < 3 or not set("".join(tokens)) <= set("0123"))
        may_be_row = is_column or (len(text) == length and (text.isdecimal() or set(text) <= set("01 ")))
    if may_be_row and not is_above_symbols:
        return []
    widths = [len(tokens)] if is_numeric and len(tokens) > 1 else [len(tokens), length]
    for count in (1, 2):
        declared = [*(parse_sizes(line.text) or [0]) for line in lines[:count]]
        if any(is_size_of(declared, len(lines) - count, width) for width in widths):
            return lines[:count] if count < len(lines) else []
    if is_above_symbols and not may_be_row:
        cause = f"the size {quote_value(text)} does not match the {len(lines) - 1:,} rows below; is the file truncated?"
        raise InputError(cause, line=lines[0].number)
    return []
