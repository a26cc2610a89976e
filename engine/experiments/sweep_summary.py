"""The aggregates of a sweep that are displayed."""

from typing import NamedTuple

from gridq.engine.core.arrays import Floats
from gridq.engine.experiments.measures import PLANNER_NAMES
from gridq.engine.experiments.sweep import ConfidenceBand, Sweep, sort_results
from gridq.engine.experiments.sweep_batch import RunResult
from gridq.engine.experiments.variations import get_varying_names

MAX_BAND_COUNT = 6
MEASURE_TITLES = frozendict(
    mean_return="Return while learning",
    learned="Share that learned",
    policy_value="Exact value of the policy",
    arrived="Probability of arriving",
    error="Error against exact",
    path_moves="Moves in the path",
    path_return="Return of the path",
    updates_done="Updates made",
    backups_done="Backups made",
    iterations_done="Iterations made",
)
_AGENT_MEASURES = ("mean_return", "updates_done")


def list_measures(sweep: Sweep | None) -> list[str]:
    """Return the names in `MEASURE_TITLES` that say something about `sweep`, with the default first."""
    if sweep is None:
        return [name for name in MEASURE_TITLES if name not in PLANNER_NAMES]
    names = set(sweep.measure_names).difference(_AGENT_MEASURES if sweep.has_only_planners else ())
    return [name for name in dict.fromkeys([*PLANNER_NAMES, *MEASURE_TITLES]) if name in names]


def get_default_metric(sweep: Sweep | None) -> str:
    """Return the curve to show first for `sweep`. Without a path, the length of an episode says little."""
    return "steps" if sweep is None or sweep.has_only_planners or "path_moves" in sweep.measure_names else "returns"


class SweepSummary(NamedTuple):
    sweep: Sweep
    results: list[RunResult]
    measure: str
    means: Floats
    metric: str
    bands: dict[str, ConfidenceBand]
    """By the label of their combination."""

    @classmethod
    def from_sweep(cls, sweep: Sweep, measure: str, metric: str, combination_index: int) -> SweepSummary:
        """Summarize the finished runs of `sweep` by `measure`, with curves of `metric`.

        If there are too many combinations, the curves are those that differ from the one at `combination_index`
        only in the last varied setting.
        """
        count = len(sweep.problems)
        group_size = count if count <= MAX_BAND_COUNT else len(sweep.vary[get_varying_names(sweep.vary)[-1]])
        group_start, offset = combination_index // group_size * group_size, combination_index % group_size
        first = group_start + offset // MAX_BAND_COUNT * MAX_BAND_COUNT
        indices = range(first, min(first + MAX_BAND_COUNT, group_start + group_size))
        if sweep.has_only_planners:
            metric = "residual" if metric == "steps" else "error"
        # Beside learners, a planner has no curve: it has no episodes.
        shown = (
            index for index in indices if sweep.problems[index].learner_class.is_planner == sweep.has_only_planners
        )
        bands = {sweep.get_label(index): sweep.compute_band(index, metric) for index in shown}
        return cls(sweep, sort_results(sweep.results), measure, sweep.means(measure), metric, bands)
