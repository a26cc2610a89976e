"""What an agent is meant to do in a world. The task selects the convergence test, the metrics and the reports."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from gridq.engine.core.mdp import Mdp


class PathMeasure(Enum):
    """How the quality of a path is reported."""

    MOVES = auto()
    COST = auto()
    RETURN = auto()


@dataclass(frozen=True, kw_only=True)
class Task:
    default_metric: str = "error"
    """The learning curve to show first."""
    path_measure: PathMeasure | None = None
    """None where the greedy path without noise means nothing. Then no path is reported, drawn or diagnosed."""


@dataclass(frozen=True, kw_only=True)
class MaximizeReturn(Task):
    """Converged when the values and the policy are near the exact ones."""


@dataclass(frozen=True, kw_only=True)
class ReachGoal(Task):
    """As `MaximizeReturn`, and the greedy path must also reach the goal if the exact one does."""

    path_measure: PathMeasure | None = PathMeasure.MOVES


class Side(NamedTuple):
    """One role in a two-player game."""

    starts: slice
    """Its equally likely start states, as a slice of the evaluation process's."""
    target_win_rate: float


@dataclass(frozen=True, kw_only=True)
class WinGame(Task):
    """Converged when the greedy policy cannot lose and meets each side's target, or else is optimal."""

    default_metric: str = "losses"
    get_evaluation_mdp: Callable[[], Mdp]
    """The game against a uniformly random opponent, with the same pairs as in training."""
    sides: Mapping[str, Side]
    max_turn_count: int
