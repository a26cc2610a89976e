"""Migrates a saved run of format version 2 to version 3, which adds manual steps."""

import numpy as np

from gridq.engine.io.run_codec import NamedArrays, Record


def migrate_version_2(document: Record, arrays: NamedArrays) -> tuple[Record, NamedArrays]:
    """Return the version 3 equivalents of `document` and `arrays`."""
    checkpoints = [each | {"counters": each["counters"] | {"last_manual_step": -1}} for each in document["checkpoints"]]
    return document | {"checkpoints": checkpoints}, arrays | {"manual_steps": np.empty((0, 2), np.int64)}
