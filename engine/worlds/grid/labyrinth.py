"""Labyrinths: flat grids of walls, floor, holes, goals and whatever else a legend defines."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gridq.engine.core.arrays import Array, Bools, Ints
from gridq.engine.core.errors import InputError
from gridq.engine.core.mdp import Mdp, Termination
from gridq.engine.core.numbers import round_to_one_digit
from gridq.engine.core.schedule import Schedule
from gridq.engine.core.traits import LearnerTraits, TargetPolicy
from gridq.engine.settings.common import GOAL, PATH_FROM, PATH_STEPS, STAGE, START
from gridq.engine.settings.parsers import BOOLEAN, REWARD
from gridq.engine.settings.policies import RANDOM_POLICY
from gridq.engine.settings.specs import Overrides, Setting, SettingGroup, Settings
from gridq.engine.worlds.base import World
from gridq.engine.worlds.grid import wall_changes
from gridq.engine.worlds.grid.base import CellMarkers, Grid, MoveTable
from gridq.engine.worlds.grid.moves import NO_WIND
from gridq.engine.worlds.grid.parameters import (
    BLOCKED,
    BUMP_REWARD,
    END_CHANCE,
    EXPLOIT_NOISE,
    MOVES,
    NOISE,
    SLIP,
    STOCHASTIC_WIND,
    WIND,
)
from gridq.engine.worlds.grid.tiles import STANDARD_TILES, Tile
from gridq.engine.worlds.tasks import ReachGoal, Task

STEP_REWARD = Setting("step_reward", SettingGroup.WORLD, REWARD, -1.0, "Reward for an ordinary move.")
GOAL_REWARD = Setting("goal_reward", SettingGroup.WORLD, REWARD, 1.0, "Reward for entering the goal.")
HOLE_REWARD = Setting(
    "hole_reward", SettingGroup.WORLD, REWARD, 0.0, "Reward for entering a hole.", "minus the number of free cells"
)
ENDLESS = Setting("endless", SettingGroup.WORLD, BOOLEAN, False, "The goal gives its reward but does not terminate.")
CHANGE_WALLS = Setting(
    "change_walls", SettingGroup.WORLD, wall_changes.CELL_GROUPS, wall_changes.NO_CHANGES,
    "Cells that switch between wall and floor during the run, such as 3,0 3,8.",
)  # fmt: skip
CHANGE_AT = Setting(
    "change_at", SettingGroup.WORLD, wall_changes.ASCENDING_STEPS, None,
    "Steps after which the walls change.", "1000, 2000, and so on",
)  # fmt: skip

_EXPLORING_EPISODE_LENGTH, _WINDY_EPISODE_LENGTH = 200, 50
_NONTERMINAL = np.uint8(Termination.NONE)


@dataclass(frozen=True, eq=False, kw_only=True)
class Labyrinth(Grid):
    kind = "labyrinth"
    description = "a labyrinth"
    parameters = (
        *(NOISE, EXPLOIT_NOISE, SLIP, BLOCKED, STEP_REWARD, GOAL_REWARD, HOLE_REWARD, BUMP_REWARD, ENDLESS),
        *(END_CHANCE, MOVES, WIND, STOCHASTIC_WIND, CHANGE_WALLS, CHANGE_AT, STAGE),
        *(START, GOAL, PATH_FROM, PATH_STEPS),
    )

    cells: Ints
    """Each cell's index in `tiles`."""
    tiles: Mapping[str, Tile]
    has_legend: bool = False
    """A map with its own legend may have no goal; any other gets a default one."""
    toggled_states: frozenset[int] = frozenset()
    """The cells whose wall differs from `cells` in this stage."""

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.cells.shape)

    def map_tiles(self, function: Callable[[Tile], Any]) -> Array:
        """Return a flat array of `function` applied to each cell's tile."""
        values: Array = np.array([function(tile) for tile in self.tiles.values()]).take(self.cells.ravel())
        return values

    @cached_property
    def wall_mask(self) -> Bools:
        wall_mask = self.map_tiles(lambda tile: tile.wall)
        wall_mask[list(self.toggled_states)] ^= True
        return wall_mask

    def list_wall_changes(self, settings: Settings) -> list[tuple[int, list[int]]]:
        """Return the step and the states of each change under `settings`."""
        changes = wall_changes.list_changes(settings.change_walls, settings.change_at)
        for row, column in (cell for _, cells in changes for cell in cells):
            if row >= self.shape[0] or column >= self.shape[1]:
                cause = f"change_walls has ({row},{column}), outside the {self.size_text} grid; cells count from 0"
                raise InputError(cause, self.name)
        return [(step, [row * self.shape[1] + column for row, column in cells]) for step, cells in changes]

    def list_changing_states(self, settings: Settings) -> list[int]:
        return [*states for _, states in self.list_wall_changes(settings)]

    def get_change_steps(self, settings: Settings) -> tuple[int, ...]:
        return tuple(step for step, _ in self.list_wall_changes(settings))

    def apply_stage(self, settings: Settings, stage: int) -> World:
        toggled_states = frozenset[int]()
        for _, states in self.list_wall_changes(settings)[: stage - 1]:
            toggled_states ^= frozenset(states)
        if not toggled_states:
            return self
        roles = {
            "a start": self.get_start_states(settings).tolist(),
            "a goal": np.flatnonzero(self.get_goal_mask(settings)).tolist(),
            "the target of a jump": [self._find_jump_target(tile.jump) for tile in self.used_tiles],
            "path_from": [] if settings.path_from is None else [self.parse_state(settings.path_from)],
        }
        for role, states in roles.items():
            if conflicts := toggled_states.intersection(states):
                cause = f"change_walls cannot put a wall on {self.format_state(min(conflicts))}, which is {role}"
                raise InputError(cause, self.name)
        return self._get_variant(toggled_states=toggled_states)

    @cached_property
    def used_tiles(self) -> list[Tile]:
        counts = np.bincount(self.cells.ravel(), minlength=len(self.tiles))
        return [tile for tile, count in zip(self.tiles.values(), counts, strict=True) if count]

    def has_tile(self, attribute: str) -> bool:
        """Return whether any cell's tile has `attribute` set."""
        return any(getattr(tile, attribute) for tile in self.used_tiles)

    @cached_property
    def _free_states(self) -> Ints:
        """The candidates for a start or a goal that is not marked."""
        return np.flatnonzero(self.map_tiles(lambda tile: not (tile.wall or tile.terminal or tile.goal or tile.jump)))

    def _uses_default_start(self, settings: Settings) -> bool:
        return settings.start is None and not self.has_tile("start")

    def _uses_default_goal(self, settings: Settings) -> bool:
        return settings.goal is None and not self.has_legend and not self.has_tile("goal")

    def get_start_states(self, settings: Settings) -> Ints:
        if settings.start is not None:
            return np.array([self.parse_state(settings.start)])
        if not self._uses_default_start(settings):
            return np.flatnonzero(self.map_tiles(lambda tile: tile.start))
        candidates = self._free_states[:2]
        if settings.goal is not None:
            candidates = candidates[candidates != self.parse_state(settings.goal)]
        if not len(candidates):
            raise InputError("the map has no free cell to start from", self.name)
        return candidates[:1]

    def get_goal_mask(self, settings: Settings) -> Bools:
        if settings.goal is None and not self._uses_default_goal(settings):
            return self.map_tiles(lambda tile: tile.goal)
        goal_mask = np.zeros(self.cells.size, np.bool_)
        if settings.goal is not None:
            goal_mask[self.parse_state(settings.goal)] = True
            return goal_mask
        candidates = self._free_states[~np.isin(self._free_states, self.get_start_states(settings))]
        if not len(candidates):
            raise InputError("the map needs two free cells, for a start and a goal", self.name)
        goal_mask[candidates[-1]] = True
        return goal_mask

    def get_markers(self, states: Ints, settings: Settings) -> CellMarkers:
        jump_targets = {tile.jump for tile in self.tiles.values()}
        symbols, is_hazard = [], []
        for symbol, tile in self.tiles.items():
            has_effect = tile.is_hole or tile.jump or tile.reward is not None
            is_marked = not tile.goal and (has_effect or (symbol in jump_targets and not tile.start))
            symbols.append((symbol if symbol.isascii() else "*") if is_marked else " ")
            is_hazard.append(tile.is_hole or bool(tile.jump and tile.on == "enter" and (tile.reward or 0) < 0))
        tile_indices, is_free = self.cells.ravel()[states], ~self.wall_mask[states]
        cell_symbols = np.where(is_free, np.array(symbols)[tile_indices], " ")
        return CellMarkers(cell_symbols, np.array(is_hazard)[tile_indices] & is_free, marks_start=True)

    def get_notes(self, settings: Settings) -> list[str]:
        notes = list(self.source_notes)
        if self._uses_default_start(settings):
            start = self.format_state(self.get_start_states(settings)[0])
            notes.append(f"No start is marked: using the first free cell, {start}.")
        if self._uses_default_goal(settings):
            goal = self.format_state(int(self.get_goal_mask(settings).argmax()))
            notes.append(f"No goal is marked: using the last free cell, {goal}.")
        return notes

    def describe_assumed_endpoints(self, settings: Settings) -> str:
        if self._uses_default_goal(settings):
            return "gridq chose the last free cell as the goal, so mark one with G or specify --goal"
        if self._uses_default_start(settings):
            return "gridq chose the first free cell as the start, so mark one with S or specify --start"
        return ""

    def _is_episodic(self, goal: str | None, endless: bool) -> bool:
        has_goal = goal is not None or not self.has_legend or self.has_tile("goal")
        return self.has_tile("terminal") or (has_goal and not endless)

    def has_complete_episodes(self, settings: Settings) -> bool:
        is_partial = settings.max_steps or settings.random_starts or settings.end_chance or self.has_tile("is_hole")
        return self._is_episodic(settings.goal, settings.endless) and not is_partial

    def get_task(self, settings: Settings, learner: type[LearnerTraits]) -> Task:
        if not learner.estimates_action_values or settings.random_starts:
            return ReachGoal(default_metric="error")
        if self.get_change_steps(settings) and not settings.stage:
            return ReachGoal(default_metric="cumulative")
        if not self._is_episodic(settings.goal, settings.endless):
            return ReachGoal(default_metric="top")
        return ReachGoal(default_metric="returns" if self.has_tile("is_hole") or self.has_tile("jump") else "steps")

    def get_defaults(self, overrides: Overrides, learner: type[LearnerTraits]) -> dict[str, Any]:
        is_episodic = self._is_episodic(overrides.get("goal"), overrides.get("endless", False))
        max_steps = 1000 if learner.requires_episode_end and not is_episodic else 0
        defaults = super().get_defaults(overrides, learner) | {"hole_reward": -self.size, "max_steps": max_steps}
        defaults["change_at"] = wall_changes.get_default_steps(overrides.get("change_walls", CHANGE_WALLS.default))
        if learner.target_policy is TargetPolicy.GIVEN and overrides.get("policy", RANDOM_POLICY) != RANDOM_POLICY:
            # Off-policy, a return counts only if no random move follows it on the way to the goal.
            defaults["epsilon"] = round_to_one_digit(min(4 / self._estimated_diameter, 0.1))
        if not self._needs_exploring_starts(overrides, learner):
            return defaults
        if learner.requires_episode_end or not (learner.estimates_action_values or _has_wind(overrides)):
            return defaults | {"random_starts": True}
        if not learner.estimates_action_values:  # Wind soon carries any walk out of the cells below it.
            return defaults | {"random_starts": True, "max_steps": _WINDY_EPISODE_LENGTH}
        defaults |= {"random_starts": True, "max_steps": _EXPLORING_EPISODE_LENGTH}
        if learner.target_policy is TargetPolicy.GREEDY and not _has_random_moves(overrides):
            return defaults
        # Short episodes visit all cells evenly. Alpha stays large until values have crossed the maze.
        scale = round_to_one_digit(max(0.8 * self._estimated_diameter, 100))
        alpha = Schedule(scale, offset=scale, power=1.0, by_visit=True)
        return defaults | {"alpha": alpha}

    def _needs_exploring_starts(self, overrides: Overrides, learner: type[LearnerTraits]) -> bool:
        """Return whether episodes from the start would leave cells unlearned that the result depends on.

        A user who sets `epsilon` has chosen how to explore, and one who counts `episodes` means whole ones. Where
        walls change, one who counts `steps` is measuring the recovery, which random starts would hide.
        """
        if "episodes" in overrides or overrides.get("random_starts") is False:
            return False
        if not learner.estimates_action_values:
            return self.has_tile("is_hole") or _has_wind(overrides)
        if overrides.get("change_walls", CHANGE_WALLS.default) != CHANGE_WALLS.default and "stage" not in overrides:
            return not {"epsilon", "steps"} & overrides.keys()
        has_dead_ends = learner.target_policy is TargetPolicy.EPSILON_GREEDY and self.has_tile("wall")
        return "epsilon" not in overrides and (
            _has_random_moves(overrides) or has_dead_ends or learner.underestimates_values
        )

    @cached_property
    def _estimated_diameter(self) -> float:
        """About the length of the longest route: half the free cells beside a wall, or more where few routes branch."""
        is_free = np.pad(~self.wall_mask.reshape(self.shape), 1).astype(np.uint8)
        degrees = is_free[1:-1, 1:-1] * (
            is_free[:-2, 1:-1] + is_free[2:, 1:-1] + is_free[1:-1, :-2] + is_free[1:-1, 2:]
        )
        corridor_length = self.size / (1 + np.count_nonzero(degrees > 2))
        return float(max((self.size - np.count_nonzero(degrees == 4)) / 2, 1.25 * corridor_length))

    def get_inapplicable_reason(self, name: str, settings: Settings, learner: type[LearnerTraits]) -> str | None:
        if name in ("change_at", "stage") and settings.change_walls == CHANGE_WALLS.default:
            return f"{name} does not apply: no wall changes; set change_walls"
        if name == "hole_reward":
            role, tiles = "hole", [tile for tile in self.used_tiles if tile.is_hole]
        elif name not in ("goal_reward", "endless"):
            return super().get_inapplicable_reason(name, settings, learner)
        elif settings.goal is not None or self._uses_default_goal(settings):
            role, tiles = "goal", [STANDARD_TILES["goal"]]
        else:
            role, tiles = "goal", [tile for tile in self.used_tiles if tile.goal]
        if not tiles:
            return f"{name} does not apply: this map has no {role}"
        if name != "endless" and all(tile.reward is not None for tile in tiles):
            return f"{name} does not apply: the legend gives each {role} its own reward"
        return None

    def build_mdp(self, settings: Settings) -> Mdp:
        self.validate_outcome_count(settings)
        goal_mask = self.get_goal_mask(settings)
        hole_mask = self.map_tiles(lambda tile: tile.is_hole) & ~goal_mask
        cell_rewards = self.map_tiles(lambda tile: np.nan if tile.reward is None else tile.reward)
        if settings.goal is not None:  # A goal set explicitly replaces the marked one, and its legend reward.
            cell_rewards[self.map_tiles(lambda tile: tile.goal) | goal_mask] = np.nan
        cell_rewards[goal_mask & np.isnan(cell_rewards)] = settings.goal_reward
        cell_rewards[hole_mask & np.isnan(cell_rewards)] = settings.hole_reward
        cell_terminations = (goal_mask & (not settings.endless)) * np.uint8(Termination.GOAL)
        cell_terminations += hole_mask * np.uint8(Termination.FAILURE)
        jump_targets = self.map_tiles(lambda tile: np.int32(self._find_jump_target(tile.jump)))
        acts_on_leave = self.map_tiles(lambda tile: tile.on == "leave")
        entry_terminations = np.where(acts_on_leave, _NONTERMINAL, cell_terminations)
        for start in self.get_start_states(settings):
            if entry_terminations[start] == Termination.FAILURE:
                raise InputError(f"the start, {self.format_state(start)}, is a hole", self.name)

        states = np.flatnonzero(~self.wall_mask & (entry_terminations == _NONTERMINAL))
        next_states, is_blocked = self.find_next_states(states, settings)
        # In a cell that jumps or terminates on leaving, every action does the same.
        terminates_on_leave = acts_on_leave[states] & (cell_terminations[states] != _NONTERMINAL)
        is_forced = terminates_on_leave | (acts_on_leave[states] & (jump_targets[states] >= 0))
        forced_states = states[is_forced]
        forced_targets = np.where(jump_targets[forced_states] >= 0, jump_targets[forced_states], forced_states)
        next_states[is_forced], is_blocked[is_forced] = forced_targets[:, None], False

        entry_rewards = np.where(acts_on_leave | np.isnan(cell_rewards), settings.step_reward, cell_rewards)
        rewards = entry_rewards.take(next_states)
        rewards_on_leave = acts_on_leave[states] & ~np.isnan(cell_rewards[states])
        rewards[rewards_on_leave] = cell_rewards[states[rewards_on_leave], None]

        terminations = entry_terminations.take(next_states)
        if (jump_targets >= 0).any():
            jumps = ((jump_targets >= 0) & ~acts_on_leave)[next_states]
            next_states[jumps] = jump_targets[next_states[jumps]]
            terminations = np.where(terminations == _NONTERMINAL, entry_terminations[next_states], terminations)
        terminations[terminates_on_leave] = cell_terminations[states[terminates_on_leave], None]
        return self.assemble_mdp(MoveTable(states, is_blocked, next_states, rewards, terminations), settings)

    def _find_jump_target(self, symbol: str | None) -> int:
        """Return the one cell marked with `symbol`, or -1 if no cell jumps there."""
        if symbol is None:
            return -1
        states = np.flatnonzero(np.array([known == symbol for known in self.tiles])[self.cells])
        if len(states) == 1 and not self.tiles[symbol].wall:
            return int(states[0])
        if any(tile.jump == symbol for tile in self.used_tiles):
            raise InputError(f"a jump leads to {symbol!r}, which must mark exactly one free cell", self.name)
        return -1

    def encode_fields(self) -> dict[str, Any]:
        legend = {symbol: tile.get_legend_entry() for symbol, tile in self.tiles.items()}
        return {"cells": self.cells, "legend": legend, "has_legend": self.has_legend}

    @classmethod
    def decode_fields(cls, record: Mapping[str, Any]) -> dict[str, Any]:
        tiles = {symbol: Tile(**entry) for symbol, entry in record["legend"].items()}
        return {"cells": record["cells"], "tiles": tiles, "has_legend": record["has_legend"]}


def _has_wind(overrides: Overrides) -> bool:
    return bool(overrides.get("wind", NO_WIND) != NO_WIND)


def _has_random_moves(overrides: Overrides) -> bool:
    return bool(overrides.get("noise") or overrides.get("stochastic_wind"))
