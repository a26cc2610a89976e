"""Several runs that advance in step."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from gridq.engine.analysis.frame import Frame, FrameRequest
from gridq.engine.analysis.metrics.registry import list_shared_metrics
from gridq.engine.analysis.views.base import Presentation
from gridq.engine.analysis.views.registry import list_views
from gridq.engine.api.run import Run
from gridq.engine.experiments.budget import UNLIMITED, Budget
from gridq.engine.experiments.comparison import Panel
from gridq.engine.experiments.shared_experience import SharedExperience
from gridq.engine.training.timeline import Timeline
from gridq.tui.controllers.cursor import RunCursor
from gridq.tui.controllers.frame_source import FrameSource
from gridq.tui.controllers.messages import OpenProblem
from gridq.tui.controllers.shared_cursor import SharedCursor
from gridq.tui.controllers.viewer import ViewController
from gridq.tui.controllers.worker import TrainingWorker
from gridq.tui.rendering.scene import ViewState


class PanelFrames(NamedTuple):
    panels: Sequence[Panel]
    frames: list[Frame]


class ComparisonController:
    def __init__(self, worker: TrainingWorker, viewer: ViewController) -> None:
        """Run panels on `worker`, as `viewer` asks to see them."""
        self._worker, self._viewer = worker, viewer
        self.panels: Sequence[Panel] = ()
        self._running_panels: Sequence[Panel] = ()
        """The worker's panels, which lag behind `panels` until its queued tasks have run."""
        self.shares_episodes = False
        self._experience: SharedExperience[Run] | None = None
        """Only for tasks on the worker."""
        self._frame_sources: defaultdict[int, FrameSource] = defaultdict(lambda: FrameSource(worker))
        worker.speed = 1000

    def start_panels(self, panels: Sequence[Panel], request: FrameRequest, source: RunCursor | None = None) -> None:
        """Start a run for each of `panels`, shown as `request` asks. One with a budget is shown at its end.

        If `source` is given, every run is a replay of it, live changes included.
        """

        def start_runs() -> None:
            self._experience = None
            timelines = [source.timeline.clone_at_start() if source else Timeline(Run(each.problem)) for each in panels]
            self._set_cursors(panels, timelines, RunCursor)

        self._show_panels(panels, request, shares_episodes=False)
        self._worker.submit_task(start_runs)

    def start_shared_panels(self, panels: Sequence[Panel], request: FrameRequest, walk: Sequence[str] = ()) -> None:
        """Start `panels` for `request` on the first one's episodes, which begin with the actions of `walk`."""

        def start_runs() -> None:
            self._experience = experience = SharedExperience(panels, Run)
            self._set_cursors(panels, experience.timelines, SharedCursor)
            experience.walk_path(walk)
            for timeline in experience.timelines:
                timeline.restore_checkpoint(0)

        self._show_panels(panels, request, shares_episodes=True)
        self._worker.submit_task(start_runs)

    def _show_panels(self, panels: Sequence[Panel], request: FrameRequest, shares_episodes: bool) -> None:
        viewer, self.panels, self.shares_episodes = self._viewer, panels, shares_episodes
        viewer.state = ViewState(rotation=viewer.state.rotation)
        viewer.frames = [Frame.from_problem(each.problem) for each in panels]
        viewer.request = request._replace(view=request.view if request.view in list_views(viewer.problem) else "")

    def _set_cursors(
        self, panels: Sequence[Panel], timelines: Sequence[Timeline[Run]], cursor_class: type[RunCursor]
    ) -> None:
        cursors = []
        for panel, timeline in zip(panels, timelines, strict=True):
            budget = Budget(0, 0) if panel.shows_exact else Budget.from_problem(panel.problem)
            stops = budget == UNLIMITED and panel.problem.learner_class.is_planner
            cursors.append(cursor_class(timeline, budget, None if budget == UNLIMITED else budget, stops))
        self._worker.cursors, self._running_panels = cursors, panels
        self._worker.is_paused = all(cursor.target for cursor in cursors)

    def take_action(self, action: int) -> None:
        """Take one step with the user's `action`, in all the runs that share their episodes."""

        def apply_action() -> None:
            if self._experience:
                self._experience.take_action(action)

        self._worker.submit_task(apply_action)

    def pause_runs(self, rewinds: bool) -> None:
        """Pause with every run at the first one's step, or at step 0 if it `rewinds`."""
        worker = self._worker

        def align_runs() -> None:
            worker.is_paused, target = True, Budget(0 if rewinds else worker.cursors[0].run.updates)
            for cursor in worker.cursors:
                cursor.seek_to(target)

        worker.is_paused = True
        worker.submit_task(align_runs)

    def capture_frames(self, has_curve: bool) -> PanelFrames:
        """Return a frame of each run, with a learning curve if `has_curve`. Runs on the worker."""
        request, panels, frames = self._viewer.request, self._running_panels, []
        names = list_shared_metrics([panel.problem for panel in panels])
        metric = (request.metric if request.metric in names else names[0]) if has_curve else None
        for index, (panel, cursor) in enumerate(zip(panels, self._worker.cursors, strict=True)):
            state = self._get_view_state(panel)
            selection = state.selected_state, state.selected_action
            panel_request = FrameRequest(request.view or panel.view, metric, *selection, panel.shows_exact)
            frames.append(self._frame_sources[index].capture_frame(cursor.update_snapshot(), panel_request))
        return PanelFrames(panels, frames)

    def get_view_states(self) -> list[ViewState]:
        """Return the view state of each panel."""
        states, frames = list(map(self._get_view_state, self.panels)), self._viewer.frames
        if len(frames) == 1 or frames[0].view.presentation not in (Presentation.TABLE, Presentation.OUTCOMES):
            return states
        return [  # Rows stay aligned if they do not follow each run's own agent.
            replace(state, selected_state=frame.problem.path_origin) if state.selected_state is None else state
            for state, frame in zip(states, frames, strict=True)
        ]

    def _get_view_state(self, panel: Panel) -> ViewState:
        """The user's selection applies to every panel whose world has the same shape as the first."""
        state = self._viewer.state
        if state.selected_state is not None and panel.problem.world.shape == self.panels[0].problem.world.shape:
            return state
        return replace(state, selected_state=panel.selected_state, selected_action=panel.selected_action)

    def open_panel(self, index: int) -> None:
        """Ask the app to open a copy of the run at `index` in its own tab."""
        label = self.panels[index].label

        def post_copy() -> None:
            source = self._worker.cursors[index].timeline
            clone = self._experience.copy_timeline(index) if self._experience else source.clone_at_start()
            clone.go_to(source.run.updates)
            self._worker.post_message(OpenProblem(clone.run.problem, label, clone))

        self._worker.submit_task(post_copy)
