"""What is drawn over a grid's colors: arrows, the path, letters and wind."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, Rectangle
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D

from gridq.engine.analysis.rollout import PathEnd
from gridq.engine.core.arrays import Array, Bools, Floats, Ints
from gridq.engine.core.numbers import format_count
from gridq.engine.io.plots.legend import LegendEntries
from gridq.engine.io.plots.style import DEFAULT_FONT, PATH_COLOR, SMALL_FONT_SIZE, TEXT_COLOR
from gridq.engine.io.plots.ticks import set_named_ticks
from gridq.engine.io.plots.views.context import ViewContext, choose_text_colors
from gridq.engine.io.plots.views.sheets import Sheet, locate_states
from gridq.engine.worlds.grid.base import Grid
from gridq.engine.worlds.grid.moves import MOVE_OFFSETS, NO_WIND

_MIN_MARKED_CELL_SIZE, _MIN_BADGE_SIZE = 6, 13
_ARROW = np.array([[0, 0.025], [0.24, 0.025], [0.24, 0.095], [0.44, 0], [0.24, -0.095], [0.24, -0.025], [0, -0.025]])
_EDGE_ARROW = np.array([[0.36, 0.11], [0.48, 0], [0.36, -0.11]])
_CENTER_ARROW = _ARROW * [0.33, 0.5]
"""The outlines of an arrow to the right, in cells: alone, beside a number, and among action values."""
_PATH_NOTES = {PathEnd.LOOP: ", then a loop", PathEnd.TERMINAL: ", not to a goal", PathEnd.PEAK: ", to a peak"}


def get_directions(context: ViewContext) -> list[tuple[int, int] | None]:
    """Return the x and y of each action of the grid of `context`; None for one that leaves the plane."""
    world, axes = context.world, context.panel.axes
    if (dimension_count := len(world.shape)) == 1:
        return [(1, 0), (-1, 0)]
    if dimension_count == 2:
        return [(MOVE_OFFSETS[name][axes[1]], MOVE_OFFSETS[name][axes[0]]) for name in world.action_names]
    return [
        (sign * (axis == axes[1]), sign * (axis == axes[0])) if axis in axes else None
        for sign in (1, -1)
        for axis in range(dimension_count)
    ]


def tabulate_pairs(context: ViewContext, pair_values: Array, states: Ints, fill_value: float) -> Array:
    """Return `pair_values` of `context` for `states`, along a new last axis of actions; `fill_value` where illegal."""
    table = np.full((context.mdp.state_count, len(context.world.action_names)), fill_value)
    table[context.mdp.pair_states, context.mdp.actions] = pair_values
    return table[states]


def get_path_states(context: ViewContext) -> tuple[Ints, str] | None:
    """Return the states of the path to draw for `context`, and its label; None if there is none."""
    path = context.panel.frame.path
    if path is None or not path.moves or context.field.table is None or not context.panel.shows_path:
        return None
    return path.states, f"path, {format_count(path.moves, 'move')}{_PATH_NOTES.get(path.end, '')}"


def create_text_marker(text: str) -> Path:
    """Return `text` as a centered marker, which is far quicker to repeat than a text."""
    path = TextPath((0, 0), text.replace("$", r"\$"), prop=FontProperties(family=DEFAULT_FONT, weight="bold"))
    bounds = path.get_extents()
    return path.transformed(Affine2D().translate(-(bounds.x0 + bounds.x1) / 2, -(bounds.y0 + bounds.y1) / 2))


@dataclass(frozen=True, eq=False)
class GridMarks:
    axes: Axes
    context: ViewContext
    sheet: Sheet
    backgrounds: Array
    cell_size: float
    is_labeled: Bools
    """The cells whose center is taken by numbers."""
    font_size: float
    """Of the number at the center of a cell; 0 if there is none."""

    def draw_marks(self) -> LegendEntries:
        """Draw all the marks, and return their entries in the legend."""
        self._draw_wind()
        is_legible = self.cell_size >= _MIN_MARKED_CELL_SIZE
        entries = self._draw_arrows() | self._draw_symbols() if is_legible else {}
        return self._draw_path() | entries | self._draw_endpoints()

    def _draw_arrows(self) -> LegendEntries:
        context, states = self.context, self.sheet.states
        entries: LegendEntries = {}
        is_marked = tabulate_pairs(context, context.marked_mask, states, False)
        if context.field.table:
            is_marked[context.field.table.value_function.peak_mask[states]] = False
        directions = get_directions(context)
        if context.field.pair_values is not None and (0, 0) in directions:  # The value of staying takes the center.
            cells = np.argwhere(is_marked)
            points = cells[:, 1::-1] + np.array(directions)[cells[:, 2]] / 3
            self._outline_cells(points, 0.14, edgecolor="white", linewidth=1)
            return {
                context.marked_label: Line2D([], [], marker="s", linestyle="none", color=TEXT_COLOR, fillstyle="none")
            }
        outline = _EDGE_ARROW if self.font_size else _ARROW if context.field.pair_values is None else _CENTER_ARROW
        colors, has_room = choose_text_colors(self.backgrounds), outline is _ARROW
        for action, direction in enumerate(directions):
            if not (mask := is_marked[..., action]).any():
                continue
            if direction is None or not any(direction):
                name = context.world.action_names[action]
                marker = create_text_marker("○" if direction else name.replace("axis", "").replace("-", "−"))
                corner = (0, 0) if direction and has_room else (0.3 if name[0] == "+" else -0.3, 0.33)
                entries[name if direction else f"move {name}"] = self._scatter_markers(mask, marker, 0.26, corner)
                continue
            scale = 1.3 if outline is _EDGE_ARROW and all(direction) else 1
            rotation = Affine2D().rotate(np.arctan2(direction[1], direction[0])).scale(scale)
            polygons = np.argwhere(mask)[:, None, ::-1] + rotation.transform(outline)
            self.axes.add_collection(PolyCollection(list(polygons), facecolors=colors[mask], linewidths=0, zorder=4))
            entries[context.marked_label] = _create_handle(">")
        return entries

    def _draw_path(self) -> LegendEntries:
        if not (path := get_path_states(self.context)):
            return {}
        states, label = path
        points = locate_states(self.sheet, states, self.context.mdp.state_count)
        width = float(np.clip(self.cell_size / 9, 1.8 if self.cell_size > 2 else 0.8, 4.5))
        if self.is_labeled.any():  # A line would cross the numbers, so only a jump or a gust gets one.
            self._outline_cells(points[np.isfinite(points[:, 0])], edgecolor=PATH_COLOR, linewidth=0.8 * width)
            for start, end in pairwise(points):
                if np.abs(end - start).max() > 1:
                    style: dict[str, Any] = {
                        "color": PATH_COLOR,
                        "linewidth": 0.5 * width,
                        "shrinkA": 0.3 * self.cell_size,
                    }
                    style |= {"shrinkB": 0.3 * self.cell_size, "connectionstyle": "arc3,rad=0.25", "arrowstyle": "-|>"}
                    self.axes.add_patch(FancyArrowPatch(start, end, mutation_scale=16, zorder=3, **style))
            return {label: Rectangle((0, 0), 1, 1, facecolor="none", edgecolor=PATH_COLOR, linewidth=2.5)}
        casing = [withStroke(linewidth=1.35 * width, foreground="white")] * (self.cell_size >= _MIN_MARKED_CELL_SIZE)
        self.axes.plot(*points[_find_isolated_points(points)].T, "o", color=PATH_COLOR, markersize=2 * width)
        self.axes.plot(*points.T, color=PATH_COLOR, linewidth=width, path_effects=casing, zorder=3)
        return {label: Line2D([], [], color=PATH_COLOR, linewidth=3.5)}

    def _outline_cells(self, points: Floats, radius: float = 0.465, **style: Any) -> None:
        squares = points[:, None] + radius * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
        self.axes.add_collection(PolyCollection(list(squares), facecolor="none", zorder=2.5, **style))

    def _draw_symbols(self) -> LegendEntries:
        context, states, frame = self.context, self.sheet.states, self.context.panel.frame
        entries: LegendEntries = {}
        assert isinstance(context.world, Grid)
        symbols = context.world.get_markers(states, frame.problem.settings).symbols
        is_taken = self.is_labeled | ~np.isnan(context.values[states])
        for symbol in np.unique(symbols[symbols != " "]):
            self._scatter_markers((symbols == symbol) & ~is_taken, create_text_marker(symbol), 0.35)
            self._scatter_markers((symbols == symbol) & is_taken, create_text_marker(symbol), 0.2, (-0.32, -0.32))
        peak_mask = (
            table.value_function.peak_mask & ~np.isnan(context.values) if (table := context.field.table) else None
        )
        for label, marker, mask, corner in (
            ("peak", "D", peak_mask, (0.32, -0.32)),
            ("local maximum", "*", frame.local_maximum_mask, (0.32, 0.32)),
            ("cannot reach the goal", "X", frame.stranded_mask, (0, 0)),
        ):
            if mask is not None and mask[states].any():
                offset = (0.32, -0.32) if (mask[states] & self.is_labeled).any() and not any(corner) else corner
                entries[label] = self._scatter_markers(mask[states], marker, 0.15 if marker == "D" else 0.25, offset)
        if changing_states := context.world.list_changing_states(frame.problem.settings):
            style: dict[str, Any] = {"edgecolor": "#999999", "linewidth": 2, "linestyle": ":"}
            self._outline_cells(locate_states(self.sheet, np.array(changing_states), context.mdp.state_count), **style)
            entries["changing wall"] = Rectangle((0, 0), 1, 1, facecolor="none", **style)
        return entries

    def _scatter_markers(self, mask: Bools, marker: Any, size: float, offset: tuple[float, float] = (0, 0)) -> Line2D:
        """Put `marker` in the cells of `mask`, `size` cells large and at `offset`. Return its handle."""
        x, y = (np.argwhere(mask)[:, ::-1] + offset).T
        colors = choose_text_colors(self.backgrounds[mask]).tolist()
        area = min(size * self.cell_size, 18) ** 2
        self.axes.scatter(x, y, area, colors or None, marker=marker, linewidths=0, zorder=5)
        return _create_handle(marker)

    def _draw_endpoints(self) -> LegendEntries:
        context, states, mdp = self.context, self.sheet.states, self.context.mdp
        entries: LegendEntries = {}
        assert isinstance(context.world, Grid)
        marks_start = context.world.get_markers(states[:1, :1], context.panel.table.problem.settings).marks_start
        for label, mask in (
            ("start", np.isin(states, mdp.start_states) & marks_start),
            ("goal", mdp.goal_mask[states]),
        ):
            if not mask.any():
                continue
            is_covering = (self.is_labeled | ~np.isnan(context.values[states]))[mask].any() and self.cell_size > 20
            size = np.clip(self.cell_size * (0.3 if is_covering else 0.6), _MIN_BADGE_SIZE, 26)
            x, y = (np.argwhere(mask)[:, ::-1] - 0.34 * is_covering).T
            style: dict[str, Any] = {"linestyle": "none", "color": TEXT_COLOR, "zorder": 6, "clip_on": False}
            letter = create_text_marker(label[0].upper())
            self.axes.plot(x, y, marker="o", markersize=size, markerfacecolor="white", in_layout=False, **style)
            self.axes.plot(x, y, marker=letter, markersize=0.55 * size, markeredgewidth=0, in_layout=False, **style)
            entries[label] = _create_handle(letter)
        return entries

    def _draw_wind(self) -> None:
        world, settings = self.context.world, self.context.panel.table.problem.settings
        assert isinstance(world, Grid)
        if settings.wind != NO_WIND:
            top = self.axes.secondary_xaxis("top")
            ticks = list(enumerate(map(str, world.get_wind_strengths(settings))))
            set_named_ticks(top.xaxis, ticks, len(ticks) * self.cell_size / 72)
            top.set_xlabel("wind, rows upward", size=SMALL_FONT_SIZE)
            top.tick_params(length=0)
            top.spines[:].set_visible(False)


def _find_isolated_points(points: Floats) -> Bools:
    """A path can cross a slice in a single cell, where a line has no length."""
    is_inside = np.pad(np.isfinite(points[:, 0]), 1)
    return is_inside[1:-1] & ~is_inside[:-2] & ~is_inside[2:]


def _create_handle(marker: Any) -> Line2D:
    return Line2D([], [], marker=marker, linestyle="none", color=TEXT_COLOR, markersize=10, markeredgewidth=0)
