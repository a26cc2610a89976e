"""What a symbol of a labyrinth means."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tile:
    """One entry of a legend. The field names are the legend's keys, in maps and in saved runs."""

    wall: bool = False
    start: bool = False
    goal: bool = False
    terminal: bool = False
    reward: float | None = None
    jump: str | None = None
    on: str = "enter"

    @property
    def is_hole(self) -> bool:
        return self.terminal and not self.goal

    def get_legend_entry(self) -> dict[str, object]:
        """Return the legend keys whose values differ from those of plain floor."""
        return {key: getattr(self, key) for key in LEGEND_KEYS if getattr(self, key) != getattr(Tile, key)}


LEGEND_KEYS = ("wall", "start", "goal", "terminal", "reward", "jump", "on")
STANDARD_TILES = frozendict(
    floor=Tile(), wall=Tile(wall=True), start=Tile(start=True), goal=Tile(goal=True), hole=Tile(terminal=True)
)
STANDARD_SYMBOLS = frozendict(floor=".", wall="#", start="S", goal="G", hole="H")


def get_role(tile: Tile) -> str | None:
    """Return the key of `tile` in `STANDARD_TILES`, or None if it is not a standard one."""
    return next((role for role, standard in STANDARD_TILES.items() if standard == tile), None)
