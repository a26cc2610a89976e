"""Prioritized sweeping (Sutton and Barto, section 8.4)."""

from typing import Any

import numpy as np

from gridq.engine.core.jit import to_signed
from gridq.engine.core.mdp import Mdp
from gridq.engine.learners.algorithm import Family
from gridq.engine.learners.base import Learner
from gridq.engine.learners.context import Context, Transition
from gridq.engine.learners.dyna_q import PLANNING_STEPS
from gridq.engine.learners.exploration import EXPLORATION_PARAMETERS
from gridq.engine.learners.formula import NextValue, UpdateFormula
from gridq.engine.learners.outcome_model import OutcomeModel
from gridq.engine.learners.predecessors import NO_SLOT
from gridq.engine.learners.priority_queue import PriorityQueue
from gridq.engine.settings import parsers
from gridq.engine.settings.specs import Overrides, Setting, SettingGroup, Settings

THETA = Setting(
    "theta", SettingGroup.LEARNING, parsers.MAGNITUDE, 1e-9, "The error above which a pair is worth updating."
)


class PrioritizedSweeping(Learner):
    """Updates the pair just taken, then up to `planning_steps` pairs with the largest |R + γ max Q(S′, ·) − Q(S, A)|.

    The target is a mean over the outcomes in the model. A change in max Q(S, ·) changes the errors of S's predecessors.
    """

    name = "prioritized-sweeping"
    title = "Prioritized sweeping"
    family = Family.MODEL_BASED
    summary = "plans backward from the largest errors"
    section = "8.4"
    formula = UpdateFormula(
        "r + γ max Q′ in the model", "{first} + {gamma} × {bootstrap_value}", {"first": "model's reward"},
        next_value=NextValue.MODEL_MEAN,
    )  # fmt: skip
    parameters = (*EXPLORATION_PARAMETERS, PLANNING_STEPS, THETA)
    saved_attributes = {"q": "q", "model": "model", "queue": "queue"}

    def __init__(self, mdp: Mdp, settings: Settings) -> None:
        super().__init__(mdp, settings)
        self.model, self.queue = OutcomeModel.allocate_model(mdp), PriorityQueue.from_errors(np.zeros(mdp.pair_count))
        self.planning_steps, self.theta = settings.planning_steps, settings.theta
        self.pair_states, self.slot_pairs = mdp.pair_states, mdp.outcome_pairs

    def update(self, context: Context, transition: Transition) -> None:
        self.model.record_transition(transition)
        pair = to_signed(self.q.get_pair(transition.state, transition.action))
        old_value, new_value, next_value, alpha, reward = self.back_up_pair(context, pair)
        context.log_update(pair, old_value, new_value, next_value, alpha)
        context.log_terms(reward, 0)
        for _ in range(self.planning_steps):
            if self.queue.get_top_priority() <= self.theta:
                break
            pair = self.queue.get_top_pair()
            self.back_up_pair(context, pair)
            self.model.pairs[pair]["planned_time"] = self.model.get_clock()
            context.count_backups(1)

    def back_up_pair(self, context: Context, pair: int) -> tuple[float, ...]:
        """Update `pair` from the model under `context`, queue its predecessors, and return the terms."""
        state, record = to_signed(self.pair_states[pair]), self.model.pairs[pair]
        action, old_maximum = pair - to_signed(self.q.get_pair(state, 0)), self.q.max(state)
        record["update_count"] += 1
        old_value, alpha = self.q[state, action], context.get_alpha(record["update_count"])
        reward, next_value = self.model.compute_means(pair, self.q)
        target = reward + context.gamma * next_value
        new_value = self.q[state, action] = (1 - alpha) * old_value + alpha * target
        self.queue.set_error(pair, target - new_value)
        change = context.gamma * (self.q.max(state) - old_maximum)
        slot = to_signed(self.model.predecessors.first_slots[state]) if change else NO_SLOT
        while slot != NO_SLOT:
            predecessor = to_signed(self.slot_pairs[slot])
            probability = self.model.outcomes[slot]["count"] / self.model.pairs[predecessor]["sample_count"]
            self.queue.set_error(predecessor, self.queue.errors[predecessor] + probability * change)
            slot = to_signed(self.model.predecessors.next_slots[slot])
        return old_value, new_value, next_value, alpha, reward

    @classmethod
    def get_defaults(cls, overrides: Overrides, world_defaults: Overrides) -> dict[str, Any]:
        return super().get_defaults(overrides, world_defaults) | {"alpha": 1}  # The model has averaged the noise.

    @classmethod
    def estimate_step_cost(cls, mdp: Mdp, settings: Settings) -> float:
        return (1 + float(settings.planning_steps)) * (1 + len(mdp.next_states) / mdp.state_count / 16)
