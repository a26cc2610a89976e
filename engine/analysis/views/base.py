"""The interface of a view. Most views are a scalar field, which every layout can draw."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import ClassVar, NamedTuple

import numpy as np

from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.core.arrays import Bools, Floats
from gridq.engine.training.problem import Problem
from gridq.engine.worlds.base import Layout

NO_ANSWER_NOTE = "no finite answer"


class Presentation(Enum):
    """How a view is drawn. The app has one renderer for each."""

    FIELD = auto()
    """On the world's own layout."""
    SURFACE = auto()
    TABLE = auto()
    OUTCOMES = auto()
    HISTOGRAM = auto()


class Colormap(Enum):
    SEQUENTIAL = auto()
    DIVERGING = auto()
    CATEGORICAL = auto()


class ColorScale(NamedTuple):
    low: float
    high: float
    colormap: Colormap = Colormap.SEQUENTIAL
    is_logarithmic: bool = False
    categories: tuple[float, ...] = ()
    """For a categorical colormap, the distinct values in ascending order."""

    @classmethod
    def from_values(cls, state_values: Floats, problem: Problem) -> ColorScale:
        """Return the range of the finite `state_values` over the states that `problem` evaluates."""
        is_finite = np.isfinite(state_values)
        mask = problem.evaluation_mask & is_finite
        values = state_values[mask if mask.any() else is_finite & problem.mdp.has_actions]  # None has an exact value.
        return cls(float(values.min()), float(values.max())) if len(values) else cls(0, 0)


def merge_scales(scales: Sequence[ColorScale]) -> ColorScale:
    """Return one scale that covers all `scales`."""
    low, high = min(scale.low for scale in scales), max(scale.high for scale in scales)
    return scales[0]._replace(low=low, high=high, categories=tuple(sorted({*scale.categories for scale in scales})))


@dataclass(frozen=True)
class ScalarField:
    values: Floats
    """For each state; NaN leaves it uncolored."""
    scale: ColorScale
    table: Table | None
    """The table whose policy and path are drawn over the field."""
    pair_values: Floats | None = None
    """A value for each action, drawn in place of the state's."""
    labels: Floats | None = None
    """The numbers to write in the cells, if not `values`."""
    note: str = ""
    faded_mask: Bools | None = None
    """The states that would look good only because their initial value has not yet worn off."""


class View(ABC):
    name: ClassVar[str]
    """The value of `view` in a lesson."""
    title: ClassVar[str]
    state_value_title: ClassVar[str] = ""
    """Replaces `title` for a learner of V."""
    presentation: ClassVar[Presentation] = Presentation.FIELD
    layouts: ClassVar[frozenset[Layout]] = frozenset(Layout) - {Layout.BOARD}
    shows_numbers: ClassVar[bool] = True
    shows_estimates: ClassVar[bool] = False
    """Whether its field is the table's own state values, which a chart can compare with the exact ones."""
    shows_action_values: ClassVar[bool] = False
    """Whether its field has `pair_values`, for which cells must be larger."""
    shows_mechanism: ClassVar[bool] = False
    """Whether its field is the learner's trace, episode or the like, which is then not also drawn over it."""
    shows_model: ClassVar[bool] = False
    """Whether the transitions of a learned model replace the policy's arrows."""
    labels_terminal_states: ClassVar[bool] = False
    marks_local_maxima: ClassVar[bool] = False
    needs_agent: ClassVar[bool] = False
    """Whether it shows experience or a behavior policy, which a planner does not have."""

    def applies_to(self, problem: Problem) -> bool:
        """Return whether the view is meaningful for `problem`, given that it suits the world's layout."""
        return True

    def get_title(self, problem: Problem) -> str:
        """Return the title under the learner of `problem`."""
        return self.title if problem.learner_class.estimates_action_values else self.state_value_title or self.title

    @abstractmethod
    def compute_field(self, table: Table, progress: Progress | None) -> ScalarField:
        """Return what to draw for `table`. `progress` is the run that learned it, or None if it is exact."""


def find_decided_states(table: Table, progress: Progress | None) -> Bools:
    """Return the states whose action in `table` is not arbitrary. `progress` is the run on screen, if any.

    It is arbitrary where all actions tie and, in a learned table, where it has never been tried.
    """
    value_function, mdp = table.value_function, table.mdp
    mask = value_function.preference_mask
    if progress is None or value_function.learned_mask is None:
        return mask
    return mask & mdp.has_actions & (progress.action_visit_counts[table.policy] > 0) if mdp.pair_count else mask


def get_visited_mask(table: Table, progress: Progress | None) -> Bools:
    """Return the states where `table` holds an estimate: all with actions if it is exact and `progress` is None."""
    if progress is None:
        return table.mdp.has_actions
    is_changed = table.state_values != table.problem.settings.initial_q
    mask: Bools = table.mdp.has_actions & ((progress.visit_counts > 0) | is_changed)
    return mask
