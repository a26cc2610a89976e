"""Comparing sampled resets and steps of one environment with a transition table."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from math import isclose, log
from operator import index
from typing import NamedTuple

from gymnasium.spaces import Discrete

from gridq.engine.gym_import.layers import Environment
from gridq.engine.gym_import.policies import CoveragePolicy, compute_greedy_actions
from gridq.engine.worlds.table import TransitionTable

RESET_COUNT = 500
_STEPS_PER_TRANSITION, _MIN_STEP_COUNT, _MAX_STEP_COUNT = 40, 2000, 20_000
_MAX_SURPRISAL = 25
"""By the Chernoff bound, a true probability gives a count above this with probability under 2 exp(-25), or 3e-11."""


class Outcome(NamedTuple):
    state: int
    """In the numbering of the observations."""
    reward: float | None = None
    """None for a reset."""
    terminated: bool = False

    def __str__(self) -> str:
        reward = "" if self.reward is None else f" with reward {self.reward:.7g}"
        return f"state {self.state}{reward}{' (terminated)' * self.terminated}"


class MismatchError(Exception):
    """The environment contradicts the table. The message says where."""


@dataclass
class _Distribution:
    """The outcomes that the table gives a reset or a state-action pair, and how often each was sampled."""

    event: str
    attribute: str
    probabilities: dict[Outcome, float] = field(default_factory=lambda: defaultdict(float))
    counts: Counter[Outcome] = field(default_factory=Counter)

    def record_outcome(self, outcome: Outcome) -> None:
        if outcome not in self.probabilities:
            outcome = self._match_rounded_reward(outcome)
        self.counts[outcome] += 1

    def _match_rounded_reward(self, outcome: Outcome) -> Outcome:
        candidates = [each for each in self.probabilities if each.state == outcome.state]
        for each in candidates:
            is_close = isclose(each.reward or 0, outcome.reward or 0, rel_tol=1e-6, abs_tol=1e-12)
            if is_close and each.terminated == outcome.terminated:
                return each
        expected = candidates or list(self.probabilities)
        listing = " or ".join(map(str, expected[:3])) + " or others" * (len(expected) > 3)
        raise MismatchError(f"{self.event} gave {outcome}, but {self.attribute} has {listing}")


class TableSampler:
    """Plays episodes through `reset` and `step` alone, so that hidden state and wrappers act as they do in use."""

    def __init__(self, table: TransitionTable, env: Environment) -> None:
        states, actions = env.observation_space, env.action_space
        for key, space in (("observation_space", states), ("action_space", actions)):
            expected = getattr(env.unwrapped, key)
            if not isinstance(space, Discrete) or space.n != expected.n:
                actual = space if isinstance(space, Discrete) else type(space).__name__
                raise MismatchError(f"its {key} is {actual}, but P is for {expected}")
        self._table, self._env = table, env
        self._first_state, self._first_action = (int(vars(space)["start"]) for space in (states, actions))
        self._starts = _Distribution("reset", "initial_state_distrib")
        for state in table.start_probabilities.nonzero()[0].tolist():
            self._starts.probabilities[Outcome(state + self._first_state)] = float(table.start_probabilities[state])
        self._pairs: dict[tuple[int, int], _Distribution] = {}
        for state, action, probability, next_state, reward, terminated in table.transitions.tolist():
            if (state, action) not in self._pairs:
                event = f"action {action + self._first_action} in state {state + self._first_state}"
                self._pairs[state, action] = _Distribution(event, "P")
            outcome = Outcome(next_state + self._first_state, reward, terminated)
            self._pairs[state, action].probabilities[outcome] += probability

    def validate_samples(self) -> None:
        """Raise MismatchError for an outcome that the table lacks, or one whose frequency refutes its probability."""
        for reset_index in range(RESET_COUNT):
            self._sample_reset(None if reset_index else 0)
        self._sample_episodes()
        _validate_frequencies([self._starts, *self._pairs.values()])

    def _sample_episodes(self) -> None:
        """A third of the steps are greedy, since the optimal value depends on those. The rest cover the table."""
        table = self._table
        step_budget = min(max(_STEPS_PER_TRANSITION * len(table.transitions), _MIN_STEP_COUNT), _MAX_STEP_COUNT)
        max_episode_length = min(max(2 * len(table.start_probabilities), 200), step_budget // 4)
        greedy_actions, coverage = compute_greedy_actions(table), CoveragePolicy(table)
        for select_action, third_count in ((greedy_actions.__getitem__, 1), (coverage.select_action, 2)):
            state, episode_length = None, 0
            for _ in range(third_count * step_budget // 3):
                if state not in greedy_actions or episode_length == max_episode_length:
                    state, episode_length = self._sample_reset(), 0
                if state in greedy_actions:
                    state, episode_length = self._sample_step(state, select_action(state)), episode_length + 1

    def _sample_reset(self, seed: int | None = None) -> int:
        observation = index(self._env.reset(seed=seed)[0])
        self._starts.record_outcome(Outcome(observation))
        return observation - self._first_state

    def _sample_step(self, state: int, action: int) -> int | None:
        """Return the next state, or None if the episode has ended."""
        observation, reward, terminated, truncated, _ = self._env.step(action + self._first_action)
        self._pairs[state, action].record_outcome(Outcome(index(observation), float(reward), bool(terminated)))
        return None if terminated or truncated else index(observation) - self._first_state


def _validate_frequencies(distributions: list[_Distribution]) -> None:
    """Test each outcome's count alone, and then pooled over pairs of equal probabilities, to find a small bias."""
    groups = [[(each, outcome)] for each in distributions if each.counts for outcome in each.probabilities]
    pools = defaultdict(list)
    for each in distributions:
        signature = hash(tuple(each.probabilities.values()))
        for rank, outcome in enumerate(each.probabilities if each.counts else ()):
            pools[signature, rank].append((each, outcome))
    totals = {id(each): each.counts.total() for each in distributions}
    for group in (*groups, *pools.values()):
        counts = [(each.counts[outcome], totals[id(each)]) for each, outcome in group]
        probability = group[0][0].probabilities[group[0][1]]
        count, total = map(sum, zip(*counts, strict=True))
        if _compute_surprisal(count, total, probability) > _MAX_SURPRISAL:
            worst = max(range(len(group)), key=lambda member: _compute_surprisal(*counts[member], probability))
            each, outcome = group[worst]
            frequency = f"in {counts[worst][0]:,} of {counts[worst][1]:,} samples"
            pooled = f" ({count:,} of {total:,} over all similar pairs)" * (len(group) > 1)
            expected = f"{each.attribute} has probability {probability:.3g}"
            raise MismatchError(f"{each.event} gave {outcome} {frequency}{pooled}, but {expected}")


def _compute_surprisal(count: int, total: int, probability: float) -> float:
    """Return `total` times the Kullback-Leibler divergence of the frequency `count / total` from `probability`."""
    terms = (count, probability), (total - count, max(1 - probability, 1e-12))
    return sum(observed * log(observed / (total * expected)) for observed, expected in terms if observed)
