"""Reading an environment's transition table, start distribution and step limit."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from operator import index
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.wrappers import TimeLimit

from gridq.engine.core.arrays import Floats
from gridq.engine.core.errors import InputError
from gridq.engine.gym_import.layers import Environment, list_layers
from gridq.engine.gym_import.toy_text import add_presentation
from gridq.engine.gym_import.validation import find_fixed_start, validate_table
from gridq.engine.worlds.table import NestedTransitions, Outcome, TransitionTable

_OUTCOME_FORMAT = "a list of (probability, next state, reward, terminated)"


def from_gymnasium(env: Environment) -> TransitionTable:
    """Return the world of `env`, which must have a transition table `P`, as FrozenLake, CliffWalking and Taxi do.

    Raises InputError if sampled steps of a copy of `env`, with its wrappers, contradict the table.
    """
    if not isinstance(env, gymnasium.Env):
        raise InputError(f"env must be one gymnasium.Env, as gymnasium.make returns, got {type(env).__name__}")
    spec = env.unwrapped.spec
    name = spec.id if spec else type(env.unwrapped).__name__
    try:
        table = _read_table(env.unwrapped, name)
        validate_table(table, env)
    except InputError as error:
        raise InputError(error.cause, name) from error.__cause__
    # The spec has only the outermost limit, and an unregistered environment has no spec.
    limits = [layer._max_episode_steps for layer in list_layers(env) if isinstance(layer, TimeLimit)]
    table = replace(
        table,
        default_settings=frozendict({"max_steps": min(limits)} if limits else {}),
        first_state=int(getattr(env.observation_space, "start", 0)),
        first_action=int(getattr(env.action_space, "start", 0)),
    )
    return add_presentation(table, env.unwrapped)


def _read_table(env: Any, name: str) -> TransitionTable:
    if not hasattr(env, "P"):
        raise InputError("gridq needs a transition table, and this environment has no attribute P")
    states, actions = (getattr(env, key, None) for key in ("observation_space", "action_space"))
    if not isinstance(states, Discrete) or not isinstance(actions, Discrete):
        space_names = f"{type(states).__name__} and {type(actions).__name__}"
        raise InputError(f"observation_space and action_space must be Discrete, got {space_names}")
    try:
        nested = _normalize_table(env.P, states, actions)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"P[state][action] must be {_OUTCOME_FORMAT}, with integer states: {error}") from None
    first_state, first_action = int(states.start), int(actions.start)
    return TransitionTable.from_nested(nested, _read_start_distribution(env, states), name, first_state, first_action)


def _normalize_table(table: Any, states: Discrete[Any], actions: Discrete[Any]) -> NestedTransitions:
    """Return `table`, of dictionaries or lists, as dictionaries with the numbering of `states` and `actions`."""
    pairs = {
        (index(state), index(action)): [
            (float(probability), index(next_state), float(reward), bool(terminated))
            for probability, next_state, reward, terminated in outcomes
        ]
        for state, row in _list_items(table)
        for action, outcomes in _list_items(row)
    }
    state_shift = _find_shift({state for state, _ in pairs}, states, "state")
    action_shift = _find_shift({action for _, action in pairs}, actions, "action")
    next_shift = _find_shift({each[1] for outcomes in pairs.values() for each in outcomes}, states, "next state")
    nested: dict[int, dict[int, list[Outcome]]] = {}
    for (state, action), outcomes in pairs.items():
        shifted = [(each[0], each[1] + next_shift, *each[2:]) for each in outcomes]
        nested.setdefault(state + state_shift, {})[action + action_shift] = shifted
    return nested


def _list_items(container: Any) -> Iterable[tuple[Any, Any]]:
    return container.items() if isinstance(container, Mapping) else enumerate(container)


def _find_shift(numbers: Collection[int], space: Discrete[Any], noun: str) -> int:
    """Return what to add to `numbers` to get elements of `space`: its start, if they count from 0 as a list does."""
    elements = range(space.start, space.start + space.n)
    for shift in (0, elements.start):
        if all(number + shift in elements for number in numbers):
            return shift
    raise InputError(f"P has the {noun} {min(each for each in numbers if each not in elements)}, outside {space}")


def _read_start_distribution(env: Any, states: Discrete[Any]) -> Floats:
    if not hasattr(env, "initial_state_distrib"):
        return np.asarray(np.arange(states.n) + states.start == find_fixed_start(env), np.float64)
    requirement = f"initial_state_distrib must be an array of {states.n} probabilities, one for each state"
    try:
        probabilities = np.array(env.initial_state_distrib, np.float64)
    except TypeError, ValueError:
        raise InputError(f"{requirement}, got {type(env.initial_state_distrib).__name__}") from None
    if probabilities.shape != (states.n,):
        raise InputError(f"{requirement}, got the shape {probabilities.shape}")
    return probabilities
