"""Off-policy Monte Carlo prediction, by importance sampling (Sutton and Barto, sections 5.5 and 5.6)."""

from typing import Any

from gridq.engine.core.mdp import Mdp
from gridq.engine.learners.base import PredictionLearner
from gridq.engine.learners.context import Context, Transition
from gridq.engine.learners.entries import Entries, Scope
from gridq.engine.learners.exploration import select_uniform
from gridq.engine.learners.formula import UpdateFormula
from gridq.engine.learners.multi_step import FIRST_VISIT, EpisodicLearner
from gridq.engine.settings import parsers
from gridq.engine.settings.common import EPSILON, POLICY
from gridq.engine.settings.specs import Overrides, Setting, SettingGroup, Settings

SAMPLING = Setting(
    "sampling", SettingGroup.LEARNING, parsers.make_choice_parser("weighted", "ordinary"), "weighted",
    "Whether importance sampling divides by the sum of the ratios, or by their number.",
)  # fmt: skip


class OffPolicyMonteCarlo(EpisodicLearner, PredictionLearner):
    """Evaluates `policy` while acting at random with probability epsilon. ρₜ is the product of π / b from step t on.

    Ordinary: V(Sₜ) ← V(Sₜ) + α [ρₜ Gₜ − V(Sₜ)]
    Weighted: V(Sₜ) ← V(Sₜ) + α (ρₜ / mean ρ) [Gₜ − V(Sₜ)], which at α = 1/n is the book's ρₜ / C(Sₜ).
    """

    name = "off-policy-mc"
    title = "Off-policy Monte Carlo"
    summary = "evaluates one policy while following another"
    section = "5.5, 5.6"
    parameters = (POLICY, SAMPLING, EPSILON, FIRST_VISIT)
    saved_attributes = {"v": "v", "episode": "episode", "mean_ratios": "mean_ratios"}

    def __init__(self, mdp: Mdp, settings: Settings) -> None:
        super().__init__(mdp, settings)
        self.is_weighted = settings.sampling == "weighted"
        self.mean_ratios = Entries.allocate_zeros(mdp, Scope.STATE)

    def select_action(self, context: Context, state: int) -> int:
        epsilon, uniform = context.epsilon, context.action_uniform
        if uniform < epsilon:
            return select_uniform(self.q, state, uniform / epsilon)
        return self.policy.sample_action(state, (uniform - epsilon) / (1 - epsilon))

    def update(self, context: Context, transition: Transition) -> None:
        target = self.policy.get_probability(transition.state, transition.action)
        behavior = (1 - context.epsilon) * target + context.epsilon / self.q.count_actions(transition.state)
        if not self.episode.append_transition(transition, target / behavior if target else 0.0):
            return
        self.episode.compute_returns(context.gamma, 0.0 if transition.terminated else self.v[transition.next_state])
        if self.first_visit:
            self.episode.find_first_visits(self.q.action_offsets, self.first_visit_times)
        ratio = 1.0
        for time in range(self.episode.get_length() - 1, -1, -1):
            step = self.episode.steps[time]
            state, ratio = step["state"], ratio * step["ratio"]
            if not self.first_visit or self.first_visit_times[state] == time:
                self.update_state(context, state, step["return"], ratio)

    def update_state(self, context: Context, state: int, episode_return: float, ratio: float) -> None:
        """Update `state` with its `episode_return`, of importance `ratio`, under the step size in `context`."""
        old_value, alpha = self.v[state], context.get_alpha(self.v.update_counts[state] + 1)
        mean_ratio = self.mean_ratios[state] = (1 - alpha) * self.mean_ratios[state] + alpha * ratio
        if self.is_weighted:
            weight = alpha * ratio / mean_ratio if mean_ratio else 0.0
            new_value = self.v[state] = (1 - weight) * old_value + weight * episode_return
        else:
            new_value = self.v[state] = (1 - alpha) * old_value + alpha * ratio * episode_return
        context.log_update(state, old_value, new_value, episode_return, alpha)
        context.log_terms(ratio, mean_ratio or 1.0)

    @classmethod
    def get_formula(cls, settings: Settings) -> UpdateFormula:
        labels = {"bootstrap_value": "return", "first": "ρ", "second": "mean ρ"}
        if settings.sampling == "ordinary":
            return UpdateFormula("ρ G", "{first} × {bootstrap_value}", labels)
        step_size = "{alpha} × {first} / {second}"
        return UpdateFormula("G", "{bootstrap_value}", labels, step_size, symbolic_step="α·(ρ / mean ρ)·δ")

    @classmethod
    def get_defaults(cls, overrides: Overrides, world_defaults: Overrides) -> dict[str, Any]:
        return super().get_defaults(overrides, world_defaults) | {"epsilon": world_defaults.get("epsilon", 1)}
