"""Every registered view and metric, on every kind of world and with every learner, in a terminal of 80x24."""

from functools import cache
from itertools import cycle

import pytest
from support import load_example

from gridq import engine
from gridq.engine.analysis.frame import Frame, FrameRequest
from gridq.engine.analysis.metrics.registry import METRICS, list_metrics
from gridq.engine.analysis.views.registry import VIEWS, list_views
from gridq.engine.learners.registry import LEARNERS
from gridq.engine.planners.registry import PLANNERS
from gridq.engine.training.problem import Problem
from gridq.engine.worlds.registry import WORLDS
from gridq.tui.rendering.curves import CurvePlot
from gridq.tui.rendering.frames import render_frame
from gridq.tui.rendering.scene import Scene, ViewState

PANE_SIZE = 42, 15
"""Inside the world's border, at 80x24."""


@cache
def train_timelines():
    timelines, planner_names = [], cycle(("value-iteration", "policy-iteration"))
    other_learners = cycle(name for name in LEARNERS if name not in ("q", "td"))
    for kind in WORLDS:
        world, settings = load_example(kind)
        # A noisy maze meets every learner. Other worlds meet a table of Q, a table of V, and others in rotation.
        algos = (
            (*LEARNERS, *PLANNERS) if kind == "labyrinth" else ("q", "td", next(other_learners), next(planner_names))
        )
        problems = (Problem(world, settings | {"algo": algo, "max_steps": 200}) for algo in algos)
        timelines += [
            engine.Timeline(engine.Run(each)) for each in problems if not each.get_inapplicable_reason("algo")
        ]
    for timeline in timelines:
        timeline.advance_to(3000)
    return timelines


def count_braille_cells(buffer):
    return int(((buffer.characters > "⠀") & (buffer.characters <= "⣿")).sum())


@pytest.mark.parametrize("name", VIEWS)
@pytest.mark.parametrize("shows_exact", [False, True], ids=["learned", "exact"])
def test_each_view_renders(name, shows_exact):
    timelines = [timeline for timeline in train_timelines() if name in list_views(timeline.run.problem)]
    assert timelines
    for timeline in timelines:
        frame = Frame.from_timeline(timeline, FrameRequest(name, None, shows_exact=shows_exact))
        assert (frame.view.name, len(frame.field.values)) == (name, frame.problem.mdp.state_count)
        assert frame.field.scale.low <= frame.field.scale.high
        rendering = render_frame(Scene(frame, ViewState(), *PANE_SIZE))
        assert (rendering.buffer.width, rendering.buffer.height) == PANE_SIZE
        assert (rendering.buffer.characters != " ").any() or rendering.buffer.background.any()
        states = {rendering.find_state(x, y) for x in range(-1, 43, 3) for y in range(-1, 16)} - {None}
        assert all(0 <= state < frame.problem.mdp.state_count for state in states)


@pytest.mark.parametrize("name", METRICS)
def test_each_metric_renders(name):
    curves = [
        Frame.from_timeline(timeline, FrameRequest(metric=name)).curve
        for timeline in train_timelines()
        if name in list_metrics(timeline.run.problem)
    ]
    assert curves
    for curve in curves:
        assert curve.metric.name == name
        assert len(curve.series.episodes) == len(curve.series.updates) == len(curve.series.values)
        assert 0 < curve.series.updates[-1] <= 3000
        buffer = CurvePlot.from_curves([curve], prefers_episodes=True).draw_chart(34, 14)
        has_data = (abs(curve.series.values) < float("inf")).any()
        assert (count_braille_cells(buffer) > 0) == has_data
