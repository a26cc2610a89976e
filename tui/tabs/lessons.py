"""The Lessons tab: a few prepared steps that ask, show or set a task, and what to notice."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.geometry import Region

from gridq.engine.core.errors import InputError
from gridq.engine.experiments.exercises.questions import QuestionKind
from gridq.engine.experiments.exercises.tasks import parse_changes
from gridq.engine.experiments.lesson import FigureReference, Lesson, list_bundled_lessons, load_lesson
from gridq.tui.controllers.attempts import NUMBER_CHARACTERS, OPTION_KEYS, QuestionAttempt
from gridq.tui.controllers.comparison import PanelFrames
from gridq.tui.controllers.figure import FigureController, FigureUpdated
from gridq.tui.controllers.lesson import LessonController
from gridq.tui.controllers.services import Services
from gridq.tui.rendering import update
from gridq.tui.rendering.cell_buffer import Span, Spans
from gridq.tui.rendering.mechanisms.text import format_mechanism
from gridq.tui.rendering.palette import BOLD, Color
from gridq.tui.screens.dialogs import Callback, Menu, Prompt
from gridq.tui.screens.lesson_picker import LessonPicker
from gridq.tui.tabs.base import Placement
from gridq.tui.tabs.gallery import DRIVING_BINDINGS, GALLERY_BINDINGS, SECONDARY_BINDINGS, GalleryTab
from gridq.tui.tabs.grid_text import format_backup_pane
from gridq.tui.tabs.lesson_text import Button, LessonPage
from gridq.tui.tabs.run_tab import PLAYBACK_BINDINGS, VIEW_BINDINGS
from gridq.tui.widgets.figure_pane import FigurePane
from gridq.tui.widgets.panes import PaneText, TextPane

_MAX_LINE_WIDTH = 130
_UPDATE_PANE_HEIGHT, _BACKUP_LINE_COUNT, _MIN_BOXED_HEIGHT = 4, 4, 26
_NAVIGATION_ACTIONS = ("turn_page", "ask_lesson", "move")
"""The only ones that apply to a figure. While a question is open, any other could reveal its answer."""
_PICKING_ACTIONS = ("cycle_slice", "ask_axes", "change_zoom")


class LessonsTab(GalleryTab):
    HELP_TEXT = (
        "Each lesson takes a few steps. A step may ask first: the runs stay hidden until you answer or skip, and then "
        "play. A task lets you change some settings until its conditions hold. The runs are live: change the view, "
        "replay them, step them, or open one in its own tab. A lesson is a TOML file, so you can write your own."
    )
    HAS_TEXT_AT_TOP = True
    BINDINGS = [
        *DRIVING_BINDINGS,
        Binding("enter", "submit_response", "answer", tooltip="Submit your answer"),
        Binding("enter", "turn_page(1)", "next", tooltip="The next step, or the next lesson"),
        Binding("s,enter", "ask_settings", "settings", key_display="s", tooltip="Type the task's settings"),
        Binding("x", "skip_exercise", "skip", tooltip="Show the answer, or a solution of the task"),
        Binding("backspace", "turn_page(-1)", "back", key_display="⌫", tooltip="The step before"),
        Binding("l", "ask_lesson", "lessons", tooltip="Choose a lesson, and see or reset your progress"),
        *GALLERY_BINDINGS,
        *VIEW_BINDINGS,
        *PLAYBACK_BINDINGS,
        *SECONDARY_BINDINGS,
    ]

    def __init__(self, services: Services, lesson: Lesson | None) -> None:
        """Show `lesson` on a worker from `services`. With None, resume the course and offer the list."""
        super().__init__(services)
        self._offers_list = lesson is None
        self._text_pane = TextPane(lambda width: self._create_page(width).text, "text")
        self._update_pane = TextPane(self._get_update_text, "update")
        self.figures = FigureController(services, self.post_message)
        self._figure_pane = FigurePane(self.figures, shows_cursor=False)
        self._started_figure: FigureReference | None = None
        self.curve_pane.get_labels = self._list_curve_labels
        self.pages = LessonController(self.worker, self.viewer, self.comparison, self._handle_page_change)
        self.pages.open_lesson(lesson or load_lesson(self._find_resumed_path()), resumes=lesson is None)

    def compose(self) -> ComposeResult:
        yield from (self._text_pane, self.notes_pane, self.gallery_pane, self.curve_pane, self._update_pane)
        yield self._figure_pane

    def on_mount(self) -> None:
        self.call_after_paint(self._update_figure)
        if self._offers_list:
            self.action_ask_lesson()

    def on_unmount(self) -> None:
        self.figures.cancel_figure()

    # Drawing

    def get_subtitle(self) -> str:
        return self.pages.lesson.title

    def get_status(self) -> Spans:
        if self.pages.open_question:
            return [Span("your turn", Color.ACCENT, BOLD)]
        if not self.pages.figure:
            return super().get_status()
        if (snapshot := self.figures.snapshot) is None or not snapshot.is_running:
            return []
        return [Span(snapshot.format_progress(), Color.SUCCESS, BOLD)]

    def show_frame(self, frame: PanelFrames) -> None:
        if self.pages.apply_result():
            self.handle_view_change()
        super().show_frame(frame._replace(frames=list(map(self.pages.mask_frame, frame.frames))))

    def on_figure_updated(self, message: FigureUpdated) -> None:
        if not message.cancelled.is_set():
            self.figures.apply_update(message)
            self.redraw_panes()

    def _handle_page_change(self) -> None:
        step = self.pages.shown_step
        self.prefers_chart, self.driver = step.prefers_chart, None
        if self.pages.open_question or self.pages.figure != self._started_figure:
            self.hidden_panes, self.maximized_pane = set(), None
        if self.is_mounted:
            self._update_figure()
        self.viewer.update_state(shows_update=step.shows_update)

    def _update_figure(self) -> None:
        if (figure := self.pages.figure) is not self._started_figure:
            self.figures.cancel_figure()
            self._started_figure, self.figures.snapshot, self._figure_pane.shows_cursor = figure, None, False
            if figure:
                self.figures.start_figure(figure.load_plan)

    def compute_placement(self, area: Region) -> Placement:
        pages = self.pages
        has_options = pages.open_question and pages.open_question.question.options  # Each must be visible.
        max_height = area.height if has_options else area.height * 2 // 3
        text, rest = area.split_horizontal(min(self._text_pane.measure_height(area.width), max_height))
        panes = self.notes_pane, self.gallery_pane, self.curve_pane, self._update_pane, self._figure_pane
        placement: dict[Any, Region | None] = {self._text_pane: text} | dict.fromkeys(panes)
        if pages.figure:
            return placement | {self._figure_pane: rest}
        if pages.hides_values and pages.step.figure and not pages.step.figure.has_map:
            return placement
        self._update_pane.is_compact = False
        if pages.shown_step.shows_update:
            height = max(rest.height - self._measure_update_pane(area), 0)
            rest, placement[self._update_pane] = rest.split_horizontal(height)
        # A curve's reference lines are exact values.
        return placement | ({self.gallery_pane: rest} if pages.open_question else self.divide_region(rest))

    def _measure_update_pane(self, area: Region) -> int:
        if not self.viewer.problem.learner_class.is_planner and self.viewer.frames[0].mechanism is None:
            return _UPDATE_PANE_HEIGHT
        self._update_pane.is_compact = area.height < _MIN_BOXED_HEIGHT
        return self._update_pane.measure_height(area.width)

    def _create_page(self, width: int) -> LessonPage:
        pages, picked_state = self.pages, self.viewer.state.selected_state
        return LessonPage(pages.lesson, pages.page_index, pages.attempts, picked_state, min(width, _MAX_LINE_WIDTH))

    def _list_curve_labels(self) -> list[str]:
        """A single run's label may be only the title of its map."""
        panels = self.comparison.panels
        return [panel.label if len(panels) > 1 else panel.problem.learner_class.title for panel in panels]

    def _get_update_text(self, width: int) -> PaneText:
        frame = self.viewer.frames[0]
        if frame.problem.learner_class.is_planner:
            return format_backup_pane(frame, width, _BACKUP_LINE_COUNT)
        if frame.progress is None:
            return PaneText((), ())
        rule = Span(update.format_rule(frame.problem), Color.DIM)
        lines = [*update.format_update(frame.progress, width), *format_mechanism(frame, width)]
        return PaneText(update.format_transition(frame.progress), lines, [rule])

    # Input

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        pages, attempt = self.pages, self.pages.attempt
        if action == "submit_response":
            return bool(pages.open_question)
        if action == "ask_settings":
            return bool(pages.task_attempt)
        if action == "skip_exercise" or (action, parameters) == ("turn_page", (1,)):
            return (action == "skip_exercise") == bool(attempt and not attempt.outcome)
        if pages.open_question and action in _PICKING_ACTIONS:
            return pages.open_question.question.kind is QuestionKind.CELL and super().check_action(action, parameters)
        if pages.open_question or pages.figure:
            return action in _NAVIGATION_ACTIONS
        return super().check_action(action, parameters)

    def get_commands(self) -> Mapping[str, Callback]:
        return {} if self.pages.open_question or self.pages.figure else super().get_commands()

    def list_pane_commands(self) -> dict[str, Callback]:
        commands = super().list_pane_commands()
        if self.pages.open_question or self.pages.figure:
            titles = ("the text", "the figure" if self.pages.figure else "the runs", "all panes")
            return {label: command for label, command in commands.items() if label.endswith(titles)}
        return {label: command for label, command in commands.items() if not label.endswith("the figure")}

    def on_key(self, event: events.Key) -> None:
        attempt = self.pages.open_question
        if attempt and not attempt.is_submitted and _edit_response(attempt, event):
            event.stop()
            self.redraw_panes()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        region, attempt = self._text_pane.region, self.pages.attempt
        if not region.contains_point(event.screen_offset):
            return
        x, y = event.screen_offset - region.offset
        if button := self._create_page(region.width - 4).find_button(x - 2, y - 1):
            self._press_button(button)
        elif not attempt or attempt.outcome:
            self.action_turn_page(1)
        elif self.pages.open_question:
            self.action_submit_response()

    def _press_button(self, button: Button) -> None:
        if task_attempt := self.pages.task_attempt:
            task_attempt.setting_index = button.item_index
            self.action_move(0, button.direction)
        elif (attempt := self.pages.open_question) and not attempt.is_submitted:
            if attempt.option_index == button.item_index:
                self.action_submit_response()
            attempt.option_index = button.item_index
        self.redraw_panes()

    @contextmanager
    def _report_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.notify_user(error, is_error=True)

    def action_move(self, row_offset: int, column_offset: int) -> None:
        pages, attempt = self.pages, self.pages.open_question
        direction = 1 if row_offset + column_offset > 0 else -1
        if pages.figure:
            self._figure_pane.shows_cursor = True
            self.figures.move_panel(direction)
        elif (task_attempt := pages.task_attempt) and not self.driver:
            if row_offset:
                task_attempt.setting_index = (task_attempt.setting_index + direction) % len(task_attempt.values)
            elif column_offset:
                with self._report_errors():
                    pages.change_settings(task_attempt.compute_nudge(direction))
        elif not attempt or attempt.question.kind is QuestionKind.CELL:
            super().action_move(row_offset, column_offset)
        elif attempt.question.options and not attempt.is_submitted:
            attempt.move_option(direction)
        self.redraw_panes()

    def action_submit_response(self) -> None:
        with self._report_errors():
            self.pages.submit_response()
            self.app.clear_notifications()
        self.handle_view_change()

    def action_skip_exercise(self) -> None:
        self.app.clear_notifications()
        if self.pages.task_attempt:
            self.pages.show_solution()
        else:
            self.pages.submit_response(skips=True)
        self.handle_view_change()

    def action_ask_settings(self) -> None:
        def parse_query(query: str) -> dict[str, Any]:
            step.apply_changes(changes := parse_changes(query))
            return changes

        if attempt := self.pages.task_attempt:
            step, query = attempt.step, attempt.format_query()
            self.app.push_screen(Prompt("Settings", attempt.task.text, parse_query, self.pages.change_settings, query))

    def action_take_choice(self) -> None:
        """Enter keeps its meaning where the arrows are enough."""
        if self.driver and self.driver.uses_choice:
            super().action_take_choice()
        else:
            self.action_turn_page(1)

    # The course

    def action_turn_page(self, offset: int) -> None:
        lesson, page_index = self.pages.lesson, self.pages.page_index + offset
        if 0 <= page_index <= len(lesson.steps):
            self.pages.show_page(page_index)
        elif offset > 0 and lesson.is_bundled and (path := _find_next_path(lesson.name)):
            self._open_bundled_lesson(path)
        else:
            self.action_ask_lesson()

    def _find_resumed_path(self) -> Path:
        """Return the lesson that was last open, or the next one if that is finished."""
        progress, paths = self.pages.progress, {path.stem: path for path in list_bundled_lessons().values()}
        if (name := progress.last_name) not in paths:
            return next(iter(paths.values()))
        return (progress.records[name].is_finished and _find_next_path(name)) or paths[name]

    def _open_bundled_lesson(self, path: Path) -> None:
        """It is opened by its `path`, since a file in the working directory could have its name."""
        with self._report_errors():
            self.pages.open_lesson(load_lesson(path), resumes=True)
            self.pages.record_page()

    def action_ask_lesson(self) -> None:
        push_screen = self.app.push_screen
        commands: dict[str, Callback] = {
            "Open a lesson file…": lambda: push_screen(
                Prompt("Lesson", "The path of a TOML file.", load_lesson, self.pages.open_lesson)
            ),
            "Reset progress…": lambda: push_screen(
                Menu("Reset progress?", {"Keep it": self.action_ask_lesson, "Reset all lessons": self._reset_progress})
            ),
        }
        push_screen(LessonPicker(self.pages.progress, self.pages.lesson.name, self._open_bundled_lesson, commands))

    def _reset_progress(self) -> None:
        self.pages.progress.reset_records()
        self.pages.open_lesson(load_lesson(self._find_resumed_path()))
        self.action_ask_lesson()


def _find_next_path(name: str) -> Path | None:
    return next((path for path in list_bundled_lessons().values() if path.stem > name), None)


def _edit_response(attempt: QuestionAttempt, event: events.Key) -> bool:
    """Apply the key in `event` to `attempt`, and return whether it applied."""
    question, character = attempt.question, (event.character or "").lower()
    if character and character in OPTION_KEYS[: len(question.options)]:
        attempt.option_index = OPTION_KEYS.index(character)
    elif question.kind is QuestionKind.NUMBER and character in NUMBER_CHARACTERS:
        attempt.type_character(character)
    elif event.key == "backspace" and attempt.typed_text:
        attempt.typed_text = attempt.typed_text[:-1]
    else:
        return False
    return True
