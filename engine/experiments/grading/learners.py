"""Checking a user's learner against a built-in algorithm, in this process."""

import math
import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from gridq.engine.core.errors import InputError, sanitize_text
from gridq.engine.core.filesystem import FilePath
from gridq.engine.custom.errors import LearnerError, LearnerStopped
from gridq.engine.custom.loader import adopt_learner, is_learner_class, load_learner
from gridq.engine.experiments.grading.explanation import explain_difference, explain_error
from gridq.engine.experiments.grading.matching import UNKNOWN_FINDING, Fit, diagnose_fit, fit_reference
from gridq.engine.experiments.grading.mistakes import Finding, Mistake
from gridq.engine.experiments.grading.recording import Recording, record_run
from gridq.engine.experiments.grading.references import Reference, Scenario, get_reference
from gridq.engine.experiments.grading.results import LearnerResult
from gridq.engine.experiments.grading.selection import (
    Decision,
    SelectionWorld,
    judge_decisions,
    list_epsilon_greedy_decisions,
)
from gridq.engine.formats.loader import load
from gridq.engine.learners.base import Learner
from gridq.engine.settings.specs import Overrides
from gridq.engine.training.problem import Problem
from gridq.engine.worlds.base import World

_MAX_WARM_UP_COUNT = 750
_SELECTION_STEP_COUNT = 1500
_SELECTION_SETTINGS = frozendict(
    alpha=0.5, gamma=0.9, initial_q=0, random_starts=False, exploration="epsilon-greedy", planning_steps=1,
    kappa=0,
)  # fmt: skip
_TIED_REWARDS = ((-1, 0, -1, 0), (0, -1, 0, -1))
_UNEVEN_REWARDS = ((-1, -1), (-1, -1, -1, -1, -1))


def check_learner(learner: FilePath | type[Learner], against: str) -> LearnerResult:
    """Run `learner`, a file or a `Learner` subclass, and compare its updates with those of the algorithm `against`."""
    reference = get_reference(against)
    if not isinstance(learner, str | os.PathLike) and not is_learner_class(learner):
        raise InputError(f"learner must be a file or a subclass of Learner, got {type(learner).__name__}")
    file = learner.__name__ if isinstance(learner, type) else os.fspath(learner)
    check = _LearnerCheck(file, reference)
    try:
        with np.errstate(all="ignore"):  # A wrong update may overflow.
            result = check.run_checks(adopt_learner(learner) if isinstance(learner, type) else load_learner(learner))
    except LearnerError as error:
        result = explain_error(file, check.problem, error, _describe_error(error))
    except InputError as error:
        result = LearnerResult(file, Mistake.ERROR, sanitize_text(error.cause))
    return replace(result, command=None) if isinstance(learner, type) else result


def _describe_error(error: LearnerError) -> Finding:
    mistake = Mistake.ERROR
    if isinstance(error.__cause__, LearnerStopped):
        mistake = Mistake.TIMEOUT
    elif error.state is not None and error.__cause__ is None:  # `select_action` returned, but its result was refused.
        mistake = Mistake.ILLEGAL_ACTION
    return Finding(mistake, sanitize_text(error.cause)[:500])


def _create_problem(world: World, algorithm: Any, settings: Overrides) -> Problem:
    """Only those of `settings` that apply and are not the defaults become overrides, so that commands are short."""
    problem = Problem(world, {"algo": algorithm, "alpha": settings["alpha"]})
    for name, value in settings.items():
        if not problem.get_inapplicable_reason(name):
            changed = problem.with_changes(**{name: value})
            problem = problem if changed.trajectory_settings == problem.trajectory_settings else changed
    return problem


