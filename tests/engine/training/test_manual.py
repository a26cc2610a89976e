import numpy as np
import pytest
from support import have_same_state, list_maze_learners

from gridq import engine
from gridq.engine.io.command_line import format_train_command


def start_corridor(**settings):
    return engine.start(engine.labyrinth("S..G"), alpha=0.5, gamma=1, **settings)


def apply_script(target, run, step_count):
    """Two of each five steps are manual, and the noise changes at a manual step."""
    while run.updates < step_count:
        if run.updates % 5 < 2:
            target.take_action(run.updates % 3)
        else:
            target.advance_to(run.updates + 1)
        if run.updates == 40:
            target.change(noise=0.5)
    return target


def run_directly(step_count, algo="q"):
    run = engine.start("two-corners", algo=algo)
    return apply_script(run, run, step_count)


def record_timeline(algo="q"):
    timeline = engine.Timeline(engine.start("two-corners", algo=algo), max_checkpoint_count=8)
    return apply_script(timeline, timeline.run, 101)


@pytest.mark.parametrize("algo", ["q", "sarsa", "td", "mc"])
def test_each_learner_updates_from_manual_steps(algo):
    expected = [-0.5, 0, 0.5] if algo == "mc" else [-0.5, -0.5, 0.5]  # The rewards are -1, -1 and 1.
    run = start_corridor(algo=algo)
    for state in range(3):
        assert run.current_state == run.progress().current_state == state
        run.take_action("right")
    right = run.problem.world.action_names.index("right")
    values = run.table.q[0, :3, right] if algo in ("q", "sarsa") else run.table.values[0, :3]
    assert (values.tolist(), run.updates, run.episodes, run.current_state) == (expected, 3, 1, 0)
    assert run.progress().last.is_manual
    run.step()
    assert not run.progress().last.is_manual


@pytest.mark.parametrize("algo", list_maze_learners())
def test_the_agents_own_actions_give_the_same_starts_slips_and_values(algo):
    automatic, manual = (engine.start("two-corners", algo=algo, noise=0.4, random_starts=True) for _ in range(2))
    for _ in range(150):
        automatic.step()
        expected = automatic.progress().last
        manual.take_action(expected.action)
        assert manual.progress().last == expected._replace(is_manual=True, is_exploratory=False)
    assert manual.episodes > 1


def test_next_state_forces_a_slip_and_start_state_begins_an_episode():
    run = start_corridor(noise=0.01)
    run.take_action("right", "0,1", start_state=2)
    last = run.progress().last
    assert (last.state, last.next_state, run.problem.world.action_names[last.executed_action]) == (2, 1, "left")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"action": "up"}, "not legal"),
        ({"action": "jump"}, "action_names"),
        *(({"action": action}, "integer in") for action in (-1, 4, 1.0, True, None)),
        ({"action": "right", "next_state": 3}, "cannot lead"),
        ({"action": "right", "next_state": 99}, "next_state must"),
        ({"action": "left", "start_state": 2}, "cannot interrupt"),
    ],
)
def test_an_invalid_step_changes_nothing(arguments, cause):
    timeline, expected = (engine.Timeline(start_corridor(algo="mc", blocked="forbid")) for _ in range(2))
    for each in (timeline, expected):
        each.advance_to(9)
        each.go_to(1)
    with pytest.raises(engine.InputError, match=cause):
        timeline.take_action(**arguments)
    assert have_same_state(timeline.run, expected.run)
    assert (timeline.branch_number, timeline.furthest[0]) == (1, 9)


@pytest.mark.parametrize("algo", list_maze_learners())
def test_manual_steps_are_replayed_and_saved(algo, tmp_path):
    original = record_timeline(algo)
    engine.save(tmp_path / "run", original)
    for timeline in (original, original.clone_at_start(), engine.resume(tmp_path / "run")):
        for step_count in (101, 0, 41, 40, 97, 16, 101):
            timeline.go_to(step_count)
            expected = run_directly(step_count, algo)
            assert have_same_state(timeline.run, expected)
            assert timeline.run.manual_steps == expected.manual_steps


@pytest.mark.parametrize("branch", [lambda each: each.take_action(3), lambda each: each.change(alpha=0.3)])
def test_a_branch_discards_later_manual_steps(branch):
    timeline, expected = record_timeline(), run_directly(20)
    timeline.go_to(20)
    original = timeline.copy()
    for each in (timeline, expected):
        branch(each)
        each.advance_to(200)
    timeline.go_to(0)
    timeline.go_to(200)
    original.go_to(101)
    assert timeline.branch_number == 2
    assert have_same_state(timeline.run, expected)
    assert have_same_state(original.run, run_directly(101))


def test_manual_steps_add_checkpoints_and_no_segments():
    timeline = engine.Timeline(engine.start("cliff"), max_checkpoint_count=8)
    for _ in range(1000):
        timeline.take_action("up")
    assert np.diff([checkpoint.updates for checkpoint in timeline.checkpoints]).tolist() == [128] * 7
    assert len(timeline.run.segments) == 1


@pytest.mark.parametrize(
    "rows",
    [[[0, 10**6, -1]], [[0, -1, -1]], [[1, 0, -1], [0, 0, -1]], [[101, 0, -1]], [[0.5, 0, -1]], [[0, 0, 99]], [[0, 0]]],
)
def test_damaged_manual_steps_are_refused(rows, tmp_path):
    engine.save(path := tmp_path / "run.npz", record_timeline())
    with np.load(path) as archive:
        arrays = dict(archive)
    np.savez(path, **arrays | {"manual_steps": np.array(rows)})
    with pytest.raises(engine.InputError, match="damaged"):
        engine.resume(path)


def test_no_command_repeats_manual_steps():
    with pytest.raises(engine.InputError, match="manual steps"):
        format_train_command(run_directly(1))
