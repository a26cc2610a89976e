"""The bases of learners that remember earlier steps of the episode: all of them, the last n, or a trace."""

import math
from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from gridq.engine.core.jit import to_unsigned
from gridq.engine.core.mdp import Mdp
from gridq.engine.core.schedule import Schedule
from gridq.engine.core.traits import WorldTraits
from gridq.engine.learners.algorithm import Family
from gridq.engine.learners.base import Learner
from gridq.engine.learners.context import Context
from gridq.engine.learners.episode_buffer import EPISODE_FIELDS, EpisodeBuffer
from gridq.engine.learners.formula import UpdateFormula
from gridq.engine.learners.step_list import StepList
from gridq.engine.learners.step_sizes import SAMPLE_AVERAGE
from gridq.engine.learners.trace import MIN_ELIGIBILITY, TRACE_FIELDS, EligibilityTrace
from gridq.engine.learners.window import WINDOW_FIELDS, StepWindow
from gridq.engine.settings import parsers
from gridq.engine.settings.specs import Setting, SettingGroup, Settings

FIRST_VISIT = Setting(
    "first_visit",
    SettingGroup.LEARNING,
    parsers.BOOLEAN,
    False,
    "Update an entry once an episode.",
    "no; mc-control yes",
)
N_STEPS = Setting(
    "n_steps", SettingGroup.LEARNING, parsers.make_integer_parser(10_000, minimum=1), 4,
    "Rewards summed before bootstrapping.",
)  # fmt: skip
LAMBDA = Setting("lambda", SettingGroup.LEARNING, parsers.FRACTION, 0.8, "Decay of the trace at each step, besides γ.")
TRACE = Setting(
    "trace", SettingGroup.LEARNING, parsers.make_choice_parser("accumulating", "replacing"), "replacing",
    "Whether a visit adds 1 to the trace, or sets it to 1.", "replacing; td-lambda accumulating",
)  # fmt: skip
N_STEP_TARGET = "{first} + {second} × {bootstrap_value}"
N_STEP_LABELS = frozendict(first="Σ γᵏ r", second="γⁿ")


def make_trace_formula(symbolic_target: str) -> UpdateFormula:
    """Return the formula of an update toward `symbolic_target` that is scaled by the entry's eligibility."""
    return UpdateFormula(symbolic_target, labels={"first": "z"}, step_size="{alpha} × {first}", symbolic_step="α·z·δ")


class EpisodicLearner(Learner):
    """Stores the current episode in `self.episode`, and learns when it ends."""

    family = Family.MONTE_CARLO
    requires_episode_end = True

    def __init__(self, mdp: Mdp, settings: Settings) -> None:
        super().__init__(mdp, settings)
        self.episode = EpisodeBuffer.allocate_list(self.estimates_action_values, *EPISODE_FIELDS)
        self.first_visit = settings.first_visit
        self.first_visit_times = np.zeros(max(mdp.state_count, mdp.pair_count * self.estimates_action_values), np.int32)

    def has_capacity(self) -> bool:
        return self.episode.has_capacity()

    def grow_capacity(self) -> None:
        self.episode = self.episode.grow_capacity()

    def get_step_list(self) -> StepList:
        return self.episode

    def count_pending_steps(self) -> int:
        return self.episode.count_pending_steps()

    @classmethod
    def get_default_alpha(cls, world: WorldTraits, settings: Settings) -> Schedule:
        return SAMPLE_AVERAGE

    @classmethod
    def get_lookahead(cls, settings: Settings) -> float:
        return math.inf


class NStepLearner(Learner):
    """Stores the last `n_steps` steps in `self.window`."""

    family = Family.N_STEP

    def __init__(self, mdp: Mdp, settings: Settings) -> None:
        super().__init__(mdp, settings)
        self.window = StepWindow.allocate_list(self.estimates_action_values, *WINDOW_FIELDS)
        self.n_steps = settings.n_steps

    def has_capacity(self) -> bool:
        return self.window.has_capacity()

    def grow_capacity(self) -> None:
        self.window = self.window.grow_capacity()

    def get_step_list(self) -> StepList:
        return self.window

    def count_pending_steps(self) -> int:
        return self.window.count_pending_steps()

    @classmethod
    def get_lookahead(cls, settings: Settings) -> float:
        return float(settings.n_steps)

    @classmethod
    def estimate_step_cost(cls, mdp: Mdp, settings: Settings) -> float:
        return 1 + cls.get_lookahead(settings) / 8


class TraceLearner(Learner):
    """Keeps an eligibility trace in `self.trace`, which each episode begins empty."""

    family = Family.TRACE
    saved_attributes: ClassVar[Mapping[str, str]] = {"q": "q", "trace": "trace"}
    logs_cut_count: ClassVar[bool] = False
    """Whether the term `second` is the number of entries that the step cut from the trace."""

    def __init__(self, mdp: Mdp, settings: Settings) -> None:
        super().__init__(mdp, settings)
        self.trace = EligibilityTrace.allocate_list(self.estimates_action_values, *TRACE_FIELDS)
        self.lambda_, self.is_replacing = getattr(settings, "lambda"), settings.trace == "replacing"

    def begin_episode(self) -> None:
        self.trace.clear_steps()

    def increase_eligibility(self, eligibility: float) -> float:
        """Return an entry's `eligibility` after a visit."""
        return 1.0 if self.is_replacing else eligibility + 1

    def spread_error(self, context: Context, error: float) -> None:
        """Add α × `error` × its eligibility to the value of every entry in the trace, counting them in `context`."""
        if error == 0:
            return
        for index in range(self.trace.get_length()):
            entry = self.trace.steps[to_unsigned(index)]
            state, action, change = entry["state"], entry["action"], entry["alpha"] * entry["eligibility"] * error
            if self.estimates_action_values:
                self.q[state, action] = self.q[state, action] + change
            else:
                self.v.values[to_unsigned(state)] += change  # Only a visit counts as an update of the state.
        context.count_backups(self.trace.get_length())

    def has_capacity(self) -> bool:
        return self.trace.has_capacity()

    def grow_capacity(self) -> None:
        self.trace = self.trace.grow_capacity()

    def get_step_list(self) -> StepList:
        return self.trace

    @classmethod
    def get_lookahead(cls, settings: Settings) -> float:
        return float(1 / max(1 - getattr(settings, "lambda"), 1e-9))

    @classmethod
    def estimate_step_cost(cls, mdp: Mdp, settings: Settings) -> float:
        return 1 + min(-math.log(MIN_ELIGIBILITY) * cls.get_lookahead(settings), mdp.pair_count) / 8
