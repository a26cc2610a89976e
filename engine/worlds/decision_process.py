"""A user's own Markov decision process, with named states and actions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gridq.engine.core.arrays import Bools, Floats
from gridq.engine.core.errors import InputError, sanitize_text
from gridq.engine.core.mdp import Mdp, Termination
from gridq.engine.core.numbers import format_count, round_to_one_digit
from gridq.engine.core.schedule import Schedule
from gridq.engine.core.traits import LearnerTraits, TargetPolicy
from gridq.engine.settings import common
from gridq.engine.settings.parsers import STATES
from gridq.engine.settings.specs import Overrides, Setting, SettingGroup, Settings
from gridq.engine.worlds.base import Layout
from gridq.engine.worlds.episodic import is_episodic
from gridq.engine.worlds.labels import normalize_label
from gridq.engine.worlds.named_states import NamedStates
from gridq.engine.worlds.tasks import MaximizeReturn, Task
from gridq.engine.worlds.transitions import (
    TransitionTable,
    build_mdp_from_table,
    decode_transitions,
    encode_transitions,
    find_group_starts,
)

CONTINUING_GAMMA = 0.9
_MAX_NOTED_STATE_COUNT = 8
TERMINALS = Setting(
    "terminals", SettingGroup.WORLD, STATES, None, "States that end an episode when entered.", "those with no actions"
)


@dataclass(frozen=True, eq=False, kw_only=True)
class DecisionProcess(NamedStates):
    kind = "mdp"
    description = "an MDP"
    layout = Layout.GRAPH
    parameters = (common.START, TERMINALS)
    has_file_format = True

    state_names: tuple[str, ...]
    action_labels: tuple[str, ...]
    transitions: TransitionTable
    """The most probable outcome of each pair comes first."""
    start_probabilities: Floats | None = None
    """For each state, if the source gives them."""

    def get_state_names(self) -> tuple[str, ...]:
        return self.state_names

    @property
    def size_text(self) -> str:
        return f"{format_count(self.size, 'state')}, {format_count(len(self.action_names), 'action')}"

    @property
    def action_names(self) -> tuple[str, ...]:
        return self.action_labels

    def parse_states(self, text: str) -> list[int]:
        states, name, text = [], "", normalize_label(text)
        for part in [text] if text in self._state_indices else text.split(","):
            name += part
            if name.strip() in self._state_indices:
                states.append(self._state_indices[name.strip()])
                name = ""
            else:  # A name such as (0,1) contains the separator.
                name += ","
        return [*states, self.parse_state(name.split(",")[0].strip())] if name else states

    def get_task(self, settings: Settings, learner: type[LearnerTraits]) -> Task:
        return MaximizeReturn()

    def get_defaults(self, overrides: Overrides, learner: type[LearnerTraits]) -> dict[str, Any]:
        defaults: dict[str, Any] = {"random_starts": True, "max_steps": 1000 if learner.requires_episode_end else 100}
        if learner.target_policy is TargetPolicy.GREEDY:
            defaults["epsilon"] = 1
        if "gamma" not in overrides:
            is_undiscounted = is_episodic(self._apply_terminals(overrides.get("terminals")), self.size)
            defaults["gamma"] = 1 if is_undiscounted else CONTINUING_GAMMA
        gamma = overrides["gamma"] if "gamma" in overrides else defaults["gamma"]
        bootstraps_q = learner.estimates_action_values and not learner.requires_episode_end
        if bootstraps_q and gamma < 1 and self._has_random_outcomes:
            # With a smaller scale, values stop growing before they span the horizon. A larger one only adds variance.
            scale = round_to_one_digit(min(2 / (1 - gamma), 1e6))
            defaults["alpha"] = Schedule(scale, offset=2 * scale, power=1.0, by_visit=True)
        return defaults

    def describe_default(self, name: str, settings: Settings) -> str | None:
        if name != "gamma":
            return None
        if settings.gamma == 1:
            return "No gamma is set: using 1, since the process is episodic."
        return f"No gamma is set: using {settings.gamma:g}, since an episode need never end."

    def get_notes(self, settings: Settings) -> list[str]:
        notes = list(self.source_notes)
        if settings.start is None and self.start_probabilities is None:
            start = self.format_state(self._apply_terminals(settings.terminals).states[0])
            notes.append(f"No start is set: using the first nonterminal state, {start}.")
        # A misspelled next state would otherwise end episodes unnoticed.
        undeclared = np.setdiff1d(
            np.flatnonzero(self._implicit_terminal_mask), self._parse_terminals(settings.terminals)
        )
        if len(undeclared):
            names = [*map(self.format_state, undeclared[:_MAX_NOTED_STATE_COUNT])]
            names += ["…"] * (len(undeclared) > len(names))
            notes.append(f"Taken as terminal, with no action that leaves or pays: {', '.join(names)}.")
        return notes

    def is_stochastic(self, settings: Settings) -> bool:
        return self._has_random_outcomes

    @cached_property
    def _has_random_outcomes(self) -> bool:
        return bool((self.transitions.probabilities < 1).any())

    def build_mdp(self, settings: Settings) -> Mdp:
        table, start_probabilities = self._apply_terminals(settings.terminals), self.start_probabilities
        if settings.start is not None or start_probabilities is None:
            starts = table.states[:1] if settings.start is None else np.array(self.parse_states(settings.start))
            start_probabilities = np.bincount(starts, minlength=self.size) / len(starts)
        mdp = build_mdp_from_table(table, start_probabilities)
        if not mdp.has_actions[mdp.start_states].all():
            start = self.format_state(mdp.start_states[~mdp.has_actions[mdp.start_states]][0])
            raise InputError(f"the start state {start} is terminal; set start to another", self.name)
        # No termination is a failure: only rewards rank them.
        return replace(mdp, terminations=~mdp.is_nonterminal * np.uint8(Termination.GOAL))

    @cached_property
    def _implicit_terminal_mask(self) -> Bools:
        """The states with no actions, and those that only return to themselves with no reward."""
        table = self.transitions
        # Nearly always, a state's first transition shows that it is not terminal.
        first_rows = table.pair_starts[find_group_starts(table.states.take(table.pair_starts))]
        has_effect = (table.next_states[first_rows] != table.states[first_rows]) | (table.rewards[first_rows] != 0)
        if not has_effect.all():
            has_effect = np.logical_or.reduceat((table.next_states != table.states) | (table.rewards != 0), first_rows)
        mask = np.ones(self.size, np.bool_)
        mask[table.states[first_rows]] = ~has_effect
        return mask

    def _parse_terminals(self, terminals: str | None) -> list[int]:
        return self.parse_states(terminals) if terminals else []

    def _apply_terminals(self, terminals: str | None) -> TransitionTable:
        """Return the transitions from nonterminal states, with those into terminal states marked."""
        is_terminal = self._implicit_terminal_mask.copy()
        is_terminal[self._parse_terminals(terminals)] = True
        if is_terminal.all():
            raise InputError("every state is terminal, so there is no action to take", self.name)
        if not is_terminal.any():
            return self.transitions
        table = self.transitions.drop_states(is_terminal)
        return table._replace(terminated=table.terminated | is_terminal.take(table.next_states))

    def encode_fields(self) -> dict[str, Any]:
        return encode_transitions(self.transitions) | {
            "state_names": self.state_names,
            "action_names": self.action_labels,
            "start_probabilities": self.start_probabilities,
            "notes": self.source_notes,
        }

    @classmethod
    def decode_fields(cls, record: Mapping[str, Any]) -> dict[str, Any]:
        return {
            "state_names": tuple(record["state_names"]),
            "action_labels": tuple(record["action_names"]),
            "transitions": TransitionTable.from_rows(decode_transitions(record)),
            "start_probabilities": record["start_probabilities"],
            "source_notes": tuple(map(sanitize_text, record["notes"])),
        }


class RewardMatrix(DecisionProcess):
    """A deterministic process in which each action is named after its next state."""

    kind = "reward-matrix"
    description = "a reward matrix"

    def describe_action(self, action: int) -> str:
        return f"to {self.format_action(action)}"
