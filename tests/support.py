"""Independent reference algorithms, and small builders that the tests share."""

import heapq
import os
import re
import shutil
import subprocess
import sys
from collections import deque
from functools import cache
from pathlib import Path

import numpy as np
from gymnasium.envs.toy_text import FrozenLakeEnv

from gridq import engine
from gridq.engine.core.numba_cache import compute_source_digest
from gridq.engine.formats.loader import parse_map
from gridq.engine.learners.registry import LEARNERS
from gridq.engine.worlds.table import TransitionTable
from gridq.engine.worlds.tictactoe import LINES

DOCS_DIRECTORY = Path(__file__).parents[1] / "docs"
# A bundled map, and settings for it, of each kind that has a file format or is slow at its full size.
WORLD_EXAMPLES = {
    "labyrinth": ("cliff", {"noise": 0.2}),
    "payoff": ("cube", {}),
    "graph": ("islands", {"directed": True, "initial_q": -7}),
    "car-rental": ("car-rental", {"max_cars": 4, "max_move": 2}),
}
# The recycling robot (Sutton and Barto, example 3.3).
ROBOT_ROWS = [
    ("high", "search", "high", 0.8, 3),
    ("high", "search", "low", 0.2, 3),
    ("high", "wait", "high", 1, 1),
    ("low", "search", "low", 0.4, 3),
    ("low", "search", "high", 0.6, -3),
    ("low", "wait", "low", 1, 1),
    ("low", "recharge", "high", 1, 0),
]


def list_maze_learners():
    """Return the names of the learners that can run on a maze."""
    problem = engine.start(make_room(1, 3)).problem
    return [name for name, each in LEARNERS.items() if not each.get_unsuitable_reason(problem.mdp, problem.settings)]


def make_maze(*rows):
    return engine.labyrinth("\n".join(rows))


def make_room(row_count, column_count):
    return engine.labyrinth(np.zeros((row_count, column_count)))


def search_breadth_first(walls, start, goal):
    """Return the fewest moves between two cells, or None."""
    distances, queue = {start: 0}, deque([start])
    while queue:
        row, column = cell = queue.popleft()
        for neighbor in ((row + 1, column), (row - 1, column), (row, column + 1), (row, column - 1)):
            is_inside = 0 <= neighbor[0] < len(walls) and 0 <= neighbor[1] < len(walls[0])
            if is_inside and not walls[neighbor] and neighbor not in distances:
                distances[neighbor] = distances[cell] + 1
                queue.append(neighbor)
    return distances.get(goal)


def run_dijkstra(edges, start, goal, directed):
    """Return the cost of the cheapest route, or None."""
    arcs = list(edges) + ([] if directed else [(head, tail, weight) for tail, head, weight in edges])
    settled, heap = set(), [(0, start)]
    while heap:
        cost, vertex = heapq.heappop(heap)
        if vertex == goal:
            return cost
        if vertex not in settled:
            settled.add(vertex)
            for tail, head, weight in arcs:
                if tail == vertex:
                    heapq.heappush(heap, (cost + weight, head))
    return None


def run_value_iteration(mdp, gamma, sweep_count=5000):
    """The textbook's synchronous sweeps from zeros, with none of the solver's optimizations."""
    values = np.zeros(mdp.state_count)
    pairs = np.repeat(np.arange(mdp.pair_count), np.diff(mdp.transition_offsets))
    states = np.repeat(np.arange(mdp.state_count), np.diff(mdp.action_offsets))
    for _ in range(sweep_count):
        targets = mdp.rewards + gamma * values[mdp.next_states] * (mdp.terminations == 0)
        action_values = np.bincount(pairs, mdp.probabilities * targets, mdp.pair_count)
        values = np.where(np.diff(mdp.action_offsets) > 0, mdp.stop_values, 0.0)
        np.maximum.at(values, states, action_values)
    return values


def find_winner(board):
    return next((board[a] for a, b, c in LINES if board[a] == board[b] == board[c] != "."), None)


def list_successors(board, mark):
    return [board[:cell] + mark + board[cell + 1 :] for cell in range(9) if board[cell] == "."]


@cache
def run_minimax(board, mark):
    """Return +1, 0 or -1 for O, with `mark` to move."""
    if find_winner(board) or "." not in board:
        return {"O": 1, "X": -1, None: 0}[find_winner(board)]
    results = [run_minimax(successor, "X" if mark == "O" else "O") for successor in list_successors(board, mark)]
    return max(results) if mark == "O" else min(results)


def have_same_state(run, other):
    """Return whether every array of the two runs is the same, bit for bit."""
    pairs = zip(run.state.iterate_arrays(), other.state.iterate_arrays(), strict=True)
    return all(array.tobytes() == other_array.tobytes() for array, other_array in pairs)


def read_code_blocks(page, language):
    """Return the fenced blocks of one language on a page of the manual."""
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS_DIRECTORY / page).read_text(), re.S | re.M)


@cache
def _load_cliff_environment():
    return engine.load("gymnasium:CliffWalking-v1")


def load_example(kind):
    """Return a world of any registered kind, and settings for it."""
    if kind == "table":
        lake = FrozenLakeEnv()
        return TransitionTable.from_nested(lake.P, lake.initial_state_distrib, "FrozenLake-v1"), {}
    if kind == "grid-table":
        return _load_cliff_environment(), {}
    if kind == "mdp":
        return engine.from_transitions(ROBOT_ROWS), {}
    if kind == "reward-matrix":
        return parse_map("-1 0 -1\n0 -1 100\n-1 0 100", kind=kind), {}
    name, settings = WORLD_EXAMPLES.get(kind, (kind, {}))
    return engine.load(name), settings


class PackageCopy:
    """A copy of gridq's source that can be edited, and run in a subprocess with its own cache.

    If `reuses_kernels`, the cache starts with the original's kernels, which stay valid whatever is edited.
    """

    def __init__(self, directory, reuses_kernels=True):
        self.root = directory / "gridq"
        ignore = shutil.ignore_patterns("*.tmp*", "*.pyc.*", *(() if reuses_kernels else ("*.nb[ic]",)))
        for name in ("engine", "tui", "maps"):
            shutil.copytree(DOCS_DIRECTORY.parent / name, self.root / name, ignore=ignore)
        if reuses_kernels:
            self.replace_text(
                "engine/core/numba_cache.py", ", compute_source_digest()", f", {compute_source_digest()!r}"
            )

    def replace_text(self, path, old, new):
        text = (self.root / path).read_text()
        assert old in text
        (self.root / path).write_text(text.replace(old, new, 1))

    def run_python(self, *arguments, **environment):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
        result = subprocess.run(
            [sys.executable, *arguments],
            env=inherited | {"PYTHONPATH": str(self.root.parent)} | environment,
            capture_output=True,
            text=True,
            timeout=200,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout
