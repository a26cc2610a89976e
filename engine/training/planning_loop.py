"""The loop of a planner. The same source runs interpreted, or compiled once for each planner class.

A run's clock counts backups as its steps and iterations as its episodes, so timelines and budgets work unchanged.
"""

from gridq.engine.core.arrays import Array
from gridq.engine.core.jit import to_signed, to_unsigned
from gridq.engine.planners.base import Planner


def run_backups(planner: Planner, counter_array: Array, backup_limit: int, iteration_limit: int) -> None:
    """Back up states until the run's total reaches `backup_limit` or `iteration_limit`, or `planner` needs its solver.

    `counter_array` holds the run's counters. A sweep begins with its first backup, not with the last one of the sweep
    before, so that the last backup can always be written out.
    """
    counters, states, position = counter_array[0], planner.states, planner.v.position
    values = planner.v.current if planner.in_place else planner.v.previous
    while counters["step_count"] < backup_limit and counters["episode_count"] < iteration_limit:
        if position[0] == len(states):
            if planner.needs_solver():
                return
            planner.begin_sweep()
            position[0] = 0
        start = to_signed(position[0])
        count = min(len(states) - start, backup_limit - to_signed(counters["step_count"]))
        for index in range(start, start + count):
            planner.back_up(states[to_unsigned(index)], values)
        position[0] += count
        counters["step_count"] += count
        counters["backup_count"] += count
        if position[0] == len(states):
            counters["episode_count"] += to_signed(planner.end_sweep(to_signed(counters["episode_count"])))
