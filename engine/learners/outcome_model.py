"""What a model-based learner has seen of the world: the outcomes of each pair that it has tried."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from gridq.engine.core.arrays import Array, Ints, compute_offsets, expand_offsets
from gridq.engine.core.jit import jitable_methods, to_signed, to_unsigned
from gridq.engine.core.mdp import Mdp
from gridq.engine.learners.context import NO_ACTION, Transition
from gridq.engine.learners.predecessors import Predecessors
from gridq.engine.learners.storage import MdpChange, load_like, load_records, split_records
from gridq.engine.learners.tables import ActionValues

_PAIR_DTYPE = np.dtype(
    [
        ("outcome_count", "i8"),  # The distinct outcomes seen.
        ("sample_count", "f8"),  # The sum of their counts.
        ("update_count", "i8"),  # Real and planned.
        ("tried_time", "i8"),  # The value of the clock when it was last taken.
        ("planned_time", "i8"),  # The same for its last planning update.
    ]
)
_OUTCOME_DTYPE = np.dtype([("reward", "f8"), ("count", "f8"), ("next_state", "u4"), ("terminated", "u4")])
_INHERITED_SAMPLE_COUNT = 4
"""What was seen before the world changed weighs no more than this many new samples."""


@jitable_methods
class OutcomeModel(NamedTuple):
    pairs: Array
    outcomes: Array
    """Each pair fills its own range of slots. Only the sizes of the ranges come from the world."""
    visited_states: Ints
    """In the order of their first visits."""
    counts: Ints
    """The number of visited states, and the clock, which counts real steps."""
    predecessors: Predecessors
    counts_outcomes: bool
    """False where nothing is random. There, as in the book, the last outcome replaces the earlier one."""
    action_offsets: Ints
    slot_offsets: Ints

    @classmethod
    def allocate_model(cls, mdp: Mdp) -> Self:
        """Return an empty model with room for the outcomes of `mdp`."""
        outcomes = np.zeros(len(mdp.next_states), _OUTCOME_DTYPE)
        return cls(
            np.zeros(mdp.pair_count, _PAIR_DTYPE),
            outcomes,
            np.zeros(mdp.state_count, np.uint32),
            np.zeros(2, np.int64),
            Predecessors.from_outcomes(outcomes, mdp.state_count),
            not mdp.is_deterministic or mdp.reward_deviations is not None,
            mdp.action_offsets,
            mdp.transition_offsets,
        )

    def get_record(self, state: int, action: int) -> Any:
        """Return the record of `_PAIR_DTYPE` for `state` and `action`."""
        return self.pairs[to_unsigned(self.action_offsets[to_unsigned(state)]) + to_unsigned(action)]

    def get_clock(self) -> int:
        return to_signed(self.counts[1])

    def is_visited(self, state: int) -> bool:
        """Return whether any action has been taken in `state`."""
        count = 0
        for pair in range(self.action_offsets[state], self.action_offsets[state + 1]):
            count += to_signed(self.pairs[pair]["outcome_count"])
        return count > 0

    def find_slot(self, pair: int, transition: Transition) -> int:
        """Return the slot of `pair` for `transition`: its own, or else an empty one, or else the least frequent."""
        first, count = to_signed(self.slot_offsets[pair]), to_signed(self.pairs[pair]["outcome_count"])
        rarest = first
        for slot in range(first, first + count):
            outcome = self.outcomes[to_unsigned(slot)]
            if outcome["next_state"] == transition.next_state and outcome["terminated"] == transition.terminated:
                return slot
            rarest = slot if outcome["count"] < self.outcomes[to_unsigned(rarest)]["count"] else rarest
        return first + count if first + count < to_signed(self.slot_offsets[to_signed(pair) + 1]) else rarest

    def record_transition(self, transition: Transition) -> None:
        """Count `transition`, and advance the clock."""
        pair = to_signed(self.action_offsets[to_unsigned(transition.state)]) + transition.action
        slot = self.find_slot(pair, transition)
        record, outcome = self.pairs[to_unsigned(pair)], self.outcomes[to_unsigned(slot)]
        if record["outcome_count"] == 0 and not self.is_visited(transition.state):
            self.visited_states[self.counts[0]] = transition.state
            self.counts[0] += 1
        record["outcome_count"] += to_signed(outcome["count"] == 0)
        is_same = outcome["next_state"] == transition.next_state and outcome["terminated"] == transition.terminated
        if not is_same and outcome["count"] and not outcome["terminated"]:
            self.predecessors.unlink_slot(slot, to_signed(outcome["next_state"]))
        if not (is_same and outcome["count"]) and not transition.terminated:
            self.predecessors.link_slot(slot, transition.next_state)
        count = outcome["count"] + 1 if is_same and self.counts_outcomes else 1.0
        record["sample_count"] += count - outcome["count"]
        mean_reward = outcome["reward"] + (transition.reward - outcome["reward"]) / count
        outcome["reward"], outcome["count"] = mean_reward if count > 1 else transition.reward, count
        outcome["next_state"], outcome["terminated"] = transition.next_state, transition.terminated
        self.counts[1] += 1
        record["tried_time"] = self.counts[1]

    def sample_state(self, uniform: float) -> int:
        """Return the visited state that the random number `uniform` selects."""
        return to_signed(self.visited_states[to_unsigned(uniform * self.counts[0])])

    def sample_transition(self, state: int, action: int, uniform: float) -> Transition:
        """Return an outcome of `state` and `action`, drawn by `uniform`. An untried action stays, and pays 0."""
        pair = to_unsigned(self.action_offsets[to_unsigned(state)]) + to_unsigned(action)
        record, slot = self.pairs[pair], to_signed(self.slot_offsets[pair])
        if record["outcome_count"] == 0:
            return Transition(state, action, 0.0, state, NO_ACTION, False, False)
        remainder, last_slot = uniform * record["sample_count"], slot + to_signed(record["outcome_count"]) - 1
        while slot < last_slot and remainder >= self.outcomes[to_unsigned(slot)]["count"]:
            remainder, slot = remainder - self.outcomes[to_unsigned(slot)]["count"], slot + 1
        outcome = self.outcomes[to_unsigned(slot)]
        reward, next_state = float(outcome["reward"]), to_signed(outcome["next_state"])
        return Transition(state, action, reward, next_state, NO_ACTION, outcome["terminated"] != 0, False)

    def compute_means(self, pair: int, q: ActionValues) -> tuple[float, float]:
        """Return the mean reward of the tried `pair`, and the mean of max `q` over its next states."""
        record, first = self.pairs[pair], to_signed(self.slot_offsets[pair])
        reward, next_value = 0.0, 0.0
        for slot in range(first, first + to_signed(record["outcome_count"])):
            outcome = self.outcomes[to_unsigned(slot)]
            reward += outcome["count"] * outcome["reward"]
            next_value += 0.0 if outcome["terminated"] else outcome["count"] * q.max(to_signed(outcome["next_state"]))
        return reward / record["sample_count"], next_value / record["sample_count"]

    def copy(self) -> Self:
        arrays = {name: getattr(self, name).copy() for name in ("pairs", "outcomes", "visited_states", "counts")}
        return self._replace(**arrays, predecessors=Predecessors(*map(np.copy, self.predecessors)))

    def get_arrays(self) -> dict[str, Array]:
        visited = {"visited_states": self.visited_states[: self.counts[0]], "clock": self.counts[1:]}
        return split_records(self.pairs) | split_records(self.outcomes) | visited

    def load_arrays(self, arrays: Mapping[str, Array], mdp: Mdp) -> Self:
        """See `Storage.load_arrays` for `arrays` and `mdp`."""
        pairs, outcomes = load_records(self.pairs, arrays), load_records(self.outcomes, arrays)
        states = np.unique(mdp.pair_states[pairs["outcome_count"] > 0])
        visited_states = load_like(states, arrays["visited_states"])
        is_used = np.arange(len(outcomes)) < (mdp.transition_offsets[:-1] + pairs["outcome_count"])[mdp.outcome_pairs]
        is_valid = (
            np.array_equal(np.sort(visited_states), states)
            and np.array_equal(mdp.sum_by_pair(is_used * 1.0), pairs["outcome_count"])
            and np.array_equal(is_used * 1.0, np.sign(outcomes["count"]))
            and (outcomes["next_state"] < mdp.state_count).all()
        )
        if not is_valid:
            raise ValueError("the model is inconsistent")
        return self._complete_model(visited_states, load_like(self.counts[1:], arrays["clock"])[0])

    def inherit_entries(self, previous: Self, change: MdpChange) -> Self:
        """See `Storage.inherit_entries` for `previous` and `change`. Only trying an action shows that it changed."""
        mdp, pairs = change.mdp, self.pairs
        pairs[change.new_pairs] = previous.pairs[change.old_pairs]
        pairs["outcome_count"] = np.minimum(pairs["outcome_count"], np.diff(self.slot_offsets))
        offsets = compute_offsets(pairs["outcome_count"][change.new_pairs])
        groups = expand_offsets(offsets)
        ranks = np.arange(len(groups)) - offsets[groups]
        old_slots = previous.slot_offsets[change.old_pairs[groups]] + ranks
        self.outcomes[self.slot_offsets[change.new_pairs[groups]] + ranks] = previous.outcomes[old_slots]
        totals = mdp.sum_by_pair(self.outcomes["count"].copy())
        pairs["sample_count"] = np.minimum(totals, _INHERITED_SAMPLE_COUNT)
        self.outcomes["count"] *= (pairs["sample_count"] / np.maximum(totals, 1e-300))[mdp.outcome_pairs]
        states = previous.visited_states[: previous.counts[0]]
        is_tried = mdp.reduce_by_state(np.logical_or, pairs["outcome_count"] > 0, False)
        return self._complete_model(states[is_tried[states]], previous.get_clock())

    def _complete_model(self, states: Ints, clock: int) -> Self:
        self.visited_states[: len(states)], self.counts[:] = states, (len(states), clock)
        return self._replace(predecessors=Predecessors.from_outcomes(self.outcomes, len(self.visited_states)))
