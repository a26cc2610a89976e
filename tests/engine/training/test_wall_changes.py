import shlex

import numpy as np
import pytest

from gridq import engine
from gridq.engine.analysis.convergence import has_converged
from gridq.engine.analysis.metrics.base import Selection
from gridq.engine.analysis.metrics.registry import METRICS
from gridq.engine.formats.loader import parse_map
from gridq.engine.formats.writer import format_map
from gridq.engine.gym import GridqEnv
from gridq.engine.io.command_line import format_train_command
from gridq.engine.training.problem import Problem
from gridq.engine.training.timeline import Timeline
from gridq.engine.worlds.grid.editing import create_editor

ROOM = engine.labyrinth(["S..", ".#.", "..G"])
CHANGES = {"change_walls": "0,1 1,1 / 1,0", "change_at": "50 128 200", "epsilon": 0.3, "alpha": 0.5}


def get_fingerprint(run):
    return run.problem.stage, [array.tobytes() for array in run.state.iterate_arrays()]


@pytest.mark.parametrize(("name", "expected"), [("blocking-maze", [10, 16]), ("shortcut-maze", [16, 10])])
def test_the_stages_have_their_published_paths(name, expected):
    assert [engine.solve(name, stage=stage).path.moves for stage in (1, 2)] == expected


@pytest.mark.parametrize("algo", ["q", "sarsa"])
@pytest.mark.parametrize(
    ("name", "move_count"), [("windy", 15), ("dyna-maze", 14), ("blocking-maze", 16), ("shortcut-maze", 10)]
)
def test_the_defaults_learn_the_last_stage(name, move_count, algo):
    run = engine.train(name, algo=algo)
    assert has_converged(run.progress())
    assert run.progress().optimal.path.moves == move_count


def test_training_does_not_stop_before_the_last_change():
    assert engine.train(ROOM, change_walls="1,1", change_at=300_000).updates >= 300_000


def test_only_the_last_stage_needs_a_route():
    corridor = engine.labyrinth(["S#G"])
    assert engine.train(corridor, change_walls="0,1").table.path.moves == 2
    with pytest.raises(engine.InputError, match="cannot be reached"):
        engine.train(corridor, change_walls="0,1", change_at="10 20")


@pytest.mark.parametrize("algo", ["q", "sarsa"])
def test_a_scheduled_change_equals_a_live_edit(algo):
    scheduled = engine.train(ROOM, algo=algo, **CHANGES, steps=300)
    edited = engine.start(ROOM, algo=algo, epsilon=0.3, alpha=0.5)
    for step, rows in ((50, "S#. ... ..G"), (128, "S#. #.. ..G"), (200, "S.. ##. ..G")):
        edited.advance_to(step)
        edited.change(engine.labyrinth(rows.split()))
    edited.advance_to(300)
    assert get_fingerprint(scheduled)[1] == get_fingerprint(edited)[1]


def test_chunks_rewinds_and_saves_change_no_bit():
    timeline, expected = Timeline(engine.start(ROOM, algo="sarsa", **CHANGES)), {}
    for step in range(1, 261):
        if step in (50, 51):
            timeline.take_action("left")
        else:
            timeline.advance_to(step)
        if change := {60: {"max_steps": 40}, 128: {"gamma": 0.9}, 150: {"change_at": "50 170 230"}}.get(step):
            timeline.change(**change)
        expected[step] = get_fingerprint(timeline.run)
    assert [expected[step][0] for step in (49, 50, 149, 150, 170, 230)] == [1, 2, 3, 2, 3, 4]
    engine.save("saved.run", timeline)
    for each in (timeline, engine.resume("saved.run"), timeline.clone_at_start()):
        for step in (260, 49, 50, 61, 200, 128, 1, 150, 171, 52, 230):
            each.go_to(step)
            assert get_fingerprint(each.run) == expected[step], step


def test_an_agent_inside_a_new_wall_starts_again():
    run = engine.start(ROOM, change_walls="0,1", change_at=1, steps=2)
    run.take_action("right")
    assert (run.current_state, run.episodes) == (0, 0)
    env = GridqEnv(ROOM, change_walls="0,1", change_at=1)
    env.reset(seed=0)
    assert env.step(1)[2:4] == (False, True)
    env.reset()
    assert env.step(1)[0] == 0
    env.reset(seed=0)
    assert env.step(1)[0] == 1


def test_a_sweep_judges_the_stage_in_effect():
    sweep = engine.sweep("blocking-maze", {"change_at": [500, 5000]}, seeds=1, steps=1000)
    assert [row["best_moves"] for row in sweep.rows] == [16, 10]
    assert engine.sweep("shortcut-maze", {"alpha": 1}, seeds=1).rows[0]["learned"]


def test_the_cumulative_reward_counts_arrivals():
    timeline = Timeline(engine.start("blocking-maze", steps=3000))
    timeline.advance_to(3000)
    series = METRICS["cumulative"].compute_series(timeline, Selection(0))
    assert series.values.tolist() == series.episodes.tolist()
    assert series.values[-1] > 0
    assert np.isfinite(METRICS["error"].compute_series(timeline, Selection(0)).values).all()


def test_the_exported_command_keeps_the_default_starts():
    run = engine.train("shortcut-maze")
    assert {"--random-starts", "--max-steps"} <= set(shlex.split(format_train_command(run)))


@pytest.mark.parametrize("cells", ["0,1 1,1 / 1,0", "(1,1) (0, 1)/(1,0)", [[(0, 1), (1, 1)], [(1, 0)]]])
def test_cells_are_text_or_lists(cells):
    settings = Problem(ROOM, {"change_walls": cells}).settings
    assert (settings.change_walls, settings.change_at) == ("0,1 1,1 / 1,0", "1000 2000")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"change_walls": "0,0"}, r"\(0,0\), which is a start"),
        ({"change_walls": "2,2"}, "which is a goal"),
        ({"change_walls": "0,3"}, "outside the 3x3 grid"),
        ({"change_walls": "1"}, "must be cells"),
        ({"change_walls": "1,1 / 0,1", "change_at": 5}, "each of the 2 changes"),
        ({"change_walls": "1,1", "change_at": "5 5"}, "ascending"),
        ({"change_walls": "1,1", "stage": 3}, r"stage must be in \[1, 2\]"),
        ({"change_at": 5}, "set change_walls"),
    ],
)
def test_invalid_changes_are_refused(settings, message):
    with pytest.raises(engine.InputError, match=message):
        engine.start(ROOM, **settings)


def test_edits_keep_the_changes_and_the_first_stage():
    problem = Problem(ROOM, CHANGES).at_step(60)
    editor = create_editor(problem.world, problem.settings)

    def reload_changes(world):
        world = parse_map(format_map(world))
        return world.wall_mask[4:5].tolist(), *map(world.default_settings.get, ("change_walls", "change_at"))

    assert reload_changes(editor.paint_cell(6, "hole")) == ([True], "0,1 1,1 / 1,0", "50 128 200")
    assert reload_changes(editor.paint_cell(3, "wall")) == ([True], "0,1 1,1", "50 200")
    assert reload_changes(editor.paint_cell(6, "change")) == ([True], "0,1 1,1 / 1,0 2,0", "50 128 200")
    assert reload_changes(editor.paint_cell(4, "change")) == ([True], "0,1 / 1,0", "50 128 200")
    assert reload_changes(editor.resize_grid(1, 3)) == ([], "0,1", "50 200")
