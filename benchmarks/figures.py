"""Every bundled figure at full size: its time once compiled, and its agreement with independent results.

Names given as arguments select figures. Exits with 1 if any value is off by more than its standard errors allow.
"""

import runpy
import sys
import time
from pathlib import Path

from gridq.engine.api.figures import plan_figure
from gridq.engine.experiments.figures.loader import list_bundled_figures

TEXTBOOK = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "textbook_figures.py"))


def check_figure(name: str) -> bool:
    """Print a row for the figure `name`, and return whether it passed."""
    figure = plan_figure(name, None, {}, {})
    figure.compile_loops()
    start_time = time.process_time()
    for _ in figure.execute_runs():
        pass
    cpu_seconds, results = time.process_time() - start_time, TEXTBOOK["measure_deviations"](figure)
    worst = f"{max(deviation for *_, deviation in results):.1f}" if results else ""
    print(f"| {name} | {figure.run_count:,} | {figure.seconds:.2f} | {cpu_seconds:.2f} | {len(results)} | {worst} |")
    failures = [result for result in results if not result[2] <= TEXTBOOK["STANDARD_ERROR_COUNT"]]
    for check, value, deviation in failures:
        print(f"  {check}: got {value:.6g}, off by {deviation:.1f} standard errors")
    sys.stdout.flush()
    return not failures


def main() -> int:
    print("| Figure | Runs | Seconds | CPU seconds | Values checked | Largest deviation, in standard errors |")
    print("|---" * 6 + "|")
    results = [check_figure(name) for name in sys.argv[1:] or list_bundled_figures()]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
