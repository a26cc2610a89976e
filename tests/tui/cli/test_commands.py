import csv
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from drivers import Terminal, get_executable

from gridq import engine
from gridq.tui import launch
from gridq.tui.cli.main import main


@pytest.fixture
def gridq(capsys):
    def run(command, status=0):
        assert main(command.split()) == status
        return capsys.readouterr()

    return run


@pytest.fixture
def document(gridq):
    def reject_constant(constant):
        raise AssertionError(constant)

    return lambda command: json.loads(gridq(f"{command} --json").out, parse_constant=reject_constant)


@pytest.mark.parametrize("command", ["train", "solve"])
def test_a_grid_as_json(document, command):
    Path("m.txt").write_text("S.#.\n#G#.")
    result = document(f"{command} m.txt --blocked forbid")
    assert result["values"][0][:3] == [0, 1, None]
    assert result["q"][0][0] == [None, 0, None, None]
    assert (result["path"], result["path_end"], result["path_return"]) == ([[0, 0], [0, 1], [1, 1]], "goal", 0)
    assert (result["actions"], result["settings"]["gamma"]) == (["down", "right", "up", "left"], 1)
    assert result["stranded"] == [[0, 3], [1, 3]]
    assert {"updates", "episodes", "seconds", "start_value"} <= result.keys()


def test_graphs_and_payoffs_as_json(document):
    graph = document("train four-vertices")
    assert (graph["values"], graph["q"]["A"]) == ({"A": -3, "B": -2, "C": -1, "D": 0}, {"B": -3, "C": -4})
    assert document("solve inner-peak")["topology"] == [[10] * 5] * 5


def test_the_summary_draws_the_path(gridq):
    Path("m.txt").write_text("00\n10")
    lines = gridq("train m.txt").out.splitlines()
    assert [line.split() for line in lines[3:5]] == [["S", "━▼"], ["███", "G"]]
    assert "No goal is marked" in lines[2]


def test_nonconvergence_is_reported_with_its_cause(gridq):
    assert "Not learned" in gridq("train labyrinth --steps 50").out
    output = gridq("train labyrinth --steps 50 --json")
    assert "never reached" in output.err
    assert json.loads(output.out)["learned"] is False


def test_show_rounds_to_decimals(gridq):
    assert "-14.0  -20.0  -22.0" in gridq("solve two-corners --policy random --show values --decimals 1").out
    assert "1.741" in gridq("solve inner-peak --show q --decimals 3").out


def test_the_first_budget_reached_ends_the_run(document):
    assert document("train labyrinth --steps 100 --episodes 5")["updates"] == 100
    assert document("train labyrinth --steps 1e9 --episodes 5")["episodes"] == 5


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train labyrynth", "labyrynth: no such file or bundled map; did you mean labyrinth?"),
        ("train ragged.txt", "ragged.txt, line 2: "),
        ("train shut.txt", "walled off"),
        ("solve shut.txt", "walled off"),
        ("train cliff --gama 1", "did you mean --gamma?"),
        ("train cliff --vary alpha=1", "--vary; see gridq train --help"),
        ("train cliff --gamma 2", "gamma must be a number in [0, 1], got '2'"),
        ("train cliff --steps -5", "steps must be"),
        ("train cliff --algo mc --epsilon 0.5", "does not apply to Monte Carlo"),
        ("train islands --noise 0.1", "does not apply to a graph"),
        ("train labyrinth --hole-reward -5", "no hole"),
        ("train islands --start port", "did you mean Port?"),
        ("train labyrinth --start 1,0", "is a wall"),
        ("train labyrinth --show topology", "only a payoff grid"),
        ("solve open-10x10 --endless", "no finite answer"),
        ("train cliff --steps 1e17 --save nowhere/run", "cannot write"),
        ("train shut.txt --save shut.txt", "shut.txt"),
        ("train --resume shut.txt", "not a run"),
        ("train", "MAP"),
        ("sweep cliff --vary alpha", "alpha=0.1,0.5"),
        ("tictactoe --board XX", "nine"),
        ("maze 5 5 -o shut.txt", "--force"),
        ("maze 5000 5000", "4,000,000"),
    ],
)
def test_invalid_input_is_one_line(gridq, command, cause):
    Path("ragged.txt").write_text("S..\n.\n..G")
    Path("shut.txt").write_text("S#G")
    output = gridq(command, status=2)
    assert cause in output.err
    assert (output.out, output.err.count("\n")) == ("", 1)
    assert Path("shut.txt").read_text() == "S#G"


def test_outputs_never_overwrite_a_map(gridq):
    Path("m.txt").write_text("S.G")
    for command in ("train m.txt --save ./m.txt", "train cliff --save m.txt", "solve cliff --export q m.txt"):
        assert "would destroy" in gridq(command, status=2).err
    for _ in range(2):
        gridq("train m.txt --save run --export q q.csv")


@pytest.mark.parametrize(
    "command", ["train cliff --save", "solve cliff --export q", "sweep cliff --csv", "tictactoe --save", "maze -o"]
)
def test_replacing_a_foreign_file_requires_force(gridq, command):
    Path("notes.md").write_text("# Notes")
    assert "add --force" in gridq(f"{command} notes.md", status=2).err
    assert Path("notes.md").read_text() == "# Notes"
    gridq(f"{command} notes.md --force")
    assert not Path("notes.md").read_bytes().startswith(b"# Notes")


