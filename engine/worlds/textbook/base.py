"""What the textbook's worlds share."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from gridq.engine.core.arrays import Array, Floats
from gridq.engine.core.errors import InputError, quote_value, suggest_name
from gridq.engine.core.mdp import Mdp, Termination
from gridq.engine.core.traits import LearnerTraits, TargetPolicy
from gridq.engine.settings.specs import Settings
from gridq.engine.worlds.base import World
from gridq.engine.worlds.tasks import MaximizeReturn, Task
from gridq.engine.worlds.transitions import TRANSITION_DTYPE, TransitionRow, build_mdp_from_transitions

BOOK = "Sutton and Barto, Reinforcement Learning"


@dataclass(frozen=True, eq=False, kw_only=True)
class TextbookWorld(World):
    """A parameter that changes the states or the actions `requires_restart`, and is also a field of the same name."""

    is_built_in = True

    group: str = "Textbook"

    def apply_settings(self, settings: Settings) -> World:
        sizes = {each.name: getattr(settings, each.name) for each in self.parameters if each.requires_restart}
        return self if all(getattr(self, name) == size for name, size in sizes.items()) else self._get_variant(**sizes)

    def get_task(self, settings: Settings, learner: type[LearnerTraits]) -> Task:
        return MaximizeReturn()

    def get_start_probabilities(self, settings: Settings, default_state: int) -> Floats:
        """Return a probability for each state: 1 for the `start` in `settings`, or else for `default_state`."""
        start = default_state if settings.start is None else self.parse_state(settings.start)
        return np.eye(1, self.size, start).ravel()

    def build_from_rows(self, rows: Iterable[TransitionRow] | Array, start_probabilities: Floats) -> Mdp:
        """Return the process with the possible ones of `rows`. Raises InputError if a start state is terminal."""
        table = rows if isinstance(rows, np.ndarray) else np.fromiter(rows, TRANSITION_DTYPE)
        mdp = build_mdp_from_transitions(table.compress(table["probability"] > 0), start_probabilities)
        for start in mdp.start_states[~mdp.has_actions[mdp.start_states]]:
            raise InputError(f"the start state {self.format_state(start)} is terminal; set start to another", self.name)
        return mdp


@dataclass(frozen=True, eq=False, kw_only=True)
class NamedStateWorld(TextbookWorld):
    has_named_states = True
    state_names: ClassVar[tuple[str, ...]]

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.state_names),)

    @cached_property
    def _state_indices(self) -> dict[str, int]:
        return {name.lower(): index for index, name in enumerate(self.state_names)}

    def decode_state(self, state: int) -> str:
        return self.state_names[state]

    def parse_state(self, text: str) -> int:
        if (state := self._state_indices.get(" ".join(text.lower().split()))) is None:
            hint = suggest_name(text, self.state_names) or f"; name one such as {quote_value(self._example_name)}"
            raise InputError(f"{self.description} has no state {quote_value(text)}{hint}", self.name)
        return state

    @property
    def _example_name(self) -> str:
        return self.state_names[(self.size - 1) // 2]


def get_exploring_defaults(learner: type[LearnerTraits]) -> dict[str, Any]:
    """Return defaults under which `learner` tries every action in every state."""
    return {"random_starts": True} | ({"epsilon": 1} if learner.target_policy is TargetPolicy.GREEDY else {})


def remove_failures(mdp: Mdp) -> Mdp:
    """Return `mdp` with every termination a success, for a world in which only rewards rank them."""
    return replace(mdp, terminations=np.minimum(mdp.terminations, np.uint8(Termination.GOAL)))
