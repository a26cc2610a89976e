"""Questions and tasks on a corridor whose exact values are known: at gamma 0.5, V is 0.25, 0.5 and 1."""

import re
from pathlib import Path

import pytest

from gridq import engine
from gridq.engine.experiments.exercises.quantities import MEASURE_NAMES
from gridq.engine.experiments.exercises.tasks import parse_changes
from gridq.engine.experiments.lesson import load_lesson

HEADER = 'title = "t"\nquestion = "q"\nnotice = "n"\n'
SETTINGS = 'map = "hall.txt"\ngamma = 0.5\nstep_reward = 0\nexact = true\n'
TASK = 'settings = ["gamma"]\nsolution = { gamma = 1 }\n'


def load_step(text, settings=SETTINGS):
    Path("hall.txt").write_text("S..G")
    Path("own.toml").write_text(f'{HEADER}{settings}[[step]]\ntext = "x"\n{text}')
    return load_lesson("own.toml").steps[0]


def load_question(text, step_text=""):
    step = load_step(f'{step_text}\n[step.ask]\ntext = "?"\n{text}')
    return step.question, step.question.compute_answer(step.create_results())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('answer = { measure = "value" }', "0.25"),
        ('answer = { measure = "value", state = "0,2", action = "left" }', "0.25"),
        ('answer = { measure = "advantage", state = [0, 2], action = "left" }', "-0.75"),
        ('answer = { measure = "path_moves" }', "3"),
        ('pick = "cell"\nanswer = { measure = "path_end" }', "(0,3)"),
        ('pick = "cell"\nanswer = { largest = "value" }', "(0,2)"),
        ('pick = "cell"\nanswer = "0,1"', "(0,1)"),
        ('pick = "action"\nanswer = { largest = "value" }', "right"),
        ('pick = "action"\nanswer = { smallest = "value" }', "down or up or left"),
        ('choices = ["1", "2"]\nanswer = 2', "2"),
    ],
)
def test_answers(text, expected):
    question, answer = load_question(text)
    assert question.format_answer(answer) == expected


def test_a_run_is_picked_by_its_measure():
    question, answer = load_question(
        'pick = "run"\nanswer = { largest = "start_value" }', "run = [{}, { gamma = 0.9 }]"
    )
    assert question.format_answer(answer) == "gamma 0.9"
    assert (answer.accepts_response(0), answer.accepts_response(1)) == (False, True)


@pytest.mark.parametrize(
    ("tolerance", "inside", "outside"),
    [("", 0.251, 0.252), ("tolerance = 0.05", 0.3, 0.31), ("tolerance = 0", 0.25, 0.2501)],
)
def test_a_number_is_accepted_within_its_tolerance(tolerance, inside, outside):
    _, answer = load_question(f'answer = {{ measure = "value" }}\n{tolerance}')
    assert (answer.accepts_response(inside), answer.accepts_response(outside)) == (True, False)


def test_an_undefined_measure_is_an_input_error():
    with pytest.raises(engine.InputError, match="update has no finite value"):
        load_question('answer = { measure = "update" }', "exact = false\nsteps = 0")


def test_a_task_reports_each_condition_and_allows_only_its_settings():
    step = load_step(f'[step.task]\ntext = "!"\n{TASK}require = [{{ measure = "start_value", at_least = 0.81 }}]')
    assert step.task.check_results(step.create_results()) == [(False, "Start value: 0.25 (needs at least 0.81)")]
    assert step.task.check_results(step.apply_changes(parse_changes("gamma=0.9")).create_results())[0].is_satisfied
    with pytest.raises(engine.InputError, match="allows changing gamma, not noise"):
        step.apply_changes(parse_changes("noise=0.1"))
    with pytest.raises(engine.InputError, match="needs one value"):
        parse_changes("gamma=0.1,0.2")


def test_a_figure_needs_no_map():
    step = load_step('figure = { name = "sb-2.2", seeds = 3, epsilon = [0, 0.5] }', settings="")
    plan = step.figure.load_plan()
    assert (plan.seed_count, len(plan.panels[0].series)) == (3, 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ask = 1", "ask must be a table"),
        ('ask = { text = "?" }', "step 1: ask: answer is missing"),
        ('ask = { text = "?", answer = "1 + 1" }', "answer must be a finite number"),
        ('ask = { text = "?", answer = nan }', "answer must be a finite number"),
        ('ask = { text = "?", answer = 1, tolerance = -1 }', "tolerance must be non-negative"),
        ('ask = { text = "?", answer = { measure = "valeu" } }', "did you mean value"),
        ('ask = { text = "?", answer = { measure = "error" } }', "an exact table has no error"),
        ('ask = { text = "?", answer = { measure = "value", run = 2 } }', r"run must be an integer in \[1, 1\]"),
        ('ask = { text = "?", answer = { measure = "top", state = "0,0" } }', "takes no state"),
        ('ask = { text = "?", answer = { largest = "value" } }', "cannot answer a question that asks for a number"),
        ('ask = { text = "?", pick = "run", answer = { largest = "value" } }', "at least two runs"),
        ('ask = { text = "?", choices = ["a", "b"], answer = "c" }', "answer must be one of"),
        ('ask = { text = "?", answer = 1, before = { stpes = 1 } }', "did you mean steps"),
        ('exact = false\nask = { text = "?", answer = { measure = "error" } }', "needs a budget"),
        ('figure = "sb-2.22"', "figure: .*did you mean sb-2.2"),
        ('figure = "sb-2.2"\nask = { text = "?", answer = { measure = "value" } }', "no runs to measure"),
        ("ask = {}\ntask = {}", "ask or task, not both"),
        (f'[step.task]\ntext = "!"\n{TASK}', "task: require is missing"),
        (f'[step.task]\ntext = "!"\n{TASK}require = [{{ measure = "top" }}]', "exactly one of at_least"),
        (f'[step.task]\ntext = "!"\n{TASK}require = [{{ measure = "path_end", at_most = 1 }}]', "needs equals"),
    ],
)
def test_invalid_exercises(text, cause):
    with pytest.raises(engine.InputError, match=cause):
        load_step(text)


def test_the_documented_question_and_task():
    page = (Path(__file__).parents[3] / "docs" / "lessons.md").read_text()
    examples = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)[1:]
    Path("own.toml").write_text(f'{HEADER}map = "open-10x10"\nalpha = 0.5\n{"".join(examples)}')
    asking, setting = load_lesson("own.toml").steps
    assert asking.question.compute_answer(asking.create_results()).values == [-0.5]
    steps = setting, setting.apply_changes(setting.task.solution)
    assert [step.task.check_results(step.create_results())[0].is_satisfied for step in steps] == [False, True]
    assert [name for name in MEASURE_NAMES if f"`{name}`" not in page] == []
