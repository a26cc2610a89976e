"""The help screen, generated from the key bindings."""

from collections.abc import Iterable

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.widgets import Static

from gridq.tui.screens.dialogs import Dialog


class HelpScreen(Dialog):
    BINDINGS = [Binding("question_mark", "dismiss", show=False)]

    def __init__(self, introduction: str, bindings: Iterable[Binding]) -> None:
        """Show `introduction`, then the tooltip of each of `bindings`."""
        super().__init__()
        self._introduction, self._listed_bindings = introduction, bindings

    def compose(self) -> ComposeResult:
        table = Table.grid(padding=(0, 2))
        for binding in self._listed_bindings:
            table.add_row(Text(self.app.get_key_display(binding), "bold"), Text(binding.tooltip))
        with self.create_box("Help", "↑↓ scroll, esc closes", "tall"), VerticalScroll():
            yield Static(self._introduction, markup=False, classes="text")
            yield Static(table)
