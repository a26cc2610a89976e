import pytest
from support import make_maze

from gridq import engine


@pytest.mark.parametrize(
    ("table", "end", "moves"),
    [
        (lambda: engine.solve(make_maze("S.G")), "goal", 2),
        (lambda: engine.solve(make_maze("HS.G"), hole_reward=5), "terminal", 1),
        (lambda: engine.solve(make_maze("S.G"), path_steps=1), "limit", 1),
        (lambda: engine.start(make_maze("S.G")).table, "loop", 1),
        (lambda: engine.solve(engine.payoff_grid([1, 2, 3, 2])), "peak", 2),
        (lambda: engine.solve(make_maze("S.G"), start="0,2"), "goal", 0),
    ],
)
def test_a_path_reports_why_it_stopped(table, end, moves):
    assert (table().path.end, table().path.moves) == (end, moves)


def test_tie_breaking_does_not_solve_an_untrained_table():
    assert engine.train("labyrinth", alpha=0, steps=200_000).table.path.end == "loop"


def test_best_return_within_a_move_limit():
    table = engine.solve("corner-peak", path_steps=8)
    assert (table.path.reward, table.best_return) == (1, 9)
    assert engine.solve("corner-peak", path_steps=7).best_return == 1
    assert engine.solve("corner-peak", path_from="4,3").route == [(4, 3), (4, 4)]
