"""The softmax policy of a table, and the table that an on-policy learner reaches by acting on it."""

from typing import NamedTuple

import numpy as np

from gridq.engine.core.arrays import Floats
from gridq.engine.core.errors import NoAnswer
from gridq.engine.core.mdp import Mdp
from gridq.engine.solvers.bellman import compute_action_values
lazy from gridq.engine.solvers.exact import evaluate_policy

_MAX_ITERATION_COUNT, _TOLERANCE = 400, 1e-9


class SoftmaxPolicy(NamedTuple):
    """The policy that is the softmax of its own action values."""

    temperature: float


def compute_softmax(mdp: Mdp, action_values: Floats, temperature: float) -> Floats:
    """Return the probability of each pair of `mdp`, in proportion to exp(`action_values` / `temperature`)."""
    finite_values = np.nan_to_num(action_values, nan=-1e300, posinf=1e300, neginf=-1e300)
    differences = finite_values - mdp.reduce_by_state(np.maximum, finite_values, 0)[mdp.pair_states]
    with np.errstate(over="ignore"):
        weights = np.exp(differences / max(temperature, 1e-300))
    probabilities: Floats = weights / mdp.reduce_by_state(np.add, weights, 1)[mdp.pair_states]
    return probabilities


def solve_softmax(mdp: Mdp, gamma: float, temperature: float, optimal_action_values: Floats) -> Floats:
    """Return the state values on `mdp`, at discount `gamma`, of the `SoftmaxPolicy` at `temperature`.

    There can be several such policies. This is the one that damped iteration reaches from `optimal_action_values`.
    """
    probabilities = compute_softmax(mdp, optimal_action_values, temperature)
    damping, previous_size = 1.0, np.inf
    for _ in range(_MAX_ITERATION_COUNT):
        values = evaluate_policy(mdp, gamma, probabilities)
        change = compute_softmax(mdp, compute_action_values(mdp, gamma, values), temperature) - probabilities
        if (size := np.abs(change).max(initial=0)) <= _TOLERANCE:
            return values
        damping = max(damping / 2, 0.1) if size >= previous_size else damping
        probabilities, previous_size = probabilities + damping * change, size
    raise NoAnswer(f"no softmax policy was found that agrees with its own values; change temperature {temperature:g}")
