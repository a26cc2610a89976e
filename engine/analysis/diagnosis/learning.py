"""Diagnosing a run, and trying the advice before giving it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gridq.engine.analysis.convergence import Verdict, get_propagation_depth, has_converged, has_route, judge_progress
from gridq.engine.analysis.diagnosis.base import Diagnosis
from gridq.engine.analysis.diagnosis.causes import find_cause, has_found_goal
from gridq.engine.analysis.diagnosis.discount import diagnose_destination, diagnose_solution, diagnose_ties
from gridq.engine.analysis.diagnosis.planning import diagnose_plan
from gridq.engine.analysis.diagnosis.symptoms import find_symptom
from gridq.engine.analysis.forecast import forecast_prediction
from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.core.numbers import round_to_one_digit, round_up
from gridq.engine.core.traits import TargetPolicy
from gridq.engine.training.problem import Problem
from gridq.engine.training.run import TrainingRun
from gridq.engine.training.state import NO_LIMIT
from gridq.engine.worlds.tasks import WinGame
lazy from gridq.engine.analysis.diagnosis import custom

_MAX_TRIAL_STEP_COUNT = 50_000_000
"""The most training spent on verifying one suggestion: about a second."""
_FIRST_TRIAL_STEP_COUNT = 1_000_000


def diagnose_run(progress: Progress) -> Diagnosis | None:
    """Return what is wrong with the table in `progress`; None if nothing is, or if there is no exact answer."""
    problem, exact = progress.problem, progress.fixed_point
    if exact is None or problem.unreachable_reason or isinstance(problem.task, WinGame):
        return None
    has_path = problem.task.path_measure is not None
    if (verdict := judge_progress(progress)).is_learned:
        if problem.learner_class.target_policy is not TargetPolicy.GREEDY or not has_path:
            return None
        return (None if progress.table.path.reaches_goal else diagnose_solution(exact)) or diagnose_destination(exact)
    if progress.planner:
        return diagnose_plan(progress, exact)
    if problem.learner_class.is_custom:
        return _diagnose_custom(progress, exact)
    lacks_route = has_path and problem.learner_class.estimates_action_values and not has_route(progress.table, exact)
    if lacks_route and exact.ambiguous_state is not None and (verdict is Verdict.NO_ROUTE or has_found_goal(progress)):
        ties = diagnose_ties(exact, exact.ambiguous_state)
        verified = _verify_suggestion(progress, dict(ties.suggested_settings)) if ties.is_verified else None
        return replace(ties, suggested_settings=verified or ties.suggested_settings, is_verified=bool(verified))
    state, symptom = find_symptom(progress, exact)
    cause, evidence, suggestion = find_cause(progress, exact, state)
    candidates = list(_iterate_candidates(problem, suggestion))
    for candidate in candidates:
        if (verified := _verify_suggestion(progress, candidate)) is not None:
            return Diagnosis(cause, state, symptom, evidence, verified, is_verified=True)
    unit, spent = _get_spent_budget(progress)
    budget = max(10 * spent, _estimate_step_count(problem) if unit == "steps" else 0)
    return Diagnosis(cause, state, symptom, evidence, candidates[0] or {unit: int(round_to_one_digit(budget))})


def _diagnose_custom(progress: Progress, exact: Table) -> Diagnosis | None:
    """Trials of a user's code could take any time, so a built-in learner stands in for it."""
    nearest, (state, symptom) = custom.run_nearest_learner(progress), find_symptom(progress, exact)
    if diagnosis := custom.compare_with_nearest(progress, nearest, state, symptom):
        return diagnosis
    if not (diagnosis := diagnose_run(nearest)):
        return None
    evidence = f"The built-in {nearest.problem.learner_class.title} would not have learned by now either."
    suggestion = {
        name: value
        for name, value in diagnosis.suggested_settings.items()
        if not progress.problem.get_inapplicable_reason(name)
    }
    return Diagnosis(diagnosis.cause, state, symptom, evidence, suggestion)


def _estimate_step_count(problem: Problem) -> int:
    """Values propagate one move at a time over every pair."""
    return problem.mdp.pair_count * get_propagation_depth(problem)


def _iterate_candidates(problem: Problem, suggestion: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield `suggestion`, then ever larger changes. None names a value that is already in force."""
    extras: list[dict[str, Any]] = [{}]
    if problem.learner_class.estimates_action_values:
        extras.append(problem.get_defaults("alpha", "epsilon", "random_starts", "max_steps", "episodes"))
        del extras[-1]["episodes"]  # Naming it gives the defaults for training until learned.
    else:
        extras += [{"random_starts": True, "max_steps": 100}, {"gamma": min(problem.settings.gamma, 0.5)}]
    previous = None
    for extra in extras:
        suggestion = {
            name: value
            for name, value in (suggestion | extra).items()
            if getattr(problem.settings, name) != value and not problem.get_inapplicable_reason(name)
        }
        if suggestion != previous:
            yield (previous := suggestion)


def _get_spent_budget(progress: Progress) -> tuple[str, int]:
    state = progress.state
    if progress.problem.settings.episodes is not None and state.episode_count > 0:
        return "episodes", state.episode_count
    return "steps", max(state.step_count, 50)


def _verify_suggestion(progress: Progress, suggestion: dict[str, Any]) -> dict[str, Any] | None:
    """Return `suggestion`, with a larger budget if it needs one, if a trial run converges; otherwise None."""
    unit, spent = _get_spent_budget(progress)
    budgets: dict[str, Any] = {"steps": None, "episodes": None, unit: spent}  # Either count replaces the other.
    trial = TrainingRun(progress.problem.with_changes(**suggestion, **budgets))
    exact = Table.try_solve(trial.problem, trial.problem.limit_policy)
    if exact is None or not trial.can_move:
        return None
    if trial.problem.learner_class.estimates_action_values:
        if _estimate_step_count(trial.problem) > _MAX_TRIAL_STEP_COUNT / 2:
            return None
    elif not forecast_prediction(exact).is_feasible:
        return None
    step_limit = _MAX_TRIAL_STEP_COUNT // max(progress.state.backup_count // max(progress.state.step_count, 1), 1)
    has_budget = progress.problem.settings.steps is not None or unit == "episodes"
    budget = spent if has_budget or not suggestion else min(spent, _FIRST_TRIAL_STEP_COUNT)
    while trial.updates < step_limit and (unit == "episodes" or budget <= step_limit):
        trial.advance_to(*((step_limit, budget) if unit == "episodes" else (budget, NO_LIMIT)))
        if trial.problem.stage >= progress.problem.stage and has_converged(Progress(trial.problem, trial.state)):
            suggestion = suggestion | ({unit: budget} if budget > spent or not suggestion else {})
            step_budget = progress.problem.settings.steps
            is_cut_short = unit == "episodes" and step_budget is not None and step_budget < trial.updates
            return suggestion | ({"steps": int(round_up(trial.updates))} if is_cut_short else {})
        budget = int(round_up(budget * 1.2 + 1))
    return None
