"""Results as strict JSON."""

import json
import math
from typing import Any

import numpy as np

from gridq.engine.analysis.diagnosis import Diagnosis
from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.catalog import SETTINGS, applies_to_world, list_declared_names
from gridq.engine.core.arrays import Array, replace_nonfinite
from gridq.engine.core.traits import TargetPolicy
from gridq.engine.experiments.sweep import Sweep
from gridq.engine.games.agent import Agent
from gridq.engine.settings.parsers import serialize_value
from gridq.engine.settings.policies import OPTIMAL_POLICY
from gridq.engine.training.problem import Problem

type Document = dict[str, Any]

_ARRIVAL_KEYS = ("arrived", "path_moves", "path_return")


def format_json(document: Document) -> str:
    """Return `document` on one line."""
    return json.dumps(document, allow_nan=False, check_circular=False)


def build_training_document(
    progress: Progress, seconds: float, converged: bool, diagnosis: Diagnosis | None
) -> Document:
    """Return a run that reached `progress` in `seconds`, with whether it `converged` and its `diagnosis`."""
    problem, reference, optimal = progress.problem, progress.reference, progress.optimal
    return encode_table(progress.table) | {
        **progress.state.work_counts,
        **_encode_planning(progress),
        "seconds": seconds,
        "learned": converged,
        "policy_value": _encode_number(progress.table.policy_value),
        "optimal_value": _encode_number(optimal.start_value) if optimal else None,
        "optimal_actions": encode_actions(optimal) if optimal else None,
        **_encode_on_policy_values(progress),
        "exact_start_value": _encode_number(reference.start_value) if reference else None,
        "error": _encode_number(progress.error),
        "best_moves_share": progress.share_right,
        "best_path_return": optimal.path.reward if optimal and problem.task.path_measure else None,
        "diagnosis": _encode_diagnosis(diagnosis, problem) if diagnosis else None,
    }


def build_solution_document(table: Table, policy: str, seconds: float, diagnosis: Diagnosis | None) -> Document:
    """Return the exact `table` of the `policy` so named, computed in `seconds`, with its `diagnosis`."""
    document = encode_table(table) | {"policy": policy, "updates": 0, "episodes": 0, "seconds": seconds}
    document["optimal_actions"] = encode_actions(table) if policy == OPTIMAL_POLICY else None
    return document | {"diagnosis": _encode_diagnosis(diagnosis, table.problem) if diagnosis else None}


def build_game_document(progress: Progress, seconds: float, board: str | None) -> Document:
    """Return the tic-tac-toe agent that reached `progress` in `seconds`, with its move on `board` if that is given."""
    agent, world = Agent(progress.table), progress.problem.world
    rates = {side: agent.referee.get_rates(side) for side in agent.referee.task.sides}
    document = {
        "settings": _encode_settings(progress.problem),
        "actions": world.action_names,
        "q": {world.decode_state(state): values for state, values in enumerate(encode_array(agent.table.q)[:-1])},
        "unbeatable": {side: agent.referee.unbeatable(side) for side in rates},
        "win_rate": {side: rates[side].win for side in rates},
        "draw_rate": {side: rates[side].draw for side in rates},
        "loss_rate": {side: rates[side].loss for side in rates},
        "beaten_by": {side: agent.referee.find_losing_game(side) for side in rates},
        "games": progress.state.work_counts["episodes"],
        **progress.state.work_counts,
        "policy_value": _encode_number(progress.table.policy_value),
        "pairs_seen": int(np.count_nonzero(progress.action_visit_counts)),
        "seconds": seconds,
    }
    return document | ({"board": board, "move": agent.move(board), "board_q": agent.q(board)} if board else {})


def build_sweep_document(sweep: Sweep, seconds: float) -> Document:
    """Return the rows of `sweep`, which took `seconds`."""
    first, *others = (problem.settings for problem in sweep.problems)
    settings = _encode_settings(sweep.problems[0])
    settings |= {name: None for name in settings if any(getattr(each, name) != getattr(first, name) for each in others)}
    return {
        "settings": {name: value for name, value in settings.items() if name not in sweep.vary},
        "vary": {name: list(map(serialize_value, values)) for name, values in sweep.vary.items()},
        "seeds": len(sweep.seeds),
        "runs": [
            {name: _encode_number(value) if isinstance(value, float) else value for name, value in row.items()}
            for row in sweep.rows
        ],
        **{
            name: sum(result.measures[f"{name}_done"] for result in sweep.results)
            for name in ("updates", "episodes", "backups", "iterations")
        },
        "seconds": seconds,
    }


