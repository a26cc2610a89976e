"""Learners as students write them. Each is registered with its algorithm and, if it is wrong, its mistake."""

import heapq
import math
import random
from collections import Counter, defaultdict, deque

import numpy as np

from gridq.engine import Learner

SUBMISSIONS = []


def register_submission(against, mistake=None):
    def register_class(learner_class):
        SUBMISSIONS.append((learner_class, against, mistake))
        return learner_class

    return register_class


def is_done(t):
    return t.terminated or t.truncated


# One step


@register_submission("q")
class PlainQ(Learner):
    def get_next_value(self, c, t):
        return 0.0 if t.terminated else max(self.q[t.next_state])

    def get_target(self, c, t):
        return t.reward + c.gamma * self.get_next_value(c, t)

    def update(self, c, t):
        self.q[t.state, t.action] += c.alpha * (self.get_target(c, t) - self.q[t.state, t.action])


@register_submission("q")
class TwoWrites(PlainQ):
    def update(self, c, t):
        target = self.get_target(c, t)
        self.q[t.state][t.action] *= 1 - c.alpha
        self.q[t.state][t.action] += c.alpha * target


@register_submission("q")
class ZeroesTerminalRow(PlainQ):
    def get_next_value(self, c, t):
        if t.terminated:
            self.q[t.next_state] = 0
        return np.max(self.q[t.next_state])


@register_submission("q")
class PrivateSinglePrecisionTable(Learner):
    def __init__(self):
        self.table = np.zeros(self.q.shape, np.float32)
        self.q[:] = self.table

    def update(self, c, t):
        target = t.reward + c.gamma * self.table[t.next_state].max()
        self.table[t.state, t.action] += c.alpha * (target - self.table[t.state, t.action])
        self.q[:] = self.table


@register_submission("q")
class OwnEpsilonGreedy(PlainQ):
    def select_action(self, c, state):
        row = self.q[state]
        if random.random() < c.epsilon:
            return random.randrange(len(row))
        return random.choice(np.flatnonzero(row == row.max()))


@register_submission("q", "terminal-bootstrap")
class IgnoresTermination(PlainQ):
    def get_next_value(self, c, t):
        return max(self.q[t.next_state])


@register_submission("q", "truncation-as-terminal")
class UsesDone(PlainQ):
    def get_next_value(self, c, t):
        return 0 if is_done(t) else max(self.q[t.next_state])


@register_submission("q", "missing-discount")
class NoGamma(PlainQ):
    def get_target(self, c, t):
        return t.reward + self.get_next_value(c, t)


@register_submission("q", "missing-discount")
class TwoMistakes(NoGamma, IgnoresTermination):
    pass


@register_submission("q", "misplaced-discount")
class DiscountsReward(PlainQ):
    def get_target(self, c, t):
        return c.gamma * (t.reward + self.get_next_value(c, t))


@register_submission("q", "hard-coded-setting")
class ConstantGamma(PlainQ):
    def get_target(self, c, t):
        return t.reward + 0.85 * self.get_next_value(c, t)


@register_submission("q", "wrong-sign")
class SubtractsError(PlainQ):
    def update(self, c, t):
        self.q[t.state, t.action] -= c.alpha * (self.get_target(c, t) - self.q[t.state, t.action])


@register_submission("q", "wrong-entry")
class UpdatesNextState(PlainQ):
    def update(self, c, t):
        self.q[t.next_state, t.action] += c.alpha * (self.get_target(c, t) - self.q[t.next_state, t.action])


@register_submission("q", "wrong-entry")
class UpdatesWholeRow(PlainQ):
    def update(self, c, t):
        self.q[t.state] += c.alpha * (self.get_target(c, t) - self.q[t.state])


@register_submission("q", "wrong-old-value")
class AccumulatesTargets(PlainQ):
    def update(self, c, t):
        self.q[t.state, t.action] += c.alpha * self.get_target(c, t)


