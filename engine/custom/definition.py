"""A user's class, with where it came from and how to construct it."""

import copy
import hashlib
import inspect
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import Any

from gridq.engine.core.mdp import Mdp
from gridq.engine.custom.errors import LearnerError
from gridq.engine.custom.global_state import MUTABLE_TYPES
from gridq.engine.custom.inspection import find_declared_settings, get_attribute_name, get_own_attributes
from gridq.engine.custom.learner import Learner
from gridq.engine.custom.snapshot import Snapshot
from gridq.engine.learners import base
from gridq.engine.settings.specs import Setting, Settings


@dataclass(frozen=True, eq=False)
class Definition:
    user_class: type[base.Learner]
    label: str
    """The file as the user named it."""
    path: str
    """The file name in the class's code objects."""
    source: bytes | None = None
    """None for a class that was passed to the Python API, which has no module of its own."""
    module: ModuleType | None = None
    variable_names: frozenset[str] = frozenset()
    """The module's globals that each run has its own copy of."""
    initial_variables: Snapshot | None = None
    """Their values when it was loaded."""

    @cached_property
    def source_digest(self) -> str:
        return hashlib.sha256(self.source).hexdigest() if self.source else ""

    @cached_property
    def instance_class(self) -> type[Learner]:
        """`user_class`, with the public base class added if it derives only from the built-in learners' one."""
        if issubclass(self.user_class, Learner):
            return self.user_class
        return type(self.user_class.__name__, (self.user_class, Learner), {"__module__": self.user_class.__module__})

    @cached_property
    def declared_settings(self) -> list[Setting]:
        return find_declared_settings(self.user_class)

    def overrides_method(self, name: str) -> bool:
        """Return whether the class has its own version of the method `name`."""
        return getattr(self.instance_class, name) is not getattr(Learner, name)

    def find_method_line(self, name: str) -> int | None:
        """Return the line where the method `name` begins, if that is in the user's file."""
        code = getattr(inspect.unwrap(getattr(self.user_class, name)), "__code__", None)
        return code.co_firstlineno if code and code.co_filename == self.path else None

    def get_setting_attributes(self, settings: Settings) -> dict[str, Any]:
        """Return the value in `settings` of each declared setting, by the name of its attribute."""
        declared = self.declared_settings
        return {get_attribute_name(each.name): getattr(settings, each.name, each.default) for each in declared}

    def initialize_instance(self, instance: Learner, mdp: Mdp, settings: Settings) -> None:
        """Call the `__init__` of `instance`, passing as much of `mdp` and `settings` as it has parameters for."""
        # A container in the class body would be shared by every run and checkpoint.
        containers = {
            name: value
            for name, value in get_own_attributes(self.user_class).items()
            if isinstance(value, MUTABLE_TYPES) and not (name.startswith("__") or hasattr(Learner, name))
        }
        vars(instance).update(copy.deepcopy(containers) | self.get_setting_attributes(settings))
        state_count, action_count = instance.q.shape
        by_name = {"mdp": mdp, "settings": settings, **self.get_setting_attributes(settings)}
        by_name |= dict.fromkeys(("state_count", "n_states", "num_states"), state_count)
        by_name |= dict.fromkeys(("action_count", "n_actions", "num_actions"), action_count)
        by_position, arguments, options = [mdp, settings], list[Any](), dict[str, Any]()
        for parameter in inspect.signature(instance.__init__).parameters.values():  # type: ignore[misc]
            if parameter.kind is parameter.VAR_POSITIONAL and not options:
                arguments += by_position
            elif parameter.name in by_name:
                options[parameter.name] = by_name[parameter.name]
                by_position = [each for each in by_position if each is not by_name[parameter.name]]
            elif parameter.default is parameter.empty and parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
                if not by_position:
                    cause = f"__init__ requires {parameter.name}; give it a default, or declare it as a class attribute"
                    raise LearnerError(cause, self.label, self.find_method_line("__init__"))
                options[parameter.name] = by_position.pop(0)
        instance.__init__(*arguments, **options)  # type: ignore[misc]

    def locate_error(self, error: BaseException) -> LearnerError:
        """Return `error`, which the class's code raised, with its file and line."""
        return error if isinstance(error, LearnerError) else LearnerError.from_exception(error, self.path, self.label)
