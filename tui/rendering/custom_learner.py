"""What a user's learner wrote, printed and raised."""

from collections.abc import Sequence

from gridq.engine.core.errors import sanitize_text
from gridq.engine.custom.errors import LearnerError
from gridq.engine.custom.memory import PrintedLine
from gridq.engine.custom.tables import Write
from gridq.engine.training.problem import Problem
from gridq.engine.worlds.base import Layout
from gridq.tui.rendering.cell_buffer import CellBuffer, Span, Spans, measure_width, wrap_spans
from gridq.tui.rendering.numbers import format_term
from gridq.tui.rendering.palette import BOLD, Color

_GAP = Span("   ")
_MAX_ERROR_LINE_COUNT = 3


def format_writes(writes: Sequence[Write], problem: Problem, width: int, line_count: int = 2) -> list[Spans]:
    """Return `line_count` lines of `width` with as many of `writes` in `problem` as fit, and a count of the rest."""
    lines: list[list[Span]] = [[] for _ in range(line_count)]
    if not writes:
        lines[0].append(Span("It wrote nothing to self.q or self.v in this step.", Color.DIM))
    row = 0
    for index, write in enumerate(writes):
        spans, rest_count = _format_write(write, problem), len(writes) - index
        if lines[row] and row < line_count - 1 and measure_width([*lines[row], *spans]) > width:
            row += 1
        # The last line keeps room for the count.
        reserved = [_GAP, _format_rest(rest_count - 1)] * (row == line_count - 1 and rest_count > 1)
        if lines[row] and measure_width([*lines[row], *spans, *reserved]) > width:
            lines[row].append(_format_rest(rest_count))
            break
        lines[row] += [*spans, _GAP]
    if len(writes) == 1 and line_count > 1:
        change = writes[0].new_value - writes[0].old_value
        lines[1].append(
            Span(f"a change of {'+' * (change > 0)}{format_term(change)}" if change else "no change", Color.DIM)
        )
    return [line[:-1] if line[-1:] == [_GAP] else line for line in lines]


def _format_rest(count: int) -> Span:
    return Span(f"+{count:,} more", Color.DIM)


def _format_write(write: Write, problem: Problem) -> list[Span]:
    world, pairs = problem.world, problem.mdp.get_pairs(write.state)
    arguments = world.format_state(write.state).strip("()")
    if write.action is not None and 0 <= write.action < len(pairs):
        action = int(problem.mdp.actions[pairs[write.action]])
        is_arm = world.layout is Layout.ARMS
        arguments = world.describe_action(action) if is_arm else f"{arguments}, {world.format_action(action)}"
    elif write.action is not None:  # A terminal state's actions have no names.
        arguments += f", {write.action}"
    return [
        Span(f"{'V' if write.action is None else 'Q'}({arguments}) "),
        Span(f"{format_term(write.old_value)} → ", Color.DIM),
        Span(f" {format_term(write.new_value)} ", Color.HIGH_CONTRAST, BOLD, Color.WRITTEN),
    ]


def format_failure(failure: LearnerError, width: int) -> tuple[Spans, list[Spans]]:
    """Return a title with the file and line of `failure`, and lines of `width` with its cause and transition."""
    location = sanitize_text(failure.file.rpartition("/")[2]) + f", line {failure.line}" * bool(failure.line)
    lines: list[Spans] = [[Span(sanitize_text(failure.source_line), Color.TEXT, BOLD)]] * bool(failure.source_line)
    lines += wrap_spans(sanitize_text(failure.cause), width, Color.ERROR)[:_MAX_ERROR_LINE_COUNT]
    lines += wrap_spans(sanitize_text(failure.situation), width) if failure.situation else []
    return [Span(f"✗ {location}", Color.ERROR, BOLD)], lines


def draw_output(lines: Sequence[PrintedLine], step_count: int, width: int, height: int) -> CellBuffer:
    """Return a pane of `width` and `height` with the last of `lines`. Those before step `step_count` are dim."""
    buffer, shown = CellBuffer(width, height), list(lines)[-max(height - 1, 1) :]
    buffer.write(0, 0, Span("─" * width, Color.BORDER))
    buffer.write(0, 0, Span(" "), Span("Printed", Color.TEXT, BOLD), Span(" by step ", Color.DIM))
    number_width = max((len(f"{line.step_number:,}") for line in shown), default=0)
    for row, (number, text) in enumerate(shown, 1):
        color = Color.TEXT if number >= step_count else Color.DIM
        buffer.write(row, 1, Span(f"{number:>{number_width},}  ", Color.DIM), Span(sanitize_text(text), color))
    return buffer
