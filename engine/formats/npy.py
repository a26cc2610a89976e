"""Grids given as numpy arrays, in memory or in `.npy` files."""

from pathlib import Path
from tokenize import TokenError

import numpy as np
from numpy.lib import format as npy_format
lazy from numpy.typing import ArrayLike

from gridq.engine.core.arrays import Array
from gridq.engine.core.errors import InputError
from gridq.engine.formats.rows import NUMBER_RANGE_MESSAGE
from gridq.engine.settings.parsers import MAX_MAGNITUDE
from gridq.engine.worlds.grid.base import Grid, validate_shape
from gridq.engine.worlds.grid.labyrinth import Labyrinth
from gridq.engine.worlds.grid.payoff import PayoffGrid
from gridq.engine.worlds.grid.tiles import STANDARD_TILES
from gridq.engine.worlds.registry import WORLDS


def read_npy(path: Path) -> Array:
    """Return the array at `path`. The header is checked before the data is read."""
    try:
        with path.open("rb") as file:
            is_version_1 = npy_format.read_magic(file) == (1, 0)
            read_header = npy_format.read_array_header_1_0 if is_version_1 else npy_format.read_array_header_2_0
            shape, _, dtype = read_header(file)
            if dtype.kind not in "biuf":
                raise InputError(f"the array holds {dtype.name}, not real numbers")
            validate_shape(shape)
            file.seek(0)
            return npy_format.read_array(file, allow_pickle=False)
    except InputError:
        raise
    except (ValueError, EOFError, SyntaxError, TokenError, TypeError) as error:
        raise InputError(f"this is not a complete .npy file ({str(error)[:80]})") from None


def convert_array(array: ArrayLike, kind: str | None) -> Grid:
    """Return `array` as a grid of the given `kind`; by default a labyrinth if it is a flat table of 0 and 1."""
    try:
        numbers = np.array(array, np.float64, order="C")
    except ValueError, TypeError:
        raise InputError("expected an array of numbers, with rows of equal length") from None
    validate_shape(numbers.shape)
    if (invalid := np.argwhere(~(np.abs(numbers) <= MAX_MAGNITUDE))).size:
        cell = tuple(invalid[0].tolist())
        raise InputError(f"cell {cell} is {numbers[cell]}; {NUMBER_RANGE_MESSAGE}")
    is_maze = numbers.ndim == 2 and is_binary(numbers)
    if kind and kind != PayoffGrid.kind and not (kind == Labyrinth.kind and is_maze):
        cause = "a labyrinth is a flat table of 0 and 1, and a graph or an MDP is text"
        raise InputError(f"this array cannot be {WORLDS[kind].description}: {cause}")
    if is_maze and kind != PayoffGrid.kind:
        tiles = {"0": STANDARD_TILES["floor"], "1": STANDARD_TILES["wall"]}
        return Labyrinth(cells=numbers.astype(np.uint8), tiles=tiles, dialect="gridq")
    return PayoffGrid(payoffs=numbers)


def is_binary(numbers: Array) -> bool:
    """Return whether all `numbers` are 0 or 1."""
    return bool(((numbers == 0) | (numbers == 1)).all())
