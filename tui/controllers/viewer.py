"""How the user is looking at one or more runs: the view, the curve, the selected cell, zoom and slices."""

from collections.abc import Callable
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from gridq.engine.analysis.frame import Frame, FrameRequest
from gridq.engine.analysis.metrics.registry import list_shared_metrics
from gridq.engine.analysis.views.base import Presentation
from gridq.engine.analysis.views.registry import VIEWS, list_views
from gridq.engine.training.problem import Problem
from gridq.engine.worlds.base import Layout
from gridq.tui.controllers.worker import TrainingWorker
from gridq.tui.rendering.curves import CurvePlot
from gridq.tui.rendering.scene import ViewState
lazy from gridq.tui.rendering.layouts.navigation import find_neighbor


class ViewController:
    def __init__(self, worker: TrainingWorker, on_change: Callable[[], object]) -> None:
        """Ask `worker` for the frames that the user selects, and call `on_change` when a redraw is needed."""
        self._worker, self._on_change = worker, on_change
        self.state, self.request = ViewState(), FrameRequest()
        self.frames: list[Frame] = []
        self._prefers_episodes = True

    @property
    def problem(self) -> Problem:
        return self.frames[0].problem

    @property
    def center_state(self) -> int:
        return self.state.get_center_state(self.frames[0])

    @property
    def curve_plot(self) -> CurvePlot | None:
        curves = [frame.curve for frame in self.frames if frame.curve]
        return CurvePlot.from_curves(curves, self._prefers_episodes) if curves else None

    def update_request(self, **changes: Any) -> None:
        """Apply `changes` to the `FrameRequest`, and ask for a frame."""
        self.request = self.request._replace(**changes)
        self._worker.request_frame()

    def update_state(self, **changes: Any) -> None:
        """Apply `changes` to the `ViewState`, and redraw."""
        self.state = replace(self.state, **changes)
        self._on_change()

    def select_state(self, state: int | None, action: int | None = None) -> None:
        """Select `state` and its `action`. None follows the agent."""
        self.update_request(selected_state=state, selected_action=action)
        self.update_state(selected_state=state, selected_action=action)

    def cycle_view(self, offset: int) -> None:
        """Move `offset` entries through the views that apply to any of the runs."""
        names = {*list_views(frame.problem) for frame in self.frames}
        current = self.request.view or self.frames[0].view.name
        self.update_request(view=_cycle_item([name for name in VIEWS if name in names], current, offset))

    def cycle_metric(self) -> None:
        names = list_shared_metrics([frame.problem for frame in self.frames])
        self.update_request(metric=_cycle_item(names, self.request.metric, 1))

    def cycle_action(self) -> None:
        state, mdp = self.center_state, self.problem.mdp
        pairs, current = mdp.get_pairs(state), self.state.selected_action
        if actions := mdp.actions[pairs.start : pairs.stop].tolist():
            self.select_state(state, _cycle_item(actions, current, 1) if current in actions else actions[0])

    def toggle_x_axis(self) -> None:
        self._prefers_episodes = not self._prefers_episodes
        self._on_change()

    def change_zoom(self, offset: int) -> None:
        """Zoom in by `offset` levels."""
        self.update_state(zoom=max(self.state.zoom + offset, 0))

    def move_selection(self, row_offset: int, column_offset: int) -> None:
        """Move the selection by `row_offset` and `column_offset`; on a surface, rotate it instead."""
        world, presentation = self.problem.world, self.frames[0].view.presentation
        if presentation is Presentation.SURFACE:
            self.update_state(rotation=self.state.rotation + row_offset + column_offset)
        elif presentation is Presentation.TABLE and row_offset:
            self.scroll_rows(row_offset)
        elif world.layout is Layout.GRID and len(world.shape) > 1:
            cell = np.array(np.unravel_index(self.center_state, world.shape))
            cell[list(self.state.axes)] += row_offset, column_offset
            self.select_state(int(np.ravel_multi_index(tuple(cell), world.shape, mode="clip")))
        elif world.layout is Layout.ARMS:
            action = 0 if (current := self.state.selected_action) is None else current + row_offset + column_offset
            self.select_state(self.center_state, min(max(action, 0), len(world.action_names) - 1))
        else:
            self.select_state(find_neighbor(world, self.center_state, row_offset, column_offset))

    def scroll_rows(self, row_offset: int) -> None:
        """Move the selection by `row_offset` rows of the table."""
        if len(states := np.flatnonzero(self.problem.mdp.has_actions)):
            row = np.searchsorted(states, self.center_state) + row_offset
            self.select_state(int(states[np.clip(row, 0, len(states) - 1)]))

    def cycle_slice(self, offset: int) -> None:
        """Move `offset` planes through the axes that are not on screen, the last of them fastest."""
        shape = self.problem.world.shape
        cell = np.array(np.unravel_index(self.center_state, shape))
        hidden_axes = [axis for axis in range(len(shape)) if axis not in self.state.axes]
        lengths = [shape[axis] for axis in hidden_axes]
        plane_index = (np.ravel_multi_index(tuple(cell[hidden_axes]), lengths) + offset) % prod(lengths)
        cell[hidden_axes] = np.unravel_index(plane_index, lengths)
        self.select_state(int(np.ravel_multi_index(tuple(cell), shape)))


def _cycle_item[T](items: list[T], current: object, offset: int) -> T:
    index = next((index for index, item in enumerate(items) if item == current), 0)
    return items[(index + offset) % len(items)]
