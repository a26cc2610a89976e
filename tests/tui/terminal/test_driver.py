"""The installed app on a real pseudo-terminal."""

import re
import signal
import sys
import termios
from pathlib import Path

import pytest
from drivers import TIMEOUT_SECONDS, Terminal, get_executable

from gridq import engine

APP = get_executable("gridq-tui")


def is_restored(terminal):
    output = terminal.output
    is_reset = all(
        output.rfind(b"\x1b[?%d%c" % (mode, off)) > output.rfind(b"\x1b[?%d%c" % (mode, on))
        for mode, on, off in [(1049, *b"hl"), (1003, *b"hl"), (25, *b"lh")]
    )
    return is_reset and termios.tcgetattr(terminal.slave) == terminal.modes


@pytest.mark.parametrize(
    ("ending", "environment", "forbidden"),
    [
        ("q", {}, rb"[34]8;2;"),
        ("\x03", {"TERM": "xterm"}, rb"[34]8;[25];"),
        (signal.SIGTERM, {"NO_COLOR": "1"}, rb"[\[;](?:[349][0-8]|10[0-7])(?:;[\d;]*)?m"),
        (signal.SIGHUP, {}, rb"[34]8;2;"),
    ],
)
def test_app_trains_within_the_color_depth_and_restores_the_terminal(ending, environment, forbidden):
    with Terminal(APP, "labyrinth", "--speed", "max", **environment) as terminal:
        terminal.wait_for_text("path: 54 moves ✓")
        assert not re.search(forbidden, terminal.output)
        assert ("████" in terminal.text) == ("NO_COLOR" in environment)
        terminal.send_keys(ending) if isinstance(ending, str) else terminal.process.send_signal(ending)
        assert terminal.wait_for_exit() == (0 if isinstance(ending, str) else 128 + ending)
        assert is_restored(terminal)


def test_crash_restores_the_terminal():
    code = "from gridq.tui import launch; from gridq.tui.tabs.grid import GridTab; "
    code += "GridTab.capture_frame = None; launch.main(['cliff'])"
    with Terminal(sys.executable, "-c", code) as terminal:
        terminal.wait_for_exit()
        assert b"TypeError" in terminal.output
        assert is_restored(terminal)


@pytest.mark.parametrize("controlling", [True, False])
def test_app_exits_on_hangup(controlling):
    with Terminal(APP, "labyrinth", is_controlling=controlling) as terminal:
        terminal.wait_for_text("chose")
        terminal.hang_up()
        assert terminal.process.wait(TIMEOUT_SECONDS) == 128 + signal.SIGHUP


def test_output_is_empty_while_paused_and_small_per_step():
    with Terminal(APP, "labyrinth", "--paused", size=(120, 40)) as terminal:
        terminal.wait_for_text("No step yet")
        terminal.send_keys("nnnnn")
        terminal.wait_for_text("step 5")
        terminal.wait_until_quiet()
        assert terminal.read_output(1.2) == b""
        before = len(terminal.output)
        terminal.send_keys("n")
        terminal.wait_for_text("step 6")
        terminal.wait_until_quiet()
        assert len(terminal.output) - before < 1250


def capture_idle_screen(terminal):
    terminal.wait_for_text("paused")
    terminal.wait_for_text("no route yet")
    terminal.wait_until_quiet()
    return terminal.text


def test_resizing_and_repainting_give_the_screen_of_a_fresh_start():
    with Terminal(APP, "labyrinth", "--paused") as terminal:
        expected = capture_idle_screen(terminal)
    with Terminal(APP, "labyrinth", "--paused", size=(120, 40)) as terminal:
        capture_idle_screen(terminal)
        for sizes in ([(80, 24)], [(60, 15), (150, 50), (80, 24)]):
            for size in sizes:
                terminal.resize_screen(*size)
                terminal.read_output(0.05)
            terminal.wait_until_quiet()
            terminal.wait_until(lambda: terminal.text == expected)
            terminal.wait_until_quiet()
            assert terminal.text == expected
        terminal.screen.reset()
        terminal.send_keys("\x0c")
        terminal.wait_until(lambda: terminal.text == expected)


@pytest.mark.parametrize("ending", ["quit", "hangup", "SIGTERM"])
def test_exit_waits_for_a_pending_save(ending):
    code = "import os, time; os.fsync = lambda descriptor: (open('writing', 'w'), time.sleep(3)); "
    code += "from gridq.tui import launch; raise SystemExit(launch.main(['cliff', '--paused']))"
    with Terminal(sys.executable, "-c", code) as terminal:
        terminal.wait_for_text("no route yet")
        terminal.send_keys("\x13")
        terminal.wait_for_text("Save the run")
        terminal.send_keys("\r")
        terminal.wait_until(Path("writing").exists)
        if ending == "hangup":
            terminal.hang_up()
            assert terminal.process.wait(TIMEOUT_SECONDS) == 128 + signal.SIGHUP
        else:
            terminal.send_keys("q") if ending == "quit" else terminal.process.terminate()
            assert terminal.wait_for_exit() == (0 if ending == "quit" else 128 + signal.SIGTERM)
    assert engine.resume("cliff.run").run.updates == 0


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("]s\x05\x15algo=q,sarsa\r", "algo sarsa"),
        ("]]s\x05\x15algo=q,sarsa steps=9\r", "40 of 40 runs"),
        ("\x13run1\r", "Saved run1"),
        ("o\rq.svg\r", "Saved q.svg"),
        ("g1234\r", "episode 1,234"),
        ("mfour-rooms\r", "Four rooms"),
    ],
)
def test_keys_in_one_burst_reach_the_field_that_the_first_opens(keys, expected):
    with Terminal(APP, "cliff", "--paused", size=(120, 40)) as terminal:
        terminal.wait_for_text("no route yet")
        terminal.send_keys(keys)
        terminal.wait_until(lambda: re.search(expected, terminal.text))
        assert terminal.process.poll() is None
