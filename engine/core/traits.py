"""What worlds and learners know about each other. Defaults depend on these traits, never on names."""

from collections.abc import Callable
from enum import Enum, auto
from typing import ClassVar, NamedTuple


class TargetPolicy(Enum):
    """The policy whose values a learner estimates, which selects the exact values to compare it with."""

    GREEDY = auto()
    EPSILON_GREEDY = auto()
    """The one that it acts by, which another `exploration` replaces."""
    GIVEN = auto()
    """That of the `policy` setting."""


class LearnerTraits:
    """The base of every algorithm's class."""

    target_policy: ClassVar[TargetPolicy] = TargetPolicy.GREEDY
    estimates_action_values: ClassVar[bool] = True
    """Whether the learner's result is Q rather than V."""
    requires_episode_end: ClassVar[bool] = False
    """Whether it learns nothing until an episode ends."""
    has_biased_values: ClassVar[bool] = False
    """Whether its values are not meant to approach the exact ones, so that only its policy is judged."""
    underestimates_values: ClassVar[bool] = False
    """Whether a rarely tried action can look worse than it is for ever, even with no noise."""
    is_planner: ClassVar[bool] = False
    """Whether it sweeps the model, and has no agent. A run's steps and episodes then count backups and iterations."""
    is_custom: ClassVar[bool] = False
    """Whether it runs a user's code, which may be wrong, fail or never return."""
    is_interpreted: ClassVar[bool] = False
    """Whether it is never compiled, and so hundreds of times slower."""
    step_noun: ClassVar[str] = "step"
    episode_noun: ClassVar[str] = "episode"


class WorldTraits(NamedTuple):
    """A world under its settings, as far as a default step size depends on it."""

    state_count: int
    is_stochastic: bool
    has_complete_episodes: bool
    """Whether every episode runs from the start to the goal, so that the episode count measures progress."""
    get_horizon: Callable[[], float]
    """Returns the random policy's largest expected discounted number of moves, or an estimate in a large world."""
