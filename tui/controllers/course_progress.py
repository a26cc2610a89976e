"""Progress through the bundled lessons, kept in the user's state directory."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

from gridq.engine.core.errors import InputError
from gridq.engine.core.filesystem import write_text

_STORAGE_ERRORS = (OSError, InputError, RuntimeError)
"""platformdirs raises RuntimeError for a user with no home directory; RecursionError is one too."""
_FORMAT_ERRORS = (ValueError, TypeError, KeyError, AttributeError, OverflowError)


class Outcome(StrEnum):
    CORRECT = "correct"
    INCORRECT = "incorrect"
    SKIPPED = "skipped"


@dataclass
class LessonRecord:
    page_index: int = 0
    is_finished: bool = False
    outcomes: dict[int, Outcome] = field(default_factory=dict)
    """The latest outcome of each question or task, by the index of its step."""

    @property
    def correct_count(self) -> int:
        return sum(outcome is Outcome.CORRECT for outcome in self.outcomes.values())


class CourseProgress:
    def __init__(self) -> None:
        """Read the stored progress. If the file is missing or invalid, there is none."""
        self.records = _read_records()
        """By the name of each lesson that has been opened, the most recent last."""
        self.is_saved = True
        """False if the last write failed, so that `records` lasts only until the app exits."""

    @property
    def last_name(self) -> str | None:
        return next(reversed(self.records), None)

    def record_page(self, name: str, page_index: int, is_last: bool) -> None:
        """Record that the lesson `name` is at `page_index`, and is finished if that `is_last`."""
        record = self._touch_record(name)
        record.page_index, record.is_finished = page_index, record.is_finished or is_last
        self._write_records()

    def record_outcome(self, name: str, step_index: int, outcome: Outcome) -> None:
        """Record the `outcome` of the step at `step_index` of the lesson `name`."""
        self._touch_record(name).outcomes[step_index] = outcome
        self._write_records()

    def reset_records(self) -> None:
        self.records = {}
        self._write_records()

    def _touch_record(self, name: str) -> LessonRecord:
        if self.is_saved:  # Another instance of the app may have written since.
            self.records = _read_records()
        record = self.records[name] = self.records.pop(name, LessonRecord())
        return record

    def _write_records(self) -> None:
        lessons = {
            name: {"page": record.page_index, "finished": record.is_finished, "outcomes": record.outcomes}
            for name, record in self.records.items()
        }
        self.is_saved = False
        with suppress(*_STORAGE_ERRORS):
            (path := get_progress_path()).parent.mkdir(parents=True, exist_ok=True)
            write_text(path, json.dumps({"lessons": lessons}, indent=1))
            self.is_saved = True


def get_progress_path() -> Path:
    return user_state_path("gridq", appauthor=False) / "course.json"


def _read_records() -> dict[str, LessonRecord]:
    with suppress(*_STORAGE_ERRORS, *_FORMAT_ERRORS):
        lessons = json.loads(get_progress_path().read_bytes())["lessons"]
        return {name: _parse_record(entry) for name, entry in lessons.items()}
    return {}


def _parse_record(entry: dict[str, Any]) -> LessonRecord:
    outcomes = {int(index): Outcome(outcome) for index, outcome in entry["outcomes"].items()}
    return LessonRecord(max(int(entry["page"]), 0), entry["finished"] is True, outcomes)
