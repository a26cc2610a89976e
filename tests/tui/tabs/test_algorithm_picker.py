from drivers import launch_app


async def test_picking_an_algorithm_and_reading_its_source():
    async with launch_app("cliff --paused --algo td --policy optimal --alpha 0.5", (80, 24)) as driver:
        await driver.press_keys("A", "home", "enter")
        assert "single decisions" in " ".join(driver.text.replace("┃", "").split())
        await driver.press_keys("escape", "A", "down", "enter")
        await driver.wait_for_text("Still set: alpha 0.5.")
        assert set(driver.run.problem.overrides) == {"algo", "alpha"}
        await driver.press_keys("S")
        await driver.wait_until(lambda: "class Sarsa(Learner):" in driver.text.split("\n")[1])
