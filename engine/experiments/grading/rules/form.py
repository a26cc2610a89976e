"""The choices by which implementations of an update differ, and the choices that are mistakes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

from gridq.engine.core.arrays import Floats
from gridq.engine.experiments.grading.mistakes import Finding, Mistake
from gridq.engine.experiments.grading.recording import Entry, Step

type NextValues = Callable[[Floats, Step, float], list[float]]
"""Maps a table, a step and epsilon to every value of the next state that the learner may have bootstrapped from."""


def read_maximum(table: Floats, step: Step, epsilon: float) -> list[float]:
    return [max(table[step.next_state].tolist())]


def read_next_action(table: Floats, step: Step, epsilon: float) -> list[float]:
    """After a truncation, a learner that selects its own next action never reveals it."""
    row = table[step.next_state].tolist()
    return row if step.next_action < 0 else [row[step.next_action]]


def read_expectation(table: Floats, step: Step, epsilon: float) -> list[float]:
    row = table[step.next_state].tolist()
    return [(1 - epsilon) * max(row) + epsilon * sum(row) / len(row)]


def _read_partial_expectation(table: Floats, step: Step, epsilon: float) -> list[float]:
    row = table[step.next_state]
    return [(1 - epsilon) * row.max() + epsilon * (row.sum() - row.max()) / len(row)]


def _read_nongreedy_expectation(table: Floats, step: Step, epsilon: float) -> list[float]:
    row = table[step.next_state]
    return [(1 - epsilon) * row.max() + epsilon * (row.sum() - row.max()) / (len(row) - 1)]


def _read_overweighted_ties(table: Floats, step: Step, epsilon: float) -> list[float]:
    row = table[step.next_state]
    return [(1 - epsilon) * row[row == row.max()].sum() + epsilon * row.mean()]


class EpisodeEnd(Enum):
    """What becomes of the steps that still await their update."""

    FLUSH = auto()
    DISCARD = auto()
    KEEP = auto()


class Order(Enum):
    """Of the updates that one step makes."""

    FORWARD = auto()
    BACKWARD = auto()
    BATCH = auto()
    """Each error is measured against the table as it was before the step."""


@dataclass(frozen=True, slots=True)
class Form:
    """One way to write an update. The defaults are correct."""

    alpha: float
    gamma: float
    epsilon: float
    options: Mapping[str, Any]
    """Those that only one rule has."""
    is_mistaken: bool = False
    """Whether it is tried only to explain a learner that has already failed."""
    read_next_values: NextValues = read_maximum
    bootstraps_terminal: bool = False
    bootstraps_truncation: bool = True
    bootstraps_within_episode: bool = True
    get_reward_weight: Callable[[float, int, int], float] = lambda gamma, index, count: gamma**index
    get_bootstrap_weight: Callable[[float, int], float] = lambda gamma, count: gamma**count
    discounts_old_value: bool = False
    scales_reward: bool = False
    blend_values: Callable[[float, float, float], float] = lambda old, target, alpha: old + alpha * (target - old)
    get_entries: Callable[[Entry, Step], list[Entry]] = lambda entry, step: [entry]
    """Maps the entry that is due to those that are written."""
    reads_written_entry: bool = True
    assigns_terminal_reward: bool = False
    averages_samples: bool = False


class Fault(NamedTuple):
    finding: Finding
    changes: Mapping[str, Any]
    """To the fields or options of a `Form`."""


def make_fault(mistake: Mistake, message: str, **changes: Any) -> Fault:
    """Return the fault called `mistake`, which `message` describes and `changes` to a form reproduce."""
    return Fault(Finding(mistake, message), changes)


def _make_next_value_fault(
    source: str, read_next_values: NextValues, mistake: Mistake = Mistake.WRONG_NEXT_VALUE
) -> Fault:
    return make_fault(mistake, f"It bootstraps from {source}.", read_next_values=read_next_values)


TERMINAL_FAULT = make_fault(
    Mistake.TERMINAL_BOOTSTRAP,
    "It bootstraps from a terminal state. When transition.terminated is true, the next value is 0.",
    bootstraps_terminal=True,
)
TRUNCATION_FAULT = make_fault(
    Mistake.TRUNCATION_AS_TERMINAL,
    "It treats truncation as termination. At a step limit the next state still has a value: bootstrap from it.",
    bootstraps_truncation=False,
)
NO_BOOTSTRAP_FAULTS = (
    make_fault(Mistake.WRONG_NEXT_VALUE, "Its target has no next value.", get_bootstrap_weight=lambda *_: 0),
    make_fault(Mistake.TERMINAL_BOOTSTRAP, "It bootstraps only from terminal states: its condition is inverted.",
               bootstraps_terminal=True, bootstraps_truncation=False, bootstraps_within_episode=False),
)  # fmt: skip
TARGET_FAULTS = (
    TERMINAL_FAULT,
    *NO_BOOTSTRAP_FAULTS,
    make_fault(Mistake.MISSING_DISCOUNT, "Its target does not use gamma.",
               get_reward_weight=lambda *_: 1, get_bootstrap_weight=lambda *_: 1),
    make_fault(Mistake.MISPLACED_DISCOUNT, "It discounts the first reward too, as in γ (R + next value).",
               get_reward_weight=lambda gamma, index, count: gamma ** (index + 1)),
    make_fault(Mistake.MISPLACED_DISCOUNT, "It discounts the reward instead of the next value.",
               get_reward_weight=lambda gamma, index, count: gamma, get_bootstrap_weight=lambda *_: 1),
    make_fault(Mistake.MISPLACED_DISCOUNT, "It discounts the old value too, as in γ (next value − old value).",
               discounts_old_value=True),
    make_fault(Mistake.WRONG_SIGN, "It subtracts the next value from the reward.",
               get_bootstrap_weight=lambda gamma, count: -(gamma**count)),
    make_fault(Mistake.WRONG_SIGN, "It negates the reward.",
               get_reward_weight=lambda gamma, index, count: -(gamma**index)),
    make_fault(Mistake.WRONG_SIGN, "It moves away from the target. The error is target − old value, and is added.",
               blend_values=lambda old, target, alpha: old - alpha * (target - old)),
    make_fault(Mistake.WRONG_SIGN, "It adds the old value to the target. The error is target − old value.",
               blend_values=lambda old, target, alpha: old + alpha * (target + old)),
    make_fault(Mistake.WRONG_OLD_VALUE, "It adds α × target, without subtracting the old value from the target.",
               blend_values=lambda old, target, alpha: old + alpha * target),
    make_fault(Mistake.WRONG_OLD_VALUE, "It assigns α × error, instead of adding that to the old value.",
               blend_values=lambda old, target, alpha: alpha * (target - old)),
    make_fault(Mistake.WRONG_OLD_VALUE, "It writes α × target, and keeps nothing of the old value.",
               blend_values=lambda old, target, alpha: alpha * target),
    make_fault(Mistake.WRONG_OLD_VALUE, "It adds the new value to the old one. Assign it with =, not +=.",
               blend_values=lambda old, target, alpha: 2 * old + alpha * (target - old)),
    make_fault(Mistake.WRONG_STEP_SIZE, "Alpha multiplies only the reward. Put the whole error in parentheses.",
               blend_values=lambda old, target, alpha: target, scales_reward=True),
    make_fault(Mistake.WRONG_STEP_SIZE, "It does not use alpha: its step size is 1.",
               blend_values=lambda old, target, alpha: target),
    make_fault(Mistake.WRONG_STEP_SIZE, "It exchanges α and 1 − α. The target has the weight α.",
               blend_values=lambda old, target, alpha: target + alpha * (old - target)),
)  # fmt: skip
RETURN_FAULTS = (
    make_fault(Mistake.MISSING_DISCOUNT, "It does not discount the rewards of its return.",
               get_reward_weight=lambda *_: 1),
    make_fault(Mistake.MISSING_DISCOUNT, "It does not discount the next value by γⁿ.",
               get_bootstrap_weight=lambda *_: 1),
    make_fault(Mistake.MISPLACED_DISCOUNT, "It discounts the next value by γ, instead of γⁿ after n rewards.",
               get_bootstrap_weight=lambda gamma, count: gamma),
    make_fault(Mistake.MISPLACED_DISCOUNT, "It discounts the next value by γⁿ⁻¹, instead of γⁿ after n rewards.",
               get_bootstrap_weight=lambda gamma, count: gamma ** (count - 1)),
    make_fault(Mistake.MISPLACED_DISCOUNT, "It discounts the first reward most. The kth reward has the weight γᵏ⁻¹.",
               get_reward_weight=lambda gamma, index, count: gamma ** (count - 1 - index)),
)  # fmt: skip
"""Those that need a target of several rewards."""
NEXT_STATE_FAULTS = (
    _make_next_value_fault("the current state, instead of next_state",
                           lambda table, step, _: [table[step.state].max()], Mistake.WRONG_ENTRY),
)  # fmt: skip
NEXT_ACTION_FAULTS = (
    _make_next_value_fault("the best next action, as Q-learning does", read_maximum, Mistake.OTHER_ALGORITHM),
    _make_next_value_fault("the action that it takes next, as SARSA does", read_next_action, Mistake.OTHER_ALGORITHM),
    _make_next_value_fault("the policy's mean, as Expected SARSA does", read_expectation, Mistake.OTHER_ALGORITHM),
    _make_next_value_fault("the next state's entry for the action just taken",
                           lambda table, step, _: [table[step.next_state, step.action]], Mistake.WRONG_ENTRY),
    _make_next_value_fault("the index of the best action (argmax), instead of a value",
                           lambda table, step, _: [table[step.next_state].argmax()]),
    _make_next_value_fault("the worst next action", lambda table, step, _: [table[step.next_state].min()]),
    _make_next_value_fault("the unweighted mean of the next actions",
                           lambda table, step, _: [table[step.next_state].mean()]),
    _make_next_value_fault("a mean that gives the greedy action 1 − ε, instead of 1 − ε + ε / actions",
                           _read_partial_expectation),
    _make_next_value_fault("a mean that shares ε among the other actions, instead of among all of them",
                           _read_nongreedy_expectation),
    _make_next_value_fault("a maximum that is never below 0. Start the search at the first action's value",
                           lambda table, step, _: [table[step.next_state].max(initial=0)]),
    _make_next_value_fault("a mean that gives each tied greedy action the whole of 1 − ε", _read_overweighted_ties),
    _make_next_value_fault("one next action, but not always the one that the rule requires",
                           lambda table, step, _: table[step.next_state].tolist()),
)  # fmt: skip
"""Those that need a table of Q. The last one covers several of the others."""
