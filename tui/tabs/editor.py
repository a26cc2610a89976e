"""The keys of the map editor. This widget takes no room; while it has the focus, its keys come first."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from textual.binding import Binding
from textual.message import Message
from textual.widget import Widget

from gridq.engine.core.errors import InputError
from gridq.engine.formats.writer import save_map
from gridq.engine.io.overwrite import OutputKind
from gridq.engine.settings.parsers import REWARD, format_value
from gridq.engine.training.problem import Problem
from gridq.engine.worlds.base import World
from gridq.engine.worlds.grid.editing import create_blank_grid
from gridq.tui.controllers.editor import EditController, parse_grid_size
from gridq.tui.controllers.messages import OpenProblem
from gridq.tui.controllers.worker import TrainingWorker
from gridq.tui.controllers.workspace import Session
from gridq.tui.rendering.cell_buffer import Span, Spans
from gridq.tui.rendering.palette import BOLD, REVERSE, Color
from gridq.tui.screens.dialogs import Prompt
from gridq.tui.tabs import exports
from gridq.tui.tabs.base import Tab

_NEW_MAP_NAME = "new-map"


class EditorKeys(Widget, can_focus=True):
    BINDINGS = [
        Binding("escape,e", "close_editor", "done", tooltip="Stop editing"),
        Binding("enter", "paint_cell", "paint", tooltip="Paint the picked cell with the brush; the mouse paints too"),
        Binding("u,ctrl+z", "undo_edit", "undo", tooltip="Undo"),
        Binding("U,ctrl+y", "redo_edit", "redo", tooltip="Redo"),
        Binding("ctrl+s", "save_map", "save map", tooltip="Save the map"),
        Binding("R", "ask_size", "resize", tooltip="Resize the map"),
        Binding("M", "ask_new_map", "new map", tooltip="Begin a new map"),
        Binding("w", "paint_with('wall')", show=False, tooltip="Paint a wall"),
        Binding("f,backspace,delete", "paint_with('floor')", show=False, tooltip="Paint floor"),
        Binding("s", "paint_with('start')", show=False, key_display="s", tooltip="Move the start here; S adds another"),
        Binding("S", "paint_with('start', True)", show=False),
        Binding("g", "paint_with('goal')", show=False, key_display="g", tooltip="Move the goal here; G adds another"),
        Binding("G", "paint_with('goal', True)", show=False),
        Binding("h", "paint_with('hole')", show=False, tooltip="Paint a hole"),
        Binding("c", "paint_with('change')", show=False, tooltip="Make the cell switch between wall and floor mid-run"),
        Binding("p", "ask_payoff", show=False, tooltip="Paint a payoff"),
    ]

    class Closed(Message):
        """The user has finished editing."""

    def __init__(self, tab: Tab, worker: TrainingWorker, session: Session, edits: EditController) -> None:
        """Route keys in `tab` to `edits`. The map of `session` is saved on `worker`."""
        super().__init__()
        self._tab, self._worker, self._session, self._edits = tab, worker, session, edits

    def on_mount(self) -> None:
        self.focus()

    def format_brushes(self) -> list[Spans]:
        """Return the lines that show the brushes, with the current one highlighted."""
        spans = []
        for brush in self._edits.grid_editor.brushes:
            attributes = BOLD | REVERSE if brush == self._edits.brush else 0
            label = f"{brush} {format_value(self._edits.payoff)}" if brush == "payoff" else brush
            spans += [Span(f" {brush[0]}", Color.ACCENT, attributes | BOLD), Span(f" {label} ", Color.TEXT, attributes)]
        return [spans, [Span("A letter paints the picked cell. Click or drag to paint more.", Color.DIM)]]

    def paint_stroke(self, is_drag: bool) -> None:
        """Paint the selected cell. A cell that cannot be painted is reported, unless this `is_drag`."""
        self._try_edit(partial(self._edits.paint_stroke, is_drag), reports_errors=not is_drag)
        self.focus()

    def _try_edit(self, apply_edit: Callable[[], None], reports_errors: bool = True) -> None:
        try:
            apply_edit()
        except InputError as error:
            if reports_errors:
                self._tab.notify_user(error.cause, is_error=True)
        self._tab.redraw_panes()

    def action_close_editor(self) -> None:
        self.post_message(self.Closed())

    def action_paint_cell(self) -> None:
        self.paint_stroke(is_drag=False)

    def action_paint_with(self, brush: str, keep_existing: bool = False) -> None:
        self._try_edit(partial(self._edits.paint_with, brush, keep_existing))

    def action_undo_edit(self) -> None:
        if not self._edits.undo_edit():
            self._tab.notify_user("Nothing to undo.")

    def action_redo_edit(self) -> None:
        if not self._edits.redo_edit():
            self._tab.notify_user("Nothing to redo.")

    def action_ask_payoff(self) -> None:
        def paint_payoff(payoff: float) -> None:
            self._edits.payoff = payoff
            self.action_paint_with("payoff")

        hint, parse_payoff = (
            "The cell's payoff; in a labyrinth, what entering it pays.",
            partial(REWARD.parse_value, name="a payoff"),
        )
        self.app.push_screen(Prompt("Payoff", hint, parse_payoff, paint_payoff, format_value(self._edits.payoff)))

    def action_ask_size(self) -> None:
        def resize_grid(text: str) -> World:
            return Problem(self._edits.grid_editor.resize_grid(*parse_grid_size(text))).validate_world().world

        hint = "Rows x columns. The bottom and right are cut or padded, and the run starts again."
        self.app.push_screen(
            Prompt("Resize", hint, resize_grid, self._edits.apply_edit, self._edits.problem.world.size_text)
        )

    def action_ask_new_map(self) -> None:
        def create_map(text: str) -> OpenProblem:
            world = create_blank_grid(*parse_grid_size(text), has_payoffs="payoff" in text.lower())
            return OpenProblem(Problem(replace(world, name=_NEW_MAP_NAME)), _NEW_MAP_NAME, opens_editor=True)

        hint = "Rows x columns; add the word payoff for a payoff grid. This map stays open."
        self.app.push_screen(Prompt("New map", hint, create_map, self.app.post_message, "11x15"))

    def action_save_map(self) -> None:
        session, world = self._session, self._edits.grid_editor.world
        shown_world = self._edits.problem.world.base_world  # It may lack the wind and the changes that flags gave.
        has_own_file = Path(world.name).is_file() and Path(world.name).suffix.lower() == ".txt"

        def write_map(path: str) -> None:
            save_map(path, world)
            session.saved_world, session.saved_path = shown_world, path

        default_path = session.saved_path or (world.name if has_own_file else f"{exports.get_file_stem(world)}.txt")
        exports.ask_write_on_worker(self._tab, self._worker, "Save the map", OutputKind.MAP, default_path, write_map)
