"""The steps or episodes at which a figure samples its runs."""

import numpy as np

from gridq.engine.analysis.metrics.registry import METRICS
from gridq.engine.core.errors import InputError
from gridq.engine.experiments.budget import UNLIMITED, Budget, get_budget_names
from gridq.engine.experiments.figures.plan import Measurement
from gridq.engine.experiments.figures.quantities import BACKUPS_TO_PATH, get_metric, has_final_value, is_rate
from gridq.engine.training.problem import Problem

_COUNTER_POINT_COUNT, _TABLE_POINT_COUNT, _SLOW_POINT_COUNT = 1000, 100, 25
_FINAL_FRACTION = 0.1
"""The last value of a rate is its mean over this part of a run."""


def plan_curve(
    measurement: Measurement, problem: Problem, x_name: str | None, point_count: int | None, is_logarithmic: bool
) -> Measurement:
    """Return `measurement` with at most `point_count` points along the budget of `problem`, preferably `x_name`.

    They are evenly spaced, or geometrically if `is_logarithmic`.
    """
    if measurement.metric == BACKUPS_TO_PATH:
        raise InputError(f"metric {BACKUPS_TO_PATH} is one number for each run; set x to a varied setting")
    measurement = _set_axis(measurement, problem, x_name)
    count, point_count = measurement.points[-1], point_count or _get_default_point_count(measurement)
    if is_logarithmic:
        points = sorted({*map(round, np.geomspace(1, count, point_count)[:-1].tolist()), count})
        return measurement._replace(points=tuple(points))
    stride = -(-count // point_count)
    first_point = stride if is_rate(measurement, problem) else 0  # A rate has no value before the first step.
    return measurement._replace(points=(*range(first_point, count, stride), count))


def plan_summary(measurement: Measurement, problem: Problem, is_mean: bool) -> Measurement:
    """Return `measurement` with the points that give its last value on `problem`, or its mean if `is_mean`."""
    has_budget = Budget.from_problem(problem) != UNLIMITED
    if measurement.metric == BACKUPS_TO_PATH or (has_final_value(measurement) and not (has_budget or is_mean)):
        return measurement
    measurement = _set_axis(measurement, problem, None)
    count = measurement.points[-1]
    if is_rate(measurement, problem):
        return measurement if is_mean else measurement._replace(points=(int(count * (1 - _FINAL_FRACTION)), count))
    points = plan_curve(measurement, problem, None, None, False).points[1:] if is_mean else (count,)
    return measurement._replace(points=points)


def _set_axis(measurement: Measurement, problem: Problem, x_name: str | None) -> Measurement:
    """Return `measurement` with one point, at the end of the budget of `problem`."""
    (step_name, episode_name), budget = get_budget_names(problem), Budget.from_problem(problem)
    if budget == UNLIMITED:
        raise InputError(f"metric {measurement.metric} needs runs of one length; set {episode_name} or {step_name}")
    has_steps, has_episodes = budget.updates != UNLIMITED.updates, budget.episodes != UNLIMITED.episodes
    is_by_episode = has_episodes and not (has_steps and x_name == step_name)
    if not (count := budget.episodes if is_by_episode else budget.updates):
        raise InputError(f"{episode_name if is_by_episode else step_name} must be at least 1 for a metric, got 0")
    if is_by_episode and not (problem.learner_class.is_planner or problem.can_end_episodes):
        raise InputError("no episode ends in this world; set steps instead, or max_steps")
    return measurement._replace(axis="episodes" if is_by_episode else "steps", points=(count,))


def _get_default_point_count(measurement: Measurement) -> int:
    metric, name = get_metric(measurement), measurement.metric
    # By step, most intervals between close points would hold the end of no episode.
    is_sparse = measurement.axis == "steps" and name in METRICS and METRICS[name].is_per_episode
    if metric.create_probe is None or is_sparse:
        return _SLOW_POINT_COUNT
    return _TABLE_POINT_COUNT if metric.measure else _COUNTER_POINT_COUNT
