"""The lines of the update pane and of the help that belong to a learner's mechanism."""

from gridq.engine.analysis.frame import Frame
from gridq.engine.analysis.mechanisms.double import DoubleTables
from gridq.engine.analysis.mechanisms.model import LearnedModel
from gridq.engine.analysis.mechanisms.steps import Episode, Trace, Window
from gridq.engine.analysis.views.mechanisms import RatioView
from gridq.tui.rendering.cell_buffer import Spans
from gridq.tui.rendering.mechanisms import step_lines, table_lines


def format_mechanism(frame: Frame, width: int, selected_state: int | None = None, is_tall: bool = False) -> list[Spans]:
    """Return the lines of `width` about the mechanism of `frame`. Their number is the same at every step.

    Args:
        frame: The run.
        width: The cells in a line.
        selected_state: The state to describe; by default that of the last step.
        is_tall: Whether there is room for more than the essential lines.
    """
    if (progress := frame.progress) is None:
        return []
    problem, last = frame.problem, progress.last
    state = last.state if last else problem.path_origin
    is_selected = selected_state is not None and selected_state < problem.mdp.state_count
    state = selected_state if selected_state is not None and is_selected else state
    match mechanism := frame.mechanism:
        case Trace():
            return step_lines.format_trace(mechanism, progress, width)
        case Window():
            return step_lines.format_window(mechanism, progress, width)
        case Episode():
            return step_lines.format_episode(mechanism, progress, width, RatioView().applies_to(problem))
        case LearnedModel():
            lines = [table_lines.format_planning(mechanism, problem, width)]
            if mechanism.queue:
                lines.insert(0, table_lines.format_queue(mechanism.queue, len(mechanism.planned_pairs), problem, width))
            lines.append(table_lines.format_predictions(mechanism, problem, state, width))
            return lines if is_tall else lines[-1:] if is_selected or frame.view.shows_model else lines[:1]
        case DoubleTables():
            pairs, entries = problem.mdp.get_pairs(state), frame.update_entries
            pair = entries.written_pair if entries and entries.written_pair in pairs else None
            if pair is None and pairs:
                pair = int(progress.table.policy[state])
            line = [] if pair is None else table_lines.format_double_entry(mechanism, frame, pair, width)
            return [line, *(table_lines.format_double_rows(mechanism, problem, state, width) if is_tall else ())]
    return []


def describe_marks(frame: Frame) -> str:
    """Return a paragraph of help on the marks of the mechanism of `frame`; "" if it has none."""
    match mechanism := frame.mechanism:
        case Trace():
            return (
                "The red trail is the eligibility trace, z, which fades by γλ at each step. Every entry in it moves "
                "with each error δ, in proportion to its z. v shows z itself."
            )
        case Window():
            return (
                "The red cells are the window of the last n steps, numbered back from the agent. The pink entry is "
                "the oldest: it moves toward the sum of the n rewards since, plus the value where the agent is now."
            )
        case Episode():
            ratios = " ρ is the product of the ratios π/b from that step on." * RatioView().applies_to(frame.problem)
            return (
                "The marked states are those of this episode; nothing is learned until it ends, which N skips to. Then "
                f"the return G runs back along it, in red, and each entry moves toward its own G.{ratios} v shows G."
            )
        case LearnedModel():
            queue = " Numbers rank the top of the priority queue." * bool(mechanism.queue)
            bonus = " The number after a planned pair is its bonus, κ√τ." * (mechanism.bonuses is not None)
            return (
                "Yellow flashes where planning has just updated an entry from the model, and ≠ marks where the model "
                f"is out of date.{queue}{bonus} Pick a state to read its model; v draws the moves that the model knows."
            )
        case DoubleTables():
            return (
                "There are two tables, and the picture shows their mean. Each step writes one, at random: that table "
                "chooses the next action, and the other values it. v shows each table, and c the bias against exact."
            )
    return ""
