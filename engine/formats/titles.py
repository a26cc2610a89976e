"""Distinguishing a title, a header or a comment above a grid from the grid's own first row."""

import re
from collections.abc import Mapping

from gridq.engine.catalog import SETTINGS
from gridq.engine.core.errors import InputError
from gridq.engine.formats.dialects import find_matching_dialects, normalize_symbol
from gridq.engine.formats.rows import MAX_PREAMBLE_LINE_COUNT, Line, drop_blanks, is_number, split_tokens
from gridq.engine.worlds.grid.tiles import Tile

_COMMON_SYMBOLS = frozenset("SGHF#%.,;_+-[]'\" \t0123456789")
_CELL_SYMBOLS = frozenset("SGH#._01")


def split_comments(lines: list[Line], legend: Mapping[str, Tile]) -> tuple[list[Line], list[Line]]:
    """Return the titles, headers and comments in `lines`, and the grid's lines. `legend` has the map's own symbols."""
    nonblank = drop_blanks(lines)
    if not any("#" in line.text[1:] or line.text.strip() == "#" for line in nonblank) and "#" not in legend:
        data = [line for line in nonblank if not line.text.startswith("#")]
        if data and all(map(is_number, split_tokens(data[0].text) + split_tokens(data[-1].text))):  # numpy.savetxt
            comments = [line for line in nonblank if line.text[0] == "#" and not _may_be_row(line.text, data[0].text)]
            comment_numbers = {line.number for line in comments}
            return comments, [line for line in nonblank if line.number not in comment_numbers]
    body_sample = nonblank[len(nonblank) // 2 :][-50:]
    body_symbols = {normalize_symbol(symbol, legend) for symbol in set("".join(line.text for line in body_sample))}
    title_count = 0
    for line in nonblank[:-1][:MAX_PREAMBLE_LINE_COUNT]:
        if not _is_title(line.text, nonblank[-1].text, body_symbols, legend):
            break
        validate_title(line)
        title_count += 1
    return nonblank[:title_count], [line for line in lines if line.number >= nonblank[title_count].number]


def validate_title(line: Line) -> None:
    """Raise InputError if `line` gives a setting a value, which would be lost in a title."""
    assignment = re.match(r"\s*(\w+)\s*[:=](?!\s*[A-Za-z]+ [A-Za-z]{2})", line.text)  # Not "Goal: get out".
    is_discount = re.match(r"(?i)\s*(gamma|discount)[\s,;:=]+[\d.]", line.text)
    if (name := "gamma" if is_discount else assignment and assignment[1].lower()) in SETTINGS:
        raise InputError(f"this looks like a setting; put {name} = ... between two lines of +++", line=line.number)


def get_title(comments: list[str]) -> str:
    """Return the first of `comments` without its comment marks, or "" if there is none."""
    return "" if not comments or comments[0].startswith("sep=") else comments[0].strip('#/ \t,;"')


def _may_be_row(text: str, row: str) -> bool:
    """Return whether `text` is as wide as `row` and has only a maze's symbols, or begins with a spreadsheet's error."""
    cells, row_cells = split_tokens(text.upper()), split_tokens(row)
    if len(row_cells) == 1:
        cells, row_cells = list(text.strip().upper()), list(row.strip())
    return (len(cells) == len(row_cells) and set(cells) <= _CELL_SYMBOLS) or bool(re.match(r"#\S+[!?A][,;\t]", text))


def _is_title(text: str, last_row: str, body_symbols: set[str], legend: Mapping[str, Tile]) -> bool:
    symbols = [normalize_symbol(symbol, legend) for symbol in text.strip()[:10_000]]
    tokens, row_tokens = split_tokens(text), split_tokens(last_row)
    if not any(map(str.isalpha, symbols)) or "[[" in text or re.search(r"=\s*[\w.(]*\[", text[:1000]):
        return False
    separator = next((separator for separator in ";\t," if separator in last_row.strip()), None)
    fields = text.split(separator)
    is_mostly_numeric = 2 * sum(map(is_number, fields)) >= len(fields) + (len(fields) == 2)
    if len(fields) == len(last_row.split(separator)) and is_mostly_numeric:
        return False  # A row of numbers with a typo in it.
    is_numeric = 3 * sum(map(is_number, tokens)) >= 2 * len(tokens) and is_number(tokens[0])
    if is_numeric or _may_be_row(text, last_row) or ("_" in tokens and len(tokens) == len(row_tokens)):
        return False
    is_spaced = all(len(token) == 1 for token in tokens + row_tokens)
    ignored = set(",;\"'" + " " * is_spaced)
    if find_matching_dialects(dict.fromkeys({*symbols, *body_symbols} - ignored, 2), legend):
        return False
    if all(map(is_number, row_tokens)) and not set(last_row) <= set("01.,;\t "):
        has_words = sum(len(token) > 2 and token.isalpha() and not is_number(token) for token in set(tokens)) > 1
        return has_words or not any(map(is_number, tokens)) or len(tokens) != len(row_tokens) or len(tokens) == 2
    unknown = [symbol for symbol in symbols if symbol not in body_symbols | _COMMON_SYMBOLS and symbol not in legend]
    resembles_row = len(text.rstrip()) == len(last_row.rstrip()) and 2 * len(unknown) < len(text.replace(" ", ""))
    has_word = re.search(r"[A-Za-z][a-z]{2}", text)
    # Symbols of the body on both sides of letters, as in #key#, make a row with unknown symbols.
    is_framed = len(text.rstrip()) == len(last_row.rstrip()) and text[0] in "#%.S" and text.rstrip()[-1] in "#%.G"
    return len(set(unknown)) >= 2 and not (resembles_row and not has_word) and not (is_framed and " " not in text)
