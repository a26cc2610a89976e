import contextlib
import os

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from gridq import engine
from gridq.engine.formats.ambiguity import AmbiguousFile
from gridq.engine.formats.loader import parse_map
from gridq.engine.formats.registry import FORMATS
from gridq.engine.formats.writer import format_map

# The suite freezes the garbage collector, which hides from hypothesis the references to its own generator.
pytestmark = pytest.mark.filterwarnings("ignore:It looks like `register_random`")
EXAMPLE_COUNT = int(os.environ.get("GRIDQ_EXAMPLE_COUNT", 15))
seeded = settings(max_examples=EXAMPLE_COUNT, derandomize=True, deadline=None, database=None, phases=[Phase.generate])
shapes = array_shapes(min_dims=2, max_dims=2, min_side=2, max_side=5)
separators = st.sampled_from([" ", "\t", ",", ", ", ";"])
layouts = st.tuples(st.sampled_from(["", "Homework sheet 3\n", "\n\n"]), st.sampled_from(["\n", "\n\n"]))


def join_lines(lines, layout):
    preamble, line_end = layout
    return preamble + "".join(line + line_end for line in lines)


def join_cells(table, separator):
    return [separator.join(map(str, row)) for row in table]


def add_labels(table, names=None):
    column_names, row_names = names or range(len(table[0])), names or range(len(table))
    return [["", *column_names], *([name, *row] for name, row in zip(row_names, table, strict=True))]


def read_as(kind, text):
    """Read with no flag. If that asks, `kind` must be offered; any other reading is a silent misread."""
    try:
        world = parse_map(text)
    except AmbiguousFile as error:
        assert kind in [reading.value for reading in error.readings]
        world = parse_map(text, kind=kind)
    assert world.kind == kind
    return world


def list_tiles(world):
    return world.shape, world.map_tiles(repr).tolist()


@seeded
@given(arrays(np.bool_, shapes, fill=st.nothing()), separators, layouts)
def test_a_maze_reads_back_from_each_form(walls, separator, layout):
    codes = walls.astype(int)
    codes[0, :2], codes[-1, -1] = (2, 0), 3
    expected = engine.labyrinth(np.array(list(".#SG"))[codes])
    bordered = np.array(list(" XSE"))[np.pad(codes, 1, constant_values=1)]
    world = read_as("labyrinth", join_lines(join_cells(bordered, ""), layout))
    assert world.wall_mask.tolist() == (bordered == "X").ravel().tolist()
    for symbols in (".#SG", "01SG", "OXAB", ".%se", "-wag", "0123"):
        table = np.array(list(symbols))[codes].tolist()
        size_line = " ".join(map(str, codes.shape))
        forms = [join_cells(table, separator), join_cells(add_labels(table), separator)]
        forms += [join_cells(table, ""), [size_line, *join_cells(table, "")]] * (symbols != "0123")
        for lines in forms:
            world = read_as("labyrinth", join_lines(lines, layout))
            assert list_tiles(world) == list_tiles(expected) == list_tiles(parse_map(format_map(world)))


@seeded
@given(arrays(np.bool_, shapes.map(lambda shape: (2, *shape)), fill=st.nothing()), layouts)
def test_thin_walls_read_back_from_each_form(is_open, layout):
    east, south = is_open
    east[:, -1] = south[-1] = False
    row_count, column_count = east.shape
    drawing, table = ["+--" * column_count + "+"], ["  cell  ,E,W,N,S"]
    for row in range(row_count):
        drawing.append("|" + "".join("   " if side else "  |" for side in east[row]))
        drawing.append("+" + "".join("  +" if side else "--+" for side in south[row]))
    for column, row in np.ndindex(column_count, row_count):
        sides = east[row, column], east[row, column - 1], south[row - 1, column], south[row, column]
        table.append(f'"({row + 1}, {column + 1})",' + ",".join(str(int(side)) for side in sides))
    for lines in (drawing, [line.replace("+", "o") for line in drawing], table):
        world = read_as("labyrinth", join_lines(lines, layout))
        is_free = ~world.wall_mask.reshape(world.shape)
        assert (is_free[1::2, 2::2].tolist(), is_free[2::2, 1::2].tolist()) == (east.tolist(), south.tolist())
        assert list_tiles(parse_map(format_map(world))) == list_tiles(world)


