"""A snapshot of a run, measured against the exact answer."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from gridq.engine.analysis.game_outcomes import GameOutcomes
from gridq.engine.analysis.planned_values import build_planned_values, compute_residual
from gridq.engine.analysis.table import Table
from gridq.engine.core.arrays import Bools, Floats, Ints
from gridq.engine.core.mdp import Termination
from gridq.engine.core.traits import TargetPolicy
from gridq.engine.learners.exploration import EPSILON_GREEDY, SOFTMAX
from gridq.engine.planners.base import Planner
from gridq.engine.solvers.softmax import SoftmaxPolicy, compute_softmax
from gridq.engine.solvers.value_function import ValueFunction
from gridq.engine.training.loop import LoopParameters, peek_state
from gridq.engine.training.policy import GivenPolicyValues
from gridq.engine.training.problem import Problem
from gridq.engine.training.run import TrainingRun
from gridq.engine.training.state import NO_INDEX, RECENT_STATE_COUNT, TrainingState
from gridq.engine.worlds.tasks import WinGame


class Update(NamedTuple):
    """The last step, and the terms of the update that it caused. Actions index the world's `action_names`."""

    state: int
    action: int
    executed_action: int
    """Differs from `action` after a slip."""
    is_exploratory: bool
    reward: float
    next_state: int
    termination: Termination
    updated_state: int | None
    """The state whose entry was written; None if the step wrote nothing."""
    old: float
    bootstrap_value: float
    alpha: float
    new: float
    updated_action: int | None = None
    """The action of that entry, for a learner of Q."""
    is_manual: bool = False
    """Whether `take_action` selected the action."""


class LearningCurve(NamedTuple):
    """One element for each bin of episodes: the totals at the bin's end, then four means over the bin."""

    episodes: Floats
    updates: Floats
    steps: Floats
    returns: Floats
    arrivals: Floats
    failures: Floats


