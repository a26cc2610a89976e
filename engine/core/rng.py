"""Counter-based random numbers: each is a function of a key and a counter, so there is no stream to keep in step."""

import math
from functools import lru_cache

import numpy as np

from gridq.engine.core.jit import jitable, to_signed, to_unsigned

_UINT64_MASK = 2**64 - 1
"""Gives CPython's unbounded integers the same bits as compiled code."""


@lru_cache(maxsize=1 << 16)
def derive_key(seed: int) -> int:
    """Return the 64-bit key of the random numbers for `seed`."""
    return int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0])


@jitable
def draw_normal(key: int, counter: int) -> float:
    """Return a standard normal number from word number `counter` of the stream for `key` (Box-Muller)."""
    first, second = draw_uniform_pair(key, counter)
    return math.sqrt(-2 * math.log(1 - first)) * math.cos(2 * math.pi * second)


@jitable
def draw_uniform_pair(key: int, counter: int) -> tuple[float, float]:
    """Return two numbers in [0, 1): the halves of word number `counter` of the SplitMix64 stream for `key`."""
    bits = (to_unsigned(key) + to_unsigned(counter) * to_unsigned(0x9E3779B97F4A7C15)) & to_unsigned(_UINT64_MASK)
    bits = ((bits ^ (bits >> 30)) * to_unsigned(0xBF58476D1CE4E5B9)) & to_unsigned(_UINT64_MASK)
    bits = ((bits ^ (bits >> 27)) * to_unsigned(0x94D049BB133111EB)) & to_unsigned(_UINT64_MASK)
    bits ^= bits >> 31
    return to_signed(bits & to_unsigned(0xFFFFFFFF)) * 2.0**-32, to_signed(bits >> 32) * 2.0**-32
