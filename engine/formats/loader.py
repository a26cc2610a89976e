"""Finding a map by its path or name, and reading its front matter and its body."""

import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import gridq.maps
from gridq.engine.catalog import SETTINGS, applies_to_world, parse_setting
from gridq.engine.core.archives import is_saved_run
from gridq.engine.core.arrays import Array
from gridq.engine.core.errors import InputError, quote_value, sanitize_text, suggest_name
from gridq.engine.core.filesystem import (
    STANDARD_INPUT,
    FilePath,
    expand_path,
    has_zip_signature,
    read_text,
    translate_os_errors,
)
from gridq.engine.formats import rows
from gridq.engine.formats.base import Source
from gridq.engine.formats.dialects import load_dialects
from gridq.engine.formats.front_matter import FrontMatter, split_front_matter
from gridq.engine.formats.registry import FORMATS
from gridq.engine.formats.selection import parse_source
from gridq.engine.formats.titles import validate_title
from gridq.engine.gym_import.source import GYMNASIUM_PREFIX, load_environment
from gridq.engine.settings.parsers import STATE, STATES
from gridq.engine.settings.specs import SettingGroup
from gridq.engine.worlds.base import World
from gridq.engine.worlds.graph import Graph
from gridq.engine.worlds.grid.labyrinth import Labyrinth
from gridq.engine.worlds.grid.payoff import PayoffGrid
from gridq.engine.worlds.registry import WORLDS
lazy from gridq.engine.formats.npy import convert_array, read_npy

BUNDLED_DIRECTORY = Path(gridq.maps.__file__).parent
BUILT_IN_WORLDS = frozendict({kind: world_class for kind, world_class in WORLDS.items() if world_class.is_built_in})
GRAPH_SUFFIXES = (".edges", ".edgelist", ".adjlist", ".gr", ".mtx")
_MAX_INSPECTED_ARRAY_SIZE = 10_000


def list_bundled_maps() -> dict[str, Path]:
    """Return the paths of the maps that come with gridq, by name."""
    return {path.stem: path for path in sorted(BUNDLED_DIRECTORY.iterdir()) if path.suffix in (".txt", ".edges")}


def load_bundled_worlds() -> dict[str, World]:
    """Return, by name, the bundled maps and the built-in worlds that belong to a group."""
    worlds = {name: replace(load(path), name=name) for name, path in list_bundled_maps().items()}
    return worlds | {name: world for name in BUILT_IN_WORLDS if (world := load(name)).group}


def has_map_file(name: str) -> bool:
    """Return whether `load` reads the world `name` from a file, as opposed to building it."""
    return name not in BUILT_IN_WORLDS and not name.startswith(GYMNASIUM_PREFIX)


def find_map(name: FilePath) -> Path:
    """Return the file at the path `name`, or else the bundled map called that."""
    path, bundled_maps = expand_path(name), list_bundled_maps()
    with translate_os_errors(name, "read"):
        if name == STANDARD_INPUT or (path.exists() and not path.is_dir()):
            return path
    bundled = bundled_maps.get(path.stem.lower().replace("_", "-"))
    if bundled and len(path.parts) == 1 and path.suffix in ("", bundled.suffix):
        return bundled
    if path.is_dir():
        raise InputError("this is a directory, not a map", str(name))
    hint = suggest_name(path.stem, [*bundled_maps, *BUILT_IN_WORLDS])
    raise InputError(f"no such file or bundled map{hint}", str(name))


def load(path: FilePath, kind: str | None = None, dialect: str | None = None) -> World:
    """Return the world in a file.

    Args:
        path: The file, "gymnasium:ID", the name of a bundled world, or "-" for standard input.
        kind: What the file holds, if that is ambiguous: "labyrinth", "payoff", "graph", "mdp" or "reward-matrix".
        dialect: What a maze's symbols mean, or the name of a format, if that is ambiguous.
    """
    name = str(path)
    if name in BUILT_IN_WORLDS:
        return replace(BUILT_IN_WORLDS[name](), name=name)
    if name.startswith(GYMNASIUM_PREFIX):
        return load_environment(name)
    if path == STANDARD_INPUT:
        return parse_map(read_text(path), name, kind, dialect)
    file = find_map(path)
    if is_saved_run(file):
        raise InputError("this is a saved run, not a map; continue it with --resume", name)
    if has_zip_signature(file):
        raise InputError("this is a zip archive, such as a spreadsheet; save the sheet as CSV, or unpack the map", name)
    if file.suffix.lower() != ".npy":
        return parse_map(read_text(file), name, kind, dialect, file.suffix)
    with _attach_file_name(name), translate_os_errors(name, "read"):
        return replace(_parse_array(read_npy(file), kind and parse_setting("kind", kind), dialect), name=name)


