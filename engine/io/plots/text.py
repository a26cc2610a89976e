"""Text in a plot: fitting it to a width, and finding fonts that have its characters."""

import textwrap
import unicodedata
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from gridq.engine.core.errors import sanitize_text
from gridq.engine.io.plots.style import DEFAULT_FONT

CHARACTER_WIDTH = 0.56
"""The typical width of a character, as a fraction of the font size."""


def measure_text(text: str) -> int:
    """Return the width of the longest line of `text` in characters, of which East Asian ones count twice."""
    return max(sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in line) for line in text.split("\n"))


def shorten_text(text: str, max_width: int) -> str:
    """Return `text` on one line of at most `max_width` characters. It keeps both ends, where names usually differ."""
    text = sanitize_text(text)
    if (width := measure_text(text)) <= max_width:
        return text
    kept_count = max((max_width - 1) * len(text) // width, 2)
    return f"{text[: kept_count - kept_count // 2]}…{text[-(kept_count // 2) :]}"


def wrap_text(text: str, inches: float, font_size: float, max_line_count: int = 3) -> str:
    """Return each line of `text` wrapped to `inches` at `font_size`, in at most `max_line_count` lines."""

    def wrap_line(line: str) -> str:
        width = int(inches * 72 / (font_size * CHARACTER_WIDTH) * len(line) / max(measure_text(line), 1))
        return textwrap.fill(line, max(width, 4), max_lines=max_line_count, placeholder="…", break_on_hyphens=False)

    return "\n".join(wrap_line(sanitize_text(line)) for line in text.split("\n"))


def assign_fonts(figure: Figure) -> str:
    """Make each text of `figure` literal, with fallback fonts. Return the characters that no installed font has."""
    texts = figure.findobj(Text)
    characters = {*text.get_text() for text in texts} - {"\n"}
    default_path = str(font_manager.findfont(font_manager.FontProperties(family=DEFAULT_FONT)))
    missing = {each for each in characters if ord(each) not in _load_code_points(default_path)}
    families = [DEFAULT_FONT]
    fonts = (font for font in font_manager.fontManager.ttflist if not font.name.startswith("Last Resort"))
    for font in sorted(fonts, key=lambda font: ("Sans" not in font.name, font.name)):
        if not missing:
            break
        is_regular = font.style == "normal" and font.weight == 400
        if is_regular and (found := {each for each in missing if ord(each) in _load_code_points(font.fname)}):
            families.append(font.name)
            missing -= found
    for text in texts:
        text.set_parse_math(False)
        text.set_fontfamily([*families, "sans-serif"])
    return "".join(sorted(missing))


@cache
def _load_code_points(path: str) -> frozenset[int]:
    with suppress(OSError, RuntimeError):  # matplotlib's list of fonts may be stale.
        return frozenset(FT2Font(path).get_charmap())
    return frozenset()
