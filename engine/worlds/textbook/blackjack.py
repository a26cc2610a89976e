"""Blackjack with an infinite deck (Sutton and Barto, example 5.1).

The player always hits below 12, and the dealer sticks on every 17. A hand is soft if it has a usable ace.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from gridq.engine.core.arrays import Floats
from gridq.engine.core.mdp import Mdp, Termination
from gridq.engine.core.traits import LearnerTraits, TargetPolicy
from gridq.engine.settings import common
from gridq.engine.settings.parsers import BOOLEAN
from gridq.engine.settings.specs import Overrides, Setting, SettingGroup, Settings
from gridq.engine.worlds.base import Layout
from gridq.engine.worlds.textbook.base import BOOK, NamedStateWorld

NATURALS = Setting(
    "naturals", SettingGroup.WORLD, BOOLEAN, True, "An ace and a ten-card win at once, unless the dealer has them too."
)
PLAYER_SUMS, CARDS = range(12, 22), range(1, 11)
CARD_NAMES = ("A", *map(str, CARDS[1:]))
TABLE_SHAPE = 2, len(PLAYER_SUMS), len(CARDS)
"""The first states, by usable ace, the player's sum and the dealer's card."""
NATURAL, WIN, DRAW, LOSS, BUST = range(200, 205)
HIT, STICK = range(2)
_ACE, _TEN, _DEALER_STICK_SUM = 1, 10, 17
_CARD_PROBABILITIES = {card: (4 if card == _TEN else 1) / 13 for card in CARDS}
_NATURAL_PROBABILITY = 2 * _CARD_PROBABILITIES[_ACE] * _CARD_PROBABILITIES[_TEN]
_END_REWARDS = {WIN: 1, DRAW: 0, LOSS: -1, BUST: -1}


class _Hand(NamedTuple):
    total: int = 0
    is_soft: bool = False

    def add_card(self, card: int) -> _Hand:
        """Return the hand after drawing `card`. One ace counts as 11 unless that would bust."""
        hard_total = self.total - 10 * self.is_soft + card
        is_soft = (self.is_soft or card == _ACE) and hard_total <= 11
        return _Hand(hard_total + 10 * is_soft, is_soft)

    def get_state(self, dealer_card: int) -> int:
        """Return the state of holding this hand, of at least 12, against `dealer_card`."""
        if self.total > 21:
            return BUST
        return int(np.ravel_multi_index((self.is_soft, self.total - PLAYER_SUMS[0], dealer_card - 1), TABLE_SHAPE))


_DECISIONS = [(_Hand(total, is_soft), card) for is_soft, total, card in product((False, True), PLAYER_SUMS, CARDS)]


@dataclass(frozen=True, eq=False, kw_only=True)
class Blackjack(NamedStateWorld):
    kind = "blackjack"
    description = "blackjack"
    layout = Layout.HANDS
    parameters = (common.START, NATURALS)
    state_names = (
        *(f"{'soft' if hand.is_soft else 'hard'} {hand.total} vs {CARD_NAMES[card - 1]}" for hand, card in _DECISIONS),
        *("natural", "win", "draw", "loss", "bust"),
    )
    action_names = ("hit", "stick")
    size_text = "200 states"
    policy_names = ("stick-on-20",)

    title: str = "Blackjack"
    source: str = f"{BOOK}, example 5.1"

    def get_defaults(self, overrides: Overrides, learner: type[LearnerTraits]) -> dict[str, Any]:
        # Episodes are short and the action gaps small, so the step size stays near that of a sample average.
        defaults = {"alpha": "2/(2+n)"} if learner.estimates_action_values and not learner.requires_episode_end else {}
        return defaults | ({"epsilon": "1"} if learner.target_policy is TargetPolicy.GREEDY else {})

    def build_policy(self, name: str, mdp: Mdp) -> Floats:
        totals = np.array([*(hand.total for hand, _ in _DECISIONS), 21])  # The last state with an action is NATURAL.
        return np.asarray(mdp.actions == np.where(totals[mdp.pair_states] >= 20, STICK, HIT), np.float64)

    def build_mdp(self, settings: Settings) -> Mdp:
        if settings.start is None:
            start_probabilities = self._compute_deal_probabilities(settings.naturals)
        else:
            start_probabilities = self.get_start_probabilities(settings, 0)
        rows = (
            (state, action, probability, next_state, _END_REWARDS.get(next_state, 0), next_state in _END_REWARDS)
            for state, action, outcomes in _iterate_pairs(settings.naturals)
            for next_state, probability in sorted(outcomes.items(), key=lambda outcome: -outcome[1])
        )
        mdp = self.build_from_rows(rows, start_probabilities)
        terminations = np.where(mdp.next_states == DRAW, np.uint8(Termination.NEUTRAL), mdp.terminations)
        return replace(mdp, terminations=terminations)

    def _compute_deal_probabilities(self, has_naturals: bool) -> Floats:
        """Return the probability that each state is the player's first decision."""
        probabilities = np.zeros(self.size)
        for hand, probability in _draw_until(_Hand(), PLAYER_SUMS[0]).items():
            for card, card_probability in _CARD_PROBABILITIES.items():
                probabilities[hand.get_state(card)] = probability * card_probability
                if has_naturals and hand == (21, True):  # The rest of the soft 21s have three or more cards.
                    probabilities[hand.get_state(card)] -= _NATURAL_PROBABILITY * card_probability
        probabilities[NATURAL] = _NATURAL_PROBABILITY * has_naturals
        return probabilities


@cache
def _draw_until(hand: _Hand, stick_sum: int) -> dict[_Hand, float]:
    """Return the probability of each final hand when `hand` hits below `stick_sum`."""
    if hand.total >= stick_sum:
        return {hand: 1.0}
    final_hands: dict[_Hand, float] = defaultdict(float)
    for card, card_probability in _CARD_PROBABILITIES.items():
        for final_hand, probability in _draw_until(hand.add_card(card), stick_sum).items():
            final_hands[final_hand] += card_probability * probability
    return final_hands


def _iterate_pairs(has_naturals: bool) -> Iterator[tuple[int, int, dict[int, float]]]:
    """Yield each state and action, with the probability of each next state."""
    for state, (hand, dealer_card) in enumerate(_DECISIONS):
        outcomes: dict[int, float] = defaultdict(float)
        for card, probability in _CARD_PROBABILITIES.items():
            outcomes[hand.add_card(card).get_state(dealer_card)] += probability
        yield state, HIT, outcomes
        outcomes = defaultdict(float)
        for (total, _), probability in _draw_until(_Hand().add_card(dealer_card), _DEALER_STICK_SUM).items():
            outcomes[WIN if total > 21 or total < hand.total else DRAW if total == hand.total else LOSS] += probability
        yield state, STICK, outcomes
    if has_naturals:
        yield NATURAL, STICK, {WIN: 1 - _NATURAL_PROBABILITY, DRAW: _NATURAL_PROBABILITY}
