"""One budget for all the runs of a sweep, since runs that stop at different times cannot be compared."""

from collections.abc import Sequence
from threading import Event

from gridq.engine.analysis.convergence import has_all_states_task, has_converged
from gridq.engine.analysis.progress import Progress
from gridq.engine.core.numbers import round_up
from gridq.engine.experiments.budget import train_in_chunks
from gridq.engine.training.problem import Problem
from gridq.engine.training.run import TrainingRun

_MAX_PILOT_COUNT = 16
_MIN_PILOT_STEP_COUNT = 4_000_000
_MAX_PILOT_RATIO = 10
"""A pilot that needs this many times the steps of the fastest one, and more than the minimum, is abandoned."""
_SEED_MARGIN = 2


def choose_step_count(problems: Sequence[Problem], cancelled: Event) -> int | None:
    """Return twice the steps that the slowest of `problems` took to converge in a pilot run, or None if `cancelled`."""
    sample = problems[:: -(-len(problems) // _MAX_PILOT_COUNT)]
    runs = [TrainingRun(problem.validate_reachability()) for problem in sample]
    pilots, converged_counts = {run: train_in_chunks(run) for run in runs}, list[int]()
    while pilots:
        run = min(pilots, key=lambda run: run.updates)
        if cancelled.is_set():
            return None
        if converged_counts and run.updates > max(_MAX_PILOT_RATIO * min(converged_counts), _MIN_PILOT_STEP_COUNT):
            break
        is_finished = next(pilots[run], None) is None
        # Refining every state's value takes ten times as long as converging, and would multiply the whole sweep.
        if (is_finished or has_all_states_task(run.problem)) and has_converged(Progress(run.problem, run.state)):
            converged_counts.append(run.updates)
            is_finished = True
        if is_finished:
            del pilots[run]
    step_count = max(converged_counts, default=min(max(run.updates for run in runs), _MIN_PILOT_STEP_COUNT))
    return int(round_up(_SEED_MARGIN * max(step_count, 1)))
