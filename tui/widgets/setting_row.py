"""One setting's label and field, between the buttons that nudge it."""

from dataclasses import dataclass

from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from gridq.engine.catalog import ALGO
from gridq.engine.settings.specs import Setting
from gridq.tui.widgets.inputs import ChoiceField, NumberField, PickerField, TextField

_CHROME_WIDTH = 4
"""The left padding, the space after the label, and the two buttons."""
_LABEL_WIDTH, _MAX_ALIGNED_WIDTH = 13, 14
_MIN_LABEL_WIDTH = 6


class SettingRow(Widget):
    """The row draws its label and buttons itself. As widgets they would triple the time to mount and paint a form."""

    @dataclass
    class Nudged(Message):
        setting_name: str
        direction: int

    def __init__(self, setting: Setting) -> None:
        """Offer the field that suits the parser of `setting`."""
        super().__init__()
        self._setting, self._label = setting, setting.name.replace("_", " ")
        name, parser = setting.name, setting.parser
        self._hovered_direction = self._field_width = 0
        self.field: TextField | ChoiceField
        if parser.choices:
            self.field = (PickerField if setting is ALGO else ChoiceField)(parser.choices, name)
        else:
            field_class = NumberField if parser.nudge else TextField
            self.field = field_class(is_numeric=bool(parser.nudge), name=name, id=f"field-{name}", placeholder="auto")

    def compose(self) -> ComposeResult:
        yield self.field

    def render(self) -> Content:
        parser, has_focus = self._setting.parser, self.field.has_focus
        symbols = "‹›" if parser.choices or parser.nudge else "  "
        label_width, button_style = self._get_button_x(-1), "bold $accent" if has_focus else "$dim-text"
        left, right = (
            (symbol, "reverse $accent" if direction == self._hovered_direction else button_style)
            for symbol, direction in zip(symbols, (-1, 1), strict=True)
        )
        label = Content.styled(self._label, "bold $foreground" if has_focus else "$dim-text")
        label = label.truncate(label_width, ellipsis=True, pad=True)
        return Content.assemble(label, left, " " * self._field_width, right)

    def _get_button_x(self, direction: int) -> int:
        return max(self.size.width - 1 - (self._field_width + 1) * (direction < 0), 0)

    def _find_button(self, event: events.MouseEvent) -> int:
        """Return the direction of the button under the pointer, or 0 if there is none."""
        x = event.screen_x - self.content_region.x
        return next((direction for direction in (-1, 1) if x == self._get_button_x(direction)), 0)

    def _set_hovered_direction(self, direction: int) -> None:
        if direction != self._hovered_direction:
            self._hovered_direction = direction
            self.refresh()

    def show_text(self, text: str) -> None:
        """Replace the field's text with `text`. If it has the focus, the next key nudges or replaces that."""
        self.field.value = text
        self._fit_field()
        if isinstance(self.field, TextField) and self.field.has_focus:
            self.field.select_all()

    def _fit_field(self) -> None:
        """Align the field with the other rows', unless its text needs more room and the label can spare it."""
        free_width = self.outer_size.width - _CHROME_WIDTH
        aligned_width = min(free_width - _LABEL_WIDTH, _MAX_ALIGNED_WIDTH)
        text_width = len(self.field.value) + isinstance(self.field, TextField)  # The cursor takes a cell.
        label_width = len(self._label)
        if isinstance(self.field, ChoiceField):  # Its text cannot scroll, so the label is shortened instead.
            label_width = min(label_width, _MIN_LABEL_WIDTH)
        if (width := max(aligned_width, min(text_width, free_width - label_width), 1)) != self._field_width:
            self.field.styles.width = self._field_width = width
            self.refresh()

    def on_resize(self) -> None:
        self._fit_field()

    def on_input_changed(self) -> None:
        self._fit_field()

    def on_choice_field_changed(self) -> None:
        self._fit_field()

    def on_descendant_focus(self) -> None:
        self.refresh()

    def on_descendant_blur(self) -> None:
        self.refresh()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        self._set_hovered_direction(self._find_button(event))

    def on_leave(self) -> None:
        self._set_hovered_direction(0)

    def on_click(self, event: events.Click) -> None:
        self.field.focus()
        if direction := self._find_button(event):
            self._nudge_field(direction)

    def on_number_field_nudged(self, event: NumberField.Nudged) -> None:
        event.stop()
        self._nudge_field(event.direction)

    def _nudge_field(self, direction: int) -> None:
        if isinstance(self.field, ChoiceField):
            # A message stops bubbling at the widget that was running when it was made, so the field must make its own.
            self.field.call_later(self.field.action_cycle, direction)
        elif self._setting.parser.nudge:
            self.post_message(self.Nudged(self._setting.name, direction))
