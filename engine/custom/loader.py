"""From a user's file or class to a value of the `algo` setting.

Only `load_learner` runs a file. Call it only for a file that the user has named or picked: never for one that a map,
lesson, figure or saved run names.
"""

import inspect
import itertools
import linecache
import os
import re
import sys
import warnings
from collections.abc import Mapping
from functools import cache
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

from gridq.engine import catalog
from gridq.engine.core.errors import InputError
from gridq.engine.core.filesystem import FilePath, expand_path, translate_os_errors
from gridq.engine.custom.definition import Definition
from gridq.engine.custom.errors import LearnerError
from gridq.engine.custom.execution import begin_execution
from gridq.engine.custom.global_state import find_variable_names
from gridq.engine.custom.host import LearnerHost
from gridq.engine.custom.inspection import (
    describe_shadowed_settings,
    describe_unrepeatable_sources,
    find_nearest_learner,
    get_own_attributes,
)
from gridq.engine.custom.snapshot import Snapshot
from gridq.engine.learners import base
from gridq.engine.learners.exploration import EXPLORATION_PARAMETERS
from gridq.engine.learners.formula import UpdateFormula
from gridq.engine.settings.common import POLICY
from gridq.engine.settings.specs import Overrides

_TRAITS = (
    "target_policy", "requires_episode_end", "has_biased_values", "underestimates_values", "needs_next_action",
    "family", "get_default_alpha", "get_lookahead", "get_exploration", "get_inapplicable_reason",
    "get_unsuitable_reason",
)  # fmt: skip
_INTERPRETED_STEP_COST = 500
"""In steps of compiled Q-learning."""
_module_numbers = itertools.count(1)


class LearnerReference(catalog.AlgorithmReference):
    learner_class: type[LearnerHost]

    def __eq__(self, other: object) -> bool:
        """Two versions of a file differ, though each equals its name."""
        return (
            super().__eq__(other) is True and getattr(other, "learner_class", self.learner_class) is self.learner_class
        )

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        """A sweep's worker process gets the source, so it needs no access to the file."""
        definition = self.learner_class.definition
        if definition.source is None:
            return adopt_learner, (definition.user_class,)
        return _load_source, (definition.label, definition.path, definition.source)


def load_learner(path: FilePath) -> LearnerReference:
    """Run the file at `path`, and return a reference to its one learner. Raises InputError."""
    with translate_os_errors(path, "read"):
        source = expand_path(path).read_bytes()
    reference = _load_source(os.fspath(path), str(expand_path(path).resolve()), source)
    catalog.register_settings(reference.learner_class)
    catalog.LOADED_FILES[reference.learner_class.definition.path] = reference
    return reference


@cache
def _load_source(label: str, path: str, source: bytes) -> LearnerReference:
    """Bytecode is never cached on disk: its timestamp would miss an edit within the same second."""
    module = ModuleType(f"gridq_learner_{next(_module_numbers)}")
    module.__file__, sys.modules[module.__name__] = path, module
    if (directory := str(Path(path).parent)) not in sys.path:  # It may import a file beside it.
        sys.path.append(directory)
    with begin_execution(label, path, lambda text: None) as execution:
        try:
            code = compile(source, path, "exec", dont_inherit=True)
            linecache.cache[path] = len(source), None, decode_source(source).splitlines(keepends=True), path
            execution.call_function(lambda: exec(code, vars(module)))
            names = find_variable_names(module, code)
            variables = Snapshot.from_value({name: vars(module)[name] for name in names & vars(module).keys()}, {})
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            raise LearnerError.from_exception(error, path, label) from error
    user_class = _find_learner_class(module, label)
    return _create_reference(label, Definition(user_class, label, path, source, module, names, variables))


def list_learner_files(query: str) -> list[str]:
    """Return the files among the values of `algo` in a `query` such as `algo=q,my_agent.py alpha=0.5`."""
    match = re.search(r"(?:^|\s)algo\s*=(.*?)(?=\s+[\w-]+\s*=|$)", query, re.IGNORECASE)
    return [value.strip() for value in match[1].split(",") if catalog.is_learner_file(value)] if match else []


