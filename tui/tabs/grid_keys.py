"""The Grid tab's keys, and the introduction to its help."""

import math

from textual.binding import Binding

from gridq.tui.tabs import run_tab
from gridq.tui.tabs.base import RESTORE_BINDING

KEY_SPEEDS = (1, 2, 5, 20, 100, 1e3, 1e4, 1e5, math.inf)
LEARNER_HELP_TEXT = (
    "The agent, @, learns to get from S to G by trial and error. A cell's colour is what the agent thinks it is "
    "worth, and its arrow the move that looks best; solid arrows are the path that it would take now. A dotted "
    "cell is unvisited. A faded one holds an optimistic guess: it has fallen less than 80% of the way to its exact "
    "value. An update writes the pink entry, and reads the light blue one. In the table, ✗ marks a wrong move on "
    "the path. △ is a local maximum, ◆ a peak where a path stops, and × a cell with no way out."
)
PLANNER_HELP_TEXT = (
    "A planner has the map, so there is no agent: it sweeps the states in order, and backs each one up from its "
    "successors. A cell's colour is its value, and its arrow the greedy move, or under policy iteration the policy's. "
    "A backup writes the pink state, and reads the light blue ones; pick a state to see its own. An improvement marks "
    "in orange each state whose action changed. Unless in_place is set, a backup reads the values of the sweep "
    "before. The residual is the most by which a backup would still change any value."
)
GRID_BINDINGS = [
    Binding("enter", "apply_suggestion", "apply the advice"),
    Binding("enter", "take_choice", "go"),
    *run_tab.PLAYBACK_BINDINGS,
    *run_tab.VIEW_BINDINGS,
    *run_tab.SLICE_BINDINGS,
    Binding(
        "s",
        "edit_settings",
        "settings",
        tooltip="Change the settings; Enter applies one, and an empty one is the default",
    ),
    Binding("A", "pick_algorithm", "algo", tooltip="Choose the algorithm; that starts a new run"),
    Binding("t", "ask_suggestion", "try", tooltip="Things to try: noise, a wall, another algorithm"),
    Binding("h", "toggle_driving", "by hand", tooltip="Drive the agent with the arrows, while it learns"),
    Binding("m", "app.pick_map", "maps", tooltip="Open another map or a saved run; this one keeps its run"),
    Binding(
        "x",
        "toggle_exploitation",
        "exploit",
        tooltip="Follow the best moves without changing the table, or go back",
    ),
    Binding("r", "restart_run", "reset", tooltip="Start again from an empty table"),
    RESTORE_BINDING,
    Binding("w", "diagnose_run", "why?", tooltip="Why is it stuck? Find the wrong choice and its cause"),
    Binding("e", "open_editor", "edit", tooltip="Edit the map during the run"),
    run_tab.SOURCE_BINDING,
    *run_tab.SEEK_BINDINGS,
    *run_tab.INSPECTION_BINDINGS,
    Binding("0", "set_speed(None)", show=False, key_display="0 1…9", tooltip="Automatic speed; 1 to 9 set one"),
    *(Binding(str(index + 1), f"set_speed({index})", show=False) for index in range(len(KEY_SPEEDS))),
    Binding("u", "switch_update_form", show=False, tooltip="Write the update as Q + α·δ, or as a weighted average"),
    Binding("tab", "cycle_side_pane", "pane", tooltip="Next side pane, when they do not all fit"),
    Binding("ctrl+s", "save_run", "save", tooltip="Save the run, to go on with later"),
    Binding(
        "o",
        "ask_export",
        "export",
        tooltip="Export a plot, tables, curves, the screen, or the command that repeats this run",
    ),
    Binding("escape", "clear_selection", show=False),
]
