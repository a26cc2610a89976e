"""The runs of a lesson's step, at the end of their budgets."""

from collections.abc import Sequence
from functools import cached_property

from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.core.errors import InputError
from gridq.engine.experiments.budget import UNLIMITED, Budget, limit_steps
from gridq.engine.experiments.comparison import Panel
from gridq.engine.experiments.shared_experience import MAX_STEP_COUNT, SharedExperience
from gridq.engine.training.run import TrainingRun


class StepResults:
    def __init__(self, panels: Sequence[Panel], shares_episodes: bool = False, walk: Sequence[str] = ()) -> None:
        """Train `panels` on first use; if it `shares_episodes`, on episodes that begin with the actions of `walk`."""
        self.panels, self._shares_episodes, self._walk = panels, shares_episodes, walk

    @cached_property
    def snapshots(self) -> list[Progress]:
        """Each run at the end of its budget. One that is exact or has no budget stays at step 0."""
        budgets = list(map(_get_budget, self.panels))
        if not self._shares_episodes:
            runs = [TrainingRun(panel.problem) for panel in self.panels]
            for run, budget in zip(runs, budgets, strict=True):
                if budget.updates:
                    run.advance_to(*budget)
        else:
            experience = SharedExperience(self.panels, TrainingRun)
            experience.walk_path(self._walk)
            for timeline, budget in zip(experience.timelines, budgets, strict=True):
                timeline.go_to(min(budget.updates, MAX_STEP_COUNT), budget.episodes)
            runs = experience.runs
        return list(map(Progress.from_run, runs))

    def get_table(self, run_index: int, is_exact: bool = False) -> Table:
        """Return the table that the run at `run_index` shows, or its fixed point if `is_exact`."""
        panel = self.panels[run_index]
        if not (is_exact or panel.shows_exact):
            return self.snapshots[run_index].table
        if (table := Table.try_solve(panel.problem, panel.problem.limit_policy)) is None:
            raise InputError(panel.problem.no_answer_reason or f"run {run_index + 1} has no finite exact values")
        return table


def _get_budget(panel: Panel) -> Budget:
    budget = Budget.from_problem(panel.problem)
    return Budget(0, 0) if panel.shows_exact or budget == UNLIMITED else limit_steps(panel.problem, budget)
