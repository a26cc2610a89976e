import os
import signal
import sys
from pathlib import Path

import pytest
from drivers import TIMEOUT_SECONDS, Terminal, get_executable, launch_app

from gridq import engine
from gridq.engine.training.problem import Problem
from gridq.engine.training.timeline import Timeline
from gridq.tui.controllers import recovery_store
from gridq.tui.controllers.recovery_store import RecoveryCopy, RecoveryEntry, get_recovery_directory, list_copies

APP = get_executable("gridq-tui")
APP_THAT_CRASHES_ON_X = (
    "from gridq.tui import launch; from gridq.tui.tabs.grid import GridTab; "
    "GridTab.action_toggle_exploitation = lambda self: 1 / 0; raise SystemExit(launch.main())"
)


def write_copy(name="cliff", has_unsaved_edits=False, is_held=False):
    timeline = Timeline(engine.Run(Problem(engine.load("cliff"))))
    timeline.advance_to(7)
    copy = RecoveryCopy.create_directory()
    copy.write_entries([RecoveryEntry(name, timeline, has_unsaved_edits)])
    if not is_held:
        copy.release_lock()
    return copy


def read_manifests():
    return "".join(path.read_text() for path in get_recovery_directory().glob("*/manifest.json"))


@pytest.mark.parametrize("ending", ["hangup", "crash", signal.SIGHUP, signal.SIGTERM, signal.SIGKILL])
def test_edits_and_the_run_survive(ending):
    Path("mine.txt").write_text("S..\n...\nG..\n")
    with Terminal(sys.executable, "-c", APP_THAT_CRASHES_ON_X, "mine.txt", "--paused", size=(120, 40)) as terminal:
        terminal.wait_for_text("best: 2 moves")
        terminal.send_keys("e\x1b[Bwennn")
        terminal.wait_for_text("step 3")
        if ending == signal.SIGKILL:
            terminal.wait_until(lambda: '"steps": 3' in read_manifests())
        if ending == "hangup":
            terminal.hang_up()
            terminal.process.wait(TIMEOUT_SECONDS)
        else:
            terminal.send_keys("x") if ending == "crash" else terminal.process.send_signal(ending)
            assert terminal.wait_for_exit() != 0
    (summary,) = list_copies()
    copy, (entry,) = recovery_store.load_copy(summary)
    copy.release_lock()
    assert (entry.snapshot.run.updates, entry.has_unsaved_edits) == (3, True)
    assert entry.snapshot.run.problem.mdp.has_actions.sum() == 7
    if ending == signal.SIGKILL:
        restore_and_save_the_edited_map()


def restore_and_save_the_edited_map():
    with Terminal(APP, "cliff", "--paused", size=(120, 40)) as terminal:
        terminal.wait_for_text("ctrl+o")
        terminal.send_keys("\x0f\r")
        terminal.wait_for_text("mine.txt (edited)")
        terminal.wait_for_text("step 3  ")
        terminal.send_keys("e\x13saved.txt\r")
        terminal.wait_for_text("Saved saved.txt")
        terminal.send_keys("q")
        assert terminal.wait_for_exit() == 0
    assert Path("saved.txt").read_text() == "S..\n#..\nG..\n"
    assert list(get_recovery_directory().iterdir()) == []


async def test_every_map_a_rewound_edit_and_the_game_agent_are_recovered():
    async with launch_app("cliff --paused") as driver:
        await driver.press_keys("n", "n", "e", "up", "right", "w", "e", "b", "f5", "+")
        game_count = driver.run.episodes
    assert driver.app.finish_writes()
    driver.app._recovery._copy.release_lock()  # As the end of the process would.
    async with launch_app("labyrinth --paused") as driver:
        await driver.press_keys("ctrl+o", "enter")
        await driver.wait_until(lambda: driver.app.tab_name == "Tic-tac-toe" and driver.tab.trainer.statistics)
        assert driver.run.episodes == game_count > 0
        _, run, edit = driver.app.workspace.sessions.values()
        assert (run.cursor.run.updates, run.has_unsaved_edits) == (1, False)
        assert (edit.problem.world.size, edit.has_unsaved_edits) == (47, True)


@pytest.mark.parametrize("keys", [("down", "enter"), ("ctrl+o",)])
async def test_an_ignored_copy_stays_in_the_picker(keys):
    write_copy()
    async with launch_app("labyrinth --paused") as driver:
        await driver.wait_for_text("ctrl+o")
        await driver.press_keys("n", "q")
    assert not driver.app.finish_writes()
    async with launch_app("labyrinth --paused") as driver:
        await driver.press_keys("m", *keys)
        await driver.wait_for_text("cliff at step 7")
        await driver.press_keys("enter")
        await driver.wait_until(lambda: driver.run.updates == 7)


def test_a_copy_in_use_is_neither_offered_nor_taken_nor_pruned(monkeypatch):
    living_copy = write_copy("living", is_held=True)
    write_copy("orphan")
    (summary,) = list_copies()
    claimed_copy, entries = recovery_store.load_copy(summary)
    assert ([entry.name for entry in entries], list_copies()) == (["orphan"], [])
    with pytest.raises(engine.InputError, match="another gridq"):
        recovery_store.load_copy(summary)
    monkeypatch.setattr(recovery_store, "_MIN_DEBRIS_AGE_SECONDS", -60)
    recovery_store.prune_copies()
    living_copy.release_lock()
    claimed_copy.release_lock()
    assert len(list_copies()) == 2


def test_pruning_bounds_the_directory_and_runs_do_not_displace_edits(monkeypatch):
    monkeypatch.setattr(recovery_store, "MAX_COPY_COUNT", 2)
    for index in range(5):
        write_copy(f"map{index}", has_unsaved_edits=index == 0)
        os.utime(list_copies()[0].path / "manifest.json", (index, index))
    (debris := get_recovery_directory() / "debris").mkdir()
    (debris / "manifest.json").write_text("[{")
    os.utime(debris, (0, 0))
    recovery_store.prune_copies()
    assert [summary.description.split()[0] for summary in list_copies()] == ["map4", "map3", "map0"]
    assert len(list(get_recovery_directory().iterdir())) == 3


async def test_a_damaged_copy_is_reported():
    write_copy()
    next(get_recovery_directory().glob("*/*.run")).write_bytes(b"PK\3\4")
    async with launch_app("labyrinth --paused") as driver:
        await driver.press_keys("ctrl+o", "enter")
        await driver.wait_for_text("damaged")


def test_an_unwritable_state_directory_gives_only_a_warning():
    Path("file").touch()
    with Terminal(APP, "cliff", XDG_STATE_HOME=str(Path("file").absolute())) as terminal:
        terminal.wait_for_text("No recovery copy")
        terminal.process.terminate()
        assert terminal.wait_for_exit() == 128 + signal.SIGTERM
        assert b"Traceback" not in terminal.output
