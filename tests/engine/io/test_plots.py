import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.collections import PolyCollection
from matplotlib.text import Text
from PIL import Image

from gridq import engine
from gridq.engine.analysis.panels import ChartPanel, Series
from gridq.engine.io.overwrite import OutputKind, describe_protected_contents
from gridq.engine.io.plots.page import describe_missing_fonts, draw_panels, save_plot
from gridq.engine.io.plots.views.sheets import average_blocks


def list_texts(figure):
    return [text.get_text().replace("\N{NO-BREAK SPACE}", " ") for text in figure.findobj(Text)]


def get_line(figure, label):
    (line,) = (line for axes in figure.axes for line in axes.lines if line.get_label() == label)
    return line.get_xydata()


def test_a_grid_has_its_values_every_tied_arrow_and_its_settings():
    figure = engine.solve(engine.labyrinth(["S.", ".G"]), gamma=0.5, goal_reward=8).plot()
    axes = figure.axes[0]
    assert {text.get_position(): text.get_text() for text in axes.texts} == {(0, 0): "3", (1, 0): "8", (0, 1): "8"}
    arrows = [*each.get_paths() for each in axes.findobj(PolyCollection) if len(each.get_facecolor())]
    tips = sorted(tuple(arrow.vertices[1].round(2).tolist()) for arrow in arrows)
    assert tips == [(0, 0.48), (0.48, 0), (0.48, 1), (1, 0.48)]
    assert {"path, 2 moves", "Qmax", "gamma 0.5, goal_reward 8"} <= set(list_texts(figure))
    assert "matplotlib.pyplot" not in sys.modules


def test_the_values_of_a_given_policy_are_not_called_a_maximum():
    texts = list_texts(engine.solve("two-corners", "random").plot())
    assert {"V", "−22"} <= set(texts)
    assert "Qmax" not in texts


@pytest.mark.parametrize(
    ("world", "settings", "expected"),
    [
        (engine.payoff_grid(np.arange(8).reshape(2, 2, 2)), {}, "axis 2 = 1"),
        ("islands", {}, "edge, with its weight"),
        ("recycling-robot", {}, "p 0.6, r −3"),
        ("bandit", {}, "true mean"),
        ("gambler", {"goal_capital": 16}, "tied with it"),
        ("car-rental", {"max_cars": 3, "max_move": 1}, "cars moved to the second site"),
        ("blackjack", {}, "no usable ace"),
    ],
)
def test_each_layout_is_drawn(world, settings, expected):
    table = engine.solve(world, **settings)
    assert expected in list_texts(table.plot())


@pytest.mark.parametrize(
    ("view", "expected"),
    [
        ("q", "−0.647"),
        ("surface", "path, 5 moves"),
        ("table", "0.958"),
        ("outcomes", "r + γV′ = 0.762"),
        ("spread", "% of episodes"),
    ],
)
def test_each_presentation_is_drawn(view, expected):
    assert expected in list_texts(engine.solve("four-by-three").plot(view=view))


def test_a_curve_of_the_table_replays_the_run_and_leaves_it_unchanged():
    run = engine.train("cliff", episodes=20)
    error, step_count = run.progress().error, run.updates
    points = get_line(run.plot(curve="error"), "Q-learning")
    assert len(points) > 20
    assert points[-1].tolist() == [20, error]
    assert run.updates == step_count


def test_a_parameter_study_has_the_means_of_the_rows_in_the_order_of_x():
    sweep = engine.sweep("cliff", {"epsilon": [0, 0.5], "alpha": [1, 0.1, 0.5]}, seeds=2, episodes=5)
    expected = [
        [alpha, np.mean([row["mean_return"] for row in sweep.rows if (row["epsilon"], row["alpha"]) == (0.5, alpha)])]
        for alpha in (0.1, 0.5, 1)
    ]
    assert get_line(sweep.plot(), "epsilon 0.5") == pytest.approx(np.array(expected))


@pytest.mark.parametrize(
    ("vary", "settings", "expected"),
    [
        ({"alpha": [0.1, 1], "episodes": [2, 4]}, {"epsilon": 1}, "Error against exact"),
        ({"exploit_noise": [0, 0.3]}, {"episodes": 200}, "Moves in the path"),
    ],
)
def test_the_default_measure_depends_on_the_varied_settings(vary, settings, expected):
    sweep = engine.sweep("basic-grid", vary, seeds=2, **settings)
    assert sweep.plot().axes[-1].get_ylabel() == expected
    assert sweep.plot(measure="mean_return").axes[-1].get_ylabel() == "Return while learning"


def test_a_band_uses_the_t_quantile():
    assert Series("", np.ones(1), np.ones(1), np.full(1, 2), 10).margin == pytest.approx([2 * 2.262], 1e-3)


def test_blocks_are_averaged_without_their_walls():
    values = np.array([[1, np.nan, 5], [3, 2, np.nan], [np.nan, np.nan, 7]])
    np.testing.assert_array_equal(average_blocks(values, 2), [[2, 5], [np.nan, 7]])


def test_names_stay_text():
    names = ["$\\oops$", "<b>&", "_東京"]
    figure = engine.solve(engine.graph([(names[0], names[1], 1), (names[1], names[2], 1)])).plot("names.svg")
    assert set(names) <= {text.strip() for text in ElementTree.parse("names.svg").getroot().itertext()}
    assert describe_missing_fonts("names.svg", figure) is None


@pytest.mark.parametrize(("suffix", "signature"), [("png", b"\x89PNG"), ("SVG", b"<?xml"), ("pdf", b"%PDF")])
def test_only_a_plot_by_gridq_is_replaced_without_force(suffix, signature):
    path, figure = Path(f"plot.{suffix}"), draw_panels([ChartPanel("", "x", "y", [])])
    Image.new("RGB", (2, 2)).save(path) if suffix == "png" else figure.savefig(path)
    original = path.read_bytes()
    with pytest.raises(engine.InputError, match="which writing would destroy"):
        save_plot(path, figure)
    assert path.read_bytes() == original
    save_plot(path, figure, force=True)
    assert path.read_bytes().startswith(signature)
    assert describe_protected_contents(path, OutputKind.PLOT) is None
    assert describe_protected_contents(path, OutputKind.CSV) == "a plot"
