"""The tables that learners write to. Each is a NamedTuple of arrays, so that it also works in compiled code."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from gridq.engine.core.arrays import Array, Floats, Ints
from gridq.engine.core.jit import Struct, jitable, jitable_methods, to_signed, to_unsigned
from gridq.engine.core.mdp import Mdp
from gridq.engine.learners.storage import MdpChange, load_like

_MAX_RESCAN_COUNT = 16
"""Up to this many actions, recomputing a row's maximum is faster than testing whether it changed."""


def _make_initial_values(mdp: Mdp, initial_value: float) -> Floats:
    return np.where(mdp.has_actions | (mdp.stop_values < 0) | mdp.initializes_terminal_values, initial_value, 0.0)


@jitable_methods
class ActionValues(Struct):
    """Q, indexed as `q[state, action]`, where an action is an index into the state's legal actions.

    A state with no actions has one constant value under every action: 0 if it is terminal.
    """

    values: Floats
    """For each pair."""
    maxima: Floats
    """For each state, the largest of its values."""
    action_offsets: Ints
    stop_values: Floats

    @classmethod
    def allocate_table(cls, mdp: Mdp, initial_value: float) -> Self:
        """Return a table for `mdp` that holds `initial_value` everywhere."""
        values = np.full(mdp.pair_count, initial_value)
        return cls(values, _make_initial_values(mdp, initial_value), mdp.action_offsets, mdp.stop_values)

    def count_actions(self, state: int) -> int:
        """Return the number of legal actions in `state`."""
        row = to_unsigned(state)
        return to_signed(self.action_offsets[row + to_unsigned(1)]) - to_signed(self.action_offsets[row])

    def get_pair(self, state: int, action: int) -> int:
        """Return the index in `values` of `state` and `action`."""
        return to_unsigned(self.action_offsets[to_unsigned(state)]) + to_unsigned(action)

    def __getitem__(self, key: Any) -> float:
        state, action = key
        if self.count_actions(state) == 0:
            return float(self.maxima[to_unsigned(state)])
        return float(self.values[self.get_pair(state, action)])

    def __setitem__(self, key: Any, value: float) -> None:
        state, action = key
        values, row = self.values, to_unsigned(state)
        first, count = self.get_pair(state, 0), self.count_actions(state)
        old_value = values[first + to_unsigned(action)]
        values[first + to_unsigned(action)] = value
        if count == 4:  # Reading back the entry just written would stall, so read only the other three.
            self.maxima[row] = max(value, _find_max_of_other_three(values, first, action))
        elif count <= _MAX_RESCAN_COUNT or value < old_value == self.maxima[row]:
            self.maxima[row] = _find_max(values, first, count)
        else:
            self.maxima[row] = max(self.maxima[row], value)

    def max(self, state: int) -> float:
        """Return the largest action value of `state`, or its stop value if that is larger."""
        return float(max(self.maxima[to_unsigned(state)], self.stop_values[to_unsigned(state)]))

    def mean(self, state: int) -> float:
        """Return the mean action value of `state`."""
        count, total = max(self.count_actions(state), 1), 0.0
        for action in range(count):
            total += self[state, action]
        return total / count

    def is_greedy(self, state: int, action: int) -> bool:
        """Return whether no action of `state` has a larger value than `action`."""
        return bool(self[state, action] == self.maxima[to_unsigned(state)])

    def evaluate_greedy_action(self, selector: Self, state: int, uniform: float) -> float:
        """Return the value here of what is best in `state` by the table `selector`. `uniform` breaks ties."""
        if selector.max(state) > selector.maxima[to_unsigned(state)]:
            return selector.max(state)  # Stopping is worth the same in every table.
        return self[state, selector.argmax(state, uniform)]

    def refresh_maximum(self, state: int) -> None:
        """Recompute the maximum of `state`, after writing to `values` directly."""
        self.maxima[to_unsigned(state)] = _find_max(self.values, self.get_pair(state, 0), self.count_actions(state))

    def argmax(self, state: int, uniform: float) -> int:
        """Return a greedy action of `state`. `uniform`, a random number in [0, 1), breaks ties."""
        values, maximum = self.values, self.maxima[to_unsigned(state)]
        first, count = self.get_pair(state, 0), self.count_actions(state)
        if count == 4:  # A constant count lets LLVM unroll the loops for a flat grid.
            return _select_maximum(values, first, 4, maximum, uniform)
        return _select_maximum(values, first, count, maximum, uniform)

    def copy(self) -> Self:
        return self._replace(values=self.values.copy(), maxima=self.maxima.copy())

    def get_arrays(self) -> dict[str, Array]:
        return {"values": self.values, "maxima": self.maxima}

    def load_arrays(self, arrays: Mapping[str, Array], mdp: Mdp) -> Self:
        """See `Storage.load_arrays` for `arrays` and `mdp`."""
        values, maxima = load_like(self.values, arrays["values"]), load_like(self.maxima, arrays["maxima"])
        expected = mdp.reduce_by_state(np.maximum, values, 0)
        if (expected != maxima)[mdp.has_actions & ~np.isnan(expected)].any():  # A table may have diverged.
            raise ValueError("maxima do not match values")
        return self._replace(values=values, maxima=maxima)

    def inherit_entries(self, previous: Self, change: MdpChange) -> Self:
        """See `Storage.inherit_entries` for `previous` and `change`."""
        self.values[change.new_pairs] = previous.values[change.old_pairs]
        np.copyto(self.maxima, change.mdp.reduce_by_state(np.maximum, self.values, 0), where=change.mdp.has_actions)
        return self


