"""How long to train: for the counts that were set, or else until convergence.

The exact answer is used only to decide when to stop. It is consulted at fixed step counts, so the stopping point
does not depend on how the run is divided into calls.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from gridq.engine.analysis import planning
from gridq.engine.analysis.convergence import get_propagation_depth, should_stop
from gridq.engine.analysis.forecast import MAX_PREDICTION_STEP_COUNT, forecast_prediction
from gridq.engine.analysis.progress import Progress
from gridq.engine.core.clock import read_clock
from gridq.engine.training.problem import Problem
from gridq.engine.training.run import TrainingRun
from gridq.engine.training.state import NO_LIMIT
from gridq.engine.training.timeline import Timeline

_STRICT_STEP_COUNT = 1 << 22
"""Until then it is cheap to train beyond what counts as learned."""
_BACKUPS_PER_STEP = 6
"""Toward a limit of steps, this many backups count as one."""
_CHUNK_OUTCOME_COUNT = 1 << 26
"""Outcomes that a planner reads between reports, and so between opportunities to interrupt."""
_GRACE_STEP_COUNT = 50_000_000
"""About a second of training."""
_MAX_INTERPRETED_STEP_COUNT = 400_000
MAX_INTERPRETED_SECONDS = 8.0
"""With no budget, a user's learner stops at whichever of these two comes first, since it may be wrong or slow."""
_INTERPRETED_CHUNK_SECONDS = 0.05


class Budget(NamedTuple):
    """Training stops at whichever total is reached first."""

    updates: int = NO_LIMIT
    episodes: int = NO_LIMIT

    @classmethod
    def from_problem(cls, problem: Problem) -> Budget:
        """Return the budget that the settings of `problem` specify."""
        counts = (getattr(problem.settings, name) for name in get_budget_names(problem))
        return cls(*(NO_LIMIT if count is None else count for count in counts))

    def is_exhausted_by(self, run: TrainingRun) -> bool:
        """Return whether `run` has reached either total."""
        return run.updates >= self.updates or run.episodes >= self.episodes


UNLIMITED = Budget()


class TrainingReport(NamedTuple):
    step_count: int
    fraction_done: float | None
    """None while training until convergence."""


def get_budget_names(problem: Problem) -> tuple[str, str]:
    """Return the settings that give the two totals of a `Budget` under the algorithm of `problem`."""
    return f"{problem.learner_class.step_noun}s", f"{problem.learner_class.episode_noun}s"


def get_step_limit(problem: Problem) -> int:
    """Return the step count at which training on `problem` is abandoned."""
    return problem.final_problem.last_change_step + _get_stage_step_limit(problem.final_problem)


def _get_stage_step_limit(problem: Problem) -> int:
    """Values propagate one move at a time over every pair, so it grows with both depth and size."""
    if problem.learner_class.is_planner:
        return planning.get_backup_limit(problem)
    if problem.learner_class.is_interpreted:
        return _MAX_INTERPRETED_STEP_COUNT
    if problem.no_answer_reason:
        return 1_000_000 + 100 * problem.mdp.pair_count
    if not problem.learner_class.estimates_action_values:
        return MAX_PREDICTION_STEP_COUNT
    return 200_000_000 + 40 * problem.mdp.pair_count * get_propagation_depth(problem)


def limit_steps(problem: Problem, budget: Budget) -> Budget:
    """Return `budget` with a generous total of steps if it has none, and an episode of `problem` may never end."""
    if budget.updates != NO_LIMIT or problem.settings.max_steps or problem.learner_class.is_planner:
        return budget
    step_limit = get_step_limit(problem)
    if problem.mdp.can_terminate:
        allowance = 19 * step_limit
        if problem.learner_class.is_interpreted:  # It is slow, and may be wrong. This covers a random walk.
            allowance = min(allowance, 4 * problem.mdp.state_count**2)
        step_limit += allowance + 10_000 * min(budget.episodes, 10**14)
    return Budget(step_limit, budget.episodes)


