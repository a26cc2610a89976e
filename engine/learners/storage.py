"""What a learner's tables and buffers implement, so that runs can be checkpointed, saved and changed live."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol, Self

import numpy as np

from gridq.engine.core.arrays import Array, Bools, Ints
from gridq.engine.core.mdp import Mdp


class MdpChange(NamedTuple):
    """How a new decision process corresponds to the one that it replaces during a run."""

    mdp: Mdp
    old_pairs: Ints
    """The pairs that exist in both, by their old indices."""
    new_pairs: Ints
    """The same pairs by their new indices."""
    kept_state_mask: Bools
    """The states that have actions in both."""
    episode_continues: bool
    old_mdp: Mdp

    @classmethod
    def from_mdps(cls, old_mdp: Mdp, new_mdp: Mdp, current_state: int) -> Self:
        """Match `old_mdp` with `new_mdp`. `current_state` is the agent's, or negative between episodes."""
        width = max(old_mdp.actions.max(initial=0), new_mdp.actions.max(initial=0)) + np.int64(1)
        old_keys, new_keys = (mdp.pair_states * width + mdp.actions for mdp in (old_mdp, new_mdp))
        _, old_pairs, new_pairs = np.intersect1d(old_keys, new_keys, assume_unique=True, return_indices=True)
        episode_continues = current_state >= 0 and bool(new_mdp.has_actions[current_state])
        return cls(new_mdp, old_pairs, new_pairs, old_mdp.has_actions & new_mdp.has_actions, episode_continues, old_mdp)

    def remap_actions(self, states: Ints, actions: Ints) -> Ints:
        """Return each of `actions`, an index among those of its state in `states`, in the new process; -1 if gone."""
        pairs = np.full(self.old_mdp.pair_count, -1)
        pairs[self.old_pairs] = self.new_pairs
        new_pairs = pairs[self.old_mdp.action_offsets[states] + actions]
        return np.where(new_pairs < 0, -1, new_pairs - self.mdp.action_offsets[states])


class Storage(Protocol):
    def copy(self) -> Self:
        """Return a copy that shares no mutable array."""

    def get_arrays(self) -> dict[str, Array]:
        """Return the mutable arrays by their keys in a saved run. These keys are part of the file format."""

    def load_arrays(self, arrays: Mapping[str, Array], mdp: Mdp) -> Self:
        """Return storage like this, newly allocated for `mdp`, with the saved `arrays` as its contents.

        Raises ValueError if they are inconsistent: compiled code does not check its indices.
        """

    def inherit_entries(self, previous: Self, change: MdpChange) -> Self:
        """Return this newly allocated storage with those entries of `previous` that survive `change`."""


def load_like(template: Array, saved: Array) -> Array:
    """Return `saved` as a C-contiguous array. Raises ValueError unless it has the shape and dtype of `template`."""
    if (saved.shape, saved.dtype) != (template.shape, template.dtype):
        raise ValueError(f"expected {template.dtype}{template.shape}, got {saved.dtype}{saved.shape}")
    return np.ascontiguousarray(saved)


def split_records(records: Array) -> dict[str, Array]:
    """Return each field of `records` by its name, which is its key in a saved run."""
    return {name: records[name] for name in records.dtype.names or ()}


def load_records(records: Array, arrays: Mapping[str, Array]) -> Array:
    """Fill and return `records` with the fields in `arrays`. Raises ValueError if one does not fit."""
    for name, field in split_records(records).items():
        field[:] = load_like(field, arrays[name])
    return records
