"""The algorithm picker: every algorithm by family, with one line on each."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option

from gridq.engine.catalog import (
    ALGORITHMS,
    LOADED_FILES,
    get_algorithm,
    group_algorithms,
    is_learner_file,
    list_own_settings,
    parse_setting,
)
from gridq.engine.core.errors import InputError, sanitize_text
from gridq.engine.core.filesystem import expand_path
from gridq.tui.controllers.learner_monitor import LoadLearners
from gridq.tui.screens.dialogs import Dialog, Prompt
lazy from gridq.tui.screens.source import SourceScreen

_TITLE_WIDTH = max(len(algorithm.title) for algorithm in ALGORITHMS.values()) + 1
_OPEN_FILE_ID = "open a file"


class AlgorithmPicker(Dialog):
    BINDINGS = [Binding("space", "toggle_mark", show=False), Binding("S", "show_source", show=False)]

    def __init__(
        self,
        marked_names: Sequence[str],
        get_unsuitable_reason: Callable[[str], str | None],
        on_choose: Callable[[list[str]], object],
        max_count: int = 1,
    ) -> None:
        """Offer the algorithms.

        Args:
            marked_names: Those in use.
            get_unsuitable_reason: Returns why the algorithm of a name cannot be chosen, or None.
            on_choose: Receives the chosen names, in the order in which they were marked.
            max_count: How many can be chosen.
        """
        super().__init__()
        own_names = (*(name for name in marked_names if name not in ALGORITHMS), *LOADED_FILES.values())
        self._own_names = list({str(name): name for name in own_names if _is_loaded(name)}.values())
        marked_names = [name for name in marked_names if _is_loaded(name)] or list(ALGORITHMS)[:1]
        self._get_unsuitable_reason = get_unsuitable_reason
        self._reasons = {name: get_unsuitable_reason(name) for name in (*ALGORITHMS, *self._own_names)}
        self._highlighted_name, self._on_choose, self._max_count = marked_names[0], on_choose, max_count
        self._marked_names = [name for name in marked_names if not self._reasons[name]]
        self._options, self._details = OptionList(compact=True), Static(classes="details")

    def compose(self) -> ComposeResult:
        for family, algorithms in group_algorithms().items():
            self._options.add_option(Option(Content.styled(family, "bold $accent"), disabled=True))
            self._options.add_options(Option(self._format_row(each.name), each.name) for each in algorithms)
        self._options.add_option(Option(Content.styled("Your own", "bold $accent"), disabled=True))
        self._options.add_options(Option(self._format_row(name), name) for name in self._own_names)
        self._options.add_option(
            Option(f"  {'Open a file…':<{_TITLE_WIDTH}}a Python file with a Learner", _OPEN_FILE_ID)
        )
        title, keys = (
            ("Algorithm", "enter chooses") if self._max_count == 1 else ("Algorithms", "space marks, enter accepts")
        )
        with self.create_box(title, f"{keys}, S shows the source, esc cancels", "tall"):
            yield from (self._options, self._details)

    def on_mount(self) -> None:
        self._options.highlighted = self._options.get_option_index(self._highlighted_name)
        self.call_after_refresh(self._center_highlight)

    def _center_highlight(self) -> None:
        self._options.scroll_to(y=(self._options.highlighted or 0) - self._options.size.height // 2, animate=False)

    def _format_row(self, name: str) -> Content:
        algorithm, reason = get_algorithm(name), self._reasons[name]
        mark = "●" if name in self._marked_names else "×" if reason else " " if self._max_count == 1 else "○"
        row = Content(
            f"{mark} {sanitize_text(algorithm.title + ' '):<{_TITLE_WIDTH}}{sanitize_text(reason or algorithm.summary)}"
        )
        if reason:
            return row.stylize("dim")
        return row.stylize("bold") if name in self._marked_names else row

    def _show_details(self, error: str | None = None) -> None:
        if self._highlighted_name == _OPEN_FILE_ID:
            self._details.update("This runs the file's code.\ngridq starter q -o my_agent.py writes one to begin with.")
            return
        algorithm = get_algorithm(name := self._highlighted_name)
        if error := error or self._reasons[name]:
            self._details.update(Content.styled(f"✗ {error}", "$error"))
            return
        section = f"   Sutton and Barto, {algorithm.section}" if algorithm.section else ""
        own_settings = ", ".join(list_own_settings(algorithm))
        self._details.update(
            Content(f"--algo {name}{section}" + f"\nIts settings: {own_settings}" * bool(own_settings))
        )

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        self._highlighted_name = event.option_id or ""
        if event.option_index == 1:  # The first heading cannot be highlighted, so nothing else scrolls to it.
            self._options.scroll_home(animate=False)
        self._show_details()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        """With one algorithm marked, enter adds the highlighted one, so that a pair takes a single key."""
        name = self._highlighted_name = event.option_id or ""
        if name == _OPEN_FILE_ID:
            self.dismiss_then(self._ask_file, self.app)
            return
        if self._max_count == 1:
            if not self._reasons[name]:
                self.dismiss_then(self._on_choose, [name])
            return
        if len(self._marked_names) < 2 and name not in self._marked_names:
            self.action_toggle_mark()
        if len(self._marked_names) < 2:
            self._show_details(self._reasons[name] or "mark at least two, with space")
        else:
            self.dismiss_then(self._on_choose, self._marked_names)

    def _ask_file(self, app: App[Any]) -> None:
        def choose_file(path: str) -> None:
            name = parse_setting("algo", path)
            others = [each for each in self._marked_names if str(each) != str(name)][: self._max_count - 1]
            if self._max_count == 1 or (others and not self._get_unsuitable_reason(name)):
                self._on_choose([*others, name])
            else:
                app.push_screen(AlgorithmPicker([name], self._get_unsuitable_reason, self._on_choose, self._max_count))

        def load_file(path: str) -> None:
            app.post_message(LoadLearners([path], partial(choose_file, path)))

        hint = "A Python file with one Learner subclass. Its code will run."
        app.push_screen(Prompt("Your own learner", hint, _validate_path, load_file, _suggest_path()))

    def action_toggle_mark(self) -> None:
        name, names = self._highlighted_name, self._marked_names
        if self._max_count == 1 or name == _OPEN_FILE_ID or self._reasons[name]:
            return
        if name not in names and len(names) == self._max_count:
            self._show_details(f"at most {self._max_count} can be marked")
            return
        self._marked_names = [each for each in names if each != name] if name in names else [*names, name]
        self._options.replace_option_prompt(name, self._format_row(name))
        self._show_details()

    def action_show_source(self) -> None:
        if self._highlighted_name != _OPEN_FILE_ID:
            self.app.push_screen(SourceScreen([get_algorithm(self._highlighted_name)]))


def _is_loaded(name: str) -> bool:
    return not is_learner_file(parse_setting("algo", name))


def _validate_path(path: str) -> str:
    if not (is_learner_file(path) and expand_path(path).is_file()):
        raise InputError("type the path of an existing .py file")
    return path


def _suggest_path() -> str:
    """Return the newest file in the working directory that mentions `Learner`, or "". It is only read."""
    with suppress(OSError):
        paths = sorted(Path().glob("*.py"), key=lambda path: path.stat().st_mtime, reverse=True)
        return next((str(path) for path in paths if path.is_file() and b"Learner" in path.read_bytes()), "")
    return ""
