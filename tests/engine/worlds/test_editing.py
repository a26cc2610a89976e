import copy

import numpy as np
import pytest
from support import make_maze

from gridq import engine
from gridq.engine.formats.loader import list_bundled_maps, parse_map
from gridq.engine.formats.writer import format_map
from gridq.engine.training.problem import Problem
from gridq.engine.worlds.grid.editing import create_editor, is_editable


def get_editor(world):
    return create_editor(world, Problem(world).settings)


def test_brushes():
    world = make_maze("....", "....")
    for state, brush in ((1, "wall"), (6, "hole"), (3, "goal"), (4, "start"), (2, "payoff")):
        world = get_editor(world).paint_cell(state, brush, payoff=-7)
    world = get_editor(world).paint_cell(0, "start", keep_existing=True)
    assert format_map(world) == "+++\n[legend]\nR = {reward = -7}\n+++\nS#RG\nS.H.\n"


def test_the_only_goal_cannot_be_painted_over():
    with pytest.raises(engine.InputError, match="only goal"):
        get_editor(make_maze("S.G")).paint_cell(2, "wall")


def test_resizing_keeps_a_goal():
    assert format_map(get_editor(make_maze("S#.", "..G")).resize_grid(3, 4)) == "S#..\n..G.\n....\n"
    assert format_map(get_editor(make_maze("S#.", "..G")).resize_grid(2, 2)) == "S#\n.G\n"


def test_saving_keeps_the_front_matter():
    text = '+++\n# For week 2\ntitle = "Mine"\ngamma = 0.9  # not 1\nstart = "0,1"\n+++\n000\n000\n'
    saved = format_map(get_editor(parse_map(text)).paint_cell(4, "wall"))
    assert saved == '+++\n# For week 2\ntitle = "Mine"\ngamma = 0.9  # not 1\n+++\n0S0\n0#G\n'


@pytest.mark.parametrize("name", [name for name in list_bundled_maps() if is_editable(engine.load(name))])
def test_edited_maps_read_back_as_they_were(name):
    problem = Problem(engine.load(name))
    state = int(
        np.flatnonzero(
            problem.mdp.has_actions & ~np.isin(np.arange(problem.mdp.state_count), problem.mdp.start_states)
        )[0]
    )
    edited = get_editor(problem.world).paint_cell(state, "payoff", -0.5)
    actual, expected = Problem(edited), Problem(parse_map(format_map(edited)))
    assert copy.replace(actual.settings, dialect=None) == copy.replace(expected.settings, dialect=None)
    assert all(map(np.array_equal, actual.mdp.dynamics, expected.mdp.dynamics, strict=True))


@pytest.mark.parametrize("text", ["a-w\n--g", "A █\n  B", "S*.\n..G", "SFH\nFFG", "P%.\n  o"])
def test_other_dialects_are_saved_as_the_same_maze(text):
    actual, expected = Problem(parse_map(text)), Problem(parse_map(format_map(parse_map(text))))
    assert all(map(np.array_equal, actual.mdp.dynamics, expected.mdp.dynamics, strict=True))


@pytest.mark.parametrize(
    ("text", "comments"),
    [
        ("# My maze\n# by a student\nS.#.\n#...\n..#G", ["# My maze", "# by a student"]),
        ("Homework 3\n// due on Monday\n\nA.#.\n#...\n..#B", ["Homework 3", "// due on Monday"]),
        ("Level one\nthree dots to eat\n%%%%%\n%P .%\n%%%%%", ["Level one", "three dots to eat"]),
        ("type octile\nheight 2\nwidth 3\nmap\n..@\nT..", ["type octile", "height 2", "width 3", "# map"]),
        ("# week 2\n# x y\n1.5 2\n# middle\n3 4\n# the end", ["# week 2", "# x y", "# middle", "# the end"]),
        ("sep=;\nleft;right\n1,5;2\n3;4", ["sep=;", "left;right"]),
        ("Heights\n2 4\n1 2 3 4\n5 6 7 8", ["Heights", "# 2 4"]),
        ("# walls\nmaze = [  # rows\n[0, 0],  # top\n# gap\n[1, 0],\n]  # end", ["walls", "rows", "top", "gap", "end"]),
        ("maze = ['S.#',  # first\n'#.G']", ["# first"]),
        ('+++\ndialect = "a-to-b"  # from class\n+++\nWeek two\nA..\n..B', ["# from class", "Week two"]),
        (
            '+++\nstart = "0,0"  # the door\n[legend]  # tiles\nC = {}  # carpet\n+++\n..C\n..G',
            ["door", "tiles", "carpet"],
        ),
        ('+++\ntitle = "Hills"\nstart = "0,0"  # the door\n+++\n# \x1b bold\n1 2\n3 4', ["# the door", "bold"]),
    ],
)
def test_saving_keeps_comment_and_header_lines(text, comments):
    engine.save("edited.run", engine.Run(Problem(get_editor(parse_map(text)).paint_cell(1, "start"))))
    edited = engine.resume("edited.run").run.problem
    saved = format_map(edited.world)
    assert [comment for comment in comments if comment not in saved] == []
    assert all(map(np.array_equal, edited.mdp.dynamics, Problem(parse_map(saved)).mdp.dynamics, strict=True))
    assert format_map(parse_map(saved)) == saved
