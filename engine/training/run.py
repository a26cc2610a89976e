"""One learner in one world, advanced by any number of steps at a time."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from gridq.engine.catalog import SETTINGS, normalize_name
from gridq.engine.core.errors import InputError
from gridq.engine.core.jit import is_jit_enabled
from gridq.engine.learners.context import NO_ACTION
from gridq.engine.planners.base import Planner
from gridq.engine.settings.parsers import COUNT
from gridq.engine.settings.specs import Overrides, SettingGroup
from gridq.engine.training.compilation import call_compiled
from gridq.engine.training.loop import ForcedChoice, LoopParameters, peek_outcome, peek_state, run_steps
from gridq.engine.training.manual import ManualStep, ManualSteps, find_legal_pair, find_outcome, parse_state
from gridq.engine.training.planning_loop import run_backups
from gridq.engine.training.problem import Problem
from gridq.engine.training.state import NO_INDEX, NO_LIMIT, TrainingState
from gridq.engine.worlds.base import World
lazy from gridq.engine.training.custom_loop import call_custom

_MAX_BACKUPS_PER_CALL = 1 << 18
"""Python handles Ctrl+C only between calls of the compiled loop."""
_MAX_INTERPRETED_SECONDS = 0.5
"""Manual steps need a second compilation, which a few of them would not repay."""


class RunSegment(NamedTuple):
    """The world and the overrides in effect from `start_step` until the next live change.

    The changes that they schedule themselves begin no segment: the stage is a function of the step count.
    """

    start_step: int
    world: World
    overrides: Overrides


class TrainingRun:
    """Its state is a function of its segments, its manual steps and its step count, and of nothing else."""

    def __init__(self, problem: Problem, compiled: bool = True) -> None:
        """Begin a run on `problem`. If not `compiled`, the loop is interpreted, with identical results."""
        problem = problem.at_step(0)
        self.segments = [RunSegment(0, problem.world.base_world, problem.overrides)]
        self.manual_steps = ManualSteps()
        self.seconds = 0.0
        """Time spent in the loop while training to a budget."""
        self._compiled, self._manual_seconds = compiled, 0.0
        self.restore_state(problem, TrainingState.allocate_initial(problem))

    def restore_state(self, problem: Problem, state: TrainingState) -> None:
        """Continue on `problem` from `state`, which the run then modifies in place."""
        self.problem, self.state = problem, state
        self._parameters = LoopParameters.from_problem(problem)

    @property
    def updates(self) -> int:
        """The number of environment steps so far; for a planner, of backups."""
        return self.state.step_count

    @property
    def episodes(self) -> int:
        """The number of episodes finished; for a planner, of iterations."""
        return self.state.episode_count

    @property
    def is_compiled(self) -> bool:
        """Whether the engine compiles the loop. A user's learner that asks for that does so itself."""
        return self._compiled and not self.problem.learner_class.is_custom and is_jit_enabled()

    @is_compiled.setter
    def is_compiled(self, value: bool) -> None:
        self._compiled = value

    @property
    def can_move(self) -> bool:
        """False if the agent starts on the goal, or has no legal action."""
        if self.problem.learner_class.is_planner:
            return self.problem.mdp.pair_count > 0
        return len(self._parameters.start_states) > 0

    @property
    def current_state(self) -> int | None:
        """The state of the next step: between episodes, the start that will be drawn. None unless `can_move`."""
        return peek_state(self._parameters, self.state.counters)

    def advance_to(self, updates: int = NO_LIMIT, episodes: int = NO_LIMIT) -> None:
        """Train until the run's total reaches `updates` or `episodes`."""
        updates, episodes = self.parse_target(updates, episodes)
        if self.problem.learner_class.is_planner:
            self._plan_to(updates, episodes)
            return
        loop = self._select_loop(run_steps)
        while self.can_move:
            state, dynamics = self.state, self.problem.mdp.dynamics
            chunk_end = self.updates + self.problem.chunk_step_count
            step_limit = min(updates, chunk_end, self.problem.next_change_step or NO_LIMIT)
            loop(state.learner, dynamics, self._parameters, state.statistics, step_limit, episodes, None)
            self.apply_scheduled_change()
            if self.updates >= updates or self.episodes >= episodes:
                return
            if not self.state.learner.has_capacity():
                self.state.learner.grow_capacity()

    def apply_scheduled_change(self) -> None:
        """Enter the world's next stage, if that begins at this step."""
        if self.updates == self.problem.next_change_step:
            self.switch_problem(self.problem)

    def _plan_to(self, backups: int, iterations: int) -> None:
        loop, mdp, planner = self._select_loop(run_backups), self.problem.mdp, self.state.learner
        assert isinstance(planner, Planner)
        while self.can_move:
            backup_limit = min(backups, self.updates + _MAX_BACKUPS_PER_CALL)
            loop(planner, self.state.statistics.counters, backup_limit, iterations)
            if self.updates >= backups or self.episodes >= iterations:
                return
            if planner.needs_solver():
                planner.run_solver(mdp, self.problem.settings.gamma)

    def _select_loop(self, function: Callable[..., None]) -> Callable[..., None]:
        if self.problem.learner_class.is_custom:
            return partial(call_custom, self.problem, function)
        return partial(call_compiled, function) if self.is_compiled else function

    def parse_target(self, updates: int, episodes: int) -> tuple[int, int]:
        """Return the totals `updates` and `episodes` as ints. Raises InputError if neither can be reached."""
        updates, episodes = _parse_count(updates, "updates"), _parse_count(episodes, "episodes")
        if updates == episodes == NO_LIMIT:
            raise InputError("give updates or episodes, the total at which to stop")
        can_end = self.problem.learner_class.is_planner or self.problem.can_end_episodes
        if updates == NO_LIMIT and episodes > self.episodes and self.can_move and not can_end:
            raise InputError("no episode ends in this world; give updates, or set max_steps")
        return updates, episodes

    def step(self, count: int = 1) -> None:
        """Take `count` steps."""
        self.advance_to(self.updates + _parse_count(count, "count"))

    def take_action(
        self, action: int | str, next_state: int | str | None = None, *, start_state: int | str | None = None
    ) -> None:
        """Take one step with `action`, and learn from it. An InputError leaves the run as it was.

        Args:
            action: One of the world's `action_names`, or its index.
            next_state: Forces the outcome, which is otherwise sampled. A state is an index, or text such as "3,0".
            start_state: Begins an episode there, unless the agent is in that state. An unfinished one is abandoned.
        """
        self.apply_manual_step(self.resolve_action(action, next_state, start_state))

    def resolve_action(
        self, action: int | str, next_state: int | str | None, start_state: int | str | None
    ) -> ManualStep:
        """Return the step that `take_action` would take for `action`, `next_state` and `start_state`."""
        problem = self.problem
        if problem.learner_class.is_planner:
            raise InputError(f"{problem.learner_class.title} has no agent to take an action")
        if (current_state := self.current_state) is None:
            raise InputError("no action is legal in any start state")
        state = current_state if start_state is None else parse_state(problem, start_state, "start_state")
        if state != current_state and self.state.learner.count_pending_steps():
            raise InputError(f"start_state cannot interrupt an episode of {problem.learner_class.title}")
        pair = find_legal_pair(problem, state, action)
        if next_state is None:
            outcome = peek_outcome(problem.mdp.dynamics, self._parameters, self.state.counters, pair)
        else:
            outcome = find_outcome(problem, pair, parse_state(problem, next_state, "next_state"))
        return ManualStep(self.updates, outcome)

    def apply_manual_step(self, manual_step: ManualStep) -> None:
        """Take and record `manual_step`, which must have been resolved at this step of this run."""
        mdp, learner, counters = self.problem.mdp, self.state.learner, self.state.counters
        pair = int(mdp.outcome_pairs[manual_step.outcome])
        state = int(mdp.pair_states[pair])
        if state != counters["state"]:
            counters["state"], counters["episode_length"] = state, 0
        if not learner.has_capacity():
            learner.grow_capacity()
        next_action = NO_ACTION
        if manual_step.next_pair != NO_INDEX:
            next_action = manual_step.next_pair - mdp.get_pairs(int(mdp.next_states[manual_step.outcome])).start
        forced = ForcedChoice(pair - mdp.get_pairs(state).start, manual_step.outcome, next_action)
        is_direct = self._manual_seconds <= _MAX_INTERPRETED_SECONDS and not learner.is_custom
        loop = run_steps if is_direct else self._select_loop(run_steps)
        start_time = time.perf_counter()
        loop(learner, mdp.dynamics, self._parameters, self.state.statistics, self.updates + 1, NO_LIMIT, forced)
        self._manual_seconds += time.perf_counter() - start_time
        counters["last_manual_step"] = manual_step.step
        self.manual_steps = self.manual_steps.with_step(manual_step)
        self.apply_scheduled_change()

    def change(self, world: World | None = None, **settings: Any) -> None:
        """Change `settings`, or the cells of the `world`, during the run. An InputError leaves it as it was."""
        is_amendment = world is None and not affects_learning(settings)
        problem = (
            _amend_problem(self.problem, settings) if is_amendment else self.problem.with_changes(world, **settings)
        )
        if name := _find_restart_cause(self.problem, problem):
            raise InputError(f"{name} cannot change during a run; start a new one")
        self.switch_problem(problem)
        if is_amendment:
            self.segments = amend_segments(self.segments, settings)
        else:
            self.segments = [*self.segments, RunSegment(self.updates, problem.world.base_world, problem.overrides)]

    def switch_problem(self, problem: Problem) -> None:
        """Carry the current state over to `problem`, in its stage at this step, without recording a segment."""
        old, new = self.problem, problem.validate_world().at_step(self.updates)
        state = self.state.remap_to_problem(old, new)
        rates = [(each.settings.alpha, each.settings.gamma, each.exploration_schedule) for each in (old, new)]
        if old.mdp is not new.mdp or rates[0] != rates[1]:  # There is something new to learn, so decay restarts.
            state.counters["schedule_start_episode"] = state.episode_count
        is_changed = old.mdp is not new.mdp or old.trajectory_settings != new.trajectory_settings
        if isinstance(planner := state.learner, Planner) and is_changed:
            if old.settings.policy != new.settings.policy:  # Policy iteration goes on from the new one.
                planner.assign_policy(new.mdp, new.policy_probabilities)
            planner.restart_sweep()
        self.restore_state(new, state)


