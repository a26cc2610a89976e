"""The command palette."""

from textual.command import CommandList, CommandPalette
from textual.widgets.option_list import Option


class CommandSearch(CommandPalette):
    def _start_no_matches_countdown(self, search_value: str) -> None:
        """Show the message at once. Textual's timer can race with typing, add it twice, and crash."""
        self.query_one(CommandList).add_option(Option("No matches found", disabled=True, id=self._NO_MATCHES))
        self._list_visible = True
