from pathlib import Path

import pytest
from drivers import launch_app

from gridq.engine.analysis.frame import Frame, FrameRequest
from gridq.engine.experiments.exercises.questions import Answer
from gridq.engine.experiments.exercises.tasks import ConditionCheck
from gridq.engine.experiments.lesson import list_bundled_lessons, load_lesson
from gridq.tui.controllers.attempts import QuestionAttempt, create_attempt
from gridq.tui.controllers.course_progress import CourseProgress, Outcome
from gridq.tui.rendering.cell_buffer import measure_width
from gridq.tui.rendering.panels import render_panels
from gridq.tui.rendering.scene import ViewState
from gridq.tui.tabs.lesson_text import LessonPage

_SLOW_LESSONS = ("bandits", "policy-iteration", "mc-control", "off-policy", "noise", "n-step", "traces", "dyna")
"""Only their text is laid out here. The engine's tests run them."""
_MAX_LINE_COUNT, _LINE_WIDTH = 7, 76


def list_page_variants(lesson, page_index):
    """Yield the page before its question or task is attempted, and at its longest afterwards."""
    attempt = create_attempt(lesson.steps[page_index]) if page_index < len(lesson.steps) else None
    attempts = {page_index: attempt} if attempt else {}
    yield LessonPage(lesson, page_index, attempts, None, _LINE_WIDTH)
    if isinstance(attempt, QuestionAttempt):
        options = attempt.question.options
        attempt.response = max(options, key=lambda index: len(options[index]), default=1)
        attempt.answer, attempt.outcome = Answer([attempt.response]), Outcome.INCORRECT
    elif attempt:
        attempt.checks, attempt.outcome = [ConditionCheck(True, "")] * len(attempt.task.conditions), Outcome.CORRECT
    yield LessonPage(lesson, page_index, attempts, None, _LINE_WIDTH)


@pytest.mark.parametrize("name", list_bundled_lessons())
def test_each_page_fits_a_small_screen(name):
    lesson = load_lesson(name)
    for page_index in range(len(lesson.steps) + 1):
        for page in list_page_variants(lesson, page_index):
            assert len(page.text.lines) <= _MAX_LINE_COUNT
            assert max(map(measure_width, page.text.lines)) <= _LINE_WIDTH
    for step in [] if name in _SLOW_LESSONS else filter(None, [*(each, each.preview) for each in lesson.steps]):
        frames = [
            Frame.from_progress(progress, FrameRequest(panel.view, shows_exact=panel.shows_exact))
            for panel, progress in zip(step.panels, step.create_results().snapshots, strict=True)
        ]
        states = [ViewState(panel.selected_state, panel.selected_action) for panel in step.panels]
        grid = render_panels(frames, [panel.label for panel in step.panels], states, 80, 13)
        assert all(frame.field for frame in frames)
        assert all((placed.rendering.buffer.characters != " ").any() for placed in grid.panels)


async def test_a_number_is_hidden_until_it_is_answered_and_then_the_run_plays():
    async with launch_app("--lesson one-update", (80, 24)) as driver:
        await driver.press_keys("n", "space", "v", "tab", "enter")
        assert driver.run.updates == 0
        assert "Type a number" in driver.text
        assert "-0.5" not in driver.read_pane("gallery") + driver.read_pane("text")
        await driver.press_keys(*"-12", "backspace", "enter")
        await driver.wait_for_text("✗ You said: -1. Answer: -0.5")
        await driver.wait_until(lambda: "-0.5" in driver.read_pane("update"))
        assert "0 + 0.5 × (-1" in driver.read_pane("text")
        await driver.press_keys("tab")
        await driver.wait_until(lambda: "Q-learning" in driver.read_pane("curve"))
    assert CourseProgress().records["10-one-update"].outcomes == {0: Outcome.INCORRECT}


async def test_a_cell_is_clicked_a_task_is_solved_and_the_course_resumes():
    async with launch_app("--lesson gamma", (80, 24)) as driver:
        assert all(frame.table is None for frame in driver.tab.viewer.frames)
        await driver.click_text("2     1     1")
        await driver.press_keys("enter")
        await driver.wait_for_text("✓ Right: (2,2)")
        await driver.press_keys("enter")
        await driver.wait_for_text("✗ End of the path: (2,2)")
        await driver.click_text("›")
        await driver.press_keys("right")
        await driver.wait_for_text("✓ Solved")
        await driver.press_keys("enter", "enter", "enter", "l")
        await driver.wait_for_text("2 of 2 right")
        assert "1 of 25 finished" in driver.text
        assert driver.tab._find_resumed_path().stem == "17-alpha"
        await driver.press_keys("end", "enter", "down", "enter")
        await driver.wait_for_text("0 of 25 finished")


