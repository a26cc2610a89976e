"""Checking a Q-table or a policy against the exact answer, over the states that the policy can reach."""

import os
import shlex
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from gridq.engine.core.arrays import Bools, Floats, Ints
from gridq.engine.core.errors import InputError
from gridq.engine.core.numbers import format_count
from gridq.engine.experiments.grading.explanation import format_term
from gridq.engine.experiments.grading.mistakes import Mistake
from gridq.engine.experiments.grading.results import CheckResult
from gridq.engine.formats.value_table import read_table
from gridq.engine.learners.registry import DEFAULT_LEARNER
from gridq.engine.planners.policy_iteration import PolicyIteration
from gridq.engine.settings.policies import POLICY_PARSER, FixedPolicy
from gridq.engine.settings.specs import format_flags
from gridq.engine.solvers.bellman import find_greedy_pairs, select_first_pairs
from gridq.engine.training.problem import Problem
from gridq.engine.training.run import TrainingRun
from gridq.engine.training.timeline import Checkpoint, Timeline
from gridq.engine.worlds.process_builder import SUM_TOLERANCE

_TOLERANCE = 1e-6
"""Relative to the largest optimal value that the policy can reach."""


@dataclass(frozen=True)
class TableResult(CheckResult):
    policy_value: float | None = None
    """The exact expected return from the start; None if it is not finite."""
    optimal_value: float | None = None
    reachable_states: int = 0
    wrong_states: int = 0
    """The reachable states in which the policy can take an action that is not optimal."""
    state: str | None = None
    """The wrong state that is fewest steps from the start."""
    action: str | None = None
    optimal_actions: tuple[str, ...] = ()


@dataclass(frozen=True)
class UserTable:
    label: str
    pair_probabilities: Floats
    action_values: Floats | None = None
    """For each pair, if the table is Q."""
    policy: FixedPolicy | None = None
    """Otherwise, the table as a value of that setting."""

    @classmethod
    def from_source(cls, problem: Problem, source: Any) -> Self:
        """Return the table for `problem` in `source`: a path, an array or a mapping. Raises InputError."""
        is_file = isinstance(source, str | os.PathLike)
        label = os.fspath(source) if is_file else "table"
        try:
            table = read_table(source, problem.world)
            if isinstance(table, np.ndarray) and table.dtype == np.float64:
                if (values := _get_pair_values(problem, table)) is None:
                    table = _convert_actions(problem, table)
                elif not _is_distribution(problem, values):
                    return cls(label, _get_argmax_probabilities(problem, values), values)
                else:
                    table = problem.world.reshape_action_values(problem.mdp, values)
            policy = POLICY_PARSER.parse_value(table, "table")
            return cls(label, problem.get_policy_probabilities(policy), policy=policy)
        except InputError as error:
            raise InputError(error.cause, label * is_file, error.line) from None


def _get_pair_values(problem: Problem, array: Floats) -> Floats | None:
    mdp, action_count = problem.mdp, len(problem.world.action_names)
    if array.shape in ((mdp.state_count, action_count), (*problem.world.shape, action_count)):
        values: Floats = array.reshape(mdp.state_count, action_count)[mdp.pair_states, mdp.actions]
        return values
    is_flat = mdp.state_count == 1 or not problem.world.has_fixed_actions
    return array if is_flat and array.shape == (mdp.pair_count,) else None


def _is_distribution(problem: Problem, values: Floats) -> bool:
    sums = problem.mdp.reduce_by_state(np.add, values, 1)
    return bool((values >= 0).all() and (np.abs(sums - 1) <= SUM_TOLERANCE).all())


def _get_argmax_probabilities(problem: Problem, values: Floats) -> Floats:
    """As with numpy's `argmax`, a tie goes to the first action. NaN, which the exact table uses too, counts as -inf."""
    mdp = problem.mdp
    if np.isnan(values).all():
        raise InputError("every value of the table is NaN")
    greedy_mask = find_greedy_pairs(mdp, np.where(np.isnan(values), -np.inf, values), tolerance=0)
    return mdp.get_epsilon_greedy_probabilities(select_first_pairs(mdp, greedy_mask), 0)


