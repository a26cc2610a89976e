"""Every setting, collected from the engine, the learners and the worlds; and parsing by a setting's name."""

import os
import re
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any, Self

from gridq.engine.core.errors import InputError, quote_value, suggest_name
from gridq.engine.core.filesystem import expand_path
from gridq.engine.learners.algorithm import Algorithm, Family
from gridq.engine.learners.exploration import EXPLORATION_PARAMETERS
from gridq.engine.learners.registry import DEFAULT_LEARNER, LEARNERS
from gridq.engine.planners.registry import PLANNERS
from gridq.engine.settings import common
from gridq.engine.settings.parsers import Parser, make_choice_parser
from gridq.engine.settings.specs import Overrides, Setting, SettingGroup, Settings
from gridq.engine.worlds.base import World
from gridq.engine.worlds.registry import WORLDS

ALGORITHMS: frozendict[str, type[Algorithm]] = frozendict(LEARNERS | PLANNERS)


class AlgorithmReference(str):
    """The value of `algo` for a user's learner: the name of its file or class, bound to one version of its code."""

    learner_class: type[Algorithm]

    def __new__(cls, name: str, learner_class: type[Algorithm]) -> Self:
        reference = super().__new__(cls, name)
        reference.learner_class = learner_class
        return reference


LOADED_FILES: dict[str, AlgorithmReference] = {}
"""The latest version of each file that the user has named, by its real path."""
_declared_settings: dict[str, Setting] = {}
"""Those that only users' learners have."""


class _AlgorithmParser(Parser):
    def parse_value(self, value: object, name: str) -> Any:
        """Return `value`, called `name`. This never runs a file: one that is not loaded stays a plain string."""
        if isinstance(value, AlgorithmReference):
            return value
        if is_learner_file(value):
            path = str(value).strip()
            return LOADED_FILES.get(os.path.realpath(expand_path(path)), path)
        return super().parse_value(value, name)


class _SettingTable(dict[str, Setting]):
    """It lists the built-in settings, and also looks up those that users' learners declare."""

    def __missing__(self, name: str) -> Setting:
        return _declared_settings[name]


_ALGO_PARSER = _AlgorithmParser(
    f"{', '.join(ALGORITHMS)} or a .py file", make_choice_parser(*ALGORITHMS).convert, "NAME", tuple(ALGORITHMS)
)
ALGO = Setting(
    "algo", SettingGroup.LEARNING, _ALGO_PARSER, DEFAULT_LEARNER.name,
    "The algorithm, or a .py file with your own; gridq algorithms lists them.", requires_restart=True,
)  # fmt: skip
KIND = Setting(
    "kind", SettingGroup.FORMAT, make_choice_parser(*(kind for kind, world in WORLDS.items() if world.has_file_format)),
    None, "What the file holds.", "from the file",
)  # fmt: skip


def _index_parameters[T: (type[Algorithm], type[World])](plugins: Iterable[T]) -> dict[Setting, list[T]]:
    owners: dict[Setting, list[T]] = {}
    for plugin in plugins:
        for setting in plugin.parameters:
            owners.setdefault(setting, []).append(plugin)
    return owners


_LEARNER_PARAMETERS = _index_parameters(ALGORITHMS.values())
_WORLD_PARAMETERS = _index_parameters(WORLDS.values())
_ALL_SETTINGS = dict.fromkeys(
    chain(
        (ALGO, common.ALPHA, common.GAMMA, common.EPSILON, common.SEED, common.INITIAL_Q),
        _LEARNER_PARAMETERS,
        (common.RANDOM_STARTS, common.MAX_STEPS, common.EPISODES, common.STEPS),
        _WORLD_PARAMETERS,
        (KIND, common.DIALECT),
    )
)
SETTINGS: Mapping[str, Setting] = _SettingTable({setting.name: setting for setting in _ALL_SETTINGS})
if len(SETTINGS) != len(_ALL_SETTINGS):
    raise ValueError("two different settings are declared with the same name")
DEFAULT_VALUES = frozendict({name: setting.default for name, setting in SETTINGS.items()})


def is_learner_file(value: object) -> bool:
    """Return whether `value`, given for `algo`, is the path of a Python file rather than a loaded learner."""
    is_path = isinstance(value, str | os.PathLike) and not isinstance(value, AlgorithmReference)
    return is_path and str(value).strip().lower().endswith(".py") and "\0" not in str(value)


