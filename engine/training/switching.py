"""Changing the algorithm of a problem, and what becomes of its other settings."""

from typing import NamedTuple

from gridq.engine.catalog import ALGO, SETTINGS, get_algorithm, get_inapplicable_reason, is_learner_file
from gridq.engine.core.errors import InputError
from gridq.engine.settings.common import ALPHA, GAMMA, SEED
from gridq.engine.settings.specs import Overrides, SettingGroup
from gridq.engine.training.problem import Problem
from gridq.engine.training.resolution import resolve_settings


class AlgorithmSwitch(NamedTuple):
    problem: Problem
    dropped_settings: Overrides
    """Overrides that have no effect on the new algorithm."""
    kept_settings: Overrides
    """Overrides that still apply, in place of the new algorithm's defaults."""


def switch_algorithm(problem: Problem, name: str) -> AlgorithmSwitch:
    """Return `problem` under the algorithm `name`. Raises InputError if that does not suit the world."""
    if reason := find_unsuitable_reason(problem, name):
        raise InputError(reason)
    switched = drop_inapplicable_overrides(problem.with_changes(algo=name)).validate_world()
    dropped = {key: value for key, value in problem.overrides.items() if key not in switched.overrides}
    kept = {
        key: value
        for key, value in switched.overrides.items()
        if SETTINGS[key].group is SettingGroup.LEARNING and SETTINGS[key] not in (ALGO, GAMMA, SEED)
    }
    return AlgorithmSwitch(switched, dropped, kept)


def refresh_learner(problem: Problem) -> Problem:
    """Return `problem` with the latest loaded version of its learner's file, if it has one."""
    name = problem.settings.algo
    if not is_learner_file(str(name)) or get_algorithm(str(name)) is problem.learner_class:
        return problem
    return drop_inapplicable_overrides(problem.with_changes(algo=str(name)))


def drop_inapplicable_overrides(problem: Problem) -> Problem:
    """Return `problem` without the overrides that its algorithm ignores."""
    names = [
        name
        for name in problem.overrides
        if SETTINGS[name].group in (SettingGroup.LEARNING, SettingGroup.BUDGET)
        and problem.get_inapplicable_reason(name)
    ]
    return problem.with_changes(**dict.fromkeys(names)) if names else problem


def find_unsuitable_reason(problem: Problem, name: str) -> str | None:
    """Return why the algorithm `name` makes no sense on the world of `problem`, or None."""
    # A default alpha may need the solver, which is too slow for a list of all algorithms.
    overrides = {ALPHA.name: ALPHA.default, **problem.overrides, ALGO.name: name}
    settings = resolve_settings(problem.world.base_world, overrides)
    world_reason = get_inapplicable_reason(ALGO.name, problem.world, settings)
    return world_reason or get_algorithm(name).get_unsuitable_reason(problem.mdp, settings)
