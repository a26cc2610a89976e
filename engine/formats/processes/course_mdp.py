"""An MDP in the planning format of IIT Bombay's CS 747: `numStates`, `numActions`, `transition s a s' r p`."""

import re
from typing import Any

import numpy as np

from gridq.engine.catalog import parse_setting
from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.formats import rows
from gridq.engine.formats.base import Evidence, Format, Source, Strength
from gridq.engine.formats.rows import Line, Row
from gridq.engine.formats.titles import get_title
from gridq.engine.worlds.decision_process import DecisionProcess
from gridq.engine.worlds.process_builder import Transitions, build_process, make_numbered_names, validate_size

_STATE_COUNT_LINE = re.compile(r'[\s"]*numStates[\s,;"]+\d', re.IGNORECASE)
_KEYWORDS = ("numstates", "numactions", "start", "end", "transition", "mdptype", "discount", "episodic", "continuing")


def find_evidence(source: Source) -> Evidence | None:
    """Look for a line `numStates N`."""
    has_count = any(_STATE_COUNT_LINE.match(line.text) for line in source.head)
    return Evidence(Strength.SIGNATURE, "numStates") if has_count else None


def parse_world(source: Source) -> DecisionProcess:
    """Return the MDP in `source`."""
    title, statements = _group_statements(rows.drop_comments(source.lines))
    state_count, action_count = (_parse_count(statements, keyword) for keyword in ("numStates", "numActions"))
    validate_size(state_count, action_count, len(statements["transition"]))
    settings: dict[str, Any] = {}
    for row in statements["discount"]:
        try:
            settings["gamma"] = parse_setting("gamma", " ".join(row.cells))
        except InputError as error:
            raise InputError(error.cause, line=row.line_number) from None
    for keyword, name in (("start", "start"), ("end", "terminals")):
        entries = [(cell, row.line_number) for row in statements[keyword] for cell in row.cells if cell != "-1"]
        if entries:
            settings[name] = ",".join(str(_parse_index(cell, state_count, "state", number)) for cell, number in entries)

    table, limits = [], ((state_count, "state"), (action_count, "action"), (state_count, "state"))
    for line_number, cells in statements["transition"]:
        if len(cells) != 5:
            cause = f"a transition has 5 fields (state, action, next state, reward, probability), got {len(cells)}"
            raise InputError(cause, line=line_number)
        table.append([_parse_index(cell, *limit, line_number) for cell, limit in zip(cells, limits, strict=False)])
    line_numbers = [row.line_number for row in statements["transition"]]
    rewards, probabilities = (
        rows.parse_fractions([row.cells[index] for row in statements["transition"]], line_numbers) for index in (3, 4)
    )
    states, actions, next_states = np.array(table, np.int64).reshape(-1, 3).T
    return build_process(
        make_numbered_names(state_count),
        make_numbered_names(action_count),
        Transitions(states, actions, next_states, probabilities, rewards, line_numbers=line_numbers),
        title=title,
        default_settings=frozendict(settings),
    )


def _group_statements(lines: list[Line]) -> tuple[str, dict[str, list[Row]]]:
    """Return the title, and the arguments of each line by its keyword."""
    statements: dict[str, list[Row]] = {keyword: [] for keyword in _KEYWORDS}
    preamble = []
    for line in lines:
        keyword, *cells = line.text.partition("#")[0].split() or [""]
        if keyword.lower() in statements:
            statements[keyword.lower()].append(Row(line.number, cells))
        elif not any(statements.values()):
            preamble.append(line.text)
        elif keyword:
            expected = "numStates, numActions, start, end, transition, mdptype or discount"
            raise InputError(f"a line must start with {expected}, got {quote_value(keyword)}", line=line.number)
    return get_title(preamble), statements


def _parse_count(statements: dict[str, list[Row]], keyword: str) -> int:
    if len(matches := statements[keyword.lower()]) != 1:
        raise InputError(f"the file must have one line such as '{keyword} 3', got {len(matches)}")
    if not re.fullmatch(r"\d{1,18}", text := " ".join(matches[0].cells)):
        raise InputError(f"{keyword} must be an integer, got {quote_value(text)}", line=matches[0].line_number)
    return int(text)


def _parse_index(text: str, count: int, noun: str, line_number: int) -> int:
    if not (text.isdecimal() and len(text) < 19 and int(text) < count):
        cause = f"the {noun} must be an integer in [0, {count - 1}], got {quote_value(text)}"
        raise InputError(cause, line=line_number)
    return int(text)


FORMAT = Format("cs747", "an MDP in CS 747's format", DecisionProcess.kind, find_evidence, parse_world)
