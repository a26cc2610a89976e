"""`engine.solve` beside QuantEcon and Storm, in one run. Compiling is left out on both sides.

    python benchmarks/solver_peers.py [random-3] [random-10] [car-rental] [dense] [maze]

gridq starts from a loaded world and keeps nothing between calls, so its time includes the settings, building the
process and the action values. Each peer starts from its own finished model, and its fastest setting counts among those
that are accurate to 1e-11 of the largest value. gridq's values must be too. Times are medians.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import stormpy
from quantecon.markov import DiscreteDP
from scipy import sparse
from worlds import make_random_process, make_scattered_maze

from gridq import engine

TOLERANCE = 1e-11
ROUND_COUNT = 15


class Process(NamedTuple):
    """The states that have actions and, if episodes end, one absorbing state."""

    transitions: Any
    rewards: Any
    pair_states: Any
    actions: Any
    gamma: float


class Candidate(NamedTuple):
    setting: str
    solve: Callable[[], Any]
    read_values: Callable[[Any], Any]


def convert_process(table: engine.Table) -> Process:
    mdp = table.mdp
    indices, size, extra = np.cumsum(mdp.has_actions) - 1, int(mdp.has_actions.sum()), int(mdp.can_terminate)
    columns = np.where(mdp.is_nonterminal, indices[mdp.next_states], size)
    entries = np.append(mdp.probabilities, [1] * extra)
    coordinates = [
        np.append(array, [index] * extra).astype(np.int32)
        for array, index in ((mdp.outcome_pairs, mdp.pair_count), (columns, size))
    ]
    return Process(
        sparse.csr_matrix((entries, coordinates), (mdp.pair_count + extra, size + extra)),
        np.append(mdp.expected_rewards, [0] * extra),
        np.append(indices[mdp.pair_states], [size] * extra).astype(int),
        np.append(mdp.actions, [0] * extra).astype(int),
        table.problem.settings.gamma,
    )


def compute_reference(process: Process) -> Any:
    """Plain value iteration, until gamma to the number of sweeps is 1e-15."""
    values = np.zeros(process.transitions.shape[1])
    first_pairs = np.searchsorted(process.pair_states, np.arange(len(values)))
    for _ in range(int(np.log(1e-15) / np.log(process.gamma))):
        values = np.maximum.reduceat(process.rewards + process.gamma * (process.transitions @ values), first_pairs)
    return values


def list_quantecon_candidates(process: Process, max_error: float) -> Iterator[Candidate]:
    transitions, rewards, pair_states, actions, gamma = process
    is_dense = transitions.nnz > np.prod(transitions.shape) / 4
    peer = DiscreteDP(rewards, transitions.toarray() if is_dense else transitions, gamma, pair_states, actions)
    # Its error bound is half of epsilon.
    solve = partial(peer.solve, "modified_policy_iteration", epsilon=2 * max_error, max_iter=10_000)
    for k in (5, 10, 20, 40, 80, 160):
        yield Candidate(f"k={k}", partial(solve, k=k), lambda result: result.v)
    if is_dense:
        yield Candidate("policy iteration", partial(peer.solve, "policy_iteration"), lambda result: result.v)


def list_storm_candidates(process: Process, max_error: float) -> Iterator[Candidate]:
    """The discount is a probability of moving to the absorbing state: Storm's own discounting is slower."""
    (pair_count, size), models = process.transitions.shape, stormpy.models
    stops = (np.full(pair_count, 1 - process.gamma), (np.arange(pair_count), np.full(pair_count, size - 1)))
    entries = (process.gamma * process.transitions + sparse.csr_matrix(stops, (pair_count, size))).tocoo()
    builder = stormpy.datastructures.SparseMatrixBuilder[float](force_dimensions=False, has_custom_row_grouping=True)
    first_pairs = np.searchsorted(process.pair_states, np.arange(size))
    builder.add_next_values(entries.row.tolist(), entries.col.tolist(), entries.data.tolist(), first_pairs.tolist())
    labeling = models.StateLabeling(size)
    for label, state in (("init", 0), ("end", size - 1)):
        labeling.add_label(label)
        labeling.add_label_to_state(label, state)
    costs = models.SparseRewardModel[float](optional_state_action_reward_vector=(0.0 - process.rewards).tolist())
    model = models.SparseMdp[float](models.SparseModelComponents[float](builder.build(), labeling, {"": costs}))
    check = partial(stormpy.model_checking, model, stormpy.parse_property('Rmin=? [F "end"]'))
    for method, precision in product(("TOPOLOGICAL", "VALUE_ITERATION"), (1e-12, 1e-13)):
        environment = stormpy.Environment()
        environment.solver().min_max().method = stormpy.environments.MinMaxMethod[method]
        environment.solver().min_max().precision = stormpy.Rational(precision)
        yield Candidate(
            f"{method.lower().replace('_', ' ')}, precision {precision:g}",
            partial(check, environment=environment),
            lambda result: -np.array(result.get_finite_value_vector()),
        )


