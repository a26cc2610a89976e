"""A task: settings that the student may change, and conditions that the runs must then satisfy."""

import math
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from gridq.engine.catalog import SETTINGS, parse_settings
from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.core.numbers import format_number
from gridq.engine.experiments.comparison import Panel
from gridq.engine.experiments.exercises import tables
from gridq.engine.experiments.exercises.quantities import PATH_END, QUANTITY_KEYS, Quantity, parse_quantity
from gridq.engine.experiments.exercises.results import StepResults
from gridq.engine.experiments.exercises.tables import TomlTable
from gridq.engine.experiments.variations import parse_variations
from gridq.engine.settings.parsers import format_value

_COMPARISONS = frozendict(at_least=operator.ge, at_most=operator.le, equals=operator.eq)
_ROUNDING_TOLERANCE = 1e-9


class ConditionCheck(NamedTuple):
    is_satisfied: bool
    description: str


class Condition(NamedTuple):
    label: str
    quantity: Quantity
    comparison: str
    bound: float

    def check_results(self, results: StepResults) -> ConditionCheck:
        """Return whether the condition holds in `results`, with the measured and the required value."""
        value, world = self.quantity.compute_value(results), results.panels[self.quantity.run_index].problem.world
        if math.isclose(value, self.bound, rel_tol=_ROUNDING_TOLERANCE, abs_tol=_ROUNDING_TOLERANCE**2):
            value = self.bound
        is_state = self.quantity.measure == PATH_END
        actual, bound = (world.format_state(int(x)) if is_state else format_number(x) for x in (value, self.bound))
        required = bound if self.comparison == "equals" else f"{self.comparison.replace('_', ' ')} {bound}"
        is_satisfied = _COMPARISONS[self.comparison](value, self.bound)
        return ConditionCheck(is_satisfied, f"{self.label}: {actual} (needs {required})")


@dataclass(frozen=True)
class Task:
    text: str
    setting_names: Sequence[str]
    conditions: Sequence[Condition]
    solution: Mapping[str, Any]

    def apply_changes(self, panels: Sequence[Panel], changes: Mapping[str, Any]) -> list[Panel]:
        """Return `panels` with `changes` to their settings. Raises InputError for a setting that is not allowed."""
        for name in changes:
            if name not in self.setting_names:
                raise InputError(f"this task allows changing {' and '.join(self.setting_names)}, not {name}")
        return [replace(panel, problem=panel.problem.with_changes(**changes).validate_world()) for panel in panels]

    def check_results(self, results: StepResults) -> list[ConditionCheck]:
        """Return the check of each condition on `results`."""
        return [condition.check_results(results) for condition in self.conditions]


def parse_changes(query: str) -> dict[str, Any]:
    """Return the settings in `query`, such as `gamma=0.9 noise=0.1`."""
    variations = parse_variations([query])
    for name, values in variations.items():
        if len(values) != 1:
            raise InputError(f"{name} needs one value, got {len(values)}")
    return {name: values[0] for name, values in variations.items()}


def parse_task(table: TomlTable, panels: Sequence[Panel]) -> Task:
    """Return the task in `table`, on `panels`."""
    tables.validate_keys(table, ("text", "settings", "require", "solution"))
    names = list(dict.fromkeys(tables.get_texts(table, "settings")))
    solution = tables.get_table(table, "solution")
    tables.validate_keys(dict.fromkeys([*names, *solution]), SETTINGS)
    conditions = [_parse_condition(each, panels) for each in tables.get_tables(table, "require")]
    for key, value in (("settings", names), ("require", conditions), ("solution", solution)):
        if not value:
            raise InputError(f"{key} is missing or empty")
    task = Task(tables.get_text(table, "text"), names, conditions, parse_settings(solution))
    task.apply_changes(panels, task.solution)
    return task


def _parse_condition(table: TomlTable, panels: Sequence[Panel]) -> Condition:
    tables.validate_keys(table, ("measure", "label", *QUANTITY_KEYS, *_COMPARISONS))
    quantity = parse_quantity(table, "measure", panels)
    quantity.validate_panel(panel := panels[quantity.run_index])
    if len(keys := [key for key in _COMPARISONS if key in table]) != 1:
        raise InputError("a condition needs exactly one of at_least, at_most and equals")
    if quantity.measure != PATH_END:
        bound = tables.get_number(table, keys[0])
    elif keys == ["equals"]:
        bound = panel.problem.world.parse_state(format_value(table["equals"]))
    else:
        raise InputError(f"{PATH_END} is a state, so it needs equals, got {quote_value(keys[0])}")
    label = tables.get_text(table, "label", is_required=False) or quantity.measure.replace("_", " ").capitalize()
    return Condition(label, quantity, keys[0], bound)
