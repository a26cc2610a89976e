"""An MDP as a table with a row for each transition."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from gridq.engine.core.arrays import Bools
from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.formats import rows
from gridq.engine.formats.base import Evidence, Format, Source, Strength
from gridq.engine.formats.rows import MAX_PREAMBLE_LINE_COUNT, Line, Row
from gridq.engine.formats.titles import get_title, validate_title
from gridq.engine.settings.parsers import BOOLEAN
from gridq.engine.worlds.decision_process import DecisionProcess
from gridq.engine.worlds.labels import LabelColumn, index_labels
from gridq.engine.worlds.process_builder import COST_NOTE, SUM_TOLERANCE, Transitions, build_process
lazy from gridq.engine.formats.processes.bulk_table import read_columns

# Matched against a heading in lowercase, without spaces or punctuation.
_COLUMN_PATTERNS = {
    "state": r"(id)?(s|st|state|(from|source|src|current|start|origin)(state)?|statefrom)(id)?",
    "action": r"(id)?(a|act|action)(id)?",
    "next_state": r"(id)?(s'|sp|s2|ns|snext|nexts|(s|state)prime|state(to|next|')|"
    r"(to|next|new|target|dst|dest|destination|end|successor)(state)?)(id)?",
    "probability": r"(trans|transition)?(p|pr|prob|probs|proba|probability|probabilities)|t|[pt]s'sa|[pt]sas'",
    "reward": r"r|rew|(expected|immediate)?rewards?|rsa(s')?",
    "cost": r"costs?",
    "terminated": r"(is)?(done|terminal|terminated)",
}
_DEFAULT_COLUMNS = ("state", "action", "next_state", "probability", "reward")
_NUMBER_COLUMNS = ("probability", "reward", "cost")
_MAX_HEADER_LINE_INDEX, _MAX_ROW_LENGTH = 1000, 500


class _Header(NamedTuple):
    line_index: int
    separator: str | None


def find_evidence(source: Source) -> Evidence | None:
    """Look for a header that names three or more of the columns, two of them among action, probability and reward."""
    if _find_header(_select_content(source.head)):
        return Evidence(Strength.SIGNATURE, "its header")
    if _resembles_headerless_table(source.head):
        return Evidence(Strength.MATCH, "a column of probabilities for each state and action")
    return Evidence(Strength.WEAK, "rows of transitions") if source.kind else None


def _resembles_headerless_table(lines: list[Line]) -> bool:
    """Return whether `lines` have four to six columns, of which a later one sums to 1 for each state and action."""
    if not (lines := _select_content(lines)) or len(lines[0].text) > _MAX_ROW_LENGTH:
        return False
    with suppress(InputError):
        table = rows.split_rows(lines, rows.detect_separator(lines))
        if 4 <= (width := rows.get_common_width(table)) <= 6:
            return any(_holds_probabilities(table, index) for index in range(2, width))
    return False


def _holds_probabilities(table: list[Row], column_index: int) -> bool:
    try:
        probabilities = rows.parse_fractions([row.cells[column_index] for row in table], [0])
    except InputError:
        return False
    sums = defaultdict[tuple[str, ...], float](float)
    for row, probability in zip(table, probabilities, strict=True):
        sums[tuple(row.cells[:2])] += probability
    if 2 * sum(abs(total - 1) <= SUM_TOLERANCE for total in sums.values()) <= len(sums):
        return False
    has_fractions = bool(((probabilities > 0) & (probabilities < 1)).any())
    if (len(table[0].cells), column_index) != (len(_DEFAULT_COLUMNS), _DEFAULT_COLUMNS.index("probability")):
        return has_fractions and 1 < len(sums) < len(table) and all(re.fullmatch(r"\w+", each) for each in chain(*sums))
    # A column of ones could be a maze's wall, so the other columns must look like states too.
    states, next_states = ({row.cells[index] for row in table} for index in (0, 2))
    is_deterministic = (probabilities == 1).all() and 1 < len(states) < len(sums) == len(table)
    return has_fractions or bool(is_deterministic and states & next_states and len(states | next_states) > 2)


def parse_world(source: Source) -> DecisionProcess:
    """Return the MDP in `source`. With no header, the columns are `_DEFAULT_COLUMNS`."""
    texts, first_line_number = source.texts, source.first_line_number
    with suppress(InputError):  # Parsing by rows either succeeds, or raises an error that has a line number.
        if process := _parse_regular_table(texts, first_line_number):
            return process
    if not (lines := _select_content(source.lines)):
        raise InputError("the MDP has no transitions")
    if header := _find_header(lines):
        header_row, *table = rows.split_rows(lines[header.line_index :], header.separator)
    else:
        header_row, table = Row(lines[0].number, _DEFAULT_COLUMNS), rows.split_rows(lines, rows.detect_separator(lines))
    column_indices = _index_columns(header_row)
    table = [row for row in table if row.cells != header_row.cells]  # Concatenated files repeat the header.
    line_numbers = [row.line_number for row in table]
    cells = _extract_columns(table, header_row.cells, column_indices)
    # All numbers are parsed together, since one column's decimal comma puts another's point in doubt.
    names = [name for name in cells if name in _NUMBER_COLUMNS]
    number_rows = zip(*(cells[name] for name in names), strict=True)
    numbers = rows.parse_fractions([*row for row in number_rows], line_numbers).reshape(-1, len(names))
    columns = {
        name: numbers[:, names.index(name)] if name in names else LabelColumn.from_cells(column)
        for name, column in cells.items()
    }
    return _build_from_columns(columns, header_row, lines[: header.line_index if header else 0], line_numbers)


def _parse_regular_table(texts: list[str], first_line_number: int) -> DecisionProcess | None:
    """Return the MDP in `texts` if it has a header and then only complete rows; otherwise None."""
    lines = _select_content(rows.number_lines(texts[:_MAX_HEADER_LINE_INDEX], first_line_number))
    if (header := _find_header(lines)) is None or header.line_index == len(lines) - 1:
        return None
    line_number, text = lines[header.line_index]
    header_row = Row(line_number, [cell.strip().strip('"') for cell in text.split(header.separator)])
    indices, body = _index_columns(header_row), texts[line_number - first_line_number + 1 :]
    number_indices = [index for name, index in indices.items() if name in _NUMBER_COLUMNS]
    if (table := read_columns(body, header.separator, len(header_row.cells), number_indices)) is None:
        return None
    columns = {name: table[index] for name, index in indices.items()}
    for name, column in columns.items():
        if isinstance(column, LabelColumn):
            if "" in column.labels:
                return None
            if name in _NUMBER_COLUMNS:
                if "," in "".join(column.labels) and any("." in text for text in body):
                    return None
                columns[name] = rows.parse_fractions(list(column.labels), [line_number])[column.codes]
    return _build_from_columns(columns, header_row, lines[: header.line_index], ())


def _build_from_columns(
    columns: Mapping[str, Any], header: Row, preamble: list[Line], line_numbers: Sequence[int]
) -> DecisionProcess:
    """`columns` has an array for each of `_NUMBER_COLUMNS` that is present, and otherwise a `LabelColumn`."""
    state_names, (states, next_states) = index_labels(columns["state"], columns["next_state"])
    action_names, (actions,) = index_labels(columns.get("action") or LabelColumn(["0"], np.zeros_like(states)))
    has_costs = "reward" not in columns
    transitions = Transitions(
        states,
        actions,
        next_states,
        columns.get("probability", np.ones(len(states))),
        0 - columns["cost"] if has_costs else columns["reward"],
        _parse_flags(columns["terminated"], line_numbers) if "terminated" in columns else False,
        line_numbers,
    )
    ignored = [cell for cell in header.cells if cell and _identify_column(cell) not in columns]
    notes = [COST_NOTE] * has_costs + [f"The column {quote_value(cell)} is ignored." for cell in ignored]
    for line in preamble:
        validate_title(line)
    title = get_title([line.text for line in preamble])
    return build_process(state_names, action_names, transitions, title=title, source_notes=tuple(notes))


def _select_content(lines: list[Line]) -> list[Line]:
    """Drop blank lines, comments and a Markdown table's rule. `numpy.savetxt` writes the header as a comment."""
    content = [line for line in lines if line.text.strip(' \t,;|:-"\N{NO-BREAK SPACE}\x1a')]
    for index, line in enumerate(content[:MAX_PREAMBLE_LINE_COUNT]):
        uncommented = Line(line.number, line.text.lstrip("# "))
        if line.text[0] == "#" and _find_header([uncommented]) and not _find_header(rows.drop_comments(content[:200])):
            content[index] = uncommented
    return rows.drop_comments(content)


