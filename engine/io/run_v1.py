"""Migrates a saved run of format version 1 to version 2. Both sides are literal keys, which must never change."""

from typing import Any

import numpy as np

from gridq.engine.io.run_codec import NamedArrays, Record, select_arrays

# Each key of version 2, and the same in version 1.
_COUNTER_KEYS = {
    "rng_key": "key",
    "steps": "updates",
    "episodes": "episodes",
    "goals": "arrivals",
    "failures": "failures",
    "reward_sum": "earned",
    "schedule_start_episode": "settled",
    "episodes_per_bin": "stride",
    "episode_length": "length",
    "state": "state",
    "next_pair": "planned",
    "next_exploratory": "planned_random",
    "last_outcome": "outcome",
    "last_exploratory": "random",
    "last_updated_index": "subject",
    "last_old_value": "old",
    "last_bootstrap_value": "future",
    "last_alpha": "alpha",
}
# Version 1 stored the same arrays for every learner; each reads only the keys that it declares. For Monte Carlo,
# `visits` counted updates, so its `state_visits`, which it never reads, is a lower bound.
_ARRAY_KEYS = {
    "action_visits": "tries",
    "state_visits": "visits",
    "recent_states": "trail",
    "episode_totals": "curve",
    "q.values": "q",
    "q.maxima": "v",
    "v.values": "v",
    "v.update_counts": "visits",
}
_WORLD_KEYS = {"front": "settings", "front_text": "front_matter", "tiles": "legend"}
_TRANSITION_COLUMNS = {
    "states": "state",
    "actions": "action",
    "probabilities": "chance",
    "next_states": "next",
    "rewards": "reward",
    "terminated": "ends",
}


def migrate_version_1(document: Record, arrays: NamedArrays) -> tuple[Record, NamedArrays]:
    """Return the version 2 equivalents of `document` and `arrays`."""
    new_arrays: NamedArrays = {}
    for index in range(len(document["worlds"])):
        world_arrays = _migrate_world_arrays(select_arrays(arrays, f"world{index}."))
        new_arrays |= {f"world{index}.{key}": array for key, array in world_arrays.items()}
    checkpoints = []
    for index, segment_index in enumerate(document["moments"]):
        counters, state_arrays = _migrate_state(select_arrays(arrays, f"moment{index}."))
        new_arrays |= {f"checkpoint{index}.{key}": array for key, array in state_arrays.items()}
        checkpoints.append({"segment": segment_index, "counters": counters})
    worlds = [{_WORLD_KEYS.get(key, key): value for key, value in world.items()} for world in document["worlds"]]
    segments = [
        {"start_step": old["since"], "world": old["world"], "overrides": old["given"], "settings": old["in_force"]}
        for old in document["eras"]
    ]
    return {"worlds": worlds, "segments": segments, "checkpoints": checkpoints}, new_arrays


def _migrate_world_arrays(arrays: NamedArrays) -> NamedArrays:
    if "outcomes" not in arrays:
        return arrays
    columns = {key: arrays["outcomes"][old_key] for key, old_key in _TRANSITION_COLUMNS.items()}
    return columns | {"start_probabilities": arrays["start_chance"]}


def _migrate_state(arrays: NamedArrays) -> tuple[dict[str, Any], NamedArrays]:
    (clock,) = arrays["clock"]
    counters = {key: clock[old_key].item() for key, old_key in _COUNTER_KEYS.items()}
    if counters["next_pair"] < 0:
        counters["next_exploratory"] = 0
    states, rewards = arrays["history"].T
    episode = {"episode.states": states.astype(np.int64), "episode.rewards": rewards}
    return counters, {key: arrays[old_key] for key, old_key in _ARRAY_KEYS.items()} | episode
