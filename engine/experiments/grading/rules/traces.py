"""Updates by an eligibility trace."""

from collections.abc import Iterator
from enum import Enum, auto
from itertools import product
from typing import ClassVar

from gridq.engine.experiments.grading.mistakes import Finding, Mistake
from gridq.engine.experiments.grading.recording import Entry, Recording, Step
from gridq.engine.experiments.grading.rules.base import Options, Prediction, TableRule, Target, Update
from gridq.engine.experiments.grading.rules.form import TRUNCATION_FAULT, Fault, make_fault

type Trace = frozendict[Entry, float]


class Visit(Enum):
    """What a visit does to the trace."""

    REPLACING = auto()
    ACCUMULATING = auto()
    CLEARING = auto()
    """Replacing, and the state's other actions lose their traces."""
    DUTCH = auto()


class Pruning(Enum):
    """What becomes of an eligibility below the learner's threshold."""

    AFTER_DECAY = auto()
    BEFORE_DECAY = auto()
    SKIPPED = auto()
    """It stays in the trace, but its entry is not updated."""


class Cut(Enum):
    """When an action is tested for being greedy."""

    TAKEN = auto()
    SELECTED = auto()
    """Before the previous update, as in the pseudocode of the book's first edition."""
    EXPLORED = auto()
    """As it is selected: a random action cuts the trace even if it happens to be greedy."""
    NEVER = auto()


class TraceRule(TableRule):
    initial_memory = frozendict()
    faults: ClassVar[tuple[Fault, ...]] = (
        TRUNCATION_FAULT,
        make_fault(Mistake.TRACE_NOT_DECAYED, "Its trace never decays. Multiply it by γλ at each step.",
                   get_decay=lambda gamma, lambda_: 1),
        make_fault(Mistake.TRACE_NOT_DECAYED, "Its trace decays by γ alone, instead of γλ.",
                   get_decay=lambda gamma, lambda_: gamma),
        make_fault(Mistake.MISSING_DISCOUNT, "Its trace decays by λ alone, instead of γλ.",
                   get_decay=lambda gamma, lambda_: lambda_),
        make_fault(Mistake.TRACE_NOT_RESET, "It keeps its trace between episodes. Clear it in begin_episode.",
                   is_reset=lambda step: False),
        make_fault(Mistake.TRACE_NOT_RESET, "It keeps its trace after a truncated episode. Clear it in begin_episode.",
                   is_reset=lambda step: step.terminated),
        make_fault(Mistake.WRONG_STEP_SIZE, "It decays the trace between the visit and the update, so the entry just "
                   "visited has only γλ of its step.", decays_visit=True),
        make_fault(Mistake.WRONG_ENTRY, "It updates only the entry just visited, instead of every entry in the trace.",
                   updates_trace=False),
    )  # fmt: skip

    @classmethod
    def list_options(cls, recording: Recording) -> Options:
        thresholds = [each for each in recording.numbers if 0 < each <= 0.1]
        return {
            "lambda": recording.list_setting_values("lambda", 0, 1),
            "visit": [each for each in Visit if recording.has_action_values or each is not Visit.CLEARING],
            "pruning": [(Pruning.AFTER_DECAY, 0), *product(Pruning, thresholds)],
            "cut": [Cut.NEVER],
            "get_decay": [lambda gamma, lambda_: gamma * lambda_],
            "is_reset": [lambda step: step.is_last],
            "decays_visit": [False],
            "updates_trace": [True],
        }

    @classmethod
    def list_faults(cls, recording: Recording) -> list[Fault]:
        return super().list_faults(recording) + [
            make_fault(Mistake.HARD_CODED_SETTING, f"It uses {number:g} instead of self.lambda_.", **{"lambda": number})
            for number in recording.numbers
            if 0 < number < 1 and recording.declares_setting("lambda")
        ]

    def predict_step(self, step: Step, memory: Trace) -> Iterator[Prediction]:
        options = self.options
        decay = options["get_decay"](self.form.gamma, options["lambda"])
        pruning, threshold = options["pruning"]
        min_kept = {Pruning.AFTER_DECAY: threshold, Pruning.BEFORE_DECAY: threshold * decay}.get(pruning, 0)
        for is_cut in self._list_cuts(step):
            trace = {entry: decay * each for entry, each in memory.items() if decay * each >= min_kept and not is_cut}
            trace = self._visit_entry(trace, step.entry)
            if options["decays_visit"]:
                trace[step.entry] -= 1 - decay
            due = trace if options["updates_trace"] else {step.entry: trace[step.entry]}
            if pruning is Pruning.SKIPPED:
                due = {entry: each for entry, each in due.items() if each >= threshold}
            for next_value in self.list_next_values(step.before, step):
                updates = self.list_updates(step, due, self.compute_target([step], next_value))
                yield Prediction(updates, frozendict({} if options["is_reset"](step) else trace))

    def _list_cuts(self, step: Step) -> list[bool]:
        """An action that ties for the maximum may count as greedy or not."""
        if self.options["cut"] is Cut.NEVER:
            return [False]
        source = self.recording.steps[max(step.number - 2, 0)] if self.options["cut"] is Cut.SELECTED else step
        row = source.before[step.state]
        is_greedy = row >= row.max() - 1e-9
        may_cut = is_greedy.sum() > 1 or self.options["cut"] is Cut.EXPLORED
        return [True] if not is_greedy[step.action] else [False, True][: 1 + may_cut]

    def _visit_entry(self, trace: dict[Entry, float], entry: Entry) -> dict[Entry, float]:
        """The visited entry comes first, so that a difference is shown there if possible."""
        visit, old = self.options["visit"], trace.pop(entry, 0.0)
        if visit is Visit.CLEARING:
            trace = {other: each for other, each in trace.items() if other[0] != entry[0]}
        kept = {Visit.ACCUMULATING: old, Visit.DUTCH: (1 - self.form.alpha) * old}.get(visit, 0.0)
        return {entry: kept + 1} | trace

    def list_updates(self, step: Step, trace: dict[Entry, float], target: Target) -> list[Update]:
        """Return the update of each entry of `trace`, for the error between `target` and the entry of `step`."""
        table = step.before
        own = self.compute_update(step.entry, table[step.entry], target, self.form.alpha)
        change, template = own.new_value - table[step.entry], "{5} + {1} × {6} × ({2} + {3} × {4} − {0})"
        return [
            Update(entry, template, (*own.terms, table[entry], each), table[entry] + each * change)
            for entry, each in trace.items()
        ]


