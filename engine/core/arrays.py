"""Array type aliases, and ragged arrays stored as a flat array with offsets."""

from typing import Any

import numpy as np

type Floats = np.ndarray[Any, np.dtype[np.float64]]
type Ints = np.ndarray[Any, np.dtype[np.integer[Any]]]
type Bools = np.ndarray[Any, np.dtype[np.bool_]]
type Array = np.ndarray[Any, Any]


def compute_offsets(counts: Array) -> Ints:
    """Return the start index of each group with the given `counts`, followed by the total."""
    offsets = np.zeros(len(counts) + 1, np.uint32)
    np.cumsum(counts, out=offsets[1:], dtype=np.uint32)
    return offsets


def expand_offsets(offsets: Ints) -> Ints:
    """Return the group index of each element of the flat array that `offsets` divides."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.uint32), np.diff(offsets))


def concatenate_ranges(offsets: Ints, groups: Ints) -> tuple[Ints, Ints]:
    """Return the indices of the elements of `groups` in the flat array that `offsets` divides, and their offsets."""
    starts = offsets.take(groups).astype(np.intp)
    counts = offsets.take(groups + 1) - starts
    new_offsets = np.cumulative_sum(counts, include_initial=True)
    return np.repeat(starts - new_offsets[:-1], counts) + np.arange(new_offsets[-1]), new_offsets


def accumulate_by_group(values: Floats, offsets: Ints) -> Floats:
    """Return the cumulative sums of `values`, restarted at each of `offsets`."""
    sums = np.cumulative_sum(values, include_initial=True)
    return sums[1:] - np.repeat(sums[offsets[:-1]], np.diff(offsets))


def replace_nonfinite(values: Floats) -> Floats:
    """Return `values` with NaN for each infinity, and no negative zero."""
    return np.where(np.isfinite(values), values + 0.0, np.nan)
