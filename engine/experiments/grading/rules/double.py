"""Double Q-learning. Its two tables are private, so the rule tracks every pair of tables that fits `self.q` so far."""

from collections.abc import Iterator
from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from gridq.engine.core.arrays import Floats
from gridq.engine.experiments.grading.mistakes import Finding, Mistake
from gridq.engine.experiments.grading.recording import Recording, Step
from gridq.engine.experiments.grading.rules.base import Difference, Options, Rule, Update, get_tolerance, list_entries
from gridq.engine.experiments.grading.rules.form import NO_BOOTSTRAP_FAULTS, TRUNCATION_FAULT, Fault, Form, make_fault

_TOLERANCE_FACTOR = 20
"""Rounding errors accumulate, since the tables cannot be read back after each step."""
_MAX_EXAMINED_COUNT = 10_000
"""Bounds the search for a mistake. A correct form examines up to about 7,000 candidates in a run."""


class _Candidate(NamedTuple):
    tables: Floats
    """Indexed by table, state and action."""
    first_count: int
    """The number of updates of the first table."""


class DoubleRule(Rule):
    has_next_value_faults, reads_own_tables = False, True
    faults = (
        TRUNCATION_FAULT,
        make_fault(Mistake.WRONG_NEXT_VALUE, "The table that selects the next action also evaluates it.",
                   selector=0, evaluator=0),
        make_fault(Mistake.WRONG_NEXT_VALUE, "It bootstraps from the other table's maximum. The table being updated "
                   "must select the action.", selector=1, evaluator=1),
        make_fault(Mistake.WRONG_NEXT_VALUE, "It exchanges the tables: the one being updated must select the action, "
                   "and the other evaluate it.", selector=1, evaluator=0),
    )  # fmt: skip

    def __init__(self, recording: Recording, form: Form) -> None:
        super().__init__(recording, form)
        self._examined_count = 0
        self.warm_up_count = 0  # `self.q` never reveals the two tables, so no step can be skipped.
        self._candidates = [_Candidate(np.array(self.options["initial_tables"]), 0)]
        self._previous_tables = 0 * self._candidates[0].tables

    @classmethod
    def list_options(cls, recording: Recording) -> Options:
        table = recording.steps[0].before
        initial = {each.tobytes(): each for each in (table, 0 * table, *recording.initial_tables.values())}
        constants = [
            np.full_like(table, each) for each in sorted({1, *recording.numbers} - {0})
        ]  # As a dictionary's default.
        lazy_names = {  # More nonzero entries than updates: it draws initial values on first use.
            name
            for step in recording.steps
            for name, values in step.own_tables.items()
            if np.count_nonzero(values) > step.number and not np.any(recording.initial_tables.get(name))
        }
        return {
            "lazy_names": [(), *permutations([*sorted(lazy_names), None], 2)],  # None stands for `self.q`.
            "weights": [(0.5, 0.5), (1, 1), (1, 0)],  # Of the two tables in `self.q`.
            "initial_tables": [*product(initial.values(), repeat=2), *zip(constants, constants, strict=True)],
            "selector": [0],  # 0 is the table being updated, and 1 the other.
            "evaluator": [1],
        }

    @classmethod
    def list_faults(cls, recording: Recording) -> list[Fault]:
        """Only bootstrapping tells the tables apart. Without it, the candidates would double at each step."""
        return [fault for fault in super().list_faults(recording) if fault not in NO_BOOTSTRAP_FAULTS]

    def compare_step(self, step: Step) -> Difference | None:
        if self.options["lazy_names"] and self._adopt_drawn_values(step):
            return None
        tolerance, written = _TOLERANCE_FACTOR * get_tolerance(step.before), step.after[step.entry]
        candidates, expected = {}, list[Update]()
        for parent in self._candidates:
            children = list(self._iterate_children(parent, step))
            expected = expected or [update for update, _ in children]
            errors = [abs(update.new_value - written) for update, _ in children]
            for error, (_, child) in zip(errors, children, strict=True):
                if error <= min(tolerance, min(errors) + 1e-12):  # Or near-copies would multiply as it converges.
                    candidates[child.tables.round(7).tobytes()] = child
        self._examined_count += len(self._candidates) * self.form.is_mistaken
        if not candidates or self._examined_count > _MAX_EXAMINED_COUNT:
            old_value = step.before[step.entry]
            return Difference(step, step.entry, old_value, written, expected[0].new_value, expected, True)
        self._candidates = list(candidates.values())
        # Another entry may change only by catching up with the two tables.
        is_changed = (step.after != step.before) & self.has_actions[:, None]
        for entry in list_entries(is_changed):
            values = (each.tables[:, *entry] @ self.options["weights"] for each in self._candidates)
            if not any(abs(value - step.after[entry]) <= tolerance for value in values):
                return Difference(step, entry, step.before[entry], step.after[entry], step.before[entry], [])
        return None

    def _adopt_drawn_values(self, step: Step) -> bool:
        """Copy the initial values drawn in `step`. Return whether its update overwrote one of them."""
        names = self.options["lazy_names"]
        tables = np.array([step.own_tables.get(name, step.after) for name in names])
        is_new = (tables != 0) & (self._previous_tables == 0) & np.array(names, bool)[:, None, None]
        is_overwritten, self._previous_tables = bool(is_new[:, *step.entry].any()), tables
        is_new[:, *step.entry] = is_overwritten
        for candidate in self._candidates:
            candidate.tables[is_new] = tables[is_new]
        return is_overwritten

    def _iterate_children(self, parent: _Candidate, step: Step) -> Iterator[tuple[Update, _Candidate]]:
        """Each update is written out as the new entry of `self.q`."""
        weights = self.options["weights"]
        for own in range(2):
            selector, evaluator = (
                parent.tables[own ^ self.options[key]][step.next_state] for key in ("selector", "evaluator")
            )
            greedy_values = evaluator[selector >= selector.max() - 1e-6].tolist()
            for next_value in dict.fromkeys(greedy_values) if self.bootstraps_from(step) else [0.0]:
                tables, target = parent.tables.copy(), self.compute_target([step], next_value)
                update = self.compute_update(step.entry, tables[own][step.entry], target, self.form.alpha)
                tables[own][step.entry] = update.new_value
                terms = *update.terms, weights[own], weights[1 - own], tables[1 - own][step.entry]
                template, shown_value = f"{{5}} × ({update.template}) + {{6}} × {{7}}", tables[:, *step.entry] @ weights
                yield Update(step.entry, template, terms, shown_value), _Candidate(tables, parent.first_count + 1 - own)

    def check_totals(self) -> Finding | None:
        shares = [each.first_count / len(self.recording.steps) for each in self._candidates]
        if (deviation := min(abs(share - 0.5) for share in shares)) < 0.2:
            return None
        message = f"One table receives {0.5 + deviation:.0%} of the updates. Each should receive about half."
        return Finding(Mistake.WRONG_ENTRY, message)
