import numpy as np
import pytest

from gridq import engine
from gridq.engine.formats.graphs import edge_list


def read_graph(path):
    try:
        graph = engine.load(path, "graph")
    except engine.InputError as error:
        return str(error)
    return graph.vertices, graph.edges.tolist(), graph.weights.tolist(), graph.source_notes, graph.title


@pytest.mark.parametrize(
    ("preamble", "row_format", "last_line", "is_read_in_bulk"),
    [
        ("", "{0} {1} {2}", "", True),
        ("# A comment\n", "{0}\t{1}", "", True),
        ("cost,to,from\n", "{2}.5,{1},{0}", "", True),
        ("300\n250\n", "{0} {1} {2}", "", True),
        ("300 250\n", "{0} {1}", "", False),
        ("A road map\n", "{0} {1} {2}", "", False),
        ("", "{0};{1};{2}", "1;2;0,5", False),
        ("", "{0} {1} {2}", "007 7 1", False),
        ("", "{0} {1} {2}", "7.0 7 1", False),
        ("", "{0} {1} {2}", "7 8", False),
        ("", "{0} {1} {2}", "7 99999999999999999999 1", False),
    ],
)
def test_bulk_reading_changes_nothing(tmp_path, monkeypatch, preamble, row_format, last_line, is_read_in_bulk):
    rows, path = np.random.default_rng(0).integers(0, 300, (250, 3)), tmp_path / "graph.txt"
    path.write_text(preamble + "".join(row_format.format(*row) + "\n" for row in rows) + last_line)
    expected, calls, append_edges = read_graph(path), [], edge_list.append_edges
    monkeypatch.setattr(edge_list, "_HEAD_LINE_COUNT", 100)
    monkeypatch.setattr(edge_list, "append_edges", lambda *arguments: calls.append(1) or append_edges(*arguments))
    assert read_graph(path) == expected
    assert bool(calls) == is_read_in_bulk
