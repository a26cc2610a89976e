"""The engine's side of a user's learner: a learner like the built-in ones, which holds the user's object."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar, Self

from gridq.engine.core.arrays import Floats
from gridq.engine.core.jit import is_jit_enabled
from gridq.engine.core.mdp import Mdp
from gridq.engine.custom.definition import Definition
from gridq.engine.custom.execution import Execution, begin_execution
from gridq.engine.custom.global_state import GlobalState, RandomStates, seed_generators
from gridq.engine.custom.learner import Learner
from gridq.engine.custom.live_change import describe_initial_values, merge_contents
from gridq.engine.custom.memory import Contents, Memory
from gridq.engine.custom.stepper import Stepper, accelerate_arrays, create_default_rule, select_legal_action
from gridq.engine.custom.tables import ActionTable, StateTable, Write
from gridq.engine.learners import base
from gridq.engine.learners.context import Context, Transition
from gridq.engine.learners.policy_table import PolicyTable
from gridq.engine.learners.storage import Storage
from gridq.engine.learners.tables import ActionValues
from gridq.engine.settings.specs import Settings
lazy from gridq.engine.custom.compilation import run_compiled_loop

_PROVIDED_NAMES = ("mdp", "settings", "exploration", "policy")
_NO_INDEX = -1


class LearnerHost(base.Learner):
    """Each user's class has a subclass of this. Every method that runs the user's code raises only LearnerError."""

    definition: ClassVar[Definition]
    nearest_learner: ClassVar[type[base.Learner]]
    notes: ClassVar[tuple[str, ...]] = ()
    """Warnings about the user's code."""
    has_formula: ClassVar[bool] = False
    is_custom = True
    saved_attributes = {"q": "q", "v": "v", "memory": "memory"}

    def __init__(self, mdp: Mdp, settings: Settings) -> None:
        """Allocate tables for `mdp` under `settings`. The user's `__init__` runs at the first call of its code."""
        super().__init__(mdp, settings)
        self.mdp, self.settings = mdp, settings
        if not self.estimates_action_values:
            self.assign_policy(mdp, mdp.uniform_probabilities)
        self.memory = Memory(self.definition, self._create_bindings())
        self._instance: Learner | None = None
        self._get_step_number: Callable[[], int] = int

    def assign_policy(self, mdp: Mdp, pair_probabilities: Floats) -> None:
        self.policy = PolicyTable.from_probabilities(mdp, pair_probabilities)

    @property
    def instance(self) -> Learner:
        """The user's object. Its `q` and `v` are views of this one's."""
        return self.call_instance(lambda instance: instance)

    @property
    def writes(self) -> list[Write]:
        """The writes of the last step, in order."""
        return self.memory.writes

    def begin_episode(self) -> None:
        self.call_instance(lambda instance: instance.begin_episode())

    def select_action(self, context: Context, state: int) -> int:
        return self.call_instance(lambda instance: select_legal_action(self.definition, instance, context, state))

    def update(self, context: Context, transition: Transition) -> None:
        self._run_steps(lambda stepper: stepper.update(context, transition), int(context.counters["step_count"]))

    def get_preferences(self) -> ActionValues | None:
        if not self.definition.overrides_method("get_preferences") or not (snapshot := self.memory.take_snapshot()):
            return None
        bindings = self._create_bindings()  # A copy of the user's object, so that any thread may ask.
        vars(bindings["self"]).update(snapshot.restore_value(bindings).attributes)
        preferences = bindings["self"].get_preferences()
        return preferences.storage if isinstance(preferences, ActionTable) else preferences

    def count_pending_steps(self) -> int:
        return self.memory.pending_step_count

    def count_bytes(self) -> int:
        arrays = (*each.get_arrays().values() for each in (self.q, self.v))
        return sum(array.nbytes for array in arrays) + self.memory.count_bytes()

    def call_instance[T](self, function: Callable[[Learner], T]) -> T:
        """Return the result of `function` for the user's object, with the run's own global state swapped in."""
        with self._execute_code() as (execution, instance):
            return execution.call_function(lambda: function(instance))

    def run_loop(self, loop: Callable[..., None], dynamics: Any, parameters: Any, statistics: Any, *rest: Any) -> None:
        """Call the training `loop` for the user's learner with `dynamics`, `parameters`, `statistics` and `rest`."""
        record = statistics.counters
        counters = dict(zip(record.dtype.names, record[0].item(), strict=True))
        if not self.is_interpreted and rest[-1] is None and is_jit_enabled():  # The last is a forced choice.
            with self._execute_code() as (execution, instance):
                arguments = dynamics, parameters, statistics, *rest
                writes = run_compiled_loop(self.definition, instance, execution, loop, arguments)
            if record["step_count"][0] > counters["step_count"]:
                self._record_last_step(record[0], writes, None)
            return
        statistics = accelerate_arrays(statistics)._replace(counters=[counters])
        arguments = accelerate_arrays(dynamics), accelerate_arrays(parameters), statistics, *rest
        try:
            self._run_steps(lambda stepper: loop(stepper, *arguments), counters["step_count"], counters)
        finally:
            record[0] = tuple(counters.values())

    def _run_steps(self, function: Callable[[Stepper], None], step_count: int, counters: Any = None) -> None:
        with self._execute_code() as (execution, instance):
            stepper = Stepper(self.definition, instance, execution, step_count)
            self._get_step_number = lambda: stepper.step_count + 1
            try:
                execution.call_function(lambda: function(stepper))
            except BaseException as error:
                failure = stepper.failure or stepper.record_failure(error)
                failure.transition = failure.transition or stepper.transition
            if stepper.step_count > step_count:
                self._record_last_step(counters, stepper.last_writes, stepper.transition)
            if stepper.failure:
                raise stepper.failure
            self.memory.pending_step_count = instance.count_pending_steps()

    def _record_last_step(self, counters: Any, writes: list[Write], transition: Transition | None) -> None:
        """Keep `writes`, and point `counters` at the one for `transition`, or else the last, so that views mark it."""
        self.memory.writes = writes
        if counters is None:
            return
        self.memory.has_logged_update = self.has_formula and counters["updated_index"] != _NO_INDEX
        is_q, has_actions = self.estimates_action_values, self.mdp.has_actions
        candidates = [each for each in writes if (each.action is not None) == is_q and has_actions[each.state]]
        if candidates and not self.memory.has_logged_update:
            entry = transition and (transition.state, transition.action if is_q else None)
            state, action, *values = next((each for each in candidates if each[:2] == entry), candidates[-1])
            counters["old_value"], counters["new_value"] = values
            counters["updated_index"] = state if action is None else self.q.get_pair(state, action)

    @contextmanager
    def _execute_code(self) -> Iterator[tuple[Execution, Learner]]:
        memory, definition = self.memory, self.definition
        if memory.failure:
            raise memory.failure

        def record_text(text: str) -> None:
            memory.append_text(self._get_step_number(), text)

        with begin_execution(definition.label, definition.path, record_text) as execution:
            try:
                instance = self._instance = self._instance or self._restore_instance(execution)
                assert memory.contents
                state, memory.snapshot = GlobalState(memory.contents.random_states, memory.contents.variables), None
                try:
                    with state.swap_in(definition.module, definition.variable_names):
                        yield execution, instance
                finally:
                    memory.contents = memory.contents._replace(**vars(state))
            except BaseException as error:
                memory.failure = definition.locate_error(error)
                if isinstance(memory.failure.__cause__, KeyboardInterrupt):
                    raise KeyboardInterrupt from None
                raise memory.failure from memory.failure.__cause__

    def _create_bindings(self) -> dict[str, Any]:
        writes: list[Write] = []
        tables = {"q": ActionTable(self.q, self.mdp, writes), "v": StateTable(self.v, self.mdp, writes)}
        provided = {name: vars(self)[name] for name in _PROVIDED_NAMES if name in vars(self)}
        rule = create_default_rule(self, self.nearest_learner)
        return {"self": object.__new__(self.definition.instance_class), "_default_rule": rule, **tables, **provided}

    def _restore_instance(self, execution: Execution) -> Learner:
        """Return the user's object, bound to this host's tables: a new one, or that in the memory's snapshot."""
        memory, bindings = self.memory, self._create_bindings()
        if snapshot := memory.take_snapshot():
            contents: Contents = snapshot.restore_value(bindings)
            bindings["self"].__dict__ = contents.attributes
            bindings["q"].terminal_rows.update(contents.terminal_rows)
            contents = contents._replace(terminal_rows=bindings["q"].terminal_rows)
        else:
            contents = self._initialize_contents(bindings, execution)
        memory.contents, memory.bindings = contents, bindings
        return bindings["self"]  # type: ignore[no-any-return]

    def _initialize_contents(self, bindings: dict[str, Any], execution: Execution) -> Contents:
        definition, instance = self.definition, bindings["self"]
        vars(instance).update({name: value for name, value in bindings.items() if name != "self"})
        variables = definition.initial_variables.restore_value({}) if definition.initial_variables else {}
        state = GlobalState(RandomStates.from_seed(self.settings.seed), variables)

        def initialize_instance() -> None:
            seed_generators(variables)
            definition.initialize_instance(instance, self.mdp, self.settings)
            seed_generators(vars(instance))

        with state.swap_in(definition.module, definition.variable_names):
            execution.call_function(initialize_instance)
        initial_values, terminal_rows = describe_initial_values(vars(instance)), bindings["q"].terminal_rows
        return Contents(vars(instance), initial_values, state.variables, terminal_rows, state.random_states)

    def replace_storage(self, storage: Mapping[str, Storage]) -> Self:
        host = super().replace_storage(storage)
        host._instance, host._get_step_number = None, int
        if host.memory.bindings["settings"] is not self.settings or host.memory.is_from_other_source:
            host.memory = host.memory.copy()
            host._apply_live_change()
        return host

    def _apply_live_change(self) -> None:
        """Carry the user's attributes over to this host's settings and process, beside those of a new object."""
        memory = self.memory
        change, memory.change = memory.change, None
        memory.was_source_edited |= memory.is_from_other_source
        memory.is_from_other_source = False
        if memory.failure or not memory.snapshot:
            memory.bindings = self._create_bindings()
            return
        fresh = type(self)(self.mdp, self.settings)
        vars(fresh).update({"policy": self.policy} if "policy" in vars(self) else {})
        fresh.call_instance(lambda instance: None)
        bindings = self._create_bindings()
        new: Contents = fresh.memory.take_snapshot().restore_value(bindings)  # type: ignore[union-attr]
        setting_names = self.definition.get_setting_attributes(self.settings).keys()
        memory.contents = merge_contents(memory.snapshot.restore_value(bindings), new, setting_names, change)
        memory.bindings, memory.snapshot = bindings, None
        memory.take_snapshot()
