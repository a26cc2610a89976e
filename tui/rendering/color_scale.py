"""From values to palette colors, and the legend of that mapping."""

import numpy as np

from gridq.engine.analysis.views.base import Colormap, ColorScale, ScalarField
from gridq.engine.core.arrays import Array, Floats, Ints
from gridq.engine.core.numbers import format_compact
from gridq.tui.rendering.cell_buffer import Span
from gridq.tui.rendering.palette import CATEGORICAL, DIVERGING, FADED, SEQUENTIAL, Color

_RAMPS = {Colormap.SEQUENTIAL: SEQUENTIAL, Colormap.DIVERGING: DIVERGING, Colormap.CATEGORICAL: CATEGORICAL}


def map_colors(scale: ColorScale, values: Floats) -> Array:
    """Return the color of each of `values` on `scale`; the floor's color where it is not finite."""
    ramp, is_finite = _RAMPS[scale.colormap], np.isfinite(values)
    values = np.where(is_finite, values, scale.low)
    if category_count := len(scale.categories):
        ranks = np.searchsorted(scale.categories, values).clip(max=category_count - 1)
        spread_ranks = ranks * (len(ramp) - 1) // max(category_count - 1, 1)
        offsets = spread_ranks if category_count <= len(ramp) else ranks % len(ramp)
    else:
        if scale.is_logarithmic:
            fractions = np.log1p(values) / np.log1p(scale.high or 1)
        else:
            fractions = (values - scale.low) / (scale.high - scale.low or 1)
        offsets = (fractions.clip(0, 1) * (len(ramp) - 1e-9)).astype(int)
    return np.where(is_finite, ramp.start + offsets, Color.FLOOR).astype(np.uint8)


def map_field_colors(field: ScalarField, states: Ints, values: Floats | None = None) -> Array:
    """Return the colors of `states` in `field`, or of other `values` of them. An optimistic guess is faded."""
    colors = map_colors(field.scale, field.values[states] if values is None else values)
    if field.faded_mask is None:
        return colors
    return np.where(field.faded_mask[states], fade_colors(colors), colors)


def fade_colors(colors: Array) -> Array:
    """Return `colors` with those of the sequential ramp replaced by their faded versions."""
    faded_colors = FADED.start + (colors - SEQUENTIAL.start) // (len(SEQUENTIAL) // len(FADED))
    return np.where(colors >= SEQUENTIAL.start, faded_colors, colors)


def format_color_bar(scale: ColorScale, width: int) -> list[Span]:
    """Return the legend of `scale` for a pane `width` cells wide."""
    if scale.categories:
        categories = scale.categories[-max(width // 8, 1) :]
        colors = map_colors(scale, np.array(categories)).tolist()
        spans = [Span("ends at " + "… " * (categories != scale.categories), Color.DIM)]
        for category, color in zip(categories, colors, strict=True):
            spans += [Span("  ", background=color), Span(f" {format_compact(category)} ", Color.DIM)]
        return spans
    swatches = (Span(" ", background=color) for color in _RAMPS[scale.colormap][:: 1 if width > 60 else 2])
    low, high = map(format_compact, scale[:2])
    if low == high:
        low, high = f"{scale.low:.6g}", f"{scale.high:.6g}"
    return [Span(f"{low} ", Color.DIM), *swatches, Span(f" {high}", Color.DIM)]
