"""How often the agent chooses well in the start state, as in Sutton and Barto's figures 2.2 and 6.5."""

from functools import partial
from typing import Any, ClassVar

import numpy as np

from gridq.engine.analysis.convergence import has_all_states_task
from gridq.engine.analysis.metrics.base import Metric, MetricSeries, ReferenceLevel, Selection, measure_checkpoints
from gridq.engine.analysis.progress import Progress
from gridq.engine.core.arrays import Ints
from gridq.engine.training.problem import Problem
from gridq.engine.training.timeline import Timeline

_WINDOW_FRACTION, _MIN_WINDOW = 0.2, 20
"""Each point is a share of the latest fifth of the choices, or of at least 20."""


class OptimalActionShare(Metric):
    name = "optimal"
    title = "% optimal action"
    counts_optimal: ClassVar[bool] = True

    def applies_to(self, problem: Problem) -> bool:
        is_control = has_all_states_task(problem) and problem.learner_class.estimates_action_values
        return is_control and len(problem.mdp.start_states) == 1 and len(_get_start_pairs(problem)) > 1

    def compute_series(self, timeline: Timeline[Any], selection: Selection) -> MetricSeries:
        totals = measure_checkpoints(timeline, "start_choices", partial(self._count_choices, is_total=True)).values
        series = measure_checkpoints(timeline, self.name, self._count_choices)
        # A change of the world can discard counts.
        totals = np.maximum.accumulate(totals)
        windows = np.minimum(np.maximum(totals * _WINDOW_FRACTION, _MIN_WINDOW), totals)
        counts = series.values - np.interp(totals - windows, totals, series.values)
        return series._replace(values=(100 * counts / np.where(windows > 0, windows, np.nan)).clip(0, 100))

    def _count_choices(self, progress: Progress, is_total: bool = False) -> float | None:
        pairs = _get_start_pairs(progress.problem) if is_total else self._find_counted_pairs(progress)
        return None if pairs is None else float(progress.action_visit_counts[pairs].sum())

    def _find_counted_pairs(self, progress: Progress) -> Ints | None:
        pairs, optimal = _get_start_pairs(progress.problem), progress.optimal
        return None if optimal is None else pairs[optimal.greedy_mask[pairs] == self.counts_optimal]

    def get_title(self, progress: Progress, selection: Selection) -> str:
        problem, pairs = progress.problem, self._find_counted_pairs(progress)
        world, mdp = problem.world, problem.mdp
        if mdp.state_count == 1:
            return self.title
        is_named = not self.counts_optimal and pairs is not None and len(pairs) == 1
        subject = f"% {world.format_action(mdp.actions[pairs[0]])}" if pairs is not None and is_named else self.title
        return f"{subject} from {world.format_state(mdp.start_states[0])}"

    def get_levels(self, progress: Progress, selection: Selection) -> list[ReferenceLevel]:
        """The share for an agent that knows the optimal actions, and explores with the final epsilon."""
        problem, pairs = progress.problem, self._find_counted_pairs(progress)
        if pairs is None:
            return []
        epsilon = problem.behavior_epsilon.limit
        share = epsilon * len(pairs) / len(_get_start_pairs(problem)) + (1 - epsilon) * self.counts_optimal
        return [ReferenceLevel(100 * share, "best")]


class WrongActionShare(OptimalActionShare):
    name = "wrong"
    title = "% suboptimal action"
    counts_optimal = False

    def applies_to(self, problem: Problem) -> bool:
        return super().applies_to(problem) and problem.mdp.state_count > 1


def _get_start_pairs(problem: Problem) -> Ints:
    return np.array(problem.mdp.get_pairs(problem.mdp.start_states[0]), np.int64)
