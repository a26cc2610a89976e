"""A trace, a window or an episode, written out under the update."""

from rich.cells import cell_len

from gridq.engine.analysis.mechanisms.steps import Episode, Steps, Trace, Window
from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.update_entries import get_terms
from gridq.engine.core.arrays import Floats
from gridq.engine.core.numbers import format_count
from gridq.engine.training.problem import Problem
from gridq.tui.rendering.cell_buffer import Span, Spans, measure_width
from gridq.tui.rendering.layouts.marks import choose_fitting
from gridq.tui.rendering.mechanisms.spans import ELLIPSIS, append_items, format_chip, format_pair, format_value
from gridq.tui.rendering.overlay import WINDOW_COLOR, get_weight_color
from gridq.tui.rendering.palette import BOLD, Color

_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_MAX_LISTED_COUNT = 40
"""More steps than any line can show."""


def format_trace(trace: Trace, progress: Progress, width: int) -> list[Spans]:
    """Return how many other entries of `trace` the last step of `progress` moved, and the largest, in `width`."""
    problem, last, count = progress.problem, progress.last, len(trace) - 1
    if last is None or count < 0:
        return [[Span(f"The trace has {_count_entries(len(trace))}.", Color.DIM)]]
    if trace.cut_count:
        cause = f" the action was not greedy, so z went to 0 in {_count_entries(trace.cut_count)}."
        return [[Span("Trace cut:", Color.ERROR, BOLD), Span(cause)]]
    if not count:
        return [[Span("No other entry is in the trace yet.", Color.DIM)]]
    formula, others = progress.state.learner.get_formula(problem.settings), _count_entries(count, "other ")
    if formula.correction:
        summary = f"{others} moved by α·z·(δ + Δ); z:"
    elif formula.compute_error(get_terms(progress, last)):
        summary = f"{others} moved by α·z·δ; z:"
    else:
        summary = f"δ = 0, so {others} stayed; z:"
    times = abs(trace.eligibilities[:-1]).argsort(kind="stable")[::-1][:_MAX_LISTED_COUNT]
    items = (
        [Span(f"{_name_step(problem, trace, time)} ", Color.DIM), format_chip(f"{z:.2g}", get_weight_color(z))]
        for time, z in zip(times.tolist(), trace.eligibilities[times].tolist(), strict=True)
    )
    return [append_items([Span(summary)], items, width)]


def _count_entries(count: int, adjective: str = "") -> str:
    return f"{count:,} {adjective}{'entry' if count == 1 else 'entries'}"


def _name_step(problem: Problem, steps: Steps, time: int) -> str:
    if steps.pairs is None:
        return problem.world.format_state(steps.states[time])
    return format_pair(problem, steps.pairs[time])


def format_window(window: Window, progress: Progress, width: int) -> list[Spans]:
    """Return the sum of the rewards in the `window` of `progress`, to fit in `width`."""
    problem, length = progress.problem, len(window)
    if not length:
        return [[Span("The window is empty.", Color.DIM)]]
    if window.written_count == length > 1:
        columns = _list_return_columns(problem, window, window.returns, Color.WRITTEN)
        return _format_columns([f"The episode ended; all {length:,} move toward"], columns, length, width)
    first_time = max(window.written_count - 1, 0)
    rewards = window.rewards[first_time:]
    total = sum(problem.discount**power * reward for power, reward in enumerate(rewards.tolist()))
    entry = format_chip(
        _name_step(problem, window, first_time), Color.WRITTEN if window.written_count else WINDOW_COLOR
    )
    prefix = [entry, Span(f", {format_count(len(rewards), 'step')} back:  ", Color.DIM), Span("Σ γᵏ r = ")]

    def format_reward(power: int) -> list[Span]:
        factor = "" if not power or problem.discount == 1 else "γ" + str(power).translate(_SUPERSCRIPTS) * (power > 1)
        operator = Span(" + " * bool(power) + f"{factor}·" * bool(factor))
        return [operator, format_chip(format_value(rewards[power]), WINDOW_COLOR)]

    def format_sum(count: int) -> Spans:
        """The first `count` terms, and the last."""
        elision = [Span(" + "), ELLIPSIS] * (count < len(rewards) - 1)
        terms = [*(*format_reward(power) for power in range(count)), *elision, *format_reward(len(rewards) - 1)]
        return [*prefix, *terms, Span(" = "), Span(format_value(total), Color.TEXT, BOLD)]

    max_count = min(len(rewards) - 1, _MAX_LISTED_COUNT)
    return [choose_fitting(map(format_sum, range(max_count, min(max_count, 1) - 1, -1)), width)]


def format_episode(episode: Episode, progress: Progress, width: int, has_ratios: bool) -> list[Spans]:
    """Return the `episode` of `progress` in `width`: a line of returns and, if it `has_ratios`, one of those."""
    problem = progress.problem
    if not len(episode):
        return [[Span("The episode has no step yet.", Color.DIM)], *[[]] * has_ratios]
    label = "G, cut off" if episode.is_bootstrapped else "G" if episode.is_finished else "G so far"
    columns = _list_return_columns(problem, episode, episode.returns, WINDOW_COLOR if episode.is_finished else None)
    for time, column in columns.items() if has_ratios else ():
        ratio, product = format_value(episode.ratios[time]), format_value(episode.ratio_products[time])
        column.append([Span(f"×{ratio} = ", Color.DIM), Span(product, Color.TEXT, BOLD)])
    return _format_columns([label, *["π/b, ρ"] * has_ratios], columns, len(episode), width)


def _list_return_columns(problem: Problem, steps: Steps, returns: Floats, color: int | None) -> dict[int, list[Spans]]:
    """Return a column with the state and the return of the first step and the last few, by their times."""

    def format_step(time: int) -> Spans:
        name = problem.world.format_state(steps.states[time])
        return Span(f"{name} ", Color.DIM), format_chip(format_value(returns[time]), color if returns[time] else None)

    return {time: [format_step(time)] for time in (0, *range(max(len(steps) - _MAX_LISTED_COUNT, 1), len(steps)))}


def _format_columns(labels: list[str], columns: dict[int, list[Spans]], length: int, width: int) -> list[Spans]:
    """Return a line for each of `labels`, with the first of `length` steps and as many of the last as fit in `width`.

    The arrows point the way that the return runs.
    """
    widths = {time: max(map(measure_width, column)) for time, column in columns.items()}
    label_width, arrow, elision = max(map(cell_len, labels)) + 2, " ← ", " ← … ← "
    times: list[int] = []
    used_width = label_width + widths[0]
    for time in reversed(list(columns)[1:]):
        used_width += len(arrow) + widths[time]
        if used_width + (len(elision) - len(arrow)) * (time > 1) > width:
            break
        times.insert(0, time)
    lines: list[Spans] = []
    for row, label in enumerate(labels):
        line = [Span(label.ljust(label_width))]
        for previous, time in zip([-1, 0, *times], [0, *times], strict=False):
            gap = "" if time == 0 else arrow if time == previous + 1 else elision
            cell = columns[time][row]
            padding = " " * (widths[time] - measure_width(cell))
            line += [Span((" " * len(gap) if row else gap) + padding, Color.DIM), *cell]
        lines.append([*line, Span(" ← …" * (not times and length > 1 and not row), Color.DIM)])
    return lines
