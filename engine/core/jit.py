"""Decorators for code that runs both under CPython and compiled by numba.

They only record what they decorate. numba is imported at the first call of a kernel, so importing a module that
defines kernels costs nothing. Compiled code cannot allocate arrays or see a lazily imported name.
"""

import threading
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import cache, cached_property, update_wrapper
from typing import TYPE_CHECKING, Any, NamedTuple, Self, cast, dataclass_transform

import numpy as np

from gridq.engine.core.clock import exclude_from_clock
lazy from gridq.engine.core import numba_backend

_pending_registrations: list[Callable[[], None]] = []
_registration_lock = threading.Lock()
compile_observer = ContextVar[Callable[[str], object] | None]("compile_observer", default=None)
"""Receives a kernel's title when this thread starts to compile it, and an empty string when it has finished."""

if TYPE_CHECKING:

    @dataclass_transform(frozen_default=True)
    class Struct:
        """A NamedTuple that may define its own indexing, which type checkers do not allow a tuple."""

        def _replace(self, **changes: Any) -> Self: ...

else:
    Struct = NamedTuple


class Kernel:
    """A function that is compiled at its first call, cached on disk under `cache_name`, and releases the GIL."""

    def __init__(self, function: Callable[..., Any], cache_name: str, title: str = "the solver") -> None:
        update_wrapper(self, function)
        self._function, self._cache_name, self._title = function, cache_name, title

    @cached_property
    def _dispatcher(self) -> Callable[..., Any]:
        with exclude_from_clock():
            register_pending()
            return numba_backend.compile_kernel(self._function, self._cache_name, self._report_compilation)

    def _report_compilation(self, is_compiling: bool) -> None:
        if observer := compile_observer.get():
            observer(self._title if is_compiling else "")

    def __call__(self, *arguments: Any) -> Any:
        return self._dispatcher(*arguments)


def register_pending() -> None:
    """Tell numba of everything that has been decorated so far."""
    with _registration_lock:
        while _pending_registrations:
            _pending_registrations.pop()()


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Make `function` an entry point from Python into compiled code."""
    return cast(F, Kernel(function, function.__name__))


def jitable[F: Callable[..., Any]](function: F) -> F:
    """Let kernels call `function`, which is inlined there and stays a plain function elsewhere."""
    _pending_registrations.append(lambda: numba_backend.register_function(function))
    return function


def jitable_methods[T: type](tuple_class: T, source: type | None = None, constants: Iterable[str] = ()) -> T:
    """Let kernels call methods on instances of a NamedTuple.

    Args:
        tuple_class: The NamedTuple class.
        source: The class that defines the methods; by default `tuple_class`.
        constants: Names of class attributes of `source` that kernels see as compile-time constants.
    """
    _pending_registrations.append(lambda: numba_backend.register_class(tuple_class, source or tuple_class, constants))
    return tuple_class


@cache
def is_jit_enabled() -> bool:
    """Return False if NUMBA_DISABLE_JIT is set."""
    with exclude_from_clock():  # This may be what imports numba.
        return numba_backend.is_enabled()


def to_unsigned(value: Any) -> int:
    """Return `value` as a uint64 in kernels, where indexing by it skips the test for a negative index."""
    return int(value)


def to_signed(value: Any) -> int:
    """Return `value` as an int64 in kernels. numba would unify a mix of int64 and uint64 as float64."""
    return int(value)


def prefetch_element(array: Any, index: Any) -> None:
    """In kernels, start to load `array[index]` into the processor's cache. An `index` out of range is harmless."""


_pending_registrations.append(lambda: numba_backend.register_prefetch(prefetch_element))
_pending_registrations.append(lambda: numba_backend.register_cast(to_unsigned, np.uint64))
_pending_registrations.append(lambda: numba_backend.register_cast(to_signed, np.int64))
