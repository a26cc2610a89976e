"""The global state that a user's code can change, which each run therefore has its own copy of."""

import dis
import random
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from types import CodeType, ModuleType
from typing import Any, NamedTuple, Self

import numpy as np

from gridq.engine.core.arrays import Ints
from gridq.engine.custom.inspection import GENERATOR_TYPES, iterate_code

MUTABLE_TYPES = (dict, list, set, deque, np.ndarray, *GENERATOR_TYPES)
_legacy_random: Any = np.random
_LEARNER_STREAM = 1
"""Separates these seeds from that of the environment's random numbers."""


class RandomStates(NamedTuple):
    """The Mersenne Twisters of `random` and `numpy.random`, each with its cached normal number."""

    python_words: Ints
    python_normal: float | None
    numpy_words: Ints
    numpy_scalars: tuple[int, int, float]

    @classmethod
    def from_seed(cls, seed: int) -> Self:
        """Return the states for a run with `seed`."""
        python_seed, numpy_seed = np.random.SeedSequence([seed, _LEARNER_STREAM]).generate_state(2).tolist()
        return cls.from_generators(random.Random(python_seed), np.random.RandomState(numpy_seed))

    @classmethod
    def from_generators(cls, python_generator: Any = random, numpy_generator: Any = _legacy_random) -> Self:
        """Return the states of `python_generator` and `numpy_generator`, by default the global ones."""
        _, words, normal = python_generator.getstate()
        _, numpy_words, *scalars = numpy_generator.get_state()
        return cls(np.array(words, np.uint32), normal, numpy_words, tuple(scalars))

    def restore_generators(self) -> None:
        """Put the global generators in these states."""
        random.setstate((random.Random.VERSION, tuple(self.python_words.tolist()), self.python_normal))
        _legacy_random.set_state(("MT19937", self.numpy_words, *self.numpy_scalars))


class GlobalState:
    def __init__(self, random_states: RandomStates, variables: dict[str, Any]) -> None:
        """Hold `random_states`, and the `variables` of a user's module."""
        self.random_states, self.variables = random_states, variables

    @contextmanager
    def swap_in(self, module: ModuleType | None, variable_names: Collection[str]) -> Iterator[None]:
        """Make this the state of the global generators and of `variable_names` in `module`; read it back after."""
        python_state, numpy_state = random.getstate(), _legacy_random.get_state(legacy=False)
        namespace = vars(module) if module else {}
        self.random_states.restore_generators()
        for name in variable_names:
            namespace.pop(name, None)
        namespace.update(self.variables)
        # Where numpy gets entropy, so that a generator which is created with no seed repeats too.
        draw_entropy, _legacy_random.bit_generator.randbits = _legacy_random.bit_generator.randbits, random.getrandbits
        try:
            yield
        finally:
            _legacy_random.bit_generator.randbits = draw_entropy
            self.random_states = RandomStates.from_generators()
            self.variables = {name: namespace[name] for name in variable_names if name in namespace}
            random.setstate(python_state)
            _legacy_random.set_state(numpy_state)


def find_variable_names(module: ModuleType, code: CodeType) -> frozenset[str]:
    """Return the globals of `module` that can change: mutable data, and whatever a function in its `code` assigns."""
    instructions = (*dis.get_instructions(each) for each in iterate_code(code))
    assigned_names = {each.argval for each in instructions if each.opname == "STORE_GLOBAL"}
    mutable_names = {
        name
        for name, value in vars(module).items()
        if (isinstance(value, MUTABLE_TYPES) or type(value).__module__ == module.__name__) and not name.startswith("__")
    }
    return frozenset(assigned_names | mutable_names)


def seed_generators(values: dict[str, Any]) -> None:
    """Seed each generator among `values` from `random`. Otherwise one with no seed would differ after a rewind."""
    for value in values.values():
        if isinstance(value, np.random.Generator):
            value.bit_generator.state = type(value.bit_generator)(random.getrandbits(64)).state
        elif isinstance(value, random.Random | np.random.RandomState):
            value.seed(random.getrandbits(32))
