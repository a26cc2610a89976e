"""How each built-in learner is checked: its rule, and the runs that expose mistakes."""

from typing import NamedTuple

from gridq.engine.catalog import ALGORITHMS
from gridq.engine.core.errors import InputError, quote_value, suggest_name
from gridq.engine.experiments.grading.rules.bandit import GradientRule
from gridq.engine.experiments.grading.rules.base import Rule
from gridq.engine.experiments.grading.rules.double import DoubleRule
from gridq.engine.experiments.grading.rules.form import NextValues, read_expectation, read_maximum, read_next_action
from gridq.engine.experiments.grading.rules.monte_carlo import MonteCarloRule, OffPolicyRule
from gridq.engine.experiments.grading.rules.planning import DynaPlusRule, DynaRule, SweepingRule
from gridq.engine.experiments.grading.rules.temporal import NStepRule, OneStepRule, SarsaRule
from gridq.engine.experiments.grading.rules.traces import TraceRule, TrueOnlineRule, WatkinsRule
from gridq.engine.learners import registry
from gridq.engine.learners.base import Learner
from gridq.engine.settings.specs import Overrides
from gridq.engine.worlds.check_mdp import CheckMdp, SecondCheckMdp
from gridq.engine.worlds.textbook.bandit import Bandit


class Scenario(NamedTuple):
    world_name: str
    settings: Overrides
    """A learner gets those that it declares."""
    step_count: int = 250
    must_converge: bool = False

    def change_settings(self, **changes: object) -> Scenario:
        """Return this scenario with `changes` to its settings."""
        return self._replace(settings={**self.settings, **changes})


def _make_scenarios(**common: object) -> tuple[Scenario, ...]:
    """No two rates are equal, and none has the same value twice, so that a hard-coded or exchanged one shows."""
    base = {"initial_q": 2, "random_starts": True, "exploration": "epsilon-greedy", **common}
    first = {"alpha": 0.3, "gamma": 0.85, "epsilon": 0.4, "max_steps": 7, "n_steps": 3, "lambda": 0.7, "kappa": 0.05}
    second = {"alpha": 0.45, "gamma": 0.95, "epsilon": 0.5, "max_steps": 6, "n_steps": 2, "lambda": 0.6, "kappa": 0.02}
    return (
        Scenario(CheckMdp.kind, base | first | {"planning_steps": 3}),
        Scenario(SecondCheckMdp.kind, base | second | {"planning_steps": 2, "seed": 1}),
    )


_SCENARIOS = _make_scenarios()
# Longer episodes, in which the window of a large hard-coded n fills.
_N_STEP_SCENARIOS = (_SCENARIOS[0], _SCENARIOS[1].change_settings(max_steps=30))
# A trace that decays below any threshold within an episode.
_TRACE_SCENARIOS = (*_SCENARIOS, _SCENARIOS[1].change_settings(**{"lambda": 0.04}, max_steps=30, seed=2))
_CONVERGENCE_SCENARIO = _SCENARIOS[0].change_settings(alpha=0.9, epsilon=1, kappa=0.001, theta=1e-4)
_PLANNING_SCENARIOS = (*_SCENARIOS, _CONVERGENCE_SCENARIO._replace(step_count=400, must_converge=True))
_SWEEPING_SCENARIOS = (*_PLANNING_SCENARIOS, _CONVERGENCE_SCENARIO.change_settings(alpha=1, gamma=0))
_BANDIT_SCENARIOS = (
    Scenario(Bandit.kind, {"arm_count": 4, "arm_mean": 2, "alpha": 0.3}, 100),
    Scenario(Bandit.kind, {"arm_count": 3, "arm_mean": -1, "alpha": 0.005, "seed": 1}, 1000),
)