class WatkinsRule(TraceRule):
    faults = (
        *TraceRule.faults,
        make_fault(Mistake.TRACE_NOT_CUT, "It keeps its trace after an action that is not greedy.", cut=Cut.NEVER),
        make_fault(Mistake.TRACE_NOT_CUT, "It cuts its trace after the update for an action that is not greedy, "
                   "instead of before it.", cut=Cut.NEVER,
                   is_reset=lambda step: step.is_last or step.before[step.entry] < step.before[step.state].max()),
    )  # fmt: skip

    @classmethod
    def list_options(cls, recording: Recording) -> Options:
        return super().list_options(recording) | {
            "cut": [Cut.TAKEN, Cut.SELECTED, *[Cut.EXPLORED] * recording.selects_actions]
        }

    def check_totals(self) -> Finding | None:
        steps = self.recording.steps[self.warm_up_count :]
        if self.options["cut"] is Cut.EXPLORED and all((step.before != step.after).sum() < 2 for step in steps):
            return Finding(Mistake.OTHER_ALGORITHM, "It cuts its trace at every step.")
        return None


class TrueOnlineRule(TraceRule):
    faults = (
        *TraceRule.faults,
        make_fault(Mistake.OTHER_ALGORITHM, "It has a dutch trace, but not the correction by V(S) − V_old.",
                   has_correction=False),
        make_fault(Mistake.OTHER_ALGORITHM, "Its trace accumulates, instead of being a dutch trace.",
                   visit=Visit.ACCUMULATING),
    )  # fmt: skip

    @classmethod
    def list_options(cls, recording: Recording) -> Options:
        return super().list_options(recording) | {"visit": [Visit.DUTCH], "has_correction": [True]}

    def list_updates(self, step: Step, trace: dict[Entry, float], target: Target) -> list[Update]:
        previous = self.recording.steps[max(step.number - 2, 0)]
        last_next_value = self.list_next_values(previous.before, previous)[0]
        drift = (step.before[step.entry] - last_next_value) * self.options["has_correction"]
        updates = []
        for entry, template, terms, new_value in super().list_updates(step, trace, target):
            correction = self.form.alpha * (trace[entry] - (entry == step.entry)) * drift
            updates.append(Update(entry, template + " + {7}", (*terms, correction), new_value + correction))
        return updates