def _find_learner_class(module: ModuleType, label: str) -> type[base.Learner]:
    classes = {each for each in vars(module).values() if is_learner_class(each) and each.__module__ == module.__name__}
    leaves = [each for each in classes if not any(each in other.__mro__[1:] for other in classes)]
    if len(leaves) != 1:
        names = ", ".join(sorted(each.__name__ for each in leaves)) or "none"
        raise InputError(f"the file must define one subclass of gridq.engine.Learner, and has {names}", label)
    return leaves[0]  # type: ignore[no-any-return]


def is_learner_class(value: object) -> bool:
    """Return whether `value` is a subclass of the public `Learner`, or of the built-in learners' base."""
    return isinstance(value, type) and issubclass(value, base.Learner)


@cache
def adopt_learner(user_class: type[base.Learner]) -> LearnerReference:
    """Return a reference to `user_class`. Raises InputError if it is not a valid learner."""
    code = getattr(inspect.unwrap(user_class.update), "__code__", None)
    path = code.co_filename if code else user_class.__name__
    reference = _create_reference(user_class.__name__, Definition(user_class, Path(path).name, path))
    for note in reference.learner_class.notes:
        warnings.warn(note, stacklevel=1)
    return reference


def _create_reference(name: str, definition: Definition) -> LearnerReference:
    user_class = definition.user_class
    try:
        if inspect.isabstract(user_class):
            raise InputError(f"{user_class.__name__} must define update(self, context, transition)")
        reference = LearnerReference(name, _create_host_class(name, definition))
    except InputError as error:
        raise InputError(error.cause, definition.label) from None
    catalog.register_settings(reference.learner_class)
    return reference


def _create_host_class(name: str, definition: Definition) -> type[LearnerHost]:
    user_class, declared_settings = definition.user_class, definition.declared_settings
    own, nearest = get_own_attributes(user_class), find_nearest_learner(user_class)
    is_compiled, has_formula = bool(own.get("compiled")), isinstance(own.get("formula"), UpdateFormula)
    inherited = [each for each in nearest.parameters if each in (*EXPLORATION_PARAMETERS, POLICY)]
    common_parameters = own.get("parameters") or inherited
    parameters = {each.name: each for each in (*common_parameters, *declared_settings)}
    if nearest.estimates_action_values and not definition.overrides_method("select_action"):
        parameters = {each.name: each for each in base.Learner.parameters} | parameters

    def get_defaults(overrides: Overrides, world_defaults: Overrides) -> dict[str, Any]:
        owner = user_class if has_formula or "get_defaults" in own else nearest
        declared_defaults = {each.name: each.default for each in declared_settings}
        defaults = owner.get_defaults(overrides, world_defaults)
        return declared_defaults | defaults if owner is user_class else defaults | declared_defaults

    # A class with a formula is written as a built-in one is, so it means whatever it inherits.
    members = {trait: getattr(user_class if has_formula or trait in own else nearest, trait) for trait in _TRAITS}
    members |= {
        "name": name,
        "title": str(vars(user_class).get("title", user_class.__name__)),
        "summary": f"your own, from {definition.label}",
        "notes": (
            *describe_unrepeatable_sources(user_class, definition.variable_names),
            *describe_shadowed_settings(user_class),
        ),
        "definition": definition,
        "nearest_learner": nearest,
        "estimates_action_values": nearest.estimates_action_values,
        "is_interpreted": not is_compiled,
        "has_formula": has_formula,
        "get_formula": (user_class if has_formula else nearest).get_formula,
        "parameters": tuple(parameters.values()),
        "get_defaults": staticmethod(get_defaults),
        "estimate_step_cost": staticmethod(lambda mdp, settings: 4 if is_compiled else _INTERPRETED_STEP_COST),
    }
    return type(f"{user_class.__name__}Host", (LearnerHost,), members)


def resolve_learners[M: Mapping[str, Any]](settings: M) -> M:
    """Return the `settings` or variations of a call to the API, with each class or file under `algo` loaded."""

    def resolve_value(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return list(map(resolve_value, value))
        if is_learner_class(value):
            return adopt_learner(value)
        return load_learner(value) if catalog.is_learner_file(value) else value

    if not isinstance(settings, Mapping) or "algo" not in settings:
        return settings
    return {**settings, "algo": resolve_value(settings["algo"])}  # type: ignore[return-value]
