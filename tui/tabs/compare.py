"""The Compare tab: the Grid tab's world under two to four settings, or at up to four points of its run."""

from dataclasses import replace
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.geometry import Region
from textual.widgets import Input, Label

from gridq.engine.analysis.frame import FrameRequest
from gridq.engine.analysis.metrics.values import CorrectActionShare
from gridq.engine.catalog import get_algorithm
from gridq.engine.core.errors import InputError
from gridq.engine.experiments.comparison import MAX_PANEL_COUNT, create_panels, varies_only_budget
from gridq.engine.experiments.shared_experience import align_panels, get_unshareable_reason
from gridq.engine.experiments.variations import (
    format_label,
    list_varied_algorithms,
    parse_variations,
    replace_algorithms,
)
from gridq.engine.formats.loader import list_bundled_maps, load
from gridq.engine.training.problem import Problem
from gridq.engine.training.switching import find_unsuitable_reason, refresh_learner
from gridq.tui.controllers.services import Services
from gridq.tui.controllers.workspace import Workspace
from gridq.tui.screens.algorithm_picker import AlgorithmPicker
from gridq.tui.screens.dialogs import Callback, Menu
from gridq.tui.tabs.base import Placement
from gridq.tui.tabs.gallery import DRIVING_BINDINGS, GALLERY_BINDINGS, SECONDARY_BINDINGS, GalleryTab
from gridq.tui.tabs.run_tab import PLAYBACK_BINDINGS, VIEW_BINDINGS
from gridq.tui.widgets.inputs import TextField

_DEFAULT_QUERY = "alpha=0.1,1"
_PRESETS = {
    "Two step sizes": _DEFAULT_QUERY,
    "Monte Carlo against TD": "algo=mc,td alpha=0.05",
    "Q-learning against SARSA": "algo=q,sarsa alpha=0.5",
    "Planning against learning": "algo=value-iteration,q",
    "Value against policy iteration": "algo=value-iteration,policy-iteration",
    "With noise and without": "noise=0,0.3",
    "Little exploring and much": "epsilon=0.05,0.8",
    "Near-sighted and far-sighted": "gamma=0.2,0.95",
    "Three snapshots of the Grid tab's run": "episodes=1,50,200",
}
_SHARED_MAP = "dyna-maze"
_SHARED_QUERY = "algo=sarsa,n-step-sarsa,sarsa-lambda,dyna-q episodes=1"
_SHARED_SETTINGS = frozendict({"alpha": 1, "n_steps": 5, "lambda": 0.9, "planning_steps": 5000})
"""Dyna-Q learns nothing until the last step pays, so it needs that many updates to fill the map."""


