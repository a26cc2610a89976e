"""Runs that share their episodes, against runs that are trained alone and against sums worked out by hand."""

import numpy as np
import pytest
from support import have_same_state

from gridq import engine
from gridq.engine.experiments import shared_experience
from gridq.engine.training.manual import ManualStep, ManualSteps

SHORTEST_PATH = ["down", "right", "down", "right", "right", "up", *["right"] * 5, "up", "up", "up"]


def get_q(run):
    return run.state.learner.q.values


@pytest.mark.parametrize(
    ("world", "settings"),
    [
        ("cliff", {"noise": 0.2, "max_steps": 7, "random_starts": True}),
        ("maximization-bias", {}),
        ("blocking-maze", {"change_at": 100, "step_reward": -1, "random_starts": False}),
    ],
)
def test_a_follower_with_the_leaders_rule_learns_the_same_table(world, settings):
    """The follower would select other actions, so its table matches only if it gets the next action of the leader."""
    settings |= {"algo": "sarsa", "alpha": 0.5, "steps": 300}
    leader, follower = engine.share_experience(world, {"epsilon": [0.3, 1]}, **settings).runs
    alone = engine.train(world, epsilon=0.3, **settings)
    assert np.array_equal(get_q(leader), get_q(alone))
    assert np.array_equal(follower.state.statistics.episode_totals, alone.state.statistics.episode_totals)
    assert np.array_equal(follower.progress().action_visit_counts, alone.progress().action_visit_counts)
    # At a truncation or a change of walls no action is taken next, so each learner selects its own.
    if not settings.keys() & {"max_steps", "change_at"}:
        assert np.array_equal(get_q(follower), get_q(alone))


def test_one_walked_episode_changes_one_entry_or_n_or_a_tail_or_all():
    algorithms = ["sarsa", "n-step-sarsa", "sarsa-lambda", "dyna-q"]
    experience = engine.share_experience(
        "dyna-maze", {"algo": algorithms}, alpha=1, n_steps=5, lambda_=0.9, planning_steps=300
    )
    experience.walk_path(SHORTEST_PATH)
    one_step, n_step, trace, dyna = (np.sort(q[q > 0])[::-1] for q in map(get_q, experience.runs))
    assert one_step.tolist() == [1]
    assert n_step == pytest.approx(0.95 ** np.arange(5))
    assert trace == pytest.approx((0.95 * 0.9) ** np.arange(14))
    assert dyna == pytest.approx(0.95 ** np.arange(14))


def test_sarsa_bootstraps_from_the_next_action_that_is_walked():
    experience = engine.share_experience(engine.labyrinth("S..G"), {"epsilon": [0, 1]}, algo="sarsa", alpha=1)
    experience.walk_path(["right", "left", "right", "left"])
    for run in experience.runs:
        right = run.problem.world.action_names.index("right")
        # -1 + 0, then -1 + Q(0, right) = -2, then -1 + Q(1, left) = -3. A greedy next action would be worth 0.
        assert run.table.q[0, 0, right] == -3


def test_rewinding_branching_and_saving(tmp_path):
    experience = engine.share_experience("cliff", {"algo": ["q", "sarsa"]}, alpha=0.5, steps=200)
    before = get_q(experience.runs[1]).copy()
    experience.go_to(30)
    experience.go_to(200)
    assert np.array_equal(get_q(experience.runs[1]), before)
    experience.go_to(30)
    experience.walk_path(["up"] * 3)
    experience.go_to(200)
    leader, follower = (run.progress().action_visit_counts for run in experience.runs)
    assert np.array_equal(leader, follower)
    assert not np.array_equal(get_q(experience.runs[1]), before)

    engine.save(tmp_path / "run", experience.copy_timeline(1))
    replay = engine.resume(tmp_path / "run").clone_at_start()
    replay.go_to(200)
    assert np.array_equal(get_q(replay.run), get_q(experience.runs[1]))
    replay.go_to(300)
    assert len(replay.run.manual_steps) == 200


def test_followers_take_the_leaders_starts_and_step_limit():
    experience = engine.share_experience("labyrinth", {"algo": ["td", "q"]}, policy="optimal")
    assert {(run.problem.settings.random_starts, run.problem.settings.max_steps) for run in experience.runs} == {
        (False, 1000)
    }


@pytest.mark.parametrize(
    ("vary", "cause"),
    [
        ({"noise": [0, 0.1]}, "noise cannot vary .* it changes the world"),
        ({"seed": [1, 2]}, "seed cannot vary"),
        ({"max_steps": [5, 9]}, "max_steps cannot vary"),
        ({"algo": ["q", "value-iteration"]}, "Value iteration has no episodes"),
    ],
)
def test_runs_that_cannot_share_episodes_are_refused(vary, cause):
    with pytest.raises(engine.InputError, match=cause):
        engine.share_experience("cliff", vary)


def test_the_step_limit_leaves_the_runs_as_they_were(monkeypatch):
    monkeypatch.setattr(shared_experience, "MAX_STEP_COUNT", 50)
    experience = engine.share_experience("cliff", {"alpha": [0.5, 1]}, steps=9)
    with pytest.raises(engine.InputError, match="limited to 50 steps"):
        experience.go_to(episodes=100)
    assert [run.updates for run in experience.runs] == [9, 9]


@pytest.mark.parametrize(
    ("leader", "follower", "expected"),
    [("sarsa", "q", False), ("q", "sarsa", True), ("q", "td", True), ("mc", "td", False)],
)
def test_policy_mismatch(leader, follower, expected):
    problems = (engine.start("cliff", algo=algo).problem for algo in (follower, leader))
    assert shared_experience.has_policy_mismatch(*problems) is expected


def test_appending_a_manual_step_leaves_other_branches_as_they_were():
    first, second, third = (ManualStep(step, 0) for step in range(3))
    trunk = ManualSteps().with_step(first)
    left, right = trunk.with_step(second), trunk.with_step(third)
    assert (list(trunk), list(left), list(right)) == ([first], [first, second], [first, third])
    assert left[:1] == trunk


def test_compiled_and_interpreted_replays_are_identical(monkeypatch):
    def replay_steps(max_interpreted_seconds):
        monkeypatch.setattr("gridq.engine.training.run._MAX_INTERPRETED_SECONDS", max_interpreted_seconds)
        return engine.share_experience("cliff", {"algo": ["q", "sarsa"]}, noise=0.2, steps=300).runs[1]

    assert have_same_state(replay_steps(-1), replay_steps(np.inf))
