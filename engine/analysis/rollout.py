"""Following a policy: once without noise, many times with it, or from every state at once."""

__lazy_modules__ = ()  # A kernel cannot see a lazy name, and the commands make this package lazy by default.

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple

import numpy as np

from gridq.engine.core.arrays import Bools, Floats, Ints
from gridq.engine.core.jit import kernel, to_signed
from gridq.engine.core.mdp import Dynamics, Mdp, Termination

_MIN_ROLLOUT_COUNT = 10
_MAX_TOTAL_MOVE_COUNT = 3_000_000


class PathEnd(StrEnum):
    GOAL = auto()
    TERMINAL = auto()
    """Any other termination, or a dead end."""
    PEAK = auto()
    LOOP = auto()
    LIMIT = auto()


# Kernels cannot return strings, so they return an index into this.
_PATH_ENDS = tuple(PathEnd)
_GOAL, _TERMINAL, _PEAK, _LOOP, _LIMIT = map(_PATH_ENDS.index, PathEnd)


class RolloutPolicy(NamedTuple):
    """A pair for each state, and the states where a rollout stops."""

    pairs: Ints
    goal_mask: Bools
    peak_mask: Bools


@dataclass(frozen=True)
class Path:
    states: Ints
    """Includes the start."""
    outcomes: Ints
    end: PathEnd
    reward: float
    """The undiscounted sum."""

    @property
    def moves(self) -> int:
        return len(self.outcomes)

    @property
    def reaches_goal(self) -> bool:
        return self.end is PathEnd.GOAL


@dataclass(frozen=True)
class RolloutStatistics:
    count: int
    lengths: Ints
    """The move count of each rollout that reached the goal."""

    @property
    def arrival_rate(self) -> float:
        return len(self.lengths) / self.count if self.count else 0.0

    def summarize_lengths(self) -> dict[str, float]:
        """Return the extremes, mean and percentiles of `lengths`; empty if no rollout arrived."""
        if not len(self.lengths):
            return {}
        p5, median, p95 = np.percentile(self.lengths, [5, 50, 95], method="nearest")
        minimum, mean, maximum = self.lengths.min(), self.lengths.mean(), self.lengths.max()
        summary = {"min": minimum, "p5": p5, "median": median, "mean": mean, "p95": p95, "max": maximum}
        return {name: value.item() for name, value in summary.items()}


def compute_rollout(
    mdp: Mdp, policy: RolloutPolicy, start: int, move_limit: int | None, uniforms: Floats | None = None
) -> Path:
    """Return the path of `policy` on `mdp` from the state `start`.

    It stops after `move_limit` moves or, if that is None, at the first repeated state. Each move has its intended
    outcome, unless `uniforms` gives a random number for each move to sample with.
    """
    visited = np.zeros(mdp.state_count if move_limit is None else 0, np.bool_)
    outcomes = np.empty(mdp.state_count + 1 if move_limit is None else move_limit, np.uint32)
    uniforms = np.empty(0) if uniforms is None else uniforms
    move_count, end_index = _follow_policy(mdp.dynamics, policy, start, visited, uniforms, outcomes)
    outcomes = outcomes[:move_count].copy()
    states = np.concat([[start], mdp.next_states[outcomes]], dtype=np.int64)
    return Path(states, outcomes, _PATH_ENDS[end_index], float(mdp.rewards[outcomes].sum()))


def sample_rollout(mdp: Mdp, policy: RolloutPolicy, move_limit: int, rng: np.random.Generator) -> Path:
    """Return one episode of `policy` on `mdp`, of at most `move_limit` moves, with outcomes drawn from `rng`."""
    start = int(rng.choice(mdp.start_states, p=mdp.start_probabilities))
    uniforms, draw_count = np.empty(0), 256
    while True:  # Most episodes are far shorter than the limit, so draw as needed.
        uniforms = np.concat([uniforms, rng.random(min(draw_count, move_limit) - len(uniforms))])
        path = compute_rollout(mdp, policy, start, len(uniforms), uniforms)
        if path.end is not PathEnd.LIMIT or len(uniforms) == move_limit:
            return path
        draw_count *= 8


def sample_rollout_statistics(
    mdp: Mdp, policy: RolloutPolicy, move_limit: int, rng: np.random.Generator, count: int
) -> RolloutStatistics:
    """Return statistics of `count` calls of `sample_rollout(mdp, policy, move_limit, rng)`; fewer if they are long."""
    lengths, rollout_count, move_count = [], 0, 0
    while rollout_count < count and (move_count < _MAX_TOTAL_MOVE_COUNT or rollout_count < _MIN_ROLLOUT_COUNT):
        path = sample_rollout(mdp, policy, move_limit, rng)
        rollout_count, move_count = rollout_count + 1, move_count + path.moves
        if path.reaches_goal:
            lengths.append(path.moves)
    return RolloutStatistics(rollout_count, np.array(lengths, np.int64))


def compute_destinations(mdp: Mdp, policy: RolloutPolicy, move_limit: int | None) -> Ints:
    """Return where the path of `policy` on `mdp` from each state ends, within `move_limit` moves if that is set."""
    successors = np.arange(mdp.state_count)
    continues = (policy.pairs >= 0) & ~policy.goal_mask & ~policy.peak_mask
    successors[continues] = mdp.next_states[mdp.transition_offsets[policy.pairs[continues]]]
    if move_limit is None:
        move_limit = 1 << mdp.state_count.bit_length()
        recurrent_states = _iterate_mapping(successors, move_limit)
        successors[recurrent_states] = recurrent_states
    return _iterate_mapping(successors, move_limit)


def _iterate_mapping(successors: Ints, count: int) -> Ints:
    """Apply `successors` to every state `count` times, by repeated squaring."""
    states: Ints = np.arange(len(successors))
    while count:
        states = successors[states] if count & 1 else states
        successors, count = successors[successors], count >> 1
    return states


@kernel
def _follow_policy(
    dynamics: Dynamics, policy: RolloutPolicy, start: int, visited: Bools, uniforms: Floats, outcomes: Ints
) -> tuple[int, int]:
    state, move_count = start, 0
    while True:
        pair = policy.pairs[state]
        if policy.goal_mask[state]:
            return move_count, _GOAL
        if policy.peak_mask[state]:
            return move_count, _PEAK
        if pair < 0:
            return move_count, _TERMINAL
        if len(visited):
            if visited[state]:
                return move_count, _LOOP
            visited[state] = True
        if move_count == len(outcomes):
            return move_count, _LIMIT
        outcome = to_signed(dynamics.transition_offsets[pair])
        if len(uniforms):
            remainder = uniforms[move_count] - dynamics.probabilities[outcome]
            while remainder >= 0 and outcome + 1 < dynamics.transition_offsets[pair + 1]:
                outcome += 1
                remainder -= dynamics.probabilities[outcome]
        outcomes[move_count] = outcome
        state, move_count = dynamics.next_states[outcome], move_count + 1
        if dynamics.terminations[outcome] != Termination.NONE:
            return move_count, _GOAL if dynamics.terminations[outcome] == Termination.GOAL else _TERMINAL
