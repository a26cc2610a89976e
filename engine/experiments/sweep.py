"""Many runs: every combination of some settings, over many seeds."""

import os
from bisect import bisect_left
from collections.abc import Generator, Iterable, Mapping, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import partial
from itertools import islice, product
from math import prod
from threading import Event
from typing import Any, NamedTuple, Self
lazy from uuid import uuid4

import numpy as np
lazy from scipy import special

from gridq.engine.catalog import parse_setting
from gridq.engine.core.arrays import Floats
from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.experiments.budget import UNLIMITED, Budget, get_budget_names
from gridq.engine.experiments.common_budget import choose_step_count
from gridq.engine.experiments.measures import MEASURES, list_measure_names, mark_nulls
from gridq.engine.experiments.sweep_batch import RunResult, choose_batch_size, run_batch, run_remote_batch
from gridq.engine.experiments.variations import (
    expand_variations,
    format_label,
    get_varying_names,
    is_collection,
    normalize_variations,
    unify_starts,
    validate_applicable,
)
from gridq.engine.settings.parsers import COUNT, serialize_value
from gridq.engine.settings.specs import Overrides
from gridq.engine.training.problem import Problem, WorldSource, load_problem

MAX_RUN_COUNT = 200_000


class ConfidenceBand(NamedTuple):
    """A mean over seeds, and half the width of its 95% confidence interval."""

    episodes: Floats
    mean: Floats
    margin: Floats