@register_submission("q", "wrong-step-size")
class NoAlpha(PlainQ):
    def update(self, c, t):
        self.q[t.state, t.action] = self.get_target(c, t)


@register_submission("q", "wrong-next-value")
class ArgmaxForMax(PlainQ):
    def get_next_value(self, c, t):
        return 0 if t.terminated else np.argmax(self.q[t.next_state])


@register_submission("q", "skipped-update")
class ReturnsOnTermination(PlainQ):
    def update(self, c, t):
        if not t.terminated:
            super().update(c, t)


@register_submission("q", "skipped-update")
class ReturnsWithoutReward(PlainQ):
    def update(self, c, t):
        if t.reward:
            super().update(c, t)


@register_submission("q", "no-update")
class Unfinished(Learner):
    def update(self, c, t):
        pass


@register_submission("q")
class HiddenRandomTable(Learner):
    def __init__(self):
        self.rows = defaultdict(lambda: np.array([random.random() for _ in range(3)]))

    def get_discount(self, c, t):
        return c.gamma * (not t.terminated)

    def update(self, c, t):
        row, next_row = self.rows[str(t.state)], self.rows[str(t.next_state)]
        row[t.action] += c.alpha * (t.reward + self.get_discount(c, t) * max(next_row[:3]) - row[t.action])
        self.q[t.state, t.action] = row[t.action]


@register_submission("q")
class ActsOnPessimisticTable(HiddenRandomTable):
    def __init__(self):
        self.rows = defaultdict(lambda: np.full(5, -5.0))

    def select_action(self, c, state):
        row = self.rows[str(state)][: len(self.q[state])]
        return random.choice(np.flatnonzero((row == row.max()) | (c.random() < c.epsilon)))


@register_submission("q", "truncation-as-terminal")
class HiddenTableUsesDone(HiddenRandomTable):
    def get_discount(self, c, t):
        return c.gamma * (not is_done(t))


@register_submission("q", "hard-coded-setting")
class OwnAlphaAndGamma(PlainQ):
    def update(self, c, t):
        self.q[t.state, t.action] += 0.1 * (t.reward + 0.99 * self.get_next_value(c, t) - self.q[t.state, t.action])


@register_submission("q", "wrong-next-value")
class SearchesFromZero(PlainQ):
    def get_next_value(self, c, t):
        return max(super().get_next_value(c, t), 0)


@register_submission("q", "unknown")
class ClipsTarget(PlainQ):
    def get_target(self, c, t):
        return min(super().get_target(c, t), 3)


@register_submission("q", "unknown")
class LosesDiscountLate(PlainQ):
    """It fits `terminal-bootstrap` at its first wrong step, but not afterward."""

    def __init__(self):
        self.calls = []

    def get_next_value(self, c, t):
        self.calls.append(t)
        return max(self.q[t.next_state]) * (1 if len(self.calls) < 200 else 0.99)


@register_submission("q", "unknown")
class WritesNan(PlainQ):
    def get_target(self, c, t):
        return math.nan


@register_submission("q", "error")
class MisspellsField(PlainQ):
    def get_target(self, c, t):
        return t.rewards


@register_submission("q", "biased-ties")
class FirstOfTies(PlainQ):
    def select_action(self, c, state):
        return int(c.random() * len(self.q[state])) if c.random() < c.epsilon else int(np.argmax(self.q[state]))


@register_submission("q", "wrong-exploration")
class InvertsEpsilon(OwnEpsilonGreedy):
    def select_action(self, c, state):
        return super().select_action(c._replace(epsilon=1 - c.epsilon), state)


@register_submission("q", "wrong-exploration")
class NeverExploresLastAction(OwnEpsilonGreedy):
    def select_action(self, c, state):
        if c.random() < c.epsilon:
            return random.randrange(len(self.q[state]) - 1)
        return super().select_action(c._replace(epsilon=0), state)


@register_submission("q", "illegal-action")
class AssumesFourActions(PlainQ):
    def select_action(self, c, state):
        return random.randrange(4)


