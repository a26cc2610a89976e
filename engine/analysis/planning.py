"""When a planner has converged, and when to stop one that has not."""

from functools import lru_cache

import numpy as np

from gridq.engine.analysis.planned_values import measure_distances
from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.core.arrays import Floats
from gridq.engine.solvers.value_function import ValueFunction
from gridq.engine.training.problem import Problem

ACCURACY_DIGIT_COUNT = 6
# A sweep's largest relative change. Under the first, actions that tie are seen to tie; the second is rounding.
_SETTLED_CHANGE, _STALLED_CHANGE = 1e-12, 2e-15
_MAX_OUTCOME_COUNT = 5_000_000_000
"""The outcomes that a run with no budget may read: some seconds of work."""
_MAX_SWEEP_COUNT, _UNBOUNDED_SWEEP_COUNT = 10_000_000, 1000
_SWEEPS_PER_MOVE = 40


def compute_relative_errors(progress: Progress) -> Floats | None:
    """Return each error of the planner in `progress`, relative to the exact values nearby; None if there are none.

    A state with no finite exact value has no error.
    """
    if (exact := progress.fixed_point) is None or progress.planner is None:
        return None
    return _divide_by_scales(measure_distances(progress.planner.v.values, exact.state_values), exact)


def has_accurate_values(progress: Progress) -> bool:
    """Return whether every value of the planner in `progress` is exact to `ACCURACY_DIGIT_COUNT` digits."""
    errors = compute_relative_errors(progress)
    return errors is not None and bool(errors.max() <= 10.0**-ACCURACY_DIGIT_COUNT)


def has_stalled(progress: Progress, tolerance: float = _STALLED_CHANGE) -> bool:
    """Return whether an iteration has just ended in `progress`, and changed no value by the relative `tolerance`."""
    planner, exact = progress.planner, progress.fixed_point
    if planner is None or not planner.is_between_iterations:
        return False
    if policy := planner.get_improved_policy():
        return not policy.change_count
    changes = measure_distances(planner.v.values, planner.v.previous[:-1])
    return bool(_divide_by_scales(changes, exact).max() <= tolerance) if exact else not changes.any()


def is_planning_finished(progress: Progress) -> bool:
    """Return whether more iterations would change nothing that matters in `progress`."""
    return has_stalled(progress, _SETTLED_CHANGE) and (has_accurate_values(progress) or has_stalled(progress))


def get_next_check(iteration_count: int) -> int:
    """Return the iteration at which to test for convergence, after a test at `iteration_count`."""
    return iteration_count + 1 + iteration_count // 200


def get_backup_limit(problem: Problem) -> int:
    """Return the backup count at which a planner on `problem` is abandoned."""
    mdp, sweep_count = problem.mdp, _UNBOUNDED_SWEEP_COUNT
    if not problem.no_answer_reason:
        depth = int(problem.reachability.termination_tree.distances.max())
        sweep_count = min(_MAX_OUTCOME_COUNT // max(len(mdp.next_states), 1), _MAX_SWEEP_COUNT)
        sweep_count = max(sweep_count, _SWEEPS_PER_MOVE * depth, 20 * _UNBOUNDED_SWEEP_COUNT)
    return sweep_count * int(np.count_nonzero(mdp.has_actions))


def _divide_by_scales(differences: Floats, exact: Table) -> Floats:
    scales = _compute_scales(exact.value_function, exact.problem.settings.gamma)
    with np.errstate(over="ignore"):
        return np.divide(differences, scales, out=np.zeros(len(scales)), where=scales > 0)


@lru_cache(maxsize=4)
def _compute_scales(exact: ValueFunction, gamma: float) -> Floats:
    """Return the size of the values around each state, or 0 where it has no value to compute.

    One scale for all states would accept 0 for a distant, heavily discounted reward, which still decides the policy.
    """
    mdp, is_finite = exact.mdp, np.isfinite(exact.state_values)
    sizes = np.where(is_finite, np.abs(exact.state_values), 0)
    pair_sizes = mdp.sum_by_pair(mdp.probabilities * (sizes[mdp.next_states] + 1e-3 * np.abs(mdp.rewards)))
    scales = np.maximum(sizes, mdp.reduce_by_state(np.maximum, pair_sizes, 0))
    if gamma == 1:  # Without a discount, a tiny value is more likely to be what rounding leaves of a 0.
        scales = np.maximum(scales, 1e-6 * scales.max() * (mdp.rewards.min(initial=0) < 0 < mdp.rewards.max(initial=0)))
    return np.where(scales > 0, scales, scales.max() or 1) * (is_finite & mdp.has_actions)
