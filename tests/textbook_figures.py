"""What each of the textbook's figures must show: exact values, and the results of an independent simulation.

The tests check these with few seeds, and benchmarks/figures.py at full size.
"""

from typing import NamedTuple

import numpy as np

STANDARD_ERROR_COUNT = 3


class Mean(NamedTuple):
    """The mean of a series over an interval of x."""

    panel: int
    label: str
    x: float | tuple[float, float]
    expected: float
    uncertainty: float
    """The standard error of `expected`, or half its last digit."""

    def measure_figure(self, figure):
        """Return the value and an upper bound of its standard error; None if `figure` has been changed to omit it."""
        low, high = np.broadcast_to(self.x, 2)
        for series in figure.panels[self.panel].series:
            if series.label == self.label and (mask := (series.x >= low) & (series.x <= high)).any():
                return series.y[mask].mean(), series.stderr[mask].mean()
        return None


class SamplingError(Mean):
    """The squared error of importance sampling in blackjack, over what its variance predicts for that many episodes."""

    def measure_figure(self, figure):
        problem, value = figure.plan.panels[0].series[0].problems[0], -0.277204
        mdp, is_weighted = problem.mdp, "weighted" in self.label
        moments, weights = np.zeros(mdp.state_count), problem.policy_probabilities[mdp.outcome_pairs]
        for _ in range(20):  # Against a uniform behavior policy, each action doubles the ratio.
            terms = np.where(mdp.is_nonterminal, moments[mdp.next_states], (mdp.rewards - value * is_weighted) ** 2)
            terms *= 2 * weights * mdp.probabilities
            moments = np.bincount(mdp.pair_states[mdp.outcome_pairs], terms, mdp.state_count)
        variance = moments[mdp.start_states[0]] - value**2 * (not is_weighted)
        series = figure.panels[0].series[is_weighted]
        mask = series.x >= self.x[0]
        return [(values * series.x / variance)[mask].mean() for values in (series.y, series.stderr)]


class Value(NamedTuple):
    """The value of one state in a picture."""

    panel: int
    label: str
    expected: float
    uncertainty: float = 2e-4

    def measure_figure(self, figure):
        table = figure.panels[self.panel].table
        return (table.state_values[table.problem.world.parse_state(self.label)] if self.label else table.start_value), 0


class PolicyValue(Value):
    """The exact value of a picture's greedy policy."""

    def measure_figure(self, figure):
        return figure.panels[self.panel].table.policy_value, 0


class PolicyChanges(Value):
    """The number of states whose action differs in the next picture."""

    def measure_figure(self, figure):
        first, second = (panel.table.policy for panel in figure.panels[self.panel : self.panel + 2])
        return np.count_nonzero(first != second), 0


def list_means(panel, x, uncertainty, expected_by_label):
    return [Mean(panel, label, x, expected, uncertainty) for label, expected in expected_by_label.items()]


def list_row_values(panel, row, values):
    return [Value(panel, f"{row},{column}", value, 5e-4) for column, value in enumerate(values) if value]


def list_minima(name, minima):
    return [Mean(0, f"{name} {value}", alpha, error, 0.004) for value, error, alpha in minima]


