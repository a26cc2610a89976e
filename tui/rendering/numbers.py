"""Numbers in a fixed number of cells."""

import math
from functools import lru_cache

from gridq.engine.core.numbers import MISSING_VALUE, format_compact, format_number, round_to_one_digit


def format_term(value: float) -> str:
    """Return `value` as a term of an update, which may have diverged."""
    return format_number(value) if math.isfinite(value) else "NaN" if math.isnan(value) else "-∞"[value > 0 :]


@lru_cache(maxsize=1 << 14)
def format_to_width(value: float, width: int, decimal_count: int = 2) -> str:
    """Return `value` in at most `width` characters, with up to `decimal_count` decimals; "" if it cannot fit."""
    if not math.isfinite(value):
        return MISSING_VALUE
    if 0 < abs(value) < 0.5 * 10**-decimal_count:
        scientific = f"{value:.0e}".replace("e-0", "e-")
        return scientific if len(scientific) <= width else "~0"[-width:]
    for precision in range(decimal_count, -1, -1):
        text = f"{value + 0.0:.{precision}f}"
        if len(text) > width and abs(value) < 1:
            text = text.replace("0.", ".", 1)
        if len(text) <= width:
            return text
    candidates = (
        format_compact(value),
        format_compact(float(f"{value:.2g}")),
        format_compact(round_to_one_digit(value)),
        f"{value:.0e}".replace("e+0", "e").replace("e+", "e"),
    )
    return next((text for text in candidates if len(text) <= width), "")