@register_submission("sarsa")
@register_submission("q", "other-algorithm")
class PlainSarsa(PlainQ):
    needs_next_action = True

    def get_next_value(self, c, t):
        return 0 if t.terminated else self.q[t.next_state, t.next_action]


@register_submission("sarsa")
class SelectsOwnNextAction(OwnEpsilonGreedy):
    def begin_episode(self):
        self.planned = None

    def select_action(self, c, state):
        return super().select_action(c, state) if self.planned is None else self.planned

    def get_next_value(self, c, t):
        if t.terminated:
            return 0
        self.planned = super().select_action(c, t.next_state)
        return self.q[t.next_state, self.planned]


@register_submission("sarsa")
class WaitsForNextAction(PlainSarsa):
    needs_next_action = False

    def begin_episode(self):
        self.previous = None

    def update(self, c, t):
        if self.previous:
            super().update(c, self.previous._replace(next_action=t.action))
        if t.terminated:
            super().update(c, t)
        self.previous = t


@register_submission("sarsa")
class UpdatesWhileSelecting(Learner):
    def begin_episode(self):
        self.last = None

    def learn_step(self, c, next_value):
        entry = self.last.state, self.last.action
        self.q[entry] += c.alpha * (self.last.reward + c.gamma * next_value - self.q[entry])

    def select_action(self, c, state):
        action = super().select_action(c, state)
        if self.last:
            self.learn_step(c, self.q[state, action])
        return action

    def update(self, c, t):
        self.last = t
        if t.terminated:
            self.learn_step(c, 0)


@register_submission("sarsa", "truncation-as-terminal")
class WaitsAndUsesDone(WaitsForNextAction):
    def update(self, c, t):
        super().update(c, t._replace(terminated=is_done(t)))


@register_submission("sarsa", "wrong-next-value")
class ResamplesNextAction(OwnEpsilonGreedy):
    def get_next_value(self, c, t):
        return 0 if t.terminated else self.q[t.next_state, self.select_action(c, t.next_state)]


@register_submission("sarsa", "terminal-bootstrap")
class SarsaIgnoresTermination(PlainSarsa):
    def get_next_value(self, c, t):
        return self.q[t.next_state, t.next_action]


@register_submission("expected-sarsa")
@register_submission("sarsa", "other-algorithm")
class DotsProbabilities(PlainQ):
    def get_probabilities(self, c, row):
        probabilities = np.full(len(row), c.epsilon / len(row))
        probabilities[np.argmax(row)] += 1 - c.epsilon
        return probabilities

    def get_next_value(self, c, t):
        return (not t.terminated) * self.get_probabilities(c, self.q[t.next_state]) @ self.q[t.next_state]


@register_submission("expected-sarsa", "wrong-next-value")
class OverweightsTies(DotsProbabilities):
    def get_probabilities(self, c, row):
        return c.epsilon / len(row) + (1 - c.epsilon) * (row == row.max())


@register_submission("td")
@register_submission("q", "other-algorithm")
class WeightedAverageTd(Learner):
    def update(self, c, t):
        target = t.reward + c.gamma * self.v[t.next_state] * (not t.terminated)
        self.v[t.state] = c.alpha * target + (1 - c.alpha) * self.v[t.state]


@register_submission("td", "misplaced-discount")
class DiscountsDifference(Learner):
    def update(self, c, t):
        next_value = 0 if t.terminated else self.v[t.next_state]
        self.v[t.state] += c.alpha * (t.reward + c.gamma * (next_value - self.v[t.state]))


# Monte Carlo


@register_submission("mc")
@register_submission("td", "other-algorithm")
class AveragesFirstVisitLists(Learner):
    def __init__(self):
        self.returns = defaultdict(list)

    def begin_episode(self):
        self.episode = []

    def is_counted(self, time):
        return self.episode[time].state not in [each.state for each in self.episode[:time]]

    def add_reward(self, c, reward, total):
        return reward + c.gamma * total

    def update(self, c, t):
        self.episode.append(t)
        total = 0
        for time in reversed(range(len(self.episode) * is_done(t))):
            state, total = self.episode[time].state, self.add_reward(c, self.episode[time].reward, total)
            if self.is_counted(time):
                self.returns[state].append(total)
                self.v[state] = np.mean(self.returns[state])


