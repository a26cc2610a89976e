"""The measures of many finished runs at once. They equal `compute_measures`, which supplies whatever is not cheap."""

from typing import Any

import numpy as np

from gridq.engine.analysis.arrival import Arrival
from gridq.engine.analysis.convergence import find_accurate_start_values
from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table, has_plain_chains
from gridq.engine.core.arrays import Array, Floats
from gridq.engine.core.traits import TargetPolicy
from gridq.engine.experiments.measures import MEASURES, list_omitted_names
from gridq.engine.solvers.small_chain import solve_small_chains
from gridq.engine.training.arena import StateArena
from gridq.engine.training.problem import Problem
from gridq.engine.training.state import TrainingState
from gridq.engine.worlds.tasks import WinGame

type Columns = dict[str, list[Any]]
"""For each measure, its value in each run, or None where it is not known."""


def compute_batch_measures(
    problem: Problem, seeds: list[int], arena: StateArena, words: Array
) -> list[dict[str, float]]:
    """Return the measures of `problem` under each of `seeds`, whose state is that row of `words` in `arena`."""
    states, count = arena.view_state(words), len(seeds)
    columns = _read_counters(states.statistics.counters[:, 0])
    if has_plain_values(problem) and not problem.world.depends_on_seed:
        columns |= _measure_tables(problem, states)
    columns |= {name: [np.nan] * count for name in list_omitted_names(problem)}
    rows = [
        dict(zip(MEASURES, values, strict=True))
        for values in zip(*(columns.get(name, [None] * count) for name in MEASURES), strict=True)
    ]
    for index, row in enumerate(rows):
        if None in row.values():
            own_problem = problem.with_changes(seed=seeds[index]) if problem.world.depends_on_seed else problem
            progress = Progress(own_problem, arena.view_state(words[index]))
            row |= {name: MEASURES[name](progress) for name, value in row.items() if value is None}
    return rows


def has_plain_values(problem: Problem) -> bool:
    """Return whether the state values that `Progress` reports are simply the learner's V, or its largest Q."""
    learner, mdp = problem.learner_class, problem.mdp
    is_adjusted = mdp.requires_goal or (mdp.stop_values[mdp.has_actions] == 0).any() or learner.has_biased_values
    return not (is_adjusted or problem.change_steps) and bool(mdp.has_actions[mdp.start_states].all())


def _read_counters(counters: Array) -> Columns:
    with np.errstate(invalid="ignore", divide="ignore"):
        mean_returns = np.where(counters["episode_count"], counters["reward_sum"] / counters["episode_count"], np.nan)
    return {
        "mean_return": mean_returns.tolist(),
        "updates_done": counters["step_count"].tolist(),
        "episodes_done": counters["episode_count"].tolist(),
        "backups_done": counters["backup_count"].tolist(),
        "iterations_done": [0] * len(counters),
    }


def _measure_tables(problem: Problem, states: TrainingState) -> Columns:
    learner, mdp = states.learner, problem.mdp
    values = learner.q.maxima if learner.estimates_action_values else learner.v.values
    if not np.isfinite(values).all() or isinstance(problem.task, WinGame):
        return {}
    start_values = np.vecdot(np.ascontiguousarray(values[:, mdp.start_states]), mdp.start_probabilities)
    columns: Columns = {"start_value": start_values.tolist()}
    if exact := Table.try_solve(problem, problem.limit_policy):
        mask = problem.evaluation_mask & np.isfinite(exact.state_values)
        if learner.target_policy is not TargetPolicy.EPSILON_GREEDY and mask.any():
            errors = values.compress(mask, axis=1) - exact.state_values[mask]
            columns["error"] = np.sqrt(np.mean(np.square(errors), axis=1)).tolist()
        if learner.estimates_action_values:
            columns["learned"] = [None if each else False for each in find_accurate_start_values(start_values, exact)]
    if learner.estimates_action_values and has_plain_chains(problem):
        columns |= _measure_policies(problem, learner.q.values)
    return columns


def _measure_policies(problem: Problem, action_values: Floats) -> Columns:
    results = solve_small_chains(problem.mdp, problem.settings.gamma, action_values).tolist()
    is_single, names = problem.mdp.has_single_trajectory, ("policy_value", "arrived", "path_moves", "path_return")
    rows = [
        (value, *Arrival.from_totals(probability, moves, reward, is_single)) if is_solved else (None,) * len(names)
        for is_solved, value, probability, moves, reward in results
    ]
    columns = dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))
    if not list_omitted_names(problem):
        best = optimal.arrival if (optimal := Table.try_solve(problem)) else Arrival()
        columns |= {"best_moves": [best.moves] * len(rows), "best_return": [best.reward] * len(rows)}
    return columns
