"""The Grid tab: one agent learning one world, beside the exact answer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from textual.app import ComposeResult
from textual.geometry import Region

from gridq.engine.analysis.custom_learner import get_failure
from gridq.engine.analysis.frame import Frame
from gridq.engine.catalog import ALGORITHMS
from gridq.engine.core.errors import InputError
from gridq.engine.training.switching import find_unsuitable_reason
from gridq.tui.controllers.driving import DriveController
from gridq.tui.controllers.messages import TaskFailed
from gridq.tui.controllers.pacer import SLOW_SPEED
from gridq.tui.controllers.services import Services
from gridq.tui.controllers.session import DiagnosisReady, SessionController, SessionFrame
from gridq.tui.controllers.suggestions import Suggestion, list_suggestions
from gridq.tui.controllers.workspace import Session, Workspace
from gridq.tui.rendering.cell_buffer import Spans
from gridq.tui.screens.dialogs import Callback, Menu
from gridq.tui.tabs import grid_text, run_tab
from gridq.tui.tabs.base import Placement
from gridq.tui.tabs.grid_keys import GRID_BINDINGS, KEY_SPEEDS, LEARNER_HELP_TEXT, PLANNER_HELP_TEXT
from gridq.tui.tabs.grid_panes import GridPanes
from gridq.tui.widgets.bars import PaneSelector
from gridq.tui.widgets.panes import WorldPane
from gridq.tui.widgets.settings_form import SettingsForm
lazy from gridq.engine.worlds.grid.editing import is_editable
lazy from gridq.tui.controllers.editor import EditController
lazy from gridq.tui.rendering.mechanisms.text import describe_marks
lazy from gridq.tui.screens.algorithm_picker import AlgorithmPicker
lazy from gridq.tui.tabs import exports, plot_exports
lazy from gridq.tui.tabs.editor import EditorKeys

_MAX_MARKED_SPEED = 50


class GridTab(run_tab.RunTab):
    HELP_TEXT = LEARNER_HELP_TEXT
    BINDINGS = [*GRID_BINDINGS]

    def __init__(self, services: Services, workspace: Workspace) -> None:
        """Show the current session of `workspace`, on a worker from `services`."""
        super().__init__(services)
        self.runner = SessionController(workspace, self.worker, self.viewer)
        self.editor: EditorKeys | None = None
        self.panes = GridPanes(self, self.runner, self._get_brush_lines, self._get_notice)
        self.world_pane, self.form = self.panes.world, self.panes.form
        self._driver: DriveController | None = None
        self.open_session(workspace.current)

    def compose(self) -> ComposeResult:
        yield from self.panes.widgets

    def on_mount(self) -> None:
        self.call_after_paint(self._show_settings)

    def on_focus(self) -> None:
        self.panes.is_side_pane_requested = False
        self.arrange_panes()

    def set_speed(self, speed: float | None) -> None:
        """Play at `speed` steps a second, or automatically if that is None."""
        if speed is None:
            self.worker.regulator, self.worker.speed = self.runner.pacer, SLOW_SPEED
            self.worker.request_frame()
        else:
            self.playback.set_speed(speed)

    def open_session(self, session: Session) -> None:
        """Show `session`, and start its run if it has none."""
        self._driver = None
        if self.editor:
            self._close_editor()
        if session.cursor is None and (notes := grid_text.list_notes(session.problem)):
            self.notify_user(" ".join(notes))
        self.runner.open_session(session)
        if session.problem.learner_class.is_custom:  # Its file may have changed while another map was shown.
            self.runner.reload_learner()
        self.show_frame(SessionFrame(session, Frame.from_problem(session.problem)))

    def capture_frame(self) -> SessionFrame:
        return self.runner.capture_frame(has_curve=self.curve_pane.display)

    def show_frame(self, frame: SessionFrame) -> None:
        if frame.session is not self.runner.session:
            return
        if frame.applied_draft is frame.session.draft:
            frame.session.draft = None
        is_new_problem = not self.viewer.frames or frame.frame.problem is not self.viewer.problem
        self._driver = (
            self._driver if self.worker.is_paused and not frame.frame.problem.learner_class.is_planner else None
        )
        if self._driver and (progress := frame.frame.progress) and progress.current_state is not None:
            # When an episode has ended, the driver needs to see where the next one begins.
            frame = frame._replace(frame=replace(frame.frame, agent_state=progress.current_state))
        self.panes.frame, self.viewer.frames, frame.session.problem = frame, [frame.frame], frame.frame.problem
        is_slow = self.worker.speed <= _MAX_MARKED_SPEED or self.worker.is_paused
        self.viewer.state = replace(self.viewer.state, shows_update=is_slow and not self.worker.is_seeking)
        if is_new_problem and self.is_mounted:
            self._show_settings()
            self.refresh_bindings()
        self.redraw_panes()

    def handle_reload(self) -> None:
        self.runner.reload_learner()

    def handle_move(self) -> None:
        self.runner.clear_explanation()
        super().handle_move()

    def get_subtitle(self) -> str:
        problem = self.viewer.problem
        return f"{problem.learner_class.title}  {problem.world.size_text}"

    def get_help_text(self) -> str:
        text = PLANNER_HELP_TEXT if self.has_only_planners else self.HELP_TEXT
        return f"{describe_marks(self.viewer.frames[0])}\n\n{text}".lstrip()

    def get_commands(self) -> Mapping[str, Callback]:
        algorithms = {
            f"Algorithm: {algorithm.title}": partial(self._select_algorithm, name)
            for name, algorithm in ALGORITHMS.items()
            if not find_unsuitable_reason(self.viewer.problem, name)
        }
        return {**super().get_commands(), **algorithms, **self._list_exports()}

    def _list_exports(self) -> dict[str, Callback]:
        plots = plot_exports.list_run_plots(self, self.worker, self.viewer)
        return plots | exports.list_run_exports(self, self.worker, self.runner.session)

    def _select_algorithm(self, name: str) -> None:
        if name != self.viewer.problem.settings.algo:
            self.runner.switch_algorithm(name)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "apply_suggestion":
            return self.runner.has_advice
        if action in ("toggle_driving", "switch_update_form"):
            return not self.has_only_planners
        if action == "take_choice":
            return bool(self._driver)
        return self.has_focus if action == "cycle_side_pane" else super().check_action(action, parameters)

    # Panes

    def compute_placement(self, area: Region) -> Placement:
        return self.panes.compute_placement(area)

    def reveal_curve(self) -> None:
        self.panes.select_side_pane("curve")

    def _show_settings(self) -> None:
        self.form.show_problem(self.viewer.problem, self.runner.session.pending_settings)

    def _get_brush_lines(self) -> Sequence[Spans]:
        return self.editor.format_brushes() if self.editor else ()

    def _get_notice(self) -> Spans:
        return self.format_compilation() or (self._driver.format_instructions() if self._driver else ())

    # Messages

    def on_pane_selector_selected(self, message: PaneSelector.Selected) -> None:
        self.panes.select_side_pane(message.pane_name)

    def on_world_pane_cell_pressed(self, message: WorldPane.CellPressed) -> None:
        selection = self.viewer.state.selected_state, self.viewer.state.selected_action
        if not (message.is_drag and (message.state, message.action) == selection):
            self.viewer.select_state(message.state, message.action)
            if self.editor:
                self.editor.paint_stroke(message.is_drag)

    def on_settings_form_changed(self, message: SettingsForm.Changed) -> None:
        self.runner.apply_setting(message.setting_name, message.value)
        if message.setting_name in self.runner.session.pending_settings:
            self._show_settings()
            self.redraw_panes()

    def on_picker_field_opened(self) -> None:
        self.action_pick_algorithm()

    def on_task_failed(self, message: TaskFailed) -> None:
        cursors = self.worker.cursors
        if cursors and message.error is get_failure(cursors[0].run.state) and not self.editor:
            message.prevent_default()  # The update pane shows it, so no toast is needed.
            self.reveal_pane(self.panes.info)
        self._show_settings()

    def on_diagnosis_ready(self, message: DiagnosisReady) -> None:
        if message.placeholder is not self.runner.explanation:
            return
        self.runner.explanation = message
        if message.diagnosis:
            self.viewer.select_state(message.diagnosis.state)
        self.viewer.update_state(flagged_state=message.diagnosis.state if message.diagnosis else None)

    # Actions

    def action_edit_settings(self) -> None:
        self.panes.select_side_pane("settings")
        self.call_after_refresh(self.form.focus_first_field)

    def action_pick_algorithm(self) -> None:
        problem = self.viewer.problem
        get_reason = partial(find_unsuitable_reason, problem)
        picker = AlgorithmPicker([problem.settings.algo], get_reason, lambda names: self._select_algorithm(*names))
        self.app.push_screen(picker)

    def action_cycle_side_pane(self) -> None:
        if self.panes.selector.display:
            self.panes.select_side_pane(self.panes.selector.next_name)
        else:
            self.action_edit_settings()

    def action_set_speed(self, index: int | None) -> None:
        if self._driver and self._driver.uses_keypad and index is not None:
            self._driver.move_by_digit(index + 1)
            return
        self.set_speed(None if index is None else KEY_SPEEDS[index])
        self.post_status()

    def action_switch_update_form(self) -> None:
        self.panes.uses_textbook_form = not self.panes.uses_textbook_form
        self.redraw_panes()

    def action_ask_suggestion(self) -> None:
        def apply_suggestion(suggestion: Suggestion) -> None:
            try:
                suggestion.apply()
            except InputError as error:
                self.notify_user(error, is_error=True)
            else:
                self.worker.is_paused = False
                self.worker.request_frame()

        choices = {
            each.description: partial(apply_suggestion, each) for each in list_suggestions(self.runner, self.viewer)
        }
        self.app.push_screen(Menu("Things to try", choices))

    def action_toggle_driving(self) -> None:
        self._driver = None if self._driver else DriveController(self.runner, self.viewer)
        self.worker.exploitation = None
        if self.worker.is_seeking or self.worker.is_paused != bool(self._driver):
            self.playback.toggle_pause()
        self.viewer.select_state(None)

    def action_move(self, row_offset: int, column_offset: int) -> None:
        if self._driver and not self.editor:
            self._driver.move_agent(row_offset, column_offset)
            self.redraw_panes()
        else:
            super().action_move(row_offset, column_offset)

    def action_cycle_action(self) -> None:
        if self._driver:
            self._driver.cycle_choice(1)
            self.redraw_panes()
        else:
            super().action_cycle_action()

    def action_take_choice(self) -> None:
        if self._driver:
            self._driver.take_choice()

    def action_toggle_exploitation(self) -> None:
        self.runner.toggle_exploitation()

    def action_restart_run(self) -> None:
        self.runner.restart_run()

    def action_restore_run(self) -> None:
        self.runner.restore_run()

    def action_diagnose_run(self) -> None:
        self.reveal_pane(self.panes.info)
        self.runner.request_diagnosis()

    def action_apply_suggestion(self) -> None:
        self.playback.seek_to(self.runner.restart_with_suggestion())
        self.viewer.select_state(None)

    def action_clear_selection(self) -> None:
        self._driver = self._driver if self.runner.explanation else None
        self.panes.is_side_pane_requested = False
        self.runner.clear_explanation()
        self.viewer.select_state(None)

    def action_save_run(self) -> None:
        exports.ask_save_run(self, self.worker, self.viewer.problem.world)

    def action_ask_export(self) -> None:
        self.app.push_screen(Menu("Export", self._list_exports() | exports.list_screen_exports(self)))

    async def action_open_editor(self) -> None:
        if not is_editable(self.viewer.problem.world):
            self.notify_user("Only mazes and payoff grids can be edited here. Edit any other world in its source.")
        elif self.editor is None:
            self.editor = EditorKeys(self, self.worker, self.runner.session, EditController(self.runner, self.viewer))
            self.world_pane.is_highlighted = True
            mounting = self.mount(self.editor)
            progress = self.panes.frame.frame.progress
            has_position = self.viewer.state.selected_state is not None or (progress and progress.state.step_count)
            self.viewer.select_state(self.viewer.center_state if has_position else self.viewer.problem.path_origin)
            await mounting  # It takes the focus then, and the next key of a burst is meant for it.

    def on_editor_keys_closed(self) -> None:
        self._close_editor()

    def _close_editor(self) -> None:
        editor, self.editor, self.world_pane.is_highlighted = self.editor, None, False
        self.screen.set_focus(self)  # At once, or removing the editor would pass the focus to the form.
        self.viewer.select_state(None)
        if editor:
            editor.remove()
