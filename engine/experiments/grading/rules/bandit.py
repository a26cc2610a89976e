"""The gradient bandit. Its preferences may be in `self.q` or in any attribute."""

import re
from enum import Enum, auto

import numpy as np

from gridq.engine.core.arrays import Floats
from gridq.engine.experiments.grading.mistakes import Mistake
from gridq.engine.experiments.grading.recording import Recording, Step
from gridq.engine.experiments.grading.rules.base import (
    Difference,
    Options,
    Rule,
    Update,
    compare_tables,
    list_hard_coded_faults,
)
from gridq.engine.experiments.grading.rules.form import Fault, Form, make_fault

_SHARED_TABLE = "q"
_PREFERENCE_NAME = re.compile(r"_?(h|.*pref.*|theta|logits)", re.IGNORECASE)


class Baseline(Enum):
    MEAN = auto()
    EXPONENTIAL_MEAN = auto()
    NONE = auto()


def _get_table(step: Step, name: str) -> Floats:
    return step.after if name == _SHARED_TABLE else step.own_tables.get(name, 0 * step.after)


class GradientRule(Rule):
    reads_own_tables = True

    def __init__(self, recording: Recording, form: Form) -> None:
        super().__init__(recording, form)
        name, table = self.options["table"], recording.steps[0].before
        self._preferences = table if name == _SHARED_TABLE else recording.initial_tables.get(name, 0 * table)
        self._baseline = recording.steps[0].reward * self.options["starts_at_first_reward"]

    @classmethod
    def list_options(cls, recording: Recording) -> Options:
        first, last = recording.steps[0], recording.steps[-1]
        names = sorted([_SHARED_TABLE, *last.own_tables], key=lambda name: not _PREFERENCE_NAME.fullmatch(name))
        has_baseline = recording.problem.settings.baseline
        return {
            "table": [name for name in names if (_get_table(first, name) != _get_table(last, name)).any()] or names,
            "baseline": [Baseline.MEAN, Baseline.EXPONENTIAL_MEAN, Baseline.NONE][: 2 if has_baseline else 3],
            "baseline_rate": [
                None,
                *(*(each, 1 - each) for each in recording.numbers if 0 < each < 1),
            ],  # None is alpha.
            "includes_reward": [True, False],
            "starts_at_first_reward": [False, True],
            "get_gradient": [lambda indicator, probability: indicator - probability],
        }

    @classmethod
    def list_faults(cls, recording: Recording) -> list[Fault]:
        return [
            make_fault(Mistake.MISSING_BASELINE, "It does not subtract the mean reward.", baseline=Baseline.NONE),
            make_fault(Mistake.WRONG_ENTRY, "It updates only the arm taken. Every other arm moves the opposite way.",
                       get_gradient=lambda indicator, probability: indicator * (1 - probability)),
            make_fault(Mistake.WRONG_SIGN, "It moves the other arms in the same direction as the arm taken.",
                       get_gradient=lambda indicator, probability: abs(indicator - probability)),
            make_fault(Mistake.WRONG_SIGN, "It descends the gradient, instead of ascending it.",
                       get_gradient=lambda indicator, probability: probability - indicator),
            *list_hard_coded_faults(recording, "alpha"),
        ]  # fmt: skip

    def get_action_probabilities(self, step: Step) -> Floats:
        row = self._preferences[step.state]
        weights: Floats = np.exp(row - row.max())
        return weights / float(weights.sum())

    def compare_step(self, step: Step) -> Difference | None:
        alpha, options, before = self.form.alpha, self.options, self._preferences
        rates = {Baseline.MEAN: 1 / step.number, Baseline.EXPONENTIAL_MEAN: options["baseline_rate"] or alpha}
        rate = rates.get(options["baseline"], 0)
        old_baseline, self._baseline = self._baseline, self._baseline + rate * (step.reward - self._baseline)
        baseline, updates = self._baseline if options["includes_reward"] else old_baseline, []
        for action, probability in enumerate(self.get_action_probabilities(step).tolist()):
            entry, indicator = (step.state, action), float(action == step.action)
            change = alpha * (step.reward - baseline) * options["get_gradient"](indicator, probability)
            terms = before[entry], alpha, step.reward, baseline, indicator, probability
            updates.append(Update(entry, "{0} + {1} × ({2} − {3}) × ({4} − {5})", terms, before[entry] + change))
        after = self._preferences = _get_table(step, options["table"])
        # Adding a constant to every preference changes no probability.
        shift = np.mean([update.new_value for update in updates]) - after[step.state].mean()
        if not compare_tables(step._replace(before=before, after=after + shift), updates, self.has_actions):
            return None
        return compare_tables(step._replace(before=before, after=after), updates, self.has_actions)
