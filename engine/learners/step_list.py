"""A growable list of steps: the base of an episode, an n-step window and a trace."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from gridq.engine.core.arrays import Array, Ints
from gridq.engine.core.jit import to_signed
from gridq.engine.core.mdp import Mdp
from gridq.engine.learners.storage import MdpChange, load_like, load_records, split_records

_MIN_CAPACITY = 1024


class StepList(NamedTuple):
    steps: Array
    """Records with a "state", an "action", and a subclass's numbers."""
    counts: Ints
    """The number of steps stored, and of leading ones already learned from, which are kept for display.

    Compiled code can write to arrays, but not to attributes."""
    has_actions: bool
    """False for a learner of V, whose actions mean nothing."""

    @classmethod
    def allocate_list(cls, has_actions: bool, *field_names: str) -> Self:
        """Return an empty list whose steps have the numbers `field_names`, and actions if `has_actions`."""
        dtype = np.dtype([("state", "i4"), ("action", "i4"), *((name, "f8") for name in field_names)], align=True)
        return cls(np.zeros(0, dtype), np.zeros(2, np.int64), has_actions)

    def get_length(self) -> int:
        return to_signed(self.counts[0])

    def count_pending_steps(self) -> int:
        return to_signed(self.counts[0] - self.counts[1])

    def clear_steps(self) -> None:
        self.counts[0] = self.counts[1] = 0

    def get_steps(self) -> Array:
        """Return the stored records, oldest first."""
        return self.steps[: self.get_length()]

    def has_capacity(self) -> bool:
        return self.get_length() < len(self.steps)

    def grow_capacity(self) -> Self:
        """Return the same steps with twice the capacity."""
        steps = np.zeros(max(2 * len(self.steps), _MIN_CAPACITY), self.steps.dtype)
        steps[: len(self.steps)] = self.steps
        return self._replace(steps=steps)

    def copy(self) -> Self:
        return self._replace(steps=self.get_steps().copy(), counts=self.counts.copy())

    def get_arrays(self) -> dict[str, Array]:
        return split_records(self.get_steps()) | {"learned_count": self.counts[1:]}

    def load_arrays(self, arrays: Mapping[str, Array], mdp: Mdp) -> Self:
        """See `Storage.load_arrays` for `arrays` and `mdp`."""
        steps = load_records(np.zeros(len(arrays["state"]), self.steps.dtype), arrays)
        (learned_count,) = load_like(self.counts[1:], arrays["learned_count"])
        states, actions = steps["state"], steps["action"] * self.has_actions
        is_valid = 0 <= learned_count <= len(steps) and ((states >= 0) & (states < mdp.state_count)).all()
        if not (is_valid and ((actions >= 0) & (actions < mdp.action_counts[states])).all()):
            raise ValueError("a stored step is out of range")
        return self._replace(steps=steps, counts=np.array([len(steps), learned_count]))

    def inherit_entries(self, previous: Self, change: MdpChange) -> Self:
        """See `Storage.inherit_entries` for `previous` and `change`."""
        inherited = previous.copy()
        steps, is_pending = inherited.steps, np.arange(len(inherited.steps)) >= inherited.counts[1]
        is_kept = change.kept_state_mask[steps["state"]]
        if self.has_actions:
            steps["action"] = change.remap_actions(steps["state"], steps["action"])
            is_kept &= steps["action"] >= 0
        if not (change.episode_continues and is_kept[is_pending].all()):
            return self
        return inherited._replace(steps=steps[is_pending], counts=np.array([is_pending.sum(), 0]))
