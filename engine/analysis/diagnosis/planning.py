"""Why a planner's values are not the exact ones, with advice that a trial run has checked."""

import math
from collections.abc import Iterator
from typing import Any

from gridq.engine.analysis import planning
from gridq.engine.analysis.diagnosis.base import Cause, Diagnosis
from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.core.numbers import format_count, format_number
from gridq.engine.core.traits import TargetPolicy
from gridq.engine.planners.policy_iteration import PolicyIteration
from gridq.engine.training.problem import Problem
from gridq.engine.training.run import TrainingRun

_MAX_TRIAL_OUTCOME_COUNT = 500_000_000
"""The outcomes that one trial may read: about a second of work."""


def diagnose_plan(progress: Progress, exact: Table) -> Diagnosis:
    """Return why the planner in `progress` has not reached the `exact` table."""
    problem, errors = progress.problem, planning.compute_relative_errors(progress)
    assert errors is not None
    state = problem.path_origin if errors[problem.path_origin] > errors.max() / 2 else int(errors.argmax())
    actual, expected = _format_distinctly(progress.table.state_values[state], exact.state_values[state])
    symptom = f"At {problem.world.format_state(state)} its value is {actual}; the exact one is {expected}."
    unit = "iterations" if problem.settings.backups is None else "backups"
    is_abandoned = progress.state.step_count >= planning.get_backup_limit(problem)
    trial = progress if is_abandoned or planning.has_stalled(progress) else _run_trial(problem)
    is_verified, has_stalled = planning.has_accurate_values(trial), planning.has_stalled(trial)
    if is_verified or not (is_abandoned or has_stalled):
        budget = max(trial.state.work_counts[unit], progress.state.work_counts[unit], 1) * (1 if is_verified else 10)
        return Diagnosis(
            Cause.NOT_PROPAGATED, state, symptom, _describe_shortfall(progress), {unit: budget}, is_verified
        )
    if has_stalled and problem.settings.gamma == 1:
        cause = Cause.FIXED_POINT
        evidence = "At gamma 1 a cycle that pays nothing gives the Bellman equation many solutions; it finds another."
    else:
        cause, residual = Cause.HORIZON, format_number(progress.residual)
        evidence = f"At this gamma a sweep hardly shrinks the error; the Bellman residual is {residual}."
    for candidate in _iterate_candidates(problem):
        if planning.has_accurate_values(trial := _run_trial(problem.with_changes(**candidate))):
            if (limit := getattr(problem.settings, unit)) is not None and limit < trial.state.work_counts[unit]:
                candidate[unit] = trial.state.work_counts[unit]
            return Diagnosis(cause, state, symptom, evidence, candidate, is_verified=True)
    return Diagnosis(cause, state, symptom, evidence, {})


def _iterate_candidates(problem: Problem) -> Iterator[dict[str, Any]]:
    """Yield changes that may help, the smallest first."""
    if problem.settings.initial_q:
        yield {"initial_q": 0.0}
    if problem.learner_class.target_policy is TargetPolicy.GREEDY and problem.learner_class is not PolicyIteration:
        yield {"algo": PolicyIteration.name}
    if problem.settings.gamma > 0.9:
        yield {"gamma": 0.9}


def _describe_shortfall(progress: Progress) -> str:
    iterations = format_count(progress.state.episode_count, "iteration")
    if progress.planner and progress.planner.get_improved_policy():
        return f"After {iterations} it has not yet evaluated an optimal policy."
    return f"A backup looks only one move ahead, and after {iterations} the values are still changing."


def _format_distinctly(value: float, other: float) -> tuple[str, str]:
    texts = format_number(value) if value > -math.inf else "-∞", format_number(other)
    return texts if texts[0] != texts[1] else (f"{value:.9g}", f"{other:.9g}")


def _run_trial(problem: Problem) -> Progress:
    """Return a new run on `problem` when it is accurate, has stalled, or has used up a trial's work."""
    run, mdp = TrainingRun(problem), problem.mdp
    sweep_count = _MAX_TRIAL_OUTCOME_COUNT // max(len(mdp.next_states), 1000)
    limit = sweep_count * int(mdp.has_actions.sum())
    while True:
        run.advance_to(limit, planning.get_next_check(run.episodes))
        progress = Progress(problem, run.state)
        if run.updates >= limit or planning.has_accurate_values(progress) or planning.has_stalled(progress):
            return progress
