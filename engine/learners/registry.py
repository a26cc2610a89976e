"""The built-in learners."""

from gridq.engine.learners import (
    double_q,
    dyna_q,
    dyna_q_plus,
    expected_sarsa,
    gradient_bandit,
    monte_carlo,
    monte_carlo_control,
    n_step_sarsa,
    n_step_td,
    off_policy_monte_carlo,
    prioritized_sweeping,
    q_lambda,
    q_learning,
    sarsa,
    sarsa_lambda,
    td,
    td_lambda,
    true_online_td_lambda,
)
from gridq.engine.learners.base import Learner

_LEARNER_CLASSES: tuple[type[Learner], ...] = (
    q_learning.QLearning,
    sarsa.Sarsa,
    expected_sarsa.ExpectedSarsa,
    double_q.DoubleQLearning,
    monte_carlo.MonteCarlo,
    td.TemporalDifference,
    monte_carlo_control.MonteCarloControl,
    off_policy_monte_carlo.OffPolicyMonteCarlo,
    n_step_td.NStepTemporalDifference,
    n_step_sarsa.NStepSarsa,
    td_lambda.TemporalDifferenceLambda,
    true_online_td_lambda.TrueOnlineTemporalDifferenceLambda,
    sarsa_lambda.SarsaLambda,
    q_lambda.QLambda,
    dyna_q.DynaQ,
    dyna_q_plus.DynaQPlus,
    prioritized_sweeping.PrioritizedSweeping,
    gradient_bandit.GradientBandit,
)
LEARNERS = frozendict({learner_class.name: learner_class for learner_class in _LEARNER_CLASSES})
DEFAULT_LEARNER = _LEARNER_CLASSES[0]
