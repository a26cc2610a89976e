from itertools import pairwise

import numpy as np
import pytest
from support import make_maze, make_room

from gridq import engine
from gridq.engine.core.schedule import Schedule


def start_chain(**settings):
    """A -> B -> C -> D at costs 1, 2, 4: there is never a choice, so every number can be worked by hand."""
    chain = engine.graph([("A", "B", 1), ("B", "C", 2), ("C", "D", 4)])
    fixed = {"directed": True, "random_starts": False, "initial_q": 0, "alpha": 0.5, "gamma": 0.5, "max_steps": 0}
    return engine.start(chain, **fixed | settings)


@pytest.mark.parametrize("algo", ["q", "sarsa", "td"])
def test_bootstrapped_updates_by_hand(algo):
    run = start_chain(algo=algo)
    run.step(3)
    assert run.table.values.tolist() == [-0.5, -1, -2, 0]
    run.step(3)
    # A: -0.5 + 0.5 (-1 + 0.5 * -1 + 0.5); B: -1 + 0.5 (-2 + 0.5 * -2 + 1); C: -2 + 0.5 (-4 + 2)
    assert run.table.values.tolist() == [-1, -2, -3, 0]


def test_monte_carlo_updates_at_episode_end():
    run = start_chain(algo="mc")
    run.step(2)
    assert not run.table.values.any()
    run.step()
    assert run.table.values.tolist() == [-1.5, -2, -2, 0]  # Half of the returns -3, -4 and -4.


@pytest.mark.parametrize("algo", ["q", "sarsa", "mc", "td"])
def test_a_step_limit_is_not_a_termination(algo):
    run = start_chain(algo=algo, initial_q=10, max_steps=2 if algo == "mc" else 1, alpha=1)
    run.step(2 if algo == "mc" else 1)
    assert run.episodes == 1
    assert run.table.values[0] == (-1 + 0.5 * (-2 + 0.5 * 10) if algo == "mc" else -1 + 0.5 * 10)


@pytest.mark.parametrize(
    ("alpha", "rates"),
    [
        ("1/n", [1, 1 / 2, 1 / 3]),
        ("1/n^0.5", [1, 2**-0.5, 3**-0.5]),
        ("0.8*0.5^k", [0.4, 0.2, 0.1]),
        ("2/(3+k)", [0.5, 0.4, 1 / 3]),
    ],
)
def test_alpha_follows_its_formula(alpha, rates):
    run = start_chain(alpha=alpha)
    used = []
    for _ in rates:
        run.step(3)
        used.append(run.progress().last.alpha)
    assert used == pytest.approx(rates)
    assert str(Schedule.parse_formula(alpha)) == alpha


@pytest.mark.parametrize("algo", ["q", "sarsa"])
def test_every_update_matches_the_textbook(algo):
    """A plain dictionary is taught the same experience."""
    run = engine.start(make_maze("S..", ".#H", "..G"), algo=algo, alpha=0.3, gamma=0.9, epsilon=0.4, noise=0.3)
    steps = []
    for _ in range(401):
        run.step()
        steps.append(run.progress().last)
    q = np.zeros((9, 4))
    for step, following in pairwise(steps):
        next_value = (
            0 if step.termination else q[step.next_state].max() if algo == "q" else q[step.next_state, following.action]
        )
        q[step.state, step.action] += 0.3 * (step.reward + 0.9 * next_value - q[step.state, step.action])
        assert step.new == pytest.approx(q[step.state, step.action])
    assert any(step.executed_action != step.action for step in steps)


@pytest.mark.parametrize("first_visit", [False, True])
def test_monte_carlo_averages_the_returns(first_visit):
    run = engine.start(make_room(2, 3), algo="mc", first_visit=first_visit)
    returns, episode = {state: [] for state in range(5)}, []
    while run.episodes < 30:
        run.step()
        episode.append(run.progress().last)
        if episode[-1].termination:
            for time, step in enumerate(episode):
                if not first_visit or all(earlier.state != step.state for earlier in episode[:time]):
                    returns[step.state].append(sum(later.reward for later in episode[time:]))
            episode = []
    assert run.table.values.ravel()[:5] == pytest.approx([np.mean(each) for each in returns.values()])


def test_the_curve_merges_bins_and_keeps_totals():
    run = start_chain()
    run.advance_to(episodes=1024)
    curve = run.progress().curve
    assert len(curve.episodes) <= 256
    assert (curve.episodes[-1], curve.updates[-1]) == (1024, 3072)
    assert set(curve.steps) == {3}
    assert set(curve.returns) == {-7}
