"""Finds a learner's mechanism by the kind of storage that it has."""

from gridq.engine.analysis.mechanisms.double import DoubleTables
from gridq.engine.analysis.mechanisms.model import LearnedModel
from gridq.engine.analysis.mechanisms.steps import Episode, Trace, Window
from gridq.engine.analysis.progress import Progress
from gridq.engine.learners.double_q import DoubleQLearning
from gridq.engine.learners.episode_buffer import EpisodeBuffer
from gridq.engine.learners.outcome_model import OutcomeModel
from gridq.engine.learners.trace import EligibilityTrace
from gridq.engine.learners.window import StepWindow

type Mechanism = Trace | Window | Episode | LearnedModel | DoubleTables


def describe_mechanism(progress: Progress) -> Mechanism | None:
    """Return what the learner of `progress` keeps besides its table, or None if that is nothing."""
    learner = progress.state.learner
    if progress.planner:
        return None
    match step_list := learner.get_step_list():
        case EligibilityTrace():
            return Trace.from_step_list(progress, step_list)
        case StepWindow():
            return Window.from_step_list(progress, step_list)
        case EpisodeBuffer():
            return Episode.from_step_list(progress, step_list)
    if isinstance(model := getattr(learner, "model", None), OutcomeModel):
        return LearnedModel.from_model(progress, model)
    return DoubleTables.from_learner(progress, learner) if isinstance(learner, DoubleQLearning) else None