def _convert_actions(problem: Problem, array: Floats) -> Any:
    mdp, world = problem.mdp, problem.world
    q_shape = mdp.state_count, len(world.action_names)
    if array.shape not in (world.shape, (mdp.state_count,), (mdp.state_count, 1)):
        hint = "; transpose it" * (array.shape == q_shape[::-1])
        expected = f"{q_shape}, of values or probabilities, or ({mdp.state_count},), of actions"
        raise InputError(f"the table must have shape {expected}; got {array.shape}{hint}")
    actions = np.where(mdp.has_actions, array.ravel(), 0)
    if not np.isin(actions, range(q_shape[1])).all():
        cause = f"a table with one number for each state must hold actions in [0, {q_shape[1] - 1}]"
        raise InputError(f"{cause}; for values, give Q, of shape {q_shape}")
    return actions.astype(np.int64)


def _iterate_reachable_states(problem: Problem, pair_probabilities: Floats) -> Iterator[int]:
    """Breadth first, from the start states."""
    mdp = problem.mdp
    is_possible = (pair_probabilities[mdp.outcome_pairs] * mdp.probabilities > 0) & mdp.is_nonterminal
    queue = deque(mdp.start_states[mdp.has_actions[mdp.start_states]].tolist())
    seen = {*queue, *np.flatnonzero(~mdp.has_actions).tolist()}
    while queue:
        yield (state := queue.popleft())
        outcomes = slice(*mdp.transition_offsets[mdp.action_offsets[state : state + 2]])
        new_states = [
            each
            for each in dict.fromkeys(mdp.next_states[outcomes][is_possible[outcomes]].tolist())
            if each not in seen
        ]
        seen.update(new_states)
        queue.extend(new_states)


def judge_table(problem: Problem, table: UserTable) -> TableResult:
    """Compare the policy of `table` with the optimum of `problem`. Raises NoAnswer if that is not finite."""
    mdp, exact = problem.mdp, problem.validate_reachability().solve_exactly()
    states = np.fromiter(_iterate_reachable_states(problem, table.pair_probabilities), np.int64)
    is_reachable = np.isin(mdp.pair_states, states)
    is_taken = (table.pair_probabilities > 0) & is_reachable
    magnitudes = np.abs(exact.state_values[states])
    tolerance = _TOLERANCE * magnitudes.max(where=np.isfinite(magnitudes), initial=0)
    maxima = mdp.reduce_by_state(np.maximum, exact.action_values, 0)
    is_optimal = exact.action_values >= maxima[mdp.pair_states] - tolerance
    wrong_states = states[mdp.reduce_by_state(np.logical_or, is_taken & ~is_optimal, False)[states]]
    evaluation, optimum = problem.evaluate_policy(table.pair_probabilities), mdp.average_over_starts(exact.state_values)
    value = mdp.average_over_starts(evaluation.state_values) if evaluation else np.nan
    # At gamma 1, actions that are each optimal can still form a loop that never collects the reward.
    passed = not len(wrong_states) and (problem.settings.gamma < 1 or value >= optimum - 1000 * tolerance)
    if not (passed or len(wrong_states)) and table.action_values is not None:
        is_tied = find_greedy_pairs(mdp, np.where(np.isnan(table.action_values), -np.inf, table.action_values))
        probabilities = is_tied / mdp.reduce_by_state(np.add, is_tied.astype(np.float64), 1)[mdp.pair_states]
        if (result := judge_table(problem, UserTable(table.label, probabilities))).passed:
            note = "Ties", "broken at random here; taking the first action, as argmax does, can loop forever"
            return replace(result, details=(*result.details, note))

    reach = f"the {format_count(len(states), 'state')} that it can reach"
    fields: dict[str, Any] = {}
    if len(wrong_states):
        pairs = np.array(mdp.get_pairs(wrong_states[0]))
        fields, text = _describe_choice(problem, pairs[(is_taken & ~is_optimal)[pairs]][0], pairs[is_optimal[pairs]])
        details = [("Actions", f"wrong in {len(wrong_states):,} of {reach}"), ("First wrong", text)]
    else:
        details = [
            ("Actions", f"optimal in {reach}" + ", but it breaks ties into an endless loop at gamma 1" * (not passed))
        ]
    if table.action_values is not None:
        mask = is_reachable & np.isfinite(exact.action_values)
        details += _describe_values(table.action_values[mask], exact.action_values[mask], is_taken[mask])
    subject = "Its policy" if table.action_values is None else "Its greedy policy"
    worth = f"is worth {format_term(value)}" if np.isfinite(value) else "may never end, and has no finite value"
    message = f"At gamma {problem.settings.gamma:g} the optimum is {format_term(optimum)}. {subject} {worth}."
    return TableResult(
        table.label, None if passed else Mistake.SUBOPTIMAL_POLICY, message, details=tuple(details),
        policy_value=value if np.isfinite(value) else None, optimal_value=optimum, reachable_states=len(states),
        wrong_states=len(wrong_states), **fields,
    )  # fmt: skip


