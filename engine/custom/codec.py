"""The attributes of a user's learner as JSON, for saved runs.

Unlike a pickle, a document can name only the user's own classes and functions and a fixed list of others, so
decoding imports nothing. A container is `[kind, number, ...]` where it first occurs, and `["same", number]` after.
"""

import base64
import enum
import io
import json
import random
from collections import Counter, OrderedDict, defaultdict, deque
from functools import cache, partial
from types import CodeType, FunctionType, MethodType, SimpleNamespace
from typing import Any

import numpy as np

from gridq.engine.core.errors import InputError
from gridq.engine.core.schedule import Schedule
from gridq.engine.custom.definition import Definition
from gridq.engine.custom.inspection import get_own_attributes, iterate_code, list_called_functions
from gridq.engine.custom.snapshot import Bindings, rebuild_function
from gridq.engine.custom.tables import ActionTable, LoggedTable, Row, StateTable
from gridq.engine.learners import entries, episode_buffer, outcome_model, predecessors, priority_queue, trace, window
from gridq.engine.learners.context import Transition
from gridq.engine.learners.tables import ActionValues, StateValues

_STORAGE_MODULES = (entries, episode_buffer, outcome_model, predecessors, priority_queue, trace, window)
_KNOWN_OBJECTS = (
    *(int, float, bool, str, tuple, frozenset, list, set, dict, deque, Counter, OrderedDict, defaultdict),
    *(SimpleNamespace, np.zeros, np.ones, np.full, np.float64, np.float32, np.int64),
    *(Transition, Schedule, ActionValues, StateValues, ActionTable, StateTable),
    *(each for module in _STORAGE_MODULES for each in vars(module).values() if hasattr(each, "_fields")),
)
_BIT_GENERATORS = {
    each.__name__: each
    for each in (np.random.PCG64, np.random.PCG64DXSM, np.random.MT19937, np.random.Philox, np.random.SFC64)
}


def encode_value(value: object, definition: Definition, bindings: Bindings) -> bytes:
    """Return `value` as JSON. It may refer to `bindings` and to the code of `definition`. Raises InputError."""
    try:
        return json.dumps(_Encoder(definition, bindings).encode_node(value), separators=(",", ":")).encode()
    except (TypeError, RecursionError) as error:
        cause = f"the run cannot be saved: {error}; keep numbers, text, containers, arrays and your own classes"
        raise InputError(cause, definition.label) from None


def decode_value(data: bytes, definition: Definition, bindings: Bindings) -> Any:
    """Return the value that `encode_value` wrote as `data`, for `definition` and `bindings`."""
    return _Decoder(definition, bindings).decode_node(json.loads(data))


