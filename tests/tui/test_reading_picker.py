from pathlib import Path

from drivers import launch_app


async def test_an_ambiguous_file_offers_its_readings_from_the_command_line_and_the_picker():
    Path("square.csv").write_text("0,2,0,9\n2,0,3,0\n0,3,0,1\n9,0,1,0\n")
    Path("digits.txt").write_text("1 2 0 1\n1 0 3 1\n")
    async with launch_app("square.csv --paused --seed 7", (80, 24)) as driver:
        await driver.wait_for_text("4 vertices")
        await driver.press_keys("down")
        await driver.wait_for_text("A payoff grid  4x4")
        await driver.press_keys("enter")
        await driver.wait_until(lambda: driver.app.workspace.current.problem.world.kind == "payoff")
        assert driver.app.workspace.current.problem.overrides == {"seed": 7, "kind": "payoff"}
        await driver.press_keys("m", "tab")
        await driver.submit_text("digits.txt")
        await driver.wait_for_text("A maze of digits  2x4")
