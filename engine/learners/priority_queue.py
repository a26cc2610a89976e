"""The pairs whose values are out of date, as a binary heap on the size of their errors."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from gridq.engine.core.arrays import Array, Floats, Ints
from gridq.engine.core.jit import jitable_methods, to_signed, to_unsigned
from gridq.engine.core.mdp import Mdp
from gridq.engine.learners.storage import MdpChange, load_like


@jitable_methods
class PriorityQueue(NamedTuple):
    errors: Floats
    """For each pair, its target minus its value. Those that are not 0 are in the heap."""
    heap: Ints
    positions: Ints
    """For each pair in the heap, its index there."""
    size: Ints

    @classmethod
    def from_errors(cls, errors: Floats) -> Self:
        """Return the queue of the pairs with the given `errors`."""
        heap = np.argsort(-np.abs(errors), kind="stable").astype(np.int32)  # A sorted array is a heap.
        positions = np.empty_like(heap)
        positions[heap] = np.arange(len(heap))
        return cls(errors, heap, positions, np.array([np.count_nonzero(errors)]))

    def get_top_priority(self) -> float:
        return abs(float(self.errors[self.heap[0]])) if self.size[0] else 0.0

    def get_top_pair(self) -> int:
        return to_signed(self.heap[0])

    def set_error(self, pair: int, error: float) -> None:
        """Set the `error` of `pair`, which adds it to the queue, moves it or removes it."""
        error = error if abs(error) < np.inf else 0.0  # A diverged value has no rank.
        was_queued, self.errors[pair] = self.errors[pair] != 0, error
        if was_queued and error == 0:
            self.size[0] -= 1
            if self.positions[pair] != self.size[0]:
                self.sift_pair(to_signed(self.heap[self.size[0]]), to_signed(self.positions[pair]))
        elif error != 0:
            self.size[0] += to_signed(not was_queued)
            self.sift_pair(pair, to_signed(self.positions[pair]) if was_queued else to_signed(self.size[0] - 1))

    def has_precedence(self, pair: int, other_pair: int) -> bool:
        """Return whether `pair` leaves before `other_pair`. Ties go by index, so the heap's layout never matters."""
        priority, other_priority = abs(self.errors[to_unsigned(pair)]), abs(self.errors[to_unsigned(other_pair)])
        return bool(priority > other_priority or (priority == other_priority and pair < other_pair))

    def sift_pair(self, pair: int, index: int) -> None:
        """Put `pair` in the heap, moving it up or down from the vacant `index`."""
        heap, size = self.heap, to_signed(self.size[0])
        while True:
            other = (index - 1) >> 1
            if index == 0 or not self.has_precedence(pair, to_signed(heap[other])):
                other = 2 * index + 1
                if other + 1 < size:
                    other += to_signed(self.has_precedence(to_signed(heap[other + 1]), to_signed(heap[other])))
                if other >= size or not self.has_precedence(to_signed(heap[other]), pair):
                    break
            heap[index], self.positions[heap[other]] = heap[other], index
            index = other
        heap[index], self.positions[pair] = pair, index

    def copy(self) -> Self:
        return type(self)(self.errors.copy(), self.heap.copy(), self.positions.copy(), self.size.copy())

    def get_arrays(self) -> dict[str, Array]:
        return {"errors": self.errors}

    def load_arrays(self, arrays: Mapping[str, Array], mdp: Mdp) -> Self:
        """See `Storage.load_arrays` for `arrays` and `mdp`."""
        if not np.isfinite(errors := load_like(self.errors, arrays["errors"])).all():
            raise ValueError("a priority is not finite")
        return self.from_errors(errors)

    def inherit_entries(self, previous: Self, change: MdpChange) -> Self:
        """See `Storage.inherit_entries` for `previous` and `change`."""
        self.errors[change.new_pairs] = previous.errors[change.old_pairs]
        return self.from_errors(self.errors)