def _is_futile(progress: Progress) -> bool:
    """Return whether a run has diverged or spent its backups, or the model predicts that its V will not converge."""
    problem, step_count = progress.problem, progress.state.step_count
    work = max(step_count, progress.state.backup_count // _BACKUPS_PER_STEP)
    if progress.has_diverged or work > get_step_limit(problem):
        return True
    if problem.learner_class.estimates_action_values or work < _GRACE_STEP_COUNT or not progress.fixed_point:
        return False
    forecast = forecast_prediction(progress.fixed_point)
    return not forecast.is_feasible or (problem.settings.alpha.is_constant and step_count > forecast.step_count)


def _get_next_check(step_count: int) -> int:
    return step_count + step_count // (4 if step_count < _GRACE_STEP_COUNT else 10)


def train_in_chunks(run: TrainingRun, timeline: Timeline[Any] | None = None) -> Iterator[TrainingReport]:
    """Train `run` to the end of its budget, reporting after each chunk. A `timeline` of it keeps checkpoints."""
    problem, driver = run.problem, timeline or run
    if problem.learner_class.is_planner:
        yield from _plan_in_chunks(run, driver)
        return
    budget = Budget.from_problem(problem)
    until_converged = budget == UNLIMITED
    budget = Budget(get_step_limit(problem)) if until_converged else limit_steps(problem, budget)
    next_check = max(1000, 4 * problem.mdp.pair_count) if until_converged else NO_LIMIT
    while next_check < max(run.updates, problem.final_problem.last_change_step):
        next_check = _get_next_check(next_check)
    is_interpreted, deadline = problem.learner_class.is_interpreted, run.seconds + MAX_INTERPRETED_SECONDS
    chunk_size = 1 if is_interpreted else problem.chunk_step_count
    while run.can_move and not budget.is_exhausted_by(run):
        if is_interpreted and until_converged and run.seconds > deadline:
            return
        start_time = read_clock()
        driver.advance_to(min(budget.updates, next_check, run.updates + chunk_size), budget.episodes)
        run.seconds += (seconds := read_clock() - start_time)
        if is_interpreted:  # Its cost can only be measured.
            is_short = seconds < _INTERPRETED_CHUNK_SECONDS
            chunk_size = min(2 * chunk_size, problem.chunk_step_count) if is_short else max(chunk_size // 2, 1)
        if run.updates == next_check:
            progress = Progress(run.problem, run.state)
            if should_stop(progress, is_strict=run.updates < _STRICT_STEP_COUNT) or _is_futile(progress):
                return
            next_check = _get_next_check(next_check)
        fraction_done = max(run.updates / budget.updates, run.episodes / budget.episodes)
        yield TrainingReport(run.updates, None if until_converged else fraction_done)


def _plan_in_chunks(run: TrainingRun, driver: TrainingRun | Timeline[Any]) -> Iterator[TrainingReport]:
    problem = run.problem
    until_converged = (budget := Budget.from_problem(problem)) == UNLIMITED
    budget = Budget(get_step_limit(problem)) if until_converged else budget
    chunk_size = max(_CHUNK_OUTCOME_COUNT * problem.mdp.state_count // max(len(problem.mdp.next_states), 1), 1)
    next_check = 1 if until_converged else NO_LIMIT
    while next_check < run.episodes:
        next_check = planning.get_next_check(next_check)
    while run.can_move and not budget.is_exhausted_by(run):
        start_time = read_clock()
        driver.advance_to(min(budget.updates, run.updates + chunk_size), min(budget.episodes, next_check))
        run.seconds += read_clock() - start_time
        if run.episodes == next_check:
            if should_stop(Progress(problem, run.state)):
                return
            next_check = planning.get_next_check(next_check)
        fraction_done = max(run.updates / budget.updates, run.episodes / budget.episodes)
        yield TrainingReport(run.updates, None if until_converged else fraction_done)


def train_to_budget(run: TrainingRun, timeline: Timeline[Any] | None = None) -> None:
    """Train `run` to the end of its budget. A `timeline` of it keeps checkpoints."""
    for _ in train_in_chunks(run, timeline):
        pass
