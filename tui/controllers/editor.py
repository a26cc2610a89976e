"""Editing the current session's map while its agent runs."""

import re

from gridq.engine.core.errors import InputError
from gridq.engine.training.problem import Problem
from gridq.engine.worlds.base import World
from gridq.engine.worlds.grid.base import Grid
from gridq.engine.worlds.grid.editing import MAP_SETTINGS, GridEditor, create_editor
from gridq.tui.controllers.session import SessionController
from gridq.tui.controllers.viewer import ViewController

_MAX_UNDO_COUNT = 200


class EditController:
    def __init__(self, runner: SessionController, viewer: ViewController) -> None:
        """Edit the session of `runner`, at the cell selected in `viewer`."""
        self._runner, self._viewer, self._session = runner, viewer, runner.session
        self.brush, self.payoff = self.grid_editor.brushes[0], -5.0
        self._keeps_existing = self._is_erasing = False

    @property
    def problem(self) -> Problem:
        """The map on screen, or an edit that is about to be, under the settings now in effect."""
        problem, draft = self._session.problem, self._session.draft
        if draft is None or draft.world.base_world is problem.world.base_world:
            return problem
        return problem.with_changes(draft.world, **{name: draft.overrides.get(name) for name in MAP_SETTINGS})

    @property
    def grid_editor(self) -> GridEditor[Grid]:
        problem = self.problem
        return create_editor(problem.world, problem.settings)

    def paint_with(self, brush: str, keep_existing: bool = False) -> None:
        """Select `brush` and paint the selected cell. With `keep_existing`, a start or goal is added, not moved."""
        if brush in self.grid_editor.brushes:
            self.brush, self._keeps_existing = brush, keep_existing
        self._paint_cell(brush, continues_stroke=False)

    def paint_stroke(self, is_drag: bool) -> None:
        """Paint the selected cell, as a new stroke unless `is_drag`. A wall stroke that begins on a wall erases."""
        if not is_drag:
            world = self.problem.world
            assert isinstance(world, Grid)
            self._is_erasing = self.brush == "wall" and bool(world.wall_mask[self._viewer.center_state])
        self._paint_cell("floor" if self._is_erasing else self.brush, is_drag)

    def _paint_cell(self, brush: str, continues_stroke: bool) -> None:
        world = self.grid_editor.paint_cell(self._viewer.center_state, brush, self.payoff, self._keeps_existing)
        self.apply_edit(world, continues_stroke)

    def apply_edit(self, world: World, joins_last_edit: bool = False) -> None:
        """Replace the map with `world`. If it `joins_last_edit`, one undo reverts both."""
        before, session = self.problem, self._session
        after = before.with_changes(world, **dict.fromkeys(MAP_SETTINGS)).validate_world()
        if not joins_last_edit or not session.undo_stack:
            session.undo_stack = [*session.undo_stack[-_MAX_UNDO_COUNT:], _drop_caches(before)]
        session.redo_stack = []
        self._set_draft(after)

    def undo_edit(self) -> bool:
        """Revert the last edit, and return whether there was one."""
        return self._restore_edit(self._session.undo_stack, self._session.redo_stack)

    def redo_edit(self) -> bool:
        """Repeat the last edit undone, and return whether there was one."""
        return self._restore_edit(self._session.redo_stack, self._session.undo_stack)

    def _restore_edit(self, source: list[Problem], destination: list[Problem]) -> bool:
        if not source:
            return False
        destination.append(_drop_caches(self.problem))
        self._set_draft(source.pop())
        return True

    def _set_draft(self, problem: Problem) -> None:
        is_resized = {self.problem.world.shape, self._viewer.problem.world.shape} != {problem.world.shape}
        changes = {name: problem.overrides.get(name) for name in MAP_SETTINGS}
        if is_resized:
            self._viewer.select_state(0)
            self._runner.restart_run(changes, problem.world)
        else:
            self._runner.change_run(changes, problem.world)
        self._runner.set_draft(problem)


def parse_grid_size(text: str) -> tuple[int, int]:
    """Return the counts of rows and columns typed as `text`."""
    numbers = re.findall(r"-?\d{1,9}(?:\.\d+)?", text)
    if len(numbers) != 2 or not all(number.isdecimal() and int(number) for number in numbers):
        raise InputError("type the rows and the columns, such as 11x15")
    return int(numbers[0]), int(numbers[1])


def _drop_caches(problem: Problem) -> Problem:
    """The undo history must not keep each edit's process and solutions alive."""
    return Problem(problem.world, problem.overrides)
