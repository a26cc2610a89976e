"""Seeded worlds of any size, for the benchmarks."""

from pathlib import Path

import numpy as np
from scipy import sparse

from gridq import engine
from gridq.engine.worlds.graph import Graph


def make_random_process(
    state_count: int, successor_count: int, action_count: int = 4, has_goal: bool = False
) -> engine.World:
    """Return an MDP with random successors and rewards in [0, 1]; in [-1, 0] if it `has_goal`, its last state."""
    rng = np.random.default_rng(0)
    acting_count, matrices = state_count - has_goal, []
    for _ in range(action_count):
        probabilities = rng.dirichlet(np.ones(successor_count), acting_count).ravel()
        states = np.repeat(np.arange(acting_count), successor_count)
        next_states = rng.integers(0, state_count, len(states))
        matrices.append(sparse.csr_array((probabilities, (states, next_states)), (state_count, state_count)))
    return engine.from_arrays(matrices, rng.random((state_count, action_count)) - has_goal)


def make_scattered_maze(side: int) -> engine.World:
    """Return a square room with `side` cells on a side, in which a fifth of the cells are walls."""
    walls = np.random.default_rng(0).random((side, side)) < 0.2
    walls[:3, :3] = walls[-3:, -3:] = False
    return engine.labyrinth(walls)


def make_random_graph(vertex_count: int) -> engine.World:
    """Return a graph with three edges, of weights from 1 to 99, from each vertex to a random one."""
    rng = np.random.default_rng(0)
    tails, heads = np.tile(np.arange(vertex_count), 3), rng.integers(0, vertex_count, 3 * vertex_count)
    edges, weights = np.column_stack([tails, heads]).astype(np.int32), rng.integers(1, 100, len(tails))
    return Graph(vertices=tuple(map(str, range(vertex_count))), edges=edges, weights=weights.astype(np.float64))


def write_transition_table(path: Path, state_count: int, action_count: int, seed: int) -> Path:
    """Write an MDP with two random successors for each action to `path`, and return that."""
    rng = np.random.default_rng(seed)
    rows = (
        f"s{state},a{action},s{rng.integers(state_count)},0.5,{rng.random():.2f}\n"
        for state, action, _ in np.ndindex(state_count, action_count, 2)
    )
    path.write_text("state,action,next_state,probability,reward\n" + "".join(rows))
    return path
