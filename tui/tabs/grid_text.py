"""The text under the Grid tab's world: the pane about the last step, and the status line."""

from collections.abc import Sequence

from gridq.engine.analysis.custom_learner import get_failure
from gridq.engine.analysis.frame import Frame
from gridq.engine.analysis.update_entries import get_logged_writes
from gridq.engine.core.errors import sanitize_text
from gridq.engine.training.problem import Problem
from gridq.tui.controllers.session import SessionFrame
from gridq.tui.rendering import messages, update
from gridq.tui.rendering.cell_buffer import Span, Spans, measure_width, wrap_spans
from gridq.tui.rendering.narration import Stage, format_effort
from gridq.tui.rendering.palette import BOLD, Color
from gridq.tui.widgets.panes import PaneText
lazy from gridq.tui.rendering import backup
lazy from gridq.tui.rendering.custom_learner import format_failure, format_writes
lazy from gridq.tui.rendering.mechanisms.text import format_mechanism

_CHROME_LINE_COUNT = 4
_LOADING_TEXT = "Loading the engine; the first time, it is compiled too."


def format_warning(frame: SessionFrame, width: int) -> list[Spans]:
    """Return the warning of `frame`, if it has one, wrapped to `width`."""
    warning = frame.frame.warning
    return wrap_spans(f"{warning[0].upper()}{warning[1:]}.", width, Color.ERROR) if warning else []


def format_result(frame: SessionFrame, width: int, suggestion_names: Sequence[str]) -> PaneText | None:
    """Return the pane of `width` for a `frame` that has just been learned, offering `suggestion_names`; else None."""
    progress, verdict = frame.frame.progress, frame.frame.verdict
    if frame.stage is not Stage.WALKING or not (progress and verdict and verdict.is_learned):
        return None
    outcome, summary = messages.describe_verdict(progress, verdict).split(": ", 1)
    title = Span(f"✓ {outcome}", Color.SUCCESS, BOLD), Span(f" in {format_effort(progress)}")
    *others, last = suggestion_names
    advice = Span("Press "), Span("t", Color.ACCENT, BOLD), Span(f" to try {', '.join(others)} or {last}.")
    return PaneText(title, [*wrap_spans(summary[0].upper() + summary[1:], width), advice])


def format_exploitation(frame: SessionFrame, width: int) -> PaneText:
    """Return the pane of `width` about the greedy episode of `frame`."""
    is_planner = frame.frame.problem.learner_class.is_planner
    state, key = ("  no backups", "x plans again") if is_planner else ("  no learning", "x explores again")
    lines = [*wrap_spans(text, width) for text in frame.exploitation_text or ()]
    return PaneText((Span("Exploiting", Color.SUCCESS, BOLD), Span(state, Color.DIM)), lines, [Span(key, Color.DIM)])


def format_last_backup(frame: SessionFrame, width: int, max_line_count: int) -> PaneText:
    """Return the pane of `width` with the backup of `frame`, in at most `max_line_count` lines, and any warning."""
    pane = format_backup_pane(frame.frame, width, max_line_count)
    return pane._replace(lines=[*pane.lines, *format_warning(frame, width)])


def format_backup_pane(frame: Frame, width: int, max_line_count: int, names_state: bool = True) -> PaneText:
    """Return the pane of `width` with the backup of `frame`, in at most `max_line_count` lines.

    Its title has the state if `names_state`.
    """
    problem, line_count = frame.problem, backup.count_backup_lines(frame.problem, max_line_count)
    if frame.backup is None:
        note = Span("No state has an action." if frame.progress else _LOADING_TEXT, Color.DIM)
        return PaneText([Span("Backup", Color.TEXT, BOLD)], [[note], *[[]] * (line_count - 1)])
    lines, rule = backup.format_backup(frame.backup, problem, width, line_count)
    title = backup.format_backup_title(frame.backup, problem.world, names_state)
    return PaneText(title, lines, [Span(rule, Color.DIM)])


def format_last_step(
    frame: SessionFrame, width: int, textbook_form: bool, selected_state: int | None, is_tall: bool
) -> PaneText:
    """Return the pane of `width` about the last update of `frame`, in `textbook_form` or as a weighted average.

    The learner's mechanism follows, for the `selected_state`, and at more length if the screen `is_tall`.
    """
    rule = [Span(update.format_rule(frame.frame.problem, textbook_form), Color.DIM)]
    if (progress := frame.frame.progress) is None:
        loading = Span(_LOADING_TEXT, Color.DIM)
        return PaneText([Span("Last update", Color.TEXT, BOLD)], [[loading], [], *format_warning(frame, width)], rule)
    if failure := get_failure(progress.state):
        return PaneText(*format_failure(failure, width), [Span("saving reloads; b steps back", Color.DIM)])
    details = format_mechanism(frame.frame, width, selected_state, is_tall) if frame.frame.mechanism is not None else []
    lines = [*update.format_update(progress, width, textbook_form), *details, *format_warning(frame, width)]
    return PaneText(update.format_transition(progress), lines, rule)


def format_all_writes(frame: SessionFrame, width: int, tab_height: int) -> PaneText | None:
    """Return a pane of `width` with the writes of a user's learner in `frame`, to fill `tab_height`; else None."""
    progress = frame.frame.progress
    if not progress or get_failure(progress.state) or not (writes := get_logged_writes(progress)):
        return None
    lines = format_writes(writes, progress.problem, width, max(tab_height - _CHROME_LINE_COUNT, 2))
    return PaneText(update.format_transition(progress), [line for line in lines if line])


def format_status_line(frame: SessionFrame, width: int) -> list[Span]:
    """Return the status line of `frame`, to fit in `width`."""
    notes = []
    if frame.frame.solver_status:
        notes.append(Span(f"  {frame.frame.solver_status}", Color.ACCENT))
    if frame.branch_number > 1:
        notes.append(Span(f"  branch {frame.branch_number}", Color.DIM))
    if pending := frame.session.pending_settings:
        notes.append(Span(f"  r applies {', '.join(pending)}", Color.ACCENT))
    progress = frame.frame.progress
    return (messages.format_status(progress, width - measure_width(notes)) if progress else []) + notes


def list_notes(problem: Problem) -> list[str]:
    """Return what was assumed in reading the map of `problem`. A usual or bundled dialect goes unsaid."""
    world = problem.world
    is_notable = world.dialect not in ("", "gridq", "edge list") and not world.group
    return (
        [f"Read as {sanitize_text(world.dialect)}."] * is_notable
        + problem.notes
        + list(getattr(problem.learner_class, "notes", ()))
    )
