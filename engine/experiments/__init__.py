"""Training to a budget, and groups of runs: comparisons, sweeps and lessons."""
