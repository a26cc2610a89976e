"""The gradient bandit algorithm (Sutton and Barto, section 2.8)."""

import math
from typing import Any

import numpy as np

from gridq.engine.core.jit import to_signed, to_unsigned
from gridq.engine.core.mdp import Mdp
from gridq.engine.core.sampling import scan_probabilities
from gridq.engine.learners.algorithm import Family
from gridq.engine.learners.base import Learner
from gridq.engine.learners.context import Context, Transition
from gridq.engine.learners.entries import Entries, Scope
from gridq.engine.learners.exploration import SOFTMAX
from gridq.engine.learners.formula import UpdateFormula
from gridq.engine.learners.tables import ActionValues
from gridq.engine.settings import parsers
from gridq.engine.settings.specs import Overrides, Setting, SettingGroup, Settings

BASELINE = Setting("baseline", SettingGroup.LEARNING, parsers.BOOLEAN, True, "Subtract the mean reward so far.")


class GradientBandit(Learner):
    """For every action a: H(a) ← H(a) + α (R − baseline) (1 if a is A else 0, minus π(a)), with π the softmax of H.

    It acts on the preferences H alone. `self.q` averages each action's rewards only to be displayed.
    """

    name = "gradient-bandit"
    title = "Gradient bandit"
    family = Family.BANDIT
    summary = "learns a preference for each arm, not its value"
    section = "2.8"
    formula = UpdateFormula(
        "r", "{reward}", {"first": "1−π", "bootstrap_value": "baseline", "old": "old preference"},
        "{alpha} × {first}", "{bootstrap_value}", symbolic_step="α·(1−π)·δ", symbolic_estimate="baseline", symbol="H",
    )  # fmt: skip
    has_biased_values = True
    parameters = (BASELINE,)
    saved_attributes = {"q": "q", "v": "v", "preferences": "preferences", "probabilities": "probabilities"}

    def __init__(self, mdp: Mdp, settings: Settings) -> None:
        super().__init__(mdp, settings)
        self.preferences, self.has_baseline = ActionValues.allocate_table(mdp, 0.0), settings.baseline
        self.probabilities = Entries(mdp.uniform_probabilities, int(Scope.PAIR))

    def select_action(self, context: Context, state: int) -> int:
        first, count = self.q.get_pair(state, 0), to_unsigned(self.q.count_actions(state))
        return to_signed(scan_probabilities(self.probabilities.values, first, count, context.action_uniform))

    def is_exploratory(self, context: Context, state: int, action: int) -> bool:
        return not self.preferences.is_greedy(state, action)

    def update(self, context: Context, transition: Transition) -> None:
        state, action, reward, preferences = transition.state, transition.action, transition.reward, self.preferences
        first, pair = to_signed(self.q.get_pair(state, 0)), self.q.get_pair(state, action)
        self.q[state, action] += (reward - self.q[state, action]) / context.action_visit_counts[pair]
        self.v[state] += (reward - self.v[state]) / (self.v.update_counts[state] + 1)
        baseline = self.v[state] if self.has_baseline else 0.0  # Like the book's figure, it includes this reward.
        old_preference, count = preferences[state, action], preferences.count_actions(state)
        context.log_terms(1 - self.probabilities[pair], 0)
        for other in range(first, first + count):
            gradient = (other == first + action) - self.probabilities[other]
            preferences.values[to_unsigned(other)] += context.alpha * (reward - baseline) * gradient
        preferences.refresh_maximum(state)
        self.update_probabilities(state)
        context.log_update(pair, old_preference, preferences[state, action], baseline, context.alpha)
        context.count_backups(count - 1)

    def update_probabilities(self, state: int) -> None:
        """Set π in `state` to the softmax of its preferences."""
        first, count, total = to_signed(self.q.get_pair(state, 0)), self.q.count_actions(state), 0.0
        maximum = self.preferences.maxima[state]
        for pair in range(first, first + count):
            self.probabilities[pair] = math.exp(self.preferences.values[to_unsigned(pair)] - maximum)
            total += self.probabilities[pair]
        scale = 1 / total
        for pair in range(first, first + count):
            self.probabilities[pair] *= scale

    def get_preferences(self) -> ActionValues:
        return self.preferences

    @classmethod
    def get_exploration(cls, settings: Settings) -> str:
        return SOFTMAX

    @classmethod
    def get_defaults(cls, overrides: Overrides, world_defaults: Overrides) -> dict[str, Any]:
        # The book's 0.1 learns fast, but can settle on the second-best arm for millions of steps.
        return {"alpha": 0.1 if {"steps", "episodes"} & overrides.keys() else 0.002}

    @classmethod
    def get_unsuitable_reason(cls, mdp: Mdp, settings: Settings) -> str | None:
        if mdp.is_nonterminal.any() and settings.gamma > 0 and np.count_nonzero(mdp.has_actions) > 1:
            return "the gradient bandit ignores later rewards, so it needs a world of single decisions, such as bandit"
        return None
