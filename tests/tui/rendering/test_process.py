from support import ROBOT_ROWS

from gridq import engine
from gridq.engine.analysis.frame import Frame
from gridq.engine.analysis.views.values import PolicyView
from gridq.tui.rendering.frames import render_frame
from gridq.tui.rendering.scene import Scene, ViewState


def render_robot(width, height):
    frame = Frame.from_table(engine.solve(engine.from_transitions(ROBOT_ROWS), gamma=0), PolicyView(), None)
    return "\n".join(map("".join, render_frame(Scene(frame, ViewState(), width, height)).buffer.characters))


def test_a_diagram_labels_every_transition():
    text = render_robot(70, 16)
    labels = ["↺ search p=0.8 (+3)", "→ search p=0.2 (+3)", "↺ search p=0.4 (+3)", "← search p=0.6 (-3)", "← recharge"]
    assert [label for label in [*labels, "high", "low", "start 3"] if label not in text] == []
    assert text.count("↺ wait (+1)") == 2


def test_a_small_pane_lists_the_states():
    assert [line.split()[0] for line in render_robot(42, 3).splitlines()] == ["state", "▸high", "low"]
