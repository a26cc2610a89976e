"""The loop over seeds. Each is the same run that `run_steps` makes alone, with no Python between them."""

from typing import NamedTuple

from gridq.engine.core.arrays import Array, Floats, Ints
from gridq.engine.core.jit import to_signed, to_unsigned
from gridq.engine.core.mdp import Dynamics
from gridq.engine.learners.base import Learner
from gridq.engine.training.loop import LoopParameters, run_steps
from gridq.engine.training.probes import Probe, read_probe
from gridq.engine.training.state import Statistics

NOT_STARTED = -1


class SeedWork(NamedTuple):
    keys: Array
    """For each seed, the key of its random numbers."""
    rewards: Floats
    """A row for each seed, if the rewards depend on it."""
    step_points: Ints
    """A sample is taken when a run reaches each of these, or the episode count beside it."""
    episode_points: Ints
    samples: Floats
    """By seed and point."""
    totals: Floats
    """See `read_probe`."""
    words: Array
    """The arena that holds the run's state. Empty if the caller starts each seed itself."""
    initial_words: Array
    final_words: Array
    """A row for each seed, or none."""
    position: Ints
    """The index of the current seed, and of its next point or `NOT_STARTED`."""


def run_seeds(
    learner: Learner,
    dynamics: Dynamics,
    parameters: LoopParameters,
    statistics: Statistics,
    work: SeedWork,
    probe: Probe,
    step_quota: int,
    step_cap: int,
) -> None:
    """Continue `work`, sampling `probe`; the first four arguments are those of `run_steps`.

    It returns early after `step_quota` steps in all, when a run reaches `step_cap`, or when a buffer is full.
    """
    counters, position = statistics.counters[0], work.position
    while position[0] < len(work.keys):
        seed = to_signed(position[0])
        if position[1] == NOT_STARTED:
            for index in range(len(work.words)):
                work.words[to_unsigned(index)] = work.initial_words[to_unsigned(index)]
            for index in range(work.rewards.shape[1]):
                dynamics.rewards[index] = work.rewards[seed, index]
            counters["rng_key"], position[1] = work.keys[seed], 0
            work.totals[0] = work.totals[1] = 0
        first_step = to_signed(counters["step_count"])
        for point in range(position[1], len(work.step_points)):
            step_limit, episode_limit = to_signed(work.step_points[point]), to_signed(work.episode_points[point])
            step_stop = min(step_limit, first_step + step_quota, step_cap)
            run_steps(learner, dynamics, parameters, statistics, step_stop, episode_limit, None)
            is_reached = counters["step_count"] >= step_limit or counters["episode_count"] >= episode_limit
            if not is_reached or counters["step_count"] == step_cap:
                position[1] = point
                return
            work.samples[seed, point] = read_probe(probe, seed, statistics, learner, work.totals)
        for index in range(work.final_words.shape[1]):
            work.final_words[seed, index] = work.words[index]
        step_quota -= to_signed(counters["step_count"]) - first_step
        position[0], position[1] = seed + 1, NOT_STARTED
