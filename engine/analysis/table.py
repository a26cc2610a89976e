"""A table of values, learned or exact, in the terms of its world."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np

from gridq.engine.analysis import rollout
from gridq.engine.analysis.arrival import Arrival, compute_arrival
from gridq.engine.analysis.rollout import Path, PathEnd, RolloutPolicy, RolloutStatistics
from gridq.engine.core.arrays import Array, Bools, Floats, Ints, compute_offsets, replace_nonfinite
from gridq.engine.core.errors import NoAnswer
from gridq.engine.core.mdp import Mdp, Termination
from gridq.engine.solvers.bellman import compute_action_values, find_greedy_pairs
from gridq.engine.solvers.small_chain import Column, solve_small_chains
from gridq.engine.solvers.value_function import EpisodeMeans, ValueFunction
from gridq.engine.training.model import LimitPolicy
from gridq.engine.training.problem import Problem

# The runs of a sweep share one exact value function, and so its paths.
_paths: WeakKeyDictionary[ValueFunction, dict[tuple[int, int | None], Path]] = WeakKeyDictionary()
_arrivals: WeakKeyDictionary[ValueFunction, dict[tuple[object, ...], Arrival]] = WeakKeyDictionary()
_ROUNDING_TOLERANCE, _SAMPLING_TOLERANCE = 1e-14, 1e-7
"""The smallest relative differences that a learner can resolve, with exact and with random targets."""


@dataclass(frozen=True, eq=False)
class Table:
    problem: Problem
    value_function: ValueFunction

    @classmethod
    def try_solve(cls, problem: Problem, policy: LimitPolicy = 0) -> Self | None:
        """Return the exact table of `policy`, by default the optimal one, for `problem`; None if it is not finite."""
        value_function = problem.try_solve(policy)
        return cls(problem, value_function) if value_function else None

    @property
    def mdp(self) -> Mdp:
        return self.problem.mdp

    @property
    def state_values(self) -> Floats:
        """V, flat."""
        return self.value_function.state_values

    @property
    def action_values(self) -> Floats:
        """Q for each pair. For a learner of V it is the one-step lookahead, r + gamma V(s')."""
        return self.value_function.action_values

    @property
    def greedy_mask(self) -> Bools:
        return self.value_function.greedy_mask

    @property
    def policy(self) -> Ints:
        return self.value_function.policy

    @property
    def values(self) -> Floats:
        """V in the world's shape, with NaN for walls and where there is no finite value."""
        return replace_nonfinite(self.state_values).reshape(self.problem.world.array_shape)

    @property
    def q(self) -> Array:
        """Q in the world's shape with a last axis of actions; for a graph, one value for each of `edges`."""
        return self.problem.world.reshape_action_values(self.mdp, replace_nonfinite(self.action_values))

    @property
    def edges(self) -> list[tuple[Any, str]]:
        """The state and the action of each pair."""
        world, pairs = self.problem.world, zip(self.mdp.pair_states.tolist(), self.mdp.actions.tolist(), strict=True)
        return [(world.decode_state(state), world.format_action(action)) for state, action in pairs]

    @property
    def actions(self) -> list[tuple[str, ...]]:
        """For each state, flat, the names of all its tied greedy actions. A state with no finite value has none."""
        mdp, names = self.mdp, np.array(self.problem.world.action_names, object)
        mask = self.greedy_mask & np.isfinite(self.action_values)
        offsets = compute_offsets(mdp.reduce_by_state(np.add, mask.astype(np.int32), 0)).tolist()
        greedy_names = tuple(names[mdp.actions[mask]])
        return [greedy_names[start:stop] for start, stop in pairwise(offsets)]

    @cached_property
    def is_optimal(self) -> bool:
        """Whether these values satisfy the Bellman optimality equation, and this policy attains its maxima."""
        backups = compute_action_values(self.mdp, self.problem.settings.gamma, self.state_values)
        is_fixed_point = np.allclose(
            backups[self.greedy_mask], self.state_values[self.mdp.pair_states[self.greedy_mask]]
        )
        return is_fixed_point and bool(find_greedy_pairs(self.mdp, backups)[self.greedy_mask].all())

    @property
    def start_value(self) -> float:
        return self.mdp.average_over_starts(self.state_values)

    def evaluate_policy(self, epsilon: float = 0) -> Floats:
        """Return the exact value of each state under `policy`, randomized with `epsilon`; all NaN if there is none."""
        try:
            return self.value_function.evaluate_policy(self.problem.settings.gamma, epsilon)
        except NoAnswer:
            return np.full(self.mdp.state_count, np.nan)

    @cached_property
    def _small_chain(self) -> list[float] | None:
        """The result of `solve_small_chains` for the greedy policy, if that solves it."""
        if self.value_function.has_given_policy or not has_plain_chains(self.problem):
            return None
        scores = self.value_function.get_probabilities()[None]
        result: list[float] = solve_small_chains(self.mdp, self.problem.settings.gamma, scores)[0].tolist()
        return result if result[Column.IS_SOLVED] else None

    def _sum_rewards(self, path: Path, gamma: float) -> float:
        """Backward, as `solve_small_chains` does, so that both give the same bits and this needs nothing compiled."""
        total = 0.0
        for reward in reversed(self.mdp.rewards[path.outcomes].tolist()):
            total = reward + gamma * total
        return total

    @cached_property
    def policy_value(self) -> float:
        """The exact expected return of the greedy or given policy from the start; NaN if it has no finite one."""
        mdp = self.mdp
        is_given = self.value_function.has_given_policy
        if is_given and self.value_function.learned_mask is None:  # Otherwise its values are only estimates.
            return self.start_value
        has_one_path = mdp.has_single_trajectory and not is_given
        if has_one_path and mdp.discount_sign > 0 and not (mdp.stop_values[mdp.has_actions] == 0).any():
            path = self.compute_path(int(mdp.start_states[0]))
            if mdp.terminations[path.outcomes].any():  # The common case needs no pass over the whole world.
                return self._sum_rewards(path, self.problem.settings.gamma)
        if self._small_chain:
            return self._small_chain[Column.VALUE]
        value = mdp.average_over_starts(self.evaluate_policy())
        return value if np.isfinite(value) else np.nan

    @cached_property
    def rollout_policy(self) -> RolloutPolicy:
        # A goal that terminates on leaving is reached by that last move; an endless one, by entering it.
        goal_mask = self.mdp.goal_mask & (~self.mdp.has_actions | self.problem.settings.endless)
        return RolloutPolicy(self.policy, goal_mask, self.value_function.peak_mask)

    def compute_path(self, start: int, move_limit: int | None = None) -> Path:
        """Return the greedy path without noise from the state `start`, of at most `move_limit` moves."""
        if start != self.problem.path_origin:
            return rollout.compute_rollout(self.mdp, self.rollout_policy, start, move_limit)
        paths = _paths.setdefault(self.value_function, {})
        if (start, move_limit) not in paths:
            paths[start, move_limit] = rollout.compute_rollout(self.mdp, self.rollout_policy, start, move_limit)
        return paths[start, move_limit]

    @cached_property
    def path(self) -> Path:
        """The greedy path without noise, as the settings `path_from` and `path_steps` specify it."""
        return self.compute_path(self.problem.path_origin, self.problem.settings.path_steps)

    @cached_property
    def ambiguous_state(self) -> int | None:
        """If the path reaches the goal, its first state where the values would as soon stay or go back.

        Where updates are exact, a route that is required to reach the goal has no such state.
        """
        path, mdp, is_exact = self.compute_path(self.problem.path_origin), self.mdp, self.problem.has_exact_updates
        if not path.reaches_goal or (mdp.requires_goal and is_exact) or self.value_function.has_given_policy:
            return None
        tolerance = _ROUNDING_TOLERANCE if is_exact else _SAMPLING_TOLERANCE
        pairs = np.flatnonzero(find_greedy_pairs(mdp, self.action_values, tolerance))
        # An exit that pays on leaving is its own next state, which is no way back.
        pairs = pairs[mdp.terminations[mdp.transition_offsets[pairs]] != np.uint8(Termination.GOAL)]
        order = np.full(mdp.state_count, mdp.state_count)
        order[path.states[:-1]] = np.arange(path.moves)
        origins, destinations = order[mdp.pair_states[pairs]], order[mdp.intended_next_states[pairs]]
        is_backward = (
            (destinations <= origins) & (origins < path.moves) & (pairs != self.policy[mdp.pair_states[pairs]])
        )
        return int(path.states[origins[is_backward].min()]) if is_backward.any() else None

    @cached_property
    def arrival(self) -> Arrival:
        """How the greedy policy arrives under `exploit_noise`: at the goal, or on a peak as high as the best path's."""
        settings, arrivals = self.problem.settings, _arrivals.setdefault(self.value_function, {})
        key = (settings.path_from, settings.path_steps, settings.exploit_noise)
        if key not in arrivals:
            arrivals[key] = self._compute_arrival()
        return arrivals[key]

    def _compute_arrival(self) -> Arrival:
        if not self.mdp.has_single_trajectory and self._small_chain:
            probability, moves, reward = self._small_chain[Column.ARRIVAL_PROBABILITY :]
            return Arrival.from_totals(probability, moves, reward)
        problem, mdp, path = self.problem, self.problem.exploit_mdp, self.path
        if problem.settings.path_from is not None:
            mdp = replace(mdp, start_states=path.states[:1], start_probabilities=np.ones(1))
        _, target_mask, peak_mask = self.rollout_policy
        has_arrived, payoffs = path.end is PathEnd.GOAL, problem.world.state_payoffs
        if mdp.stops_at_local_maximum and payoffs is not None and (optimal := self.try_solve(problem)):
            best_payoff = payoffs[optimal.path.states[-1]]
            has_arrived, target_mask = payoffs[path.states[-1]] >= best_payoff, payoffs >= best_payoff
        if mdp.has_single_trajectory and not self.value_function.is_stochastic:
            return Arrival(1, path.moves, self._sum_rewards(path, 1)) if has_arrived else Arrival()
        chain = mdp.apply_policy(self.value_function.get_probabilities(), target_mask | peak_mask)
        return compute_arrival(chain, target_mask, problem.settings.path_steps)

    @property
    def route(self) -> list[Any]:
        """The states of `path`, as cells or vertices."""
        return [self.problem.world.decode_state(state) for state in self.path.states.tolist()]

    @cached_property
    def best_return(self) -> float | None:
        """The largest return of any path as long as `path`. Only for worlds with payoffs, or with `path_steps`."""
        move_limit = self.problem.settings.path_steps
        if move_limit is None and self.problem.world.state_payoffs is None:
            return None
        return self.problem.get_best_return(self.path.moves if move_limit is None else move_limit)

    @cached_property
    def destinations(self) -> Ints:
        """The last state of the greedy path from each state."""
        return rollout.compute_destinations(self.mdp, self.rollout_policy, self.problem.settings.path_steps)

    @property
    def topology(self) -> Floats | None:
        """In a world with payoffs, the payoff at which the path from each state ends."""
        world = self.problem.world
        return None if world.state_payoffs is None else world.state_payoffs[self.destinations].reshape(world.shape)

    @cached_property
    def local_maximum_mask(self) -> Bools:
        """The states whose value exceeds that of every neighbor."""
        mdp, neighbors = self.mdp, self.mdp.intended_next_states
        is_move = neighbors != mdp.pair_states
        best_neighbor = mdp.reduce_by_state(
            np.maximum, np.where(is_move, self.state_values[neighbors], -np.inf), np.inf
        )
        adjoins_goal = mdp.reduce_by_state(np.logical_or, is_move & mdp.goal_mask[neighbors], False)
        return (self.state_values > best_neighbor) & ~adjoins_goal & ~mdp.goal_mask & self.problem.evaluation_mask

    @cached_property
    def behavior_values(self) -> Floats:
        """V as the mean of Q under the behavior policy of the first episode."""
        epsilon = self.problem.behavior_epsilon.get_value(1, 1)
        weights = self.mdp.get_epsilon_greedy_probabilities(self.policy, epsilon)
        means = self.mdp.reduce_by_state(np.add, weights * np.where(weights > 0, self.action_values, 0), 0)
        return np.where(self.mdp.has_actions, means, self.state_values)

    def compute_expected_episode(self) -> EpisodeMeans:
        """Return the expected length and return of a greedy episode."""
        if not self.mdp.has_single_trajectory or self.value_function.is_stochastic:
            return self.value_function.expected_episode
        path = self.compute_path(int(self.mdp.start_states[0]))
        return EpisodeMeans(path.moves, path.reward) if self.mdp.terminations[path.outcomes].any() else EpisodeMeans()

    @property
    def _exploit_move_limit(self) -> int:
        return self.problem.settings.path_steps or 100 + 20 * self.problem.world.size

    def sample_rollout(self, rng: np.random.Generator) -> Path:
        """Return one greedy episode under `exploit_noise`, with outcomes drawn from `rng`."""
        mdp = self.problem.exploit_mdp
        if mdp.has_single_trajectory:
            return self.path
        return rollout.sample_rollout(mdp, self.rollout_policy, self._exploit_move_limit, rng)

    def exploit(self, count: int = 1000) -> RolloutStatistics:
        """Return statistics of up to `count` greedy episodes under `exploit_noise`."""
        mdp, rng = self.problem.exploit_mdp, np.random.default_rng(self.problem.settings.seed)
        policy = self.rollout_policy
        if self.value_function.is_stochastic:  # In the policy's chain, drawing an outcome also draws the action.
            mdp = mdp.apply_policy(self.value_function.get_probabilities())
            policy = policy._replace(pairs=np.where(mdp.has_actions, mdp.action_offsets[:-1].astype(np.int64), -1))
        return rollout.sample_rollout_statistics(mdp, policy, self._exploit_move_limit, rng, count)

    def exploit_if_noisy(self) -> RolloutStatistics | None:
        """Return `exploit()` if there is a goal and `exploit_noise`; otherwise `path` already says everything."""
        return self.exploit() if self.problem.settings.exploit_noise and self.mdp.goal_mask.any() else None


def has_plain_chains(problem: Problem) -> bool:
    """Return whether a greedy policy of `problem` simply runs from the start, as in training, until it terminates."""
    mdp, settings = problem.mdp, problem.settings
    has_own_path = settings.path_from is not None or settings.path_steps is not None or problem.exploit_mdp is not mdp
    has_stops = mdp.stops_at_local_maximum or (mdp.stop_values[mdp.has_actions] == 0).any() or settings.endless
    return mdp.can_terminate and mdp.discount_sign > 0 and not (has_own_path or has_stops or mdp.requires_goal)
