"""A question that a step asks before it shows its runs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.core.numbers import format_number
from gridq.engine.experiments.comparison import Panel
from gridq.engine.experiments.exercises import quantities, tables
from gridq.engine.experiments.exercises.quantities import PATH_END, QUANTITY_KEYS, Quantity, parse_quantity
from gridq.engine.experiments.exercises.results import StepResults
from gridq.engine.experiments.exercises.tables import TomlTable
from gridq.engine.settings.parsers import format_value, make_choice_parser
from gridq.engine.worlds.base import World

_RELATIVE_TOLERANCE, _TIE_TOLERANCE = 0.005, 1e-9
_MAX_LISTED_COUNT = 4
_SIGNS = frozendict(measure=0, largest=1, smallest=-1)
"""By the key that names an answer's measure."""


class QuestionKind(StrEnum):
    NUMBER = "number"
    CHOICE = "choice"
    RUN = "run"
    CELL = "cell"
    ACTION = "action"


_PICKED_FIELDS = frozendict({QuestionKind.RUN: "run_index", QuestionKind.CELL: "state", QuestionKind.ACTION: "action"})
"""The field of a `Quantity` over which a pick ranges."""


class Answer(NamedTuple):
    values: Sequence[float]
    """The correct number, or all the correct options or states."""
    tolerance: float = 0

    def accepts_response(self, response: float) -> bool:
        """Return whether `response` is correct."""
        return any(abs(response - value) <= self.tolerance + _TIE_TOLERANCE for value in self.values)


@dataclass(frozen=True)
class Question:
    text: str
    explanation: str
    """Shown unless the response was correct."""
    kind: QuestionKind
    options: Mapping[int, str]
    """Labels by the index of the choice, run or action. Empty for a number or a cell."""
    world: World
    source: Quantity | float
    """What the answer is computed from, or the answer itself."""
    sign: int = 0
    """1 if the answer maximizes `source`, -1 if it minimizes it, and 0 if it equals it."""
    tolerance: float | None = None

    def compute_answer(self, results: StepResults) -> Answer:
        """Return the answer for the step's `results`. Raises InputError if its measure is undefined there."""
        if not isinstance(source := self.source, Quantity):
            values = [source]
        elif self.sign:
            values = self._find_extremes(source, results)
        else:
            values = list(filter(math.isfinite, [source.compute_value(results)]))
        if isinstance(source, Quantity) and not values:
            raise InputError(f"the question has no answer: {source.measure} has no finite value in this step")
        if self.kind is not QuestionKind.NUMBER:
            return Answer(values)
        return Answer(values, _RELATIVE_TOLERANCE * abs(values[0]) if self.tolerance is None else self.tolerance)

    def _find_extremes(self, quantity: Quantity, results: StepResults) -> list[float]:
        problem = results.panels[quantity.run_index].problem
        candidates = list(self.options) or np.flatnonzero(problem.evaluation_mask).tolist()
        variants = (quantity._replace(**{_PICKED_FIELDS[self.kind]: each}) for each in candidates)  # type: ignore[arg-type]
        scores = self.sign * np.array([variant.compute_value(results) for variant in variants])
        if not np.isfinite(scores).any():
            return []
        is_best = np.isclose(scores, np.nanmax(scores), _TIE_TOLERANCE, _TIE_TOLERANCE**2)
        return [candidates[index] for index in np.flatnonzero(is_best)]

    def format_response(self, response: float) -> str:
        """Return `response` as the student reads it."""
        if self.kind is QuestionKind.NUMBER:
            return format_number(response)
        return self.options[int(response)] if self.options else self.world.format_state(int(response))

    def format_answer(self, answer: Answer) -> str:
        """Return the correct responses in `answer`, abridged if many are tied."""
        text = " or ".join(map(self.format_response, answer.values[:_MAX_LISTED_COUNT]))
        omitted_count = len(answer.values) - _MAX_LISTED_COUNT
        return f"{text} or {omitted_count:,} more" if omitted_count > 0 else text


