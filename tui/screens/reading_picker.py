"""The choice among the readings of an ambiguous file, each with a preview."""

from collections.abc import Callable, Sequence

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import OptionList

from gridq.engine.core.errors import InputError
from gridq.engine.formats.ambiguity import Reading
from gridq.engine.settings.specs import Overrides
from gridq.engine.training.problem import load_valid_problem
from gridq.tui.rendering.cell_buffer import CellBuffer, Span
from gridq.tui.rendering.palette import Color
from gridq.tui.screens.dialogs import Dialog
from gridq.tui.screens.picker import draw_problem, get_size_placeholder
from gridq.tui.widgets.canvas import Canvas


class ReadingPicker(Dialog):
    DEFAULT_CSS = "ReadingPicker .box.tall OptionList { height: auto; text-wrap: wrap; margin-bottom: 1; }"

    def __init__(
        self, path: str, overrides: Overrides, readings: Sequence[Reading], on_choose: Callable[[Overrides], object]
    ) -> None:
        """Offer the `readings` of the file at `path`, and pass `on_choose` the `overrides` that include the choice."""
        super().__init__()
        self._path, self._readings, self._on_choose = path, readings, on_choose
        self._choices = [{**overrides, reading.name: reading.value} for reading in readings]
        self._highlighted_index = 0
        self._preview = Canvas(self._draw_preview, "preview")

    def compose(self) -> ComposeResult:
        flag_width = max(len(reading.flag) for reading in self._readings)
        labels = (Content(f" {reading.flag:<{flag_width}}  {reading.description}") for reading in self._readings)
        with self.create_box(f"How to read {self._path}", "enter opens, esc cancels", "tall wide"):
            yield OptionList(*labels, compact=True)
            yield self._preview

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        self._highlighted_index = event.option_index
        self._preview.redraw_content()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss_then(self._on_choose, self._choices[event.option_index])

    def _draw_preview(self, width: int, height: int) -> CellBuffer:
        buffer, reading = CellBuffer(width, height), self._readings[self._highlighted_index]
        try:
            if placeholder := get_size_placeholder(self._path):
                buffer.write_centered(height // 2, Span(placeholder, Color.DIM))
            else:
                problem = load_valid_problem(self._path, self._choices[self._highlighted_index])
                draw_problem(buffer, problem, reading.description.capitalize(), f"Evidence: {reading.observation}.")
        except InputError as error:
            buffer.write_paragraph(1, str(error), Color.ERROR)
        return buffer
