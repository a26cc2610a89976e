"""The Tic-tac-toe tab: a game against an agent, and that agent's training."""

from textual.app import ComposeResult
from textual.geometry import Region
from textual.timer import Timer

from gridq.engine.api.run import Run
from gridq.engine.games.game import Game
from gridq.engine.games.statistics import PlayerStatistics
from gridq.engine.training.problem import Problem
from gridq.engine.training.timeline import Timeline
from gridq.engine.worlds.tictactoe import EMPTY_BOARD, TicTacToe, parse_board
from gridq.tui.controllers.agent_trainer import AgentTrainer, ExperimentFinished, GameLearned, HintReady
from gridq.tui.controllers.game import GameController
from gridq.tui.controllers.messages import FrameReady
from gridq.tui.controllers.recovery_store import RecoveryEntry
from gridq.tui.controllers.run_history import RunHistory, RunRestored
from gridq.tui.controllers.services import Services
from gridq.tui.controllers.worker import TrainingWorker
from gridq.tui.rendering.cell_buffer import Span, Spans
from gridq.tui.rendering.palette import BOLD, Color
from gridq.tui.screens.dialogs import Menu, Prompt
from gridq.tui.tabs import exports, plot_exports
from gridq.tui.tabs.base import Placement, Tab
from gridq.tui.tabs.tictactoe_keys import GAME_BINDINGS, GAME_HELP_TEXT
from gridq.tui.tabs.tictactoe_panes import GamePanes
from gridq.tui.widgets.board import BoardPane
from gridq.tui.widgets.settings_form import SettingsForm


