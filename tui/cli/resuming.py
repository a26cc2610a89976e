"""`--resume`, for both commands: the other flags become live changes to the saved run."""

import sys

from gridq.engine.api.functions import resume
from gridq.engine.api.run import Run
from gridq.engine.catalog import get_setting_names
from gridq.engine.core.errors import InputError
from gridq.engine.custom.host import LearnerHost
from gridq.engine.experiments.budget import Budget, get_budget_names
from gridq.engine.experiments.variations import validate_applicable
from gridq.engine.settings.specs import Overrides, SettingGroup
from gridq.engine.training.timeline import Timeline


def resume_with_overrides(path: str, overrides: Overrides) -> Timeline[Run]:
    """Return the run saved at `path`, with `overrides` applied at its last step."""
    timeline, changes = resume(path, overrides.get("algo")), dict(overrides)
    if isinstance(host := timeline.run.state.learner, LearnerHost) and host.memory.was_source_edited:
        note = "has changed since this run was saved, so rewinding replays its earlier steps differently"
        print(f"gridq: {host.name} {note}", file=sys.stderr)
    run, budget_names = timeline.run, get_setting_names(SettingGroup.BUDGET)
    step_name, episode_name = get_budget_names(run.problem)
    validate_applicable([run.problem.with_changes(**changes)], changes)
    if changes.keys() & set(budget_names):
        timeline.change(**{name: changes.pop(name, None) for name in budget_names})
        budget = Budget.from_problem(run.problem)
        if budget.updates < run.updates or budget.episodes < run.episodes:
            counts = f"{run.updates:,} {step_name} and {run.episodes:,} {episode_name}"
            raise InputError(f"this run has already done {counts}; counts are from its beginning", path)
    elif Budget.from_problem(run.problem).is_exhausted_by(run):
        flags = f"--{step_name} N or --{episode_name} N"
        print(f"gridq: this run has reached its budget; add {flags} to continue", file=sys.stderr)
    old, new = run.problem.settings, run.problem.with_changes(**changes).settings
    if changes := {name: value for name, value in changes.items() if getattr(old, name) != getattr(new, name)}:
        timeline.change(**changes)
    return timeline
