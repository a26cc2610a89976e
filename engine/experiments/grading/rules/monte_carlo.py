"""Updates from whole returns, on-policy and off-policy."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import ClassVar

from gridq.engine.core.arrays import Floats
from gridq.engine.experiments.grading.mistakes import Mistake
from gridq.engine.experiments.grading.recording import Entry, Recording, Step
from gridq.engine.experiments.grading.rules.base import Options, Prediction, TableRule, Target, Update
from gridq.engine.experiments.grading.rules.form import (
    RETURN_FAULTS,
    EpisodeEnd,
    Fault,
    Form,
    Order,
    make_fault,
    read_expectation,
    read_maximum,
    read_next_action,
)

_TEMPLATE = "{0} + {1} × ({2} − {0})"


class Visits(Enum):
    EVERY = auto()
    FIRST = auto()
    LAST = auto()


class Sampling(Enum):
    WEIGHTED = auto()
    ORDINARY = auto()
    SCALED_ERROR = auto()
    """V += α ρ (G − V)."""


def _read_any_estimate(table: Floats, step: Step, epsilon: float) -> list[float]:
    """The book never truncates an episode, so a learner may estimate the rest of the return in any way, or as 0."""
    readers = (read_expectation, read_maximum, read_next_action)
    return list(dict.fromkeys([*(*read(table, step, epsilon) for read in readers), table[step.next_state].mean(), 0.0]))


class MonteCarloRule(TableRule):
    """Its memory is the index of the first stored step."""

    initial_memory = 0
    has_next_value_faults = False
    faults: ClassVar[tuple[Fault, ...]] = (
        *RETURN_FAULTS,
        make_fault(Mistake.LAST_VISIT, "It uses the return from the last visit of each episode, instead of the first.",
                   visits=Visits.LAST),
        make_fault(Mistake.WRONG_RETURN, "It sums the rewards up to each visit, instead of those from it on. Go "
                   "through the episode backward.", get_rewarded_steps=lambda episode, time: episode[time::-1]),
        make_fault(Mistake.WRONG_RETURN, "It gives each visit the whole episode's return, instead of that from the "
                   "visit on.", get_rewarded_steps=lambda episode, time: episode),
        make_fault(Mistake.BUFFER_NOT_RESET, "It keeps the steps of earlier episodes.", clears_episode=False),
        make_fault(Mistake.BUFFER_NOT_RESET, "Its returns run on from a truncated episode into the next one.",
                   truncation=EpisodeEnd.KEEP),
    )  # fmt: skip

    def __init__(self, recording: Recording, form: Form) -> None:
        super().__init__(recording, form)
        self._counts = Counter[Entry]()

    @classmethod
    def list_options(cls, recording: Recording) -> Options:
        return {
            "read_next_values": [_read_any_estimate],
            "visits": [Visits.EVERY, Visits.FIRST],
            "is_average": [False, True],
            "order": list(Order),
            "truncation": [EpisodeEnd.FLUSH, EpisodeEnd.DISCARD],
            "clears_episode": [True],
            "get_rewarded_steps": [lambda episode, time: episode[time:]],
        }

    def skip_step(self, step: Step) -> None:
        """Its visits must still be counted."""
        self.memories = {next(self.predict_step(step, next(iter(self.memories)))).memory: None}

    def predict_step(self, step: Step, memory: int) -> Iterator[Prediction]:
        end = EpisodeEnd.FLUSH if step.terminated else self.options["truncation"] if step.truncated else EpisodeEnd.KEEP
        next_memory = memory if end is EpisodeEnd.KEEP or not self.options["clears_episode"] else step.number
        if end is not EpisodeEnd.FLUSH:
            yield Prediction([], next_memory)
            return
        times = self._list_times(episode := self.recording.steps[memory : step.number])
        weights = [self.compute_weights(episode[time:]) for time in times]
        for next_value in self.list_next_values(step.before, step):
            table, updates = step.before.copy(), []
            for time, (alpha, scale) in zip(times, weights, strict=True):
                rewarded_steps = self.options["get_rewarded_steps"](episode, time)
                entry, target = episode[time].entry, scale * self.compute_target(rewarded_steps, next_value).value
                estimate = (step.before if self.options["order"] is Order.BATCH else table)[entry]
                table[entry] += self.compute_update(entry, estimate, Target(target, 0, 0), alpha).new_value - estimate
                updates.append(Update(entry, _TEMPLATE, (estimate, alpha, target), table[entry]))
            yield Prediction(updates, next_memory)

    def _list_times(self, episode: Sequence[Step]) -> list[int]:
        """Return the index in `episode` of each visit that counts, in the order of the updates."""
        times = list(range(len(episode)))
        if (visits := self.options["visits"]) is not Visits.EVERY:
            times = sorted(
                {episode[time].entry: time for time in times[:: 1 if visits is Visits.LAST else -1]}.values()
            )
        return times[:: -1 if self.options["order"] is Order.BACKWARD else 1]

    def compute_weights(self, tail: Sequence[Step]) -> tuple[float, float]:
        """Count the visit that begins `tail`, and return its step size and the factor on its return."""
        self._counts[tail[0].entry] += 1
        return 1 / self._counts[tail[0].entry] if self.options["is_average"] else self.form.alpha, 1.0


class OffPolicyRule(MonteCarloRule):
    faults = (
        *MonteCarloRule.faults,
        make_fault(Mistake.WRONG_RATIO, "Its ratio omits the state's own action, which is right only for Q.",
                   ratio_steps=slice(1, None)),
        make_fault(Mistake.WRONG_RATIO, "Its ratio is that of one step, instead of the product to the episode's end.",
                   ratio_steps=slice(1)),
    )  # fmt: skip

    def __init__(self, recording: Recording, form: Form) -> None:
        super().__init__(recording, form)
        self._mean_ratios = defaultdict[Entry, float](float)
        self._policy = recording.problem.policy_probabilities.reshape(self.has_actions.sum(), -1)
        epsilon = 1 if self.options["acts_uniformly"] else form.epsilon
        self._behavior = (1 - epsilon) * self._policy + epsilon / self._policy.shape[1]

    @classmethod
    def list_options(cls, recording: Recording) -> Options:
        return super().list_options(recording) | {
            "order": [Order.BACKWARD, Order.FORWARD],
            "sampling": list(Sampling),
            "acts_uniformly": [False, True],
            "zeroes_unweighted": [False, True],
            "ratio_steps": [slice(None)],
        }

    def get_action_probabilities(self, step: Step) -> Floats:
        return self._behavior[step.state]  # type: ignore[no-any-return]

    def compute_weights(self, tail: Sequence[Step]) -> tuple[float, float]:
        pairs = [(step.state, step.action) for step in tail[self.options["ratio_steps"]]]
        ratio = math.prod(self._policy[pair] / self._behavior[pair] for pair in pairs)
        alpha, entry = super().compute_weights(tail)[0], tail[0].entry
        mean_ratio = self._mean_ratios[entry] = (1 - alpha) * self._mean_ratios[entry] + alpha * ratio
        if self.options["sampling"] is Sampling.ORDINARY:
            return alpha, ratio
        if self.options["sampling"] is Sampling.SCALED_ERROR:
            return alpha * ratio, 1.0
        # The book defines the estimate as 0 while the sum of the ratios is 0.
        return (alpha * ratio / mean_ratio, 1.0) if mean_ratio else (float(self.options["zeroes_unweighted"]), 0.0)
