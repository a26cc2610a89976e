"""The app: the tabs between two bars, and routing to them what the user opens."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from textual.app import App, ComposeResult, SystemCommand
from textual.binding import Binding
from textual.driver import Driver
from textual.screen import Screen
from textual.widgets import ContentSwitcher

from gridq.engine.catalog import LOADED_FILES, get_algorithm
from gridq.engine.core.errors import InputError
from gridq.engine.experiments.budget import Budget
from gridq.engine.formats.loader import list_bundled_maps, load
from gridq.engine.training.problem import Problem
from gridq.tui.controllers.learner_monitor import MIN_STUCK_SECONDS, LearnerMonitor, LearnerReloaded, LoadLearners
from gridq.tui.controllers.messages import OpenProblem
from gridq.tui.controllers.recovery import CopyFailed, CopyFound, RecoveryWriter
from gridq.tui.controllers.recovery_store import RecoveryEntry
from gridq.tui.controllers.services import Services, ThreadGroup, freeze_heap
from gridq.tui.controllers.workspace import Session, Workspace
from gridq.tui.file_opener import FileOpener, SessionChosen
from gridq.tui.launch_options import DEFAULT_MAP, LaunchOptions, TabName, is_game
from gridq.tui.rendering.cell_buffer import Span
from gridq.tui.rendering.palette import BOLD, Color
from gridq.tui.screens.dialogs import Callback, Menu
from gridq.tui.tabs.base import Tab
from gridq.tui.tabs.grid import GridTab
from gridq.tui.terminal.rate_limiter import RateLimiter
from gridq.tui.widgets.bars import KeyBar, TabBar, TabStatus
from gridq.tui.widgets.themes import THEMES
lazy from gridq.tui.screens.commands import CommandSearch
lazy from gridq.tui.screens.help import HelpScreen
lazy from gridq.tui.tabs.commands import list_commands, list_documented_bindings
lazy from gridq.tui.tabs.compare import CompareTab
lazy from gridq.tui.tabs.figures import FiguresTab
lazy from gridq.tui.tabs.lessons import LessonsTab
lazy from gridq.tui.tabs.sweep import SweepTab
lazy from gridq.tui.tabs.tictactoe import TicTacToeTab

_CLEAR_SCREEN = "\x1b[2J"


class GridqApp(App[None], inherit_bindings=False):
    TITLE = "gridq"
    CSS_PATH = "app.tcss"
    AUTO_FOCUS = None
    ALLOW_SELECT = False  # Textual crashes selecting a notification, which the first click has removed.
    BINDINGS = [
        Binding(
            "right_square_bracket",
            "cycle_tab(1)",
            "tabs",
            key_display="[ ]",
            tooltip="Next or previous tab; also F2 to F7, or a click",
        ),
        Binding("left_square_bracket", "cycle_tab(-1)", show=False),
        *(
            Binding(f"f{number}", f"show_tab('{name}')", show=False, priority=True)
            for number, name in enumerate(TabName, 2)
        ),
        Binding("P", "toggle_presenting", "present", tooltip="Present: the world fills the terminal; again to go back"),
        Binding("p", "ask_panes", "panes", tooltip="Maximize or hide a pane"),
        Binding("ctrl+p", "command_palette", "commands", priority=True, tooltip="Search all commands"),
        Binding("ctrl+o", "ask_recovery", show=False, tooltip="Recover unsaved work; after a crash or a hang-up"),
        Binding("K", "stop_learner", show=False, tooltip="Stop your own learner, if it is stuck"),
        Binding("ctrl+t", "switch_theme", show=False, tooltip="Light or dark theme"),
        Binding("ctrl+l", "repaint", show=False, priority=True, tooltip="Repaint the screen"),
        Binding("question_mark,f1", "help", "help", priority=True, tooltip="Help"),
        Binding("q,ctrl+c,ctrl+q", "quit", "quit", key_display="q", priority=True, tooltip="Quit"),
    ]

    def __init__(self, options: LaunchOptions, driver: type[Driver] | None = None, is_monochrome: bool = False) -> None:
        """Open as `options` specify, with Textual's `driver`, and in the terminal's own colors if `is_monochrome`."""
        super().__init__(driver_class=driver, ansi_color=is_monochrome)
        self.animation_level = "none"
        self._options = options
        self.rate_limiter, self.threads = RateLimiter(options.kilobits_per_second), ThreadGroup()
        self._services = Services(self.threads, self.rate_limiter)
        self._monitor = LearnerMonitor(self.threads, self.post_message)
        if options.problem is None or options.opens_game:
            self.workspace = Workspace(Problem(replace(load(list_bundled_maps()[DEFAULT_MAP]), name=DEFAULT_MAP)))
        else:
            self.workspace = Workspace(options.problem, options.timeline)
        self.tab_name = options.first_tab_name
        self.tabs: dict[TabName, Tab] = {}
        """Each is created when it is first shown."""
        self._recovery, self._has_user_quit = RecoveryWriter(self._list_recovery_entries, self.post_message), False
        self.opener = FileOpener(self, lambda: self.tab, self.workspace, self.threads, self._recovery)
        self._tab_bar, self._key_bar = TabBar(list(TabName), self._get_tab_status), KeyBar()
        self._tab_bar.display = self._key_bar.display = not options.is_presenting
        for theme in THEMES.values():
            self.register_theme(theme)
        self.theme = self._styled_theme = THEMES[options.theme].name
        self.stylesheet.set_variables(self.get_css_variables())

    def compose(self) -> ComposeResult:
        if LOADED_FILES or (self._options.problem and self._options.problem.learner_class.is_custom):
            self._monitor.start_watching()
        self._switcher = ContentSwitcher(self._create_tab(self.tab_name), initial=self.tab_name.name)
        yield from (self._tab_bar, self._switcher, self._key_bar)

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return THEMES["dark"].variables

    def refresh_css(self, animate: bool = True) -> None:
        """Parse and apply the rules again, but only for another theme. Textual also asks for this at start-up."""
        if self.theme != self._styled_theme:
            self._styled_theme = self.theme
            super().refresh_css(animate)

    def on_mount(self) -> None:
        self.tab.focus()
        self.theme_changed_signal.subscribe(self, self._redraw_all)
        if self._options.ambiguous_map:
            self.opener.open_file(*self._options.ambiguous_map)
        elif self._options.problem is None and self.tab_name is TabName.GRID:
            self.action_pick_map()
        self.call_after_refresh(self.call_after_refresh, self._finish_startup)

    def _finish_startup(self) -> None:
        freeze_heap("first frame")
        self.threads.start_thread(self._recovery.run_loop)

    def on_unmount(self) -> None:
        self._recovery.stop_loop()
        self._monitor.close()

    def _redraw_all(self, _: object) -> None:
        self.tab.redraw_panes()
        self._key_bar.redraw_content()

    def clear_notifications(self) -> None:
        super().clear_notifications()
        for screen in self.screen_stack:
            screen.query("ToastHolder").remove()  # Textual leaves them, and each would displace the next toast.

    def on_resize(self) -> None:
        self.action_repaint()  # A terminal may scroll, crop or reflow its contents.

    def action_repaint(self) -> None:
        if self._driver:
            self._driver.write(_CLEAR_SCREEN)
        self.refresh()

    def action_switch_theme(self) -> None:
        self.theme = THEMES["light" if self.current_theme.dark else "dark"].name

    def action_toggle_presenting(self) -> None:
        is_presenting = self._tab_bar.display
        self._tab_bar.display = self._key_bar.display = not is_presenting
        for tab in self.tabs.values():
            tab.is_presenting = is_presenting
        self.tab.focus()
        self.tab.redraw_panes()

    def action_ask_panes(self) -> None:
        self.push_screen(Menu("Panes", self.tab.list_pane_commands()))

    # Tabs

    @property
    def tab(self) -> Tab:
        return self.tabs[self.tab_name]

    def _create_tab(self, name: TabName) -> Tab:
        options, services = self._options, self._services
        tab: Tab
        match name:
            case TabName.GRID:
                tab = GridTab(services, self.workspace)
                tab.worker.is_paused = options.is_paused
                tab.set_speed(options.speed)
            case TabName.COMPARE:
                tab = CompareTab(services, self.workspace)
            case TabName.SWEEP:
                tab = SweepTab(services, self.workspace)
            case TabName.GAME:
                problem, timeline = (options.problem, options.timeline) if options.opens_game else (None, None)
                tab = TicTacToeTab(services, problem, timeline, options.board)
            case TabName.LESSONS:
                tab = LessonsTab(services, options.lesson)
            case TabName.FIGURES:
                tab = FiguresTab(services, options.figure)
        tab.id, tab.is_presenting, self.tabs[name] = name.name, not self._tab_bar.display, tab
        return tab

    def show_tab(self, name: TabName) -> Tab:
        """Switch to the tab called `name`, and return it."""
        if name not in self.tabs:
            self._switcher.mount(self._create_tab(name))
        self.tab.set_active(False)
        self.tab_name, self._switcher.current = name, name.name
        self.tab.set_active(True)
        self.tab.focus()
        self._tab_bar.redraw_content()
        return self.tab

    def _get_tab_status(self) -> TabStatus:
        status = self.tab.get_status()
        if seconds := self._monitor.stuck_seconds:
            status = Span(f"stuck {seconds} s", Color.ERROR, BOLD), Span("  K stops")
        return TabStatus(self.tab_name, self.tab.get_subtitle(), status)

    def on_tab_status_changed(self) -> None:
        self._tab_bar.redraw_content()

    def on_tab_bar_selected(self, message: TabBar.Selected) -> None:
        self.action_show_tab(message.tab_name)

    def action_show_tab(self, name: str) -> None:
        self.show_tab(TabName(name))

    def action_cycle_tab(self, offset: int) -> None:
        names = list(TabName)
        self.show_tab(names[(names.index(self.tab_name) + offset) % len(names)])

    # Users' learners

    def on_load_learners(self, message: LoadLearners) -> None:
        def report_result(error: InputError | None) -> None:
            self.call_later(partial(self.tab.notify_user, error, is_error=True) if error else message.on_loaded)

        self._monitor.load_files(message.paths, report_result)

    def on_learner_reloaded(self, message: LearnerReloaded) -> None:
        self.clear_notifications()
        if message.error:
            self.tab.notify_user(f"Not reloaded: {message.error}", is_error=True)
            return
        self.tab.notify_user(
            " ".join([f"Reloaded {message.name}.", *getattr(get_algorithm(message.name), "notes", ())])
        )
        for tab in self.tabs.values():
            tab.handle_reload()

    def on_stuck_time_changed(self) -> None:
        if self._monitor.stuck_seconds == MIN_STUCK_SECONDS and not self._tab_bar.display:
            self.tab.notify_user("Your learner has not returned from a step. K stops it.")
        self._tab_bar.redraw_content()

    def action_stop_learner(self) -> None:
        self._monitor.stop_learner("stopped by K", only_if_stuck=True)

    # Help, commands and quitting

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "stop_learner":
            return self._monitor.is_watching
        return len(self.screen_stack) == 1 or action not in ("help", "show_tab", "command_palette", "ask_panes")

    def action_help(self) -> None:
        bindings = [active.binding for active in list_documented_bindings(self)]
        self.push_screen(HelpScreen(self.tab.get_help_text(), bindings))

    def action_command_palette(self) -> None:
        self.push_screen(CommandSearch())

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        return list_commands(self.tab, {f"Go to {name}": partial(self.action_show_tab, name) for name in TabName})

    async def action_quit(self) -> None:
        unsaved_names = [name for name, session in self.workspace.sessions.items() if session.has_unsaved_edits]
        if not unsaved_names or self.screen.name == "quit":
            self._quit_cleanly()
            return
        choices: dict[str, Callback] = {
            "Go back, to save them with ctrl+s in the editor": lambda: None,
            "Quit and lose them": self._quit_cleanly,
        }
        self.push_screen(Menu("Edits are not saved", choices, ", ".join(unsaved_names), name="quit"))

    def _quit_cleanly(self) -> None:
        self._has_user_quit = True
        self.exit()

    def finish_writes(self) -> bool:
        """Complete the pending saves, and return whether a recovery copy remains. Any thread may call this at exit.

        The copy is deleted only if the user quit, and every save succeeded.
        """
        try:
            if self._has_user_quit:
                self.threads.wait_for_writes()
                self._recovery.close(keeps_copy=False)
        finally:
            has_copy = self._recovery.close(keeps_copy=True)
        self.threads.wait_for_writes()
        return has_copy

    # Recovery

    def _list_recovery_entries(self) -> list[RecoveryEntry]:
        """The last entry is the one to show after recovering."""
        map_entries = self.workspace.list_recovery_entries()
        game_entries = [*tab.list_recovery_entries() for tab in self.tabs.copy().values()]
        return map_entries + game_entries if self.tab_name is TabName.GAME else game_entries + map_entries

    def on_copy_found(self, message: CopyFound) -> None:
        self.tab.notify_user(f"gridq ended with unsaved work: {message.summary.description}. ctrl+o recovers it.")

    def on_copy_failed(self, message: CopyFailed) -> None:
        self.tab.notify_user(f"No recovery copy can be kept: {message.error}")

    def action_ask_recovery(self) -> None:
        self.opener.ask_recovery()

    # Opening maps and runs

    def action_pick_map(self) -> None:
        self.opener.ask_map()

    def on_session_chosen(self, message: SessionChosen) -> None:
        self._show_session(message.session)

    def on_game_chosen(self) -> None:
        self.show_tab(TabName.GAME)

    def _show_session(self, session: Session) -> GridTab:
        tab = self.show_tab(TabName.GRID)
        assert isinstance(tab, GridTab)
        tab.open_session(session)
        return tab

    def on_open_problem(self, message: OpenProblem) -> None:
        if is_game(message.problem):
            game_tab = self.show_tab(TabName.GAME)
            assert isinstance(game_tab, TicTacToeTab)
            game_tab.open_problem(message.problem, message.timeline)
            return
        session = self.workspace.add_session(message.problem, message.name, message.timeline)
        if message.has_unsaved_edits:
            session.saved_world = None
        tab = self._show_session(session)
        if message.seek_step is not None:
            tab.playback.seek_to(Budget(updates=message.seek_step))
        if message.opens_editor:
            self.call_after_refresh(tab.action_open_editor)
