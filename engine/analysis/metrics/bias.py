"""The signed error of the table, which shows maximization bias (Sutton and Barto, section 6.7)."""

import numpy as np

from gridq.engine.analysis.metrics.base import ReferenceLevel, Selection, TableMetric
from gridq.engine.analysis.progress import Progress


class Bias(TableMetric):
    """The mean of learned minus exact over the tried entries that have a next state, or else over all those tried."""

    name = "bias"
    title = "Bias against exact (mean)"
    needs_agent = True

    def measure_progress(self, progress: Progress) -> float | None:
        mdp, reference = progress.problem.mdp, progress.reference
        if reference is None:
            return None
        if progress.problem.learner_class.estimates_action_values:
            with np.errstate(invalid="ignore"):
                errors = progress.table.action_values - reference.action_values
            bootstraps = mdp.sum_by_pair(mdp.is_nonterminal * mdp.probabilities) > 0
            errors = errors[(progress.action_visit_counts > 0) & (bootstraps | ~bootstraps.any())]
        else:
            errors = progress.errors[progress.visit_counts > 0]
        errors = errors[np.isfinite(errors)]
        return float(errors.mean()) if len(errors) else None

    def get_levels(self, progress: Progress, selection: Selection) -> list[ReferenceLevel]:
        return [ReferenceLevel(0)]
