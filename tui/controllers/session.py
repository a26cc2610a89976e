"""The Grid tab's one run: starting it, changing it, exploiting it and diagnosing it."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from textual.message import Message

from gridq.engine.analysis.custom_learner import get_failure
from gridq.engine.analysis.exploitation import Exploitation
from gridq.engine.analysis.frame import Frame
from gridq.engine.analysis.progress import Progress
from gridq.engine.api.run import Run
from gridq.engine.catalog import SETTINGS, get_setting_names
from gridq.engine.experiments.budget import Budget, get_budget_names
from gridq.engine.settings.parsers import format_value
from gridq.engine.settings.specs import Overrides, SettingGroup
from gridq.engine.training.problem import Problem
from gridq.engine.training.run import affects_learning
from gridq.engine.training.switching import AlgorithmSwitch, refresh_learner, switch_algorithm
from gridq.engine.training.timeline import Timeline
from gridq.engine.worlds.base import World
from gridq.tui.controllers.cursor import RunCursor
from gridq.tui.controllers.frame_source import FrameSource
from gridq.tui.controllers.messages import NotifyUser
from gridq.tui.controllers.pacer import AutoPacer
from gridq.tui.controllers.services import freeze_heap
from gridq.tui.controllers.viewer import ViewController
from gridq.tui.controllers.worker import TrainingWorker
from gridq.tui.controllers.workspace import Session, Workspace
from gridq.tui.rendering import messages
from gridq.tui.rendering.narration import Stage
lazy from gridq.engine.analysis.diagnosis import diagnose_run
lazy from gridq.engine.api.preload import preload_solver
lazy from gridq.engine.custom.errors import LearnerError

if TYPE_CHECKING:  # Declaring a field would load a lazy import.
    from gridq.engine.analysis.diagnosis import Diagnosis

_PRELOAD_WAIT_SECONDS = 0.02


class SessionFrame(NamedTuple):
    session: Session
    frame: Frame
    exploitation_text: list[str] | None = None
    branch_number: int = 1
    applied_draft: Problem | None = None
    stage: Stage = Stage.MANUAL
    change_step: int = 0
    """The step of the last live change."""


@dataclass
class DiagnosisReady(Message, bubble=False):
    text: str
    diagnosis: Diagnosis | None
    placeholder: object = None
    """The explanation that this replaces. If the user has dismissed that, this is outdated."""


class SessionController:
    def __init__(self, workspace: Workspace, worker: TrainingWorker, viewer: ViewController) -> None:
        """Run the current session of `workspace` on `worker`, as `viewer` asks to see it."""
        self._workspace, self._worker, self._viewer = workspace, worker, viewer
        self._running_session = workspace.current
        """The worker's session, which lags behind the current one until its queued tasks have run."""
        self._frame_source, self.pacer = FrameSource(worker), AutoPacer(worker)
        self.explanation: DiagnosisReady | None = None

    @property
    def session(self) -> Session:
        return self._workspace.current

    @property
    def timeline(self) -> Timeline[Run]:
        """Only for tasks on the worker."""
        return self._worker.cursors[0].timeline

    @property
    def has_advice(self) -> bool:
        """Whether the explanation on screen suggests settings."""
        return bool(self.explanation and self.explanation.diagnosis and self.explanation.diagnosis.suggested_settings)

    def open_session(self, session: Session) -> None:
        """Make `session` the current one, and start its run if it has none."""
        viewer, previous = self._viewer, self.session
        self.clear_explanation()
        self._worker.exploitation = None
        previous.view_state, previous.request = viewer.state, viewer.request
        self._workspace.current, viewer.state, viewer.request = session, session.view_state, session.request

        def activate_session() -> None:
            self._running_session = session
            self._worker.cursors = [session.cursor or self._start_run(session, session.problem)]

        self._worker.submit_task(activate_session)

    def capture_frame(self, has_curve: bool) -> SessionFrame:
        """Return the run's frame, with a learning curve if `has_curve`. Runs on the worker."""
        session, snapshot, text = self._running_session, self._worker.cursors[0].update_snapshot(), None
        if self._solver_compilation.done():
            request = self._viewer.request if session is self.session else session.request
            request = request._replace(metric=request.metric if has_curve else None, includes_verdict=True)
            frame = self._frame_source.capture_frame(snapshot, request)
        else:
            progress, frame = snapshot.run.progress(), Frame.from_problem(snapshot.run.problem)
            frame = replace(frame, agent_state=progress.agent_state, recent_states=progress.recent_states)
        if exploitation := self._worker.exploitation:
            states, index = exploitation.path.states, exploitation.move_index
            frame = replace(frame, agent_state=int(states[index]), recent_states=states[:index], update_entries=None)
            frame = replace(
                frame,
                backup=None,
                changed_states=None,
                mechanism=frame.mechanism if frame.view.shows_mechanism else None,
            )
            text = messages.describe_exploitation(exploitation, frame.problem)
        stage, change_step = self._get_stage(), snapshot.run.segments[-1].start_step
        return SessionFrame(session, frame, text, snapshot.branch_number, session.applied_draft, stage, change_step)

    def _get_stage(self) -> Stage:
        worker = self._worker
        if self.pacer.is_walking:
            return Stage.WALKING
        if worker.exploitation:
            return Stage.EXPLOITING
        if worker.is_finished or (worker.is_paused and self.pacer.is_at_end):
            return Stage.FINISHED
        return Stage.PACING if self.pacer.is_pacing and not worker.is_paused else Stage.MANUAL

    @cached_property
    def _solver_compilation(self) -> Future[None]:
        """The agent moves meanwhile, without its table. Only for the worker."""

        def load_solver() -> None:
            preload_solver()
            freeze_heap("solver")

        future = self._worker.submit_background_call(load_solver)
        wait([future], _PRELOAD_WAIT_SECONDS)
        return future

    def _start_run(self, session: Session, problem: Problem) -> RunCursor:
        run, compilation = Run(problem), None
        if problem.learner_class.is_custom:
            with suppress(LearnerError):  # The run keeps the error, to show it and to raise it at its first step.
                run.advance_to(0)
        else:
            solver_compilation = self._solver_compilation

            def compile_loop() -> None:
                wait([solver_compilation])  # Every view needs the solver, whereas only speed needs the compiled loop.
                Run(problem).advance_to(0)

            compilation = self._worker.submit_background_call(compile_loop)
        session.cursor = RunCursor(Timeline(run), Budget.from_problem(problem), compilation=compilation)
        return session.cursor

    def apply_setting(self, name: str, value: Any) -> None:
        """Set `name` to `value`: at once, at the next reset, or by starting a new run, as the setting requires."""
        if name == "algo":
            self.switch_algorithm(value)
        elif SETTINGS[name].requires_restart:
            self.session.pending_settings[name] = value
        else:
            self.change_run({name: value})

    def switch_algorithm(self, name: str) -> None:
        """Start a new run with the algorithm `name`, and say which settings of the old one were kept or dropped."""
        notes = []

        def apply_switch(problem: Problem) -> Problem:
            switch = switch_algorithm(problem, name)
            notes.append(_describe_switch(switch))
            return switch.problem

        def post_note() -> None:
            if any(notes):
                self._worker.post_message(NotifyUser(notes[0]))

        self._viewer.request = self._viewer.request._replace(metric="")
        self._replace_run(apply_switch)
        self._worker.submit_task(post_note)  # The notice of a new run clears earlier ones.

    def change_run(self, changes: Overrides, world: World | None = None) -> None:
        """Apply `changes`, and any new `world` of the same shape, during the run."""

        def apply_changes() -> None:
            self.timeline.change(world, **changes)
            if changes.keys() & set(get_setting_names(SettingGroup.BUDGET)):
                self._worker.cursors[0].budget = Budget.from_problem(self.timeline.run.problem)
            if world or affects_learning(changes):
                self.pacer.stop_walk()
            if self._worker.exploitation:
                self._worker.exploitation = Exploitation(self.timeline.run.table)

        self.clear_explanation()
        with self.session.history.keep_replaced_run(self._worker):
            self._worker.submit_task(apply_changes)

    def take_action(self, action: int) -> None:
        """Take one step with the user's `action`."""

        def apply_action() -> None:
            run = self.timeline.run
            if (state := run.current_state) is not None and run.problem.mdp.find_pair(state, action) is None:
                self._worker.post_message(
                    NotifyUser(f"There is no way there from {run.problem.world.format_state(state)}.")
                )
            else:
                self.timeline.take_action(action)

        self.clear_explanation()
        with self.session.history.keep_replaced_run(self._worker):
            self._worker.submit_task(apply_action)

    def set_draft(self, draft: Problem) -> None:
        """Stand `draft` in for the map on screen, until a frame shows the tasks submitted so far."""
        session = self.session

        def mark_applied() -> None:
            session.applied_draft = draft

        session.draft = draft
        self._worker.submit_task(mark_applied)

    def restart_run(self, changes: Overrides = frozendict(), world: World | None = None) -> None:
        """Start a new run with the pending settings and `changes`, in `world` or else the latest edit."""
        self._replace_run(lambda problem: problem, changes, world)

    def reload_learner(self) -> None:
        """Start a new run if the learner's file has a new version. One that the user paused returns to its step."""
        session, worker = self.session, self._worker

        def replace_run() -> None:
            old = self.timeline.run
            if (problem := refresh_learner(old.problem)) is old.problem:
                return
            has_ended = get_failure(old.state) or self._get_stage() is not Stage.MANUAL or not worker.is_paused
            problem = problem.with_changes(self.timeline.latest_world).validate_world()
            worker.exploitation, worker.cursors = None, [self._start_run(session, problem)]
            if has_ended:
                worker.is_paused = False
            elif old.updates:
                worker.cursors[0].seek_to(Budget(old.updates))

        self.clear_explanation()
        worker.submit_task(replace_run)

    def _replace_run(
        self,
        adjust_problem: Callable[[Problem], Problem],
        changes: Overrides = frozendict(),
        world: World | None = None,
    ) -> None:
        session, changes = self.session, self.session.pending_settings | dict(changes)
        session.pending_settings, self._worker.exploitation = {}, None

        def replace_run() -> None:
            problem = self.timeline.run.problem.with_changes(world or self.timeline.latest_world, **changes)
            self._worker.cursors = [self._start_run(session, adjust_problem(refresh_learner(problem)))]

        self.clear_explanation()
        with session.history.keep_replaced_run(self._worker):
            self._worker.submit_task(replace_run)

    def restore_run(self) -> None:
        """Go back to the run that was replaced last."""
        session = self.session

        def swap_runs() -> None:
            session.history.restore_run(self._worker)
            session.cursor = self._worker.cursors[0]

        self.clear_explanation()
        self._viewer.select_state(None)  # That run's map may be smaller.
        self._worker.submit_task(swap_runs)

    def toggle_exploitation(self) -> None:
        worker = self._worker

        def switch_mode() -> None:
            worker.cursors[0].target = None
            if worker.exploitation:
                worker.exploitation = None
            else:
                self.pacer.stop_walk()
                worker.exploitation, worker.is_paused = Exploitation(self.timeline.run.table), False

        self.clear_explanation()
        worker.submit_task(switch_mode)

    def request_diagnosis(self) -> None:
        """Pause, and post `DiagnosisReady` when the diagnosis is done. It solves and trains, so not on the worker."""
        if self.explanation and self.explanation.placeholder is None:  # One is already in progress.
            return
        worker, placeholder = self._worker, DiagnosisReady("Working it out…", None)

        def post_diagnosis(progress: Progress) -> None:
            diagnosis = diagnose_run(progress)
            text = messages.describe_diagnosis(diagnosis, as_flags=False)
            message = DiagnosisReady(text or messages.describe_missing_diagnosis(progress), diagnosis, placeholder)
            worker.post_message(message)

        def start_diagnosis() -> None:
            worker.submit_background_call(partial(post_diagnosis, self.timeline.run.progress()))

        self.explanation, worker.is_paused = placeholder, True
        worker.submit_task(start_diagnosis)

    def clear_explanation(self) -> None:
        self.explanation, self._viewer.state = None, replace(self._viewer.state, flagged_state=None)

    def restart_with_suggestion(self) -> Budget:
        """Start a new run with the diagnosis's settings. Return its budget, or else how far the old run went."""
        progress = self._viewer.frames[0].progress
        assert self.explanation and self.explanation.diagnosis and progress
        changes = dict(self.explanation.diagnosis.suggested_settings)
        steps, episodes = (changes.pop(name, None) for name in get_budget_names(progress.problem))
        if episodes is None and steps is None and progress.problem.settings.episodes is not None:
            episodes = progress.state.episode_count
        self.restart_run(changes)
        return Budget(episodes=episodes) if episodes else Budget(updates=steps or progress.state.step_count)


def _describe_switch(switch: AlgorithmSwitch) -> str:
    kept = ", ".join(f"{name} {format_value(value)}" for name, value in switch.kept_settings.items())
    dropped, title = ", ".join(switch.dropped_settings), switch.problem.learner_class.title
    sentences = [f"Still set: {kept}."] * bool(kept) + [f"Dropped {dropped}: not used by {title}."] * bool(dropped)
    return " ".join(sentences)
