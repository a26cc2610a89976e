"""Predicting from the model how long a learner of V needs, so that a hopeless run can stop early and say why."""

from typing import NamedTuple

import numpy as np

from gridq.engine.analysis.convergence import VALUE_TOLERANCE, get_value_range
from gridq.engine.analysis.table import Table
from gridq.engine.core.arrays import Floats
from gridq.engine.core.mdp import Mdp
from gridq.engine.solvers.linear import LinearSystem
from gridq.engine.training.loop import LoopParameters

MAX_PREDICTION_STEP_COUNT = 1_000_000_000
_STANDARD_ERROR_COUNT = 2
_MONTE_CARLO_INEFFICIENCY, _TD_INEFFICIENCY = 2, 10
"""The measured ratio of each method's steps to those of the best estimator."""
_TIME_CONSTANT_COUNT = 4
_MAX_EPISODE_LENGTH = 1e10


class Forecast(NamedTuple):
    sampling_step_count: float
    """The steps that bring the sampling error within the tolerance."""
    settling_step_count: float
    """The steps in which the initial values fade, at the initial alpha."""
    horizon: float
    """The largest expected discounted number of moves from any state."""
    rarest_state: int
    rarest_share: float
    """The fraction of all steps that are taken in `rarest_state`."""

    @property
    def step_count(self) -> float:
        return max(self.sampling_step_count, self.settling_step_count)

    @property
    def is_feasible(self) -> bool:
        return self.step_count <= MAX_PREDICTION_STEP_COUNT


def forecast_prediction(exact: Table) -> Forecast:
    """Return the forecast for learning `exact`, the values of the `policy` setting, under its problem's settings."""
    problem, settings, mdp = exact.problem, exact.problem.settings, exact.mdp
    chain, mask = mdp.apply_policy(problem.policy_probabilities), problem.evaluation_mask
    # Treating the step limit as a random stop keeps this one linear system.
    survival = 1 - 1 / (settings.max_steps or _MAX_EPISODE_LENGTH)
    starts = np.bincount(LoopParameters.from_problem(problem).start_states, minlength=mdp.state_count)
    visits = np.maximum(
        LinearSystem.from_chain(chain, survival, mask).solve_visits(starts[mask].astype(np.float64)), 1e-200
    )
    shares, variances = visits / visits.sum(), _compute_target_variances(chain, exact)[mask]
    system = LinearSystem.from_chain(chain, min(settings.gamma, 1 - 1 / _MAX_EPISODE_LENGTH), mask)
    horizons = system.solve_values(np.ones(len(shares)))

    def compute_variance(index: np.intp) -> float:
        """Times the step count. An error in one state's mean target enters V once for each visit to that state."""
        return float(system.solve_visits((np.arange(len(shares)) == index) * 1.0) ** 2 @ (variances / shares))

    variance = max(map(compute_variance, (np.argmax(variances / shares), np.argmax(horizons))))
    standard_error = VALUE_TOLERANCE * get_value_range(exact) / _STANDARD_ERROR_COUNT
    if problem.learner_class.requires_episode_end:
        inefficiency, propagation_length = _MONTE_CARLO_INEFFICIENCY, 1.0
    else:
        lookahead = problem.learner_class.get_lookahead(settings)
        inefficiency, propagation_length = _TD_INEFFICIENCY, max(horizons.max() / lookahead, 1)
    time_constant = propagation_length * len(shares) / max(settings.alpha.get_value(1, 1), 1e-100)
    return Forecast(
        inefficiency * variance / max(standard_error**2, 1e-100),
        _TIME_CONSTANT_COUNT * float(time_constant),
        float(horizons.max()),
        int(np.flatnonzero(mask)[np.argmin(shares)]),
        float(shares.min()),
    )


def _compute_target_variances(chain: Mdp, exact: Table) -> Floats:
    """Return the variance in each state of r + gamma V(s')."""
    values = np.where(np.isfinite(exact.state_values), exact.state_values, 0)
    states = chain.pair_states[chain.outcome_pairs]
    targets = chain.rewards + exact.problem.settings.gamma * values[chain.next_states] * chain.is_nonterminal
    return np.bincount(states, chain.probabilities * (targets - values[states]) ** 2, chain.state_count)
