"""What a table has learned, judged against the exact answer. Each task has its test."""

from enum import Enum, auto
from functools import singledispatch

import numpy as np

from gridq.engine.analysis import planning
from gridq.engine.analysis.game_outcomes import GameOutcomes
from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.core.arrays import Bools, Floats
from gridq.engine.core.mdp import CACHED_OUTCOME_COUNT
from gridq.engine.core.traits import TargetPolicy
from gridq.engine.training.problem import Problem
from gridq.engine.worlds.tasks import MaximizeReturn, ReachGoal, Task, WinGame

POLICY_TOLERANCE, VALUE_TOLERANCE = 0.01, 0.03
_EXACT_TOLERANCE, _ROUNDING_TOLERANCE = 1e-7, 1e-10
_GAME_TOLERANCE = 2e-4
"""Less than one lost game in a thousand costs."""
_MAX_REFINEMENT_BACKUP_COUNT = 100_000_000
"""Until then, a few seconds, a run with a good policy goes on while some state's value is inaccurate."""
_MIN_VISIT_SHARE = 0.005
"""Without random starts, a state that gets a smaller share of the steps is not worth waiting for."""


class Verdict(Enum):
    NOT_LEARNED = auto()
    NO_ROUTE = auto()
    """The values are right, but they tie, so they do not lead to the goal. More training cannot help."""
    ACCURATE_VALUES = auto()
    """Every state value is within `VALUE_TOLERANCE` of the range of the exact ones."""
    NEAR_OPTIMAL = auto()
    """The policy's exact value is within `POLICY_TOLERANCE` of the best."""
    OPTIMAL = auto()
    """The policy is a best one, and the start's value is within `VALUE_TOLERANCE`."""
    EXACT = auto()
    """The policy is a best one, and the values along it are exact."""

    @property
    def is_learned(self) -> bool:
        return self not in (Verdict.NOT_LEARNED, Verdict.NO_ROUTE)


def judge_progress(progress: Progress) -> Verdict:
    """Return what the table in `progress` has learned."""
    if progress.planner:
        return Verdict.EXACT if planning.has_accurate_values(progress) else Verdict.NOT_LEARNED
    problem, verdict = progress.problem, _judge_task(progress.problem.task, progress)
    if verdict is Verdict.OPTIMAL and _has_value_test(problem) and progress.fixed_point:
        return Verdict.EXACT if _has_exact_values(progress, progress.fixed_point) else verdict
    return verdict


def has_converged(progress: Progress) -> bool:
    """Return whether the table in `progress` counts as learned."""
    if progress.planner:
        return planning.has_accurate_values(progress)
    return _judge_task(progress.problem.task, progress).is_learned


def should_stop(progress: Progress, is_strict: bool = False) -> bool:
    """Return whether training can end at `progress`.

    That takes more than `has_converged` where more is cheap: exact values, if updates have no noise. If `is_strict`,
    they must be exact wherever a tie could lead, and climbing a table of V must reach the goal. Where there is
    no path and every state is a start, all state values must be accurate. So must those of the visited states
    where rewards have Gaussian noise, since a maximum of noisy estimates can hide behind a correct start value.
    """
    if progress.planner:
        return planning.is_planning_finished(progress)
    problem, exact = progress.problem, progress.fixed_point if _has_value_test(progress.problem) else None
    is_cheap = problem.has_exact_updates and (is_strict or not problem.learner_class.underestimates_values)
    if exact and is_cheap and not _has_exact_values(progress, exact, check_ties=is_strict):
        return False
    if exact and _needs_refinement(progress, exact):
        return False
    verdict = _judge_task(problem.task, progress)
    if exact and is_strict and verdict is Verdict.ACCURATE_VALUES:
        return has_route(progress.table, exact) or exact.ambiguous_state is not None
    return verdict is not Verdict.NOT_LEARNED


def get_propagation_depth(problem: Problem) -> int:
    """Return the largest number of moves over which a value in `problem` has to propagate."""
    if problem.mdp.can_terminate and not problem.settings.end_chance:
        return int(problem.reachability.termination_tree.distances.max())
    return sum(problem.world.shape)


def get_value_range(table: Table) -> float:
    """Return the range of the finite state values of `table`; if that is 0, their magnitude or else a reward's."""
    values = table.state_values[np.isfinite(table.state_values)]
    return float(np.ptp(values) or np.abs(values).max()) or _get_smallest_reward(table.problem)


