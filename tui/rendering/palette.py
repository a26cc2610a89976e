"""Colors by meaning, and how each looks on each kind of terminal.

Ramps rise in lightness, and contrasts are blue against orange, so that they suit color-blind readers.
"""

from enum import IntEnum, auto
from functools import cache

import numpy as np
from rich import color as rich_color
from rich.color_triplet import ColorTriplet
from rich.style import Style

BOLD, UNDERLINE, REVERSE = 1, 2, 4
"""The bits of a cell's attributes."""


class Color(IntEnum):
    """Indices into a palette. The ramps below continue the numbering."""

    BACKGROUND = 0
    TEXT = auto()
    DIM = auto()
    BORDER = auto()
    ACCENT = auto()
    SUCCESS = auto()
    ERROR = auto()
    BAR = auto()
    WALL = auto()
    FLOOR = auto()
    AGENT = auto()
    START = auto()
    GOAL = auto()
    HOLE = auto()
    PATH = auto()
    WRITTEN = auto()
    """The entry that the last update changed."""
    READ = auto()
    """The entry from which it took the next value."""
    CHANGED = auto()
    """A state whose action an improvement of the policy has changed."""
    PLANNED = auto()
    """An entry that a learner has just updated from its model."""
    LOW_CONTRAST = auto()
    """For text: derived from the background of its cell, like `HIGH_CONTRAST`."""
    HIGH_CONTRAST = auto()


SERIES_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
SERIES = range(len(Color), len(Color) + 6)
BANDS = range(SERIES.stop, SERIES.stop + len(SERIES))
SEQUENTIAL = range(BANDS.stop, BANDS.stop + 16)
FADED = range(SEQUENTIAL.stop, SEQUENTIAL.stop + 4)
"""The hues of `SEQUENTIAL` at a lightness near the floor's, for values that are still optimistic guesses."""
DIVERGING = range(FADED.stop, FADED.stop + 9)
CATEGORICAL = range(DIVERGING.stop, DIVERGING.stop + 8)
SIGNED = range(CATEGORICAL.stop, CATEGORICAL.stop + 11)
"""The integers from -5 to 5. Unlike in `DIVERGING`, 0 recedes into the background."""
TRACE = range(SIGNED.stop, SIGNED.stop + 4)
"""The earlier steps that share in an update, rising toward `Color.WRITTEN`."""
COLOR_COUNT = TRACE.stop

# Each entry is an index into xterm's 256 colors for the dark and the light theme, so that those terminals show
# exactly what was designed; then the same among the first sixteen.
_NAMED_COLORS = {
    Color.BACKGROUND: (233, 231, 0, 15),
    Color.TEXT: (253, 234, 15, 0),
    Color.DIM: (246, 242, 7, 8),
    Color.BORDER: (240, 248, 8, 7),
    Color.ACCENT: (215, 124, 11, 1),
    Color.SUCCESS: (80, 29, 14, 4),
    Color.ERROR: (209, 161, 9, 1),
    Color.BAR: (236, 254, 4, 7),
    Color.WALL: (240, 240, 7, 8),
    Color.FLOOR: (234, 255, 0, 15),
    Color.AGENT: (231, 16, 15, 0),
    Color.START: (180, 180, 12, 12),
    Color.GOAL: (208, 208, 3, 3),
    Color.HOLE: (124, 124, 1, 1),
    Color.PATH: (231, 16, 15, 0),
    Color.WRITTEN: (212, 212, 13, 13),
    Color.READ: (123, 123, 14, 14),
    Color.CHANGED: (216, 216, 9, 9),
    Color.PLANNED: (229, 227, 11, 11),
    Color.LOW_CONTRAST: (0, 0, 0, 0),
    Color.HIGH_CONTRAST: (0, 0, 0, 0),
}
_SERIES_COLORS = [
    (75, 26, 14, 4), (215, 166, 11, 1), (78, 29, 10, 2), (176, 127, 13, 5), (228, 94, 15, 6), (250, 240, 7, 0),
]  # fmt: skip
_BAND_COLOR = (237, 254, 8, 7)
# The sequential, faded, diverging, categorical, signed and trace ramps, in the same four columns.
# The light theme has no yellow.
_RAMPS = (
    (
        *(54, 54, 60, 61, 25, 31, 31, 37, 36, 72, 78, 114, 149, 149, 185, 221),
        *(17, 17, 23, 23),
        *(26, 33, 75, 153, 252, 223, 216, 208, 166),
        *(25, 74, 29, 115, 97, 175, 173, 222),
        *(159, 117, 39, 32, 24, 236, 94, 130, 172, 214, 223),
        *(89, 125, 161, 204),
    ),
    (
        *(54, 55, 55, 61, 61, 25, 25, 31, 31, 37, 37, 36, 35, 35, 71, 77),
        *(225, 189, 195, 194),
        *(26, 33, 75, 153, 252, 217, 216, 208, 166),
        *(25, 74, 29, 115, 97, 175, 173, 131),
        *(19, 26, 33, 75, 153, 254, 223, 216, 208, 166, 124),
        *(89, 125, 161, 204),
    ),
    (
        *(5, 5, 4, 4, 4, 6, 6, 6, 2, 2, 2, 10, 10, 10, 11, 11),
        *(0, 0, 0, 0),
        *(4, 4, 12, 14, 8, 11, 11, 9, 1),
        *(4, 6, 2, 10, 5, 13, 3, 11),
        *(14, 6, 12, 6, 4, 0, 1, 9, 3, 9, 11),
        *(1, 1, 9, 9),
    ),
    (
        *(5, 5, 5, 4, 4, 4, 12, 12, 6, 6, 6, 2, 2, 2, 10, 10),
        *(15, 15, 15, 15),
        *(4, 4, 12, 14, 7, 13, 9, 9, 1),
        *(4, 6, 2, 10, 5, 13, 1, 12),
        *(4, 12, 6, 12, 14, 7, 11, 3, 9, 13, 1),
        *(1, 1, 9, 9),
    ),
)
_VIRIDIS_STOPS = [
    (70, 50, 126), (54, 92, 141), (39, 127, 142), (31, 161, 135), (74, 193, 109), (160, 218, 57), (245, 230, 80),
]  # fmt: skip
_LIGHT_STOP_COUNT = 5


