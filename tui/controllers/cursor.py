"""A run with the point where it is to stop."""

from concurrent.futures import Future
from dataclasses import dataclass
from typing import Self

from gridq.engine.analysis.custom_learner import get_failure
from gridq.engine.analysis.planning import get_next_check, is_planning_finished
from gridq.engine.analysis.progress import Progress
from gridq.engine.api.run import Run
from gridq.engine.experiments.budget import UNLIMITED, Budget
from gridq.engine.training.timeline import Timeline

_MAX_INTERPRETED_STEP_COUNT = 2


@dataclass
class RunCursor:
    timeline: Timeline[Run]
    budget: Budget = UNLIMITED
    """Where playback pauses."""
    target: Budget | None = None
    """Where it is seeking to at full speed, if anywhere."""
    stops_at_convergence: bool = False
    """Whether a planner's budget is to be set when it has converged. Beyond that, its curve would only be flat."""
    compilation: Future[None] | None = None
    """That of the run's loop, on another thread. Until it is done, single steps are interpreted."""

    def __post_init__(self) -> None:
        self.snapshot = self.timeline.copy()
        """The timeline as of the last frame. It never advances, so any thread may read it."""

    @classmethod
    def from_timeline(cls, timeline: Timeline[Run]) -> Self:
        """Return a cursor on `timeline` with the budget of its settings."""
        return cls(timeline, Budget.from_problem(timeline.run.problem))

    @property
    def run(self) -> Run:
        return self.timeline.run

    @property
    def is_finished(self) -> bool:
        return self._has_reached(self.budget)

    @property
    def is_compiling(self) -> bool:
        return self.compilation is not None and not self.compilation.done()

    def _has_reached(self, budget: Budget) -> bool:
        return not self.run.can_move or budget.is_exhausted_by(self.run)

    def update_snapshot(self) -> Timeline[Run]:
        """Return `snapshot`, after replacing it if the run has moved or changed."""
        old, new = (
            (each.run.problem, each.run.updates, each.furthest, each.branch_number, get_failure(each.run.state))
            for each in (self.snapshot, self.timeline)
        )
        if old != new:
            self.snapshot = self.timeline.copy()
        return self.snapshot

    def advance_steps(self, step_count: int) -> None:
        """Take at most `step_count` steps toward the target, or else toward the budget."""
        updates, episodes = self.target or self.budget
        updates = min(self.run.updates + step_count, updates)
        if self.stops_at_convergence and not self.target:
            self._advance_until_converged(updates)
        elif self.is_compiling and updates - self.run.updates <= _MAX_INTERPRETED_STEP_COUNT:
            self._interpret_steps(updates, episodes)
        else:
            self.timeline.advance_to(updates, episodes)
        if self.target and self._has_reached(self.target):
            self.target = None

    def _interpret_steps(self, updates: int, episodes: int) -> None:
        """The results are the same as those of the compiled loop."""
        self.run.is_compiled = False
        try:
            self.timeline.advance_to(updates, episodes)
        finally:
            self.run.is_compiled = True

    def _advance_until_converged(self, updates: int) -> None:
        run = self.run
        while self.stops_at_convergence and run.can_move and run.updates < updates:
            self.timeline.advance_to(updates, get_next_check(run.episodes))
            if is_planning_finished(Progress(run.problem, run.state)):
                self.budget, self.stops_at_convergence = Budget(run.updates), False

    def seek_to(self, target: Budget) -> None:
        """Jump to the checkpoint before `target`. The worker replays the rest."""
        self.timeline.restore_checkpoint(*target)
        self.target = target
