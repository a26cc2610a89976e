"""Recovery copies on disk: a directory for each app, with a saved run for each open map, and a manifest.

An app holds the lock of its directory while it lives, and the system releases that however it dies. So a directory
that can be locked is one that was left behind.
"""

import json
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_state_path
lazy from filelock import FileLock

from gridq.engine.api.run import Run
from gridq.engine.catalog import LOADED_FILES
from gridq.engine.core.errors import InputError
from gridq.engine.core.filesystem import write_text
from gridq.engine.training.timeline import Timeline
lazy from gridq.engine.io.runs import load_timeline, save

MAX_COPY_COUNT = 5
"""Of those with map edits, and again of those without, so that mere runs never displace edits."""
_MANIFEST_NAME, _LOCK_NAME, _ANNOUNCED_NAME = "manifest.json", "lock", "announced"
_MIN_DEBRIS_AGE_SECONDS = 3600


class RecoveryEntry(NamedTuple):
    name: str
    snapshot: Timeline[Run]
    has_unsaved_edits: bool = False


class CopySummary(NamedTuple):
    saved_time: float
    path: Path
    description: str
    has_unsaved_edits: bool

    @property
    def label(self) -> str:
        return f"{time.strftime('%b %d %H:%M', time.localtime(self.saved_time))}  {self.description}"


class RecoveryCopy:
    def __init__(self, path: Path) -> None:
        """Lock the directory at `path`. Raises TimeoutError if another app holds it, or another OSError."""
        self._path, self._lock = path, _create_lock(path)
        self._lock.acquire()
        self._file_names: dict[Timeline[Run], str] = {}

    @classmethod
    def create_directory(cls) -> RecoveryCopy:
        """Return a new, empty copy."""
        path = get_recovery_directory() / os.urandom(8).hex()
        path.mkdir(0o700, parents=True)
        return cls(path)

    def write_entries(self, entries: Sequence[RecoveryEntry]) -> None:
        """Replace the contents with `entries`, atomically. A run that is already on disk is not written again."""
        for entry in entries:
            if entry.snapshot not in self._file_names:
                self._write_snapshot(entry.snapshot)
        file_names = {entry.snapshot: self._file_names[entry.snapshot] for entry in entries}
        records = [
            {
                "name": name,
                "file": file_names[snapshot],
                "steps": snapshot.run.updates,
                "unit": snapshot.run.problem.learner_class.step_noun,
                "edited": has_unsaved_edits,
            }
            for name, snapshot, has_unsaved_edits in entries
        ]
        write_text(self._path / _MANIFEST_NAME, json.dumps(records))
        for snapshot in self._file_names.keys() - file_names.keys():
            (self._path / self._file_names.pop(snapshot)).unlink(missing_ok=True)

    def _write_snapshot(self, snapshot: Timeline[Run]) -> None:
        file_name = f"{os.urandom(4).hex()}.run"
        save(self._path / file_name, snapshot)
        self._file_names[snapshot] = file_name

    def read_entries(self) -> list[RecoveryEntry]:
        learners = list(LOADED_FILES.values())  # A copy never runs a file that the user has not named.
        return [
            RecoveryEntry(record["name"], load_timeline(self._path / record["file"], Run, learners), record["edited"])
            for record in json.loads((self._path / _MANIFEST_NAME).read_text())
        ]

    def release_lock(self) -> None:
        self._lock.release()

    def delete_directory(self) -> None:
        with suppress(OSError):  # Without its manifest, no other app offers the copy once it is unlocked.
            (self._path / _MANIFEST_NAME).unlink()
        self.release_lock()
        shutil.rmtree(self._path, ignore_errors=True)


def get_recovery_directory() -> Path:
    try:
        return user_state_path("gridq", appauthor=False) / "recovery"
    except RuntimeError as error:  # The user has no home directory.
        raise OSError(error) from None


def list_copies() -> list[CopySummary]:
    """Return the copies that no living app holds, newest first."""
    summaries = []
    for path in _iterate_directories():
        with suppress(OSError, ValueError, LookupError, TypeError):  # Held, incomplete or damaged.
            summary = _read_summary(path)
            with _create_lock(path):
                summaries.append(summary)
    return sorted(summaries, reverse=True)


def load_copy(summary: CopySummary) -> tuple[RecoveryCopy, list[RecoveryEntry]]:
    """Return the copy of `summary`, locked, and its entries. Raises InputError if it cannot be had."""
    try:
        copy = RecoveryCopy(summary.path)
        try:
            return copy, copy.read_entries()
        except Exception:
            copy.release_lock()
            raise
    except OSError, ValueError, LookupError:
        raise InputError("this recovery copy is damaged, or another gridq has opened it") from None


def mark_announced(summary: CopySummary) -> bool:
    """Record that the user is told of the copy of `summary`, and return whether this is the first time."""
    with suppress(OSError):
        (summary.path / _ANNOUNCED_NAME).touch(exist_ok=False)
        return True
    return False


def prune_copies() -> None:
    """Delete the oldest copies beyond `MAX_COPY_COUNT`, and old directories that hold no readable copy."""
    summaries = list_copies()
    groups = ([each.path for each in summaries if each.has_unsaved_edits is is_edited] for is_edited in (True, False))
    kept_paths, listed_paths = {*paths[:MAX_COPY_COUNT] for paths in groups}, {each.path for each in summaries}
    for path in set(_iterate_directories()) - kept_paths:
        with suppress(OSError):  # A new directory may be that of an app which is about to lock it.
            if path in listed_paths or path.stat().st_mtime < time.time() - _MIN_DEBRIS_AGE_SECONDS:
                RecoveryCopy(path).delete_directory()


def _iterate_directories() -> Iterator[Path]:
    with suppress(OSError):
        yield from get_recovery_directory().iterdir()


def _create_lock(path: Path) -> FileLock:
    return FileLock(path / _LOCK_NAME, timeout=0, thread_local=False)


def _read_summary(path: Path) -> CopySummary:
    manifest_path = path / _MANIFEST_NAME
    records = json.loads(manifest_path.read_text())
    labels = [
        f"{Path(each['name']).name}{' (edited)' * each['edited']} at {each.get('unit', 'step')} {each['steps']:,}"
        for each in records
    ]
    has_unsaved_edits = any(record["edited"] for record in records)
    return CopySummary(manifest_path.stat().st_mtime, path, ", ".join(reversed(labels)), has_unsaved_edits)
