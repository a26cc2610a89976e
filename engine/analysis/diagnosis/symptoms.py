"""Finding the state that is most to blame for a table that has not converged."""

from typing import NamedTuple

import numpy as np

from gridq.engine.analysis.convergence import get_limit_values, has_good_policy, has_route
from gridq.engine.analysis.diagnosis.causes import has_found_goal
from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.rollout import PathEnd
from gridq.engine.analysis.table import Table
from gridq.engine.core.numbers import format_number
from gridq.engine.core.traits import TargetPolicy
from gridq.engine.solvers.linear import LinearSystem

_MAX_DISCOUNT = 1 - 1e-9
"""Keeps the visits to a loop finite."""


class Symptom(NamedTuple):
    state: int
    text: str


def find_symptom(progress: Progress, exact: Table) -> Symptom:
    """Return the wrong action in `progress` that matters most or, if the policy is good, a value that is wrong."""
    problem, table = progress.problem, progress.table
    if progress.has_diverged:
        state = _find_overflow(progress)
        return Symptom(state, f"At {problem.world.format_state(state)} a value is no longer finite.")
    if not problem.learner_class.estimates_action_values:
        state = int(np.nan_to_num(np.abs(progress.errors)).argmax())
    elif (wrong_state := _find_wrong_action(progress, exact)) is not None:
        return Symptom(wrong_state, _describe_action(table, exact, wrong_state))
    else:
        state = int(problem.mdp.start_states[0])
    learned, expected = (format_number(float(each[state])) for each in (table.state_values, get_limit_values(exact)))
    # On-policy, "exact" elsewhere means the values of the current policy, which differ from this limit.
    is_on_policy = problem.learner_class.target_policy is TargetPolicy.EPSILON_GREEDY
    comparison = f"it should converge to {expected}" if is_on_policy else f"the exact one is {expected}"
    return Symptom(state, f"At {problem.world.format_state(state)} its value is {learned}; {comparison}.")


def _find_overflow(progress: Progress) -> int:
    """Return the first state with an entry that is not finite."""
    learner = progress.state.learner
    if learner.estimates_action_values:
        return int(progress.problem.mdp.pair_states[np.isfinite(learner.q.values).argmin()])
    return int(np.isfinite(learner.v.values).argmin())


def _find_wrong_action(progress: Progress, exact: Table) -> int | None:
    has_exact_updates = progress.problem.has_exact_updates
    if not has_exact_updates and not has_found_goal(progress):
        return None  # Its actions are arbitrary.
    state = None
    if progress.problem.task.path_measure and (has_exact_updates or not has_route(progress.table, exact)):
        state = _find_first_error(progress.table, exact)
    if state is None and not has_good_policy(progress, exact):
        state = _find_costliest_error(progress, exact)
    return state


def _find_first_error(table: Table, exact: Table) -> int | None:
    problem = table.problem
    path, best = table.compute_path(problem.path_origin), exact.compute_path(problem.path_origin)
    wrong_states = [state for state in path.states[:-1].tolist() if not exact.greedy_mask[table.policy[state]]]
    is_equivalent = path.end is not PathEnd.LOOP and (path.reward, path.moves) == (best.reward, best.moves)
    if path.end is best.end and (not wrong_states or is_equivalent):
        return None
    if path.end is PathEnd.LOOP and not problem.has_exact_updates:
        # Near ties on the way may fall either way. The fault is in the loop itself.
        loop_states = path.states[np.argmax(path.states == path.states[-1]) :].tolist()
        wrong_states = [state for state in wrong_states if state in loop_states] or wrong_states
    last_state = int(path.states[-1])
    return wrong_states[0] if wrong_states else last_state if problem.mdp.has_actions[last_state] else None


def _find_costliest_error(progress: Progress, exact: Table) -> int | None:
    """The policy's loss is the sum, over states, of its visits times the exact disadvantage of its action."""
    problem, mdp, table = progress.problem, progress.problem.mdp, progress.table
    chain = table.value_function.build_chain(problem.limit_epsilon)
    mask = chain.has_actions & np.isfinite(exact.state_values)
    starts = np.bincount(mdp.start_states, mdp.start_probabilities, mdp.state_count)[mask]
    system = LinearSystem.from_chain(chain, min(problem.settings.gamma, _MAX_DISCOUNT), mask)
    visits = system.solve_visits(starts + 1e-9 * problem.settings.random_starts)
    disadvantages = exact.action_values[exact.policy[mask]] - exact.action_values[table.policy[mask]]
    losses = visits * np.minimum(disadvantages, 1e100)
    return int(np.flatnonzero(mask)[losses.argmax()]) if losses.max(initial=0) > 0 else None


def _describe_action(table: Table, exact: Table, state: int) -> str:
    world = table.problem.world
    actual, expected = (world.describe_action(table.mdp.actions[each.policy[state]]) for each in (table, exact))
    if table.problem.task.path_measure is None:
        return f"In state {world.format_state(state)} its greedy action is {actual}; the best is {expected}."
    if actual == expected:
        return f"At {world.format_state(state)} it stops or loops, where it should go on {expected}."
    return f"At {world.format_state(state)} it goes {actual}; the best move is {expected}."
