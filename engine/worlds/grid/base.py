"""The geometry and dynamics that labyrinths and payoff grids share, in any number of dimensions."""

import re
from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any, NamedTuple

import numpy as np

from gridq.engine.core.arrays import Array, Bools, Floats, Ints, compute_offsets
from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.core.mdp import Mdp, Termination
from gridq.engine.core.traits import LearnerTraits
from gridq.engine.settings.specs import Overrides, Settings
from gridq.engine.worlds.base import Layout, World
from gridq.engine.worlds.grid.moves import (
    MOVE_COUNTS,
    MOVE_OFFSETS,
    NO_WIND,
    ORTHOGONAL,
    WIND_DEVIATIONS,
    find_destinations,
)
from gridq.engine.worlds.grid.noise import get_slip_distribution

MAX_CELL_COUNT = 4_000_000
MAX_DIMENSION_COUNT = 8
MAX_OUTCOME_COUNT = 130_000_000
"""Enough for the largest flat grid with every kind of noise, in about 3 GB."""


def validate_shape(shape: Any) -> tuple[int, ...]:
    """Return `shape` as a tuple. Raises InputError unless it is a list of lengths within the limits."""
    if not isinstance(shape, list | tuple) or not all(type(length) is int and length > 0 for length in shape):
        raise InputError(f"shape must be a list of positive lengths, such as [3, 4, 4], got {quote_value(shape)}")
    if not 1 <= len(shape) <= MAX_DIMENSION_COUNT:
        raise InputError(f"a grid must have 1 to {MAX_DIMENSION_COUNT} dimensions, got {len(shape)}")
    if prod(shape) > MAX_CELL_COUNT:
        raise InputError(f"the grid has {prod(shape):,} cells, over the limit of {MAX_CELL_COUNT:,}")
    return tuple(shape)


class MoveTable(NamedTuple):
    """The result of each move without noise: a row for each of `states`, and a column for each move.

    Under stochastic wind the columns repeat for each of `WIND_DEVIATIONS`.
    """

    states: Ints
    is_blocked: Bools
    next_states: Ints
    rewards: Floats
    terminations: Ints


