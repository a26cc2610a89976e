"""An MDP in the fully observed subset of Cassandra's POMDP format."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from gridq.engine.catalog import parse_setting
from gridq.engine.core.arrays import Floats
from gridq.engine.core.errors import InputError, quote_value, suggest_name
from gridq.engine.formats import rows
from gridq.engine.formats.base import Evidence, Format, Source, Strength
from gridq.engine.formats.rows import Line
from gridq.engine.formats.titles import get_title
from gridq.engine.settings.parsers import make_choice_parser
from gridq.engine.worlds import process_builder
from gridq.engine.worlds.decision_process import DecisionProcess
from gridq.engine.worlds.labels import normalize_label
from gridq.engine.worlds.process_builder import COST_NOTE, MAX_TABLE_SIZE, SUM_TOLERANCE, Transitions

_KEYWORD = re.compile(r"\s*(discount|values|states|actions|observations|start(?:\s+(?:in|ex)clude)?|[TOR])\s*:", re.I)
_VALUES = make_choice_parser("reward", "cost")

type _Indices = dict[str, int]


class _Statement(NamedTuple):
    line_number: int
    keyword: str
    tokens: list[str]


def find_evidence(source: Source) -> Evidence | None:
    """Look for lines that begin with `states:` and `actions:`, and one with another keyword."""
    keywords = {match[1].lower() for line in source.head if (match := _KEYWORD.match(line.text))}
    return Evidence(Strength.SIGNATURE, "its keywords") if {"states", "actions"} < keywords else None


def parse_world(source: Source) -> DecisionProcess:
    """Return the MDP in `source`. A later entry replaces an earlier one."""
    lines = source.lines
    statements = list(_split_statements(lines))
    for statement in statements:
        if statement.keyword in ("observations", "o"):
            cause = "this is a POMDP, since it has observations; gridq solves only fully observed MDPs"
            raise InputError(cause, line=statement.line_number)
    declarations = {statement.keyword: statement for statement in statements}
    if not {"states", "actions"} <= declarations.keys():
        raise InputError("the file must declare states: and actions:")
    states, actions = _parse_names(declarations["states"]), _parse_names(declarations["actions"])
    if len(actions) * len(states) ** 2 > MAX_TABLE_SIZE:
        cause = f"actions × states² is over this format's limit of {MAX_TABLE_SIZE:,}; use a transition table"
        raise InputError(cause, line=declarations["states"].line_number)
    probabilities, rewards = np.zeros((2, len(actions), len(states), len(states)))
    settings: dict[str, Any] = {}
    has_costs, start_probabilities = False, None
    for line_number, keyword, tokens in statements:
        try:
            match keyword:
                case "discount":
                    settings["gamma"] = parse_setting("gamma", " ".join(tokens))
                case "values":
                    has_costs = _VALUES.parse_value(" ".join(tokens), "values") == "cost"
                case "start" | "start include" | "start exclude":
                    start_probabilities = _parse_start(keyword, tokens, states)
                case "t":
                    _assign_entries(probabilities, tokens, actions, states)
                case "r":
                    _assign_entries(rewards, _drop_observation(tokens), actions, states)
        except InputError as error:
            raise InputError(error.cause, line=line_number) from None
    is_listed = probabilities != 0
    is_listed[..., 0] |= ~is_listed.any(axis=2)  # Every action is legal here, so an empty row is a sum of 0.
    process_builder.validate_size(len(states), len(actions), int(is_listed.sum()))
    action_indices, state_indices, next_indices = is_listed.nonzero()
    signed_rewards = 0 - rewards[is_listed] if has_costs else rewards[is_listed]
    preamble = lines[: statements[0].line_number - lines[0].number]
    return process_builder.build_process(
        list(states),
        list(actions),
        Transitions(state_indices, action_indices, next_indices, probabilities[is_listed], signed_rewards),
        title=get_title([line.text for line in rows.drop_comments(preamble)]),
        default_settings=frozendict(settings),
        start_probabilities=start_probabilities,
        source_notes=(COST_NOTE,) * has_costs,
    )


def _split_statements(lines: list[Line]) -> Iterator[_Statement]:
    """Yield each statement, which runs until the next line that begins with a keyword."""
    statement = _Statement(0, "", [])
    for line in lines:
        text = normalize_label(line.text.partition("#")[0])
        if match := _KEYWORD.match(text):
            if statement.keyword:
                yield statement
            statement, text = _Statement(line.number, " ".join(match[1].lower().split()), []), text[match.end() :]
        if not rows.is_blank(text):
            statement.tokens.extend(text.replace(":", " : ").split())
    yield statement


def _parse_names(statement: _Statement) -> _Indices:
    names: Sequence[str] = statement.tokens
    if len(names) == 1 and re.fullmatch(r"\d{1,18}", names[0]):
        process_builder.validate_size(int(names[0]), 1, 0)
        names = process_builder.make_numbered_names(int(names[0]))
    if not names or len(set(names)) < len(names) or ":" in names:
        cause = f"{statement.keyword} must be a positive count or distinct names, got {quote_value(' '.join(names))}"
        raise InputError(cause, line=statement.line_number)
    return {name: index for index, name in enumerate(names)}


def _parse_index(token: str, indices: _Indices, noun: str) -> int | slice:
    if token == "*":
        return slice(None)
    if token in indices:
        return indices[token]
    if re.fullmatch(r"\d{1,18}", token) and int(token) < len(indices):
        return int(token)
    raise InputError(f"the MDP has no {noun} {quote_value(token)}{suggest_name(token, list(indices)[:2000])}")


def _parse_start(keyword: str, tokens: list[str], states: _Indices) -> Floats:
    weights = np.zeros(len(states))
    if [token.lower() for token in tokens] == ["uniform"]:
        weights[:] = 1
    elif keyword == "start" and len(tokens) == len(states) > 1 and all(map(rows.is_number, tokens)):
        weights = rows.parse_fractions(tokens, [0])
        if weights.min() < 0 or abs(weights.sum() - 1) > SUM_TOLERANCE:
            raise InputError(f"the start probabilities must be non-negative and sum to 1, got {weights.sum():.10g}")
    else:
        for token in tokens:
            weights[_parse_index(token, states, "state")] = 1
        weights = 1 - weights if keyword == "start exclude" else weights
    if not weights.any():
        raise InputError("start must leave at least one state")
    return weights / float(weights.sum())


def _drop_observation(tokens: list[str]) -> list[str]:
    """Return the `tokens` of `R: action : state : next : * value` without the wildcard for the observation."""
    return tokens[:5] + tokens[7:] if tokens[5:7] == [":", "*"] else tokens


def _assign_entries(array: Floats, tokens: list[str], actions: _Indices, states: _Indices) -> None:
    """Apply `action [: state [: next state]] values` to `array`. The values fill the axes that are not named."""
    field_count = tokens.count(":") + 1
    fields, values = tokens[: 2 * field_count : 2], tokens[2 * field_count - 1 :]
    if field_count > 3 or ":" in fields + values or not values:
        raise InputError("an entry must be action : state : next state, or its first one or two fields, then values")
    index = (_parse_index(fields[0], actions, "action"), *(_parse_index(name, states, "state") for name in fields[1:]))
    shape = array.shape[field_count:]
    match [value.lower() for value in values[:2]]:
        case ["uniform"] if shape:
            array[index] = 1 / len(states)
        case ["identity"] if field_count == 1:
            array[index] = np.eye(len(states))
        case _ if len(values) == (expected_count := len(states) ** len(shape)):
            array[index] = rows.parse_fractions(values, [0]).reshape(shape)
        case _:
            actual = f"{len(values):,}: {quote_value(' '.join(values))}"
            raise InputError(f"this entry needs a value count of {expected_count:,}, got {actual}")


FORMAT = Format("cassandra", "an MDP in Cassandra's format", DecisionProcess.kind, find_evidence, parse_world)
