from gridq import engine
from gridq.engine.io.csv_export import format_csv, get_run_rows, get_table_rows


def test_tables_as_csv():
    table = engine.solve(engine.labyrinth("S#\n.G"), blocked="forbid")
    assert format_csv(get_table_rows(table, "q")) == "row,col,down,right,up,left\n0,0,0.0,,,\n1,0,,1.0,-1.0,\n1,1,,,,\n"
    assert (
        format_csv(get_table_rows(engine.solve(engine.payoff_grid([1, 3, 2])), "topology"))
        == "axis0,topology\n0,3.0\n1,3.0\n2,3.0\n"
    )


def test_curves_as_csv():
    timeline = engine.Timeline(engine.start(engine.labyrinth("SG"), blocked="forbid"))
    timeline.advance_to(2)
    assert format_csv(get_run_rows(timeline, "curve")).splitlines()[1:] == [
        "1,1,1.0,1.0,1.0,0.0",
        "2,2,1.0,1.0,1.0,0.0",
    ]
    assert format_csv(get_run_rows(timeline, "errors")).splitlines()[1:] == [
        "0,0,1.0,0.0",
        "1,1,0.0,1.0",
        "2,2,0.0,1.0",
    ]


def test_csv_escapes_formula_prefixes():
    table = engine.solve(engine.graph([("=1+1", "@cmd\x1b[2J", 1)]))
    assert format_csv(get_table_rows(table, "values")).splitlines()[1:] == [
        "'=1+1,-1.0",
        "'@cmd\N{REPLACEMENT CHARACTER}[2J,0.0",
    ]
