from itertools import product

import numpy as np
import pytest

from gridq import engine
from gridq.engine.analysis.frame import Frame, FrameRequest
from gridq.engine.analysis.lines import Line, get_clipped_range, smooth_line
from gridq.engine.analysis.metrics.base import ReferenceLevel
from gridq.tui.rendering.axis import Axis, draw_x_axis, separate_rows
from gridq.tui.rendering.chart import draw_chart
from gridq.tui.rendering.curves import CurvePlot
from gridq.tui.rendering.panels import render_panels
from gridq.tui.rendering.scene import ViewState

EPISODES = np.arange(1.0, 101)


def get_rows(buffer):
    return ["".join(row) for row in buffer.characters]


def create_frame(world, request, step_count, **settings):
    timeline = engine.Timeline(engine.start(world, **settings))
    timeline.advance_to(step_count)
    return Frame.from_timeline(timeline, request)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (-97, -13, [-100, -80, -60, -40, -20, 0]),
        (0.03, 0.97, [0, 0.2, 0.4, 0.6, 0.8, 1]),
        (54, 1200, [50, 100, 200, 500, 1000, 2000]),
        (0, 0, [0, 0.2, 0.4, 0.6, 0.8, 1]),
    ],
)
def test_ticks_are_round(low, high, expected):
    assert Axis.from_range(low, high, prefers_log=low > 1).list_ticks(16, 2) == pytest.approx(expected)


def test_x_labels_never_touch():
    for width, limit in product(range(4, 60), [10, 15, 300, 800, 1500, 150_000]):
        labels = get_rows(draw_x_axis(Axis(0, limit), width, 1))[0].split()
        values = [float(label.replace("k", "e3")) for label in labels]
        assert values == pytest.approx(Axis(0, limit).list_ticks(width, 6, 1)[: len(values)])


@pytest.mark.parametrize(("rows", "expected"), [([1, 1, 4], [1, 2, 4]), ([3, 4, 4], [2, 3, 4]), ([0, 2], [0, 2])])
def test_separated_rows_keep_their_order(rows, expected):
    assert separate_rows(rows, 5) == expected


def test_equal_lines_keep_their_letters_and_the_level_its_label():
    lines = [Line(EPISODES, np.full(100, -13.0), letter) for letter in "ABC"]
    text = "\n".join(get_rows(draw_chart(34, 7, lines, [ReferenceLevel(-13, "best")])))
    assert [text.count(label) for label in ("A", "B", "C", "best -13")] == [1] * 4


def test_smoothing_is_a_trailing_mean_that_later_points_do_not_change():
    values = EPISODES**2
    smoothed = smooth_line(Line(EPISODES, values), EPISODES, 10).y
    assert (smoothed[0], smoothed[-1]) == pytest.approx((1, values[-10:].mean()))
    assert smooth_line(Line(EPISODES[:50], values[:50]), EPISODES[:50], 10).y == pytest.approx(smoothed[:50])


def test_an_outlier_is_clipped_and_the_smallest_chart_says_so():
    values = np.concat([[-1500], np.resize([-20.0, -60], 99)])
    line = smooth_line(Line(EPISODES, values), EPISODES, 20)
    assert get_clipped_range([line], [-13])[0] > -100
    rows = get_rows(draw_chart(34, 7, [line], [ReferenceLevel(-13, "best")], clips_outliers=True))
    assert rows[0].strip() == "mean of 20  ┄ best -13  ▼ -1.5k"
    assert "▼" in rows[-2]


def test_a_steady_trend_is_not_clipped():
    assert get_clipped_range([Line(EPISODES, EPISODES)]) == (1, 100)


def test_charts_draw_at_every_small_size():
    lines = [Line(EPISODES, -(EPISODES**power), "A", EPISODES, "a long label " * 3, 5) for power in range(6)]
    for width, height in product([0, 12, 13, 14, 34], range(14)):
        assert draw_chart(width, height, lines, clips_outliers=True).characters.shape == (height, width)


def test_the_first_episode_is_compared_with_the_best():
    curve = create_frame("labyrinth", FrameRequest(metric="steps"), 120).curve
    rows = get_rows(CurvePlot.from_curves([curve], prefers_episodes=True).draw_chart(34, 7))
    agent, best = (row for row in rows if "█" in row)
    assert (agent.split()[:2], best.split()[:2]) == (["agent", "120"], ["best", "54"])
    assert agent.count("█") > best.count("█")


def test_histograms_side_by_side_share_their_axes():
    frames = [create_frame("open-10x10", FrameRequest("spread"), 20_000, exploit_noise=noise) for noise in (0, 0.5)]
    grid = render_panels(frames, ["", ""], [ViewState()] * 2, 101, 20)
    first, second = (panel.rendering.buffer.characters for panel in grid.panels)
    assert "100%" in "".join(second[:, :6].ravel())
    assert (first[-3:] == second[-3:]).all()


@pytest.mark.parametrize("by_episode", [False, True])
def test_a_change_of_the_walls_is_marked_once_it_has_happened(by_episode):
    def draw_rows(step_count):
        curve = create_frame("blocking-maze", FrameRequest(metric="error"), step_count, change_at=5000).curve
        return get_rows(CurvePlot([curve], by_episode).draw_chart(60, 12))

    assert "┊" not in "".join(draw_rows(4000))
    legend, *rows = draw_rows(10_000)
    assert "┊ walls change" in legend
    assert by_episode or {row.index("┊") for row in rows if "┊" in row} == {7 + 25}