def get_series_color(index: int) -> int:
    """Return the color of series number `index`. Colors repeat; letters tell such series apart."""
    return SERIES[index % len(SERIES)]


class Palette:
    def __init__(self, theme: str, color_system: str | None, is_opaque: bool = True) -> None:
        """Resolve every color.

        Args:
            theme: "dark" or "light".
            color_system: Rich's name for the terminal's color depth, or None for no color.
            is_opaque: False to keep the terminal's own background and text color.
        """
        self.is_monochrome = color_system is None
        self._is_opaque, self._has_16_colors = is_opaque, color_system in ("standard", "windows")
        column = 2 * self._has_16_colors + (theme == "light")
        codes = [row[column] for row in [*_NAMED_COLORS.values(), *_SERIES_COLORS, *[_BAND_COLOR] * len(BANDS)]]
        codes += _RAMPS[column]
        if self._has_16_colors:  # Rich maps its own sixteen triplets back to exactly those codes.
            self.rgb = [rich_color.STANDARD_PALETTE[code] for code in codes]  # type: ignore[attr-defined]
        else:
            self.rgb = [rich_color.Color.from_ansi(code).get_truecolor() for code in codes]
        if color_system == "truecolor":
            stops = _VIRIDIS_STOPS[: _LIGHT_STOP_COUNT if theme == "light" else None]
            self.rgb[SEQUENTIAL.start : SEQUENTIAL.stop] = _interpolate_colors(stops, len(SEQUENTIAL))
            for index, color in zip(FADED, _interpolate_colors(stops[:_LIGHT_STOP_COUNT], len(FADED)), strict=True):
                self.rgb[index] = rich_color.blend_rgb(self.rgb[Color.FLOOR], color, 0.3)
            for band, series in zip(BANDS, SERIES, strict=True):
                self.rgb[band] = rich_color.blend_rgb(self.rgb[Color.BACKGROUND], self.rgb[series], 0.2)
        self.get_style = cache(self._create_style)

    def _create_style(self, foreground: int, background: int, attributes: int) -> Style:
        bold, underline, reverse = (bool(attributes & bit) for bit in (BOLD, UNDERLINE, REVERSE))
        style = Style(bold=bold or None, underline=underline or None, reverse=reverse or None)
        if self.is_monochrome:
            is_dim = foreground in (Color.DIM, Color.BORDER, Color.LOW_CONTRAST)
            return style + Style(reverse=(background == Color.AGENT) != reverse, dim=is_dim or None)
        foreground_rgb, background_rgb = self.rgb[foreground], self.rgb[background]
        if foreground in (Color.HIGH_CONTRAST, Color.LOW_CONTRAST):
            luma = 0.3 * background_rgb.red + 0.59 * background_rgb.green + 0.11 * background_rgb.blue
            foreground_rgb = ColorTriplet(*[0 if luma > 125 else 255] * 3)
            if foreground == Color.LOW_CONTRAST and not self._has_16_colors:
                foreground_rgb = rich_color.blend_rgb(background_rgb, foreground_rgb, 0.6)
        is_transparent = background == Color.BACKGROUND and not self._is_opaque
        has_default_text = is_transparent and foreground in (Color.TEXT, Color.HIGH_CONTRAST)
        return style + Style(
            color=None if has_default_text else rich_color.Color.from_triplet(foreground_rgb),
            bgcolor=None if is_transparent else rich_color.Color.from_triplet(background_rgb),
        )


def _interpolate_colors(stops: list[tuple[int, int, int]], count: int) -> list[ColorTriplet]:
    positions = np.linspace(0, len(stops) - 1, count)
    channels = (
        np.interp(positions, range(len(stops)), channel).astype(int).tolist() for channel in np.transpose(stops)
    )
    return list(map(ColorTriplet, *channels, strict=True))


get_palette = cache(Palette)
