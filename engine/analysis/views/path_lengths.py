"""The distribution of path lengths when exploiting under noise."""

from gridq.engine.analysis.views.base import Presentation
from gridq.engine.analysis.views.values import LearnedValuesView
from gridq.engine.training.problem import Problem
from gridq.engine.worlds.base import Layout


class PathLengthsView(LearnedValuesView):
    name = "spread"
    title = "Path lengths when exploiting"
    presentation = Presentation.HISTOGRAM
    layouts = frozenset({Layout.GRID})

    def applies_to(self, problem: Problem) -> bool:
        return bool(problem.mdp.goal_mask.any())
