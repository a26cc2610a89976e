"""The exact answers that a chart overlays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gridq.engine.analysis.metrics.base import ReferenceLevel
from gridq.engine.analysis.metrics.registry import METRICS
from gridq.engine.analysis.panels import ReferenceLine
from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.core.arrays import Floats
from gridq.engine.core.traits import TargetPolicy
from gridq.engine.experiments.figures.plan import ChartPlan, Measurement, SeriesPlan, Shape
from gridq.engine.experiments.figures.quantities import get_selection
from gridq.engine.experiments.measures import MEASURES
from gridq.engine.training.batch import draw_rewards
from gridq.engine.training.problem import Problem
from gridq.engine.training.run import TrainingRun

_ESTIMATE_NAMES = ("start_value", "top", "value")
"""Their exact answer is the learner's fixed point."""
_BEST_MEASURE_NAMES = frozendict(path_moves="best_moves", path_return="best_return")
_MAX_SAMPLED_SEED_COUNT = 20_000
"""Beyond this, more seeds would delay the first curve, and not visibly move a level."""


@dataclass(frozen=True, eq=False, kw_only=True)
class PartialReference(ReferenceLine):
    """An exact answer that holds for only some of a chart's series. Its `label` names them."""

    name: str
    series_indices: Sequence[int]


def list_references(chart: ChartPlan) -> list[ReferenceLine]:
    """Return the distinct exact answers for the series of `chart`."""
    groups: dict[tuple[str, bytes], tuple[ReferenceLine, list[int]]] = {}
    for index, series in enumerate(chart.series):
        for line in _list_lines(series):
            groups.setdefault((line.label, np.round(line.y, 9).tobytes()), (line, []))[1].append(index)
    references = []
    for line, indices in groups.values():
        if len(indices) < len(chart.series):
            label = f"{line.label} ({'; '.join(chart.series[index].label for index in indices)})"
            line = PartialReference(label, line.y, line.x, name=line.label, series_indices=indices)
        references.append(line)
    return references


def _list_lines(series: SeriesPlan) -> list[ReferenceLine]:
    problem, measurement = series.problems[0], series.measurements[0]
    if series.shape is Shape.PROFILE:
        exact = None if problem.world.depends_on_seed else Table.try_solve(problem, problem.limit_policy)
        return [ReferenceLine("exact", exact.state_values[problem.mdp.has_actions], series.x)] if exact else []
    if series.shape is Shape.CURVE and measurement.axis == "steps":
        totals = _compute_best_totals(problem, measurement, series.x)
        if totals is not None:
            return [ReferenceLine("optimal policy", totals, series.x)]
    if not (first_levels := _list_levels(problem, measurement)):
        return []
    levels = [first_levels, *map(_list_levels, series.problems[1:], series.measurements[1:], strict=True)]
    lines = []
    for level in first_levels:
        values = np.array([next((each.value for each in row if each.name == level.name), np.nan) for row in levels])
        is_constant = np.allclose(values, level.value)
        lines.append(
            ReferenceLine(level.label, level.value) if is_constant else ReferenceLine(level.name, values, series.x)
        )
    return lines


def _list_levels(problem: Problem, measurement: Measurement) -> list[ReferenceLevel]:
    return [level for level in _compute_levels(problem, measurement) if level.name and np.isfinite(level.value)]


def _compute_levels(problem: Problem, measurement: Measurement) -> list[ReferenceLevel]:
    name = measurement.metric
    if problem.change_steps:
        return []
    if problem.world.depends_on_seed and name not in ("optimal", "wrong"):
        is_reward = name in ("reward", "returns", "mean_return", "policy_value")
        return [ReferenceLevel(_compute_best_reward(problem, measurement), "best")] if is_reward else []
    progress = Progress.from_run(TrainingRun(problem))
    if name in _BEST_MEASURE_NAMES:
        return [ReferenceLevel(MEASURES[_BEST_MEASURE_NAMES[name]](progress), "best")]
    if name == "policy_value":
        return [ReferenceLevel(progress.optimal.start_value, "best")] if progress.optimal else []
    if name in _ESTIMATE_NAMES and problem.learner_class.target_policy is TargetPolicy.EPSILON_GREEDY:
        return []  # It estimates the values of its own policy, which change.
    if name == "start_value":
        return [ReferenceLevel(progress.fixed_point.start_value, "exact")] if progress.fixed_point else []
    if name not in METRICS or not METRICS[name].applies_to(problem) or (name == "value" and not measurement.action):
        exact = progress.fixed_point if name == "value" else None
        return [ReferenceLevel(exact.state_values[get_selection(measurement, problem).state], "exact")] if exact else []
    levels = METRICS[name].get_levels(progress, get_selection(measurement, problem))
    epsilon = problem.behavior_epsilon.limit
    if (
        name == "returns"
        and levels
        and problem.settings.gamma == 1
        and 0 < epsilon < 1
        and not problem.settings.max_steps
    ):
        exploring = Table.try_solve(problem, epsilon)
        levels += [ReferenceLevel(exploring.start_value, "best ε-greedy")] if exploring else []
    return levels


def _compute_best_reward(problem: Problem, measurement: Measurement) -> float:
    """Return the mean, over the seeds of `measurement`, of the best action's reward in a single decision."""
    return float(draw_rewards(problem, measurement.seeds[:_MAX_SAMPLED_SEED_COUNT]).max(axis=1).mean())


def _compute_best_totals(problem: Problem, measurement: Measurement, steps: Floats) -> Floats | None:
    """Return the reward or the episodes that the optimal policy of each stage accumulates in `steps`."""
    if measurement.metric not in ("cumulative", "episodes_done") or problem.settings.random_starts:
        return None
    if problem.world.depends_on_seed:
        return steps * _compute_best_reward(problem, measurement) if measurement.metric == "cumulative" else None
    totals, starts = np.zeros(len(steps)), (0, *problem.change_steps)
    for start, stop in zip(starts, (*starts[1:], np.inf), strict=True):
        if (optimal := Table.try_solve(problem.at_step(start))) is None:
            return None
        episode = optimal.compute_expected_episode()
        if not episode.steps > 0:
            return None
        gain = episode.returns if measurement.metric == "cumulative" else 1
        totals += (steps.clip(start, stop) - start) * gain / episode.steps
    return totals if np.isfinite(totals).all() else None
