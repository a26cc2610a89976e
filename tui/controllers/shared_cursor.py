"""A cursor on one of several runs that share their episodes."""

from gridq.engine.experiments.budget import Budget
from gridq.engine.experiments.shared_experience import MAX_STEP_COUNT
from gridq.tui.controllers.cursor import RunCursor

_MIN_CHUNK_STEPS, _REPLAY_COST = 32, 64
"""The worker sizes its chunks for the compiled loop. A replayed step takes at least this many times as long."""


class SharedCursor(RunCursor):
    def _has_reached(self, budget: Budget) -> bool:
        return self.run.updates >= MAX_STEP_COUNT or super()._has_reached(budget)

    def advance_steps(self, step_count: int) -> None:
        chunk_steps = max(step_count // _REPLAY_COST, _MIN_CHUNK_STEPS)
        super().advance_steps(min(step_count, chunk_steps, MAX_STEP_COUNT - self.run.updates))
