"""What learners and planners have in common: their declarations, and tables that can be copied and saved."""

import copy
from collections.abc import Mapping
from enum import StrEnum
from typing import Any, ClassVar, Self

from gridq.engine.core.arrays import Floats
from gridq.engine.core.mdp import Mdp
from gridq.engine.core.schedule import Schedule
from gridq.engine.core.traits import LearnerTraits, WorldTraits
from gridq.engine.learners.exploration import EPSILON_GREEDY, EXPLORATION
from gridq.engine.learners.storage import Storage
from gridq.engine.learners.tables import ActionValues, StateValues
from gridq.engine.settings.specs import Overrides, Setting, Settings


class Family(StrEnum):
    """The groups of the algorithm picker, in the order of a course."""

    BANDIT = "Bandits"
    DYNAMIC_PROGRAMMING = "Dynamic programming"
    MONTE_CARLO = "Monte Carlo"
    TEMPORAL_DIFFERENCE = "Temporal difference"
    N_STEP = "n-step"
    TRACE = "Eligibility traces"
    MODEL_BASED = "Learning a model"


class Algorithm(LearnerTraits):
    name: ClassVar[str]
    """The value of the `algo` setting."""
    title: ClassVar[str]
    family: ClassVar[Family] = Family.TEMPORAL_DIFFERENCE
    summary: ClassVar[str] = ""
    """What sets it apart, in at most 50 characters."""
    section: ClassVar[str] = ""
    """In Sutton and Barto, 2nd edition."""
    parameters: ClassVar[tuple[Setting, ...]] = ()
    """The settings that apply to this algorithm, beyond those that apply to all."""
    saved_attributes: ClassVar[Mapping[str, str]] = {"q": "q"}
    """The `Storage` attributes that change during a run: each one's key in a saved run, and its name."""

    def __init__(self, mdp: Mdp, settings: Settings) -> None:
        """Allocate tables for `mdp`. A live change builds a new instance from the new `settings`."""
        self.q = ActionValues.allocate_table(mdp, settings.initial_q)
        self.v = StateValues.allocate_table(mdp, settings.initial_q)

    def assign_policy(self, mdp: Mdp, pair_probabilities: Floats) -> None:
        """Receive the `policy` setting, as `pair_probabilities` over `mdp`. Called only if it is in `parameters`."""

    @classmethod
    def get_defaults(cls, overrides: Overrides, world_defaults: Overrides) -> dict[str, Any]:
        """Return the defaults that replace the `world_defaults`, given the explicit `overrides`."""
        return {}

    @classmethod
    def get_default_alpha(cls, world: WorldTraits, settings: Settings) -> Schedule:
        """Return the step size to use in `world` under the other `settings`, if none is set."""
        return Schedule(1.0)

    @classmethod
    def get_lookahead(cls, settings: Settings) -> float:
        """Return the mean number of rewards in a target under `settings`, before it bootstraps."""
        return 1

    @classmethod
    def estimate_step_cost(cls, mdp: Mdp, settings: Settings) -> float:
        """Return at most about how many steps of Q-learning one step takes, on `mdp` under `settings`."""
        return 1

    @classmethod
    def get_exploration(cls, settings: Settings) -> str:
        """Return the rule by which it selects actions under `settings`."""
        return str(settings.exploration) if EXPLORATION in cls.parameters else EPSILON_GREEDY

    @classmethod
    def get_inapplicable_reason(cls, name: str, settings: Settings) -> str | None:
        """Return why the setting `name`, though declared, has no effect under `settings`, or None."""
        return None

    @classmethod
    def get_unsuitable_reason(cls, mdp: Mdp, settings: Settings) -> str | None:
        """Return why the algorithm makes no sense on `mdp` under `settings`, or None."""
        return None

    def has_capacity(self) -> bool:
        """Return whether another step fits in the buffers. If not, the loop calls `grow_capacity`."""
        return True

    def grow_capacity(self) -> None:
        """Enlarge the buffers. This runs interpreted, so it may allocate."""

    def count_pending_steps(self) -> int:
        """Return the number of steps that are stored and not yet learned from."""
        return 0

    def count_bytes(self) -> int:
        """Return the size of a copy of the saved attributes."""
        return sum(array.nbytes for storage in self.get_storage().values() for array in storage.get_arrays().values())

    def get_storage(self) -> dict[str, Storage]:
        """Return the saved attributes by their keys."""
        return {key: getattr(self, name) for key, name in self.saved_attributes.items()}

    def replace_storage(self, storage: Mapping[str, Storage]) -> Self:
        """Return a shallow copy whose saved attributes are those in `storage`."""
        algorithm = copy.copy(self)
        vars(algorithm).update({name: storage[key] for key, name in self.saved_attributes.items()})
        return algorithm
