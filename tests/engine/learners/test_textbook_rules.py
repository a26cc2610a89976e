"""The learners beyond one-step Q-learning and SARSA, by hand and against the book's equations written out plainly."""

import numpy as np
import pytest
from support import list_maze_learners, make_maze

from gridq import engine

MAZE = make_maze("S...", ".#.H", "...G")


def start_chain(algo, **settings):
    """A -> B -> C -> D at costs 1, 2, 4: there is never a choice."""
    chain = engine.graph([("A", "B", 1), ("B", "C", 2), ("C", "D", 4)])
    fixed = {"directed": True, "random_starts": False, "initial_q": 0, "alpha": 0.5, "gamma": 0.5, "max_steps": 0}
    return engine.start(chain, algo=algo, **fixed | settings)


def record_episodes(run, episode_count):
    episodes = [[] for _ in range(episode_count)]
    while run.episodes < episode_count:
        episode = episodes[run.episodes]
        run.step()
        episode.append(run.progress().last)
    return episodes


# With λ 0.5 the errors -1, -2 and -4 reach back by a quarter for each step: A gets (-1 - 2/4 - 4/16) / 2.
TRACE_VALUES = [-0.875, -1.5, -2]


@pytest.mark.parametrize(
    ("algo", "settings", "expected"),
    [
        ("expected-sarsa", {}, [-0.5, -1, -2]),
        ("double-q", {}, [-0.25, -0.5, -1]),  # The mean of an updated table and an untouched one.
        ("mc-control", {}, [-1.5, -2, -2]),
        ("off-policy-mc", {"sampling": "ordinary"}, [-1.5, -2, -2]),
        ("off-policy-mc", {"sampling": "weighted"}, [-3, -4, -4]),  # A weighted mean of one return is that return.
        ("n-step-td", {"n_steps": 2}, [-1, -2, -2]),
        ("n-step-sarsa", {"n_steps": 2}, [-1, -2, -2]),
        ("td-lambda", {"lambda_": 0.5}, TRACE_VALUES),
        ("true-online-td-lambda", {"lambda_": 0.5}, TRACE_VALUES),
        ("sarsa-lambda", {"lambda_": 0.5}, TRACE_VALUES),
        ("q-lambda", {"lambda_": 0.5}, TRACE_VALUES),
        ("dyna-q", {"planning_steps": 2000}, [-3, -4, -4]),
        # The bonuses are 0.1 √2, 0.1 and 0.
        ("dyna-q-plus", {"planning_steps": 2000, "kappa": 0.1}, [-2.95 + 0.1 * 2**0.5, -3.9, -4]),
        ("prioritized-sweeping", {"alpha": 1, "planning_steps": 1}, [-2, -4, -4]),  # The last change reaches only B.
        ("prioritized-sweeping", {"alpha": 1, "planning_steps": 2}, [-3, -4, -4]),
        ("prioritized-sweeping", {"alpha": 1, "theta": 1.6}, [-3, -4, -4]),  # A's error grows from 1 to 2.
        ("prioritized-sweeping", {"alpha": 1, "theta": 2}, [-1, -2, -4]),
    ],
)
def test_one_episode_by_hand(algo, settings, expected):
    run = start_chain(algo, **settings)
    run.step(3)
    assert run.table.values[:3] == pytest.approx(expected)


@pytest.mark.parametrize("algo", list_maze_learners())
def test_truncation_bootstraps_and_termination_does_not(algo):
    maze, values = make_maze("S.G"), {}
    for start in ("0,0", "0,1"):
        settings = {"initial_q": 10, "alpha": 1, "gamma": 0.5, "max_steps": 1, "step_reward": -1, "goal_reward": 3}
        run = engine.start(maze, algo=algo, random_starts=False, **settings)
        # Whatever a terminal state's entries hold must not matter.
        for table in (run.state.learner.v.values, run.state.learner.q.maxima):
            table[2] = 1000
        run.take_action("right", start_state=start)
        values[start] = run.progress().last.new
    assert values == {"0,0": -1 + 0.5 * 10, "0,1": 3}


@pytest.mark.parametrize(
    ("algo", "settings", "simpler"),
    [
        ("n-step-sarsa", {"n_steps": 1}, "sarsa"),
        ("n-step-td", {"n_steps": 1}, "td"),
        ("sarsa-lambda", {"lambda_": 0}, "sarsa"),
        ("q-lambda", {"lambda_": 0}, "q"),
        ("td-lambda", {"lambda_": 0}, "td"),
        ("true-online-td-lambda", {"lambda_": 0}, "td"),
        ("dyna-q", {"planning_steps": 0}, "q"),
        ("expected-sarsa", {"epsilon": 0}, "q"),
    ],
)
def test_a_limiting_case_is_the_simpler_method(algo, settings, simpler):
    common = {"alpha": "1/n^0.6", "gamma": 0.9, "noise": 0.2, "max_steps": 9, "random_starts": False, "steps": 3000}
    epsilon = {name: value for name, value in settings.items() if name == "epsilon"}
    actual = engine.train(MAZE, algo=algo, **common | settings).table.q
    np.testing.assert_array_equal(actual, engine.train(MAZE, algo=simpler, **common | epsilon).table.q)


