"""What a figure can plot: every metric that can be averaged over seeds, and the measures of a finished run."""

from threading import Event

import numpy as np

from gridq.engine.analysis.convergence import has_all_states_task
from gridq.engine.analysis.metrics.base import Selection
from gridq.engine.analysis.metrics.registry import METRICS
from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.core.arrays import Floats
from gridq.engine.experiments.budget import Budget, get_step_limit, train_in_chunks
from gridq.engine.experiments.figures.plan import Measurement
from gridq.engine.experiments.measures import MEASURES
from gridq.engine.experiments.seed_metrics import SEED_METRICS, SeedMetric, get_seed_metric
from gridq.engine.experiments.sweep_summary import MEASURE_TITLES
from gridq.engine.training.batch import BatchCancelled
from gridq.engine.training.probes import NO_DIVISOR
from gridq.engine.training.problem import Problem
from gridq.engine.training.run import TrainingRun

STATE_VALUES, BACKUPS_TO_PATH = "state_values", "backups_to_path"
PATH_TOLERANCE = 1.2
"""`BACKUPS_TO_PATH` accepts a greedy path this many times as long as the optimal one."""
METRIC_NAMES = sorted({*SEED_METRICS, "action", "value", BACKUPS_TO_PATH})
_OWN_TITLES = frozendict({STATE_VALUES: "Estimated value", BACKUPS_TO_PATH: "Backups until a near-optimal path"})
_PATH_METRIC_NAMES = ("arrived", "path_moves", "best_moves", "path_return", "best_return", BACKUPS_TO_PATH)
_AGENT_METRIC_NAMES = ("action", "cumulative", "mean_return", "bias", BACKUPS_TO_PATH)


def get_metric(measurement: Measurement) -> SeedMetric:
    """Return the metric of `measurement`, for the state and the action that it names."""
    return get_seed_metric(measurement.metric, measurement.state, measurement.action)


def is_rate(measurement: Measurement, problem: Problem) -> bool:
    """Return whether each point of `measurement` on `problem` is a mean since the point before."""
    if measurement.metric in _OWN_TITLES or (metric := get_metric(measurement)).measure or not metric.create_probe:
        return False
    probe = metric.create_probe(problem, measurement.seeds[:1])
    return probe is not None and probe.divisor != NO_DIVISOR


def get_selection(measurement: Measurement, problem: Problem) -> Selection:
    """Return the entry of the table of `problem` that `measurement` names; by default the start."""
    world, state, action = problem.world, measurement.state, measurement.action
    index = problem.path_origin if state is None else world.parse_state(state)
    return Selection(index, None if action is None else world.action_names.index(action))


def get_title(measurement: Measurement, problem: Problem) -> str:
    """Return the label of an axis that shows `measurement` of `problem`."""
    if (name := measurement.metric) in _OWN_TITLES:
        return _OWN_TITLES[name]
    selection = get_selection(measurement, problem)
    if name in ("action", "value"):
        return f"{get_metric(measurement).title} in {problem.world.format_state(selection.state)}"
    if name in METRICS and METRICS[name].applies_to(problem):
        return METRICS[name].get_title(Progress.from_run(TrainingRun(problem)), selection)
    return MEASURE_TITLES.get(name) or get_metric(measurement).title


def get_inapplicable_reason(measurement: Measurement, problem: Problem) -> str | None:
    """Return why `measurement` says nothing about `problem`, or None if it does."""
    name, algorithm = measurement.metric, problem.learner_class
    if algorithm.is_planner and (name in _AGENT_METRIC_NAMES or is_rate(measurement, problem)):
        return f"metric {name} does not apply to {algorithm.title}, which has no agent"
    if name in _PATH_METRIC_NAMES and has_all_states_task(problem):
        return f"metric {name} does not apply to {problem.world.description}, which has no path"
    if name in ("wins", "losses") and not METRICS[name].applies_to(problem):
        return f"metric {name} applies only to a two-player game"
    if name == BACKUPS_TO_PATH and not ((optimal := Table.try_solve(problem)) and optimal.path.reaches_goal):
        return f"metric {name} needs an optimal path that reaches a goal"
    return None


def finish_run(problem: Problem, metric: str, cancelled: Event) -> tuple[TrainingRun, bool]:
    """Return a run of `problem` trained as far as `metric` needs, and whether it got there.

    Raises BatchCancelled once `cancelled` is set.
    """
    run = TrainingRun(problem)
    if metric == BACKUPS_TO_PATH:
        return run, _train_to_path(run, cancelled)
    for _ in train_in_chunks(run):
        if cancelled.is_set():
            raise BatchCancelled
    return run, True


def _train_to_path(run: TrainingRun, cancelled: Event) -> bool:
    """Train `run` by episodes until its greedy path is near optimal, or its budget ends. Return which came first."""
    problem, budget = run.problem, Budget.from_problem(run.problem)
    budget = budget._replace(updates=min(budget.updates, get_step_limit(problem)))
    move_limit = int(PATH_TOLERANCE * Table(problem, problem.solve_exactly()).path.moves)
    tested_values = np.empty(0)
    while run.can_move and not budget.is_exhausted_by(run):
        if cancelled.is_set():
            raise BatchCancelled
        run.advance_to(min(budget.updates, run.updates + problem.chunk_step_count), run.episodes + 1)
        table = Progress(run.problem, run.state).table
        if not np.array_equal(table.state_values, tested_values):  # Otherwise no action has become better.
            if table.compute_path(problem.path_origin, move_limit).reaches_goal:
                return True
            tested_values = table.state_values.copy()
    return False


def measure_finished_run(problem: Problem, measurement: Measurement, cancelled: Event) -> Floats:
    """Return `measurement` at the end of a run of `problem`: one value, or one for each state that has actions."""
    run, is_finished = finish_run(problem, measurement.metric, cancelled)
    progress = Progress(run.problem, run.state)
    if measurement.metric == STATE_VALUES:
        return progress.table.state_values[problem.mdp.has_actions]
    if measurement.metric == BACKUPS_TO_PATH:
        return np.array([run.state.backup_count if is_finished else np.nan], float)
    measure = get_metric(measurement).measure or MEASURES[measurement.metric]
    return np.array([measure(progress)], float)


def has_final_value(measurement: Measurement) -> bool:
    """Return whether `measure_finished_run` can give `measurement`, which then needs no budget."""
    name = measurement.metric
    return name in _OWN_TITLES or name in MEASURES or get_metric(measurement).measure is not None
