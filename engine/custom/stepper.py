"""What the interpreted training loop calls in place of a user's learner."""

import operator
import time
from typing import Any

import numpy as np

from gridq.engine.custom.definition import Definition
from gridq.engine.custom.errors import LearnerError
from gridq.engine.custom.execution import Execution
from gridq.engine.custom.learner import Learner
from gridq.engine.custom.tables import Write
from gridq.engine.learners import base
from gridq.engine.learners.context import Context, Transition
from gridq.engine.learners.q_learning import QLearning
from gridq.engine.learners.tables import ActionValues


class Stepper:
    """Checks actions and catches exceptions. After one, it lets the loop finish the step, so counts stay consistent."""

    def __init__(self, definition: Definition, instance: Learner, execution: Execution, step_count: int) -> None:
        """Drive `instance`, a learner of `definition`, within `execution`, from `step_count` steps on."""
        rule = instance._default_rule
        self.needs_next_action, self.estimates_action_values = rule.needs_next_action, rule.estimates_action_values
        self.step_count = step_count
        self.failure: LearnerError | None = None
        self.transition: Transition | None = None
        self.last_writes: list[Write] = []
        self._definition, self._instance, self._execution, self._rule = definition, instance, execution, rule
        self._writes: list[Write] = instance.q.writes  # type: ignore[assignment]
        self._has_buffers = definition.overrides_method("has_capacity")
        self._judges_actions = definition.overrides_method("is_exploratory")
        self._writes.clear()
        if not definition.overrides_method("select_action") and not self._judges_actions:
            self.select_action, self.is_exploratory = rule.select_action, rule.is_exploratory  # type: ignore[method-assign]

    def has_capacity(self) -> bool:
        return self.failure is None

    def prefetch_pair(self, pair: int) -> None:
        """Interpreted code gains nothing by it."""

    def begin_episode(self) -> None:
        try:
            self._instance.begin_episode()
        except BaseException as error:
            self.record_failure(error)

    def select_action(self, context: Context, state: int) -> int:
        try:
            return select_legal_action(self._definition, self._instance, self._restore_alpha(context), state)
        except BaseException as error:
            self.record_failure(error).state = state
            return self._rule.select_action(context, state)

    def _restore_alpha(self, context: Context) -> Context:
        """The loop's is 0 here, but SARSA may update the last pair as it selects the next action."""
        outcome = context.counters["outcome"]
        visit_count = context.action_visit_counts[self._instance.q.mdp.outcome_pairs[outcome]] if outcome >= 0 else 1
        return context._replace(alpha=context.get_alpha(max(int(visit_count), 1)))

    def is_exploratory(self, context: Context, state: int, action: int) -> bool:
        if self._judges_actions:
            return self._instance.is_exploratory(context, state, action)
        return self.estimates_action_values and not self._rule.q.is_greedy(state, action)

    def update(self, context: Context, transition: Transition) -> None:
        instance, counters, writes = self._instance, context.counters, self._writes
        backup_count, self.transition = counters["backup_count"], transition
        try:
            if self._has_buffers and not instance.has_capacity():
                instance.grow_capacity()
            if self.failure is None:
                instance.update(context, transition)
        except BaseException as error:
            self.record_failure(error).transition = transition
        if counters["backup_count"] == backup_count:  # Otherwise it has counted them itself, as built-in learners do.
            counters["backup_count"] += len(writes)
        self.last_writes = writes.copy()
        writes.clear()
        self.step_count += 1
        self._execution.step_start_time = time.monotonic()

    def record_failure(self, error: BaseException) -> LearnerError:
        """Return the failure for `error`, in the current step."""
        self.failure = self._definition.locate_error(self._execution.stop or error)
        self.failure.step_number = self.step_count + 1
        return self.failure


def select_legal_action(definition: Definition, instance: Learner, context: Context, state: int) -> int:
    """Return the action of `instance`, of `definition`, for `context` and `state`. Raises LearnerError if illegal."""
    action, count = instance.select_action(context, state), len(instance.q[state])
    if isinstance(action, int | np.integer) and 0 <= action < count:
        return operator.index(action)
    cause = f"select_action must return an integer in [0, {count - 1}], got {action!r}"
    raise LearnerError(cause, definition.label, definition.find_method_line("select_action"))


def accelerate_arrays[T: tuple[Any, ...]](fields: T) -> T:
    """Return the NamedTuple `fields` with its vectors as memoryviews, which the interpreter indexes 5 times as fast."""
    return type(fields)(*(memoryview(each) if _is_plain_vector(each) else each for each in fields))


def _is_plain_vector(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind in "iuf"


class _InterpretedActionValues(ActionValues):
    def argmax(self, state: int, uniform: float) -> int:
        """The same action for `state` and `uniform` as in the base class, whose loops suit only the compiler."""
        values, maximum = self.values[self.action_offsets[state] : self.action_offsets[state + 1]], self.maxima[state]
        ties = [action for action, value in enumerate(values) if value == maximum]
        return ties[int(uniform * len(ties))] if ties else 0


def create_default_rule(host: base.Learner, nearest_learner: type[base.Learner]) -> base.Learner:
    """Return a learner that only selects actions for `host`: by its Q, or else as `nearest_learner` does."""
    rule = object.__new__(QLearning if host.estimates_action_values else nearest_learner)
    fields: Any = host.q
    q = _InterpretedActionValues(*accelerate_arrays(fields))
    vars(rule).update(vars(host), q=q, needs_next_action=host.needs_next_action)
    return rule
