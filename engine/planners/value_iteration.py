"""Value iteration (Sutton and Barto, section 4.4)."""

from typing import Any

from gridq.engine.core.arrays import Floats
from gridq.engine.planners.base import MINUS_INFINITY, Planner
from gridq.engine.settings.specs import Overrides


class ValueIteration(Planner):
    """V(s) ← max over a of Σ p(s′, r | s, a) [r + γ V(s′)]"""

    name = "value-iteration"
    title = "Value iteration"
    summary = "sweeps the model, taking each best action's value"
    section = "4.4"

    @classmethod
    def get_defaults(cls, overrides: Overrides, world_defaults: Overrides) -> dict[str, Any]:
        """A cheapest route starts at minus infinity, as in Bellman-Ford: from 0, a free cycle would beat every route.

        Setting `iterations` asks for the textbook's V_k, which starts at 0.
        """
        is_route = world_defaults.get("initial_q", 0) < 0 and {**world_defaults, **overrides}.get("gamma", 1) == 1
        initial_value = MINUS_INFINITY if is_route and "iterations" not in overrides else 0
        return super().get_defaults(overrides, world_defaults) | {"initial_q": initial_value}

    def back_up(self, state: int, values: Floats) -> None:
        best_value = self.equations.stop_values[state]
        for pair in self.equations.list_pairs(state):
            best_value = max(best_value, self.equations.compute_action_value(pair, values))
        self.v[state] = best_value
