"""The ticks of an axis. Their labels are plain text, where matplotlib's own would use its mathematics."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from gridq.engine.io.plots.style import SMALL_FONT_SIZE
from gridq.engine.io.plots.text import CHARACTER_WIDTH, measure_text, shorten_text

_MAX_LABEL_WIDTH = 22


def format_tick(value: float, _position: object = None) -> str:
    """Return `value` as the label of a tick: 0.25, 1,500, 20M."""
    for magnitude, suffix in ((1e15, ""), (1e9, "G"), (1e6, "M")):
        if abs(value) >= magnitude:
            return (f"{value / magnitude:.7g}{suffix}" if suffix else f"{value:.4g}").replace("-", "−")
    is_small = 0 < value < 1e-3 and float(f"{value:.0e}") == float(f"{value:.7g}")
    return (f"{value:.0e}" if is_small else f"{value + 0.0:,.7g}").replace("e-0", "e-").replace("-", "−")


def set_number_ticks(axis: Axis, is_integer: bool = False, max_count: int = 7) -> None:
    """Give `axis`, whose limits are final, at most about `max_count` round ticks; whole ones if `is_integer`."""
    low, high = sorted(axis.get_view_interval())
    axis.set_minor_formatter(NullFormatter())
    if axis.get_scale() == "log" and high >= 4 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 500 * low else (1,)))
        axis.set_major_formatter(FuncFormatter(format_tick))
        return
    axis.set_major_locator(MaxNLocator(max_count, steps=[1, 2, 5, 10], integer=is_integer, min_n_ticks=2 - is_integer))
    axis.set_major_formatter(FuncFormatter(lambda value, _: format_tick(value * (abs(value) > 1e-9 * (high - low)))))


def set_named_ticks(axis: Axis, ticks: Sequence[tuple[float, str]], inches: float) -> None:
    """Give `axis`, about `inches` long, the positions and labels of `ticks`; only every nth if they would collide."""
    labels = [shorten_text(label, _MAX_LABEL_WIDTH) for _, label in ticks]
    spacing = inches * 72 / SMALL_FONT_SIZE / max(len(ticks), 1)
    width = (max(map(measure_text, labels), default=0) + 1) * CHARACTER_WIDTH
    is_horizontal = axis.axis_name == "x"  # type: ignore[attr-defined]
    is_slanted = is_horizontal and width > max(spacing, 6 * CHARACTER_WIDTH)
    step = int((2 if is_slanted else width if is_horizontal else 1.2) / spacing) + 1
    options: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if is_slanted else {}
    axis.set_ticks([position for position, _ in ticks][::step], labels[::step], **options)
    axis.set_ticks([], minor=True)