def _describe_values(values: Floats, exact_values: Floats, is_taken: Bools) -> Iterator[tuple[str, str]]:
    """Yield the largest error of the `values` for which `is_taken` holds, and the count of those that are NaN."""
    errors = np.abs(values - exact_values)[is_taken]
    if len(errors) and not np.isnan(errors).any():
        yield "Values", f"within {errors.max():.3g} of Q* for the actions taken there (not judged)"
    if nan_count := int(np.isnan(values).sum()):
        yield "NaN", f"{format_count(nan_count, 'value')} in those states, each taken as −∞"


def _describe_choice(problem: Problem, pair: int, best_pairs: Ints) -> tuple[dict[str, Any], str]:
    """Return the fields of a result, and a sentence, for taking `pair` instead of one of `best_pairs`."""
    mdp, world = problem.mdp, problem.world
    state = world.format_state(mdp.pair_states[pair])
    action, *best_actions = (world.format_action(mdp.actions[each]) for each in (pair, *best_pairs))
    value, best_value = map(format_term, problem.solve_exactly().action_values[[pair, best_pairs[0]]])
    text = f"in {world.state_noun} {state} it takes {action} (Q* = {value})"
    text += f" instead of {' or '.join(best_actions)} ({best_value})"
    return {"state": state, "action": action, "optimal_actions": tuple(best_actions)}, text


def format_table_command(problem: Problem, file: str) -> str:
    """Return the command that opens the table in `file` in the app, on `problem`."""
    return shlex.join(["gridq-tui", problem.world.name, "--table", file, *format_flags(problem.overrides)])


def create_table_timeline[R: TrainingRun](problem: Problem, table: UserTable, run_class: type[R]) -> Timeline[R]:
    """Return a `run_class` on `problem` that starts from `table`: Q-learning, or for a policy, policy iteration."""
    if table.action_values is None:
        return Timeline(run_class(problem.with_changes(algo=PolicyIteration.name, policy=table.policy)))
    run, mdp = run_class(problem.with_changes(algo=DEFAULT_LEARNER.name)), problem.mdp
    q, is_known = run.state.learner.q, np.isfinite(table.action_values)
    np.copyto(q.values, table.action_values, where=is_known)
    np.copyto(q.maxima, mdp.reduce_by_state(np.maximum, q.values, 0), where=mdp.has_actions)
    # Views draw only what has been tried.
    is_tried = mdp.reduce_by_state(np.logical_or, is_known & (table.action_values != 0), False)
    run.state.statistics.action_visit_counts[:] = is_tried[mdp.pair_states]
    return Timeline(run, [Checkpoint(0, run.state.copy())])
