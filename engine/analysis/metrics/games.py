"""Metrics of a two-player game."""

from gridq.engine.analysis.metrics.base import TableMetric
from gridq.engine.analysis.progress import Progress
from gridq.engine.training.problem import Problem
from gridq.engine.worlds.tasks import WinGame


class GameMetric(TableMetric):
    def applies_to(self, problem: Problem) -> bool:
        return isinstance(problem.task, WinGame)


class WinRate(GameMetric):
    name = "wins"
    title = "Wins against random play"

    def measure_progress(self, progress: Progress) -> float | None:
        return progress.game_outcomes.overall_rates.win if progress.game_outcomes else None


class LossRate(GameMetric):
    name = "losses"
    title = "Losses against random play"

    def measure_progress(self, progress: Progress) -> float | None:
        return progress.game_outcomes.overall_rates.loss if progress.game_outcomes else None
