from itertools import product

import numpy as np
import pytest
from support import make_maze

from gridq import engine
from gridq.engine.analysis.frame import Frame, FrameRequest
from gridq.tui.rendering.frames import format_legend, render_frame
from gridq.tui.rendering.palette import FADED, SEQUENTIAL, SERIES, Color, get_palette
from gridq.tui.rendering.scene import Scene, ViewState
from gridq.tui.rendering.update import format_update

PALETTES = list(product(["dark", "light"], ["truecolor", "256", "standard"]))


def render_run(run, view="", size=(42, 15)):
    frame = Frame.from_progress(run.progress(), FrameRequest(view))
    return frame, render_frame(Scene(frame, ViewState(shows_update=True), *size)).buffer


@pytest.mark.parametrize(("theme", "color_system"), PALETTES)
def test_walls_stand_out_and_the_floor_is_like_the_background(theme, color_system):
    background, floor, wall = (
        np.mean(get_palette(theme, color_system).rgb[each]) for each in (0, Color.FLOOR, Color.WALL)
    )
    assert abs(floor - background) < 20
    assert abs(wall - floor) >= 60


@pytest.mark.parametrize("color_system", ["truecolor", "256", "standard"])
def test_the_light_theme_has_no_yellow(color_system):
    colors = [get_palette("light", color_system).rgb[index] for index in (*SEQUENTIAL, *SERIES, Color.ACCENT)]
    assert not [color for color in colors if min(color.red, color.green) > color.blue + 100 and color.green > 130]


def test_dead_ends_are_faded_and_the_cells_by_the_goal_are_not():
    _, buffer = render_run(engine.train("labyrinth", steps=4000))
    assert buffer.background[0, 12] in FADED
    assert buffer.background[13, 40] in SEQUENTIAL


def test_there_is_no_arrow_where_all_actions_tie_or_the_best_is_untried():
    run = engine.start(make_maze("S..G"))
    for action in ("right", "left", "left", "up", "down", "right", "right"):
        run.take_action(action)
    assert not set("".join(render_run(run, size=(12, 1))[1].characters[0])) & set("↓→↑←▼►▲◄")


@pytest.mark.parametrize("settings", [{"algo": "mc", "gamma": 1, "episodes": 5}, {"episodes": 1}, {"steps": 1}])
def test_the_color_bar_spans_the_values(settings):
    frame, buffer = render_run(engine.train("random-walk", **settings))
    low, *_, high = (span.text.strip() for span in format_legend(frame, buffer)[-10:])
    assert float(low) <= np.nanmin(frame.field.values) <= np.nanmax(frame.field.values) <= float(high) != float(low)


@pytest.mark.parametrize("view", ["value", "q", "table"])
def test_the_entries_read_and_written_have_the_colors_of_their_terms(view):
    run = engine.start(make_maze("S..G"), alpha=0.5)
    for action in ("right", "right", "left"):
        run.take_action(action)
    _, buffer = render_run(run, view)
    terms = {span.background: span.text.strip() for span in format_update(run.progress(), 80)[1]}
    assert (terms[Color.WRITTEN], terms[Color.READ]) == ("-0.5", "0")
    assert {Color.WRITTEN, Color.READ} <= set(buffer.background.ravel())
    if view != "value":
        assert "".join(buffer.characters[buffer.background == Color.WRITTEN]).strip() in ("-0.50", "-.50")


@pytest.mark.parametrize("width", [35, 60, 76, 120])
def test_a_long_update_fits_any_pane(width):
    lines = format_update(engine.train("four-by-three", steps=777, gamma=0.987).progress(), width)
    assert max(sum(len(span.text) for span in line) for line in lines) <= width
    assert "TD error" in "".join(span.text for line in lines for span in line)
