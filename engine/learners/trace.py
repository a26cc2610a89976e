"""An eligibility trace, as the list of its nonzero entries, so that a step costs nothing for the rest of the table."""

from gridq.engine.core.jit import jitable_methods, to_unsigned
from gridq.engine.learners.step_list import StepList

MIN_ELIGIBILITY = 1e-12
"""A smaller entry is dropped."""
TRACE_FIELDS = ("eligibility", "alpha")
"""An entry's alpha is that of its last visit, since a schedule may count visits."""


@jitable_methods
class EligibilityTrace(StepList):
    def decay_entries(self, factor: float, state: int, action: int) -> float:
        """Multiply every entry by `factor`. Then remove that of `state` and `action`, and return its eligibility."""
        length, removed = 0, 0.0
        for index in range(self.get_length()):
            entry = self.steps[to_unsigned(index)]
            eligibility = entry["eligibility"] = factor * entry["eligibility"]
            if entry["state"] == state and entry["action"] == action:
                removed = eligibility
            elif abs(eligibility) >= MIN_ELIGIBILITY:
                if length != index:
                    self.steps[to_unsigned(length)] = entry
                length += 1
        self.counts[0] = length
        return float(removed)

    def append_entry(self, state: int, action: int, eligibility: float, alpha: float) -> None:
        """Add the entry of `state` and `action`, with its `eligibility` and its step size `alpha`."""
        entry = self.steps[to_unsigned(self.counts[0])]
        entry["state"], entry["action"], entry["eligibility"], entry["alpha"] = state, action, eligibility, alpha
        self.counts[0] += 1
