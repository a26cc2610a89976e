"""The two policies that sample an environment. Random actions would seldom reach a distant goal."""

import random
from collections import Counter
from collections.abc import Mapping

import numpy as np

from gridq.engine.worlds.table import TransitionTable
from gridq.engine.worlds.transitions import find_group_starts

_GAMMA = 0.99
_MAX_SWEEP_COUNT = 200


def compute_greedy_actions(table: TransitionTable) -> dict[int, int]:
    """Return a nearly optimal action for each state of `table`, without loading the compiled solver."""
    rows, values = table.transitions, np.zeros(len(table.start_probabilities))
    pair_starts = find_group_starts(rows["state"], rows["action"])
    pair_states, next_states = rows["state"][pair_starts], rows["next_state"].astype(np.intp)
    state_starts = find_group_starts(pair_states)
    rewards, weights = rows["probability"] * rows["reward"], _GAMMA * rows["probability"] * ~rows["terminated"]
    for _ in range(_MAX_SWEEP_COUNT):
        action_values = np.add.reduceat(rewards + weights * values[next_states], pair_starts)
        values[pair_states[state_starts]] = np.maximum.reduceat(action_values, state_starts)
    greedy_rows = rows[pair_starts[action_values == values[pair_states]]]
    return dict(greedy_rows[["state", "action"]].tolist())


class CoveragePolicy:
    """Heads for the pairs that it has tried least, by real-time dynamic programming on a count bonus."""

    def __init__(self, table: TransitionTable) -> None:
        self._successors: dict[int, dict[int, list[tuple[float, int]]]] = {}
        for state, action, probability, next_state, _, terminated in table.transitions.tolist():
            successors = self._successors.setdefault(state, {}).setdefault(action, [])
            if not terminated and next_state != state:
                successors.append((_GAMMA * probability, next_state))
        self._values = [float(state in self._successors) for state in range(len(table.start_probabilities))]
        self._counts: Counter[tuple[int, int]] = Counter()
        self._rng = random.Random(0)

    def select_action(self, state: int) -> int:
        """Return an action for `state`, which must have one, and count it as tried."""
        scores: Mapping[int, float] = {
            action: max(
                1 / (1 + self._counts[state, action]),
                sum([weight * self._values[next_state] for weight, next_state in successors]),
            )
            for action, successors in self._successors[state].items()
        }
        self._values[state] = best_score = max(scores.values())
        action = self._rng.choice([action for action, score in scores.items() if score == best_score])
        self._counts[state, action] += 1
        return action
