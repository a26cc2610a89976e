from drivers import launch_app

from gridq.tui.widgets.settings_layout import group_settings, split_columns


def test_own_settings_come_before_the_common_ones():
    assert group_settings(["alpha", "seed", "n_steps"], ["n_steps"])[0].names == ["n_steps", "alpha"]


def test_common_settings_come_first_and_columns_are_added_only_as_needed():
    sections = group_settings(["steps", "seed", "algo", "slip", "noise", "alpha"])
    assert sections == [
        ("", ["alpha", "noise", "algo"]),
        ("Learner", ["seed"]),
        ("World", ["slip"]),
        ("Budget", ["steps"]),
    ]
    assert [len(split_columns(sections, *size)) for size in [(100, 9), (100, 5), (40, 5)]] == [1, 2, 1]


async def test_keys_and_clicks_nudge_at_once_and_keep_the_focus():
    async with launch_app("cliff --paused --alpha 100/(100+n) --epsilon 0.1", (80, 24)) as driver:
        await driver.press_keys("s")
        await driver.wait_for_text("‹100/(100+n)")
        await driver.pilot.press("down", "down", "right", "right", "right", "left")
        await driver.wait_until_idle()
        assert (driver.run.problem.settings.epsilon.scale, driver.app.focused.name) == (0.3, "epsilon")
        await driver.click_text("‹100/(100+n)")
        assert (str(driver.run.problem.settings.alpha), driver.app.focused.name) == ("90/(100+n)", "alpha")
        await driver.press_keys("home", "right", "delete", "5", "enter")
        assert str(driver.run.problem.settings.alpha) == "95/(100+n)"
        await driver.press_keys("s", "up")
        await driver.wait_for_text("path steps")
