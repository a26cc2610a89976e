"""How a learner's update is written out."""

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

TERM_LABELS = frozendict(reward="reward", gamma="γ", bootstrap_value="next value", alpha="α", old="old value")
ONE_STEP_TARGET = "{reward} + {gamma} × {bootstrap_value}"


class NextValue(Enum):
    """Where the term `bootstrap_value` comes from, which decides the entries that are marked as read."""

    ENTRY = auto()
    """One entry of the next state."""
    POLICY_MEAN = auto()
    """All the actions of the next state."""
    MODEL_MEAN = auto()
    """All the next states in the model."""


class UpdateFormula(NamedTuple):
    """new = old + step_size × (target − estimate) + correction.

    Each part is a format string over the terms in `TERM_LABELS`, and over `first` and `second`, which are those
    that the learner passes to `Context.log_terms`.
    """

    symbolic_target: str
    target: str = ONE_STEP_TARGET
    labels: Mapping[str, str] = frozendict()
    """Adds to `TERM_LABELS`."""
    step_size: str = "{alpha}"
    estimate: str = "{old}"
    correction: str = ""
    """Begins with its operator."""
    symbolic_step: str = "α·δ"
    symbolic_estimate: str = ""
    """By default the symbol of the table."""
    symbol: str = ""
    """The table's; by default Q or V."""
    next_value: NextValue = NextValue.ENTRY

    @property
    def is_weighted_average(self) -> bool:
        """Whether the update can also be written as (1 − α) × old + α × target."""
        return (self.step_size, self.estimate, self.correction) == ("{alpha}", "{old}", "")

    @property
    def expression(self) -> str:
        """The whole of the new value."""
        return f"{{old}} + {self.step_size} × ({self.target} − {self.estimate}){self.correction}"

    def compute_error(self, terms: Mapping[str, float]) -> float:
        """Return δ, the target minus the estimate, for the values in `terms`."""
        return evaluate_expression(f"{self.target} − {self.estimate}", terms)


def evaluate_expression(expression: str, terms: Mapping[str, float]) -> float:
    """Return the value under `terms` of `expression`, a part of a formula. A formula is source code, never input."""
    source = expression.translate(str.maketrans("×−{}", "*-()"))
    return float(eval(source, {"__builtins__": {}}, dict(terms)))
