"""Lines of clickable labels: the tabs, the keys, and the selector of side panes.

Each is one widget. Textual's `Tabs` and `Footer` mount a widget for each label, which delays the first frame, and
`Footer` scrolls the keys for help and quitting out of sight.
"""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from textual.binding import Binding
from textual.message import Message

from gridq.tui.rendering.cell_buffer import CellBuffer, Span, Spans, measure_width
from gridq.tui.rendering.palette import BOLD, REVERSE, Color
from gridq.tui.widgets.canvas import Canvas

_MIN_SPACIOUS_WIDTH = 90


class ButtonBar(Canvas):
    def __init__(self, id: str, background: Color = Color.BAR) -> None:
        """`id` is Textual's, and `background` the line's color."""
        super().__init__(self._draw_bar, id)
        self._background = background
        self._buttons: list[tuple[range, str]] = []

    @abstractmethod
    def draw_buttons(self, buffer: CellBuffer) -> None:
        """Draw the line into `buffer`, by `add_button`."""

    @abstractmethod
    def activate_button(self, name: str) -> None:
        """Respond to a click on the button called `name`."""

    def add_button(self, buffer: CellBuffer, x: int, name: str, *spans: Span) -> int:
        """Write `spans` at column `x` of `buffer` as the button called `name`, and return the next column."""
        stop = buffer.write(0, x, *spans)
        self._buttons.append((range(x, stop), name))
        return stop

    def handle_press(self, x: int, y: int) -> None:
        for columns, name in self._buttons:
            if x in columns:
                self.activate_button(name)

    def _draw_bar(self, width: int, height: int) -> CellBuffer:
        buffer, self._buttons = CellBuffer(width, 1, self._background), []
        self.draw_buttons(buffer)
        return buffer


class TabStatus(NamedTuple):
    tab_name: str
    subtitle: str
    status: Spans


class TabBar(ButtonBar):
    @dataclass
    class Selected(Message):
        tab_name: str

    def __init__(self, tab_names: Sequence[str], get_status: Callable[[], TabStatus]) -> None:
        """Show `tab_names`, and what `get_status` says of the current one."""
        super().__init__("tabs")
        self._tab_names, self._get_status = tab_names, get_status

    def draw_buttons(self, buffer: CellBuffer) -> None:
        current_name, subtitle, status = self._get_status()
        is_spacious = buffer.width >= _MIN_SPACIOUS_WIDTH
        x = buffer.write(0, 0, Span(" gridq ", Color.ACCENT, BOLD))
        for name in self._tab_names:
            # On a narrow line neighbors share the space between them, which leaves room for the status.
            if name == current_name:
                x = self.add_button(buffer, x, name, Span(f" {name} ", Color.ACCENT, BOLD | REVERSE))
                x += not is_spacious
            else:
                x = self.add_button(buffer, x, name, Span(" " * is_spacious + f"{name} ", Color.DIM))
        status_x = max(buffer.width - measure_width(status) - 1, x)
        buffer.write(0, status_x, *status)
        if status_x - x > 14:
            buffer.write(0, x + 3, Span(subtitle), stop=status_x - 2)

    def activate_button(self, name: str) -> None:
        self.post_message(self.Selected(name))


class KeyBar(ButtonBar):
    """As many of the active keys as fit, and always those for help and quitting."""

    def __init__(self) -> None:
        super().__init__("keys")

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.redraw_content())

    def draw_buttons(self, buffer: CellBuffer) -> None:
        bindings: dict[str, Binding] = {}
        for active in self.screen.active_bindings.values():
            if active.binding.show and active.enabled:
                bindings.setdefault(active.binding.action, active.binding)
        pinned = [bindings.pop(action) for action in ("help", "quit") if action in bindings]
        x, pinned_x = 0, buffer.width - sum(measure_width(self._format_key(binding)) for binding in pinned)
        for binding in bindings.values():
            if x + measure_width(spans := self._format_key(binding)) <= pinned_x:
                x = self.add_button(buffer, x, binding.key, *spans)
        for binding in pinned:
            pinned_x = self.add_button(buffer, pinned_x, binding.key, *self._format_key(binding))

    def activate_button(self, name: str) -> None:
        self.app.simulate_key(name)

    def _format_key(self, binding: Binding) -> Spans:
        return Span(f" {self.app.get_key_display(binding)}", Color.ACCENT, BOLD), Span(f" {binding.description} ")


class PaneSelector(ButtonBar):
    """Chooses among panes that share one region."""

    @dataclass
    class Selected(Message):
        pane_name: str

    def __init__(self, pane_names: Sequence[str]) -> None:
        """Offer `pane_names`, with the first selected."""
        super().__init__("pane-selector", Color.BACKGROUND)
        self._pane_names, self.selected_name = pane_names, pane_names[0]

    @property
    def next_name(self) -> str:
        return self._pane_names[(self._pane_names.index(self.selected_name) + 1) % len(self._pane_names)]

    def draw_buttons(self, buffer: CellBuffer) -> None:
        x = 1
        for name in self._pane_names:
            label = f" {name.capitalize()} "
            span = Span(label, Color.TEXT, BOLD | REVERSE) if name == self.selected_name else Span(label, Color.DIM)
            x = self.add_button(buffer, x, name, span)
        buffer.write(0, max(buffer.width - 6, x), Span("tab ⇥", Color.DIM))

    def activate_button(self, name: str) -> None:
        self.post_message(self.Selected(name))
