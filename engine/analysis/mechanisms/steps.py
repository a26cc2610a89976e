"""The earlier steps that a learner remembers: its trace, its n-step window, or its episode."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gridq.engine.analysis.progress import Progress
from gridq.engine.core.arrays import Floats, Ints
from gridq.engine.core.mdp import Termination
from gridq.engine.learners.multi_step import TraceLearner
from gridq.engine.learners.step_list import StepList


@dataclass(frozen=True, eq=False)
class Steps:
    """Each array has an element for each step, the oldest first."""

    states: Ints
    pairs: Ints | None
    """None for a learner of V."""

    def __len__(self) -> int:
        return len(self.states)


@dataclass(frozen=True, eq=False)
class Trace(Steps):
    """The entries with a nonzero eligibility. The last is that of the last step."""

    eligibilities: Floats
    cut_count: int
    """The entries that the last step removed by not being greedy."""

    @classmethod
    def from_step_list(cls, progress: Progress, step_list: StepList) -> Self:
        """Return the trace `step_list` of the learner in `progress`."""
        learner = progress.state.learner
        is_logged = isinstance(learner, TraceLearner) and learner.logs_cut_count and progress.last
        cut_count = int(progress.state.counters["second_term"]) if is_logged else 0
        return cls(*_find_entries(progress, step_list), step_list.get_steps()["eligibility"], cut_count)


@dataclass(frozen=True, eq=False)
class Window(Steps):
    rewards: Floats
    written_count: int
    """The leading steps whose entries the last step wrote: at most one, until the episode ends."""
    returns: Floats
    """The discounted rewards from each step on, plus the value that the last update bootstrapped from."""

    @classmethod
    def from_step_list(cls, progress: Progress, step_list: StepList) -> Self:
        """Return the window `step_list` of the learner in `progress`."""
        rewards, written_count = step_list.get_steps()["reward"], _count_learned_steps(step_list)
        final_value = progress.last.bootstrap_value if progress.last and written_count else 0.0
        returns = compute_returns(np.append(rewards, final_value), progress.problem.discount)[:-1]
        return cls(*_find_entries(progress, step_list), rewards, written_count, returns)


@dataclass(frozen=True, eq=False)
class Episode(Steps):
    rewards: Floats
    returns: Floats
    """Until the episode `is_finished`, of the rewards so far."""
    is_finished: bool
    is_bootstrapped: bool
    """Whether it was truncated, so that its returns include the value of its last state."""
    ratios: Floats
    """The importance ratio π / b of each step alone."""
    ratio_products: Floats
    """The product of the ratios from each step on."""
    counts_first_visits: bool
    """Whether only the first visit to an entry updates it."""

    def select_visits(self, entries: Ints) -> Ints:
        """Return the time of one visit to each distinct one of `entries`, which has an element for each step.

        That is the first if only those count, and otherwise the last. The result ends with the visits so preferred.
        """
        times = np.arange(len(entries))[:: 1 if self.counts_first_visits else -1]
        return times[np.sort(np.unique(entries[times], return_index=True)[1])[::-1]]

    @classmethod
    def from_step_list(cls, progress: Progress, step_list: StepList) -> Self:
        """Return the episode `step_list` of the learner in `progress`."""
        steps, is_finished = step_list.get_steps(), _count_learned_steps(step_list) > 0
        rewards, ratios = steps["reward"], steps["ratio"]
        returns = steps["return"] if is_finished else compute_returns(rewards, progress.problem.discount)
        is_bootstrapped = bool(is_finished and progress.last and progress.last.termination is Termination.NONE)
        with np.errstate(over="ignore", invalid="ignore"):
            products = np.cumprod(ratios[::-1])[::-1]
        return cls(
            *_find_entries(progress, step_list),
            rewards,
            returns,
            is_finished,
            is_bootstrapped,
            ratios,
            products,
            progress.problem.settings.first_visit,
        )


def compute_returns(rewards: Floats, gamma: float) -> Floats:
    """Return the sum of `rewards` from each one on, discounted by `gamma`. Each pass doubles the terms summed."""
    returns, span = rewards.copy(), 1
    with np.errstate(over="ignore", invalid="ignore"):
        while span < len(returns):
            returns[:-span] += gamma**span * returns[span:]
            span *= 2
    return returns


def _find_entries(progress: Progress, step_list: StepList) -> tuple[Ints, Ints | None]:
    steps, offsets = step_list.get_steps(), progress.problem.mdp.action_offsets
    return steps["state"], offsets[steps["state"]] + steps["action"] if step_list.has_actions else None


def _count_learned_steps(step_list: StepList) -> int:
    return step_list.get_length() - step_list.count_pending_steps()
