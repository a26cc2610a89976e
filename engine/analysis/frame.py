"""An immutable frame with everything needed to draw a run, so that drawing never waits for the engine."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from gridq.engine.analysis.backup import describe_backup
from gridq.engine.analysis.convergence import judge_progress
from gridq.engine.analysis.mechanisms.registry import describe_mechanism
from gridq.engine.analysis.mechanisms.selection import ActionSelection
from gridq.engine.analysis.metrics.base import Curve, Metric, Selection
from gridq.engine.analysis.metrics.registry import METRICS, list_metrics
from gridq.engine.analysis.milestones import find_milestones
from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.update_entries import find_update_entries
from gridq.engine.analysis.views.base import Presentation, ScalarField, View
from gridq.engine.analysis.views.payoffs import PayoffView, make_payoff_field
from gridq.engine.analysis.views.registry import DEFAULT_VIEW, VIEWS, list_views
from gridq.engine.core.arrays import Bools, Ints
from gridq.engine.core.traits import TargetPolicy
from gridq.engine.training.problem import Problem
from gridq.engine.training.timeline import Timeline
from gridq.engine.worlds.base import Layout

if TYPE_CHECKING:  # Declaring a field would load a lazy import.
    from gridq.engine.analysis.backup import Backup
    from gridq.engine.analysis.convergence import Verdict
    from gridq.engine.analysis.mechanisms.registry import Mechanism
    from gridq.engine.analysis.milestones import Milestone
    from gridq.engine.analysis.rollout import Path, RolloutStatistics
    from gridq.engine.analysis.table import Table
    from gridq.engine.analysis.update_entries import UpdateEntries


class FrameRequest(NamedTuple):
    """What the next frame should contain. A name that is empty or does not apply selects the default."""

    view: str = ""
    metric: str | None = ""
    """None for no curve."""
    selected_state: int | None = None
    selected_action: int | None = None
    shows_exact: bool = False
    """Whether to show the learner's fixed point in place of the run."""
    includes_verdict: bool = False

    def get_view(self, problem: Problem) -> View:
        """Return the view to show for `problem`."""
        return VIEWS[self.view] if self.view in list_views(problem) else DEFAULT_VIEW

    def get_metric(self, problem: Problem) -> Metric:
        """Return the metric to plot for `problem`."""
        names = list_metrics(problem)
        return METRICS[self.metric if self.metric in names else names[0]]

    def get_selection(self, problem: Problem) -> Selection:
        """Return the selected entry; by default the state where the path of `problem` begins."""
        state = self.selected_state
        if state is None or state >= problem.mdp.state_count:  # A setting may have made the world smaller.
            state = problem.path_origin
        return Selection(state, self.selected_action)