@dataclass(eq=False)
class Sweep:
    vary: dict[str, list[Any]]
    problems: list[Problem]
    """One for each combination."""
    seeds: Sequence[int]
    results: list[RunResult]
    until_learned: bool = False
    """With no budget set, whether each run stops when it converges, rather than all at one step count."""
    common_step_count: int | None = None
    """That count, once pilot runs have chosen it."""

    @classmethod
    def from_problem(cls, base: Problem, vary: Mapping[str, Any], seeds: int | Iterable[int]) -> Self:
        """Plan runs of `base` under each combination of `vary`. A number of `seeds` counts up from that of `base`."""
        variations = normalize_variations(vary)
        if "seed" in variations:
            raise InputError("seed cannot be varied; set the number of seeds, which count up from it")
        seed_list = _parse_seeds(seeds, base.settings.seed)
        run_count = len(seed_list) * prod(map(len, variations.values()))
        if not 1 <= run_count <= MAX_RUN_COUNT:
            raise InputError(f"a sweep must have 1 to {MAX_RUN_COUNT:,} runs, got {run_count:,}")
        return cls(variations, expand_variations(base, variations), seed_list, [])

    @classmethod
    def from_source(
        cls, source: WorldSource, vary: Mapping[str, Any], seeds: int | Iterable[int], overrides: Overrides
    ) -> Self:
        """Plan as `from_problem` does with `vary` and `seeds`, for the world of `source` under `overrides`."""
        sweep = cls.from_problem(load_problem(source, overrides), vary, seeds)
        validate_applicable(sweep.problems, sweep.problems[0].overrides)
        return sweep

    @property
    def run_count(self) -> int:
        return len(self.problems) * len(self.seeds)

    def execute_runs(self, executor: Executor | None = None, cancelled: Event | None = None) -> Generator[int]:
        """Do the unfinished runs on `executor`, or on threads, and yield the number finished so far.

        Closing the generator, or setting `cancelled`, stops it and keeps those.
        """
        cancelled, core_count = cancelled or Event(), os.process_cpu_count() or 1
        if not self._apply_common_budget(cancelled):
            return
        finished_keys = {(result.combination_index, result.seed) for result in self.results}
        executor = getattr(executor, "get_executor", lambda: executor)()  # A Dask client is not itself an executor.
        pool = executor or ThreadPoolExecutor(core_count)
        batch_size = min(max(self.run_count // (2 * core_count), 1), *map(choose_batch_size, self.problems))
        run = partial(run_remote_batch, uuid4().hex) if executor else partial(run_batch, cancelled=cancelled)
        pending: set[Future[list[RunResult]]] = set()
        try:
            for offset, (index, problem) in product(range(0, len(self.seeds), batch_size), enumerate(self.problems)):
                batch = self.seeds[offset : offset + batch_size]
                if seeds := [seed for seed in batch if (index, seed) not in finished_keys]:
                    pending.add(pool.submit(run, problem, index, seeds))
            for future in as_completed(list(pending)):
                pending.remove(future)
                self.results = [*self.results, *future.result()]
                yield len(self.results)
                if cancelled.is_set():
                    break
        finally:
            if pending:
                cancelled.set()
            for future in pending:
                future.cancel()
            if not executor:
                pool.shutdown()
            finished = (
                future for future in pending if future.done() and not future.cancelled() and not future.exception()
            )
            self.results = sort_results([*self.results, *(*future.result() for future in finished)])

    def _apply_common_budget(self, cancelled: Event) -> bool:
        """Give all problems one budget if they need one. Return False if that was `cancelled`."""
        budgeted = [problem for problem in self.problems if Budget.from_problem(problem) != UNLIMITED]
        if self.until_learned and budgeted:
            names = " or ".join(get_budget_names(budgeted[0]))
            raise InputError(f"until_learned cannot be combined with {names}, whether given or set by the map")
        # A planner with no budget of its own runs until it converges.
        has_budget = any(not problem.learner_class.is_planner for problem in budgeted)
        if self.until_learned or has_budget or self.has_only_planners:
            return True
        problems = unify_starts(self.problems, random_starts=True)
        self.common_step_count = choose_step_count(
            [each.with_changes(seed=self.seeds[0]) for each in problems if not each.learner_class.is_planner], cancelled
        )
        if self.common_step_count:
            # A default may depend on the budget, and must stay what it was in the pilot runs.
            self.problems = [
                each.with_changes(steps=self.common_step_count).pin_settings(each.trajectory_settings)
                for each in problems
            ]
        return bool(self.common_step_count)

    @property
    def planner_count(self) -> int:
        """The number of combinations whose algorithm is a planner."""
        return sum(problem.learner_class.is_planner for problem in self.problems)

    @property
    def has_only_planners(self) -> bool:
        return self.planner_count == len(self.problems)

    @property
    def measure_names(self) -> list[str]:
        return list_measure_names(self.problems)

    @property
    def rows(self) -> list[dict[str, Any]]:
        """A row for each run: the varied settings, the seed and the measures."""
        varied = [{name: serialize_value(getattr(each.settings, name)) for name in self.vary} for each in self.problems]
        names = self.measure_names
        return [
            varied[result.combination_index]
            | {"seed": result.seed}
            | mark_nulls({name: result.measures[name] for name in names})
            for result in self.results
        ]

    def column(self, measure: str) -> Floats:
        """Return `measure` with an axis for each varied setting and a last one for seeds; NaN for a missing run."""
        if measure not in MEASURES:
            raise InputError(f"measure must be one of {', '.join(MEASURES)}, got {quote_value(measure)}")
        values = np.full((len(self.problems), len(self.seeds)), np.nan)
        for result in self.results:
            values[result.combination_index, bisect_left(self.seeds, result.seed)] = result.measures[measure]
        return values.reshape(*map(len, self.vary.values()), -1)

    def means(self, measure: str) -> Floats:
        """Return the mean of `measure` over seeds for each combination, leaving out runs in which it is null.

        A `policy_value` is not left out, since that would flatter the combination.
        """
        values = self.column(measure)
        means = compute_nan_mean(values, -1)
        if measure == "policy_value":
            return np.where((np.isnan(values) & ~np.isnan(self.column("learned"))).any(axis=-1), np.nan, means)
        if measure.startswith("path_"):  # The mean over all episodes that arrive.
            weights = self.column("arrived")
            with np.errstate(invalid="ignore"):
                means = np.nansum(values * weights, -1) / np.nansum(weights, -1)
        return means

    def compute_band(self, combination_index: int, metric: str) -> ConfidenceBand:
        """Return the `metric`, "steps" or "returns", over the episodes that all runs of `combination_index` reached.

        For a planner it is "residual" or "error", over backups.
        """
        curves = [
            each.curve for each in self.results if each.combination_index == combination_index and each.curve.size
        ]
        if not curves:
            return ConfidenceBand(*np.empty((3, 0)))
        episodes, count = min(curves, key=lambda curve: curve[0, -1])[0], len(curves)
        values = np.array(
            [np.interp(episodes, curve[0], curve[1 if metric in ("steps", "residual") else 2]) for curve in curves]
        )
        if count == 1:
            return ConfidenceBand(episodes, values[0], np.zeros(len(episodes)))
        margin = values.std(axis=0, ddof=1) * float(special.stdtrit(count - 1, 0.975)) / count**0.5
        return ConfidenceBand(episodes, values.mean(axis=0), margin)

    def get_label(self, combination_index: int) -> str:
        """Return the settings that distinguish the combination at `combination_index`."""
        return format_label(self.problems[combination_index], get_varying_names(self.vary))

    def get_problem(self, result: RunResult) -> Problem:
        """Return the problem on which a live run stops with the numbers of `result`."""
        problem = self.problems[result.combination_index].with_changes(seed=result.seed)
        budget: dict[str, Any] = {get_budget_names(problem)[0]: result.step_count}
        return problem.with_changes(**budget).pin_settings(problem.trajectory_settings)


def _parse_seeds(seeds: int | Iterable[int], first_seed: int) -> Sequence[int]:
    if is_collection(seeds):
        return sorted({parse_setting("seed", seed) for seed in islice(seeds, MAX_RUN_COUNT + 1)})
    return range(first_seed, first_seed + COUNT.parse_value(seeds, "seeds"))


def sort_results(results: Iterable[RunResult]) -> list[RunResult]:
    """Return `results` by combination, then by seed."""
    return sorted(results, key=lambda result: (result.combination_index, result.seed))


def compute_nan_mean(values: Floats, axis: int | tuple[int, ...]) -> Floats:
    """Return the mean of `values` along `axis`, skipping NaN. Unlike `np.nanmean` it does not warn if all are."""
    with np.errstate(invalid="ignore"):
        means: Floats = np.nansum(values, axis) / (~np.isnan(values)).sum(axis)
    return means
