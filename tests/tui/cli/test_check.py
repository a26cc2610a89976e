import csv
import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from support import read_code_blocks

from gridq import engine
from gridq.tui import launch
from gridq.tui.cli.main import main

WRONG_SOURCE = read_code_blocks("check.md", "python")[0]
CORRECT_SOURCE = WRONG_SOURCE.replace("context.gamma *", "context.gamma * (not transition.terminated) *")


def open_app_run(command):
    options = launch.load_options(launch.create_parser().parse_args(shlex.split(command)[1:]))
    assert options.is_paused
    return options.timeline.run


def test_the_manual_shows_the_real_output(capsys):
    Path("my_agent.py").write_text(WRONG_SOURCE)
    command, expected = read_code_blocks("check.md", "console")[0].split("\n", 1)
    assert main(command.split()[2:]) == 1
    assert capsys.readouterr().out.split() == expected.split()


@pytest.mark.parametrize("source", [WRONG_SOURCE, CORRECT_SOURCE.replace("context.gamma", "0.85")])
def test_the_command_opens_the_wrong_step(source):
    Path("my agent.py").write_text(source)
    result = engine.check_learner("my agent.py", "q")
    run = open_app_run(result.command)
    assert (run.updates, run.state.learner.writes[0].new_value) == (result.step, result.written)


def test_a_file_that_misbehaves_spoils_no_other(capfd):
    statements = {
        "correct": ("print('noise')", None),
        "prints": ("while True: print('noise')", "timeout"),
        "exits": ("raise SystemExit(0)", "error"),
        "reads": ("input()", "error"),
        "crashes": ("import os; os.abort()", "error"),
        "allocates": ("bytes(1 << 29)", "error"),
    }
    for name, (statement, _) in statements.items():
        Path(f"{name}.py").write_text(f"{CORRECT_SOURCE}\n{statement}\n")
    files = [f"{name}.py" for name in statements]
    options = ["--against", "q", "--timeout", "0.7", "--memory", "200", "--json", "--csv", "grades.csv"]
    assert main(["check", *files, *options]) == 1
    results = json.loads(capfd.readouterr().out)["results"]
    assert [each["mistake"] for each in results] == [mistake for _, mistake in statements.values()]
    rows = list(csv.DictReader(Path("grades.csv").read_text().splitlines()))
    assert [(row["file"], row["passed"]) for row in rows] == [(file, str(file == "correct.py")) for file in files]


def test_a_table_is_checked_and_opened(capsys):
    q = engine.solve("cliff", gamma=0.9).q
    np.save("q.npy", q)
    for _ in range(2):  # Its own CSV may be replaced.
        assert main(["check", "q.npy", "--against", "cliff", "--gamma", "0.9", "--json", "--csv", "grades.csv"]) == 0
        (result,) = json.loads(capsys.readouterr().out)["results"]
    assert result["reachable_states"] == 13
    assert open_app_run(result["command"]).table.q[3, 0].tolist() == q[3, 0].tolist()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.py --against q", "missing.py"),
        ("a.py a.csv --against q", "not both"),
        ("a.py --against q --gamma 0.5", "only to tables"),
        ("a.py --against q --csv a.py --force", "is an input"),
        ("a.csv --against q", "against a map"),
    ],
)
def test_invalid_input(capsys, arguments, message):
    Path("a.py").write_text(CORRECT_SOURCE)
    Path("a.csv").write_text("0\n")
    assert main(["check", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
