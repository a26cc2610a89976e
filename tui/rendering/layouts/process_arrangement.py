"""Where the states, arrows and labels of a small MDP go. That ignores the values, so learning moves nothing."""

from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from gridq.engine.analysis.embedding import Edges, embed_graph
from gridq.engine.core.arrays import Bools, Floats
from gridq.engine.core.mdp import Mdp
from gridq.engine.core.numbers import format_compact
from gridq.engine.worlds.base import World
from gridq.tui.rendering import braille
from gridq.tui.rendering.layouts import diagram

_MAX_STATE_COUNT, _MAX_OUTCOME_COUNT, _MAX_ARROW_COUNT = 12, 2000, 30
_CELLS_PER_ARROW, _VALUE_WIDTH = 40, 8
_MAX_PARALLEL_COUNT, _FAN_SIZE = 3, 5
"""More actions than that with one and the same outcome share a label, over a fan of that many curves."""
_MAX_LABEL_DISTANCE = 9
"""In dots, from a label's edge to its arrow."""
_LOOP_RADIUS, _LOOP_DIRECTIONS = 5, np.array([[0, -1.1], [0, 1.4], [-2, 0], [2, 0]])
_DOTS_PER_CELL = np.array([2, 4])


class _Detail(IntEnum):
    """How much the labels say. Each value is the cost of leaving out the rest."""

    FULL = 0
    SHORT = 1
    NO_REWARDS = 10


class Arrow(NamedTuple):
    outcomes: list[int]
    pairs: list[int]
    symbol: str
    dots: Floats
    anchor: Floats
    """The dot near which its label should be."""


class Label(NamedTuple):
    x: int
    y: int
    text: str


class Arrangement(NamedTuple):
    positions: Floats
    arrows: list[Arrow]
    labels: list[Label]