class CompareTab(GalleryTab):
    HELP_TEXT = (
        "The Grid tab's world and settings, run two to four ways in step, on one colour scale and one chart. Type "
        "settings with their values, such as alpha=0.1,0.5; several are crossed. Values for episodes or steps alone "
        "show snapshots of the Grid tab's own run. With e, all the runs learn from the first one's episodes, or from "
        "one that you walk with h."
    )
    BINDINGS = [
        Binding("s", "edit_query", "choose", tooltip="Type what to compare"),
        Binding("i", "ask_preset", "ideas", tooltip="Pick from some telling comparisons"),
        Binding("A", "pick_algorithms", "algorithms", tooltip="Choose the algorithms to compare"),
        Binding("e", "toggle_sharing", "same episodes", tooltip="Let all learn from the same episodes; or each alone"),
        Binding("escape", "leave_query", show=False),
        *VIEW_BINDINGS,
        *PLAYBACK_BINDINGS,
        *DRIVING_BINDINGS,
        *GALLERY_BINDINGS,
        *SECONDARY_BINDINGS,
    ]

    def __init__(self, services: Services, workspace: Workspace) -> None:
        """Compare variants of the current session of `workspace`, on a worker from `services`."""
        super().__init__(services)
        self._workspace, self._query_field = workspace, TextField()
        self._query_bar = Container(Label("Compare"), self._query_field, classes="query-bar")
        self._start_default_comparison()

    def compose(self) -> ComposeResult:
        yield from (self._query_bar, self.notes_pane, self.gallery_pane, self.curve_pane)

    def compute_placement(self, area: Region) -> Placement:
        query_bar, rest = area.split_horizontal(1)
        return {self._query_bar: query_bar} | self.divide_region(rest)

    def get_subtitle(self) -> str:
        return self._base_problem.world.title or self._base_problem.world.name

    @property
    def can_drive(self) -> bool:
        return not self.has_only_planners

    def set_active(self, is_active: bool) -> None:
        super().set_active(is_active)
        problem = self._workspace.current.problem
        if not is_active or problem is self._grid_problem:
            return
        if self.comparison.shares_episodes and any(problem is frame.problem for frame in self.viewer.frames):
            return  # The Grid tab has opened one of these runs, and an episode walked by hand must not be lost.
        try:
            self._start_comparison(problem, self._query, self.comparison.shares_episodes)
        except InputError:  # The query may not suit the new world.
            self._start_default_comparison()

    def handle_reload(self) -> None:
        if any(refresh_learner(panel.problem) is not panel.problem for panel in self.comparison.panels):
            self._submit_query(self._base_problem, self._query, self.comparison.shares_episodes, takes_focus=False)

    def _start_default_comparison(self) -> None:
        problem = self._workspace.current.problem
        query = "in_place=no,yes" if problem.learner_class.is_planner else _DEFAULT_QUERY
        self._start_comparison(problem, query, shares_episodes=False)

    def _start_comparison(self, base: Problem, query: str, shares_episodes: bool) -> None:
        """An InputError leaves the comparison as it was."""
        session, variations = self._workspace.current, parse_variations([query])
        base = refresh_learner(base)
        panels, request = create_panels(base.without_budget(), variations), FrameRequest(self.viewer.request.view)
        shows_snapshots = varies_only_budget(variations)
        if shares_episodes and not shows_snapshots:
            # The curves of steps and return would be the same for all.
            self.comparison.start_shared_panels(align_panels(panels), request._replace(metric=CorrectActionShare.name))
        elif shares_episodes and not self.comparison.shares_episodes:
            raise InputError("these are snapshots of one run, so they already share its episodes")
        else:
            source = session.cursor if shows_snapshots and base is session.problem else None
            self.comparison.start_panels(panels, request, source)
        self._base_problem, self._grid_problem, self.driver = base, session.problem, None
        self._query = self._query_field.value = query
        self.handle_view_change()

    def _submit_query(self, base: Problem, query: str, shares_episodes: bool, takes_focus: bool = True) -> bool:
        """Return whether the comparison has started. If so and it `takes_focus`, keys go to the tab again."""
        try:
            self._start_comparison(base, query, shares_episodes)
        except InputError as error:
            self.notify_user(error.cause, is_error=True)
            return False
        if takes_focus:
            self.focus()
        return True

    def _start_shared_preset(self, is_driven: bool) -> None:
        world = replace(load(list_bundled_maps()[_SHARED_MAP]), name=_SHARED_MAP)
        self.prefers_chart, self.viewer.request = False, FrameRequest()
        self._submit_query(Problem(world, _SHARED_SETTINGS), _SHARED_QUERY, shares_episodes=True)
        self.notify_user(f"{world.title}, with {format_label(self._base_problem, _SHARED_SETTINGS, ', ')}.")
        if is_driven:
            self.start_driving(rewinds=True)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        submit = partial(self._submit_query, self._base_problem, event.value, self.comparison.shares_episodes)
        if not self.defer_until_loaded(event.value, submit):
            submit()

    def action_edit_query(self) -> None:
        self._query_field.focus()

    def action_leave_query(self) -> None:
        self.focus()

    def action_toggle_sharing(self) -> None:
        self._submit_query(self._base_problem, self._query, not self.comparison.shares_episodes)

    def action_toggle_driving(self) -> None:
        if self.comparison.shares_episodes:
            super().action_toggle_driving()
        elif self._submit_query(self._base_problem, self._query, shares_episodes=True):
            self.start_driving(rewinds=True)

    def action_pick_algorithms(self) -> None:
        base, shares_episodes = self._base_problem, self.comparison.shares_episodes

        def find_reason(name: str) -> str | None:
            reason = get_unshareable_reason(get_algorithm(name)) if shares_episodes else None
            return reason or find_unsuitable_reason(base, name)

        def compare_algorithms(names: list[str]) -> None:
            self._submit_query(base, replace_algorithms(base, self._query, names), shares_episodes)

        marked_names = list_varied_algorithms(base, self._query)
        self.app.push_screen(AlgorithmPicker(marked_names, find_reason, compare_algorithms, MAX_PANEL_COUNT))

    def action_ask_preset(self) -> None:
        base = self._workspace.current.problem
        choices: dict[str, Callback] = {
            f"{title:<37}{query}": partial(self._submit_query, base, query, shares_episodes=False)
            for title, query in _PRESETS.items()
        }
        for title, is_driven in (("One episode, four algorithms", False), ("The same, walked by hand", True)):
            choices[f"{title:<37}on {_SHARED_MAP}"] = partial(self._start_shared_preset, is_driven)
        self.app.push_screen(Menu("Compare", choices))
