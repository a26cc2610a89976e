"""The Tic-tac-toe tab's panes: where each goes, and what it shows."""

from textual.geometry import Region
from textual.widget import Widget

from gridq.engine.analysis.backup import Backup
from gridq.engine.analysis.frame import Frame
from gridq.engine.core.numbers import format_compact
from gridq.engine.worlds.tictactoe import TicTacToe
from gridq.tui.controllers.agent_trainer import AgentTrainer
from gridq.tui.controllers.game import GameController
from gridq.tui.rendering.agent_decision import draw_decision
from gridq.tui.rendering.cell_buffer import CellBuffer, Span, wrap_spans
from gridq.tui.rendering.palette import BOLD, SERIES, Color
from gridq.tui.rendering.player_statistics import draw_player_statistics, draw_rate_chart
from gridq.tui.rendering.update import format_update
from gridq.tui.tabs.base import Placement
from gridq.tui.tabs.grid_text import format_backup_pane
from gridq.tui.tabs.tictactoe_layout import split_columns, stack_panes
from gridq.tui.widgets.board import BoardPane
from gridq.tui.widgets.canvas import Canvas
from gridq.tui.widgets.panes import PaneText, TextPane
from gridq.tui.widgets.settings_form import SettingsForm

_SIDE_PANE_HEIGHT = 8
_MIN_PROMPT_HEIGHT = 4
_MIN_ROOMY_HEIGHT = 40
_BACKUP_LINE_COUNT = 4


class GamePanes:
    def __init__(self, play: GameController, trainer: AgentTrainer) -> None:
        """Show the game of `play` and the agent of `trainer`."""
        self._play, self._trainer = play, trainer
        self.board_pane, self._prompt_pane = BoardPane(self._play), TextPane(self._get_prompt_text, "prompt")
        self._agent_pane, self._chart_pane = Canvas(self._draw_agent, "agent"), Canvas(self._draw_chart, "chart")
        self._values_pane = Canvas(lambda *size: draw_decision(self._play.get_decision(), *size), "values")
        self._update_pane = TextPane(self._get_update_text, "update")
        self.form = SettingsForm(
            [*(setting.name for setting in TicTacToe.parameters), "alpha", "gamma", "epsilon", "seed"]
        )
        self.shows_form = False

    @property
    def side_panes(self) -> list[Widget]:
        return [self._agent_pane, self._chart_pane, self.form, self._values_pane, self._update_pane, self._prompt_pane]

    def compute_placement(self, area: Region) -> Placement:
        """Return where each pane goes in `area`."""
        board, side = split_columns(area)
        is_roomy = area.height >= _MIN_ROOMY_HEIGHT
        prompt_height = max(self._prompt_pane.measure_height(side.width), _MIN_PROMPT_HEIGHT)
        heights: dict[Widget, int] = {self._prompt_pane: prompt_height}  # In order of priority.
        if self.shows_form:
            heights[self.form] = _SIDE_PANE_HEIGHT
        if self._play.updates or self._describe_backup():
            heights[self._update_pane] = self._update_pane.measure_height(side.width)
        if self._play.updates or self._play.shows_values:
            heights[self._values_pane] = 13 if is_roomy else 7
        heights |= {self._agent_pane: _SIDE_PANE_HEIGHT, self._chart_pane: _SIDE_PANE_HEIGHT}
        if is_roomy and self._values_pane not in heights:
            heights[self.form] = _SIDE_PANE_HEIGHT
        flexible_panes = self._chart_pane, self.form, self._values_pane
        return {self.board_pane: board, **stack_panes(side, self.side_panes, heights, flexible_panes)}

    def _get_prompt_text(self, width: int) -> PaneText:
        color = Color.ACCENT if self._play.message or self._play.game.result else Color.TEXT
        return PaneText((), wrap_spans(self._play.get_prompt(), width, color))

    def _describe_backup(self) -> Backup | None:
        """Return a planner's backup of the board whose values are shown."""
        statistics, decision = self._trainer.shown_statistics, self._play.get_decision()
        if not (self._play.shows_values and statistics and decision):
            return None
        return statistics.describe_backup(decision.board)

    def _get_update_text(self, width: int) -> PaneText:
        play = self._play
        if backup := self._describe_backup():
            frame = Frame(self._trainer.problem, backup=backup)
            return format_backup_pane(frame, width, _BACKUP_LINE_COUNT, names_state=False)
        if not (update := play.selected_update) or not (last := update.progress.last):
            return PaneText((), ())
        title = [
            Span(f"Q of cell {last.action}: {format_compact(last.old)} → ", Color.TEXT, BOLD),
            Span(format_compact(last.new), Color.ACCENT, BOLD),
        ]
        lines = format_update(update.progress, width)
        if play.game.truncate_moves(update.move_index).current_player == "X":
            lines = [*wrap_spans("Your move, with X and O swapped.", width, Color.DIM), *lines]
        return PaneText(title, lines, [Span(f"↑↓ update {play.update_index + 1} of {len(play.updates)}", Color.DIM)])

    def _draw_agent(self, width: int, height: int) -> CellBuffer:
        statistics, size = self._trainer.shown_statistics, (width - 2, height - 2)
        return (draw_player_statistics(statistics, *size) if statistics else CellBuffer(*size)).add_border("The agent")

    def _draw_chart(self, width: int, height: int) -> CellBuffer:
        title = [
            *(Span("% won ", Color.TEXT, BOLD), Span("W", SERIES[0], BOLD)),
            *(Span(" and lost ", Color.TEXT, BOLD), Span("L", SERIES[1], BOLD)),
        ]
        return draw_rate_chart(self._trainer.shown_statistics, width - 2, height - 2).add_border(
            title, [Span("iterations" if self._trainer.problem.learner_class.is_planner else "games", Color.DIM)]
        )
