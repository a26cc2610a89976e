"""Each learner's rate on a small maze and a large one, and how its cost grows with its own work."""

import time
from statistics import median
from typing import Any

from gridq import engine
from gridq.engine.learners.registry import LEARNERS

SIDES = (15, 449)
"""About 100 and 100,000 free cells."""
STEP_COUNT, ROUND_COUNT = 300_000, 7


def measure_rates(runs: list[engine.Run]) -> list[tuple[float, float]]:
    """Return the median steps a second of each of `runs`, which take turns, and its backups a step."""
    times: list[list[float]] = [[] for _ in runs]
    for run in runs:
        run.step(STEP_COUNT)
    for _ in range(ROUND_COUNT):
        for index, run in enumerate(runs):
            start_time = time.perf_counter()
            run.step(STEP_COUNT)
            times[index].append(time.perf_counter() - start_time)
    return [
        (STEP_COUNT / seconds, run.state.backup_count / run.updates)
        for seconds, run in zip(map(median, times), runs, strict=True)
    ]


def print_table(cases: dict[str, dict[str, Any]]) -> None:
    print(
        "| Learner | 100 states: million steps/s, share of Q's, backups a step, ns a backup | 100,000 |\n|---|---|---|"
    )
    columns = []
    for side in SIDES:
        maze = engine.random_maze(side, side, 11, 0.05)
        common = {"noise": 0.1, "random_starts": True, "max_steps": 200}
        rates = measure_rates([engine.start(maze, **common | settings) for settings in cases.values()])
        columns.append(
            [
                f"{rate / 1e6:.1f}, {rate / rates[0][0]:.0%}, {count:.1f}, {1e9 / rate / count:.0f}"
                for rate, count in rates
            ]
        )
    for row in zip(cases, *columns, strict=True):
        print(f"| {' | '.join(row)} |")


def main() -> None:
    problem = engine.start("cliff").problem
    names = [name for name, each in LEARNERS.items() if not each.get_unsuitable_reason(problem.mdp, problem.settings)]
    cases: dict[str, dict[str, Any]] = {name: {"algo": name} for name in names}
    cases |= {f"q, {rule}": {"exploration": rule} for rule in ("softmax", "ucb")}
    cases |= {f"sarsa-lambda, λ {value}": {"algo": "sarsa-lambda", "lambda": value} for value in (0.3, 0.95)}
    cases |= {f"{name}, 20 steps": {"algo": name, "planning_steps": 20} for name in ("dyna-q", "prioritized-sweeping")}
    print_table(cases)
    (q_rate, _), (rate, _) = measure_rates([engine.start("bandit", algo=name) for name in ("q", "gradient-bandit")])
    print(f"On the bandit: q {q_rate / 1e6:.1f}, gradient-bandit {rate / 1e6:.1f} million steps/s, {rate / q_rate:.0%}")


if __name__ == "__main__":
    main()
