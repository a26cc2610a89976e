"""The exact values of a policy that a user names or gives."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gridq.engine.core.arrays import Bools, Floats
from gridq.engine.core.errors import InputError
from gridq.engine.core.traits import TargetPolicy
from gridq.engine.settings.policies import OPTIMAL_POLICY, POLICY_NAMES, POLICY_PARSER
from gridq.engine.solvers.value_function import ValueFunction
from gridq.engine.training.policy_conversion import PolicySource, read_policy
from gridq.engine.training.problem import Problem


@dataclass(frozen=True, eq=False, kw_only=True)
class GivenPolicyValues(ValueFunction):
    """The exact values of a given policy. Its most probable actions are the arrows and the path."""

    has_given_policy = True

    pair_probabilities: Floats

    @cached_property
    def is_stochastic(self) -> bool:
        return bool(((self.pair_probabilities > 0) & (self.pair_probabilities < 1)).any())

    def get_probabilities(self, epsilon: float = 0) -> Floats:
        return (1 - epsilon) * self.pair_probabilities + epsilon * super().get_probabilities(1)

    @cached_property
    def greedy_mask(self) -> Bools:
        maxima = self.mdp.reduce_by_state(np.maximum, self.pair_probabilities, 0)
        mask: Bools = self.pair_probabilities == maxima[self.mdp.pair_states]
        return mask

    @cached_property
    def peak_mask(self) -> Bools:
        return np.zeros(self.mdp.state_count, np.bool_)


def solve_policy(problem: Problem, source: PolicySource) -> ValueFunction:
    """Return the exact values in `problem` of the policy `source`. Raises NoAnswer if the start has no finite value."""
    policy = read_policy(POLICY_PARSER.parse_value(source, "policy"), problem.world)
    if policy in POLICY_NAMES:
        algorithm = problem.learner_class
        if policy == OPTIMAL_POLICY and "algo" in problem.overrides and algorithm.target_policy is TargetPolicy.GIVEN:
            raise InputError(f"{algorithm.title} evaluates a policy; name it, as in policy random")
        return problem.validate_reachability().solve_exactly(float(policy != OPTIMAL_POLICY))
    exact, probabilities = problem.solve_exactly(policy), problem.get_policy_probabilities(policy)
    return GivenPolicyValues(
        problem.reachability, exact.state_values, exact.action_values, pair_probabilities=probabilities
    )
