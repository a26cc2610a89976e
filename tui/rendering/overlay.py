"""The marks that a mechanism puts on any layout, and their legend."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gridq.engine.analysis.mechanisms.model import LearnedModel
from gridq.engine.analysis.mechanisms.registry import Mechanism
from gridq.engine.analysis.mechanisms.steps import Episode, Steps, Trace, Window
from gridq.engine.core.arrays import Floats, Ints
from gridq.engine.core.mdp import Mdp
from gridq.tui.rendering.cell_buffer import Span, Spans
from gridq.tui.rendering.palette import BOLD, TRACE, Color

STALE_BADGE = Span("≠", Color.HIGH_CONTRAST, BOLD, Color.HOLE)
WINDOW_COLOR = TRACE[2]
_LEVEL_THRESHOLDS = (0.02, 0.08, 0.2, 0.45)
"""The least weight that is drawn in each color of `TRACE`."""
_MAX_DIGIT, _RANKED_PAIR_COUNT = 9, 5


class Overlay(NamedTuple):
    state_colors: Mapping[int, int] = frozendict()
    pair_colors: Mapping[int, int] = frozendict()
    badges: Mapping[int, Span] = frozendict()
    """One character for a state's cell."""
    numbers: Mapping[int, float] = frozendict()
    """For a state's cell, if it has a spare line."""
    number_symbol: str = ""
    keys: tuple[Spans, ...] = ()
    """Entries of the legend, the most important first."""


@lru_cache(maxsize=4)  # One for each panel of a comparison.
def create_overlay(mechanism: Mechanism, mdp: Mdp, shows_update: bool, has_badges: bool) -> Overlay:
    """Return the marks of `mechanism` on the states and pairs of `mdp`.

    Args:
        mechanism: What to mark.
        mdp: The process that its indices refer to.
        shows_update: False leaves out whatever changes at every step.
        has_badges: Whether the layout draws badges. Those that do not get colors in their place.
    """
    match mechanism:
        case LearnedModel():
            return _mark_model(mechanism, mdp, shows_update, has_badges)
        case Trace() if shows_update:
            return _mark_trace(mechanism)
        case Window() if shows_update:
            return _mark_window(mechanism)
        case Episode() if shows_update:
            return _mark_episode(mechanism, has_badges)
    return Overlay()


def get_weight_color(weight: float) -> int | None:
    """Return the color of an eligibility or another `weight` of about 0 to 1, or None if it is too small to draw."""
    level = sum(abs(weight) >= threshold for threshold in _LEVEL_THRESHOLDS)
    return TRACE[level - 1] if level else None


def _format_key(meaning: str, *samples: Span | int) -> Spans:
    spans = (sample if isinstance(sample, Span) else Span(" ", background=sample) for sample in samples)
    return *spans, Span(f" {meaning}  ", Color.DIM)


def _color_steps(steps: Steps, times: Ints, colors: Ints) -> Overlay:
    """Give `colors` to the `steps` at `times`. A later one of `times` covers an earlier one."""
    pairs = [] if steps.pairs is None else steps.pairs[times].tolist()
    state_colors = dict(zip(steps.states[times].tolist(), colors.tolist(), strict=True))
    return Overlay(state_colors, dict(zip(pairs, colors.tolist(), strict=False)))


def _map_states(steps: Steps, times: Ints, values: Floats) -> dict[int, float]:
    return dict(zip(steps.states[times].tolist(), values[times].tolist(), strict=True))


def _mark_trace(trace: Trace) -> Overlay:
    weights = np.abs(trace.eligibilities)
    times = np.argsort(weights, kind="stable")
    times = times[weights[times] >= _LEVEL_THRESHOLDS[0]]
    overlay = _color_steps(trace, times, TRACE.start + np.digitize(weights[times], _LEVEL_THRESHOLDS[1:]))
    return overlay._replace(
        badges={
            state: Span("•", Color.HIGH_CONTRAST if color >= WINDOW_COLOR else Color.LOW_CONTRAST)
            for state, color in overlay.state_colors.items()
        },
        numbers=_map_states(trace, times, trace.eligibilities),
        number_symbol="z",
        keys=(_format_key("trace", *TRACE, Span("•", Color.HIGH_CONTRAST, 0, Color.WRITTEN)),),
    )


def _mark_window(window: Window) -> Overlay:
    times = np.arange(len(window))[::-1]
    overlay = _color_steps(window, times, np.where(times < window.written_count, Color.WRITTEN, WINDOW_COLOR))
    badges = {
        state: Span(str(age) if age <= _MAX_DIGIT else "•", Color.HIGH_CONTRAST, BOLD)
        for age, state in enumerate(window.states[times].tolist(), 1)
    }
    key = _format_key("window, steps back", Span("1", Color.HIGH_CONTRAST, BOLD, WINDOW_COLOR))
    return overlay._replace(badges=badges, keys=(key,))


def _mark_episode(episode: Episode, has_badges: bool) -> Overlay:
    """An episode may cover the world, so on a grid only a return hides the values' colors."""
    times = episode.select_visits(episode.states if episode.pairs is None else episode.pairs)
    weights = np.nan_to_num(np.abs(episode.returns[times])) * (episode.ratio_products[times] != 0) * episode.is_finished
    weights /= weights.max(initial=0) or 1
    levels = (weights * len(TRACE)).astype(int).clip(max=len(TRACE) - 1)
    is_colored, badge = (weights >= _LEVEL_THRESHOLDS[0]) | (not has_badges), Span("•", Color.HIGH_CONTRAST)
    key = _format_key("this episode", badge if has_badges else TRACE[0])
    return _color_steps(episode, times[is_colored], TRACE.start + levels[is_colored])._replace(
        badges=dict.fromkeys(episode.states[times].tolist(), badge),
        numbers=_map_states(episode, times[weights > 0], episode.returns),
        number_symbol="G",
        keys=(_format_key("return", *TRACE) if weights.any() else key,),
    )


def _mark_model(model: LearnedModel, mdp: Mdp, shows_update: bool, has_badges: bool) -> Overlay:
    badges, keys = dict.fromkeys(mdp.pair_states[model.stale_pairs].tolist(), STALE_BADGE), []
    if badges and has_badges:
        keys.append(_format_key("out of date", STALE_BADGE))
    if not shows_update:
        return Overlay(badges=badges, keys=tuple(keys))
    keys.append(_format_key("planned", Color.PLANNED))
    if model.queue and has_badges:
        states = mdp.pair_states[model.queue.top_pairs[:_RANKED_PAIR_COUNT]].tolist()
        badges = {state: format_rank(states.index(state) + 1) for state in states} | badges
        keys.append(_format_key("queue", format_rank(1)))
    return Overlay(
        dict.fromkeys(mdp.pair_states[model.planned_pairs].tolist(), Color.PLANNED),
        dict.fromkeys(model.planned_pairs.tolist(), Color.PLANNED),
        badges,
        keys=tuple(keys),
    )


def format_rank(rank: int) -> Span:
    """Return the badge of the pair at `rank` in a queue, counted from 1."""
    return Span(str(rank), Color.HIGH_CONTRAST, BOLD, WINDOW_COLOR)
