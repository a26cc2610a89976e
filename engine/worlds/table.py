"""A world given as a transition table, as Gymnasium's toy-text environments are."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import isfinite
from typing import Any, Self

import numpy as np

from gridq.engine.core.arrays import Array, Floats
from gridq.engine.core.errors import InputError, quote_value, sanitize_text
from gridq.engine.core.mdp import Mdp
from gridq.engine.core.traits import LearnerTraits
from gridq.engine.settings.specs import Overrides, Settings
from gridq.engine.worlds.base import World
from gridq.engine.worlds.tasks import PathMeasure, ReachGoal, Task
from gridq.engine.worlds.transitions import (
    TRANSITION_DTYPE,
    build_mdp_from_transitions,
    decode_transitions,
    encode_transitions,
)

type Outcome = tuple[float, int, float, bool]
"""Probability, next state, reward, terminated."""
type NestedTransitions = Mapping[int, Mapping[int, Sequence[Outcome]]]
"""The outcomes of each state and action."""

_ROUNDING_TOLERANCE = 1e-12
_SUM_TOLERANCE = 1e-5


@dataclass(frozen=True, eq=False, kw_only=True)
class TransitionTable(World):
    kind = "table"
    description = "a transition table"

    transitions: Array
    """Rows of `TRANSITION_DTYPE`, sorted by state and action, the intended or most probable outcome first."""
    start_probabilities: Floats
    first_state: int = 0
    first_action: int = 0
    """The numbers that users see for index 0, as in Gymnasium's `Discrete.start`."""
    action_labels: tuple[str, ...] = ()
    state_labels: tuple[str, ...] = ()
    """Descriptions to print after the states' numbers."""

    @classmethod
    def from_nested(
        cls,
        table: NestedTransitions,
        start_probabilities: Sequence[float] | Floats,
        name: str,
        first_state: int = 0,
        first_action: int = 0,
    ) -> Self:
        """Return the world called `name` for a Gymnasium-style `table`, with `start_probabilities` for each state.

        The table numbers its states from `first_state`, and its actions from `first_action`.
        """
        rows = [
            (state - first_state, action - first_action, probability, next_state - first_state, reward, terminated)
            for state in sorted(table)
            if any(table[state].values())  # A terminal state may list no outcome.
            for action in sorted(table[state])
            for probability, next_state, reward, terminated in _sort_outcomes(
                table[state][action], f"action {action} in state {state}", name
            )
        ]
        if not rows:
            raise InputError("the transition table is empty", name)
        transitions, start = np.array(rows, TRANSITION_DTYPE), np.asarray(start_probabilities, np.float64)
        _validate_distribution(start.tolist(), "the start distribution", name)
        if (last_state := max(transitions["next_state"].max(), transitions["state"].max())) >= len(start):
            raise InputError(f"the start distribution has no probability for state {last_state + first_state}", name)
        world = cls(name=name, transitions=transitions, start_probabilities=start)
        return replace(world, first_state=first_state, first_action=first_action)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array_shape

    @property
    def array_shape(self) -> tuple[int, ...]:
        return (len(self.start_probabilities),)

    @cached_property
    def action_names(self) -> tuple[str, ...]:
        numbers = range(self.first_action, self.first_action + self.transitions["action"].max() + 1)
        return self.action_labels or tuple(map(str, numbers))

    def decode_state(self, state: int) -> Any:
        return int(state) + self.first_state

    def format_state(self, state: int) -> str:
        label = f" {sanitize_text(self.state_labels[state])}" if self.state_labels else ""
        return f"{self.decode_state(state)}{label}"

    def parse_state(self, text: str) -> int:
        if not re.fullmatch(r"-?\d{1,18}", text) or not 0 <= int(text) - self.first_state < self.size:
            bounds = f"[{self.first_state}, {self.decode_state(self.size - 1)}]"
            raise InputError(f"a state must be an integer in {bounds}, got {quote_value(text)}", self.name)
        return int(text) - self.first_state

    def get_task(self, settings: Settings, learner: type[LearnerTraits]) -> Task:
        return ReachGoal(path_measure=PathMeasure.RETURN)

    def get_defaults(self, overrides: Overrides, learner: type[LearnerTraits]) -> dict[str, Any]:
        return {"gamma": 0.99, "epsilon": 1, "random_starts": True, "max_steps": 100}

    def is_stochastic(self, settings: Settings) -> bool:
        return bool((self.transitions["probability"] < 1).any())

    def build_mdp(self, settings: Settings) -> Mdp:
        return build_mdp_from_transitions(self.transitions, self.start_probabilities)

    def encode_fields(self) -> dict[str, Any]:
        return encode_transitions(self.transitions) | {
            "start_probabilities": self.start_probabilities,
            "first_state": self.first_state,
            "first_action": self.first_action,
            "action_labels": list(self.action_labels),
            "state_labels": list(self.state_labels),
        }

    @classmethod
    def decode_fields(cls, record: Mapping[str, Any]) -> dict[str, Any]:
        """Runs of earlier versions have no numbering and no labels."""
        return {
            "transitions": decode_transitions(record),
            "start_probabilities": record["start_probabilities"],
            "first_state": int(record.get("first_state", 0)),
            "first_action": int(record.get("first_action", 0)),
            "action_labels": tuple(map(str, record.get("action_labels", ()))),
            "state_labels": tuple(map(str, record.get("state_labels", ()))),
        }


def _sort_outcomes(outcomes: Sequence[Outcome], pair_name: str, world_name: str) -> list[Outcome]:
    """Return the possible `outcomes` of the pair `pair_name`, the most probable first. Raises InputError."""
    _validate_distribution([outcome[0] for outcome in outcomes], pair_name, world_name)
    for _, _, reward, _ in outcomes:
        if not isfinite(reward):
            raise InputError(f"the rewards of {pair_name} must be finite, got {reward}", world_name)
    ordered = list(outcomes)
    # Of three equally likely slips, Gymnasium lists the intended one in the middle.
    ordered.insert(0, ordered.pop(len(ordered) // 2))
    return sorted((outcome for outcome in ordered if outcome[0] > 0), key=lambda outcome: -round(outcome[0], 9))


def _validate_distribution(probabilities: Sequence[float], subject: str, world_name: str) -> None:
    for probability in probabilities:
        if not -_ROUNDING_TOLERANCE <= probability <= 1 + _ROUNDING_TOLERANCE:
            raise InputError(f"the probabilities of {subject} must be in [0, 1], got {probability:g}", world_name)
    if abs((total := sum(probabilities)) - 1) > _SUM_TOLERANCE:
        raise InputError(f"the probabilities of {subject} must sum to 1, got {total:g}", world_name)
