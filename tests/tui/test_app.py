import threading
from itertools import product
from pathlib import Path

import pytest
from drivers import launch_app
from textual import events

from gridq import engine
from gridq.tui import file_opener
from gridq.tui.widgets.canvas import Canvas
from gridq.tui.widgets.inputs import ChoiceField, PickerField


async def test_reopening_a_map_restores_its_run():
    async with launch_app("labyrinth --paused") as driver:
        await driver.press_keys("N", "m")
        await driver.click_text("Cliff walk")
        await driver.wait_until(lambda: driver.run.problem.world.name == "cliff")
        await driver.press_keys("m", "enter")
        await driver.wait_until(lambda: driver.run.problem.world.name == "labyrinth")
        assert driver.run.episodes == 1


async def test_keys_work_while_a_map_loads(monkeypatch):
    gate, load_problem = threading.Event(), file_opener.load_valid_problem
    monkeypatch.setattr(file_opener, "load_valid_problem", lambda *arguments: gate.wait() and load_problem(*arguments))
    async with launch_app("cliff --paused") as driver:
        driver.app.opener.open_file("windy")
        await driver.pilot.press("n")
        await driver.wait_until(lambda: "Opening windy…" in driver.text and driver.run.updates == 1)
        gate.set()
        await driver.wait_until(lambda: "Windy gridworld" in driver.text and "Opening" not in driver.text)


async def test_with_no_map_it_opens_the_picker():
    async with launch_app("", (80, 24)) as driver:
        await driver.wait_for_text("Classics")
        assert "15x21" in driver.text


async def test_help_palette_theme_and_resizing():
    async with launch_app("labyrinth --paused", (160, 50)) as driver:
        await driver.press_keys("question_mark")
        assert "Pause, or go on" in driver.text
        await driver.press_keys("escape", "ctrl+t", "ctrl+p", *"view visits")
        await driver.wait_for_text("View: Visits")
        await driver.press_keys("enter")
        await driver.wait_until(lambda: " Visits " in driver.read_pane("world"))
        assert not driver.app.current_theme.dark
        await driver.pilot.resize_terminal(80, 24)
        await driver.wait_for_text("Table  Settings  Curve")


async def test_users_text_stays_text():
    Path("odd.edges").write_text('+++\ntitle = "[red]x[/] \\u001b[2J"\n+++\n[b]a \x1b[31mb 1\n')
    async with launch_app("odd.edges --paused") as driver:
        assert "[red]x[/]" in driver.text
        assert "[b]a" in driver.text
        assert "\x1b" not in driver.text


@pytest.mark.parametrize(
    ("key", "texts"),
    [
        ("f3", ["Compare alpha", "A alpha 0.1", "B alpha 1", "Return per episode"]),
        ("f4", ["Vary epsilon", "Press space", "95% bands", "Return while learning", "Runs"]),
        ("f5", ["you 0", "The agent", "% won", "Your move"]),
    ],
)
async def test_each_tab_opens_with_all_its_panes(key, texts):
    async with launch_app("cliff --paused") as driver:
        await driver.press_keys(key)
        for text in texts:
            await driver.wait_for_text(text)


@pytest.mark.parametrize(
    ("world", "keys", "text"),
    [
        ("cliff", "N", "episode 1"),
        ("cube", "N v", "episode 1"),
        ("islands", "N e", "episode 1"),
        ("cliff", "f3 N", "Return per episode"),
        ("inner-peak", "f4 space", "180 of 180 runs in"),
        ("tictactoe", "5", "Your move"),
        ("cliff", "f6 enter", "your turn"),
    ],
)
async def test_every_pane_draws_at_every_small_size(world, keys, text):
    async with launch_app(f"{world} --paused") as driver:
        await driver.press_keys(*keys.split())
        await driver.wait_for_text(text)
        for canvas, width, height in product(driver.tab.query(Canvas), [4, 5, 6, 9, 13, 30], range(1, 8)):
            buffer = canvas._draw_buffer(width, height)
            assert buffer.width == width
            assert buffer.height <= max(height, 2)


async def test_a_hidden_tab_does_not_train():
    async with launch_app("cliff --speed max") as driver:
        grid_tab = driver.tab
        await driver.press_keys("f4")
        step_counts = []
        for count in (1, 2):
            grid_tab.worker.submit_task(lambda: step_counts.append(grid_tab.worker.cursors[0].run.updates))
            await driver.wait_until(lambda count=count: len(step_counts) == count)
        assert step_counts[0] == step_counts[1]
        await driver.press_keys("f2")
        await driver.wait_until(lambda: driver.run.updates > step_counts[0])


async def test_the_picker_opens_a_saved_run():
    engine.save("monday.run", engine.train("cliff", steps=777))
    async with launch_app("labyrinth --paused") as driver:
        await driver.press_keys("m", "tab")
        await driver.submit_text("monday.run")
        await driver.wait_for_text("step 777")


async def test_clicking_a_notification_that_was_just_removed():
    async with launch_app("cliff --paused") as driver:
        driver.tab.notify_user("Saved.")
        await driver.wait_for_text("Saved.")
        toast = driver.app.query_one("Toast")
        x, y = toast.content_region.offset
        with driver.app.batch_update():  # As between the clicks of a double click, the layout is not yet updated.
            await toast.parent.remove()
            await driver.app.on_event(events.MouseDown(None, x, y, 0, 0, 1, False, False, False))
        await driver.press_keys("n")
        assert driver.run.updates == 1


async def test_command_search_recovers_from_no_matches():
    async with launch_app("cliff --paused") as driver:
        await driver.press_keys("ctrl+p", *"zzz")
        await driver.wait_for_text("No matches found")
        await driver.press_keys("ctrl+u", *"go to sw")
        await driver.wait_for_text("Go to Sweep")
        assert "No matches" not in driver.text


@pytest.mark.parametrize(("keys", "tooltip"), [("", "Follow the agent again"), ("]", "Show the chart or the runs")])
async def test_help_lists_a_key_that_is_not_usable_yet(keys, tooltip):
    async with launch_app("cliff --paused", size=(120, 50)) as driver:
        await driver.press_keys(*keys, "?")
        assert tooltip in driver.text


@pytest.mark.parametrize(("command", "size"), [("tictactoe", (120, 40)), ("labyrinth --paused", (80, 24))])
async def test_choice_fields_show_both_marks(command, size):
    async with launch_app(command, size=size) as driver:
        await driver.press_keys("s")
        for field in driver.tab.form.query(ChoiceField):
            field.focus(scroll_visible=False)
            for _ in range(2):
                field.scroll_visible(animate=False, immediate=True)
                await driver.wait_until(lambda field=field: f"‹{field.value:<{field.size.width}}›" in driver.text)
                if not isinstance(field, PickerField):
                    await driver.press_keys("right")