END = (901, 1000)
EPSILONS = ("epsilon 0", "epsilon 0.01", "epsilon 0.1")
CLIFF_RETURNS = {
    "Q-learning": ((-150.7, -80.8, -75.1), (-50.8, -50.8)),
    "SARSA": ((-139.3, -71.5, -71.3), (-22.1, -27.0)),
    "Expected SARSA": ((-133.8, -56.1, -44.1), (-21.0, -20.7)),
}
DYNA_STEPS = {0: (674, 515, 253, 24.3, 18.0), 5: (149, 62, 24.2, 16.8, 16.8), 50: (39, 17.5, 17.1, 17.0, 16.7)}
CHECKS = {
    "sb-2.2": [
        *list_means(0, END, 0.014, dict(zip(EPSILONS, (1.06, 1.30, 1.40), strict=True))),
        *list_means(1, END, 1, dict(zip(EPSILONS, (38, 60, 81), strict=True))),
    ],
    "sb-2.3": [
        *list_means(0, END, 1, {"initial_q 5, epsilon 0": 85, "initial_q 0, epsilon 0.1": 77}),
        Mean(0, "initial_q 5, epsilon 0", 11, 43, 1),
    ],
    "sb-2.4": list_means(0, END, 0.014, {"ucb_c 2": 1.47, "epsilon 0.1": 1.40}),
    "sb-2.5": [
        *list_means(0, END, 1, {"baseline yes, alpha 0.1": 85, "baseline yes, alpha 0.4": 73}),
        *list_means(0, END, 1, {"baseline no, alpha 0.1": 50, "baseline no, alpha 0.4": 28}),
    ],
    "sb-2.6": [
        Mean(0, "ε-greedy", 1 / 16, 1.35, 0.014),
        Mean(0, "gradient bandit", 1 / 4, 1.39, 0.014),
        Mean(0, "UCB", 1, 1.49, 0.014),
        Mean(0, "optimistic greedy", 1, 1.46, 0.014),
    ],
    "sb-3.2": [
        *list_row_values(0, 0, (3.309, 8.789, 4.428, 5.322, 1.492)),
        *list_row_values(0, 4, (-1.858, -1.345, -1.229, -1.423, -1.975)),
    ],
    "sb-3.5": [
        *list_row_values(0, 0, (21.977, 24.419, 21.977, 19.419, 17.477)),
        *list_row_values(0, 4, (14.419, 16.022, 14.419, 12.977, 11.680)),
    ],
    "sb-4.1": [
        *list_row_values(2, 0, (0, -1.75, -2, -2)),
        *list_row_values(3, 0, (0, -2.4375, -2.9375, -3)),
        *list_row_values(4, 0, (0, -6.138, -8.352, -8.967)),
        *list_row_values(5, 0, (0, -14, -20, -22)),
    ],
    "sb-4.2": [
        *(PolicyChanges(panel, "changes", count) for panel, count in enumerate((318, 272, 79, 8))),
        *(Value(5, *pair) for pair in (("0,0", 421.4141), ("10,10", 574.9483), ("20,20", 636.9896))),
    ],
    "sb-4.3": [
        Mean(0, "iterations 32", capital, value, 1e-6)
        for capital, value in ((1, 0.002066), (25, 0.16), (50, 0.4), (51, 0.403098), (99, 0.964333))
    ],
    # A return's standard deviation is below 1.
    "sb-5.1": [Value(0, "", -0.350111, 0.01), Value(1, "", -0.350111, 0.0014), Value(2, "", -0.350111, 1e-6)],
    "sb-5.2": [PolicyValue(0, "policy", -0.043113, 3e-4), Value(3, "", -0.043113, 1e-6)],
    "sb-5.3": [SamplingError(0, f"sampling {name}", (1000, 10_000), 1, 0.02) for name in ("ordinary", "weighted")],
    "sb-ex-6.2": [
        *list_means(1, 100, 0.001, {f"TD(0), alpha {a}": e for a, e in ((0.05, 0.036), (0.1, 0.055), (0.15, 0.070))}),
        *list_means(1, 100, 0.001, {"Monte Carlo, alpha 0.01": 0.097, "Monte Carlo, alpha 0.02": 0.082}),
        *list_means(1, 100, 0.001, {"Monte Carlo, alpha 0.03": 0.095, "Monte Carlo, alpha 0.04": 0.107}),
        Mean(1, "TD(0), alpha 0.1", 0, 0.2357, 1e-4),
    ],
    "sb-ex-6.5": [Mean(0, "SARSA", 8000, 160.4, 0.4), Value(1, "", -15)],
    "sb-ex-6.6": list_means(0, (401, 500), 0.4, {"Q-learning": -50.5, "SARSA": -27.1}),
    "sb-6.3": [
        Mean(0, f"{phase}, {title}", alpha, value, 0.5)
        for title, rows in CLIFF_RETURNS.items()
        for phase, values in zip(("interim", "asymptotic"), rows, strict=True)
        for alpha, value in zip((0.1, 0.5, 1), values, strict=False)
    ],
    "sb-6.5": [
        *(Mean(0, "Q-learning", x, share, 0.5) for x, share in ((19, 94), (100, 46), ((291, 300), 11.6))),
        *(Mean(0, "Double Q-learning", x, share, 0.3) for x, share in ((1, 50), (100, 9.4), ((291, 300), 6.7))),
    ],
    "sb-7.2": list_minima(
        "n_steps",
        [
            *((1, 0.346, 0.8), (2, 0.277, 0.6), (4, 0.265, 0.4), (8, 0.278, 0.25)),
            *((16, 0.313, 0.15), (64, 0.411, 0.05), (512, 0.488, 0.02)),
        ],
    ),
    "sb-8.2": [
        Mean(0, f"planning_steps {count}", x, steps, 0.05 * steps)
        for count, row in DYNA_STEPS.items()
        for x, steps in zip((1, 2, 3, 5, 25, (41, 50)), (868.7, *row), strict=True)
    ],
    # These are read from another program's plots, of 20 and of 5 runs.
    "sb-8.4": list_means(0, 3000, 8, {"Dyna-Q": 77, "Dyna-Q+": 131}),
    "sb-8.5": list_means(0, 6000, 8, {"Dyna-Q": 297, "Dyna-Q+": 365}),
    "sb-12.6": [
        *list_minima("lambda", [(0.4, 0.273, 0.7), (0.8, 0.263, 0.3), (0.9, 0.290, 0.2), (0.95, 0.334, 0.1)]),
        Mean(0, "lambda 0.8", 0.8, 0.46, 0.01),
    ],
    "sb-12.8": [
        *list_minima("lambda", [(0.4, 0.274, 0.75), (0.8, 0.256, 0.4), (0.9, 0.277, 0.25), (0.95, 0.314, 0.15)]),
        Mean(0, "lambda 0.8", 0.8, 0.33, 0.006),
    ],
}


def measure_deviations(figure):
    """Return each check that `figure` can be held to, with its value and its deviation in standard errors."""
    results = ((check, check.measure_figure(figure)) for check in CHECKS.get(figure.plan.name, ()))
    return [
        (check, result[0], abs(result[0] - check.expected) / np.hypot(result[1], check.uncertainty))
        for check, result in results
        if result
    ]
