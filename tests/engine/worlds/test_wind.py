from itertools import product

import numpy as np
import pytest

from gridq import engine
from gridq.engine.experiments.variations import parse_variations
from gridq.engine.formats.loader import parse_map
from gridq.engine.formats.writer import format_map
from gridq.engine.gym import GridqEnv
from gridq.engine.io.csv_export import get_table_rows
from gridq.engine.training.problem import Problem
from gridq.engine.worlds.grid.editing import create_editor

OFFSETS = {"down": (1, 0), "right": (0, 1), "up": (-1, 0), "left": (0, -1), "stay": (0, 0)}


def get_distribution(problem, cell, action):
    """Return the probability of each next cell."""
    world, mdp, distribution = problem.world, problem.mdp, {}
    pair = mdp.find_pair(np.ravel_multi_index(cell, world.shape), world.action_names.index(action))
    for outcome in mdp.get_outcomes(pair):
        next_cell = world.decode_state(mdp.next_states[outcome])
        distribution[next_cell] = distribution.get(next_cell, 0) + mdp.probabilities[outcome]
    return distribution


@pytest.mark.parametrize(
    ("settings", "move_count"),
    [
        ({}, 15),
        ({"moves": "king"}, 7),
        ({"moves": "king-stay"}, 7),
        ({"moves": "king", "stochastic_wind": True}, 10.9646),
    ],
)
def test_the_windy_gridworld_has_its_published_lengths(settings, move_count):
    assert engine.solve("windy", **settings).start_value == pytest.approx(-move_count, abs=5e-5)


def test_without_walls_the_move_and_the_wind_are_added_and_then_clipped():
    strengths = [0, 1, -1, 3, -2]
    world = engine.payoff_grid(np.zeros((4, 5)) + 2)
    problem = Problem(world, {"wind": strengths, "moves": "king-stay", "stochastic_wind": True, "blocked": "stay"})
    for row, column, action in product(range(4), range(5), problem.world.action_names):
        row_offset, column_offset = np.sum([OFFSETS[part] for part in action.split("-")], axis=0)
        expected = {}
        for deviation in (-1, 0, 1):
            wind = strengths[column] and strengths[column] + deviation
            cell = np.clip(row + row_offset - wind, 0, 3), np.clip(column + column_offset, 0, 4)
            expected[cell] = expected.get(cell, 0) + 1 / 3
        assert get_distribution(problem, (row, column), action) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("rows", "wind", "cell", "action", "expected"),
    [
        (["S.", "#.", "..", ".G"], 3, (3, 0), "stay", (2, 0)),  # The wind stops at a wall.
        (["S.", "..", "H.", ".G"], 2, (3, 0), "stay", (1, 0)),  # It carries over a hole.
        (["S#", "#G"], 0, (0, 0), "down-right", (0, 0)),  # A diagonal does not pass between two walls.
        (["S#", ".G"], 0, (0, 0), "down-right", (1, 1)),
        (["S.G", ".#."], 0, (0, 0), "down-right", (0, 0)),
    ],
)
def test_nothing_passes_through_a_wall(rows, wind, cell, action, expected):
    problem = Problem(engine.labyrinth(rows), {"wind": wind, "moves": "king-stay"})
    assert get_distribution(problem, cell, action) == {expected: 1}


def test_the_cell_where_the_wind_leaves_the_agent_takes_effect():
    problem = Problem(engine.load("cliff"), {"wind": -1})
    assert get_distribution(problem, (2, 3), "right") == {(3, 0): 1}


def test_a_goal_that_the_wind_makes_unreachable_is_not_called_walled_off():
    with pytest.raises(engine.InputError, match=r"from the start \(3,0\) under wind 1$"):
        engine.solve("cliff", wind=1)


def test_slips_cover_the_diagonals():
    problem = Problem(engine.labyrinth(["S..", "...", "..G"]), {"moves": "king-stay", "noise": 0.18})
    expected = dict.fromkeys(product(range(3), repeat=2), 0.02) | {(0, 2): 0.84}
    assert get_distribution(problem, (1, 1), "up-right") == pytest.approx(expected)
    sideways = problem.with_changes(slip="sideways")
    assert get_distribution(sideways, (1, 1), "up-right") == pytest.approx({(0, 2): 0.82, (0, 0): 0.09, (2, 2): 0.09})
    assert get_distribution(sideways, (1, 1), "up") == pytest.approx({(0, 1): 0.82, (1, 0): 0.09, (1, 2): 0.09})
    assert get_distribution(sideways, (1, 1), "stay") == pytest.approx({(1, 1): 1})


def test_every_interface_names_the_diagonals():
    table = engine.solve("windy", moves="king")
    header, *rows = get_table_rows(table, "q")
    assert header[6:] == ("down-right", "up-right", "up-left", "down-left")
    assert (table.q.shape, len(rows[0])) == ((7, 10, 8), 10)
    assert GridqEnv("windy", moves="king-stay").action_space.n == 9


def test_a_live_change_of_moves_keeps_the_shared_actions():
    run = engine.train("windy", steps=500)
    before = run.table.q
    run.change(moves="king")
    assert np.array_equal(run.table.q[..., :4], before, equal_nan=True)
    run.change(moves=None)
    assert run.problem.world is run.segments[0].world


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("cube", {"wind": 1}, "2 dimensions, got 3"),
        ("cube", {"moves": "king"}, "2 dimensions, got 3"),
        ("islands", {"wind": 1}, "does not apply to a graph"),
        ("windy", {"wind": "1 2"}, "1 strength or 10"),
        ("windy", {"wind": "0.5"}, "wind must be an integer"),
        ("cliff", {"stochastic_wind": True}, "wind is 0"),
    ],
)
def test_unsuitable_settings_are_refused(name, settings, message):
    with pytest.raises(engine.InputError, match=message):
        engine.solve(name, **settings)


def test_varied_winds_are_separated_by_commas_and_varied_walls_by_semicolons():
    assert parse_variations(["wind=0, 1 2 change_walls=off;1,2 0,1"]) == {
        "wind": ["0", "1 2"],
        "change_walls": ["off", "0,1 1,2"],
    }


def test_resizing_crops_or_pads_the_wind():
    problem = Problem(engine.labyrinth(["S..", "..G"]), {"wind": "1 0 2"})
    editor = create_editor(problem.world, problem.settings)
    winds = [parse_map(format_map(editor.resize_grid(2, count))).default_settings["wind"] for count in (2, 4)]
    assert winds == ["1 0", "1 0 2 0"]
