"""Recognizing a table whose columns and rows both have labels, as pandas and spreadsheets write them."""

from collections.abc import Sequence

from gridq.engine.formats import rows
from gridq.engine.formats.rows import MAX_PREAMBLE_LINE_COUNT, Line, is_number
from gridq.engine.worlds.labels import normalize_label


def is_counting(cells: Sequence[str], first: int = 0) -> bool:
    """Return whether `cells` are the consecutive integers from `first`."""
    return all(cell == str(number) for number, cell in enumerate(cells, first))


def fold_label(label: str) -> str:
    """Return the form in which a row's `label` is compared with its column's."""
    return normalize_label(label).casefold()


def find_labeled_header(lines: list[Line], separator: str | None) -> tuple[int, Sequence[str]] | None:
    """Return the index in `lines` of such a table's header, and the names of its columns, or None."""
    if max(len(line.text) for line in lines[:MAX_PREAMBLE_LINE_COUNT] + lines[-1:]) > 100_000:
        return None
    for index, line in enumerate(lines[:-2][:MAX_PREAMBLE_LINE_COUNT]):
        if index and _may_be_cells(lines[index - 1].text):
            break
        header, first, second, last = (
            row.cells for row in rows.split_rows([line, *lines[index + 1 : index + 3], lines[-1]], separator)
        )
        if not (first and second and last) or not first[0] or first[0] == second[0]:
            continue
        row_count, width = len(lines) - index - 1, max(len(first), len(second), len(last)) - 1
        has_corner = len(header) > width and not (header and is_number(header[0]))
        names = header[has_corner:]
        if (
            len(names) < max(width, 2)
            or (len(names) > width and not has_corner)
            or "" in names
            or len(set(names)) < len(names)
        ):
            continue
        is_numbered = is_counting(names) or is_counting(names, 1)
        if not is_numbered and any(map(is_number, names)):
            continue
        ends = [fold_label(label) for label in (first[0], last[0], names[0], names[-1])]
        is_square = len(names) == row_count and ends[:2] == ends[2:] and any(map(is_number, [*first[1:], *last[1:]]))
        has_index = ends[:2] in (["0", str(row_count - 1)], ["1", str(row_count)])
        is_corner_empty = has_corner and header[0].lower() in ("", "unnamed: 0")
        if is_numbered and has_corner and len(header[0]) == 1:
            continue  # A maze's row, such as S 0 1.
        if is_square or (has_index and is_numbered):
            return index, names
        if is_corner_empty and (has_index or not is_number(first[0])):
            return index, names
    return None


def _may_be_cells(text: str) -> bool:
    """Return whether the line `text` could be a row, and so must not be skipped as a title."""
    tokens = rows.split_tokens(text)
    return len(tokens) > 1 and all(len(token) == 1 or is_number(token) for token in tokens)
