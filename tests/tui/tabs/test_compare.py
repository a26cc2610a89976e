from drivers import launch_app
from support import have_same_state

from gridq import engine


async def test_compared_runs_share_step_count_and_color_scale():
    async with launch_app("labyrinth --paused", (80, 24)) as driver:
        await driver.press_keys("f3", "space", "s")
        await driver.submit_text("algo=q,sarsa noise=0,0.3")
        await driver.press_keys("space", "g")
        await driver.submit_text("step 4000")
        runs = [cursor.run for cursor in driver.tab.worker.cursors]
        assert [run.updates for run in runs] == [4000] * 4
        expected = engine.train("labyrinth", algo="sarsa", noise=0.3, random_starts=False, steps=4000)
        assert have_same_state(runs[3], expected)
        assert "D algo sarsa" in driver.text
        await driver.press_keys("tab")
        assert "Steps per episode" in driver.text


async def test_snapshots_of_one_run_include_its_live_changes():
    async with launch_app("open-10x10 --paused") as driver:
        await driver.press_keys("N")
        await driver.change_setting("noise", "0.2")
        await driver.press_keys("N", "N")
        original = driver.run
        await driver.press_keys("f3", "space", "s")
        await driver.submit_text("episodes=1,3")
        assert have_same_state(driver.tab.worker.cursors[1].timeline.run, original)
        driver.tab.viewer.update_request(view="table")
        await driver.wait_for_text("* differs")
        assert driver.read_pane("gallery").count("▸(0,0)") == 2
        assert "*-" in driver.read_pane("gallery")
        assert " · " in driver.read_pane("gallery")


async def test_too_many_runs_are_refused():
    async with launch_app("labyrinth --paused") as driver:
        await driver.press_keys("f3", "space", "s")
        await driver.submit_text("seed=1,2,3,4,5")
        await driver.wait_for_text("compare 2 to 4")
        assert len(driver.tab.comparison.panels) == 2


async def test_a_walked_episode_teaches_every_panel_and_survives_opening_one():
    async with launch_app("dyna-maze --paused --alpha 1 --start 2,8", (80, 24)) as driver:
        await driver.press_keys("f3", "space", "A", "up", "enter")
        assert [panel.label for panel in driver.tab.comparison.panels] == ["algo q", "algo sarsa"]
        await driver.press_keys("h", "up", "up")
        assert "B need not converge" in driver.text
        assert [cursor.run.table.values[1, 8] for cursor in driver.tab.worker.cursors] == [1, 1]
        await driver.press_keys("o", "down", "enter")
        await driver.wait_for_text("chose up (given)")
        assert (driver.run.problem.settings.algo, driver.run.episodes) == ("sarsa", 1)
        await driver.press_keys("f3", "b")
        assert [cursor.run.updates for cursor in driver.tab.worker.cursors] == [1, 1]
