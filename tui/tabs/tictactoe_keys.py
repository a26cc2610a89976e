"""The Tic-tac-toe tab's keys and help."""

from textual.binding import Binding

from gridq.tui.tabs.base import RESTORE_BINDING

GAME_HELP_TEXT = (
    "You are X. The agent, O, knows no rules: it plays the move with the highest value in its Q-table, and its "
    "strength is how much it has trained. The referee searches every game against that table, so “unbeatable” is "
    "a proof, and the rates against random play are exact. With l on, it also learns from each game that you "
    "finish, last move first, and plays the lowest cell among ties, so that you can repeat a trick until it fails."
)
GAME_BINDINGS = [
    Binding(
        "enter,space",
        "play_cell",
        show=False,
        key_display="enter",
        tooltip="Play the marked cell; or click one, or type its number",
    ),
    *(Binding(str(cell), f"play_cell({cell})", show=False) for cell in range(10)),
    Binding("up", "move(-1, 0)", show=False, key_display="←↑↓→", tooltip="Mark a cell, or select an update"),
    Binding("down", "move(1, 0)", show=False),
    Binding("left", "move(0, -1)", show=False),
    Binding("right", "move(0, 1)", show=False),
    Binding("t", "toggle_training", "train", tooltip="Watch it train until it cannot be beaten, or stop"),
    Binding("l", "toggle_learning", "learn", tooltip="Let it learn from your games, and show each update"),
    Binding("n", "start_game", "new", tooltip="New game"),
    Binding("u", "undo_move", "undo", tooltip="Take back your move, and what it learned from that game"),
    Binding("v", "toggle_values", "values", tooltip="Show the agent's Q-values at its last move"),
    Binding("w", "demonstrate_loss", "beat it", tooltip="Show me how to beat it"),
    Binding(
        "e",
        "start_experiment",
        "-1 vs -10",
        tooltip="The lecture's experiment: the exact agents for a loss of 1 and of 10",
    ),
    Binding("h", "request_hint", "hint", tooltip="A hint: the moves that perfect play would make"),
    Binding("f", "switch_first_player", "who starts", tooltip="Change who starts"),
    Binding("plus,equals_sign", "change_strength(1)", "strength", key_display="+ -", tooltip="More or less training"),
    Binding("minus", "change_strength(-1)", show=False),
    Binding("b", "ask_board", "position", tooltip="Set up a position, and see the agent's move and values"),
    Binding("s", "edit_settings", "settings", tooltip="Change how it trains"),
    Binding("r", "reset_agent", "forget", tooltip="Forget all training"),
    RESTORE_BINDING,
    Binding("ctrl+s", "save_agent", "save", tooltip="Save the agent"),
    Binding("o", "ask_export", "export", tooltip="Plot its values at its last move, or its wins and losses"),
]
