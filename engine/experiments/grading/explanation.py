"""A wrong step in words, and the command that opens the app there."""

import shlex

from gridq.engine.core.errors import sanitize_text
from gridq.engine.custom.errors import LearnerError
from gridq.engine.experiments.grading.mistakes import Finding
from gridq.engine.experiments.grading.recording import Step
from gridq.engine.experiments.grading.references import Reference
from gridq.engine.experiments.grading.results import LearnerResult
from gridq.engine.experiments.grading.rules.base import Difference, Update
from gridq.engine.learners.context import Transition
from gridq.engine.settings.specs import format_flags
from gridq.engine.training.problem import Problem


def format_term(value: float) -> str:
    """Return `value` to six digits, with a proper minus sign."""
    return f"{value + 0.0:.6g}".replace("-", "−", int(value < 0))


def _format_update(update: Update) -> str:
    terms = [f"({text})" if text.startswith("−") else text for text in map(format_term, update.terms)]
    return f"{update.template.format(*terms)} = {format_term(update.new_value)}"


def format_app_command(problem: Problem, file: str, step_count: int) -> str:
    """Return the command that runs the learner in `file` on `problem`, and pauses after `step_count` steps."""
    flags = format_flags({name: value for name, value in problem.overrides.items() if name != "algo"})
    return shlex.join(["gridq-tui", problem.world.name, "--algo", file, *flags, "--pause-at", str(step_count)])


def describe_transition(problem: Problem, step: Step | Transition, shows_next_action: bool) -> str:
    """Return `step` in the names of `problem`, with its next action if `shows_next_action`."""
    world = problem.world
    parts = [f"state {world.format_state(step.state)}", f"action {world.format_action(step.action)}"]
    parts += [f"reward {format_term(step.reward)}", f"next state {world.format_state(step.next_state)}"]
    if shows_next_action and step.next_action >= 0:
        parts.append(f"next action {world.format_action(step.next_action)}")
    return ", ".join(parts + ["terminated"] * step.terminated + ["truncated"] * step.truncated)


def explain_difference(
    file: str, problem: Problem, reference: Reference, difference: Difference, finding: Finding
) -> LearnerResult:
    """Return the result for `file`, whose run on `problem` departs from `reference` at `difference`, by `finding`."""
    step, (state, action), old_value, written, expected, updates, are_alternatives = difference
    world, learner_class = problem.world, reference.learner_class
    symbol = learner_class.get_formula(problem.settings).symbol.rstrip("ᵢ") or "Q"
    entry = f"V({world.format_state(state)})"
    if learner_class.estimates_action_values:
        entry = f"{symbol}({world.format_state(state)}, {world.format_action(action)})"
    transition = describe_transition(problem, step, learner_class.needs_next_action)
    lines = list(dict.fromkeys(f"{entry} = {_format_update(update)}" for update in updates))
    separator = "\nor " if are_alternatives else "\nthen "
    details = (
        (f"Step {step.number}", transition),
        ("Rule", reference.formula),
        ("Expected", separator.join(lines) or f"{entry} stays {format_term(old_value)}"),
        ("Written", f"{entry} {'stays' if written == old_value else '='} {format_term(written)}"),
    )
    command = format_app_command(problem, file, step.number)
    return LearnerResult(
        file,
        *finding,
        step.number,
        transition,
        entry,
        float(expected),
        float(written),
        details=details,
        command=command,
    )


def explain_error(file: str, problem: Problem | None, error: LearnerError, finding: Finding) -> LearnerResult:
    """Return the result for `file`, whose code failed with `error` and `finding`. The app can open any `problem`."""
    details = [(f"Line {error.line}", sanitize_text(error.source_line))] if error.source_line else []
    if not (problem and error.step_number):
        return LearnerResult(file, *finding, details=tuple(details))
    transition = error.transition and describe_transition(problem, error.transition, True)
    details += [(f"Step {error.step_number}", transition)] if transition else []
    command = format_app_command(problem, file, error.step_number - 1)
    return LearnerResult(file, *finding, error.step_number, transition, details=tuple(details), command=command)
