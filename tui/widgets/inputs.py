"""One-line input fields."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from textual.binding import Binding
from textual.message import Message
from textual.widgets import Input, Static


class TextField(Input):
    """An input whose cursor does not blink, so that a paused screen sends nothing."""

    def __init__(self, value: str = "", *, is_numeric: bool = False, **options: Any) -> None:
        """Hold `value`. If it `is_numeric`, the keys for pause, help and quit still work. `options` are Input's."""
        super().__init__(value, compact=True, **options)
        self.cursor_blink, self._is_numeric = False, is_numeric

    def check_consume_key(self, key: str, character: str | None) -> bool:
        return super().check_consume_key(key, character) and not (self._is_numeric and character in (" ", "q", "?"))


class NumberField(TextField):
    """While all its text is selected, as on gaining the focus, left and right ask for a nudge."""

    BINDINGS = [
        Binding("right", "nudge(1)", "adjust", key_display="←→"),
        Binding("left", "nudge(-1)", show=False),
    ]

    @dataclass
    class Nudged(Message):
        direction: int

    def action_nudge(self, direction: int) -> None:
        if self.selected_text == self.value:
            self.post_message(self.Nudged(direction))
        elif direction > 0:
            self.action_cursor_right()
        else:
            self.action_cursor_left()


class ChoiceField(Static, can_focus=True):
    """Cycles through a few choices in place. Textual's `Select` opens an overlay, which covers the live run."""

    BINDINGS = [
        Binding("enter,right", "cycle(1)", "change", key_display="←→"),
        Binding("left", "cycle(-1)", show=False),
    ]

    @dataclass
    class Changed(Message):
        field_name: str
        value: str

    def __init__(self, choices: Sequence[str], name: str) -> None:
        """Offer `choices` for the setting `name`."""
        super().__init__(name=name, id=f"field-{name}", markup=False)
        self._choices, self._value = choices, ""

    @property
    def value(self) -> str:
        return self._value

    @value.setter
    def value(self, value: str) -> None:
        if value != self._value:
            self._value = value
            self.update(value)

    def action_cycle(self, offset: int) -> None:
        self.value = self._choices[(self._choices.index(self.value) + offset) % len(self._choices)]
        self.post_message(self.Changed(str(self.name), self.value))

    def on_click(self) -> None:
        self.action_cycle(1)


class PickerField(ChoiceField):
    """Has too many choices to cycle through, so its keys and a click ask the tab for a list."""

    BINDINGS = [Binding("enter,right", "cycle(1)", "choose", key_display="enter")]

    class Opened(Message):
        pass

    def action_cycle(self, offset: int) -> None:
        self.post_message(self.Opened())
