"""Learners that plan. Which pairs they update is their choice, but each update must follow from their experience."""

import math
from collections.abc import Iterator
from itertools import groupby

from gridq.engine.core.arrays import Floats
from gridq.engine.experiments.grading.mistakes import Finding, Mistake
from gridq.engine.experiments.grading.recording import Entry, Recording, Step
from gridq.engine.experiments.grading.rules.base import (
    Arithmetic,
    Difference,
    Options,
    Rule,
    Update,
    get_tolerance,
    list_entries,
)
from gridq.engine.experiments.grading.rules.form import TRUNCATION_FAULT, Fault, Form, make_fault

_IDLE_STEP_COUNT = 40
_MAX_RESIDUAL = 0.15
"""Leaves room for a hard-coded threshold of priority."""


def _is_copied(recording: Recording) -> bool:
    """Return whether the learner of `recording` writes only each step's results: many entries, but none twice."""
    entry_lists = [[write[:2] for write in step.writes] for step in recording.steps]
    return all(len(set(each)) == len(each) for each in entry_lists) and max(map(len, entry_lists)) > 1


class PlanningRule(Rule):
    """Every change of an entry is a Q-learning update, from the transition that was seen for it."""

    has_next_value_faults = False
    faults = (TRUNCATION_FAULT,)

    def __init__(self, recording: Recording, form: Form) -> None:
        super().__init__(recording, form)
        self.model: dict[Entry, list[Step]] = {}
        """The last step of each pair, and the one before. The world is deterministic."""
        self._truncations: dict[Entry, Step] = {}
        self._has_planned = False
        settings = recording.problem.settings
        correct = Arithmetic(Form(settings.alpha.limit, settings.gamma, form.epsilon, {}))
        self._direct, self._planned = (self if is_faulty else correct for is_faulty in self.options["faulty_parts"])
        self.is_copied = self.options["may_copy_table"] and _is_copied(recording)

    @classmethod
    def list_options(cls, recording: Recording) -> Options:
        return {"may_copy_table": [True], "faulty_parts": [(True, True)], "requires_direct_update": [False]}

    @classmethod
    def list_faults(cls, recording: Recording) -> list[Fault]:
        """A mistake may be in the direct update, in the planning, or in both."""
        prefixes = {(True, True): "", (False, True): "In planning: ", (True, False): "On real steps: "}
        return [
            make_fault(
                mistake, prefix + message[0].lower() + message[1:] if prefix else message, **changes, faulty_parts=parts
            )
            for parts, prefix in prefixes.items()
            for (mistake, message), changes in super().list_faults(recording)
        ]

    def compare_step(self, step: Step) -> Difference | None:
        self.model[step.entry] = [step, *self.model.get(step.entry, [])[:1]]
        if step.truncated:
            self._truncations[step.entry] = step
        changed = list_entries((step.before != step.after) & self.has_actions[:, None])
        self._has_planned |= any(entry != step.entry and entry in self.model for entry in changed)
        if self.is_copied:  # A write may be the result of several updates.
            return None
        return self._compare_writes(step) or self._find_missing_update(step)

    def _compare_writes(self, step: Step) -> Difference | None:
        table = step.before.copy()
        changes = (write for write in step.writes if write.action is not None and write.old_value != write.new_value)
        for index, (entry, writes) in enumerate(groupby(changes, lambda write: (write.state, write.action or 0))):
            values = [write.new_value for write in writes]
            first = self._direct if index == 0 and entry == step.entry else self._planned
            if self.has_actions[entry[0]] and (difference := self._compare_entry(step, entry, table, values, first)):
                return difference
            table[entry] = values[-1]
        return None

    def _compare_entry(
        self, step: Step, entry: Entry, table: Floats, values: list[float], first: Arithmetic
    ) -> Difference | None:
        """Consecutive writes of `values` must divide into updates, of one write or several. `first` is the first's."""
        tolerance, ends = get_tolerance(table), {0}
        for start, old_value in enumerate([table[entry], *values[:-1]]):
            if start in ends:
                table[entry] = old_value
                updates = self._list_updates(self._planned if start else first, entry, table, step)
                for end, value in enumerate(values[start:], start + 1):
                    if any(abs(update.new_value - value) <= tolerance for update in updates):
                        ends.add(end)
                expected = updates[0].new_value if updates else old_value
                difference = Difference(step, entry, old_value, values[start], expected, updates[:1])
        return None if len(values) in ends else difference

    def _find_missing_update(self, step: Step) -> Difference | None:
        if not self.options["requires_direct_update"] or any(write[:2] == step.entry for write in step.writes):
            return None
        old_value, update = step.before[step.entry], self._list_updates(self._direct, step.entry, step.before, step)[0]
        is_needed = abs(update.new_value - old_value) > get_tolerance(step.before)
        return Difference(step, step.entry, old_value, old_value, update.new_value, [update]) if is_needed else None

    def _list_updates(self, rule: Arithmetic, entry: Entry, table: Floats, step: Step) -> list[Update]:
        return [
            rule.compute_update(entry, table[entry], rule.compute_target([source], next_value), rule.form.alpha)
            for source in self.iterate_sources(entry, step)
            for next_value in rule.list_next_values(table, source)
        ]

    def iterate_sources(self, entry: Entry, step: Step) -> Iterator[Step]:
        """Yield each transition that may be replayed for `entry` during `step`."""
        yield from self.model.get(entry, [])[:1]
        if not self.form.bootstraps_truncation and entry in self.model:
            yield self.model[entry][0]._replace(truncated=entry in self._truncations)

    def check_totals(self) -> Finding | None:
        if not self._has_planned:
            return Finding(Mistake.NO_PLANNING, "It never updates any pair but the one just taken.")
        return None

    def check_convergence(self) -> Finding | None:
        steps, world = self.recording.steps, self.recording.problem.world
        table, max_bonus = steps[-1].after, self.options.get("kappa", 0) * math.sqrt(len(steps))
        for (state, action), (step, *_) in self.model.items():
            target = self.compute_target([step], self.list_next_values(table, step)[0]).value
            if not abs(target - table[state, action]) <= _MAX_RESIDUAL + max_bonus:
                entry = f"Q({world.format_state(state)}, {world.format_action(action)}) is {table[state, action]:.4g}"
                return Finding(
                    Mistake.NO_CONVERGENCE, f"After {len(steps)} steps {entry}, but its target is {target:.4g}."
                )
        return None


