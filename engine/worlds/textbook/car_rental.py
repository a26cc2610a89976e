"""Jack's car rental (Sutton and Barto, example 4.2 and exercise 4.7).

A state is the number of cars at each of two sites in the evening. An action moves cars from the first site to the
second, or back if it is negative. Then each site, independently, rents cars and receives returns. No Poisson tail is
dropped. An outcome is a next state, and its reward is the mean over the rentals that lead there.
"""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gridq.engine.core.arrays import Floats, compute_offsets
from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.core.factored_mdp import Factor, FactoredMdp
from gridq.engine.core.mdp import Mdp
from gridq.engine.core.numbers import round_to_one_digit
from gridq.engine.core.schedule import Schedule
from gridq.engine.core.traits import LearnerTraits
from gridq.engine.settings import common
from gridq.engine.settings.parsers import REWARD, make_float_parser, make_integer_parser
from gridq.engine.settings.specs import Overrides, Setting, SettingGroup, Settings
from gridq.engine.worlds.base import Layout
from gridq.engine.worlds.textbook.base import BOOK, TextbookWorld, get_exploring_defaults

_MAX_CAR_COUNT, _MAX_MOVE_COUNT = 25, 9
_GAMMA = 0.9
_RATE = make_float_parser(0, 50, "RATE", stops=(*range(11), 15, 20))
_CAR_COUNT = make_integer_parser(_MAX_CAR_COUNT)
_PARAMETERS = (
    Setting("first_requests", SettingGroup.WORLD, _RATE, 3.0, "Mean daily requests at the first site."),
    Setting("second_requests", SettingGroup.WORLD, _RATE, 4.0, "Mean daily requests at the second site."),
    Setting("first_returns", SettingGroup.WORLD, _RATE, 3.0, "Mean daily returns at the first site."),
    Setting("second_returns", SettingGroup.WORLD, _RATE, 2.0, "Mean daily returns at the second site."),
    Setting("rental_reward", SettingGroup.WORLD, REWARD, 10.0, "Reward for each car rented."),
    Setting("move_cost", SettingGroup.WORLD, REWARD, 2.0, "Cost of each car moved."),
    Setting("free_moves", SettingGroup.WORLD, _CAR_COUNT, 0, "Cars moved free to the second site; exercise 4.7 has 1."),
    Setting("parking_cost", SettingGroup.WORLD, REWARD, 0.0, "Cost of a site over parking_limit; exercise 4.7 has 4."),
    Setting("parking_limit", SettingGroup.WORLD, _CAR_COUNT, 10, "Cars that a site keeps overnight at no cost."),
    Setting(
        "max_cars", SettingGroup.WORLD, make_integer_parser(_MAX_CAR_COUNT, minimum=1), 20,
        "Cars that a site can hold.", requires_restart=True,
    ),
    Setting(
        "max_move", SettingGroup.WORLD, make_integer_parser(_MAX_MOVE_COUNT), 5,
        "Cars that can be moved in a night.", requires_restart=True,
    ),
)  # fmt: skip


