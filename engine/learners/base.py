"""The interface of a learner.

One class serves both the interpreter and numba. To be compiled, a learner's attributes must be numbers, arrays or
NamedTuples of them, and the methods that the loop calls must neither allocate nor assign to attributes.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from gridq.engine.core.arrays import Floats
from gridq.engine.core.jit import prefetch_element
from gridq.engine.core.mdp import Mdp
from gridq.engine.core.schedule import Schedule
from gridq.engine.core.traits import TargetPolicy, WorldTraits
from gridq.engine.learners.algorithm import Algorithm
from gridq.engine.learners.context import Context, Transition
from gridq.engine.learners.exploration import EXPLORATION_PARAMETERS, RULE_SETTINGS, create_rule
from gridq.engine.learners.formula import UpdateFormula
from gridq.engine.learners.policy_table import PolicyTable
from gridq.engine.learners.step_list import StepList
from gridq.engine.learners.step_sizes import make_harmonic_schedule
from gridq.engine.learners.tables import ActionValues
from gridq.engine.settings.common import POLICY
from gridq.engine.settings.policies import RANDOM_POLICY
from gridq.engine.settings.specs import Overrides, Setting, Settings


class Learner(Algorithm, ABC):
    """Learns action values in `self.q`, acting by the `exploration` setting. Subclasses implement `update`."""

    formula: ClassVar[UpdateFormula]
    parameters: ClassVar[tuple[Setting, ...]] = EXPLORATION_PARAMETERS
    needs_next_action: ClassVar[bool] = False
    """Whether the loop selects the next action before `update`, as SARSA requires."""

    def __init__(self, mdp: Mdp, settings: Settings) -> None:
        super().__init__(mdp, settings)
        self.exploration = create_rule(settings)

    def begin_episode(self) -> None:
        """Called before the first step of each episode."""

    def select_action(self, context: Context, state: int) -> int:
        """Return the action to take in `state`, using the random number in `context`."""
        return self.exploration.choose_action(self.q, context, state)

    def is_exploratory(self, context: Context, state: int, action: int) -> bool:
        """Return whether the `action` just selected in `state` under `context` is displayed as exploring."""
        return self.exploration.is_exploring(self.q, context, state, action)

    @abstractmethod
    def update(self, context: Context, transition: Transition) -> None:
        """Learn from `transition`, with the hyperparameters in `context`."""

    def prefetch_pair(self, pair: int) -> None:
        """Start to load the entries of `pair`, which the next step may read."""
        prefetch_element(self.q.values, pair)

    def get_step_list(self) -> StepList | None:
        """Return the earlier steps that it remembers, if any: an episode, a window or a trace."""
        return None

    def get_preferences(self) -> ActionValues | None:
        """Return the table that it acts on by softmax, if that is not its estimate of Q."""
        return None

    @classmethod
    def get_formula(cls, settings: Settings) -> UpdateFormula:
        """Return how its update is written out under `settings`."""
        return cls.formula

    @classmethod
    def get_defaults(cls, overrides: Overrides, world_defaults: Overrides) -> dict[str, Any]:
        rules = [rule for rule, setting in RULE_SETTINGS.items() if setting.name in overrides]
        return {"exploration": rules[-1]} if rules and cls.estimates_action_values else {}

    @classmethod
    def get_default_alpha(cls, world: WorldTraits, settings: Settings) -> Schedule:
        return make_harmonic_schedule(max(world.state_count / 2, 100))

    @classmethod
    def get_inapplicable_reason(cls, name: str, settings: Settings) -> str | None:
        rule = next((rule for rule, setting in RULE_SETTINGS.items() if setting.name == name), settings.exploration)
        if rule != settings.exploration and cls.estimates_action_values:
            return f"{name} applies only to {rule} exploration, not to {settings.exploration}"
        return None


class PredictionLearner(Learner):
    """Learns the state values of the `policy` setting in `self.v`."""

    target_policy = TargetPolicy.GIVEN
    estimates_action_values = False
    parameters: ClassVar[tuple[Setting, ...]] = (POLICY,)
    saved_attributes: ClassVar[Mapping[str, str]] = {"v": "v"}

    def assign_policy(self, mdp: Mdp, pair_probabilities: Floats) -> None:
        self.policy = PolicyTable.from_probabilities(mdp, pair_probabilities)

    def select_action(self, context: Context, state: int) -> int:
        return self.policy.sample_action(state, context.action_uniform)

    @classmethod
    def get_defaults(cls, overrides: Overrides, world_defaults: Overrides) -> dict[str, Any]:
        if overrides.get("policy", RANDOM_POLICY) == RANDOM_POLICY or "episodes" in overrides:
            return {}
        # Another policy may all but never leave one route, and may never terminate from elsewhere.
        return {"random_starts": True, "max_steps": world_defaults.get("max_steps") or 1000}

    @classmethod
    def get_default_alpha(cls, world: WorldTraits, settings: Settings) -> Schedule:
        # A value takes about as many updates to build up as it takes targets to span its return.
        lookahead = min(cls.get_lookahead(settings), horizon := world.get_horizon())
        return make_harmonic_schedule(max(horizon, 10) / lookahead, initial_divisor=2 * lookahead)