def has_route(table: Table, exact: Table) -> bool:
    """Return whether the path of `table` from the start reaches the goal, if that of `exact` does."""
    start = int(table.mdp.start_states[0])
    return table.compute_path(start).reaches_goal or not exact.compute_path(start).reaches_goal


def has_good_policy(progress: Progress, exact: Table) -> bool:
    """Return whether the exact value of the policy in `progress` is near enough that of the one in `exact`."""
    problem, best_value = progress.problem, exact.start_value
    tolerance = _ROUNDING_TOLERANCE if problem.has_exact_updates else POLICY_TOLERANCE
    rounding_error = _ROUNDING_TOLERANCE * _get_cancelling_reward(problem)
    if not best_value - progress.target_policy_value <= tolerance * abs(best_value) + rounding_error:
        return False
    if isinstance(problem.task, ReachGoal) or not problem.settings.random_starts:
        return True
    # With no goal and no start of its own, every state matters as much as the first.
    mask = problem.evaluation_mask & np.isfinite(exact.state_values)
    losses = exact.state_values[mask] - progress.target_policy_values[mask]
    return bool(losses.sum() <= tolerance * np.abs(exact.state_values[mask]).sum() + rounding_error * len(losses))


def has_all_states_task(problem: Problem) -> bool:
    """Return whether `problem` is about the values of all its states, and has no path or game to report."""
    return isinstance(problem.task, MaximizeReturn) and problem.task.path_measure is None


def _has_value_test(problem: Problem) -> bool:
    return not isinstance(problem.task, WinGame)


@singledispatch
def _judge_task(task: Task, progress: Progress) -> Verdict:
    problem, exact = progress.problem, progress.fixed_point
    if exact is None or progress.has_diverged:
        return Verdict.NOT_LEARNED
    if not problem.learner_class.estimates_action_values:
        is_accurate = np.nanmax(np.abs(progress.errors), initial=0) <= VALUE_TOLERANCE * get_value_range(exact)
        return Verdict.ACCURATE_VALUES if is_accurate else Verdict.NOT_LEARNED
    if not (problem.learner_class.has_biased_values or find_accurate_start_values(progress.table.start_value, exact)):
        return Verdict.NOT_LEARNED
    if isinstance(task, ReachGoal) and not has_route(progress.table, exact):
        is_final = exact.ambiguous_state is not None and (
            not problem.has_exact_updates or _has_exact_values(progress, exact)
        )
        return Verdict.NO_ROUTE if is_final else Verdict.NOT_LEARNED
    if not has_good_policy(progress, exact):
        return Verdict.NOT_LEARNED
    return Verdict.OPTIMAL if problem.has_exact_updates else Verdict.NEAR_OPTIMAL


@_judge_task.register
def _judge_game(task: WinGame, progress: Progress) -> Verdict:
    problem, table, mdp = progress.problem, progress.table, progress.problem.mdp
    if not np.all(table.value_function.learned_mask):
        return Verdict.NOT_LEARNED
    outcomes = GameOutcomes(task, table.greedy_mask)
    meets_targets = all(outcomes.get_rates(name).win >= side.target_win_rate for name, side in task.sides.items())
    if meets_targets and outcomes.is_flawless:
        return Verdict.NEAR_OPTIMAL
    # Self-play and a mild loss reward have other optima, so compare with their own exact answer.
    exact = problem.solve_exactly()
    if mdp.discount_sign < 0:
        is_wrong = (table.greedy_mask & ~exact.greedy_mask)[problem.reachability.reachable_from_start[mdp.pair_states]]
        return Verdict.NOT_LEARNED if is_wrong.any() else Verdict.OPTIMAL
    best_value = mdp.average_over_starts(exact.state_values)
    if not best_value - table.policy_value <= _GAME_TOLERANCE * abs(best_value):
        return Verdict.NOT_LEARNED
    is_best_flawless = GameOutcomes(task, exact.greedy_mask).is_flawless
    return Verdict.NOT_LEARNED if is_best_flawless and not outcomes.is_flawless else Verdict.NEAR_OPTIMAL