class Reference(NamedTuple):
    name: str
    rule_class: type[Rule]
    formula: str
    read_next_values: NextValues = read_maximum
    scenarios: tuple[Scenario, ...] = _SCENARIOS
    is_identifiable: bool = True
    """Whether a learner that fits the rule in any run may be said to be this algorithm."""

    @property
    def learner_class(self) -> type[Learner]:
        return registry.LEARNERS[self.name]

    @property
    def has_private_table(self) -> bool:
        """Whether the table that is checked may be an attribute of the learner's own."""
        return self.learner_class.get_preferences is not Learner.get_preferences


_Q_FORMULA = "Q + α (R + γ max Q′ − Q)"
_REFERENCES = (
    Reference("q", OneStepRule, _Q_FORMULA),
    Reference("sarsa", SarsaRule, "Q + α (R + γ Q(S′, A′) − Q)", read_next_action),
    Reference("expected-sarsa", OneStepRule, "Q + α (R + γ Σ π Q′ − Q)", read_expectation),
    Reference("td", OneStepRule, "V + α (R + γ V′ − V)"),
    Reference("mc", MonteCarloRule, "V + α (G − V) for each visit, when the episode ends"),
    Reference("mc-control", MonteCarloRule, "Q + α (G − Q) for each visit, when the episode ends"),
    Reference("off-policy-mc", OffPolicyRule, "V + (ρ / Σ ρ) (G − V), or V + α (ρ G − V), when the episode ends",
              scenarios=_make_scenarios(policy="skewed")),
    Reference("n-step-td", NStepRule, "V + α (Σ γᵏ R + γⁿ V′ − V), for the state n steps back",
              scenarios=_N_STEP_SCENARIOS),
    Reference("n-step-sarsa", NStepRule, "Q + α (Σ γᵏ R + γⁿ Q(S′, A′) − Q), for the pair n steps back",
              read_next_action, _N_STEP_SCENARIOS),
    Reference("td-lambda", TraceRule, "V + α z (R + γ V′ − V(S))", scenarios=_TRACE_SCENARIOS),
    Reference("true-online-td-lambda", TrueOnlineRule, "V + α z (R + γ V′ − V(S)) + α (z − 𝟙[S]) (V(S) − V_old)",
              scenarios=_TRACE_SCENARIOS),
    Reference("sarsa-lambda", TraceRule, "Q + α z (R + γ Q(S′, A′) − Q(S, A))", read_next_action, _TRACE_SCENARIOS),
    Reference("q-lambda", WatkinsRule, "Q + α z (R + γ max Q′ − Q(S, A))", scenarios=_TRACE_SCENARIOS),
    Reference("double-q", DoubleRule, "Q₁ + α (R + γ Q₂(S′, argmax Q₁′) − Q₁) or the reverse, combined with the other"),
    Reference("dyna-q", DynaRule, f"{_Q_FORMULA}, for a pair that it has tried", scenarios=_PLANNING_SCENARIOS),
    Reference("dyna-q-plus", DynaPlusRule, f"{_Q_FORMULA}, with κ √τ added to a simulated R",
              scenarios=_PLANNING_SCENARIOS),
    Reference("prioritized-sweeping", SweepingRule, f"{_Q_FORMULA}, for a pair that it has tried",
              scenarios=_SWEEPING_SCENARIOS, is_identifiable=False),
    Reference("gradient-bandit", GradientRule, "H + α (R − baseline) (𝟙[taken] − π)", scenarios=_BANDIT_SCENARIOS,
              is_identifiable=False),
)  # fmt: skip
REFERENCES = frozendict({reference.name: reference for reference in _REFERENCES})


def get_reference(name: str) -> Reference:
    """Return the reference for the algorithm called `name`. Raises InputError if there is none."""
    if reference := REFERENCES.get(key := str(name).strip().lower()):
        return reference
    if key in ALGORITHMS:
        raise InputError(f"{ALGORITHMS[key].title} has no check; against must be an algorithm that learns from steps")
    hint = suggest_name(key, REFERENCES) or "; gridq algorithms lists them"
    raise InputError(f"against must be a built-in learner, got {quote_value(name)}{hint}")
