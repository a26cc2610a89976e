"""An algorithm's own source file, highlighted."""

import inspect
from collections.abc import Iterable
from pathlib import Path

from rich.syntax import Syntax
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from gridq.engine.core.errors import sanitize_text
from gridq.engine.custom.host import LearnerHost
from gridq.engine.learners.algorithm import Algorithm
from gridq.tui.screens.dialogs import Dialog


class SourceScreen(Dialog):
    BINDINGS = [
        Binding("S", "dismiss", show=False),
        Binding("tab,right", "cycle_class(1)", show=False, priority=True),
        Binding("shift+tab,left", "cycle_class(-1)", show=False, priority=True),
    ]

    def __init__(self, algorithms: Iterable[type[Algorithm]]) -> None:
        """Show the first of `algorithms`. The others follow it, and then their base classes."""
        super().__init__()
        algorithms = [each.definition.user_class if issubclass(each, LearnerHost) else each for each in algorithms]
        bases = (base for each in algorithms for base in each.__mro__ if issubclass(base, Algorithm))
        self._algorithms, self._index = list(dict.fromkeys([*algorithms, *bases])), 0
        self._box, self._scroll = self.create_box("", "", "tall wide"), VerticalScroll()
        # Two widgets, because wrapped lines leave the row of the class unknown until they are laid out.
        self._preamble, self._definition = Static(), Static(classes="definition")

    def compose(self) -> ComposeResult:
        with self._box, self._scroll:
            yield from (self._preamble, self._definition)

    def on_mount(self) -> None:
        self.action_cycle_class(0)

    def action_cycle_class(self, offset: int) -> None:
        self._index = (self._index + offset) % len(self._algorithms)
        shown, following = self._algorithms[self._index], self._algorithms[(self._index + 1) % len(self._algorithms)]
        try:
            lines, line_index = inspect.findsource(shown)
            path = "/".join(Path(inspect.getfile(shown)).parts[-2:])
        except OSError, TypeError:
            lines, line_index, path = ["# The source file is not available.\n"], 0, ""
        self._box.border_title = Content(sanitize_text(f"{shown.__name__}  {path}"))
        self._box.border_subtitle = Content(f"↑↓ scroll, tab shows {sanitize_text(following.__name__)}, esc closes")
        self._preamble.update(self._highlight_lines(lines, 1, line_index))
        self._definition.update(self._highlight_lines(lines, line_index + 1, len(lines)))
        self.call_after_refresh(self._scroll_to_definition)

    def _scroll_to_definition(self) -> None:
        self._scroll.scroll_to(y=self._preamble.outer_size.height, animate=False, immediate=True)

    def _highlight_lines(self, lines: list[str], first_number: int, last_number: int) -> Syntax:
        theme = self.app.current_theme
        return Syntax(
            "".join(lines),
            "python",
            theme="github-dark" if theme.dark else "friendly",
            line_numbers=True,
            line_range=(first_number, last_number),
            word_wrap=True,
            background_color=theme.background,
        )
