"""A learned model, its queue, or two tables, written out under the update."""

from gridq.engine.analysis.frame import Frame
from gridq.engine.analysis.mechanisms.double import TABLE_SYMBOLS, DoubleTables
from gridq.engine.analysis.mechanisms.model import LearnedModel, Queue
from gridq.engine.training.problem import Problem
from gridq.tui.rendering.cell_buffer import Span, Spans
from gridq.tui.rendering.layouts.marks import choose_fitting
from gridq.tui.rendering.mechanisms.spans import append_items, format_action, format_chip, format_pair, format_value
from gridq.tui.rendering.overlay import STALE_BADGE, format_rank
from gridq.tui.rendering.palette import BOLD, Color


def format_planning(model: LearnedModel, problem: Problem, width: int) -> Spans:
    """Return the size of `model` in `problem`, and the pairs that it has just planned, to fit in `width`."""
    known_count, stale_count = int(model.known_mask.sum()), len(model.stale_pairs)
    prefix = [Span("Model: ", Color.DIM), Span(f"{known_count:,} of {problem.mdp.pair_count:,} pairs")]
    if stale_count:
        prefix += [Span(", "), Span(f"{stale_count:,} out of date", Color.ERROR, BOLD)]
    prefix.append(Span(f".  Planned {len(model.planned_pairs):,}{':' * bool(len(model.planned_pairs))}", Color.DIM))

    def format_item(pair: int) -> Spans:
        bonus = 0 if model.bonuses is None else model.bonuses[pair]
        return format_chip(format_pair(problem, pair), Color.PLANNED), Span(f" +{bonus:.2g}" * bool(bonus), Color.DIM)

    return append_items(prefix, map(format_item, model.planned_pairs), width, gap=" ")


def format_queue(queue: Queue, planned_count: int, problem: Problem, width: int) -> Spans:
    """Return the top of `queue` in `problem`, after `planned_count` pairs have left it, to fit in `width`."""
    planned = Span("Planned ", Color.DIM), format_chip(f"{planned_count:,}", Color.PLANNED if planned_count else None)
    if not (size := int((queue.priorities > 0).sum())):
        return [*planned, Span(".  The queue is empty: no error in the model exceeds theta.", Color.DIM)]
    items = (
        [
            format_rank(rank),
            Span(f" {format_pair(problem, pair)} ", Color.DIM),
            Span(format_value(queue.priorities[pair])),
        ]
        for rank, pair in enumerate(queue.top_pairs.tolist(), 1)
    )
    return append_items([*planned, Span(f".  Queue of {size:,}:", Color.DIM)], items, width)


def format_predictions(model: LearnedModel, problem: Problem, state: int, width: int) -> Spans:
    """Return where `model` expects each action of `state` in `problem` to lead, to fit in `width`."""

    def format_item(pair: int) -> Spans:
        action = Span(f"{format_action(problem, pair)} ", Color.TEXT, BOLD)
        if (prediction := model.predict_outcome(pair)) is None:
            return action, Span("?", Color.DIM)
        next_state, reward, probability = prediction
        target = "stays" if next_state == state else problem.world.format_state(next_state)
        target = target if problem.mdp.state_count > 1 else ""
        details = f" r {format_value(reward)}" * bool(reward) + f" {probability:.0%}" * (probability < 1)
        return action, Span(target), Span(details, Color.DIM), *[STALE_BADGE] * (pair in model.stale_pairs)

    prefix = [Span(f"Model of {problem.world.format_state(state)}:", Color.DIM)]
    pairs = problem.mdp.get_pairs(state)
    return append_items(prefix, map(format_item, pairs) if pairs else [[Span("no action", Color.DIM)]], width)


def format_double_entry(double: DoubleTables, frame: Frame, pair: int, width: int) -> Spans:
    """Return the value of `pair` in both tables of `double`, and how the update of `frame` used them, in `width`."""
    problem, entries = frame.problem, frame.update_entries
    is_written = entries is not None and entries.written_pair == pair
    values = [Span(f"{format_pair(problem, pair)}:", Color.DIM)]
    for index, (symbol, table) in enumerate(zip(TABLE_SYMBOLS, double.tables, strict=True)):
        color = Color.WRITTEN if is_written and index == double.written_index else None
        values += [Span(f"  {symbol} ", Color.DIM), format_chip(format_value(table[pair]), color)]
    exact = []
    if frame.reference:
        exact = [Span("  exact ", Color.DIM), Span(format_value(frame.reference.action_values[pair]))]
    roles = []
    if entries and entries.read_pairs and is_written:
        own, other = TABLE_SYMBOLS[:: -1 if double.written_index else 1]
        choice = format_chip(format_action(problem, entries.read_pairs[0]), Color.READ)
        roles = [Span(f"   {own} chose ", Color.DIM), choice, Span(f" next, {other} valued it", Color.DIM)]
    return choose_fitting([[*values, *exact, *roles], [*values, *exact], values], width)


def format_double_rows(double: DoubleTables, problem: Problem, state: int, width: int) -> list[Spans]:
    """Return a line for each table of `double`, with the actions of `state` in `problem` that fit in `width`."""
    pairs, lines = problem.mdp.get_pairs(state)[:width], []
    texts = [[format_value(table[pair]) for pair in pairs] for table in double.tables]
    text_width = max(map(len, [*texts[0], *texts[1]]), default=0)
    for symbol, table, row in zip(TABLE_SYMBOLS, double.tables, texts, strict=True):
        values = table[pairs.start : pairs.stop]
        items = (
            [
                Span(f"{format_action(problem, pair)} ", Color.DIM),
                Span(text.ljust(text_width), Color.TEXT, BOLD * bool(table[pair] == values.max() > values.min())),
            ]
            for pair, text in zip(pairs, row, strict=True)
        )
        lines.append(append_items([Span(f"{symbol} of {problem.world.format_state(state)}:", Color.DIM)], items, width))
    return lines
