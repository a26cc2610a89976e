"""The reward summed over a whole run, as in Sutton and Barto's figures 8.4 and 8.5."""

from gridq.engine.analysis.metrics.base import TableMetric
from gridq.engine.analysis.progress import Progress


class CumulativeReward(TableMetric):
    name = "cumulative"
    title = "Cumulative reward"
    needs_agent = True
    is_plotted_by_step = True

    def measure_progress(self, progress: Progress) -> float:
        return float(progress.state.counters["reward_sum"])
