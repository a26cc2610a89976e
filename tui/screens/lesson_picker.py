"""The course: the bundled lessons by chapter, with the user's progress."""

from collections.abc import Callable
from functools import partial
from itertools import groupby
from pathlib import Path

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from gridq.engine.experiments.lesson import CourseEntry, list_course_entries
from gridq.tui.controllers.course_progress import CourseProgress, LessonRecord
from gridq.tui.screens.dialogs import Callback, Dialog


class LessonPicker(Dialog):
    def __init__(
        self,
        progress: CourseProgress,
        current_name: str,
        open_lesson: Callable[[Path], object],
        commands: dict[str, Callback],
    ) -> None:
        """List the lessons with their `progress`, starting on `current_name`, and then `commands`.

        `open_lesson` receives the path of the chosen lesson.
        """
        super().__init__()
        self._progress, self._current_name = progress, current_name
        self._open_lesson, self._commands = open_lesson, commands
        self._option_handlers: dict[str | None, Callback] = {}

    def compose(self) -> ComposeResult:
        entries, records, options = list_course_entries(), self._progress.records, []
        title_width = max(len(entry.title) for entry in entries)
        for chapter, group in groupby(enumerate(entries, 1), key=lambda pair: pair[1].chapter):
            options.append(Option(Content(chapter), disabled=True))
            for number, entry in group:
                options.append(
                    Option(Content(_format_entry(number, entry, records.get(entry.name), title_width)), entry.name)
                )
                self._option_handlers[entry.name] = partial(self._open_lesson, entry.path)
        self._option_handlers |= self._commands.items()
        option_list = OptionList(
            *options, None, *(Option(Content(label), label) for label in self._commands), compact=True
        )
        names = [option.id for option in options]
        option_list.highlighted = names.index(self._current_name) if self._current_name in names else 1
        finished_count = sum(records.get(entry.name, LessonRecord()).is_finished for entry in entries)
        title = f"Lessons: {finished_count} of {len(entries)} finished"
        footer = "progress cannot be saved; " * (not self._progress.is_saved) + "enter chooses, esc cancels"
        with self.create_box(title, footer, "tall"):
            yield option_list

    def on_mount(self) -> None:
        self.call_after_refresh(self.query_one(OptionList).scroll_to_highlight)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss_then(self._option_handlers[event.option_id])


def _format_entry(number: int, entry: CourseEntry, record: LessonRecord | None, title_width: int) -> str:
    mark, status = " ", ""
    if record and record.is_finished:
        mark, status = "✓", f"{min(record.correct_count, entry.exercise_count)} of {entry.exercise_count} right"
    elif record:
        mark, status = "▸", f"at step {record.page_index + 1}"
    return f"{mark} {number:>2}  {entry.title:{title_width}}  {status}"
