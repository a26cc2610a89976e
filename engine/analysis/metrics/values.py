"""Metrics of the table's values."""

from typing import Any

import numpy as np

from gridq.engine.analysis.metrics.base import (
    Metric,
    MetricSeries,
    ReferenceLevel,
    Selection,
    TableMetric,
    measure_checkpoints,
)
from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.core.numbers import format_compact
from gridq.engine.training.problem import Problem
from gridq.engine.training.timeline import Timeline


class RmsError(TableMetric):
    name = "error"
    title = "Error against exact (RMS)"

    def applies_to(self, problem: Problem) -> bool:
        return True

    def measure_progress(self, progress: Progress) -> float:
        return progress.error

    def get_levels(self, progress: Progress, selection: Selection) -> list[ReferenceLevel]:
        return [ReferenceLevel(0)]


class CorrectActionShare(TableMetric):
    name = "right"
    title = "Share of best moves"

    def applies_to(self, problem: Problem) -> bool:
        return True

    def measure_progress(self, progress: Progress) -> float | None:
        return progress.share_right

    def get_levels(self, progress: Progress, selection: Selection) -> list[ReferenceLevel]:
        return [ReferenceLevel(1, "all =")]


class MaxValue(TableMetric):
    name = "top"
    title = "Largest Qmax"

    def measure_progress(self, progress: Progress) -> float:
        return progress.max_value

    def get_title(self, progress: Progress, selection: Selection) -> str:
        return self.title if progress.problem.learner_class.estimates_action_values else "Largest V"

    def get_levels(self, progress: Progress, selection: Selection) -> list[ReferenceLevel]:
        problem, settings, levels = progress.problem, progress.problem.settings, []
        if progress.reference and problem.evaluation_mask.any():
            exact_maximum = float(progress.reference.state_values[problem.evaluation_mask].max())
            levels = [ReferenceLevel(exact_maximum, "exact")]
        if settings.endless and settings.gamma < 1 and (max_reward := problem.mdp.rewards.max()) > 0:
            name = f"ceiling {format_compact(max_reward)}/(1-γ) ="
            ceiling = ReferenceLevel(max_reward / (1 - settings.gamma), name)
            levels = [ceiling, *(level for level in levels if not np.isclose(level.value, ceiling.value))]
        return levels


class SelectedValue(Metric):
    name = "value"
    title = "One Q-value"
    needs_agent = False

    def compute_series(self, timeline: Timeline[Any], selection: Selection) -> MetricSeries:
        entry = _resolve_entry(Progress(timeline.run.problem, timeline.run.state), selection)
        return measure_checkpoints(timeline, self.name, lambda progress: _get_value(progress.table, entry), entry)

    def get_title(self, progress: Progress, selection: Selection) -> str:
        world, (state, action) = progress.problem.world, _resolve_entry(progress, selection)
        if action is None:
            return f"V{world.format_state(state)}"
        return f"Q of {world.format_action(action)} at {world.format_state(state)}"

    def get_levels(self, progress: Progress, selection: Selection) -> list[ReferenceLevel]:
        if progress.reference is None:
            return []
        return [ReferenceLevel(_get_value(progress.reference, _resolve_entry(progress, selection)), "exact")]


def _resolve_entry(progress: Progress, selection: Selection) -> Selection:
    """Default to the best action, or to the state's value if the learner has no action values."""
    mdp = progress.problem.mdp
    if not progress.problem.learner_class.estimates_action_values or not mdp.has_actions[selection.state]:
        return Selection(selection.state)
    if mdp.find_pair(*selection) is not None:
        return selection
    return Selection(selection.state, int(mdp.actions[(progress.reference or progress.table).policy[selection.state]]))


def _get_value(table: Table, entry: Selection) -> float:
    if entry.action is None:
        return float(table.state_values[entry.state])
    pair = table.mdp.find_pair(*entry)
    return np.nan if pair is None else float(table.action_values[pair])