def encode_table(table: Table) -> Document:
    problem, world, mdp = table.problem, table.problem.world, table.mdp
    values = encode_array(table.values)
    q = encode_array(replace_nonfinite(table.action_values) if world.has_named_states else table.q)
    if world.has_named_states:
        names, offsets = list(map(world.decode_state, range(mdp.state_count))), mdp.action_offsets.tolist()
        actions = [world.action_names[action] for action in mdp.actions.tolist()]
        values = dict(zip(names, values, strict=True))
        ranges = zip(names, offsets, offsets[1:], strict=False)
        q = {name: dict(zip(actions[start:stop], q[start:stop], strict=True)) for name, start, stop in ranges}
    document = {
        "kind": world.kind,
        "title": world.title,
        "settings": _encode_settings(problem),
        "notes": problem.notes,
        "actions": world.action_names,
        "values": values,
        "q": q,
        "start_value": _encode_number(table.start_value),
    }
    if problem.task.path_measure:
        document |= {"path": table.route, "path_end": table.path.end, "path_return": table.path.reward}
        document["expected"] = dict(zip(_ARRIVAL_KEYS, map(_encode_number, table.arrival), strict=True))
    if problem.stage_count > 1:
        document |= {"stage": problem.stage, "stages": problem.stage_count}
    document["stranded"] = list(map(world.decode_state, np.flatnonzero(problem.reachability.stranded_mask).tolist()))
    if (topology := table.topology) is not None:
        document["topology"] = topology.tolist()
    if table.best_return is not None:
        document["best_in_as_many_moves"] = table.best_return
    if rollouts := table.exploit_if_noisy():
        lengths = rollouts.summarize_lengths()
        document["exploit"] = {"trials": rollouts.count, "arrival_rate": rollouts.arrival_rate, "moves": lengths}
    return document


def encode_actions(table: Table) -> Any:
    """Return the names of all tied greedy actions of each state, arranged as the values are."""
    world, actions = table.problem.world, table.actions
    if world.has_named_states:
        return dict(zip(map(world.decode_state, range(len(actions))), actions, strict=True))
    return np.fromiter(actions, object, len(actions)).reshape(world.array_shape).tolist()


def _encode_planning(progress: Progress) -> Document:
    if (planner := progress.planner) is None:
        return {}
    document: Document = {"residual": _encode_number(progress.residual)}
    if policy := planner.get_improved_policy():
        document["policy_changes"] = policy.change_counts[: progress.state.episode_count].tolist()
    return document


def _encode_on_policy_values(progress: Progress) -> Document:
    if progress.problem.learner_class.target_policy is not TargetPolicy.EPSILON_GREEDY:
        return {}
    exact = progress.fixed_point
    return {
        "epsilon_greedy_value": _encode_number(progress.target_policy_value),
        "best_epsilon_greedy_value": _encode_number(exact.start_value) if exact else None,
    }


def _encode_diagnosis(diagnosis: Diagnosis, problem: Problem) -> Document:
    return {
        "cause": diagnosis.cause,
        "at": problem.world.decode_state(diagnosis.state),
        "text": f"{diagnosis.symptom} {diagnosis.evidence}",
        "mend": {name: serialize_value(value) for name, value in diagnosis.suggested_settings.items()},
    }


def _encode_settings(problem: Problem) -> Document:
    names = [name for name in SETTINGS if applies_to_world(name, problem.world)]
    names += list_declared_names(problem.learner_class)
    return {name: serialize_value(getattr(problem.settings, name)) for name in names}


def encode_array(values: Array) -> Any:
    objects = values.astype(object)
    objects[np.isnan(values)] = None
    return objects.tolist()


def _encode_number(value: float) -> float | None:
    return value if math.isfinite(value) else None
