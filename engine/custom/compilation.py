"""Runs a user's learner that sets `compiled = True`, as a numba jitclass.

The code is cached only in memory, by the version of the file, so an edit can never run stale machine code.
"""

import dis
import math
import random
import re
import time
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.core import errors, ir, types
from numba.experimental import jitclass
from numba.extending import register_jitable

from gridq.engine.core.jit import compile_observer, register_pending
from gridq.engine.custom.compiled_tables import (
    CompiledActionTable,
    CompiledStateTable,
    WriteLog,
    commit_rows,
    wrap_table,
)
from gridq.engine.custom.definition import Definition
from gridq.engine.custom.errors import LearnerError
from gridq.engine.custom.execution import Execution
from gridq.engine.custom.inspection import get_own_attributes, iterate_code, list_called_functions, list_names
from gridq.engine.custom.learner import Learner
from gridq.engine.custom.tables import Write

_LOOP_METHODS = ("update", "select_action", "begin_episode")
_ADVICE = "remove `compiled = True` to run it as plain Python"

type Spec = tuple[tuple[str, Any], ...]


def run_compiled_loop(
    definition: Definition, instance: Learner, execution: Execution, loop: Callable[..., None], arguments: Any
) -> list[Write]:
    """Call `loop` with `arguments`, compiled for `instance` of `definition`, within `execution`.

    Returns the writes of the last step.
    """
    execution.step_start_time = math.inf  # Compiling is no sign of a stuck learner.
    register_pending()
    rule, log = instance._default_rule, WriteLog.allocate_log()
    q = CompiledActionTable.from_storage(instance.q.storage, log, instance.q.shape)  # type: ignore[arg-type]
    v = CompiledStateTable(instance.v.storage, log, (len(instance.v),))
    names = list_names(list_called_functions(definition.user_class, _LOOP_METHODS))
    values = {name: getattr(instance, name) for name in sorted(names) if _is_field(instance, name)}
    values |= {name: wrap_table(table) for name, table in (("q", q), ("v", v)) if name in names}
    selector = rule.exploration if rule.estimates_action_values else vars(rule)["policy"]
    fields = {"selector": selector, "q": q, "needs_next_action": rule.needs_next_action}
    try:
        spec, driver_spec = (_get_spec(definition, each) for each in (values, fields))
        argument_types = tuple(map(numba.typeof, arguments))
        agent_class, driver_class, kernel = _compile_loop(definition, loop, spec, driver_spec, argument_types)
        agent = _create_object(agent_class, values)
        driver = _create_object(driver_class, fields | {"agent": agent})
    except errors.NumbaError as error:
        raise _describe_compile_error(definition, error) from error
    execution.step_start_time = time.monotonic()
    try:
        execution.call_function(lambda: kernel(driver, *arguments), is_native=True)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}; to find the line, {_ADVICE}"
        raise LearnerError(cause, definition.label) from error
    for name in values:
        if name not in ("q", "v", "exploration", "policy"):
            vars(instance)[name] = getattr(agent, name)
    return log.list_writes()


def _is_field(instance: Learner, name: str) -> bool:
    value = vars(instance).get(name, get_own_attributes(type(instance)).get(name, _is_field))
    return not (callable(value) or isinstance(value, property | staticmethod | classmethod))


def _get_spec(definition: Definition, values: dict[str, Any]) -> Spec:
    for name, value in values.items():
        if name not in ("q", "v") and not isinstance(value, int | float | str | tuple | np.generic | np.ndarray):
            cause = f"self.{name} is a {type(value).__name__}, and compiled code needs numbers and arrays; {_ADVICE}"
            raise LearnerError(cause, definition.label)
    return tuple((name, numba.typeof(value)) for name, value in values.items())


def _create_object(object_class: Any, values: dict[str, Any]) -> Any:
    instance = object_class()
    for name, value in values.items():
        setattr(instance, name, value)
    return instance


@cache
def _compile_loop(
    definition: Definition, loop: Callable[..., None], spec: Spec, driver_spec: Spec, argument_types: Any
) -> tuple[Any, Any, Any]:
    """Return the jitclass of the user's methods, that of the object which the loop calls, and the compiled `loop`."""
    functions = list_called_functions(definition.user_class, _LOOP_METHODS)
    _refuse_global_generators(definition, functions)
    selection = list_called_functions(definition.user_class, ["select_action"])
    if "alpha" in list_names(selection):
        raise LearnerError(f"compiled code has context.alpha only in update; {_ADVICE}", definition.label)
    methods = {
        name: each
        for name, each in get_own_attributes(definition.user_class).items()
        if isinstance(each, FunctionType) and each in functions
    }
    for function in (each for each in functions if each not in methods.values()):
        register_jitable(boundscheck=True)(function)
    report_compilation = compile_observer.get() or (lambda title: None)
    report_compilation(definition.user_class.__name__)
    try:
        members = {"begin_episode": lambda self: None} | methods
        agent_class = _create_jitclass(definition.user_class.__name__, members, spec)
        dispatchers = agent_class.class_type.jit_methods.values()
        for dispatcher in dispatchers:
            dispatcher.targetoptions["boundscheck"] = True
        driver_class = _create_driver_class(agent_class, driver_spec, "select_action" in methods)
        kernel = numba.njit(nogil=True)(loop)
        kernel.compile((driver_class.class_type.instance_type, *argument_types))
    finally:
        report_compilation("")
    for dispatcher in dispatchers:
        _refuse_truncation(definition, dispatcher, dict(spec))
    return agent_class, driver_class, kernel