class _Site(NamedTuple):
    """One day at a site. Both arrays are indexed by its cars in the morning, then in the evening."""

    probabilities: Floats
    mean_rentals: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class CarRental(TextbookWorld):
    kind = "car-rental"
    description = "Jack's car rental"
    layout = Layout.SITES
    parameters = (common.START, *_PARAMETERS)
    axis_names = ("first", "second")
    action_noun = "move"
    policy_names = ("move-none",)

    title: str = "Jack's car rental"
    source: str = f"{BOOK}, example 4.2"
    max_cars: int = 20
    max_move: int = 5

    @property
    def shape(self) -> tuple[int, ...]:
        return self.max_cars + 1, self.max_cars + 1

    @property
    def action_names(self) -> tuple[str, ...]:
        return tuple(map(str, range(-self.max_move, self.max_move + 1)))

    def describe_action(self, action: int) -> str:
        return f"move {action - self.max_move:+}" if action != self.max_move else "move none"

    def decode_state(self, state: int) -> tuple[int, int]:
        return divmod(int(state), self.max_cars + 1)

    def format_state(self, state: int) -> str:
        return "({},{})".format(*self.decode_state(state))

    def parse_state(self, text: str) -> int:
        match = re.fullmatch(r"[(\[]?\s*(\d{1,9})\s*,\s*(\d{1,9})\s*[)\]]?", text.strip())
        if not match or max(map(int, match.groups())) > self.max_cars:
            expected = f"the cars at each site, in [0, {self.max_cars}], such as 1,0"
            raise InputError(f"a state must be {expected}, got {quote_value(text)}", self.name)
        return int(match[1]) * (self.max_cars + 1) + int(match[2])

    def get_defaults(self, overrides: Overrides, learner: type[LearnerTraits]) -> dict[str, Any]:
        # Short episodes, because the lots soon drift away from the states where one is full.
        defaults = get_exploring_defaults(learner) | {"gamma": _GAMMA, "max_steps": 30}
        if not learner.requires_episode_end and (gamma := overrides.get("gamma", _GAMMA)) < 1:
            # Each state is a few days from any other, so only the discount limits how fast values build up.
            scale = round_to_one_digit((1 + learner.estimates_action_values) / (1 - gamma))
            defaults["alpha"] = Schedule(scale, offset=2 * scale, power=1.0, by_visit=True)
        return defaults

    def build_policy(self, name: str, mdp: Mdp) -> Floats:
        return np.asarray(mdp.actions == self.max_move, np.float64)

    def build_mdp(self, settings: Settings) -> Mdp:
        cars, moves = np.arange(self.max_cars + 1), np.arange(-self.max_move, self.max_move + 1)
        is_legal = (moves <= cars[:, None, None]) & (-moves <= cars[None, :, None])
        first_cars, second_cars, actions = np.nonzero(is_legal)
        moved = moves[actions]
        first_cars, second_cars = np.minimum([first_cars - moved, second_cars + moved], self.max_cars)
        paid_moves = np.where(moved > 0, np.maximum(moved - settings.free_moves, 0), -moved)
        full_sites = np.sum([first_cars > settings.parking_limit, second_cars > settings.parking_limit], axis=0)
        costs = settings.move_cost * paid_moves + settings.parking_cost * full_sites

        first = _compute_site(settings.first_requests, settings.first_returns, self.max_cars)
        second = _compute_site(settings.second_requests, settings.second_returns, self.max_cars)
        center = self.max_cars // 2 * (self.max_cars + 2)
        return FactoredMdp(
            Factor(first_cars, first.probabilities, settings.rental_reward * first.mean_rentals),
            Factor(second_cars, second.probabilities, settings.rental_reward * second.mean_rentals),
            pair_rewards=-costs,
            action_offsets=compute_offsets(is_legal.sum(axis=2).ravel()),
            actions=actions.astype(np.int32),
            stop_values=np.full(self.size, -np.inf),
            goal_mask=np.zeros(self.size, np.bool_),
            start_states=np.flatnonzero(self.get_start_probabilities(settings, center)).astype(np.uint32),
            start_probabilities=np.ones(1),
        )


def _compute_capped_poisson(mean: float, max_limit: int) -> Floats:
    """Return a row for each limit up to `max_limit`: the distribution of min(N, limit), for N Poisson with `mean`."""
    # Summing the tail term by term keeps its relative accuracy, which subtracting from 1 would lose.
    probabilities = np.cumprod(np.append(np.exp(-mean), mean / np.arange(1, 200)))
    tails = [probabilities[limit:].sum() for limit in range(max_limit + 1)]
    return np.tri(max_limit + 1, k=-1) * probabilities[: max_limit + 1] + np.diag(tails)


def _compute_site(request_mean: float, return_mean: float, max_cars: int) -> _Site:
    probabilities, rental_sums = np.zeros((2, max_cars + 1, max_cars + 1))
    rentals, returns = _compute_capped_poisson(request_mean, max_cars), _compute_capped_poisson(return_mean, max_cars)
    # By the cars that remain after the rentals, then those in the evening.
    evenings = np.zeros_like(returns)
    for remaining in range(max_cars + 1):
        evenings[remaining, remaining:] = returns[max_cars - remaining, : max_cars + 1 - remaining]
    for rented in range(max_cars + 1):
        rental_probabilities, outcomes = rentals[rented:, rented, None], evenings[: max_cars + 1 - rented]
        probabilities[rented:] += rental_probabilities * outcomes
        rental_sums[rented:] += rented * rental_probabilities * outcomes
    mean_rentals = np.divide(rental_sums, probabilities, out=np.zeros_like(rental_sums), where=probabilities > 0)
    return _Site(probabilities, mean_rentals)