def parse_map(
    text: str, name: str = "", kind: str | None = None, dialect: str | None = None, suffix: str = ""
) -> World:
    """Return the world in `text`, from the file `name` ending in `suffix`. `kind` and `dialect` are as in `load`."""
    with _attach_file_name(name):
        front_matter, body, line_number = split_front_matter(text)
        with _pause_garbage_collection():
            source = _create_source(body, line_number, front_matter, kind, dialect, suffix.lower())
            world = parse_source(source)
        for line in source.head:
            if world.title and line.text.strip(' \t,;"') == world.title:  # Not a comment, which may mention a setting.
                validate_title(line)
        settings = dict(world.default_settings) | {
            key: value for key, value in front_matter.settings.items() if SETTINGS[key].group is not SettingGroup.FORMAT
        }
        metadata: dict[str, Any] = {"title": sanitize_text(world.title)} | front_matter.metadata
        toml_text = front_matter.format_with_comments(metadata["title"])
        world = replace(world, name=name, default_settings=frozendict(settings), front_matter=toml_text, **metadata)
        _validate_front_matter(world, front_matter)
    return world


def _parse_array(numbers: Array, kind: str | None, dialect: str | None) -> World:
    """A flat array is read as the list that it prints as, so that the formats see the same evidence in both."""
    is_inspected = kind not in (None, PayoffGrid.kind, Labyrinth.kind) or numbers.size <= _MAX_INSPECTED_ARRAY_SIZE
    if numbers.ndim != 2 or kind == PayoffGrid.kind or not is_inspected:
        return convert_array(numbers, kind)
    return parse_map(",\n".join(map(str, numbers.astype(float).tolist())).join("[]"), "", kind, dialect)


@contextmanager
def _attach_file_name(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        error.file, error.args = name, (error.cause, name, error.line)
        raise


@contextmanager
def _pause_garbage_collection() -> Iterator[None]:
    """A long file allocates millions of small lists and no garbage, and collecting would double the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _create_source(
    body: str, line_number: int, front_matter: FrontMatter, kind: str | None, dialect: str | None, suffix: str
) -> Source:
    """`kind` and `dialect` beat those of the front matter, which beat what it and the `suffix` imply."""
    rows.validate_cell_count(body.count("\n") - body.count("\n\n") - rows.LINE_ALLOWANCE)
    texts = (re.sub(r"(?m)^```\w*$", "", body) if "```" in body else body).split("\n")
    if all(map(rows.is_blank, texts)):
        raise InputError("the map is empty; write rows such as S..# and #..G")
    with front_matter.attach_line_number("dialect"):
        dialect = _parse_dialect(dialect or front_matter.settings.get("dialect"), suffix)
    kind = parse_setting("kind", kind) if kind else front_matter.settings.get("kind")
    if dialect in FORMATS:
        if kind not in (None, FORMATS[dialect].kind):
            raise InputError(f"dialect {dialect} is not a format of kind {kind}")
        kind = FORMATS[dialect].kind
    implied_kinds = {
        PayoffGrid.kind: front_matter.shape,
        Labyrinth.kind: dialect or front_matter.legend is not None,
        Graph.kind: suffix in GRAPH_SUFFIXES or "directed" in front_matter.settings,
    }
    kind = kind or next((name for name, is_implied in implied_kinds.items() if is_implied), None)
    return Source(texts, line_number, front_matter, kind, dialect)


def _parse_dialect(text: str | None, suffix: str) -> str | None:
    if not text:
        return next((name for name, dialect in load_dialects().items() if dialect.suffix == suffix), None)
    name, names = text.lower().replace(" ", "-"), [*load_dialects(), *FORMATS]
    if name not in names:
        hint = suggest_name(name, names) or f"; use one of {', '.join(names)}"
        raise InputError(f"unknown dialect {quote_value(text)}{hint}")
    return name


def _validate_front_matter(world: World, front_matter: FrontMatter) -> None:
    for name, value in front_matter.settings.items():
        with front_matter.attach_line_number(name):
            if not applies_to_world(name, world):
                raise InputError(f"{name} does not apply to {world.description}")
            if SETTINGS[name].parser in (STATE, STATES):
                world.parse_states(value)
    for name, value, owner in (("legend", front_matter.legend, Labyrinth), ("shape", front_matter.shape, PayoffGrid)):
        if value and not isinstance(world, owner):
            with front_matter.attach_line_number(name):
                raise InputError(f"a {name} does not apply to {world.description}")
