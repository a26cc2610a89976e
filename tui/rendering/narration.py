"""One line on where a run stands. It depends only on the frame, so it stays true through a rewind."""

from enum import Enum, auto

from gridq.engine.analysis import planning
from gridq.engine.analysis.convergence import Verdict
from gridq.engine.analysis.frame import Frame
from gridq.engine.analysis.mechanisms.model import LearnedModel
from gridq.engine.analysis.mechanisms.steps import Episode, Trace, Window
from gridq.engine.analysis.milestones import Milestone
from gridq.engine.analysis.progress import Progress
from gridq.engine.core.numbers import format_count
from gridq.engine.experiments.budget import UNLIMITED, Budget
from gridq.engine.settings.policies import RANDOM_POLICY
from gridq.tui.rendering.cell_buffer import Span
from gridq.tui.rendering.palette import BOLD, Color
lazy from gridq.tui.rendering import planning_text

_SPREAD_TEXT = "Watch value spread out from the goal."
_SPREAD_TEXTS: dict[type, str] = {
    Trace: "Each arrival credits the whole trace.",
    Window: "Each arrival credits the last n steps.",
    Episode: "Each arrival credits the whole episode.",
    LearnedModel: "Planning spreads value through the model.",
}


class Stage(Enum):
    MANUAL = auto()
    """The user sets the speed, or has paused."""
    PACING = auto()
    FINISHED = auto()
    """The run has reached its budget, or the end of the automatic speed's plan."""
    EXPLOITING = auto()
    WALKING = auto()
    """The automatic speed is showing the learned path."""


def format_effort(progress: Progress) -> str:
    """Return the steps and episodes that `progress` has taken."""
    if progress.planner:
        return planning_text.format_work(progress)
    state = progress.state
    episodes = f" and {format_count(state.episode_count, 'episode')}" if state.episode_count else ""
    return format_count(state.step_count, "step") + episodes


def format_narration(frame: Frame, stage: Stage, change_step: int) -> list[Span]:
    """Return the latest event in `frame`.

    Args:
        frame: A frame with a verdict.
        stage: What the automatic speed is doing.
        change_step: The step of the last live change, or 0.
    """
    if frame.progress is None or frame.verdict is None:
        return []
    headline, detail = _describe_stage(frame, frame.progress, stage, change_step)
    is_good = frame.verdict.is_learned or Milestone.BEST_PATH in frame.milestones
    color = Color.SUCCESS if is_good else Color.ACCENT
    color = Color.ERROR if frame.progress.has_diverged else color
    return [Span(headline, color, BOLD), Span(f" {detail}")]


def _describe_stage(frame: Frame, progress: Progress, stage: Stage, change_step: int) -> tuple[str, str]:
    has_goal = bool(frame.problem.task.path_measure and frame.problem.mdp.goal_mask.any())
    has_path = frame.problem.task.path_measure is not None
    if stage in (Stage.WALKING, Stage.EXPLOITING):
        work, activity = ("backups", "planning") if progress.planner else ("learning", "exploring")
        headline = "Walking the greedy path," if has_path else "Following its policy,"
        return headline, f"with no more {work}. x goes back to {activity}."
    if planner := progress.planner:
        is_converged, policy = frame.verdict is Verdict.EXACT, planner.get_improved_policy()
        if is_converged and policy and planning.has_stalled(progress):
            return "Converged.", "No action changed, so the policy is optimal. t has things to try."
        if is_converged and not policy and stage is not Stage.PACING:
            return "Converged.", "The values satisfy the Bellman equation. t has things to try."
        if stage is Stage.FINISHED and not (is_converged or Budget.from_problem(frame.problem) != UNLIMITED):
            return "Not converged.", "w says why."
        return planning_text.describe_phase(progress, planner, change_step)
    if not progress.state.step_count and progress.state.has_given_table:
        return "This is your table.", "v changes the view; space continues with Q-learning."
    if progress.has_diverged:
        return "Diverged.", "Values have overflowed, and no training repairs that. w says why."
    if frame.verdict and frame.verdict.is_learned and (next_step := frame.problem.next_change_step):
        return "Learned, for now.", f"The walls change at step {next_step:,}."
    if frame.verdict and frame.verdict.is_learned and stage is not Stage.PACING:
        if frame.verdict is Verdict.ACCURATE_VALUES and has_goal and not progress.table.path.reaches_goal:
            if frame.problem.settings.policy != RANDOM_POLICY:
                return "Learned its policy's values,", "but climbing them does not reach the goal."
            return "Learned the random policy's values,", "but not finely enough to climb to the goal."
        return "Learned.", f"x {'walks the greedy path' if has_path else 'follows its policy'}; t has things to try."
    if frame.verdict is Verdict.NO_ROUTE:
        return "The table holds no route,", "though its values are right. w says why."
    if frame.warning:
        return "", ""
    if stage is Stage.FINISHED:
        return "Not learned.", "w says why."
    if Milestone.BEST_PATH in frame.milestones:
        is_biased = frame.problem.learner_class.has_biased_values
        return (
            "The greedy path is now a best one.",
            f"Learning goes on{' until its values converge' * (not is_biased)}.",
        )
    if (last_step := frame.problem.last_change_step) > change_step:
        return "The walls have changed.", f"What it learned before step {last_step:,} may be wrong."
    if change_step:
        return "Changed.", f"Since step {change_step:,} it has been correcting what it knew."
    if Milestone.START_REACHED in frame.milestones:
        return "Value has spread back to the start.", "The estimates are still being refined."
    if Milestone.FIRST_ARRIVAL in frame.milestones:
        return f"First arrival{_format_first_arrival(progress)}.", _SPREAD_TEXTS.get(
            type(frame.mechanism), _SPREAD_TEXT
        )
    if has_goal and not frame.problem.settings.endless:
        has_model = isinstance(frame.mechanism, LearnedModel)
        knowledge = "maps each move that it tries" if has_model else "has no map"
        return "Searching.", f"It {knowledge}, and has not yet found the goal."
    if frame.selection and frame.selection.preferences is not None:
        return "Exploring.", "It raises its preference for each arm that beats the baseline."
    return "Exploring.", "It learns each value from the rewards that it meets."


def _format_first_arrival(progress: Progress) -> str:
    """The step is known only while the curve still has a bin for each episode."""
    curve = progress.curve
    if not len(curve.episodes) or curve.episodes[0] != 1 or not curve.arrivals.any():
        return ""
    return f", at step {int(curve.updates[curve.arrivals.argmax()]):,}"