def _has_exact_values(progress: Progress, exact: Table, check_ties: bool = False) -> bool:
    problem, mdp, table = progress.problem, progress.problem.mdp, progress.table
    smallest_reward = _get_smallest_reward(problem)

    def are_close(actual: Floats, expected: Floats) -> bool:
        # An absolute tolerance would accept 0 for a distant, heavily discounted reward.
        scales = np.where(expected == 0, smallest_reward, min(smallest_reward, _get_cancelling_reward(problem)))
        with np.errstate(invalid="ignore"):
            is_close = np.isclose(actual, expected, _EXACT_TOLERANCE, _EXACT_TOLERANCE * scales)
        return bool(is_close[np.isfinite(expected)].all())

    if not are_close(table.state_values[mdp.start_states], exact.state_values[mdp.start_states]):
        return False
    if problem.settings.random_starts:
        state_mask = problem.evaluation_mask & np.isfinite(exact.state_values)
        pair_mask = state_mask[mdp.pair_states]
    else:
        followed = table.greedy_mask if check_ties else mdp.get_epsilon_greedy_probabilities(table.policy, 0) > 0
        state_mask = problem.reachability.find_reachable_states(mdp.start_states, followed)
        pair_mask = state_mask[mdp.pair_states] & followed
    return (
        are_close(table.action_values[pair_mask], exact.action_values[pair_mask])
        and bool((exact.greedy_mask | ~table.greedy_mask)[pair_mask].all())
        and (
            not mdp.stops_at_local_maximum
            or np.array_equal(table.destinations[state_mask], exact.destinations[state_mask])
        )
    )


def get_limit_values(exact: Table) -> Floats:
    """Return the state values that the learner converges to: on-policy, max Q, which is not the mean in `exact`."""
    algorithm = exact.problem.learner_class
    if algorithm.target_policy is TargetPolicy.GREEDY or not algorithm.estimates_action_values:
        return exact.state_values
    return exact.mdp.reduce_by_state(np.maximum, exact.action_values, 0)


def _needs_refinement(progress: Progress, exact: Table) -> bool:
    problem, state = progress.problem, progress.state
    deviations = problem.mdp.reward_deviations
    has_noisy_rewards = deviations is not None and not problem.learner_class.has_biased_values
    if not (has_all_states_task(problem) and (problem.settings.random_starts or has_noisy_rewards)):
        return False
    backup_count = max(state.step_count, int(state.counters["backup_count"]))
    backup_limit = _MAX_REFINEMENT_BACKUP_COUNT // (1 + len(problem.mdp.rewards) // CACHED_OUTCOME_COUNT)
    if not problem.learner_class.estimates_action_values or backup_count >= backup_limit:
        return False
    limits = get_limit_values(exact)
    mask = problem.evaluation_mask & np.isfinite(limits)
    if not problem.settings.random_starts:
        mask &= progress.visit_counts >= _MIN_VISIT_SHARE * state.step_count
    magnitudes = np.abs(limits[mask])
    # Sampling cannot give a value near 0 a small relative error.
    largest = max(magnitudes.max(initial=0), _get_cancelling_reward(problem)) or _get_smallest_reward(problem)
    scales = np.maximum(magnitudes, largest / 10)
    if deviations is not None:
        scales = np.maximum(scales, deviations.max(initial=0))
    return not (np.abs(progress.table.state_values[mask] - limits[mask]) <= VALUE_TOLERANCE * scales).all()


def find_accurate_start_values(start_values: Floats | float, exact: Table) -> Bools:
    """Return which `start_values` of tables of Q are near enough that of `exact` for them to count as learned."""
    problem = exact.problem
    expected = problem.mdp.average_over_starts(get_limit_values(exact))
    scale = max(abs(expected), min(_get_cancelling_reward(problem), get_value_range(exact) / 10))
    scale = scale or _get_smallest_reward(problem) / 10
    return np.asarray(np.abs(start_values - expected) <= VALUE_TOLERANCE * scale)


def _get_smallest_reward(problem: Problem) -> float:
    """Return the scale of an error in a value of 0: the smallest nonzero mean reward in magnitude, and at most 1."""
    rewards = problem.mdp.expected_rewards
    return float(np.abs(rewards).min(where=rewards != 0, initial=1))


def _get_cancelling_reward(problem: Problem) -> float:
    """Return the size of the rewards that can cancel in a return, which a relative tolerance does not allow for."""
    rewards = problem.mdp.rewards
    return float(min(rewards.max(initial=0), -rewards.min(initial=0)))
