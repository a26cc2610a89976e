import pytest
from drivers import launch_app
from support import have_same_state

from gridq import engine
from gridq.tui.controllers import pacer
from gridq.tui.controllers.pacer import compute_paced_steps


@pytest.fixture
def short_schedule(monkeypatch):
    monkeypatch.setattr(pacer, "_FIRST_SECONDS", (0.1, 0.4))
    monkeypatch.setattr(pacer, "_LATER_SECONDS", (0.1, 0.4))


@pytest.mark.parametrize("step_count", [500, 26_516, 10**8])
def test_the_schedule_is_slow_for_ten_seconds_and_ends_on_time(step_count):
    due_steps = [compute_paced_steps(seconds, step_count, 10, 24) for seconds in range(35)]
    assert due_steps[:11] == list(range(0, 41, 4))
    assert due_steps == sorted(due_steps)
    assert due_steps[34] == pytest.approx(step_count)


async def test_it_stops_where_training_does_then_walks_and_paces_each_suggestion(short_schedule):
    expected = engine.train("labyrinth")
    async with launch_app("labyrinth", (80, 24)) as driver:
        await driver.wait_for_text(f"Learned in {expected.updates:,} steps and {expected.episodes} episodes")
        assert "try noise, a wall or SARSA" in driver.text
        await driver.wait_until(lambda: driver.tab.viewer.frames[0].agent_state == 2)
        assert have_same_state(driver.run, expected)
        await driver.press_keys("t", "down", "enter")
        await driver.wait_for_text("path: 82 moves ✓")
        await driver.wait_for_text("Walking")
        assert "Labyrinth (edited)" in driver.text
        await driver.press_keys("t", "enter")
        await driver.wait_for_text("within 1% of the optimum")


async def test_a_run_that_ends_unlearned_pauses_and_says_so(short_schedule):
    async with launch_app("labyrinth --steps 500") as driver:
        await driver.wait_for_text("Not learned. w says why.")
        assert driver.run.updates == 500
        await driver.press_keys("space")
        await driver.wait_until(lambda: driver.run.updates > 500)


@pytest.mark.parametrize(("key", "text"), [("plus", "5 steps/s"), ("minus", "2 steps/s"), ("5", "100 steps/s")])
async def test_a_speed_key_takes_over_and_zero_hands_back(key, text):
    async with launch_app("labyrinth --paused") as driver:
        await driver.press_keys(key)
        await driver.wait_for_text(text)
        await driver.press_keys("0")
        await driver.wait_for_text("auto")


async def test_the_narration_follows_a_rewind():
    first_arrival = engine.train("labyrinth", episodes=1).updates
    stages = {
        30_000: "Learned.",
        20_000: "back to the start",
        first_arrival: f"at step {first_arrival}",
        9: "Searching",
    }
    async with launch_app("labyrinth --paused") as driver:
        for step, text in stages.items():
            await driver.press_keys("g")
            await driver.submit_text(f"step {step}")
            assert text in driver.read_pane("narration")
