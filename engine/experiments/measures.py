"""The numbers that a sweep records of each finished run. Their names are the keys of its rows."""

from collections.abc import Callable, Sequence

import numpy as np

from gridq.engine.analysis.convergence import has_all_states_task, has_converged
from gridq.engine.analysis.progress import Progress
from gridq.engine.training.problem import Problem


def _get_mean_return(progress: Progress) -> float:
    episode_count = progress.state.work_counts["episodes"]
    return float(progress.state.counters["reward_sum"]) / episode_count if episode_count else np.nan


MEASURES: frozendict[str, Callable[[Progress], float]] = frozendict(
    arrived=lambda progress: progress.table.arrival.probability,
    path_moves=lambda progress: progress.table.arrival.moves,
    best_moves=lambda progress: progress.optimal.arrival.moves if progress.optimal else np.nan,
    path_return=lambda progress: progress.table.arrival.reward,
    best_return=lambda progress: progress.optimal.arrival.reward if progress.optimal else np.nan,
    mean_return=_get_mean_return,
    start_value=lambda progress: progress.table.start_value,
    error=lambda progress: progress.error,
    updates_done=lambda progress: progress.state.work_counts["updates"],
    episodes_done=lambda progress: progress.state.work_counts["episodes"],
    learned=has_converged,
    policy_value=lambda progress: progress.table.policy_value,
    backups_done=lambda progress: progress.state.work_counts["backups"],
    iterations_done=lambda progress: progress.state.work_counts["iterations"],
)
PLANNER_NAMES = ("backups_done", "iterations_done")
_PATH_NAMES = ("arrived", "path_moves", "best_moves", "path_return", "best_return")
_NULLABLE_NAMES = ("path_moves", "best_moves", "path_return", "best_return", "policy_value")


def list_measure_names(problems: Sequence[Problem]) -> list[str]:
    """Return the names of the measures that apply to any of `problems`."""
    has_planner = any(problem.learner_class.is_planner for problem in problems)
    omitted_names = PLANNER_NAMES * (not has_planner) + _PATH_NAMES * all(map(has_all_states_task, problems))
    return [name for name in MEASURES if name not in omitted_names]


def list_omitted_names(problem: Problem) -> tuple[str, ...]:
    """Return the measures of a path, if the task of `problem` has none."""
    return _PATH_NAMES * has_all_states_task(problem)


def compute_measures(progress: Progress) -> dict[str, float]:
    """Return each measure of `progress`; NaN for those of a path, if its task has none."""
    omitted_names = list_omitted_names(progress.problem)
    return {name: np.nan if name in omitted_names else measure(progress) for name, measure in MEASURES.items()}


def mark_nulls(measures: dict[str, float]) -> dict[str, float | None]:
    """Return `measures` with None for a path that never arrives, and for a policy with no finite value."""
    return measures | dict.fromkeys(name for name in _NULLABLE_NAMES if np.isnan(measures.get(name, 0)))
