"""The agent-environment loop. The same source runs interpreted, or compiled once for each learner class.

Random numbers are a function of the seed and the step count, so dividing a run into calls changes no bit of it.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from gridq.engine.core.arrays import Floats, Ints
from gridq.engine.core.jit import jitable, prefetch_element, to_signed, to_unsigned
from gridq.engine.core.mdp import CACHED_OUTCOME_COUNT, Dynamics, Termination
from gridq.engine.core.rng import draw_normal, draw_uniform_pair
from gridq.engine.core.sampling import MAX_SCANNED_COUNT, scan_probabilities, search_cdf
from gridq.engine.core.schedule import Schedule, apply_episode_decay, apply_visit_decay
from gridq.engine.learners.base import Learner
from gridq.engine.learners.context import NO_ACTION, Context, Transition
from gridq.engine.training.problem import Problem
from gridq.engine.training.state import CURVE_BINS, NO_INDEX, NO_LIMIT, RECENT_STATE_COUNT, Statistics

# Each step has three words of the random stream.
_DRAWS_PER_STEP, _START_DRAW, _STEP_DRAW, _NEXT_ACTION_DRAW = 3, 0, 1, 2
_FIRST_NOISE_DRAW = 1 << 62


class LoopParameters(NamedTuple):
    alpha: Schedule
    epsilon: Schedule
    """Under softmax exploration, the temperature."""
    discount: float
    max_steps: int
    shared_outcome_count: int
    start_states: Ints
    start_cdf: Floats
    """Cumulative probabilities of `start_states`; empty if they are uniform."""
    outcome_cdf: Floats
    reward_deviations: Floats
    """Empty if rewards have no noise."""

    @classmethod
    def from_problem(cls, problem: Problem) -> Self:
        """Return the parameters for training on `problem`."""
        mdp, settings = problem.mdp, problem.settings
        if settings.random_starts:  # A random pair rather than a random state, so that a hub is visited enough.
            start_states, weights = mdp.pair_states, np.empty(0)
        else:
            can_act = mdp.has_actions[mdp.start_states]
            start_states, weights = mdp.start_states[can_act], mdp.start_probabilities[can_act]
        return cls(
            settings.alpha,
            problem.exploration_schedule,
            settings.gamma * mdp.discount_sign,
            settings.max_steps or NO_LIMIT,
            mdp.shared_outcome_count * (mdp.shared_outcome_count <= MAX_SCANNED_COUNT),
            start_states,
            np.cumsum(weights) / weights.sum() if len(weights) > 1 else np.empty(0),
            mdp.outcome_cdf,
            np.empty(0) if mdp.reward_deviations is None else mdp.reward_deviations,
        )


class ForcedChoice(NamedTuple):
    action: int
    """An index into the legal actions of the current state."""
    outcome: int
    next_action: int
    """Likewise for the next state, or `NO_ACTION` to let the learner select it."""


@jitable
def run_steps(
    learner: Learner,
    dynamics: Dynamics,
    parameters: LoopParameters,
    statistics: Statistics,
    step_limit: int,
    episode_limit: int,
    forced: ForcedChoice | None,
) -> None:
    """Train until the run's total reaches `step_limit` or `episode_limit`, or the learner's buffer is full.

    `learner` acts in `dynamics` under `parameters`, and `statistics` is updated in place. A `forced` choice
    replaces the sampling of a single step; numba removes its branches when it is None.
    """
    action_offsets, _, _, next_states, rewards, terminations = dynamics
    counter_array, action_visit_counts, state_visit_counts, recent_states, episode_totals = statistics
    counters, gamma = counter_array[0], parameters.discount
    step, key = to_signed(counters["step_count"]), to_unsigned(counters["rng_key"])

    while step < step_limit and counters["episode_count"] < episode_limit and learner.has_capacity():
        episode = to_signed(counters["episode_count"] - counters["schedule_start_episode"] + 1)
        alpha_schedule = apply_episode_decay(parameters.alpha, episode)
        epsilon_schedule = apply_episode_decay(parameters.epsilon, episode)
        if counters["state"] == NO_INDEX:
            counters["state"], counters["episode_length"] = _sample_start(parameters, key, step), 0
        if counters["episode_length"] == 0:
            learner.begin_episode()
        # The inner loop works on local copies, which the compiler can keep in registers.
        state, length = to_signed(counters["state"]), to_signed(counters["episode_length"])
        reward_sum, is_exploratory = float(counters["reward_sum"]), counters["next_is_exploratory"] != 0
        action, termination, done = NO_ACTION, terminations[0], False
        if counters["next_pair"] != NO_INDEX:
            action = to_signed(counters["next_pair"]) - to_signed(action_offsets[state])

        while step < step_limit and not done and learner.has_capacity():
            action_uniform, outcome_uniform = draw_uniform_pair(key, _DRAWS_PER_STEP * step + _STEP_DRAW)
            row = to_unsigned(state)
            state_visit_count = to_signed(state_visit_counts[row]) + 1
            epsilon = apply_visit_decay(epsilon_schedule, state_visit_count)
            if forced is not None:
                action, is_exploratory = forced.action, False
            elif not learner.needs_next_action or action == NO_ACTION:
                context = Context(gamma, 0.0, epsilon, action_uniform, alpha_schedule, counters, action_visit_counts)
                action = learner.select_action(context, state)
                is_exploratory = learner.is_exploratory(context, state, action)

            pair = to_unsigned(action_offsets[row]) + to_unsigned(action)
            action_visit_count = to_signed(action_visit_counts[pair]) + 1
            outcome = _sample_outcome(dynamics, parameters, pair, outcome_uniform)
            if forced is not None:
                outcome = to_unsigned(forced.outcome)
            next_state, reward = to_signed(next_states[outcome]), float(rewards[outcome])
            if len(parameters.reward_deviations):
                noise = parameters.reward_deviations[outcome] * draw_normal(key, _FIRST_NOISE_DRAW + step)
                reward, counters["reward_noise"] = reward + float(noise), noise
            next_row, termination = to_unsigned(next_state), terminations[outcome]
            length += 1
            terminated = termination != Termination.NONE
            is_dead_end = action_offsets[next_row] == action_offsets[next_row + to_unsigned(1)]
            # The next step's cache misses then overlap this update. Selecting the next action has the same effect.
            if not learner.needs_next_action and len(rewards) > CACHED_OUTCOME_COUNT:
                one = to_unsigned(1)
                first, last = to_unsigned(action_offsets[next_row]), to_unsigned(action_offsets[next_row + one]) - one
                learner.prefetch_pair(first)
                learner.prefetch_pair(last)
                _prefetch_pair(dynamics, parameters, action_visit_counts, first)
                _prefetch_pair(dynamics, parameters, action_visit_counts, last)
                prefetch_element(state_visit_counts, next_row)
            done = terminated | is_dead_end | (length >= parameters.max_steps)

            # A store makes the compiler reload every array element that it holds, so the stores come together.
            state_visit_counts[row], action_visit_counts[pair] = state_visit_count, action_visit_count
            counters["outcome"], counters["is_exploratory"] = outcome, is_exploratory
            counters["updated_index"] = NO_INDEX

            next_action = NO_ACTION
            if learner.needs_next_action and not terminated and not is_dead_end:
                next_epsilon = apply_visit_decay(epsilon_schedule, to_signed(state_visit_counts[next_row]) + 1)
                next_uniform = draw_uniform_pair(key, _DRAWS_PER_STEP * step + _NEXT_ACTION_DRAW)[0]
                context = Context(gamma, 0.0, next_epsilon, next_uniform, alpha_schedule, counters, action_visit_counts)
                next_action = learner.select_action(context, next_state)
                is_exploratory = learner.is_exploratory(context, next_state, next_action)
                if forced is not None:  # noqa: SIM102 (numba removes the branch only if this test stands alone.)
                    if forced.next_action != NO_ACTION:
                        next_action, is_exploratory = forced.next_action, False

            visit_count = action_visit_count if learner.estimates_action_values else state_visit_count
            alpha = apply_visit_decay(alpha_schedule, visit_count)
            learner.update(
                Context(gamma, alpha, epsilon, action_uniform, alpha_schedule, counters, action_visit_counts),
                Transition(state, action, reward, next_state, next_action, terminated, done and not terminated),
            )
            recent_states[to_unsigned(step) % to_unsigned(RECENT_STATE_COUNT)] = state
            reward_sum += reward
            state, action, step = next_state, next_action, step + 1

        counters["step_count"], counters["episode_length"], counters["reward_sum"] = step, length, reward_sum
        has_next_action = action != NO_ACTION and not done
        counters["state"] = NO_INDEX if done else state
        counters["next_pair"] = to_signed(action_offsets[state]) + action if has_next_action else NO_INDEX
        counters["next_is_exploratory"] = has_next_action and is_exploratory
        if done:
            _record_episode(counters, episode_totals, termination)


def peek_state(parameters: LoopParameters, counters: Any) -> int | None:
    """Return the state of the next step under `parameters` and `counters`, or None if no start has an action."""
    if not len(parameters.start_states):
        return None
    if counters["state"] != NO_INDEX:
        return int(counters["state"])
    return _sample_start(parameters, int(counters["rng_key"]), int(counters["step_count"]))


def peek_outcome(dynamics: Dynamics, parameters: LoopParameters, counters: Any, pair: int) -> int:
    """Return the outcome in `dynamics` that the next step under `parameters` and `counters` samples for `pair`."""
    _, uniform = draw_uniform_pair(int(counters["rng_key"]), _DRAWS_PER_STEP * int(counters["step_count"]) + _STEP_DRAW)
    return _sample_outcome(dynamics, parameters, pair, uniform)


@jitable
def _sample_start(parameters: LoopParameters, key: int, step: int) -> int:
    uniform = draw_uniform_pair(key, _DRAWS_PER_STEP * step + _START_DRAW)[0]
    states, cdf = parameters.start_states, parameters.start_cdf
    if len(cdf) == 0:
        return to_signed(states[to_signed(uniform * len(states))])
    return to_signed(states[search_cdf(cdf, to_unsigned(0), to_unsigned(len(states)), uniform)])


@jitable
def _sample_outcome(dynamics: Dynamics, parameters: LoopParameters, pair: int, uniform: float) -> int:
    probabilities, offsets = dynamics.probabilities, dynamics.transition_offsets
    if parameters.shared_outcome_count:  # The first pair's row does not depend on the action, so sampling overlaps.
        count = to_unsigned(parameters.shared_outcome_count)
        return pair * count + scan_probabilities(probabilities, to_unsigned(0), count, uniform)
    first = to_unsigned(offsets[pair])
    count = to_unsigned(offsets[pair + to_unsigned(1)]) - first
    if count > MAX_SCANNED_COUNT:
        return first + search_cdf(parameters.outcome_cdf, first, count, uniform)
    return first + scan_probabilities(probabilities, first, count, uniform)


@jitable
def _prefetch_pair(dynamics: Dynamics, parameters: LoopParameters, action_visit_counts: Ints, pair: int) -> None:
    """Start to load the visit count of `pair` and, if all pairs have the same number of outcomes, its first."""
    outcome = pair * to_unsigned(parameters.shared_outcome_count)
    prefetch_element(action_visit_counts, pair)
    prefetch_element(dynamics.next_states, outcome)
    prefetch_element(dynamics.rewards, outcome)
    prefetch_element(dynamics.terminations, outcome)


@jitable
def _record_episode(counters: Any, episode_totals: Floats, termination: int) -> None:
    counters["episode_count"] += 1
    counters["goal_count"] += to_signed(termination == Termination.GOAL)
    counters["failure_count"] += to_signed(termination == Termination.FAILURE)
    if counters["episode_count"] & (counters["episodes_per_bin"] - 1) == 0:
        row = counters["episode_count"] // counters["episodes_per_bin"]
        episode_totals[row, 0], episode_totals[row, 1] = counters["step_count"], counters["reward_sum"]
        episode_totals[row, 2], episode_totals[row, 3] = counters["goal_count"], counters["failure_count"]
        if row == CURVE_BINS:
            counters["episodes_per_bin"] *= 2
            for merged_row in range(CURVE_BINS // 2 + 1):
                for column in range(4):
                    episode_totals[merged_row, column] = episode_totals[2 * merged_row, column]
