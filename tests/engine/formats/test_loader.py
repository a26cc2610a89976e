import io

import numpy as np
import pytest

from gridq import engine
from gridq.engine.formats.loader import list_bundled_maps

WALLS = np.array([[0, 0, 1, 0], [1, 0, 0, 0], [0, 0, 1, 0]])


PAYOFFS = np.array([[1.5, -2, 3, 4], [0, 1000.25, 6, 7]])


def join_cells(table, separator):
    return "\n".join(separator.join(f"{cell:g}" for cell in row) for row in table) + "\n"


def format_savetxt(table, **options):
    np.savetxt(text := io.StringIO(), table, **options)
    return text.getvalue()


def list_variants(table):
    space_separated = join_cells(table, " ")
    return {
        "spaces": space_separated,
        "aligned": join_cells(table, "   ").replace("\n", "  \n  "),
        "tabs": join_cells(table, "\t"),
        "commas": join_cells(table, ","),
        "comma and space": join_cells(table, ", "),
        "semicolons": join_cells(table, ";"),
        "decimal commas": join_cells(table, ";").replace(".", ","),
        "quoted": "\n".join(",".join(f'"{cell:g}"' for cell in row) for row in table),
        "spreadsheet": ",,,,\nMy grid,,,,\n" + join_cells(table, ",").replace("\n", ",\n") + ",,,,\n",
        "column names": "a,b,c,d\n" + join_cells(table, ","),
        "windows": "\N{BYTE ORDER MARK}" + space_separated.replace("\n", "\r\n"),
        "blank rows": "\n\n" + space_separated.replace("\n", "\n\n"),
        "fenced": f"```text\n{space_separated}```\n",
        "title": "Homework 3\n" + space_separated,
        "two titles": "Test\nby a student, in 2027\n\n" + space_separated,
        "size line": f"{len(table)} 4\n" + space_separated,
        "savetxt": format_savetxt(table, header="week 2\nx y z", footer="the end"),
        "list": str(table.tolist()),
        "assigned list": "grid = [  # rows\n" + "".join(f"    {row},\n" for row in table.tolist()) + "]\n",
        "printed array": str(table),
        "array": f"np.array({table.tolist()}, dtype=float)",
    }


MAZES = list_variants(WALLS) | {
    "packed": join_cells(WALLS, ""),
    "packed title": "Maze\n" + join_cells(WALLS, ""),
    "marked": "S 0 1 0\n1 0 0 0\n0 0 1 G",
    "characters": "S.#.\n#...\n..#G",
    "spaced characters": "S . # .\n# . . .\n. . # G",
    "lower case": "s.#.\n#...\n..#g",
    "commented": "# My maze\nS.#.\n#...\n..#G",
    "indented": "    S.#.\n    #...\n    ..#G\n",
    "percent": "S.%.\n%...\n..%E",
    "blocks": "A █ \n█   \n  █B",
    "trimmed": "a #\n#\n  #b",
    "finish": "S,0,1,0\n1,0,0,0\n0,0,1,F",
    "lake": "SF#F\n#FFF\nFF#G",
    "simple_rl": "a-w-\nw---\n--wg",
    "pacman": "P % \n%o G\n  %.",
    "moving ai": "type octile\nheight 3\nwidth 4\nmap\n.G@.\nT.S.\n..W.\n",
    "strings": "maze = [\n 'S.#.',\n '#...',\n '..#G',\n]",
    "symbols": str([list("S.#."), list("#..."), list("..#G")]),
}


