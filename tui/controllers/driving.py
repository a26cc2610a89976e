"""Driving the agent by hand: from keys to the actions of its current state."""

from typing import Protocol

from gridq.engine.worlds.base import Layout
from gridq.tui.controllers.viewer import ViewController
from gridq.tui.rendering.cell_buffer import Span
from gridq.tui.rendering.layouts.grid_symbols import get_arrows
from gridq.tui.rendering.layouts.viewport import has_diagonal_moves
from gridq.tui.rendering.palette import BOLD, Color

_ARROWS = {(1, 0): "↓", (0, 1): "→", (-1, 0): "↑", (0, -1): "←"}
_KEYPAD_ARROWS = dict(zip(range(1, 10), "↙↓↘←○→↖↑↗", strict=True))


class ActionReceiver(Protocol):
    def take_action(self, action: int) -> None:
        """Take one step with the user's `action`."""


class DriveController:
    """On a grid the arrows move. Any other action, such as an edge of a graph, is chosen and then confirmed."""

    def __init__(self, runner: ActionReceiver, viewer: ViewController) -> None:
        """Drive the run of `runner`, which `viewer` shows."""
        self._runner, self._viewer, self._choice_index = runner, viewer, 0

    def move_agent(self, row_offset: int, column_offset: int) -> None:
        """Take the action that moves by `row_offset` and `column_offset`; if none does, change the chosen one."""
        world, arrow = self._viewer.problem.world, _ARROWS.get((row_offset, column_offset))
        if world.layout is not Layout.GRID:
            self.cycle_choice(1 if row_offset + column_offset > 0 else -1)
        elif arrow in (arrows := get_arrows(world, self._viewer.state.axes)):
            self._runner.take_action(arrows.index(arrow))

    @property
    def uses_keypad(self) -> bool:
        """Whether the digits move the agent, since four arrow keys are too few."""
        world = self._viewer.problem.world
        return world.layout is Layout.GRID and has_diagonal_moves(world)

    @property
    def uses_choice(self) -> bool:
        """Whether some actions have no key, and are chosen and then confirmed."""
        world = self._viewer.problem.world
        return world.layout is not Layout.GRID or len(world.shape) > 2

    def move_by_digit(self, digit: int) -> None:
        """Take the action in the direction that `digit` has on a numeric keypad, if there is one."""
        arrows = get_arrows(self._viewer.problem.world, self._viewer.state.axes)
        if (arrow := _KEYPAD_ARROWS.get(digit)) in arrows:
            self._runner.take_action(arrows.index(arrow))

    def cycle_choice(self, offset: int) -> None:
        """Move the chosen action by `offset` among the legal ones."""
        self._choice_index += offset

    def take_choice(self) -> None:
        if (action := self._get_choice()) is not None:
            self._runner.take_action(action)
            self._choice_index = 0

    def format_instructions(self, headline_text: str = "You drive, it learns.") -> list[Span]:
        """Return `headline_text`, and then the keys."""
        world, action = self._viewer.problem.world, self._get_choice()
        headline = Span(headline_text, Color.ACCENT, BOLD)
        if self.uses_keypad:
            stay = ", 5 stays" * ("stay" in world.action_names)
            return [headline, Span(f" Arrows and 7↖ 9↗ 1↙ 3↘ move{stay}; h hands over.")]
        if action is None or not self.uses_choice:
            return [headline, Span(" Arrows move, b goes back, h or space hands over.")]
        keys = "Arrows move; a" if world.layout is Layout.GRID else "An arrow"
        choice = Span(world.format_action(action), Color.TEXT, BOLD)
        return [headline, Span(f" {keys} chooses, enter takes "), choice, Span("; h hands over.")]

    def _get_choice(self) -> int | None:
        progress = self._viewer.frames[0].progress
        if progress is None or (state := progress.current_state) is None:
            return None
        pairs = progress.problem.mdp.get_pairs(state)
        return int(progress.problem.mdp.actions[pairs[self._choice_index % len(pairs)]])
