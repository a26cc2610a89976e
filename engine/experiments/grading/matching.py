"""Fitting rules to a recording. A mistake is named only if it reproduces every recorded step."""

from collections.abc import Iterator, Mapping
from dataclasses import fields
from itertools import product
from typing import Any, NamedTuple

from gridq.engine.experiments.grading.mistakes import Finding, Mistake
from gridq.engine.experiments.grading.recording import Recording
from gridq.engine.experiments.grading.references import REFERENCES, Reference
from gridq.engine.experiments.grading.rules.base import Difference, Options, Rule
from gridq.engine.experiments.grading.rules.form import Fault, Form, make_fault

_FORM_FIELDS = frozenset(field.name for field in fields(Form))
UNKNOWN_FINDING = Finding(Mistake.UNKNOWN, "Its updates match no mistake that gridq recognizes.")
_MAX_EXTENDED_COUNT = 3
"""How many partial explanations are tried with a second mistake."""


class Fit(NamedTuple):
    rule: Rule
    difference: Difference | None
    finding: Finding | None = None
    """Of a rule that fits every step."""

    @property
    def is_complete(self) -> bool:
        return not (self.difference or self.finding)

    @property
    def step_count(self) -> int:
        """The number of steps that fit."""
        return self.difference.step.number - 1 if self.difference else len(self.rule.recording.steps)


def iterate_rules(reference: Reference, recording: Recording, changes: Mapping[str, Any]) -> Iterator[Rule]:
    """Yield the rule of `reference` for `recording` in each of its valid forms, with `changes` applied."""
    settings = recording.problem.settings
    options: Options = {"alpha": [settings.alpha.limit], "gamma": [settings.gamma], "epsilon": [recording.epsilon]}
    options |= {"read_next_values": [reference.read_next_values], **reference.rule_class.list_options(recording)}
    options |= {name: [value] for name, value in changes.items()}
    for values in product(*options.values()):
        choices = dict(zip(options, values, strict=True))
        form_values = {name: choices.pop(name) for name in _FORM_FIELDS & choices.keys()}
        yield reference.rule_class(recording, Form(options=choices, is_mistaken=bool(changes), **form_values))


def fit_reference(reference: Reference, recording: Recording, changes: Mapping[str, Any] = frozendict()) -> Fit:
    """Return the form of `reference`, with `changes` applied, that fits the most steps of `recording`."""
    fits = []
    for rule in iterate_rules(reference, recording, changes):
        differences = filter(None, map(rule.compare_step, recording.steps))
        difference = next((each for each in differences if each.step.number > rule.warm_up_count), None)
        fits.append(Fit(rule, difference, None if difference else rule.check_totals()))
        if fits[-1].is_complete:
            return fits[-1]
    return max(fits, key=lambda fit: fit.step_count)


def diagnose_fit(reference: Reference, failed: Fit) -> Finding:
    """Return the mistake that explains why the learner of `failed` does not follow `reference`."""
    recording, partial = failed.rule.recording, []
    for candidate, fault in _iterate_explanations(reference, recording):
        if failed.finding and candidate is reference:
            break
        fit = fit_reference(candidate, recording, fault.changes)
        if fit.is_complete:
            return fault.finding
        if fit.difference and fit.step_count > failed.step_count:
            partial.append((fit.step_count, candidate, fault))
    for _, candidate, fault in sorted(partial, key=lambda each: -each[0])[:_MAX_EXTENDED_COUNT]:
        for second in candidate.rule_class.list_faults(recording):
            is_independent = not fault.changes.keys() & second.changes.keys()
            if is_independent and fit_reference(candidate, recording, {**fault.changes, **second.changes}).is_complete:
                mistake, message = fault.finding
                return Finding(mistake, f"{message} A second mistake shows later. {second.finding.message}")
    return failed.finding or UNKNOWN_FINDING


def _iterate_explanations(reference: Reference, recording: Recording) -> Iterator[tuple[Reference, Fault]]:
    for other in REFERENCES.values():
        has_same_table = other.learner_class.estimates_action_values == recording.has_action_values
        if other is not reference and has_same_table and other.is_identifiable:
            message = f"Its updates fit {other.learner_class.title}, not {reference.learner_class.title}."
            yield other, make_fault(Mistake.OTHER_ALGORITHM, message, may_copy_table=False)
    yield from ((reference, fault) for fault in reference.rule_class.list_faults(recording))