@pytest.mark.parametrize(("mode", "expected_start"), [("a", "earlier\nrow,col,down"), ("w", "row,col,down")])
def test_export_to_redirected_stdout(mode, expected_start):
    Path("log").write_text("earlier\n")
    with Path("log").open(mode) as log:
        arguments = ["solve", "cliff", "--export", "q", "/dev/stdout", "--json"]
        subprocess.run([get_executable("gridq"), *arguments], stdout=log, check=True)
    assert Path("log").read_text().startswith(expected_start)
    assert json.loads(Path("log").read_text().splitlines()[-1])["path_end"] == "goal"


def test_hangup_saves_the_run():
    arguments = ["train", "labyrinth", "--steps", "1e13", "--save", "run", "--export", "q", "q.csv"]
    with Terminal(get_executable("gridq"), *arguments) as terminal:
        terminal.wait_for_text("updates")
        terminal.hang_up()
        terminal.process.wait(60)
    assert engine.resume("run").run.updates > 0
    assert Path("q.csv").read_text().startswith("row,col")


def test_a_leading_tilde_can_be_part_of_a_file_name(gridq):
    Path("~maze.txt").write_text("S.G")
    gridq("train ~maze.txt --save ~run --export q ~q.csv")
    gridq("train --resume ~run")
    assert Path("~q.csv").exists()
    assert "no such file" in gridq("solve ~absent.txt", status=2).err


def test_the_paths_origin_does_not_change_training(document):
    assert document("train cliff --path-from 3,5")["q"] == document("train cliff")["q"]


def test_resuming_without_the_map(document):
    Path("m.txt").write_text("S...\n.#..\n...G")
    uninterrupted = document("train m.txt --noise 0.2 --steps 999")
    document("train m.txt --noise 0.2 --steps 444 --save half")
    Path("m.txt").unlink()
    resumed = document("train --resume half --steps 999")
    assert resumed | {"seconds": 0} == uninterrupted | {"seconds": 0}


def test_tictactoe_command(document):
    result = document("tictactoe --board XX..O.... --save agent")
    assert result["unbeatable"] == {"first": True, "second": True}
    assert result["win_rate"]["first"] >= 0.99
    assert (len(result["q"]), result["move"], result["q"]["XX..O...."][:2]) == (4520, 2, [None, None])
    assert document("tictactoe --resume agent")["q"] == result["q"]
    assert document("tictactoe --games 100")["unbeatable"] == {"first": False, "second": False}


def test_sweep_csv(gridq):
    gridq("sweep four-rooms --vary alpha=0.1,1 --vary noise=0,0.1 --seeds 3 --episodes 200 --csv out.csv")
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert len(rows) == 12
    assert list(rows[0])[:4] == ["alpha", "noise", "seed", "arrived"]
    assert (rows[6]["alpha"], rows[6]["path_moves"], rows[6]["best_moves"]) == ("1.0", "20", "20")


def test_a_sweep_omits_the_size_of_a_world_if_it_varies(gridq):
    assert "arms" not in gridq("sweep bandit --vary arm_count=2,3 --steps 5 --seeds 1").out
    assert "10 arms" in gridq("sweep bandit --vary epsilon=0,1 --steps 5 --seeds 1").out


def test_ctrl_c_saves_what_was_learned():
    with Terminal(get_executable("gridq"), "train", "labyrinth", "--steps", "1e15", "--save", "cut") as terminal:
        terminal.wait_for_text("updates")
        terminal.process.send_signal(signal.SIGINT)
        assert terminal.wait_for_exit() == 130
    run = engine.resume("cut").run
    assert run.table.action_values.tolist() == engine.train("labyrinth", steps=run.updates).table.action_values.tolist()


def test_without_a_terminal_the_app_points_to_train(capsys):
    assert launch.main(["labyrinth"]) == 2
    assert "gridq train labyrinth" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("from gridq import engine; engine.train('cliff'); engine.sweep('cliff', {}, 1)", ["textual", "rich"]),
        ("from gridq.tui.cli.main import main; main(['train', 'cliff']); main(['solve', 'cliff'])", ["textual"]),
        (
            "from gridq.tui import launch, app; "
            "app.GridqApp(launch.load_options(launch.create_parser().parse_args(['cliff'])))",
            ["numba"],
        ),
    ],
)
def test_commands_import_only_what_they_need(code, absent):
    check = f"; import sys; sys.exit(any(name in sys.modules for name in {absent}))"
    assert subprocess.run([sys.executable, "-c", code + check], capture_output=True).returncode == 0


def test_commands_run_without_a_writable_directory():
    code = "import os, tempfile; tempfile.TemporaryFile = lambda **_: os.rmdir(os.devnull); from gridq import engine; "
    code += "print(engine.solve('cliff').start_value)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "-13.0\n"


@pytest.mark.parametrize("command", ["gridq", "gridq-tui"])
def test_help_and_version(command):
    def get_output(flag):
        return subprocess.check_output([get_executable(command), flag], text=True, env=os.environ | {"NO_COLOR": "1"})

    help_text = get_output("--help")
    assert "examples:" in help_text
    assert help_text.splitlines()[1] == ""  # The usage is one line.
    assert get_output("--version").startswith("gridq 0.")


def test_a_summary_names_the_settings_of_the_exploration_rule(gridq):
    assert "gamma 1, ucb_c 3, seed 0" in gridq("train bandit --ucb-c 3 --steps 10").out


def test_a_prediction_does_not_call_its_greedy_actions_best(gridq):
    output = gridq("train student --algo policy-evaluation").out
    assert "Greedy actions" in output
    assert "Best actions" not in output