@pytest.fixture
def load(tmp_path):
    def load_content(content, name="map.txt", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return engine.load(path, **options)

    return load_content


def encode_npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@pytest.mark.parametrize("variant", MAZES)
def test_one_maze_in_every_form(load, variant):
    world = load(MAZES[variant])
    assert world.wall_mask.reshape(world.shape).tolist() == WALLS.tolist()
    assert engine.solve(world).route == [(0, 0), (0, 1), (1, 1), (1, 2), (1, 3), (2, 3)]


@pytest.mark.parametrize("variant", list_variants(PAYOFFS))
def test_one_payoff_grid_in_every_form(load, variant):
    assert load(list_variants(PAYOFFS)[variant]).payoffs.tolist() == PAYOFFS.tolist()


def test_arrays_load_as_worlds(load):
    assert load(encode_npy(WALLS.astype(bool)), "a.npy").wall_mask.tolist() == WALLS.ravel().tolist()
    cube = np.arange(24.0).reshape(2, 3, 4)
    flattened = "+++\nshape = [2, 3, 4]\n+++\n" + join_cells(cube.reshape(6, 4), " ")
    for world in (
        load(encode_npy(np.asfortranarray(cube)), "a.npy"),
        load(flattened),
        load(str(cube.tolist())),
        load(str(cube)),
    ):
        assert world.payoffs.tolist() == cube.tolist()
    assert load(join_cells(WALLS, " "), kind="payoff").payoffs.tolist() == WALLS.tolist()


def test_dialects_are_named(load):
    mushroom = load("#####\n#S*G#\n#...#\n#####")
    assert (mushroom.dialect, engine.solve(mushroom).path.moves) == ("mushroomrl", 4)
    assert [load(MAZES[variant]).dialect for variant in ("lake", "finish", "pacman")] == [
        "frozenlake",
        "start-finish",
        "pacman",
    ]
    assert engine.solve(load("S.F\n..F", dialect="start-finish")).path.moves == 2
    assert load("%%%%\n%G.%\n%%%%", "ghost.lay").dialect == "pacman"


def test_assumptions_are_reported(load):
    table = engine.solve(load("100\n001"))
    assert table.route[::2] == [(0, 1)]
    assert len(table.problem.world.get_notes(table.problem.settings)) == 2


EDGES = {
    "plain": "A B 1\nB C 1.5\nA C 3\n",
    "comments": "# roads\n\nA B 1\n% more\nB C 1.5\nA C 3\n",
    "header": "source,target,weight\nA,B,1\nB,C,1.5\nA,C,3\n",
    "shuffled header": "Cost;From;To\n1;A;B\n1,5;B;C\n3;A;C\n",
    "reversed header": "weight,to,from\n1,B,A\n1.5,C,B\n3,C,A\n",
    "title": "My small graph\nA\tB\t1\nB\tC\t1.5\nA\tC\t3\n",
    "counts": "3\n3\nA B 1\nB C 1.5\nA C 3\n",
    "counts on a line": "3 3\nA B 1\nB C 1.5\nA C 3\n",
    "dimacs": "c roads\np sp 3 3\na 1 2 1\na 2 3 1.5\na 1 3 3\n",
}


@pytest.mark.parametrize("variant", EDGES)
def test_one_graph_in_every_form(load, variant):
    table = engine.solve(load(EDGES[variant]))
    assert (table.start_value, table.path.moves) == (-2.5, 2)
    assert table.problem.settings.directed == (variant == "dimacs")


def test_names_may_have_spaces(load):
    assert engine.solve(load('New York,"Paris, TX",2\n"Paris, TX",Rome,1', "a.edges")).route == [
        "New York",
        "Paris, TX",
        "Rome",
    ]


def add_front_matter(text, body="S.G"):
    return f"+++\n{text}\n+++\n{body}"


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("", None, "empty"),
        (" \n,,\n", None, "empty"),
        (b"\x89PNG\r\n\x1a\n\xff", None, "binary"),
        (b"S.\0G", None, "binary"),
        ("S..\n..\n..G", 2, "2 cells where others have 3"),
        ("0 0 0\n0 1\n0 0 0", 2, "2 cells where others have 3"),
        ("####\n#SG\n####", 2, "3 cells where others have 4"),
        ("####\n#S G#\n####", 2, "5 cells where others have 4"),
        ("S..\n.?.\n..G", 2, "unknown symbol '?' in column 2"),
        ("S.X.\n.#..\n...G", 1, "unknown symbol 'X'"),
        ("0010\n0O00\n0000", 2, "did you mean 0"),
        ("0010\n0200\n0000", 2, "unknown symbol '2'"),
        ("1 2 x 4\n5 6 7 8", 1, "'x' is not a number"),
        ("1 2 3 4\n5 nan 7 8", 2, "finite"),
        ("inf 2 3 4\n5 6 7 8", 1, "finite"),
        ("1,,3,4\n5,6,7,8", 1, "empty cell"),
        ("5\t\t2\t1\t4\n1\t7\t\t3\t2", 1, "empty cell"),
        ("0,1,2,3\n1.5,2.0,3.1,5.0", 1, "column numbers"),
        ("#DIV/0!,2,3,4\n5,6,7,8", 1, "not a number"),
        ("about 1,2,3,4\n5,6,7,8", 1, "not a number"),
        ("start: 1,0\n0 0 0\n0 1 0", 1, "looks like a setting"),
        ("gamma,0.5\ns,a,s',r\n0,0,1,5", 1, "put gamma = "),
        ("Machine\nDiscount: 0.5\nstate,action,next_state,reward\n0,0,1,5", 2, "put gamma = "),
        ("gamma 0.5\nA B 1\nB C 2\nC D 1", 1, "put gamma = "),
        ("gamma: 0.5\n,0,1,2\n0,0,1,0\n1,0,0,0", 1, "put gamma = "),
        ("gamma: 0.5\nA B {'weight': 2}\nB C {'weight': 1}", 1, "put gamma = "),
        ("gamma: 0.5\n+--+--+\n|S   G|\n+--+--+", 1, "put gamma = "),
        ("S\t\t#\n#\t\t#\n#\t\tG", 1, "empty cell"),
        ("state;action;next_state;p;reward\na;x;b;0,5;4.000\na;x;c;0,5;500", 2, "decimals or thousands"),
        ("+++\nkind = 'graph'\n+++\nA -- B 1", 4, "without arrows"),
        ("1,234;5\n6;7", 1, "decimals or thousands"),
        ("0,1,2,3\n0,0,1,0\n0,0,0,0", 1, "column numbers"),
        ("0 1 5\n1 2 7", None, "--kind"),
        ("3\n2\n0 1 5\n1 2 7", None, "--kind graph"),
        ("S.F\n..F", None, "--dialect"),
        ("S #\n\n  #\n  G", 2, "row of floor"),
        ("A B 1\nB C\nC D 2", 2, "3 fields"),
        ("A B x\nB C 1\nC D 2", 1, "'x' is not a number"),
        ("A B 1\nB C nan", 2, "finite"),
        ("p sp 3 3\na 1 2 1", 1, "truncated"),
        ("p sp 3 3000000\na 1 2 1", None, "limit"),
        ("type octile\nheight 3000\nwidth 3000\nmap\n..", None, "limit"),
        ("+++\ngamma = 1\nS.G", 1, "never closed"),
        (add_front_matter("title = 'x'\ngama = 1"), 3, "did you mean gamma"),
        (add_front_matter("gamma = 1.5"), 2, "gamma must be a number in [0, 1]"),
        (add_front_matter("gamma = nan"), 2, "gamma must be"),
        (add_front_matter("slip = 'sidewise'"), 2, "did you mean sideways"),
        (add_front_matter("title = x"), 2, "not valid TOML"),
        (add_front_matter("start = '0,9'"), 2, "outside"),
        (add_front_matter("reward = 'gain'"), 2, "does not apply to a labyrinth"),
        (add_front_matter("[legend]\nC = { rewrd = 1 }"), 3, "did you mean reward"),
        (add_front_matter("[legend]\nC = { jump = 'Z' }", "SCG"), 3, "exactly one"),
        (add_front_matter("shape = [2, 2, 2]", "1 2\n3 4"), 2, "needs 8 numbers"),
        (add_front_matter("shape = [2000, 2000, 2]", "1 2"), 2, "limit"),
    ],
)
def test_invalid_files_name_the_line_and_the_cause(load, content, line, cause):
    with pytest.raises(engine.InputError) as error_info:
        load(content)
    assert cause in error_info.value.cause
    assert error_info.value.line == line
    assert error_info.value.file.endswith("map.txt")