def parse_question(table: TomlTable, panels: Sequence[Panel]) -> Question:
    """Return the question in `table`, about `panels`."""
    tables.validate_keys(table, ("text", "explanation", "choices", "pick", "answer", "tolerance", "before"))
    if "answer" not in table:
        raise InputError("answer is missing")
    kind, answer = _parse_kind(table), table["answer"]
    tolerance = tables.get_number(table, "tolerance") if "tolerance" in table else None
    if tolerance is not None and (tolerance < 0 or kind is not QuestionKind.NUMBER):
        raise InputError(f"tolerance must be non-negative, and applies only to a number; got {tolerance:g}")
    quantity, sign = _parse_computed_answer(answer, kind, panels) if isinstance(answer, dict) else (None, 0)
    panel = panels[quantity.run_index if quantity else 0]
    if quantity and kind is QuestionKind.ACTION and quantity.state is None:
        quantity = quantity._replace(state=panel.selected_state)
    options = _list_options(table, kind, panels, panel, quantity.state if quantity else panel.selected_state)
    if quantity:
        for each in panels if kind is QuestionKind.RUN else [panel]:
            quantity.validate_panel(each)
    world = panel.problem.world
    source = quantity or _parse_literal_answer(table, options, world if kind is QuestionKind.CELL else None)
    text, explanation = tables.get_text(table, "text"), tables.get_text(table, "explanation", is_required=False)
    return Question(text, explanation, kind, options, world, source, sign, tolerance)


def _parse_kind(table: TomlTable) -> QuestionKind:
    if "pick" not in table:
        return QuestionKind.CHOICE if "choices" in table else QuestionKind.NUMBER
    if "choices" in table:
        raise InputError("a question has choices or pick, not both")
    return QuestionKind(make_choice_parser(*map(str, _PICKED_FIELDS)).parse_value(table["pick"], "pick"))


def _parse_computed_answer(answer: TomlTable, kind: QuestionKind, panels: Sequence[Panel]) -> tuple[Quantity, int]:
    tables.validate_keys(answer, (*_SIGNS, *QUANTITY_KEYS))
    if kind is QuestionKind.CHOICE:
        raise InputError('with choices, answer must be one of them; to compare the runs, use pick = "run"')
    if len(keys := [key for key in _SIGNS if key in answer]) != 1:
        raise InputError("answer needs exactly one of measure, largest and smallest")
    quantity, sign = parse_quantity(answer, keys[0], panels), _SIGNS[keys[0]]
    if quantity.measure == PATH_END:
        is_valid = kind is QuestionKind.CELL and not sign
    else:
        measures = {QuestionKind.CELL: quantities.STATE_MEASURES, QuestionKind.ACTION: quantities.ACTION_MEASURES}
        is_valid = bool(sign) == (kind in _PICKED_FIELDS) and quantity.measure in measures.get(kind, [quantity.measure])
    if not is_valid:
        raise InputError(f'{keys[0]} = "{quantity.measure}" cannot answer a question that asks for a {kind}')
    shapes = {(panel.problem.world.shape, panel.problem.world.action_names) for panel in panels}
    if kind is QuestionKind.RUN and answer.keys() & {"state", "action"} and len(shapes) > 1:
        raise InputError("runs can be compared in a state or an action only if their maps have the same shape")
    return quantity, sign


def _list_options(
    table: TomlTable, kind: QuestionKind, panels: Sequence[Panel], panel: Panel, state: int | None
) -> dict[int, str]:
    if kind in (QuestionKind.NUMBER, QuestionKind.CELL):
        return {}
    if kind is QuestionKind.ACTION:
        problem = panel.problem
        actions = problem.mdp.actions[problem.mdp.get_pairs(problem.path_origin if state is None else state)]
        options = {action: problem.world.format_action(action) for action in actions.tolist()}
    else:
        labels = tables.get_texts(table, "choices") if kind is QuestionKind.CHOICE else [each.label for each in panels]
        options = dict(enumerate(labels))
    if len(set(options.values())) < max(len(options), 2):
        raise InputError(f"a question needs at least two {kind}s, each with a distinct label")
    return options


def _parse_literal_answer(table: TomlTable, options: Mapping[int, str], world: World | None) -> float:
    text = tables.normalize_text(format_value(table["answer"]))
    if world:
        return world.parse_state(text)
    if not options:
        return tables.get_number(table, "answer")
    if (index := next((index for index, label in options.items() if label == text), None)) is None:
        raise InputError(
            f"answer must be one of {', '.join(map(quote_value, options.values()))}, got {quote_value(text)}"
        )
    return index
