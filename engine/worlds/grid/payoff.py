"""Payoff grids: a number in each cell, in one to eight dimensions."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gridq.engine.core.arrays import Bools, Floats, Ints
from gridq.engine.core.mdp import Mdp, Termination
from gridq.engine.core.traits import LearnerTraits, TargetPolicy
from gridq.engine.settings.common import GOAL, PATH_FROM, PATH_STEPS, START
from gridq.engine.settings.parsers import make_choice_parser
from gridq.engine.settings.specs import Overrides, Setting, SettingGroup, Settings
from gridq.engine.worlds.base import get_route_defaults
from gridq.engine.worlds.grid.base import CellMarkers, Grid, MoveTable
from gridq.engine.worlds.grid.parameters import (
    BLOCKED,
    BUMP_REWARD,
    END_CHANCE,
    EXPLOIT_NOISE,
    MOVES,
    NOISE,
    SLIP,
    STOCHASTIC_WIND,
    WIND,
)
from gridq.engine.worlds.tasks import MaximizeReturn, PathMeasure, ReachGoal, Task

REWARD_RULE = Setting(
    "reward", SettingGroup.WORLD, make_choice_parser("gain", "value"), "gain",
    "A move's reward is P(s') - P(s), or P(s').",
)  # fmt: skip


@dataclass(frozen=True, eq=False, kw_only=True)
class PayoffGrid(Grid):
    kind = "payoff"
    description = "a payoff grid"
    parameters = (
        *(NOISE, EXPLOIT_NOISE, SLIP, BLOCKED, BUMP_REWARD, END_CHANCE, REWARD_RULE),
        *(MOVES, WIND, STOCHASTIC_WIND, START, GOAL, PATH_FROM, PATH_STEPS),
    )

    payoffs: Floats

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.payoffs.shape)

    @property
    def state_payoffs(self) -> Floats:
        return self.payoffs.ravel()

    @cached_property
    def wall_mask(self) -> Bools:
        return np.zeros(self.payoffs.size, np.bool_)

    def get_start_states(self, settings: Settings) -> Ints:
        return np.array([0 if settings.start is None else self.parse_state(settings.start)])

    def get_goal_mask(self, settings: Settings) -> Bools:
        goal_mask = np.zeros(self.payoffs.size, np.bool_)
        if settings.goal is not None:
            goal_mask[self.parse_state(settings.goal)] = True
        return goal_mask

    def get_markers(self, states: Ints, settings: Settings) -> CellMarkers:
        return CellMarkers(np.full(states.shape, " "), np.zeros(states.shape, np.bool_), settings.start is not None)

    def get_task(self, settings: Settings, learner: type[LearnerTraits]) -> Task:
        task_class = MaximizeReturn if settings.goal is None else ReachGoal
        return task_class(path_measure=PathMeasure.RETURN)

    def get_notes(self, settings: Settings) -> list[str]:
        notes = list(self.source_notes)
        if settings.start is None and settings.path_from is None:
            notes.append(f"No start is set: the path begins at the first cell, {self.format_state(0)}.")
        return notes

    def get_defaults(self, overrides: Overrides, learner: type[LearnerTraits]) -> dict[str, Any]:
        defaults = super().get_defaults(overrides, learner)
        defaults |= {"gamma": 0.8, "epsilon": 1, "blocked": "forbid", "max_steps": 2000}
        defaults["random_starts"] = "start" not in overrides
        is_deterministic = not (
            overrides.get("noise") or overrides.get("end_chance") or overrides.get("stochastic_wind")
        )
        if "goal" in overrides and learner.target_policy is TargetPolicy.GREEDY and is_deterministic:
            defaults |= get_route_defaults(self.payoffs, has_positive_cycles=False)
        return defaults

    def build_mdp(self, settings: Settings) -> Mdp:
        self.validate_outcome_count(settings)
        goal_mask, payoffs = self.get_goal_mask(settings), self.state_payoffs
        states = np.flatnonzero(~goal_mask)
        next_states, is_blocked = self.find_next_states(states, settings)
        uses_gain, has_goal = settings.reward == "gain", settings.goal is not None
        rewards = payoffs[next_states] - payoffs[states, None] if uses_gain else payoffs[next_states]
        moves = MoveTable(states, is_blocked, next_states, rewards, goal_mask[next_states] * np.uint8(Termination.GOAL))
        return self.assemble_mdp(
            moves, settings, requires_goal=has_goal, stops_at_local_maximum=uses_gain and not has_goal
        )

    def encode_fields(self) -> dict[str, Any]:
        return {"payoffs": self.payoffs}

    @classmethod
    def decode_fields(cls, record: Mapping[str, Any]) -> dict[str, Any]:
        return {"payoffs": record["payoffs"]}
