import numpy as np
import pytest
from support import have_same_state, list_maze_learners

from gridq import engine
from gridq.engine.training.timeline import MAX_CHECKPOINT_COUNT
from gridq.engine.worlds.grid.editing import create_editor


def run_directly(updates, algo="q"):
    """The reference: a run that changes twice on its way, and is never rewound."""
    run = engine.start("labyrinth", algo=algo)
    for step, change in ((3000, {"noise": 0.3}), (9000, {"blocked": "forbid", "alpha": 0.2})):
        if updates >= step:
            run.advance_to(step)
            run.change(**change)
    run.advance_to(updates)
    return run


def record_timeline(algo="q"):
    timeline = engine.Timeline(engine.start("labyrinth", algo=algo))
    timeline.advance_to(3000)
    timeline.change(noise=0.3)
    timeline.advance_to(9000)
    timeline.change(blocked="forbid", alpha=0.2)
    timeline.advance_to(200_000)
    return timeline


@pytest.mark.parametrize("algo", list_maze_learners())
def test_any_step_is_restored_exactly(algo):
    timeline = record_timeline(algo)
    for updates in (199_999, 0, 3000, 2999, 150_001, 9001, 8999, 300_000, 1):
        timeline.go_to(updates)
        assert have_same_state(timeline.run, run_directly(updates, algo))
        assert timeline.run.problem.settings.noise == (0.3 if updates >= 3000 else 0)


def test_going_to_an_episode_stops_at_its_end():
    timeline = engine.Timeline(engine.start("labyrinth"))
    for episodes in (300, 17, 17, 0, 18):
        timeline.go_to(episodes=episodes)
        assert have_same_state(timeline.run, engine.train("labyrinth", episodes=episodes))


def test_a_change_after_rewinding_starts_a_branch():
    timeline = record_timeline()
    timeline.go_to(5000)
    timeline.change(epsilon=0.5)
    timeline.advance_to(20_000)
    expected = run_directly(5000)
    expected.change(epsilon=0.5)
    expected.advance_to(20_000)
    assert timeline.branch_number == 2
    assert have_same_state(timeline.run, expected)
    timeline.go_to(10_000)
    assert timeline.run.problem.settings.blocked == "stay"


def test_path_settings_do_not_start_a_branch():
    timeline = record_timeline()
    timeline.go_to(100)
    timeline.change(path_from="0,4")
    timeline.go_to(20_000)
    assert (timeline.branch_number, timeline.run.table.route[0]) == (1, (0, 4))
    assert have_same_state(timeline.run, run_directly(20_000))


def test_edits_are_replayed():
    timeline = engine.Timeline(engine.start("open-10x10"))
    timeline.advance_to(1000)
    timeline.change(create_editor(timeline.run.problem.world, timeline.run.problem.settings).paint_cell(55, "wall"))
    timeline.advance_to(2000)
    end = timeline.run.table.q
    timeline.go_to(999)
    assert np.isfinite(timeline.run.table.values[5, 5])
    timeline.go_to(2000)
    assert np.array_equal(timeline.run.table.q, end, equal_nan=True)
    assert np.isnan(end[5, 5]).all()


def test_memory_and_the_gaps_stay_bounded():
    timeline = engine.Timeline(engine.start("labyrinth"))
    for _ in range(100):
        timeline.advance_to(timeline.run.updates + 200_000)
    kept = [checkpoint.updates for checkpoint in timeline.checkpoints]
    assert len(kept) <= MAX_CHECKPOINT_COUNT + 1
    assert np.diff([*kept, timeline.run.updates]).max() <= timeline.run.updates / 100


def test_a_copy_is_unaffected_by_a_branch():
    timeline = engine.Timeline(engine.start("cliff"))
    timeline.advance_to(2000)
    expected = timeline.run.table.action_values
    timeline.go_to(500)
    clone = timeline.copy()
    timeline.change(alpha=0.01)
    timeline.advance_to(3000)
    assert (clone.run.updates, clone.furthest[0]) == (500, 2000)
    clone.go_to(2000)
    assert (clone.run.table.action_values == expected).all()


def test_a_new_budget_does_not_change_the_steps_already_taken():
    timeline = engine.Timeline(engine.start("cliff", noise=0.1))
    timeline.advance_to(5000)
    timeline.change(episodes=10_000)
    timeline.go_to(100)
    timeline.go_to(9000)
    assert have_same_state(timeline.run, engine.train("cliff", noise=0.1, steps=9000))
