"""Why a state is still wrong, from what the run has sampled."""

from typing import Any

import numpy as np

from gridq.engine.analysis.convergence import get_limit_values
from gridq.engine.analysis.diagnosis.base import Cause, Finding
from gridq.engine.analysis.diagnosis.mechanisms import find_mechanism_cause
from gridq.engine.analysis.forecast import Forecast, forecast_prediction
from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.core.numbers import format_compact, format_count, format_number, round_to_one_digit
from gridq.engine.core.schedule import Schedule
from gridq.engine.core.traits import TargetPolicy
from gridq.engine.learners.exploration import SOFTMAX, UCB


def find_cause(progress: Progress, exact: Table, state: int) -> Finding:
    """Return why the table in `progress` differs from `exact` at `state`."""
    if finding := find_mechanism_cause(progress, exact, state):
        return finding
    if finding := _find_episode_cause(progress, exact) or _find_model_cause(progress, exact):
        return finding
    if finding := _find_sampling_cause(progress, exact, state):
        return finding
    problem, learned_value, exact_value = (
        progress.problem,
        progress.table.state_values[state],
        get_limit_values(exact)[state],
    )
    learned_text = f"{learned_value:.4g}" if np.isfinite(learned_value) else "no route"
    values = f"the table says {learned_text} there, and the exact value is {exact_value:.4g}"
    is_maximizing = problem.learner_class.target_policy is TargetPolicy.GREEDY and not problem.has_exact_updates
    if is_maximizing and learned_value > max(exact_value, problem.settings.initial_q):
        evidence = f"The largest of several noisy estimates tends to be too high: {values}."
        has_constant_alpha = problem.settings.alpha.is_constant
        return Finding(Cause.MAXIMIZATION_BIAS, evidence, problem.get_defaults("alpha") if has_constant_alpha else {})
    return Finding(Cause.NOT_PROPAGATED, f"The values have not spread this far: {values}.", {})


def has_found_goal(progress: Progress) -> bool:
    """Return whether the run in `progress` has been to a goal, or has none."""
    goal_mask = progress.problem.mdp.goal_mask
    return bool(progress.state.counters["goal_count"] or progress.visit_counts[goal_mask].any() or not goal_mask.any())


def _find_episode_cause(progress: Progress, exact: Table) -> Finding | None:
    problem, settings = progress.problem, progress.problem.settings
    if problem.task.path_measure is None:
        return None
    best = exact.compute_path(problem.path_origin)
    is_truncated = settings.max_steps > 0 and not settings.random_starts
    if is_truncated and settings.max_steps < best.moves:
        counts = f"episodes are truncated at {settings.max_steps:,} moves, and the best path takes {best.moves:,}"
        return Finding(Cause.STEP_LIMIT, f"The step limit is too short: {counts}.", {"max_steps": 0})
    if not has_found_goal(progress):
        steps = format_count(progress.state.step_count, "step")
        evidence = f"The goal was never reached in {steps}, so nothing points to it yet."
        return Finding(Cause.GOAL_NOT_REACHED, evidence, {"max_steps": 0} if is_truncated else {})
    return None


def _find_model_cause(progress: Progress, exact: Table) -> Finding | None:
    """For a learner of V, what the model says that no amount of training within the limit would fix."""
    problem = progress.problem
    if problem.learner_class.estimates_action_values:
        return None
    forecast = forecast_prediction(exact)
    if not forecast.is_feasible:
        return _describe_forecast(forecast, exact)
    if problem.settings.alpha.is_constant and progress.state.step_count > forecast.step_count:
        alpha, error = problem.settings.alpha.scale, format_number(progress.error)
        evidence = f"At a constant alpha of {alpha:g} the latest samples always count, so the error stays near {error}."
        return Finding(Cause.ALPHA, evidence, problem.get_defaults("alpha"))
    return None


