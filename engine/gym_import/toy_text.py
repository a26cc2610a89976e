"""What a table does not say about Gymnasium's own environments: their maps, and the names of actions and states."""

from dataclasses import fields, replace

import numpy as np
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv

from gridq.engine.gym_import.layers import Environment
from gridq.engine.worlds.grid.table import GridTable
from gridq.engine.worlds.table import TransitionTable

_LAKE_ACTIONS = ("left", "down", "right", "up")
_CLIFF_ACTIONS = ("up", "right", "down", "left")
_CLIFF_ROWS = ("." * 12,) * 3 + ("S" + "C" * 10 + "G",)
_TAXI_ACTIONS = ("south", "north", "east", "west", "pickup", "dropoff")
_TAXI_LOCATIONS = ("R", "G", "Y", "B", "taxi")


def add_presentation(table: TransitionTable, env: Environment) -> TransitionTable:
    """Return `table` as a grid or with labels, if the unwrapped `env` is a known one; with the same transitions."""
    if table.first_state or table.first_action:
        return table
    if isinstance(env, FrozenLakeEnv):
        return _convert_to_grid(table, tuple(map("".join, np.asarray(env.desc).astype(str))), _LAKE_ACTIONS)
    if isinstance(env, CliffWalkingEnv):
        return _convert_to_grid(table, _CLIFF_ROWS, _CLIFF_ACTIONS)
    if type(env) is TaxiEnv:  # A subclass may number its states differently.
        labels = tuple(
            f"({row},{column}) {_TAXI_LOCATIONS[passenger]} to {_TAXI_LOCATIONS[destination]}"
            for row, column, passenger, destination in map(env.decode, range(table.size))
        )
        return replace(table, action_labels=_TAXI_ACTIONS, state_labels=labels)
    return table


def _convert_to_grid(table: TransitionTable, rows: tuple[str, ...], actions: tuple[str, ...]) -> TransitionTable:
    arguments = {field.name: getattr(table, field.name) for field in fields(table)}
    grid = replace(GridTable(**arguments, rows=rows), action_labels=actions)
    return grid if grid.matches_transitions() else table
