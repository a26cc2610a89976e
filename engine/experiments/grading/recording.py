"""A run of a user's learner, recorded step by step so that any number of rules can be compared with it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from gridq.engine.core.arrays import Floats
from gridq.engine.custom.inspection import is_named_like
from gridq.engine.custom.tables import Write
from gridq.engine.experiments.grading.introspection import list_numbers, read_named_numbers, read_own_tables
from gridq.engine.learners.context import NO_ACTION, Context, Transition
from gridq.engine.training.loop import LoopParameters, run_steps
from gridq.engine.training.problem import Problem
from gridq.engine.training.state import NO_LIMIT, TrainingState

type Entry = tuple[int, int]
"""A state and an action. V is a table of one column, so its action is 0."""


class Step(NamedTuple):
    number: int
    """Counted from 1."""
    state: int
    action: int
    reward: float
    next_state: int
    next_action: int
    """The action that was taken next or that the learner was given; `NO_ACTION` if there is neither."""
    terminated: bool
    truncated: bool
    entry: Entry
    before: Floats
    after: Floats
    writes: list[Write]
    own_tables: dict[str, Floats]
    """After the step, if they were requested."""

    @property
    def is_last(self) -> bool:
        """Whether it ends its episode."""
        return self.terminated or self.truncated


@dataclass(frozen=True, eq=False)
class Recording:
    problem: Problem
    has_action_values: bool
    steps: list[Step]
    initial_tables: dict[str, Floats]
    final_tables: dict[str, Floats]
    """Both hold the learner's own attributes that are shaped like Q."""
    numbers: list[float]
    """Those in the learner's code and attributes, among which is any setting that it hard-codes."""
    named_numbers: dict[str, float]
    """Its attributes that are numbers."""
    warm_up_count: int = 0
    """The number of leading steps that are not judged."""

    @cached_property
    def epsilon(self) -> float:
        return self.problem.exploration_schedule.limit

    @property
    def selects_actions(self) -> bool:
        """Whether the learner overrides `select_action`."""
        return self.problem.learner_class.definition.overrides_method("select_action")  # type: ignore[attr-defined,no-any-return]

    def declares_setting(self, name: str) -> bool:
        """Return whether the learner has the setting `name`."""
        return any(each.name == name for each in self.problem.learner_class.parameters)

    def list_setting_values(self, name: str, low: float, high: float) -> list[float]:
        """Return the value of the setting `name`, and if it is undeclared, the learner's numbers from `low` to `high`.

        Any code has the bounds as constants, so those count only in an attribute that is named like the setting.
        """
        guesses = [each for key, each in self.named_numbers.items() if low <= each <= high and is_named_like(key, name)]
        guesses += [each for each in self.numbers if low < each < high]
        return list(dict.fromkeys([getattr(self.problem.settings, name), *guesses * (not self.declares_setting(name))]))

    def list_written_values(self) -> list[float]:
        """Return each value that is written, and differs from the old one, in a state that has actions."""
        writes = (each for step in self.steps for each in step.writes if self.problem.mdp.has_actions[each.state])
        return [each.new_value for each in writes if each.old_value != each.new_value]

    def skip_warm_up(self, step_count: int) -> Self:
        """Return this recording with at most `step_count` judged steps, which begin once every entry has been written.

        From then on the recorded table equals any table that it is copied from, whatever that started at.
        """
        first_writes: dict[Entry, Step] = {}
        for step in self.steps[:-step_count]:
            for write in step.writes:
                first_writes.setdefault((write.state, write.action or 0), step)
        last_number = max((step.number for step in first_writes.values()), default=1)
        warm_up_count = next((step.number for step in self.steps[last_number - 1 :] if step.is_last), 0)
        return replace(self, steps=self.steps[: warm_up_count + step_count], warm_up_count=warm_up_count)


class _Recorder:
    """Stands between the training loop and the learner."""

    def __init__(self, instance: Any, has_action_values: bool, records_own_tables: bool) -> None:
        self.steps: list[Step] = []
        self._instance, self._has_action_values = instance, has_action_values
        self._records_own_tables = records_own_tables
        self._table = self._read_table()

    def run_loop(self, stepper: Any, *arguments: Any) -> None:
        self._stepper = stepper
        run_steps(self, *arguments)  # type: ignore[arg-type]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stepper, name)

    def _read_table(self) -> Floats:
        return np.array(self._instance.q) if self._has_action_values else np.array(self._instance.v)[:, None]

    def begin_episode(self) -> None:
        """Writes made here belong to the episode that has just ended."""
        self._stepper.begin_episode()
        self._table = self._read_table()
        if self.steps:
            self.steps[-1] = self.steps[-1]._replace(after=self._table)

    def update(self, context: Context, transition: Transition) -> None:
        self._stepper.update(context, transition)
        steps, is_q = self.steps, self._has_action_values
        if steps and steps[-1].next_action == NO_ACTION and not steps[-1].is_last:
            steps[-1] = steps[-1]._replace(next_action=transition.action)
        before, self._table = self._table, self._read_table()
        own_tables = read_own_tables(self._instance) if self._records_own_tables else {}
        entry, writes = (transition.state, transition.action * is_q), self._stepper.last_writes
        steps.append(Step(len(steps) + 1, *transition, entry, before, self._table, writes, own_tables))


def record_run(
    problem: Problem, step_count: int, has_action_values: bool, records_own_tables: bool = False
) -> Recording:
    """Return the first `step_count` steps of the user's learner in `problem`. Raises LearnerError.

    Args:
        problem: The learner selects its own actions there, so the app repeats the run from its settings alone.
        step_count: The number of steps.
        has_action_values: Whether the table to record is Q rather than V.
        records_own_tables: Whether to record the learner's own tables after each step.
    """
    state = TrainingState.allocate_initial(problem)
    host: Any = state.learner
    host.is_interpreted = True  # Compiling would take longer than all the checks.
    instance, parameters = host.instance, LoopParameters.from_problem(problem)
    initial_tables, recorder = read_own_tables(instance), _Recorder(instance, has_action_values, records_own_tables)
    numbers = list_numbers(host.definition, instance), read_named_numbers(instance)
    # One more step gives the learner the `begin_episode` that follows the last.
    arguments = problem.mdp.dynamics, parameters, state.statistics, step_count + 1, NO_LIMIT, None
    host.run_loop(recorder.run_loop, *arguments)
    steps = recorder.steps[:step_count]
    return Recording(problem, has_action_values, steps, initial_tables, read_own_tables(instance), *numbers)
