"""A learned model: what it predicts, where that is out of date, and what planning did with it."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from gridq.engine.analysis.progress import Progress
from gridq.engine.core.arrays import Bools, Floats, Ints
from gridq.engine.core.mdp import Mdp
from gridq.engine.learners.dyna_q_plus import KAPPA
from gridq.engine.learners.outcome_model import OutcomeModel
from gridq.engine.learners.priority_queue import PriorityQueue

_LISTED_PAIR_COUNT = 16
_MAX_CHECKED_OUTCOME_COUNT = 32
"""The check for stale outcomes is quadratic in the outcomes of a pair. No grid has more."""


class Prediction(NamedTuple):
    """The outcome that the model has seen most often for one pair."""

    next_state: int
    reward: float
    probability: float


class Queue(NamedTuple):
    priorities: Floats
    """For each pair; 0 if it is not above the threshold theta."""
    top_pairs: Ints
    """The first few to be updated, in order."""

    @classmethod
    def from_queue(cls, queue: PriorityQueue, theta: float) -> Self:
        """Return the pairs of `queue` whose priority exceeds `theta`."""
        priorities = np.where(np.abs(queue.errors) > theta, np.abs(queue.errors), 0)
        pairs = np.flatnonzero(priorities)
        if len(pairs) > _LISTED_PAIR_COUNT:
            pairs = pairs[
                priorities[pairs] >= np.partition(priorities[pairs], -_LISTED_PAIR_COUNT)[-_LISTED_PAIR_COUNT]
            ]
        return cls(priorities, pairs[np.argsort(-priorities[pairs], kind="stable")[:_LISTED_PAIR_COUNT]])


@dataclass(frozen=True, eq=False)
class LearnedModel:
    outcome_model: OutcomeModel
    known_mask: Bools
    """The pairs that have been tried."""
    stale_pairs: Ints
    """Those for which it holds an outcome that the world no longer has."""
    planned_pairs: Ints
    """Those that planning updated after the last step."""
    bonuses: Floats | None
    """For each pair of a visited state, what planning adds to its reward; NaN for the others."""
    queue: Queue | None

    @classmethod
    def from_model(cls, progress: Progress, model: OutcomeModel) -> Self:
        """Return the `model` of the learner in `progress`."""
        problem, records, clock = progress.problem, model.pairs, model.get_clock()
        mdp, known_mask, bonuses = problem.mdp, records["outcome_count"] > 0, None
        if KAPPA in problem.learner_class.parameters:
            is_visited = mdp.reduce_by_state(np.logical_or, known_mask, False)[mdp.pair_states]
            bonuses = np.where(is_visited, problem.settings.kappa * np.sqrt(abs(clock - records["tried_time"])), np.nan)
        queue = getattr(progress.state.learner, "queue", None)
        return cls(
            model,
            known_mask,
            _find_stale_pairs(model, mdp),
            np.flatnonzero(records["planned_time"] == (clock or -1)),
            bonuses,
            Queue.from_queue(queue, problem.settings.theta) if isinstance(queue, PriorityQueue) else None,
        )

    def predict_outcome(self, pair: int) -> Prediction | None:
        """Return what the model expects of `pair`, or None if it is untried."""
        model = self.outcome_model
        outcomes = model.outcomes[model.slot_offsets[pair] :][: model.pairs[pair]["outcome_count"]]
        if not len(outcomes):
            return None
        outcome = outcomes[outcomes["count"].argmax()]
        probability = float(outcome["count"] / outcomes["count"].sum())
        return Prediction(int(outcome["next_state"]), float(outcome["reward"]), probability)

    def predict_next_states(self, pairs: Ints) -> Ints:
        """Return the most frequent next state of each of `pairs`, which must be known."""
        model = self.outcome_model
        first_slots, outcome_counts = model.slot_offsets[pairs].astype(int), model.pairs["outcome_count"][pairs]
        slots = first_slots[:, None] + np.minimum(np.arange(outcome_counts.max(initial=1)), outcome_counts[:, None] - 1)
        return np.asarray(model.outcomes["next_state"][first_slots + model.outcomes["count"][slots].argmax(axis=1)])


def _find_stale_pairs(model: OutcomeModel, mdp: Mdp) -> Ints:
    """The slots of the model parallel the outcomes of `mdp`, though in another order within each pair."""
    outcomes, max_outcome_count = model.outcomes, int(np.diff(mdp.transition_offsets).max(initial=0))
    if max_outcome_count > _MAX_CHECKED_OUTCOME_COUNT:
        return np.empty(0, np.int64)
    slots = np.flatnonzero(outcomes["count"] > 0)
    for offset in range(max_outcome_count):
        pairs = mdp.outcome_pairs[slots]
        actual = np.minimum(mdp.transition_offsets[pairs] + offset, mdp.transition_offsets[pairs + 1] - 1)
        is_match = outcomes["next_state"][slots] == mdp.next_states[actual]
        is_match &= (outcomes["terminated"][slots] != 0) == (mdp.terminations[actual] != 0)
        if not model.counts_outcomes:  # Otherwise its reward is a mean of samples.
            is_match &= outcomes["reward"][slots] == mdp.rewards[actual]
        slots = slots[~is_match]
    return np.unique(mdp.outcome_pairs[slots])