@cache
def _index_code(definition: Definition) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the classes and code that a document may name, by name, and the globals of that code."""
    user_class = definition.user_class
    functions = list_called_functions(user_class, get_own_attributes(user_class))
    functions = [each for each in functions if each.__code__.co_filename == definition.path]
    namespace = vars(definition.module) if definition.module else functions[0].__globals__ if functions else {}
    members = (*namespace.values(), *vars(user_class).values())
    classes = [each for each in members if isinstance(each, type) and each.__module__ == user_class.__module__]
    index: dict[str, Any] = {each.__name__: each for each in _KNOWN_OBJECTS}
    index |= {f"class {each.__qualname__}": each for each in classes}
    roots = [function.__code__ for function in functions]
    if definition.source is not None:
        roots = [compile(definition.source, definition.path, "exec", dont_inherit=True)]
    counts = Counter[str]()
    for code in (*iterate_code(root) for root in roots):
        counts[code.co_qualname] += 1
        index[f"def {code.co_qualname} {counts[code.co_qualname]}"] = code
    return index, namespace


class _Encoder:
    def __init__(self, definition: Definition, bindings: Bindings) -> None:
        self._names = {value: name for name, value in _index_code(definition)[0].items()}
        self._binding_names = {id(value): name for name, value in bindings.items()}
        self._numbers: dict[int, tuple[int, object]] = {}
        """By identity. Holding each object keeps its identity from being reused."""

    def encode_node(self, value: Any) -> Any:
        if value is None or type(value) in (bool, int, float, str):
            return value
        if id(value) in self._binding_names:
            return ["binding", self._binding_names[id(value)]]
        if id(value) in self._numbers:
            return ["same", self._numbers[id(value)][0]]
        number = len(self._numbers)
        self._numbers[id(value)] = number, value
        kind, *parts = self._split_value(value)
        return [kind, number, *map(self.encode_node, parts)]

    def _split_value(self, value: Any) -> tuple[Any, ...]:
        """Return the kind of `value`, and the parts that it is rebuilt from."""
        match value:
            case Row() if value.table is not None:
                return "row", value.table, value.state
            case np.ndarray() | np.generic() if not value.dtype.hasobject:
                np.save(buffer := io.BytesIO(), value, allow_pickle=False)
                kind = "array" if isinstance(value, np.ndarray) else "scalar"
                return kind, base64.b64encode(buffer.getvalue()).decode()
            case LoggedTable():
                return "table", type(value), value.storage, value.mdp, value.terminal_rows
            case enum.Enum():
                return "member", type(value), value.name
            case tuple() | frozenset() if type(value) in (tuple, frozenset) or type(value) not in self._names:
                return "frozen" if isinstance(value, frozenset) else "tuple", *value
            case tuple():
                return "record", type(value), *value
            case dict():
                return "dict", type(value), getattr(value, "default_factory", None), *(*item for item in value.items())
            case list() | set() | deque():
                return "collection", type(value), getattr(value, "maxlen", None), *value
            case range():
                return "range", value.start, value.stop, value.step
            case np.random.Generator():
                return "generator", value.bit_generator.state
            case np.random.RandomState():
                return "random state", value.get_state(legacy=False)
            case random.Random():
                return "random", value.getstate()
            case partial():
                return "partial", value.func, value.args, value.keywords
            case MethodType():
                return "method", value.__self__, value.__name__
            case FunctionType() if value.__code__ in self._names:
                captured = [cell.cell_contents for cell in value.__closure__ or ()]
                return "function", value.__code__, value.__defaults__, captured
            case _ if (callable(value) or isinstance(value, CodeType)) and value in self._names:
                return "name", self._names[value]
            case _ if type(value) in self._names:
                state = value.__getstate__() or {}
                return "object", type(value), (state[0] or {}) | state[1] if isinstance(state, tuple) else state
        raise TypeError(f"the learner holds {getattr(value, '__name__', None) or f'a {type(value).__name__}'}")


class _Decoder:
    def __init__(self, definition: Definition, bindings: Bindings) -> None:
        self._index, self._namespace = _index_code(definition)
        self._bindings, self._label = bindings, definition.label
        self._objects: dict[int, Any] = {}

    def decode_node(self, node: Any) -> Any:
        if not isinstance(node, list):
            return node
        kind, key, *nodes = node
        if kind in ("binding", "same"):
            return self._bindings[key] if kind == "binding" else self._objects[key]
        parts = map(self.decode_node, nodes)
        if kind not in ("dict", "collection", "object"):
            self._objects[key] = self._join_parts(kind, list(parts))
            return self._objects[key]
        # These can contain themselves, so they exist before their items.
        value_class: Any = next(parts)
        value = self._objects[key] = value_class.__new__(value_class)
        if kind == "object":
            for name, attribute in next(parts).items():
                object.__setattr__(value, name, attribute)
        elif isinstance(value, dict):
            if factory := next(parts):
                value.default_factory = factory  # type: ignore[attr-defined]
            for item_key in parts:
                value[item_key] = next(parts)
        elif isinstance(value, deque):
            deque.__init__(value, (), next(parts))
            value.extend(parts)
        else:
            next(parts)
            (value.update if isinstance(value, set) else value.extend)(parts)
        return value

    def _join_parts(self, kind: str, parts: list[Any]) -> Any:
        generator: Any
        match kind, parts:
            case "name", [name]:
                if name not in self._index:
                    raise InputError(f"the run refers to {name}, which {self._label} no longer has")
                return self._index[name]
            case "row", [table, state]:
                return table[state]
            case "array" | "scalar", [text]:
                array = np.lib.format.read_array(io.BytesIO(base64.b64decode(text)), allow_pickle=False)
                return array if kind == "array" else array[()]
            case "table", [table_class, storage, mdp, terminal_rows] if issubclass(table_class, LoggedTable):
                table = table_class(storage, mdp, None)
                table.terminal_rows = terminal_rows
                return table
            case "member", [enum_class, name]:
                return enum_class[name]
            case "tuple" | "frozen", _:
                return tuple(parts) if kind == "tuple" else frozenset(parts)
            case "record", [record_class, *fields]:
                return tuple.__new__(record_class, fields)
            case "range", _:
                return range(*parts)
            case "generator" | "random state", [state]:
                bit_generator = _BIT_GENERATORS[state["bit_generator"]]()
                if kind == "generator":
                    bit_generator.state = state
                    return np.random.Generator(bit_generator)
                (generator := np.random.RandomState(bit_generator)).set_state(state)
                return generator
            case "random", [state]:
                (generator := random.Random()).setstate(state)
                return generator
            case "partial", [function, arguments, keywords]:
                return partial(function, *arguments, **keywords)
            case "method", [owner, name] if isinstance(getattr(type(owner), name), FunctionType):
                return getattr(owner, name)
            case "function", [code, defaults, captured]:
                return rebuild_function(code, self._namespace, defaults, captured)
        raise ValueError(f"unknown kind {kind!r}")
