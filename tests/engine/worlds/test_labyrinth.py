from support import make_maze

from gridq import engine


def test_legend_entries_by_hand():
    legend = [
        "+++",
        "[legend]",
        'L = { terminal = true, reward = 7, on = "leave" }',
        'J = { jump = "G", reward = -3 }',
        "+++",
    ]
    table = engine.solve(make_maze(*legend, "L.SJ#G"))
    assert table.values[0, :3].tolist() == [7, 6, 5]
    assert table.q[0, 2, 1] == -3


def test_several_starts_and_goals():
    assert engine.solve(make_maze("GS...S.G")).start_value == (1 + 0) / 2
