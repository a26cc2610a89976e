"""A world's decision process and its exact solutions, each computed on first use."""

import threading
from contextlib import suppress
from functools import cached_property

import numpy as np

from gridq.engine.core.arrays import Floats
from gridq.engine.core.errors import NoAnswer
from gridq.engine.core.mdp import Mdp
from gridq.engine.settings.policies import OPTIMAL_POLICY, RANDOM_POLICY, FixedPolicy, PolicyText
from gridq.engine.settings.specs import SettingGroup, Settings
from gridq.engine.solvers.reachability import Reachability
from gridq.engine.solvers.softmax import SoftmaxPolicy, solve_softmax
from gridq.engine.solvers.value_function import ValueFunction
from gridq.engine.training.policy_conversion import convert_policy_text
from gridq.engine.worlds.base import World
lazy from gridq.engine.solvers.exact import UnboundedValueError, evaluate_policy, solve_epsilon_soft, solve_optimal

type LimitPolicy = float | SoftmaxPolicy | FixedPolicy
"""A policy that has exact values. A number is the epsilon of the best epsilon-greedy one: 0 is optimal, 1 random."""

_MAX_SOLUTION_COUNT = 6
_MAX_REPORTED_CYCLE_LENGTH = 30


class Model:
    """What all problems with the same `world`, and the same world `settings`, can share."""

    def __init__(self, world: World, settings: Settings) -> None:
        values = (getattr(settings, each.name) for each in world.parameters if each.group is SettingGroup.WORLD)
        self.key = (world, settings.seed if world.depends_on_seed else None, *values)
        self._world, self._settings = world, settings
        self._solutions: dict[tuple[float, LimitPolicy], ValueFunction | NoAnswer] = {}
        self._locks: dict[tuple[float, LimitPolicy], threading.Lock] = {}
        self._build_lock = threading.Lock()
        self._converted_policy: tuple[PolicyText, Floats] | None = None

    @cached_property
    def mdp(self) -> Mdp:
        with self._build_lock:  # Processes are compared by identity, so two threads must not each build one.
            if "mdp" not in vars(self):
                vars(self)["mdp"] = self._world.build_mdp(self._settings)
            mdp: Mdp = vars(self)["mdp"]
        return mdp

    @cached_property
    def reachability(self) -> Reachability:
        return Reachability(self.mdp)

    def get_policy_probabilities(self, gamma: float, policy: FixedPolicy) -> Floats:
        """Return the probability of each pair under `policy`, which may depend on `gamma`. Raises InputError."""
        mdp = self.mdp
        if policy == RANDOM_POLICY:
            return mdp.uniform_probabilities
        if policy == OPTIMAL_POLICY:
            if isinstance(optimal := self.get_solution(gamma, 0), NoAnswer):
                raise NoAnswer(*optimal.args)
            return mdp.get_epsilon_greedy_probabilities(optimal.policy, 0)
        if isinstance(policy, str):
            return self._world.build_policy(policy, mdp)
        if (converted := self._converted_policy) is None or converted[0] != policy:
            converted = self._converted_policy = policy, convert_policy_text(policy, self._world, mdp)
        return converted[1]

    def get_solution(self, gamma: float, policy: LimitPolicy) -> ValueFunction | NoAnswer:
        """Return the values of `policy` at discount `gamma`, or why there are none."""
        if (solution := self._solutions.get((gamma, policy))) is not None:
            return solution
        with self._locks.setdefault((gamma, policy), threading.Lock()):  # A second thread waits for the first.
            if (solution := self._solutions.get((gamma, policy))) is not None:
                return solution
            try:
                solution = ValueFunction.from_state_values(self.reachability, gamma, self._solve_values(gamma, policy))
            except UnboundedValueError as error:
                solution = NoAnswer(self._describe_cycle(error.cycle), self._world.name)
            except NoAnswer as error:
                solution = NoAnswer(error.cause, self._world.name)
            # Replaced, not mutated, because the threads of a sweep share it.
            self._solutions = dict([*self._solutions.items(), ((gamma, policy), solution)][-_MAX_SOLUTION_COUNT:])
        return solution

    def _solve_values(self, gamma: float, policy: LimitPolicy) -> Floats:
        if isinstance(policy, float | int):
            return self._solve_epsilon_greedy(gamma, policy)
        if isinstance(policy, SoftmaxPolicy):
            if isinstance(optimal := self.get_solution(gamma, 0), NoAnswer):
                raise NoAnswer(optimal.cause)
            return solve_softmax(self.mdp, gamma, policy.temperature, optimal.action_values)
        with suppress(UnboundedValueError):
            values = evaluate_policy(self.mdp, gamma, self.get_policy_probabilities(gamma, policy))
            if np.isfinite(self.mdp.average_over_starts(values)):
                return values
        cause = "an episode need never end; lower gamma" if gamma == 1 else "it can reach a dead end"
        raise NoAnswer(f"the policy has no finite value at gamma {gamma:g}: {cause}")

    def _solve_epsilon_greedy(self, gamma: float, epsilon: float) -> Floats:
        mdp = self.mdp
        is_undiscounted_gain = gamma == 1 and not mdp.can_terminate and mdp.stops_at_local_maximum
        if is_undiscounted_gain and (epsilon or not (mdp.stop_values[mdp.has_actions] == 0).any()):
            raise NoAnswer("gain rewards at gamma 1 have no unique values; lower gamma, or set blocked to zero")
        if epsilon == 0:
            values = solve_optimal(self.reachability, gamma)
        elif epsilon == 1:
            values = evaluate_policy(mdp, gamma, mdp.uniform_probabilities)
        elif isinstance(optimal := self.get_solution(gamma, 0), NoAnswer):
            raise NoAnswer(optimal.cause)
        else:
            values = solve_epsilon_soft(mdp, gamma, epsilon, optimal.action_values)
        if np.isfinite(mdp.average_over_starts(values)):
            return values
        if mdp.requires_goal:
            raise NoAnswer("the values have no finite answer: this policy can fail to reach the goal")
        raise NoAnswer("the values have no finite answer: at gamma 1 an episode need never end; lower gamma")

    def _describe_cycle(self, cycle: list[int]) -> str:
        names = [self._world.format_state(state) for state in cycle[:_MAX_REPORTED_CYCLE_LENGTH]]
        route = " → ".join([*names, *["…"] * (len(cycle) > len(names)), names[0]])
        text = route if self.mdp.is_deterministic else f"near {names[0]}"
        return self._world.describe_unbounded_cycle(text, self._settings)
