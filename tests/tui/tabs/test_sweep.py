import csv
from pathlib import Path

from drivers import launch_app


async def test_a_sweep_exports_and_a_row_opens_live():
    async with launch_app("four-rooms --paused", (80, 24)) as driver:
        await driver.press_keys("f4", "space")
        await driver.wait_for_text("180 of 180 runs in")
        assert all(text in driver.text for text in ("95% bands", "Return while learning", "A epsilon 0"))
        await driver.press_keys("o", "enter", "enter", "right", "down", "enter")
        row = list(csv.DictReader(Path("four-rooms-sweep.csv").read_text().splitlines()))[21]
        await driver.wait_until(lambda: driver.run.updates == int(row["updates_done"]))
        assert (driver.run.table.start_value, driver.run.problem.settings.seed) == (float(row["start_value"]), 1)


async def test_a_stopped_sweep_resumes_with_its_runs():
    async with launch_app("labyrinth --paused") as driver:
        await driver.press_keys("f4", "s")
        await driver.pilot.press("tab")
        await driver.submit_text("20000")
        await driver.wait_until(lambda: driver.tab.sweeper.summary)
        await driver.press_keys("space")
        await driver.wait_for_text("stopped")
        assert 0 < len(driver.tab.sweeper.sweep.rows) < driver.tab.sweeper.sweep.run_count
        sweep, kept_count = driver.tab.sweeper.sweep, len(driver.tab.sweeper.sweep.results)
        await driver.press_keys("space")
        await driver.wait_until(lambda: len(sweep.results) > kept_count)
