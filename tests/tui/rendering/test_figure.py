import numpy as np
import pytest

from gridq.engine.analysis.panels import ChartPanel, ReferenceLine, Series
from gridq.tui.rendering.figure_chart import draw_figure_chart

X = np.array([1.0, 10, 100])


def make_chart(series_count=10, **options):
    series = [Series(f"n {index}", X, np.array([index, 5, np.inf]), np.ones(3), 4) for index in range(series_count)]
    return ChartPanel("title", "x", "y", series, [ReferenceLine("exact", X / 20, X)], **options)


def test_a_click_finds_the_point_under_the_cursor():
    buffer, find_point = draw_figure_chart(make_chart(is_log_x=True), 70, 30, (7, 0))
    ((row, column),) = np.argwhere(buffer.characters == "◆")
    assert find_point(column, row) == (7, 0)
    assert "J n 9" in "".join(buffer.characters.ravel())


@pytest.mark.parametrize("options", [{}, {"is_log_y": True}, {"y_limits": (20, 30)}, {"is_categorical": True}])
@pytest.mark.parametrize("size", [(4, 2), (14, 3), (38, 10)])
def test_a_chart_fills_its_size(options, size):
    assert draw_figure_chart(make_chart(**options), *size, (0, 2)).buffer.characters.shape == size[::-1]
