"""The views, in the order in which the app cycles through them."""

from gridq.engine.analysis.views import (
    advantage,
    error,
    exact,
    mechanisms,
    outcomes,
    path_lengths,
    payoffs,
    values,
    visits,
)
from gridq.engine.analysis.views.base import View
from gridq.engine.training.problem import Problem

_VIEWS: tuple[View, ...] = (
    values.ValueView(),
    mechanisms.TraceView(),
    mechanisms.WindowView(),
    mechanisms.ReturnView(),
    mechanisms.RatioView(),
    mechanisms.PriorityView(),
    mechanisms.ModelView(),
    mechanisms.BonusView(),
    mechanisms.FirstTableView(),
    mechanisms.SecondTableView(),
    values.PolicyView(),
    values.ActionValuesView(),
    values.SurfaceView(),
    payoffs.TopologyView(),
    payoffs.PayoffView(),
    visits.VisitsView(),
    exact.ReferenceView(),
    error.ErrorView(),
    values.BehaviorValuesView(),
    advantage.AdvantageView(),
    exact.CurrentPolicyView(),
    exact.RandomPolicyView(),
    values.TableView(),
    outcomes.OutcomesView(),
    path_lengths.PathLengthsView(),
)
VIEWS = frozendict({view.name: view for view in _VIEWS})
DEFAULT_VIEW = _VIEWS[0]


def list_views(problem: Problem) -> list[str]:
    """Return the names of the views that apply to `problem`."""
    views = (view for view in _VIEWS if not (view.needs_agent and problem.learner_class.is_planner))
    return [view.name for view in views if problem.world.layout in view.layouts and view.applies_to(problem)]
