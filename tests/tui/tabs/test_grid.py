from pathlib import Path

import numpy as np
import pytest
from drivers import launch_app
from support import have_same_state

from gridq import engine
from gridq.engine.analysis.diagnosis import diagnose_run
from gridq.engine.analysis.metrics.registry import list_metrics
from gridq.engine.analysis.views.registry import VIEWS, list_views
from gridq.tui.cli.main import main


@pytest.mark.parametrize("size", [(80, 24), (160, 50)])
async def test_tab_starts_training_with_all_panes_visible(size):
    async with launch_app("labyrinth", size) as driver:
        await driver.wait_until(lambda: driver.run.updates > 3)
        for text in ("learning", "auto", "@", "Q-table", "TD error", "Searching", "no route yet", "? help", "q quit"):
            await driver.wait_for_text(text)


async def test_stepping_writes_the_update_out():
    async with launch_app("open-10x10 --paused --alpha 0.5") as driver:
        await driver.press_keys("n")
        assert driver.run.updates == 1
        assert "0+0.5×(-1+1×0−0)=-0.5δ=-1" in driver.text.replace(" ", "")
        assert "old α reward γ next old new TD error" in " ".join(driver.text.replace(" value", "").split())
        await driver.press_keys("u")
        assert "0.5×0+0.5×(-1+1×0)=-0.5" in driver.text.replace(" ", "")
        assert "(random)" in driver.text if driver.run.progress().last.is_exploratory else "(greedy)" in driver.text


@pytest.mark.parametrize(
    ("algo", "texts"),
    [("sarsa", ["Q′ of next action"]), ("td", ["V-table", "r + γ V′"]), ("mc", ["1 step remembered"])],
)
async def test_each_learner_shows_its_own_table_and_formula(algo, texts):
    async with launch_app(f"open-10x10 --paused --algo {algo}") as driver:
        await driver.press_keys("n")
        assert all(text in driver.text for text in texts)
        assert ("epsilon" in driver.text) == (algo == "sarsa")


