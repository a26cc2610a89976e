from collections import defaultdict

import pytest
from submissions import SUBMISSIONS, IgnoresTermination
from support import DOCS_DIRECTORY

from gridq import engine
from gridq.engine.experiments.grading.mistakes import Mistake
from gridq.engine.learners.registry import LEARNERS


@pytest.mark.parametrize(("learner", "against", "mistake"), SUBMISSIONS)
def test_each_submission(learner, against, mistake):
    result = engine.check_learner(learner, against)
    assert result.mistake == mistake, str(result)


@pytest.mark.parametrize("name", LEARNERS)
def test_each_built_in_learner_passes_its_own_check(name):
    result = engine.check_learner(LEARNERS[name], name)
    assert result.passed, str(result)


def test_a_wrong_step_reports_both_values():
    result = engine.check_learner(IgnoresTermination, "q")
    # At the first termination the entry and the terminal row still hold their initial 2.
    reward = 4 if "win" in result.transition else -5
    assert result.transition.endswith("terminated")
    assert result.expected == pytest.approx(2 + 0.3 * (reward - 2))
    assert result.written == pytest.approx(2 + 0.3 * (reward + 0.85 * 2 - 2))


@pytest.mark.parametrize(("against", "message"), [("sarsaa", "did you mean sarsa"), ("value-iteration", "no check")])
def test_an_algorithm_without_a_check_is_refused(against, message):
    with pytest.raises(engine.InputError, match=message):
        engine.check_learner(IgnoresTermination, against)


def test_every_mistake_is_documented():
    page = (DOCS_DIRECTORY / "check.md").read_text()
    assert [name for name in Mistake if f"`{name}`" not in page] == []


@pytest.mark.parametrize("index", range(3))
def test_state_values_may_be_copied_from_an_own_table(index):
    class Copying(engine.Learner):
        def __init__(self):
            self.values = (defaultdict(float), [0.0] * 6, defaultdict(lambda: 5.0))[index]

        def update(self, context, transition):
            values, state = self.values, transition.state
            target = transition.reward + context.gamma * values[transition.next_state] * (not transition.terminated)
            values[state] += context.alpha * (target - values[state])
            self.v[state] = values[state]

    assert engine.check_learner(Copying, "td").passed


@pytest.mark.parametrize(("is_discounted", "mistake"), [(True, None), (False, Mistake.MISSING_DISCOUNT)])
def test_action_values_may_be_copied_from_an_own_table(is_discounted, mistake):
    class Copying(engine.Learner):
        def __init__(self):
            self.values = defaultdict(lambda: [0.0] * 3)

        def update(self, context, transition):
            row, action = self.values[transition.state], transition.action
            target = transition.reward + context.gamma**is_discounted * max(self.values[transition.next_state])
            row[action] += context.alpha * (target - row[action])
            self.q[transition.state, action] = row[action]

    assert engine.check_learner(Copying, "q").mistake == mistake


def test_a_learner_that_zeroes_its_table_may_bootstrap_from_terminal_states():
    class Zeroing(IgnoresTermination):
        def __init__(self):
            self.q.fill(0)

    assert engine.check_learner(Zeroing, "q").passed
