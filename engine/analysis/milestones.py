"""The stages that a run passes on its way to the exact answer."""

from enum import Enum, auto

import numpy as np

from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.core.arrays import Bools
from gridq.engine.solvers.value_function import ValueFunction


class Milestone(Enum):
    FIRST_ARRIVAL = auto()
    START_REACHED = auto()
    """After an arrival, the start's value is no longer lagging."""
    BEST_PATH = auto()


def find_lagging_states(table: Table, exact: ValueFunction) -> Bools:
    """Return the states of `table` that are less than 80% of the way from their initial value to `exact`."""
    initial, values = table.problem.settings.initial_q, table.state_values
    with np.errstate(invalid="ignore"):
        distances = np.abs(exact.state_values - initial)
        # A value that should stay near its initial one is not judged by how far it has moved.
        is_far = distances > 1e-6 * np.max(distances, where=np.isfinite(distances), initial=0)
        mask: Bools = is_far & (np.abs(values - initial) < 0.8 * distances) & np.isfinite(distances)
    return mask


def has_learned_route(progress: Progress) -> bool:
    """Return whether the greedy path in `progress` reaches the goal, and not merely by the order of its ties."""
    table, exact = progress.table, progress.fixed_point
    states = table.path.states[:-1]
    is_arbitrary = ~table.value_function.preference_mask[states]
    if exact:
        is_arbitrary &= exact.value_function.preference_mask[states]
    return table.path.reaches_goal and not is_arbitrary.any()


def has_best_path(progress: Progress) -> bool:
    """Return whether the greedy path in `progress` reaches the goal, and earns as much as the optimal one does."""
    path, best = progress.table.path, progress.optimal and progress.optimal.path
    if not (best and best.reaches_goal and has_learned_route(progress)):
        return False
    if progress.planner and progress.correct_mask is not None and not progress.correct_mask[path.states[:-1]].all():
        return False  # Under noise, a path as short as the best may be riskier.
    is_discounted = progress.problem.settings.gamma < 1
    return bool(np.isclose(path.reward, best.reward, 1e-9, 0)) and (path.moves == best.moves or not is_discounted)


def find_milestones(progress: Progress) -> frozenset[Milestone]:
    """Return the milestones that hold for `progress`."""
    problem, exact = progress.problem, progress.fixed_point
    if exact is None or problem.task.path_measure is None or not progress.state.counters["goal_count"]:
        return frozenset()
    lagging_mask = find_lagging_states(progress.table, exact.value_function)
    holds = {
        Milestone.FIRST_ARRIVAL: True,
        Milestone.START_REACHED: not lagging_mask[problem.path_origin]
        and progress.visit_counts[problem.path_origin] > 0,
        Milestone.BEST_PATH: has_best_path(progress),
    }
    return frozenset(filter(holds.get, holds))
