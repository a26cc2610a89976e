"""Inputs for settings, validated as they are typed and applied on Enter, on a nudge, or on leaving the field."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.geometry import Region
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input, Static

from gridq.engine.catalog import SETTINGS, list_declared_names, list_own_settings, parse_setting
from gridq.engine.core.errors import InputError, sanitize_text
from gridq.engine.settings.parsers import STATE, STATES, STEP_LIMIT, format_value
from gridq.engine.settings.specs import Overrides
from gridq.engine.training.problem import Problem
from gridq.tui.widgets.inputs import ChoiceField, PickerField
from gridq.tui.widgets.region_scroll import RegionScroll
from gridq.tui.widgets.setting_row import SettingRow
from gridq.tui.widgets.settings_layout import MAX_COLUMN_WIDTH, Section, group_settings, split_columns

_MIN_RULED_HEIGHT = 12
"""A lower form has no row to spare for a rule above its help."""


class SettingsForm(Widget, can_focus=True):
    # Being focusable, the form keeps a click on a label or a button from focusing the tab.
    FOCUS_ON_CLICK = False
    BINDINGS = [
        Binding("escape", "leave", "back"),
        Binding("down,tab", "move_focus(1)", "next", key_display="↑↓", priority=True),
        Binding("up,shift+tab", "move_focus(-1)", show=False, priority=True),
    ]

    @dataclass
    class Changed(Message):
        setting_name: str
        value: Any
        """Validated; None for the default."""

    def __init__(self, names: Iterable[str]) -> None:
        """Offer those of the settings `names` that apply."""
        super().__init__(id="settings")
        self.border_title = "Settings"
        self._names = list(names)
        self._sections: list[Section] = []
        self._rows: dict[str, SettingRow] = {}
        self._headings: dict[str, Static] = {}
        self._effective_texts: dict[str, str] = {}
        self._unconfirmed_texts: dict[str, list[str]] = {}
        """The results of nudges that `show_problem` has yet to report, oldest first."""
        self._problem: Problem | None = None
        self._body, self._hint = RegionScroll(), Static(markup=False, classes="hint")

    def compose(self) -> ComposeResult:
        yield from (self._body, self._hint)

    def show_problem(self, problem: Problem, pending: Overrides = frozendict()) -> None:
        """Show the effective settings of `problem`, or the `pending` values that wait for a reset."""
        self._problem = problem
        names = (
            name
            for name in (*self._names, *list_declared_names(problem.learner_class))
            if not problem.get_inapplicable_reason(name)
        )
        sections = group_settings(names, list_own_settings(problem.learner_class))
        if problem.learner_class.is_planner:
            sections = [each._replace(title=each.title.replace("Learner", "Planner")) for each in sections]
        if sections != self._sections:
            self._replace_rows(sections)
        settings = problem.with_changes(**pending).settings if pending else problem.settings
        previous_texts = self._effective_texts
        self._effective_texts = {
            name: self._confirm_text(name, _format_field(name, getattr(settings, name))) for name in self._rows
        }
        for name, row in self._rows.items():
            if not row.field.has_focus or previous_texts.get(name) != self._effective_texts[name]:
                row.show_text(self._effective_texts[name])
        self._arrange_rows()

    def focus_first_field(self) -> None:
        if self._rows:
            next(iter(self._rows.values())).field.focus()

    def _confirm_text(self, name: str, text: str) -> str:
        """Return `text`, unless later nudges are still being applied, which must not be seen to be undone."""
        texts = self._unconfirmed_texts.pop(name, [])
        if text in texts[:-1] and text != texts[-1]:
            self._unconfirmed_texts[name] = texts[texts.index(text) + 1 :]
            return texts[-1]
        return text

    def _replace_rows(self, sections: list[Section]) -> None:
        """Rows that remain are kept, and with them the focus."""
        old_widgets = {*self._rows.values(), *self._headings.values()}
        self._sections = sections
        self._rows = {
            name: self._rows.get(name) or SettingRow(SETTINGS[name]) for _, names in sections for name in names
        }
        self._headings = {title: _create_heading(title) for title, _ in sections if title}
        widgets = [*self._rows.values(), *self._headings.values()]
        self._body.remove_children(old_widgets.difference(widgets))
        self._body.mount_all(widget for widget in widgets if widget not in old_widgets)

    @property
    def _hint_row_count(self) -> int:
        return 3 if self.size.height >= (_MIN_RULED_HEIGHT if self.size.width < 44 else 18) else 2

    def _arrange_rows(self) -> None:
        width, is_ruled = self.size.width - 1, self.size.height >= _MIN_RULED_HEIGHT  # The scrollbar has a column.
        self._hint.styles.height = hint_height = self._hint_row_count + is_ruled
        self._hint.set_class(not is_ruled, "compact")
        columns = split_columns(self._sections, width, self.size.height - hint_height)
        column_width = max(min(width // len(columns), MAX_COLUMN_WIDTH), 1)
        regions: dict[Widget, Region] = {}
        for index, sections in enumerate(columns):
            widgets: list[Widget] = []
            for title, names in sections:
                widgets += [self._headings[title]] if title else []
                widgets += (self._rows[name] for name in names)
            regions |= {widget: Region(index * column_width, y, column_width, 1) for y, widget in enumerate(widgets)}
        self._body.set_regions(regions)

    def _parse_field(self, name: str, text: str) -> Any:
        value = parse_setting(name, text) if text.strip() else None
        if value is not None and SETTINGS[name].parser in (STATE, STATES) and self._problem:
            self._problem.world.parse_states(value)
        return value

    def _commit_field(self, name: str, text: str) -> bool:
        """Post `text` if it is a change, and return whether it is valid."""
        try:
            if text != self._effective_texts.get(name, text):
                self.post_message(self.Changed(name, self._parse_field(name, text)))
        except InputError as error:
            self._set_hint(error.cause, is_error=True)
            return False
        return True

    def _set_hint(self, text: str, is_error: bool = False) -> None:
        text, width = "✗ " * is_error + sanitize_text(text), max(self.size.width - 2, 4)
        lines = textwrap.wrap(text, width, max_lines=self._hint_row_count + 2 * is_error, placeholder="…")
        self._hint.styles.min_height = len(lines) + self._hint.styles.gutter.height
        self._hint.update(Content("\n".join(lines)))
        self._hint.set_class(is_error, "invalid")

    def _show_help(self, name: str) -> None:
        setting = SETTINGS[name]
        note = " Applies on reset." if setting.requires_restart and not setting.parser.choices else ""
        self._set_hint(f"{setting.help}{note} Default: {setting.default_text}.")

    @property
    def _focused_name(self) -> str | None:
        return next((name for name, row in self._rows.items() if row.field is self.screen.focused), None)

    def on_resize(self) -> None:
        self._arrange_rows()
        if name := self._focused_name:
            self._show_help(name)

    def on_focus(self) -> None:
        self.focus_first_field()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if (name := str(event.widget.name)) in self._rows:
            self.add_class("editing")  # With `:focus-within`, each move of the focus would restyle every row.
            parser = SETTINGS[name].parser
            typing_hint = "←→ adjust, or type" if parser.nudge else "type, then enter"
            choosing_hint = "enter lists them" if isinstance(event.widget, PickerField) else "←→ change"
            self.border_subtitle = choosing_hint if parser.choices else typing_hint
            self._show_help(name)
            self.call_after_refresh(self._rows[name].scroll_visible, animate=False)  # The help may have covered it.

    def on_descendant_blur(self) -> None:
        if self._focused_name is None:
            self.border_subtitle = ""
            self.remove_class("editing")

    def on_setting_row_nudged(self, event: SettingRow.Nudged) -> None:
        event.stop()
        name, row = event.setting_name, self._rows[event.setting_name]
        nudge = SETTINGS[name].parser.nudge
        assert nudge
        try:
            text = _format_field(name, nudge(self._parse_field(name, row.field.value), event.direction))
            value = self._parse_field(name, text)
        except InputError as error:
            self._set_hint(error.cause, is_error=True)
            return
        row.show_text(text)
        if text != self._effective_texts[name]:
            self._effective_texts[name] = text
            self._unconfirmed_texts.setdefault(name, []).append(text)
            self.post_message(self.Changed(name, value))

    def on_choice_field_changed(self, event: ChoiceField.Changed) -> None:
        event.stop()
        self._commit_field(event.field_name, event.value)

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        name = str(event.input.name)
        try:
            if event.input.has_focus:
                self._parse_field(name, event.value)
                self._show_help(name)
            event.input.remove_class("invalid")
        except InputError as error:
            event.input.add_class("invalid")
            self._set_hint(error.cause, is_error=True)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        if self._commit_field(str(event.input.name), event.value):
            self.action_leave()

    def on_input_blurred(self, event: Input.Blurred) -> None:
        event.stop()
        name = str(event.input.name)
        if not self._commit_field(name, event.input.value):
            text = f"{name} stays {self._effective_texts[name] or 'as it was'}: {event.input.value!r} is invalid."
            self.notify(text, severity="warning", markup=False)
        event.input.value = self._effective_texts.get(name, "")

    def action_move_focus(self, offset: int) -> None:
        if name := self._focused_name:
            names = list(self._rows)
            self._rows[names[(names.index(name) + offset) % len(names)]].field.focus(scroll_visible=False)

    def action_leave(self) -> None:
        """Return the focus to the tab, discarding whatever was typed and not entered."""
        for name, row in self._rows.items():
            row.field.value = self._effective_texts[name]
        next(node for node in self.ancestors if isinstance(node, Widget) and node.can_focus).focus()


def _create_heading(title: str) -> Static:
    rule = "─" * MAX_COLUMN_WIDTH
    return Static(Content.assemble((f"{title} ", "bold $foreground"), rule), classes="heading")


def _format_field(name: str, value: object) -> str:
    if SETTINGS[name].parser is STEP_LIMIT and not value:
        return "off"
    return f"{value:.6g}" if isinstance(value, float) else sanitize_text(format_value(value))
