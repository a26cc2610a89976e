"""The policy that policy iteration writes to: a NamedTuple of arrays that implements `Storage`."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Self

import numpy as np

from gridq.engine.core.arrays import Array, Bools, Floats, Ints
from gridq.engine.core.jit import Struct, jitable_methods, to_signed
from gridq.engine.core.mdp import Mdp
from gridq.engine.learners.storage import MdpChange, load_like
from gridq.engine.planners.equations import Equations

_MAX_RECORDED_IMPROVEMENT_COUNT = 64
# These names are part of the format of saved runs.
_STATUS_DTYPE = np.dtype(
    [
        ("phase", "i8"),
        ("sweep_count", "i8"),  # The sweeps that the latest evaluation has ended.
        ("needs_solver", "i8"),
        ("was_solved", "i8"),  # Whether the solver replaced the values that those sweeps had reached.
        ("change_count", "i8"),  # The states whose action the latest improvement has changed.
    ]
)


class Phase(IntEnum):
    """The values are part of the format of saved runs."""

    EVALUATING = 0
    EVALUATED = 1
    """The last sweep of an evaluation has ended."""
    IMPROVING = 2


@jitable_methods
class ImprovedPolicy(Struct):
    probabilities: Floats
    """For each pair. A state stops if all of its are 0."""
    previous: Floats
    """The probabilities when the latest improvement began."""
    change_counts: Ints
    """For each of the first improvements, the number of states whose action it changed."""
    status: Array
    """One record."""

    @classmethod
    def allocate_policy(cls, probabilities: Floats) -> Self:
        """Return a policy that starts as `probabilities`."""
        change_counts = np.zeros(_MAX_RECORDED_IMPROVEMENT_COUNT, np.int64)
        return cls(probabilities.copy(), probabilities.copy(), change_counts, np.zeros(1, _STATUS_DTYPE))

    @property
    def is_improving(self) -> bool:
        return bool(self.status[0]["phase"] == Phase.IMPROVING)

    @property
    def change_count(self) -> int:
        return int(self.status[0]["change_count"])

    @property
    def sweep_count(self) -> int:
        return int(self.status[0]["sweep_count"])

    @property
    def was_solved(self) -> bool:
        return bool(self.status[0]["was_solved"])

    def set_action(self, equations: Equations, state: int, selected_pair: int) -> None:
        """Make `state` of `equations` always take `selected_pair`, or stop if that is `STOP`."""
        is_changed = False
        for pair in equations.list_pairs(state):
            probability = 1.0 if to_signed(pair) == selected_pair else 0.0
            is_changed |= self.probabilities[pair] != probability
            self.probabilities[pair] = probability
        self.status[0]["change_count"] += to_signed(is_changed)

    def record_changes(self, iteration: int) -> None:
        """Keep the change count of the improvement that ends the iteration with index `iteration`."""
        if iteration < len(self.change_counts):
            self.change_counts[iteration] = self.status[0]["change_count"]

    def find_changed_states(self, mdp: Mdp) -> Bools:
        """Return the states of `mdp` whose action the latest improvement has changed."""
        return mdp.reduce_by_state(np.logical_or, self.probabilities != self.previous, False)

    def copy(self) -> Self:
        return type(self)(*map(np.copy, self.get_arrays().values()))

    def get_arrays(self) -> dict[str, Array]:
        return {
            "probabilities": self.probabilities,
            "previous_probabilities": self.previous,
            "change_counts": self.change_counts,
            "status": self.status,
        }

    def load_arrays(self, arrays: Mapping[str, Array], mdp: Mdp) -> Self:
        """See `Storage.load_arrays` for `arrays` and `mdp`."""
        loaded = type(self)(*(load_like(array, arrays[key]) for key, array in self.get_arrays().items()))
        Phase(loaded.status[0]["phase"])  # Raises ValueError.
        return loaded

    def inherit_entries(self, previous: Self, change: MdpChange) -> Self:
        """Keep the actions of `previous` in each state where they all survive `change`."""
        mdp, kept = change.mdp, np.zeros(change.mdp.pair_count)
        kept[change.new_pairs] = previous.probabilities[change.old_pairs]
        np.copyto(self.probabilities, kept, where=np.isclose(mdp.reduce_by_state(np.add, kept, 0), 1)[mdp.pair_states])
        self.change_counts[:] = previous.change_counts
        return self
