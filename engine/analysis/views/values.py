"""Views of the table's own values."""

from dataclasses import replace

import numpy as np

from gridq.engine.analysis.milestones import find_lagging_states
from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.analysis.views.base import ColorScale, Presentation, ScalarField, View, get_visited_mask
from gridq.engine.core.numbers import round_down, round_up
from gridq.engine.learners.exploration import EPSILON_GREEDY
from gridq.engine.solvers.value_function import ValueFunction
from gridq.engine.training.problem import Problem
from gridq.engine.worlds.base import Layout


class LearnedValuesView(View):
    """Colors each visited state by its value."""

    def compute_field(self, table: Table, progress: Progress | None) -> ScalarField:
        problem = table.problem
        values = np.where(get_visited_mask(table, progress), table.state_values, np.nan)
        exact = problem.try_solve(problem.limit_policy)
        scale = _choose_scale(ColorScale.from_values(values, problem), exact, problem)
        if progress is None or exact is None or progress.planner:
            return ScalarField(values, scale, table)
        is_optimistic = find_lagging_states(table, exact) & (table.state_values > exact.state_values)
        return ScalarField(values, scale, table, faded_mask=is_optimistic)


def _choose_scale(learned: ColorScale, exact: ValueFunction | None, problem: Problem) -> ColorScale:
    """The scale must hold still while values move: on round numbers at first, then on the exact range."""
    if exact:
        low, high = ColorScale.from_values(exact.state_values, problem)[:2]
        margin = (high - low) / 2
        is_similar = (
            learned.high - learned.low >= margin and low - margin <= learned.low <= learned.high <= high + margin
        )
        if is_similar and margin > 1e-6 * abs(high):
            return ColorScale(low, high)
    if learned.low == learned.high:
        return ColorScale(round_down(min(learned.low, 0)), round_up(max(learned.high, 0)) or float(learned.low == 0))
    return ColorScale(round_down(learned.low), round_up(learned.high))


class ValueView(LearnedValuesView):
    name = "value"
    title = "Qmax"
    state_value_title = "V"
    layouts = frozenset(Layout)
    shows_estimates = True
    marks_local_maxima = True


class PolicyView(LearnedValuesView):
    name = "policy"
    title = "Policy"
    layouts = frozenset({Layout.GRID, Layout.STAKES, Layout.SITES, Layout.HANDS})
    shows_numbers = False


class ActionValuesView(LearnedValuesView):
    name = "q"
    title = "All Q-values"
    state_value_title = "Look ahead, r + γ V′"
    layouts = frozenset({Layout.GRID})
    shows_action_values = True

    def compute_field(self, table: Table, progress: Progress | None) -> ScalarField:
        field, exact = super().compute_field(table, progress), table.problem.try_solve(table.problem.limit_policy)
        scale = field.scale
        if (
            exact
            and table.mdp.pair_count
            and scale[:2] == ColorScale.from_values(exact.state_values, table.problem)[:2]
        ):
            # Worse actions lie below every state value. The worst tenth, such as falls, would flatten the rest.
            values = np.where(np.isfinite(exact.action_values), exact.action_values, scale.low)
            scale = scale._replace(low=min(scale.low, round_down(float(np.percentile(values, 10)))))
        elif progress and np.isfinite(values := table.action_values[progress.action_visit_counts > 0]).any():
            scale = scale._replace(
                low=min(scale.low, round_down(float(np.percentile(values[np.isfinite(values)], 10))))
            )
        return replace(field, scale=scale, pair_values=table.action_values)


class BehaviorValuesView(LearnedValuesView):
    name = "average"
    title = "V, the ε-greedy mean of Q"

    def applies_to(self, problem: Problem) -> bool:
        return problem.learner_class.estimates_action_values and problem.exploration == EPSILON_GREEDY

    def compute_field(self, table: Table, progress: Progress | None) -> ScalarField:
        values = np.where(get_visited_mask(table, progress), table.behavior_values, np.nan)
        return replace(super().compute_field(table, progress), values=values)


class TableView(LearnedValuesView):
    name = "table"
    title = "Q-table"
    state_value_title = "V-table"
    presentation = Presentation.TABLE


class SurfaceView(View):
    name = "surface"
    title = "Surface"
    presentation = Presentation.SURFACE
    layouts = frozenset({Layout.GRID, Layout.SITES})
    marks_local_maxima = True

    def compute_field(self, table: Table, progress: Progress | None) -> ScalarField:
        values = np.where(table.mdp.has_actions, table.state_values, np.nan)
        return ScalarField(values, ColorScale.from_values(values, table.problem), table)