def compute_n_step_return(episode, time, step_count, gamma, get_value):
    steps = episode[time : time + step_count]
    rewards = sum(gamma**index * step.reward for index, step in enumerate(steps))
    return rewards + (0 if steps[-1].termination else gamma ** len(steps) * get_value(time + len(steps)))


def test_true_online_td_equals_the_online_lambda_return():
    alpha, gamma, decay = 0.3, 0.9, 0.7
    run = engine.start(MAZE, algo="true-online-td-lambda", alpha=alpha, gamma=gamma, lambda_=decay, random_starts=False)
    values = np.zeros(12)
    for episode in record_episodes(run, 6):
        history = [values]  # The final table of each horizon.
        for horizon in range(1, len(episode) + 1):
            values = history[0].copy()
            for time, step in enumerate(episode[:horizon]):
                returns = [
                    compute_n_step_return(
                        episode, time, count, gamma, lambda end, e=episode, h=history: h[end - 1][e[end - 1].next_state]
                    )
                    for count in range(1, horizon - time + 1)
                ]
                weights = [(1 - decay) * decay**index for index in range(len(returns) - 1)]
                values[step.state] += alpha * (np.dot([*weights, 1 - sum(weights)], returns) - values[step.state])
            history.append(values)
    assert run.state.learner.v.values[run.problem.mdp.has_actions] == pytest.approx(values[run.problem.mdp.has_actions])


@pytest.mark.parametrize("n_steps", [2, 5, 100])
def test_n_step_sarsa_follows_its_equation(n_steps):
    run = engine.start(MAZE, algo="n-step-sarsa", n_steps=n_steps, alpha=0.3, gamma=0.9, epsilon=0.5)
    q = np.zeros((12, 4))
    for episode in record_episodes(run, 20):
        for time, step in enumerate(episode):
            target = compute_n_step_return(episode, time, n_steps, 0.9, lambda end, e=episode: q[e[end][:2]])
            q[step[:2]] += 0.3 * (target - q[step[:2]])
    assert np.nan_to_num(run.table.q).reshape(12, 4) == pytest.approx(q)


@pytest.mark.parametrize("trace", ["accumulating", "replacing"])
@pytest.mark.parametrize("algo", ["sarsa-lambda", "q-lambda"])
def test_sparse_traces_equal_dense_ones(algo, trace):
    run = engine.start(MAZE, algo=algo, trace=trace, lambda_=0.8, alpha=0.1, gamma=0.9, epsilon=0.5)
    q = np.zeros((12, 4))
    for episode in record_episodes(run, 20):
        eligibilities = np.zeros((12, 4))
        for step, following in zip(episode, [*episode[1:], None], strict=True):
            next_values = q[step.next_state]
            next_value = following and (next_values.max() if algo == "q-lambda" else next_values[following.action])
            is_cut = algo == "q-lambda" and q[step[:2]] < q[step.state].max() - 1e-12
            eligibilities *= 0 if is_cut else 0.9 * 0.8
            eligibilities[step[:2]] = 1 if trace == "replacing" else eligibilities[step[:2]] + 1
            q += 0.1 * (step.reward + 0.9 * (next_value or 0) - q[step[:2]]) * eligibilities
    assert np.nan_to_num(run.table.q).reshape(12, 4) == pytest.approx(q)


def test_expected_sarsa_averages_over_its_policy():
    for settings, compute_weights in (
        ({"epsilon": 0.4}, lambda values: 0.1 + 0.6 * np.eye(4)[values.argmax()]),
        ({"temperature": 2}, lambda values: np.exp(values / 2) / np.exp(values / 2).sum()),
    ):
        run = engine.start(MAZE, algo="expected-sarsa", alpha=0.3, gamma=0.9, random_starts=False, **settings)
        q = np.zeros((12, 4))
        for step in (*episode for episode in record_episodes(run, 10)):
            next_value = 0 if step.termination else compute_weights(q[step.next_state]) @ q[step.next_state]
            q[step[:2]] += 0.3 * (step.reward + 0.9 * next_value - q[step[:2]])
        assert np.nan_to_num(run.table.q).reshape(12, 4) == pytest.approx(q)


