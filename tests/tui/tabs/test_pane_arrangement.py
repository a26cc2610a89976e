from itertools import combinations

import pytest
from drivers import launch_app


def count_cells(tab):
    return sum(pane.region.area for pane in tab.children if pane.display)


@pytest.mark.parametrize(("size", "tab_key"), [((80, 24), "f2"), ((160, 50), "f2"), ((120, 40), "f4")])
async def test_the_other_panes_fill_the_space_of_hidden_ones(size, tab_key):
    async with launch_app("labyrinth --paused", size) as driver:
        await driver.press_keys(tab_key)
        tab = driver.tab
        titles = [title for title in tab.list_pane_commands() if title.startswith("Hide") and "world" not in title]
        for pair in combinations(titles, 2):
            for title in pair:
                tab.list_pane_commands()[title]()
            await driver.wait_until(lambda: count_cells(tab) == tab.region.area)
            assert not any(pane.display for pane in tab.hidden_panes)
            tab.list_pane_commands()["Show all panes"]()


async def test_a_maximized_pane_gives_way_to_the_settings():
    async with launch_app("labyrinth --paused", (80, 24)) as driver:
        await driver.press_keys("p")
        await driver.click_text("Maximize the curve")
        await driver.wait_until(lambda: driver.tab.curve_pane.region.size == (80, 20))
        await driver.change_setting("gamma", "0.9")
        assert driver.run.problem.settings.gamma == 0.9


async def test_presenting_fills_the_terminal_with_the_world():
    async with launch_app("labyrinth --paused --present", (100, 30)) as driver:
        assert driver.tab.world_pane.region.size == (100, 25)
        await driver.click_text(" G ", dx=1)
        assert driver.tab.viewer.state.selected_state == 15 * 21 - 1
        await driver.change_setting("noise", "0.1")
        await driver.wait_until(lambda: driver.tab.world_pane.region.width == 100)
        await driver.press_keys("P")
        await driver.wait_for_text("Compare  Sweep")


async def test_the_tic_tac_toe_values_can_be_maximized():
    async with launch_app("tictactoe", (80, 24)) as driver:
        await driver.press_keys("v", "4", "p")
        await driver.click_text("Maximize the values")
        await driver.wait_until(lambda: driver.tab.query_one("#values").region.size == (80, 22))
