"""Registers functions and methods with numba, and compiles kernels. Only `jit` imports this, lazily."""

import inspect
import operator
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils, event
from numba.extending import (
    lower_builtin,
    overload,
    overload_attribute,
    overload_method,
    register_jitable,
    type_callable,
)

from gridq.engine.core.clock import pause_clock, resume_clock
from gridq.engine.core.numba_cache import KernelCache

type Function = Callable[..., Any]

# Callers allocate every array, so kernels need no reference counting, which costs 40% of the training loop's
# speed. `_nrt` is a private option; pyproject.toml bounds numba's version tightly for it.
_OPTIONS = {"error_model": "numpy", "_nrt": False}
_INLINE_OPTIONS = _OPTIONS | {"forceinline": True}
_OPERATORS = {"__getitem__": operator.getitem, "__setitem__": operator.setitem}
_implementations: dict[str, dict[type, Function]] = {}
"""For each member name, its implementation in each NamedTuple class."""
_compile_callbacks: dict[object, Callable[[bool], None]] = {}
"""By the dispatcher of each kernel."""


class _CompileListener(event.Listener):  # type: ignore[misc]
    """numba sends these events on the compiling thread, and not for code that it loads from the cache."""

    def on_start(self, compile_event: Any) -> None:
        if callback := _compile_callbacks.get(compile_event.data["dispatcher"]):
            callback(True)

    def on_end(self, compile_event: Any) -> None:
        if callback := _compile_callbacks.get(compile_event.data["dispatcher"]):
            callback(False)


class _LockListener(event.Listener):  # type: ignore[misc]
    """numba holds its lock both to compile and to load from the cache."""

    def on_start(self, lock_event: Any) -> None:
        pause_clock()

    def on_end(self, lock_event: Any) -> None:
        resume_clock()


event.register("numba:compile", _CompileListener())
event.register("numba:compiler_lock", _LockListener())


def is_enabled() -> bool:
    """Return False if NUMBA_DISABLE_JIT is set."""
    return not numba.config.DISABLE_JIT


def compile_kernel(function: Function, cache_name: str, on_compile: Callable[[bool], None]) -> Function:
    """Return a dispatcher that compiles `function` on demand, and caches it on disk under `cache_name`.

    `on_compile` receives True before each compilation, and False after it.
    """
    if not is_enabled():
        return function
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    _compile_callbacks[dispatcher] = on_compile
    with suppress(RuntimeError):  # With no writable directory, each process compiles for itself.
        dispatcher._cache = KernelCache(function, cache_name)
    return dispatcher  # type: ignore[no-any-return]


def register_function(function: Function) -> None:
    """Let kernels call `function`."""
    register_jitable(**_INLINE_OPTIONS)(function)


def register_cast(function: Function, scalar_type: type) -> None:
    """Lower each call of `function` to a cast to `scalar_type`. An overload would be compiled for each input type."""
    result_type = numba.from_dtype(scalar_type)

    def lower_cast(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.cast(builder, arguments[0], signature.args[0], result_type)

    type_callable(function)(lambda context: lambda value: result_type)
    lower_builtin(function, types.Any)(lower_cast)


def register_prefetch(function: Function) -> None:
    """Lower each call of `function`, with a flat array and an index, to LLVM's prefetch instruction."""

    def lower_prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        index = context.cast(builder, arguments[1], signature.args[1], types.intp)
        address = builder.bitcast(builder.gep(data, [index]), cgutils.voidptr_t)
        operands = [address, *map(cgutils.int32_t, (0, 3, 1))]  # For reading, at every level, of data.
        function_type = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        builder.call(cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0"), operands)
        return context.get_dummy_value()

    type_callable(function)(lambda context: lambda array, index: types.none)
    lower_builtin(function, types.Array, types.Integer)(lower_prefetch)


def register_class(tuple_class: type, source: type, constants: Iterable[str]) -> None:
    """Give the NamedTuple `tuple_class` the public methods of `source`, and its attributes named in `constants`."""
    for name, method in inspect.getmembers(source, inspect.isfunction):
        if name in _OPERATORS or not name.startswith("_"):
            _register_member(tuple_class, name, method, overload_method)
    for name in constants:
        _register_member(tuple_class, name, _make_getter(getattr(source, name)), overload_attribute)


def _make_getter(value: object) -> Function:
    return lambda self: value


def _register_member(tuple_class: type, name: str, implementation: Function, decorator: Function) -> None:
    """numba consults only the first template for a name, so each name gets one, which dispatches by class."""
    is_new_name = name not in _implementations
    implementations = _implementations.setdefault(name, {})
    implementations[tuple_class] = implementation

    def resolve_implementation(*argument_types: Any) -> Function | None:
        # Unpacking and field access index a tuple by a literal, and must keep their built-in meaning.
        if name in _OPERATORS and isinstance(argument_types[1], types.Literal):
            return None
        return implementations.get(getattr(argument_types[0], "instance_class", object))

    if is_new_name:
        resolve_implementation.__signature__ = inspect.signature(implementation)  # type: ignore[attr-defined]
        options = {"jit_options": _INLINE_OPTIONS, "strict": False}
        if name in _OPERATORS:
            overload(_OPERATORS[name], **options)(resolve_implementation)
        else:
            decorator(types.BaseNamedTuple, name, **options)(resolve_implementation)
