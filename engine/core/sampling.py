"""Turning a random number in [0, 1) into an index."""

from gridq.engine.core.arrays import Floats
from gridq.engine.core.jit import jitable, to_unsigned

MAX_SCANNED_COUNT = 24
"""Up to this many probabilities, a scan is faster than a binary search."""


@jitable
def scan_probabilities(probabilities: Floats, first: int, count: int, uniform: float) -> int:
    """Return an index below `count` into `probabilities[first:]`. The sum avoids a mispredicted branch."""
    index = to_unsigned(0)
    for offset in range(count - to_unsigned(1)):
        uniform -= probabilities[first + offset]
        index += to_unsigned(uniform >= 0)
    return index


@jitable
def search_cdf(cdf: Floats, first: int, count: int, uniform: float) -> int:
    """Return the first index below `count` at which `cdf[first:]` exceeds `uniform`, or else the last."""
    index = to_unsigned(0)
    while count > 1:
        half = count >> to_unsigned(1)
        index += half * to_unsigned(uniform >= cdf[first + index + half - to_unsigned(1)])
        count -= half
    return index
