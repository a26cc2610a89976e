"""From a policy that a user gives as an array, a mapping or a file, to a probability for each pair."""

from collections.abc import Mapping
from typing import Any

import numpy as np
lazy from numpy.typing import ArrayLike

from gridq.engine.core.arrays import Floats
from gridq.engine.core.errors import InputError, quote_value, sanitize_text, suggest_name
from gridq.engine.core.filesystem import FilePath, expand_path, read_text
from gridq.engine.core.mdp import Mdp
from gridq.engine.settings.parsers import PROBABILITY
from gridq.engine.settings.policies import POLICY_NAMES, FixedPolicy, PolicyText
from gridq.engine.worlds.base import World
from gridq.engine.worlds.labels import normalize_label
from gridq.engine.worlds.process_builder import SUM_TOLERANCE
lazy from gridq.engine.formats.policy_file import parse_policy

type PolicySource = FilePath | Mapping[Any, Any] | ArrayLike
"""A name, a file, or a mapping or array of each state's action or action probabilities."""


def read_policy(policy: FixedPolicy, world: World, directory: FilePath = "") -> FixedPolicy:
    """Return `policy` if it is text or a name that `world` has; otherwise the file that it names in `directory`."""
    names = (*POLICY_NAMES, *world.policy_names)
    if isinstance(policy, PolicyText):
        return policy
    if policy.lower() in names:
        return policy.lower()
    if not policy or not (path := expand_path(directory) / expand_path(policy)).exists():
        expected = f"{', '.join(names)} or an existing file"
        raise InputError(f"policy must be {expected}, got {quote_value(policy)}{suggest_name(policy, names)}")
    return PolicyText(str(path) if directory else policy, read_text(path))


def describe_policy(policy: FixedPolicy, world: World) -> str:
    """Return a noun phrase for `policy` in `world`."""
    label = sanitize_text(str(policy))
    is_name = label.lower() in (*POLICY_NAMES, *world.policy_names, "given")
    return f"the {label.lower()} policy" if is_name else f"the policy in {label}"


def convert_policy_text(policy: PolicyText, world: World, mdp: Mdp) -> Floats:
    """Return the probability that `policy` gives to each pair of `mdp`, which `world` built."""
    try:
        return _convert_policy(world, mdp, parse_policy(policy.text, world))
    except InputError as error:
        raise InputError(error.cause, "" if policy.label == "given" else policy.label, error.line) from None


def _convert_policy(world: World, mdp: Mdp, policy: Any) -> Floats:
    probabilities = (_convert_mapping if isinstance(policy, Mapping) else _convert_array)(world, mdp, policy)
    sums = mdp.reduce_by_state(np.add, probabilities, 1)
    is_negative = mdp.reduce_by_state(np.logical_or, probabilities < 0, False)
    for state in np.flatnonzero(is_negative | ~(np.abs(sums - 1) <= SUM_TOLERANCE))[:1]:
        name = quote_value(world.format_state(state))
        if not probabilities[mdp.get_pairs(state)].any():
            raise InputError(f"the policy has no legal action for state {name}")
        cause = f"the probabilities of the legal actions in state {name} must be non-negative and sum to 1"
        raise InputError(f"{cause}, got a sum of {sums[state]:.10g}")
    normalized: Floats = probabilities / sums[mdp.pair_states]
    return normalized


def _convert_array(world: World, mdp: Mdp, policy: Any) -> Floats:
    try:
        array = np.asarray(policy)
    except ValueError:
        raise InputError("a policy array must have rows of equal length") from None
    action_count, is_numeric = len(world.action_names), array.dtype.kind in "biuf"
    if array.shape in (world.shape, (mdp.state_count,)):
        if not is_numeric:
            return _convert_choices(world, mdp, dict(enumerate(array.ravel().tolist())))
        return np.asarray(array.ravel()[mdp.pair_states] == mdp.actions, np.float64)
    if is_numeric and array.shape in ((*world.shape, action_count), (mdp.state_count, action_count)):
        return np.asarray(array.reshape(-1, action_count)[mdp.pair_states, mdp.actions], np.float64)
    expected = f"{world.shape}, of actions, or {(*world.shape, action_count)}, of probabilities"
    raise InputError(f"a policy array must have shape {expected}, got {array.shape}")


def _convert_mapping(world: World, mdp: Mdp, policy: Mapping[Any, Any]) -> Floats:
    def parse_state(key: str) -> int:
        try:
            return world.parse_state(key)
        except InputError:
            if "," not in key:
                raise
            return world.parse_state(f"({key.replace(',', ', ')})")  # An MDP names a tuple as Python prints it.

    return _convert_choices(world, mdp, {parse_state(key): choice for key, choice in policy.items()})


def _convert_choices(world: World, mdp: Mdp, choices: Mapping[int, Any]) -> Floats:
    """`choices` has an action, or a mapping of actions to probabilities, for each state that has several."""
    # Names take precedence, and where actions are named by numbers an index would be ambiguous.
    has_numeric_names = any(name.isdecimal() for name in world.action_names)
    indices = {} if has_numeric_names else {str(index): index for index in range(len(world.action_names))}
    indices |= {normalize_label(name).lower(): index for index, name in enumerate(world.action_names)}
    indices |= {name: index for index, name in enumerate(world.action_names)}
    probabilities = np.asarray(mdp.action_counts[mdp.pair_states] == 1, np.float64)
    for state, choice in choices.items():
        if not (pairs := mdp.get_pairs(state)):
            continue
        probabilities[pairs.start : pairs.stop], name = 0, quote_value(world.format_state(state))
        for action, value in choice.items() if isinstance(choice, Mapping) else [(choice, 1)]:
            probability = PROBABILITY.parse_value(value, f"the probability of {quote_value(action)} in state {name}")
            pair = mdp.find_pair(state, indices.get(str(action), indices.get(normalize_label(str(action)).lower())))
            if pair is not None:
                probabilities[pair] += probability
            elif probability:
                legal = ", ".join(world.format_action(mdp.actions[pair]) for pair in pairs[:20])
                raise InputError(f"the action in state {name} must be one of {legal}; got {quote_value(action)}")
    return probabilities
