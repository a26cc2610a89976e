"""Planners on screen and at the command line."""

import json
import re

import pytest
from drivers import launch_app

from gridq import engine
from gridq.engine.analysis.frame import Frame, FrameRequest
from gridq.tui.cli.main import main
from gridq.tui.rendering.backup import format_backup
from gridq.tui.rendering.cell_buffer import measure_width
from gridq.tui.rendering.palette import Color
from gridq.tui.rendering.scene import Scene, ViewState


def capture_frame(world, state=None, **settings):
    progress = engine.train(world, **settings).progress()
    return Frame.from_progress(progress, FrameRequest(selected_state=state))


def format_lines(frame, width):
    return ["".join(span.text for span in line) for line in format_backup(frame.backup, frame.problem, width, 4).lines]


def test_a_backup_is_written_out_for_each_action():
    frame = capture_frame("recycling-robot", 0, algo="value-iteration", iterations=2)
    assert [" ".join(line.split()) for line in format_lines(frame, 100)[:2]] == [
        "search 0.8 × [5 + 0.9 × 5 at high] + 0.2 × [5 + 0.9 × 1 at low] = 8.78 ◂ best",
        "wait 1 + 0.9 × 5 at high = 5.5",
    ]


@pytest.mark.parametrize("width", [34, 78, 130])
def test_a_large_backup_is_summarized_to_fit(width):
    frame = capture_frame("car-rental", 220, algo="value-iteration", iterations=2)
    lines = format_backup(frame.backup, frame.problem, width, 4).lines
    assert max(map(measure_width, lines[:3])) <= width
    first, *_, last = format_lines(frame, width)
    assert first.endswith("◂ best")
    assert last.startswith("and 8 more actions, worth")
    assert len(last) <= width


def test_two_lines_hold_four_actions():
    frame = capture_frame("two-corners", 1, algo="value-iteration", iterations=2)
    lines = format_backup(frame.backup, frame.problem, 78, 2).lines
    first, second = (" ".join("".join(span.text for span in line).split()) for line in lines)
    assert first == "down -1 + 1 × -1 = -2 up -1 + 1 × -1 = -2"
    assert second == "right -1 + 1 × -1 = -2 left -1 + 1 × 0 = -1 ◂ best"


def test_the_marks_follow_the_phase():
    def get_marks(**budget):
        frame = capture_frame("four-by-three", algo="policy-iteration", **budget)
        return Scene(frame, ViewState(shows_update=True), 40, 15).state_marks

    assert get_marks(backups=1) == {0: Color.WRITTEN, 1: Color.READ, 4: Color.READ}
    assert get_marks(iterations=3) == {9: Color.CHANGED}


def test_train_reports_iterations_and_no_transitions(capsys):
    assert main(["train", "student", "--algo", "policy-iteration", "--json"]) == 0
    document = json.loads(capsys.readouterr().out)
    expected = {"updates": 0, "episodes": 0, "iterations": 2, "learned": True, "policy_changes": [4, 0], "residual": 0}
    assert document.items() >= expected.items()
    main(["train", "two-corners", "--algo", "value-iteration", "--iterations", "2"])
    text = " ".join(capsys.readouterr().out.split())
    assert "2 iterations (28 backups)" in text
    assert "Not converged: after 2 iterations a value is still off by 1." in text


async def test_stepping_rewinding_and_comparing():
    async with launch_app("two-corners --algo value-iteration --paused", (80, 24)) as driver:
        await driver.press_keys("N", "n", "h")
        assert "Backup of (0,1)" in driver.text
        assert "iteration 1  backup 15" in driver.text
        assert not [word for word in ("episode", "step", "agent", "@", "drive") if word in driver.text]
        await driver.press_keys("B", "B")
        assert "Every value starts at 0." in driver.text
        await driver.press_keys("w")
        await driver.wait_for_text("Try iterations 3")
        await driver.press_keys("enter")
        await driver.wait_for_text("Converged.")
        await driver.press_keys("right_square_bracket", "s")
        await driver.submit_text("algo=value-iteration,q")
        await driver.press_keys("tab")
        await driver.wait_for_text("Error against exact")
        assert " backups " in driver.text
        await driver.wait_until(lambda: driver.tab.worker.cursors[0].is_finished)
        assert driver.tab.worker.cursors[0].run.iterations == 4


async def test_the_game_writes_out_the_backup_of_the_last_move():
    """Cell 2 wins at once. After any other, X wins."""
    async with launch_app("tictactoe --algo value-iteration --opponent self --board OO.XX.X..", (120, 40)) as driver:
        await driver.wait_until(lambda: "Coming backup" in driver.text)
        assert "Coming backup  V: 1 →  1" in driver.text
        assert re.search(r"2  1 \+ -0.95 × 0 +at the end += 1 +◂ best", driver.text)
        assert re.search(r"7  0 \+ -0.95 × 1 .*= -0.95", driver.text)
        await driver.press_keys("v")
        assert "backup" not in driver.text


async def test_the_games_experiment_lists_no_setting_that_a_planner_refuses():
    async with launch_app("tictactoe --algo value-iteration", (120, 40)) as driver:
        await driver.press_keys("e")
        await driver.wait_for_text("This is the")
        await driver.press_keys("s")
        assert "gamma" in driver.text
        assert "alpha" not in driver.text
