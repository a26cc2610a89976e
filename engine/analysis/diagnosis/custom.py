"""Why a user's learner has not learned. Its code may be wrong, so no setting is blamed until that is ruled out."""

import shlex
from typing import Any

from gridq.engine.analysis.convergence import has_converged
from gridq.engine.analysis.diagnosis.base import Cause, Diagnosis
from gridq.engine.analysis.progress import Progress
from gridq.engine.core.numbers import format_count
from gridq.engine.custom.host import LearnerHost
from gridq.engine.training.run import TrainingRun
from gridq.engine.training.switching import drop_inapplicable_overrides


def run_nearest_learner(progress: Progress) -> Progress:
    """Return how far the built-in learner most like that of `progress` gets in as many steps, under its settings."""
    problem, host = progress.problem, progress.state.learner
    assert isinstance(host, LearnerHost)
    changes: dict[str, Any] = {**problem.trajectory_settings, "algo": host.nearest_learner.name}
    run = TrainingRun(drop_inapplicable_overrides(problem.with_changes(**changes)))
    run.advance_to(progress.state.step_count)
    return Progress(run.problem, run.state)


def compare_with_nearest(progress: Progress, nearest: Progress, state: int, symptom: str) -> Diagnosis | None:
    """Return a diagnosis of the `symptom` of `progress` at `state`, if the run `nearest` has learned; else None."""
    if not has_converged(nearest):
        return None
    own, built_in = progress.problem.learner_class, nearest.problem.learner_class
    steps = format_count(progress.state.step_count, "step")
    evidence = f"The built-in {built_in.title} has learned after the same {steps}, under the same settings."
    if not progress.state.backup_count:
        evidence += f" {own.title} has not written to self.{'q' if own.estimates_action_values else 'v'}."
    elif own.name.endswith(".py"):
        evidence += f" If that is what you wrote, run gridq check {shlex.quote(own.name)} --against {built_in.name}"
    return Diagnosis(Cause.OWN_LEARNER, state, symptom, evidence, {})
