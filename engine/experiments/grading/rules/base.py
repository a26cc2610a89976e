"""A rule is a hypothesis about a learner, which each recorded step either fits or contradicts."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from itertools import product
from typing import Any, ClassVar, NamedTuple

import numpy as np

from gridq.engine.core.arrays import Bools, Floats
from gridq.engine.experiments.grading.mistakes import Finding, Mistake
from gridq.engine.experiments.grading.recording import Entry, Recording, Step
from gridq.engine.experiments.grading.rules.form import (
    NEXT_ACTION_FAULTS,
    NEXT_STATE_FAULTS,
    TARGET_FAULTS,
    Fault,
    Form,
    make_fault,
)

type Options = dict[str, Sequence[Any]]
"""The values that a correct learner may have, for fields and options of a `Form`. The built-in learner's are first."""

_RELATIVE_TOLERANCE = 1e-6
"""Allows arithmetic in single precision."""


class Update(NamedTuple):
    entry: Entry
    template: str
    """A format string for `terms`."""
    terms: tuple[float, ...]
    new_value: float


class Difference(NamedTuple):
    step: Step
    entry: Entry
    old_value: float
    written_value: float
    expected_value: float
    updates: list[Update]
    """Those that were expected for the entry, in order."""
    are_alternatives: bool = False
    """Whether any one of `updates` would have been right."""


class Target(NamedTuple):
    reward_sum: float
    discount: float
    next_value: float

    @property
    def value(self) -> float:
        return self.reward_sum + self.discount * self.next_value


def list_entries(mask: Bools) -> list[Entry]:
    """Return the entries of a table where `mask` is true."""
    return [(state, action) for state, action in np.argwhere(mask).tolist()]


def get_tolerance(table: Floats) -> float:
    """Return the largest difference from a value of `table` that counts as rounding."""
    return _RELATIVE_TOLERANCE * (1 + float(np.abs(table).max()))


class Arithmetic:
    """The parts of an update, in one `Form`."""

    def __init__(self, form: Form) -> None:
        self.form = form

    def bootstraps_from(self, step: Step) -> bool:
        """Return whether the target of `step` includes a value of its next state."""
        if step.terminated:
            return self.form.bootstraps_terminal
        return self.form.bootstraps_truncation if step.truncated else self.form.bootstraps_within_episode

    def list_next_values(self, table: Floats, step: Step) -> list[float]:
        """Return each value in `table` that the target of `step` may bootstrap from."""
        return self.form.read_next_values(table, step, self.form.epsilon) if self.bootstraps_from(step) else [0.0]

    def compute_target(self, steps: Sequence[Step], next_value: float) -> Target:
        """Return the target made of the rewards of `steps`, followed by `next_value`."""
        form, count = self.form, len(steps)
        rewards = (form.get_reward_weight(form.gamma, index, count) * step.reward for index, step in enumerate(steps))
        return Target(sum(rewards), form.get_bootstrap_weight(form.gamma, count), next_value)

    def compute_update(self, entry: Entry, old_value: float, target: Target, alpha: float) -> Update:
        """Return the update that moves `entry` from `old_value` toward `target`, with step size `alpha`."""
        form = self.form
        value = target.value + (1 - form.gamma) * old_value * form.discounts_old_value
        value += (alpha - 1) * target.reward_sum * form.scales_reward
        terms = old_value, alpha, *target
        return Update(entry, "{0} + {1} × ({2} + {3} × {4} − {0})", terms, form.blend_values(old_value, value, alpha))


