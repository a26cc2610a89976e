"""What the help and the command palette list for a tab."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from textual.app import App, SystemCommand
from textual.binding import ActiveBinding

from gridq.tui.screens.dialogs import Callback
from gridq.tui.tabs.base import Tab
from gridq.tui.tabs.exports import list_screen_exports


def list_documented_bindings(app: App[Any]) -> list[ActiveBinding]:
    """Return the active bindings of `app` that have a tooltip, one for each action."""
    bindings: dict[str, ActiveBinding] = {}
    for active in app.screen_stack[0].active_bindings.values():
        if active.binding.tooltip:
            bindings.setdefault(active.binding.action, active)
    return list(bindings.values())


def list_commands(tab: Tab, app_commands: Mapping[str, Callback]) -> Iterator[SystemCommand]:
    """Yield a command for each documented key, then those of `tab` and the `app_commands`."""
    app = tab.app
    for node, binding, is_enabled, _ in list_documented_bindings(app):
        if is_enabled and not binding.action.startswith(("move", "command_palette")):
            title = binding.tooltip.split(";")[0].split(". ")[0]
            yield SystemCommand(title, app.get_key_display(binding), partial(app.run_action, binding.action, node))
    commands = {**tab.get_commands(), **app_commands, **tab.list_pane_commands(), **list_screen_exports(tab)}
    for title, command in commands.items():
        yield SystemCommand(title, "", command)
