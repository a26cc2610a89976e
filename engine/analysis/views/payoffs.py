"""Views of worlds with a payoff in each state."""

import numpy as np

from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.analysis.views.base import Colormap, ColorScale, ScalarField, View
from gridq.engine.core.arrays import Floats
from gridq.engine.training.problem import Problem


def make_payoff_field(payoffs: Floats, table: Table | None = None) -> ScalarField:
    """Return the field of `payoffs`, with the policy of `table` over it."""
    return ScalarField(payoffs, ColorScale(payoffs.min(), payoffs.max()), table)


class PayoffView(View):
    name = "payoff"
    title = "Payoffs"
    labels_terminal_states = True

    def applies_to(self, problem: Problem) -> bool:
        return problem.world.state_payoffs is not None

    def compute_field(self, table: Table, progress: Progress | None) -> ScalarField:
        return make_payoff_field(np.asarray(table.problem.world.state_payoffs), table)


class TopologyView(PayoffView):
    name = "topology"
    title = "Topology"

    def compute_field(self, table: Table, progress: Progress | None) -> ScalarField:
        values = np.asarray(table.topology).ravel()
        scale = ColorScale(0, 0, Colormap.CATEGORICAL, categories=tuple(np.unique(values).tolist()))
        return ScalarField(values, scale, table, labels=table.problem.world.state_payoffs)
