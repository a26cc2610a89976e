"""Where an arrow key moves the selection, in a world that is not a grid."""

import numpy as np

from gridq.engine.worlds.base import Layout, World
lazy from gridq.tui.rendering.layouts.hands import STATE_TABLE


def find_neighbor(world: World, state: int, row_offset: int, column_offset: int) -> int:
    """Return the state that is drawn `row_offset` below and `column_offset` right of `state` of `world`."""
    match world.layout:
        case Layout.SITES:
            table = np.arange(world.size).reshape(world.shape)[::-1]
        case Layout.HANDS:  # The other states are in a row under the tables.
            other_states = np.arange(STATE_TABLE.size, world.size)
            table = np.vstack([STATE_TABLE, other_states.repeat(STATE_TABLE.shape[1] // len(other_states))])
            if state in other_states and column_offset:
                return int(np.clip(state + column_offset, other_states[0], other_states[-1]))
        case _:
            return min(max(state + row_offset + column_offset, 0), world.size - 1)
    cell = np.argwhere(table == state)[0] + (row_offset, column_offset)
    return int(table[tuple(cell.clip(0, np.array(table.shape) - 1))])
