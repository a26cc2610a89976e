"""Checking a table against the exact answer."""

from typing import Any

from gridq.engine.experiments.grading.tables import TableResult, UserTable, judge_table
from gridq.engine.training.problem import WorldSource, load_valid_problem


def check_table(table: Any, against: WorldSource, **settings: Any) -> TableResult:
    """Compare the policy of `table` with the optimum, over the states that it can reach.

    Args:
        table: Q or a policy: an array, a mapping, or a `.npy`, CSV or JSON file.
        against: A `World`, a path or a name, such as "gymnasium:Taxi-v4".
        settings: Those that the table was trained for, above all `gamma`.
    """
    problem = load_valid_problem(against, settings)
    return judge_table(problem, UserTable.from_source(problem, table))