class Rule(Arithmetic, ABC):
    faults: ClassVar[tuple[Fault, ...]] = ()
    """Those beyond the faults of any target."""
    has_next_value_faults: ClassVar[bool] = True
    reads_own_tables: ClassVar[bool] = False
    """Whether it needs `Step.own_tables`."""

    def __init__(self, recording: Recording, form: Form) -> None:
        """Begin to compare `recording` with this rule in the given `form`."""
        super().__init__(form)
        self.recording, self.options = recording, form.options
        self.has_actions, self.warm_up_count = recording.problem.mdp.has_actions, recording.warm_up_count

    @classmethod
    def list_options(cls, recording: Recording) -> Options:
        """Return the choices that are open to the learner of `recording`."""
        return {}

    @classmethod
    def list_faults(cls, recording: Recording) -> list[Fault]:
        """Return the mistakes that the learner of `recording` might have made."""
        faults, settings = [*TARGET_FAULTS, *cls.faults], recording.problem.settings
        if cls.has_next_value_faults:
            faults += [*NEXT_STATE_FAULTS, *NEXT_ACTION_FAULTS * recording.has_action_values]
        faults += list_hard_coded_faults(recording, "alpha", "gamma", "epsilon")
        message = "It uses {:g} instead of context.alpha, and {:g} instead of context.gamma."
        for alpha, gamma in product(recording.numbers, repeat=2):
            if 0 < alpha < 1 and 0.5 <= gamma <= 1:
                faults += [
                    make_fault(Mistake.HARD_CODED_SETTING, message.format(alpha, gamma), alpha=alpha, gamma=gamma)
                ]
        exchanged = {"alpha": settings.gamma, "gamma": settings.alpha.limit}
        return [*faults, make_fault(Mistake.WRONG_STEP_SIZE, "It exchanges alpha and gamma.", **exchanged)]

    @abstractmethod
    def compare_step(self, step: Step) -> Difference | None:
        """Return how `step`, the next of the recording, contradicts this rule; None if it fits."""

    def check_totals(self) -> Finding | None:
        """Return what is wrong with a recording whose every step fits."""
        return None

    def check_convergence(self) -> Finding | None:
        """Return what is wrong with the last table of a recording that should have converged."""
        return None

    def get_action_probabilities(self, step: Step) -> Floats | None:
        """Return the behavior policy at `step` if the update depends on it, and otherwise None."""
        return None


def list_hard_coded_faults(recording: Recording, *names: str) -> list[Fault]:
    """Return a fault for each number in the learner of `recording` that could replace one of the settings `names`."""
    return [
        make_fault(Mistake.HARD_CODED_SETTING, f"It uses {number:g} instead of context.{name}.", **{name: number})
        for name in names
        for number in recording.numbers
        if 0 < number < 1
    ]


class Prediction(NamedTuple):
    updates: list[Update]
    memory: Any
    """What the learner would remember afterward. It is hashable."""


class TableRule(Rule):
    """Predicts the whole table after a step from the table before it, however many writes the learner makes."""

    initial_memory: ClassVar[Hashable] = None

    def __init__(self, recording: Recording, form: Form) -> None:
        super().__init__(recording, form)
        self.memories: dict[Any, None] = {self.initial_memory: None}

    @abstractmethod
    def predict_step(self, step: Step, memory: Any) -> Iterator[Prediction]:
        """Yield each result that `step` may have, for a learner that remembers `memory`."""

    def skip_step(self, step: Step) -> None:
        """Pass over `step`, which belongs to the warm-up. That ends with an episode."""

    def compare_step(self, step: Step) -> Difference | None:
        if step.number <= self.warm_up_count:
            self.skip_step(step)
            return None
        predictions = [*self.predict_step(step, memory) for memory in self.memories]
        differences = [compare_tables(step, each.updates, self.has_actions) for each in predictions]
        self.memories = {each.memory: None for each, found in zip(predictions, differences, strict=True) if not found}
        return None if self.memories else differences[0]


def apply_updates(table: Floats, updates: Sequence[Update]) -> Floats:
    """Return a copy of `table` after `updates`."""
    table = table.copy()
    for update in updates:
        table[update.entry] = update.new_value
    return table


def compare_tables(step: Step, updates: Sequence[Update], state_mask: Bools) -> Difference | None:
    """Return the first entry, among the states in `state_mask`, where `step` differs from the result of `updates`."""
    expected = apply_updates(step.before, updates)
    is_wrong = ~(np.abs(expected - step.after) <= get_tolerance(expected)) & state_mask[:, None]
    if not is_wrong.any():
        return None
    entries = [*(update.entry for update in updates), *list_entries(is_wrong)]
    entry = next(each for each in entries if is_wrong[each])
    own_updates = [update for update in updates if update.entry == entry]
    return Difference(step, entry, step.before[entry], step.after[entry], expected[entry], own_updates)
