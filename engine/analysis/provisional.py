"""Frames that solve nothing, to show while a large world is being solved on another thread."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gridq.engine.analysis.frame import Frame, FrameRequest
from gridq.engine.analysis.metrics.base import Curve, MetricSeries
from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.views.base import NO_ANSWER_NOTE
from gridq.engine.core.arrays import Floats
from gridq.engine.core.numbers import format_compact
from gridq.engine.solvers.value_function import ValueFunction
from gridq.engine.training.model import LimitPolicy
from gridq.engine.training.problem import Problem
from gridq.engine.training.timeline import Timeline

SOLVING_NOTE = "solving…"

type Solutions = Mapping[LimitPolicy, ValueFunction | None]
"""Results of `Problem.try_solve`, by policy."""


class _NonblockingProblem(Problem):
    """`problem`, except that it has no exact answer other than `solutions`. Every view copes with having none."""

    def __init__(self, problem: Problem, solutions: Solutions) -> None:
        vars(self).update(vars(problem))
        self._known_solutions = dict(solutions)

    def try_solve(self, policy: LimitPolicy) -> ValueFunction | None:
        return self._known_solutions.get(policy)

    def evaluate_policy(self, pair_probabilities: Floats) -> None:
        return None

    @property
    def no_answer_reason(self) -> None:
        return None


def create_provisional_frame(
    snapshot: Timeline[Any], request: FrameRequest, solutions: Solutions, earlier: Frame | None
) -> Frame:
    """Return `Frame.from_timeline(snapshot, request)` as far as that needs no solver.

    Args:
        snapshot: A timeline that will not advance.
        request: What to show.
        solutions: Those already known for the timeline's problem.
        earlier: A complete frame of the same run, which supplies the exact results that `solutions` do not.
    """
    problem = snapshot.run.problem
    progress = Progress(_NonblockingProblem(problem, solutions), snapshot.run.state)
    frame = Frame.from_progress(progress, request)
    field, is_current = frame.field, frame.reference is not None
    if earlier and earlier.progress and _is_predecessor(earlier.progress, snapshot):
        step_text = format_compact(earlier.progress.state.step_count)
        status = f"exact values from {problem.learner_class.step_noun} {step_text}" if earlier.reference else ""
    else:
        earlier, status = Frame(problem), SOLVING_NOTE
    if field and field.note == NO_ANSWER_NOTE:
        is_current = False
        field = earlier.field if earlier.field and earlier.view is frame.view else replace(field, note=SOLVING_NOTE)
    return replace(
        frame,
        problem=problem,
        field=field,
        reference=frame.reference or earlier.reference,
        curve=None if request.metric is None else _create_curve(snapshot, request, progress, earlier.curve),
        verdict=earlier.verdict,
        milestones=earlier.milestones,
        warning=frame.warning or earlier.warning,
        solver_status="" if is_current else status,
    )


def _is_predecessor(progress: Progress, snapshot: Timeline[Any]) -> bool:
    return progress.problem is snapshot.run.problem and progress.state.step_count <= snapshot.run.updates


def _create_curve(snapshot: Timeline[Any], request: FrameRequest, progress: Progress, earlier: Curve | None) -> Curve:
    """Only a series of episodes is cheap. The others measure a table at each checkpoint."""
    metric, selection = request.get_metric(progress.problem), request.get_selection(progress.problem)
    if earlier is None or earlier.metric is not metric:
        earlier = Curve(
            metric, metric.title, MetricSeries(*np.empty((3, 0))), [], snapshot.furthest, progress.planner is not None
        )
    series = metric.compute_series(snapshot, selection) if metric.is_per_episode else earlier.series
    return earlier._replace(series=series, furthest=snapshot.furthest)
