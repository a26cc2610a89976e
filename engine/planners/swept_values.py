"""The state values that a planner writes to: a NamedTuple of arrays that implements `Storage`."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from gridq.engine.core.arrays import Array, Floats, Ints
from gridq.engine.core.jit import Struct, jitable, jitable_methods, to_unsigned
from gridq.engine.core.mdp import Mdp
from gridq.engine.learners.storage import MdpChange, load_like


@jitable_methods
class SweptValues(Struct):
    """V, indexed as `v[state]`. Its arrays have one more entry, a 0 for the end of an episode."""

    current: Floats
    previous: Floats
    """The values when the current sweep began."""
    position: Ints
    """One element: the number of backups so far in the current sweep."""

    @classmethod
    def allocate_table(cls, mdp: Mdp, initial_value: float) -> Self:
        """Return a table for `mdp` that holds `initial_value` in every state with an action."""
        values = np.append(np.where(mdp.has_actions, initial_value, mdp.stop_values), 0.0)
        return cls(values, values.copy(), np.zeros(1, np.int64))

    @property
    def values(self) -> Floats:
        """For each state."""
        return self.current[:-1]

    def __setitem__(self, key: int, value: float) -> None:
        self.current[to_unsigned(key)] = value

    def is_settled(self, tolerance: float) -> bool:
        """Return whether the current sweep has changed no value by more than `tolerance` times its size."""
        for index in range(len(self.current)):
            value, old_value = self.current[index], self.previous[index]
            if value != old_value and not abs(value - old_value) < tolerance * abs(value):
                return False
        return True

    def copy(self) -> Self:
        return type(self)(self.current.copy(), self.previous.copy(), self.position.copy())

    def get_arrays(self) -> dict[str, Array]:
        return {"values": self.current, "previous_values": self.previous, "position": self.position}

    def load_arrays(self, arrays: Mapping[str, Array], mdp: Mdp) -> Self:
        """See `Storage.load_arrays` for `arrays` and `mdp`."""
        loaded = type(self)(*(load_like(array, arrays[key]) for key, array in self.get_arrays().items()))
        if not 0 <= loaded.position[0] <= np.count_nonzero(mdp.has_actions):
            raise ValueError("the position is outside the sweep")
        return loaded

    def inherit_entries(self, previous: Self, change: MdpChange) -> Self:
        """See `Storage.inherit_entries` for `previous` and `change`."""
        np.copyto(self.values, previous.values, where=change.kept_state_mask)
        return self


@jitable
def copy_array(source: Floats, destination: Floats) -> None:
    """Copy `source` to `destination`. A slice assignment could allocate."""
    for index in range(len(source)):
        destination[index] = source[index]
