import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from gridq import engine
from gridq.engine.experiments.named_inputs import WorldCache
from gridq.engine.formats.ambiguity import AmbiguousFile
from gridq.engine.formats.loader import parse_map
from gridq.engine.formats.writer import format_map
from gridq.engine.io.csv_export import format_csv, get_table_rows
from gridq.engine.training.problem import Problem
from gridq.engine.worlds.grid.tiles import STANDARD_SYMBOLS, get_role


def format_cells(world):
    symbols = np.array([STANDARD_SYMBOLS.get(get_role(tile), "?") for tile in world.tiles.values()])
    return " ".join(map("".join, symbols[world.cells]))


def list_edges(world):
    names = world.vertices
    return sorted(
        (names[tail], names[head], weight) for (tail, head), weight in zip(world.edges, world.weights, strict=True)
    )


def format_notes(world):
    return " ".join(Problem(world).notes)


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("XXXX\nXAOX\nXOBX", "#### #S.# #.G#"),
        ("x o x\ns o e", "#.# S.G"),
        ("XXXXX\nXS  X\nXXX X\nXE  X\nXXXXX", "##### #S..# ###.# #G..# #####"),
        ("S _ _\n_ # G", "S.. .#G"),
        ("201\n003", "S.# ..G"),
        ("3 3\n010\n000\n110", ".#. ... ##."),
        ("*****\n*S G*", "##### #S.G#"),
        ("S*.\n..G", "SH. ..G"),
        ("1201\n1031", "#S.# #.G#"),
        ("2\nS#\n.G", "S# .G"),
        ("2,3\nS#.\n..G", "S#. ..G"),
        ("3 2\nS#.\n..G", "S#. ..G"),
        ("Maze\n2\n3\nS#.\n..G", "S#. ..G"),
        ("2x4\n0100\n0000", ".#.. ...."),
        ("10\n00", "#. .."),
        (",0,1,2\n0,0,1,0\n1,0,0,0", ".#. ..."),
        ("   0  1  2\n0  S  1  0\n1  0  0  G", "S#. ..G"),
        ("0,1,2\nS,#,.\n.,.,G", "S#. ..G"),
        ("S 0 1\n0 0 0\n1 0 G", "S.# ... #.G"),
        ("# 0 0\n0 0 0\n0 1 0", "#.. ... .#."),
        ("#####\n#   #\n# #\n#####", "##### #...# #.### #####"),
        ("#####\n    #\n# #\n#####", "##### ....# #.#.. #####"),
        ("#####\n#   #\n# #  \n#####", "##### #...# #.#.. #####"),
        ("S  \n   \n  G", "S.. ... ..G"),
        ("S##\n   \n##G", "S## ... ##G"),
        ("Goal: get out\nS#.\n..G", "S#. ..G"),
        ("Stage 2\nS#.\n..G", "S#. ..G"),
        ("# # # #\n# S   #\n# # G #", "#### #S.# ##G#"),
        ("o---o---o\n| S | G |\no   o   o\n|       |\no---o---o", "##### #S#G# #.#.# #...# #####"),
        ("Maze\n+  +--+\n|     |\n+--+  +\n|\n+--+--+", "##### #S..# ###.# #..G# #####"),
        ('cell,E,W,N,S\n"(1, 1)",1,0,0,0\n"(1, 2)",0,1,0,0', "##### #...# #####"),
    ],
)
def test_maze_forms(text, cells):
    assert format_cells(parse_map(text)) == cells


@pytest.mark.parametrize("text", ["S _ 8\n# _ -2", "grid = [['S', ' ', +8],\n ['#', ' ', -2]]"])
def test_cs188_exits_pay_on_leaving(text):
    table = engine.solve(parse_map(text), gamma=0.5, step_reward=0)
    assert (table.start_value, table.ambiguous_state) == (pytest.approx(8 * 0.5**2), None)


