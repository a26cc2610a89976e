"""How often each state was visited."""

import numpy as np

from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.analysis.views.base import ColorScale, ScalarField, View, get_visited_mask
from gridq.engine.core.numbers import round_up
from gridq.engine.worlds.base import Layout


class VisitsView(View):
    name = "visits"
    title = "Visits"
    needs_agent = True

    def compute_field(self, table: Table, progress: Progress | None) -> ScalarField:
        counts = np.where(get_visited_mask(table, progress), progress.visit_counts if progress else np.nan, np.nan)
        scale = ColorScale(0, round_up(np.nanmax(counts, initial=1)), is_logarithmic=True)
        has_arms = table.problem.world.layout is Layout.ARMS
        return ScalarField(
            counts, scale, table, progress.action_visit_counts.astype(np.float64) if progress and has_arms else None
        )
