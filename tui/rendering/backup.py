"""A Bellman backup, written out with a line for each action."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from gridq.engine.analysis.backup import ActionTerm, Backup, BackupKind, OutcomeTerm
from gridq.engine.core.numbers import format_count, format_number
from gridq.engine.training.problem import Problem
from gridq.engine.worlds.base import World
from gridq.tui.rendering.cell_buffer import Span, Spans, measure_width
from gridq.tui.rendering.palette import BOLD, Color

_RULE_HEADS = {BackupKind.MAXIMUM: "V ← max", BackupKind.MEAN: "V ← Σ π", BackupKind.IMPROVEMENT: "π ← argmax"}
_EXPANDED_RULE, _FACTORED_RULE = "Σ p [r + γ {}V′]", "(mean r + γ Σ p {}V′)"
_MAX_NAME_WIDTH, _MIN_COLUMN_WIDTH = 14, 38
_BEST_MARK = " ◂ best"


class BackupText(NamedTuple):
    lines: list[Spans]
    rule: str
    """The equation, in the form that `lines` have."""


def format_backup_title(backup: Backup, world: World, names_state: bool = True) -> list[Span]:
    """Return what `backup` changes and, if `names_state`, in which state of `world`."""
    subject = f" of {world.format_state(backup.state)}" * names_state
    if backup.kind is not BackupKind.IMPROVEMENT:
        heading = Span(f"{'Backup' if backup.is_done else 'Coming backup'}{subject}", Color.TEXT, BOLD)
        result = Span(f" {format_term(backup.new_value)} ", Color.HIGH_CONTRAST, BOLD, Color.WRITTEN)
        return [heading, Span(f"  V: {format_term(backup.old_value)} → "), result]
    heading = Span(f"{'Improvement' if backup.is_done else 'Coming improvement'}{subject}", Color.TEXT, BOLD)
    old, new = (_format_actions(actions, world) for actions in (backup.old_actions, backup.new_actions))
    if backup.old_actions == backup.new_actions:
        return [heading, Span(f"  {'keeps' if backup.is_done else 'now'} {old}")]
    return [heading, Span(f"  {old} → "), Span(f" {new} ", Color.HIGH_CONTRAST, BOLD, Color.CHANGED)]


def count_backup_lines(problem: Problem, max_count: int) -> int:
    """Return the lines, at most `max_count`, that any backup of `problem` gets, so that its pane keeps one size."""
    return min(max(int(problem.mdp.action_counts.max(initial=0)), 2), max_count)


def format_backup(backup: Backup, problem: Problem, width: int, line_count: int) -> BackupText:
    """Return `backup` on `problem` as `line_count` lines, in the fullest form that fits in `width`.

    Two lines hold two columns, if they are wide enough.
    """
    if line_count == 2 < backup.action_count and width >= 2 * _MIN_COLUMN_WIDTH:
        cells, rule = format_backup(backup, problem, width // 2 - 1, 4)
        paddings = (Span(" " * (width // 2 + 1 - measure_width(left))) for left in cells)
        return BackupText(
            [[*left, padding, *right] for left, padding, right in zip(cells[:2], paddings, cells[2:], strict=False)],
            rule,
        )
    world, is_complete = problem.world, backup.action_count <= line_count
    terms = backup.actions[: line_count - (not is_complete)]
    if is_complete:
        terms = sorted(terms, key=lambda term: -1 if term.action is None else term.action)
    labels = _format_labels(backup, terms, world)
    results = [format_term(term.value) for term in terms]
    result_width = max(map(len, results)) + len(" = ") + len(_BEST_MARK) * (backup.kind is not BackupKind.MEAN)
    available_width = max(width - cell_len(labels[0]) - result_width, 0)
    forms = _iterate_forms(backup, terms, world)
    rule, sums = next(form for form in forms if max(map(measure_width, form[1])) <= available_width)
    sum_width = max(map(measure_width, sums))
    lines: list[Spans] = []
    for term, label, spans, result in zip(terms, labels, sums, results, strict=True):
        color, attributes = (Color.SUCCESS, BOLD) if term.is_best else (Color.TEXT, 0)
        equals = Span(" " * (sum_width - measure_width(spans)) + " = " * bool(sum_width))
        result = result.ljust(max(map(len, results))) + _BEST_MARK * term.is_best
        lines.append([Span(label, color, attributes), *spans, equals, Span(result, color, attributes)])
    if not is_complete:
        lines.append([Span(_describe_omitted(backup, terms, width), Color.DIM)])
    is_synchronous = backup.kind is not BackupKind.IMPROVEMENT and not problem.settings.in_place
    rule = f"{_RULE_HEADS[backup.kind]} {rule.format('old ' * is_synchronous)}"
    return BackupText(lines + [[]] * (line_count - len(lines)), rule)


def format_term(value: float) -> str:
    """Return `value` as a term of a backup, which may be infinite."""
    return format_number(value) if math.isfinite(value) else "-∞" if value < 0 else "∞"


def _format_actions(actions: list[int], world: World) -> str:
    if len(actions) > 1:
        return f"a mix of {len(actions):,}"
    return world.describe_action(actions[0]) if actions else "stop"


def _format_labels(backup: Backup, terms: list[ActionTerm], world: World) -> list[str]:
    names = ["stop" if term.action is None else world.describe_action(term.action) for term in terms]
    labels = [set_cell_size(name, min(max(map(cell_len, names)), _MAX_NAME_WIDTH)) + "  " for name in names]
    if backup.kind is not BackupKind.MEAN:
        return labels
    weights = [f"π={term.weight:.3g}" for term in terms]
    return [f"{weight:<{max(map(len, weights))}} {label}" for weight, label in zip(weights, labels, strict=True)]


def _describe_omitted(backup: Backup, terms: list[ActionTerm], width: int) -> str:
    text = f"and {format_count(backup.action_count - len(terms), 'more action')}, "
    if backup.kind is BackupKind.MEAN:
        weight = f"π={1 - sum(term.weight for term in terms):.3g}"
        detail, short_detail = f"with {weight} in all", f"Σ{weight}"
    elif (tie_count := backup.best_count - len(terms)) > 0:
        detail, short_detail = f"{tie_count:,} of them as good", f"{tie_count:,} as good"
    else:
        value = format_term(backup.actions[len(terms)].value)
        detail, short_detail = f"worth {value} or less", f"worth ≤ {value}"
    return text + (detail if cell_len(text + detail) <= width else short_detail)


def _iterate_forms(backup: Backup, terms: list[ActionTerm], world: World) -> Iterator[tuple[str, list[Spans]]]:
    """Yield ever shorter forms of the sums of `terms`, each with its rule."""
    gamma, listed_count = format_number(backup.discount), max(len(term.outcomes) for term in terms)
    forms = [(_FACTORED_RULE, partial(_factor_sum, count=count)) for count in range(listed_count, -2, -1)]
    if all(len(term.outcomes) == term.outcome_count for term in terms):
        forms = [(_EXPANDED_RULE, partial(_expand_sum, world=each)) for each in (world, None)] + forms
    for rule, form in forms:
        yield rule, [[Span("0")] if term.action is None else form(term, gamma) for term in terms]
    yield _EXPANDED_RULE, [[] for _ in terms]


def _expand_sum(term: ActionTerm, gamma: str, world: World | None) -> list[Span]:
    """Write p × (r + γ × V′) for each outcome. Given the `world`, name each next state."""
    spans = []
    for outcome in term.outcomes:
        target = [Span(f"{format_number(outcome.reward)} + {gamma} × "), _format_next_value(outcome)]
        if world:
            name = "at the end" if outcome.next_state is None else f"at {world.format_state(outcome.next_state)}"
            target.append(Span(f" {name}", Color.DIM))
        if term.outcome_count > 1:
            target = [Span(f"{outcome.probability:.3g} × ["), *target, Span("]")]
        spans += [Span(" + "), *target]
    return spans[1:]


def _factor_sum(term: ActionTerm, gamma: str, count: int) -> list[Span]:
    """Write the mean r + γ × Σ p V′, with the first `count` outcomes. At 0 the sum is a mean; at -1, unlabelled."""
    spans = [Span(f"{format_number(term.expected_reward)} + {gamma} × ")]
    if count <= 0 or term.outcome_count == 1:
        note = f" mean of {term.outcome_count:,}" * (term.outcome_count > 1 and not count)
        return [*spans, Span(format_term(term.expected_next_value)), Span(note, Color.DIM)]
    for index, outcome in enumerate(term.outcomes[:count]):
        spans += [Span(f"{' + ' if index else '['}{outcome.probability:.3g}×"), _format_next_value(outcome)]
    omitted_count = term.outcome_count - count
    return [*spans, Span(f" + {omitted_count:,} more" * (omitted_count > 0), Color.DIM), Span("]")]


def _format_next_value(outcome: OutcomeTerm) -> Span:
    if outcome.next_state is None:
        return Span("0")
    return Span(format_term(outcome.next_value), Color.HIGH_CONTRAST, 0, Color.READ)
