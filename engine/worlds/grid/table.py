"""A transition table whose states are the cells of a map, as FrozenLake's and CliffWalking's are."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gridq.engine.core.arrays import Array, Bools, Ints
from gridq.engine.core.mdp import Mdp, Termination
from gridq.engine.settings.specs import Settings
from gridq.engine.worlds.grid.base import CellMarkers, Grid
from gridq.engine.worlds.grid.moves import MOVE_OFFSETS
from gridq.engine.worlds.table import TransitionTable

_GOAL, _HOLE, _CLIFF = "GHC"


@dataclass(frozen=True, eq=False, kw_only=True)
class GridTable(TransitionTable, Grid):
    """It is drawn as a grid, but its states and actions keep the table's numbers in every result."""

    kind = "grid-table"
    state_noun = "state"
    state_noun_plural = "states"
    has_file_format = False

    rows: tuple[str, ...]
    """A symbol for each state. The `action_labels` are keys of `MOVE_OFFSETS`."""

    @cached_property
    def _symbols(self) -> Array:
        return np.array(list("".join(self.rows)))

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.rows), len(self.rows[0])

    @property
    def wall_mask(self) -> Bools:
        return np.zeros(len(self._symbols), np.bool_)

    def matches_transitions(self) -> bool:
        """Return whether the picture is true: each action can move as it is named, and only G and H terminate."""
        table, symbols = self.transitions, self._symbols
        if len(symbols) != len(self.start_probabilities) or table["action"].max() >= len(self.action_labels):
            return False
        is_terminal = np.isin(symbols, [_GOAL, _HOLE])
        table = table[~is_terminal[table["state"]]]
        offsets = np.array([MOVE_OFFSETS[name] for name in self.action_labels])[table["action"]]
        cells = np.unravel_index(table["state"], self.shape) + offsets.T
        neighbors = np.ravel_multi_index(tuple(cells), self.shape, mode="clip")
        pairs = table["state"] * len(self.action_labels) + table["action"]
        is_named_move = (table["next_state"] == neighbors) | (symbols[neighbors] == _CLIFF)
        has_named_moves = np.isin(pairs, pairs[is_named_move]).all()
        return bool(has_named_moves and (table["terminated"] == is_terminal[table["next_state"]]).all())

    def build_mdp(self, settings: Settings) -> Mdp:
        mdp, goal_mask = super().build_mdp(settings), self.get_goal_mask(settings)
        endings = np.where(goal_mask[mdp.next_states], Termination.GOAL, Termination.FAILURE)
        terminations = np.where(mdp.is_nonterminal, Termination.NONE, endings).astype(np.uint8)
        return replace(mdp, terminations=terminations, goal_mask=goal_mask)

    def get_start_states(self, settings: Settings) -> Ints:
        return np.flatnonzero(self.start_probabilities)

    def get_goal_mask(self, settings: Settings) -> Bools:
        mask: Bools = self._symbols == _GOAL
        return mask

    def get_markers(self, states: Ints, settings: Settings) -> CellMarkers:
        is_hazard = np.isin(self._symbols[states], [_HOLE, _CLIFF])
        return CellMarkers(np.where(is_hazard, self._symbols[states], " "), is_hazard, marks_start=True)

    def parse_state(self, text: str) -> int:
        return Grid.parse_state(self, text) if "," in text else super().parse_state(text)

    def encode_fields(self) -> dict[str, Any]:
        return super().encode_fields() | {"rows": list(self.rows)}

    @classmethod
    def decode_fields(cls, record: Mapping[str, Any]) -> dict[str, Any]:
        return super().decode_fields(record) | {"rows": tuple(map(str, record["rows"]))}
