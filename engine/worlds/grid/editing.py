"""Editing a grid. Worlds are immutable, so each edit returns a new one.

An edited world contains its own start, goal, wind and wall changes, so the caller should drop any overrides of
`MAP_SETTINGS`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any, ClassVar

import numpy as np

from gridq.engine.core.errors import InputError
from gridq.engine.settings.specs import Overrides, Settings
from gridq.engine.worlds.base import World
from gridq.engine.worlds.grid.base import Grid, validate_shape
from gridq.engine.worlds.grid.labyrinth import Labyrinth
from gridq.engine.worlds.grid.moves import NO_WIND, resize_wind
from gridq.engine.worlds.grid.payoff import PayoffGrid
from gridq.engine.worlds.grid.tiles import STANDARD_SYMBOLS, STANDARD_TILES, Tile, get_role
from gridq.engine.worlds.grid.wall_changes import (
    NO_CHANGES,
    Cell,
    format_cell_groups,
    get_default_steps,
    parse_cell_groups,
)

_STATE_SETTINGS = ("start", "goal", "path_from")
_GEOMETRY_DEFAULTS = frozendict(wind=NO_WIND, change_walls=NO_CHANGES)
MAP_SETTINGS = (*_STATE_SETTINGS, *_GEOMETRY_DEFAULTS, "change_at")
_ENDPOINTS = ("start", "goal")
_SPARE_SYMBOLS = "RTUVXYZCDIJKMNQ23456789@&=?!~^<>()/:{}"
_NO_OVERRIDES = Settings(start=None, goal=None)


@dataclass(frozen=True)
class GridEditor[G: Grid](ABC):
    """The edits that can be made to `world`, whose effective start and goal are those in `settings`."""

    brushes: ClassVar[tuple[str, ...]]
    world: G
    settings: Settings

    @abstractmethod
    def paint_cell(self, state: int, brush: str, payoff: float = 0.0, keep_existing: bool = False) -> G:
        """Return the world with one cell changed.

        Args:
            state: The cell.
            brush: What it becomes: wall, floor, start, goal, hole or payoff. The brush `change` leaves the cell as
                it is, and adds it to the last change of walls, or removes it from every change.
            payoff: The number that the payoff brush paints.
            keep_existing: Whether a start or goal is added to the others, where the world can have several.
        """

    def resize_grid(self, row_count: int, column_count: int) -> G:
        """Return the world cropped or padded, at the bottom and right, to `row_count` by `column_count`."""
        world, shape = self.world, validate_shape([row_count, column_count])
        if len(world.shape) != 2:
            raise InputError("only a two-dimensional grid can be resized")
        default_settings = {
            name: value
            for name, value in world.default_settings.items()
            if name not in _STATE_SETTINGS or np.less(world.decode_state(world.parse_state(value)), shape).all()
        }
        if "wind" in default_settings:
            default_settings["wind"] = resize_wind(default_settings["wind"], column_count)
        resized = self._resize_cells(shape, frozendict(default_settings))
        return _filter_changes(resized, lambda cell: cell[0] < row_count and cell[1] < column_count)

    @abstractmethod
    def _resize_cells(self, shape: tuple[int, ...], default_settings: Overrides) -> G: ...


class PayoffGridEditor(GridEditor[PayoffGrid]):
    brushes = ("payoff", "start", "goal")

    def paint_cell(self, state: int, brush: str, payoff: float = 0.0, keep_existing: bool = False) -> PayoffGrid:
        world, payoffs = self.world, self.world.payoffs.copy()
        endpoints = {role: getattr(self.settings, role) for role in _ENDPOINTS}
        if brush in endpoints:
            is_set_here = endpoints[brush] and world.parse_state(endpoints[brush]) == state
            endpoints[brush] = None if is_set_here else ",".join(map(str, world.decode_state(state)))
        elif brush in ("payoff", "floor"):
            payoffs.flat[state] = payoff if brush == "payoff" else 0
        else:
            raise InputError(f"a payoff grid has no {brush}s; paint a low payoff instead")
        merged = dict(world.default_settings) | endpoints
        default_settings = frozendict({name: value for name, value in merged.items() if value is not None})
        return replace(world, payoffs=payoffs, default_settings=default_settings)

    def _resize_cells(self, shape: tuple[int, ...], default_settings: Overrides) -> PayoffGrid:
        return replace(
            self.world, payoffs=_resize_array(self.world.payoffs, shape, 0), default_settings=default_settings
        )


class LabyrinthEditor(GridEditor[Labyrinth]):
    brushes = ("wall", "floor", "start", "goal", "hole", "payoff", "change")

    def paint_cell(self, state: int, brush: str, payoff: float = 0.0, keep_existing: bool = False) -> Labyrinth:
        original = world = _mark_endpoints(self.world, self.settings)
        is_changing = state in world.list_changing_states(self.settings)
        if brush == "change" and not is_changing:
            return _add_change(world, divmod(state, world.shape[1]))
        world = _filter_changes(world, lambda cell: cell != original.decode_state(state))
        if brush == "change":
            return world
        if brush in _ENDPOINTS and not keep_existing:
            world = _clear_role(world, brush)
        world = _set_cells(world, state, Tile(reward=payoff) if brush == "payoff" else STANDARD_TILES[brush])
        for role in _ENDPOINTS:
            if original.has_tile(role) and not world.has_tile(role):
                raise InputError(f"that is the only {role}; paint the {role} somewhere else first")
        return world

    def _resize_cells(self, shape: tuple[int, ...], default_settings: Overrides) -> Labyrinth:
        """A start or goal that is cropped moves to its default corner."""
        marked = _mark_endpoints(self.world, self.settings)
        world, floor_index = _add_tile(marked, STANDARD_TILES["floor"])
        cells = _resize_array(world.cells, shape, floor_index)
        world = replace(world, cells=cells, default_settings=default_settings, has_legend=not marked.has_tile("goal"))
        return replace(_mark_endpoints(world, _NO_OVERRIDES), has_legend=marked.has_legend)


_EDITORS: dict[type[World], type[GridEditor[Any]]] = {Labyrinth: LabyrinthEditor, PayoffGrid: PayoffGridEditor}


def is_editable(world: World) -> bool:
    """Return whether `create_editor` accepts `world`."""
    return type(world) in _EDITORS


def create_editor(world: World, settings: Settings) -> GridEditor[Grid]:
    """Return the editor for `world` under `settings`."""
    if not is_editable(world):
        raise InputError(f"{world.description} cannot be painted; edit its file instead")
    world = world.base_world
    geometry = {
        name: getattr(settings, name)
        for name, default in _GEOMETRY_DEFAULTS.items()
        if getattr(settings, name) != world.default_settings.get(name, default)
    }
    if settings.change_walls != NO_CHANGES:
        geometry["change_at"] = settings.change_at
    if not geometry.items() <= world.default_settings.items():
        world = replace(world, default_settings=frozendict(world.default_settings) | geometry)
    return _EDITORS[type(world)](world, settings)


def create_blank_grid(row_count: int, column_count: int, has_payoffs: bool = False) -> Grid:
    """Return an open labyrinth of `row_count` by `column_count` cells or, if it `has_payoffs`, a grid of zeros."""
    shape = validate_shape([row_count, column_count])
    if has_payoffs:
        return PayoffGrid(payoffs=np.zeros(shape))
    tiles = {STANDARD_SYMBOLS["floor"]: STANDARD_TILES["floor"]}
    return _mark_endpoints(Labyrinth(cells=np.zeros(shape, np.uint8), tiles=tiles), _NO_OVERRIDES)


def _add_change(world: Labyrinth, cell: Cell) -> Labyrinth:
    """Return `world` with `cell` in its last change of walls, which is created if there is none."""
    *earlier, last = parse_cell_groups(world.default_settings.get("change_walls", NO_CHANGES)) or [[]]
    change_walls = format_cell_groups([*earlier, sorted([*last, cell])])
    default_settings = {"change_at": get_default_steps(change_walls), **world.default_settings}
    return replace(world, default_settings=frozendict(default_settings, change_walls=change_walls))


def _filter_changes[G: Grid](world: G, is_kept: Callable[[Cell], bool]) -> G:
    """Return `world` with only those changing cells that satisfy `is_kept`. A change left with none is dropped."""
    settings = dict(world.default_settings)
    change_walls = settings.pop("change_walls", NO_CHANGES)
    groups = [list(filter(is_kept, cells)) for cells in parse_cell_groups(change_walls)]
    if groups == parse_cell_groups(change_walls):
        return world
    steps = settings.pop("change_at").split()
    if kept_steps := [step for step, cells in zip(steps, cycle(groups)) if cells]:
        settings |= {"change_walls": format_cell_groups(filter(None, groups)), "change_at": " ".join(kept_steps)}
    return replace(world, default_settings=frozendict(settings))


def _resize_array[A: np.ndarray[Any, Any]](array: A, shape: tuple[int, ...], fill_value: int) -> A:
    padding = [(0, max(new - old, 0)) for new, old in zip(shape, array.shape, strict=True)]
    return np.pad(array, padding, constant_values=fill_value)[: shape[0], : shape[1]].copy()  # type: ignore[return-value]


def _mark_endpoints(world: Labyrinth, settings: Settings) -> Labyrinth:
    """Write the effective start and goal into the cells, so that later edits do not move them."""
    endpoints = {"start": world.get_start_states(settings), "goal": np.flatnonzero(world.get_goal_mask(settings))}
    for role, states in endpoints.items():
        if getattr(settings, role) is not None or not world.has_tile(role):
            world = _set_cells(_clear_role(world, role), states, STANDARD_TILES[role])
    default_settings = {name: value for name, value in world.default_settings.items() if name not in _ENDPOINTS}
    return replace(world, default_settings=frozendict(default_settings))


def _clear_role(world: Labyrinth, role: str) -> Labyrinth:
    return _set_cells(world, world.map_tiles(lambda tile: getattr(tile, role)), STANDARD_TILES["floor"])


def _set_cells(world: Labyrinth, states: Any, tile: Tile) -> Labyrinth:
    world, tile_index = _add_tile(world, tile)
    cells = world.cells.astype(np.min_scalar_type(len(world.tiles)))
    cells.ravel()[states] = tile_index
    return replace(world, cells=cells)


def _add_tile(world: Labyrinth, tile: Tile) -> tuple[Labyrinth, int]:
    """Return the world with `tile` in its legend, and the tile's index."""
    jump_targets = {known.jump for known in world.tiles.values()}
    for tile_index, (symbol, known) in enumerate(world.tiles.items()):
        if known == tile and (symbol not in jump_targets or tile.start or tile.goal):
            return world, tile_index
    used_symbols = {symbol.upper() for symbol in world.tiles}
    candidates = STANDARD_SYMBOLS.get(get_role(tile) or "", "") + _SPARE_SYMBOLS
    if not (free_symbols := [symbol for symbol in candidates if symbol not in used_symbols]):
        raise InputError("the legend has no symbol left for another payoff")
    return replace(world, tiles={**world.tiles, free_symbols[0]: tile}), len(world.tiles)