class _LearnerCheck:
    def __init__(self, file: str, reference: Reference) -> None:
        self._file, self._reference = file, reference
        self._has_action_values = reference.learner_class.estimates_action_values
        self.problem: Problem | None = None
        """That of the current run, if the app can open it."""

    def run_checks(self, algorithm: Any) -> LearnerResult:
        reference, fits = self._reference, []
        for scenario in reference.scenarios:
            fit, finding = self._judge_scenario(algorithm, scenario)
            fits.append(fit)
            if finding and fit.difference:
                return explain_difference(self._file, fit.rule.recording.problem, reference, fit.difference, finding)
            if finding or (finding := fit.rule.check_convergence() if scenario.must_converge else None):
                return LearnerResult(self._file, *finding)
        self.problem = None
        selects_actions = fits[-1].rule.recording.selects_actions
        if finding := self._check_behavior_policy(fits[-1]) or self._check_selection(algorithm, selects_actions):
            return LearnerResult(self._file, *finding)
        step_count = sum(fit.step_count - fit.rule.warm_up_count for fit in fits)
        message = f"All {step_count:,} steps fit {reference.learner_class.title}"
        return LearnerResult(self._file, None, message + ", and so does its select_action" * selects_actions + ".")

    def _record_scenario(self, algorithm: Any, scenario: Scenario, step_count: int) -> Recording:
        self.problem = _create_problem(load(scenario.world_name), algorithm, scenario.settings)
        return record_run(
            self.problem, step_count, self._has_action_values, self._reference.rule_class.reads_own_tables
        )

    def _judge_scenario(self, algorithm: Any, scenario: Scenario) -> tuple[Fit, Finding | None]:
        """A learner with initial values of its own fits only after a warm-up, which reveals them."""
        reference = self._reference
        recording = self._record_scenario(algorithm, scenario, scenario.step_count)
        fits = [fit_reference(reference, recording)]
        if fits[0].difference and self._ignores_initial_values(algorithm, scenario, recording):
            longer = self._record_scenario(algorithm, scenario, scenario.step_count + _MAX_WARM_UP_COUNT)
            fits.append(fit_reference(reference, longer.skip_warm_up(scenario.step_count)))
        if fits[-1].is_complete:
            return fits[-1], None
        for fit in fits:
            if (finding := self._find_no_update(recording) or diagnose_fit(reference, fit)) is not UNKNOWN_FINDING:
                return fit, finding
        table = "self.q" if self._has_action_values else "self.v"
        hint = f" If it learns in a table of its own, write every entry that changes to {table} too."
        return fit, finding._replace(message=finding.message + hint * (len(fits) > 1))

    def _ignores_initial_values(self, algorithm: Any, scenario: Scenario, recording: Recording) -> bool:
        if self._reference.has_private_table or not (values := recording.list_written_values()):
            return False
        other = self._record_scenario(algorithm, scenario.change_settings(initial_q=math.pi), scenario.step_count)
        return values[0] in other.list_written_values()[:2]  # The very first may equal `initial_q` by chance.

    def _find_no_update(self, recording: Recording) -> Finding | None:
        steps = recording.steps
        if any((step.before != step.after).any() for step in steps):
            return None
        if self._reference.has_private_table and any(table.any() for table in recording.final_tables.values()):
            return None
        table, other = ("q", "v") if self._has_action_values else ("v", "q")
        if any((write.action is None) == self._has_action_values for step in steps for write in step.writes):
            title = self._reference.learner_class.title
            return Finding(Mistake.OTHER_ALGORITHM, f"It learns self.{other}, but {title} learns self.{table}.")
        own_names = [name for name, values in recording.final_tables.items() if values.any()]
        hint = f" If it learns in self.{own_names[0]}, write each new value to self.{table} too." if own_names else ""
        return Finding(Mistake.NO_UPDATE, f"It never changes self.{table}.{hint}")

    def _check_behavior_policy(self, fit: Fit) -> Finding | None:
        """Where the update assumes a policy, the learner must really follow it."""
        recording = fit.rule.recording
        if fit.rule.get_action_probabilities(recording.steps[0]) is None:
            return None
        if not (has_private_table := self._reference.has_private_table):
            recording = record_run(recording.problem, _SELECTION_STEP_COUNT, self._has_action_values)
        rule = self._reference.rule_class(recording, fit.rule.form)

        def iterate_decisions() -> Iterator[Decision]:
            for step in recording.steps:
                yield step, np.asarray(rule.get_action_probabilities(step))
                if has_private_table:  # The policy follows from that table.
                    rule.compare_step(step)

        return judge_decisions(
            iterate_decisions(), recording.problem.world, "the policy that its update assumes", False
        )

    def _check_selection(self, algorithm: Any, selects_actions: bool) -> Finding | None:
        if self._reference.has_private_table or not selects_actions:
            return None
        try:
            self._record_selection(algorithm, _UNEVEN_REWARDS, 0.5, 200)
        except LearnerError as error:
            if error.state is not None:  # Only `select_action` has to cope with this world.
                mistake, message = _describe_error(error)
                return Finding(mistake, f"{message}. States can differ in their number of actions, len(self.q[state]).")
            if isinstance(error.__cause__, LearnerStopped):
                raise
        for epsilon, step_count in ((0.2, 600), (0.7, _SELECTION_STEP_COUNT))[not self._has_action_values :]:
            recording = self._record_selection(algorithm, _TIED_REWARDS, epsilon, step_count)
            if self._has_action_values:
                decisions, policy_text = list_epsilon_greedy_decisions(recording), f"epsilon {epsilon}"
            else:
                uniform = np.full(len(_TIED_REWARDS[0]), 1 / len(_TIED_REWARDS[0]))
                decisions, policy_text = [(step, uniform) for step in recording.steps], "the random policy"
            if finding := judge_decisions(decisions, recording.problem.world, policy_text, self._has_action_values):
                return finding
        return None

    def _record_selection(self, algorithm: Any, reward_rows: Any, epsilon: float, step_count: int) -> Recording:
        problem = _create_problem(
            SelectionWorld(reward_rows=reward_rows), algorithm, _SELECTION_SETTINGS | {"epsilon": epsilon}
        )
        return record_run(problem, step_count, self._has_action_values)
