"""The last update, written out with a label over each term."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from string import Formatter
from typing import NamedTuple

from gridq.engine.analysis.mechanisms.double import TABLE_SYMBOLS, DoubleTables
from gridq.engine.analysis.progress import Progress, Update
from gridq.engine.analysis.update_entries import find_update_entries, get_logged_writes, get_terms
from gridq.engine.core.mdp import Termination
from gridq.engine.core.numbers import format_count
from gridq.engine.learners.base import Learner
from gridq.engine.learners.double_q import DoubleQLearning
from gridq.engine.learners.exploration import EPSILON_GREEDY
from gridq.engine.learners.formula import ONE_STEP_TARGET, TERM_LABELS, UpdateFormula
from gridq.engine.settings.common import EPSILON
from gridq.engine.settings.policies import RANDOM_POLICY
from gridq.engine.training.problem import Problem
from gridq.engine.worlds.base import Layout, World
from gridq.tui.rendering.cell_buffer import Span, Spans, measure_width
from gridq.tui.rendering.numbers import format_term
from gridq.tui.rendering.palette import BOLD, Color
lazy from gridq.tui.rendering.custom_learner import format_writes

_TERMINATION_SUFFIXES = {
    Termination.NONE: "",
    Termination.GOAL: ", the goal",
    Termination.FAILURE: ", the end",
    Termination.NEUTRAL: ", game over",
}
_BRIEF_LABELS = {
    "reward": "r",
    "model's reward": "mean r",
    "mean next value": "mean next",
    "old preference": "old",
    "other table": "other",
}
_MIN_TIGHT_WIDTH = 60
"""A pane narrower than this is tall instead, so its terms wrap."""


class _Term(NamedTuple):
    text: str
    label: str = ""
    background: Color | None = None


def format_rule(problem: Problem, textbook_form: bool = True) -> str:
    """Return the update rule of the learner of `problem`: in `textbook_form`, or else as a weighted average."""
    if not getattr(problem.learner_class, "has_formula", True):  # A user's code may follow any rule.
        return "each write: old → new"
    formula, symbol = _get_formula(problem), _get_symbol(problem)
    target = formula.symbolic_target
    if textbook_form or not formula.is_weighted_average:
        return f"{symbol} ← {symbol} + {formula.symbolic_step},  δ = {target} − {formula.symbolic_estimate or symbol}"
    return f"{symbol} ← (1-α) {symbol} + α {_add_parentheses(target)}"


def _get_formula(problem: Problem) -> UpdateFormula:
    assert issubclass(problem.learner_class, Learner)
    formula = problem.learner_class.get_formula(problem.settings)
    if problem.world.layout is Layout.ARMS and formula.target == ONE_STEP_TARGET:  # No pull has a next state.
        return formula._replace(symbolic_target="r", target="{reward}")
    return formula


def _get_symbol(problem: Problem) -> str:
    return _get_formula(problem).symbol or ("Q" if problem.learner_class.estimates_action_values else "V")


def format_transition(progress: Progress) -> list[Span]:
    """Return what the agent did in the last step of `progress`, and where that led."""
    world, last = progress.problem.world, progress.last
    if last is None:
        return [Span("Last update", Color.TEXT, BOLD)]
    reason = _describe_choice(progress.problem, last)
    name = (
        world.describe_action(last.action)
        if world.action_noun != World.action_noun
        else world.format_action(last.action)
    )
    if world.layout is Layout.ARMS:
        return [Span("Chose "), Span(name, Color.TEXT, BOLD), reason]
    spans = [Span(f"At {world.format_state(last.state)} chose "), Span(name, Color.TEXT, BOLD), reason]
    if not world.has_choices:
        spans = [Span(f"From {world.format_state(last.state)}")]
    if last.executed_action != last.action:
        spans.append(Span(f", slipped {world.format_action(last.executed_action)}", Color.ERROR, BOLD))
    destination = ", stayed put" if last.next_state == last.state else f" to {world.format_state(last.next_state)}"
    destination *= world.has_fixed_actions  # Otherwise the action has named it.
    is_plain_end = last.termination is Termination.GOAL and progress.problem.task.path_measure is None
    return [
        *spans,
        Span(destination + _TERMINATION_SUFFIXES[Termination.FAILURE if is_plain_end else last.termination]),
    ]


def _describe_choice(problem: Problem, last: Update) -> Span:
    if last.is_manual:
        return Span(" (given)", Color.ACCENT)
    if not problem.learner_class.estimates_action_values:
        is_random = last.is_exploratory and EPSILON in problem.learner_class.parameters
        is_random |= problem.settings.policy == RANDOM_POLICY
        return Span(" (random)", Color.ACCENT) if is_random else Span(" (its policy)", Color.SUCCESS)
    if not last.is_exploratory:
        return Span(" (greedy)", Color.SUCCESS)
    return Span(" (random)" if problem.exploration == EPSILON_GREEDY else " (exploring)", Color.ACCENT)


@lru_cache(maxsize=1)  # A pane measures its text, then draws it.
def format_update(progress: Progress, width: int, textbook_form: bool = True) -> list[Spans]:
    """Return lines of labels over lines of arithmetic for the last update of `progress`, to fit in `width`.

    It is written in `textbook_form`, Q + α·δ, or else as a weighted average.
    """
    problem, last, learner, world = progress.problem, progress.last, progress.state.learner, progress.problem.world
    if last is None:
        return [[Span("No step yet under these settings.", Color.DIM)], []]
    if (writes := get_logged_writes(progress)) is not None and (writes or not learner.count_pending_steps()):
        return format_writes(writes, problem, width)
    if last.updated_state is None:
        if not (pending_count := learner.count_pending_steps()):
            return [[Span("The learner logged no update.", Color.DIM)], []]
        pending = format_count(pending_count, "step")
        event = "the episode ends" if learner.requires_episode_end else "it has n rewards to sum"
        return [[Span(f"{pending} remembered; {_get_symbol(problem)} changes when {event}.", Color.DIM)], []]
    state = world.format_state(last.updated_state).strip("()")
    action = "" if last.updated_action is None else f", {world.format_action(last.updated_action)}"
    symbol = _get_symbol(problem)
    if isinstance(learner, DoubleQLearning):
        symbol = TABLE_SYMBOLS[DoubleTables.from_learner(progress, learner).written_index or 0]
    is_arm = world.layout is Layout.ARMS and last.updated_action is not None
    entry = f"{symbol}({world.describe_action(last.action) if is_arm else state + action})"
    terms = _list_terms(progress, last, textbook_form)
    short_terms = [term._replace(label=term.label.removesuffix(" value")) for term in terms]
    candidates = [[_Term(f"{entry} = "), *terms], terms, short_terms]
    if width >= _MIN_TIGHT_WIDTH:
        terms = _list_terms(progress, last, textbook_form, _format_briefly)
        terms = [
            term._replace(label=_BRIEF_LABELS.get(term.label, term.label).removesuffix(" value")) for term in terms
        ]
        without_error = terms[: 1 + max(index for index, term in enumerate(terms) if term.background is Color.WRITTEN)]
        # A formula with further terms is unreadable without its spaces, so it gives up δ first.
        tight_terms = [_remove_spaces(terms)] * _get_formula(problem).is_weighted_average
        candidates += [terms, *tight_terms, without_error, _remove_spaces(without_error)]
    layouts = list(map(_align_terms, candidates))
    return next((lines for lines in layouts if measure_width(lines[1]) <= width), None) or _wrap_terms(
        short_terms, width
    )


def _remove_spaces(terms: list[_Term]) -> list[_Term]:
    return [term if term.label else term._replace(text=term.text.strip() or " ") for term in terms]


def _wrap_terms(terms: list[_Term], width: int) -> list[Spans]:
    """Return `terms` on several pairs of lines, each as full as `width` allows and broken before an operator."""
    counts = (count for count in range(len(terms), 0, -1) if count == len(terms) or not terms[count].label)
    count = next((count for count in counts if measure_width(_align_terms(terms[:count])[1]) <= width), len(terms))
    return _align_terms(terms[:count]) + (_wrap_terms(terms[count:], width) if count < len(terms) else [])


def _format_briefly(value: float) -> str:
    return format_term(value if abs(value) >= 100 else float(f"{value:.3g}")).replace("e-0", "e-")


def _list_terms(
    progress: Progress, last: Update, textbook_form: bool, format_number: Callable[[float], str] = format_term
) -> list[_Term]:
    formula, values = _get_formula(progress.problem), get_terms(progress, last)
    labels, entries = TERM_LABELS | dict(formula.labels), find_update_entries(progress)
    is_read = entries is not None and bool(entries.read_states)

    def expand_formula(text: str) -> Iterator[_Term]:
        for literal, name, _, _ in Formatter().parse(text):
            yield _Term(literal)
            if name:
                number = f"{values[name]:.3g}" if name == "alpha" else format_number(values[name])
                yield _Term(number, labels[name], Color.READ if is_read and name == "bootstrap_value" else None)

    new = _Term(format_number(last.new), "new value", Color.WRITTEN)
    if not textbook_form and formula.is_weighted_average:
        average = expand_formula(f" × {{old}} + {{alpha}} × {_add_parentheses(formula.target)} = ")
        return [_Term(f"{1 - last.alpha:.3g}", "1-α"), *average, new]
    is_bootstrapped = "{gamma}" in formula.target or "{second}" in formula.target
    error = _Term(f"δ = {format_number(formula.compute_error(values))}", "TD error" if is_bootstrapped else "error")
    return [*expand_formula(f"{formula.expression} = "), new, _Term("   "), error]


def _add_parentheses(text: str) -> str:
    return f"({text})" if " + " in text else text


def _align_terms(terms: list[_Term]) -> list[Spans]:
    labels, values = [], []
    for text, label, background in terms:
        span = Span(f" {text} ", Color.HIGH_CONTRAST, BOLD, background) if background else Span(text)
        padding = max(len(label) - measure_width([span]), 0)
        labels.append(Span(label.center(measure_width([span])), Color.DIM))
        values += [Span(" " * (padding // 2)), span, Span(" " * (padding - padding // 2))]
    return [labels, values]