@seeded
@given(arrays(object, shapes, elements=st.sampled_from(["_", "#", "-1", "+1", "10", "0.5"])), separators, layouts)
def test_a_cs188_grid_reads_back(cells, separator, layout):
    cells[0, :2], cells[-1, -1] = ("S", "_"), "5"
    world = read_as("labyrinth", join_lines(join_cells(cells, separator), layout))
    rewards = [None if cell in "_#S" else float(cell) for cell in cells.ravel()]
    assert world.map_tiles(lambda tile: tile.reward).tolist() == rewards
    assert world.wall_mask.tolist() == (cells == "#").ravel().tolist()
    assert list_tiles(parse_map(format_map(world))) == list_tiles(world)


@seeded
@given(arrays(object, shapes, elements=st.sampled_from([0, 1, 2, 3, -1, 2.5, 100])), separators, layouts)
def test_a_payoff_grid_reads_back_from_each_form(payoffs, separator, layout):
    payoffs[-1, 0] = 7
    table = payoffs.tolist()
    for lines in (join_cells(table, separator), join_cells(add_labels(table), separator), [str(table)]):
        world = read_as("payoff", join_lines(lines, layout))
        assert world.payoffs.tolist() == parse_map(format_map(world)).payoffs.tolist() == table


@seeded
@given(arrays(int, st.integers(4, 6).map(lambda size: (size, size)), elements=st.integers(0, 9)), separators, layouts)
def test_a_graph_reads_back_from_each_form(weights, separator, layout):
    size = len(weights)
    weights[range(size - 1), range(1, size)] += 2  # A path through every vertex.
    np.fill_diagonal(weights, 0)
    edges = [(tail + 1, head + 1, int(weights[tail, head])) for tail, head in np.argwhere(weights).tolist()]
    names = "ABCDEF"[:size]
    neighbors = {vertex: [edge[1:] for edge in edges if edge[0] == vertex] for vertex in range(1, size + 1)}
    numbered_forms = [
        join_cells(edges, separator),
        join_cells([("From", "To", "Cost"), *edges], separator),
        [str(size), str(len(edges)), *join_cells(edges, " ")],
        [f"p sp {size} {len(edges)}", *(f"a {line}" for line in join_cells(edges, " "))],
        ["%%MatrixMarket matrix coordinate real general", f"{size} {size} {len(edges)}", *join_cells(edges, " ")],
        [f"graph = { {vertex: dict(pairs) for vertex, pairs in neighbors.items()} }"],
        [f"{tail} {head} {{'weight': {weight}}}" for tail, head, weight in edges],
        ["\t".join([str(vertex), *join_cells(pairs, ",")]) for vertex, pairs in neighbors.items()],
        [f"{vertex}: " + ", ".join(f"{head}({cost})" for head, cost in pairs) for vertex, pairs in neighbors.items()],
    ]
    forms = [(lines, "123456") for lines in numbered_forms]
    for marker in ("0", "-1", "inf", "" if separator.strip() else "-"):
        table = [[weight or marker for weight in row] for row in weights.tolist()]
        forms.append((join_cells(add_labels(table, names), separator), names))
        forms += [(join_cells(table, separator), "012345")] * (marker != "")
    for lines, vertices in forms:
        world, actual = read_as("graph", join_lines(lines, layout)), np.zeros_like(weights)
        indices = np.array([vertices.index(name) for name in world.vertices])
        actual[*indices[world.edges.T]] = world.weights
        assert (actual + actual.T * world.is_symmetric).tolist() == weights.tolist()


FRAGMENTS = [
    *"0123-.,;:#%_|+SGXOA[](){}'\"\t é∞²",
    *["\n"] * 8,
    *("-1", "inf", "1e999", "9" * 30, "->", "+--+--+\n", "|  |  |\n", "+++\n", "0 1 2\n", ",A,B\n", "A,0,1\n", "A: B"),
    *("p edge 2 1\n", "e 1 2\n", "cell,E,W,N,S\n", '"(1, 1)",0,0,0,0\n', "A B {}\n", "from,to\n", "2 2 1\n", "1 2 1\n"),
    *("%%MatrixMarket matrix coordinate real general\n", "type octile\nheight 1\nwidth 1\nmap\n", "numStates 1\n"),
    *("states: 1\nactions: 1\n", "T: 0\n", "state,action,next_state,reward\n"),
]


@settings(seeded, max_examples=8 * EXAMPLE_COUNT)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=20).map("".join) | st.text(), st.sampled_from(list(FORMATS)))
def test_arbitrary_text_gives_a_world_or_an_input_error(text, dialect):
    for options in ({}, {"dialect": dialect}, {"kind": FORMATS[dialect].kind}):
        with contextlib.suppress(engine.InputError):
            assert min(parse_map(text, **options).shape) > 0