class SweepingRule(PlanningRule):
    def check_totals(self) -> Finding | None:
        """At gamma 0 and alpha 1, one update makes a pair's error 0 for good, so the queue must end up empty."""
        if self.form.gamma:
            return super().check_totals()
        steps = self.recording.steps[-_IDLE_STEP_COUNT:]
        busy_count = sum(
            any(
                write.action is not None and write[:2] != step.entry and self.has_actions[write.state]
                for write in step.writes
            )
            for step in steps
        )
        if 2 * busy_count > len(steps) and not self.is_copied:
            message = (
                "It keeps planning when every error is 0, as Dyna-Q does. Queue a pair only if its error exceeds θ."
            )
            return Finding(Mistake.OTHER_ALGORITHM, message)
        return None


class DynaRule(PlanningRule):
    @classmethod
    def list_options(cls, recording: Recording) -> Options:
        return super().list_options(recording) | {"requires_direct_update": [True]}

    @classmethod
    def list_faults(cls, recording: Recording) -> list[Fault]:
        message = "It only plans. Each real step must update its own pair too."
        return [
            *super().list_faults(recording),
            make_fault(Mistake.SKIPPED_UPDATE, message, requires_direct_update=False),
        ]

    def check_totals(self) -> Finding | None:
        finding, count = super().check_totals(), max(len(step.writes) for step in self.recording.steps)
        if finding or self.is_copied or not self.recording.declares_setting("planning_steps"):
            return finding
        if count < (expected := self.recording.problem.settings.planning_steps):
            message = (
                f"No step makes more than {count} updates, counting the real one, when planning_steps is {expected}."
            )
            return Finding(Mistake.WRONG_STEP_COUNT, message)
        return None


class DynaPlusRule(DynaRule):
    @classmethod
    def list_options(cls, recording: Recording) -> Options:
        return super().list_options(recording) | {"kappa": recording.list_setting_values("kappa", 0, 1)}

    def iterate_sources(self, entry: Entry, step: Step) -> Iterator[Step]:
        """A clock may tick before or after the update, and an untried action's may start at its state's first visit."""
        if entry == step.entry:
            yield from super().iterate_sources(entry, step)
        if entry in self.model:
            sources = list(super().iterate_sources(entry, step))
            times = [each.number for each in self.model[entry][: 1 + (entry == step.entry)]]
        else:
            sources = [step._replace(reward=0.0, next_state=entry[0], terminated=False, truncated=False)]
            times = [0, next((each.number for each in self.recording.steps if each.state == entry[0]), 0)]
        for elapsed in (step.number - time + offset for time in times for offset in (0, -1, 1)):
            bonus = self.options["kappa"] * math.sqrt(max(elapsed, 0))
            yield from (source._replace(reward=source.reward + bonus) for source in sources)
