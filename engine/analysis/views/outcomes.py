"""Every outcome of one action, and the expectation that its action value is."""

from collections import defaultdict
from typing import NamedTuple

from gridq.engine.analysis.table import Table
from gridq.engine.analysis.views.base import Presentation
from gridq.engine.analysis.views.values import LearnedValuesView
from gridq.engine.core.mdp import Termination
from gridq.engine.worlds.base import Layout


class OutcomesView(LearnedValuesView):
    name = "outcomes"
    title = "What an action can lead to"
    presentation = Presentation.OUTCOMES
    layouts = frozenset(Layout)


class Outcome(NamedTuple):
    executed_action: int
    next_state: int
    probability: float
    target: float
    """r + gamma V(s')."""


def list_outcomes(table: Table, pair: int) -> list[Outcome]:
    """Return the outcomes of `pair`, valued by `table`. Those that differ only in their probability are merged."""
    mdp, probabilities = table.mdp, defaultdict[tuple[int, int, float], float](float)
    for index in mdp.get_outcomes(pair):
        next_state = int(mdp.next_states[index])
        next_value = table.state_values[next_state] if mdp.terminations[index] == Termination.NONE else 0
        target = float(mdp.rewards[index] + mdp.discount_sign * table.problem.settings.gamma * next_value)
        probabilities[int(mdp.executed_actions[index]), next_state, target] += float(mdp.probabilities[index])
    return [Outcome(action, state, total, target) for (action, state, target), total in probabilities.items()]


def compute_expected_target(outcomes: list[Outcome]) -> float:
    """Return the probability-weighted mean of the targets of `outcomes`."""
    return sum(outcome.probability * outcome.target for outcome in outcomes if outcome.probability)
