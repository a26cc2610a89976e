"""Lessons: TOML files with a question, a few steps that each show some runs, and a conclusion."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from gridq.engine.analysis.metrics.registry import METRICS
from gridq.engine.analysis.views.registry import VIEWS
from gridq.engine.catalog import SETTINGS, get_setting_names, parse_settings
from gridq.engine.core.errors import InputError, quote_value, sanitize_text, suggest_name
from gridq.engine.core.filesystem import FilePath, expand_path, read_text, translate_os_errors
from gridq.engine.experiments.comparison import MAX_PANEL_COUNT, Panel
from gridq.engine.experiments.exercises.questions import Question, QuestionKind, parse_question
from gridq.engine.experiments.exercises.results import StepResults
from gridq.engine.experiments.exercises.tables import TomlTable, get_table, get_tables, get_text, validate_keys
from gridq.engine.experiments.exercises.tasks import Task, parse_task
from gridq.engine.experiments.named_inputs import WorldCache, find_action
from gridq.engine.experiments.shared_experience import align_panels
from gridq.engine.experiments.variations import format_label
from gridq.engine.formats.front_matter import parse_toml
from gridq.engine.formats.loader import BUNDLED_DIRECTORY
from gridq.engine.settings.parsers import format_value
from gridq.engine.settings.specs import SettingGroup
from gridq.engine.training.problem import Problem
lazy from gridq.engine.experiments.figures.loader import FigurePlan, find_figure, list_bundled_figures, load_figure

_INHERITED_KEYS = ("map", "view", "curve", "focus", "action", "exact", "chart", "update", "shared", "walk")
"""Like settings, these pass from the lesson to its steps, and from a step to its runs."""
_KEY_CHOICES = {"view": list(VIEWS), "curve": list(METRICS)}
_PLACEHOLDER_MAP = "four-by-three"
"""A step always has a panel, though one with a figure need not name a map."""
_BUDGET_NAMES = frozenset(get_setting_names(SettingGroup.BUDGET))


class FigureReference(NamedTuple):
    path: Path
    changes: Mapping[str, Any]
    seed_count: int | None
    has_map: bool
    """Whether the step names a map, to show until its question is answered."""

    def load_plan(self) -> FigurePlan:
        """Plan the figure. That builds every run's problem, so it is deferred until the step is shown."""
        return load_figure(self.path, self.changes, self.seed_count)


@dataclass(frozen=True)
class LessonStep:
    text: str
    panels: list[Panel]
    metric: str = ""
    prefers_chart: bool = False
    """Whether the chart is shown first where it and the runs do not both fit."""
    shows_update: bool = False
    """Whether the first run's last update is written out."""
    shares_episodes: bool = False
    """Whether the other runs learn from the first one's episodes."""
    walk: tuple[str, ...] = ()
    """The actions with which those episodes begin."""
    question: Question | None = None
    task: Task | None = None
    preview: LessonStep | None = None
    """What is shown until the question is answered. With None, the maps of `panels` are shown without values."""
    figure: FigureReference | None = None
    """Shown instead of `panels`."""

    def create_results(self) -> StepResults:
        return StepResults(self.panels, self.shares_episodes, self.walk)

    def apply_changes(self, changes: Mapping[str, Any]) -> LessonStep:
        """Return this step with `changes` to the settings that its task allows."""
        panels = self.task.apply_changes(self.panels, changes) if self.task else self.panels
        return replace(self, panels=align_panels(panels) if self.shares_episodes else panels)


@dataclass(frozen=True)
class Lesson:
    name: str
    title: str
    question: str
    steps: list[LessonStep]
    notice: str
    is_bundled: bool = False


class CourseEntry(NamedTuple):
    """A bundled lesson, without its runs."""

    name: str
    path: Path
    chapter: str
    title: str
    exercise_count: int


def list_bundled_lessons() -> dict[str, Path]:
    """Return the paths of the lessons that come with gridq, in order, by name without their number."""
    return {path.stem.partition("-")[2]: path for path in sorted((BUNDLED_DIRECTORY / "lessons").glob("*.toml"))}


def list_course_entries() -> list[CourseEntry]:
    """Return the bundled lessons, in order."""
    entries = []
    for path in list_bundled_lessons().values():
        document = parse_toml(read_text(path))
        exercise_count = sum("ask" in step or "task" in step for step in document["step"])
        entries.append(CourseEntry(path.stem, path, document["chapter"], document["title"], exercise_count))
    return entries


def load_lesson(name: FilePath) -> Lesson:
    """Return the lesson at the path `name`, or the bundled one with that name or number."""
    path = _find_lesson(name)
    try:
        return _LessonParser(path).parse_lesson(parse_toml(read_text(path)))
    except InputError as error:
        raise InputError(error.cause, str(name), error.line) from None


def _find_lesson(name: FilePath) -> Path:
    path, bundled = expand_path(name), list_bundled_lessons()
    with translate_os_errors(name, "read"):
        if path.is_file():
            return path
    for number, (short_name, bundled_path) in enumerate(bundled.items(), 1):
        if str(name).lower() in (str(number), short_name) or re.fullmatch(rf"\d+-{short_name}", str(name).lower()):
            return bundled_path
    hint = suggest_name(path.stem, bundled) or f"; try one of {', '.join(bundled)}"
    raise InputError(f"no such file or bundled lesson{hint}", str(name))


