"""How far a planner's values are from satisfying their Bellman equation."""

from gridq.engine.analysis.metrics.base import TableMetric
from gridq.engine.analysis.progress import Progress
from gridq.engine.training.problem import Problem


class BellmanResidual(TableMetric):
    name = "residual"
    title = "Bellman residual (largest)"
    prefers_log_axis = True

    def applies_to(self, problem: Problem) -> bool:
        return problem.learner_class.is_planner

    def measure_progress(self, progress: Progress) -> float:
        return progress.residual
