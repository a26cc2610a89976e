import shlex
from pathlib import Path

from drivers import launch_app
from support import have_same_state

from gridq.engine.io.overwrite import OutputKind, describe_protected_contents
from gridq.tui.cli.main import main


async def test_saving_resuming_and_exporting():
    async with launch_app("cliff --paused --algo sarsa") as driver:
        await driver.press_keys("N", "n", "ctrl+s", "enter")
        await driver.wait_for_text("Saved cliff.run")
        run = driver.run
        await driver.press_keys("o", "down", "down", "enter", "enter")
        await driver.wait_for_text("Saved cliff-q.csv")
        await driver.press_keys("o", "enter", "enter")
        await driver.wait_for_text("Saved cliff-value.png")
        await driver.press_keys("o", "end", "enter")
        await driver.wait_for_text("Save the screen")
        await driver.press_keys("enter", "o", "end", "up", "up", "enter")
        await driver.wait_until(lambda: driver.app.clipboard)
        command = shlex.split(driver.app.clipboard)
    assert describe_protected_contents("gridq.svg", OutputKind.RUN) == "a screenshot"
    assert describe_protected_contents("cliff-value.png", OutputKind.RUN) == "a plot"
    main([*command[1:], "--export", "q", "again.csv"])
    assert Path("again.csv").read_text() == Path("cliff-q.csv").read_text()
    async with launch_app("--resume cliff.run --paused") as driver:
        assert have_same_state(driver.run, run)


async def test_replacing_a_foreign_file_requires_confirmation():
    Path("cliff.run").write_text("# Notes")
    async with launch_app("cliff --paused") as driver:
        await driver.press_keys("ctrl+s", "enter")
        await driver.wait_for_text("cliff.run holds text that gridq did not export")
        assert Path("cliff.run").read_text() == "# Notes"
        await driver.press_keys("down", "enter")
        await driver.wait_for_text("Saved cliff.run")
        first_save = Path("cliff.run").read_bytes()
        await driver.press_keys("n", "ctrl+s", "enter")
        await driver.wait_until(lambda: Path("cliff.run").read_bytes() != first_save)