class CellMarkers(NamedTuple):
    """What to draw on some cells, apart from starts and goals."""

    symbols: Array
    """A space for an ordinary cell."""
    is_hazard: Bools
    marks_start: bool
    """False where the start is only a default that the map never asked for."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Grid(World):
    layout = Layout.GRID
    state_noun = "cell"
    state_noun_plural = "cells"
    has_file_format = True
    unreachable_message = "the goal {goal} cannot be reached from the start {start}: it is walled off"

    applied_moves: str | None = None

    def apply_settings(self, settings: Settings) -> World:
        return self if settings.moves == self._moves else self._get_variant(applied_moves=settings.moves)

    @property
    def _moves(self) -> str:
        return self.applied_moves or str(self.default_settings.get("moves", ORTHOGONAL))

    @property
    @abstractmethod
    def wall_mask(self) -> Bools:
        """Flat, like every array over states."""

    @abstractmethod
    def get_start_states(self, settings: Settings) -> Ints:
        """Return the cells where episodes begin under `settings`."""

    @abstractmethod
    def get_goal_mask(self, settings: Settings) -> Bools:
        """Return which cells are goals under `settings`."""

    @abstractmethod
    def get_markers(self, states: Ints, settings: Settings) -> CellMarkers:
        """Return arrays shaped like `states` that mark the special cells under `settings`."""

    @property
    def action_names(self) -> tuple[str, ...]:
        if len(self.shape) == 2:
            return tuple(MOVE_OFFSETS)[: MOVE_COUNTS[self._moves]]
        return tuple(f"{sign}axis{axis}" for sign in "+-" for axis in range(len(self.shape)))

    @cached_property
    def size(self) -> int:
        return int(np.count_nonzero(~self.wall_mask))

    def get_defaults(self, overrides: Overrides, learner: type[LearnerTraits]) -> dict[str, Any]:
        return {"exploit_noise": overrides.get("noise", 0)}

    def is_stochastic(self, settings: Settings) -> bool:
        return bool(settings.noise or settings.end_chance or has_stochastic_wind(settings))

    def get_inapplicable_reason(self, name: str, settings: Settings, learner: type[LearnerTraits]) -> str | None:
        if name in ("moves", "wind", "stochastic_wind") and len(self.shape) != 2:
            return f"{name} does not apply: it needs a grid of 2 dimensions, got {len(self.shape)}"
        if name == "stochastic_wind" and settings.wind == NO_WIND:
            return f"{name} does not apply: wind is 0 in every column"
        return None

    def get_unreachable_message(self, settings: Settings) -> str:
        if settings.wind == NO_WIND:
            return self.unreachable_message
        return f"{World.unreachable_message} under wind {settings.wind}"

    def get_wind_strengths(self, settings: Settings) -> Ints:
        """Return the rows by which the wind of `settings` pushes upward in each column."""
        strengths, column_count = np.array(settings.wind.split(), np.int32), self.shape[-1]
        if len(strengths) not in (1, column_count):
            cause = f"wind needs 1 strength or {column_count}, one for each column, got {len(strengths)}"
            raise InputError(cause, self.name)
        return np.broadcast_to(strengths, column_count)

    def list_changing_states(self, settings: Settings) -> list[int]:
        """Return the cells that are walls only in some stages under `settings`."""
        return []

    def decode_state(self, state: int) -> tuple[int, ...]:
        return tuple(map(int, np.unravel_index(state, self.shape)))

    def format_state(self, state: int) -> str:
        return f"({','.join(map(str, self.decode_state(state)))})"

    def parse_state(self, text: str) -> int:
        parts = re.split(r"\s*[,;\s]\s*", text.strip("()[] "))
        if len(parts) != len(self.shape) or not all(re.fullmatch(r"-?\d{1,18}", part) for part in parts):
            syntax = "row,col" if len(self.shape) == 2 else ",".join("ijklmnop"[: len(self.shape)])
            raise InputError(f"{quote_value(text)} is not a cell; write {syntax}, counting from 0", self.name)
        cell = tuple(map(int, parts))
        if not all(0 <= index < length for index, length in zip(cell, self.shape, strict=True)):
            raise InputError(f"cell {text} is outside the {self.size_text} grid; cells count from 0", self.name)
        state = int(np.ravel_multi_index(cell, self.shape))
        if self.wall_mask[state]:
            raise InputError(f"cell {text} is a wall", self.name)
        return state

    def find_next_states(self, states: Ints, settings: Settings) -> tuple[Ints, Bools]:
        """Return the `next_states` and `is_blocked` of a `MoveTable` for `states` under `settings`."""
        if (settings.moves, settings.wind) == (ORTHOGONAL, NO_WIND):
            return self._find_neighbors(states)
        if len(self.shape) != 2:
            raise InputError(f"wind and king's moves need a grid of 2 dimensions, got {len(self.shape)}", self.name)
        strengths = self.get_wind_strengths(settings)[states % self.shape[1]]
        results = [
            find_destinations(
                self.wall_mask.reshape(self.shape), states, offset, strengths + deviation * (strengths != 0)
            )
            for deviation in _list_wind_deviations(settings)
            for offset in list(MOVE_OFFSETS.values())[: MOVE_COUNTS[settings.moves]]
        ]
        next_states, is_blocked = (np.stack(columns, axis=1) for columns in zip(*results, strict=True))
        return next_states.astype(np.uint32), is_blocked

    def _find_neighbors(self, states: Ints) -> tuple[Ints, Bools]:
        dimension_count = len(self.shape)
        indices = np.arange(len(self.wall_mask), dtype=np.uint32).reshape(self.shape)
        neighbors = np.empty((len(states), 2 * dimension_count), np.uint32)
        for axis, length in enumerate(self.shape):
            for column, shift in ((axis, 1), (axis + dimension_count, -1)):
                neighbors[:, column] = indices.take(np.arange(length) + shift, axis, mode="clip").ravel()[states]
        origins = states.astype(np.uint32)[:, None]
        is_blocked = (neighbors == origins) | self.wall_mask.take(neighbors)
        np.copyto(neighbors, origins, where=is_blocked)
        return neighbors, is_blocked

    def validate_outcome_count(self, settings: Settings) -> None:
        """Raise InputError if the process under `settings` would be over the size limit."""
        executed_moves, _ = self._get_outcome_distribution(settings)
        outcome_count = self.size * executed_moves.size * (2 if settings.end_chance else 1)
        if outcome_count > MAX_OUTCOME_COUNT:
            cause = f"this grid's moves have {outcome_count:,} outcomes and the limit is {MAX_OUTCOME_COUNT:,}"
            raise InputError(f"{cause}; use a smaller grid or no noise", self.name)

    def _get_outcome_distribution(self, settings: Settings) -> tuple[Ints, Floats]:
        """Return a row for each action with its possible columns of a `MoveTable`, and the probabilities of those."""
        dimension_count, deviation_count = len(self.shape), len(_list_wind_deviations(settings))
        move_count = MOVE_COUNTS[settings.moves] if dimension_count == 2 else 2 * dimension_count
        moves, probabilities = get_slip_distribution(dimension_count, move_count, settings.noise, settings.slip)
        columns = np.hstack([moves + index * move_count for index in range(deviation_count)])
        return columns, np.tile(probabilities / deviation_count, deviation_count)

    def assemble_mdp(
        self, moves: MoveTable, settings: Settings, *, requires_goal: bool = False, stops_at_local_maximum: bool = False
    ) -> Mdp:
        """Return the process that adds the noise, blocking rule and random termination of `settings` to `moves`.

        `requires_goal` and `stops_at_local_maximum` are passed on to `Mdp`.
        """
        if settings.bump_reward is not None:
            moves.rewards[moves.is_blocked] = settings.bump_reward
        executed_moves, probabilities = self._get_outcome_distribution(settings)
        is_random_stop = np.zeros(len(probabilities), np.bool_)
        if settings.end_chance:
            executed_moves, is_random_stop = np.tile(executed_moves, 2), np.concat([is_random_stop, ~is_random_stop])
            probabilities = np.outer([1 - settings.end_chance, settings.end_chance], probabilities).ravel()
        move_count, outcome_count, all_legal = len(executed_moves), len(probabilities), settings.blocked == "stay"
        is_legal = (
            np.ones((len(moves.states), move_count), np.bool_) if all_legal else ~moves.is_blocked[:, :move_count]
        )

        def expand_outcomes(move_values: Array) -> Array:
            """Return a row for each legal pair, and a column for each of its outcomes."""
            values = move_values.take(executed_moves.ravel(), axis=1) if outcome_count > 1 else move_values
            return values.reshape(-1, outcome_count)[slice(None) if all_legal else is_legal.ravel()]

        terminations = expand_outcomes(moves.terminations)
        terminations[(terminations == np.uint8(Termination.NONE)) & is_random_stop] = Termination.NEUTRAL
        column_moves = np.arange(moves.is_blocked.shape[1], dtype=np.int8) % move_count
        executed_actions = expand_outcomes(np.broadcast_to(column_moves, moves.is_blocked.shape))
        action_counts = np.zeros(len(self.wall_mask), np.uint32)
        action_counts[moves.states] = move_count if all_legal else is_legal.sum(axis=1)
        stop_values = np.where(self.wall_mask, -np.inf, 0.0)
        stop_values[moves.states[is_legal.all(axis=1)] if settings.blocked == "zero" else moves.states] = -np.inf
        if stops_at_local_maximum:
            stop_values[action_counts == 0] = 0
        start_states = self.get_start_states(settings).astype(np.uint32)
        return Mdp(
            action_offsets=compute_offsets(action_counts),
            actions=executed_actions[:, 0].astype(np.int32),
            transition_offsets=np.arange(0, terminations.size + 1, outcome_count, dtype=np.uint32),
            probabilities=np.tile(probabilities, len(terminations)),
            next_states=expand_outcomes(moves.next_states).ravel(),
            rewards=expand_outcomes(moves.rewards).ravel(),
            terminations=terminations.ravel(),
            executed_actions=executed_actions.ravel(),
            stop_values=stop_values,
            goal_mask=self.get_goal_mask(settings),
            start_states=start_states,
            start_probabilities=np.full(len(start_states), 1 / len(start_states)),
            requires_goal=requires_goal,
            stops_at_local_maximum=stops_at_local_maximum,
        )


def has_stochastic_wind(settings: Settings) -> bool:
    """Return whether `settings` have a wind whose strength is random."""
    return bool(settings.stochastic_wind and settings.wind != NO_WIND)


def _list_wind_deviations(settings: Settings) -> tuple[int, ...]:
    return WIND_DEVIATIONS if has_stochastic_wind(settings) else (0,)