def test_double_q_selects_with_one_table_and_evaluates_with_the_other():
    run = engine.start(make_maze("S.G"), algo="double-q", alpha=1, gamma=0.5, step_reward=-1)
    learner, targets = run.state.learner, set()
    for action, (first, second) in enumerate([(8, 2), (1, 6), (0, 0), (0, 0)]):
        learner.q1[1, action], learner.q2[1, action] = first, second
    for _ in range(20):
        run.take_action("right", start_state="0,0")
        targets.add((run.state.counters["first_term"], run.progress().last.new))
    assert targets == {(1, -1 + 0.5 * 2), (2, -1 + 0.5 * 1)}


@pytest.mark.parametrize("first_visit", [False, True])
def test_monte_carlo_control_averages_the_returns_of_each_pair(first_visit):
    run = engine.start(MAZE, algo="mc-control", alpha="1/n", epsilon=0.8, max_steps=0, first_visit=first_visit)
    returns = {}
    for episode in record_episodes(run, 30):
        for time, step in enumerate(episode):
            if not first_visit or all(earlier[:2] != step[:2] for earlier in episode[:time]):
                returns.setdefault(step[:2], []).append(sum(later.reward for later in episode[time:]))
    assert {key: run.table.q.reshape(12, 4)[key] for key in returns} == pytest.approx(
        {key: np.mean(each) for key, each in returns.items()}
    )


def test_exploring_starts_find_the_optimum_with_no_other_exploration():
    progress = engine.train("student", algo="mc-control", epsilon=0, steps=100_000).progress()
    assert sorted(progress.table.action_values) == pytest.approx([0, 5, 5, 6, 6, 8, 9.4, 10], abs=0.1)


@pytest.mark.parametrize("sampling", ["ordinary", "weighted"])
def test_importance_sampling_follows_its_equations(sampling):
    policy = np.tile([0.1, 0.4, 0.3, 0.2], (12, 1))
    settings = {"policy": policy, "sampling": sampling, "epsilon": 0.5, "random_starts": False, "max_steps": 0}
    run, samples = engine.start(MAZE, algo="off-policy-mc", first_visit=True, **settings), []
    for episode in record_episodes(run, 40):
        ratio = np.prod([policy[step[:2]] / (0.5 * policy[step[:2]] + 0.125) for step in episode])
        samples.append((ratio, sum(step.reward for step in episode)))
    ratios, returns = np.transpose(samples)
    assert run.table.start_value == pytest.approx(ratios @ returns / (ratios.sum() if sampling == "weighted" else 40))


@pytest.mark.parametrize("baseline", [False, True])
def test_the_gradient_bandit_follows_its_equation(baseline):
    run = engine.start("bandit", algo="gradient-bandit", alpha=0.1, baseline=baseline)
    preferences, rewards = np.zeros(10), []
    for (step,) in record_episodes(run, 100):
        rewards.append(step.reward)
        probabilities = np.exp(preferences) / np.exp(preferences).sum()
        preferences += 0.1 * (step.reward - baseline * np.mean(rewards)) * (np.eye(10)[step.action] - probabilities)
    assert run.state.learner.preferences.values == pytest.approx(preferences)


def test_the_gradient_bandit_refuses_a_maze():
    with pytest.raises(engine.InputError, match="ignores later rewards"):
        engine.start("labyrinth", algo="gradient-bandit")


@pytest.mark.parametrize("algo", ["dyna-q", "prioritized-sweeping"])
def test_under_noise_the_model_counts_outcomes(algo):
    rows = [("s", "go", "won", 0.3, 10), ("s", "go", "lost", 0.7, 0)]
    settings = {"alpha": "1/n", "planning_steps": 10_000} if algo == "dyna-q" else {}
    run = engine.start(engine.from_transitions(rows), algo=algo, **settings)
    run.take_action("go", "won")
    for _ in range(3):
        run.take_action("go", "lost")
    # Dyna-Q averages its planning after each of the four steps.
    expected = np.mean([10, 10 / 2, 10 / 3, 10 / 4]) if algo == "dyna-q" else 10 / 4
    assert run.table.start_value == pytest.approx(expected, rel=0.02)


def test_the_queue_holds_each_pairs_error_under_the_model():
    run = engine.start(MAZE, algo="prioritized-sweeping", noise=0.3, gamma=0.9, planning_steps=2, alpha=0.7)
    run.step(500)
    learner = run.state.learner
    pairs = np.flatnonzero(run.progress().action_visit_counts)
    means = np.array([learner.model.compute_means(pair, learner.q) for pair in pairs])
    assert learner.queue.errors[pairs] == pytest.approx(means @ [1, 0.9] - learner.q.values[pairs], abs=1e-9)
    assert learner.queue.get_top_priority() == np.abs(learner.queue.errors).max() > 0
