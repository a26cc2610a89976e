"""Several learners on one stream of experience: the first acts, and the others replay its outcomes as manual steps."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from gridq.engine.catalog import get_setting_names
from gridq.engine.core.errors import InputError
from gridq.engine.core.schedule import Schedule
from gridq.engine.core.traits import TargetPolicy
from gridq.engine.experiments.comparison import Panel
from gridq.engine.learners.algorithm import Algorithm
from gridq.engine.settings.common import EPSILON
from gridq.engine.settings.policies import FixedPolicy
from gridq.engine.settings.specs import SettingGroup
from gridq.engine.training.manual import ManualStep, ManualSteps
from gridq.engine.training.problem import Problem
from gridq.engine.training.run import TrainingRun
from gridq.engine.training.state import NO_INDEX, NO_LIMIT
from gridq.engine.training.timeline import Timeline

MAX_STEP_COUNT = 200_000
"""Each step is stored, and replayed by a call of its own."""
_SHARED_SETTINGS = frozendict(
    dict.fromkeys(get_setting_names(SettingGroup.WORLD), "it changes the world")
    | {
        "seed": "it draws the world's random numbers",
        "random_starts": "it determines where they begin",
        "max_steps": "it determines where they are truncated",
    }
)


def align_panels(panels: Sequence[Panel]) -> list[Panel]:
    """Return `panels`, each with the first one's defaults for the settings that determine the experience.

    Raises InputError if they cannot learn from the same episodes.
    """
    leader = panels[0].problem
    shared_values = {name: getattr(leader.settings, name) for name in _SHARED_SETTINGS}
    for problem in (panel.problem for panel in panels):
        if reason := get_unshareable_reason(problem.learner_class):
            raise InputError(reason)
        if problem.world.base_world is not leader.world.base_world:
            raise InputError("runs on different maps cannot share episodes")
        for name, effect in _SHARED_SETTINGS.items():
            if problem.overrides.get(name) != leader.overrides.get(name):
                raise InputError(f"{name} cannot vary between runs that share their episodes: {effect}")
    return [replace(panel, problem=panel.problem.pin_settings(shared_values)) for panel in panels]


def get_unshareable_reason(algorithm: type[Algorithm]) -> str | None:
    """Return why `algorithm` cannot learn from shared episodes, or None."""
    return f"{algorithm.title} has no episodes to share: it computes from the model" if algorithm.is_planner else None


def has_policy_mismatch(follower: Problem, leader: Problem) -> bool:
    """Return whether the exact answer of `follower` assumes another behavior than that of `leader`."""
    is_same_learner = follower.trajectory_settings == leader.trajectory_settings
    if is_same_learner or follower.learner_class.target_policy is TargetPolicy.GREEDY:
        return False
    behavior = _get_fixed_behavior(follower)
    return behavior is None or behavior != _get_fixed_behavior(leader)


def _get_fixed_behavior(problem: Problem) -> tuple[FixedPolicy, Schedule] | None:
    """Return the policy that selects the actions and the rate of random ones, unless they depend on the table."""
    algorithm, settings = problem.learner_class, problem.settings
    if algorithm.target_policy is not TargetPolicy.GIVEN:
        return None
    return settings.policy, settings.epsilon if EPSILON in algorithm.parameters else Schedule(0.0)


class SharedExperience[R: TrainingRun]:
    """Runs that see the same states, actions, rewards and truncations. The first of them is the leader."""

    def __init__(self, panels: Sequence[Panel], run_class: type[R]) -> None:
        """Begin a `run_class` for each of `panels`, which `align_panels` has returned."""
        self.labels = [panel.label for panel in panels]
        self._leader = Timeline(run_class(panels[0].problem))
        self._recorder = _Recorder(self._leader.copy().run)
        self._followers = [_FollowerTimeline(run_class(panel.problem), self._recorder) for panel in panels[1:]]
        self.timelines = [self._leader, *self._followers]
        """Each can be advanced and rewound alone, up to `MAX_STEP_COUNT`, but must not be changed."""

    @property
    def runs(self) -> list[R]:
        return [timeline.run for timeline in self.timelines]

    def go_to(self, updates: int = NO_LIMIT, episodes: int = NO_LIMIT) -> None:
        """Rewind or advance every run to exactly `updates` steps, or to the end of episode number `episodes`."""
        leader, start_step = self._leader, self._leader.run.updates
        updates, episodes = leader.run.parse_target(updates, episodes)
        leader.go_to(min(updates, MAX_STEP_COUNT), episodes)
        if leader.run.updates == MAX_STEP_COUNT < updates and leader.run.episodes < episodes:
            leader.go_to(start_step)
            raise InputError(f"shared episodes are limited to {MAX_STEP_COUNT:,} steps")
        for follower in self._followers:
            follower.go_to(leader.run.updates)

    def walk_path(self, actions: Iterable[int | str]) -> None:
        """Call `take_action` with each of `actions`."""
        for action in actions:
            self.take_action(action)

    def take_action(self, action: int | str, next_state: int | str | None = None) -> None:
        """Take one step in every run, with the `action` and `next_state` of `Run.take_action`.

        The step before is replayed, so that a learner such as SARSA bootstraps from `action`.
        """
        leader, recorder = self._leader, self._recorder
        if (step := leader.run.updates) >= MAX_STEP_COUNT:
            raise InputError(f"shared episodes are limited to {MAX_STEP_COUNT:,} steps")
        manual_step = leader.run.resolve_action(action, next_state, None)
        history = recorder.record_steps(step)[:step]
        if step and history[-1].next_pair != NO_INDEX:
            next_pair = int(leader.run.problem.mdp.outcome_pairs[manual_step.outcome])
            history = history[:-1].with_step(history[-1]._replace(next_pair=next_pair))
            if leader.run.state.learner.needs_next_action:
                leader.go_to(step - 1)
                leader.apply_manual_step(history[-1])
        leader.apply_manual_step(manual_step)
        recorder.restart_from(leader.copy().run, history, manual_step)
        for follower in self._followers:
            follower.replay_from(max(step - 1, 0), step + 1)

    def copy_timeline(self, index: int) -> Timeline[R]:
        """Return an independent timeline of the run at `index`. From its current step on it selects its own actions."""
        clone = self.timelines[index].copy()
        return Timeline(clone.run, [each for each in clone.checkpoints if 0 < each.updates <= clone.run.updates])


class _Recorder:
    """Records a copy of the leader. It stays a step ahead, so that each step is stored with the next action."""

    def __init__(self, run: TrainingRun) -> None:
        self.restart_from(run, ManualSteps(), None)

    def restart_from(self, run: TrainingRun, steps: ManualSteps, last_step: ManualStep | None) -> None:
        """Continue with `run`, which has taken `steps` and then `last_step`."""
        self._run, self._steps, self._last_step = run, steps, last_step

    def record_steps(self, count: int) -> ManualSteps:
        """Return at least the first `count` steps."""
        run = self._run
        while len(self._steps) < count:
            # A change of walls replaces the process and the counters, and renumbers the pairs.
            step, mdp, counters = run.updates, run.problem.mdp, run.state.counters
            has_next_pair = not run.state.is_between_episodes and step != run.problem.last_change_step
            run.step()
            outcome = int(counters["outcome"])
            if self._last_step:
                next_pair = int(mdp.outcome_pairs[outcome]) if has_next_pair else NO_INDEX
                self._steps = self._steps.with_step(self._last_step._replace(next_pair=next_pair))
            self._last_step = ManualStep(step, outcome)
        return self._steps


class _FollowerTimeline[R: TrainingRun](Timeline[R]):
    """A timeline in which every step is a manual one, taken from a recorder."""

    def __init__(self, run: R, recorder: _Recorder) -> None:
        super().__init__(run)
        self._recorder = recorder

    def replay_from(self, first_step: int, step_count: int) -> None:
        """Discard the history from `first_step` on, which has been recorded again, and advance to `step_count`."""
        self.go_to(first_step)
        self._discard_later_history()
        self.advance_to(step_count)

    def _get_next_manual_step(self) -> int:
        self._manual_steps = self._recorder.record_steps(self.run.updates + 1)
        return self.run.updates
