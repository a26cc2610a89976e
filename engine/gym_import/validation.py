"""Refusing an environment that contradicts its table, by the name of the wrapper or option responsible."""

import inspect
from operator import index

from gridq.engine.core.errors import InputError
from gridq.engine.gym_import.layers import Environment, copy_environment, list_layers, seed_global_generators
from gridq.engine.gym_import.sampling import RESET_COUNT, MismatchError, TableSampler
from gridq.engine.worlds.table import TransitionTable


def validate_table(table: TransitionTable, env: Environment) -> None:
    """Raise InputError if seeded samples of a copy of `env` contradict `table`."""
    failures = []
    for layer in reversed(list_layers(env)):  # The last wrapper to remove before the samples agree is responsible.
        if (error := _find_error(table, layer)) is None:
            break
        failures.append((layer, error))
    if not failures:
        return
    layer, error = failures[-1]
    subject = type(layer).__name__ if layer is env.unwrapped else f"the wrapper {type(layer).__name__}"
    if not isinstance(error, MismatchError):
        cause = f"the transition table cannot be checked: {subject} raised {type(error).__name__}: {error}"
        raise InputError(cause) from error
    if layer is env.unwrapped:
        subject = _describe_options(table, layer)
    raise InputError(f"{subject} contradicts the transition table: {error}")


def find_fixed_start(env: Environment) -> int:
    """Return the observation that every sampled reset of a copy of `env` gives. Raises InputError if they differ."""
    requirement = "gridq needs initial_state_distrib, the probability of starting in each state"
    try:
        with seed_global_generators():
            env = copy_environment(env)
            first, *others = sorted({index(env.reset(seed=seed)[0]) for seed in range(RESET_COUNT)})
    except Exception as error:
        raise InputError(f"{requirement}: reset raised {type(error).__name__}: {error}") from error
    if others:
        raise InputError(f"{requirement}: reset gave both state {first} and state {others[0]}")
    return first


def _find_error(table: TransitionTable, env: Environment, **attributes: object) -> Exception | None:
    """Return what sampling raises for a copy of `env` whose unwrapped environment has the given `attributes`."""
    try:
        with seed_global_generators():
            env = copy_environment(env)
            vars(env.unwrapped).update(attributes)
            TableSampler(table, env).validate_samples()
    except Exception as error:  # reset and step are the user's code.
        return error
    return None


def _describe_options(table: TransitionTable, env: Environment) -> str:
    """Name the option of the unwrapped `env` whose default removes the mismatch; or else its class and options."""
    arguments, options = env.spec.kwargs if env.spec else {}, []
    for name, parameter in inspect.signature(type(env)).parameters.items():
        value = arguments.get(name, getattr(env, name, None))
        is_scalar = isinstance(value, bool | int | float | str)
        if is_scalar and name != "render_mode" and parameter.default not in (parameter.empty, value):
            options.append(f"{name}={value!r}")
            if _find_error(table, env, **{name: parameter.default}) is None:
                return f"the option {options[-1]}"
    return type(env).__name__ + f"({', '.join(options)})" * bool(options)
