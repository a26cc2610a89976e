"""Frames of a run that never wait long for the exact solver, which can take minutes on a large world."""

import time
from concurrent.futures import Future, wait
from dataclasses import dataclass, field

from gridq.engine.analysis.frame import Frame, FrameRequest
from gridq.engine.api.run import Run
from gridq.engine.solvers.value_function import ValueFunction
from gridq.engine.training.model import LimitPolicy
from gridq.engine.training.problem import Problem
from gridq.engine.training.timeline import Timeline
from gridq.tui.controllers.worker import TrainingWorker
lazy from gridq.engine.analysis.provisional import create_provisional_frame

_TIMEOUT_SECONDS = 0.15


@dataclass
class _FrameJob:
    snapshot: Timeline[Run]
    request: FrameRequest
    solutions: dict[LimitPolicy, ValueFunction | None]
    seconds: float = 0.0
    future: Future[Frame] = field(init=False)

    def get_solutions(self, problem: Problem) -> dict[LimitPolicy, ValueFunction | None]:
        """Return the solutions found so far if they hold for `problem`, and otherwise none."""
        own = self.snapshot.run.problem
        return self.solutions if (own.mdp, own.settings.gamma) == (problem.mdp, problem.settings.gamma) else {}


class FrameSource:
    """Computes one complete frame at a time in the background, and provisional ones while that is late."""

    def __init__(self, worker: TrainingWorker) -> None:
        """Serve `worker`, which is asked for another frame whenever a late result arrives."""
        self._worker = worker
        self._job: _FrameJob | None = None
        self._complete_frame: Frame | None = None

    def capture_frame(self, snapshot: Timeline[Run], request: FrameRequest) -> Frame:
        """Return a frame of `snapshot` for `request`. Runs on the worker."""
        job, problem = self._job, snapshot.run.problem
        if job is None or job.snapshot.run.problem.world.shape != problem.world.shape:
            job = self._start_job(snapshot, request, None)  # A small map must not queue behind a large one.
        elif job.future.done() and (job.snapshot, job.request) != (snapshot, request):
            self._complete_frame = None if job.future.exception() else job.future.result()
            job = self._start_job(snapshot, request, job)
        if job.future.done() and (job.snapshot, job.request) == (snapshot, request):
            return job.future.result()
        self._worker.request_frame_after(job.future)
        return create_provisional_frame(snapshot, request, job.get_solutions(problem), self._complete_frame)

    def _start_job(self, snapshot: Timeline[Run], request: FrameRequest, previous: _FrameJob | None) -> _FrameJob:
        job = self._job = _FrameJob(snapshot, request, previous.get_solutions(snapshot.run.problem) if previous else {})
        job.future = self._worker.services.threads.submit_call(lambda: self._compute_frame(job))
        if previous is None or previous.seconds < _TIMEOUT_SECONDS:
            wait([job.future], _TIMEOUT_SECONDS)
        return job

    def _compute_frame(self, job: _FrameJob) -> Frame:
        problem, start_time = job.snapshot.run.problem, time.monotonic()
        # A given policy is quick to solve. The best epsilon-greedy one needs the optimal one first.
        policies = (problem.limit_policy, 0.0) if problem.limit_epsilon == 1 else (0.0, problem.limit_policy)
        for policy in (each for each in policies if each not in job.solutions):
            job.solutions[policy] = problem.try_solve(policy)
            if time.monotonic() > start_time + _TIMEOUT_SECONDS:  # The rest of the frame may take as long again.
                self._worker.request_frame()
        frame = Frame.from_timeline(job.snapshot, job.request)
        job.seconds = time.monotonic() - start_time
        return frame
