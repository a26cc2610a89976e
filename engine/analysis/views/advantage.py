"""The advantage of each action over the behavior policy."""

import numpy as np

from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.analysis.views.base import Colormap, ColorScale, ScalarField, View, get_visited_mask
from gridq.engine.core.numbers import round_up
from gridq.engine.worlds.base import Layout


class AdvantageView(View):
    name = "advantage"
    title = "Advantage, Q - V"
    layouts = frozenset({Layout.GRID})
    shows_action_values = True
    needs_agent = True

    def compute_field(self, table: Table, progress: Progress | None) -> ScalarField:
        with np.errstate(invalid="ignore"):
            advantages = table.action_values - table.behavior_values[table.mdp.pair_states]
        limit = round_up(np.abs(advantages[np.isfinite(advantages)]).max(initial=0)) or 1
        values = np.where(get_visited_mask(table, progress), 0.0, np.nan)
        return ScalarField(values, ColorScale(-limit, limit, Colormap.DIVERGING), table, pair_values=advantages)
