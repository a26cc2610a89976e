"""The colors and type sizes of plots."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

import matplotlib as mpl
import matplotlib.style

SERIES_COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
"""Okabe and Ito's palette for color-blind readers, without its yellow, which vanishes on white."""
SERIES_DASHES = ((), (5, 1.5), (1.2, 1.2), (5, 1.2, 1.2, 1.2), (8, 2), (3, 1, 1, 1, 1, 1))
SERIES_MARKERS = "osD^vP"
TEXT_COLOR, DIM_COLOR, GRID_COLOR = "#1A1A1A", "#555555", "#E3E3E3"
WALL_COLOR, UNVISITED_COLOR, HAZARD_COLOR, PATH_COLOR = "#111111", "#F0F0F0", "#E3AECB", "#E8590C"
FONT_SIZE, SMALL_FONT_SIZE = 14, 12
DEFAULT_FONT = "DejaVu Sans"

_PARAMETERS = {
    "font.size": FONT_SIZE,
    "text.color": TEXT_COLOR,
    "text.parse_math": False,
    "axes.edgecolor": DIM_COLOR,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": FONT_SIZE,
    "axes.axisbelow": True,
    "grid.color": GRID_COLOR,
    "xtick.labelsize": SMALL_FONT_SIZE,
    "ytick.labelsize": SMALL_FONT_SIZE,
    "legend.fontsize": SMALL_FONT_SIZE,
    "legend.frameon": False,
    "legend.columnspacing": 1.4,
    "figure.constrained_layout.h_pad": 0.06,
    "figure.constrained_layout.w_pad": 0.08,
    "savefig.dpi": 160,
    "svg.fonttype": "none",  # The text stays searchable, and the viewer supplies any missing glyph.
    "svg.hashsalt": "gridq",
    "pdf.fonttype": 42,
}
_lock = RLock()


@contextmanager
def apply_style() -> Iterator[None]:
    """Replace matplotlib's parameters, the user's own included, until the block ends. Threads take turns."""
    with _lock, mpl.style.context(["default", _PARAMETERS]):
        yield
