"""The rules by which a learner of Q selects actions (Sutton and Barto, sections 2.2, 2.7 and 2.8).

Each takes the table `q`, the step's `context` and a `state`. The loop is compiled for the rule in use.
"""

import math
from typing import NamedTuple

from gridq.engine.core.jit import jitable, jitable_methods, to_signed
from gridq.engine.core.schedule import Schedule
from gridq.engine.learners.context import Context
from gridq.engine.learners.tables import ActionValues
from gridq.engine.settings import parsers
from gridq.engine.settings.common import EPSILON
from gridq.engine.settings.specs import Setting, SettingGroup, Settings

EPSILON_GREEDY, SOFTMAX, UCB = "epsilon-greedy", "softmax", "ucb"
EXPLORATION = Setting(
    "exploration", SettingGroup.LEARNING, parsers.make_choice_parser(EPSILON_GREEDY, SOFTMAX, UCB), EPSILON_GREEDY,
    "How actions are selected.", "epsilon-greedy, or the rule whose setting is given",
)  # fmt: skip
TEMPERATURE = Setting(
    "temperature", SettingGroup.LEARNING, parsers.UNBOUNDED_SCHEDULE, Schedule(1.0),
    "For softmax: an action's probability is proportional to exp(Q / temperature).",
)  # fmt: skip
UCB_C = Setting("ucb_c", SettingGroup.LEARNING, parsers.MAGNITUDE, 2.0, "For ucb: the weight of the bonus √(ln t / N).")
RULE_SETTINGS = frozendict({EPSILON_GREEDY: EPSILON, SOFTMAX: TEMPERATURE, UCB: UCB_C})
EXPLORATION_PARAMETERS = (EXPLORATION, *RULE_SETTINGS.values())


@jitable_methods
class EpsilonGreedy(NamedTuple):
    """A random action with probability `context.epsilon`, and otherwise a greedy one."""

    padding: int = 0  # numba cannot pass an empty tuple.

    def choose_action(self, q: ActionValues, context: Context, state: int) -> int:
        # One random number makes both decisions: it is rescaled to [0, 1) within its side of epsilon.
        epsilon, uniform = context.epsilon, context.action_uniform
        if uniform < epsilon:
            return select_uniform(q, state, uniform / epsilon)
        return q.argmax(state, (uniform - epsilon) / (1 - epsilon))

    def is_exploring(self, q: ActionValues, context: Context, state: int, action: int) -> bool:
        return context.action_uniform < context.epsilon

    def compute_expected_value(self, q: ActionValues, context: Context, state: int) -> float:
        if context.epsilon == 0:
            return q.max(state)
        return (1 - context.epsilon) * float(q.maxima[state]) + context.epsilon * q.mean(state)


@jitable_methods
class Softmax(NamedTuple):
    """The Boltzmann distribution over Q. `context.epsilon` carries the temperature."""

    padding: int = 0

    def choose_action(self, q: ActionValues, context: Context, state: int) -> int:
        count, total = q.count_actions(state), 0.0
        for action in range(count):
            total += compute_softmax_weight(q, state, action, context.epsilon)
        remainder = context.action_uniform * total
        for action in range(count - 1):
            remainder -= compute_softmax_weight(q, state, action, context.epsilon)
            if remainder < 0:
                return action
        return count - 1

    def is_exploring(self, q: ActionValues, context: Context, state: int, action: int) -> bool:
        return not q.is_greedy(state, action)

    def compute_expected_value(self, q: ActionValues, context: Context, state: int) -> float:
        total, weighted_total = 0.0, 0.0
        for action in range(max(q.count_actions(state), 1)):
            weight = compute_softmax_weight(q, state, action, context.epsilon)
            total, weighted_total = total + weight, weighted_total + weight * q[state, action]
        return weighted_total / total if total > 0 else math.nan


@jitable_methods
class UpperConfidenceBound(NamedTuple):
    """The action with the largest Q + c √(ln t / N), where t counts the state's visits. Untried actions go first."""

    bonus_weight: float

    def choose_action(self, q: ActionValues, context: Context, state: int) -> int:
        visit_count = 1
        for action in range(q.count_actions(state)):
            visit_count += to_signed(context.action_visit_counts[q.get_pair(state, action)])
        log_visit_count, uniform = math.log(visit_count), context.action_uniform
        best_action, best_bound, tie_count = 0, -math.inf, 0
        for action in range(q.count_actions(state)):
            count = to_signed(context.action_visit_counts[q.get_pair(state, action)])
            bound = q[state, action] + compute_ucb_bonus(self.bonus_weight, log_visit_count, count)
            if bound > best_bound:
                best_action, best_bound, tie_count = action, bound, 1
            elif bound == best_bound:  # Reservoir sampling, which reuses the fraction of the random number.
                tie_count += 1
                best_action = action if uniform * tie_count < 1 else best_action
                uniform = uniform * tie_count % 1
        return best_action

    def is_exploring(self, q: ActionValues, context: Context, state: int, action: int) -> bool:
        return not q.is_greedy(state, action)

    def compute_expected_value(self, q: ActionValues, context: Context, state: int) -> float:
        return q[state, self.choose_action(q, context, state)]


type ExplorationRule = EpsilonGreedy | Softmax | UpperConfidenceBound


def create_rule(settings: Settings) -> ExplorationRule:
    """Return the rule that `settings` select."""
    if settings.exploration == UCB:
        return UpperConfidenceBound(settings.ucb_c)
    return Softmax() if settings.exploration == SOFTMAX else EpsilonGreedy()


@jitable
def select_uniform(q: ActionValues, state: int, uniform: float) -> int:
    """Return any legal action of `state` in `q`, selected by the random number `uniform`."""
    return to_signed(uniform * q.count_actions(state))


@jitable
def compute_ucb_bonus(weight: float, log_visit_count: float, count: int) -> float:
    """Return the bonus of an action tried `count` times in a state with `log_visit_count`, scaled by `weight`."""
    return weight * math.sqrt(log_visit_count / count) if count else math.inf


@jitable
def compute_softmax_weight(q: ActionValues, state: int, action: int, temperature: float) -> float:
    """Return exp(Q / `temperature`) for `state` and `action` in `q`, relative to that of the best action."""
    difference = q[state, action] - float(q.maxima[state])
    if temperature == 0:
        return 1.0 if difference == 0 else 0.0
    return math.exp(difference / temperature)
