"""`--table` and `--pause-at`: the app's first run, when it does not begin at step 0 with an empty table."""

from gridq.engine.api.run import Run
from gridq.engine.core.errors import InputError
from gridq.engine.custom.execution import Supervision, supervise_learners
from gridq.engine.training.problem import Problem
from gridq.engine.training.timeline import Timeline
lazy from gridq.engine.experiments.grading.tables import UserTable, create_table_timeline


def prepare_timeline(
    problem: Problem | None, timeline: Timeline[Run] | None, table_path: str | None, step_count: int | None
) -> Timeline[Run]:
    """Return `timeline`, or a new one on `problem` that starts from any `table_path`, at any `step_count`."""
    if problem is None:
        raise InputError(f"{'--pause-at' if table_path is None else '--table'} needs a MAP")
    if table_path is not None:
        if timeline or "algo" in problem.overrides:
            raise InputError("--table cannot be combined with --resume or --algo")
        timeline = create_table_timeline(problem, UserTable.from_source(problem, table_path), Run)
    timeline = timeline or Timeline(Run(problem))
    if step_count is not None:
        with supervise_learners(Supervision(is_detached=True)):  # What a user's learner prints belongs in its pane.
            timeline.go_to(step_count)
    return timeline
