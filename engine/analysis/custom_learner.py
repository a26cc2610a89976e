"""What a run of a user's learner has printed and raised. For any other algorithm, that is nothing."""

from collections.abc import Sequence

from gridq.engine.training.state import TrainingState
lazy from gridq.engine.custom.errors import LearnerError
lazy from gridq.engine.custom.host import LearnerHost
lazy from gridq.engine.custom.memory import Memory, PrintedLine


def _get_memory(state: TrainingState) -> Memory | None:
    learner = state.learner
    return learner.memory if learner.is_custom and isinstance(learner, LearnerHost) else None


def get_failure(state: TrainingState) -> LearnerError | None:
    """Return the error that has ended the run in `state`, if one has."""
    return memory.failure if (memory := _get_memory(state)) else None


def get_printed_lines(state: TrainingState) -> Sequence[PrintedLine]:
    """Return the last lines that were captured from the learner of `state`."""
    return memory.printed_lines if (memory := _get_memory(state)) else ()
