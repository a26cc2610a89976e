"""What every drawing of a view needs: its field, its colors, and the actions to mark."""

from dataclasses import dataclass
from functools import cached_property

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm, FuncNorm, Normalize
from matplotlib.figure import SubFigure
from matplotlib.transforms import Bbox

from gridq.engine.analysis.mechanisms.model import LearnedModel
from gridq.engine.analysis.mechanisms.registry import describe_mechanism
from gridq.engine.analysis.panels import ViewPanel
from gridq.engine.analysis.table import Table
from gridq.engine.analysis.views.base import Colormap, ColorScale, Presentation, ScalarField
from gridq.engine.analysis.views.registry import DEFAULT_VIEW
from gridq.engine.core.arrays import Array, Bools, Floats, replace_nonfinite
from gridq.engine.core.mdp import Mdp
from gridq.engine.core.numbers import format_compact, list_round_numbers
from gridq.engine.io.plots.style import TEXT_COLOR, UNVISITED_COLOR
from gridq.engine.io.plots.ticks import format_tick, set_number_ticks
from gridq.engine.worlds.base import World
from gridq.engine.worlds.grid.base import Grid

_MAX_CATEGORY_COUNT = 19
_MIN_BAR_HEIGHT = 1.5


@dataclass(frozen=True, eq=False)
class ViewContext:
    panel: ViewPanel

    @property
    def world(self) -> World:
        return self.panel.table.problem.world

    @property
    def mdp(self) -> Mdp:
        return self.panel.table.mdp

    @property
    def field(self) -> ScalarField:
        assert self.panel.frame.field
        return self.panel.frame.field

    @property
    def state(self) -> int:
        return self.panel.table.problem.path_origin if self.panel.state is None else self.panel.state

    @cached_property
    def values(self) -> Floats:
        """The field's value of each state; NaN if it has no finite one."""
        return np.where(self.hazard_mask, np.nan, replace_nonfinite(np.asarray(self.field.values, float)))

    @cached_property
    def hazard_mask(self) -> Bools:
        """The holes and cliffs of a grid, on which no agent ever stays."""
        states = np.arange(self.mdp.state_count)
        if not isinstance(self.world, Grid):
            return np.zeros(len(states), np.bool_)
        return self.world.get_markers(states, self.panel.table.problem.settings).is_hazard

    @cached_property
    def value_name(self) -> str:
        """What the table's state values are called. Those of a policy that is not optimal are no maximum."""
        table = self.panel.table
        is_maximum = self.panel.progress is not None or (self.world.has_choices and table.is_optimal)
        return (
            DEFAULT_VIEW.get_title(table.problem) if is_maximum and not table.value_function.has_given_policy else "V"
        )

    @property
    def quantity(self) -> str:
        """What the colors measure."""
        view = self.panel.frame.view
        if self.field.labels is not None:
            return "payoff where the path ends"
        is_value = view.shows_estimates or not view.shows_numbers or view.presentation is Presentation.SURFACE
        return self.value_name if is_value else view.get_title(self.panel.table.problem)

    @cached_property
    def reference(self) -> Table | None:
        """The exact table to compare with, if the field is a run's estimate of it."""
        return self.panel.frame.reference if self.panel.progress and self.panel.frame.view.shows_estimates else None

    @cached_property
    def marked_mask(self) -> Bools:
        """The pairs to highlight: every tied greedy action that has been tried, or in a model every known one."""
        table, progress, mdp = self.field.table, self.panel.progress, self.mdp
        if self.panel.frame.view.shows_model and isinstance(
            model := progress and describe_mechanism(progress), LearnedModel
        ):
            return model.known_mask
        if table is None or not self.panel.shows_policy or not self.world.has_choices:
            return np.zeros(mdp.pair_count, np.bool_)
        mask = table.greedy_mask & np.isfinite(table.action_values) & ~np.isnan(self.values)[mdp.pair_states]
        if progress and (table.value_function.learned_mask is not None or table is self.panel.table):
            mask &= table.value_function.preference_mask[mdp.pair_states] & (progress.action_visit_counts > 0)
        return mask

    @property
    def marked_label(self) -> str:
        """What `marked_mask` marks."""
        if self.panel.frame.view.shows_model:
            return f"{self.world.action_noun} in the model"
        is_given = self.field.table and self.field.table.value_function.has_given_policy
        return f"{'most probable' if is_given else 'greedy'} {self.world.action_noun}"

    @property
    def missing_label(self) -> str:
        """What a state without a color is, if it has actions."""
        is_unvisited = (
            self.panel.progress and not self.panel.progress.planner and not self.panel.frame.view.shows_mechanism
        )
        return self.field.note or ("not visited, or no value" if is_unvisited else "no value")

    @cached_property
    def scale(self) -> ColorScale:
        """The view's own scale leaves room for the values to move, which a still picture does not need."""
        scale = self.field.scale
        is_plain = scale.colormap is Colormap.SEQUENTIAL and not scale.is_logarithmic
        if is_plain and self.field.pair_values is None and not self.panel.frame.view.shows_mechanism:
            scale = ColorScale.from_values(self.values, self.panel.table.problem)
        return self.panel.scale or scale

    @cached_property
    def colors(self) -> ScalarMappable:
        return create_colors(self.scale)


def create_colors(scale: ColorScale) -> ScalarMappable:
    """Return the mapping from values to colors for `scale`. Both colormaps are safe for color-blind readers."""
    low, high = (scale.categories[0], scale.categories[-1]) if scale.categories else scale[:2]
    if high - low <= 1e-9 * abs(high):
        low, high = low - max(abs(low) / 10, 0.5), high + max(abs(high) / 10, 0.5)
    colormap = mpl.colormaps["RdBu_r" if scale.colormap is Colormap.DIVERGING else "viridis"]
    norm = Normalize(low, high)
    if scale.is_logarithmic:
        norm = FuncNorm((np.log1p, np.expm1), low, high)
    elif 1 < len(categories := np.array(scale.categories)) <= _MAX_CATEGORY_COUNT:
        middles = (categories[1:] + categories[:-1]) / 2
        norm = BoundaryNorm([2 * low - middles[0], *middles, 2 * high - middles[-1]], colormap.N)
    return ScalarMappable(norm, colormap.with_extremes(bad=UNVISITED_COLOR))


def map_colors(colors: ScalarMappable, values: Floats) -> Array:
    """Return the RGBA of each of `values` under `colors`, along a new last axis."""
    rgba: Array = colors.to_rgba(np.ma.masked_invalid(np.ravel(values)))
    return rgba.reshape(*np.shape(values), 4)


def choose_text_colors(backgrounds: Array) -> Array:
    """Return the color that is legible on each RGBA of `backgrounds`."""
    return np.where(backgrounds[..., :3] ** 2.2 @ [0.2126, 0.7152, 0.0722] > 0.2, TEXT_COLOR, "#FFFFFF")


def format_value_label(value: float) -> str:
    """Return `value` in the few characters that fit in a cell."""
    text = f"{value:.3f}".rstrip("0").rstrip(".") if 0.001 <= abs(value) < 0.1 else format_compact(value)
    return (f"{value:.0e}".replace("e-0", "e-") if 0 < abs(value) < 0.001 else text).replace("-", "−")


def add_colorbar(subfigure: SubFigure, all_axes: list[Axes], scale: ColorScale, values: Floats, label: str) -> None:
    """Add a bar for `scale`, with `label`, by `all_axes` of `subfigure`. It is pointed where `values` exceed it."""
    if not len(values := values[np.isfinite(values)]):
        return
    colors = create_colors(scale)
    low, high = np.array(colors.get_clim(), float)
    tolerance = (high - low) / 1000
    extend = ("neither", "min", "max", "both")[
        int(values.min() < low - tolerance) + 2 * int(values.max() > high + tolerance)
    ]
    if (spec := all_axes[-1].get_subplotspec()) and spec.rowspan.start:
        bar = subfigure.colorbar(colors, ax=all_axes, label=label, extend=extend, aspect=25, pad=0.025)
    else:
        bar = subfigure.colorbar(colors, _add_bar_axes(all_axes[-1]), label=label, extend=extend)
    bar.outline.set_visible(False)
    bar.ax.minorticks_off()
    if isinstance(colors.norm, BoundaryNorm):
        middles = (colors.norm.boundaries[1:] + colors.norm.boundaries[:-1]) / 2
        bar.set_ticks(middles.tolist(), labels=list(map(format_tick, scale.categories)))
    elif scale.is_logarithmic:
        ticks = [0, *list_round_numbers(1, max(high, 1), (1,) if high > 100 else (1, 3))]
        bar.set_ticks(ticks, labels=list(map(format_tick, ticks)))
    else:
        set_number_ticks(bar.ax.yaxis, max_count=7)


def _add_bar_axes(axes: Axes) -> Axes:
    """Return narrow axes that stay beside `axes`, even when square cells leave those smaller than their slot."""

    def locate_bar(_bar: object, _renderer: object) -> Bbox:
        box, dpi = axes.bbox, axes.figure.dpi
        height = max(box.height, _MIN_BAR_HEIGHT * dpi)
        bar_box = Bbox.from_bounds(box.x1 + 0.15 * dpi, (box.y0 + box.y1 - height) / 2, 0.22 * dpi, height)
        return bar_box.transformed(axes.figure.transSubfigure.inverted())

    bar_axes = axes.inset_axes((1.02, 0, 0.04, 1))
    bar_axes.set_axes_locator(locate_bar)
    return bar_axes
