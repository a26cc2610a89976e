"""The result of a diagnosis."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from gridq.engine.settings.specs import Overrides


class Cause(StrEnum):
    """The values appear in JSON."""

    GOAL_NOT_REACHED = "never reached"
    UNDERSAMPLED = "hardly tried"
    NOT_PROPAGATED = "not spread"
    ALPHA = "alpha"
    STEP_LIMIT = "step limit"
    GAMMA = "gamma"
    TIES = "ties"
    HORIZON = "long episodes"
    DIVERGED = "diverged"
    BONUS = "bonus"
    IMPORTANCE_RATIOS = "importance ratios"
    MAXIMIZATION_BIAS = "maximization bias"
    FIXED_POINT = "other fixed point"
    OWN_LEARNER = "own learner"


class Finding(NamedTuple):
    cause: Cause
    evidence: str
    suggested_settings: dict[str, Any]
    """Empty if more training is enough."""


@dataclass(frozen=True)
class Diagnosis:
    cause: Cause
    state: int
    symptom: str
    """What is wrong at `state`, as a sentence."""
    evidence: str
    suggested_settings: Overrides
    """For a new run. Empty if no setting is known to help."""
    is_verified: bool = False
    """Whether a trial with those settings succeeded."""
