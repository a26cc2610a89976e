"""Dyna-Q (Sutton and Barto, section 8.2)."""

from typing import ClassVar

from gridq.engine.core.mdp import Mdp
from gridq.engine.learners.algorithm import Family
from gridq.engine.learners.context import Context, Transition
from gridq.engine.learners.exploration import EXPLORATION_PARAMETERS, select_uniform
from gridq.engine.learners.outcome_model import OutcomeModel
from gridq.engine.learners.q_learning import QLearning
from gridq.engine.settings import parsers
from gridq.engine.settings.specs import Setting, SettingGroup, Settings

PLANNING_STEPS = Setting(
    "planning_steps", SettingGroup.LEARNING, parsers.make_integer_parser(100_000), 5,
    "Updates from the model after each real step.",
)  # fmt: skip


class DynaQ(QLearning):
    """Q-learning on each real step, which the model records; then on `planning_steps` that the model simulates."""

    name = "dyna-q"
    title = "Dyna-Q"
    family = Family.MODEL_BASED
    summary = "Q-learning that also replays a learned model"
    section = "8.2"
    parameters: ClassVar[tuple[Setting, ...]] = (*EXPLORATION_PARAMETERS, PLANNING_STEPS)
    saved_attributes = {"q": "q", "model": "model"}

    def __init__(self, mdp: Mdp, settings: Settings) -> None:
        super().__init__(mdp, settings)
        self.model, self.planning_steps = OutcomeModel.allocate_model(mdp), settings.planning_steps

    def update(self, context: Context, transition: Transition) -> None:
        self.model.record_transition(transition)
        old_value, new_value, next_value, alpha = self.back_up_transition(context, transition, 0.0)
        context.log_update(
            self.q.get_pair(transition.state, transition.action), old_value, new_value, next_value, alpha
        )
        for _ in range(self.planning_steps):
            state = self.model.sample_state(context.random())
            action = self.select_planned_action(context, state)
            simulated = self.model.sample_transition(state, action, context.random())
            self.back_up_transition(context, simulated, self.compute_bonus(state, action))
            self.model.get_record(state, action)["planned_time"] = self.model.get_clock()
        context.count_backups(self.planning_steps)

    def select_planned_action(self, context: Context, state: int) -> int:
        """Return an action that has been taken in the visited `state`, drawn from `context`."""
        while True:
            action = select_uniform(self.q, state, context.random())
            if self.model.get_record(state, action)["outcome_count"]:
                return action

    def compute_bonus(self, state: int, action: int) -> float:
        """Return what planning adds to the reward of `state` and `action`."""
        return 0.0

    def back_up_transition(self, context: Context, transition: Transition, bonus: float) -> tuple[float, ...]:
        """Apply Q-learning under `context` to `transition` with a `bonus` on its reward, and return the terms."""
        state, action = transition.state, transition.action
        record = self.model.get_record(state, action)
        record["update_count"] += 1
        old_value, alpha = self.q[state, action], context.get_alpha(record["update_count"])
        next_value = 0.0 if transition.terminated else self.q.max(transition.next_state)
        target = transition.reward + bonus + context.gamma * next_value
        new_value = self.q[state, action] = (1 - alpha) * old_value + alpha * target
        return old_value, new_value, next_value, alpha

    @classmethod
    def estimate_step_cost(cls, mdp: Mdp, settings: Settings) -> float:
        return 1 + float(settings.planning_steps)
