"""A world under given settings."""

import copy
from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from gridq.engine import catalog
from gridq.engine.core.arrays import Bools, Floats
from gridq.engine.core.errors import InputError, NoAnswer
from gridq.engine.core.filesystem import FilePath
from gridq.engine.core.mdp import Mdp, Termination
from gridq.engine.core.schedule import Schedule
from gridq.engine.core.traits import TargetPolicy
from gridq.engine.formats.loader import load
from gridq.engine.learners.exploration import EPSILON_GREEDY, SOFTMAX
from gridq.engine.settings.common import EPSILON, POLICY
from gridq.engine.settings.policies import RANDOM_POLICY, FixedPolicy, PolicyText
from gridq.engine.settings.specs import Overrides, SettingGroup
from gridq.engine.solvers.reachability import Reachability
from gridq.engine.solvers.softmax import SoftmaxPolicy
from gridq.engine.solvers.value_function import ValueFunction
from gridq.engine.training.model import LimitPolicy, Model
from gridq.engine.training.policy_conversion import read_policy
from gridq.engine.training.resolution import resolve_settings
from gridq.engine.worlds.base import World
from gridq.engine.worlds.tasks import PathMeasure, Task
lazy from gridq.engine.solvers.exact import evaluate_policy
lazy from gridq.engine.solvers.finite_horizon import compute_best_return

type WorldSource = World | FilePath
"""A world, a file, or the name of a bundled world."""


