"""Statistical checks of how a learner selects its actions."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from gridq.engine.core.arrays import Floats
from gridq.engine.core.mdp import Mdp
from gridq.engine.experiments.grading.mistakes import Finding, Mistake
from gridq.engine.experiments.grading.recording import Recording, Step
from gridq.engine.settings.specs import Settings
from gridq.engine.worlds.base import World
from gridq.engine.worlds.process_builder import make_numbered_names
from gridq.engine.worlds.textbook.base import TextbookWorld

type Decision = tuple[Step, Floats]
"""A step, and the probability that each action of its state should have had."""

_MAX_DEVIATION_COUNT = 6
"""In standard deviations. A correct learner exceeds it about once in ten million checks."""


@dataclass(frozen=True, eq=False, kw_only=True)
class SelectionWorld(TextbookWorld):
    """Two steps: the first leads to a random state, whose actions have one of `reward_rows` and end the episode.

    From a table of zeros, the actions with reward 0 stay tied under any algorithm. The first step is not judged, so a
    learner may use exploring starts.
    """

    kind = "selection"
    description = "the check of select_action"

    reward_rows: Sequence[Sequence[float]]

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.reward_rows) + 2,)

    @property
    def action_names(self) -> tuple[str, ...]:
        return make_numbered_names(max(map(len, self.reward_rows)))

    def build_mdp(self, settings: Settings) -> Mdp:
        states, actions = range(1, self.size - 1), range(len(self.action_names))
        rows = [(0, action, 1 / len(states), state, 0.0, False) for action in actions for state in states]
        for state, rewards in zip(states, self.reward_rows, strict=True):
            rows += [(state, action, 1, self.size - 1, reward, True) for action, reward in enumerate(rewards)]
        return self.build_from_rows(rows, np.eye(self.size)[0])


def list_epsilon_greedy_decisions(recording: Recording) -> list[Decision]:
    """Return the second steps of `recording`, a run in a `SelectionWorld`, once each has learned its bad actions.

    Until an entry has been tried, it need not match a table of the learner's own.
    """
    mdp, epsilon, decisions = recording.problem.mdp, recording.epsilon, []
    rewards = mdp.expected_rewards.reshape(mdp.state_count - 1, -1)
    tried_mask = np.zeros(rewards.shape, np.bool_)
    for step in recording.steps:
        row = step.before[step.state]
        is_greedy = row == row.max()
        if step.state and tried_mask[step.state].all() and is_greedy.any() and not rewards[step.state, is_greedy].any():
            decisions.append((step, epsilon / len(row) + (1 - epsilon) * is_greedy / is_greedy.sum()))
        tried_mask[step.state, step.action] = True
    return decisions


@dataclass
class _Tally:
    trial_count: int = 0
    count: int = 0
    expected_count: float = 0.0
    variance: float = 0.0

    def add_trial(self, is_success: bool, probability: float) -> None:
        self.trial_count, self.count = self.trial_count + 1, self.count + is_success
        self.expected_count += probability
        self.variance += probability * (1 - probability)

    @property
    def is_unlikely(self) -> bool:
        # The added variance keeps the normal approximation safe for rare events.
        return abs(self.count - self.expected_count) > _MAX_DEVIATION_COUNT * math.sqrt(self.variance + 4)

    def format_rates(self) -> str:
        observed, expected = self.count / self.trial_count, self.expected_count / self.trial_count
        return f"in {observed:.0%} of {self.trial_count:,} decisions; {expected:.0%} is expected"


def judge_decisions(decisions: Iterable[Decision], world: World, policy_text: str, has_ties: bool) -> Finding | None:
    """Return how `decisions` in `world` depart from the policy called `policy_text`; None if chance explains them.

    If `has_ties`, the most probable actions of a decision are tied greedy actions.
    """
    exploration, tallies = _Tally(), defaultdict[tuple[bool, int, int], _Tally](_Tally)
    for step, probabilities in decisions:
        is_greedy = probabilities == probabilities.max()
        exploration.add_trial(not is_greedy[step.action], probabilities[~is_greedy].sum())
        for action, probability in enumerate(probabilities.tolist()):
            is_tied = bool(has_ties and is_greedy[action] and is_greedy.sum() > 1)
            tallies[is_tied, step.state, action].add_trial(action == step.action, probability)
    if exploration.is_unlikely:
        subject = "a non-greedy action" if has_ties else "an action other than the most probable"
        return Finding(
            Mistake.WRONG_EXPLORATION, f"Under {policy_text}, it takes {subject} {exploration.format_rates()}."
        )
    for (is_tied, state, action), tally in sorted(tallies.items()):
        if tally.is_unlikely and is_tied:
            message = f"It takes one of several tied greedy actions {tally.format_rates()}. Break ties at random."
            return Finding(Mistake.BIASED_TIES, message)
        if tally.is_unlikely:
            subject = f"action {world.format_action(action)} in state {world.format_state(state)}"
            return Finding(
                Mistake.WRONG_EXPLORATION, f"Under {policy_text}, it takes {subject} {tally.format_rates()}."
            )
    return None
