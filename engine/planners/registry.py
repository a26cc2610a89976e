"""The built-in planners."""

from gridq.engine.planners import policy_evaluation, policy_iteration, value_iteration
from gridq.engine.planners.base import Planner

_PLANNER_CLASSES: tuple[type[Planner], ...] = (
    value_iteration.ValueIteration,
    policy_iteration.PolicyIteration,
    policy_evaluation.PolicyEvaluation,
)
PLANNERS = frozendict({planner_class.name: planner_class for planner_class in _PLANNER_CLASSES})
