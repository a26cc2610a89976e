"""From explicit settings to effective ones. Overrides beat the map's settings, which beat the defaults."""

from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache, partial

import numpy as np

from gridq.engine.catalog import (
    ALGO,
    DEFAULT_VALUES,
    applies_to_world,
    get_algorithm,
    get_setting_names,
    parse_settings,
)
from gridq.engine.core.errors import InputError
from gridq.engine.core.traits import WorldTraits
from gridq.engine.settings.specs import Overrides, SettingGroup, Settings
from gridq.engine.worlds.base import World
lazy from gridq.engine.solvers.linear import LinearSystem

_BUDGET_NAMES = frozenset(get_setting_names(SettingGroup.BUDGET))
_WORLD_NAMES = get_setting_names(SettingGroup.WORLD)
_MAX_SOLVED_STATE_COUNT = 2000
_MAX_HORIZON = 1e9


def resolve_settings(world: World, overrides: Overrides, ignored_names: Collection[str] = ()) -> Settings:
    """Return the effective settings for `world` under the parsed `overrides`.

    The settings `ignored_names` get their defaults, whatever the overrides and the map say.
    """
    # Overriding either count replaces the map's whole budget.
    replaced_names = _BUDGET_NAMES if _BUDGET_NAMES & overrides.keys() else ()
    map_settings = {name: value for name, value in world.default_settings.items() if name not in replaced_names}
    explicit = {
        name: value for name, value in (map_settings | dict(overrides)).items() if applies_to_world(name, world)
    }
    explicit = {name: value for name, value in explicit.items() if name not in ignored_names}
    learner = get_algorithm(explicit.get("algo", ALGO.default))
    world_defaults = parse_settings(world.get_defaults(explicit, learner))
    values = world_defaults | parse_settings(learner.get_defaults(explicit, world_defaults)) | explicit
    settings = Settings(**dict(DEFAULT_VALUES) | values | {"kind": world.kind, "dialect": world.dialect or None})
    if "alpha" not in values:
        world = world.apply_settings(settings)
        is_stochastic, has_complete_episodes = world.is_stochastic(settings), world.has_complete_episodes(settings)
        get_horizon = partial(_compute_horizon, world, settings)
        traits = WorldTraits(world.size, is_stochastic, has_complete_episodes, get_horizon)
        settings.alpha = learner.get_default_alpha(traits, settings)
    return settings


def _compute_horizon(world: World, settings: Settings) -> float:
    discount = min(settings.gamma, 1 - 1 / _MAX_HORIZON)
    if world.size <= _MAX_SOLVED_STATE_COUNT:
        with suppress(InputError):  # Validating the world reports it.
            return _solve_horizon(world, frozendict({name: getattr(settings, name) for name in _WORLD_NAMES}), discount)
    return min(world.size**2 / 2.5, 1 / (1 - discount))  # A random walk's time is quadratic in the distance.


@lru_cache(maxsize=32)
def _solve_horizon(world: World, world_settings: Overrides, discount: float) -> float:
    """Cached, because settings are resolved again for each seed of a sweep and each live change."""
    mdp = world.build_mdp(Settings(**dict(DEFAULT_VALUES) | dict(world_settings)))
    chain = mdp.apply_policy(mdp.uniform_probabilities)
    horizons = LinearSystem.from_chain(chain, discount, mdp.has_actions).solve_values(np.ones(chain.pair_count))
    return float(horizons.max(where=horizons < _MAX_HORIZON / 10, initial=1))  # The rest never terminate.
