"""Views of exact values."""

import numpy as np

from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.analysis.views.base import NO_ANSWER_NOTE, ColorScale, ScalarField, View
from gridq.engine.learners.exploration import SOFTMAX, UCB
from gridq.engine.solvers.value_function import ValueFunction
from gridq.engine.training.problem import Problem


class RandomPolicyView(View):
    name = "random"
    title = "Exact V of the random policy"

    def applies_to(self, problem: Problem) -> bool:
        return problem.learner_class.estimates_action_values

    def compute_field(self, table: Table, progress: Progress | None) -> ScalarField:
        exact = Table.try_solve(table.problem, 1)
        return _make_field(exact.value_function if exact else None, exact or table)


class ReferenceView(View):
    name = "exact"
    title = "Exact values"

    def get_title(self, problem: Problem) -> str:
        is_random = (
            problem.limit_epsilon == problem.limit_policy == 1 and not problem.learner_class.estimates_action_values
        )
        return RandomPolicyView.title if is_random else self.title

    def compute_field(self, table: Table, progress: Progress | None) -> ScalarField:
        exact = progress.reference if progress else table
        return _make_field(exact.value_function if exact else None, exact or table)


class CurrentPolicyView(View):
    name = "current"
    title = "Exact V of this ε-greedy policy"

    def applies_to(self, problem: Problem) -> bool:
        return problem.learner_class.estimates_action_values

    def get_title(self, problem: Problem) -> str:
        return self.title.replace("ε-greedy", {SOFTMAX: SOFTMAX, UCB: "greedy"}.get(problem.exploration, "ε-greedy"))

    def compute_field(self, table: Table, progress: Progress | None) -> ScalarField:
        if progress and table.problem.exploration == SOFTMAX:
            return _make_field(table.problem.evaluate_policy(progress.behavior_probabilities), table)
        epsilon = progress.epsilon if progress else table.problem.behavior_epsilon.get_value(1, 1)
        probabilities = table.mdp.get_epsilon_greedy_probabilities(table.policy, epsilon)
        return _make_field(table.problem.evaluate_policy(probabilities), table)


def _make_field(exact: ValueFunction | None, overlay: Table) -> ScalarField:
    if exact is None:
        return ScalarField(np.full(overlay.mdp.state_count, np.nan), ColorScale(0, 0), overlay, note=NO_ANSWER_NOTE)
    values = np.where(overlay.mdp.has_actions, exact.state_values, np.nan)
    return ScalarField(values, ColorScale.from_values(values, overlay.problem), overlay)
