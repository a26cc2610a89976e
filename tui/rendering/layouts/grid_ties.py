"""All the greedy actions of a cell in an exact table, where several tie."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gridq.engine.analysis.table import Table
from gridq.engine.core.arrays import Array, Bools, Ints
from gridq.tui.rendering.layouts.grid_symbols import CellFeatures, get_arrows
from gridq.tui.rendering.palette import Color
from gridq.tui.rendering.scene import Scene

_ARROW_ORDER = "←◄↖◤↙◣↑▲○●↓▼↗◥↘◢→►"
"""From left to right, so that neighboring arrows point apart."""
_DIRECTION_BITS = {arrow: 1 << index % 4 for index, arrow in enumerate("↓→↑←▼►▲◄")}
_JUNCTIONS = " ↓→┌↑↕└├←┐↔┬┘┤┴┼"
"""One character with an arm in each direction, indexed by the sum of `_DIRECTION_BITS`."""


class TieGroup(NamedTuple):
    """Cells that are labeled alike."""

    mask: Bools
    letter: str
    arrows: list[str]


def group_ties(scene: Scene, states: Ints, features: CellFeatures, symbols: Array) -> Iterator[TieGroup]:
    """Yield those of `states` in `scene`, which have `features` and `symbols`, where several actions are greedy.

    A learner's ties are accidents, so there are none. Nor are there where a running planner prefers no action yet.
    """
    frame, field = scene.frame, scene.frame.field
    if field is None or (table := field.table) is None:
        return
    if table.value_function.learned_mask is not None and not frame.problem.learner_class.is_planner:
        return
    action_bits = _find_greedy_actions(table, states)
    mask = (np.bitwise_count(action_bits) > 1) & ~np.isnan(field.values[states])
    mask &= (features.colors != Color.HOLE) & ~np.isin(symbols, list("◆×"))
    if frame.progress and table is frame.table:
        mask &= table.value_function.preference_mask[states]
    if not mask.any():
        return
    path_actions = np.where(features.path_mask, table.mdp.actions[table.policy[states]], -1)
    keys = (action_bits << 5 | path_actions + 1) << 21 | features.letters.view(np.uint32)
    arrows, solid_arrows = (get_arrows(table.problem.world, scene.view_state.axes, each) for each in (False, True))
    for key in np.unique(keys[mask]):
        group_mask = mask & (keys == key)
        first = int(group_mask.argmax())
        tied = [
            solid_arrows[action] if action == path_actions.flat[first] else arrow
            for action, arrow in enumerate(arrows)
            if action_bits.flat[first] >> action & 1
        ]
        yield TieGroup(group_mask, str(features.letters.flat[first]).strip(), tied)


def _find_greedy_actions(table: Table, states: Ints) -> Ints:
    """Return, for each of `states`, an integer with a bit set for each greedy action of `table`."""
    mdp, action_bits = table.mdp, np.zeros(states.shape, np.int64)
    action_counts = mdp.action_counts[states]
    for offset in range(action_counts.max(initial=0)):
        has_pair = offset < action_counts
        pairs = mdp.action_offsets[states[has_pair]] + offset
        action_bits[has_pair] |= (table.greedy_mask[pairs] & np.isfinite(table.action_values[pairs])) << mdp.actions[
            pairs
        ]
    return action_bits


def count_most_ties(table: Table) -> int:
    """Return the largest number of greedy actions that any state of `table` has."""
    is_greedy = table.greedy_mask & np.isfinite(table.action_values)
    return int(table.mdp.reduce_by_state(np.add, is_greedy.astype(np.int8), 0).max())


def join_arrows(arrows: Sequence[str], max_length: int) -> str:
    """Return `arrows` in at most `max_length` characters: all of them, or one junction, or else the first few."""
    text = "".join(sorted(arrows, key=_ARROW_ORDER.find))
    if len(text) <= max_length:
        return text
    if all(arrow in _DIRECTION_BITS for arrow in arrows):
        return _JUNCTIONS[sum(_DIRECTION_BITS[arrow] for arrow in arrows)]
    return text[: max_length - 1] + "…"
