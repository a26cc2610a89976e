"""Exact values that disappoint because of gamma: they miss the goal or a higher peak, or they tie."""

from collections.abc import Callable

from gridq.engine.analysis.diagnosis.base import Cause, Diagnosis
from gridq.engine.analysis.rollout import Path, PathEnd
from gridq.engine.analysis.table import Table
from gridq.engine.core.numbers import format_count, format_number
from gridq.engine.settings.specs import Overrides

_MAX_SEARCH_PAIR_COUNT = 200_000
_CANDIDATE_GAMMAS = (0.5, 0.8, 0.9, 0.95, 0.99, 0.999, 1.0)
_MIN_ARRIVAL_PROBABILITY = 0.1
_PEAK_GAMMA = 0.99
"""The largest gamma at which to look for a better destination."""


def diagnose_solution(optimal: Table) -> Diagnosis | None:
    """Return why the `optimal` table does not lead to the goal; None if it does, or if there is no goal."""
    problem = optimal.problem
    if problem.task.path_measure is None or not optimal.mdp.goal_mask.any() or problem.unreachable_reason:
        return None
    if optimal.ambiguous_state is not None:
        return diagnose_ties(optimal, optimal.ambiguous_state)
    return None if _get_path(optimal).reaches_goal else _diagnose_missed_goal(optimal)


def diagnose_ties(exact: Table, state: int) -> Diagnosis:
    """Explain why the values in `exact` do not tell the actions of `state` apart."""
    settings, path = exact.problem.settings, _get_path(exact)
    where = exact.problem.world.format_state(state)
    symptom = f"The table holds no route: at {where}, going on ties with staying or going back."
    distance = path.moves - path.states.tolist().index(state)
    if 0 < (settings.gamma * (1 - settings.end_chance)) ** distance < 1e-4:
        evidence = f"Discounted over {format_count(distance, 'move')}, the goal makes too small a difference to find."
    elif settings.gamma == 1 and not exact.mdp.rewards[path.outcomes[:-1]].any():
        evidence = "At gamma 1, with steps that cost nothing, a detour or a loop is worth as much as going on."
    else:
        evidence = f"At gamma {settings.gamma:g}, these rewards make a loop worth as much as going on."
    better = _search_gammas(exact, _leads_to_goal)
    return Diagnosis(Cause.TIES, state, symptom, evidence, _get_suggestion(better), better is not None)


def diagnose_destination(optimal: Table) -> Diagnosis | None:
    """Return a diagnosis if a larger gamma than that of the `optimal` table would end in a better state."""
    problem, path = optimal.problem, _get_path(optimal)

    def is_better(table: Table) -> bool:
        other = _get_path(table)
        has_destination = other.end in (PathEnd.GOAL, PathEnd.PEAK) or optimal.mdp.stops_at_local_maximum
        earns_more = other.reward > path.reward + 1e-9 * abs(path.reward)
        return has_destination and earns_more and bool(other.states[-1] != path.states[-1])

    # Most tables have no better destination, which one solve shows.
    if problem.settings.gamma >= _PEAK_GAMMA or not _search_gammas(optimal, is_better, (_PEAK_GAMMA,)):
        return None
    if (better := _search_gammas(optimal, is_better)) is None:
        return None
    better_path, state = _get_path(better), _find_divergence(optimal, better)
    moves = format_count(path.moves, "move")
    evidence = (
        f"Nothing is mislearned: gamma {problem.settings.gamma:g} really does prefer the nearer reward, "
        f"{path.reward:.4g} in {moves}, to {better_path.reward:.4g} in {better_path.moves:,}."
    )
    fork, near, far = map(problem.world.format_state, (state, path.states[-1], better_path.states[-1]))
    symptom = (
        f"It stops at {near}, short of {far}." if fork == near else f"At {fork} it turns to {near}, away from {far}."
    )
    return Diagnosis(Cause.GAMMA, state, symptom, evidence, _get_suggestion(better), is_verified=True)


def _diagnose_missed_goal(optimal: Table) -> Diagnosis | None:
    problem, path = optimal.problem, _get_path(optimal)
    better = _search_gammas(optimal, _leads_to_goal)
    may_slip_there = not optimal.mdp.is_deterministic and optimal.arrival.probability >= _MIN_ARRIVAL_PROBABILITY
    if may_slip_there and (better is None or problem.settings.gamma >= _PEAK_GAMMA):
        return None  # The best policy may count on slips to arrive.
    end = problem.world.format_state(path.states[-1])
    symptom = f"The best path {'loops' if path.end is PathEnd.LOOP else 'ends'} at {end}, short of the goal."
    value = format_number(float(optimal.state_values[problem.path_origin]))
    evidence = f"At gamma {problem.settings.gamma:g} that is worth {value}, and no way to the goal is worth more."
    if better is None:
        return Diagnosis(Cause.GAMMA, int(path.states[-1]), symptom, evidence, {})
    state = _find_divergence(optimal, better)
    return Diagnosis(Cause.GAMMA, state, symptom, evidence, _get_suggestion(better), is_verified=True)


def _search_gammas(
    table: Table, is_acceptable: Callable[[Table], bool], gammas: tuple[float, ...] = _CANDIDATE_GAMMAS
) -> Table | None:
    """Return the first acceptable exact table at a larger gamma or, from gamma 1, at the nearest smaller one."""
    problem, gamma = table.problem, table.problem.settings.gamma
    if problem.mdp.pair_count > _MAX_SEARCH_PAIR_COUNT:
        return None
    candidates = (_PEAK_GAMMA, *gammas[-2::-1]) if gamma == 1 else [each for each in gammas if each > gamma]
    tables = (Table.try_solve(problem.with_changes(gamma=candidate)) for candidate in candidates)
    return next((table for table in tables if table and is_acceptable(table)), None)


def _get_path(table: Table) -> Path:
    return table.compute_path(table.problem.path_origin)


def _leads_to_goal(table: Table) -> bool:
    return _get_path(table).reaches_goal and table.ambiguous_state is None


def _get_suggestion(better: Table | None) -> Overrides:
    return {"gamma": better.problem.settings.gamma} if better else {}


def _find_divergence(table: Table, better: Table) -> int:
    states = _get_path(table).states.tolist()
    return int(next((state for state in states[:-1] if not better.greedy_mask[table.policy[state]]), states[-1]))
