"""A planner's progress and result in words, for both the app and the commands."""

import numpy as np

from gridq.engine.analysis import planning
from gridq.engine.analysis.progress import Progress
from gridq.engine.core.numbers import format_count
from gridq.engine.core.traits import TargetPolicy
from gridq.engine.planners.base import Planner
from gridq.engine.planners.improved_policy import ImprovedPolicy
from gridq.engine.planners.policy_iteration import MAX_SWEEP_COUNT
from gridq.engine.training.policy_conversion import describe_policy
from gridq.tui.rendering.backup import format_term

_MAX_LISTED_IMPROVEMENT_COUNT = 12


def format_work(progress: Progress) -> str:
    """Return the iterations and backups that the planner in `progress` has done."""
    state = progress.state
    return f"{format_count(state.episode_count, 'iteration')} ({format_count(state.step_count, 'backup')})"


def describe_convergence(progress: Progress, is_converged: bool) -> str:
    """Return, in a sentence or two, whether the planner in `progress` `is_converged`."""
    problem, iterations = progress.problem, format_count(progress.state.episode_count, "iteration")
    if (exact := progress.fixed_point) is None:
        return f"Not converged: stopped after {iterations}, since {problem.no_answer_reason}."
    if not is_converged:
        if planning.has_stalled(progress):
            return f"Not converged: after {iterations} the values have stopped changing, but are not the exact ones."
        return f"Not converged: after {iterations} a value is still off by {format_term(_find_max_error(progress))}."
    subject = "the optimal values"
    if problem.learner_class.target_policy is TargetPolicy.GIVEN:
        subject = f"the values of {describe_policy(problem.settings.policy, problem.world)}"
    text = f"Converged: these are {subject}, to {planning.ACCURACY_DIGIT_COUNT} digits or more."
    if unbounded_count := int(np.count_nonzero(problem.mdp.has_actions & ~np.isfinite(exact.state_values))):
        return f"{text} That leaves out {format_count(unbounded_count, 'state')} with no finite value."
    return text


def _find_max_error(progress: Progress) -> float:
    assert progress.fixed_point
    values, exact_values = progress.table.state_values, progress.fixed_point.state_values
    mask = progress.problem.mdp.has_actions & np.isfinite(exact_values)
    return float(np.abs(values[mask] - exact_values[mask]).max(initial=0))


def describe_improvements(policy: ImprovedPolicy, iteration_count: int) -> str:
    """Return how many states each of the `iteration_count` improvements of `policy` changed."""
    counts = [f"{count:,}" for count in policy.change_counts[: min(iteration_count, _MAX_LISTED_IMPROVEMENT_COUNT)]]
    return f"states whose action changed: {', '.join(counts)}{', …' * (iteration_count > len(counts))}"


def describe_phase(progress: Progress, planner: Planner, change_step: int) -> tuple[str, str]:
    """Return a headline and a sentence on what `planner` is doing in `progress`.

    `change_step` is the backup count at the last live change, or 0.
    """
    state, noun = progress.state, progress.problem.world.state_noun
    if not state.step_count:
        initial_value = format_term(planner.initial_value)
        return f"Every value starts at {initial_value}.", f"n backs up one {noun}, N does a whole iteration."
    if state.step_count == change_step:
        return "Changed.", "The next sweep goes on from these values."
    number = state.episode_count + (not planner.is_between_iterations)
    if policy := planner.get_improved_policy():
        return _describe_policy_iteration(planner, policy, number)
    position = (
        " is done" if planner.is_between_iterations else f": {planner.v.position[0]:,} of {len(planner.states):,}"
    )
    headline = f"Iteration {number:,}{position}."
    if planner.get_averaged_policy() is not None:
        return headline, f"Each {noun} takes the policy's mean of its actions."
    settings = progress.problem.settings
    if settings.in_place or settings.initial_q or change_step or not planner.is_between_iterations:
        return headline, f"Each {noun} takes the value of its best action."
    return headline, f"Each value is the best expected return of {format_count(number, 'move')}."


def _describe_policy_iteration(planner: Planner, policy: ImprovedPolicy, number: int) -> tuple[str, str]:
    if not policy.is_improving:
        sweep_number = policy.sweep_count + (planner.v.position[0] < len(planner.states))
        return f"Evaluation {number:,}, sweep {sweep_number:,}.", "The policy is fixed; V moves toward its values."
    count = policy.change_count
    if not planner.is_between_iterations:
        if policy.was_solved and policy.sweep_count >= MAX_SWEEP_COUNT:
            return f"Improvement {number:,}.", f"{count:,} changed so far. V was solved after {MAX_SWEEP_COUNT} sweeps."
        return f"Improvement {number:,}.", f"V is fixed; actions turn greedy. {count:,} changed so far."
    if count:
        return f"Improvement {number:,} is done.", f"It changed the action of {format_count(count, 'marked state')}."
    return f"Improvement {number:,} is done.", "No action changed: the policy is stable."
