"""For each state, the slots of an `OutcomeModel` that lead to it, as linked lists."""

from typing import NamedTuple, Self

import numpy as np

from gridq.engine.core.arrays import Array, Ints
from gridq.engine.core.jit import jitable_methods, to_signed

NO_SLOT = -1


@jitable_methods
class Predecessors(NamedTuple):
    first_slots: Ints
    """For each state."""
    next_slots: Ints
    """For each slot."""

    @classmethod
    def from_outcomes(cls, outcomes: Array, state_count: int) -> Self:
        """Return the lists for the `outcomes` of a model with `state_count` states."""
        slots = np.flatnonzero((outcomes["count"] > 0) & (outcomes["terminated"] == 0))
        slots = slots[np.argsort(outcomes["next_state"][slots], kind="stable")]
        states = outcomes["next_state"][slots]
        first_slots, next_slots = (np.full(count, NO_SLOT, np.int32) for count in (state_count, len(outcomes)))
        first_slots[states[::-1]] = slots[::-1]
        next_slots[slots[:-1]] = np.where(states[1:] == states[:-1], slots[1:], NO_SLOT)
        return cls(first_slots, next_slots)

    def link_slot(self, slot: int, state: int) -> None:
        """Add `slot` to the list of `state`."""
        self.next_slots[slot], self.first_slots[state] = self.first_slots[state], slot

    def unlink_slot(self, slot: int, state: int) -> None:
        """Remove `slot` from the list of `state`, which must contain it."""
        previous = to_signed(self.first_slots[state])
        if previous == slot:
            self.first_slots[state] = self.next_slots[slot]
            return
        while self.next_slots[previous] != slot:
            previous = to_signed(self.next_slots[previous])
        self.next_slots[previous] = self.next_slots[slot]
