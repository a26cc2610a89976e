"""A world as a Gymnasium environment."""

from contextlib import suppress
from dataclasses import replace
from operator import index
from typing import Any

import gymnasium
import numpy as np

from gridq.engine import catalog
from gridq.engine.core.arrays import Array
from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.core.mdp import Termination
from gridq.engine.gym.rendering import is_flat_grid, render_image, render_text
from gridq.engine.settings.specs import Overrides, SettingGroup
from gridq.engine.training.problem import Problem, WorldSource, load_problem

ENV_ID = "gridq/World-v0"
_TEXT_MODES = ("ansi", "human")


class GridqEnv(gymnasium.Env[np.int64, np.int64]):
    """Any gridq `world`, under `settings`, as an environment.

    Observations are state indices. `info["action_mask"]` marks the legal actions; an illegal one keeps the state and
    gives the world's lowest reward. On a graph, action k follows a vertex's kth edge. A world that changes counts steps
    across episodes, until `reset` is given a seed; `problem` is its current stage.

    Args:
        world: A world, a file, or the name of a bundled world.
        render_mode: "ansi" returns text and "human" prints it. On a flat grid, "rgb_array" returns an image.
        settings: Those of the world, and `max_steps`. Episodes have no limit unless it or the map sets one.
    """

    metadata: dict[str, Any] = {"render_modes": [*_TEXT_MODES, "rgb_array"], "render_fps": 4}

    def __init__(self, world: WorldSource = "labyrinth", render_mode: str | None = None, **settings: Any) -> None:
        self._enter_stage(_load_environment_problem(world, settings))
        problem, mdp = self.problem, self._mdp
        if not is_flat_grid(problem.world):
            self.metadata = self.metadata | {"render_modes": list(_TEXT_MODES)}
        if render_mode not in (None, *self.metadata["render_modes"]):
            modes = ", ".join(self.metadata["render_modes"])
            raise InputError(f"render_mode must be one of {modes} for this world, got {quote_value(render_mode)}")
        self.render_mode = render_mode
        self.spec = replace(gymnasium.spec(ENV_ID), kwargs={"world": world, "render_mode": render_mode} | settings)
        if problem.world.has_fixed_actions:
            self._action_count = len(problem.world.action_names)
        else:
            self._action_count = int(mdp.action_counts.max(initial=1))
        self._illegal_action_reward = float(mdp.rewards.min(initial=0))
        self._max_steps = problem.settings.max_steps if problem.is_explicit("max_steps") else 0
        self.observation_space = gymnasium.spaces.Discrete(mdp.state_count)
        self.action_space = gymnasium.spaces.Discrete(self._action_count)
        self._state, self._step_count, self._total_step_count = int(mdp.start_states[0]), 0, 0

    def _enter_stage(self, problem: Problem) -> None:
        self.problem = problem
        mdp = self._mdp = problem.mdp
        if problem.world.has_fixed_actions:
            self._pair_actions = mdp.actions
        else:
            self._pair_actions = np.arange(mdp.pair_count) - mdp.action_offsets[mdp.pair_states]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.int64, dict[str, Any]]:
        if options:
            raise InputError(f"reset takes no options, got {quote_value(options)}; pass settings to the constructor")
        super().reset(seed=seed)
        if seed is not None and self.problem.change_steps:
            self._total_step_count = 0
            self._enter_stage(self.problem.at_step(0))
        self._state = int(self.np_random.choice(self._mdp.start_states, p=self._mdp.start_probabilities))
        self._step_count = 0
        return self._observe_state(), self._get_info()

    def step(self, action: np.int64) -> tuple[np.int64, float, bool, bool, dict[str, Any]]:
        mdp, reward, terminated = self._mdp, self._illegal_action_reward, False
        action_index = self._parse_action(action)
        pair = next((pair for pair in mdp.get_pairs(self._state) if self._pair_actions[pair] == action_index), None)
        if pair is not None:
            outcomes = mdp.get_outcomes(pair)
            cdf = np.cumsum(mdp.probabilities[outcomes.start : outcomes.stop - 1])
            outcome = outcomes.start + int((cdf <= self.np_random.random()).sum())
            self._state, reward = int(mdp.next_states[outcome]), float(mdp.rewards[outcome])
            if mdp.reward_deviations is not None:
                reward = float(self.np_random.normal(reward, mdp.reward_deviations[outcome]))
            terminated = bool(mdp.terminations[outcome] != Termination.NONE)
        terminated = terminated or not mdp.has_actions[self._state]
        self._step_count += 1
        self._total_step_count += 1
        if self._total_step_count == self.problem.next_change_step:
            self._enter_stage(self.problem.at_step(self._total_step_count))
        is_inside_new_wall = not self._mdp.has_actions[self._state]
        truncated = not terminated and (0 < self._max_steps <= self._step_count or is_inside_new_wall)
        return self._observe_state(), reward, terminated, truncated, self._get_info()

    def render(self) -> Any:
        if self.render_mode == "human":
            print(render_text(self.problem, self._state))
        elif self.render_mode:
            return (render_text if self.render_mode == "ansi" else render_image)(self.problem, self._state)
        return None

    def _observe_state(self) -> np.int64:
        if self.render_mode == "human":
            self.render()
        return np.int64(self._state)

    def _parse_action(self, action: Any) -> int:
        with suppress(TypeError):
            if 0 <= index(action) < self._action_count:
                return index(action)
        raise InputError(f"action must be an integer in [0, {self._action_count - 1}], got {quote_value(action)}")

    def _get_info(self) -> dict[str, Array]:
        mask, pairs = np.zeros(self._action_count, np.int8), self._mdp.get_pairs(self._state)
        mask[self._pair_actions[pairs.start : pairs.stop]] = 1
        return {"action_mask": mask}


def _load_environment_problem(source: WorldSource, overrides: Overrides) -> Problem:
    """Return the problem of `source` under `overrides`. Raises InputError for one that `step` would ignore."""
    names = [name for name, value in catalog.parse_settings(overrides).items() if value is not None]
    for name in names:
        is_world_setting = catalog.SETTINGS[name].group in (SettingGroup.WORLD, SettingGroup.FORMAT)
        if not is_world_setting and name not in ("max_steps", "seed"):
            raise InputError(f"{name} does not apply to an environment, which takes only world settings and max_steps")
    # A map may name a planner, under which walls do not change.
    problem = load_problem(source, {**overrides, "algo": catalog.ALGO.default})
    if "seed" in names and not problem.world.depends_on_seed:
        raise InputError(f"seed does not apply to {problem.world.description} as an environment; pass it to reset")
    return problem.validate_settings().validate_world()


gymnasium.register(ENV_ID, "gridq.engine.gym:GridqEnv")