def _create_jitclass(name: str, members: dict[str, Any], spec: Spec) -> Any:
    # numba expects what a class statement would define.
    defaults = {"__init__": lambda self: None, "__static_attributes__": (), "__firstlineno__": 1}
    return jitclass(type(name, (), defaults | members), list(spec))


def _create_driver_class(agent_class: Any, spec: Spec, has_own_selection: bool) -> Any:
    learns_q = hasattr(dict(spec)["selector"].instance_class, "choose_action")

    def select_own(self: Any, context: Any, state: int) -> Any:
        action = self.agent.select_action(context, state)
        commit_rows(self.q)
        if not 0 <= action < self.q.storage.count_actions(state):
            raise IndexError("select_action returned an illegal action")
        return action

    def select_by_q(self: Any, context: Any, state: int) -> Any:
        return self.selector.choose_action(self.q.storage, context, state)

    def select_by_policy(self: Any, context: Any, state: int) -> Any:
        return self.selector.sample_action(state, context.action_uniform)

    def is_not_greedy(self: Any, context: Any, state: int, action: int) -> Any:
        return learns_q and not self.q.storage.is_greedy(state, action)

    def is_exploring(self: Any, context: Any, state: int, action: int) -> Any:
        return self.selector.is_exploring(self.q.storage, context, state, action)

    def update(self: Any, context: Any, transition: Any) -> None:
        self.q.log.write_count[0] = 0
        self.agent.update(context, transition)
        commit_rows(self.q)
        context.count_backups(self.q.log.write_count[0])

    members = {
        "estimates_action_values": property(lambda self: learns_q),
        "has_capacity": lambda self: True,
        "prefetch_pair": lambda self, pair: None,
        "begin_episode": lambda self: self.agent.begin_episode(),
        "select_action": select_own if has_own_selection else select_by_q if learns_q else select_by_policy,
        "is_exploratory": is_exploring if learns_q and not has_own_selection else is_not_greedy,
        "update": update,
    }
    return _create_jitclass("Driver", members, (*spec, ("agent", agent_class.class_type.instance_type)))


def _refuse_global_generators(definition: Definition, functions: list[FunctionType]) -> None:
    """numba has generators of its own for these modules, which no checkpoint covers."""
    for function in functions:
        for first, second in (*pairwise(dis.get_instructions(each)) for each in iterate_code(function.__code__)):
            value = function.__globals__.get(first.argval) if first.opname == "LOAD_GLOBAL" else None
            is_module = value is random or value is np.random or (value is np and second.argval == "random")
            if is_module or isinstance(getattr(value, "__self__", None), random.Random | np.random.RandomState):
                cause = "compiled code must draw from context.random(), or rewind could not repeat it"
                raise LearnerError(cause, definition.label, first.line_number)


def _refuse_truncation(definition: Definition, dispatcher: Any, field_types: dict[str, Any]) -> None:
    """A field's type is fixed, so numba would silently round a float that is assigned to an integer."""
    for result in dispatcher.overloads.values():
        annotation = result.type_annotation
        for statement in (*block.find_insts(ir.SetAttr) for block in annotation.blocks.values()):
            is_float = isinstance(annotation.typemap[statement.value.name], types.Float)
            if is_float and not isinstance(field_types.get(statement.attr), types.Float):
                cause = f"self.{statement.attr} is assigned a float, so compiled code needs it to start as one: 0.0"
                raise LearnerError(cause, definition.label, statement.loc.line)


def _describe_compile_error(definition: Definition, error: Exception) -> LearnerError:
    """numba's message nests one report for each call. Keep its first cause, and first line in the user's file."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    location = re.search(rf"{re.escape(definition.path.rpartition('/')[2])}(?: \(|\", line )(\d+)", text)
    reasons = (line.strip() for line in text.splitlines())
    reason = next((each for each in reasons if each and not re.match(r"-|Failed in|Internal error", each)), "")
    line = int(location[1]) if location else None
    return LearnerError(f"numba cannot compile this ({reason[:120].rstrip(':.')}); {_ADVICE}", definition.label, line)
