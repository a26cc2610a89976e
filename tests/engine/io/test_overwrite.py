import zipfile
from pathlib import Path

import numpy as np
import pytest

from gridq import engine
from gridq.engine.io.csv_export import format_csv, get_run_rows, get_sweep_rows, is_exportable
from gridq.engine.io.export_names import CURVE_EXPORTS, TABLE_EXPORTS
from gridq.engine.io.overwrite import OutputKind, describe_protected_contents


def write_docx(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("word/document.xml", "<w/>")


FOREIGN_FILES = {
    "thesis.docx": (write_docx, "zip archive"),
    "data.npz": (lambda path: np.savez(path, run=np.arange(3)), "zip archive"),
    "notes.md": ("# Notes\n\nRemember the homework.\n", "text"),
    "photo.png": ("\x89PNG\0\0", "binary data"),
    "roads.csv": ("from,to,weight\nA,B,1.0\nB,C,2.0\n", "a graph"),
    "payoffs.csv": ("1,2,3,4\n5,6,7,8\n", "a payoff grid"),
    "maze.txt": ("S.#\n..G\n", "a labyrinth"),
    "typed.csv": ("row,col,value\n0,0,5\n0,1,7\n", ""),
    "drawing.svg": ("<svg></svg>", "text"),
}


@pytest.mark.parametrize("name", FOREIGN_FILES)
def test_foreign_files_are_protected(name):
    contents, description = FOREIGN_FILES[name]
    contents(name) if callable(contents) else Path(name).write_text(contents)
    original, run = Path(name).read_bytes(), engine.start("cliff")
    assert all(description in describe_protected_contents(name, kind) for kind in OutputKind)
    with pytest.raises(engine.InputError, match=r"would destroy.*force=True"):
        engine.save(name, run)
    assert Path(name).read_bytes() == original
    engine.save(name, run, force=True)
    assert engine.resume(name).run.updates == 0


@pytest.mark.parametrize("world", ["cliff", "large-maze", "inner-peak", "cube", "islands", "tictactoe"])
def test_every_csv_export_is_recognized(world):
    timeline = engine.Timeline(engine.start(world))
    timeline.advance_to(2000)
    names = [name for name in TABLE_EXPORTS | CURVE_EXPORTS if is_exportable(name, timeline.run.problem.world)]
    sweep = engine.sweep(world, {"initial_q": [0, 1]}, 1, steps=10)
    for rows in [get_sweep_rows(sweep), *(get_run_rows(timeline, name) for name in names)]:
        Path("output").write_text(format_csv(rows))
        assert describe_protected_contents("output", OutputKind.CSV) is None
        assert describe_protected_contents("output", OutputKind.RUN) == "a CSV export"


def test_empty_files_and_earlier_runs_are_replaced():
    Path("output").touch()
    for step_count in (1, 2):
        engine.save("output", engine.train("cliff", steps=step_count))
        assert engine.resume("output").run.updates == step_count
    assert describe_protected_contents("output", OutputKind.CSV) == "a saved run"
