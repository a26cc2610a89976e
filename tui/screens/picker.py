"""The map picker: open maps, bundled ones and the working directory's files, with a preview."""

from collections.abc import Callable, Mapping
from functools import cache
from itertools import islice
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Input, OptionList
from textual.widgets.option_list import Option

from gridq.engine.analysis.frame import Frame
from gridq.engine.core.errors import InputError, sanitize_text
from gridq.engine.formats.ambiguity import AmbiguousFile
from gridq.engine.formats.loader import GRAPH_SUFFIXES, find_map, has_map_file, load, load_bundled_worlds
from gridq.engine.training.problem import Problem
from gridq.tui.rendering.cell_buffer import CellBuffer, Span, wrap_spans
from gridq.tui.rendering.frames import render_frame
from gridq.tui.rendering.palette import BOLD, Color
from gridq.tui.rendering.scene import Scene, ViewState
from gridq.tui.screens.dialogs import Callback, Dialog
from gridq.tui.widgets.canvas import Canvas
from gridq.tui.widgets.inputs import TextField

_GROUP_ORDER = ("Labyrinths", "Classics", "Payoff grids", "Shortest paths")
_SUFFIXES = (".txt", ".csv", ".tsv", ".npy", ".map", ".lay", ".mdp", ".run", *GRAPH_SUFFIXES)
_MAX_DIRECTORY_ENTRY_COUNT = 2000
_MAX_PREVIEW_BYTES = 300_000
_RECOVERY_NAME = "\0"
"""No file has this name."""
_load_bundled_worlds_once = cache(load_bundled_worlds)


class MapPicker(Dialog):
    BINDINGS = [Binding("ctrl+o", "recover_work", show=False)]

    def __init__(
        self, open_problems: Mapping[str, Problem], on_choose: Callable[[str], object], on_recover: Callback | None
    ) -> None:
        """List `open_problems` first, and pass the chosen name or path to `on_choose`.

        Given `on_recover`, there is also an entry that calls it.
        """
        super().__init__()
        self._open_problems, self._on_choose, self._on_recover = open_problems, on_choose, on_recover
        self._option_names: dict[int, str] = {}
        self._highlighted_name = ""
        self._preview = Canvas(self._draw_preview, "preview")

    def compose(self) -> ComposeResult:
        options = []
        for heading, labels in self._list_sections().items():
            options += [Option(Content.styled(heading, "bold $accent"), disabled=True)] * bool(labels)
            for name, label in labels.items():
                self._option_names[len(options)] = name
                options.append(Option(Content(f" {sanitize_text(label)}")))
        with self.create_box("Maps", "enter opens, tab to type a path, esc cancels", "tall wide"):
            with Horizontal():
                yield OptionList(*options, compact=True)
                yield self._preview
            yield TextField(placeholder="or the path of a map or a saved run")

    def _list_sections(self) -> dict[str, dict[str, str]]:
        open_labels = {name: problem.world.title or name for name, problem in self._open_problems.items()}
        sections = {"Open, with their runs": open_labels}
        if self._on_recover:
            sections["After a crash or a hang-up"] = {_RECOVERY_NAME: "Recover unsaved work…"}
        sections |= {group: {} for group in _GROUP_ORDER}
        for name, world in _load_bundled_worlds_once().items():
            sections.setdefault(world.group, {})[name] = world.title
        paths = islice(Path().iterdir(), _MAX_DIRECTORY_ENTRY_COUNT)
        names = sorted(path.name for path in paths if path.suffix.lower() in _SUFFIXES)
        return sections | {"In this directory": {name: name for name in names}}

    def on_mount(self) -> None:
        self.query_one(OptionList).action_first()

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        self._highlighted_name = self._option_names.get(event.option_index, "")
        self._preview.redraw_content()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if (name := self._option_names[event.option_index]) == _RECOVERY_NAME:
            self.action_recover_work()
        else:
            self.dismiss_then(self._on_choose, name)

    def action_recover_work(self) -> None:
        if self._on_recover:
            self.dismiss_then(self._on_recover)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        if path := event.value.strip():
            self.dismiss_then(self._on_choose, path)

    def _draw_preview(self, width: int, height: int) -> CellBuffer:
        buffer, name = CellBuffer(width, height), self._highlighted_name
        try:
            if placeholder := self._get_placeholder(name):
                buffer.write_centered(height // 2, Span(placeholder, Color.DIM))
            elif name:
                problem = self._open_problems.get(name) or Problem(load(name))
                draw_problem(buffer, problem, problem.world.title or name, problem.world.source)
        except AmbiguousFile as error:
            candidates = " or ".join(reading.description for reading in error.readings)
            buffer.write_paragraph(
                1, f"This could be {candidates}. Press enter to see a preview and choose.", Color.TEXT
            )
        except InputError as error:
            buffer.write_paragraph(1, str(error), Color.ERROR)
        return buffer

    def _get_placeholder(self, name: str) -> str:
        if not name or name in self._open_problems or not has_map_file(name):
            return ""
        if name == _RECOVERY_NAME:
            return "runs and map edits that were never saved"
        if name.endswith(".run"):
            return "a saved run"
        return get_size_placeholder(name)


def get_size_placeholder(name: str) -> str:
    """Return the text to show instead of a preview if the map called `name` is too large for one, or else ""."""
    return "too large to preview" if find_map(name).stat().st_size > _MAX_PREVIEW_BYTES else ""


def draw_problem(buffer: CellBuffer, problem: Problem, heading: str, caption: str) -> None:
    """Draw the world of `problem` in `buffer`, between `heading` and `caption`."""
    caption_lines = wrap_spans(caption, buffer.width - 2, Color.DIM)[:2]
    scene = Scene(Frame.from_problem(problem), ViewState(), buffer.width - 2, buffer.height - 3 - len(caption_lines))
    buffer.paste_buffer(2, 1, render_frame(scene).buffer)
    buffer.write(0, 1, Span(heading, Color.TEXT, BOLD), Span(f"  {problem.world.size_text}", Color.DIM))
    buffer.write_lines(buffer.height - len(caption_lines), caption_lines)
