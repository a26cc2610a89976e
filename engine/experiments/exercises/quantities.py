"""The numbers that a question or a task can read from a finished run."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.core.errors import InputError, quote_value, suggest_name
from gridq.engine.experiments.budget import UNLIMITED, Budget
from gridq.engine.experiments.comparison import Panel
from gridq.engine.experiments.exercises.results import StepResults
from gridq.engine.experiments.exercises.tables import TomlTable
from gridq.engine.experiments.measures import MEASURES
from gridq.engine.experiments.named_inputs import find_action
from gridq.engine.settings.parsers import format_value, make_integer_parser
from gridq.engine.training.manual import find_legal_pair

QUANTITY_KEYS = ("run", "state", "action", "exact")
PATH_END = "path_end"
"""The only measure whose value is a state."""
STATE_MEASURES, ACTION_MEASURES = ("value", "advantage", "visits", "error", PATH_END), ("value", "advantage", "visits")
"""The measures that take a state, and those that take an action."""


class Quantity(NamedTuple):
    measure: str
    run_index: int = 0
    state: int | None = None
    action: int | None = None
    is_exact: bool = False

    def compute_value(self, results: StepResults) -> float:
        """Return this quantity in `results`; NaN if it is undefined there."""
        if self.measure in _TABLE_MEASURES:
            return float(_TABLE_MEASURES[self.measure](results.get_table(self.run_index, self.is_exact), self))
        progress = results.snapshots[self.run_index]
        value = (
            _RUN_MEASURES[self.measure](progress, self)
            if self.measure in _RUN_MEASURES
            else MEASURES[self.measure](progress)
        )
        return np.nan if value is None else float(value)

    def validate_panel(self, panel: Panel) -> None:
        """Raise InputError unless this quantity can be read from `panel`."""
        problem = panel.problem
        if self.is_exact or panel.shows_exact:
            if self.measure not in _TABLE_MEASURES:
                raise InputError(f"an exact table has no {self.measure}; it has {', '.join(_TABLE_MEASURES)}")
        elif Budget.from_problem(problem) == UNLIMITED:
            raise InputError(f"{self.measure} is read at a run's end, so the run needs a budget such as steps = 1000")
        if self.action is not None:
            find_legal_pair(problem, problem.path_origin if self.state is None else self.state, self.action)


def parse_quantity(table: TomlTable, measure_key: str, panels: Sequence[Panel]) -> Quantity:
    """Return the quantity of `panels` that `table` describes, with the measure's name under `measure_key`."""
    if (measure := str(table.get(measure_key, ""))) not in MEASURE_NAMES:
        hint = suggest_name(measure, MEASURE_NAMES) or f"; choose from {', '.join(MEASURE_NAMES)}"
        raise InputError(f"unknown measure {quote_value(measure)}{hint}")
    for key, measures in (("state", STATE_MEASURES), ("action", ACTION_MEASURES)):
        if key in table and measure not in measures:
            raise InputError(f"the measure {measure} takes no {key}")
    run_index = make_integer_parser(len(panels), minimum=1).parse_value(table.get("run", 1), "run") - 1
    world = panels[run_index].problem.world
    state = world.parse_state(format_value(table["state"])) if "state" in table else None
    action = find_action(world, str(table["action"])) if "action" in table else None
    return Quantity(measure, run_index, state, action, table.get("exact") is True)


def _get_state(table: Table, quantity: Quantity) -> int:
    return table.problem.path_origin if quantity.state is None else quantity.state


def _get_value(table: Table, quantity: Quantity) -> float:
    state = _get_state(table, quantity)
    if quantity.action is None:
        return float(table.state_values[state])
    return float(table.action_values[find_legal_pair(table.problem, state, quantity.action)])


def _get_advantage(table: Table, quantity: Quantity) -> float:
    """Exactly 0 for each of the tied greedy actions, and for the state itself."""
    state = _get_state(table, quantity)
    if quantity.action is None or table.greedy_mask[find_legal_pair(table.problem, state, quantity.action)]:
        return 0.0
    return _get_value(table, quantity) - float(table.action_values[table.mdp.get_pairs(state)].max())


def _get_path_end(table: Table, quantity: Quantity) -> float:
    return float(table.compute_path(_get_state(table, quantity), table.problem.settings.path_steps).states[-1])


def _count_visits(progress: Progress, quantity: Quantity) -> float:
    state = _get_state(progress.table, quantity)
    if quantity.action is None:
        return float(progress.visit_counts[state])
    return float(progress.action_visit_counts[find_legal_pair(progress.problem, state, quantity.action)])


def _count_changed_states(progress: Progress, quantity: Quantity) -> float:
    problem = progress.problem
    return float((progress.table.state_values != problem.settings.initial_q)[problem.mdp.has_actions].sum())


def _get_error(progress: Progress, quantity: Quantity) -> float:
    return progress.error if quantity.state is None else float(abs(progress.errors[quantity.state]))


def _get_updated_value(progress: Progress, quantity: Quantity) -> float | None:
    update = None if progress.planner else progress.last
    return update.new if update and update.updated_state is not None else None


_TABLE_MEASURES: frozendict[str, Callable[[Table, Quantity], float]] = frozendict(
    value=_get_value,
    advantage=_get_advantage,
    start_value=lambda table, _: table.start_value,
    policy_value=lambda table, _: table.policy_value,
    top=lambda table, _: table.state_values[table.problem.evaluation_mask].max(initial=-np.inf),
    arrived=lambda table, _: table.arrival.probability,
    path_moves=lambda table, _: table.arrival.moves,
    path_return=lambda table, _: table.arrival.reward,
    path_end=_get_path_end,
)
_RUN_MEASURES: frozendict[str, Callable[[Progress, Quantity], float | None]] = frozendict(
    update=_get_updated_value,
    visits=_count_visits,
    changed=_count_changed_states,
    error=_get_error,
    right=lambda progress, _: progress.share_right,
    optimal=lambda progress, _: progress.optimal_step_share,
)
MEASURE_NAMES = tuple(dict.fromkeys([*_TABLE_MEASURES, *_RUN_MEASURES, *MEASURES]))
