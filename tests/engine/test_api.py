import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from gridq import engine

UNIT_CHAIN = engine.graph([("A", "B", 1), ("B", "C", 1)])


@pytest.mark.parametrize("cells", ["S..\n..G", ["S..", "..G"], [list("S.."), list("..G")], np.zeros((2, 3), int)])
def test_labyrinth_argument_forms(cells):
    assert engine.solve(engine.labyrinth(cells)).path.moves == 3


@pytest.mark.parametrize(
    "edges", [[("A", "B"), ("B", "C")], zip("AB", "BC", strict=True), zip("AB", "BC", np.ones(2), strict=True)]
)
def test_graph_argument_forms(edges):
    table = engine.solve(engine.graph(edges))
    assert (table.route, table.start_value) == (["A", "B", "C"], engine.solve(UNIT_CHAIN).start_value)


def test_numpy_integers_and_integral_floats_are_counts():
    maze = engine.random_maze(np.int64(5), np.uint8(7), np.int64(3))
    assert np.array_equal(maze.cells, engine.random_maze(5, 7, 3).cells)
    run = engine.start(maze, seed=np.int64(1))
    run.step(np.uint8(200))
    run.step(np.uint8(200))
    assert run.updates == 400
    run.advance_to(1e3)
    timeline = engine.Timeline(engine.start(maze, seed=1))
    timeline.advance_to(np.int32(2000))
    timeline.go_to(1e3)
    assert np.array_equal(timeline.run.table.q, run.table.q, equal_nan=True)


def test_sweep_argument_forms():
    expected = engine.sweep("cliff", {"alpha": [0.5], "episodes": [100]}, 4).rows
    assert engine.sweep("cliff", {"alpha": 0.5, "episodes": "100"}, np.int64(4)).rows == expected
    study = engine.sweep("cliff", {"alpha": np.array([0.5]), "episodes": [100]}, seeds=[3, 1])
    assert study.rows == [expected[1], expected[3]]
    assert study.column("mean_return").ravel().tolist() == [row["mean_return"] for row in study.rows]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: engine.labyrinth([[0, 0], [0]]), "rows of equal length"),
        (lambda: engine.payoff_grid("abc"), "array of numbers"),
        (lambda: engine.graph([("A",)]), "edge 0 must be"),
        (lambda: engine.graph(["AB"]), "edge 0 must be"),
        (lambda: engine.graph([("A", "B", 1), ("B", "C", "far")]), "weight of edge 1"),
        (lambda: engine.graph(5), "edges must be"),
        (lambda: engine.random_maze(5.5, 5), "rows must be"),
        (lambda: engine.train(5), "name of a file"),
        (lambda: engine.save(engine.start("cliff"), "run"), "a path, then a Run"),
        (lambda: engine.solve("cliff", algo="td"), "policy random"),
        (lambda: engine.sweep("cliff", ["alpha"]), "vary must map"),
        (lambda: engine.sweep("cliff", {}, seeds=-1), "seeds must be"),
        (lambda: engine.sweep("cliff", {}, 1, steps=1).means("return"), "one of arrived.*mean_return"),
        (lambda: engine.tictactoe(1).referee.unbeatable("X"), "first or second"),
        (lambda: engine.tictactoe(1).referee.find_losing_game("X"), "first or second"),
        (lambda: engine.start("cliff").step(-1), "count must be"),
        (lambda: engine.start("cliff").advance_to(), "updates or episodes"),
        (lambda: engine.Timeline(engine.start("cliff")).go_to(), "updates or episodes"),
        (lambda: engine.start("cliff", endless=True, max_steps=0).advance_to(episodes=1), "no episode ends"),
    ],
)
def test_invalid_arguments_raise_input_error(call, message):
    with pytest.raises(engine.InputError, match=message):
        call()


def test_a_damaged_npy_header_raises_input_error():
    np.save("grid.npy", np.ones((2, 2)))
    Path("grid.npy").write_bytes(Path("grid.npy").read_bytes().replace(b"}", b"("))
    with pytest.raises(engine.InputError, match="not a complete"):
        engine.load("grid.npy")


def test_sigint_interrupts_a_long_call():
    code = "from gridq import engine; import signal; run = engine.start('cliff'); run.step(); "
    code += "signal.signal(signal.SIGALRM, signal.default_int_handler); signal.alarm(1); run.advance_to(10**15)"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=90, check=False)
    assert result.returncode == -signal.SIGINT
