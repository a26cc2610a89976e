from pathlib import Path

import pytest

from gridq.tui.cli import commands
from gridq.tui.cli.main import main


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("train four-by-three --episodes 5 --view policy --curve error", "Error against exact (RMS)"),
        ("solve four-by-three", "0.958"),
        ("sweep cliff --vary alpha=0.5,1 --episodes 5 --seeds 2 --measure error", "95% confidence"),
    ],
)
def test_each_command_writes_a_plot(command, expected):
    assert main([*command.split(), "--plot", "plot.svg"]) == 0
    assert f">{expected}<" in Path("plot.svg").read_text()


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("train cliff --plot plot.jpg", "must end in .png, .svg or .pdf"),
        ("train cliff --plot missing/plot.png", "cannot write it"),
        ("train cliff --plot notes.pdf", "a PDF that gridq did not write"),
        ("train cliff --plot plot.png --view topology", "view must be one of value, policy"),
        ("train cliff --plot plot.png --state 9,9", "outside the 4x12 grid"),
        ("train cliff --plot plot.png --save plot.png", "two outputs name the same file"),
        ("train cliff --curve error", "add --plot FILE"),
        ("sweep cliff --plot plot.png --measure speed", "measure must be one of"),
    ],
)
def test_a_bad_plot_is_refused_before_training(command, expected, capsys, monkeypatch):
    Path("notes.pdf").write_text("%PDF-1.7")
    monkeypatch.delattr(commands, "Run")
    assert main(command.split()) == 2
    assert expected in capsys.readouterr().err
