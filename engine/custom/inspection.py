"""What a user's class declares, and what its code implies where it declares nothing."""

import dis
import inspect
import keyword
import random
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from gridq.engine import catalog
from gridq.engine.core.errors import InputError, suggest_name
from gridq.engine.custom.learner import Learner
from gridq.engine.learners import base
from gridq.engine.learners.expected_sarsa import ExpectedSarsa
from gridq.engine.learners.exploration import EXPLORATION_PARAMETERS
from gridq.engine.learners.monte_carlo import MonteCarlo
from gridq.engine.learners.monte_carlo_control import MonteCarloControl
from gridq.engine.learners.off_policy_monte_carlo import OffPolicyMonteCarlo
from gridq.engine.learners.q_lambda import QLambda
from gridq.engine.learners.q_learning import QLearning
from gridq.engine.learners.registry import LEARNERS
from gridq.engine.learners.sarsa import Sarsa
from gridq.engine.learners.sarsa_lambda import SarsaLambda
from gridq.engine.learners.td import TemporalDifference
from gridq.engine.learners.td_lambda import TemporalDifferenceLambda
from gridq.engine.settings import parsers
from gridq.engine.settings.common import POLICY
from gridq.engine.settings.specs import Setting, SettingGroup

GENERATOR_TYPES = (np.random.Generator, np.random.RandomState, random.Random)
_FLOAT_PARSER = parsers.make_float_parser(-parsers.MAX_MAGNITUDE, parsers.MAX_MAGNITUDE, "X")


def _parse_number(text: str) -> float:
    number = _FLOAT_PARSER.convert(text)
    return int(number) if number.is_integer() else float(number)


_INTEGER_PARSER = replace(_FLOAT_PARSER, convert=_parse_number, nudge=parsers.COUNT.nudge)
"""It accepts fractions too, since `bonus = 0` need not mean an integer."""
_USUAL_NAMES = {
    "lambda": r"(\w+_)?(lam|lamb|lambd|lambda|lamda|lmbda|lmbd|lmb|λ)(_\w+)?|trace_decay",
    "n_steps": r"n(_?steps?)?",
}
_PARSERS = {bool: parsers.BOOLEAN, int: _INTEGER_PARSER, float: _FLOAT_PARSER}


def is_named_like(identifier: str, setting_name: str) -> bool:
    """Return whether `identifier` is one of the usual names for the setting `setting_name`."""
    return bool(re.fullmatch(_USUAL_NAMES.get(setting_name, setting_name), identifier.strip("_").lower()))


def list_own_classes(learner_class: type) -> list[type]:
    """Return `learner_class` and its bases, apart from those that every learner has."""
    return [each for each in learner_class.__mro__ if each not in Learner.__mro__]


def get_own_attributes(learner_class: type) -> dict[str, Any]:
    """Return the class attributes of `learner_class` that every learner does not have anyway."""
    return {**vars(each) for each in reversed(list_own_classes(learner_class))}


def iterate_code(code: CodeType) -> Iterator[CodeType]:
    """Yield `code`, and the functions and lambdas nested in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from iterate_code(constant)


def list_called_functions(learner_class: type, method_names: Iterable[str]) -> list[FunctionType]:
    """Return the methods `method_names` of `learner_class`, with the methods and module's functions that they name."""
    attributes = get_own_attributes(learner_class)
    pending, functions = [attributes.get(name) for name in method_names], list[FunctionType]()
    while pending:
        member = pending.pop()
        function = getattr(member, "fget", None) or getattr(member, "__wrapped__", member)
        if not isinstance(function, FunctionType) or function in functions:
            continue
        functions.append(function)
        pending += [vars(each).get(function.__name__) for each in list_own_classes(learner_class)]
        for name in (*code.co_names for code in iterate_code(function.__code__)):
            helper = function.__globals__.get(name)
            is_local = getattr(helper, "__globals__", None) is function.__globals__
            pending += [attributes.get(name), helper if is_local else None]
    return functions


def list_names(functions: Iterable[FunctionType]) -> set[str]:
    """Return the attributes and globals that `functions` mention."""
    return {*code.co_names for function in functions for code in iterate_code(function.__code__)}


def find_nearest_learner(learner_class: type[base.Learner]) -> type[base.Learner]:
    """Return the built-in learner whose traits and defaults suit `learner_class`.

    That is its `modeled_on`, or else a guess from the names in its `update`.
    """
    attributes = get_own_attributes(learner_class)
    if (name := attributes.get("modeled_on")) is not None:
        if not isinstance(name, str) or name not in LEARNERS:
            raise InputError(
                f"modeled_on must name a built-in learner, got {name!r}{suggest_name(str(name), LEARNERS)}"
            )
        return LEARNERS[name]
    names = list_names(list_called_functions(learner_class, ["update"]))
    is_monte_carlo = "terminated" in names and ("next_state" not in names or {"append", "reversed"} <= names)
    has_trace = any(is_named_like(name, "lambda") for name in names)
    is_off_policy = "get_probability" in names  # It reads `self.q` only to count actions.
    if not attributes.get("estimates_action_values", "v" not in names or ("q" in names and not is_off_policy)):
        if is_monte_carlo:
            return OffPolicyMonteCarlo if is_off_policy else MonteCarlo
        return TemporalDifferenceLambda if has_trace else TemporalDifference
    if has_trace:
        return SarsaLambda if learner_class.needs_next_action else QLambda
    if learner_class.needs_next_action:
        return Sarsa
    if is_monte_carlo:
        return MonteCarloControl
    return ExpectedSarsa if "epsilon" in names else QLearning


