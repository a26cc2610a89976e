"""The base of worlds whose states have a user's names."""

from abc import abstractmethod
from functools import cached_property

from gridq.engine.core.errors import InputError, quote_value, suggest_name
from gridq.engine.worlds.base import World
from gridq.engine.worlds.labels import normalize_label

_MAX_SUGGESTION_CANDIDATE_COUNT = 2000


class NamedStates(World):
    has_named_states = True

    @abstractmethod
    def get_state_names(self) -> tuple[str, ...]:
        """Return the name of each state."""

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.get_state_names()),)

    @cached_property
    def _state_indices(self) -> dict[str, int]:
        """Keyed by the normalized names. A saved run may have two equivalent ones, so also by the names as they are."""
        names = self.get_state_names()
        return {name: index for each in (map(normalize_label, names), names) for index, name in enumerate(each)}

    def decode_state(self, state: int) -> str:
        return self.get_state_names()[state]

    def parse_state(self, text: str) -> int:
        for name in (text, normalize_label(text)):
            if name in self._state_indices:
                return self._state_indices[name]
        names = self.get_state_names()
        hint = suggest_name(text, names[:_MAX_SUGGESTION_CANDIDATE_COUNT])
        hint = next((f"; did you mean {name}?" for name in names if name.lower() == text.lower()), hint)
        noun = self.description.partition(" ")[2]
        raise InputError(f"the {noun} has no {self.state_noun} {quote_value(text)}{hint}", self.name)
