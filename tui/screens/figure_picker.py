"""The list of figures."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from gridq.engine.experiments.figures.loader import list_figure_titles
from gridq.tui.screens.dialogs import Dialog


class FigurePicker(Dialog):
    def __init__(self, current_name: str, on_choose: Callable[[str], object]) -> None:
        """List the bundled figures, starting on `current_name`. `on_choose` gets a name, or "" to ask for a file."""
        super().__init__()
        self._current_name, self._on_choose = current_name, on_choose

    def compose(self) -> ComposeResult:
        options = []
        for heading, titles in list_figure_titles().items():
            width = max(map(len, titles))
            options.append(Option(Content(heading), disabled=True))
            options += [Option(Content(f" {name:{width}}  {title}"), name) for name, title in titles.items()]
        option_list = OptionList(*options, Option(Content("Open a figure file…")), compact=True)
        names = [option.id for option in options]
        option_list.highlighted = names.index(self._current_name) if self._current_name in names else 1
        with self.create_box("Figures", "enter chooses, esc cancels", "tall"):
            yield option_list

    def on_mount(self) -> None:
        self.call_after_refresh(self.query_one(OptionList).scroll_to_highlight)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss_then(self._on_choose, event.option_id or "")