class Problem:
    def __init__(
        self, world: World, overrides: Overrides = frozendict(), previous: Problem | None = None, step: int = 0
    ) -> None:
        """Resolve `overrides` for `world`, reusing the process and solutions of `previous` if they still hold.

        A world that changes is taken as it is after `step` steps.
        """
        world = world.base_world
        parsed = catalog.parse_settings(overrides)
        self.overrides: Overrides = frozendict({name: value for name, value in parsed.items() if value is not None})
        self.settings = resolve_settings(world, self.overrides)
        world = world.apply_settings(self.settings)
        self.learner_class = catalog.get_algorithm(self.settings.algo)
        scheduled_steps = world.get_change_steps(self.settings)
        self.stage_count = len(scheduled_steps) + 1
        if (self.settings.stage or 1) > self.stage_count > 1:
            raise InputError(f"stage must be in [1, {self.stage_count}], got {self.settings.stage}", world.name)
        self.change_steps = () if self.settings.stage or self.learner_class.is_planner else scheduled_steps
        """The step counts at which a run enters another stage. A planner takes no step in the world, so it has none."""
        self.stage: int = min(self.settings.stage or bisect_right(self.change_steps, step) + 1, self.stage_count)
        self.world = world = world.apply_stage(self.settings, self.stage)
        self._stage_problems: dict[int, Problem] = {}
        if POLICY in self.learner_class.parameters:
            self._read_policy()
        model = Model(world, self.settings)
        self._model: Model = previous._model if previous and previous._model.key == model.key else model

    def _read_policy(self) -> None:
        """A file's text becomes an override, so that the run no longer depends on the file."""
        directory = "" if "policy" in self.overrides else Path(self.world.name).parent
        self.settings.policy = policy = read_policy(self.settings.policy, self.world, directory)
        if isinstance(policy, PolicyText):
            self.overrides = frozendict(self.overrides, policy=policy)

    def create_algorithm(self) -> Any:
        """Return an instance of `learner_class` with initial tables."""
        algorithm = self.learner_class(self.mdp, self.settings)
        if POLICY in algorithm.parameters:
            algorithm.assign_policy(self.mdp, self.policy_probabilities)
        return algorithm

    def __reduce__(self) -> tuple[Any, ...]:
        return Problem, (self.world.base_world, self.overrides, None, self.last_change_step)

    def with_changes(self, world: World | None = None, **changes: Any) -> Self:
        """Return this problem with another `world`, or with `changes` to its settings. None restores a default."""
        overrides = dict(self.overrides) | catalog.parse_settings(changes)
        return type(self)(world or self.world, overrides, self, self.last_change_step)

    def at_step(self, step: int) -> Problem:
        """Return this problem in the stage that a run is in after `step` steps."""
        stage = bisect_right(self.change_steps, step) + 1
        if not self.change_steps or stage == self.stage:
            return self
        if stage not in self._stage_problems:  # All stages share this cache, so each is built and solved once.
            problem = Problem(self.world, self.overrides, self, step)
            problem._stage_problems = self._stage_problems
            self._stage_problems |= {self.stage: self, stage: problem}
        return self._stage_problems[stage]

    @property
    def last_change_step(self) -> int:
        """The step count at which this stage began."""
        return (0, *self.change_steps)[self.stage - 1] if self.change_steps else 0

    @property
    def next_change_step(self) -> int | None:
        """The step count at which this stage ends, if it does."""
        return self.change_steps[self.stage - 1] if self.stage <= len(self.change_steps) else None

    @property
    def final_problem(self) -> Problem:
        """This problem after its last change."""
        return self.at_step(max(self.change_steps, default=0))

    def without_budget(self) -> Self:
        """Return this problem with no override of its budget."""
        return self.with_changes(**dict.fromkeys(catalog.get_setting_names(SettingGroup.BUDGET)))

    def pin_settings(self, values: Overrides) -> Self:
        """Return this problem with an override for each of `values` that it would not otherwise have."""
        changes = {name: value for name, value in values.items() if value not in (None, getattr(self.settings, name))}
        # An override can change the defaults of other settings.
        return self.with_changes(**changes).pin_settings(values) if changes.keys() - self.overrides.keys() else self

    @property
    def trajectory_settings(self) -> Overrides:
        """The effective values of the settings that determine the course of a run."""
        names = catalog.get_setting_names(SettingGroup.LEARNING, SettingGroup.WORLD)
        return {name: getattr(self.settings, name) for name in names + catalog.list_declared_names(self.learner_class)}

    def get_defaults(self, *names: str) -> dict[str, Any]:
        """Return the values that the settings `names` would have if neither the overrides nor the map set them."""
        settings = resolve_settings(self.world.base_world, self.overrides, names)
        return {name: getattr(settings, name) for name in names}

    def is_explicit(self, name: str) -> bool:
        """Return whether the setting `name` was overridden or set by the map."""
        return name in self.overrides or name in self.world.default_settings

    @property
    def notes(self) -> list[str]:
        """A sentence for each assumption made because neither the map nor the overrides specify it."""
        default_names = (name for name in catalog.SETTINGS if not self.is_explicit(name))
        default_notes = (self.world.describe_default(name, self.settings) for name in default_names)
        return [*self.world.get_notes(self.settings), *filter(None, default_notes)]

    @cached_property
    def can_end_episodes(self) -> bool:
        """Whether the world has a termination or a dead end, or the settings a step limit."""
        mdp = self.mdp
        return bool(self.settings.max_steps or mdp.can_terminate or not mdp.has_actions[mdp.next_states].all())

    def get_inapplicable_reason(self, name: str) -> str | None:
        """Return why the setting `name` has no effect here, or None if it has one."""
        return catalog.get_inapplicable_reason(name, self.world, self.settings)

    def validate_world(self) -> Self:
        """Raise InputError if the process cannot be built, or does not suit the algorithm or another setting."""
        for stage in map(self.at_step, (0, *self.change_steps)):
            _ = stage.mdp, stage.path_origin, POLICY in self.learner_class.parameters and stage.policy_probabilities
            if reason := self.learner_class.get_unsuitable_reason(stage.mdp, self.settings):
                raise InputError(reason, self.world.name)
        return self

    def validate_settings(self) -> Self:
        """Raise InputError if an override has no effect."""
        for name in self.overrides:
            if reason := self.get_inapplicable_reason(name):
                raise InputError(reason, self.world.name)
        return self

    def validate_reachability(self) -> Self:
        """Raise InputError if the goal is unreachable, or if a cheapest route is asked for and none exists.

        In a world that changes, only the last stage needs a route.
        """
        if reason := self.final_problem.unreachable_reason:
            raise InputError(reason + " after the last change" * bool(self.change_steps), self.world.name)
        if self.task.path_measure is PathMeasure.COST:
            self.solve_exactly()
        return self

    @property
    def mdp(self) -> Mdp:
        return self._model.mdp

    @property
    def reachability(self) -> Reachability:
        return self._model.reachability

    @cached_property
    def task(self) -> Task:
        return self.world.get_task(self.settings, self.learner_class)

    @cached_property
    def path_origin(self) -> int:
        """The state where the greedy path begins."""
        text = self.settings.path_from
        return int(self.mdp.start_states[0]) if text is None else self.world.parse_state(text)

    @cached_property
    def unreachable_reason(self) -> str | None:
        """Why the goal cannot be reached, if there is one and it cannot."""
        mdp, reachability = self.mdp, self.reachability
        if not mdp.goal_mask.any() or self.settings.end_chance == 1:
            return None
        if mdp.terminations.max(initial=0) <= Termination.GOAL and np.array_equal(mdp.stop_values == 0, mdp.goal_mask):
            tree = reachability.termination_tree
        else:
            tree = reachability.search_backward(reachability.all_pairs, mdp.goal_mask, (Termination.GOAL,))
        isolated_starts = mdp.start_states[~tree.reached_mask[mdp.start_states]]
        if not len(isolated_starts):
            return None
        start, goal = map(self.world.format_state, (isolated_starts[0], int(mdp.goal_mask.argmax())))
        reason = self.world.get_unreachable_message(self.settings).format(start=start, goal=goal)
        assumption = "" if self.change_steps else self.world.describe_assumed_endpoints(self.settings)
        return f"{reason}; {assumption}" if assumption else reason

    @cached_property
    def evaluation_mask(self) -> Bools:
        """The states that training can visit and that have a value to learn."""
        visits_all = self.settings.random_starts or self.learner_class.is_planner
        mask = self.mdp.has_actions & (visits_all or self._find_reachable_states())
        return mask & ~self.reachability.stranded_mask if self.mdp.requires_goal or self.settings.gamma == 1 else mask

    def _find_reachable_states(self) -> Bools:
        if self.learner_class.target_policy is not TargetPolicy.GIVEN or self.settings.policy == RANDOM_POLICY:
            return self.reachability.reachable_from_start
        return self.reachability.find_reachable_states(self.mdp.start_states, self.policy_probabilities > 0)

    def get_policy_probabilities(self, policy: FixedPolicy) -> Floats:
        """Return the probability of each pair under `policy`. Raises InputError if it does not fit the world."""
        return self._model.get_policy_probabilities(self.settings.gamma, policy)

    @cached_property
    def policy_probabilities(self) -> Floats:
        """The probability of each pair under the `policy` setting."""
        return self.get_policy_probabilities(self.settings.policy)

    def solve_exactly(self, policy: LimitPolicy = 0) -> ValueFunction:
        """Return the values of `policy`, by default the optimal one. Raises NoAnswer."""
        solution = self._model.get_solution(self.settings.gamma, policy)
        if isinstance(solution, NoAnswer):
            raise NoAnswer(*solution.args)
        return solution

    def try_solve(self, policy: LimitPolicy) -> ValueFunction | None:
        """Return `solve_exactly(policy)`, or None if there is no finite answer."""
        solution = self._model.get_solution(self.settings.gamma, policy)
        return None if isinstance(solution, NoAnswer) else solution

    @cached_property
    def chunk_step_count(self) -> int:
        """The most steps to take at once: about a tenth of a second, during which nothing can interrupt them."""
        return max(int((1 << 22) / self.learner_class.estimate_step_cost(self.mdp, self.settings)), 1)

    @property
    def discount(self) -> float:
        """Gamma, negated in a two-player game."""
        return float(self.settings.gamma * self.mdp.discount_sign)

    @property
    def exploration(self) -> str:
        """The rule that selects actions in training, as a value of that setting."""
        return self.learner_class.get_exploration(self.settings)

    @property
    def behavior_epsilon(self) -> Schedule:
        """The probability of a random action in training: 0 under another rule, and 1 for a learner with no epsilon."""
        if self.exploration != EPSILON_GREEDY:
            return Schedule(0.0)
        return self.settings.epsilon if EPSILON in self.learner_class.parameters else Schedule(1.0)

    @property
    def exploration_schedule(self) -> Schedule:
        """Epsilon, or under softmax the temperature."""
        return self.settings.temperature if self.exploration == SOFTMAX else self.behavior_epsilon

    @property
    def limit_epsilon(self) -> float:
        """The probability of a random action in the policy whose values the learner converges to."""
        match self.learner_class.target_policy:
            case TargetPolicy.GREEDY:
                return 0.0
            case TargetPolicy.EPSILON_GREEDY:
                return self.behavior_epsilon.limit
            case TargetPolicy.GIVEN:
                return 1.0

    @property
    def limit_policy(self) -> LimitPolicy:
        """The policy whose values the algorithm converges to."""
        target, temperature = self.learner_class.target_policy, self.settings.temperature.limit
        if target is TargetPolicy.EPSILON_GREEDY and self.exploration == SOFTMAX and temperature:
            return SoftmaxPolicy(temperature)
        is_given = target is TargetPolicy.GIVEN and self.settings.policy != RANDOM_POLICY
        return self.settings.policy if is_given else self.limit_epsilon

    @property
    def has_exact_updates(self) -> bool:
        """Whether targets have no sampling noise, so that the table can reach the exact values."""
        is_noiseless = self.mdp.is_deterministic and self.mdp.reward_deviations is None
        algorithm = self.learner_class
        return is_noiseless and algorithm.target_policy is TargetPolicy.GREEDY and not algorithm.has_biased_values

    @property
    def no_answer_reason(self) -> str | None:
        """Why the learner has no finite values to converge to, if it has none."""
        solution = self._model.get_solution(self.settings.gamma, self.limit_policy)
        return solution.cause if isinstance(solution, NoAnswer) else None

    def evaluate_policy(self, pair_probabilities: Floats) -> ValueFunction | None:
        """Return the exact values of the policy with the given `pair_probabilities`; None if they are infinite."""
        gamma = self.settings.gamma
        try:
            values = evaluate_policy(self.mdp, gamma, pair_probabilities)
        except NoAnswer:
            return None
        return ValueFunction.from_state_values(self.reachability, gamma, values)

    @cached_property
    def get_best_return(self) -> Callable[[int], float | None]:
        """Maps a number of moves to the largest return of a path of that length from `path_origin`."""
        return lru_cache(partial(compute_best_return, self.mdp, self.path_origin))

    @cached_property
    def exploit_mdp(self) -> Mdp:
        """The process under `exploit_noise`."""
        noise = self.settings.exploit_noise
        return (
            self.mdp if noise == self.settings.noise else self.world.build_mdp(copy.replace(self.settings, noise=noise))
        )


def load_problem(source: WorldSource, overrides: Overrides) -> Problem:
    """Return the world of `source`, read as `overrides` specify, under those settings. Nothing is validated yet."""
    parsed = catalog.parse_settings(overrides)
    return Problem(
        source if isinstance(source, World) else load(source, parsed.get("kind"), parsed.get("dialect")), parsed
    )


def load_valid_problem(source: WorldSource, overrides: Overrides) -> Problem:
    """Return `load_problem(source, overrides)`, rejecting an override that is invalid or has no effect."""
    return load_problem(source, overrides).validate_settings().validate_world()
