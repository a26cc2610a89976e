"""The command that reproduces a run."""

import shlex

from gridq.engine.catalog import SETTINGS
from gridq.engine.core.errors import InputError
from gridq.engine.experiments.budget import get_budget_names
from gridq.engine.settings.specs import SettingGroup, format_flags
from gridq.engine.training.run import TrainingRun


def format_train_command(run: TrainingRun, map_path: str | None = None) -> str:
    """Return the command that gives the table of `run`, naming its world as `map_path` if that is given."""
    problem = run.problem
    if run.manual_steps:
        raise InputError("this run has manual steps, so no command repeats it; save it, or reset it first")
    if run.state.has_given_table:
        raise InputError("this run began from a given table, so no command repeats it; save it, or reset it first")
    if any(segment.start_step for segment in run.segments):
        raise InputError("this run has live changes, which flags cannot repeat; save it, or reset it first")
    arguments = ["gridq", "train", map_path or problem.world.name]
    budget = {get_budget_names(problem)[0]: run.updates}
    if problem.learner_class.is_planner and run.state.is_between_episodes:
        budget = {"iterations": run.episodes}
    # A default may depend on the budget.
    pinned = problem.without_budget().with_changes(None, **budget).pin_settings(problem.trajectory_settings)
    for name, value in pinned.overrides.items():
        if SETTINGS[name].group is not SettingGroup.BUDGET and not problem.get_inapplicable_reason(name):
            arguments += format_flags({name: value})
    return shlex.join([*arguments, *format_flags(budget)])