@register_submission("mc", "last-visit")
class MarksVisitsBackward(AveragesFirstVisitLists):
    def is_counted(self, time):
        return self.episode[time].state not in [each.state for each in self.episode[time + 1 :]]


@register_submission("mc", "missing-discount")
class SumsRewards(AveragesFirstVisitLists):
    def add_reward(self, c, reward, total):
        return reward + total


@register_submission("mc")
class LearnsAsNextEpisodeBegins(Learner):
    steps = ()

    def order_steps(self):
        return reversed(self.steps)

    def begin_episode(self):
        total = 0
        for alpha, gamma, t in self.order_steps():
            total = t.reward + gamma * total
            self.v[t.state] += alpha * (total - self.v[t.state])
        self.steps = []

    def update(self, c, t):
        self.steps.append((c.alpha, c.gamma, t))


@register_submission("mc", "wrong-return")
class AccumulatesForward(LearnsAsNextEpisodeBegins):
    def order_steps(self):
        return self.steps


@register_submission("mc-control")
class ForwardConstantAlpha(Learner):
    def __init__(self):
        self.episode = []

    def end_episode(self):
        self.episode.clear()

    def update(self, c, t):
        self.episode.append(t)
        for time, step in enumerate(self.episode * t.terminated):
            total = sum(c.gamma**k * later.reward for k, later in enumerate(self.episode[time:]))
            self.q[step.state, step.action] += c.alpha * (total - self.q[step.state, step.action])
        if is_done(t):
            self.end_episode()


@register_submission("mc-control")
class ExploringStarts(ForwardConstantAlpha, OwnEpsilonGreedy):
    def select_action(self, c, state):
        return super().select_action(c if self.episode else c._replace(epsilon=1), state)


@register_submission("mc-control", "buffer-not-reset")
class KeepsTruncatedEpisodes(ForwardConstantAlpha):
    def end_episode(self):
        if self.episode[-1].terminated:
            self.episode.clear()


@register_submission("off-policy-mc")
class IncrementalWeighted(Learner):
    def __init__(self):
        self.weight_sums = Counter()

    def begin_episode(self):
        self.episode = []

    def select_action(self, c, state):
        return random.randrange(len(self.q[state]))

    def get_weight(self, later_weight, ratio):
        return later_weight * ratio

    def update(self, c, t):
        self.episode.append(t)
        total, weight = 0 if t.terminated else self.v[t.next_state], 1
        for step in reversed(self.episode * is_done(t)):
            ratio = self.policy.get_probability(step.state, step.action) * 3
            total, own_weight, weight = step.reward + c.gamma * total, self.get_weight(weight, ratio), weight * ratio
            if own_weight:
                self.weight_sums[step.state] += own_weight
                self.v[step.state] += own_weight / self.weight_sums[step.state] * (total - self.v[step.state])


@register_submission("off-policy-mc", "wrong-ratio")
class OmitsOwnAction(IncrementalWeighted):
    def get_weight(self, later_weight, ratio):
        return later_weight


@register_submission("off-policy-mc", "wrong-exploration")
class ActsByAnotherPolicy(IncrementalWeighted):
    def select_action(self, c, state):
        return random.choice([0, 0, 1, 2])


# n steps


