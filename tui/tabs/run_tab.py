"""The keys of every tab that shows runs, each routed to the playback or the view controller."""

from abc import abstractmethod
from collections.abc import Mapping
from functools import partial
from itertools import combinations
from typing import Any

from textual.binding import Binding

from gridq.engine.analysis.metrics.registry import METRICS, list_metrics
from gridq.engine.analysis.views.registry import VIEWS, list_views
from gridq.tui.controllers.messages import FrameReady
from gridq.tui.controllers.playback import PlaybackController, parse_seek_target
from gridq.tui.controllers.services import Services
from gridq.tui.controllers.viewer import ViewController
from gridq.tui.controllers.worker import TrainingWorker
from gridq.tui.rendering.cell_buffer import Span, Spans
from gridq.tui.rendering.palette import BOLD, Color
from gridq.tui.screens.dialogs import Callback, Menu, Prompt
from gridq.tui.tabs.base import Tab
from gridq.tui.widgets.curve_pane import CurvePane
lazy from gridq.tui.screens.source import SourceScreen

# Each tab lists these groups itself, since their order decides which keys fit in the key bar.
PLAYBACK_BINDINGS = [
    Binding("space", "toggle_pause", "pause", priority=True, tooltip="Pause, or go on"),
    Binding("n", "step_forward", "step", tooltip="One step"),
    Binding("n", "plan('step_forward')", "backup", tooltip="Back up one state"),
    Binding("plus,equals_sign", "change_speed(1)", "speed", key_display="+ -", tooltip="Faster or slower"),
    Binding("minus", "change_speed(-1)", show=False),
]
SEEK_BINDINGS = [
    Binding("N", "finish_episode", "episode", tooltip="On to the end of the episode"),
    Binding("b", "step_back", "back", tooltip="Back one step"),
    Binding("B", "rewind_episode", show=False, tooltip="Back one episode"),
    Binding("g", "ask_target", "go to", tooltip="Run or rewind to an episode or a step"),
    Binding("N", "plan('finish_episode')", "iteration", tooltip="On to the end of the iteration"),
    Binding("b", "plan('step_back')", "back", tooltip="Undo one backup"),
    Binding("B", "plan('rewind_episode')", show=False, tooltip="Back one iteration"),
    Binding("g", "plan('ask_target')", "go to", tooltip="Run or rewind to an iteration or a backup"),
]
VIEW_BINDINGS = [
    Binding("v", "cycle_view(1)", "view", key_display="v", tooltip="Next view; V for the one before"),
    Binding("V", "cycle_view(-1)", show=False),
]
SLICE_BINDINGS = [
    Binding(
        "full_stop",
        "cycle_slice(1)",
        "slice",
        key_display=", .",
        tooltip="Step through the slices of more than two dimensions",
    ),
    Binding("comma", "cycle_slice(-1)", show=False),
    Binding("d", "ask_axes", "axes", tooltip="Choose the two axes on screen"),
]
INSPECTION_BINDINGS = [
    Binding("c", "cycle_metric", "curve", tooltip="Next curve. Click the curve to go to that step"),
    Binding("C", "toggle_x_axis", show=False, tooltip="Switch the curve's x axis"),
    Binding(
        "up",
        "move(-1, 0)",
        show=False,
        key_display="←↑↓→",
        tooltip="Pick a cell, or click one. Left and right turn the surface",
    ),
    Binding("down", "move(1, 0)", show=False),
    Binding("left", "move(0, -1)", show=False),
    Binding("right", "move(0, 1)", show=False),
    Binding(
        "shift+up,pageup",
        "move(-10, 0)",
        show=False,
        key_display="shift+←↑↓→",
        tooltip="Move ten cells; the wheel scrolls too",
    ),
    Binding("shift+down,pagedown", "move(10, 0)", show=False),
    Binding("shift+left", "move(0, -10)", show=False),
    Binding("shift+right", "move(0, 10)", show=False),
    Binding("f", "follow_agent", "follow", tooltip="Follow the agent again"),
    Binding("f", "plan('follow_agent')", "follow", tooltip="Follow the sweep again"),
    Binding("a", "cycle_action", show=False, tooltip="Next action of the picked cell, for its curve and its outcomes"),
    Binding("z", "change_zoom(1)", "zoom", key_display="z", tooltip="Zoom in; Z to zoom out"),
    Binding("Z", "change_zoom(-1)", show=False),
]
SOURCE_BINDING = Binding("S", "show_source", "source", tooltip="Read the algorithm's source code")
_AGENT_ACTIONS = ("step_forward", "finish_episode", "step_back", "rewind_episode", "ask_target", "follow_agent")
"""For a planner, each is bound again through `action_plan`, in a planner's words."""