@dataclass(frozen=True, eq=False)
class Progress:
    problem: Problem
    state: TrainingState

    @classmethod
    def from_run(cls, run: TrainingRun) -> Self:
        """Return a snapshot of `run` that its later steps do not affect."""
        return cls(run.problem, run.state.copy())

    @property
    def planner(self) -> Planner | None:
        """The run's algorithm, if that is a planner."""
        algorithm: object = self.state.learner
        return algorithm if isinstance(algorithm, Planner) else None

    @cached_property
    def residual(self) -> float:
        """The most by which one Bellman backup would change a state's value.

        During a planner's sweep it is that of the sweep's start, since values from two sweeps mixed would make it jump.
        """
        problem = self.problem
        source = self.planner.get_sweep_values() if self.planner else self.table.state_values
        values = ValueFunction.from_state_values(problem.reachability, problem.settings.gamma, source)
        return compute_residual(problem, values)

    @cached_property
    def table(self) -> Table:
        """The learned values."""
        if self.planner:
            return Table(self.problem, build_planned_values(self.problem, self.planner))
        problem, learner = self.problem, self.state.learner
        mdp, initial_value, is_tried = problem.mdp, problem.settings.initial_q, self.action_visit_counts > 0
        if not learner.estimates_action_values:
            values = np.where(mdp.has_actions, learner.v.values, mdp.stop_values)
            learned_mask = is_tried & bool((learner.v.values != initial_value)[mdp.has_actions].any())
            gamma = problem.settings.gamma
            return Table(problem, ValueFunction.from_state_values(problem.reachability, gamma, values, learned_mask))
        q, values = learner.q.values, np.where(mdp.has_actions, learner.q.maxima, mdp.stop_values)
        learned_mask = is_tried & bool((q != initial_value).any())
        if learner.get_preferences():
            probabilities = self.behavior_probabilities
            values = np.where(mdp.has_actions, mdp.reduce_by_state(np.add, probabilities * q, 0), values)
            own = GivenPolicyValues(problem.reachability, values, q, is_tried, pair_probabilities=probabilities)
            return Table(problem, own)
        if mdp.requires_goal and initial_value < 0 and not problem.is_explicit("initial_q"):
            # A value still near the pessimistic initial one is no estimate: no route is known.
            q, values = (np.where(array < initial_value / 2, -np.inf, array) for array in (q, values))
        if learner.target_policy is TargetPolicy.GREEDY:
            values = np.maximum(values, mdp.stop_values)
        return Table(problem, ValueFunction(problem.reachability, values, q, learned_mask))

    @property
    def has_diverged(self) -> bool:
        """Whether a learned value has overflowed, which no further training repairs."""
        if self.planner:
            return False
        learner = self.state.learner
        return not np.isfinite(learner.q.values if learner.estimates_action_values else learner.v.values).all()

    @cached_property
    def optimal(self) -> Table | None:
        """The optimal values."""
        return Table.try_solve(self.problem)

    @cached_property
    def fixed_point(self) -> Table | None:
        """The values that the learner converges to."""
        policy = self.problem.limit_policy
        return Table.try_solve(self.problem, policy) if policy else self.optimal

    @cached_property
    def reference(self) -> Table | None:
        """The values that the learner is estimating now. On-policy, those of its own current policy."""
        if self.problem.learner_class.target_policy is not TargetPolicy.EPSILON_GREEDY:
            return self.fixed_point
        if (exact := self.problem.evaluate_policy(self.behavior_probabilities)) is None:
            return None
        maxima = exact.mdp.reduce_by_state(np.maximum, exact.action_values, 0)
        values = np.where(exact.mdp.has_actions, maxima, exact.state_values)
        return Table(self.problem, ValueFunction(exact.reachability, values, exact.action_values))

    @cached_property
    def behavior_probabilities(self) -> Floats:
        """Each pair's probability under the rule by which a learner of Q acts now. UCB counts as greedy."""
        mdp = self.problem.mdp
        if self.problem.exploration != SOFTMAX:
            return mdp.get_epsilon_greedy_probabilities(self.table.policy, self.epsilon)
        if preferences := self.state.learner.get_preferences():
            return compute_softmax(mdp, preferences.values, 1)
        return compute_softmax(mdp, self.state.learner.q.values, self.exploration_rate)

    @cached_property
    def target_policy_values(self) -> Floats:
        """The exact state values of the policy that the learner is improving: greedy, or on-policy its own."""
        problem = self.problem
        if not isinstance(limit := problem.limit_policy, SoftmaxPolicy):
            return self.table.evaluate_policy(problem.limit_epsilon)
        exact = problem.evaluate_policy(compute_softmax(problem.mdp, self.table.action_values, limit.temperature))
        return exact.state_values if exact else np.full(problem.mdp.state_count, np.nan)

    @cached_property
    def target_policy_value(self) -> float:
        """The mean of `target_policy_values` over the starts."""
        if self.problem.limit_policy:
            return self.problem.mdp.average_over_starts(self.target_policy_values)
        return self.table.policy_value

    @cached_property
    def game_outcomes(self) -> GameOutcomes | None:
        """The greedy policy's results, if the task is a game."""
        task = self.problem.task
        return GameOutcomes(task, self.table.greedy_mask) if isinstance(task, WinGame) else None

    @property
    def epsilon(self) -> float:
        """The current probability of a random action."""
        return self.exploration_rate if self.problem.exploration == EPSILON_GREEDY else 0.0

    @property
    def exploration_rate(self) -> float:
        """The current epsilon or temperature, in a state visited an average number of times."""
        mean_visit_count = max(self.state.step_count // self.problem.world.size, 1)
        return self.problem.exploration_schedule.get_value(self.state.schedule_episode, mean_visit_count)

    @cached_property
    def errors(self) -> Floats:
        """The learned minus the reference value of each state; NaN where either is missing."""
        if self.reference is None:
            return np.full(self.problem.mdp.state_count, np.nan)
        with np.errstate(invalid="ignore"):
            errors: Floats = self.table.state_values - self.reference.state_values
        return np.where(np.isfinite(errors) & self.problem.evaluation_mask, errors, np.nan)

    @property
    def error(self) -> float:
        """The root mean square of `errors`."""
        errors = self.errors[~np.isnan(self.errors)]
        with np.errstate(over="ignore"):  # A table may be diverging.
            return float(np.sqrt(np.mean(np.square(errors)))) if len(errors) else np.nan

    @property
    def max_value(self) -> float:
        values = self.table.state_values[self.problem.evaluation_mask]
        return float(values.max()) if np.isfinite(values).any() else np.nan

    @cached_property
    def correct_mask(self) -> Bools | None:
        """For each state, whether every greedy action is also greedy in the exact table."""
        is_prediction = self.problem.learner_class.target_policy is TargetPolicy.GIVEN
        exact = self.fixed_point if is_prediction else self.optimal
        if exact is None:
            return None
        return self.problem.mdp.reduce_by_state(np.logical_and, exact.greedy_mask | ~self.table.greedy_mask, True)

    @property
    def share_right(self) -> float | None:
        """The fraction of states in `correct_mask`."""
        mask = self.problem.evaluation_mask
        return None if self.correct_mask is None or not mask.any() else float(self.correct_mask[mask].mean())

    @property
    def optimal_step_share(self) -> float | None:
        """The fraction of the steps so far that took an optimal action; None before the first."""
        counts = self.action_visit_counts
        return float(counts[self.optimal.greedy_mask].sum() / counts.sum()) if self.optimal and counts.any() else None

    @property
    def action_visit_counts(self) -> Ints:
        if self.planner:  # It knows every action without trying it.
            return np.ones(self.problem.mdp.pair_count, np.int64)
        return self.state.statistics.action_visit_counts

    @cached_property
    def visit_counts(self) -> Ints:
        """For each state, how often its actions were taken."""
        return self.problem.mdp.reduce_by_state(np.add, self.action_visit_counts, 0)

    @cached_property
    def last(self) -> Update | None:
        """The last step, or None if there has been none in this world."""
        mdp, counters, learner = self.problem.mdp, self.state.counters, self.state.learner
        if (outcome := counters["outcome"]) == NO_INDEX:
            return None
        pair, index = mdp.outcome_pairs[outcome], int(counters["updated_index"])
        is_pair = learner.estimates_action_values and index != NO_INDEX
        updated_state = int(mdp.pair_states[index]) if is_pair else index
        return Update(
            state=int(mdp.pair_states[pair]),
            action=int(mdp.actions[pair]),
            executed_action=int(mdp.executed_actions[outcome]),
            is_exploratory=bool(counters["is_exploratory"]),
            reward=float(mdp.rewards[outcome] + counters["reward_noise"]),
            next_state=int(mdp.next_states[outcome]),
            termination=Termination(mdp.terminations[outcome]),
            updated_state=None if index == NO_INDEX else updated_state,
            old=float(counters["old_value"]),
            bootstrap_value=float(counters["bootstrap_value"]),
            alpha=float(counters["alpha"]),
            new=float(counters["new_value"]),
            updated_action=int(mdp.actions[index]) if is_pair else None,
            is_manual=bool(counters["last_manual_step"] == self.state.step_count - 1),
        )

    @cached_property
    def current_state(self) -> int | None:
        """The state of the next step. Differs from `agent_state` between episodes; None if no start has an action."""
        return peek_state(LoopParameters.from_problem(self.problem), self.state.counters)

    @property
    def agent_state(self) -> int | None:
        if self.planner:
            return None
        if self.last:
            return self.last.next_state
        return int(self.problem.mdp.start_states[0]) if self.current_state is None else self.current_state

    @property
    def recent_states(self) -> Ints:
        """The last few states of this episode, the latest last."""
        count, step_count = min(int(self.state.counters["episode_length"]), RECENT_STATE_COUNT), self.state.step_count
        return self.state.statistics.recent_states[np.arange(step_count - count, step_count) % RECENT_STATE_COUNT]

    @cached_property
    def curve(self) -> LearningCurve:
        bin_size = int(self.state.counters["episodes_per_bin"])
        totals = self.state.statistics.episode_totals[: self.state.work_counts["episodes"] // bin_size + 1]
        steps, returns, arrivals, failures = np.diff(totals, axis=0).T / bin_size
        return LearningCurve(np.arange(1.0, len(totals)) * bin_size, totals[1:, 0], steps, returns, arrivals, failures)