async def test_choices_a_skipped_task_and_a_figure():
    Path("own.toml").write_text(
        'title = "t"\nquestion = "q"\nnotice = "So."\nmap = "two-corners"\nexact = true\n'
        '[[step]]\ntext = "One."\nask = { text = "?", choices = ["[b]no", "yes"], answer = "yes" }\n'
        '[[step]]\ntext = "Two."\n[step.task]\ntext = "!"\nsettings = ["gamma"]\nsolution = { gamma = 0 }\n'
        'require = [{ measure = "value", equals = -1 }]\n'
        '[[step]]\ntext = "Three."\nfigure = "sb-3.2"\nask = { text = "?", answer = 1 }\n'
    )
    async with launch_app("--lesson own.toml", (80, 24)) as driver:
        await driver.click_text("[b]no")
        await driver.press_keys("b", "enter")
        await driver.wait_for_text("✓ Right: yes")
        await driver.press_keys("enter", "x")
        await driver.wait_for_text("One solution")
        await driver.press_keys("enter")
        assert driver.tab.figures.snapshot is None
        await driver.press_keys("x")
        await driver.wait_for_text("By policy evaluation")
    assert CourseProgress().records == {}


async def test_custom_lesson_file():
    Path("hall.txt").write_text("S...G")
    Path("own.toml").write_text(
        'title = "[b]Hall"\nquestion = "Why?"\nnotice = "So."\n'
        'map = "hall.txt"\n[[step]]\ntext = "Look."\nepisodes = 30\n'
    )
    async with launch_app("--lesson own.toml") as driver:
        assert "[b]Hall" in driver.text
        assert "path: 4 moves ✓" in driver.text
        await driver.press_keys("o")
        await driver.wait_until(lambda: driver.app.tab_name == "Grid" and driver.tab.worker.cursors)
        assert driver.run.episodes == 30


async def test_files_named_like_bundled_ones_do_not_break_the_app():
    for name in ("1", "labyrinth", "bandit"):
        Path(name).write_bytes(b"\xff\x00")
    async with launch_app("--lesson 3") as driver:
        await driver.press_keys("l", "up", "up", "enter")
        await driver.wait_for_text("Ten arms pay")


async def test_a_toast_does_not_cover_the_question():
    async with launch_app("--lesson one-update", (80, 24)) as driver:
        await driver.press_keys("enter")
        await driver.wait_for_text("Type a number")
        toast, question = (driver.app.screen.query_one(selector).region for selector in ("Toast", "#text"))
        assert toast.area
        assert not toast.overlaps(question)


async def test_a_repeated_toast_replaces_the_last():
    async with launch_app("--lesson one-update", (80, 24)) as driver:
        await driver.press_keys("enter", "enter", "enter")
        await driver.wait_for_text("Type a number")
        assert driver.text.count("Type a number") == len(driver.app.screen.query("ToastHolder")) == 1


@pytest.mark.parametrize(
    ("typed", "expected"),
    [("-0,5", "✓ Right"), ("-5e-1", "✓ Right"), ("-1 1/2", "Type a"), ("-50%", "Type a")],
)
async def test_no_character_of_a_typed_number_is_dropped(typed, expected):
    async with launch_app("--lesson one-update", (80, 24)) as driver:
        await driver.press_keys(*typed, "enter")
        await driver.wait_for_text(expected)


async def test_a_long_choice_is_wrapped():
    Path("own.toml").write_text(
        'title = "t"\nquestion = "q"\nnotice = "So."\nmap = "two-corners"\nexact = true\n[[step]]\ntext = "One."\n'
        f'ask = {{ text = "?", choices = ["{"word " * 20}last", "yes"], answer = "yes" }}\n'
    )
    async with launch_app("--lesson own.toml", (80, 24)) as driver:
        await driver.click_text("last")
        await driver.press_keys("enter")
        await driver.wait_for_text("You said: word")


@pytest.mark.parametrize("count", [7, 9])
async def test_the_last_of_many_long_choices_is_visible(count):
    choices = [f"{'word ' * 20}end{index}" for index in range(count)]
    Path("own.toml").write_text(
        'title = "t"\nquestion = "q"\nnotice = "So."\nmap = "two-corners"\nexact = true\n[[step]]\ntext = "One."\n'
        f'ask = {{ text = "?", choices = {choices}, answer = "{choices[0]}" }}\n'
    )
    async with launch_app("--lesson own.toml", (80, 24)) as driver:
        assert f"end{count - 1}" in driver.text
