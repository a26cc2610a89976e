"""A snapshot of a tic-tac-toe agent's training."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gridq.engine.analysis.backup import Backup, describe_backup
from gridq.engine.analysis.convergence import has_converged
from gridq.engine.analysis.game_outcomes import OutcomeRates
from gridq.engine.analysis.metrics.base import MetricSeries, Selection
from gridq.engine.analysis.metrics.games import LossRate, WinRate
from gridq.engine.analysis.progress import Progress
from gridq.engine.games.agent import Agent
from gridq.engine.planners.base import Planner
from gridq.engine.training.problem import Problem
from gridq.engine.training.timeline import Timeline

STRENGTH_GAME_COUNTS = (0, 300, 1_000, 3_000, 10_000, 30_000, 100_000)
"""The games of training at each level of strength. One more level trains until convergence."""


def get_strength_counts(problem: Problem) -> Sequence[int]:
    """Return the games or, for a planner, the iterations at each level of strength under `problem`."""
    return range(len(STRENGTH_GAME_COUNTS)) if problem.learner_class.is_planner else STRENGTH_GAME_COUNTS


class PlayerStatistics(NamedTuple):
    agent: Agent
    game_count: int
    step_count: int
    visited_pair_count: int
    rates: dict[str, OutcomeRates]
    """By side."""
    has_converged: bool
    win_rates: MetricSeries
    loss_rates: MetricSeries
    planner: Planner | None = None

    @classmethod
    def from_timeline(cls, timeline: Timeline[Any]) -> PlayerStatistics:
        """Return the statistics at the current step of `timeline`."""
        progress = Progress.from_run(timeline.run)
        agent, selection = Agent(progress.table), Selection(progress.problem.path_origin)
        return cls(
            agent,
            progress.state.episode_count,
            progress.state.step_count,
            int(np.count_nonzero(progress.action_visit_counts)),
            {side: agent.referee.get_rates(side) for side in agent.referee.task.sides},
            has_converged(progress),
            WinRate().compute_series(timeline, selection),
            LossRate().compute_series(timeline, selection),
            progress.planner,
        )

    @classmethod
    def from_exact_agent(cls, agent: Agent) -> PlayerStatistics:
        """Return the statistics of an `agent` that was solved, not trained."""
        rates = {side: agent.referee.get_rates(side) for side in agent.referee.task.sides}
        no_series = MetricSeries(*np.empty((3, 0)))
        return cls(agent, 0, 0, agent.table.mdp.pair_count, rates, True, no_series, no_series)

    def describe_backup(self, board: str) -> Backup | None:
        """Return the backup of `board` whose terms are the agent's action values; None if it is no planner."""
        if self.planner is None:
            return None
        problem = self.agent.table.problem
        return describe_backup(self.planner, problem.mdp, problem.world.parse_state(board), uses_latest_values=True)

    @property
    def training_noun(self) -> str:
        """What `game_count` counts."""
        return "iteration" if self.agent.table.problem.learner_class.is_planner else "game"

    @property
    def is_unbeatable(self) -> bool:
        return not any(rates.loss for rates in self.rates.values())