def _identify_column(heading: str) -> str | None:
    key = re.sub(r"[^a-z0-9']", "", re.sub("[′’]", "'", heading.lower()))
    return next((name for name, pattern in _COLUMN_PATTERNS.items() if re.fullmatch(pattern, key)), None)


def _find_header(lines: list[Line]) -> _Header | None:
    for index, line in enumerate(lines[:MAX_PREAMBLE_LINE_COUNT]):
        for separator in (";", "\t", ",", "|", None):
            if len(cells := line.text.split(separator, 30)) < 3:
                continue
            names = list(map(_identify_column, cells))
            is_data = any(map(rows.is_number, cells)) or 2 * names.count(None) > len(names)
            is_verbose = sum(len(cell.strip()) > 1 for cell, name in zip(cells, names, strict=True) if name) >= 2
            found = set(names) & set(_DEFAULT_COLUMNS)
            # Single letters could be the cells of a maze, but no heading of the next state is one.
            is_named = len(found) >= 3 if is_verbose else len(found) >= 4 and "next_state" in found
            if not is_data and is_named and len(found - {"state", "next_state"}) >= 2:
                return _Header(index, separator)
    return None


def _index_columns(header: Row) -> dict[str, int]:
    indices: dict[str, int] = {}
    for index, cell in enumerate(header.cells):
        name = _identify_column(cell)
        if name in indices:
            cause = f"the columns {quote_value(header.cells[indices[name]])} and {quote_value(cell)} both mean {name}"
            raise InputError(f"{cause}; rename one", line=header.line_number)
        if name:
            indices[name] = index
    if "reward" in indices:
        indices.pop("cost", None)
    for name in ("state", "next_state", "cost" if "cost" in indices else "reward"):
        if name not in indices:
            cause = f"this transition table has no {name} column; name the columns {','.join(_DEFAULT_COLUMNS)}"
            raise InputError(cause, line=header.line_number)
    return indices


def _extract_columns(table: list[Row], headings: Sequence[str], indices: dict[str, int]) -> dict[str, list[str]]:
    min_width = max(indices.values()) + 1
    for row in table:
        if not min_width <= len(row.cells) <= len(headings):
            cause = f"a transition has {len(headings)} fields ({', '.join(headings)}), got {len(row.cells)}"
            raise InputError(cause, line=row.line_number)
    columns = {name: [row.cells[index] for row in table] for name, index in indices.items()}
    for name, cells in columns.items():
        if "" in cells:
            raise InputError(f"this transition has no {name}", line=table[cells.index("")].line_number)
    return columns


def _parse_flags(column: LabelColumn, line_numbers: Sequence[int]) -> Bools:
    flags = np.zeros(len(column.labels), np.bool_)
    for code, label in enumerate(column.labels):
        try:
            flags[code] = BOOLEAN.parse_value(label.removesuffix(".0"), "terminated")
        except InputError as error:
            line_number = line_numbers[int(np.argmax(column.codes == code))] if line_numbers else None
            raise InputError(error.cause, line=line_number) from None
    return flags[column.codes]


FORMAT = Format("transition-table", "a transition table", DecisionProcess.kind, find_evidence, parse_world)
