"""From a maze's symbols to their meanings, by the dialects described in dialects.toml."""

import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from gridq.engine.formats.ambiguity import AmbiguousFile, Reading
from gridq.engine.worlds.grid.tiles import STANDARD_TILES, Tile, get_role

_BLOCK_CHARACTER = re.compile("[\N{UPPER HALF BLOCK}-\N{BLACK SQUARE}\N{BLACK LARGE SQUARE}]")
_LIKELY_TYPOS = {"O": "0", "I": "1", "L": "1", "|": "1", "5": "S", "$": "S", "6": "G", ",": ".", "X": "# for a wall"}


@dataclass(frozen=True)
class Dialect:
    name: str
    tiles: Mapping[str, Tile]
    required: tuple[str, ...] = ()
    suffix: str | None = None
    has_header: bool = False
    substitutes: Mapping[str, Tile] = frozendict()

    def has_required_symbols(self, symbols: Collection[str]) -> bool:
        """Return whether a file with `symbols` and no header can be of this dialect."""
        return not self.has_header and all(any(symbol in symbols for symbol in group) for group in self.required)

    def find_substitutes(self, counts: Mapping[str, int], legend: Mapping[str, Tile]) -> dict[str, Tile]:
        """Return the substitutes that apply in a maze with `counts` of each symbol and its own `legend`."""
        tiles = [tile for symbol in counts if (tile := legend.get(symbol) or self.tiles.get(symbol))]
        has_goal, found = any(tile.goal for tile in tiles), {}
        for symbol, tile in self.substitutes.items():
            # A lone symbol in a maze with no goal more probably marks the goal.
            if symbol not in legend and tile not in tiles and counts.get(symbol, 0) > (0 if has_goal else 1):
                found[symbol] = tile
                tiles.append(tile)
        return found

    def find_unknown_symbols(self, counts: Mapping[str, int], legend: Mapping[str, Tile]) -> list[str]:
        """Return the symbols in `counts` that have no meaning in this dialect or in `legend`."""
        known = {*self.tiles, *legend, *self.find_substitutes(counts, legend)}
        return [symbol for symbol in counts if symbol not in known]


@cache
def load_dialects() -> dict[str, Dialect]:
    """Return all dialects by name."""
    entries = tomllib.loads(Path(__file__).with_name("dialects.toml").read_text())
    substitutes = _parse_tiles(entries.pop("substitutes"))
    return {
        name: Dialect(
            name,
            _parse_tiles(entry),
            tuple(entry.get("required", ())),
            entry.get("suffix"),
            entry.get("header", False),
            substitutes if entry.get("substitutes") else {},
        )
        for name, entry in entries.items()
    }


def _parse_tiles(entry: Mapping[str, str]) -> dict[str, Tile]:
    return {symbol: tile for role, tile in STANDARD_TILES.items() for symbol in entry.get(role, "")}


def normalize_symbol(symbol: str, legend: Collection[str] = ()) -> str:
    """Return the key under which `symbol` is looked up, in `legend` or else in a dialect."""
    for variant in (symbol, symbol.swapcase()):
        if variant in legend:
            return variant
    return "#" if _BLOCK_CHARACTER.match(symbol) else " " if symbol.isspace() else symbol.upper()[:1]


def find_matching_dialects(counts: Mapping[str, int], legend: Mapping[str, Tile]) -> list[Dialect]:
    """Return the dialects that define each symbol in `counts` that `legend` does not; without substitutes if any do."""
    matches = [
        dialect
        for dialect in load_dialects().values()
        if dialect.has_required_symbols(counts) and not dialect.find_unknown_symbols(counts, legend)
    ]
    return [dialect for dialect in matches if not dialect.find_substitutes(counts, legend)] or matches


def detect_dialect(counts: Mapping[str, int], legend: Mapping[str, Tile]) -> Dialect:
    """Return the dialect of a maze with `counts` of each symbol and its own `legend`.

    If none matches, return the nearest, so that the caller can report its first unknown symbol.
    """
    if not (matches := find_matching_dialects(counts, legend)):
        candidates = (dialect for dialect in load_dialects().values() if dialect.has_required_symbols(counts))
        return min(candidates, key=lambda each: sum(map(counts.__getitem__, each.find_unknown_symbols(counts, legend))))
    if legend:
        return matches[0]
    tiles = {match.name: {**match.substitutes, **match.tiles} for match in matches}
    goal_counts = {name: sum(counts[symbol] for symbol in counts if tiles[name][symbol].goal) for name in tiles}
    if 1 in goal_counts.values():
        matches = [match for match in matches if goal_counts[match.name]]
    for symbol in counts:
        roles = {match.name: get_role(tiles[match.name][symbol]) for match in matches}
        if len(set(roles.values())) > 1:
            readings = [
                Reading(f"a {name} maze", f"{symbol} is {role}", "dialect", name) for name, role in roles.items()
            ]
            raise AmbiguousFile.from_readings(readings)
    return matches[0]


def suggest_symbol(symbol: str) -> str:
    """Return advice about a `symbol` that no dialect defines."""
    if intended := _LIKELY_TYPOS.get(symbol.upper()):
        return f"did you mean {intended}? Or define it under [legend]"
    return "use # or 1 for a wall, . or 0 for floor, S, G and H, or define it under [legend]"