class _LessonParser:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._worlds = WorldCache(path)

    def parse_lesson(self, document: TomlTable) -> Lesson:
        keys = _inherit_keys({}, document, ("title", "chapter", "question", "notice", "step"))
        steps = []
        for number, step in enumerate(get_tables(document, "step"), 1):
            with _prefix_errors(f"step {number}"):
                steps.append(
                    self._parse_step(step, _inherit_keys(keys, step, ("text", "run", "ask", "task", "figure")))
                )
        if not steps:
            raise InputError("a lesson needs at least one [[step]] table")
        title, question, notice = (get_text(document, key) for key in ("title", "question", "notice"))
        return Lesson(self._path.stem, title, question, steps, notice, self._path.is_relative_to(BUNDLED_DIRECTORY))

    def _parse_step(self, table: TomlTable, keys: TomlTable) -> LessonStep:
        for first, second in (("ask", "task"), ("figure", "task"), ("figure", "run")):
            if first in table and second in table:
                raise InputError(f"a step has {first} or {second}, not both")
        if "figure" in table:  # Its panel is only a map to show beside a question, so it is never trained.
            step = self._parse_runs(table, (keys if "map" in keys else {"map": _PLACEHOLDER_MAP}) | {"exact": True})
            step = replace(step, shows_update=False, figure=self._parse_figure(table, "map" in keys))
        else:
            step = self._parse_runs(table, keys)
        step, ask, task = replace(step, text=get_text(table, "text")), get_table(table, "ask"), get_table(table, "task")
        if "task" in table:
            with _prefix_errors("task"):
                return replace(step, task=parse_task(task, step.panels))
        with _prefix_errors("ask"):
            return self._add_question(step, ask, keys) if "ask" in table else step

    def _add_question(self, step: LessonStep, ask: TomlTable, keys: TomlTable) -> LessonStep:
        if step.figure and (isinstance(ask.get("answer"), dict) or "pick" in ask):
            raise InputError("a step with a figure has no runs to measure, so answer must be a number or a choice")
        question, before = parse_question(ask, step.panels), get_table(ask, "before")
        preview = self._parse_runs(before, _inherit_keys(keys, before, ("run",))) if "before" in ask else None
        if (
            question.kind is QuestionKind.CELL
            and (preview or step).panels[0].problem.world.shape != question.world.shape
        ):
            raise InputError("a cell is picked on the first map shown, which must have the shape of the answer's map")
        return replace(step, question=question, preview=preview)

    def _parse_figure(self, step: TomlTable, has_map: bool) -> FigureReference:
        table = step["figure"] if isinstance(step["figure"], dict) else {"name": step["figure"]}
        with _prefix_errors("figure"):
            validate_keys(table, ("name", "seeds", *SETTINGS))
            name = get_text(table, "name")
            with translate_os_errors(name, "read"):
                is_relative = (relative_path := self._path.parent / name).is_file()
            path = relative_path if is_relative else list_bundled_figures().get(name) or find_figure(name)
        return FigureReference(path, {key: table[key] for key in table if key in SETTINGS}, table.get("seeds"), has_map)

    def _parse_runs(self, table: TomlTable, keys: TomlTable) -> LessonStep:
        """Return a step with the runs of `table`, and no text."""
        runs = get_tables(table, "run") or [{}]
        if len(runs) > MAX_PANEL_COUNT:
            raise InputError(f"a step shows at most {MAX_PANEL_COUNT} runs")
        panels = [self._parse_panel(run, _inherit_keys(keys, run, ("label",))) for run in runs]
        prefers_chart, shows_update = keys.get("chart") is True, keys.get("update") is True
        walk = tuple(get_text(keys, "walk").split()) if "walk" in keys else ()
        if shares_episodes := keys.get("shared") is True or bool(walk):
            panels = align_panels(panels)
        for action in walk:
            find_action(panels[0].problem.world, action)
        return LessonStep("", panels, keys.get("curve", ""), prefers_chart, shows_update, shares_episodes, walk)

    def _parse_panel(self, run: TomlTable, keys: TomlTable) -> Panel:
        if "map" not in keys:
            raise InputError('no map is named; add map = "labyrinth", or a path')
        overrides = parse_settings({key: value for key, value in keys.items() if key in SETTINGS})
        world = self._worlds.load_world(str(keys["map"]), overrides.get("kind"), overrides.get("dialect"))
        problem = Problem(world, overrides).validate_world()
        label = sanitize_text(str(run.get("label", ""))) or format_label(
            problem, (key for key in run if key in SETTINGS)
        )
        return Panel(
            label or world.title or problem.learner_class.title,
            problem,
            keys.get("view", ""),
            world.parse_state(format_value(keys["focus"])) if "focus" in keys else None,
            find_action(problem.world, str(keys["action"])) if "action" in keys else None,
            keys.get("exact") is True,
        )


def _inherit_keys(parent: TomlTable, table: TomlTable, own_keys: tuple[str, ...]) -> TomlTable:
    """Validate the keys of `table`, and return those that pass on, merged over its parent's."""
    validate_keys(table, (*own_keys, *_INHERITED_KEYS, *SETTINGS))
    for key, value in table.items():
        if key in _KEY_CHOICES and str(value) not in _KEY_CHOICES[key]:
            raise InputError(f"{key} must be one of {', '.join(_KEY_CHOICES[key])}, got {quote_value(value)}")
    if table.keys() & _BUDGET_NAMES:
        parent = {key: value for key, value in parent.items() if key not in _BUDGET_NAMES}
    return parent | {key: value for key, value in table.items() if key not in own_keys}


@contextmanager
def _prefix_errors(prefix: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{prefix}: {error}") from None
