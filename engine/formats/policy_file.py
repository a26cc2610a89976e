"""A policy as a file: rows of state, action and optionally probability; a table of Q; one action to a line; or JSON."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from gridq.engine.core.errors import InputError
from gridq.engine.formats import rows
from gridq.engine.formats.rows import Line, Row
from gridq.engine.worlds.base import World

# Each is matched against a heading in lowercase, without spaces or punctuation.
_STATE_HEADING = re.compile(r"(id)?(s|state|from|vertex|cell|row|col|column|axis\d)(id)?")
_ACTION_HEADING = re.compile(r"(id)?(best|optimal|greedy)?(a|act|actions?|move|to|policy|pis?)(id)?")
_PROBABILITY_HEADING = re.compile(r"(action)?(p|pr|prob|probs|probability)|pias")
_Q_HEADING = re.compile(r"q(sa|value)?")
_VALUE_HEADING = re.compile(r"values?|vs?")
_FORMULA_GUARD = re.compile(r"^'(?=\s*[=+\-@])")
"""What an export puts before text that a spreadsheet would take for a formula."""
_MAX_PREAMBLE_LINE_COUNT = 12
_TIE_TOLERANCE = 1e-9
_ROW_FORMAT = "a row must be state,action or state,action,probability"

type _Policy = dict[str, dict[str, float]]


def parse_policy(text: str, world: World) -> Any:
    """Return the policy for `world` in `text`, as a list of actions or a mapping from states."""
    if text.lstrip().startswith(("{", "[")):
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"this is not valid JSON ({error})") from None
    if not (lines := rows.drop_comments(rows.number_lines(text.split("\n"), 1))):
        raise InputError("the policy is empty; write a line of state,action for each state")
    header, table = _split_header(lines, world)
    if header:
        return _parse_named_columns(header, table, world)
    if (width := rows.get_common_width(table)) == 1:
        return _get_column(table, 0)
    state_width = _get_state_width(table[0].cells, width - 1, world)
    if width > state_width + 2:
        raise InputError(f"{_ROW_FORMAT}; other columns need a header", line=table[0].line_number)
    return _group_actions(table, range(state_width), state_width, state_width + 1 if width > state_width + 1 else None)


def _split_header(lines: list[Line], world: World) -> tuple[Row | None, list[Row]]:
    """Return the header, if there is one, and the rows below it."""
    separator = rows.detect_separator(lines[-5:])
    for index, line in enumerate(lines[:-1][:_MAX_PREAMBLE_LINE_COUNT]):
        cells = rows.split_rows([line], separator)[0].cells
        if _is_header(cells, world):
            header, *table = rows.split_rows(lines[index:], separator)
            if len(header.cells) > 1 or len(table[-1].cells) == 1:
                return header, [row for row in table if row.cells != header.cells]
    return None, rows.split_rows(lines, separator)


def _is_header(cells: Sequence[str], world: World) -> bool:
    headings = [cell for cell in cells if cell not in world.action_names]
    has_action_name = len(headings) < len(cells)
    if _find_columns(headings, _ACTION_HEADING) and not has_action_name:
        return True
    has_other_heading = _find_columns(headings, _ACTION_HEADING) or _find_columns(headings, _VALUE_HEADING)
    return bool(_find_state_columns(headings, world) and (has_other_heading or _index_action_columns(cells, world)))


def _find_state_columns(headings: Sequence[str], world: World) -> list[int]:
    return _find_columns(headings, _STATE_HEADING) or _find_columns(headings, re.compile(world.state_noun))


def _find_columns(headings: Sequence[str], pattern: re.Pattern[str]) -> list[int]:
    keys = (re.sub(r"[^a-z0-9]", "", heading.lower().replace("π", "pi")) for heading in headings)
    return [index for index, key in enumerate(keys) if pattern.fullmatch(key)]


def _index_action_columns(headings: Sequence[str], world: World) -> dict[str, int]:
    """If each action of `world` is among `headings`, return its index by its name. An export spells out signs."""
    indices = {heading.lower().replace("plus_", "+").replace("minus_", "-"): i for i, heading in enumerate(headings)}
    if len(world.action_names) < 2 or not all(name.lower() in indices for name in world.action_names):
        return {}
    return {name: indices[name.lower()] for name in world.action_names}


def _get_state_width(cells: Sequence[str], available_count: int, world: World) -> int:
    """A cell of a grid is one field, as in "0,2", or a field for each axis."""
    return len(world.shape) if available_count >= len(world.shape) and "," not in cells[0] else 1


def _parse_named_columns(header: Row, table: list[Row], world: World) -> Any:
    headings = header.cells
    for row in table:
        if len(row.cells) > len(headings):
            cause = f"this row has {len(row.cells)} cells, but the header has {len(headings)}"
            raise InputError(cause, line=row.line_number)
    table = [Row(row.line_number, [*row.cells, *[""] * (len(headings) - len(row.cells))]) for row in table]
    action_columns = _index_action_columns(headings, world)
    headings = ["" if index in action_columns.values() else heading for index, heading in enumerate(headings)]
    state_indices = _find_state_columns(headings, world)
    if not (action_indices := _find_columns(headings, _ACTION_HEADING)):
        if action_columns and state_indices:
            return _parse_action_columns(table, state_indices, action_columns, world)
        cause = "this table has no action column; for the greedy policy of a result, export q instead of values"
        raise InputError(cause, line=header.line_number)
    probability_indices, q_indices = (_find_columns(headings, each) for each in (_PROBABILITY_HEADING, _Q_HEADING))
    if not state_indices:
        known_indices = {*action_indices, *probability_indices, *q_indices, *_find_columns(headings, _VALUE_HEADING)}
        if not (state_indices := [index for index in range(len(headings)) if index not in known_indices]):
            return _get_column(table, action_indices[0])
        del state_indices[_get_state_width(table[0].cells[state_indices[0] :], len(state_indices), world) :]
    if q_indices and not probability_indices:
        action_values = _group_actions(
            [row for row in table if row.cells[q_indices[0]]], state_indices, action_indices[0], q_indices[0]
        )
        return _select_greedy_actions(action_values)
    return _group_actions(table, state_indices, action_indices[0], next(iter(probability_indices), None))


def _parse_action_columns(
    table: list[Row], state_indices: list[int], action_columns: dict[str, int], world: World
) -> _Policy:
    """Read a column for each action: probabilities, or Q if the entries are unlike them."""
    entries = [
        Row(row.line_number, [_get_state(row, state_indices), action, row.cells[index]])
        for row in table
        for action, index in action_columns.items()
        if row.cells[index]
    ]
    policy = _group_actions(entries, [0], 1, 2)
    # Rounded or mistyped probabilities, and percentages without their sign, must be refused, not mistaken for Q.
    sums = [sum(each.values()) for each in policy.values() if min(each.values()) >= 0]
    distribution_count = sum(abs(total - 1) < 0.05 or abs(total - 100) < 0.05 for total in sums)
    are_fractions = all(0 <= value <= 1 for each in policy.values() for value in each.values())
    # The Q that a world with named states exports has no such columns.
    is_distribution = 2 * distribution_count > len(policy) or (are_fractions and world.has_named_states)
    return policy if is_distribution else _select_greedy_actions(policy)


def _get_column(table: list[Row], index: int) -> list[str]:
    return [_FORMULA_GUARD.sub("", row.cells[index]) for row in table]


def _get_state(row: Row, state_indices: Iterable[int]) -> str:
    return _FORMULA_GUARD.sub("", ",".join(row.cells[index] for index in state_indices))


def _group_actions(
    table: list[Row], state_indices: Sequence[int], action_index: int, number_index: int | None
) -> _Policy:
    """Return the number in each row, by default 1, by state and action. A row with no action is a terminal state's."""
    if not (table := [row for row in table if row.cells[action_index]]):
        raise InputError(f"the policy has no actions; {_ROW_FORMAT}")
    cells = ["1" if number_index is None else row.cells[number_index] for row in table]
    numbers = rows.parse_fractions(cells, [row.line_number for row in table]).tolist()
    policy: _Policy = {}
    for row, action, number in zip(table, _get_column(table, action_index), numbers, strict=True):
        choices = policy.setdefault(_get_state(row, state_indices), {})
        choices[action] = choices.get(action, 0) + number
    return policy


def _select_greedy_actions(action_values: _Policy) -> _Policy:
    """Return the policy that is uniform over each state's best actions."""
    policy = {}
    for state, values in action_values.items():
        maximum = max(values.values())
        actions = [action for action, value in values.items() if maximum - value <= _TIE_TOLERANCE * abs(maximum)]
        policy[state] = dict.fromkeys(actions, 1 / len(actions))
    return policy