def _parse_count(value: object, name: str) -> int:
    return value if type(value) is int and 0 <= value <= NO_LIMIT else int(COUNT.parse_value(value, name))


def affects_learning(changes: Overrides) -> bool:
    """Return whether `changes` alter the course of a run, and so begin a new segment."""
    return any(SETTINGS[normalize_name(name)].group not in (SettingGroup.BUDGET, SettingGroup.PATH) for name in changes)


def amend_segments(segments: list[RunSegment], changes: Overrides) -> list[RunSegment]:
    """Return `segments` with `changes` applied to each."""
    return [
        each._replace(overrides=_amend_problem(Problem(each.world, each.overrides), changes).overrides)
        for each in segments
    ]


def _amend_problem(problem: Problem, changes: Overrides) -> Problem:
    """A default may depend on the budget, and the steps already taken must replay as they were."""
    return problem.with_changes(**changes).pin_settings(problem.trajectory_settings)


def _find_restart_cause(old: Problem, new: Problem) -> str | None:
    if (type(old.world), old.world.shape) != (type(new.world), new.world.shape):
        return "the world's shape"
    for name, setting in SETTINGS.items():
        is_overridden = setting.requires_restart and old.overrides.get(name) != new.overrides.get(name)
        if is_overridden and getattr(old.settings, name) != getattr(new.settings, name):
            return name
    return None
