"""Views of what a learner keeps besides its table."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from gridq.engine.analysis.mechanisms.double import DoubleTables
from gridq.engine.analysis.mechanisms.model import LearnedModel
from gridq.engine.analysis.mechanisms.registry import describe_mechanism
from gridq.engine.analysis.mechanisms.steps import Episode, Trace, Window
from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.analysis.views.base import ColorScale, ScalarField, View
from gridq.engine.analysis.views.values import LearnedValuesView
from gridq.engine.core.arrays import Floats, Ints
from gridq.engine.core.numbers import round_down, round_up
from gridq.engine.learners.dyna_q_plus import KAPPA
from gridq.engine.solvers.value_function import ValueFunction
from gridq.engine.training.problem import Problem
from gridq.engine.worlds.base import Layout

_MIN_DRAWN_ELIGIBILITY = 0.005


class MechanismView(View):
    """An exact table has no mechanism, so its field is empty."""

    storage_key: ClassVar[str]
    """The view applies to a learner that has this among its `saved_attributes`."""
    layouts = View.layouts - {Layout.ARMS}
    needs_agent = True
    shows_mechanism = True

    def applies_to(self, problem: Problem) -> bool:
        return self.storage_key in problem.learner_class.saved_attributes


def _create_field(
    table: Table, states: Ints | None = None, values: Floats | None = None, high: float = 0
) -> ScalarField:
    """Return the largest of `values` for each of `states`, on a scale that covers 0 and `high`. It has no arrows."""
    state_values = np.full(table.mdp.state_count, np.nan)
    if states is not None and values is not None:
        np.fmax.at(state_values, states, values)
    finite_values = state_values[np.isfinite(state_values)]
    low, high = round_down(finite_values.min(initial=0)), round_up(finite_values.max(initial=high))
    return ScalarField(state_values, ColorScale(low, high or float(low == 0)), None)


class TraceView(MechanismView):
    name = storage_key = "trace"
    title = "Trace, z"

    def compute_field(self, table: Table, progress: Progress | None) -> ScalarField:
        if not isinstance(trace := progress and describe_mechanism(progress), Trace):
            return _create_field(table)
        is_drawn = np.abs(trace.eligibilities) >= _MIN_DRAWN_ELIGIBILITY
        return _create_field(table, trace.states[is_drawn], np.abs(trace.eligibilities[is_drawn]), high=1)


class WindowView(MechanismView):
    name = storage_key = "window"
    title = "Window, steps back"

    def compute_field(self, table: Table, progress: Progress | None) -> ScalarField:
        if not isinstance(window := progress and describe_mechanism(progress), Window):
            return _create_field(table)
        return _create_field(table, window.states, np.arange(len(window), 0.0, -1), table.problem.settings.n_steps)


class ReturnView(MechanismView):
    """At one visit to each state. Until the episode ends, the return is of the rewards so far."""

    name, storage_key = "return", "episode"
    title = "Return, G"

    def compute_field(self, table: Table, progress: Progress | None) -> ScalarField:
        if not isinstance(episode := progress and describe_mechanism(progress), Episode):
            return _create_field(table)
        times = episode.select_visits(episode.states)
        return _create_field(table, episode.states[times], self.get_step_values(episode)[times])

    def get_step_values(self, episode: Episode) -> Floats:
        """Return the value to draw for each step of `episode`."""
        return episode.returns


class RatioView(ReturnView):
    name, storage_key = "ratio", "mean_ratios"
    title = "Importance ratio, ρ"

    def get_step_values(self, episode: Episode) -> Floats:
        return episode.ratio_products


class ModelView(MechanismView):
    name = storage_key = "model"
    title = "Model; untried count"
    shows_model = True

    def compute_field(self, table: Table, progress: Progress | None) -> ScalarField:
        if not isinstance(model := progress and describe_mechanism(progress), LearnedModel):
            return _create_field(table)
        mdp = table.mdp
        counts = mdp.reduce_by_state(np.add, 1.0 - model.known_mask, 0)
        states = np.flatnonzero(counts < mdp.action_counts)
        return _create_field(table, states, counts[states], int(mdp.action_counts.max(initial=0)))


class BonusView(MechanismView):
    name, storage_key = "bonus", "model"
    title = "Largest bonus, κ√τ"

    def applies_to(self, problem: Problem) -> bool:
        return KAPPA in problem.learner_class.parameters

    def compute_field(self, table: Table, progress: Progress | None) -> ScalarField:
        if not isinstance(model := progress and describe_mechanism(progress), LearnedModel):
            return _create_field(table)
        return _create_field(table, table.mdp.pair_states, model.bonuses)


class PriorityView(MechanismView):
    name, storage_key = "priority", "queue"
    title = "Priority"

    def compute_field(self, table: Table, progress: Progress | None) -> ScalarField:
        if not (isinstance(model := progress and describe_mechanism(progress), LearnedModel) and model.queue):
            return _create_field(table)
        pairs = np.flatnonzero(model.queue.priorities)
        return _create_field(table, table.mdp.pair_states[pairs], model.queue.priorities[pairs])


class FirstTableView(LearnedValuesView):
    """Both tables converge to the exact one, and are drawn on the scale of their mean."""

    name, title = "q1", "Q₁ max"
    table_index: ClassVar[int] = 0
    layouts = MechanismView.layouts
    needs_agent = True

    def applies_to(self, problem: Problem) -> bool:
        return self.name in problem.learner_class.saved_attributes

    def compute_field(self, table: Table, progress: Progress | None) -> ScalarField:
        field, mdp = super().compute_field(table, progress), table.mdp
        if not isinstance(double := progress and describe_mechanism(progress), DoubleTables):
            return field
        q = double.tables[self.table_index]
        values = np.maximum(mdp.reduce_by_state(np.maximum, q, -np.inf), mdp.stop_values)
        own = ValueFunction(table.problem.reachability, values, q, table.value_function.learned_mask)
        return replace(field, values=np.where(np.isnan(field.values), np.nan, values), table=Table(table.problem, own))


class SecondTableView(FirstTableView):
    name, title = "q2", "Q₂ max"
    table_index = 1
