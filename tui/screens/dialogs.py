"""Small dialogs: type something, choose something, or name a file."""

from collections.abc import Callable, Mapping
from typing import Any

from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from gridq.engine.core.errors import InputError, sanitize_text
from gridq.engine.core.filesystem import validate_writable
from gridq.tui.widgets.inputs import TextField
lazy from gridq.engine.io.overwrite import OutputKind, describe_protected_contents
lazy from gridq.engine.io.plot_formats import get_plot_format

type Callback = Callable[[], object]

_MIN_MENU_WIDTH, _BOX_MARGIN_WIDTH = 66, 6
"""The width of a dialog's box in app.tcss, and that of its border and padding."""


class Dialog(ModalScreen[None]):
    AUTO_FOCUS = "*"
    BINDINGS = [Binding("escape", "dismiss", "close")]

    def create_box(self, title: str, footer: str, classes: str = "") -> Vertical:
        """Return the dialog's bordered container, with `title`, `footer` and extra CSS `classes`."""
        box = Vertical(classes=f"box {classes}")
        box.border_title, box.border_subtitle = Content(sanitize_text(title)), footer
        return box

    def dismiss_then(self, callback: Callable[..., object], *arguments: object) -> None:
        """Close, then call `callback` with `arguments`, so that it can open another dialog."""
        if self.is_active:  # A double click selects an option twice.
            self.dismiss()
            self.app.call_later(callback, *arguments)


class Prompt[T](Dialog):
    def __init__(
        self, title: str, hint: str, parse_text: Callable[[str], T], on_accept: Callable[[T], object], value: str = ""
    ) -> None:
        """Ask for a line of text.

        Args:
            title: The dialog's title.
            hint: The text under the field.
            parse_text: Converts the text. An InputError from it is shown, and keeps the prompt open.
            on_accept: Receives the converted value.
            value: The field's initial text.
        """
        super().__init__()
        self._heading, self._hint, self._initial_value = title, hint, value
        self._parse_text, self._on_accept = parse_text, on_accept

    def compose(self) -> ComposeResult:
        with self.create_box(self._heading, "enter accepts, esc cancels"):
            yield TextField(sanitize_text(self._initial_value))
            yield Static(Content(self._hint), classes="hint")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        try:
            value = self._parse_text(event.value.strip())
        except InputError as error:
            self.query_one(".hint", Static).add_class("invalid").update(Content(f"✗ {error}"))
        else:
            self.dismiss_then(lambda: self._on_accept(value))


class Menu(Dialog):
    def __init__(self, title: str, choices: Mapping[str, Callback], text: str = "", name: str | None = None) -> None:
        """Offer `choices`, each a label and its callback, under `title` and `text`. `name` is Textual's."""
        super().__init__(name)
        self._heading, self._choices, self._text = title, choices, text

    def compose(self) -> ComposeResult:
        labels = [Content(sanitize_text(label)) for label in self._choices]
        with self.create_box(self._heading, "enter chooses, esc cancels") as box:
            box.styles.width = max([_MIN_MENU_WIDTH, *(label.cell_length + _BOX_MARGIN_WIDTH for label in labels)])
            if self._text:
                yield Static(Content(sanitize_text(self._text)), classes="text")
            yield OptionList(*labels, compact=True)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss_then(list(self._choices.values())[event.option_index])


def ask_output_path(
    app: App[Any], title: str, kind: OutputKind, default_path: str, write_file: Callable[[str], object]
) -> None:
    """In `app`, ask under `title` for a path, by default `default_path`, and pass it to `write_file`.

    A file that is not an earlier output of this `kind` is replaced only after a confirmation.
    """

    def inspect_path(path: str) -> tuple[str, str | None]:
        if not path:
            raise InputError("type a name for the file")
        if kind is OutputKind.PLOT:
            get_plot_format(path)
        validate_writable(path)
        return path, describe_protected_contents(path, kind)

    def confirm_path(path: str, contents: str | None) -> None:
        if contents is None:
            write_file(path)
            return
        choices: dict[str, Callback] = {
            "Choose another name": lambda: ask_output_path(app, title, kind, path, write_file),
            "Replace it": lambda: write_file(path),
        }
        app.push_screen(Menu("The file exists", choices, f"{path} holds {contents}."))

    hint = "The file's name, on the machine where gridq runs."
    app.push_screen(Prompt(title, hint, inspect_path, lambda result: confirm_path(*result), default_path))
