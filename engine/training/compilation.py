"""Runs the training loop compiled for a learner's class.

numba cannot take an ordinary object. So the learner's attributes are packed into a NamedTuple, and the class's
methods are registered on that tuple's type.
"""

import threading
from collections import namedtuple
from collections.abc import Callable
from functools import cache
from typing import Any

from gridq.engine.core.jit import Kernel, jitable_methods
from gridq.engine.learners.algorithm import Algorithm

_CONSTANT_NAMES = ("needs_next_action", "estimates_action_values")
_lock = threading.Lock()


def call_compiled(function: Callable[..., None], learner: Algorithm, *arguments: Any) -> None:
    """Call the loop `function`, compiled for the class of `learner`, with `learner` and its other `arguments`."""
    learner_class: Any = type(learner)
    attributes = vars(learner)
    with _lock:
        tuple_class, loop = _get_tuple_class(learner_class, *attributes), _get_kernel(function, learner_class)
    loop(tuple_class(**attributes), *arguments)


@cache
def _get_tuple_class(learner_class: type[Algorithm], *attribute_names: str) -> Any:
    name = f"{learner_class.__name__}Attributes"
    tuple_class = namedtuple(name, attribute_names, module=learner_class.__module__)  # type: ignore[misc]
    # The cache pickles this class by reference, so it must be reachable by its qualified name.
    tuple_class.__qualname__ = f"{learner_class.__qualname__}._Attributes"
    learner_class._Attributes = tuple_class  # type: ignore[attr-defined]
    constant_names = [each for each in _CONSTANT_NAMES if hasattr(learner_class, each)]
    return jitable_methods(tuple_class, learner_class, constant_names)


@cache
def _get_kernel(function: Callable[..., None], learner_class: type[Algorithm]) -> Kernel:
    return Kernel(function, f"{function.__name__}.{learner_class.__name__}", learner_class.title)