DIRECTED_GRAPHS = [
    ",A,B,C\nA,0,2,9\nB,0,0,3\nC,0,0,0",
    "Roads\nfrom/to;A;B;C\nA;;2;9\nB;;;3\nC;;;",
    "  A B C\na 0 2 9\nB inf 0 3\nC INF ∞ 0",
    "A,B,C\n0,2,9\n-1,0,3\n-1,-1,0",
    "A,B,C\n,2,9\n,,3\n,,",
    "A: B(2), C(9)\nB: C(3)\nC:",
    "Roads\nA: B 2, C 9\nB: C 3",
    "A -> B 2\nA -> C 9\nB -> C 3",
    "directed\nA B 2\nA C 9\nB C 3",
    "Source,Target,Type,Weight\nA,B,Directed,2\nA,C,Directed,9\nB,C,Directed,3",
    "A: B 2, C 9\nB: C 3\nC: None",
    "A\tB,2\tC,9\nB\tC,3\nC",
    '{"A": {\n"B": 2,\n"C": 9\n},\n"B": {\n"C": 3\n}}',
    "graph = {\n 'A': {'B': 2, 'C': 9},\n 'B': {'C': 3},\n 'C': {},\n}",
    "graph = {\n 'A': [('B', 2), ('C', 9)],\n 'B': [('C', 3)],\n}",
]


@pytest.mark.parametrize("text", DIRECTED_GRAPHS)
def test_directed_graph_forms(text):
    world = parse_map(text, kind="graph")
    assert list_edges(world) == [("A", "B", 2), ("A", "C", 9), ("B", "C", 3)]
    assert (world.vertices, world.default_settings) == (("A", "B", "C"), {"directed": True})


@pytest.mark.parametrize(
    "text",
    [
        "c a path\np edge 3 2\ne 1 2\ne 2 3",
        "1 2 {}\n2 3 {'color': 'red'}",
        "# written by networkx\n1 2\n2 3\n3",
        "1:2\n2:1,3\n3:2",
        "1: 2\n2: 1, 3\n3: 2",
        "%%MatrixMarket matrix coordinate pattern symmetric\n%\n3 3 2\n2 1\n3 2",
        "%%MatrixMarket matrix array real general\n3 3\n0\n1\n0\n1\n0\n1\n0\n1\n0",
        "3\n2\n1 2\n2 3",
        "My path\n1 2\n2 3",
        "2,1,3\n1,2\n3,2",
        "1 -> 2 -> NULL\n2 -> 1 -> 3 -> NULL\n3 -> 2 -> NULL",
        "1: {2}\n2: {1, 3}\n3: {2}",
        ",source,target\n0,1,2\n1,2,3",
        "Source,Target,Type\n1,2,Undirected\n2,3,Undirected",
    ],
)
def test_unweighted_graph_forms(text):
    table = engine.solve(parse_map(text, kind="graph"), start="3", goal="1")
    assert (table.route, table.start_value) == (["3", "2", "1"], -2)


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("0 2 0 9\n2 0 3 0\n0 3 0 1\n9 0 1 0", "--kind graph, --kind payoff"),
        ("0 2 -1 9\n-1 0 3 -1\n-1 -1 0 1\n-1 -1 -1 0", "--kind graph, --kind payoff"),
        ("0 1 0\n1 0 1\n0 1 0", "--kind graph, --kind labyrinth"),
        ("0 2 4\n2 0 3\n4 3 0", "--kind graph, --dialect edge-list, --kind payoff"),
        ("1 2 0 1\n1 0 3 1", "--kind labyrinth, --kind payoff"),
        ("0,1,2,3\n5,1,2,8", "--kind payoff, --dialect header"),
        ("2 2\n-5 6\n7 8", "--kind payoff, --dialect header"),
        ("0 1\n1 2\n2 0\n2 3", "--kind graph, --kind payoff"),
        ("episode,steps,return,epsilon\n1,20,-5,0.5\n2,9,-2,0.4", "--kind payoff"),
        (",dry,wet\ndry,0.9,0.1\nwet,0.5,0.5", "--kind graph, --kind payoff"),
        ("0 0 1 1 0\n0 1 2 1 5\n1 0 2 1 1\n1 1 0 1 0", "--kind mdp, --kind payoff"),
        ("S.F\n..F", "--dialect frozenlake, --dialect start-finish"),
    ],
)
def test_an_ambiguous_file_offers_readings_that_each_open(text, flags):
    with pytest.raises(AmbiguousFile) as error_info:
        parse_map(text)
    readings = error_info.value.readings
    assert ", ".join(reading.flag for reading in readings) == flags
    worlds = [parse_map(text, **{reading.name: reading.value}) for reading in readings]
    assert len({(world.kind, world.dialect, world.shape) for world in worlds}) == len(readings)