@register_submission("n-step-sarsa")
@register_submission("sarsa-lambda", "other-algorithm")
class DequeWindow(Learner):
    needs_next_action = True
    n_steps = 4

    def begin_episode(self):
        self.window = deque()

    def is_due(self, t):
        return len(self.window) >= (1 if is_done(t) else self.n_steps)

    def get_discount(self, c):
        return c.gamma ** len(self.window)

    def update(self, c, t):
        self.window.append(t)
        next_value = 0 if t.terminated else self.q[t.next_state, t.next_action]
        while self.is_due(t):
            target = sum(c.gamma**k * step.reward for k, step in enumerate(self.window))
            target += self.get_discount(c) * next_value
            step = self.window.popleft()
            self.q[step.state, step.action] += c.alpha * (target - self.q[step.state, step.action])


@register_submission("n-step-sarsa", "skipped-update")
class NeverFlushes(DequeWindow):
    def is_due(self, t):
        return len(self.window) >= self.n_steps


@register_submission("n-step-sarsa", "wrong-step-count")
class OneRewardTooMany(DequeWindow):
    def is_due(self, t):
        return len(self.window) > (0 if is_done(t) else self.n_steps)


@register_submission("n-step-sarsa", "misplaced-discount")
class DiscountsOnce(DequeWindow):
    def get_discount(self, c):
        return c.gamma


@register_submission("n-step-td")
class BookIndicesWithFixedN(Learner):
    def begin_episode(self):
        self.states, self.rewards = [], [0]

    def update(self, c, t):
        n = 5
        self.states.append(t.state)
        self.rewards.append(t.reward)
        end = len(self.states)
        for tau in range(max(end - n, 0), end if is_done(t) else end - n + 1):
            total = sum(c.gamma ** (i - tau - 1) * self.rewards[i] for i in range(tau + 1, end + 1))
            total += 0 if t.terminated else c.gamma ** (end - tau) * self.v[t.next_state]
            self.v[self.states[tau]] += c.alpha * (total - self.v[self.states[tau]])


# Traces


@register_submission("sarsa-lambda")
class DenseTrace(PlainSarsa):
    lambda_ = 0.9

    def begin_episode(self):
        self.z = np.zeros(self.q.shape)

    def visit_entry(self, t):
        self.z[t.state, t.action] += 1

    def get_decay(self, c, t):
        return c.gamma * self.lambda_

    def update(self, c, t):
        error, decay = self.get_target(c, t) - self.q[t.state, t.action], self.get_decay(c, t)
        self.visit_entry(t)
        self.q += c.alpha * error * self.z
        self.z *= decay


@register_submission("sarsa-lambda")
class ClearsOtherActions(DenseTrace):
    def visit_entry(self, t):
        self.z[t.state] = np.arange(3) == t.action


@register_submission("sarsa-lambda")
class PrunesBeforeDecay(DenseTrace):
    def get_decay(self, c, t):
        is_kept = self.z >= 0.1
        is_kept[t.state, t.action] = True
        return c.gamma * self.lambda_ * is_kept


@register_submission("sarsa-lambda", "error")
class DeletesWhileIterating(PlainSarsa):
    lambda_ = 0.9

    def begin_episode(self):
        self.z = Counter()

    def update(self, c, t):
        error = self.get_target(c, t) - self.q[t.state, t.action]
        self.z[t.state, t.action] += 1
        for entry in self.z:
            self.q[entry] += c.alpha * error * self.z[entry]
            self.z[entry] *= c.gamma * self.lambda_
            if self.z[entry] < 1e-4:
                del self.z[entry]


@register_submission("sarsa-lambda", "trace-not-decayed")
class NeverDecays(DenseTrace):
    def get_decay(self, c, t):
        return 1


@register_submission("sarsa-lambda", "missing-discount")
class DecaysByLambda(DenseTrace):
    def get_decay(self, c, t):
        return self.lambda_


@register_submission("sarsa-lambda", "trace-not-reset")
class NeverResets(DenseTrace):
    def begin_episode(self):
        self.z = getattr(self, "z", np.zeros(self.q.shape))


@register_submission("q-lambda", "trace-not-cut")
class NeverCuts(DenseTrace):
    get_next_value = PlainQ.get_next_value


