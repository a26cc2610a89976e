"""Training the tic-tac-toe agent that the user plays against."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from textual.message import Message

from gridq.engine.api.run import Run
from gridq.engine.catalog import SETTINGS
from gridq.engine.experiments.budget import UNLIMITED, Budget, get_budget_names, get_step_limit, train_to_budget
from gridq.engine.games.agent import create_exact_agent, create_minimax_agent
from gridq.engine.games.game import Game
from gridq.engine.games.statistics import PlayerStatistics, get_strength_counts
from gridq.engine.games.teaching import MoveUpdate, learn_from_game
from gridq.engine.training.problem import Problem
from gridq.engine.training.timeline import Timeline
from gridq.tui.controllers.cursor import RunCursor
from gridq.tui.controllers.worker import TrainingWorker

_EXPERIMENT_LOSS_REWARDS = (-1, -10)
_MAX_CHECKPOINT_COUNT = 48


@dataclass
class HintReady(Message, bubble=False):
    game: Game
    cells: Sequence[int]


@dataclass
class GameLearned(Message, bubble=False):
    game: Game
    updates: Sequence[MoveUpdate]


@dataclass
class ExperimentFinished(Message, bubble=False):
    statistics: dict[int, PlayerStatistics]
    """By the reward for a loss."""


class AgentTrainer:
    def __init__(self, worker: TrainingWorker, problem: Problem) -> None:
        """Train on `worker`. `problem` is shown until `replace_agent` is called."""
        self._worker, self.problem = worker, problem
        self.statistics: PlayerStatistics | None = None
        self.experiment_loss_reward: int | None = None
        self.experiment_statistics: PlayerStatistics | None = None
        self._backup: tuple[Timeline[Run], int] | None = None
        """The timeline before the last game that was learned from, and the step count after. Only for the worker."""

    @property
    def _timeline(self) -> Timeline[Run]:
        return self._worker.cursors[0].timeline

    def replace_agent(
        self, problem: Problem, timeline: Timeline[Run] | None = None, trains_fully: bool = False
    ) -> None:
        """Use the agent of `timeline`, or else a new one for `problem`.

        A new one trains for the problem's budget; with none, only if `trains_fully`.
        """
        self.problem, self.statistics, self._worker.is_paused = problem, None, True
        self.end_experiment()

        def start_run() -> None:
            self._worker.cursors = [RunCursor(timeline or _create_timeline(problem))]
            if timeline is None and (trains_fully or Budget.from_problem(problem) != UNLIMITED):
                train_to_budget(self._timeline.run, self._timeline)

        self._worker.submit_task(start_run)

    def reset_agent(self, **changes: Any) -> None:
        """Replace the agent with an untrained one, with `changes` to its settings."""
        self.replace_agent(self.problem.with_changes(**changes).without_budget())

    def capture_statistics(self) -> PlayerStatistics:
        """Return the agent's statistics, and pause once training is complete. Runs on the worker."""
        statistics = PlayerStatistics.from_timeline(self._timeline)
        # The speed grows with the step count, so that the first games can be followed and the last take no time.
        self._worker.speed = max(1000, 2 * statistics.step_count)
        if statistics.has_converged or statistics.step_count > get_step_limit(self._timeline.run.problem):
            self._worker.is_paused = True
        return statistics

    def accept_statistics(self, statistics: PlayerStatistics) -> bool:
        """Store `statistics` and return True, unless they are of an agent that has since been replaced."""
        if self.statistics or statistics.agent.table.problem.overrides == self.problem.overrides:
            self.statistics = statistics
        return self.statistics is statistics

    def apply_setting(self, name: str, value: Any) -> None:
        """Set `name` to `value`, keeping what was learned where that is possible."""
        self.end_experiment()
        if SETTINGS[name].requires_restart or not self.statistics or not self.statistics.game_count:
            self.reset_agent(**{name: value})
        else:
            self.problem = self.problem.with_changes(**{name: value}).without_budget()
            self._worker.submit_task(lambda: self._timeline.change(**{name: value}))

    def change_strength(self, direction: int) -> None:
        """Train or rewind to the next level of strength in `direction`, 1 or -1."""

        def seek_level() -> None:
            timeline = self._timeline
            counts = [
                count
                for count in get_strength_counts(timeline.run.problem)[::direction]
                if direction * count > direction * timeline.run.episodes
            ]
            if counts:
                timeline.go_to(episodes=counts[0])
            elif direction > 0:
                timeline.change(**dict.fromkeys(get_budget_names(timeline.run.problem)))
                train_to_budget(timeline.run, timeline)

        self.end_experiment()
        self._worker.is_paused = True
        self._worker.submit_task(seek_level)

    def learn_from_game(self, game: Game) -> None:
        """Update the agent from the finished `game`, and post `GameLearned`."""

        def apply_updates() -> None:
            original = self._timeline.copy()
            updates = learn_from_game(self._timeline, game)
            self._backup = original, self._timeline.run.updates
            self._worker.post_message(GameLearned(game, updates))

        self._worker.submit_task(apply_updates)

    def undo_learning(self) -> None:
        """Discard the updates of the last `learn_from_game`, unless the agent has trained or changed since."""

        def restore_backup() -> None:
            if self._backup:
                (original, step_count), run, self._backup = self._backup, self._timeline.run, None
                if run.problem is original.run.problem and run.updates == step_count:
                    self._worker.cursors = [RunCursor(original)]  # After a rewind, training would replay them.

        self._worker.submit_task(restore_backup)

    def request_hint(self, game: Game) -> None:
        """Post `HintReady` with the moves of perfect play in `game`."""
        worker = self._worker
        worker.submit_task(
            lambda: worker.post_message(HintReady(game, create_minimax_agent().get_greedy_moves(game.normalized_board)))
        )

    def start_experiment(self) -> None:
        """Solve the game for each loss reward, and post `ExperimentFinished`. Each call shows the other agent."""
        self._worker.is_paused = True
        first, second = _EXPERIMENT_LOSS_REWARDS
        self.experiment_loss_reward = second if self.experiment_loss_reward == first else first

        def solve_agents() -> None:
            agents = {reward: create_exact_agent(loss_reward=reward) for reward in _EXPERIMENT_LOSS_REWARDS}
            self._worker.post_message(
                ExperimentFinished({reward: PlayerStatistics.from_exact_agent(each) for reward, each in agents.items()})
            )

        self._worker.submit_task(solve_agents)

    def end_experiment(self) -> None:
        self.experiment_loss_reward = self.experiment_statistics = None

    @property
    def shown_statistics(self) -> PlayerStatistics | None:
        """Those of the agent on the board: the experiment's while that lasts, and otherwise the trained one's."""
        return self.experiment_statistics or self.statistics


def _create_timeline(problem: Problem) -> Timeline[Run]:
    return Timeline(Run(problem), max_checkpoint_count=_MAX_CHECKPOINT_COUNT)
