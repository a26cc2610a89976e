import numpy as np
import pytest
from support import make_maze

from gridq import engine
from gridq.engine.analysis.convergence import has_converged
from gridq.engine.core.schedule import Schedule
from gridq.engine.experiments.variations import parse_variations

ARMS = engine.from_transitions([("s", arm, "end", 1, reward) for arm, reward in zip("abc", (0, 1, 2), strict=True)])


def test_softmax_samples_in_proportion_to_exp_q():
    counts = engine.train(ARMS, temperature=2, alpha=1, steps=100_000).progress().action_visit_counts
    weights = np.exp(np.array([0, 1, 2]) / 2)
    assert counts / counts.sum() == pytest.approx(weights / weights.sum(), abs=0.005)


def test_ucb_takes_the_largest_bound_and_untried_actions_first():
    run, counts = engine.start("bandit", exploration="ucb", ucb_c=1.5), np.zeros(10)
    for time in range(1, 200):
        with np.errstate(all="ignore"):
            bounds = np.where(counts, run.table.q.ravel()[:10] + 1.5 * np.sqrt(np.log(time) / counts), np.inf)
        run.step()
        action = run.progress().last.action
        assert bounds[action] == bounds.max()
        counts[action] += 1


def test_ucb_breaks_ties_evenly():
    actions = [engine.train(ARMS, exploration="ucb", seed=seed, steps=1).progress().last.action for seed in range(300)]
    assert np.bincount(actions) == pytest.approx([100] * 3, abs=25)


def test_sarsa_under_softmax_reaches_the_policy_that_agrees_with_its_own_values():
    progress = engine.train(make_maze("S..", ".H.", "..G"), algo="sarsa", temperature=1).progress()
    assert has_converged(progress)
    exact = progress.fixed_point
    weights = np.exp(np.nan_to_num(exact.q, nan=-1e3))
    evaluated = engine.solve(exact.problem.world, np.nan_to_num(weights / weights.sum(-1, keepdims=True).clip(1e-300)))
    assert evaluated.start_value == pytest.approx(exact.start_value)


def test_a_setting_of_another_rule_is_refused():
    with pytest.raises(engine.InputError, match="epsilon applies only to epsilon-greedy exploration, not to ucb"):
        engine.start("bandit", exploration="ucb", epsilon=0.1)


@pytest.mark.parametrize(
    ("text", "canonical", "values"),
    [
        ("max(0.01, 0.5^k)", "max(0.01,1*0.5^k)", [0.5, 0.0625, 0.01]),
        ("MAX(1/(1+n), 1e-1)", "max(0.1,1/(1+n))", [0.5, 0.2, 0.1]),
        ("0.05+0.9*0.5^k", "0.05+0.9*0.5^k", [0.5, 0.10625, 0.05]),
        ("0.5/k + 0.1", "0.1+0.5/k", [0.6, 0.225, 0.105]),
    ],
)
def test_a_schedule_decays_to_its_floor(text, canonical, values):
    schedule = Schedule.parse_formula(text)
    assert (str(schedule), Schedule.parse_formula(canonical)) == (canonical, schedule)
    run = engine.start(engine.from_transitions([("s", "a", "end", 1, 1)]), alpha=text)
    for step_count, value in zip((1, 4, 100), values, strict=True):
        run.advance_to(step_count)
        assert run.progress().last.alpha == pytest.approx(value)


@pytest.mark.parametrize("text", ["0.5+0.9*0.99^k", "max(2,0.5^k)", "max(-1,0.5^k)", "max(0.1)", "0.1+0.2"])
def test_an_invalid_floor_is_refused(text):
    with pytest.raises(engine.InputError, match="epsilon must be"):
        engine.start("cliff", epsilon=text)


def test_a_floor_sets_the_exact_answer_and_can_be_varied():
    assert engine.start("cliff", algo="sarsa", epsilon="max(0.1,0.9^k)").progress().fixed_point.start_value == (
        pytest.approx(-20.708, abs=1e-3)
    )
    assert list(map(str, parse_variations(["epsilon=max(0.1,5/(9+k)),0.2"])["epsilon"])) == ["max(0.1,5/(9+k))", "0.2"]
