"""One state's Bellman backup in a planner's current sweep, term by term."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from gridq.engine.core.arrays import Floats, Ints
from gridq.engine.core.mdp import Mdp
from gridq.engine.planners.base import Planner
from gridq.engine.planners.equations import Equations
from gridq.engine.solvers.bellman import TIE_TOLERANCE

_MAX_LISTED_COUNT = 12
"""Of actions, and of each one's outcomes."""


class BackupKind(Enum):
    MAXIMUM = auto()
    MEAN = auto()
    """Over a policy's actions."""
    IMPROVEMENT = auto()
    """It selects an action, and writes no value."""


class OutcomeTerm(NamedTuple):
    probability: float
    reward: float
    next_state: int | None
    """None if the episode ends."""
    next_value: float


class ActionTerm(NamedTuple):
    action: int | None
    """An index into the world's `action_names`, or None for stopping."""
    value: float
    weight: float
    """Its probability in a mean."""
    is_best: bool
    expected_reward: float = 0.0
    expected_next_value: float = 0.0
    outcomes: tuple[OutcomeTerm, ...] = ()
    """The most probable ones first."""
    outcome_count: int = 0


class Backup(NamedTuple):
    state: int
    kind: BackupKind
    is_done: bool
    """False if the sweep has yet to reach `state`."""
    discount: float
    old_value: float
    new_value: float
    actions: list[ActionTerm]
    """The best or the most probable ones first."""
    action_count: int
    best_count: int
    """The actions that tie for the maximum."""
    read_states: Ints
    old_actions: list[int]
    """Those that the policy could take before an improvement."""
    new_actions: list[int]


def describe_backup(
    planner: Planner, mdp: Mdp, selected_state: int | None, uses_latest_values: bool = False
) -> Backup | None:
    """Return the backup by `planner` on `mdp` of `selected_state`; by default the last one, or else the first.

    It is that of the current sweep or, if `uses_latest_values`, of a sweep that begins now.
    """
    states, position = planner.states, int(planner.v.position[0])
    if not len(states):
        return None
    state = int(states[max(position - 1, 0)])
    if selected_state is not None and selected_state < mdp.state_count and mdp.has_actions[selected_state]:
        state = selected_state
    values = planner.v.current if uses_latest_values else planner.v.previous
    if planner.in_place:
        values = np.concat([planner.v.current[:state], values[state:]])
    equations, averaged, improved = planner.equations, planner.get_averaged_policy(), planner.get_improved_policy()
    pairs = np.array(mdp.get_pairs(state))
    weights = np.ones(len(pairs)) if averaged is None else averaged[pairs]
    action_values, next_values, read_states = _compute_expectations(equations, pairs, weights, values)

    if averaged is None:
        kind = BackupKind.IMPROVEMENT if improved else BackupKind.MAXIMUM
        new_value = float(max(action_values.max(), equations.stop_values[state]))
        is_best = np.isclose(action_values, new_value, TIE_TOLERANCE, 0) & np.isfinite(action_values)
        order, stops = (
            np.argsort(np.where(is_best, -np.inf, -action_values), kind="stable"),
            new_value > max(action_values),
        )
    else:
        kind, is_best = BackupKind.MEAN, np.zeros(len(pairs), np.bool_)
        order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
        new_value, stops = float(weights[order] @ action_values[order]), not len(order)
    columns = mdp.actions[pairs], action_values, weights, is_best, mdp.expected_rewards[pairs], next_values
    terms = [
        ActionTerm._make(
            [*(each[index].item() for each in columns), *_list_outcomes(equations, mdp, pairs[index], values)]
        )
        for index in order[:_MAX_LISTED_COUNT]
    ]
    is_done = bool(np.searchsorted(states, state) < position) and (
        kind is BackupKind.IMPROVEMENT or not uses_latest_values
    )
    old_actions, new_actions = [], []
    if improved:
        old_actions, new_actions = (
            mdp.actions[pairs][each[pairs] > 0].tolist() for each in (improved.previous, improved.probabilities)
        )
    return Backup(
        state,
        kind,
        is_done,
        equations.discount,
        float(values[state]),
        new_value,
        [ActionTerm(None, 0.0, 1.0, averaged is None)] * bool(stops) + terms,
        len(order) + bool(stops),
        int(is_best.sum()),
        read_states,
        old_actions,
        new_actions,
    )


def _compute_expectations(
    equations: Equations, pairs: Ints, weights: Floats, values: Floats
) -> tuple[Floats, Floats, Ints]:
    """Return the action value and the mean next value of each of one state's `pairs`, and the states that they read.

    A pair whose entry in `weights` is 0 reads none.
    """
    offsets = equations.transition_offsets[pairs[0] : pairs[-1] + 2].astype(np.int64)
    outcomes = slice(offsets[0], offsets[-1])
    indices = equations.value_indices[outcomes]
    next_values = np.add.reduceat(equations.probabilities[outcomes] * values[indices], offsets[:-1] - offsets[0])
    is_finite = np.isfinite(next_values)
    action_values = equations.expected_rewards[pairs] + equations.discount * np.where(is_finite, next_values, 0)
    is_read = np.repeat(weights > 0, np.diff(offsets)) & (indices < len(values) - 1)
    return np.where(is_finite, action_values, next_values), next_values, np.unique(indices[is_read])


def _list_outcomes(equations: Equations, mdp: Mdp, pair: int, values: Floats) -> tuple[tuple[OutcomeTerm, ...], int]:
    """Return the most probable outcomes of `pair` and the count of all. Those that agree in every respect merge."""
    outcomes, probabilities = slice(*mdp.transition_offsets[pair : pair + 2].tolist()), dict[tuple[int, float], float]()
    columns = (array[outcomes].tolist() for array in (equations.value_indices, mdp.rewards, mdp.probabilities))
    for index, reward, probability in zip(*columns, strict=True):
        if probability > 0:
            probabilities[index, reward] = probabilities.get((index, reward), 0) + probability
    listed = sorted(probabilities.items(), key=lambda item: -item[1])[:_MAX_LISTED_COUNT]
    terms = (
        OutcomeTerm(probability, reward, index if index < mdp.state_count else None, float(values[index]))
        for (index, reward), probability in listed
    )
    return tuple(terms), len(probabilities)