def _describe_forecast(forecast: Forecast, exact: Table) -> Finding:
    problem = exact.problem
    need = f"by the model, learning every value could take {_format_estimate(forecast.step_count)} steps"
    if forecast.rarest_share * problem.world.size < 0.01 and not problem.settings.random_starts:
        state, interval = problem.world.format_state(forecast.rarest_state), _format_estimate(1 / forecast.rarest_share)
        evidence = f"A random walk is at {state} once in about {interval} steps; {need}."
        return Finding(Cause.UNDERSAMPLED, evidence, {"random_starts": True})
    if forecast.settling_step_count == forecast.step_count and problem.settings.alpha.get_value(1, 1) < 0.1:
        return Finding(Cause.ALPHA, f"Alpha is too small: {need}.", problem.get_defaults("alpha"))
    evidence = f"A return sums up to {_format_estimate(forecast.horizon)} random moves on average; {need}."
    return Finding(Cause.HORIZON, evidence, {"gamma": 0.9} if problem.settings.gamma > 0.9 else {})


def _format_estimate(count: float) -> str:
    count = round_to_one_digit(count)
    return f"{count:,.0f}" if count < 1e15 else format_compact(count)


def _find_sampling_cause(progress: Progress, exact: Table, state: int) -> Finding | None:
    """Examine the step size and the sample count of the less tried of the learned and the best action."""
    problem, learner, schedule = progress.problem, progress.state.learner, progress.problem.settings.alpha
    pair = min(progress.table.policy[state], exact.policy[state], key=lambda pair: progress.action_visit_counts[pair])
    if learner.estimates_action_values:
        sample_count = int(progress.action_visit_counts[pair])
        action = problem.world.describe_action(problem.mdp.actions[pair]).removeprefix("to ")
        subject = f"The action was hardly tried: there, {action} was"
        detail = f"tried {format_count(sample_count, 'time')}" if sample_count else "never tried"
    else:
        sample_count = int(learner.v.update_counts[state])
        subject, detail = "The state was hardly visited: it was", f"updated {format_count(sample_count, 'time')}"
    alpha = schedule.get_value(progress.state.schedule_episode, max(sample_count, 1))
    larger_alpha = {"alpha": Schedule(0.5)} if problem.has_exact_updates else problem.get_defaults("alpha")
    if alpha == 0:
        return Finding(Cause.ALPHA, "Alpha is 0, so nothing that the agent tries is learned.", larger_alpha)
    is_fluctuating = (schedule.is_constant and alpha >= 0.15) or not _is_lagging(progress, exact, state)
    if not problem.has_exact_updates and sample_count * alpha >= 5 and is_fluctuating:
        if alpha < 0.05 and not schedule.is_constant:
            samples = f"{sample_count:,} random targets there are too few for the accuracy needed"
            return Finding(Cause.UNDERSAMPLED, f"The estimate is still noisy: {samples}.", {})
        weights = f"at {alpha:.2g}, the latest of {sample_count:,} samples outweigh the rest"
        return Finding(
            Cause.ALPHA, f"Alpha is too large for its random targets: {weights}.", problem.get_defaults("alpha")
        )
    initial_weight = (1 - alpha) ** sample_count if schedule.is_constant else 1 / (1 + sample_count)
    is_neglected = sample_count < 3 and progress.visit_counts[state] > 20 * (sample_count + 1)
    if initial_weight <= 0.05 and not is_neglected:
        return None
    is_biased = sample_count > 0 and initial_weight > 0.05 and schedule.is_constant
    if is_biased:
        detail += f", and at alpha {alpha:.2g} still holds {initial_weight:.0%} of its initial value"
    more_exploration = _increase_exploration(progress) if is_neglected else {}
    suggestion = larger_alpha if is_biased and alpha < 0.5 else more_exploration
    return Finding(Cause.UNDERSAMPLED, f"{subject} {detail}.", suggestion)


def _increase_exploration(progress: Progress) -> dict[str, Any]:
    problem = progress.problem
    if problem.exploration == UCB:
        return {"ucb_c": 10 * problem.settings.ucb_c or 1}
    if problem.exploration == SOFTMAX:
        return {"temperature": Schedule(10 * problem.settings.temperature.get_value(1, 1) or 1)}
    return {"epsilon": Schedule(0.5)} if progress.epsilon < 0.5 else {}


def _is_lagging(progress: Progress, exact: Table, state: int) -> bool:
    """Return whether the value of `state` is still over a tenth short on its way from the initial to the exact one."""
    initial, learned = progress.problem.settings.initial_q, progress.table.state_values[state]
    return bool(abs(learned - initial) < 0.9 * abs(get_limit_values(exact)[state] - initial))