@register_submission("q-lambda")
class CutsAsInPseudocode(NeverCuts):
    def get_decay(self, c, t):
        return c.gamma * self.lambda_ * (self.q[t.next_state, t.next_action] == max(self.q[t.next_state]))


@register_submission("q-lambda")
class CutsUnlessArgmax(NeverCuts):
    def visit_entry(self, t):
        self.z *= t.action == np.argmax(self.q[t.state])
        self.z[t.state, t.action] = 1


@register_submission("td-lambda")
@register_submission("true-online-td-lambda", "other-algorithm")
class SparseTraceWithFixedLambda(Learner):
    def begin_episode(self):
        self.z = {}

    def update(self, c, t):
        error = t.reward + (0 if t.terminated else c.gamma * self.v[t.next_state]) - self.v[t.state]
        self.z[t.state] = self.z.get(t.state, 0) + 1
        for state, eligibility in self.z.items():
            self.v[state] += c.alpha * error * eligibility
        self.z = {state: decayed for state, each in self.z.items() if (decayed := each * c.gamma * 0.4) >= 0.01}


@register_submission("true-online-td-lambda")
class OnlineLambdaReturn(Learner):
    """The forward view, which redoes the whole episode at each step."""

    lambda_ = 0.5

    def begin_episode(self):
        self.initial, self.episode = np.array(self.v), []

    def update(self, c, t):
        self.episode.append((t.state, t.reward, 0 if t.terminated else self.v[t.next_state]))
        returns = [self.episode[-1][2]]
        for _, reward, next_value in reversed(self.episode):
            returns.append(reward + c.gamma * ((1 - self.lambda_) * next_value + self.lambda_ * returns[-1]))
        values = self.initial.copy()
        for (state, _, _), total in zip(self.episode, returns[:0:-1], strict=True):
            values[state] += c.alpha * (total - values[state])
        self.v[:] = values


# Double Q


@register_submission("double-q")
class SumsTwoDictionaries(Learner):
    def __init__(self):
        self.tables = [defaultdict(lambda: np.zeros(3)) for _ in range(2)]

    def evaluate_state(self, own, other, t):
        return 0 if t.terminated else other[t.next_state][own[t.next_state].argmax()]

    def order_tables(self, c):
        return self.tables if c.random() < 0.5 else self.tables[::-1]

    def update(self, c, t):
        own, other = self.order_tables(c)
        target = t.reward + c.gamma * self.evaluate_state(own, other, t)
        own[t.state][t.action] += c.alpha * (target - own[t.state][t.action])
        self.q[t.state] = own[t.state] + other[t.state]


@register_submission("double-q")
class ShowsFirstOfRandomTables(SumsTwoDictionaries):
    def __init__(self):
        self.second = np.random.default_rng().random(self.q.shape)

    def update(self, c, t):
        own, other = (self.q, self.second) if random.random() < 0.5 else (self.second, self.q)
        target = t.reward + c.gamma * self.evaluate_state(own, other, t)
        own[t.state][t.action] += c.alpha * (target - own[t.state][t.action])


@register_submission("double-q", "wrong-next-value")
class EvaluatesWithOwnTable(SumsTwoDictionaries):
    def evaluate_state(self, own, other, t):
        return 0 if t.terminated else own[t.next_state].max()


@register_submission("double-q")
class DrawsInitialValuesLazily(SumsTwoDictionaries):
    def __init__(self):
        self.tables = [defaultdict(lambda: np.random.default_rng().uniform(-1, 1, 3)) for _ in range(2)]


@register_submission("double-q")
class DrawsSecondTableLazily(ShowsFirstOfRandomTables):
    def __init__(self):
        self.second = defaultdict(lambda: np.random.default_rng().uniform(-1, 1, 3))


@register_submission("double-q", "wrong-next-value")
class EvaluatesWithOwnLazyTable(DrawsInitialValuesLazily, EvaluatesWithOwnTable):
    pass


