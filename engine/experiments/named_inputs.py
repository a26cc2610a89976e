"""The maps and actions that a lesson or a figure names."""

from dataclasses import replace
from pathlib import Path

from gridq.engine.core.errors import InputError, quote_value, suggest_name
from gridq.engine.core.filesystem import FilePath
from gridq.engine.formats.ambiguity import AmbiguousFile
from gridq.engine.formats.loader import BUNDLED_DIRECTORY, list_bundled_maps, load
from gridq.engine.worlds.base import World
from gridq.engine.worlds.grid.labyrinth import Labyrinth
from gridq.engine.worlds.grid.payoff import PayoffGrid


class WorldCache:
    def __init__(self, path: Path) -> None:
        """Load, once each, the maps that the file at `path` names."""
        self._path = path
        self._worlds: dict[tuple[str, str | None, str | None], World] = {}

    def load_world(self, name: str, kind: str | None, dialect: str | None) -> World:
        """Return the map `name`, preferring a file beside the naming one. `kind` and `dialect` are as in `load`."""
        if (key := (name, kind, dialect)) not in self._worlds:
            relative_path = self._path.parent / name
            # A file in the working directory must not replace a bundled file's map.
            path = list_bundled_maps().get(name) if self._path.is_relative_to(BUNDLED_DIRECTORY) else None
            source = str(relative_path) if relative_path.is_file() else name
            world = _load_grid_by_default(path or source, kind, dialect)
            self._worlds[key] = replace(world, name=name) if path else world
        return self._worlds[key]


def _load_grid_by_default(source: FilePath, kind: str | None, dialect: str | None) -> World:
    """A lesson's reader cannot answer a question about its map, and earlier versions read any table as a grid."""
    try:
        return load(source, kind, dialect)
    except AmbiguousFile as error:
        readings = {reading.value: reading for reading in error.readings if reading.name == "kind"}
        if not (chosen := readings.get(PayoffGrid.kind) or readings.get(Labyrinth.kind)):
            raise
        world = load(source, chosen.value, dialect)
        notes = (f"It could also be {each.description}: set kind." for each in readings.values() if each is not chosen)
        return replace(world, source_notes=(*world.source_notes, *notes))


def find_action(world: World, name: str) -> int:
    """Return the index of the action `name` of `world`."""
    if name not in world.action_names:
        hint = suggest_name(name, world.action_names[:100])
        raise InputError(f"{world.description} has no action {quote_value(name)}{hint}")
    return world.action_names.index(name)