def test_oversized_files_are_rejected(load):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**5, 10**5)})
    oversized = {
        "a.npy": header.getvalue(),
        "a.txt": ("." * 2001 + "\n") * 2000,
        "b.txt": ("7 " * 2001 + "\n") * 2000,
        "a.edges": "a b 1\n" * 2_000_100,
    }
    for name, content in oversized.items():
        with pytest.raises(engine.InputError, match="over the limit"):
            load(content, name)


@pytest.mark.parametrize(
    "content",
    [
        encode_npy(np.array([[1.0, np.nan]])),
        encode_npy(np.array(["a"])),
        encode_npy(PAYOFFS)[:-9],
        b"text",
        encode_npy(np.ones((1,) * 9)),
    ],
)
def test_invalid_arrays(load, content):
    with pytest.raises(engine.InputError, match=r"a\.npy"):
        load(content, "a.npy")


def test_precedence_is_flag_then_front_matter_then_default(load):
    world = load(add_front_matter("gamma = 0.5\nepisodes = 3"))
    assert engine.start(world).problem.settings.gamma == 0.5
    assert engine.start(world, gamma=0.9).problem.settings.gamma == 0.9
    assert (engine.train(world).episodes, engine.train(world, steps=500).updates) == (3, 500)


def test_every_bundled_map_has_a_title_and_a_source():
    for name in list_bundled_maps():
        world = engine.load(name)
        assert all((world.title, world.source, world.group))
