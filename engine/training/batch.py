"""Many seeds of one problem, trained in compiled code. Each seed's result is that of an ordinary run."""

import copy
from collections.abc import Sequence
from threading import Event
from typing import NamedTuple

import numpy as np

from gridq.engine.core.arrays import Array, Floats, Ints
from gridq.engine.core.rng import derive_key
from gridq.engine.training.arena import StateArena
from gridq.engine.training.batch_loop import NOT_STARTED, SeedWork, run_seeds
from gridq.engine.training.compilation import call_compiled
from gridq.engine.training.loop import LoopParameters
from gridq.engine.training.probes import Probe, Quantity
from gridq.engine.training.problem import Problem
from gridq.engine.training.run import TrainingRun
from gridq.engine.training.state import NO_LIMIT


class Points(NamedTuple):
    """Where to sample a run: each time that it reaches a count of steps, or the count of episodes beside it."""

    steps: Ints
    episodes: Ints


class BatchCancelled(Exception):
    pass


class SeedBatch:
    def __init__(self, problem: Problem, cancelled: Event | None = None) -> None:
        """Prepare runs of `problem`. Once `cancelled` is set, training raises BatchCancelled."""
        self._run, self._cancelled = TrainingRun(problem), cancelled

    @property
    def is_compiled(self) -> bool:
        """Whether this problem can run in a batch at all."""
        run = self._run
        return run.is_compiled and run.can_move and not run.problem.learner_class.is_planner

    def sample_seeds(self, seeds: Sequence[int], points: Points, probe: Probe) -> Floats:
        """Return the samples of `probe` for each of `seeds`, at each of `points`."""
        if not self._run.problem.change_steps:
            return self._train_in_arena(seeds, points, probe, keeps_states=False)[0]
        samples = []
        for seed in seeds:  # Only Python can carry a run into another stage, which replaces its arrays.
            run, no_words = TrainingRun(self._run.problem), np.empty(0, np.uint64)
            work = self._create_work([seed], points, no_words, no_words, final_word_count=0)
            samples.append(self._complete_work(run, work, probe))
        return np.concat(samples)

    def train_seeds(self, seeds: Sequence[int], end: Points) -> tuple[StateArena, Array]:
        """Train each of `seeds` to the single point `end`, in a world that does not change.

        Returns an arena, and its words for each seed.
        """
        return self._train_in_arena(seeds, end, Probe.from_quantities(Quantity.STEPS), keeps_states=True)[1:]

    def _train_in_arena(
        self, seeds: Sequence[int], points: Points, probe: Probe, keeps_states: bool
    ) -> tuple[Floats, StateArena, Array]:
        run = copy.copy(self._run)
        arena = StateArena(run.state)
        words = arena.initial_words.copy()
        run.state = arena.view_state(words)
        work = self._create_work(seeds, points, words, arena.initial_words, len(words) * keeps_states)
        return self._complete_work(run, work, probe), arena, work.final_words

    def _create_work(
        self, seeds: Sequence[int], points: Points, words: Array, initial_words: Array, final_word_count: int
    ) -> SeedWork:
        problem = self._run.problem
        return SeedWork(
            np.array(list(map(derive_key, seeds)), np.uint64),
            draw_rewards(problem, seeds) if problem.world.depends_on_seed else np.empty((0, 0)),
            np.array(points.steps, np.int64),
            np.array(points.episodes, np.int64),
            np.empty((len(seeds), len(points.steps))),
            np.zeros(2),
            words,
            initial_words,
            np.empty((len(seeds), final_word_count), np.uint64),
            np.array([0, NOT_STARTED]),
        )

    def _complete_work(self, run: TrainingRun, work: SeedWork, probe: Probe) -> Floats:
        rewards = run.problem.mdp.rewards.copy() if work.rewards.size else None
        while work.position[0] < len(work.keys):
            if self._cancelled and self._cancelled.is_set():
                raise BatchCancelled
            if not run.state.learner.has_capacity():
                run.state.learner.grow_capacity()
            problem, state = run.problem, run.state
            dynamics = problem.mdp.dynamics if rewards is None else problem.mdp.dynamics._replace(rewards=rewards)
            arguments = dynamics, LoopParameters.from_problem(problem), state.statistics, work, probe
            step_cap = problem.next_change_step or NO_LIMIT
            call_compiled(run_seeds, state.learner, *arguments, problem.chunk_step_count, step_cap)
            run.apply_scheduled_change()
        return work.samples


def draw_rewards(problem: Problem, seeds: Sequence[int]) -> Floats:
    """Return the reward of each outcome of `problem` under each of `seeds`, if its world `depends_on_seed`."""
    return np.array([problem.world.draw_rewards(problem.settings, seed) for seed in seeds])
