"""Runs that a restart or a branch has replaced, kept so that the user can go back to them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from textual.message import Message

from gridq.engine.training.problem import Problem
from gridq.tui.controllers.cursor import RunCursor
from gridq.tui.controllers.messages import NotifyUser
from gridq.tui.controllers.worker import TrainingWorker

MAX_RUN_COUNT = 8
MAX_HISTORY_BYTES = 512 << 20


@dataclass
class RunReplaced(Message, bubble=False):
    is_branch: bool


@dataclass
class RunRestored(Message, bubble=False):
    problem: Problem
    step_count: int


class RunHistory:
    """A ring: restoring the newest run makes the current one the oldest, so that undoing loses nothing either."""

    def __init__(self) -> None:
        self.cursors: list[RunCursor] = []
        """Oldest first. Only for tasks on the worker."""

    @contextmanager
    def keep_replaced_run(self, worker: TrainingWorker) -> Iterator[None]:
        """Keep the run of `worker` if the tasks submitted within the block replace it or drop its future."""
        original = backup = None

        def back_up_run() -> None:
            nonlocal original, backup
            original = worker.cursors[0]
            # A branch changes the timeline in place.
            backup = replace(original, timeline=original.timeline.copy()) if original.timeline.is_rewound else original

        def compare_runs() -> None:
            assert original and backup
            is_branch = original.timeline.branch_number != backup.timeline.branch_number
            if (is_branch or worker.cursors[0] is not original) and backup.timeline.furthest[0]:
                self._add_cursor(backup)
                worker.post_message(RunReplaced(is_branch))

        worker.submit_task(back_up_run)
        yield
        worker.submit_task(compare_runs)

    def restore_run(self, worker: TrainingWorker) -> None:
        """Give `worker` the newest run in the history, and post `RunRestored`. Runs on the worker."""
        if not self.cursors:
            worker.post_message(NotifyUser("There is no earlier run."))
            return
        cursor = self.cursors.pop()
        self.cursors.insert(0, worker.cursors[0])
        worker.cursors, worker.exploitation, cursor.target = [cursor], None, None
        worker.post_message(RunRestored(cursor.run.problem, cursor.run.updates))

    def _add_cursor(self, cursor: RunCursor) -> None:
        self.cursors = [*self.cursors, cursor][-MAX_RUN_COUNT:]
        while len(self.cursors) > 1 and sum(each.timeline.count_bytes() for each in self.cursors) > MAX_HISTORY_BYTES:
            del self.cursors[0]
