"""Migrates a saved run of format version 3 to version 4, which adds counters and the fields of more learners."""

from typing import Any

import numpy as np

from gridq.engine.io.run_codec import NamedArrays, Record, select_arrays

_NEW_COUNTERS = dict.fromkeys(("draws", "last_first_term", "last_second_term", "last_reward_noise"), 0)


def migrate_version_3(document: Record, arrays: NamedArrays) -> tuple[Record, NamedArrays]:
    """Return the version 4 equivalents of `document` and `arrays`."""
    checkpoints, new_arrays = [], dict(arrays)
    for index, checkpoint in enumerate(document["checkpoints"]):
        own_arrays = select_arrays(arrays, prefix := f"checkpoint{index}.")
        learns_q = document["segments"][checkpoint["segment"]]["settings"]["algo"] in ("q", "sarsa")
        checkpoints.append(checkpoint | {"counters": _migrate_counters(checkpoint["counters"], own_arrays, learns_q)})
        if "episode.states" in own_arrays:
            new_arrays |= {f"{prefix}episode.{key}": array for key, array in _migrate_episode(own_arrays).items()}
    new_arrays["manual_steps"] = np.pad(arrays["manual_steps"], ((0, 0), (0, 1)), constant_values=-1)  # No next pair.
    return document | {"checkpoints": checkpoints}, new_arrays


def _migrate_counters(counters: Record, arrays: NamedArrays, learns_q: bool) -> dict[str, Any]:
    index, values = counters["last_updated_index"], arrays["q.values" if learns_q else "v.values"]
    backup_count = counters["steps"] if learns_q else int(arrays["v.update_counts"].sum())
    return counters | _NEW_COUNTERS | {"backups": backup_count, "last_new_value": values[index] if index >= 0 else 0}


def _migrate_episode(arrays: NamedArrays) -> NamedArrays:
    length = len(states := arrays["episode.states"])
    return {
        "state": states.astype(np.int32),
        "action": np.zeros(length, np.int32),
        "reward": arrays["episode.rewards"],
        "return": np.zeros(length),
        "ratio": np.ones(length),
        "learned_count": np.zeros(1, np.int64),
    }
