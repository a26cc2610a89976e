"""What can be sampled along a run and averaged over seeds. A metric with a probe is read in compiled code."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from gridq.engine.analysis.metrics.base import TableMetric
from gridq.engine.analysis.metrics.registry import METRICS
from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.core.arrays import Floats
from gridq.engine.core.errors import InputError, quote_value, suggest_name
from gridq.engine.core.traits import TargetPolicy
from gridq.engine.experiments.batch_measures import has_plain_values
from gridq.engine.experiments.measures import MEASURES
from gridq.engine.training.batch import draw_rewards
from gridq.engine.training.manual import find_legal_pair
from gridq.engine.training.probes import NO_DIVISOR, Probe, Quantity
from gridq.engine.training.problem import Problem

type ProbeFactory = Callable[[Problem, Sequence[int]], Probe | None]
"""Returns the probe for a problem under some seeds, or None if only `measure` can give the metric there."""


@dataclass(frozen=True)
class SeedMetric:
    title: str
    create_probe: ProbeFactory | None = None
    measure: Callable[[Progress], float | None] | None = None
    """The slow way, for a metric of the table."""
    finish: Callable[[Floats], Floats] = np.positive
    """Applied to what the probe gives."""


def _make_counter(title: str, quantity: Quantity, divisor: int = NO_DIVISOR) -> SeedMetric:
    return SeedMetric(title, partial(_probe_counters, quantity, divisor))


def _probe_counters(quantity: Quantity, divisor: int, problem: Problem, seeds: Sequence[int]) -> Probe:
    return Probe.from_quantities(quantity, divisor)


def _convert_to_percent(shares: Floats) -> Floats:
    return 100 * shares


def _make_share(title: str, create_probe: ProbeFactory) -> SeedMetric:
    return SeedMetric(title, create_probe, finish=_convert_to_percent)


def _probe_choices(counts_optimal: bool, problem: Problem, seeds: Sequence[int]) -> Probe:
    mdp = problem.mdp
    pairs = np.flatnonzero(np.isin(mdp.pair_states, mdp.start_states))
    if problem.world.depends_on_seed:  # Such a world is a single decision, so its rewards are its action values.
        rewards = draw_rewards(problem, seeds)
        is_optimal = rewards == rewards.max(axis=1, keepdims=True)
    else:
        is_optimal = problem.final_problem.solve_exactly().greedy_mask[pairs]
    return Probe.from_quantities(Quantity.WEIGHTED_VISITS, Quantity.VISITS, pairs, is_optimal == counts_optimal)


def _probe_action(state: str | None, action: str, problem: Problem, seeds: Sequence[int]) -> Probe:
    index = problem.path_origin if state is None else problem.world.parse_state(state)
    pairs = np.array(problem.mdp.get_pairs(index))
    is_counted = pairs == find_legal_pair(problem, index, action)
    return Probe.from_quantities(Quantity.WEIGHTED_VISITS, Quantity.VISITS, pairs, is_counted)


def _get_fixed_reference(problem: Problem) -> Table | None:
    is_fixed = problem.learner_class.target_policy is not TargetPolicy.EPSILON_GREEDY and has_plain_values(problem)
    return Table.try_solve(problem, problem.limit_policy) if is_fixed and not problem.world.depends_on_seed else None


def _probe_error(problem: Problem, seeds: Sequence[int]) -> Probe | None:
    if (exact := _get_fixed_reference(problem)) is None:
        return None
    states = np.flatnonzero(problem.evaluation_mask & np.isfinite(exact.state_values))
    weights = np.full(len(states), 1 / max(len(states), 1))
    return Probe.from_quantities(
        Quantity.WEIGHTED_SQUARED_ERROR, NO_DIVISOR, states, weights, exact.state_values[states]
    )


def _probe_start(references: Floats | None, problem: Problem) -> Probe | None:
    mdp = problem.mdp
    if not has_plain_values(problem):
        return None
    return Probe.from_quantities(
        Quantity.WEIGHTED_ERROR, NO_DIVISOR, mdp.start_states, mdp.start_probabilities, references
    )


def _probe_start_value(problem: Problem, seeds: Sequence[int]) -> Probe | None:
    return _probe_start(None, problem)


def _probe_start_error(problem: Problem, seeds: Sequence[int]) -> Probe | None:
    exact = _get_fixed_reference(problem)
    return _probe_start(exact.state_values[problem.mdp.start_states], problem) if exact else None


def _measure_squared_start_error(progress: Progress) -> float | None:
    return (progress.table.start_value - progress.reference.start_value) ** 2 if progress.reference else None


def _measure_by_name(name: str, progress: Progress) -> float:
    return float(MEASURES[name](progress))


SEED_METRICS = frozendict(
    {
        name: SeedMetric(name.replace("_", " ").capitalize(), measure=partial(_measure_by_name, name))
        for name in MEASURES
    }
    | {
        name: SeedMetric(each.title, measure=each.measure_progress)
        for name, each in METRICS.items()
        if isinstance(each, TableMetric)
    }
    | {
        "reward": _make_counter("Reward per step", Quantity.REWARD, Quantity.STEPS),
        "returns": _make_counter("Return per episode", Quantity.REWARD, Quantity.EPISODES),
        "steps": _make_counter("Steps per episode", Quantity.STEPS, Quantity.EPISODES),
        "arrivals": _make_counter("Share of episodes that reach the goal or win", Quantity.GOALS, Quantity.EPISODES),
        "failures": _make_counter("Share of episodes that fail or lose", Quantity.FAILURES, Quantity.EPISODES),
        "cumulative": _make_counter("Cumulative reward", Quantity.REWARD),
        "updates_done": _make_counter("Steps", Quantity.STEPS),
        "episodes_done": _make_counter("Episodes", Quantity.EPISODES),
        "backups_done": _make_counter("Backups", Quantity.BACKUPS),
        "optimal": _make_share("% optimal action", partial(_probe_choices, True)),
        "wrong": _make_share("% suboptimal action", partial(_probe_choices, False)),
        "error": SeedMetric(METRICS["error"].title, _probe_error, partial(_measure_by_name, "error"), finish=np.sqrt),
        "start_value": SeedMetric("Start value", _probe_start_value, partial(_measure_by_name, "start_value")),
        "squared_error": SeedMetric(
            "Squared error of the start value", _probe_start_error, _measure_squared_start_error, finish=np.square
        ),
    }
)
"""`optimal` and `wrong` are shares of the actions taken in the start states."""


def get_seed_metric(name: str, state: str | None = None, action: str | None = None) -> SeedMetric:
    """Return the metric `name`. "action" and "value" are of an `action` in a `state`, which defaults to the start."""
    if name == "action":
        if action is None:
            raise InputError("the metric action needs the action to count")
        return _make_share(f"% {action}", partial(_probe_action, state, action))
    if name == "value":
        return SeedMetric("V" if action is None else f"Q of {action}", measure=partial(_measure_entry, state, action))
    if name not in SEED_METRICS:
        names = ["action", "value", *SEED_METRICS]
        hint = suggest_name(name, names) or f"; choose from {', '.join(sorted(names))}"
        raise InputError(f"unknown metric {quote_value(name)}{hint}")
    return SEED_METRICS[name]


def _measure_entry(state: str | None, action: str | None, progress: Progress) -> float:
    problem, table = progress.problem, progress.table
    index = problem.path_origin if state is None else problem.world.parse_state(state)
    return float(
        table.state_values[index] if action is None else table.action_values[find_legal_pair(problem, index, action)]
    )
