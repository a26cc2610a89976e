"""From a figure's sections to the problems and measurements of its panels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from gridq.engine.analysis.panels import ChartPanel
from gridq.engine.analysis.views.registry import VIEWS, list_views
from gridq.engine.catalog import SETTINGS, get_setting_names
from gridq.engine.core.errors import InputError
from gridq.engine.experiments.budget import get_budget_names
from gridq.engine.experiments.figures import quantities, sampling
from gridq.engine.experiments.figures.document import (
    DEFAULT_SEED_COUNT,
    MAP,
    MAX_POINT_COUNT,
    STATE,
    Entry,
    Section,
    attach_line,
)
from gridq.engine.experiments.figures.plan import ChartPlan, Measurement, PanelPlan, SeriesPlan, Shape, ViewPlan
from gridq.engine.experiments.named_inputs import WorldCache, find_action
from gridq.engine.experiments.variations import Variations, format_label
from gridq.engine.settings.parsers import format_value, serialize_value
from gridq.engine.settings.specs import Overrides, SettingGroup
from gridq.engine.training.problem import Problem

type Entries = Mapping[str, Entry]

MAX_PANEL_COUNT, MAX_SERIES_COUNT, MAX_COMBINATION_COUNT = 24, 24, 5000
BUDGET_NAMES = get_setting_names(SettingGroup.BUDGET)


class FigurePlanner:
    def __init__(self, path: Path, document: Section, changes: Variations, seed_count: int | None) -> None:
        """Plan the `document` from `path` under a user's `changes`, and with `seed_count` as its most seeds."""
        self._document, self._changes, self._seed_count = document, changes, seed_count
        self._worlds, self._previous = WorldCache(path), dict[str, Problem]()
        self._problems: dict[tuple[str, Overrides], Problem] = {}
        """Panels that show the same runs share one."""
        self._inapplicable_reasons: dict[tuple[str, int | None], str | None] = {}
        """For each setting and its line, why it has had no effect on any problem so far."""

    def plan_panels(self) -> list[PanelPlan]:
        document, plans = self._document, list[PanelPlan]()
        for section in document.panels or [Section({}, {}, (), (), None)]:
            entries = _inherit_entries(document.entries, section.entries)
            with attach_line(section.line):
                if "view" in entries:
                    plans += self._plan_views(section, entries)
                else:
                    plans.append(self._plan_chart(section, entries))
                if len(plans) > MAX_PANEL_COUNT:
                    raise InputError(f"a figure has at most {MAX_PANEL_COUNT} panels")
        for (name, line), reason in self._inapplicable_reasons.items():
            if reason and (name in self._changes or not self._changes):  # A change may leave the file's own idle.
                raise InputError(reason, line=line)
        return plans

    # Problems

    def _apply_changes(self, entries: Entries) -> Entries:
        changes = {}
        for name, values in self._changes.items():
            is_varied = len(values) > 1 or (name in entries and entries[name].is_varied)
            changes[name] = Entry(list(values) if is_varied else values[0], None, is_varied)
        return _inherit_entries(entries, changes)

    def _create_problem(self, entries: Entries) -> Problem:
        if MAP not in entries:
            raise InputError('no map is named; add map = "cliff", or a path')
        overrides = {name: entry.value for name, entry in entries.items() if name in SETTINGS}
        map_name, line, _ = entries[MAP]
        with attach_line(line):
            world = self._worlds.load_world(map_name, overrides.get("kind"), overrides.get("dialect"))
        if (identity := (map_name, frozendict(overrides))) not in self._problems:
            problem = Problem(world, overrides, self._previous.get(map_name)).validate_world()
            self._problems[identity] = self._previous[map_name] = problem
        problem = self._problems[identity]
        for name in overrides:
            if self._inapplicable_reasons.get(key := (name, entries[name].line), True):
                self._inapplicable_reasons[key] = problem.get_inapplicable_reason(name)
        return problem

    def _format_label(self, text: str, section: Section, varied_names: Sequence[str], problem: Problem) -> str:
        """A section's own `text` may describe its settings, so it is dropped if the user has changed one."""
        own_names = [
            name for name, entry in section.entries.items() if name in (MAP, *SETTINGS) and not entry.is_varied
        ]
        if text and not self._changes.keys() & own_names:
            own_names = []
        else:
            text = ""
        names = dict.fromkeys([*own_names, *varied_names])
        parts = (_format_setting(problem, name) for name in names)
        return ", ".join(filter(None, [text, *parts]))

    # Pictures

    def _plan_views(self, section: Section, entries: Entries) -> Iterator[ViewPlan]:
        entries = self._apply_changes(entries)
        view, is_exact, titles = entries["view"], _get_value(entries, "exact", False), set[str]()
        if section.series or (self._document.series and not self._document.panels):
            raise InputError("a panel with a view has no series; use vary, or one [[panel]] for each", line=view.line)
        for combination in _expand_entries(entries, names := _list_varied_names(entries)):
            problem = self._create_problem(combination)
            if view.value not in (views := list_views(problem)):
                cause = f"view must be one of {', '.join(views)} for this world and algorithm, got {view.value!r}"
                raise InputError(cause, line=view.line)
            shown_names = [name for name in names if not (is_exact and name in BUDGET_NAMES)]
            title = self._format_label(section.texts.get("title", ""), section, shown_names, problem)
            if title not in titles:
                titles.add(title)
                state = _validate_selection(combination, problem) if "focus" in entries else None
                title = title or VIEWS[view.value].get_title(problem)
                yield ViewPlan(title, problem, view.value, is_exact, _get_value(entries, "path", True), state)

    # Charts

    def _plan_chart(self, panel: Section, entries: Entries) -> ChartPlan:
        is_profile = _get_value(entries, "x") == STATE
        if "metric" not in entries and not is_profile:
            raise InputError('add metric = "returns" for a chart, or view = "value" for a picture of the world')
        if is_profile and "metric" in panel.entries:
            raise InputError("x = state plots the value of each state, so it takes no metric", line=entries["x"].line)
        metric, series = quantities.STATE_VALUES if is_profile else entries["metric"].value, list[SeriesPlan]()
        for section in panel.series or self._document.series or [Section({}, {}, (), (), None)]:
            with attach_line(section.line or panel.line):
                series += self._plan_section(section, _inherit_entries(entries, section.entries), metric)
            if len(series) > MAX_SERIES_COUNT:
                raise InputError(f"a chart has at most {MAX_SERIES_COUNT} series; vary fewer values")
        first, texts = series[0], dict(self._document.texts, title="") | dict(panel.texts)
        if len({tuple(each.x_texts) for each in series}) > 1:
            raise InputError(f"{first.x_name} has values that are not numbers, so all series must have the same ones")
        problem, measurement = first.problems[0], first.measurements[0]
        y_label = texts.get("y_label") or quantities.get_title(measurement, problem)
        x_names = dict.fromkeys("states" if each.x_name == MAP and not each.x_texts else each.x_name for each in series)
        is_by_step = first.shape is Shape.CURVE and measurement.axis == "steps"
        template = ChartPanel(
            self._format_label(texts["title"], panel, (), problem) if texts["title"] else y_label,
            texts.get("x_label") or " / ".join(x_names),
            y_label,
            (),
            is_log_x=_get_value(entries, "log_x", False) and not first.x_texts,
            is_log_y=_get_value(entries, "log_y", False),
            x_limits=None if self._changes.keys() & {*BUDGET_NAMES, *x_names} else _get_value(entries, "x_range"),
            y_limits=_get_value(entries, "y_range"),
            x_ticks=list(zip(first.x.tolist(), first.x_texts, strict=False)),
            x_events=[(step, "walls change") for step in problem.change_steps if is_by_step and step < first.x[-1]],
            is_categorical=bool(first.x_texts) and first.shape is Shape.STUDY,
        )
        if template.is_log_x and any(each.shape is Shape.STUDY and each.x[0] <= 0 for each in series):
            raise InputError(f"log_x needs positive values of {first.x_name}", line=entries["log_x"].line)
        for axis in "xy":
            limits = _get_value(entries, f"{axis}_range")
            if limits and limits[0] <= 0 and _get_value(entries, f"log_{axis}"):
                raise InputError(f"with log_{axis}, {axis}_range must be positive", line=entries[f"{axis}_range"].line)
        return ChartPlan(template, series, _get_value(entries, "references", True))

    def _plan_section(self, section: Section, entries: Entries, metric: str) -> Iterator[SeriesPlan]:
        entries, labels = self._apply_changes(entries), set[str]()
        x_name, names = _get_value(entries, "x"), _list_varied_names(entries)
        _validate_combination_count(entries, names)
        if (x_name == STATE) != (metric == quantities.STATE_VALUES):
            raise InputError("x = state belongs to a whole panel", line=entries["x"].line)
        is_study, names = x_name in names, [name for name in names if name != x_name]
        for combination in _expand_entries(entries, names):
            plan = self._plan_study(combination, x_name, metric) if is_study else self._plan_curve(combination, metric)
            problem = plan.problems[0]
            label = self._format_label(section.texts.get("label", ""), section, names, problem)
            if label not in labels:  # A setting with no effect on this series would only repeat it.
                labels.add(label)
                label = label or (metric if x_name == "algo" else problem.learner_class.title)
                # Labelled sections that vary the same settings, such as two budgets, share their colors.
                group = ", ".join(_format_setting(problem, name) for name in names) * bool(section.texts)
                yield replace(plan, label=label, group=group)

    def _plan_study(self, entries: Entries, x_name: str, metric: str) -> SeriesPlan:
        problems = [self._create_problem(each) for each in _expand_entries(entries, [x_name])]
        if x_name == MAP:
            values: list[Any] = [problem.world.size for problem in problems]
            texts = [_format_setting(problem, MAP) for problem in problems] if len(set(values)) < len(values) else []
        else:
            values = list(map(serialize_value, entries[x_name].value))
            is_numeric = all(type(value) in (int, float) for value in values)
            texts = [] if is_numeric else list(map(format_value, entries[x_name].value))
        x = np.arange(float(len(texts))) if texts else np.array(values, float)
        problems, is_mean = [problems[index] for index in np.argsort(x)], _get_value(entries, "summary") == "mean"
        measurements = [
            sampling.plan_summary(self._create_measurement(entries, problem, metric), problem, is_mean)
            for problem in problems
        ]
        return SeriesPlan("", Shape.STUDY, x_name, np.sort(x), problems, measurements, texts, is_mean)

    def _plan_curve(self, entries: Entries, metric: str) -> SeriesPlan:
        problem, x_name = self._create_problem(entries), _get_value(entries, "x")
        if x_name and x_name not in (STATE, *BUDGET_NAMES):
            cause = f"x is {x_name}, which is not varied; add vary.{x_name} = [...], or set x to steps or episodes"
            raise InputError(cause, line=entries["x"].line)
        measurement = self._create_measurement(entries, problem, metric)
        if x_name == STATE:
            return _plan_profile(problem, measurement)
        point_count, is_logarithmic = _get_value(entries, "points"), _get_value(entries, "log_x", False)
        measurement = sampling.plan_curve(measurement, problem, x_name, point_count, is_logarithmic)
        x_name = get_budget_names(problem)[measurement.axis == "episodes"]
        return SeriesPlan("", Shape.CURVE, x_name, np.array(measurement.points, float), [problem], [measurement])

    def _create_measurement(self, entries: Entries, problem: Problem, metric: str) -> Measurement:
        count, first_seed = _get_value(entries, "seeds", DEFAULT_SEED_COUNT), problem.settings.seed
        if self._seed_count:
            count = -(-count * self._seed_count // self._document.largest_seed_count)
        _validate_selection(entries, problem)
        state, action = _get_value(entries, "focus"), _get_value(entries, "action")
        measurement = Measurement(metric, range(first_seed, first_seed + count), state, action)
        with attach_line(entries.get("metric", Entry(None)).line):
            if reason := quantities.get_inapplicable_reason(measurement, problem):
                raise InputError(reason)
        problem.validate_reachability()
        return measurement


def _plan_profile(problem: Problem, measurement: Measurement) -> SeriesPlan:
    states, world = np.flatnonzero(problem.mdp.has_actions), problem.world
    if not 0 < len(states) <= MAX_POINT_COUNT:
        raise InputError(f"x = state needs 1 to {MAX_POINT_COUNT:,} states with actions, got {len(states):,}")
    is_numbered = all(world.decode_state(state) == state for state in states.tolist())
    texts = [] if is_numbered else [world.format_state(state) for state in states.tolist()]
    return SeriesPlan("", Shape.PROFILE, STATE, states.astype(float), [problem], [measurement], texts)


def _get_value(entries: Entries, name: str, default: Any = None) -> Any:
    return entries[name].value if name in entries else default


def _inherit_entries(parent: Entries, own: Entries) -> Entries:
    """Any budget replaces the parent's whole budget, and a metric or a view replaces the other."""
    replaced = {*names for names in (BUDGET_NAMES, ("metric", "view")) if own.keys() & names} - own.keys()
    return {name: entry for name, entry in parent.items() if name not in replaced} | dict(own)


def _list_varied_names(entries: Entries) -> list[str]:
    return [name for name, entry in entries.items() if entry.is_varied]


def _validate_combination_count(entries: Entries, names: Sequence[str]) -> None:
    if (count := prod(len(entries[name].value) for name in names)) > MAX_COMBINATION_COUNT:
        raise InputError(f"vary makes {count:,} combinations, and at most {MAX_COMBINATION_COUNT:,} are allowed")


def _expand_entries(entries: Entries, names: Sequence[str]) -> Iterator[Entries]:
    """Yield `entries` under each combination of the values of the varied `names`."""
    _validate_combination_count(entries, names)
    for values in product(*(entries[name].value for name in names)):
        yield dict(entries) | {
            name: Entry(value, entries[name].line) for name, value in zip(names, values, strict=True)
        }


def _format_setting(problem: Problem, name: str) -> str:
    if name == MAP:
        return problem.world.title or problem.world.name
    if name == "algo":
        return problem.learner_class.title
    return "" if problem.get_inapplicable_reason(name) else format_label(problem, [name])


def _validate_selection(entries: Entries, problem: Problem) -> int:
    """Return the state that `focus` selects, having checked that `action` is legal there."""
    state, world = problem.path_origin, problem.world
    if focus := entries.get("focus"):
        with attach_line(focus.line):
            state = world.parse_state(focus.value)
    if action := entries.get("action"):
        with attach_line(action.line):
            if problem.mdp.find_pair(state, find_action(world, action.value)) is None:
                raise InputError(f"action {action.value} is not legal in {world.format_state(state)}")
    return state