@lru_cache(maxsize=16)
def arrange_process(world: World, mdp: Mdp, width: int, height: int) -> Arrangement | None:
    """Return the most detailed diagram of `world` and its `mdp` in `width` by `height` cells, or None if none fits."""
    if mdp.state_count > _MAX_STATE_COUNT or len(mdp.next_states) > _MAX_OUTCOME_COUNT:
        return None
    groups = _group_outcomes(mdp)
    if sum(map(len, groups.values())) > min(_MAX_ARROW_COUNT, width * height // _CELLS_PER_ARROW) or height < 6:
        return None
    best, best_cost = None, np.inf
    for positions, position_cost in _iterate_positions(world, mdp, tuple(groups), width, height):
        if (used_mask := _reserve_states(world, mdp, positions, width, height)) is None:
            continue
        arrows = list(_iterate_arrows(mdp, groups, positions, np.array([width, height])))
        for detail in _Detail:
            if position_cost + detail >= best_cost:
                break
            texts = [_format_label(world, mdp, arrow, detail) for arrow in arrows]
            labels, cost = _position_labels(arrows, texts, used_mask.copy())
            if (cost := cost / len(arrows) + position_cost + detail) < best_cost:
                best, best_cost = Arrangement(positions, arrows, labels), cost
    return best


def _group_outcomes(mdp: Mdp) -> dict[tuple[int, int], list[list[int]]]:
    """Return the outcomes of each arrow, by its tail and head."""
    outcomes_by_key: dict[tuple[int, int, float, float], list[int]] = defaultdict(list)
    columns = mdp.pair_states[mdp.outcome_pairs], mdp.next_states, mdp.probabilities, mdp.rewards
    for outcome, key in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
        outcomes_by_key[key].append(outcome)
    groups: dict[tuple[int, int], list[list[int]]] = defaultdict(list)
    for (tail, head, probability, _), outcomes in outcomes_by_key.items():
        is_fan = len(outcomes) > _MAX_PARALLEL_COUNT and probability == 1
        groups[tail, head] += [outcomes] if is_fan else [[outcome] for outcome in outcomes]
    return groups


def _iterate_positions(world: World, mdp: Mdp, edges: Edges, width: int, height: int) -> Iterator[tuple[Floats, float]]:
    """Yield candidates for the column and row of each state, each with a cost. Wide and large ones are preferred."""
    points = embed_graph(world.size, edges)
    links = {frozenset(edge) for edge in edges if edge[0] != edge[1]}
    if len(links) == world.size - 1 > 1 and np.bincount([*link for link in links]).max() <= 2:  # A chain.
        order = points[:, 0].argsort()
        widths = np.array([max(_get_text_widths(world, mdp, state)) for state in order.tolist()])
        if (gap := min((width - widths.sum()) // len(links), 20)) >= 0:
            rights = np.cumsum(widths + gap) - gap
            columns = rights - (widths + 1) // 2 + (width - rights[-1]) // 2
            yield np.column_stack([columns[order.argsort()], np.full(world.size, height // 2)]).astype(float), -5
    for candidate, cost in ((points, 0), (points[:, ::-1], 2)):
        for x_margin in dict.fromkeys((6, 9, max(width // 6, 9))):
            for y_margin in (1, 3) if height > 10 else (1,):
                used_height = min(height - 1 - 2 * y_margin, width // 3)
                scale, offset = (width - 1 - 2 * x_margin, used_height), (x_margin, (height - 1 - used_height) // 2)
                yield np.rint(candidate * scale + offset), cost + (x_margin + y_margin) / 20


def _get_text_widths(world: World, mdp: Mdp, state: int) -> tuple[int, int]:
    """Return the widths of the name and of the caption of `state`."""
    name_width = cell_len(world.format_state(state)[: diagram.MAX_NAME_LENGTH]) + 2
    return name_width, _VALUE_WIDTH + len("start") * (state in mdp.start_states)


def _reserve_states(world: World, mdp: Mdp, positions: Floats, width: int, height: int) -> Bools | None:
    """Return the cells that the states' names and values take, or None if they overlap."""
    used_mask = np.zeros((height, width), np.bool_)
    for state, (x, y) in enumerate(positions.astype(int).tolist()):
        name_width, caption_width = _get_text_widths(world, mdp, state)
        for row, length in ((y, name_width), (diagram.get_caption_row(y, height), caption_width)):
            left = max(x - length // 2, 0)
            if not 0 <= row < height or left + length > width or used_mask[row, left : left + length].any():
                return None
            used_mask[row, left : left + length] = True
    return used_mask


def _iterate_arrows(
    mdp: Mdp, groups: dict[tuple[int, int], list[list[int]]], positions: Floats, size: Floats
) -> Iterator[Arrow]:
    centers, directions = positions * _DOTS_PER_CELL + (0.5, 1.5), defaultdict(list)
    for tail, head in (edge for edge in groups if edge[0] != edge[1]):
        direction = (centers[head] - centers[tail]) / np.hypot(*(centers[head] - centers[tail]))
        directions[tail].append(direction)
        directions[head].append(-direction)
    for (tail, head), members in groups.items():
        is_two_way = (head, tail) in groups
        for index, outcomes in enumerate(members):
            pairs = mdp.outcome_pairs[outcomes].tolist()
            if tail == head:
                loop = _trace_loop(centers[tail], directions[tail], size * _DOTS_PER_CELL)
                yield Arrow(outcomes, pairs, "↺", loop, loop[:, loop.shape[1] // 2] + 3 * directions[tail][-1])
                continue
            # Opposite directions bend to opposite sides.
            bend = index + 0.5 if is_two_way else index - (len(members) - 1) / 2
            offsets = np.linspace(-1, 1, _FAN_SIZE) if len(outcomes) > 1 else [0]
            curves = [_trace_curve(centers[tail], centers[head], bend + offset) for offset in offsets]
            symbol = diagram.get_arrow(*(centers[head] - centers[tail]))
            yield Arrow(outcomes, pairs, symbol, np.hstack(curves), curves[-1][:, curves[-1].shape[1] // 2])


def _trace_curve(tail: Floats, head: Floats, bend: float) -> Floats:
    """Return the dots of a parabola from `tail` to `head`, which a positive `bend` takes to its left."""
    (dx, dy), fractions = head - tail, np.linspace(0, 1, 17)
    length = np.hypot(dx, dy)
    normal = np.array([dy, -dx]) / length * min(length / 3, 9) * bend
    points = tail[:, None] + np.outer((dx, dy), fractions) + np.outer(normal, 4 * fractions * (1 - fractions))
    return braille.interpolate_lines(points[:, :-1], points[:, 1:])


def _trace_loop(center: Floats, taken_directions: list[Floats], size: Floats) -> Floats:
    """Return the dots of a loop at `center` in `size` dots, away from `taken_directions`, which it extends."""

    def compute_cost(direction: Floats) -> float:
        end = center + direction * (2 * _LOOP_RADIUS + 2)
        is_outside = bool(((end < 0) | (end >= size)).any())
        return 4 * is_outside + max((direction @ taken / np.hypot(*direction) for taken in taken_directions), default=0)

    direction = min(_LOOP_DIRECTIONS, key=compute_cost)
    taken_directions.append(direction / np.hypot(*direction))
    angles = np.arctan2(-direction[1], -direction[0]) + np.linspace(0, 2 * np.pi, 48)
    return np.asarray(
        center[:, None] + _LOOP_RADIUS * (direction[:, None] + np.array([np.cos(angles), np.sin(angles)]))
    )


def _format_label(world: World, mdp: Mdp, arrow: Arrow, detail: _Detail) -> str:
    outcome, is_full = arrow.outcomes[0], detail is _Detail.FULL
    parts = [world.describe_action(mdp.actions[arrow.pairs[0]])[: diagram.MAX_NAME_LENGTH]]
    if len(arrow.pairs) > 1:
        parts = [f"{len(arrow.pairs)} actions"]
    probability, reward = mdp.probabilities[outcome], mdp.rewards[outcome]
    if probability < 1:
        parts.append(f"p={format_compact(probability)}" if is_full else f"{100 * probability:.3g}%")
    if detail < _Detail.NO_REWARDS and mdp.reward_deviations is not None and mdp.reward_deviations[outcome]:
        parts.append(
            f"{'+' * bool(reward > 0)}{format_compact(reward)}±{format_compact(mdp.reward_deviations[outcome])}"
        )
    elif detail < _Detail.NO_REWARDS and reward:
        text = "+" * bool(reward > 0) + format_compact(reward)
        parts.append(f"({text})" if is_full else text)
    return arrow.symbol + " " * is_full + " ".join(parts)


def _position_labels(arrows: list[Arrow], texts: list[str], used_mask: Bools) -> tuple[list[Label], float]:
    """Return a label for each of `arrows`, and their total cost: infinite if one finds no room near its arrow."""
    (height, width), labels, total_cost = used_mask.shape, {}, 0.0
    arrow_masks = np.zeros((len(arrows), height, width), np.bool_)
    for mask, arrow in zip(arrow_masks, arrows, strict=True):
        x, y = (np.rint(arrow.dots).astype(int) // _DOTS_PER_CELL[:, None]).clip(0, [[width - 1], [height - 1]])
        mask[y, x] = True
    arrow_counts = arrow_masks.sum(axis=0)
    for index in sorted(range(len(arrows)), key=lambda index: -len(texts[index])):
        if (length := cell_len(texts[index])) > width:
            return [], np.inf
        anchor_x, anchor_y = (arrows[index].anchor - (0.5, 1.5)) / _DOTS_PER_CELL
        rows, lefts = np.ogrid[:height, : width - length + 1]
        offsets = np.abs(lefts + (length - 1) / 2 - anchor_x)
        distances = np.hypot(2 * np.maximum(offsets - length / 2, 0), 4 * (rows - anchor_y))
        covered_counts = _sum_windows(arrow_counts - 0.25 * arrow_masks[index], length)
        costs = distances + offsets / 4 + covered_counts
        costs[(_sum_windows(used_mask, length) > 0) | (distances > _MAX_LABEL_DISTANCE)] = np.inf
        y, x = map(int, np.unravel_index(costs.argmin(), costs.shape))
        if np.isinf(costs[y, x]):
            return [], np.inf
        labels[index], total_cost = Label(x, y, texts[index]), total_cost + costs[y, x]
        used_mask[y, max(x - 1, 0) : x + length + 1] = True
    return [labels[index] for index in range(len(arrows))], total_cost


def _sum_windows(cells: Floats | Bools, length: int) -> Floats:
    sums = np.cumulative_sum(cells, axis=1, dtype=np.float64, include_initial=True)
    return np.asarray(sums[:, length:] - sums[:, :-length])