def get_algorithm(name: str) -> type[Algorithm]:
    """Return the class for `name`, a value of `algo`. Raises InputError for a file that the user has not named."""
    name = _ALGO_PARSER.parse_value(name, ALGO.name)
    if isinstance(name, AlgorithmReference):
        return name.learner_class
    if name not in ALGORITHMS:
        raise InputError(f"algo is {name}, but code runs only from a file that you name; give --algo {name}")
    return ALGORITHMS[name]


def register_settings(algorithm: type[Algorithm]) -> None:
    """Make the settings that a user's `algorithm` declares known by their names."""
    _declared_settings.update({each.name: each for each in algorithm.parameters if each.name not in SETTINGS})


def list_declared_names(algorithm: type[Algorithm]) -> list[str]:
    """Return the settings of `algorithm` that are not built in."""
    return [setting.name for setting in algorithm.parameters if setting.name not in SETTINGS]


def get_setting_names(*groups: SettingGroup) -> list[str]:
    """Return the names of the settings in any of `groups`."""
    return [name for name, setting in SETTINGS.items() if setting.group in groups]


def group_algorithms() -> dict[Family, list[type[Algorithm]]]:
    """Return the algorithms of each family, in the order of the textbook."""
    ordered = sorted(ALGORITHMS.values(), key=lambda each: [int(number) for number in re.findall(r"\d+", each.section)])
    return {family: [each for each in ordered if each.family is family] for family in Family}


def list_own_settings(algorithm: type[Algorithm]) -> list[str]:
    """Return the names of the settings that `algorithm` declares, apart from those of exploration and the budget."""
    parameters = (each for each in algorithm.parameters if each not in EXPLORATION_PARAMETERS)
    return [setting.name for setting in parameters if setting.group is SettingGroup.LEARNING]


def get_declaring_learners(name: str) -> list[type[Algorithm]]:
    """Return the learners to which the setting `name` is restricted; empty if it applies to all."""
    return _LEARNER_PARAMETERS.get(SETTINGS[name], [])


def get_declaring_worlds(name: str) -> list[type[World]]:
    """Return the kinds of world to which the setting `name` is restricted; empty if it applies to all."""
    return _WORLD_PARAMETERS.get(SETTINGS[name], [])


def applies_to_world(name: str, world: World | type[World]) -> bool:
    """Return whether the setting `name` exists for the kind of `world`."""
    return not get_declaring_worlds(name) or SETTINGS[name] in world.parameters


def get_inapplicable_reason(name: str, world: World, settings: Settings) -> str | None:
    """Return why the setting `name` has no effect in `world` under `settings`, or None if it has one."""
    if not applies_to_world(name, world):
        return f"{name} does not apply to {world.description}"
    learner, declaring_learners = get_algorithm(settings.algo), get_declaring_learners(name)
    is_declared = any(setting.name == name for setting in learner.parameters)
    if (name not in SETTINGS or (learner.is_custom and declaring_learners)) and not is_declared:
        return f"{name} does not apply to {learner.title}" + ", which does not declare it" * learner.is_custom
    if declaring_learners and not is_declared:
        if learner.is_planner and not any(each.is_planner for each in declaring_learners):
            return f"{name} does not apply to {learner.title}: it computes from the model, and has no agent"
        *others, last = (declaring.title for declaring in declaring_learners)
        titles = f"{', '.join(others)} and {last}" if others else last
        return f"{name} does not apply to {learner.title}" + f", only to {titles}" * (len(others) < 4)
    return learner.get_inapplicable_reason(name, settings) or world.get_inapplicable_reason(name, settings, learner)


def normalize_name(name: str) -> str:
    """Return the setting called `name`, in any case and with any dashes. Raises InputError if there is none."""
    normalized = name.strip().lower().replace("-", "_").strip("_")
    if normalized not in SETTINGS and normalized not in _declared_settings:
        raise InputError(f"unknown setting {quote_value(name)}{suggest_name(normalized, SETTINGS)}")
    return normalized


def parse_setting(name: str, value: object) -> Any:
    """Return `value` converted and validated for the setting `name`."""
    return SETTINGS[name].parser.parse_value(value, name)


def parse_settings(overrides: Overrides) -> dict[str, Any]:
    """Return `overrides` normalized and validated. None is kept: it restores the default of an earlier override."""
    normalized = {normalize_name(name): value for name, value in overrides.items()}
    return {name: None if value is None else parse_setting(name, value) for name, value in normalized.items()}
