"""Causes that lie in how a learner updates, recognized by the settings that it declares."""

import numpy as np

from gridq.engine.analysis.diagnosis.base import Cause, Finding
from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.core.numbers import format_count, round_to_one_digit, round_up
from gridq.engine.core.schedule import Schedule
from gridq.engine.learners.dyna_q_plus import KAPPA
from gridq.engine.learners.multi_step import TRACE
from gridq.engine.learners.off_policy_monte_carlo import SAMPLING
from gridq.engine.learners.prioritized_sweeping import THETA
from gridq.engine.solvers.softmax import SoftmaxPolicy, compute_softmax

_DIVERGENCE_FACTOR = 1e6
_MIN_SAMPLES_PER_PAIR = 30
"""Before this, too little training explains more."""
_STARVATION_FACTOR = 100
"""An action is starved if it has been tried this many times less often than the exact policy would try it."""


def find_mechanism_cause(progress: Progress, exact: Table, state: int) -> Finding | None:
    """Return what in the update rule keeps the table in `progress` from `exact` at `state`, if anything does."""
    problem, settings = progress.problem, progress.problem.settings
    parameters = problem.learner_class.parameters
    if _has_exploded(progress, exact) and TRACE in parameters and settings.trace == "accumulating":
        evidence = "The values have diverged: repeated visits raise α × trace above 2, so each update overshoots more."
        return Finding(Cause.DIVERGED, evidence, {"trace": "replacing"})
    if progress.has_diverged:
        return Finding(Cause.DIVERGED, "The values have diverged: they overflowed.", problem.get_defaults("alpha"))
    if progress.state.step_count < _MIN_SAMPLES_PER_PAIR * problem.mdp.pair_count:
        return None
    if finding := _find_starved_action(progress, exact):
        return finding
    if KAPPA in parameters and settings.kappa and _is_inflated(progress, exact, state):
        evidence = f"At kappa {settings.kappa:g}, the planning bonus of long-untried actions outweighs the rewards."
        return Finding(Cause.BONUS, evidence, {"kappa": round_to_one_digit(settings.kappa / 100)})
    if THETA in parameters and settings.theta > THETA.default:
        evidence = f"An error below theta, {settings.theta:g}, is never planned, so it waits for a real visit."
        return Finding(Cause.NOT_PROPAGATED, evidence, problem.get_defaults("theta"))
    if SAMPLING in parameters and problem.limit_policy != 1 and progress.epsilon > 0.1:
        episodes = format_count(progress.state.episode_count, "episode")
        evidence = (
            f"Acting at random with probability {progress.epsilon:.2g}, few of its {episodes} follow the policy "
            "to the end, so most importance ratios are near 0."
        )
        if _get_effective_share(progress) < 0.01:
            return Finding(Cause.IMPORTANCE_RATIOS, evidence, {"epsilon": Schedule(0.05)})
    return None


def _find_starved_action(progress: Progress, exact: Table) -> Finding | None:
    """Under softmax, an estimate many temperatures too low is almost never sampled, and so never corrected."""
    problem, mdp, counts = progress.problem, progress.problem.mdp, progress.action_visit_counts
    if not isinstance(policy := problem.limit_policy, SoftmaxPolicy):
        return None
    probabilities = compute_softmax(mdp, exact.action_values, policy.temperature)
    shortfalls = probabilities * progress.visit_counts[mdp.pair_states] / (counts + 1)
    pair, largest_value = int(shortfalls.argmax()), float(exact.action_values.max())
    if shortfalls[pair] < _STARVATION_FACTOR:
        return None
    state, action = int(mdp.pair_states[pair]), problem.world.describe_action(mdp.actions[pair]).removeprefix("to ")
    evidence = (
        f"At temperature {policy.temperature:g} an underestimated action is hardly ever selected, so it stays wrong: "
        f"at {problem.world.format_state(state)}, {action} was tried {format_count(int(counts[pair]), 'time')} in "
        f"{progress.visit_counts[state]:,} visits, where its probability should be {probabilities[pair]:.2g}."
    )
    optimistic_value = round_up(largest_value) if largest_value > 0 else 0.0
    if optimistic_value > problem.settings.initial_q:
        return Finding(Cause.UNDERSAMPLED, evidence, {"initial_q": optimistic_value})
    return Finding(Cause.UNDERSAMPLED, evidence, {"temperature": Schedule(10 * policy.temperature)})


def _has_exploded(progress: Progress, exact: Table) -> bool:
    mask = progress.problem.evaluation_mask & np.isfinite(exact.state_values)
    scale = np.abs(exact.state_values[mask]).max(initial=1) + abs(progress.problem.settings.initial_q)
    return progress.has_diverged or bool((np.abs(progress.table.state_values[mask]) > _DIVERGENCE_FACTOR * scale).any())


def _is_inflated(progress: Progress, exact: Table, state: int) -> bool:
    """Return whether the greedy action of `state` has been tried, and its value exceeds that of the best action."""
    pair = progress.table.policy[state]
    return bool(progress.action_visit_counts[pair] and progress.table.action_values[pair] > exact.state_values[state])


def _get_effective_share(progress: Progress) -> float:
    """Estimate the fraction of returns that count: one over the second moment of the ratio of a mean episode."""
    problem, mdp, counts = progress.problem, progress.problem.mdp, progress.visit_counts
    target = problem.policy_probabilities
    behavior = (1 - progress.epsilon) * target + progress.epsilon * mdp.uniform_probabilities
    log_moments = np.log(mdp.reduce_by_state(np.add, target**2 / behavior, 1))
    return float(np.exp(-(counts @ log_moments) / max(progress.state.episode_count, 1)))
