"""A planner's table as a value function, and its Bellman residual."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gridq.engine.core.arrays import Bools, Floats, Ints
from gridq.engine.core.traits import TargetPolicy
from gridq.engine.planners.base import Planner
from gridq.engine.solvers.bellman import find_greedy_pairs
from gridq.engine.solvers.value_function import ValueFunction
from gridq.engine.training.problem import Problem

_FIXED_POINT_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False, kw_only=True)
class _HeldPolicyValues(ValueFunction):
    """Values whose `policy` is the one that the planner holds, whether or not that is greedy."""

    support_mask: Bools
    is_stable: bool
    """Whether an improvement has just left the policy unchanged. Then every action that ties with it is shown."""

    @cached_property
    def greedy_mask(self) -> Bools:
        if self.is_stable:
            return find_greedy_pairs(self.mdp, self.action_values) | self.support_mask
        return self.support_mask

    @cached_property
    def policy(self) -> Ints:
        return replace(self, is_stable=False).policy if self.is_stable else super().policy


def build_planned_values(problem: Problem, planner: Planner) -> ValueFunction:
    """Return the values of `planner` on `problem`, with action values from one backup."""
    mdp, values = problem.mdp, planner.v.values
    # During a synchronous sweep, values from two sweeps mixed would turn the arrows toward its front.
    source = values if planner.in_place else planner.get_sweep_values()
    result = ValueFunction.from_state_values(problem.reachability, problem.settings.gamma, source)
    scale = np.abs(values).max(where=np.isfinite(values), initial=0)
    if compute_residual(problem, result) > _FIXED_POINT_TOLERANCE * scale:
        # Only at a fixed point may the map break ties. Before, that would find a route that the values do not hold.
        result = replace(result, learned_mask=np.zeros(mdp.pair_count, np.bool_))
    result = replace(result, state_values=values)
    if (policy := planner.get_improved_policy()) is None:
        return result
    support_mask = policy.probabilities > 0
    support_mask |= result.greedy_mask & ~mdp.reduce_by_state(np.logical_or, support_mask, False)[mdp.pair_states]
    is_stable = planner.is_between_iterations and not policy.change_count
    arrays = values, result.action_values, result.learned_mask
    return _HeldPolicyValues(problem.reachability, *arrays, support_mask=support_mask, is_stable=is_stable)


def compute_residual(problem: Problem, values: ValueFunction) -> float:
    """Return the most by which one backup would change any of `values` that `problem` evaluates."""
    mdp = problem.mdp
    if problem.learner_class.target_policy is TargetPolicy.GIVEN:
        weights = problem.policy_probabilities
        targets = mdp.reduce_by_state(np.add, weights * np.where(weights > 0, values.action_values, 0), 0)
    else:
        targets = np.maximum(mdp.reduce_by_state(np.maximum, values.action_values, 0), mdp.stop_values)
    return float(measure_distances(targets, values.state_values).max(where=problem.evaluation_mask, initial=0))


def measure_distances(values: Floats, others: Floats) -> Floats:
    """Return the absolute difference of `values` and `others`, which is 0 between equal infinities."""
    return np.abs(np.subtract(values, others, out=np.zeros(len(values)), where=values != others))
