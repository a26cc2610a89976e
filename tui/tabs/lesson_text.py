"""The text of a lesson's page, with the buttons of its question or task."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from gridq.engine.core.numbers import format_number
from gridq.engine.experiments.exercises.questions import QuestionKind
from gridq.engine.experiments.lesson import Lesson
from gridq.engine.settings.parsers import format_value
from gridq.tui.controllers.attempts import OPTION_KEYS, Attempt, QuestionAttempt, TaskAttempt
from gridq.tui.controllers.course_progress import Outcome
from gridq.tui.rendering.cell_buffer import Span, Spans, measure_width, wrap_spans
from gridq.tui.rendering.palette import BOLD, REVERSE, Color
from gridq.tui.widgets.panes import PaneText

_GAP = Span("   ")
_KEY_WIDTH = len(" A ")


class Button(NamedTuple):
    item_index: int
    """Of an option, or of a task's setting."""
    direction: int = 0
    """1 or -1 if it nudges that setting."""


type _Item = Sequence[tuple[Span, Button | None]]


class LessonPage:
    def __init__(
        self, lesson: Lesson, page_index: int, attempts: Mapping[int, Attempt], picked_state: int | None, width: int
    ) -> None:
        """Lay out the page of `lesson` at `page_index` in `width` cells, given `attempts` and the `picked_state`."""
        self._width, self._lines, self._footer = width, list[Spans](), "enter goes on"
        self._buttons: list[tuple[int, range, Button]] = []
        if page_index == len(lesson.steps):
            position = "what to notice"
            self._add_paragraph(lesson.notice, Color.SUCCESS)
            outcomes = [attempt.outcome for attempt in attempts.values() if attempt.outcome]
            if correct_count := outcomes.count(Outcome.CORRECT):
                self._footer = f"{correct_count} of {len(outcomes)} right · {self._footer}"
        else:
            position, attempt = f"step {page_index + 1} of {len(lesson.steps)}", attempts.get(page_index)
            if page_index == 0 and not (attempt and attempt.outcome):
                self._add_paragraph(lesson.question, Color.ACCENT, BOLD)
            self._add_step(lesson.steps[page_index].text, attempt, picked_state)
        title = Span(lesson.title, Color.TEXT, BOLD), Span(f"  {position}", Color.DIM)
        self.text = PaneText(title, self._lines, [Span(self._footer, Color.DIM)])

    def find_button(self, x: int, y: int) -> Button | None:
        """Return the button at column `x` of the line at index `y`."""
        return next((button for row, columns, button in self._buttons if row == y and x in columns), None)

    def _add_step(self, text: str, attempt: Attempt | None, picked_state: int | None) -> None:
        if attempt is None:
            self._add_paragraph(text)
        elif isinstance(attempt, TaskAttempt):
            self._add_task(text, attempt)
        elif attempt.outcome:
            self._add_verdict(text, attempt)
        else:
            self._add_question(attempt, picked_state)

    def _add_question(self, attempt: QuestionAttempt, picked_state: int | None) -> None:
        question = attempt.question
        self._add_paragraph(question.text)
        if question.options:
            self._add_options(attempt)
            hint = "a letter or the arrows choose"
        elif question.kind is QuestionKind.CELL:
            cell = "none yet" if picked_state is None else question.format_response(picked_state)
            self._lines.append([Span("Your pick: ", Color.ACCENT, BOLD), Span(cell, Color.TEXT, BOLD)])
            hint = "the arrows or a click pick"
        else:
            tolerance = f"  to within {format_number(question.tolerance)}" if question.tolerance else ""
            entry = Span(attempt.typed_text, Color.TEXT, BOLD), Span(" ", Color.ACCENT, REVERSE)
            self._lines.append([Span("Your answer: ", Color.ACCENT, BOLD), *entry, Span(tolerance, Color.DIM)])
            hint = "type a number"
        self._footer = "computing the answer…" if attempt.is_submitted else f"{hint} · enter answers · x skips"

    def _add_options(self, attempt: QuestionAttempt) -> None:
        """If any option needs several lines, each begins a line."""
        labels, items = list(attempt.question.options.values()), list[_Item]()
        label_width = self._width - _KEY_WIDTH - 1
        is_wrapped = any(measure_width([Span(label)]) > label_width for label in labels)
        for index, (label, key) in enumerate(zip_longest(labels, OPTION_KEYS[: len(labels)], fillvalue="·")):
            attributes = BOLD | REVERSE if index == attempt.option_index else 0
            key_span = Span(f" {key.upper()} ", Color.ACCENT, attributes | BOLD)
            for spans in wrap_spans(label, label_width, Color.ACCENT if attributes else Color.TEXT, attributes):
                padding = Span(" ", Color.ACCENT, attributes)
                items.append([(span, Button(index)) for span in (key_span, *spans, padding)])
                key_span = key_span._replace(text=" " * _KEY_WIDTH)
        for group in [[item] for item in items] if is_wrapped else [items]:
            self._add_items(group)

    def _add_verdict(self, text: str, attempt: QuestionAttempt) -> None:
        question = attempt.question
        if attempt.answer is None:
            self._add_paragraph(text)
            return
        answer = question.format_answer(attempt.answer)
        if attempt.outcome is Outcome.CORRECT:
            self._add_paragraph(f"✓ Right: {answer}", Color.SUCCESS, BOLD)
        elif attempt.response is None:
            self._add_paragraph(f"Answer: {answer}", Color.ACCENT, BOLD)
        else:
            response = question.format_response(attempt.response)
            self._add_paragraph(f"✗ You said: {response}. Answer: {answer}", Color.ERROR, BOLD)
        if question.explanation and attempt.outcome is not Outcome.CORRECT:
            if measure_width(joined_line := [*self._lines[-1], _GAP, Span(question.explanation)]) <= self._width:
                self._lines[-1] = joined_line
            else:
                self._add_paragraph(question.explanation)
        self._add_paragraph(text)

    def _add_task(self, text: str, attempt: TaskAttempt) -> None:
        if attempt.outcome and attempt.is_satisfied:
            is_own = attempt.outcome is Outcome.CORRECT
            self._add_paragraph(
                "✓ Solved" if is_own else "One solution", Color.SUCCESS if is_own else Color.ACCENT, BOLD
            )
            self._add_paragraph(text)
        else:
            self._add_paragraph(attempt.task.text)
        items: list[_Item] = []
        for index, (name, value) in enumerate(attempt.values.items()):
            attributes = BOLD | REVERSE if index == attempt.setting_index else BOLD
            spans = (
                Span(f"{name} "),
                Span("‹ ", Color.ACCENT),
                Span(format_value(value) or "auto", Color.ACCENT, attributes),
            )
            buttons = Button(index), Button(index, -1), Button(index), Button(index, 1)
            items.append(list(zip((*spans, Span(" ›", Color.ACCENT)), buttons, strict=True)))
        self._add_items(items)
        checks = [
            Span(f"{'✓' if is_satisfied else '✗'} {description}", Color.SUCCESS if is_satisfied else Color.ERROR)
            for is_satisfied, description in attempt.checks
        ]
        # One line for each condition, checked or not, so that the runs below do not move.
        self._lines += [
            [span] for span in checks or [Span(f"  {each.label}: …", Color.DIM) for each in attempt.task.conditions]
        ]
        last_hint = "enter goes on" if attempt.outcome else "x shows a solution"
        self._footer = f"{'↑↓ select · ' * (len(items) > 1)}←→ change · s types · {last_hint}"

    def _add_paragraph(self, text: str, color: int = Color.TEXT, attributes: int = 0) -> None:
        self._lines += wrap_spans(text, self._width, color, attributes)

    def _add_items(self, items: Sequence[_Item]) -> None:
        """Add `items` from left to right, starting a new line for any that does not fit."""
        line: list[Span] = []
        for item in items:
            if line and measure_width([*line, _GAP, *(span for span, _ in item)]) > self._width:
                self._lines.append(line)
                line = []
            line += [_GAP] * bool(line)
            for span, button in item:
                x = measure_width(line)
                line.append(span)
                if button:
                    self._buttons.append((len(self._lines), range(x, measure_width(line)), button))
        self._lines.append(line)
