from pathlib import Path

from drivers import launch_app

from gridq import engine


async def test_a_figure_redraws_after_a_change_and_a_point_opens_live():
    Path("mine.toml").write_text('map = "cliff"\nmetric = "steps"\nepisodes = 9\nseeds = 3\nvary.alpha = [0.5, 1]')
    async with launch_app("cliff --paused", (80, 24)) as driver:
        await driver.press_keys("f7", "escape")
        driver.tab.open_figure("mine.toml")
        await driver.wait_for_text("3 seeds")
        await driver.press_keys("s", "ctrl+u")
        await driver.submit_text("alpha=2")
        await driver.wait_for_text("alpha must be")
        await driver.press_keys("home", "ctrl+k")
        await driver.submit_text("alpha=0.3,0.7")
        await driver.wait_for_text("B alpha 0.7")
        await driver.press_keys("down", "left", "n", "enter")
        expected = engine.train("cliff", alpha=0.7, episodes=8, seed=1)
        await driver.wait_until(lambda: driver.app.tab_name == "Grid" and driver.run.updates == expected.updates)
        assert driver.run.table.start_value == expected.table.start_value
