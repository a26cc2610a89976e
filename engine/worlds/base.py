"""The interface of a world."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from math import prod
from typing import Any, ClassVar

import numpy as np

from gridq.engine.core.arrays import Array, Floats
from gridq.engine.core.errors import InputError, quote_value, sanitize_text
from gridq.engine.core.mdp import Mdp
from gridq.engine.core.traits import LearnerTraits
from gridq.engine.settings.specs import Overrides, Setting, Settings
from gridq.engine.worlds.tasks import Task


class Layout(Enum):
    """How a world's states are arranged for display. The app has one renderer for each."""

    GRID = auto()
    GRAPH = auto()
    BOARD = auto()
    LIST = auto()
    ARMS = auto()
    """One state, whose actions each have a distribution of rewards."""
    LINE = auto()
    """States in a row, with a terminal one at each end."""
    STAKES = auto()
    """As `LINE`, with actions that are amounts."""
    SITES = auto()
    """Two counts, with actions that are signed transfers between them."""
    HANDS = auto()
    """Blackjack's two tables."""


@dataclass(frozen=True, eq=False, kw_only=True)
class World(ABC):
    """An immutable description of an environment, which builds an `Mdp` for any settings."""

    kind: ClassVar[str]
    """Identifies the class in JSON and in saved runs."""
    description: ClassVar[str]
    """What messages call one such world, such as "a graph"."""
    layout: ClassVar[Layout] = Layout.LIST
    parameters: ClassVar[tuple[Setting, ...]] = ()
    """The settings that apply to this kind of world, beyond those that apply to all."""
    state_noun: ClassVar[str] = "state"
    state_noun_plural: ClassVar[str] = "states"
    action_noun: ClassVar[str] = "action"
    axis_names: ClassVar[tuple[str, ...]] = ()
    """The columns of an export that hold a state, if it is a tuple and the world is not a grid."""
    has_file_format: ClassVar[bool] = False
    is_built_in: ClassVar[bool] = False
    """Whether it takes no arguments, and `load` builds it by its `kind`."""
    depends_on_seed: ClassVar[bool] = False
    """Whether it is a single decision, whose rewards come from `draw_rewards`."""
    has_fixed_actions: ClassVar[bool] = True
    """False if each action names its next state, so that a dense Q-table would be quadratic in size."""
    has_named_states: ClassVar[bool] = False
    """Whether exports key the values by state name, and list only the legal actions."""
    tie_note: ClassVar[str] = ""
    """A sentence to print when several actions are optimal in a state."""
    policy_names: ClassVar[tuple[str, ...]] = ()
    """The lowercase values of the `policy` setting that `build_policy` accepts."""
    unreachable_message: ClassVar[str] = "the goal {goal} cannot be reached from the start {start}"

    name: str = ""
    """The path as the user gave it, or the bundled map's name."""
    title: str = ""
    source: str = ""
    group: str = ""
    dialect: str = ""
    default_settings: Overrides = frozendict()
    """The settings that come with the map."""
    front_matter: str = ""
    """The front matter's text, so that saving the map keeps its comments."""
    source_notes: tuple[str, ...] = ()
    """What was assumed in reading the source."""
    variant_of: World | None = None
    """The world as it was loaded, if settings or a stage have changed this one."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]:
        """The shape of an array with one element for each state."""

    @property
    @abstractmethod
    def action_names(self) -> tuple[str, ...]: ...

    @abstractmethod
    def build_mdp(self, settings: Settings) -> Mdp:
        """Return the decision process under `settings`. Raises InputError if they do not suit this world."""

    @abstractmethod
    def get_task(self, settings: Settings, learner: type[LearnerTraits]) -> Task:
        """Return what `learner` is meant to achieve under `settings`."""

    def apply_settings(self, settings: Settings) -> World:
        """Return this world with the shape and actions that `settings` give it; itself if it already has them."""
        return self

    def get_change_steps(self, settings: Settings) -> tuple[int, ...]:
        """Return the ascending step counts at which this world changes under `settings`. Each begins a stage."""
        return ()

    def apply_stage(self, settings: Settings, stage: int) -> World:
        """Return this world in `stage`, counting from 1, of its changes under `settings`. It keeps its shape."""
        return self

    @property
    def base_world(self) -> World:
        """The world to edit, save and start from, if this one is only its form in some stage or under some settings."""
        return self.variant_of or self

    def _get_variant(self, **fields: Any) -> World:
        """Equal `fields` give the same object, since worlds are compared by identity."""
        variant = replace(self, variant_of=self.variant_of or self, **fields)
        return self._variants.setdefault(frozendict(fields), variant)

    @cached_property
    def _variants(self) -> dict[object, World]:
        return {}

    def get_defaults(self, overrides: Overrides, learner: type[LearnerTraits]) -> dict[str, Any]:
        """Return the defaults that depend on this world, on the `overrides` or on the `learner`."""
        return {}

    def draw_rewards(self, settings: Settings, seed: int) -> Floats:
        """Return the reward of each outcome under `settings` and `seed`, if the world `depends_on_seed`."""
        raise NotImplementedError

    def build_policy(self, name: str, mdp: Mdp) -> Floats:
        """Return the probability of each pair of `mdp` under the policy `name`, one of `policy_names`."""
        raise KeyError(name)

    def is_stochastic(self, settings: Settings) -> bool:
        """Return whether an action can have several outcomes under `settings`."""
        return True

    def has_complete_episodes(self, settings: Settings) -> bool:
        """Return whether every episode under `settings` runs from the start to the goal."""
        return False

    def get_inapplicable_reason(self, name: str, settings: Settings, learner: type[LearnerTraits]) -> str | None:
        """Return why the setting `name`, though declared, cannot be used with `settings` and `learner`, or None."""
        return None

    def get_notes(self, settings: Settings) -> list[str]:
        """Return a sentence for each assumption made because neither the map nor `settings` specify it."""
        return list(self.source_notes)

    def get_unreachable_message(self, settings: Settings) -> str:
        """Return `unreachable_message`, or another template if `settings` may be the cause."""
        return self.unreachable_message

    def describe_assumed_endpoints(self, settings: Settings) -> str:
        """Return a clause saying that gridq chose the start or the goal under `settings`, or "" if it did not."""
        return ""

    def describe_default(self, name: str, settings: Settings) -> str | None:
        """Return a note on the default that the setting `name` has in `settings`, if it needs one."""
        return None

    @property
    def size(self) -> int:
        """The number of states that an agent can occupy."""
        return prod(self.shape)

    @property
    def array_shape(self) -> tuple[int, ...]:
        """The shape of a result with one element for each state, if that differs from how the states are drawn."""
        return self.shape

    @property
    def size_text(self) -> str:
        return "x".join(map(str, self.shape))

    @property
    def has_choices(self) -> bool:
        """False for a Markov reward process, whose one action makes any report of a policy pointless."""
        return len(self.action_names) > 1 or not self.has_fixed_actions

    @property
    def state_payoffs(self) -> Floats | None:
        """The payoff of each state, in worlds that have one."""
        return None

    def decode_state(self, state: int) -> Any:
        """Return `state` as results name it: a cell, a vertex or a number."""
        return int(state)

    def format_state(self, state: int) -> str:
        """Return `state` as printable text."""
        return sanitize_text(str(self.decode_state(state)))

    def parse_state(self, text: str) -> int:
        """Return the state that a user named by `text`. Raises InputError if there is none."""
        if not text.isdecimal() or int(text) >= self.size:
            raise InputError(f"a state must be an integer in [0, {self.size - 1}], got {quote_value(text)}", self.name)
        return int(text)

    def parse_states(self, text: str) -> list[int]:
        """Return the states that a setting names by `text`; only one, unless the world accepts a list."""
        return [self.parse_state(text)]

    def format_action(self, action: int) -> str:
        """Return the name of `action` as printable text."""
        return sanitize_text(self.action_names[action])

    def describe_action(self, action: int) -> str:
        """Return `action` as it reads after "it goes"."""
        return ("" if self.has_fixed_actions else "to ") + self.format_action(action)

    def describe_unbounded_cycle(self, cycle: str, settings: Settings) -> str:
        """Return the error message for `cycle`, whose reward under `settings` is positive."""
        return f"the values have no finite answer: at gamma 1 the cycle {cycle} has a positive reward; lower gamma"

    def reshape_action_values(self, mdp: Mdp, pair_values: Floats) -> Array:
        """Return `pair_values` of `mdp` in this world's shape with a last axis of actions, NaN where illegal.

        Without fixed actions they stay flat.
        """
        if not self.has_fixed_actions:
            return pair_values
        dense = np.full((mdp.state_count, len(self.action_names)), np.nan)
        dense[mdp.pair_states, mdp.actions] = pair_values
        return dense.reshape(*self.array_shape, -1)

    def encode_fields(self) -> dict[str, Any]:
        """Return the subclass's fields, as arrays or JSON values, by their keys in a saved run."""
        return {}

    @classmethod
    def decode_fields(cls, record: Mapping[str, Any]) -> dict[str, Any]:
        """Return the constructor arguments for a `record` that `encode_fields` produced."""
        return {}


def get_route_defaults(rewards: Sequence[float] | Floats, has_positive_cycles: bool) -> dict[str, Any]:
    """Return the defaults for finding a cheapest route, given all its possible `rewards`.

    From a table of zeros, a cycle that costs nothing would beat every route, so Q starts below every return. If the
    world `has_positive_cycles`, it starts so low that rounding absorbs their rewards.
    """
    bound = 4 * float(np.abs(rewards).sum()) + 1
    return {"initial_q": -bound * 2.0**54 if has_positive_cycles else -bound, "epsilon": 1, "random_starts": True}
