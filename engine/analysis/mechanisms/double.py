"""The two tables of double learning."""

from dataclasses import dataclass
from typing import Self

from gridq.engine.analysis.progress import Progress
from gridq.engine.core.arrays import Floats
from gridq.engine.learners.double_q import DoubleQLearning

TABLE_SYMBOLS = ("Q₁", "Q₂")


@dataclass(frozen=True, eq=False)
class DoubleTables:
    tables: tuple[Floats, Floats]
    """The value of each pair in Q₁ and in Q₂."""
    written_index: int | None
    """Which of the `tables` the last step wrote."""

    @classmethod
    def from_learner(cls, progress: Progress, learner: DoubleQLearning) -> Self:
        """Return the tables of `learner`, which is that of `progress`."""
        written_index = int(progress.state.counters["first_term"] == 2) if progress.last else None
        return cls((learner.q1.values, learner.q2.values), written_index)
