"""An environment's stack of wrappers, and copying it so that sampling leaves the original as it was."""

import copy
import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gymnasium
import numpy as np
from gymnasium import wrappers

type Environment = gymnasium.Env[Any, Any]

_OUTPUT_WRAPPERS = (
    wrappers.HumanRendering,
    wrappers.PassiveEnvChecker,
    wrappers.RecordVideo,
    wrappers.RenderCollection,
)
"""These change no step, and would open windows, write files or repeat warnings."""


def list_layers(env: Environment) -> list[Environment]:
    """Return the unwrapped environment of `env`, and then each wrapper, ending with `env` itself."""
    return [*list_layers(env.env), env] if isinstance(env, gymnasium.Wrapper) else [env]


def copy_environment(env: Environment) -> Environment:
    """Return a copy of `env` that displays nothing. It shares only attributes that cannot be copied, such as locks.

    `copy.deepcopy` fails on those, and it rebuilds an `EzPickle` environment from its constructor's arguments.
    """
    copies: dict[int, Any] = {}
    for layer in list_layers(env):
        is_omitted = isinstance(layer, gymnasium.Wrapper) and type(layer) in _OUTPUT_WRAPPERS
        copies[id(layer)] = copies[id(vars(layer)["env"])] if is_omitted else object.__new__(type(layer))
    for layer in list_layers(env):
        if type(layer) not in _OUTPUT_WRAPPERS:
            vars(copies[id(layer)]).update({key: _copy_value(value, copies) for key, value in vars(layer).items()})
    result: Environment = copies[id(env)]
    if vars(result.unwrapped).get("render_mode") == "human":
        result.unwrapped.render_mode = None
    return result


def _copy_value(value: object, memo: dict[int, Any]) -> object:
    trial_memo = memo.copy()  # A failure leaves partial copies in it.
    try:
        value = copy.deepcopy(value, trial_memo)
    except Exception:
        return value
    memo.update(trial_memo)
    return value


@contextmanager
def seed_global_generators() -> Iterator[None]:
    """Seed `random` and `numpy.random`, which many environments use in place of `np_random`, and then restore them."""
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002