def describe_unrepeatable_sources(learner_class: type, variable_names: Collection[str]) -> tuple[str, ...]:
    """Return a warning if `learner_class` draws random numbers that a checkpoint does not cover.

    It covers the global generators, the learner's attributes, and the module's `variable_names`.
    """
    functions = list_called_functions(learner_class, ["update", "select_action", "begin_episode"])
    sources = list_names(functions) & {"Random", "SystemRandom", "urandom", "secrets", "uuid4"}
    for function in functions:
        names = list_names([function]) - set(variable_names)
        sources |= {name for name in names if isinstance(function.__globals__.get(name), GENERATOR_TYPES)}
    warning = (
        f"{learner_class.__name__} uses {', '.join(sorted(sources))}, which rewind cannot repeat; "
        "use context.random(), random or numpy.random, or keep a generator on self."
    )
    return (warning,) * bool(sources)


def describe_shadowed_settings(learner_class: type) -> tuple[str, ...]:
    """Return a warning if `learner_class` has its own alpha, gamma or epsilon, which those settings do not change."""
    values = get_own_attributes(learner_class)
    for function in list_called_functions(learner_class, ["__init__"]):
        values |= {name: each.default for name, each in inspect.signature(function).parameters.items()}
        # `self.name = constant` loads the constant, loads `self`, and stores the attribute.
        for (load, _), (_, store) in pairwise(pairwise(dis.get_instructions(function))):
            if store.opname == "STORE_ATTR" and load.opname in ("LOAD_CONST", "LOAD_SMALL_INT"):
                values[store.argval] = load.argval
    names = [name for name in ("alpha", "gamma", "epsilon") if type(values.get(name)) in (int, float)]
    warning = (
        f"{learner_class.__name__} has its own {', '.join(f'{name} = {values[name]}' for name in names)}, which gridq "
        f"neither sets nor shows; use {', '.join(f'context.{name}' for name in names)}."
    )
    return (warning,) * bool(names)


def get_attribute_name(setting_name: str) -> str:
    """Return the attribute that holds the setting `setting_name`, such as `lambda_` for `lambda`."""
    return setting_name + "_" * keyword.iskeyword(setting_name)


def find_declared_settings(learner_class: type[base.Learner]) -> list[Setting]:
    """Return the settings in the `parameters` of `learner_class`, and one for each number among its attributes.

    Each has the class's own default.
    """
    attributes = get_own_attributes(learner_class)
    parameters = attributes.get("parameters", ())
    if not isinstance(parameters, tuple | list) or not all(isinstance(each, Setting) for each in parameters):
        raise InputError("declare each setting as a class attribute, such as `bonus = 0.1`, not in `parameters`")
    settings = {each.name: each for each in parameters if each not in (*EXPLORATION_PARAMETERS, POLICY)}
    for name in settings:
        if not _is_available(name):
            raise InputError(f"the setting {name} already has another meaning")
    user_classes = (each for each in list_own_classes(learner_class) if not each.__module__.startswith("gridq."))
    for attribute in dict.fromkeys(name for each in user_classes for name in vars(each)):
        name, value = attribute.removesuffix("_"), attributes[attribute]
        is_public = attribute == get_attribute_name(name) and name.islower() and not name.startswith("_")
        is_trait = hasattr(Learner, attribute) or any(hasattr(each, attribute) for each in catalog.ALGORITHMS.values())
        is_choice = isinstance(value, str) and name in catalog.SETTINGS
        if (type(value) in _PARSERS or is_choice) and is_public and not is_trait and _is_available(name):
            with suppress(InputError):  # A value that the setting would reject means something else.
                settings[name] = _declare_setting(name, value, f"Declared by {learner_class.__name__}.")
    return list(settings.values())


def _declare_setting(name: str, default: object, help_text: str) -> Setting:
    setting = catalog.SETTINGS.get(name) or Setting(
        name, SettingGroup.LEARNING, _PARSERS[type(default)], None, help_text
    )
    return replace(setting, default=setting.parser.parse_value(default, name))


def _is_available(name: str) -> bool:
    """Return whether `name` is new, or the name of a setting that only some built-in learners have."""
    learners = (each for each in catalog.ALGORITHMS.values() if not each.is_planner)
    is_own = name != POLICY.name and any(name in catalog.list_own_settings(each) for each in learners)
    return is_own or name not in catalog.SETTINGS