class RunTab(Tab):
    worker: TrainingWorker

    def __init__(self, services: Services) -> None:
        """Create a worker from `services`, and the controllers for it."""
        super().__init__()
        self.worker = TrainingWorker(services, self.capture_frame, self.post_message)
        self.playback = PlaybackController(self.worker, self.handle_move)
        self.viewer = ViewController(self.worker, self.handle_view_change)
        self.curve_pane = CurvePane(self.viewer, self.playback)

    @abstractmethod
    def capture_frame(self) -> object:
        """Return the next frame. Runs on the worker."""

    @abstractmethod
    def show_frame(self, frame: Any) -> None:
        """Show a `frame` that `capture_frame` returned."""

    @abstractmethod
    def reveal_curve(self) -> None:
        """Show the curve pane, which is hidden for lack of room."""

    @property
    def has_only_planners(self) -> bool:
        return all(frame.problem.learner_class.is_planner for frame in self.viewer.frames)

    def handle_move(self) -> None:
        """Called when the user resumes, pauses or seeks."""
        self.post_status()

    def handle_view_change(self) -> None:
        self.refresh_bindings()
        self.redraw_panes()

    def on_frame_ready(self, message: FrameReady) -> None:
        self.show_frame(message.frame)
        self.worker.acknowledge_frame()

    def get_status(self) -> Spans:
        return self.playback.format_status()

    def format_compilation(self) -> Spans:
        """Return a line on what the worker is compiling; empty if it is not."""
        if not (title := self.worker.compiling_title):
            return ()
        return Span(f"Compiling {title}.", Color.ACCENT, BOLD), Span(" It takes a few seconds, the first time only.")

    def get_commands(self) -> Mapping[str, Callback]:
        problem, select = self.viewer.problem, self.viewer.update_request
        views = {f"View: {VIEWS[name].get_title(problem)}": partial(select, view=name) for name in list_views(problem)}
        return views | {f"Curve: {METRICS[name].title}": partial(select, metric=name) for name in list_metrics(problem)}

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "plan" or action in _AGENT_ACTIONS:
            if (action == "plan") != self.has_only_planners:
                return False
            action = str(parameters[0]) if parameters else action
        if action in ("cycle_slice", "ask_axes"):
            return len(self.viewer.problem.world.shape) > 2
        # None disables a key, but leaves it in the help.
        return None if action == "follow_agent" and self.viewer.state.selected_state is None else True

    def action_plan(self, action: str) -> None:
        getattr(self, f"action_{action}")()

    def action_show_source(self) -> None:
        self.app.push_screen(SourceScreen(frame.problem.learner_class for frame in self.viewer.frames))

    def action_toggle_pause(self) -> None:
        self.playback.toggle_pause()

    def action_change_speed(self, direction: int) -> None:
        self.playback.change_speed(direction)
        self.post_status()

    def action_step_forward(self) -> None:
        self.playback.step_forward()

    def action_step_back(self) -> None:
        self.playback.step_back()

    def action_finish_episode(self) -> None:
        self.playback.finish_episode()

    def action_rewind_episode(self) -> None:
        self.playback.rewind_episode()

    def action_ask_target(self) -> None:
        step, episode = ("backup", "iteration") if self.has_only_planners else ("step", "episode")
        hint = f"An {episode}, such as 50; or a {step}, such as {step} 2000."
        self.app.push_screen(Prompt("Go to", hint, partial(parse_seek_target, step_noun=step), self.playback.seek_to))

    def action_cycle_view(self, offset: int) -> None:
        self.viewer.cycle_view(offset)

    def action_cycle_metric(self) -> None:
        if self.curve_pane.display:
            self.viewer.cycle_metric()
        else:
            self.reveal_curve()

    def action_toggle_x_axis(self) -> None:
        self.viewer.toggle_x_axis()

    def action_move(self, row_offset: int, column_offset: int) -> None:
        self.viewer.move_selection(row_offset, column_offset)

    def action_follow_agent(self) -> None:
        self.viewer.select_state(None)

    def action_cycle_action(self) -> None:
        self.viewer.cycle_action()

    def action_change_zoom(self, offset: int) -> None:
        self.viewer.change_zoom(offset)

    def action_cycle_slice(self, offset: int) -> None:
        self.viewer.cycle_slice(offset)

    def action_ask_axes(self) -> None:
        choices = {
            f"axis {axes[0]} down, axis {axes[1]} across": partial(
                self.viewer.update_state, axes=axes, scroll_offset=(0, 0)
            )
            for axes in combinations(range(len(self.viewer.problem.world.shape)), 2)
        }
        self.app.push_screen(Menu("Axes on screen", choices))
