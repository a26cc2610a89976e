"""What the app shows when it opens."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from gridq.engine.settings.specs import Overrides
from gridq.engine.training.problem import Problem
from gridq.engine.worlds.base import Layout

if TYPE_CHECKING:  # Declaring a field would load a lazy import.
    from gridq.engine.api.run import Run
    from gridq.engine.experiments.figures.loader import FigurePlan
    from gridq.engine.experiments.lesson import Lesson
    from gridq.engine.training.timeline import Timeline

DEFAULT_MAP = "labyrinth"


class TabName(StrEnum):
    GRID = "Grid"
    COMPARE = "Compare"
    SWEEP = "Sweep"
    GAME = "Tic-tac-toe"
    LESSONS = "Lessons"
    FIGURES = "Figures"


@dataclass
class LaunchOptions:
    problem: Problem | None = None
    """With no problem, lesson or figure, the app opens the map picker."""
    timeline: Timeline[Run] | None = None
    lesson: Lesson | None = None
    board: str | None = None
    speed: float | None = None
    """None for automatic."""
    is_presenting: bool = False
    is_paused: bool = False
    theme: str = "dark"
    kilobits_per_second: float = math.inf
    figure: FigurePlan | None = None
    ambiguous_map: tuple[str, Overrides] | None = None
    """The path and the settings of a map to open once the user has chosen how to read it."""

    @property
    def opens_game(self) -> bool:
        return self.problem is not None and is_game(self.problem)

    @property
    def first_tab_name(self) -> TabName:
        if self.figure or self.lesson:
            return TabName.FIGURES if self.figure else TabName.LESSONS
        return TabName.GAME if self.opens_game else TabName.GRID


def is_game(problem: Problem) -> bool:
    """Return whether `problem` belongs in the Tic-tac-toe tab."""
    return problem.world.layout is Layout.BOARD
