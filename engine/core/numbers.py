"""Rounding and formatting of numbers for display."""

import math

MISSING_VALUE = "–"


def format_compact(value: float) -> str:
    """Return `value` to about three significant digits, for axes and scales: 0.25, 48, 1.5k, 20M."""
    if not math.isfinite(value):
        return MISSING_VALUE
    for magnitude, suffix in ((1e15, ""), (1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= magnitude * 0.9995:
            return f"{value / magnitude:.3g}{suffix}" if suffix else f"{value:.2g}"
    return f"{value + 0.0:.3g}".replace("e-0", "e-")


def format_number(value: float) -> str:
    """Return `value` to about four significant digits, for running text."""
    if not math.isfinite(value):
        return "none"
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value + 0.0:.4g}"


def format_count(count: int, noun: str) -> str:
    """Return `count` followed by `noun`, in the plural unless `count` is 1."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def round_to_one_digit(value: float) -> float:
    """Return `value` rounded to one significant digit."""
    return float(f"{value:.1g}")


def round_up(value: float) -> float:
    """Return the smallest round number not below `value`, so that an axis is stable while its data grows."""
    if value <= 0:
        return -round_down(-value) if value else 0.0
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (1, 1.5, 2, 3, 4, 5, 6, 8, 10) if step * power >= value * (1 - 1e-12))


def round_down(value: float) -> float:
    """Return the largest round number not above `value`."""
    if value <= 0:
        return -round_up(-value) if value else 0.0
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (8, 6, 5, 4, 3, 2, 1.5, 1, 0.8) if step * power <= value * (1 + 1e-12))


def list_round_numbers(low: float, high: float, mantissas: tuple[int, ...] = (1, 2, 5)) -> list[float]:
    """Return each of `mantissas` times a power of ten that lies between the positive `low` and `high`, ascending."""
    exponents = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 2)
    numbers = (float(f"{mantissa}e{exponent}") for exponent in exponents for mantissa in mantissas)
    return [number for number in numbers if low * (1 - 1e-12) <= number <= high * (1 + 1e-12)]


def round_up_to_step(value: float) -> float:
    """Return the smallest 1, 2 or 5 times a power of ten that is not below the positive `value`."""
    return list_round_numbers(value, 3 * value)[0]
