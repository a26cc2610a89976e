"""`engine.solve` on each shape of process, over sizes and gammas, to find any cliff between them.

    python benchmarks/solver_scaling.py [--sizes 100 10000] [--policy random] [SHAPE ...]

Each cell is the median processor time in milliseconds. Each answer is checked against the Bellman equation.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from math import isqrt
from typing import Any

import numpy as np
from worlds import make_random_graph, make_random_process, make_scattered_maze

from gridq import engine

GAMMAS = (0.5, 0.9, 0.98, 0.999, 1)
MAX_TRANSITION_COUNT = 4_000_000
type Case = tuple[engine.World, dict[str, Any]] | None


def make_random_case(size: int, successor_count: int, has_goal: bool = False) -> Case:
    action_count = min(MAX_TRANSITION_COUNT // (size * successor_count), 4)
    return (make_random_process(size, successor_count, action_count, has_goal), {}) if action_count > 1 else None


def make_payoff_case(size: int, dimension_count: int) -> Case:
    payoffs = np.random.default_rng(0).integers(0, 100, [round(size ** (1 / dimension_count))] * dimension_count)
    return engine.payoff_grid(payoffs), {"noise": 0.2, "blocked": "stay", "reward": "value"}


SHAPES: dict[str, Callable[[int], Case]] = {
    "random-1": lambda size: make_random_case(size, 1),
    "random-2": lambda size: make_random_case(size, 2),
    "random-10": lambda size: make_random_case(size, 10),
    "random-goal": lambda size: make_random_case(size, 2, has_goal=True),
    "dense": lambda size: make_random_case(size, size // 2),
    "dense-goal": lambda size: make_random_case(size, size // 2, has_goal=True),
    "graph": lambda size: (make_random_graph(size), {}) if size < 600_000 else None,
    "corridor": lambda size: (engine.labyrinth(np.zeros((1, size), np.bool_)), {"noise": 0.3}),
    "room": lambda size: (make_scattered_maze(isqrt(size)), {"noise": 0.2, "slip": "sideways"}),
    "maze": lambda size: (engine.random_maze(isqrt(size) | 1, isqrt(size) | 1, 11, 0.05), {"noise": 0.3}),
    "payoff-2d": lambda size: make_payoff_case(size, 2),
    "payoff-3d": lambda size: make_payoff_case(size, 3) if size <= 100_000 else None,
    "gambler": lambda size: (engine.load("gambler"), {"goal_capital": size}) if size <= 1000 else None,
}


def measure_solve(world: engine.World, policy: str, settings: dict[str, Any]) -> str:
    times: list[float] = []
    while len(times) < 5 and sum(times[1:]) < 0.3 and sum(times) < 3:
        start_time = time.process_time()
        try:
            table = engine.solve(replace(world), policy, **settings)
        except engine.NoAnswer:
            return f"none, {1000 * (time.process_time() - start_time):,.0f}"
        times.append(time.process_time() - start_time)
    mdp, action_values = table.mdp, table.action_values
    if policy == "optimal":
        backups = np.maximum(mdp.reduce_by_state(np.maximum, action_values, -np.inf), mdp.stop_values)
    else:
        backups = mdp.reduce_by_state(np.add, action_values * mdp.uniform_probabilities, 0)
    assert np.allclose(backups[mdp.has_actions], table.state_values[mdp.has_actions], 1e-11, 1e-11)
    return f"{1000 * np.median(times[1:] or times):,.1f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shapes", nargs="*", choices=SHAPES, metavar="SHAPE", help=f"of {', '.join(SHAPES)}")
    parser.add_argument("--sizes", nargs="+", type=int, default=[100, 1000, 10_000, 100_000], help="state counts")
    parser.add_argument("--gammas", nargs="+", type=float, default=GAMMAS)
    parser.add_argument("--policy", choices=("optimal", "random"), default="optimal")
    arguments = parser.parse_args()
    print("| Shape | States |", *(f"gamma {gamma:g} |" for gamma in arguments.gammas))
    print("|---" * (len(arguments.gammas) + 2) + "|")
    for name in arguments.shapes or SHAPES:
        for size in arguments.sizes:
            if case := SHAPES[name](size):
                world, settings = case
                cells = [measure_solve(world, arguments.policy, settings | {"gamma": g}) for g in arguments.gammas]
                print(f"| {name} | {size:,} | {' | '.join(cells)} |", flush=True)
