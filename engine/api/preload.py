"""Compiling ahead of use."""

from gridq.engine.analysis.table import Table
from gridq.engine.formats.loader import parse_map
from gridq.engine.training.problem import Problem


def preload_solver() -> None:
    """Compile the solver's kernels, or load them from the cache, by solving a tiny world that uses them all."""
    problem = Problem(parse_map("S.G"), {"noise": 0.1, "step_reward": 0})
    table = Table(problem, problem.solve_exactly())
    problem.reachability.find_reachable_states(table.path.states, table.greedy_mask)
