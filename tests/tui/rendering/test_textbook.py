import numpy as np
import pytest

from gridq import engine
from gridq.engine.analysis.frame import Frame, FrameRequest
from gridq.tui.rendering.frames import render_frame
from gridq.tui.rendering.layouts.navigation import find_neighbor
from gridq.tui.rendering.layouts.state_list import render_state_list
from gridq.tui.rendering.palette import Color
from gridq.tui.rendering.scene import Scene, ViewState
from gridq.tui.rendering.views.table import render_table

PANE_SIZE = 42, 15
"""Inside the world's border, at 80x24."""


def render_exact(name, state=None, size=PANE_SIZE, **settings):
    table = engine.solve(name, **settings)
    selected_state = None if state is None else table.problem.world.parse_state(state)
    return render_frame(Scene(Frame.from_table(table), ViewState(selected_state), *size))


def render_run(name, step_count, view=""):
    frame = Frame.from_progress(engine.train(name, steps=step_count).progress(), FrameRequest(view))
    return frame, render_frame(Scene(frame, ViewState(shows_update=True), *PANE_SIZE))


def get_lines(rendering):
    return list(map("".join, rendering.buffer.characters))


def test_the_gambler_names_every_tied_stake_and_the_books_choice():
    text = "\n".join(get_lines(render_exact("gambler", "64")))
    assert "capital 64  0.504  optimal 11, 14, 36" in text
    assert "smallest (the book's)" in text


def test_blackjack_draws_the_policy_of_both_tables():
    rendering = render_exact("blackjack")
    y, line = next((y, line) for y, line in enumerate(get_lines(rendering)) if line[20:22] == "18")
    assert line.replace(" ", "") == "SSSSSSSSSS18hSSSSSSShh"
    assert engine.load("blackjack").format_state(rendering.find_state(41, y)) == "soft 18 vs 10"


def test_car_rental_writes_each_move_where_there_is_room():
    rendering = render_exact("car-rental", size=(80, 25))
    lines = get_lines(rendering)
    assert lines[1].split()[:6] == ["20", "5", "5", "5", "5", "4"]
    assert "-3-4-4-4" in lines[21]
    assert rendering.find_state(lines[1].index("5"), 1) == 21 * 20
    assert {"555", "637", "421", "568", "-4", "5"} <= set(
        " ".join(get_lines(render_exact("car-rental"))).replace("▀", " ").split()
    )


def test_the_arms_show_counts_and_can_be_clicked():
    frame, rendering = render_run("bandit", 60)
    lines = get_lines(rendering)
    counts = next(line for line in lines if line.startswith(" n")).split()[1:]
    assert list(map(int, counts)) == frame.progress.action_visit_counts.tolist()
    assert ["".join(lines[1:]).count(symbol) for symbol in "●✱"] == [10, 1]
    assert [rendering.find_action(x, 5) for x in (0, 8, 41)] == [0, 1, 9]


def test_counts_that_fill_their_columns_alternate_between_two_lines():
    frame = Frame.from_progress(engine.train("bandit", steps=900, epsilon=1).progress(), FrameRequest())
    lines = get_lines(render_frame(Scene(frame, ViewState(), 38, 15)))
    y, counts = next(y for y, line in enumerate(lines) if " n " in line), frame.progress.action_visit_counts
    assert counts.max() >= 100
    assert list(map(int, lines[y].split()[1:])) == counts[::2].tolist()
    assert list(map(int, lines[y + 1].split())) == counts[1::2].tolist()


def test_the_best_actions_of_an_on_policy_learner_are_those_of_its_limit():
    def read_best_column(step_count):
        frame = Frame.from_progress(engine.train("cliff", algo="sarsa", steps=step_count).progress(), FrameRequest())
        lines = get_lines(render_table(Scene(frame, ViewState(0), 60, 40)))
        return [line[lines[0].index("best") :].strip(" ✗") for line in lines[1:38]]

    assert read_best_column(5) == read_best_column(5000)
    assert read_best_column(5)[-1] == "↑"  # From the start, beside the cliff.


def test_a_line_fits_nineteen_states_and_scrolls_to_more():
    assert "A─B─C─D─E─F─G─H─I─J─K─L─M─N─O─P─Q─R─S" in "".join(get_lines(render_exact("random-walk-19")))
    assert "150─151" in "".join(get_lines(render_exact("random-walk-19", "150", walk_length=200)))


@pytest.mark.parametrize(
    ("name", "labels"),
    [("student", ["pub 20% +1", "study +10", "quit"]), ("maximization-bias", ["10 actions -0.1±1", "left", "right"])],
)
def test_small_processes_fit_as_diagrams(name, labels):
    text = "\n".join(get_lines(render_exact(name)))
    assert [label for label in labels if label not in text] == []


@pytest.mark.parametrize("name", ["gambler", "blackjack", "random-walk-5", "car-rental"])
def test_clicking_the_written_entry_selects_its_state(name):
    frame, rendering = render_run(name, 41)
    cells = np.argwhere(rendering.buffer.background == Color.WRITTEN).tolist()
    states = [rendering.find_state(x, y) for y, x in cells]
    # A character stands for up to three capitals, or for two rows of car rental's map.
    tolerances = {"gambler": (-1, 0, 1), "car-rental": (0, 21)}.get(name, (0,))
    assert any(state - frame.update_entries.written_state in tolerances for state in states)


@pytest.mark.parametrize(
    ("name", "start", "offsets", "expected"),
    [
        ("car-rental", "3,4", (-1, 1), "(4,5)"),
        ("blackjack", "hard 16 vs 10", (-1, 1), "soft 17 vs A"),
        ("blackjack", "hard 12 vs A", (1, 0), "natural"),
        ("gambler", "100", (0, 1), "100"),
    ],
)
def test_arrow_keys_follow_the_picture(name, start, offsets, expected):
    world = engine.load(name)
    assert world.format_state(find_neighbor(world, world.parse_state(start), *offsets)) == expected


def test_the_state_list_names_each_hand_in_full_at_80_columns():
    table = engine.solve("blackjack")
    view_state = ViewState(table.problem.world.parse_state("soft 20 vs 10"))
    assert "▸soft 20 vs 10" in "".join(get_lines(render_state_list(Scene(Frame.from_table(table), view_state, 34, 13))))
