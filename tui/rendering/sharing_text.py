"""What the screen says about runs that share their episodes."""

from collections.abc import Sequence
from itertools import compress

from gridq.engine.core.traits import TargetPolicy
from gridq.engine.experiments.shared_experience import MAX_STEP_COUNT, has_policy_mismatch
from gridq.engine.training.problem import Problem
from gridq.tui.rendering.cell_buffer import Span, Spans, wrap_spans
from gridq.tui.rendering.palette import BOLD, SERIES_LETTERS, Color


def format_sharing_notes(
    problems: Sequence[Problem], step_count: int, width: int, is_manual: bool = False
) -> list[Spans]:
    """Return lines of `width` on which of `problems` acts, and which lose their exact answer, after `step_count`.

    If `is_manual`, the user selects the actions, so the first run is not following its own policy either.
    """
    (leader, *followers), letters = problems, SERIES_LETTERS[1 : len(problems)]
    detail = f" All learn from {SERIES_LETTERS[0]}'s moves; h lets you make them."
    if step_count >= MAX_STEP_COUNT:
        detail = f" They end at {MAX_STEP_COUNT:,} steps; o opens a run to go on alone."
    mismatched = [letter for letter, each in zip(letters, followers, strict=True) if has_policy_mismatch(each, leader)]
    if is_manual:
        is_on_policy = (each.learner_class.target_policy is not TargetPolicy.GREEDY for each in problems)
        mismatched = list(compress(SERIES_LETTERS, is_on_policy))
    mover = "your" if is_manual else "another's"
    caveat = f"On {mover} moves, {_join_letters(mismatched)} need not converge to the exact values."
    lines: list[Spans] = [[Span("Same episodes.", Color.ACCENT, BOLD), Span(detail)]]
    return lines + wrap_spans(caveat, width, Color.DIM) * bool(mismatched)


def _join_letters(letters: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(letters[:-1]), *letters[-1:]]))
