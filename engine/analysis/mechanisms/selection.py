"""How a learner will select its next action."""

import math
from typing import NamedTuple, Self

import numpy as np

from gridq.engine.analysis.progress import Progress
from gridq.engine.core.arrays import Floats
from gridq.engine.core.schedule import Schedule
from gridq.engine.learners.exploration import RULE_SETTINGS, SOFTMAX, UCB, compute_ucb_bonus
from gridq.engine.settings.specs import Setting
from gridq.engine.solvers.softmax import compute_softmax


class ExplorationRate(NamedTuple):
    setting: Setting
    """Epsilon, the temperature or the weight of the UCB bonus."""
    value: float
    is_local: bool = False
    """Whether it decays with each state's visits, and so holds only in the agent's state."""

    @classmethod
    def from_progress(cls, progress: Progress) -> Self | None:
        """Return the rate of the next step of `progress`, or None if its algorithm has no such setting."""
        problem = progress.problem
        if (setting := RULE_SETTINGS[problem.exploration]) not in problem.learner_class.parameters:
            return None
        if not isinstance(schedule := getattr(problem.settings, setting.name), Schedule):
            return cls(setting, schedule)
        state = progress.current_state if schedule.by_visit else None
        visit_count = 0 if state is None else int(progress.state.statistics.state_visit_counts[state])
        value = schedule.get_value(progress.state.schedule_episode, visit_count + 1)
        return cls(setting, value, schedule.by_visit and problem.mdp.state_count > 1)


class ActionSelection(NamedTuple):
    """Each array has an element for each action of the state of the next step."""

    probabilities: Floats
    upper_bounds: Floats | None = None
    """Under UCB; infinite for an untried action."""
    preferences: Floats | None = None

    @classmethod
    def from_progress(cls, progress: Progress) -> Self | None:
        """Return the next selection of `progress`, or None unless it is a learner of Q that can act."""
        problem, learner = progress.problem, progress.state.learner
        if progress.planner or not learner.estimates_action_values or (state := progress.current_state) is None:
            return None
        pairs, rate = np.array(problem.mdp.get_pairs(state)), ExplorationRate.from_progress(progress)
        if preferences := learner.get_preferences():
            return cls(progress.behavior_probabilities[pairs], preferences=preferences.values[pairs])
        if rate is None:  # It selects by a rule of its own.
            return None
        values = learner.q.values[pairs]
        if problem.exploration == UCB:
            counts = progress.action_visit_counts[pairs].tolist()
            log_count = math.log(sum(counts) + 1)
            bounds = values + [compute_ucb_bonus(rate.value, log_count, count) for count in counts]
            return cls(_share_among_maxima(bounds), bounds)
        if problem.exploration == SOFTMAX:
            return cls(compute_softmax(problem.mdp, learner.q.values, rate.value)[pairs])
        return cls(rate.value / len(pairs) + (1 - rate.value) * _share_among_maxima(values))


def _share_among_maxima(values: Floats) -> Floats:
    is_maximum = values == values.max()
    return np.asarray(is_maximum / max(is_maximum.sum(), 1))