def measure_medians(tasks: list[Callable[[], Any]], round_count: int, clock: Callable[[], float]) -> Any:
    """The tasks alternate, so that machine load affects all equally."""
    times = np.empty((round_count, len(tasks)))
    for round_index, index in np.ndindex(times.shape):
        start_time = clock()
        tasks[index]()
        times[round_index, index] = clock() - start_time
    return np.median(times, axis=0)


def compare_solvers(
    title: str, world: engine.World, settings: dict[str, Any], targets: dict[str, float], clock: Callable[[], float]
) -> None:
    def solve_world() -> engine.Table:
        return engine.solve(replace(world), **settings)  # A copy has none of the world's cached properties.

    table = solve_world()
    process, values = convert_process(table), table.state_values[table.mdp.has_actions]
    reference = compute_reference(process)
    max_error = TOLERANCE * np.abs(reference).max()
    assert np.abs(values - reference[: len(values)]).max() <= max_error
    for peer, target in targets.items():
        candidates = [
            candidate
            for candidate in PEERS[peer](process, max_error)
            if np.abs(candidate.read_values(candidate.solve()) - reference).max() <= max_error
        ]
        trial_seconds = measure_medians([each.solve for each in candidates], 5 if len(values) < 20_000 else 1, clock)
        best = candidates[trial_seconds.argmin()]
        own_seconds, peer_seconds = measure_medians([solve_world, best.solve], ROUND_COUNT, clock)
        ratio = peer_seconds / own_seconds
        cells = title, f"{1000 * own_seconds:.1f} ms", f"{peer} ({best.setting}), {1000 * peer_seconds:.1f} ms"
        print(f"| {' | '.join(cells)} | {ratio:.2f}x | {target}x{', missed' * bool(ratio < target)} |", flush=True)


def make_dense_car_rental() -> engine.World:
    """Return car rental as a user's arrays, which do not show its two independent locations."""
    process = convert_process(engine.solve("car-rental"))
    state_count, action_count = process.transitions.shape[1], process.actions.max() + 1
    probabilities, rewards = np.zeros((action_count, state_count, state_count)), np.zeros((state_count, action_count))
    probabilities[process.actions, process.pair_states] = process.transitions.toarray()
    rewards[process.pair_states, process.actions] = process.rewards
    return engine.from_arrays(probabilities, rewards)


PEERS = {"QuantEcon": list_quantecon_candidates, "Storm": list_storm_candidates}
CASES = {
    "random-3": (
        "Random MDP: 10,000 states, 4 actions, 3 successors, gamma 0.99",
        partial(make_random_process, 10_000, 3),
        {"gamma": 0.99},
        {"QuantEcon": 2},
    ),
    "random-10": (
        "The same with 10 successors",
        partial(make_random_process, 10_000, 10),
        {"gamma": 0.99},
        {"QuantEcon": 1},
    ),
    "car-rental": ("Car rental", partial(engine.load, "car-rental"), {}, {"QuantEcon": 1}),
    "dense": ("Car rental as a dense matrix", make_dense_car_rental, {"gamma": 0.9}, {"QuantEcon": 1}),
    "maze": (
        "300x300, 20% walls, noise 0.2 sideways, gamma 0.99",
        partial(make_scattered_maze, 300),
        {"noise": 0.2, "slip": "sideways", "gamma": 0.99},
        {"QuantEcon": 4, "Storm": 2},
    ),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("only", nargs="*", choices=CASES, help="by default all")
    parser.add_argument("--cpu-time", action="store_true", help="measure processor time, for a busy machine")
    arguments = parser.parse_args()
    print("| Work | gridq | Peer | Ratio | Target |\n|---|---|---|---|---|")
    for title, make_world, settings, targets in map(CASES.get, arguments.only or CASES):
        compare_solvers(
            title, make_world(), settings, targets, time.process_time if arguments.cpu_time else time.perf_counter
        )
