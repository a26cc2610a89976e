"""Every outcome of one action, and their mean beside its action value."""

from collections.abc import Sequence

from gridq.engine.analysis.views.outcomes import Outcome, compute_expected_target, list_outcomes
from gridq.engine.core.numbers import format_number
from gridq.engine.worlds.base import Layout, World
from gridq.tui.rendering.cell_buffer import CellBuffer, Span
from gridq.tui.rendering.layouts.board import draw_outcome_boards
from gridq.tui.rendering.numbers import format_to_width
from gridq.tui.rendering.palette import BOLD, SEQUENTIAL, Color
from gridq.tui.rendering.scene import Rendering, Scene


def render_outcomes(scene: Scene) -> Rendering:
    """Return the outcomes of the selected action of `scene`, or else of the greedy one."""
    buffer, table, state = scene.create_buffer(), scene.frame.table, scene.center_state
    mdp, world = scene.frame.problem.mdp, scene.frame.problem.world
    if table is None or not mdp.has_actions[state]:
        buffer.write_centered(scene.height // 2, Span("no action is taken here", Color.DIM))
        return Rendering(buffer, scene.view_state)
    selected_pair = mdp.find_pair(state, scene.view_state.selected_action)
    pair = int(table.policy[state]) if selected_pair is None else selected_pair
    outcomes, is_board = list_outcomes(table, pair), world.layout is Layout.BOARD
    y, left = max((scene.height - (9 if is_board else len(outcomes) + 5)) // 2, 0), max((scene.width - 48) // 2, 1)
    heading = Span(f"From {world.format_state(state)}, {'playing' if is_board else 'choosing'} ")
    buffer.write(y, left, heading, Span(world.format_action(mdp.actions[pair]), Color.ACCENT, BOLD), Span(":"))
    if is_board:
        y = draw_outcome_boards(buffer, y + 1, left, table, pair, outcomes)
    else:
        y = _draw_outcome_rows(buffer, y + 1, left, world, outcomes)
    mean = Span("their average "), Span(format_number(compute_expected_target(outcomes)), Color.TEXT, BOLD)
    action_value = Span("   Q ", Color.DIM), Span(format_number(table.action_values[pair]), Color.ACCENT, BOLD)
    buffer.write(y + 1, left, *mean, *action_value)
    return Rendering(buffer, scene.view_state)


def _draw_outcome_rows(buffer: CellBuffer, y: int, left: int, world: World, outcomes: Sequence[Outcome]) -> int:
    label_width = min(buffer.width - left - 18, 22)
    buffer.write(y, left, Span("it moves".ljust(label_width) + "chance".rjust(7) + "r + γ V′".rjust(10), Color.DIM))
    row_count = max(buffer.height - 4, 0)
    shown = outcomes
    if len(outcomes) > row_count:
        shown = sorted(outcomes, key=lambda outcome: -outcome.probability)[: max(row_count - 1, 0)]
    for outcome in shown:
        y += 1
        label = f"{world.format_action(outcome.executed_action)} to {world.format_state(outcome.next_state)}"
        buffer.write(y, left, Span(label), stop=left + label_width)
        x = buffer.write(
            y, left + label_width, Span(f"{outcome.probability:7.1%}{format_to_width(outcome.target, 9):>10} ")
        )
        buffer.write(y, x, Span("■" * min(round(8 * outcome.probability), buffer.width - x), SEQUENTIAL[8]))
    if len(shown) < len(outcomes):
        y += 1
        buffer.write(y, left, Span(f"and {len(outcomes) - len(shown):,} more", Color.DIM))
    return y + 1