@register_submission("double-q", "wrong-entry")
class UnfairCoin(SumsTwoDictionaries):
    def order_tables(self, c):
        return self.tables if c.random() < 0.9 else self.tables[::-1]


# Planning


@register_submission("dyna-q")
@register_submission("prioritized-sweeping", "other-algorithm")
class DictionaryModel(TwoWrites):
    def __init__(self):
        self.model = {}

    def convert_transition(self, t):
        return t

    def update(self, c, t):
        super().update(c, t)
        self.model[t.state, t.action] = t
        for _ in range(4):
            super().update(c, self.convert_transition(random.choice(list(self.model.values()))))


@register_submission("dyna-q", "terminal-bootstrap")
class ModelForgetsTermination(DictionaryModel):
    def convert_transition(self, t):
        return t._replace(terminated=False)


@register_submission("dyna-q", "truncation-as-terminal")
class ModelStoresDone(DictionaryModel):
    def convert_transition(self, t):
        return t._replace(terminated=is_done(t))


@register_submission("dyna-q", "wrong-step-count")
class IgnoresPlanningSteps(PlainQ):
    planning_steps, steps = 5, []

    def update(self, c, t):
        self.steps.append(t)
        for step in t, random.choice(self.steps):
            super().update(c, step)


@register_submission("dyna-q", "no-planning")
class ReplaysLastStep(PlainQ):
    def update(self, c, t):
        for _ in range(3):
            super().update(c, t)


@register_submission("dyna-q-plus")
class BonusFromTimestamps(DictionaryModel):
    kappa = 0.001

    def __init__(self):
        self.model, self.times, self.clock = {}, {}, 0

    def convert_transition(self, t):
        return t._replace(reward=t.reward + self.kappa * math.sqrt(self.clock - self.times[t.state, t.action]))

    def update(self, c, t):
        self.times[t.state, t.action] = self.clock
        self.clock += 1
        super().update(c, t)


@register_submission("dyna-q-plus", "other-algorithm")
class NoBonus(DictionaryModel):
    pass


@register_submission("prioritized-sweeping")
class HeapAsInPseudocode(PlainQ):
    planning_steps = 5

    def __init__(self):
        self.model, self.queue = {}, []

    def get_priority(self, error):
        return abs(error)

    def enqueue_transition(self, c, t):
        if (priority := self.get_priority(self.get_target(c, t) - self.q[t.state, t.action])) > 0.01:
            heapq.heappush(self.queue, (-priority, t))

    def update(self, c, t):
        self.model[t.state, t.action] = t
        self.enqueue_transition(c, t)
        for _ in range(self.planning_steps):
            if self.queue:
                super().update(c, step := heapq.heappop(self.queue)[1])
                for predecessor in (each for each in self.model.values() if each.next_state == step.state):
                    self.enqueue_transition(c, predecessor)


@register_submission("prioritized-sweeping", "no-convergence")
class SignedPriority(HeapAsInPseudocode):
    def get_priority(self, error):
        return error


# Bandits


@register_submission("gradient-bandit")
class PreferencesInList(Learner):
    def __init__(self):
        self.h, self.rewards = [0.0] * len(self.q[0]), []

    def select_action(self, c, state):
        self.pi = np.exp(self.h) / np.exp(self.h).sum()
        return random.choices(range(len(self.h)), self.pi)[0]

    def get_baseline(self):
        return np.mean(self.rewards or [0])

    def update(self, c, t):
        step = c.alpha * (t.reward - self.get_baseline())
        self.h = [each + step * ((action == t.action) - self.pi[action]) for action, each in enumerate(self.h)]
        self.h = [each - max(self.h) for each in self.h]
        self.rewards.append(t.reward)


@register_submission("gradient-bandit", "missing-baseline")
class NoBaseline(PreferencesInList):
    def get_baseline(self):
        return 0


@register_submission("gradient-bandit", "wrong-exploration")
class GreedyInPreferences(PreferencesInList):
    def select_action(self, c, state):
        super().select_action(c, state)
        return int(np.argmax(self.h))
