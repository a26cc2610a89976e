"""Writing a grid as a map file that reads back as the same world."""

from pathlib import Path

import numpy as np
lazy import tomlkit

from gridq.engine.core.errors import InputError
from gridq.engine.core.filesystem import FilePath, write_text
from gridq.engine.formats.dialects import load_dialects
from gridq.engine.formats.front_matter import FrontMatter, normalize_key, split_front_matter
from gridq.engine.settings.parsers import format_value, serialize_value
from gridq.engine.worlds.base import World
from gridq.engine.worlds.grid.labyrinth import Labyrinth
from gridq.engine.worlds.grid.payoff import PayoffGrid
from gridq.engine.worlds.grid.tiles import STANDARD_SYMBOLS, Tile, get_role


def save_map(path: FilePath, world: World) -> None:
    """Write `world` to `path` as text."""
    if Path(path).suffix.lower() in (".npy", ".lay", ".edges", ".gr", ".mtx"):
        raise InputError("maps are saved as gridq's text, and this suffix names another format; use .txt", str(path))
    write_text(path, format_map(world))


def format_map(world: World) -> str:
    """Return `world` as text. Its front matter keeps its comments and order, and only outdated keys change."""
    original = split_front_matter(f"+++\n{world.front_matter}+++\n")[0]
    document = tomlkit.parse(world.front_matter)
    changes: dict[str, object] = {
        name: serialize_value(value)
        for name, value in world.default_settings.items()
        if original.settings.get(name) != value
    }
    if world.title != original.metadata.get("title", ""):
        changes["title"] = world.title
    if isinstance(world, Labyrinth):
        body, new_tiles = _format_labyrinth(world, original)
        if new_tiles or (world.has_legend and original.legend is None):
            legend_key = next((key for key in document if key.lower() == "legend"), "legend")
            legend = document.setdefault(legend_key, tomlkit.table())
            for symbol, tile in new_tiles.items():
                legend[symbol] = entry = tomlkit.inline_table()
                entry.update(tile.get_legend_entry())
    elif isinstance(world, PayoffGrid):
        body = _format_payoffs(world)
        if original.settings.get("kind") != world.kind:
            changes["kind"] = world.kind
        if (original.shape or len(world.shape) != 2) and original.shape != world.shape:
            changes["shape"] = list(world.shape)
    else:
        raise InputError(f"{world.description} cannot be saved as a map")
    orphaned_comments = []
    for key in list(document):
        name = normalize_key(key)
        if name in changes:
            document[key] = changes.pop(name)
        elif name in original.settings and name not in world.default_settings and name != "kind":
            orphaned_comments.append(tomlkit.item(document.item(key)).trivia.comment)
            del document[key]
    document.update(changes)
    front_matter = "\n".join([*filter(None, orphaned_comments), tomlkit.dumps(document)]).strip("\n")
    return f"+++\n{front_matter}\n+++\n{body}" if front_matter else body


def _format_payoffs(world: PayoffGrid) -> str:
    rows = [list(map(format_value, row)) for row in world.payoffs.reshape(-1, world.shape[-1]).tolist()]
    width = max(len(cell) for row in rows for cell in row)
    return "".join(" ".join(cell.rjust(width) for cell in row) + "\n" for row in rows)


def _format_labyrinth(world: Labyrinth, original: FrontMatter) -> tuple[str, dict[str, Tile]]:
    """Return the rows in gridq's own symbols, and the legend entries that the `original` front matter lacks."""
    default_tiles, legend = load_dialects()["gridq"].tiles, original.legend or {}
    symbols, new_tiles = [], {}
    may_parse_as_numbers = set(world.tiles) <= set("01. O_X*") and not set(world.tiles) <= set("01")
    for symbol, tile in world.tiles.items():
        if symbol not in legend and (symbol == " " or may_parse_as_numbers or default_tiles.get(symbol) != tile):
            standard_symbol = STANDARD_SYMBOLS.get(get_role(tile) or "")
            if standard_symbol and legend.get(standard_symbol, tile) == tile:
                symbol = standard_symbol
            elif tile in world.used_tiles:
                new_tiles[symbol] = tile
        symbols.append(symbol)
    rows = np.array(symbols)[world.cells].view(f"U{world.shape[1]}").ravel()
    return "\n".join(rows.tolist()) + "\n", new_tiles