async def test_rewinding_by_keys_prompt_and_curve():
    async with launch_app("labyrinth --paused") as driver:
        await driver.press_keys("N", "N", "n", "b")
        assert have_same_state(driver.run, engine.train("labyrinth", episodes=2))
        await driver.press_keys("B")
        assert have_same_state(driver.run, engine.train("labyrinth", episodes=1))
        await driver.press_keys("g")
        await driver.submit_text("step 5,000")
        assert have_same_state(driver.run, engine.train("labyrinth", steps=5000))
        await driver.press_keys("g")
        await driver.submit_text("200")
        curve = driver.tab.curve_pane.region
        await driver.pilot.click(offset=(curve.x + 8 + (curve.width - 11) // 2, curve.y + 3))
        await driver.wait_until_idle()
        assert 95 <= driver.run.episodes <= 105
        await driver.change_setting("gamma", "0.9")
        await driver.wait_for_text("branch 2")


async def test_settings_take_effect_and_the_exact_answer_follows():
    async with launch_app("open-10x10 --paused --gamma 0.99") as driver:
        await driver.press_keys("N")
        updates = driver.run.updates
        await driver.change_setting("noise", "0.3")
        assert driver.run.updates == updates
        assert driver.tab.viewer.frames[0].reference.start_value == pytest.approx(-20.4468, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [("gamma", "1.5", "gamma must be"), ("alpha", "abr", "alpha must be"), ("start", "99,0", "outside")],
)
async def test_an_invalid_value_changes_nothing(name, text, cause):
    async with launch_app("open-10x10 --paused") as driver:
        await driver.press_keys("n", "n")
        await driver.change_setting(name, text)
        await driver.wait_for_text(cause)
        await driver.press_keys("escape", "n")
        assert have_same_state(driver.run, engine.train("open-10x10", steps=3))


async def test_arrows_move_between_settings():
    async with launch_app("labyrinth --paused", (80, 24)) as driver:
        await driver.press_keys("s", "down", "down")
        await driver.submit_text("0.5")
        assert (driver.run.problem.settings.epsilon.scale, driver.run.problem.settings.alpha.scale) == (0.5, 1)


async def test_seed_change_requires_a_reset():
    async with launch_app("labyrinth --paused") as driver:
        await driver.change_setting("seed", "9")
        assert driver.run.problem.settings.seed == 0
        await driver.press_keys("r", "N")
        assert have_same_state(driver.run, engine.train("labyrinth", seed=9, episodes=1))


async def test_exploiting_moves_without_learning():
    async with launch_app("open-10x10 --episodes 3000 --speed max --exploit-noise 0.3") as driver:
        await driver.wait_for_text("finished")
        learned = driver.run.table.q
        await driver.press_keys("x")
        await driver.wait_for_text("arrives in")
        await driver.wait_until(lambda: driver.tab.viewer.frames[0].agent_state not in (0, 99))
        assert np.array_equal(driver.run.table.q, learned, equal_nan=True)


async def test_the_surface_turns_and_marks_local_maxima():
    async with launch_app("random-walk --algo mc --alpha 0.1 --episodes 100 --speed max", (80, 24)) as driver:
        await driver.wait_for_text("finished")
        assert "△" in driver.read_pane("world")
        await driver.press_keys("v", "v", "v", "v")
        before = driver.read_pane("world")
        assert f"△ {driver.run.table.local_maximum_mask.sum()} local maxima" in before
        await driver.press_keys("right")
        assert driver.read_pane("world") != before


async def test_the_table_follows_a_selected_cell():
    async with launch_app("open-10x10 --paused") as driver:
        await driver.press_keys("down", "down", "right")
        assert "▸(2,1)" in driver.text
        await driver.click_text(" G ", dx=1)
        assert driver.tab.viewer.state.selected_state == 99
        await driver.press_keys("f")
        assert "▸(0,0)" in driver.text


async def test_the_paths_first_cell_and_limit_need_no_retraining():
    async with launch_app("corner-peak --speed max") as driver:
        await driver.wait_for_text("finished")
        await driver.change_setting("path_steps", "8")
        await driver.wait_for_text("path: earns 1 (most in 8 moves: 9)")
        await driver.change_setting("path_from", "4,3")
        await driver.wait_for_text("path: earns 9 (most in 8 moves: 9)")
        assert have_same_state(driver.run, engine.train("corner-peak"))


async def test_slices_and_axes():
    async with launch_app("cube --paused --no-random-starts") as driver:
        await driver.wait_for_text("slice (↓,→,0)")
        await driver.press_keys("full_stop", "full_stop")
        assert "slice (↓,→,2)" in driver.text
        await driver.press_keys("d", "down", "down", "enter")
        await driver.wait_for_text("slice (0,↓,→)")


async def test_a_large_map_fits_then_zooms_and_scrolls():
    main(["maze", "499", "499", "-o", "big.txt"])
    async with launch_app("big.txt --paused", (80, 24)) as driver:
        assert "G" in driver.read_pane("world")
        await driver.press_keys(*"zzzzzz", "shift+down", "shift+down", "shift+down")
        assert "G" not in driver.read_pane("world")
        assert driver.tab.viewer.state.scroll_offset[0] > 0


async def test_a_large_graph_is_a_table():
    Path("long.edges").write_text("".join(f"v{n} v{n + 1} 2\n" for n in range(200)))
    async with launch_app("long.edges --paused --no-random-starts") as driver:
        assert "vertex" in driver.read_pane("world")
        assert "-400" in driver.read_pane("world")


async def test_a_walled_off_goal_opens_and_is_reported():
    Path("shut.txt").write_text("S.#G")
    async with launch_app("shut.txt") as driver:
        await driver.wait_for_text("cannot be reached")


async def test_why_explains_and_enter_applies_the_suggestion():
    async with launch_app("open-10x10 --alpha 0.01 --gamma 0.99 --epsilon 1 --episodes 100 --speed max") as driver:
        await driver.wait_for_text("finished")
        await driver.press_keys("w")
        await driver.wait_for_text("hardly")
        flagged = diagnose_run(driver.run.progress()).state
        assert "▸({},{})".format(*divmod(flagged, 10)) in driver.read_pane("table")
        assert driver.read_pane("world").count("[") == 1
        await driver.press_keys("enter")
        await driver.wait_for_text("path: 18 moves ✓")


@pytest.mark.parametrize("command", ["cliff --noise 0.1", "random-walk --algo mc", "cube --algo sarsa", "islands"])
async def test_keys_cycle_through_every_view_and_curve(command):
    async with launch_app(f"{command} --paused", (80, 24)) as driver:
        await driver.press_keys("g")
        await driver.submit_text("step 3000")
        driver.app.clear_notifications()
        problem, curve_titles = driver.run.problem, set()
        for name in list_views(problem):
            assert VIEWS[name].get_title(problem)[:22] in driver.read_pane("world").split("\n")[0]
            await driver.press_keys("v")
        for _ in list_metrics(problem):
            await driver.press_keys("c")
            curve_titles.add(driver.read_pane("curve").split("\n")[0])
        assert len(curve_titles) == len(list_metrics(problem))


async def test_clicking_beside_a_choice_applies_it():
    async with launch_app("cliff --paused", (160, 50)) as driver:
        await driver.pilot.click(driver.tab.form.query_one("#field-slip").parent.children[-1])
        await driver.wait_until(lambda: driver.run.problem.settings.slip == "sideways")


async def test_a_path_that_is_only_the_order_of_ties_is_not_called_optimal():
    async with launch_app("cliff --paused") as driver:
        await driver.press_keys("N", "N")
        assert driver.run.table.path.moves == 13
        assert "no route yet" in driver.read_pane("status")
