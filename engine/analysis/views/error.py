"""The learned value minus the exact one."""

import numpy as np

from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.analysis.views.base import NO_ANSWER_NOTE, Colormap, ColorScale, ScalarField, View
from gridq.engine.core.numbers import round_up
from gridq.engine.worlds.base import Layout


class ErrorView(View):
    name = "error"
    title = "Error against exact"

    def compute_field(self, table: Table, progress: Progress | None) -> ScalarField:
        exact = progress.reference if progress else table
        errors = (
            progress.errors
            if progress
            else np.where(table.mdp.has_actions & np.isfinite(table.state_values), 0.0, np.nan)
        )
        if exact is None:
            return ScalarField(errors, ColorScale(0, 0, Colormap.DIVERGING), table, note=NO_ANSWER_NOTE)
        # A lower bound on the scale keeps negligible errors from looking large.
        exact_scale = ColorScale.from_values(exact.state_values, table.problem)
        has_arms = table.problem.world.layout is Layout.ARMS and table.problem.learner_class.estimates_action_values
        pair_errors = table.action_values - exact.action_values if has_arms else None
        magnitudes = np.abs(errors if pair_errors is None else pair_errors)
        limit = round_up(np.nanmax(magnitudes, initial=0.01 * max(abs(exact_scale.low), abs(exact_scale.high))))
        return ScalarField(errors, ColorScale(-limit, limit, Colormap.DIVERGING), table, pair_errors)
