"""The rectangles of states that heat maps and surfaces draw: a grid's slices, the sites, blackjack's tables."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gridq.engine.core.arrays import Floats, Ints
from gridq.engine.io.plots.views.context import ViewContext
from gridq.engine.worlds.base import Layout
from gridq.engine.worlds.textbook import blackjack

_MAX_SLICE_COUNT = 12


class Sheet(NamedTuple):
    states: Ints
    """In rows and columns."""
    x_label: str
    y_label: str
    title: str = ""
    is_upward: bool = False
    """Whether row 0 is at the bottom."""
    column_names: Sequence[str] = ()
    row_names: Sequence[str] = ()


def list_sheets(context: ViewContext) -> list[Sheet]:
    """Return the sheets of the world of `context`. Of many slices, only the one through its state."""
    shape, states = context.world.shape, np.arange(context.mdp.state_count)
    if context.world.layout is Layout.HANDS:
        tables = states[: math.prod(blackjack.TABLE_SHAPE)].reshape(blackjack.TABLE_SHAPE)
        sums = list(map(str, blackjack.PLAYER_SUMS))
        return [
            Sheet(table, "dealer showing", "player sum", title, True, blackjack.CARD_NAMES, sums)
            for table, title in zip(tables[::-1], ("usable ace", "no usable ace"), strict=True)
        ]
    if context.world.layout is Layout.SITES:
        return [Sheet(states.reshape(shape), "cars at the second site", "cars at the first site", is_upward=True)]
    if len(shape) == 1:
        return [Sheet(states[None], "cell", "")]
    axes = context.panel.axes
    y_label, x_label = (("row", "column")[axis] if len(shape) == 2 else f"axis {axis}" for axis in axes)
    slices = np.moveaxis(states.reshape(shape), axes, (-2, -1))
    hidden_axes, indices = [axis for axis in range(len(shape)) if axis not in axes], list(np.ndindex(slices.shape[:-2]))
    if context.panel.state is not None or len(indices) > _MAX_SLICE_COUNT:
        indices = [tuple(int(np.unravel_index(context.state, shape)[axis]) for axis in hidden_axes)]
    titles = (
        ", ".join(f"axis {axis} = {each}" for axis, each in zip(hidden_axes, index, strict=True)) for index in indices
    )
    return [Sheet(slices[index], x_label, y_label, title) for index, title in zip(indices, titles, strict=True)]


def arrange_sheets(sheets: Sequence[Sheet]) -> tuple[int, int]:
    """Return the numbers of rows and columns in which `sheets` come out largest on a slide."""
    height, width = sheets[0].states.shape
    arrangements = ((math.ceil(len(sheets) / count), count) for count in range(1, len(sheets) + 1))
    return min(arrangements, key=lambda each: max(1.5 * each[0] * height, each[1] * width))


def average_blocks(values: Floats, block_size: int) -> Floats:
    """Return the mean of each square of `block_size` in the rows and columns of `values`, skipping NaN."""
    if block_size == 1:
        return values
    padded = np.pad(values, [(0, -length % block_size) for length in values.shape], constant_values=np.nan)
    blocks = padded.reshape(len(padded) // block_size, block_size, -1, block_size)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(blocks, (1, 3)) / np.isfinite(blocks).sum((1, 3)))


def locate_states(sheet: Sheet, states: Ints, state_count: int) -> Floats:
    """Return a row with the x and y in `sheet` of each of `states`, out of `state_count`; NaN if it is not there."""
    indices = np.full(state_count, np.nan)
    indices[sheet.states.ravel()] = np.arange(sheet.states.size)
    rows, columns = np.divmod(indices[states], sheet.states.shape[1])
    return np.stack([columns, rows], axis=-1)