@jitable_methods
class StateValues(Struct):
    """V, indexed as `v[state]`."""

    values: Floats
    update_counts: Ints
    """For each state, the number of writes to its value."""

    @classmethod
    def allocate_table(cls, mdp: Mdp, initial_value: float) -> Self:
        """Return a table for `mdp` that holds `initial_value` in every state that is not terminal."""
        return cls(_make_initial_values(mdp, initial_value), np.zeros(mdp.state_count, np.int64))

    def __getitem__(self, key: Any) -> float:
        return float(self.values[to_unsigned(key)])

    def __setitem__(self, key: Any, value: float) -> None:
        self.values[to_unsigned(key)] = value
        self.update_counts[to_unsigned(key)] += 1

    def copy(self) -> Self:
        return type(self)(self.values.copy(), self.update_counts.copy())

    def get_arrays(self) -> dict[str, Array]:
        return {"values": self.values, "update_counts": self.update_counts}

    def load_arrays(self, arrays: Mapping[str, Array], mdp: Mdp) -> Self:
        """See `Storage.load_arrays` for `arrays` and `mdp`."""
        values = load_like(self.values, arrays["values"])
        return type(self)(values, load_like(self.update_counts, arrays["update_counts"]))

    def inherit_entries(self, previous: Self, change: MdpChange) -> Self:
        """See `Storage.inherit_entries` for `previous` and `change`."""
        np.copyto(self.values, previous.values, where=change.kept_state_mask)
        self.update_counts[:] = previous.update_counts
        return self


@jitable
def _find_max(values: Floats, first: int, count: int) -> float:
    maximum: float = values[first]
    for offset in range(1, count):
        value = values[first + to_unsigned(offset)]
        maximum = value if value > maximum else maximum
    return maximum


@jitable
def _find_max_of_other_three(values: Floats, first: int, action: int) -> float:
    maximum: float = max(
        values[first + to_unsigned(action ^ 1)],
        values[first + to_unsigned(action ^ 2)],
        values[first + to_unsigned(action ^ 3)],
    )
    return maximum


@jitable
def _select_maximum(values: Floats, first: int, count: int, maximum: float, uniform: float) -> int:
    """Return the offset of one of the values that equal `maximum`. Sums avoid mispredicted branches."""
    action, tie_count = 0, 0
    for offset in range(count):
        is_tie = to_signed(values[first + to_unsigned(offset)] == maximum)
        action, tie_count = action + offset * is_tie, tie_count + is_tie
    if tie_count > 1:
        action, rank = 0, to_signed(uniform * tie_count)
        for offset in range(count - 1):
            rank -= to_signed(values[first + to_unsigned(offset)] == maximum)
            action += to_signed(rank >= 0)
    return action