class TicTacToeTab(Tab):
    HELP_TEXT = GAME_HELP_TEXT
    BINDINGS = [*GAME_BINDINGS]
    SCRIPT_MOVE_SECONDS = 0.7
    worker: TrainingWorker

    def __init__(
        self, services: Services, problem: Problem | None, timeline: Timeline[Run] | None, board: str | None
    ) -> None:
        """Play on a worker from `services` against the agent of `timeline`, or else a new one for `problem`.

        Given a `board`, the game begins there, and a new agent is trained first.
        """
        super().__init__()
        self.worker = TrainingWorker(services, self._capture_statistics, self.post_message)
        self.trainer = AgentTrainer(self.worker, problem or Problem(TicTacToe()))
        self.play = GameController(board, self._learn_from_game)
        self.panes = GamePanes(self.play, self.trainer)
        self.form = self.panes.form
        self._history = RunHistory()
        self._script_timer: Timer | None = None
        self.trainer.replace_agent(self.trainer.problem, timeline, trains_fully=bool(board))

    def compose(self) -> ComposeResult:
        yield from (self.panes.board_pane, *self.panes.side_panes)

    def open_problem(self, problem: Problem, timeline: Timeline[Run] | None) -> None:
        """Play against the agent of `timeline`, or else a new one for `problem`."""
        with self._history.keep_replaced_run(self.worker):
            self.trainer.replace_agent(problem, timeline)
        self._show_new_agent()

    def list_recovery_entries(self) -> list[RecoveryEntry]:
        snapshots = (cursor.snapshot for cursor in self.worker.cursors)
        return [RecoveryEntry(TicTacToe.kind, snapshot) for snapshot in snapshots if snapshot.run.updates]

    def _capture_statistics(self) -> PlayerStatistics:
        self.worker.cursors[0].update_snapshot()
        return self.trainer.capture_statistics()

    def _learn_from_game(self, game: Game) -> None:
        with self._history.keep_replaced_run(self.worker):
            self.trainer.learn_from_game(game)

    def _show_new_agent(self) -> None:
        self.play.is_learning &= not self.trainer.problem.learner_class.is_planner
        self.play.updates = ()
        previous, statistics = self.play.agent, self.trainer.shown_statistics
        self.play.agent = statistics.agent if statistics else None
        if (
            previous and previous.is_exact and not previous.table.problem.learner_class.is_planner
        ):  # Its game and its introduction would be false of another agent.
            self.play.start_game()
        if self.is_mounted:
            self.form.show_problem(self.trainer.problem)

    def _set_message(self, message: str) -> None:
        self.play.message = message
        self.redraw_panes()

    def _start_script(self) -> None:
        if self._script_timer:
            self._script_timer.stop()
        self._script_timer = self.set_interval(self.SCRIPT_MOVE_SECONDS, self._play_script_move)
        self.redraw_panes()

    def _play_script_move(self) -> None:
        self.play.play_script_move()
        self.redraw_panes()
        if not self.play.script and self._script_timer:
            self._script_timer.stop()

    def compute_placement(self, area: Region) -> Placement:
        return self.panes.compute_placement(area)

    def get_status(self) -> Spans:
        if self.trainer.statistics is None:
            return [Span("starting", Color.ACCENT)]
        return [] if self.worker.is_paused else [Span("training", Color.SUCCESS, BOLD)]

    # Messages

    def on_mount(self) -> None:
        self.call_after_paint(self._show_new_agent)

    def on_focus(self) -> None:
        self.panes.shows_form = False
        self.arrange_panes()

    def on_frame_ready(self, message: FrameReady) -> None:
        if self.trainer.accept_statistics(message.frame) and not self.trainer.experiment_statistics:
            self.play.agent = message.frame.agent
            self.play.play_agent_turn()
            self.redraw_panes()
        self.worker.acknowledge_frame()

    def on_board_pane_cell_pressed(self, message: BoardPane.CellPressed) -> None:
        self.action_play_cell(message.cell)

    def on_settings_form_changed(self, message: SettingsForm.Changed) -> None:
        with self._history.keep_replaced_run(self.worker):
            self.trainer.apply_setting(message.setting_name, message.value)
        self._show_new_agent()
        self._set_message("Press t to train with the new settings.")

    def on_run_restored(self, message: RunRestored) -> None:
        self.trainer.problem, self.trainer.statistics = message.problem, None
        self.trainer.end_experiment()
        self.worker.request_frame()
        self._show_new_agent()
        self._set_message("")

    def on_hint_ready(self, message: HintReady) -> None:
        self.play.hint_cells = message.cells if message.game is self.play.game else ()
        self.redraw_panes()

    def on_game_learned(self, message: GameLearned) -> None:
        if message.game is self.play.game:
            self.play.updates = message.updates
            self.redraw_panes()

    def on_experiment_finished(self, message: ExperimentFinished) -> None:
        if (loss_reward := self.trainer.experiment_loss_reward) is None:
            return  # Another action has ended it meanwhile.
        rates = {reward: statistics.rates["second"] for reward, statistics in message.statistics.items()}
        results = "; ".join(
            f"at {reward} wins {each.win:.1%} and loses {each.loss:.2%}" for reward, each in rates.items()
        )
        hint = "watch it block, and walk into a fork" if rates[loss_reward].loss else "try to beat it"
        introduction = f"This is the {loss_reward} agent: {hint}."
        text = f"Moving second, the exact best play for a loss {results}. {introduction} Press e for the other."
        self.trainer.experiment_statistics = message.statistics[loss_reward]
        problem = message.statistics[loss_reward].agent.table.problem
        self.form.show_problem(problem.with_changes(algo=self.trainer.problem.settings.algo))
        self.play.agent, self.play.first_player = message.statistics[loss_reward].agent, "X"
        self.play.start_game()
        self.play.demonstrate_loss(self.play.agent, ["second"], text)
        self._start_script()

    # Actions

    def action_play_cell(self, cell: int | None = None) -> None:
        self.play.play_cell(cell)
        self.redraw_panes()

    def action_move(self, row_offset: int, column_offset: int) -> None:
        self.play.move_cursor(row_offset, column_offset)
        self.redraw_panes()

    def action_start_game(self) -> None:
        self.play.start_game()
        self.redraw_panes()

    def action_switch_first_player(self) -> None:
        self.play.switch_first_player()
        self.redraw_panes()

    def action_undo_move(self) -> None:
        if self.play.is_game_learned:
            self.trainer.undo_learning()
        self.play.undo_move()
        self.redraw_panes()

    def action_toggle_learning(self) -> None:
        if (algorithm := self.trainer.problem.learner_class).is_planner and not self.play.is_learning:
            self._set_message(f"{algorithm.title} computes from the rules, so it learns nothing from a game.")
            return
        if self.trainer.experiment_loss_reward is not None:  # An exact agent has no run to update.
            self.trainer.end_experiment()
            self._show_new_agent()
            self.play.start_game()
        self.play.toggle_learning()
        self.redraw_panes()

    def action_toggle_values(self) -> None:
        self.play.shows_values = not self.play.shows_values
        self.redraw_panes()

    def action_request_hint(self) -> None:
        if not self.play.game.result and self.play.game.current_player == "X":
            self.trainer.request_hint(self.play.game)

    def action_ask_board(self) -> None:
        def start_from_board(board: str) -> None:
            self.play.shows_values = True
            self.play.start_game(Game.from_board(board))
            self.redraw_panes()

        hint = "Nine of . X O by rows, such as X.. .O. ..X; the agent is O, and moves if it is its turn."
        self.app.push_screen(Prompt("Position", hint, parse_board, start_from_board, self.play.game.board))

    def action_demonstrate_loss(self) -> None:
        if agent := self.play.agent:
            self.worker.is_paused = True
            self.play.demonstrate_loss(
                agent, ("second", "first") if self.play.first_player == "X" else ("first", "second")
            )
            self._start_script()

    def action_toggle_training(self) -> None:
        self.trainer.end_experiment()
        self._show_new_agent()
        if self.trainer.statistics and self.trainer.statistics.has_converged and self.worker.is_paused:
            self._set_message("It has learned all that it can. Press r to forget, and t to watch it learn again.")
            return
        self.worker.is_paused = not self.worker.is_paused
        self.worker.request_frame()
        self._set_message("")

    def action_change_strength(self, direction: int) -> None:
        self.trainer.change_strength(direction)
        self._show_new_agent()

    def action_reset_agent(self) -> None:
        with self._history.keep_replaced_run(self.worker):
            self.trainer.reset_agent()
        self._show_new_agent()

    def action_restore_run(self) -> None:
        self.worker.is_paused = True
        self.worker.submit_task(lambda: self._history.restore_run(self.worker))

    def action_start_experiment(self) -> None:
        self.play.is_learning = False
        self.trainer.start_experiment()

    def action_edit_settings(self) -> None:
        self.panes.shows_form = True
        self.arrange_panes()
        self.call_after_refresh(self.form.focus_first_field)

    def action_ask_export(self) -> None:
        choices, decision = exports.list_screen_exports(self), self.play.get_decision()
        if agent := decision.agent if decision else self.play.agent:
            board = decision.board if decision else EMPTY_BOARD
            choices = plot_exports.list_game_plots(self, self.worker, agent.table, board) | choices
        self.app.push_screen(Menu("Export", choices))

    def action_save_agent(self) -> None:
        exports.ask_save_run(self, self.worker, self.trainer.problem.world)