@dataclass(frozen=True)
class Frame:
    problem: Problem
    view: View = DEFAULT_VIEW
    field: ScalarField | None = None
    progress: Progress | None = None
    reference: Table | None = None
    curve: Curve | None = None
    agent_state: int | None = None
    recent_states: Ints | None = None
    update_entries: UpdateEntries | None = None
    mechanism: Mechanism | None = None
    selection: ActionSelection | None = None
    """In a bandit, how the next arm will be selected."""
    backup: Backup | None = None
    """A planner's backup of the selected state, or else its last."""
    changed_states: Ints | None = None
    """During an improvement of a planner's policy, the states whose action has changed."""
    verdict: Verdict | None = None
    """None unless it was requested, and the exact answer is at hand."""
    milestones: frozenset[Milestone] = frozenset()
    path: Path | None = None
    local_maximum_mask: Bools | None = None
    stranded_mask: Bools | None = None
    rollout_statistics: RolloutStatistics | None = None
    warning: str | None = None
    """Why the goal is unreachable, or why there is no exact answer."""
    solver_status: str = ""
    """In a provisional frame, says that exact results are missing or belong to an earlier step."""
    limit: Table | None = None
    """What an on-policy learner converges to. Its `reference` has the values of its current policy instead."""

    @property
    def table(self) -> Table | None:
        return self.progress.table if self.progress else self.reference

    @classmethod
    def from_problem(cls, problem: Problem) -> Self:
        """Return a frame of the world of `problem` alone, which needs nothing compiled."""
        payoffs = problem.world.state_payoffs
        return cls(problem) if payoffs is None else cls(problem, PayoffView(), make_payoff_field(payoffs))

    @classmethod
    def from_table(cls, table: Table, view: View = DEFAULT_VIEW, progress: Progress | None = None) -> Self:
        """Return a frame of `table` in `view`. `progress` is the run that learned it, or None if it is exact."""
        problem, field = table.problem, view.compute_field(table, progress)
        overlay, reference = field.table or table, progress.reference if progress else table
        _evaluate_eagerly(overlay.value_function.preference_mask, table.value_function.preference_mask)
        _evaluate_eagerly(table.rollout_policy, reference and reference.rollout_policy)
        is_on_policy = problem.learner_class.target_policy is TargetPolicy.EPSILON_GREEDY
        limit = progress.fixed_point if progress and is_on_policy else None
        _evaluate_eagerly(limit and limit.rollout_policy)
        # Only a learner of V finds its way by climbing, so only there does a local maximum matter.
        algorithm = problem.learner_class
        is_climbed = not (algorithm.estimates_action_values or algorithm.is_planner)
        is_climbed |= view.presentation is Presentation.SURFACE
        marks_maxima = view.marks_local_maxima and is_climbed and problem.world.layout is Layout.GRID
        return cls(
            problem,
            view,
            field,
            progress,
            reference,
            path=overlay.path if problem.task.path_measure else None,
            local_maximum_mask=overlay.local_maximum_mask & ~np.isnan(field.values) if marks_maxima else None,
            stranded_mask=problem.reachability.stranded_mask,
            rollout_statistics=table.exploit() if view.presentation is Presentation.HISTOGRAM else None,
            warning=problem.unreachable_reason or problem.no_answer_reason,
            limit=limit,
        )

    @classmethod
    def from_progress(cls, progress: Progress, request: FrameRequest) -> Self:
        """Return a frame of `progress` with what `request` asks for, apart from the curve."""
        view = request.get_view(progress.problem)
        if request.shows_exact and progress.fixed_point:
            return cls.from_table(progress.fixed_point, view)
        _evaluate_eagerly(progress.correct_mask, progress.table.best_return, progress.optimal and progress.optimal.path)
        _evaluate_eagerly(progress.game_outcomes and progress.game_outcomes.state_probabilities)
        frame = cls.from_table(progress.table, view, progress)
        if planner := progress.planner:
            mdp, policy = progress.problem.mdp, planner.get_improved_policy()
            _evaluate_eagerly(progress.residual)
            changed_states = np.flatnonzero(policy.find_changed_states(mdp)) if policy and policy.is_improving else None
            backup = describe_backup(planner, mdp, request.selected_state)
            return replace(frame, backup=backup, changed_states=changed_states)
        frame = replace(frame, agent_state=progress.agent_state, recent_states=progress.recent_states)
        if progress.problem.world.layout is Layout.ARMS:
            frame = replace(frame, selection=ActionSelection.from_progress(progress))
        return replace(frame, update_entries=find_update_entries(progress), mechanism=describe_mechanism(progress))

    @classmethod
    def from_timeline(cls, timeline: Timeline[Any], request: FrameRequest) -> Self:
        """Return a frame of the current step of `timeline`, with what `request` asks for."""
        frame, problem = cls.from_progress(Progress.from_run(timeline.run), request), timeline.run.problem
        if request.includes_verdict and frame.progress:
            frame = replace(frame, verdict=judge_progress(frame.progress), milestones=find_milestones(frame.progress))
        if request.metric is None or frame.progress is None:
            return frame
        metric, selection = request.get_metric(problem), request.get_selection(problem)
        return replace(frame, curve=Curve.from_metric(metric, timeline, frame.progress, selection))


def _evaluate_eagerly(*cached_properties: object) -> None:
    """Evaluating a cached property here keeps its cost off the thread that draws."""
