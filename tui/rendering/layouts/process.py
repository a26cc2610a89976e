"""A small MDP as a diagram, with a labeled arrow for each transition. If that does not fit, the states are listed."""

import numpy as np

from gridq.engine.analysis.mechanisms.model import LearnedModel
from gridq.tui.rendering import braille
from gridq.tui.rendering.cell_buffer import Span
from gridq.tui.rendering.layouts import diagram
from gridq.tui.rendering.layouts.process_arrangement import arrange_process
from gridq.tui.rendering.layouts.state_list import render_state_list
from gridq.tui.rendering.palette import BOLD, Color
from gridq.tui.rendering.scene import Rendering, Scene


def render_process(scene: Scene) -> Rendering:
    """Return the MDP of `scene`. Every greedy action is highlighted; in a view of a model, every known one."""
    frame, mdp = scene.frame, scene.frame.problem.mdp
    if (arrangement := arrange_process(frame.problem.world, mdp, scene.width, scene.height)) is None:
        return render_state_list(scene)
    buffer, table = scene.create_buffer(), frame.field.table if frame.field else frame.table
    is_greedy = table.greedy_mask if table else np.zeros(mdp.pair_count, np.bool_)
    if table and frame.progress:  # A learner's tie among all actions is no preference yet.
        is_greedy = is_greedy & table.value_function.preference_mask[mdp.pair_states]
    if frame.view.shows_model and isinstance(frame.mechanism, LearnedModel):
        is_greedy = frame.mechanism.known_mask
    marks = scene.pair_marks
    for arrow in sorted(arrangement.arrows, key=lambda arrow: bool(is_greedy[arrow.pairs].any())):
        braille.plot_points(buffer, arrow.dots, Color.ACCENT if is_greedy[arrow.pairs].any() else Color.DIM)
    for arrow, (x, y, text) in zip(arrangement.arrows, arrangement.labels, strict=True):
        span = Span(text, Color.ACCENT, BOLD) if is_greedy[arrow.pairs].any() else Span(text, Color.TEXT)
        colors = [marks[pair] for pair in arrow.pairs if marks.get(pair, Color.READ) != Color.READ]
        if colors:
            color = Color.WRITTEN if Color.WRITTEN in colors else max(colors)
            span = span._replace(foreground=Color.HIGH_CONTRAST, background=color)
        buffer.write(y, x, span)
    # Planning is marked on the arrows.
    state_marks = {state: color for state, color in scene.state_marks.items() if color != Color.PLANNED}
    diagram.draw_vertices(buffer, scene, arrangement.positions, state_marks)
    return diagram.create_rendering(buffer, scene, arrangement.positions)
