"""The input and the output of every renderer of a frame."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import prod
from typing import TYPE_CHECKING, NamedTuple

from gridq.engine.analysis.frame import Frame
from gridq.engine.worlds.base import Layout
from gridq.engine.worlds.tasks import MaximizeReturn
from gridq.tui.rendering.cell_buffer import CellBuffer
from gridq.tui.rendering.overlay import Overlay, create_overlay
from gridq.tui.rendering.palette import Color

if TYPE_CHECKING:  # Declaring a field would load a lazy import.
    from gridq.engine.analysis.backup import Backup
    from gridq.engine.analysis.table import Table

type Locator = Callable[[int, int], int | None]

_MAX_MARKED_READ_COUNT = 24


@dataclass(frozen=True)
class ViewState:
    """What the user has selected, and how they have scrolled and zoomed."""

    selected_state: int | None = None
    """None to follow the agent."""
    selected_action: int | None = None
    zoom: int = 0
    """Steps larger than the size that fits."""
    scroll_offset: tuple[int, int] = (0, 0)
    """The first row and column on screen."""
    axes: tuple[int, int] = (0, 1)
    """The vertical and the horizontal axis of a grid."""
    rotation: int = 1
    """The surface's angle, in steps of fifteen degrees."""
    flagged_state: int | None = None
    """The state that a diagnosis points to."""
    shows_update: bool = False
    """Whether to mark the agent's trail and the entries of the last update, which only flicker at speed."""
    is_static: bool = False
    """Whether the picture is printed, so that its center state is of no special interest."""

    def get_center_state(self, frame: Frame) -> int:
        """Return the state to keep in view in `frame`."""
        if self.selected_state is not None and self.selected_state < prod(frame.problem.world.shape):
            return self.selected_state
        if frame.backup and frame.agent_state is None and self.shows_update:
            return frame.backup.state
        if frame.agent_state is None:
            return frame.problem.path_origin
        last = frame.progress.last if frame.progress and isinstance(frame.problem.task, MaximizeReturn) else None
        # Where episodes are short, a terminal state would keep replacing the one that has just been updated.
        has_terminated = last and not frame.problem.mdp.has_actions[frame.agent_state] and not frame.path
        return last.state if last and has_terminated else frame.agent_state


class Scene(NamedTuple):
    frame: Frame
    view_state: ViewState
    width: int
    height: int
    baseline: Table | None = None
    """Another run's table. Listed values that differ from it are marked."""

    @property
    def center_state(self) -> int:
        return self.view_state.get_center_state(self.frame)

    @property
    def _is_mechanism_the_field(self) -> bool:
        """Marks would then hide the newest part of the field."""
        return self.frame.view.shows_mechanism and not self.frame.view.shows_model

    @property
    def overlay(self) -> Overlay:
        """The marks of the learner's mechanism."""
        frame, problem = self.frame, self.frame.problem
        if frame.mechanism is None or self._is_mechanism_the_field:
            return Overlay()
        has_badges = problem.world.layout is Layout.GRID and not frame.view.shows_action_values
        return create_overlay(frame.mechanism, problem.mdp, self.view_state.shows_update, has_badges)

    @property
    def state_marks(self) -> dict[int, int]:
        """The color of each state that the last update or backup read or wrote, if that is to be shown.

        The states whose action an improvement has changed are marked at any speed.
        """
        if (backup := self.frame.backup) is not None:
            marks: dict[int, int] = {}
            if self.view_state.shows_update:
                marks = dict.fromkeys(_list_marked_reads(backup), Color.READ) | {backup.state: Color.WRITTEN}
            if (changed_states := self.frame.changed_states) is not None:
                changes: dict[int, int] = dict.fromkeys(changed_states.tolist(), Color.CHANGED)
                is_finished = self.frame.progress and self.frame.progress.state.is_between_episodes
                return changes if is_finished else changes | marks
            return marks
        if not self.view_state.shows_update or self._is_mechanism_the_field:
            return {}
        if (entries := self.frame.update_entries) is None:
            return dict(self.overlay.state_colors)
        read_states = entries.read_states if len(entries.read_states) <= _MAX_MARKED_READ_COUNT else ()
        return {
            **self.overlay.state_colors,
            **dict.fromkeys(read_states, Color.READ),
            entries.written_state: Color.WRITTEN,
        }

    @property
    def pair_marks(self) -> dict[int, int]:
        """The same for pairs."""
        entries = self.frame.update_entries if self.view_state.shows_update else None
        if entries is None or entries.written_pair is None:
            return dict(self.overlay.pair_colors)
        marks = {**self.overlay.pair_colors, **dict.fromkeys(entries.read_pairs, Color.READ)}
        return marks | {entries.written_pair: Color.WRITTEN}

    def create_buffer(self) -> CellBuffer:
        return CellBuffer(self.width, self.height)

    def create_rendering(
        self, buffer: CellBuffer, find_state: Locator, scroll_offset: tuple[int, int] = (0, 0)
    ) -> Rendering:
        """Return `buffer`, which uses the color scale and is scrolled to `scroll_offset`, with `find_state`."""
        view_state = replace(self.view_state, scroll_offset=scroll_offset)
        return Rendering(buffer, view_state, find_state, uses_color_scale=True)


class Rendering(NamedTuple):
    buffer: CellBuffer
    view_state: ViewState
    """The scene's, scrolled to keep its center state in view."""
    find_state: Locator = lambda x, y: None
    """Maps a column and a row of the buffer to the state drawn there."""
    uses_color_scale: bool = False
    location: str = ""
    """Which part of the world is shown, if not all of it."""
    find_action: Locator = lambda x, y: None
    """As `find_state`, in a picture that has a region for each action."""


def _list_marked_reads(backup: Backup) -> list[int]:
    """Too many marks would hide the picture. Then only the first action's states get one, if those are few."""
    if len(backup.read_states) <= _MAX_MARKED_READ_COUNT:
        return list(backup.read_states.tolist())
    term = backup.actions[0]
    is_complete = len(term.outcomes) == term.outcome_count
    return [each.next_state for each in term.outcomes if is_complete and each.next_state is not None]


type Renderer = Callable[[Scene], Rendering]
