"""Between a run and the JSON document and named arrays of format version 4.

Every key is written out here, or in a world's `encode_fields`, a learner's `saved_attributes` or a table's
`get_arrays`. None comes from a Python identifier, so a rename cannot change the format.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gridq.engine.catalog import parse_settings
from gridq.engine.core.arrays import Array
from gridq.engine.core.errors import sanitize_text
from gridq.engine.learners.storage import load_like
from gridq.engine.settings.parsers import serialize_value
from gridq.engine.settings.policies import PolicyText
from gridq.engine.settings.specs import Overrides
from gridq.engine.training.manual import ManualStep, ManualSteps
from gridq.engine.training.problem import Problem
from gridq.engine.training.run import RunSegment, TrainingRun
from gridq.engine.training.state import CURVE_BINS, NO_INDEX, Statistics, TrainingState
from gridq.engine.training.timeline import Checkpoint, Timeline
from gridq.engine.worlds.base import World
from gridq.engine.worlds.registry import WORLDS

type Record = dict[str, Any]
type NamedArrays = dict[str, Array]

FORMAT_NAME = "gridq run"
DOCUMENT_MEMBER = "run"
FORMAT_VERSION = 4
# A file keeps this much history. Any other step is replayed from it.
_MAX_HISTORY_BYTES, _MAX_HISTORY_COUNT = 2 << 20, 32
# Each key in a checkpoint's "counters", and its field in `COUNTERS_DTYPE`.
_COUNTER_FIELDS = {
    "rng_key": "rng_key",
    "steps": "step_count",
    "episodes": "episode_count",
    "goals": "goal_count",
    "failures": "failure_count",
    "backups": "backup_count",
    "draws": "draw_count",
    "reward_sum": "reward_sum",
    "schedule_start_episode": "schedule_start_episode",
    "episodes_per_bin": "episodes_per_bin",
    "episode_length": "episode_length",
    "state": "state",
    "next_pair": "next_pair",
    "next_exploratory": "next_is_exploratory",
    "last_outcome": "outcome",
    "last_exploratory": "is_exploratory",
    "last_updated_index": "updated_index",
    "last_old_value": "old_value",
    "last_new_value": "new_value",
    "last_bootstrap_value": "bootstrap_value",
    "last_alpha": "alpha",
    "last_first_term": "first_term",
    "last_second_term": "second_term",
    "last_reward_noise": "reward_noise",
    "last_manual_step": "last_manual_step",
}
# Each array of a checkpoint, and its field in `Statistics`.
_STATISTICS_FIELDS = {
    "action_visits": "action_visit_counts",
    "state_visits": "state_visit_counts",
    "recent_states": "recent_states",
    "episode_totals": "episode_totals",
}


def encode_run(run: TrainingRun, checkpoints: Sequence[Checkpoint]) -> tuple[Record, NamedArrays]:
    """Return the document and arrays for `run`, with a sample of its `checkpoints`."""
    earlier = [checkpoint for checkpoint in checkpoints[1:] if checkpoint.updates < run.updates]
    capacity = min(_MAX_HISTORY_BYTES // run.state.count_bytes(), _MAX_HISTORY_COUNT)
    kept = [
        *(checkpoint for checkpoint in checkpoints[:1] if checkpoint.state.has_given_table),
        *(earlier[:: len(earlier) // capacity + 1] if capacity else []),
        Checkpoint(len(run.segments) - 1, run.state),
    ]
    worlds = list(dict.fromkeys(segment.world for segment in run.segments))
    arrays: NamedArrays = {"manual_steps": np.array(list(run.manual_steps), np.int64).reshape(-1, 3)}
    document = {
        "worlds": [_encode_world(world, f"world{index}.", arrays) for index, world in enumerate(worlds)],
        "segments": [_encode_segment(segment, worlds.index(segment.world)) for segment in run.segments],
        "checkpoints": [_encode_checkpoint(each, f"checkpoint{index}.", arrays) for index, each in enumerate(kept)],
    }
    return document, arrays


def decode_timeline[R: TrainingRun](document: Record, arrays: NamedArrays, run_class: type[R]) -> Timeline[R]:
    """Return the timeline of a `run_class` for `document` and `arrays`. Raises ValueError if they are inconsistent."""
    worlds = [
        _decode_world(record | select_arrays(arrays, f"world{index}."))
        for index, record in enumerate(document["worlds"])
    ]
    segments = [_decode_segment(record, worlds) for record in document["segments"]]
    checkpoints, problem = [], None
    for index, record in enumerate(document["checkpoints"]):
        segment = segments[record["segment"]]
        problem = Problem(segment.world, segment.overrides, problem, int(record["counters"]["steps"]))
        state = _decode_state(record["counters"], select_arrays(arrays, f"checkpoint{index}."), problem)
        checkpoints.append(Checkpoint(record["segment"], state))
    if problem is None or checkpoints[-1].segment_index != len(segments) - 1:
        raise ValueError("the last checkpoint is not in the last segment")
    run = run_class(problem)
    run.restore_state(problem, checkpoints[-1].state.copy())
    run.segments = segments
    run.manual_steps = _decode_manual_steps(arrays["manual_steps"], run)
    given = [each for each in checkpoints[:1] if not each.updates and each.state.has_given_table]
    return Timeline(run, [*given, *(checkpoint for checkpoint in checkpoints if checkpoint.updates)])


def select_arrays(arrays: Mapping[str, Array], prefix: str) -> NamedArrays:
    """Return those of `arrays` whose names start with `prefix`, without it."""
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def _encode_settings(settings: Overrides) -> Record:
    return {
        name: {"label": value.label, "text": value.text} if isinstance(value, PolicyText) else serialize_value(value)
        for name, value in settings.items()
    }


def _decode_settings(record: Record) -> Overrides:
    values = {
        name: PolicyText(str(value["label"]), str(value["text"])) if isinstance(value, dict) else value
        for name, value in record.items()
    }
    return frozendict(parse_settings(values))


def _encode_world(world: World, prefix: str, arrays: NamedArrays) -> Record:
    fields = world.encode_fields()
    arrays |= {prefix + key: value for key, value in fields.items() if isinstance(value, np.ndarray)}
    return {
        "kind": world.kind,
        "name": world.name,
        "title": world.title,
        "source": world.source,
        "group": world.group,
        "dialect": world.dialect,
        "settings": _encode_settings(world.default_settings),
        "front_matter": world.front_matter,
    } | {key: value for key, value in fields.items() if not isinstance(value, np.ndarray)}


def _decode_world(record: Record) -> World:
    world_class = WORLDS[record["kind"]]
    return world_class(
        name=record["name"],
        title=sanitize_text(record["title"]),
        source=sanitize_text(record["source"]),
        group=sanitize_text(record["group"]),
        dialect=sanitize_text(record["dialect"]),
        default_settings=_decode_settings(record["settings"]),
        front_matter=record["front_matter"],
        **world_class.decode_fields(record),
    )


def _encode_segment(segment: RunSegment, world_index: int) -> Record:
    return {
        "start_step": segment.start_step,
        "world": world_index,
        "overrides": _encode_settings(segment.overrides),
        "settings": _encode_settings(Problem(segment.world, segment.overrides).trajectory_settings),
    }


def _decode_segment(record: Record, worlds: list[World]) -> RunSegment:
    """A default that has changed since the run was saved becomes an override with its old value."""
    problem = Problem(worlds[record["world"]], _decode_settings(record["overrides"]))
    problem = problem.pin_settings(_decode_settings(record["settings"]))
    return RunSegment(int(record["start_step"]), problem.world.base_world, problem.overrides)


def _decode_manual_steps(rows: Array, run: TrainingRun) -> ManualSteps:
    steps, outcomes, _ = load_like(np.empty((len(rows), 3), np.int64), rows).T
    if (np.diff([-1, *steps, run.updates]) <= 0).any() or (outcomes < 0).any():
        raise ValueError("the manual steps are out of order, or have a negative outcome")
    segment_indices = np.searchsorted([segment.start_step for segment in run.segments], steps, "right") - 1
    for index in set(segment_indices):
        problem = Problem(run.segments[index].world, run.segments[index].overrides, run.problem)
        for step, outcome, next_pair in rows[segment_indices == index].tolist():
            mdp = problem.at_step(step).mdp
            if outcome >= len(mdp.next_states):
                raise ValueError("the outcome of a manual step is out of range")
            if next_pair != NO_INDEX and next_pair not in mdp.get_pairs(int(mdp.next_states[outcome])):
                raise ValueError("the next pair of a manual step is not in its next state")
    return ManualSteps(map(ManualStep._make, rows.tolist()))


def _encode_checkpoint(checkpoint: Checkpoint, prefix: str, arrays: NamedArrays) -> Record:
    state = checkpoint.state
    arrays |= {prefix + key: getattr(state.statistics, field) for key, field in _STATISTICS_FIELDS.items()}
    for storage_key, storage in state.learner.get_storage().items():
        arrays |= {f"{prefix}{storage_key}.{key}": array for key, array in storage.get_arrays().items()}
    counters = {key: state.counters[field].item() for key, field in _COUNTER_FIELDS.items()}
    return {"segment": checkpoint.segment_index, "counters": counters}


def _decode_state(counters: Record, arrays: NamedArrays, problem: Problem) -> TrainingState:
    initial = TrainingState.allocate_initial(problem)
    for key, field in _COUNTER_FIELDS.items():
        initial.counters[field] = counters[key]
    loaded = {
        field: load_like(getattr(initial.statistics, field), arrays[key]) for key, field in _STATISTICS_FIELDS.items()
    }
    storage = {
        key: empty.load_arrays(select_arrays(arrays, f"{key}."), problem.mdp)
        for key, empty in initial.learner.get_storage().items()
    }
    state = TrainingState(initial.learner.replace_storage(storage), Statistics(initial.statistics.counters, **loaded))
    _validate_indices(state, problem)
    return state


def _validate_indices(state: TrainingState, problem: Problem) -> None:
    """The compiled loop does not check bounds, so a file must not give it an index out of range."""
    mdp, counters = problem.mdp, state.counters
    entry_count = mdp.pair_count if state.learner.estimates_action_values else mdp.state_count
    is_valid = (
        mdp.next_states.max(initial=0) < mdp.state_count
        and (counters["state"] == NO_INDEX or (counters["state"] >= 0 and mdp.has_actions[counters["state"]]))
        and (counters["next_pair"] == NO_INDEX or int(counters["next_pair"]) in mdp.get_pairs(counters["state"]))
        and NO_INDEX <= counters["outcome"] < len(mdp.next_states)
        and NO_INDEX <= counters["updated_index"] < entry_count
        and counters["episode_count"] >= 0
        and (state.learner.is_planner or counters["episode_count"] < counters["episodes_per_bin"] * CURVE_BINS)
    )
    if not is_valid:
        raise ValueError("an index is out of range")
