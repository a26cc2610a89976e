from pathlib import Path

from drivers import launch_app


async def test_editing_undo_and_saving():
    Path("mine.txt").write_text("+++\n# keep me\ngamma = 1\n+++\nS..\n...\nG..\n")
    async with launch_app("mine.txt --paused") as driver:
        await driver.press_keys("N", "e", "up", "w", "right", "w")
        assert (driver.run.episodes, driver.tab.viewer.frames[0].reference.path.moves) == (1, 6)
        await driver.press_keys("u")
        assert driver.tab.viewer.frames[0].reference.path.moves == 4
        await driver.press_keys("U", "q")
        assert "Edits are not saved" in driver.text
        await driver.press_keys("enter", "ctrl+s", "enter")
        await driver.wait_for_text("The file exists")
        assert "##" not in Path("mine.txt").read_text()
        await driver.press_keys("down", "enter")
        await driver.wait_for_text("Saved mine.txt")
        assert Path("mine.txt").read_text() == "+++\n# keep me\ngamma = 1\n+++\nS..\n##.\nG..\n"


async def test_painting_by_mouse_resizing_and_a_new_map():
    async with launch_app("open-10x10 --paused") as driver:
        await driver.press_keys("e")
        world = driver.tab.world_pane.region
        await driver.pilot.click(offset=world.center)
        await driver.wait_until_idle()
        assert driver.run.problem.world.size == 99
        await driver.press_keys("R")
        await driver.submit_text("4 x 12")
        assert driver.run.problem.world.shape == (4, 12)
        await driver.press_keys("M")
        await driver.submit_text("3x5 payoff")
        await driver.wait_for_text("p payoff")
        await driver.press_keys("right", "p")
        await driver.submit_text("-2.5")
        assert driver.run.problem.world.payoffs[0].tolist() == [0, -2.5, 0, 0, 0]


async def test_after_a_rewind_the_map_on_screen_is_saved_and_painted():
    Path("mine.txt").write_text("S..\n...\nG..\n")
    async with launch_app("mine.txt --paused") as driver:
        await driver.press_keys("N", "e", "up", "w", "n", "b", "b", "ctrl+s")
        await driver.submit_text("before.txt")
        assert Path("before.txt").read_text() == "S..\n...\nG..\n"
        assert "(edited)" in driver.text
        await driver.press_keys("right", "w", "ctrl+s")
        await driver.submit_text("branch.txt")
        assert Path("branch.txt").read_text() == "S..\n.#.\nG..\n"
        await driver.press_keys("ctrl+r", "n", "n", "ctrl+s")
        await driver.submit_text("after.txt")
        assert Path("after.txt").read_text() == "S..\n#..\nG..\n"
        assert "(edited)" not in driver.text
