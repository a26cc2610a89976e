"""The exact results of a greedy policy in a two-player game, against an opponent who moves at random."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gridq.engine.core.arrays import Bools, Floats
from gridq.engine.core.mdp import Termination
from gridq.engine.settings.parsers import make_choice_parser
from gridq.engine.worlds.tasks import WinGame


class OutcomeRates(NamedTuple):
    win: float
    draw: float
    loss: float


@dataclass(frozen=True, eq=False)
class GameOutcomes:
    task: WinGame
    greedy_mask: Bools
    """The pairs that the player may select. It is uniform among them."""

    @cached_property
    def state_probabilities(self) -> dict[Termination, Floats]:
        """The probability from each state of a win, a draw and a loss, in that order."""
        mdp = self.task.get_evaluation_mdp()
        outcomes = np.flatnonzero(self.greedy_mask[mdp.outcome_pairs])
        states = mdp.pair_states[mdp.outcome_pairs[outcomes]]
        weights = (
            mdp.probabilities[outcomes] / mdp.reduce_by_state(np.add, self.greedy_mask.astype(np.int32), 1)[states]
        )
        terminations, next_states = mdp.terminations[outcomes], mdp.next_states[outcomes]
        is_nonterminal, result = terminations == Termination.NONE, {}
        for termination in (Termination.GOAL, Termination.NEUTRAL, Termination.FAILURE):
            probabilities, is_match = np.zeros(mdp.state_count), terminations == termination
            for _ in range(self.task.max_turn_count):
                backed_up = np.where(is_nonterminal, probabilities[next_states], is_match)
                probabilities = np.bincount(states, weights * backed_up, mdp.state_count)
            result[termination] = probabilities
        return result

    @cached_property
    def blunder_mask(self) -> Bools:
        """The pairs that the player may select although they can lose at once, in a state that is not already lost.

        It covers every state, whether or not the player's own games lead there.
        """
        mdp = self.task.get_evaluation_mdp()
        is_losing = mdp.terminations == Termination.FAILURE
        can_lose_at_once = np.logical_or.reduceat(is_losing, mdp.transition_offsets[:-1])
        for _ in range(self.task.max_turn_count):  # Each pass sees losses one turn further ahead.
            can_lose = np.logical_or.reduceat(is_losing, mdp.transition_offsets[:-1])
            is_lost = mdp.reduce_by_state(np.logical_and, can_lose, False)
            is_losing |= mdp.is_nonterminal & is_lost[mdp.next_states]
        return self.greedy_mask & can_lose_at_once & ~is_lost[mdp.pair_states]

    @property
    def is_flawless(self) -> bool:
        """Whether the player cannot be beaten, and makes no blunder in any state."""
        return all(map(self.unbeatable, self.task.sides)) and not self.blunder_mask.any()

    def parse_side(self, side: str) -> str:
        """Return `side` in lowercase. Raises InputError if the game has no such side."""
        return str(make_choice_parser(*self.task.sides).parse_value(side, "side"))

    def get_rates(self, side: str) -> OutcomeRates:
        """Return the rates when playing `side`."""
        starts = self.task.get_evaluation_mdp().start_states[self.task.sides[self.parse_side(side)].starts]
        return OutcomeRates(*(float(each[starts].mean()) for each in self.state_probabilities.values()))

    @property
    def overall_rates(self) -> OutcomeRates:
        """The rates under the game's own start distribution."""
        return OutcomeRates(*map(self.task.get_evaluation_mdp().average_over_starts, self.state_probabilities.values()))

    def unbeatable(self, side: str) -> bool:
        """Return whether `side` cannot lose. A random opponent plays every possible game, so this is a proof."""
        return self.get_rates(side).loss == 0
