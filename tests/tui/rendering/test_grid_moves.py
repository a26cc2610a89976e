import pytest

from gridq import engine
from gridq.engine.analysis.frame import Frame, FrameRequest
from gridq.engine.analysis.views.registry import VIEWS
from gridq.tui.rendering.frames import render_frame
from gridq.tui.rendering.layouts.grid_ties import join_arrows
from gridq.tui.rendering.scene import Scene, ViewState

ROOM = engine.labyrinth(["S..", "...", "..G"])


def render_lines(frame, width, height, **view_state):
    buffer = render_frame(Scene(frame, ViewState(**view_state), width, height)).buffer
    return ["".join(row) for row in buffer.characters]


def test_the_exact_policy_shows_every_tie():
    table = engine.solve(ROOM)
    lines = render_lines(Frame.from_table(table, VIEWS["policy"]), 12, 3)
    assert [line.replace("━", " ").split() for line in lines[:2]] == [["S▼→", "↓→", "↓"], ["▼→", "↓→", "↓"]]
    assert render_lines(Frame.from_table(table, VIEWS["table"]), 36, 3)[1].split()[-1] == "↓→"


@pytest.mark.parametrize(
    ("arrows", "max_length", "expected"), [("↓→←", 3, "←↓→"), ("↓→←", 2, "┬"), ("▲→", 1, "└"), ("↓↘→", 2, "↓…")]
)
def test_ties_are_shortened_to_fit(arrows, max_length, expected):
    assert join_arrows(arrows, max_length) == expected


def test_the_wind_is_under_its_columns():
    lines = render_lines(Frame.from_table(engine.solve("windy"), VIEWS["policy"]), 30, 8)
    expected = ["0", "0", "0", "↑1", "↑1", "↑1", "↑2", "↑2", "↑1", "0"]
    assert [lines[7][x : x + 3].strip() for x in range(0, 30, 3)] == expected


def test_each_kings_move_has_its_value_in_its_direction():
    table = engine.solve(ROOM, moves="king-stay", goal_reward=-1, gamma=1, step_reward=-2)
    lines = render_lines(Frame.from_table(table, VIEWS["q"]), 40, 13)
    assert [line[14:26].replace("◢", " ").split() for line in lines[5:8]] == [
        ["-5", "-5", "-5"],
        ["-5", "-3", "-3"],
        ["-5", "-3", "-1"],
    ]


def test_the_picture_follows_the_stage():
    run = engine.start("blocking-maze", steps=2000)
    for step, text in ((999, "will change at step 1,000"), (1000, "changed at step 1,000")):
        run.advance_to(step)
        frame = Frame.from_progress(run.progress(), FrameRequest())
        assert text in "".join(render_lines(frame, 42, 15))
        assert frame.problem.world.wall_mask[[27, 35]].tolist() == [step == 999, step == 1000]


@pytest.mark.parametrize("size", [(1, 1), (7, 2), (10, 4), (42, 15), (100, 40)])
def test_every_view_draws_wind_diagonals_and_changes_at_any_size(size):
    settings = {"moves": "king-stay", "stochastic_wind": True, "noise": 0.1, "change_walls": "2,2", "change_at": 50}
    progress = engine.train("windy", steps=100, **settings).progress()
    for view in ("value", "policy", "q", "exact", "table", "outcomes"):
        lines = render_lines(Frame.from_progress(progress, FrameRequest(view)), *size, selected_state=23)
        assert (len(lines[0]), len(lines)) == size
