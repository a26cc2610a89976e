import pytest
from drivers import launch_app

from gridq.tui.controllers import run_history
from gridq.tui.widgets.inputs import ChoiceField


async def go_to_step(driver, step):
    await driver.press_keys("g")
    await driver.submit_text(f"step {step}")


async def test_a_reset_can_be_undone_and_that_too():
    async with launch_app("cliff --paused") as driver:
        await driver.press_keys("ctrl+r")
        await driver.wait_for_text("no earlier run")
        await go_to_step(driver, 700)
        expected = driver.run.table.action_values
        await driver.press_keys("r")
        await driver.wait_for_text("ctrl+r brings the old one back")
        await driver.press_keys("n", "ctrl+r")
        await driver.wait_for_text("step 700 ")
        assert (driver.run.table.action_values == expected).all()
        await driver.press_keys("ctrl+z")
        assert driver.run.updates == 1


async def test_changing_the_learner_can_be_undone_from_its_field():
    async with launch_app("cliff --paused") as driver:
        await driver.press_keys("n", "n")
        field = next(field for field in driver.tab.form.query(ChoiceField) if field.name == "algo")
        field.focus()
        await driver.press_keys("enter", "up", "enter")
        assert (driver.run.problem.settings.algo != "q", driver.run.updates) == (True, 0)
        await driver.press_keys("ctrl+r")
        assert (driver.run.problem.settings.algo, field.value, driver.run.updates) == ("q", "q", 2)


async def test_undoing_a_branch_restores_the_later_changes():
    async with launch_app("cliff --paused") as driver:
        await go_to_step(driver, 300)
        await driver.change_setting("gamma", "0.5")
        await go_to_step(driver, 600)
        assert "ctrl+r" not in driver.text
        expected = driver.run.table.action_values
        await go_to_step(driver, 100)
        await driver.change_setting("noise", "0.2")
        await driver.wait_for_text("New branch")
        await driver.press_keys("n", "ctrl+r")
        assert driver.run.updates == 100
        await go_to_step(driver, 600)
        assert (driver.run.table.action_values == expected).all()


async def test_a_resize_can_be_undone_with_its_run():
    async with launch_app("cliff --paused") as driver:
        await driver.press_keys("n", "e", "R")
        await driver.submit_text("20x20")
        await driver.press_keys("shift+down", "ctrl+r")
        assert (driver.run.problem.world.shape, driver.run.updates) == ((4, 12), 1)
        assert "(edited)" not in driver.text


@pytest.mark.parametrize(("name", "limit", "expected"), [("MAX_RUN_COUNT", 2, [2, 3]), ("MAX_HISTORY_BYTES", 1, [3])])
async def test_the_oldest_runs_are_dropped_at_the_limit(monkeypatch, name, limit, expected):
    monkeypatch.setattr(run_history, name, limit)
    async with launch_app("cliff --paused") as driver:
        await driver.press_keys(*"nrnnrnnnrrr")
        assert [cursor.run.updates for cursor in driver.tab.runner.session.history.cursors] == expected


async def test_forgetting_a_game_agent_can_be_undone():
    async with launch_app("tictactoe") as driver:
        await driver.press_keys("+", "+")
        game_count = driver.run.episodes
        await driver.press_keys("r")
        await driver.wait_for_text("ctrl+r brings the old one back")
        assert driver.run.episodes == 0 < game_count
        await driver.press_keys("ctrl+r")
        await driver.wait_until(lambda: driver.tab.trainer.statistics and driver.tab.trainer.statistics.game_count)
        assert driver.tab.trainer.statistics.game_count == game_count