@pytest.mark.parametrize("payoffs", [[[3], [100], [101], [110]], [[2, 2], [5, 6], [7, 8]], [[0, 1, 2], [5, 5, 5]]])
def test_saved_payoffs_keep_a_first_row_that_resembles_a_header(payoffs):
    assert parse_map(format_map(engine.payoff_grid(payoffs))).payoffs.tolist() == payoffs


def test_the_front_matter_rules_out_a_kind():
    assert parse_map("+++\nnoise = 0.1\n+++\n0 5\n5 0").kind == "payoff"


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("a,b,c,d\n5,6,7,8", "Line 1, 'a,b,c,d', is read as a heading"),
        ("0 1 2 3\n4 5 6 7", "The first row counts from 0, and is read as payoffs"),
        ("#####\n#   #\n# #\n#####", "Line 3 is a short row"),
        ("+--+--+\n|S  G |\n+--+--+", "two moves cross one cell"),
        ("New York San Jose 9\nOslo Bern 1\nBern Kyiv 2", "is read as a title, not as an edge"),
        ("from,to,line\nA,B,4", "The column 'line' is read as the weight"),
        ("from,to,length,cost\nA,B,4,5", "The column 'cost' is ignored"),
        ("1 1 1 1\n1 0 9 1", "Nearly every cell is 0 or 1"),
        ("Paris Rome five\nOslo Bern 1\nBern Kyiv 2", "is read as a title, not as an edge"),
    ],
)
def test_assumptions_have_a_note(text, note):
    assert note in format_notes(parse_map(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("5 6 7 8\n5 six 7 8", "line 2: no format matches, and the nearest is a payoff grid: 'six'"),
        ("1 2 x 4 5\n5 6 7 8\n5 6 7 8", "line 1: .* 5 cells where others have 4"),
        ("#key#\n#S.G#\n#####", "line 1: .* unknown symbol 'k'"),
        ("S...\n...X", "unknown symbol 'X'"),
        ("5\nS...\n...G", "line 1: the size '5' does not match the 2 rows"),
        ("+--+--+\n|S |  |\n+  +--+\n|    G|", "line 4: .* truncated"),
        ('cell,E,W,N,S\n"(1, 1)",1,0,0,0\n"(1, 2)",0,0,0,0', "line 3: side W is closed here"),
        ('cell,E,W,N,S\n"(1, 1)",0,0,0,0\n"(2, 2)",0,0,0,0', "truncated"),
        ("p edge 3 3\ne 1 2\ne 2 3", "line 1: 3 edges are declared but 2 follow"),
        ("p sp 2 2\na 1 2 1\na 2 3 1", "line 3: 2 vertices are declared"),
        ("3\n5\n0 1 0.5\n1 2 0.5\n2 0 0.5", "line 2: .*5 edges are declared but 3 follow"),
        ("2\n2\nA B 1\nB C 1", "line 1: 2 vertices are declared but the edges name 3"),
        (",A,B,C\nA,0,,0\nB,2,0,3\nC,1,3,0", "line 2: both 0 and empty entries"),
        (",A,B\nA,0,2\nB,2,0\nTotal,2,2", "must be square"),
        (",0,1,2\n0,5,6,\n1,7,8,", "line 2: .* empty cell"),
        ("A B 3 # main road\nB C 4\nC D 1", "line 1: an edge has 3 fields"),
        ("0: 1 4 2 1\n1: 2 1\n2:", "line 1: these numbers could be neighbors, or pairs"),
        ("digraph {\na -> b -> c\nb -> d\nc -> d\n}", "line 1: gridq does not read Graphviz"),
        ("start: A\ngoal: C\nA: B\nB: C", "look like settings"),
        ('{"maze": [[0, 1], [0, 0]], "start": [0, 0]}', "this is no graph"),
        ("0 0 0.5 1 0\n0 0 0.5 0 1\n1 0 1 2 1", "could be a transition table"),
        ("Source,Target,Type\nA,B,Directed\nB,C,Undirected", "line 3: only some edges are Directed"),
        ("X Y 1O\nA B 1\nB C 2", "line 1: '1O' is not a number"),
        ("New York Boston 5\nBoston Salem 1\nSalem Troy 2", "line 1: an edge has 3 fields"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 2\n1 2 5", "truncated"),
        ("%%MatrixMarket matrix coordinate real general\n%\n2 2 1\n1 3 5", "line 4: the matrix cannot be read"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 1,5", "line 3: an entry must be"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 9000000\n1 2 1", "over the limit"),
    ],
)
def test_errors_name_the_line_and_the_cause(text, message):
    with pytest.raises(engine.InputError, match=message):
        parse_map(text)


def test_a_lesson_reads_an_ambiguous_table_as_a_grid():
    Path("square.txt").write_text("0 2 0 9\n2 0 3 0\n0 3 0 1\n9 0 1 0")
    world = WorldCache(Path("lesson.toml")).load_world("square.txt", None, None)
    assert world.payoffs[0].tolist() == [0, 2, 0, 9]
    assert "could also be an adjacency matrix" in format_notes(world)


def test_a_line_that_could_be_an_edge_or_the_counts_is_refused():
    with pytest.raises(engine.InputError, match="line 1: this line could be an edge, or the counts"):
        parse_map("3 2\n1 2\n2 3", kind="graph")


def test_neighbors_may_have_spaces_in_their_names():
    world = parse_map("Troy: New York, Boston\nNew York: Boston\nBoston:")
    assert list_edges(world) == [("New York", "Boston", 1), ("Troy", "Boston", 1), ("Troy", "New York", 1)]


def test_a_symmetric_matrix_has_each_edge_once_and_stays_two_way():
    run = engine.start(parse_map(",A,B,C\nA,0,2,0\nB,2,0,3\nC,0,3,0"), directed=True)
    engine.save("graph.run", run)
    world = engine.resume("graph.run").run.problem.world
    assert world.size_text == "3 vertices, 2 edges"
    assert engine.solve(world, directed=True, start="C", goal="A").start_value == -5


def test_an_array_has_the_same_evidence_as_text():
    np.save("square.npy", [[0, 2, 0, 9], [2, 0, 3, 0], [0, 3, 0, 1], [9, 0, 1, 0]])
    with pytest.raises(AmbiguousFile, match=r"square\.npy"):
        engine.load("square.npy")
    assert engine.solve("square.npy", kind="graph").start_value == -6


def test_an_unreachable_goal_says_whether_gridq_chose_it():
    world = parse_map("A B 1\nC D 1")
    assert "gridq chose the start and the goal" in Problem(world).unreachable_reason
    assert "gridq chose" not in Problem(world, {"start": "A", "goal": "D"}).unreachable_reason
    assert "gridq chose the last free cell" in Problem(parse_map("S#.")).unreachable_reason


def test_names_are_compared_after_normalization():
    composed, decomposed = "caf\N{LATIN SMALL LETTER E WITH ACUTE}", "cafe\N{COMBINING ACUTE ACCENT}"
    graph = parse_map(f"home {decomposed} 1\n{composed} work 2")
    assert graph.vertices == ("home", decomposed, "work")
    assert engine.solve(graph, start=composed).start_value == -2
    table = f"state,action,next_state,reward\nhome,go,{decomposed},1\n{composed},go,work,2"
    cassandra = f"states: {composed}\nactions: go\nT: go : {decomposed} : {decomposed} 1\nR: go : * : * 1"
    assert engine.solve(parse_map(table), start=decomposed).values.tolist() == [3, 2, 0]
    assert engine.solve(parse_map(cassandra), gamma=0.5).start_value == pytest.approx(2)


def test_a_spreadsheet_is_not_called_a_saved_run():
    with zipfile.ZipFile("maze.xlsx", "w") as archive:
        archive.writestr("xl/workbook.xml", "")
    with pytest.raises(engine.InputError, match="such as a spreadsheet; save the sheet as CSV"):
        engine.load("maze.xlsx")


def test_a_dash_reads_standard_input():
    Path("-").write_text("S.G")
    command = [
        sys.executable,
        "-c",
        "from gridq import engine; print(engine.load('-').shape, engine.load('./-').shape)",
    ]
    result = subprocess.run(command, input="\N{BYTE ORDER MARK}S.\r\n.G\r\n".encode(), capture_output=True, check=True)
    assert result.stdout.split() == b"(2, 2) (1, 3)".split()


def test_a_vertex_named_like_a_negative_number_is_exported_unchanged():
    table = engine.solve(engine.graph([("-1", "-1+1", 2)]))
    assert format_csv(get_table_rows(table, "values")).splitlines()[1:] == ["-1,-2.0", "'-1+1,0.0"]
