"""Further numbers that a learner keeps for each pair, for each state, or once."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Any, Self

import numpy as np

from gridq.engine.core.arrays import Array, Floats
from gridq.engine.core.jit import Struct, jitable_methods, to_unsigned
from gridq.engine.core.mdp import Mdp
from gridq.engine.learners.storage import MdpChange, load_like


class Scope(IntEnum):
    PAIR = 0
    STATE = 1
    RUN = 2
    """One number, which is `values[0]`."""


@jitable_methods
class Entries(Struct):
    values: Floats
    scope: int

    @classmethod
    def allocate_zeros(cls, mdp: Mdp, scope: Scope) -> Self:
        """Return a zero for each element of `scope` in `mdp`."""
        return cls(np.zeros((mdp.pair_count, mdp.state_count, 1)[scope]), int(scope))

    def __getitem__(self, key: Any) -> float:
        return float(self.values[to_unsigned(key)])

    def __setitem__(self, key: Any, value: float) -> None:
        self.values[to_unsigned(key)] = value

    def increment_count(self, index: int) -> int:
        """Add 1 to the entry at `index`, and return it."""
        self.values[to_unsigned(index)] += 1
        return int(self.values[to_unsigned(index)])

    def copy(self) -> Self:
        return self._replace(values=self.values.copy())

    def get_arrays(self) -> dict[str, Array]:
        return {"values": self.values}

    def load_arrays(self, arrays: Mapping[str, Array], mdp: Mdp) -> Self:
        """See `Storage.load_arrays` for `arrays` and `mdp`."""
        return self._replace(values=load_like(self.values, arrays["values"]))

    def inherit_entries(self, previous: Self, change: MdpChange) -> Self:
        """See `Storage.inherit_entries` for `previous` and `change`."""
        if self.scope != Scope.PAIR:
            return previous.copy()
        self.values[change.new_pairs] = previous.values[change.old_pairs]
        return self
