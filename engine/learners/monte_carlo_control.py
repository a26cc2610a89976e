"""Monte Carlo control, with exploring starts or an ε-soft policy (Sutton and Barto, sections 5.3 and 5.4)."""

from typing import Any

from gridq.engine.core.mdp import Mdp
from gridq.engine.core.schedule import Schedule
from gridq.engine.core.traits import TargetPolicy, WorldTraits
from gridq.engine.learners.context import Context, Transition
from gridq.engine.learners.entries import Entries, Scope
from gridq.engine.learners.exploration import EXPLORATION_PARAMETERS, select_uniform
from gridq.engine.learners.monte_carlo import RETURN_FORMULA
from gridq.engine.learners.multi_step import FIRST_VISIT, EpisodicLearner
from gridq.engine.learners.step_sizes import make_harmonic_schedule
from gridq.engine.settings.specs import Overrides, Settings

_EPISODE_LENGTH = 200


class MonteCarloControl(EpisodicLearner):
    """When the episode ends, for each step t: Q(Sₜ, Aₜ) ← Q(Sₜ, Aₜ) + α [Gₜ − Q(Sₜ, Aₜ)]

    With `random_starts`, each episode's first action is random too. Epsilon 0 then gives the book's Monte Carlo ES.
    """

    name = "mc-control"
    title = "Monte Carlo control"
    summary = "improves its policy from whole returns"
    section = "5.3, 5.4"
    formula = RETURN_FORMULA
    target_policy = TargetPolicy.EPSILON_GREEDY
    parameters = (*EXPLORATION_PARAMETERS, FIRST_VISIT)
    saved_attributes = {"q": "q", "episode": "episode", "update_counts": "update_counts"}

    def __init__(self, mdp: Mdp, settings: Settings) -> None:
        super().__init__(mdp, settings)
        self.update_counts = Entries.allocate_zeros(mdp, Scope.PAIR)
        self.has_exploring_starts = settings.random_starts

    def is_exploring_start(self) -> bool:
        return bool(self.has_exploring_starts and self.episode.count_pending_steps() == 0)

    def select_action(self, context: Context, state: int) -> int:
        if self.is_exploring_start():
            return select_uniform(self.q, state, context.action_uniform)
        return self.exploration.choose_action(self.q, context, state)

    def is_exploratory(self, context: Context, state: int, action: int) -> bool:
        return self.is_exploring_start() or self.exploration.is_exploring(self.q, context, state, action)

    def update(self, context: Context, transition: Transition) -> None:
        if not self.episode.append_transition(transition, 1.0):
            return
        final_value = 0.0
        if not transition.terminated:
            final_value = self.exploration.compute_expected_value(self.q, context, transition.next_state)
        self.episode.compute_returns(context.gamma, final_value)
        if self.first_visit:
            self.episode.find_first_visits(self.q.action_offsets, self.first_visit_times)
        for time in range(self.episode.get_length()):
            step = self.episode.steps[time]
            state, action, pair = step["state"], step["action"], self.q.get_pair(step["state"], step["action"])
            if not self.first_visit or self.first_visit_times[pair] == time:
                old_value, alpha = self.q[state, action], context.get_alpha(self.update_counts.increment_count(pair))
                new_value = self.q[state, action] = (1 - alpha) * old_value + alpha * step["return"]
                context.log_update(pair, old_value, new_value, step["return"], alpha)

    @classmethod
    def get_defaults(cls, overrides: Overrides, world_defaults: Overrides) -> dict[str, Any]:
        # A policy that loops teaches nothing until its episode is cut, and its repeated visits would swamp the rest.
        defaults = super().get_defaults(overrides, world_defaults) | {"max_steps": _EPISODE_LENGTH, "first_visit": True}
        is_greedy = overrides.get("epsilon") == Schedule(0.0)
        return defaults | (
            {"random_starts": True} if is_greedy or not {"epsilon", "episodes"} & overrides.keys() else {}
        )

    @classmethod
    def get_default_alpha(cls, world: WorldTraits, settings: Settings) -> Schedule:
        # Unlike a sample average, it forgets the returns of early policies.
        return make_harmonic_schedule(max(world.state_count**0.5 / 2, 5), initial_divisor=4)
