"""The interface of a planner. Like a learner, one class serves both the interpreter and numba."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from gridq.engine.core.arrays import Floats
from gridq.engine.core.mdp import Mdp
from gridq.engine.learners.algorithm import Algorithm, Family
from gridq.engine.planners.equations import Equations
from gridq.engine.planners.improved_policy import ImprovedPolicy
from gridq.engine.planners.swept_values import SweptValues, copy_array
from gridq.engine.settings import parsers
from gridq.engine.settings.specs import Overrides, Setting, SettingGroup, Settings

MINUS_INFINITY = -1e300
"""The lowest `initial_q`, which a planner takes as minus infinity."""

_NO_AGENT = "it sweeps every state, and has no episodes"
_INAPPLICABLE_REASONS = {
    "alpha": "a backup is an exact expectation, and needs no step size",
    "random_starts": _NO_AGENT,
    "max_steps": _NO_AGENT,
    "episodes": "its budget is iterations",
    "steps": "its budget is iterations, or backups",
}

IN_PLACE = Setting(
    "in_place", SettingGroup.LEARNING, parsers.BOOLEAN, False,
    "Let a backup read the values that the same sweep has written.",
)  # fmt: skip
ITERATIONS = Setting(
    "iterations", SettingGroup.BUDGET, parsers.COUNT, None,
    "Sweeps over all states; for policy iteration, improvements.", "until converged",
)  # fmt: skip
BACKUPS = Setting(
    "backups", SettingGroup.BUDGET, parsers.COUNT, None,
    "Backups of one state each, from the run's beginning.", "until converged",
)  # fmt: skip


class Planner(Algorithm):
    """Computes state values in `self.v` by sweeping the states in order. Subclasses implement `back_up`."""

    family = Family.DYNAMIC_PROGRAMMING
    is_planner = True
    step_noun, episode_noun = "backup", "iteration"
    estimates_action_values = False
    parameters: ClassVar[tuple[Setting, ...]] = (IN_PLACE, ITERATIONS, BACKUPS)
    saved_attributes: ClassVar[Mapping[str, str]] = {"v": "v"}

    v: SweptValues  # type: ignore[assignment]

    def __init__(self, mdp: Mdp, settings: Settings) -> None:
        """Allocate tables for `mdp`. A live change builds a new planner from the new `settings`."""
        self.equations = Equations.from_mdp(mdp, settings.gamma, mdp.stop_values)
        self.initial_value = -np.inf if settings.initial_q == MINUS_INFINITY else float(settings.initial_q)
        self.v = SweptValues.allocate_table(mdp, self.initial_value)
        self.states = np.flatnonzero(mdp.has_actions).astype(np.uint32)
        """In the order of a sweep."""
        self.in_place: bool = settings.in_place

    @classmethod
    def get_defaults(cls, overrides: Overrides, world_defaults: Overrides) -> dict[str, Any]:
        return {"initial_q": 0, "random_starts": False, "max_steps": 0}

    @classmethod
    def get_inapplicable_reason(cls, name: str, settings: Settings) -> str | None:
        reason = _INAPPLICABLE_REASONS.get(name)
        return reason and f"{name} does not apply to {cls.title}: {reason}"

    @abstractmethod
    def back_up(self, state: int, values: Floats) -> None:
        """Update `state` from the `values` of its successors."""

    def begin_sweep(self) -> None:
        """Prepare for the sweep after one that has ended."""
        copy_array(self.v.current, self.v.previous)

    def end_sweep(self, iteration: int) -> bool:
        """Return whether the sweep that has just ended completes the iteration with index `iteration`."""
        return True

    def needs_solver(self) -> bool:
        """Return whether `run_solver` must be called before the next sweep."""
        return False

    def run_solver(self, mdp: Mdp, gamma: float) -> None:
        """Do the work on `mdp`, at discount `gamma`, that compiled code cannot."""

    def restart_sweep(self) -> None:
        """Go back to the first state, after a live change. A state that had no finite value may have one now."""
        values = self.v.current
        values[self.states[~np.isfinite(values[self.states])]] = self.initial_value
        self.v.previous[:], self.v.position[0] = values, 0

    def get_averaged_policy(self) -> Floats | None:
        """Return the probability of each pair if the current sweep averages over a policy; None if it maximizes."""
        return None

    def get_improved_policy(self) -> ImprovedPolicy | None:
        """Return the policy that the planner improves, if it holds one."""
        return None

    def get_sweep_values(self) -> Floats:
        """Return V as the last complete sweep left it."""
        return self.v.values if self.v.position[0] == len(self.states) else self.v.previous[:-1]

    @property
    def is_between_iterations(self) -> bool:
        """Whether the last backup ended an iteration."""
        policy = self.get_improved_policy()
        return bool(self.v.position[0] == len(self.states)) and (policy is None or policy.is_improving)
