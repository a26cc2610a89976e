"""The panels, title and caption of a plot of a sweep: learning curves, and parameter studies."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
lazy from scipy import special

from gridq.engine.analysis.metrics.registry import METRICS
from gridq.engine.analysis.panels import ChartPanel, Plot, ReferenceLine, Series
from gridq.engine.catalog import SETTINGS
from gridq.engine.core.arrays import Floats, replace_nonfinite
from gridq.engine.core.numbers import format_count, format_number
from gridq.engine.experiments.sweep import Sweep, compute_nan_mean
from gridq.engine.experiments.sweep_summary import MEASURE_TITLES, get_default_metric, list_measures
from gridq.engine.experiments.variations import format_label, get_varying_names
from gridq.engine.io.plots import captions
from gridq.engine.io.plots.request import Names, parse_names
from gridq.engine.io.plots.runs import clip_transient
from gridq.engine.settings.parsers import format_value, serialize_value
from gridq.engine.settings.specs import SettingGroup

_MAX_CURVE_COUNT, _MAX_FACET_COUNT, _MAX_NAMED_TICK_COUNT = 8, 12, 10
_MIN_LOG_RATIO = 20
_FALLBACK_MEASURES = ("error", "path_moves")
_BEST_MEASURES = frozendict(path_moves="best_moves", path_return="best_return")


class SweepRequest(NamedTuple):
    """A chart for each curve, then a parameter study for each measure."""

    curves: Sequence[str] = ()
    measures: Sequence[str] = ()
    is_default: bool = False
    """Whether the results may select another measure."""

    @classmethod
    def parse_options(cls, sweep: Sweep, curve: Names, measure: Names) -> Self:
        """Return the request for `curve` and `measure` of `sweep`, which need not have run yet."""
        curve_names = ("residual", "error") if sweep.has_only_planners else ("steps", "returns")
        curves, measures = (
            parse_names(curve, "curve", curve_names),
            parse_names(measure, "measure", sweep.measure_names),
        )
        if curves or measures:
            return cls(curves, measures)
        default_curve = curve_names[0] if sweep.has_only_planners else get_default_metric(sweep)
        has_episodes = sweep.has_only_planners or any(problem.can_end_episodes for problem in sweep.problems)
        has_curves = has_episodes and len(sweep.problems) <= _MAX_CURVE_COUNT
        measures = list_measures(sweep)[: int(len(sweep.problems) > 1 or not has_curves)]
        return cls([default_curve] * has_curves, measures, is_default=True)


def describe_sweep(sweep: Sweep, request: SweepRequest) -> Plot:
    """Return the plot that `request` asks for of the finished runs of `sweep`."""
    panels = [*_create_curve_panels(sweep, name) for name in request.curves]
    measures = [_select_measure(sweep, name) if request.is_default else name for name in request.measures]
    panels += [_create_study_panel(sweep, name) for name in measures]
    varied_names, problem = get_varying_names(sweep.vary), sweep.problems[0]
    budget_names = [
        name for name, each in SETTINGS.items() if each.group is SettingGroup.BUDGET and name not in varied_names
    ]
    caption = captions.join_caption(
        captions.format_settings(sweep.problems, omitted_names=[*varied_names, "seed"]),
        format_label(problem, (name for name in budget_names if getattr(problem.settings, name) is not None), ", "),
        "each run until it has learned" * sweep.until_learned,
        f"mean of {format_count(len(sweep.seeds), 'seed')}" if len(sweep.seeds) > 1 else f"seed {sweep.seeds[0]}",
        f"only {len(sweep.results):,} of {sweep.run_count:,} runs finished" * (len(sweep.results) < sweep.run_count),
    )
    return Plot(panels, captions.format_title(sweep.problems), caption)


def _select_measure(sweep: Sweep, default: str) -> str:
    """Return the first of `default` and the fallback measures that depends on every varied setting, or else `default`.

    At epsilon 1, for example, the return while learning is the same for every alpha.
    """
    shape = [len(sweep.vary[name]) for name in get_varying_names(sweep.vary)]
    for name in (default, *(name for name in _FALLBACK_MEASURES if name in sweep.measure_names)):
        means = np.reshape(sweep.means(name), shape)
        if not any(np.allclose(means, means.take([0], axis), equal_nan=True) for axis in range(len(shape))):
            return name
    return default


def _create_curve_panels(sweep: Sweep, metric_name: str) -> list[ChartPanel]:
    """Too many curves for one chart are split by the first varied setting."""
    names, metric = get_varying_names(sweep.vary), METRICS[metric_name]
    is_split = (
        len(sweep.problems) > _MAX_CURVE_COUNT and len(names) > 1 and len(sweep.vary[names[0]]) <= _MAX_FACET_COUNT
    )
    facet_names, names = names[: int(is_split)], names[int(is_split) :]
    facets: dict[str, list[Series]] = {}
    for index, problem in enumerate(sweep.problems):
        if problem.learner_class.is_planner != sweep.has_only_planners:  # Beside learners, a planner has no episodes.
            continue
        band = sweep.compute_band(index, metric_name)
        stderr = band.margin / special.stdtrit(max(len(sweep.seeds) - 1, 1), 0.975)
        label, group = format_label(problem, names, ", "), format_label(problem, names[: int(len(names) > 1)])
        series = Series(label or problem.learner_class.title, band.episodes, band.mean, stderr, len(sweep.seeds), group)
        facets.setdefault(format_label(problem, facet_names), []).append(series)
    x_label = "backups" if sweep.has_only_planners else "episodes"
    panels = [
        ChartPanel(title, x_label, metric.title, series, is_log_y=metric.prefers_log_axis)
        for title, series in facets.items()
    ]
    panels = list(map(clip_transient, panels)) if metric.is_per_episode else panels
    return _share_y_limits(panels) if len(panels) > 1 else panels


def _share_y_limits(panels: list[ChartPanel]) -> list[ChartPanel]:
    values = np.concat([panel.y_limits or np.concat([each.y for each in panel.series]) for panel in panels])
    values = values[np.isfinite(values) & ((values > 0) | (not panels[0].is_log_y))]
    if not len(values) or not np.ptp(values):
        return panels
    low, high = float(values.min()), float(values.max())
    limits = (low / 1.2, high * 1.2) if panels[0].is_log_y else (low, high)
    return [replace(panel, y_limits=limits) for panel in panels]


def _get_numbers(sweep: Sweep, name: str) -> Floats | None:
    """Return the values of the varied setting `name`, or None unless all are numbers."""
    values = list(map(serialize_value, sweep.vary[name]))
    return np.array(values, float) if all(type(value) in (int, float) for value in values) else None


def _create_study_panel(sweep: Sweep, measure: str) -> ChartPanel:
    """x is the numeric setting with the most values. Each combination of the others is a series."""
    names = get_varying_names(sweep.vary)
    x_name = max(names, key=lambda name: (_get_numbers(sweep, name) is not None, len(sweep.vary[name])), default="")
    numbers, texts = (
        (_get_numbers(sweep, x_name), list(map(format_value, sweep.vary[x_name]))) if x_name else (None, [""])
    )
    x = np.arange(float(len(texts))) if numbers is None else numbers
    indices = np.arange(len(sweep.problems)).reshape([len(sweep.vary[name]) for name in names] or [1])
    rows = np.moveaxis(indices, names.index(x_name) if names else 0, -1).reshape(-1, len(x))[:, np.argsort(x)]
    other_names, means = [name for name in names if name != x_name], np.ravel(sweep.means(measure))
    stderrs = _compute_stderrs(sweep.column(measure).reshape(len(sweep.problems), -1))
    series = [
        Series(
            format_label(sweep.problems[row[0]], other_names, ", ") or "mean",
            np.sort(x),
            means[row],
            stderrs[row],
            len(sweep.seeds),
            format_label(sweep.problems[row[0]], other_names[: int(len(other_names) > 1)]),
        )
        for row in rows
    ]
    gaps = np.diff(np.sort(x))
    is_log = x.min() > 0 and len(x) > 2 and x.max() >= _MIN_LOG_RATIO * x.min() and gaps[-1] >= 4 * gaps[0]
    has_named_ticks = numbers is None or (len(x) <= _MAX_NAMED_TICK_COUNT and (is_log or gaps.min() >= np.ptp(x) / 12))
    return ChartPanel(
        "A missing point has no finite value" * bool(np.isnan(means).any() and len(sweep.results) == sweep.run_count),
        x_name,
        MEASURE_TITLES.get(measure, measure.replace("_", " ").capitalize()),
        series,
        _list_best_levels(sweep, measure),
        is_log_x=bool(is_log),
        x_ticks=sorted(zip(x.tolist(), texts, strict=True)) if has_named_ticks else (),
        is_categorical=numbers is None,
    )


def _compute_stderrs(values: Floats) -> Floats:
    """Return the standard error of the mean of each row of `values`, skipping NaN."""
    values = replace_nonfinite(values)
    variances = compute_nan_mean((values - compute_nan_mean(values, 1)[:, None]) ** 2, 1)
    return np.asarray(np.sqrt(variances / np.maximum(np.isfinite(values).sum(axis=1) - 1, 1)))


def _list_best_levels(sweep: Sweep, measure: str) -> list[ReferenceLine]:
    """Return the optimum of `measure`, if it is the same for every combination of `sweep`."""
    if measure == "policy_value":
        starts = (problem.try_solve(0) for problem in sweep.problems[:1] if not _varies_task(sweep))
        levels = np.array([exact.mdp.average_over_starts(exact.state_values) for exact in starts if exact])
    else:
        levels = np.ravel(sweep.means(_BEST_MEASURES[measure])) if measure in _BEST_MEASURES else np.empty(0)
    is_constant = len(levels) and np.isfinite(levels).all() and np.allclose(levels, levels[0])
    return [ReferenceLine(f"best {format_number(levels[0])}", float(levels[0]))] if is_constant else []


def _varies_task(sweep: Sweep) -> bool:
    """Return whether the runs of `sweep` may have different optimal values."""
    first = sweep.problems[0]
    varies_world = any(SETTINGS[name].group is SettingGroup.WORLD for name in get_varying_names(sweep.vary))
    varies_gamma = len({problem.settings.gamma for problem in sweep.problems}) > 1
    return varies_world or varies_gamma or first.world.depends_on_seed or first.stage_count > 1
