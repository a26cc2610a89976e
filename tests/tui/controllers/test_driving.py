from drivers import launch_app
from support import have_same_state

from gridq import engine


async def test_the_agent_learns_from_the_arrows_and_rewinds():
    expected = engine.start("open-10x10", noise=0.5, epsilon=0.1)
    for action in ("down", "right", "right", "up"):
        expected.take_action(action)
    async with launch_app("open-10x10 --noise 0.5 --epsilon 0.1 --paused") as driver:
        await driver.press_keys("h", "down", "right", "right", "left", "b", "up")
        assert have_same_state(driver.run, expected)
        assert "chose up (given)" in driver.text
        await driver.press_keys("h")
        await driver.wait_until(lambda: driver.run.updates > 4)
        assert "You drive" not in driver.text


async def test_a_graph_is_driven_by_choosing_an_edge():
    async with launch_app("four-vertices --no-random-starts --paused") as driver:
        await driver.press_keys("h", "right")
        assert "enter takes C" in driver.text
        await driver.press_keys("enter")
        assert "At A chose C (given)" in driver.text


async def test_the_agent_is_shown_where_a_random_start_will_begin():
    async with launch_app("labyrinth --noise 0.3 --paused") as driver:
        await driver.press_keys("h")
        shown_state = driver.tab.viewer.frames[0].agent_state
        await driver.press_keys("right")
        assert driver.run.progress().last.state == shown_state != 0


async def test_digits_move_diagonally_and_an_illegal_move_is_refused():
    async with launch_app("corner-peak --moves king --paused") as driver:
        await driver.press_keys("h", "up", "9", "5", "down", "3")
        assert (driver.run.updates, driver.run.current_state) == (2, 11)
