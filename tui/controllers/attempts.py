"""What the student has entered for a question or a task."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from gridq.engine.catalog import SETTINGS
from gridq.engine.core.errors import InputError
from gridq.engine.experiments.exercises.questions import Answer, Question
from gridq.engine.experiments.exercises.tasks import ConditionCheck, Task
from gridq.engine.experiments.lesson import LessonStep
from gridq.engine.formats.rows import parse_fractions
from gridq.engine.settings.parsers import format_value
from gridq.tui.controllers.course_progress import Outcome

OPTION_KEYS = "abcdefghijk"
"""The next letter opens the list of lessons. Further options are reached by the arrows or the mouse."""
NUMBER_CHARACTERS = frozenset("0123456789-−+.,/e %*^()")
"""Includes some that are refused, since dropping one would grade another number."""
_MAX_NUMBER_LENGTH = 16


@dataclass(eq=False)
class QuestionAttempt:
    question: Question
    typed_text: str = ""
    option_index: int | None = None
    is_submitted: bool = False
    response: float | None = None
    """None if the question was skipped."""
    answer: Answer | None = None
    """None until the response has been checked, or if the answer could not be computed."""
    outcome: Outcome | None = None

    def type_character(self, character: str) -> None:
        self.typed_text = (self.typed_text + character)[:_MAX_NUMBER_LENGTH]

    def move_option(self, offset: int) -> None:
        """Select the option `offset` after the current one. With none selected, begin at an end."""
        index = min(offset, 0) if self.option_index is None else self.option_index + offset
        self.option_index = index % len(self.question.options)

    def parse_response(self) -> float:
        """Return the selected option or the typed number. Raises InputError if there is none."""
        if self.question.options:
            if self.option_index is None:
                raise InputError("Choose an answer first, or press x to skip.")
            return list(self.question.options)[self.option_index]
        if "%" not in self.typed_text:  # The question may be in percent itself.
            with suppress(InputError):
                return float(parse_fractions([self.typed_text.strip()], [0])[0])
        raise InputError("Type a number or a fraction, or press x to skip.")

    def grade_response(self, answer: Answer | None) -> None:
        """Set `outcome` by comparing the submitted response with `answer`."""
        self.answer = answer
        if answer is None or self.response is None:
            self.outcome = Outcome.SKIPPED
        else:
            self.outcome = Outcome.CORRECT if answer.accepts_response(self.response) else Outcome.INCORRECT


@dataclass(eq=False)
class TaskAttempt:
    task: Task
    step: LessonStep
    """With the student's changes."""
    setting_index: int = 0
    checks: list[ConditionCheck] = field(default_factory=list)
    """Empty while they are being computed."""
    outcome: Outcome | None = None

    @property
    def values(self) -> dict[str, Any]:
        """The current value of each setting that may be changed."""
        return {name: getattr(self.step.panels[0].problem.settings, name) for name in self.task.setting_names}

    @property
    def is_satisfied(self) -> bool:
        return bool(self.checks) and all(check.is_satisfied for check in self.checks)

    def format_query(self) -> str:
        return " ".join(f"{name}={format_value(value)}" for name, value in self.values.items() if value is not None)

    def apply_changes(self, changes: Mapping[str, Any]) -> None:
        """Apply `changes` to the settings. Raises InputError, and changes nothing, if they are invalid."""
        self.step, self.checks = self.step.apply_changes(changes), []

    def compute_nudge(self, direction: int) -> dict[str, Any]:
        """Return the change that moves the selected setting one stop in `direction`, 1 or -1."""
        name = self.task.setting_names[self.setting_index]
        parser, value = SETTINGS[name].parser, self.values[name]
        if parser.nudge:
            return {name: parser.nudge(value, direction)}
        if (text := format_value(value)) in parser.choices:
            return {name: parser.choices[(parser.choices.index(text) + direction) % len(parser.choices)]}
        raise InputError(f"Press s to type a value for {name}.")


type Attempt = QuestionAttempt | TaskAttempt


def create_attempt(step: LessonStep) -> Attempt | None:
    """Return an empty attempt at the question or the task of `step`; None if it has neither."""
    if step.question:
        return QuestionAttempt(step.question)
    return TaskAttempt(step.task, step) if step.task else None
